//! The local arrays whose elements may move: variables, and the parts of dynamic local memory that bounds show to be apart.

use std::mem::offset_of;

use artifact::signature::{Param, ParamKind};
use llvm::{Function, Module, Type, Value};
use spmd::Bounds;

use super::access::{self, Access};
use crate::cpu::state::{State, argument_place, place_loaded};
use crate::signature::LOCAL;

/// The end of a part that may become a variable. Bounds take no account of guards, so they may be far too wide.
const MOST_BYTES: i64 = 256 << 10;
const ALIGN: u32 = 64;

pub struct Array {
    /// A part of dynamic memory has none until it is laid out.
    variable: Option<Value>,
    pub bytes: i64,
    /// The size of every scalar, and every component of a vector, that is accessed.
    pub scalar_bytes: i64,
    pub accesses: Vec<Access>,
}

impl Array {
    fn new(variable: Option<Value>, bytes: i64, accesses: Vec<Access>) -> Option<Self> {
        let scalar_bytes = accesses.first()?.scalar_bytes()?;
        let are_alike = accesses.iter().all(|access| access.scalar_bytes() == Some(scalar_bytes));
        are_alike.then_some(Self { variable, bytes, scalar_bytes, accesses })
    }

    pub fn variables(module: &Module, item: Function) -> impl Iterator<Item = Self> {
        local_variables(module).filter(|it| !it.is_declaration()).filter_map(move |variable| {
            let bytes = module.layout().size(variable.value_type()) as i64;
            Self::new(Some(variable), bytes, access::through(item, [variable])?)
        })
    }

    pub fn dynamic_parts(module: &Module, item: Function, params: &[Param]) -> Vec<Self> {
        let start = Some(offset_of!(State, dynamic_local) as i64);
        let is_start = |&it: &Value| it.ty().address_space() == Some(LOCAL) && place_loaded(it, item) == start;
        let loads = item.instructions().into_iter().filter(is_start);
        let accesses = access::through(item, local_variables(module).filter(|it| it.is_declaration()).chain(loads));
        let places = Vec::from_iter(params.iter().filter(|it| it.kind == ParamKind::Local).map(argument_place));
        let mut by_argument: Vec<Vec<Access>> = (0..places.len().max(1)).map(|_| Vec::new()).collect();
        for mut access in accesses.unwrap_or_default() {
            let argument =
                |&(index, _): &(Value, i64)| places.iter().position(|&it| place_loaded(index, item) == Some(it));
            let offsets = Vec::from_iter(access.terms.extract_if(.., |term| argument(term).is_some()));
            match offsets[..] {
                [] if places.is_empty() => by_argument[0].push(access),
                [offset @ (_, 1)] if let Some(position) = argument(&offset) => by_argument[position].push(access),
                _ => return Vec::new(),
            }
        }
        by_argument.into_iter().filter_map(|accesses| parts(module, accesses)).flatten().collect()
    }

    /// How many rows of so many bytes it has, if the last can be whole.
    pub fn rows(&self, bytes: i64) -> Option<i64> {
        (self.variable.is_none() || self.bytes % bytes == 0).then_some((self.bytes + bytes - 1) / bytes)
    }

    /// Where it starts from now on, with room for so many bytes.
    pub fn home(&self, module: &Module, bytes: i64) -> Value {
        self.variable.unwrap_or_else(|| {
            let ty = Type::int(8).array(bytes as u64);
            let variable = module.add_variable("lanewise.local", ty, LOCAL);
            variable.set_initialiser(ty.undef());
            variable.set_alignment(ALIGN);
            variable.internalise();
            variable
        })
    }
}

fn local_variables(module: &Module) -> impl Iterator<Item = Value> {
    let locals = module.variables().into_iter().filter(|variable| variable.ty().address_space() == Some(LOCAL));
    locals.inspect(|variable| variable.expand_constant_users())
}

/// The arrays in one block of memory, if all its accesses have bounds.
fn parts(module: &Module, accesses: Vec<Access>) -> Option<Vec<Array>> {
    let mut bounds = Bounds::default();
    let reach = |access: Access| {
        let (mut start, mut end) =
            (access.constant, access.constant.checked_add(module.layout().size(access.ty()) as i64)?);
        for &(index, stride) in &access.terms {
            let [first, last] = bounds.of_word(index)?.map(|it| it.saturating_mul(stride));
            (start, end) = (start.checked_add(first.min(last))?, end.checked_add(first.max(last))?);
        }
        (start.max(0) < end && end <= MOST_BYTES).then_some((start.max(0)..end, access))
    };
    let mut reaches = accesses.into_iter().map(reach).collect::<Option<Vec<_>>>()?;
    reaches.sort_by_key(|(bytes, _)| bytes.start);
    let mut parts: Vec<(std::ops::Range<i64>, Vec<Access>)> = Vec::new();
    for (bytes, access) in reaches {
        let part = match parts.last_mut() {
            Some(last) if bytes.start < last.0.end => last,
            _ => parts.push_mut((bytes.clone(), Vec::new())),
        };
        part.0.end = part.0.end.max(bytes.end);
        part.1.push(Access { constant: access.constant - part.0.start, ..access });
    }
    Some(
        parts.into_iter().filter_map(|(bytes, accesses)| Array::new(None, bytes.end - bytes.start, accesses)).collect(),
    )
}
