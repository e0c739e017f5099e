//! The integers that a kernel reads from structures among its arguments, such as a lambda's captures. Tuned code may know their values.

use artifact::request::Field;
use artifact::signature::{Param, ParamKind};
use llvm::{Function, Value};

use super::state::{ARGUMENTS_AT, place_loaded};

/// Each is compared whenever a launch picks its code.
const MOST_FIELDS: usize = 32;

fn loads(item: Function) -> impl Iterator<Item = (Value, Field)> {
    let read = move |load: Value| {
        let bits = load.ty().int_bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
        let offset = u32::try_from(place_loaded(load, item)? - ARGUMENTS_AT as i64).ok()?;
        Some((load, Field { offset, bytes: bits / 8 }))
    };
    item.instructions().into_iter().filter_map(read)
}

/// For a normalised item function.
pub fn read_by(item: Function, params: &[Param]) -> Vec<Field> {
    let structures = || params.iter().filter(|param| param.kind == ParamKind::Value && !param.is_integer);
    let is_inside = |field: &Field| {
        structures().any(|it| it.offset <= field.offset && field.offset + field.bytes <= it.offset + it.bytes)
    };
    let mut fields: Vec<Field> = loads(item).map(|(_, field)| field).filter(is_inside).collect();
    fields.sort_unstable();
    fields.dedup();
    fields.truncate(MOST_FIELDS);
    fields
}

/// Returns whether any was still read.
pub fn fold(item: Function, known: &[(Field, u64)]) -> bool {
    let value_of = |(load, field)| known.iter().find(|it| it.0 == field).map(|&(_, value)| (load, value));
    let folded: Vec<(Value, u64)> = loads(item).filter_map(value_of).collect();
    folded.iter().for_each(|&(load, value)| load.replace(load.ty().const_int(value as i64)));
    !folded.is_empty()
}
