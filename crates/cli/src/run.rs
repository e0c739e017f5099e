//! `lanewise run`.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

/// The exit statuses that `env` and the shells use.
const OWN_FAILURE: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

const LOADER_PATH: &str = "LD_LIBRARY_PATH";

/// ocl-icd takes a library in place of a vendors folder. Khronos's loader finds no vendors there, and reads the list.
pub const LOADER_SETTINGS: [&str; 2] = ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"];

/// The driver, in an installation or in cargo's target folder.
pub fn library() -> Result<PathBuf, String> {
    let program = std::env::current_exe().map_err(|error| format!("cannot find this program's own file: {error}"))?;
    let places = ["../lib/liblanewise.so", "liblanewise_driver.so"].map(|name| program.with_file_name(name));
    let found = places.iter().find_map(|place| place.canonicalize().ok());
    found.ok_or_else(|| format!("{} is missing: build or install Lanewise again", places[0].display()))
}

pub fn own_failure(problem: &str) -> ExitCode {
    eprintln!("lanewise: {problem}");
    OWN_FAILURE.into()
}

pub fn cannot_run(command: &[OsString], error: &io::Error) -> ExitCode {
    eprintln!("lanewise: cannot run {}: {error}", command[0].display());
    if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN }.into()
}

/// The command, with Lanewise as its only OpenCL driver.
pub fn prepared(command: &[OsString]) -> Result<Command, ExitCode> {
    let library = library().map_err(|problem| own_failure(&problem))?;
    let mut prepared = Command::new(&command[0]);
    prepared.args(&command[1..]).envs(LOADER_SETTINGS.map(|name| (name, &library)));
    Ok(prepared)
}

/// The loader's path, with the stand-ins for CUDA's libraries first.
fn path_with_cuda() -> Result<OsString, String> {
    let mut path = library()?.with_file_name("").into_os_string();
    let toolkit = hipcc::cuda_toolkit().map_err(|error| error.to_string())?;
    path.extend([":".as_ref(), toolkit.join("lib64").as_os_str()]);
    if let Some(rest) = std::env::var_os(LOADER_PATH).filter(|rest| !rest.is_empty()) {
        path.extend([":".as_ref(), rest.as_os_str()]);
    }
    Ok(path)
}

/// Becomes the command, so that its signals and exit status are its own.
pub fn run(command: &[OsString], as_cuda: bool) -> ExitCode {
    let path = match as_cuda.then(path_with_cuda).transpose() {
        Ok(path) => path.map(|path| (LOADER_PATH, path)),
        Err(problem) => return own_failure(&problem),
    };
    prepared(command).map_or_else(|failure| failure, |mut it| cannot_run(command, &it.envs(path).exec()))
}
