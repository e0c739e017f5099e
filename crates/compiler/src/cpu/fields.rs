//! The integers that a kernel reads from structures among its arguments, such as a lambda's captures, and from `__constant__`
//! variables. They stay the same throughout a launch, and tuned code may know their values.

use artifact::request::Field;
use artifact::signature::{Param, ParamKind};
use llvm::{Function, Module, Opcode, Value};
use rustc_hash::FxHashSet;

use super::state::ARGUMENTS_AT;
use super::symbols::Symbols;
use crate::address::decompose;

/// Each is compared whenever a launch picks its code.
const MOST_FIELDS: usize = 32;
/// So many of an array's count, if it is read at an index. A loop over a tensor's axes has a fixed one once their number is known.
const MOST_ELEMENTS: u32 = 6;

/// A plain load from the arguments or from a constant variable.
struct Read {
    load: Value,
    /// Where it reads if all indices are zero.
    field: Field,
    is_integer: bool,
    /// The bytes that each index moves it by.
    steps: Vec<i64>,
    /// The size of the variable.
    end: u64,
}

impl Read {
    fn holds(&self, field: &Field) -> bool {
        u64::from(field.offset) + u64::from(field.bytes) <= self.end
    }

    fn elements(&self) -> impl Iterator<Item = Field> {
        let (count, step) = match self.steps[..] {
            [] => (1, 0),
            [step] => u32::try_from(step).map_or((0, 0), |step| (MOST_ELEMENTS, step)),
            _ => (0, 0),
        };
        let offset = move |index: u32| self.field.offset.checked_add(index.checked_mul(step)?);
        (0..count).filter_map(offset).map(|offset| Field { offset, ..self.field }).filter(|it| self.holds(it))
    }
}

pub struct Fields<'a> {
    module: &'a Module,
    symbols: &'a Symbols,
    item: Function,
}

impl<'a> Fields<'a> {
    /// It lasts until LLVM's passes next fold addresses into constants.
    pub fn of(module: &'a Module, symbols: &'a Symbols, item: Function) -> Self {
        symbols.constants(module).into_iter().for_each(Value::expand_constant_users);
        Self { module, symbols, item }
    }

    fn read_by(&self, load: Value) -> Option<Read> {
        let is_plain = load.is(Opcode::LLVMLoad) && load.is_plain();
        let (root, offset, indices) = decompose(is_plain.then(|| load.operand(0))?);
        let (variable, start, end) = match self.symbols.constant_number(root) {
            None if root == self.item.param(0) => (None, ARGUMENTS_AT as i64, u64::MAX),
            variable => (Some(variable?), 0, self.module.layout().size(root.value_type())),
        };
        let bytes = self.module.layout().size(load.ty()) as u32;
        let field = Field { variable, offset: u32::try_from(offset.checked_sub(start)?).ok()?, bytes };
        let is_integer = load.ty().int_bits() == Some(8 * bytes) && matches!(bytes, 1 | 2 | 4 | 8);
        Some(Read { load, field, is_integer, steps: indices.into_iter().map(|(_, step)| step).collect(), end })
    }

    fn reads(&self) -> impl Iterator<Item = Read> {
        self.item.instructions().into_iter().filter_map(|load| self.read_by(load))
    }

    /// Tells LLVM that no store changes what it reads from constant variables.
    pub fn mark_constants(&self) {
        self.reads()
            .filter(|it| it.field.variable.is_some())
            .for_each(|it| it.load.set_metadata("invariant.load", &[]));
    }

    /// Has the vectoriser read the integers and addresses among those once for a group. Floats are as cheap to read again.
    pub fn float_constants(&self) {
        let is_fixed = |it: &Read| it.field.variable.is_some() && it.steps.is_empty() && it.holds(&it.field);
        let floated = self.reads().filter(|it| is_fixed(it) && !it.load.ty().scalar().is_float());
        floated.for_each(|it| it.load.set_metadata(spmd::INVARIANT, &[]));
    }

    /// For a normalised item function. Those at fixed places come first.
    pub fn read(&self, params: &[Param]) -> Vec<Field> {
        let structures = || params.iter().filter(|param| param.kind == ParamKind::Value && !param.is_integer);
        let is_inside = |&Field { variable, offset, bytes }: &Field| {
            let holds = |it: &Param| it.offset <= offset && offset.saturating_add(bytes) <= it.offset + it.bytes;
            variable.is_some() || structures().any(holds)
        };
        let mut reads: Vec<Read> = self.reads().filter(|it| it.is_integer).collect();
        reads.sort_by_key(|it| it.steps.len());
        let mut seen = FxHashSet::default();
        reads.iter().flat_map(Read::elements).filter(|it| is_inside(it) && seen.insert(*it)).take(MOST_FIELDS).collect()
    }

    /// Returns whether any was still read.
    pub fn fold(&self, known: &[(Field, u64)]) -> bool {
        let value_of = |read: Read| known.iter().find(|it| it.0 == read.field).map(|&(_, value)| (read.load, value));
        let folded: Vec<_> =
            self.reads().filter(|it| it.is_integer && it.steps.is_empty()).filter_map(value_of).collect();
        folded.iter().for_each(|&(load, value)| load.replace(load.ty().const_int(value as i64)));
        !folded.is_empty()
    }
}
