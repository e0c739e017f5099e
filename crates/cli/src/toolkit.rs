//! The folder that stands in for CUDA's toolkit: its headers, and the names by which builds look for our files.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

const LIBRARIES: [&str; 7] = [
    "liblanewise.so",
    "libcudart.so",
    "libcudart.so.12",
    "libcuda.so",
    "libcuda.so.1",
    "libnvrtc.so",
    "libnvrtc.so.12",
];
/// Linker scripts, since a process must have only one copy of the runtime.
const STATIC_LIBRARIES: [&str; 2] = ["libcudart_static.a", "libcudadevrt.a"];

pub fn lay_out(folder: &Path) -> io::Result<()> {
    let place = |name: &str| {
        let path = folder.join(name);
        fs::create_dir_all(path.with_file_name("")).map(|()| path)
    };
    for (name, text) in cuda::HEADERS {
        fs::write(place(&format!("include/{name}"))?, text)?;
    }
    symlink("../../bin/lanewise-nvcc", place("bin/nvcc")?)?;
    for name in LIBRARIES {
        symlink("../../lib/liblanewise.so", place(&format!("lib64/{name}"))?)?;
    }
    STATIC_LIBRARIES.iter().try_for_each(|name| fs::write(place(&format!("lib64/{name}"))?, "INPUT(libcudart.so)\n"))
}
