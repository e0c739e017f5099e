//! `hipcc` and `hipconfig`, which stand in for AMD's, and `nvcc`, which stands in for NVIDIA's.
//!
//! clang compiles each HIP source twice: for the device, to a portable module, and for the host, with that module
//! embedded in a container. The module runs on every device of this release and of later ones. Ready code beside it
//! spares this release from compiling at run time. Options that are not ours pass to clang as they are.

mod ahead;
mod command_line;
mod compile;
pub mod config;
mod dependencies;
mod diagnostics;
mod embedded;
mod error;
mod installation;
mod launch_sites;
mod lax_sources;
mod link;
mod modules;
pub mod nvcc;
mod output;
mod preprocessed;
mod relocatable;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use command_line::{CommandLine, Goal, Item, Source};
pub use command_line::{is_cuda_source, is_hip_source};
use error::{Error, Result};
use installation::Installation;

/// Runs `hipcc` with the arguments that follow its name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    error::report("hipcc", CommandLine::from_process(arguments).and_then(|line| hipcc(&line, &Installation::find()?)))
}

/// The folder that stands in for CUDA's toolkit.
pub fn cuda_toolkit() -> std::result::Result<PathBuf, impl std::error::Error> {
    Installation::beside_this_program()?.cuda_toolkit()
}

fn hipcc(line: &CommandLine, installation: &Installation) -> Result {
    if line.asks_version {
        println!("HIP version: {}", config::VERSION);
    }
    if line.has_option(|option| option == b"-v") {
        // CMake finds the installation, and an architecture to build for, by the wording of these lines.
        eprintln!("Found HIP installation: {}, version {}", installation.root.display(), config::VERSION);
        eprintln!("Device code is portable: -target-cpu generic serves every device");
    }
    if line.items.iter().all(|item| matches!(item, Item::LinkerOption(_))) {
        return compile::without_input(line, installation);
    }
    run(line, installation)
}

fn run(line: &CommandLine, installation: &Installation) -> Result {
    let sources: Vec<&Source> = line.sources().collect();
    if line.goal == Goal::Link {
        return build(line, installation);
    }
    if line.output.is_some() && sources.len() > 1 {
        return Err(Error::OneOutputForSeveral);
    }
    // As with any compiler, one faulty source does not hide the faults of the next.
    let results = sources.iter().map(|source| {
        let output = line.goal.default_output(&source.path);
        let output = output.map(|path| line.code_extension.map_or(path.clone(), |own| path.with_extension(own)));
        let output = line.output.clone().or(output);
        compile::source(line, installation, source, output.as_deref())
    });
    results.fold(Ok(()), Result::and)
}

fn build(line: &CommandLine, installation: &Installation) -> Result {
    let scratch = tempfile::tempdir().map_err(Error::io(Path::new("a temporary folder")))?;
    let mut linker_items = Vec::new();
    let mut outcome = Ok(());
    for (index, item) in line.items.iter().enumerate() {
        linker_items.push(match item {
            Item::Source(source) => {
                let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
                let object: PathBuf = scratch.path().join(format!("{stem}-{index}.o"));
                outcome = outcome.and(compile::source(line, installation, source, Some(&object)));
                Item::Binary(object)
            }
            other => other.clone(),
        });
    }
    outcome?;
    let glue = relocatable::link_device_code(line, installation, &linker_items, scratch.path())?;
    if let Some(glue) = glue.as_ref().filter(|_| line.links_device_code_only) {
        let object = std::fs::read(glue).map_err(Error::io(glue))?;
        return output::write_output(line.output.as_deref().or(Some("a_dlink.o".as_ref())), &object);
    }
    linker_items.extend(glue.map(Item::Binary));
    link::link(line, installation, &linker_items)
}
