//! Building and running as a user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub fn dist() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../dist").canonicalize().expect("run `make` before these tests")
}

/// A folder to build and run in, with a cache of its own and `dist/bin` first on the path.
pub struct Project(pub TempDir);

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::write(project.path(name), text).unwrap();
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn shell(&self, script: &str) -> Output {
        let path = format!("{}/bin:{}", dist().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.0).env("PATH", path).env("XDG_CACHE_HOME", self.path("cache"));
        for name in ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "MAKEFLAGS"] {
            command.env_remove(name);
        }
        command.env("LANEWISE_DEVICES", "cpu").output().unwrap()
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.shell(script);
        let stdout = String::from_utf8_lossy(&stdout).into_owned();
        assert!(status.success(), "`{script}` ended with {status}:\n{stdout}{}", String::from_utf8_lossy(&stderr));
        stdout
    }

    /// The standard error of a script that must fail.
    #[track_caller]
    pub fn fail(&self, script: &str) -> String {
        let output = self.shell(script);
        assert!(!output.status.success(), "`{script}` succeeded");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }
}
