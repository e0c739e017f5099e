//! `cargo install` installs programs and nothing else. So outside a checkout, this builds the driver and lists it, with
//! the headers and CMake's files, for the programs to carry and unpack.

use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A file's place in an installation, and where it is now.
type Part = (PathBuf, PathBuf);

fn build_driver(root: &Path, target: &Path) -> Result<PathBuf> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .args(["build", "--profile=library", "--package", "lanewise-driver", "--target-dir"])
        .arg(target)
        .current_dir(root);
    if !cargo.status()?.success() {
        return Err("the driver did not build".into());
    }
    Ok(target.join("library/liblanewise_driver.so"))
}

fn add_tree(place: PathBuf, source: PathBuf, parts: &mut Vec<Part>) -> Result<()> {
    if source.is_file() {
        parts.push((place, source));
        return Ok(());
    }
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        add_tree(place.join(entry.file_name()), entry.path(), parts)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=LANEWISE_IN_CHECKOUT");
    // Ready code is tagged with the compiler's build ID, which not every linker writes by default.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id");
    let (root, out) = (Path::new("../..").canonicalize()?, PathBuf::from(env::var("OUT_DIR")?));
    let mut parts = Vec::new();
    if env::var_os("LANEWISE_IN_CHECKOUT").is_none() {
        println!("cargo::rerun-if-changed=..");
        parts.push(("lib/liblanewise.so".into(), build_driver(&root, &out.join("driver"))?));
        for (place, source) in [("include", "include"), ("lib/cmake", "cmake")] {
            println!("cargo::rerun-if-changed=../../{source}");
            add_tree(place.into(), root.join(source), &mut parts)?;
        }
    }
    let (mut stamp, mut list) = (DefaultHasher::new(), String::new());
    for (place, source) in parts {
        fs::read(&source)?.hash(&mut stamp);
        list += &format!("({place:?}, include_bytes!({source:?})),");
    }
    let text = format!("const STAMP: &str = \"{:x}\"; static FILES: &[(&str, &[u8])] = &[{list}];", stamp.finish());
    Ok(fs::write(out.join("carried.rs"), text)?)
}
