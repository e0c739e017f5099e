//! Compiles the plugin for clang, which `hipcc` carries inside it. Its symbols come from the clang that loads it.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=plugin");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = PathBuf::from(std::env::var_os("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into()));
    let output = PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default()).join("launch_sites.so");
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").flag("-fno-rtti").define("NDEBUG", None).opt_level(1).debug(false).warnings(false);
    let mut command = build.include(prefix.join("include")).get_compiler().to_command();
    if !command.args(["-shared", "-s", "plugin/launch_sites.cpp", "-o"]).arg(output).status()?.success() {
        println!(
            "cargo::error=the plugin needs clang 22's headers in {}: run `make`, which installs them",
            prefix.display()
        );
    }
    Ok(())
}
