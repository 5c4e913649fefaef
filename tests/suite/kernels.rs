//! A user's kernel really replaces ours, `verify` judges it, and its errors point at its lines.

use tautline::verify::{self, DEFAULT_TOLERANCE, Report};
use tautline::{Backend, Kernel, Options, Scene, Simulation};

use crate::machine;
use crate::support::*;

const VERLET: &str = "fn integrate(now: Evaluation, sums: ptr<function, Change>) -> Change {
    let gained = now.velocity - now.start_velocity + 0.5 * now.h * now.acceleration;
    return Change((now.start_velocity + gained) * now.h, gained);
}";

/// Its own names are all names of ours too.
pub const RK4: &str = "const TILE = array(0.5, 0.5, 1.0, 0.0);
struct Work { position: f32 }
var<private> position: Work;
fn kick(index: u32) -> f32 { return select(2.0, 1.0, index % 3u == 0u) / 6.0; }
fn integrate(now: Evaluation, sums: ptr<function, Change>) -> Change {
    position.position = kick(now.index) * now.h;
    (*sums).position += position.position * now.velocity;
    (*sums).velocity += position.position * now.acceleration;
    if now.index == 3u { return *sums; }
    let reach = TILE[now.index] * now.h;
    return Change(reach * now.velocity, reach * now.acceleration);
}";

fn whole_template() -> String {
    Kernel::TEMPLATE.replace("\n/*\n", "\n").replace("\n*/\n", "\n")
}

fn verified(kernel: &str, scene: &Scene) -> Option<Report> {
    let options =
        Options::new(Backend::Auto).gpu(machine::gpu()?).kernel(Kernel::from_text("mine.wgsl", kernel).unwrap());
    Some(verify::run(&mut Simulation::new(scene, options).unwrap(), DEFAULT_TOLERANCE, || ()).unwrap())
}

fn rope(method: &str, particles: usize) -> Scene {
    built_in(
        "rope-sphere",
        &format!("run.duration=0.8 rope.0.damping=1 rope.0.particles={particles} run.integrator={method}"),
    )
}

#[test]
fn right_kernels_verify_in_a_workgroup_and_across_many() {
    for (kernel, method) in
        [(Kernel::TEMPLATE, "auto"), (&whole_template(), "symplectic-euler"), (VERLET, "verlet"), (RK4, "rk4")]
    {
        for particles in [21, 300] {
            let Some(report) = verified(kernel, &rope(method, particles)) else { return };
            assert!(report.passed(), "{method}, {particles}: {report:?}");
        }
    }
    for scene in [
        built_in("cs184-cloth", "run.duration=0.4 cloth.0.particles=[6,5]"),
        built_in("rubber-band", "run.duration=2 run.integrator=symplectic-euler"),
    ] {
        assert!(verified(&whole_template(), &scene).is_some_and(|report| report.passed()));
    }
}

#[test]
fn a_wrong_kernel_is_traced_to_its_function() {
    for (stage, right, wrong) in [
        ("springs", "spring.stiffness * elongation", "1.01 * spring.stiffness * elongation"),
        ("springs", "+ spring.damping", "- spring.damping"),
        ("integrate", "(now.velocity + gained)", "now.velocity"),
    ] {
        let Some(report) = verified(&whole_template().replace(right, wrong), &rope("symplectic-euler", 21)) else {
            return;
        };
        assert_eq!(report.divergence.and_then(|first| first.stage), Some(stage), "{wrong}");
    }
}

#[test]
fn an_error_points_at_the_line_in_the_user_s_file() {
    let line_of = |text: &str| Kernel::TEMPLATE.lines().position(|line| line.contains(text)).unwrap() + 1;
    for (right, wrong, cause) in [
        ("normalize(spring.span)", "normalise(spring.span)", "normalise"),
        ("- spring.rest_length", "- spring.rest", "rest"),
        ("lengthening) * direction;", "lengthening);", "expression does not match"),
        ("dot(spring.relative_velocity, direction)", "dot(spring.relative_velocity, vec2f())", "dot"),
        (
            "fn spring_force(spring: Spring)",
            "fn spring_force(spring: Spring, more: f32)",
            "write `fn spring_force(spring: Spring) -> vec3f`",
        ),
        ("fn spring_force(", "fn spring_froce(", "name it `spring_force`"),
        ("fn spring_force(", "var<workgroup> all: f32; fn spring_force(", "no buffers"),
    ] {
        let error = Kernel::from_text("mine.wgsl", &Kernel::TEMPLATE.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("mine.wgsl:{}:", line_of(right))) && error.contains(cause), "{error}");
    }
    let [unclosed, idle] = ["\nfn spring_force(spring: Spring) -> vec3f {\n", "fn force() {}"]
        .map(|text| Kernel::from_text("a", text).unwrap_err().to_string());
    assert!(unclosed.starts_with("a:2: ") && idle.contains("neither"), "{unclosed}\n{idle}");
}

#[test]
fn a_kernel_is_refused_where_it_would_be_ignored() {
    let kernel = Kernel::from_text("mine.wgsl", VERLET).unwrap();
    for (name, backend, cause) in [
        ("spring", Backend::Cpu, "`cpu` cannot run"),
        ("crane", Backend::Gpu, "`implicit`"),
        ("pendulum", Backend::Gpu, "rods"),
    ] {
        let error =
            Simulation::new(&built_in(name, ""), Options::new(backend).kernel(kernel.clone())).unwrap_err().to_string();
        assert!(error.starts_with("mine.wgsl: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn bench_times_the_kernel_and_fails_a_wrong_one() {
    let (Some(_), folder) = (machine::gpu(), tempfile::tempdir().unwrap()) else { return };
    let (template, _) = exits(0, &mut tautline(folder.path(), "template"));
    for (status, text) in [(0, template.clone()), (1, template.replace("spring.stiffness * elongation", "elongation"))]
    {
        std::fs::write(folder.path().join("mine.wgsl"), text).unwrap();
        let (report, _) =
            exits(status, &mut tautline(folder.path(), "bench --kernel mine.wgsl --particles 100 --backend gpu"));
        assert!(report.contains("with mine.wgsl on gpu"), "{report}");
    }
}
