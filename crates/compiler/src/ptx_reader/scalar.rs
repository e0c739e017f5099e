//! PTX's types.

use llvm::{Type, Value};

use super::syntax::{Instruction, Result};

pub const INTEGERS: &[&str] = &["u16", "u32", "u64", "s16", "s32", "s64"];
/// Those that may be in memory.
pub const STORED: &[&str] =
    &["b8", "b16", "b32", "b64", "u8", "u16", "u32", "u64", "s8", "s16", "s32", "s64", "f16", "f32", "f64"];

#[derive(Clone, Copy, PartialEq)]
pub struct Scalar {
    pub bits: u32,
    pub is_signed: bool,
    pub is_float: bool,
}

impl Scalar {
    pub const PREDICATE: Self = Self::bits(1);
    pub const WORD: Self = Self::bits(32);
    pub const LONG: Self = Self::bits(64);
    pub const FLOAT: Self = Self { is_float: true, ..Self::WORD };

    pub const fn bits(bits: u32) -> Self {
        Self { bits, is_signed: false, is_float: false }
    }

    /// `name` is `pred`, or one of [`STORED`].
    pub fn named(name: &str) -> Self {
        Self { bits: name[1..].parse().unwrap_or(1), is_signed: name.starts_with('s'), is_float: name.starts_with('f') }
    }

    /// The type that a variable is declared with.
    pub fn declared(name: &str) -> Result<Self> {
        match name {
            "f16x2" => Ok(Self::WORD),
            _ if name == "pred" || STORED.contains(&name) => Ok(Self::named(name)),
            _ => Err(format!("variables of type `.{name}` are not supported")),
        }
    }

    pub fn of(instruction: &mut Instruction, choices: &[&'static str]) -> Result<Self> {
        instruction.require(choices).map(Self::named)
    }

    pub fn doubled(self) -> Self {
        Self { bits: self.bits * 2, ..self }
    }

    pub fn ty(self) -> Type {
        match (self.is_float, self.bits) {
            (true, 16) => Type::half(),
            (true, 32) => Type::float(),
            (true, _) => Type::double(),
            (false, bits) => Type::int(bits),
        }
    }

    /// Its letters in the name of a built-in's overload.
    pub fn mangled(self) -> &'static str {
        let by_size = match (self.is_float, self.is_signed) {
            (true, _) => ["", "Dh", "f", "d"],
            (false, true) => ["c", "s", "i", "l"],
            (false, false) => ["h", "t", "j", "m"],
        };
        by_size[(self.bits / 8).max(1).ilog2() as usize]
    }
}

pub fn word(value: i64) -> Value {
    Type::int(32).const_int(value as i32 as i64)
}
