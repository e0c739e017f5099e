//! The settings that hold for the whole process. The `platform` crate reads them, and this one only obeys.

use std::path::PathBuf;
use std::sync::OnceLock;

#[derive(Debug, Default)]
pub struct Options {
    pub cache_folder: Option<PathBuf>,
    /// With 0 there is no cache.
    pub cache_bytes: u64,
    /// The compiler's path, in place of a search.
    pub compiler: Option<PathBuf>,
    /// The folders in which programs are looked for.
    pub search_path: Vec<PathBuf>,
    /// Whether each failed call is explained on standard error.
    pub logs_failures: bool,
    /// Whether the process's own pinning of its threads speaks for all of it.
    pub binds_itself: bool,
}

static SOURCE: OnceLock<fn() -> Options> = OnceLock::new();

impl Options {
    /// Names the function that gives them. It is called at their first use, so a program may set them until then.
    pub fn set_source(source: fn() -> Self) {
        _ = SOURCE.set(source);
    }

    pub(crate) fn get() -> &'static Self {
        static OPTIONS: OnceLock<Options> = OnceLock::new();
        OPTIONS.get_or_init(|| SOURCE.get().map_or_else(Self::default, |source| source()))
    }
}
