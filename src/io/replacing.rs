//! Which existing files an output may replace.

use std::fs::OpenOptions;
use std::io;
use std::path::Path;

use super::text;
use crate::error::{Error, Invalid, Result};

/// In bytes: enough of a file's start to tell its kind.
const GLIMPSE: u64 = 512;
/// The endings of the formats that have a mark, each with how its files start and what else is near their start.
const MARKS: [(&str, &[u8], &[u8]); 10] = [
    ("state", b"TAUTLINE", b""),
    ("png", b"\x89PNG", b""),
    ("gif", b"GIF8", b""),
    ("mp4", b"\0", b"ftyp"),
    ("npy", b"\x93NUMPY", b""),
    ("pc2", b"POINTCACHE2", b""),
    ("usda", b"#usda", b""),
    ("vtp", b"<", b"\"PolyData\""),
    ("pvd", b"<", b"\"Collection\""),
    ("svg", b"<", b"<svg"),
];
const PLAIN_TEXT: [&str; 4] = ["csv", "obj", "json", "md"];

/// Refuses an existing `target` that a file in some format must not or cannot replace. `path` is how it was named.
pub fn check(path: &Path, target: &Path, ending: &str) -> Result<()> {
    let Ok(about) = target.metadata() else { return Ok(()) };
    let refuse =
        |cause: &str, hint: &str| Err(Invalid::new("", cause).at(path.display().to_string()).hint(hint).into());
    if !about.is_file() {
        return Err(Error::file(path, io::Error::other("this is a folder or a device, not a file")));
    }
    if about.permissions().readonly() {
        return refuse("is read-only", "choose another name, or make it writable");
    }
    if let Err(error) = open_alone(target) {
        return refuse(
            &format!("cannot be replaced: {error}"),
            "close any program that has it open, or choose another name",
        );
    }
    let is_linked_elsewhere =
        target.extension().is_some_and(|its| Some(its) != path.extension() && !its.eq_ignore_ascii_case(ending));
    if about.len() > 0
        && (!is_of_kind(&text::start(target, GLIMPSE)?, ending) || is_linked_elsewhere && PLAIN_TEXT.contains(&ending))
    {
        let kind = if ending == "state" { "a saved state".into() } else { format!("a .{ending} file") };
        return refuse(&format!("exists, and is not {kind}"), "choose another name, or delete it first");
    }
    Ok(())
}

/// Windows renames no file over one that another program has open.
fn open_alone(target: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    options.write(true).open(target).map(drop)
}

/// Nothing is known of formats that Tautline does not write.
fn is_of_kind(start: &[u8], ending: &str) -> bool {
    let has = |word: &[u8]| word.is_empty() || start.windows(word.len()).any(|it| it == word);
    match MARKS.iter().find(|(_, first, near)| start.starts_with(first) && has(near)) {
        _ if MARKS.iter().all(|mark| mark.0 != ending) && !PLAIN_TEXT.contains(&ending) => true,
        Some(&(own, ..)) => own == ending,
        None => PLAIN_TEXT.contains(&ending) && !text::decode(start).contains('\0'),
    }
}
