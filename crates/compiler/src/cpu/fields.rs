//! The integers that a kernel reads from structures among its arguments, such as a lambda's captures, and from `__constant__`
//! variables. They stay the same throughout a launch, and tuned code may know their values.

use artifact::request::Field;
use artifact::signature::{Param, ParamKind};
use llvm::{Function, Module, Opcode, Value};

use super::state::{ARGUMENTS_AT, decompose, place_loaded};
use super::symbols::Symbols;

/// Each is compared whenever a launch picks its code.
const MOST_FIELDS: usize = 32;

pub struct Fields<'a> {
    module: &'a Module,
    symbols: &'a Symbols,
    item: Function,
}

impl<'a> Fields<'a> {
    /// It lasts until LLVM's passes next fold addresses into constants.
    pub fn of(module: &'a Module, symbols: &'a Symbols, item: Function) -> Self {
        let constants = module.variables().into_iter().filter(|&it| symbols.constant_number(it).is_some());
        constants.for_each(Value::expand_constant_users);
        Self { module, symbols, item }
    }

    /// If it is a plain load from a constant variable: that variable's number, and where it reads if that is fixed and within it.
    fn in_constant(&self, load: Value) -> Option<(u32, Option<u32>)> {
        let is_plain = load.is(Opcode::LLVMLoad) && !load.is_atomic() && !load.is_volatile();
        let (root, offset, terms) = decompose(is_plain.then(|| load.operand(0))?);
        let number = self.symbols.constant_number(root)?;
        let [whole, read] = [root.value_type(), load.ty()].map(|ty| self.module.layout().size(ty));
        Some((number, u32::try_from(offset).ok().filter(|&at| terms.is_empty() && u64::from(at) + read <= whole)))
    }

    /// Tells LLVM that no store changes what it reads from constant variables.
    pub fn mark_constants(&self) {
        let loads = self.item.instructions().into_iter().filter(|&load| self.in_constant(load).is_some());
        loads.for_each(|load| load.set_metadata("invariant.load", &[]));
    }

    /// Has the vectoriser read the integers and addresses among those once for a group. Floats are as cheap to read again.
    pub fn float_constants(&self) {
        let is_fixed = |&load: &Value| !load.ty().scalar().is_float() && matches!(self.in_constant(load), Some((_, Some(_))));
        self.item.instructions().into_iter().filter(is_fixed).for_each(|load| load.set_metadata(spmd::INVARIANT, &[]));
    }

    fn loads(&self) -> impl Iterator<Item = (Value, Field)> {
        let read = |load: Value| {
            let bytes = load.ty().int_bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))? / 8;
            let (variable, offset) = match self.in_constant(load) {
                Some((variable, offset)) => (Some(variable), offset?),
                None => (None, u32::try_from(place_loaded(load, self.item)? - ARGUMENTS_AT as i64).ok()?),
            };
            Some((load, Field { variable, offset, bytes }))
        };
        self.item.instructions().into_iter().filter_map(read)
    }

    /// For a normalised item function.
    pub fn read(&self, params: &[Param]) -> Vec<Field> {
        let structures = || params.iter().filter(|param| param.kind == ParamKind::Value && !param.is_integer);
        let is_inside = |&Field { variable, offset, bytes }: &Field| {
            variable.is_some() || structures().any(|it| it.offset <= offset && offset + bytes <= it.offset + it.bytes)
        };
        let mut fields: Vec<Field> = self.loads().map(|(_, field)| field).filter(is_inside).collect();
        fields.sort_unstable();
        fields.dedup();
        fields.truncate(MOST_FIELDS);
        fields
    }

    /// Returns whether any was still read.
    pub fn fold(&self, known: &[(Field, u64)]) -> bool {
        let value_of = |(load, field)| known.iter().find(|it| it.0 == field).map(|&(_, value)| (load, value));
        let folded: Vec<(Value, u64)> = self.loads().filter_map(value_of).collect();
        folded.iter().for_each(|&(load, value)| load.replace(load.ty().const_int(value as i64)));
        !folded.is_empty()
    }
}
