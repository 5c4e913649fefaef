//! The `tautline` command.

fn main() -> std::process::ExitCode {
    quiet_mesa();
    tautline::command::main(std::env::args_os()).into()
}

/// Outside a desktop session, Mesa's layer for ordering adapters prints a false "error: XDG_RUNTIME_DIR is
/// invalid" whenever Vulkan starts. We order adapters ourselves.
#[expect(unsafe_code)]
fn quiet_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has started yet.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
