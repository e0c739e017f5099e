//! Lowers `printf` to [`Service::Printf`]. The host reads the format, so this only packs the arguments.

use artifact::launch::Service;
use llvm::{Builder, Layout, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use crate::primitive::Primitive;

const WORD: u64 = 8;

pub fn lower(module: &Module) {
    let Some(printf) = module.function("printf").filter(|printf| printf.is_declaration()) else { return };
    let layout = module.layout();
    let mut by_function = FxHashMap::<_, Vec<_>>::default();
    for call in printf.calls().into_iter().filter(|call| call.args().first().is_some_and(|arg| arg.ty().is_pointer())) {
        by_function.entry(call.block().function()).or_default().push(call);
    }
    // A function's calls share one buffer, so that many of them cost no more private memory than the largest.
    for calls in by_function.into_values() {
        let words = calls.iter().map(|call| packed_bytes(layout, &call.args()[1..]) / WORD).max().unwrap_or_default();
        let buffer = Builder::before(calls[0]).alloca(Type::int(64).array(words.max(1)));
        calls.into_iter().for_each(|call| lower_call(module, call, buffer));
    }
}

fn packed_bytes(layout: Layout, args: &[Value]) -> u64 {
    args.iter().map(|arg| WORD + layout.size(arg.ty()).next_multiple_of(WORD)).sum()
}

fn lower_call(module: &Module, call: Value, buffer: Value) {
    let (builder, layout, word) = (Builder::before(call), module.layout(), Type::int(64));
    let (format, args) = (call.operand(0), &call.args()[1..]);
    let store = |value, at: u64| builder.store_aligned(value, builder.offset(buffer, at as i64), WORD as u32);
    let address = |pointer| builder.cast(Opcode::LLVMPtrToInt, pointer, word);

    let mut at = 0;
    for &arg in args {
        store(word.const_int(layout.size(arg.ty()) as i64), at);
        store(if arg.ty().is_pointer() { address(arg) } else { arg }, at + WORD);
        at += packed_bytes(layout, &[arg]);
    }
    let service = Type::int(32).const_int(Service::Printf as i64);
    let request = [service, address(format), address(buffer), word.const_int(at as i64), word.zero()];
    let host = module.declare(Primitive::Service.symbol(), Type::function(word, &request.map(Value::ty)));
    let written = builder.call(host, &request);
    written.set_call_convention(host.convention());

    if call.ty().int_bits().is_some() {
        // OpenCL's printf, whose format is in constant memory, returns 0 for success, and C's the length.
        let is_opencl = format.ty().address_space() == Some(crate::signature::CONSTANT);
        let result = if is_opencl { builder.intrinsic("llvm.smin", &[word], &[written, word.zero()]) } else { written };
        call.replace_uses(builder.resize(result, call.ty(), true));
    }
    if !call.is_used() {
        call.erase();
    }
}
