//! Where the other parts of Lanewise are. All are found from the running executable, so an installation can be moved.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Result};

/// The portable module is bitcode of this LLVM, so no other clang will do.
const LLVM_VERSION: u32 = 22;

pub struct Installation {
    /// Holds `bin`, `include`, `lib` and `libexec`.
    pub root: PathBuf,
    /// Holds clang's `bin` and `lib`: the installation's own copy if it has one, or else the system's.
    llvm: PathBuf,
}

impl Installation {
    pub fn beside_this_program() -> Result<Self> {
        let executable = std::env::current_exe().map_err(Error::io("/proc/self/exe"))?;
        let root = executable.ancestors().nth(2).unwrap_or(Path::new("/")).to_owned();
        let bundled = root.join("libexec/llvm");
        let llvm = if bundled.is_dir() { bundled } else { format!("/usr/lib/llvm-{LLVM_VERSION}").into() };
        Ok(Self { root, llvm })
    }

    /// The same, if it can compile.
    pub fn find() -> Result<Self> {
        let found = Self::beside_this_program()?;
        require("HIP's header", found.include().join("hip/hip_runtime.h"), "install Lanewise again")?;
        require("clang", found.clang_path(), "install the package clang-22")?;
        Ok(found)
    }

    pub fn include(&self) -> PathBuf {
        self.root.join("include")
    }

    /// The stand-in for CUDA's toolkit. Under a shared prefix it has a name that NVIDIA's cannot have.
    pub fn cuda_toolkit(&self) -> Result<PathBuf> {
        let installed = self.root.join("lanewise-cuda");
        let folder = if installed.is_dir() { installed } else { self.root.join("cuda") };
        require("CUDA's stand-in", folder.join("include/lanewise"), "install Lanewise by make, its wheel or its .deb")?;
        Ok(folder)
    }

    pub fn lib(&self) -> PathBuf {
        self.root.join("lib")
    }

    /// Holds `hipcc` under the name `clang++`, for build systems that refuse any HIP compiler but clang.
    pub fn clang_alias(&self) -> PathBuf {
        self.root.join("libexec/hip")
    }

    pub fn compiler(&self) -> PathBuf {
        self.root.join("libexec/lanewise-compiler")
    }

    /// clang's stand-ins for the standard headers that need adapting to the device.
    pub fn standard_library_wrappers(&self) -> PathBuf {
        self.llvm.join(format!("lib/clang/{LLVM_VERSION}/include/cuda_wrappers"))
    }

    fn clang_path(&self) -> PathBuf {
        self.llvm.join("bin/clang")
    }

    pub fn clang(&self) -> Command {
        let mut command = Command::new(self.clang_path());
        // Every step gets the whole command line, and ignores the part that is for another.
        command.args(["--driver-mode=g++", "-Qunused-arguments"]);
        command
    }
}

fn require(what: &'static str, path: PathBuf, remedy: &'static str) -> Result {
    if path.exists() { Ok(()) } else { Err(Error::NotInstalled { what, path, remedy }) }
}
