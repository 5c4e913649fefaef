//! Writes a WebAssembly module's JavaScript glue into a folder. wasm-bindgen's own command would do, but it must be of just
//! the crate's version, and takes several times as long to build.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("usage: tautline-glue MODULE FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).web(true)?.out_name("wasm").typescript(true).remove_name_section(true);
    Ok(bindgen.generate(folder)?)
}
