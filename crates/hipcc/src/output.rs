//! Where a product goes.

use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result};

/// Writes to a file, or for `None` and `-` to the standard output.
pub fn write_output(path: Option<&Path>, bytes: &[u8]) -> Result {
    match path.filter(|&path| path != "-") {
        Some(path) => std::fs::write(path, bytes).map_err(Error::io(path)),
        None => match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Error::Reported),
            result => result.map_err(Error::io("the standard output")),
        },
    }
}
