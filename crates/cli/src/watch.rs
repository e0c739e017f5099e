//! What `lanewise check` and `lanewise trace` share: running a command whose runtime writes records to a file.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::run;

/// Returns the command's exit status, as a shell gives it, and the records of all its processes.
pub fn watch<T: DeserializeOwned>(
    command: &[OsString],
    setting: &str,
    adjust: impl FnOnce(&mut Command),
) -> Result<(u8, Vec<T>), ExitCode> {
    let own_failure = |error: io::Error| run::own_failure(&error.to_string());
    let (mut child, file) = (run::prepared(command)?, tempfile::NamedTempFile::new().map_err(own_failure)?);
    adjust(child.env(setting, file.path()));
    // An interrupt from the terminal ends the command too, and what it found until then is still shown.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default()).map_err(own_failure)?;
    let status = child.status().map_err(|error| run::cannot_run(command, &error))?;
    // A process that was killed may have left half a line.
    let lines = BufReader::new(file.as_file()).lines().map_while(Result::ok);
    let records = lines.filter_map(|line| serde_json::from_str(&line).ok()).collect();
    Ok((status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8, records))
}

/// A kernel's name as its source has it, and safe to print.
pub fn readable(name: &str) -> String {
    let demangled = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    printable(&demangled.and_then(|symbol| symbol.demangle_with_options(&options).ok()).unwrap_or_else(|| name.into()))
}

/// Text with nothing in it that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}
