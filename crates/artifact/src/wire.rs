//! Messages on the socket between runtime and compiler: a little-endian `u32` length, then postcard.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(bytes.len() - 4).map_err(io::Error::other)?;
    bytes[..4].copy_from_slice(&length.to_le_bytes());
    to.write_all(&bytes)
}

pub fn receive<T: DeserializeOwned>(mut from: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let (length, mut bytes) = (u32::from_le_bytes(length) as usize, Vec::new());
    bytes.try_reserve_exact(length)?;
    if from.take(length as u64).read_to_end(&mut bytes)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// A path travels as its bytes, which need not be UTF-8.
pub(crate) mod path {
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    pub fn serialize<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(path.as_os_str().as_bytes())
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        serde_bytes::deserialize(from).map(|bytes| OsString::from_vec(bytes).into())
    }
}

/// A byte that is not UTF-8 stands as the private-use character this far above it.
const ESCAPES: u32 = 0x10_FE00;

/// Options or a header's name as text, from which [`unescape`] gets back the bytes of any path in them.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(ESCAPES + u32::from(byte))));
    }
    text
}

pub fn unescape(escaped: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for chunk in escaped.utf8_chunks() {
        for character in chunk.valid().chars() {
            match u8::try_from(u32::from(character).wrapping_sub(ESCAPES)) {
                Ok(byte) if !byte.is_ascii() => bytes.push(byte),
                _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes.extend(chunk.invalid());
    }
    bytes
}
