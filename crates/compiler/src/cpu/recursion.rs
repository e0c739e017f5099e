//! Recursion in which an item may wait for others becomes a loop over a stack in private memory.
//!
//! An item can stand aside only in the item function. So the recursive functions' blocks join in one function, which is
//! inlined: a call there pushes a frame, a return pops one, and both jump to the place that the frame on top names.

use llvm::IntPredicate::{LLVMIntSLT, LLVMIntULE};
use llvm::{Block, Builder, Function, Layout, Machine, Module, Opcode, Place, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::primitive::Primitive;
use crate::signature::calls::{CallGraph, Effects};

/// Each item's stack: eight times what a GPU gives. A launch that needs more traps.
const STACK_BYTES: u64 = 32 << 10;
/// The stack grows to hold this many frames.
const FEWEST_FRAMES: u64 = 8;
/// A frame starts with the number of the place at which it goes on, and leaves its result here.
const RESULT_AT: u64 = 16;

/// What a function must not do while it is called lane by lane.
pub const WAITING: Effects = Effects::SYNCHRONISES.union(Effects::COMMUNICATES);

/// Where one function keeps things in its frame.
struct Frame {
    /// The number of the place at which it starts.
    start: usize,
    params: Vec<Value>,
    variables: FxHashMap<Value, u64>,
    bytes: u64,
    align: u64,
}

struct Stack<'a> {
    module: &'a Module,
    frames: FxHashMap<Function, Frame>,
    frame_bytes: u64,
    bytes: u64,
}

/// Call it when all that can be has been inlined.
pub fn remove(module: &Module, item: Function, machine: &Machine) -> Result<(), String> {
    if module.functions().into_iter().all(|function| function.is_declaration() || function == item) {
        return Ok(());
    }
    let mut waiting = CallGraph::of(module).functions_with(module, WAITING);
    waiting.retain(|&function| function != item);
    let calls_in = |caller: Function| {
        let is_wanted = |call: &Value| call.callee().is_some_and(|callee| waiting.contains(&callee));
        caller.instructions().into_iter().filter(is_wanted).collect::<Vec<_>>()
    };
    while let Some(callee) = calls_in(item).first().and_then(|call| call.callee()) {
        let family = family_of(callee, &waiting);
        let mut frames = FxHashMap::default();
        for (start, &function) in family.iter().enumerate() {
            let resumes: Vec<Block> = calls_in(function).into_iter().map(Block::split_before).collect();
            frames.insert(function, Frame::of(function, start, &resumes, module.layout(), machine)?);
        }
        let align = frames.values().map(|frame| frame.align).max().unwrap_or(1);
        let frame_bytes = frames.values().map(|frame| frame.bytes).max().unwrap_or(0).next_multiple_of(align);
        let stack = Stack { module, frames, frame_bytes, bytes: STACK_BYTES.max(FEWEST_FRAMES * frame_bytes) };
        let run = stack.join(&family);
        let memory = Builder::at_start(item.entry()).alloca(Type::int(8).array(stack.bytes));
        memory.set_alignment(align as u32);
        for call in calls_in(item).into_iter().filter(|call| call.callee().is_some_and(|it| family.contains(&it))) {
            let b = Builder::before(call);
            stack.push(&b, call, memory);
            b.call(run, &[memory]);
            take_result(call, memory);
        }
    }
    waiting.into_iter().for_each(|function| retire(module, function));
    module.run_passes("always-inline,globaldce", Some(machine))
}

/// Those of `functions` that calls connect with `first`, in either direction.
fn family_of(first: Function, functions: &[Function]) -> Vec<Function> {
    let calls = |caller: Function, callee: Function| callee.calls().iter().any(|it| it.block().function() == caller);
    let mut family = vec![first];
    let is_new_kin = |family: &[Function], other| {
        !family.contains(&other) && family.iter().any(|&member| calls(member, other) || calls(other, member))
    };
    while let Some(&next) = functions.iter().find(|&&other| is_new_kin(&family, other)) {
        family.push(next);
    }
    family
}

/// Whether a variable's address may be kept, or its value be read after a call, which starts one of these blocks.
fn outlives_calls(variable: Value, resumes: &[Block]) -> bool {
    let overwrites = |user: Value| {
        user.is(Opcode::LLVMStore) && user.operand(0) != variable && user.operand(0).ty() == variable.allocated_type()
    };
    let users = variable.users();
    if !users.iter().all(|&user| user.is(Opcode::LLVMLoad) || overwrites(user)) {
        return true;
    }
    let (mut work, mut seen) = (resumes.to_vec(), FxHashSet::default());
    while let Some(block) = work.pop() {
        match block.instructions().into_iter().find(|it| users.contains(it)) {
            Some(first) if first.is(Opcode::LLVMLoad) => return true,
            Some(_) => {}
            None => work.extend(block.successors().into_iter().filter(|&to| seen.insert(to))),
        }
    }
    false
}

/// Leaves a function only its address. Every call that could reach it has been inlined.
pub fn retire(module: &Module, function: Function) {
    function.clear_body();
    trap(module, &Builder::at_end(function.append_block()));
}

fn trap(module: &Module, b: &Builder) {
    Primitive::Trap.call(module, b, Type::void(), &[]);
    b.unreachable();
}

fn word(value: u64) -> Value {
    Type::int(32).const_int(value as i64)
}

fn take_result(call: Value, frame: Value) {
    let b = Builder::before(call);
    if call.ty().is_void() {
        call.erase()
    } else {
        call.replace(b.load_aligned(call.ty(), b.offset(frame, RESULT_AT as i64), 16))
    }
}

