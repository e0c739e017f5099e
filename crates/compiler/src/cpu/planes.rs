//! Local arrays of structures or short vectors, stored as a plane for each field.
//!
//! Neighbouring items mostly take neighbouring elements, and a field of theirs is then one vector. That needs every use of
//! the array in sight, and each access to name a fixed field.

use llvm::{Builder, Function, Module, Opcode, Type, Value};
use num_integer::gcd;

use crate::signature::LOCAL;

/// Pairs are parted by one shuffle, and are better moved whole when they are scattered.
const FEWEST_FIELDS: i64 = 3;
/// How far an index is followed back.
const MOST_STEPS: usize = 64;

/// A load or a store, at a constant number of bytes plus these indices times their strides.
struct Access {
    instruction: Value,
    constant: i64,
    terms: Vec<(Value, i64)>,
}

impl Access {
    fn stored(&self) -> Option<Value> {
        self.instruction.is(Opcode::LLVMStore).then(|| self.instruction.operand(0))
    }

    fn ty(&self) -> Type {
        self.stored().unwrap_or(self.instruction).ty()
    }
}

/// In bytes.
#[derive(Clone, Copy)]
struct Layout {
    field: i64,
    element: i64,
    plane: i64,
}

pub fn split_local_arrays(module: &Module, item: Function) {
    for array in module.variables() {
        if array.ty().address_space() != Some(LOCAL) || array.is_declaration() {
            continue;
        }
        array.expand_constant_users();
        let (mut accesses, bytes) = (Vec::new(), module.layout().size(array.value_type()) as i64);
        if collect(item, array, 0, &[], &mut accesses).is_some()
            && let Some(layout) = layout_for(&accesses, bytes)
        {
            accesses.iter().for_each(|access| move_to_planes(access, array, layout));
        }
    }
}

/// Adds the accesses through an address. Fails if it has any other use.
fn collect(
    item: Function,
    address: Value,
    constant: i64,
    terms: &[(Value, i64)],
    found: &mut Vec<Access>,
) -> Option<()> {
    for user in address.users() {
        let opcode = user.opcode().filter(|_| user.block().function() == item)?;
        match opcode {
            Opcode::LLVMAddrSpaceCast => collect(item, user, constant, terms, found)?,
            Opcode::LLVMGetElementPtr if user.ty().is_pointer() => {
                let (offset, own) = user.address_terms();
                collect(item, user, constant.checked_add(offset)?, &[terms, &own].concat(), found)?;
            }
            Opcode::LLVMLoad | Opcode::LLVMStore if user.ordering() == llvm::Ordering::LLVMAtomicOrderingNotAtomic => {
                let access = Access { instruction: user, constant, terms: terms.into() };
                found.push(Some(access).filter(|it| it.stored() != Some(address))?);
            }
            _ => return None,
        }
    }
    Some(())
}

fn layout_for(accesses: &[Access], bytes: i64) -> Option<Layout> {
    let field_of = |access: &Access| access.ty().scalar().scalar_bits().filter(|bits| matches!(bits, 32 | 64));
    let bits = field_of(accesses.first()?)?;
    let field = i64::from(bits / 8);
    let terms = || accesses.iter().flat_map(|access| &access.terms);
    let element = terms().fold(bytes, |common, &(_, stride)| gcd(common, stride));
    let names_fields = |access: &Access| {
        let is_divisible = access.ty().lanes().is_none() || !access.instruction.is_volatile();
        field_of(access) == Some(bits) && access.constant % field == 0 && is_divisible
    };
    let is_possible =
        element % field == 0 && terms().all(|&(_, stride)| stride > 0) && accesses.iter().all(names_fields);
    // A table that data looks things up in is best read an element at a time.
    let pays =
        element >= FEWEST_FIELDS * field && element < bytes && !terms().any(|&(index, _)| comes_from_data(index));
    (is_possible && pays).then(|| Layout { field, element, plane: bytes / element * field })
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

/// Replaces an access by one for each component. No index is among those that it erases.
fn move_to_planes(access: &Access, array: Value, Layout { field, element, plane }: Layout) {
    let (b, ty) = (Builder::before(access.instruction), access.ty());
    let step = |address: Value, &(index, stride): &(Value, i64)| {
        b.index(Type::int(8).array((stride / element * field) as u64), address, index)
    };
    let first_field = access.terms.iter().fold(array, step);
    let mut loaded = ty.poison();
    for component in 0..ty.lanes().unwrap_or(1) {
        let offset = access.constant + field * i64::from(component);
        let moved = offset.rem_euclid(element) / field * plane + offset.div_euclid(element) * field;
        let (address, align) = (b.offset(first_field, moved), access.instruction.alignment().min(field as u32));
        let new = match access.stored() {
            Some(value) => b.store_aligned(
                if ty.lanes().is_some() { b.extract_lane(value, component) } else { value },
                address,
                align,
            ),
            None => b.load_aligned(ty.scalar(), address, align),
        };
        new.set_volatile(access.instruction.is_volatile());
        if access.stored().is_none() {
            loaded = if ty.lanes().is_some() { b.insert_lane(loaded, new, component) } else { new };
        }
    }
    if access.stored().is_some() { access.instruction.erase() } else { access.instruction.replace(loaded) }
}
