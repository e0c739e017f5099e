//! The stored form of a program: an OpenCL program binary, or the device code inside a HIP executable.
//!
//! | offset | bytes | field (little-endian) |
//! |---|---|---|
//! | 0 | 8 | `LANEWISE` |
//! | 8 | 4 | format version |
//! | 12 | 4 | [`Stage`] |
//! | 16 | 8 | length of the body |
//! | 24 | 32 | BLAKE3 of bytes 0 to 24 and the body |
//! | 56 | | the body |
//!
//! In version 1 the body is the portable module, as LLVM bitcode. In version 2 it is the bitcode's length in eight bytes,
//! the bitcode, and then [ready code](crate::ready). A program with no ready code is written as version 1.

use serde::{Deserialize, Serialize};

pub const MAGIC: &[u8; 8] = b"LANEWISE";
const PORTABLE_ONLY: u32 = 1;
const WITH_READY_CODE: u32 = 2;
const CHECKSUM_AT: usize = 24;
/// Bytes that [`stored_length`] needs to see.
pub const HEADER_BYTES: usize = CHECKSUM_AT + blake3::OUT_LEN;

/// A portable module (see `docs/portable-module.md`): unoptimised, for no device in particular.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Module {
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
}

/// How far a stored module has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Object = 0,
    Library = 1,
    Executable = 2,
}

/// All that a container holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    pub module: Module,
    pub stage: Stage,
    /// Empty, or what [`crate::ready::encode`] made in some build of Lanewise.
    pub ready_code: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContainerError {
    #[error("this is not a Lanewise program binary")]
    Foreign,
    #[error("the binary has format {found}, and this Lanewise reads up to {WITH_READY_CODE}: upgrade it")]
    TooNew { found: u32 },
    #[error("the binary is cut short or damaged: build it again")]
    Damaged,
}

fn checksum(header: &[u8], body: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(&header[..CHECKSUM_AT]).update(body).finalize()
}

fn field<const N: usize>(header: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|i| header[at + i])
}

pub fn pack(module: &Module, stage: Stage) -> Vec<u8> {
    frame(PORTABLE_ONLY, stage, &module.bitcode)
}

/// Packs a whole program with its ready code, if it has any.
pub fn pack_with(module: &Module, ready_code: &[u8]) -> Vec<u8> {
    if ready_code.is_empty() {
        return pack(module, Stage::Executable);
    }
    let bitcode_length = (module.bitcode.len() as u64).to_le_bytes();
    frame(WITH_READY_CODE, Stage::Executable, &[&bitcode_length, &module.bitcode[..], ready_code].concat())
}

fn frame(version: u32, stage: Stage, body: &[u8]) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    bytes.extend(version.to_le_bytes());
    bytes.extend((stage as u32).to_le_bytes());
    bytes.extend((body.len() as u64).to_le_bytes());
    bytes.extend(*checksum(&bytes, body).as_bytes());
    bytes.extend(body);
    bytes
}

/// The length of the whole container that starts with `header`, for callers that are handed a bare address.
pub fn stored_length(header: &[u8]) -> Result<usize, ContainerError> {
    if !header.starts_with(MAGIC) {
        return Err(ContainerError::Foreign);
    }
    if header.len() < HEADER_BYTES {
        return Err(ContainerError::Damaged);
    }
    match u32::from_le_bytes(field(header, 8)) {
        PORTABLE_ONLY | WITH_READY_CODE => {}
        0 => return Err(ContainerError::Damaged),
        found => return Err(ContainerError::TooNew { found }),
    }
    usize::from_le_bytes(field(header, 16)).checked_add(HEADER_BYTES).ok_or(ContainerError::Damaged)
}

/// The portable part of a container.
pub fn unpack(bytes: &[u8]) -> Result<(Module, Stage), ContainerError> {
    open(bytes).map(|contents| (contents.module, contents.stage))
}

/// Opens a container. Bytes after its end, such as a section's padding, are ignored.
pub fn open(bytes: &[u8]) -> Result<Contents, ContainerError> {
    let body = bytes.get(HEADER_BYTES..stored_length(bytes)?).ok_or(ContainerError::Damaged)?;
    if checksum(bytes, body) != field::<{ blake3::OUT_LEN }>(bytes, CHECKSUM_AT) {
        return Err(ContainerError::Damaged);
    }
    let stage = match u32::from_le_bytes(field(bytes, 12)) {
        0 => Stage::Object,
        1 => Stage::Library,
        2 => Stage::Executable,
        _ => return Err(ContainerError::Damaged),
    };
    let (bitcode, ready_code) = match u32::from_le_bytes(field(bytes, 8)) {
        PORTABLE_ONLY => (body, &[][..]),
        _ => (body.split_first_chunk())
            .and_then(|(length, rest)| rest.split_at_checked(usize::from_le_bytes(*length)))
            .ok_or(ContainerError::Damaged)?,
    };
    Ok(Contents { module: Module { bitcode: bitcode.to_vec() }, stage, ready_code: ready_code.to_vec() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Module {
        Module { bitcode: (0..100).collect() }
    }

    #[test]
    fn a_packed_module_opens_whole() {
        let bytes = pack(&sample(), Stage::Library);
        assert_eq!(stored_length(&bytes[..HEADER_BYTES]), Ok(bytes.len()));
        assert_eq!(unpack(&bytes), Ok((sample(), Stage::Library)));
    }

    #[test]
    fn ready_code_travels_beside_the_module() {
        let bytes = pack_with(&sample(), b"ready");
        assert_eq!((bytes[8], stored_length(&bytes[..HEADER_BYTES])), (2, Ok(bytes.len())));
        let whole = Contents { module: sample(), stage: Stage::Executable, ready_code: b"ready".into() };
        assert_eq!(open(&bytes), Ok(whole));
        assert_eq!(open(&frame(WITH_READY_CODE, Stage::Executable, &[9; 20])), Err(ContainerError::Damaged));
    }

    #[test]
    fn version_1_is_read_and_written_as_ever() {
        let header = b"LANEWISE\x01\0\0\0\x02\0\0\0\x03\0\0\0\0\0\0\0";
        let stored = [header, &blake3::hash(&[header, &b"abc"[..]].concat()).as_bytes()[..], b"abc"].concat();
        let module = Module { bitcode: b"abc".into() };
        assert_eq!(pack_with(&module, &[]), stored);
        assert_eq!(open(&stored), Ok(Contents { module, stage: Stage::Executable, ready_code: Vec::new() }));
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_refused() {
        let bytes = pack_with(&sample(), b"ready");
        for at in 0..bytes.len() {
            assert!(unpack(&bytes[..at]).is_err());
            for bit in 0..8 {
                let mut damaged = bytes.clone();
                damaged[at] ^= 1 << bit;
                assert!(unpack(&damaged).is_err());
            }
        }
    }

    #[test]
    fn a_later_format_asks_for_an_upgrade() {
        let mut bytes = pack(&sample(), Stage::Object);
        bytes[8] = 3;
        assert_eq!(unpack(&bytes), Err(ContainerError::TooNew { found: 3 }));
    }
}
