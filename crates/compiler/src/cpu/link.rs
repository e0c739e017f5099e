//! From an object file to a shared object, without touching the disk.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::thread;

use rustix::fs::{MemfdFlags, memfd_create};

/// Where generated code finds `memcpy`, and on plain x86-64 `fmaf`, `floorf` and the conversions of `half`.
const SYSTEM_LIBRARIES: [&str; 3] = ["/libc.so.6", "/libm.so.6", "/libgcc_s.so.1"];

pub fn shared_object(object: &[u8]) -> Result<Vec<u8>, String> {
    // Reading the libraries takes longer than the rest, and most kernels need none.
    link(object, &[]).or_else(|_| link(object, &system_libraries()?)).map_err(|error| error.to_string())
}

/// The files from which this process has them.
fn system_libraries() -> io::Result<Vec<String>> {
    let maps = fs::read_to_string("/proc/self/maps")?;
    let path =
        |name: &&str| maps.lines().find(|line| line.ends_with(name)).and_then(|line| line.get(line.find('/')?..));
    Ok(SYSTEM_LIBRARIES.iter().filter_map(path).map(Into::into).collect())
}

fn link(object: &[u8], libraries: &[String]) -> io::Result<Vec<u8>> {
    let mut input = File::from(memfd_create("lanewise", MemfdFlags::CLOEXEC)?);
    input.write_all(object)?;
    // lld would make a temporary file beside a regular one.
    let (mut reader, output) = io::pipe()?;
    let paths = [output.as_raw_fd(), input.as_raw_fd()].map(|descriptor| format!("/proc/self/fd/{descriptor}"));
    let options = "-shared -z defs -z norelro -Bsymbolic --as-needed --eh-frame-hdr --hash-style=gnu --threads=1 -o";
    let args: Vec<&str> = options.split(' ').chain(paths.iter().chain(libraries).map(String::as_str)).collect();
    let mut image = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| reader.read_to_end(&mut image));
        let linked = llvm::link_elf(&args);
        drop(output);
        linked.map_err(io::Error::other)
    })?;
    Ok(image)
}
