//! The stored form of a program: an OpenCL program binary, or the device code inside a HIP executable.
//!
//! | offset | bytes | field (little-endian) |
//! |---|---|---|
//! | 0 | 8 | `LANEWISE` |
//! | 8 | 4 | format version |
//! | 12 | 4 | [`Stage`] |
//! | 16 | 8 | length of the bitcode |
//! | 24 | 32 | BLAKE3 of bytes 0 to 24 and the bitcode |
//! | 56 | | the portable module, as LLVM bitcode |

use serde::{Deserialize, Serialize};

pub const MAGIC: &[u8; 8] = b"LANEWISE";
const VERSION: u32 = 1;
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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContainerError {
    #[error("this is not a Lanewise program binary")]
    Foreign,
    #[error("the binary has format {found}, and this Lanewise reads up to {VERSION}: upgrade it")]
    TooNew { found: u32 },
    #[error("the binary is cut short or damaged: build it again")]
    Damaged,
}

fn checksum(header: &[u8], bitcode: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(&header[..CHECKSUM_AT]).update(bitcode).finalize()
}

fn field<const N: usize>(header: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|i| header[at + i])
}

pub fn pack(module: &Module, stage: Stage) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    bytes.extend(VERSION.to_le_bytes());
    bytes.extend((stage as u32).to_le_bytes());
    bytes.extend((module.bitcode.len() as u64).to_le_bytes());
    bytes.extend(*checksum(&bytes, &module.bitcode).as_bytes());
    bytes.extend(&module.bitcode);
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
        VERSION => {}
        0 => return Err(ContainerError::Damaged),
        found => return Err(ContainerError::TooNew { found }),
    }
    usize::from_le_bytes(field(header, 16)).checked_add(HEADER_BYTES).ok_or(ContainerError::Damaged)
}

/// Opens a container. Bytes after its end, such as a section's padding, are ignored.
pub fn unpack(bytes: &[u8]) -> Result<(Module, Stage), ContainerError> {
    let bitcode = bytes.get(HEADER_BYTES..stored_length(bytes)?).ok_or(ContainerError::Damaged)?;
    if checksum(bytes, bitcode) != field::<{ blake3::OUT_LEN }>(bytes, CHECKSUM_AT) {
        return Err(ContainerError::Damaged);
    }
    let stage = match u32::from_le_bytes(field(bytes, 12)) {
        0 => Stage::Object,
        1 => Stage::Library,
        2 => Stage::Executable,
        _ => return Err(ContainerError::Damaged),
    };
    Ok((Module { bitcode: bitcode.to_vec() }, stage))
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
    fn every_cut_and_every_flipped_bit_is_refused() {
        let bytes = pack(&sample(), Stage::Executable);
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
        bytes[8] = 2;
        assert_eq!(unpack(&bytes), Err(ContainerError::TooNew { found: 2 }));
    }
}
