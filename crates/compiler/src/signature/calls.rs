//! Who calls whom, and what each function does itself. A kernel's properties are sums over what it reaches.

use llvm::{Function, Module, Opcode, Type, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{GENERIC, GLOBAL, LOCAL};
use crate::primitive::Primitive;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub struct Effects: u8 {
        const OBSERVES_GROUPS = 1;
        /// A barrier or a sub-group operation.
        const SYNCHRONISES = 2;
        const POLLS_MEMORY = 4;
        const USES_SERVICES = 8;
        /// A fence, or an atomic or volatile access to any memory.
        const COMMUNICATES = 16;
        /// A sub-group operation among whichever lanes are there.
        const NEEDS_CONVERGENCE = 32;
    }
}

impl Effects {
    fn of(primitive: Primitive) -> Self {
        use Primitive::*;
        match primitive {
            GlobalId | GlobalSize | GlobalOffset | WorkDim | AddressSpace | Clock | Nanoseconds | Exit | HasFma
            | HasLdexp | TextureUnit => Self::empty(),
            LocalId | GroupId | LocalSize | EnqueuedLocalSize | NumGroups | Lane => Self::OBSERVES_GROUPS,
            ActiveMask => Self::OBSERVES_GROUPS | Self::SYNCHRONISES | Self::NEEDS_CONVERGENCE,
            Barrier | Shuffle | Ballot | SubGroupBarrier => Self::OBSERVES_GROUPS | Self::SYNCHRONISES,
            MatrixLoad | MatrixStore | MatrixMultiply => Self::OBSERVES_GROUPS | Self::SYNCHRONISES,
            Service | Trap => Self::USES_SERVICES,
        }
    }
}

#[derive(Default)]
struct Node {
    callees: FxHashSet<Function>,
    /// The types of the functions that it calls through pointers.
    pointer_types: FxHashSet<Type>,
    effects: Effects,
    frame_bytes: u64,
    local_variables: Vec<Value>,
}

pub struct CallGraph {
    nodes: FxHashMap<Function, Node>,
    address_taken: Vec<Function>,
}

impl CallGraph {
    pub fn of(module: &Module) -> Self {
        let functions = module.functions();
        let mut nodes: FxHashMap<_, _> = functions.iter().map(|&function| (function, node(module, function))).collect();
        for variable in module.variables().into_iter().filter(|variable| variable.ty().address_space() == Some(LOCAL)) {
            for user in using_instructions(variable) {
                let node = nodes.entry(user.block().function()).or_default();
                node.effects |= Effects::OBSERVES_GROUPS;
                node.local_variables.push(variable);
            }
        }
        Self { nodes, address_taken: functions.into_iter().filter(|&function| is_address_taken(function)).collect() }
    }

    pub fn has_address_taken(&self) -> bool {
        !self.address_taken.is_empty()
    }

    fn callees(&self, function: Function) -> impl Iterator<Item = Function> {
        let node = &self.nodes[&function];
        let pointed_to = self.address_taken.iter().filter(|callee| node.pointer_types.contains(&callee.value_type()));
        node.callees.iter().chain(pointed_to).copied()
    }

    /// What a call of `function` may call in turn.
    fn below(&self, function: Function) -> FxHashSet<Function> {
        let (mut pending, mut reached) = (vec![function], FxHashSet::default());
        while let Some(caller) = pending.pop() {
            pending.extend(self.callees(caller).filter(|&callee| reached.insert(callee)));
        }
        reached
    }

    fn reached(&self, function: Function) -> impl Iterator<Item = &Node> {
        self.below(function).into_iter().chain([function]).map(|function| &self.nodes[&function])
    }

    pub fn reaches(&self, caller: Function, callee: Function) -> bool {
        self.below(caller).contains(&callee)
    }

    pub fn is_recursive(&self, function: Function) -> bool {
        self.reaches(function, function)
    }

    /// Whether it has at most so many instructions with all that it calls inlined, and calls nothing through a pointer.
    pub fn inlines_within(&self, function: Function, mut instructions: usize) -> bool {
        let mut pending = vec![function];
        while let Some(function) = pending.pop() {
            let own = function.instructions();
            let is_direct = self.nodes.get(&function).is_some_and(|node| node.pointer_types.is_empty());
            let Some(left) = instructions.checked_sub(own.len()).filter(|_| is_direct) else { return false };
            instructions = left;
            pending.extend(own.into_iter().filter_map(Value::callee));
        }
        true
    }

