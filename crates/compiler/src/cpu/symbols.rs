//! Local variables, which move into the arena, and what exists once per device, which is reached through a table.
//!
//! Both stay LLVM globals until the item function has been optimised, since that tells LLVM that they are apart.

use std::mem::offset_of;

use artifact::launch::{ARENA_ALIGN, TABLE_SYMBOL};
use llvm::{Function, Linkage, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::state::{Reader, Source, State, launch};
use crate::signature::calls::{CallGraph, is_address_taken};
use crate::signature::{self, LOCAL};

#[derive(Clone, Copy)]
enum Home {
    Table(usize),
    Local(u64),
    DynamicLocal,
}

/// Globals go by name here, since passes erase some and replace others.
pub struct Symbols {
    table: Vec<String>,
    constants: FxHashMap<String, u32>,
    homes: FxHashMap<String, Home>,
    local_bytes: u64,
    local_align: u64,
}

fn is_local(variable: &Value) -> bool {
    variable.ty().address_space() == Some(LOCAL)
}

/// Whether a constant holds the address of a function or a variable.
fn holds_address(constant: Value) -> bool {
    constant.is_variable() || constant.as_function().is_some() || constant.operands().any(holds_address)
}

impl Symbols {
    /// The same for every unit of a program.
    pub fn of(module: &Module) -> Self {
        for (index, variable) in
            module.variables().into_iter().enumerate().filter(|(_, variable)| variable.name().is_empty())
        {
            variable.set_name(&format!("unnamed.{index}"));
        }
        let mut table: Vec<Value> = signature::variables(module).collect();
        let is_constant = |it: &Value| it.is_read_only() || it.ty().address_space() == Some(signature::CONSTANT);
        let constants = table.iter().zip(0..).filter(|it| is_constant(it.0)).map(|(it, at)| (it.name(), at)).collect();
        for variable in &table {
            variable.set_read_only(false);
        }
        let pointed_to: Vec<Function> =
            module.functions().into_iter().filter(|&function| is_address_taken(function)).collect();
        table.extend(pointed_to.iter().map(|&function| *function));
        // A virtual table in a variant's own copy would hold the addresses of that variant's functions.
        if !table.is_empty() {
            let constants = module.variables().into_iter().filter(|variable| variable.is_read_only());
            table.extend(constants.filter(|variable| variable.initialiser().is_some_and(holds_address)));
        }
        let table: Vec<String> = table.into_iter().map(Value::name).collect();
        let homes = table.iter().enumerate().map(|(index, name)| (name.clone(), Home::Table(index))).collect();
        let mut symbols = Self { table, constants, homes, local_bytes: 0, local_align: ARENA_ALIGN };
        if !pointed_to.is_empty() {
            let calls = CallGraph::of(module);
            let shared: Vec<Value> =
                pointed_to.into_iter().flat_map(|function| calls.local_variables(function)).collect();
            module
                .variables()
                .into_iter()
                .filter(|variable| shared.contains(variable))
                .for_each(|variable| symbols.place(module, variable));
        }
        symbols
    }

    /// Whether no function but this one can name a local variable. They must not have been given their places yet.
    pub fn are_locals_own(&self, module: &Module, function: Function) -> bool {
        let is_own = |variable: Value| {
            variable.expand_constant_users();
            variable.users().into_iter().all(|user| user.opcode().is_some() && user.block().function() == function)
        };
        !self.has_locals() && module.variables().into_iter().filter(is_local).all(is_own)
    }

    /// Gives a place to each local variable that is left in the module.
    pub fn place_locals(&mut self, module: &Module) {
        module.variables().into_iter().filter(is_local).for_each(|variable| self.place(module, variable));
    }

    fn place(&mut self, module: &Module, variable: Value) {
        self.local_align = self.local_align.max(variable.alignment().into());
        self.homes.entry(variable.name()).or_insert_with(|| {
            if variable.is_declaration() {
                return Home::DynamicLocal;
            }
            let bytes = module.layout().size(variable.value_type());
            let natural = bytes.next_power_of_two().min(64);
            let start = self.local_bytes.next_multiple_of(natural.max(variable.alignment().into()));
            self.local_bytes = start + bytes;
            Home::Local(start)
        });
    }

    pub fn has_locals(&self) -> bool {
        self.homes.values().any(|home| !matches!(home, Home::Table(_)))
    }

    pub fn local_bytes(&self) -> u64 {
        self.local_bytes.next_multiple_of(self.local_align)
    }

    /// Both the local variables and the dynamic local memory start at a multiple of this.
    pub fn local_align(&self) -> u64 {
        self.local_align
    }

    /// Its place among the [program's variables](artifact::signature::ProgramInfo::variables), if it is one that only the host may write.
    pub fn constant_number(&self, variable: Value) -> Option<u32> {
        self.constants.get(&variable.is_variable().then(|| variable.name())?).copied()
    }

    /// Those of such variables that are left in the module.
    pub fn constants(&self, module: &Module) -> Vec<Value> {
        module.variables().into_iter().filter(|&it| self.constant_number(it).is_some()).collect()
    }

    pub fn is_in_table(&self, function: Function) -> bool {
        self.homes.contains_key(&function.name())
    }

    pub fn define_table(&self, module: &Module) {
        let pointer = Type::pointer(0);
        let globals = self.table.iter().filter_map(|name| global(module, name));
        let addresses: Vec<Value> =
            globals.inspect(|global| global.internalise()).map(|global| global.const_pointer_cast(pointer)).collect();
        let table = module.add_variable(TABLE_SYMBOL, pointer.array(addresses.len() as u64), 0);
        table.set_initialiser(pointer.const_array(&addresses));
        table.set_linkage(Linkage::LLVMExternalLinkage);
    }

    /// In a variant, lets the program's variables go once nothing names them.
    pub fn hide_variables(&self, module: &Module) {
        self.table.iter().filter_map(|name| module.variable(name)).for_each(Value::internalise);
    }

    /// The instructions that use a symbol, each with the symbol. A direct call is no such use.
    pub fn uses(&self, module: &Module) -> Vec<(Value, Value)> {
        let globals = module.variables().into_iter().chain(module.functions().into_iter().map(|function| *function));
        let uses_of = |global: Value| {
            global.expand_constant_users();
            let takes = move |user: &Value| {
                user.opcode().is_some() && addressed_operands(*user).any(|index| user.operand(index) == global)
            };
            global.users().into_iter().filter(takes).map(move |user| (user, global))
        };
        globals.filter(|global| self.homes.contains_key(&global.name())).flat_map(uses_of).collect()
    }

    pub fn lower(&self, module: &Module, functions: &[Function], source: Source) {
        let mut addresses: FxHashMap<(Function, Value), Value> = FxHashMap::default();
        for (user, global) in self.uses(module) {
            let function = user.block().function();
            let Some(start) = function.entry().first_instruction().filter(|_| functions.contains(&function)) else {
                continue;
            };
            let address = *addresses
                .entry((function, global))
                .or_insert_with(|| self.address(global, &Reader::before(start, module, source)));
            addressed_operands(user)
                .filter(|&index| user.operand(index) == global)
                .for_each(|index| user.set_operand(index, address));
        }
    }

    fn address(&self, global: Value, reader: &Reader) -> Value {
        let (b, ty) = (&reader.b, global.ty());
        let numbered = |start: Value, number: usize| {
            start.set_metadata(spmd::LOCAL_OBJECT, &[Type::int(32).const_int(number as i64)]);
            start
        };
        match self.homes[&global.name()] {
            Home::Local(offset) => {
                let before = self.homes.values().filter(|home| matches!(home, Home::Local(other) if *other < offset));
                b.offset(numbered(reader.field(ty, offset_of!(State, local)), 1 + before.count()), offset as i64)
            }
            Home::DynamicLocal => numbered(reader.field(ty, offset_of!(State, dynamic_local)), 0),
            Home::Table(index) => {
                let address = b.load(ty, b.offset(reader.field(Type::pointer(0), launch!(symbols)), 8 * index as i64));
                address.set_metadata(spmd::INVARIANT, &[]);
                address
            }
        }
    }
}

fn global(module: &Module, name: &str) -> Option<Value> {
    module.variable(name).or_else(|| module.function(name).map(|function| *function))
}

/// The positions of an instruction's operands, but for the function that a call names.
fn addressed_operands(instruction: Value) -> impl Iterator<Item = u32> {
    0..instruction.operand_count() - u32::from(instruction.is(Opcode::LLVMCall) && instruction.callee().is_some())
}
