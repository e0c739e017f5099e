//! Compiles the C++ shims and links LLVM, clang and lld. Dependants read the LLVM prefix from
//! `DEP_LANEWISE_LLVM_PREFIX`.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = PathBuf::from(std::env::var_os("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into()));
    if !prefix.join("include/llvm-c/Core.h").exists() {
        let prefix = prefix.display();
        println!("cargo::error=LLVM 22 is not in {prefix}: run `make`, which installs it, or set LLVM_SYS_221_PREFIX");
        return Ok(());
    }
    let mut build = cc::Build::new();
    for entry in std::fs::read_dir("shim")? {
        build.file(entry?.path());
    }
    build.cpp(true).std("c++17").flag("-fno-rtti").opt_level(0).debug(false).warnings(false);
    build.include(prefix.join("include")).compile("lanewise_shim");

    println!("cargo::metadata=prefix={}", prefix.display());
    println!("cargo::rustc-link-search=native={}", prefix.join("lib").display());
    for library in ["static:-bundle=lldELF", "static:-bundle=lldCommon", "clang-cpp", "LLVM-22", "z", "zstd", "stdc++"]
    {
        println!("cargo::rustc-link-lib={library}");
    }
    Ok(())
}
