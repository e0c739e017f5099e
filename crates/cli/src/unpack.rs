//! Completes an installation by `cargo install`, whose programs carry the other files (see `build.rs`).
//!
//! They go around `bin`, as `make install` would put them, so nothing else needs to know how it was installed, and a
//! HIP program finds the library in the same place after an upgrade.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::ExitCode;

include!(concat!(env!("OUT_DIR"), "/carried.rs"));

const STAMP_FILE: &str = "lib/lanewise.stamp";
const LINKS: [(&str, &str); 4] = [
    ("lib/libamdhip64.so", "liblanewise.so"),
    ("lib/libhiprtc.so", "liblanewise.so"),
    ("libexec/hip/clang++", "../../bin/hipcc"),
    ("libexec/lanewise-compiler", "../bin/lanewise-compiler"),
];

/// Runs a program's `main`, once the installation is whole.
pub fn when_unpacked(main: impl FnOnce() -> ExitCode) -> ExitCode {
    if !FILES.is_empty()
        && let Err(error) = unpack()
    {
        let advice = "run `lanewise info` once as the user who installed it";
        eprintln!("lanewise: cannot unpack the library and headers beside `bin` ({error}): {advice}");
        return ExitCode::FAILURE;
    }
    main()
}

fn unpack() -> io::Result<()> {
    let program = std::env::current_exe()?;
    let root = program.ancestors().nth(2).unwrap_or(Path::new("/"));
    if fs::read(root.join(STAMP_FILE)).is_ok_and(|stamp| stamp == STAMP.as_bytes()) {
        return Ok(());
    }
    let folder_of = |place| {
        let folder = root.join(place).with_file_name("");
        fs::create_dir_all(&folder).map(|()| folder)
    };
    for (place, target) in LINKS {
        let link = tempfile::Builder::new().make_in(folder_of(place)?, |path| symlink(target, path))?;
        link.persist(root.join(place))?;
    }
    // Each appears by rename, and the stamp last, so that parallel and interrupted runs do no harm.
    for &(place, contents) in FILES.iter().chain(&[(STAMP_FILE, STAMP.as_bytes())]) {
        let mut file =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(folder_of(place)?)?;
        file.write_all(contents)?;
        file.persist(root.join(place))?;
    }
    Ok(())
}
