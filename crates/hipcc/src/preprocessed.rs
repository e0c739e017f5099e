//! What `-E` prints of the device's pass.
//!
//! ccache and its like take the preprocessed source for all that an object depends on, and its line markers for the
//! list of headers. Other readers want the host's text, once. So that text is followed by a marker for each header that
//! only the device reads, and by a comment with a hash of the device's text.

use std::collections::HashSet;

/// What follows the host's text.
pub fn trailer(host: &[u8], device: &[u8]) -> Vec<u8> {
    let mut known: HashSet<&[u8]> = markers(host).map(|marker| marker.file).collect();
    let mut trailer = Vec::new();
    for Marker { file, is_system } in markers(device).filter(|marker| known.insert(marker.file)) {
        let flags: &[u8] = if is_system { b" 3" } else { b"" };
        trailer.extend([b"# 1 \"", file, b"\"", flags, b"\n"].concat());
    }
    trailer.extend(format!("/* device code {} */\n", blake3::hash(device)).bytes());
    trailer
}

/// A line such as `# 12 "file.h" 1 3`.
struct Marker<'a> {
    /// With its escapes.
    file: &'a [u8],
    is_system: bool,
}

fn markers(text: &[u8]) -> impl Iterator<Item = Marker<'_>> {
    text.split(|&byte| byte == b'\n').filter_map(|line| {
        let line = line.strip_prefix(b"# ").filter(|rest| rest.first().is_some_and(u8::is_ascii_digit))?;
        let (open, close) = (line.iter().position(|&it| it == b'"')?, line.iter().rposition(|&it| it == b'"')?);
        Some(Marker { file: line.get(open + 1..close)?, is_system: line[close..].contains(&b'3') })
    })
}