impl Frame {
    /// Moves the function's parameters, and every value that outlives its block, into variables, and places those
    /// that the calls at `resumes` might overwrite.
    fn of(
        function: Function,
        start: usize,
        resumes: &[Block],
        layout: Layout,
        machine: &Machine,
    ) -> Result<Self, String> {
        let b = Builder::at_start(function.entry());
        let variable_for = |(index, param): (u32, Value)| {
            let copied = function.attribute_type(Place::Param(index), "byval");
            let variable = b.alloca(copied.unwrap_or(param.ty()));
            let align = function.attribute_number(Place::Param(index), "align").filter(|_| copied.is_some());
            variable.set_alignment(variable.alignment().max(align.unwrap_or(1) as u32));
            param.replace_uses(if copied.is_some() {
                b.reinterpret(variable, param.ty())
            } else {
                b.load(param.ty(), variable)
            });
            variable
        };
        let params = (0..).zip(function.params()).map(variable_for).collect();
        function.run_passes("reg2mem", Some(machine))?;

        let result = function.value_type().result();
        let bytes = RESULT_AT + if result.is_void() { 0 } else { layout.size(result) };
        let mut frame = Self { start, params, variables: FxHashMap::default(), bytes, align: RESULT_AT };
        for instruction in function.instructions() {
            if instruction.is(Opcode::LLVMAlloca)
                && (frame.params.contains(&instruction) || outlives_calls(instruction, resumes))
            {
                let (align, count) = (u64::from(instruction.alignment()), instruction.operand(0).as_int().unwrap_or(1));
                let offset = frame.bytes.next_multiple_of(align);
                frame.variables.insert(instruction, offset);
                frame.bytes = offset + layout.size(instruction.allocated_type()) * count as u64;
                frame.align = frame.align.max(align);
            } else if instruction.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime.")) {
                instruction.erase();
            }
        }
        Ok(frame)
    }
}

impl Stack<'_> {
    /// Fills in the frame at `top` for a call.
    fn push(&self, b: &Builder, call: Value, top: Value) {
        let callee = call.callee().expect("it is a call by name");
        let frame = &self.frames[&callee];
        b.store(word(frame.start as u64), top);
        for ((index, arg), param) in (0..).zip(call.args()).zip(&frame.params) {
            let place = b.offset(top, frame.variables[param] as i64);
            match callee.attribute_type(Place::Param(index), "byval") {
                Some(ty) => b.copy_bytes(place, arg, word(self.module.layout().size(ty))),
                None => _ = b.store(arg, place),
            }
        }
    }

    /// A function that takes a stack with one frame, and runs until that has returned.
    fn join(&self, functions: &[Function]) -> Function {
        let run = self.module.add_function("recursion", Type::function(Type::void(), &[Type::pointer(0)]));
        run.internalise();
        ["alwaysinline", "convergent"].iter().for_each(|name| run.add_attribute(Place::Function, name, 0));
        let b = Builder::at_end(run.append_block());
        let [dispatch, enter, leave, overflow, done] = [(); 5].map(|()| b.new_block());
        let before = b.block();
        b.jump(dispatch);

        b.move_to(dispatch);
        let depth = b.phi(Type::int(32), &[(word(0), before)]);
        let top = b.index(Type::int(8), run.param(0), depth);
        let above = b.offset(top, self.frame_bytes as i64);
        let [deeper, shallower] = [b.add(depth, word(self.frame_bytes)), b.sub(depth, word(self.frame_bytes))];
        let has_room = b.icmp(LLVMIntULE, deeper, word(self.bytes - self.frame_bytes));
        let mut places: Vec<Block> = functions.iter().map(|function| function.entry()).collect();
        for &function in functions {
            let instructions = function.instructions();
            run.take_blocks(function);
            for instruction in instructions {
                if let Some(&offset) = self.frames[&function].variables.get(&instruction) {
                    instruction.replace_uses(b.offset(top, offset as i64));
                } else if instruction.is(Opcode::LLVMAlloca) {
                    instruction.replace(b.alloca(instruction.allocated_type()));
                } else if instruction.is(Opcode::LLVMRet) {
                    let b = Builder::before(instruction);
                    instruction.operands().for_each(|it| _ = b.store_aligned(it, b.offset(top, RESULT_AT as i64), 16));
                    b.jump(leave);
                    instruction.erase();
                } else if instruction.callee().is_some_and(|callee| self.frames.contains_key(&callee)) {
                    let (caller, push) = (instruction.block(), b.new_block());
                    let after = Block::split_before(instruction);
                    caller.terminator().into_iter().for_each(Value::erase);
                    let b = Builder::at_end(caller);
                    b.branch_likely(has_room, push, overflow);
                    b.move_to(push);
                    b.store(word(places.len() as u64), top);
                    self.push(&b, instruction, above);
                    b.jump(enter);
                    places.push(after);
                    take_result(instruction, above);
                }
            }
        }
        self.frames.values().flat_map(|frame| frame.variables.keys()).for_each(|variable| variable.erase());
        let cases: Vec<_> = (0..).map(word).zip(places).collect();
        b.switch(b.load(Type::int(32), top), overflow, &cases);

        b.move_to(enter);
        b.jump(dispatch);
        depth.add_incoming(deeper, enter);
        b.move_to(leave);
        b.branch(b.icmp(LLVMIntSLT, shallower, word(0)), done, dispatch);
        depth.add_incoming(shallower, leave);
        b.move_to(overflow);
        trap(self.module, &b);
        b.move_to(done);
        b.ret(None);
        run
    }
}
