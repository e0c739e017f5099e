//! `hipconfig`: what build files ask about the installation.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::{Installation, error};

/// As in `hip_version.h`.
pub(crate) const VERSION: &str = "6.2.0-lanewise";

/// Prints facts about this installation of HIP. With no option, prints them all.
#[derive(Parser)]
#[command(name = "hipconfig")]
struct Questions {
    /// The root of the installation
    #[arg(short, long)]
    path: bool,
    /// The same, for build files that ask where ROCm is
    #[arg(short = 'R', long)]
    rocmpath: bool,
    /// The folder that holds the compiler under the name clang++
    #[arg(short = 'l', long)]
    hipclangpath: bool,
    /// The options with which another compiler finds HIP's headers
    #[arg(short = 'C', long = "cpp_config")]
    cpp_config: bool,
    /// The kind of compiler: clang
    #[arg(short, long)]
    compiler: bool,
    /// The platform whose source interface is followed: amd
    #[arg(short = 'P', long)]
    platform: bool,
    /// The runtime, under the name that build files expect of that platform: rocclr
    #[arg(short, long)]
    runtime: bool,
    /// The version of HIP
    #[arg(short, long)]
    version: bool,
    /// Everything, with labels
    #[arg(short, long, alias = "check")]
    full: bool,
    /// End the answer with a newline
    #[arg(short, long)]
    newline: bool,
}

/// Runs `hipconfig` with its whole command line.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let asked = Questions::parse_from(arguments);
    error::report("hipconfig", Installation::find().map(|installation| print!("{}", answer(&asked, &installation))))
}

fn answer(asked: &Questions, installation: &Installation) -> String {
    let root = installation.root.display().to_string();
    let facts = [
        (asked.version, "HIP version", VERSION.to_owned()),
        (asked.path, "HIP_PATH", root.clone()),
        (asked.rocmpath, "ROCM_PATH", root),
        (asked.hipclangpath, "HIP_CLANG_PATH", installation.clang_alias().display().to_string()),
        (asked.compiler, "HIP_COMPILER", "clang".to_owned()),
        (asked.platform, "HIP_PLATFORM", "amd".to_owned()),
        (asked.runtime, "HIP_RUNTIME", "rocclr".to_owned()),
        (asked.cpp_config, "CPP_CONFIG", format!("-D__HIP_PLATFORM_AMD__ -I{}", installation.include().display())),
    ];
    let answers: Vec<&str> = facts.iter().filter(|(wanted, ..)| *wanted).map(|(.., value)| value.as_str()).collect();
    if asked.full || answers.is_empty() {
        return facts.iter().map(|(_, label, value)| format!("{label:<15}: {value}\n")).collect();
    }
    answers.join("\n") + if asked.newline { "\n" } else { "" }
}