    pub fn effects(&self, function: Function) -> Effects {
        self.reached(function).map(|node| node.effects).collect()
    }

    /// The functions with bodies, other than kernels, that have any of these effects.
    pub fn functions_with(&self, module: &Module, effects: Effects) -> Vec<Function> {
        let defined = module.functions().into_iter().filter(|&it| !it.is_declaration() && !super::is_kernel(it));
        defined.filter(|&function| self.effects(function).intersects(effects)).collect()
    }

    pub fn local_variables(&self, function: Function) -> FxHashSet<Value> {
        self.reached(function).flat_map(|node| &node.local_variables).copied().collect()
    }

    /// The frames on the deepest chain of calls, with each recursive function counted once.
    pub fn private_bytes(&self, function: Function) -> u64 {
        self.deepest(function, &mut FxHashMap::default())
    }

    fn deepest(&self, function: Function, known: &mut FxHashMap<Function, u64>) -> u64 {
        if let Some(&bytes) = known.get(&function) {
            return bytes;
        }
        known.insert(function, 0);
        let below = self.callees(function).map(|callee| self.deepest(callee, known)).max().unwrap_or_default();
        let bytes = below.saturating_add(self.nodes[&function].frame_bytes);
        known.insert(function, bytes);
        bytes
    }
}

fn node(module: &Module, function: Function) -> Node {
    let mut node = Node { effects: Primitive::of(function).map(Effects::of).unwrap_or_default(), ..Node::default() };
    for instruction in function.instructions() {
        if let Some(callee) = instruction.callee() {
            node.callees.insert(callee);
        } else if instruction.is(Opcode::LLVMCall) {
            node.pointer_types.insert(instruction.called_type());
        } else if instruction.is(Opcode::LLVMAlloca) {
            let count = instruction.operand(0).as_int().unwrap_or(1) as u64;
            let bytes = module.layout().size(instruction.allocated_type()).saturating_mul(count);
            node.frame_bytes = node.frame_bytes.saturating_add(bytes);
        } else if let Some(address) = polled_address(instruction) {
            node.effects |= Effects::COMMUNICATES;
            node.effects |= if may_be_global(address) { Effects::POLLS_MEMORY } else { Effects::empty() };
        } else if instruction.is(Opcode::LLVMFence) {
            node.effects |= Effects::COMMUNICATES;
        }
    }
    node
}

/// The instructions that use a constant, directly or through other constants.
pub fn using_instructions(constant: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut found) = (constant.users(), FxHashSet::default(), Vec::new());
    while let Some(user) = pending.pop() {
        if user.opcode().is_some() {
            found.push(user);
        } else if seen.insert(user) {
            pending.extend(user.users());
        }
    }
    found
}

pub fn is_address_taken(function: Function) -> bool {
    // Constants that nothing uses any more linger among a value's users.
    let takes_address = |user: Value| match user.opcode() {
        Some(_) => user.callee() != Some(function) || user.args().contains(&function),
        None => is_held(user),
    };
    function.users().into_iter().any(takes_address)
}

fn is_held(user: Value) -> bool {
    user.opcode().is_some() || user.is_variable() || user.users().into_iter().any(is_held)
}

/// The address of an atomic or volatile access.
fn polled_address(instruction: Value) -> Option<Value> {
    instruction.accessed_address().filter(|_| !instruction.is_plain())
}

/// Follows a generic pointer back to where it was made, through every call that passes it.
fn may_be_global(pointer: Value) -> bool {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        match pointer.ty().address_space() {
            Some(GLOBAL) => return true,
            Some(GENERIC) if seen.insert(pointer) => match origins(pointer) {
                Some(origins) => pending.extend(origins),
                None => return true,
            },
            _ => {}
        }
    }
    false
}

fn origins(pointer: Value) -> Option<Vec<Value>> {
    if pointer.kind() == ValueKind::LLVMArgumentValueKind {
        let function = pointer.parent_function();
        let index = function.params().iter().position(|&param| param == pointer)?;
        let all_known = !super::is_kernel(function) && !is_address_taken(function);
        return function
            .calls()
            .iter()
            .map(|call| call.args().get(index).copied())
            .collect::<Option<_>>()
            .filter(|_| all_known);
    }
    match pointer.opcode().or(pointer.const_opcode())? {
        Opcode::LLVMAddrSpaceCast | Opcode::LLVMGetElementPtr => Some(vec![pointer.operand(0)]),
        Opcode::LLVMPHI | Opcode::LLVMSelect => Some(pointer.operands().collect()),
        _ => None,
    }
}
