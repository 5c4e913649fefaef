//! Past each stated limit comes a refusal, with no more than 100 MB to say it in.

use std::fs;

use crate::faults::within;
use crate::support::*;

#[test]
fn each_limit_is_refused_in_little_memory() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    for (name, bytes) in [
        ("vast.toml", 100_000_001),
        ("vast.obj", 100_000_001),
        ("vast.csv", 1_000_000_001),
        ("vast.state", 5_000_000_000),
    ] {
        fs::File::create(folder.path().join(name)).unwrap().set_len(bytes).unwrap();
    }
    write("deep.toml", format!("a = {}", "[".repeat(1_000_000)));
    write("dotted.toml", format!("{} = 1", ["a"; 100_000].join(".")));
    write("deep.json", format!("{{\"cloth\": {{\"pinned\": {}", "[".repeat(1_000_000)));
    write("deep.wgsl", format!("fn f() {{ let a = {}", "(".repeat(50_000)));
    write("long.wgsl", " ".repeat(100_001));
    write("fine.obj", format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{}", format!("f{}\n", " 1 2 3".repeat(34)).repeat(50_001)));
    let mesh = |name: &str| format!("run rope-sphere --set collider.0={{shape='mesh',mesh='{name}'}}");
    for (arguments, cause) in [
        ("run vast.toml", "larger than 100 MB"),
        (&mesh("vast.obj"), "larger than 100 MB"),
        ("compare assignment vast.csv", "larger than 1000 MB"),
        ("run spring --resume vast.state", "not a saved state"),
        ("run /dev/zero", "the limit for a pipe or a device"),
        ("run deep.toml", "recurs"),
        ("run dotted.toml", "recurs"),
        ("run deep.json", "invalid type"),
        ("run spring --kernel deep.wgsl", "deep.wgsl:1"),
        ("run spring --kernel long.wgsl", "the limit for a kernel"),
        (&format!("run spring --set {}=1", ["a"; 20_000].join(".")), "more than 80 parts"),
        (&mesh("fine.obj"), "more than 5000000 triangles"),
        ("run rope-sphere --particles 100000001", "too many"),
        ("run rope-sphere --set rope.0.particles=100000001", "too many"),
        ("run rope-field --set rope.0.repeat.count=99999999", "the limit is 100000000"),
        ("run hang --set cloth.0.particles=[10001,10000]", "the limit is 100000000"),
        ("run net --set rope.0.net.knots=[20000,20000]", "too many"),
        ("run net --set rope.0.net.knots=[2000,2000]", "too many"),
        ("run rope-sphere --backend cpu --particles 30000000", "particles"),
        ("run hang --backend reference --particles 1000000", "MB"),
        ("run spring --duration 2e7", "the limit is 1000000000"),
        ("run spring --substeps 1000001", "too many"),
        ("run spring --set spring.0.stiffness=1e12 --set particle.1.mass=1e-9", "the limit is 1000000"),
        ("render spring --size 8193x10 --out a.png", "from 1 to 8192"),
        ("plot spring --size 10x8193 --out a.png", "from 1 to 8192"),
    ] {
        let output = within("ulimit -d 100000", folder.path(), arguments).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let status = if arguments.starts_with("compare") { 1 } else { 2 };
        assert!(
            output.status.code() == Some(status) && said.contains(cause),
            "{arguments:.80}: {:?}: {said:.400}",
            output.status
        );
    }
    exits(0, &mut within("ulimit -d 100000", folder.path(), "run spring --backend cpu"));
}

#[test]
fn a_limit_on_the_address_space_counts_too() {
    let run = |status, particles| {
        let arguments = format!("run rope-sphere --backend cpu --threads 1 --duration 0 --particles {particles}");
        exits(status, &mut within("ulimit -v 2000000", ".".as_ref(), &arguments)).1
    };
    run(0, 300_000);
    let error = run(2, 30_000_000);
    assert!(error.contains("rope.0.") && error.contains("MB"), "{error}");
}
