//! Local arrays of structures or short vectors, stored as a plane for each field.
//!
//! Neighbouring items mostly take neighbouring elements, and a field of theirs is then one vector. Each access must name a fixed field.

use llvm::{Builder, Module, Opcode, Type, Value};
use num_integer::gcd;

use super::array::Array;

/// Pairs are parted by one shuffle, and are better moved whole when they are scattered.
const FEWEST_FIELDS: i64 = 3;
/// How far an index is followed back.
const MOST_STEPS: usize = 64;

pub fn split(module: &Module, array: &Array) {
    let &Array { bytes, scalar_bytes: field, ref accesses, .. } = array;
    let terms = || accesses.iter().flat_map(|access| &access.terms);
    let common = terms().fold(0, |common, &(_, stride)| gcd(common, stride));
    let element = if common > 0 && array.rows(common).is_some() { common } else { gcd(common, bytes) };
    let is_possible = field >= 4 && element % field == 0 && terms().all(|&(_, stride)| stride > 0);
    // A table that data looks things up in is best read an element at a time.
    let pays =
        element >= FEWEST_FIELDS * field && element < bytes && !terms().any(|&(index, _)| comes_from_data(index));
    let Some(elements) = array.rows(element).filter(|_| is_possible && pays) else { return };
    let (start, plane) = (array.home(module, elements * element), elements * field);
    for access in accesses {
        let step = |address: Value, &(index, stride): &(Value, i64)| {
            Builder::before(access.instruction).index(
                Type::int(8).array((stride / element * field) as u64),
                address,
                index,
            )
        };
        let first_field = access.terms.iter().fold(start, step);
        access.move_to(field, |b, offset| {
            b.offset(first_field, offset.rem_euclid(element) / field * plane + offset.div_euclid(element) * field)
        });
    }
}

fn comes_from_data(index: Value) -> bool {
    let (mut seen, mut work) = (Vec::new(), vec![index]);
    while let Some(value) = work.pop() {
        if value.opcode().is_none() || value.metadata(spmd::INVARIANT).is_some() || seen.contains(&value) {
            continue;
        }
        if value.is(Opcode::LLVMLoad) || value.is(Opcode::LLVMAtomicRMW) || seen.len() == MOST_STEPS {
            return true;
        }
        seen.push(value);
        work.extend(value.operands());
    }
    false
}
