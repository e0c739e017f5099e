//! Why a build stopped.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use artifact::container::ContainerError;
use artifact::request::Failure;

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A tool has failed and has said why.
    #[error("the build failed")]
    Reported,
    /// The sources or the options have been mended, and nothing has been said.
    #[error("the build must start again")]
    Again,
    #[error("{program} stopped with {status}")]
    Killed { program: &'static str, status: ExitStatus },
    #[error("{0} needs a value after it")]
    MissingValue(String),
    #[error("unknown option {0}")]
    UnknownOption(String),
    #[error("{0} is not supported: without it, the standard library's parallel algorithms run as host code")]
    StandardParallelism(String),
    #[error("{option} does not take the value `{value}`")]
    BadValue { option: &'static str, value: String },
    #[error("there is no input file")]
    NoInput,
    #[error("-o names one file, but there are several sources")]
    OneOutputForSeveral,
    #[error("{0} has a quotation mark that is not closed")]
    OpenQuote(String),
    #[error("response files name each other without end, starting from {0}")]
    EndlessResponseFiles(String),
    #[error("{path}: {source}")]
    Io { path: PathBuf, source: io::Error },
    #[error("{what} is not at {path}: {remedy}")]
    NotInstalled { what: &'static str, path: PathBuf, remedy: &'static str },
    #[error("the device code in {path} cannot be read: {source}")]
    DeviceCode { path: PathBuf, source: ContainerError },
    #[error("the device code cannot be built:\n{}", .0.log.trim_end())]
    Refused(#[from] Failure),
}

impl Error {
    pub fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.as_ref().to_owned(), source }
    }
}

/// Whether a tool succeeded. One that exits by itself has printed its reason; one that is killed has not.
pub fn outcome(program: &'static str, status: ExitStatus) -> Result {
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Error::Reported),
        None => Err(Error::Killed { program, status }),
    }
}

/// Runs a tool that shares our terminal.
pub fn run(program: &'static str, command: &mut Command) -> Result {
    outcome(program, command.status().map_err(Error::io(command.get_program()))?)
}

pub fn report(program: &str, result: Result) -> ExitCode {
    match result {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Error::Reported) => {}
        Err(error) => eprintln!("{program}: error: {error}"),
    }
    ExitCode::FAILURE
}
