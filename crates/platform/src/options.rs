//! The environment variables that the runtime obeys. A build or a failed call may come before there is any platform.

use std::ffi::OsString;
use std::path::PathBuf;

use runtime::options::Options;

const DEFAULT_CACHE_MIB: u64 = 1024;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_load() {
        Options::set_source(|| read(|name| std::env::var_os(name)));
    }
    on_load
};

fn read(lookup: impl Fn(&str) -> Option<OsString>) -> Options {
    let given = |name| lookup(name).filter(|value| !value.is_empty());
    let absolute = |name| given(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache_home = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let cache_mib = given("LANEWISE_CACHE_MIB").and_then(|text| text.to_str()?.parse().ok());
    let path = given("PATH").unwrap_or_default();
    Options {
        cache_folder: cache_home.map(|home| home.join("lanewise")),
        cache_bytes: cache_mib.unwrap_or(DEFAULT_CACHE_MIB).saturating_mul(1 << 20),
        compiler: given("LANEWISE_COMPILER").and_then(|path| std::path::absolute(path).ok()),
        search_path: std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect(),
        logs_failures: given("LANEWISE_LOG").is_some_and(|value| value != "0"),
        // MVAPICH binds a rank from inside, as it initialises.
        binds_itself: lookup("MV2_COMM_WORLD_LOCAL_RANK").is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_folders_and_bad_sizes_are_passed_over() {
        let given = [("XDG_CACHE_HOME", "here"), ("HOME", "/h"), ("LANEWISE_CACHE_MIB", "lots"), ("PATH", ".:/bin:")];
        let options = read(|name| given.iter().find(|(known, _)| *known == name).map(|(_, value)| value.into()));
        assert_eq!((options.cache_folder, options.cache_bytes), (Some("/h/.cache/lanewise".into()), 1 << 30));
        assert_eq!(options.search_path, [PathBuf::from("/bin")]);
    }
}
