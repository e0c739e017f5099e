//! Types and values. Each displays as LLVM writes it.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use spirv::{AccessQualifier, Dim, StorageClass};

use super::instruction::{Id, Instruction, Result};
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

#[derive(Clone, Copy, PartialEq)]
pub struct Image {
    pub dimensions: usize,
    pub is_buffer: bool,
    pub is_array: bool,
    pub is_depth: bool,
    access: AccessQualifier,
}

impl Image {
    pub fn read(declaration: Instruction) -> Result<Self> {
        let (dimensions, is_buffer) = match Dim::from_u32(declaration.word(2)?) {
            Some(Dim::Dim1D) => (1, false),
            Some(Dim::DimBuffer) => (1, true),
            Some(Dim::Dim2D) if declaration.word(5)? == 0 => (2, false),
            Some(Dim::Dim3D) => (3, false),
            _ => return Err("OpenCL has no such image".into()),
        };
        let access = declaration.word(8).ok().and_then(AccessQualifier::from_u32).unwrap_or(AccessQualifier::ReadOnly);
        Ok(Self {
            dimensions,
            is_buffer,
            is_array: declaration.word(4)? == 1,
            is_depth: declaration.word(3)? == 1,
            access,
        })
    }

    /// Its type's name, without `_t`.
    fn stem(self) -> String {
        let parts = [(self.is_buffer, "_buffer"), (self.is_array, "_array"), (self.is_depth, "_depth")];
        let parts: String = parts.iter().filter(|(has, _)| *has).map(|(_, part)| *part).collect();
        format!("image{}d{parts}", self.dimensions)
    }

    /// The qualifier, and its abbreviation in mangled names.
    pub fn access(self) -> (&'static str, &'static str) {
        match self.access {
            AccessQualifier::ReadOnly => ("read_only", "ro"),
            AccessQualifier::WriteOnly => ("write_only", "wo"),
            AccessQualifier::ReadWrite => ("read_write", "rw"),
        }
    }

    pub fn mangled(self) -> String {
        let name = format!("ocl_{}_{}", self.stem(), self.access().1);
        format!("{}{name}", name.len())
    }
}

impl Type {
    pub fn as_image(&self) -> Result<Image> {
        if let Self::Image(image) | Self::SampledImage(image) = self {
            Ok(*image)
        } else {
            Err("an image is needed".into())
        }
    }

    /// What OpenCL C calls an image or a sampler. Empty for any other type.
    pub fn opaque_name(&self) -> String {
        match self {
            Self::Image(image) => image.stem() + "_t",
            Self::Sampler => "sampler_t".into(),
            _ => String::new(),
        }
    }

    pub fn components(&self) -> Option<u32> {
        if let Self::Vector(_, components) = self { Some(*components) } else { None }
    }

    pub fn scalar(&self) -> &Self {
        if let Self::Vector(element, _) = self { element } else { self }
    }

    /// `scalar`, with as many components as this type has.
    pub fn with_scalar(&self, scalar: Self) -> Self {
        match self.components() {
            Some(components) => Self::Vector(scalar.into(), components),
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
        let components = self.components().map(|components| components.to_string()).unwrap_or_default();
        Ok((format!("{prefix}{name}{components}"), codes[usize::from(signed)]))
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
            Self::Vector(element, components) => write!(out, "<{components} x {element}>"),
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
