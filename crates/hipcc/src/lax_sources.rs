//! Copies of CUDA sources with their `asm` statements and pragmas as clang wants them, for clang to read in their place.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use artifact::asm_escapes;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

const COMPLAINTS: [&str; 4] = [
    "invalid % escape in inline assembly",
    "invalid operand number in inline asm",
    "expected expression",
    "expected unqualified-id",
];

/// nvcc reads the preprocessor's output afresh, so `#define UNROLL #pragma unroll` works there. This gives such a line in
/// the standard form.
fn with_pragma_operator(line: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(line).ok()?;
    let (start, pragma) = text.split_once("#pragma")?;
    let words: Vec<&str> = start.trim_start().strip_prefix('#')?.split_whitespace().collect();
    let ends = ["//", "/*", "\r", "\n"].iter().filter_map(|it| pragma.find(it));
    let (pragma, rest) = pragma.split_at(ends.min().unwrap_or(pragma.len()));
    let is_plain = matches!(words[..], ["define", name] if !name.contains('(')) && !pragma.contains(['"', '\\']);
    is_plain.then(|| format!("{start}_Pragma(\"{}\") {rest}", pragma.trim()).into_bytes())
}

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
            let mend = |line: &[u8]| with_pragma_operator(line).unwrap_or_else(|| line.to_vec());
            let escaped = asm_escapes::complete(&source);
            let completed: Vec<u8> = escaped.split_inclusive(|byte| b"\r\n".contains(byte)).flat_map(mend).collect();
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
