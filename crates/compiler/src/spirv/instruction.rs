//! An instruction's words, and the pieces of text that are made from them.

use spirv::Op;

pub type Id = u32;
pub type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn new(opcode: u32, operands: &'a [u32]) -> Result<Self> {
        Ok(Self { op: Op::from_u32(opcode).ok_or_else(|| format!("unknown opcode {opcode}"))?, operands })
    }

    pub fn word(self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| "an operand is missing".into())
    }

    pub fn from(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// Says in an error which instruction was being read.
    pub fn blame<T>(self, result: Result<T>) -> Result<T> {
        result.map_err(|why| format!("Op{:?} {:?}: {why}", self.op, &self.operands[..self.operands.len().min(8)]))
    }
}

pub fn unsupported<T>() -> Result<T> {
    Err("not supported".into())
}

pub fn string(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Any text as a string of LLVM's.
pub fn quoted(text: &str) -> String {
    let escape =
        |byte: u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("\\{byte:02X}") };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

pub fn comma_separated(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
