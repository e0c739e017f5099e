//! `lanewise stress`.

use std::process::ExitCode;

use crate::run::{LOADER_SETTINGS, library};

/// Lanewise need not be registered: it is what the loader shows, unless the user asks for something else.
pub fn stress(selection: &::stress::Selection) -> ExitCode {
    let is_own = selection.options.platform.as_ref().is_none_or(|name| name.eq_ignore_ascii_case("lanewise"));
    if is_own && LOADER_SETTINGS.iter().all(|name| std::env::var_os(name).is_none()) {
        match library() {
            // SAFETY: the process has one thread so far.
            Ok(library) => LOADER_SETTINGS.iter().for_each(|name| unsafe { std::env::set_var(name, &library) }),
            Err(problem) => {
                eprintln!("lanewise: {problem}");
                return ExitCode::FAILURE;
            }
        }
    }
    ::stress::run(selection)
}
