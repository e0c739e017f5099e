//! SPIR-V as a stream of instructions, and the setting of specialisation constants.
//!
//! A constant is set by rewriting its default in the module, so the compiler and the cache see only a module.

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
/// The newest version that the compiler reads is 1 and this.
pub const NEWEST_MINOR: u32 = 4;

const OP_TYPE_INT: u32 = 21;
const OP_TYPE_FLOAT: u32 = 22;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT_FALSE: u32 = 49;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpirvError {
    #[error("this is not a SPIR-V module")]
    Foreign,
    #[error("the module is SPIR-V {major}.{minor}, and Lanewise reads 1.0 to 1.{NEWEST_MINOR}")]
    Version { major: u32, minor: u32 },
    #[error("the SPIR-V module is cut short or damaged")]
    Damaged,
    #[error("the module has no specialisation constant {id}")]
    NoSuchConstant { id: u32 },
    #[error("specialisation constant {id} has {expected} bytes, not {given}")]
    ConstantSize { id: u32, expected: usize, given: usize },
}

/// A module whose instructions' lengths add up. Nothing more is checked until it is compiled.
#[derive(Clone, Debug)]
pub struct Spirv {
    words: Vec<u32>,
    /// Where each instruction begins.
    starts: Vec<usize>,
}

impl Spirv {
    /// Reads a module in either byte order.
    pub fn parse(bytes: &[u8]) -> Result<Self, SpirvError> {
        let (chunks, rest) = bytes.as_chunks();
        let mut orders = [u32::from_le_bytes, u32::from_be_bytes].into_iter();
        let read = orders.find(|read| chunks.first().is_some_and(|&first| read(first) == MAGIC));
        let words: Vec<u32> = chunks.iter().copied().map(read.ok_or(SpirvError::Foreign)?).collect();
        if !rest.is_empty() || words.len() < HEADER_WORDS {
            return Err(SpirvError::Damaged);
        }
        let (major, minor) = (words[1] >> 16, words[1] >> 8 & 0xff);
        if major != 1 || minor > NEWEST_MINOR {
            return Err(SpirvError::Version { major, minor });
        }
        let (mut starts, mut at) = (Vec::new(), HEADER_WORDS);
        while let Some(length) = words.get(at).map(|first| (first >> 16) as usize) {
            if length == 0 || at + length > words.len() {
                return Err(SpirvError::Damaged);
            }
            starts.push(at);
            at += length;
        }
        Ok(Self { words, starts })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn instruction(&self, start: usize) -> (u32, &[u32]) {
        let first = self.words[start];
        (first & 0xffff, &self.words[start + 1..start + (first >> 16) as usize])
    }

    /// Each instruction's opcode and operands.
    pub fn instructions(&self) -> impl Iterator<Item = (u32, &[u32])> {
        self.starts.iter().map(|&start| self.instruction(start))
    }

    /// Sets a specialisation constant. A boolean has one byte.
    pub fn specialise(&mut self, id: u32, value: &[u8]) -> Result<(), SpirvError> {
        let has_id = |result| self.instructions().any(|other| other == (OP_DECORATE, &[result, SPEC_ID, id][..]));
        let bytes_of = |ty| {
            self.instructions().find_map(|instruction| match instruction {
                (OP_TYPE_INT | OP_TYPE_FLOAT, &[result, bits, ..]) if result == ty => Some(bits as usize / 8),
                _ => None,
            })
        };
        let size_at = |start| match self.instruction(start) {
            (OP_SPEC_CONSTANT_TRUE | OP_SPEC_CONSTANT_FALSE, &[_, result]) if has_id(result) => Some(1),
            (OP_SPEC_CONSTANT, &[ty, result, ref default @ ..]) if has_id(result) => {
                bytes_of(ty).filter(|bytes| bytes.div_ceil(4) == default.len())
            }
            _ => None,
        };
        let found: Vec<_> = self.starts.iter().filter_map(|&start| Some((start, size_at(start)?))).collect();
        if found.is_empty() {
            return Err(SpirvError::NoSuchConstant { id });
        }
        if let Some(&(_, expected)) = found.iter().find(|&&(_, bytes)| bytes != value.len()) {
            return Err(SpirvError::ConstantSize { id, expected, given: value.len() });
        }
        for (start, _) in found {
            if self.instruction(start).0 == OP_SPEC_CONSTANT {
                for (word, bytes) in self.words[start + 3..].iter_mut().zip(value.chunks(4)) {
                    *word = bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
                }
            } else {
                let opcode = if value == [0] { OP_SPEC_CONSTANT_FALSE } else { OP_SPEC_CONSTANT_TRUE };
                self.words[start] = self.words[start] & !0xffff | opcode;
            }
        }
        Ok(())
    }
}
