//! What a built program offers: its kernels, their parameters, and its variables.

use serde::{Deserialize, Serialize};

use crate::target::Target;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProgramInfo {
    pub kernels: Vec<KernelInfo>,
    /// The variables that exist once per device: those that the host or a kernel can write.
    pub variables: Vec<Variable>,
    /// Whether kernels need [`Unit::Shared`](crate::request::Unit::Shared): the program has variables, or functions
    /// whose address is taken.
    pub has_shared_unit: bool,
}

impl ProgramInfo {
    /// Whether each kernel has code of its own. If not, the shared unit holds them all: see [`crate::ptx`].
    pub fn has_variants(&self, target: Target) -> bool {
        !(self.has_shared_unit && matches!(target, Target::Ptx(_)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub bytes: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub params: Vec<Param>,
    /// Where the addresses lie in the block, of which a launch may be known to have no two that lead to the same memory. Those inside
    /// structures count only if under two parameters are addresses, since one that leads somewhere unknown spoils it for all.
    pub addresses: Vec<u32>,
    /// The size of the block that holds all arguments.
    pub arg_bytes: u32,
    pub required_group_size: Option<[u32; 3]>,
    /// How many sub-groups each group must have.
    pub required_sub_groups: Option<u32>,
    /// The launch bound that the source states.
    pub max_group_size: Option<u32>,
    /// The attributes as the source spelt them, for queries.
    pub attributes: String,
    /// Local memory that the kernel declares with a fixed size.
    pub static_local_bytes: u64,
    pub private_bytes: u64,
    /// Whether the global size must be a multiple of the group size.
    pub needs_uniform_groups: bool,
    /// False if the kernel cannot tell how its items are grouped, so that a device may group them as it likes.
    pub observes_groups: bool,
    /// Whether it uses atomics or volatile accesses outside local memory, and so may wait on an earlier group.
    pub polls_memory: bool,
    /// Whether the items of a warp may pass values through local memory with no barrier between.
    pub runs_in_lock_step: bool,
    /// Whether it calls a [`Service`](crate::launch::Service).
    pub uses_services: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub kind: ParamKind,
    /// Where it lies in the argument block: in order, each at its natural alignment.
    pub offset: u32,
    pub bytes: u32,
    /// Empty if unknown.
    pub name: String,
    /// As the source spelt it, such as `float4*`. Empty if unknown.
    pub type_name: String,
    /// The same with no typedefs, as clang prints it. Empty if unknown.
    pub base_type_name: String,
    /// Whether it is one integer, passed by value.
    pub is_integer: bool,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

impl Param {
    /// Whether it points to the program's own memory.
    pub fn is_address(&self) -> bool {
        matches!(self.kind, ParamKind::Global | ParamKind::Constant)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParamKind {
    /// The value's own bytes.
    Value,
    /// An address.
    Global,
    /// An address that the kernel only reads.
    Constant,
    /// A `u64` offset into the launch's dynamic local memory, a multiple of [`ARENA_ALIGN`](crate::launch::ARENA_ALIGN).
    Local,
    /// The address of an image descriptor.
    Image { shape: ImageShape, access: Access },
    /// A sampler's bits, as a `u64`.
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageShape {
    Line,
    LineBuffer,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}
