//! Copies of CUDA sources with their `asm` statements as clang wants them, for clang to read in their place.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use artifact::asm_escapes;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

const COMPLAINTS: [&str; 2] = ["invalid % escape in inline assembly", "invalid operand number in inline asm"];

#[derive(Default)]
pub struct Copies(Vec<(PathBuf, NamedTempFile)>);

impl Copies {
    /// Copies the files that clang's log complains of. Returns whether another attempt would differ.
    pub fn add_from(&mut self, log: &[u8]) -> Result<bool> {
        let (text, before) = (String::from_utf8_lossy(log), self.0.len());
        if !COMPLAINTS.iter().any(|complaint| text.contains(complaint)) {
            return Ok(false);
        }
        for line in log.split(|&byte| byte == b'\n') {
            // A coloured line starts in bold.
            let line = line.strip_prefix(b"\x1b[0m").unwrap_or(line);
            let line = line.strip_prefix(b"\x1b[1m").unwrap_or(line);
            let path = PathBuf::from(OsStr::from_bytes(line.split(|&byte| byte == b':').next().unwrap_or_default()));
            if !path.is_file() || self.0.iter().any(|(known, _)| *known == path) {
                continue;
            }
            let source = std::fs::read(&path).map_err(Error::io(&path))?;
            let completed = asm_escapes::complete(&source);
            if completed != source {
                let copy = NamedTempFile::new().and_then(|copy| std::fs::write(&copy, completed).map(|()| copy));
                self.0.push((path, copy.map_err(Error::io("a temporary file"))?));
            }
        }
        Ok(self.0.len() > before)
    }

    /// For clang's driver.
    pub fn options(&self) -> impl Iterator<Item = OsString> {
        self.0.iter().flat_map(|(path, copy)| {
            let pair = [path.as_os_str(), ";".as_ref(), copy.path().as_os_str()].into_iter().collect();
            ["-Xclang".into(), "-remap-file".into(), "-Xclang".into(), pair]
        })
    }
}
