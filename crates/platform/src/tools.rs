//! Attaches the checker or the tracer, if `lanewise check` or `lanewise trace` has named a file for it.

use std::fs::File;

use runtime::observer;

pub const CHECK_SETTING: &str = "LANEWISE_CHECK_FILE";
pub const TRACE_SETTING: &str = "LANEWISE_TRACE_FILE";

pub fn attach() {
    let file = |setting| File::options().append(true).open(std::env::var_os(setting)?).ok();
    if let Some(file) = file(CHECK_SETTING) {
        observer::attach(Box::new(check::Checker::new(file)));
    } else if let Some(file) = file(TRACE_SETTING) {
        observer::attach(Box::new(trace::Tracer::new(file)));
    }
}

/// Runs after the program's static destructors, which may still release objects.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        if runtime::threads::check_not_forked().is_ok() {
            observer::tell(|observer| observer.exiting());
        }
    }
    at_exit
};
