//! Types and values. Each displays as LLVM writes it.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use spirv::StorageClass;

use super::images::Image;
use super::{Id, Result};
use crate::signature::{CONSTANT, GENERIC, GLOBAL, LOCAL};

#[derive(Clone, PartialEq)]
pub enum Type {
    Void,
    Int(u32),
    Float(u32),
    Vector(Rc<Type>, u32),
    Array(Rc<Type>, u64),
    Struct {
        id: Id,
        members: Rc<[Type]>,
        packed: bool,
    },
    /// `id` is the pointer type's own, since what it points to may be defined later.
    Pointer {
        space: u32,
        id: Id,
    },
    Event,
    Image(Image),
    Sampler,
    /// An image and a sampler, as a pair.
    SampledImage(Image),
}

pub const BOOL: Type = Type::Int(1);
pub const INT: Type = Type::Int(32);
pub const LONG: Type = Type::Int(64);

#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub text: String,
}

pub fn address_space(storage_class: u32) -> Result<u32> {
    Ok(match StorageClass::from_u32(storage_class) {
        Some(StorageClass::Function | StorageClass::Input) => 0,
        Some(StorageClass::CrossWorkgroup) => GLOBAL,
        Some(StorageClass::UniformConstant) => CONSTANT,
        Some(StorageClass::Workgroup) => LOCAL,
        Some(StorageClass::Generic) => GENERIC,
        _ => return Err(format!("storage class {storage_class} is not supported")),
    })
}

impl Type {
    pub fn lanes(&self) -> Option<u32> {
        if let Self::Vector(_, lanes) = self { Some(*lanes) } else { None }
    }

    pub fn scalar(&self) -> &Self {
        if let Self::Vector(element, _) = self { element } else { self }
    }

    /// `scalar`, with as many lanes as this type has.
    pub fn with_scalar(&self, scalar: Self) -> Self {
        match self.lanes() {
            Some(lanes) => Self::Vector(scalar.into(), lanes),
            None => scalar,
        }
    }

    /// The same pointer into another address space.
    pub fn in_space(&self, space: u32) -> Self {
        if let &Self::Pointer { id, .. } = self { Self::Pointer { space, id } } else { self.clone() }
    }

    /// The width of a number, or of a vector's elements.
    pub fn bits(&self) -> Result<u32> {
        match self.scalar() {
            Self::Int(bits) | Self::Float(bits) => Ok(*bits),
            _ => Err("a number is needed".into()),
        }
    }

    pub fn member(&self, index: u64) -> Result<Self> {
        match self {
            Self::Vector(element, _) | Self::Array(element, _) => Some(Self::clone(element)),
            Self::Struct { members, .. } => members.get(index as usize).cloned(),
            _ => None,
        }
        .ok_or_else(|| format!("the type has no member {index}"))
    }

    /// What OpenCL C calls a number or a vector, and the code of its element in mangled names.
    pub fn spelling(&self, signed: bool) -> Result<(String, &'static str)> {
        let (name, codes) = match self.scalar() {
            Self::Int(8) => ("char", ["h", "c"]),
            Self::Int(16) => ("short", ["t", "s"]),
            Self::Int(32) => ("int", ["j", "i"]),
            Self::Int(64) => ("long", ["m", "l"]),
            Self::Float(16) => ("half", ["Dh"; 2]),
            Self::Float(32) => ("float", ["f"; 2]),
            Self::Float(64) => ("double", ["d"; 2]),
            Self::Event => ("event_t", ["9ocl_event"; 2]),
            _ => return Err("no built-in takes this type".into()),
        };
        let prefix = if !signed && matches!(self.scalar(), Self::Int(_)) { "u" } else { "" };
        let lanes = self.lanes().map(|lanes| lanes.to_string()).unwrap_or_default();
        Ok((format!("{prefix}{name}{lanes}"), codes[usize::from(signed)]))
    }

    pub fn value(&self, text: impl Display) -> Value {
        Value { ty: self.clone(), text: text.to_string() }
    }

    pub fn zero(&self) -> Value {
        self.value("zeroinitializer")
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Void => write!(out, "void"),
            Self::Int(bits) => write!(out, "i{bits}"),
            Self::Float(16) => write!(out, "half"),
            Self::Float(32) => write!(out, "float"),
            Self::Float(_) => write!(out, "double"),
            Self::Vector(element, lanes) => write!(out, "<{lanes} x {element}>"),
            Self::Array(element, length) => write!(out, "[{length} x {element}]"),
            Self::Struct { id, .. } => write!(out, "%s{id}"),
            Self::Pointer { space, .. } => write!(out, "ptr addrspace({space})"),
            Self::Event | Self::Sampler => write!(out, "i64"),
            Self::Image(_) => write!(out, "ptr addrspace({GLOBAL})"),
            Self::SampledImage(_) => write!(out, "{{ptr addrspace({GLOBAL}), i64}}"),
        }
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.text)
    }
}
