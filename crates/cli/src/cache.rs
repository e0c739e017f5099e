//! `lanewise cache`.

use std::io::Write;
use std::process::ExitCode;

use runtime::build::Cache;

#[derive(Clone, Copy, clap::Subcommand)]
pub enum Action {
    /// Show where the cache is, and how full (the default)
    Show,
    /// Remove every entry. Programs that are running are not disturbed
    Clear,
}

pub fn describe() -> String {
    let Some(cache) = Cache::get() else {
        let needs = "it needs a folder that only you can write, and LANEWISE_CACHE_MIB above 0";
        return format!("none, so every process compiles anew ({needs})");
    };
    let entries = cache.entries();
    let mebibytes = entries.iter().map(|(_, bytes, _)| bytes).sum::<u64>() as f64 / f64::from(1 << 20);
    format!("{}: {} entries, {mebibytes:.1} of {} MiB", cache.folder().display(), entries.len(), cache.limit() >> 20)
}

pub fn cache(action: Option<Action>) -> ExitCode {
    if let (Some(Action::Clear), Some(cache)) = (action, Cache::get()) {
        for (.., path) in cache.entries() {
            if let Err(error) = std::fs::remove_file(&path)
                && error.kind() != std::io::ErrorKind::NotFound
            {
                eprintln!("lanewise: cannot remove {}: {error}", path.display());
                return ExitCode::FAILURE;
            }
        }
    }
    writeln!(std::io::stdout(), "{}", describe()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
