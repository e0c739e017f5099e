//! The first step of every code generator.

use llvm::{Builder, Function, IntPredicate, Machine, Module, Opcode, Place, Type, Value};

use crate::primitive::Primitive;
use crate::signature::{self, calls::CallGraph, calls::Effects, calls::is_address_taken};

/// A call through a pointer tests for short functions if so few have its type.
const MOST_TARGETS: usize = 8;
/// What all such functions may add to a kernel, in instructions that are not yet optimised.
const INLINED_INSTRUCTIONS: usize = 20_000;

/// Leaves only what recursion, a pointer or a rare slow path keeps a function of its own.
pub fn inline_all(module: &Module, machine: &Machine) -> Result<(), String> {
    machine.adopt(module);
    let functions = || module.functions().into_iter().filter(|function| !function.is_declaration());
    functions().filter(|&function| signature::is_kernel(function)).for_each(|kernel| kernel.internalise());
    module.run_passes("globaldce", None)?;
    // Across a barrier, other items write through a `restrict` pointer too.
    let synchronises = Primitive::Barrier.find(module).or(Primitive::SubGroupBarrier.find(module)).is_some();
    // `restrict` reaches only the accesses that a function holds when it is inlined, so such a kernel goes last.
    let has_restrict =
        |it: Function| (0..it.params().len() as u32).any(|at| it.has_attribute(Place::Param(at), "noalias"));
    let last: Vec<Function> =
        functions().filter(|&it| !synchronises && signature::is_kernel(it) && has_restrict(it)).collect();
    for function in functions() {
        let has = |name| function.has_attribute(Place::Function, name);
        if function.linkage() == llvm::Linkage::LLVMInternalLinkage && !(has("cold") && has("noinline")) {
            function.remove_attribute(Place::Function, "noinline");
            function.add_attribute(Place::Function, "alwaysinline", 0);
            let restricted = (0..function.params().len() as u32).filter(|_| synchronises);
            restricted.for_each(|index| function.remove_attribute(Place::Param(index), "noalias"));
        }
        function.set_convention(Function::C_CONVENTION);
        for call in function.instructions().into_iter().filter(|call| call.is(Opcode::LLVMCall)) {
            call.set_call_convention(Function::C_CONVENTION);
            call.remove_call_attribute("noinline");
        }
    }
    if !last.is_empty() {
        last.iter().for_each(|kernel| kernel.remove_attribute(Place::Function, "alwaysinline"));
        module.run_passes("always-inline", Some(machine))?;
        last.iter().for_each(|kernel| kernel.add_attribute(Place::Function, "alwaysinline", 0));
    }
    module.run_passes("always-inline,globaldce", Some(machine))
}

/// Makes each call through a pointer test for the functions that have any of these effects, and call those by name, so
/// that they can be inlined. If `also_short`, so it does for others, where they are few and short.
pub fn devirtualise(module: &Module, effects: Effects, also_short: bool) {
    let instructions = module.functions().into_iter().flat_map(Function::instructions);
    let calls: Vec<Value> = instructions.filter(|&call| is_indirect_call(call)).collect();
    if calls.is_empty() {
        return;
    }
    let graph = CallGraph::of(module);
    let callable = |it: &Function| !it.is_declaration() && !signature::is_kernel(*it) && is_address_taken(*it);
    let targets: Vec<Function> = module.functions().into_iter().filter(callable).collect();
    let needed = graph.functions_with(module, effects);
    let room = INLINED_INSTRUCTIONS / calls.len();
    for call in calls {
        let mut fitting: Vec<Function> =
            targets.iter().copied().filter(|it| it.value_type() == call.called_type()).collect();
        let share = if also_short && fitting.len() <= MOST_TARGETS { room / fitting.len().max(1) } else { 0 };
        fitting.retain(|&it| needed.contains(&it) || graph.inlines_within(it, share));
        if !fitting.is_empty() {
            let args = [call.args(), vec![call.called_value()]].concat();
            call.replace(Builder::before(call).call(dispatcher(module, call, &fitting), &args));
        }
    }
}

pub fn is_indirect_call(call: Value) -> bool {
    call.is(Opcode::LLVMCall) && call.callee().is_none()
}

/// A function that takes the call's arguments and then its pointer.
fn dispatcher(module: &Module, call: Value, targets: &[Function]) -> Function {
    let (ty, pointer_type) = (call.called_type(), call.called_value().ty());
    let function =
        module.add_function("dispatch", Type::function(ty.result(), &[ty.params(), vec![pointer_type]].concat()));
    function.internalise();
    function.add_attribute(Place::Function, "convergent", 0);
    let (b, mut args) = (Builder::at_end(function.append_block()), function.params());
    let pointer = args.pop().expect("it takes the pointer");
    let call_and_return = |callee: Value| {
        let result = b.call_pointer(ty, callee, &args);
        result.copy_call_attributes(call);
        b.ret((!ty.result().is_void()).then_some(result));
    };
    for &target in targets {
        let (found, other) = (b.new_block(), b.new_block());
        b.branch(b.icmp(IntPredicate::LLVMIntEQ, pointer, b.reinterpret(*target, pointer_type)), found, other);
        b.move_to(found);
        call_and_return(*target);
        b.move_to(other);
    }
    call_and_return(pointer);
    function
}
