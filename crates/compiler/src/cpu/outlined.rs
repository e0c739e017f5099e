//! Functions that could not be inlined. They stay scalar and are called lane by lane; those that need to know their
//! item or launch, and all whose address is taken, gain a last parameter for its [`Context`](super::state::Context).

use llvm::{Builder, Function, Machine, Module, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use super::primitives;
use super::state::{Reader, Source};
use super::symbols::Symbols;
use crate::inline::is_indirect_call;
use crate::primitive::Primitive;

/// Finishes every function but `item`, in which it only mends the calls.
pub fn lower(
    module: &Module,
    item: Option<(Function, Source)>,
    symbols: &Symbols,
    machine: &Machine,
) -> Result<(), String> {
    let others = || {
        module
            .functions()
            .into_iter()
            .filter(move |&function| !function.is_declaration() && item.is_none_or(|(item, _)| item != function))
    };
    if others().next().is_none() && item.is_some_and(|(item, _)| !item.instructions().into_iter().any(is_indirect_call))
    {
        return Ok(());
    }
    let needy = needing_context(module, others().collect(), symbols);
    let extended: Vec<Function> =
        others().filter(|function| needy.contains(function)).map(|old| extend(module, old)).collect();
    for (caller, source) in extended.iter().map(|&function| (function, Source::Outlined)).chain(item) {
        let mut storage = None;
        let needs_it = |&call: &Value| {
            is_indirect_call(call)
                || call.is(Opcode::LLVMCall)
                    && call.called_value().as_function().is_some_and(|callee| extended.contains(&callee))
        };
        for call in caller.instructions().into_iter().filter(needs_it) {
            let reader = Reader::before(call, module, source);
            let args = [call.args(), vec![reader.context(&mut storage)]].concat();
            let new = reader.b.call_pointer(with_context(call.called_type()), call.called_value(), &args);
            new.copy_call_attributes(call);
            new.remove_call_attribute("memory");
            call.replace(new);
        }
    }
    extended.iter().for_each(|&function| primitives::lower(module, function, Source::Outlined));
    symbols.lower(module, &extended, Source::Outlined);
    for function in others() {
        function.run_passes("sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg", Some(machine))?;
        disarm_divisions(function);
    }
    Ok(())
}

fn needing_context(module: &Module, functions: Vec<Function>, symbols: &Symbols) -> FxHashSet<Function> {
    let asks = |call: Value| is_indirect_call(call) || Primitive::called_by(call).is_some();
    let directly = functions
        .into_iter()
        .filter(|&function| symbols.is_in_table(function) || function.instructions().into_iter().any(asks));
    let mut work: Vec<Function> =
        symbols.uses(module).into_iter().map(|(user, _)| user.block().function()).chain(directly).collect();
    let mut needy = FxHashSet::default();
    while let Some(function) = work.pop() {
        if needy.insert(function) {
            work.extend(function.calls().into_iter().map(|call| call.block().function()));
        }
    }
    needy
}

fn with_context(ty: Type) -> Type {
    Type::function(ty.result(), &[ty.params(), vec![Type::pointer(0)]].concat())
}

fn extend(module: &Module, old: Function) -> Function {
    let new = module.add_function("", with_context(old.value_type()));
    new.take_body(old);
    new.remove_attribute(llvm::Place::Function, "memory");
    old.replace_uses(*new);
    old.erase();
    new
}

fn disarm_divisions(function: Function) {
    use Opcode::*;
    for division in function.instructions() {
        if let Some(opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem)) = division.opcode() {
            let safe = spmd::safe_divisor(&Builder::before(division), opcode, division.operand(0), division.operand(1));
            division.set_operand(1, safe);
        }
    }
}
