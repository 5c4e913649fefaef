//! Dependencies between modules run one way: each uses only those in the groups above its own in `src/lib.rs`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The first name of each path that starts at the crate's root, outside comments and tests.
fn used_by(text: &str) -> Vec<String> {
    let code =
        text.split("\n#[cfg(test)]\nmod tests {").next().unwrap().split("\n#[cfg(test)]\n#[test]").next().unwrap();
    let code = String::from_iter(code.lines().map(|line| line.split("//").next().unwrap()));
    let first_name =
        |path: &str| String::from_iter(path.trim().chars().take_while(|&it| it.is_alphanumeric() || it == '_'));
    let names = |rest: &str| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(first_name).collect(),
        None => vec![first_name(rest)],
    };
    code.split("crate::").skip(1).flat_map(names).filter(|name| !name.is_empty()).collect()
}

#[test]
fn each_module_uses_only_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap().replace('\r', "");
    let declared =
        |line: &str| Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.trim_end_matches(';').to_string());
    let groups = lib.split("#[cfg(").next().unwrap().split("\n\n").enumerate();
    let ranks = BTreeMap::from_iter(
        groups.flat_map(|(rank, group)| group.lines().filter_map(declared).map(move |name| (name, rank))),
    );
    let (mut uses, mut faults) = (0, Vec::new());
    for (module, rank) in &ranks {
        for path in sources(&root.join(module)).into_iter().filter(|path| !path.to_string_lossy().ends_with("tests.rs"))
        {
            for name in used_by(&fs::read_to_string(&path).unwrap()) {
                let is_apart = ["cpu", "gpu"].contains(&&**module) && name == "reference";
                let is_allowed = name == *module || ranks.get(&name).is_some_and(|its| its < rank) && !is_apart;
                faults.extend((!is_allowed).then(|| format!("{} uses {name}", path.display())));
                uses += 1;
            }
        }
    }
    assert!(faults.is_empty() && uses > 300, "{uses} uses: {faults:#?}");
    assert_eq!(used_by("use crate::{a, b::C};\n// crate::d\nlet e = crate::f::g;"), ["a", "b", "f"]);
}

#[test]
fn the_command_s_and_the_grader_s_modules_use_each_other_in_no_circle() {
    for (folder, prefix) in [("src/command", "crate::command::"), ("src/grade", "super::")] {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let uses = |path: PathBuf| {
            let texts =
                sources(&path).into_iter().map(|file| fs::read_to_string(file).unwrap().replace(prefix, "crate::"));
            (
                path.file_stem().unwrap().to_string_lossy().into_owned(),
                Vec::from_iter(texts.flat_map(|it| used_by(&it))),
            )
        };
        let mut left = BTreeMap::from_iter(entries.map(|entry| uses(entry.unwrap().path())));
        assert!(left.len() > 10);
        let is_free = |left: &BTreeMap<String, Vec<String>>, own: &String| {
            left[own].iter().all(|it| it == own || !left.contains_key(it))
        };
        while let Some(free) = left.keys().find(|own| is_free(&left, own)).cloned() {
            left.remove(&free);
        }
        assert!(left.is_empty(), "{:?}", left.keys());
    }
}

#[test]
fn the_command_and_what_it_shares_use_the_public_api_alone() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let private = Vec::from_iter(lib.lines().filter_map(|line| line.trim().strip_prefix("mod ")?.strip_suffix(';')));
    assert!(private.contains(&"solver"));
    for (folder, allowed) in [("frontend", &["frontend"][..]), ("command", &["frontend", "command"])] {
        for path in sources(&root.join(folder)) {
            let text = fs::read_to_string(&path).unwrap();
            assert!(used_by(&text).iter().all(|name| allowed.contains(&&**name)), "{}", path.display());
            let from_outside = used_by(&text.replace("tautline::", "crate::"));
            assert!(!from_outside.iter().any(|name| private.contains(&&**name)), "{}", path.display());
        }
    }
}
