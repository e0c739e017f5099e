//! The `lanewise` program in `dist/`, as its users meet it.

mod commands;
mod stress;
mod tools;

use std::path::{Path, PathBuf};
use std::process::Command;

fn dist() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../dist").canonicalize().expect("run `make` before these tests")
}

fn lanewise(arguments: &str) -> Command {
    let mut command = Command::new(dist().join("bin/lanewise"));
    command.args(arguments.split_whitespace()).env("LANEWISE_DEVICES", "cpu,cpu-discrete");
    command.env_remove("OCL_ICD_VENDORS").env_remove("OCL_ICD_FILENAMES");
    command
}

/// The exit status, the standard output and the standard error.
fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap_or_else(|| panic!("{}: {error}", output.status)), out, error)
}
