//! Tells LLVM which of an item function's accesses cannot overlap.
//!
//! To the CPU's back end all address spaces are one, so a store to global memory would make a loop read local memory again,
//! and keep its own sums out of registers. `restrict` is no help where there are barriers, since it also promises that no other
//! item writes. So each plain access gets alias scopes for the objects that it may reach. Barriers, fences, atomics and
//! volatile accesses get none, and order everything as before.

use artifact::signature::{Param, ParamKind};
use llvm::{Function, Module, Opcode, Place, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::state::{ARGUMENTS_AT, argument_place, place_loaded};
use crate::signature::{CONSTANT, GLOBAL, LOCAL};

/// A bit for each object that overlaps no other.
type Objects = u64;

const PRIVATE_MEMORY: Objects = 1;
/// LLVM tells these apart by itself.
const LOCAL_VARIABLES: Objects = 2;
/// All global memory but that of the arguments which are objects of their own.
const OTHER_GLOBAL_MEMORY: Objects = 4;
const FIRST_ARGUMENT_BIT: u32 = 3;

/// The most instructions that an address is followed through.
const MOST_STEPS: usize = 256;

/// What a kernel's arguments lead to.
pub struct Aliasing {
    /// By their places in the state.
    global_arguments: FxHashMap<i64, Objects>,
    local_arguments: FxHashMap<i64, Objects>,
    global: Objects,
    local: Objects,
}

impl Aliasing {
    /// Inlining loses `restrict`, so this comes first. `apart` is the places of the addresses that lead to memory of their own.
    pub fn of(kernel: Function, params: &[Param], apart: &[i64]) -> Self {
        let mut unused = (FIRST_ARGUMENT_BIT..Objects::BITS).map(|bit| 1 << bit);
        let (mut global_arguments, mut local_arguments) = (FxHashMap::default(), FxHashMap::default());
        for (index, param) in (0..).zip(params) {
            let place = argument_place(param);
            if param.kind == ParamKind::Local {
                local_arguments.extend(unused.next().map(|object| (place, object)));
            } else if param.is_address() {
                let is_apart = apart.contains(&place) || kernel.has_attribute(Place::Param(index), "noalias");
                let own = if is_apart { unused.next() } else { None };
                global_arguments.insert(place, own.unwrap_or(OTHER_GLOBAL_MEMORY));
            }
        }
        let fields: Vec<i64> = apart.iter().copied().filter(|place| !global_arguments.contains_key(place)).collect();
        global_arguments.extend(fields.into_iter().zip(unused));
        let global = global_arguments.values().fold(OTHER_GLOBAL_MEMORY, |all, object| all | object);
        let local = local_arguments.values().fold(LOCAL_VARIABLES, |all, object| all | object);
        Self { global_arguments, local_arguments, global, local }
    }

    /// They replace any that an earlier call gave. The item function's variables must be in registers.
    pub fn add_scopes(&self, item: Function) {
        let all = PRIVATE_MEMORY | self.local | self.global;
        let domain = Value::metadata_node(&[Value::metadata_string(spmd::OBJECT_DOMAIN)]);
        let scope = |bit: u32| Value::metadata_node(&[Value::metadata_string(&format!("object {bit}")), domain]);
        let scopes: Vec<Value> = (0..=all.ilog2()).map(scope).collect();
        for access in item.instructions() {
            let reach = |objects: Objects, address: Value| Some(objects | self.reached_from(address, item)?);
            let inside = plain_addresses(access).into_iter().try_fold(0, reach).unwrap_or(0);
            for (kind, objects) in [("alias.scope", inside), ("noalias", if inside == 0 { 0 } else { all & !inside })] {
                let listed = access.metadata(kind).map(Value::operands);
                if listed.is_some() || objects != 0 {
                    let kept = listed.into_iter().flatten().filter(|scope| scope.operand(1) != domain);
                    let added = (0..).zip(&scopes).filter(|(bit, _)| objects >> bit & 1 != 0).map(|(_, &scope)| scope);
                    access.set_metadata(kind, &kept.chain(added).collect::<Vec<_>>());
                }
            }
        }
    }

    /// A copy of a normalised item function that knows all this, if that takes an access out of a loop.
    pub fn better_version(
        &self,
        module: &Module,
        item: Function,
        options: &spmd::Options,
        normalise: impl Fn(Function) -> Result<(), String>,
    ) -> Result<Option<Function>, String> {
        let repeated = spmd::repeated_accesses(module, item, options)?;
        if repeated == 0 {
            return Ok(None);
        }
        let copy = item.duplicate();
        self.add_scopes(copy);
        normalise(copy)?;
        let is_better = spmd::repeated_accesses(module, copy, options)? < repeated;
        if !is_better {
            copy.erase();
        }
        Ok(is_better.then_some(copy))
    }

    /// `None` if it may be anywhere.
    fn reached_from(&self, address: Value, item: Function) -> Option<Objects> {
        let (mut seen, mut work, mut objects) = (FxHashSet::default(), vec![address], 0);
        while let Some(pointer) = work.pop() {
            if !seen.insert(pointer) {
                continue;
            }
            let local_argument = |offset: Value| self.local_arguments.get(&place_loaded(offset, item)?);
            let indices = pointer.is(Opcode::LLVMGetElementPtr).then(|| pointer.operands().skip(1));
            match (indices.into_iter().flatten().find_map(local_argument), pointer.derived_from()) {
                _ if seen.len() > MOST_STEPS => return None,
                (Some(object), _) => objects |= object,
                (None, Some(sources)) => work.extend(sources),
                (None, None) => objects |= self.reached_from_root(pointer, item)?,
            }
        }
        Some(objects)
    }

    fn reached_from_root(&self, root: Value, item: Function) -> Option<Objects> {
        match (root.ty().address_space()?, place_loaded(root, item)) {
            _ if root.is(Opcode::LLVMAlloca) => Some(PRIVATE_MEMORY),
            (LOCAL, _) if root.is_variable() && !root.is_declaration() => Some(LOCAL_VARIABLES),
            (LOCAL, _) => Some(self.local),
            // The host has no address in a group's memory to pass, not even inside a structure.
            (_, Some(place)) if place >= ARGUMENTS_AT as i64 => {
                Some(*self.global_arguments.get(&place).unwrap_or(&self.global))
            }
            (GLOBAL | CONSTANT, _) => Some(self.global),
            _ => None,
        }
    }
}

/// What an instruction reads or writes, if that is all that it does and it orders nothing.
fn plain_addresses(instruction: Value) -> Vec<Value> {
    let addresses = match instruction.callee().and_then(Function::intrinsic_name).as_deref() {
        Some("llvm.memcpy" | "llvm.memmove") => 2,
        Some("llvm.memset") => 1,
        _ => return instruction.accessed_address().filter(|_| instruction.is_plain()).into_iter().collect(),
    };
    let is_volatile = !instruction.operand(3).is_zero();
    instruction.operands().take(if is_volatile { 0 } else { addresses }).collect()
}
