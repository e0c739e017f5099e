//! The functions that PTX and CUDA may call without defining them: `vprintf`, `malloc`, `free` and `__assertfail`.

use artifact::launch::Service;
use llvm::{Builder, Module, Opcode, Type, Value};

use super::scalar::word;
use super::syntax::Result;
use crate::primitive::Primitive;
use crate::signature::GENERIC;

const SERVICES: [(&str, Service, usize); 4] = [
    ("vprintf", Service::Printf, 2),
    ("malloc", Service::Malloc, 1),
    ("free", Service::Free, 1),
    ("__assertfail", Service::AssertFailed, 5),
];

pub fn lower(module: &Module) -> Result {
    let long = Type::int(64);
    for (name, service, count) in SERVICES {
        let Some(function) = module.function(name).filter(|it| it.is_declaration()) else { continue };
        let (ty, is_word) = (function.value_type(), |ty: &Type| ty.int_bits().is_some() || ty.is_pointer());
        if ty.params().len() != count || !ty.params().iter().all(is_word) || ty.result().member_count().is_some() {
            return Err(format!("`{name}` is not declared as the system's is"));
        }
        for call in function.calls() {
            let b = Builder::before(call);
            let widened =
                |it: Value| if it.ty().is_pointer() { b.reinterpret(it, long) } else { b.resize(it, long, false) };
            let mut arguments: Vec<_> = call.args().into_iter().map(widened).collect();
            if name == "vprintf" {
                let (start, bytes) = repack(&b, arguments[0], arguments[1])?;
                arguments.splice(1.., [start, long.const_int(bytes)]);
            }
            arguments.resize(4, long.zero());
            let answer = Primitive::Service.call(module, &b, long, &[&[word(service as i64)], &arguments[..]].concat());
            if name == "__assertfail" {
                Primitive::Exit.call(module, &b, Type::void(), &[]);
            }
            match call.ty() {
                ty if ty.is_void() => call.erase(),
                ty if ty.is_pointer() => call.replace(b.reinterpret(answer, ty)),
                ty => call.replace(b.resize(answer, ty, true)),
            }
        }
    }
    Ok(())
}

/// Copies `vprintf`'s arguments into the form that [`Service::Printf`] takes. Returns its address and length.
fn repack(b: &Builder, format: Value, list: Value) -> Result<(Value, i64)> {
    let mut variable = format;
    while matches!(variable.const_opcode(), Some(Opcode::LLVMPtrToInt | Opcode::LLVMAddrSpaceCast)) {
        variable = variable.operand(0);
    }
    let text = variable.is_variable().then(|| variable.initialiser()?.as_bytes()).flatten();
    let sizes = argument_sizes(&text.ok_or("the format of `vprintf` must be a string in a variable of the module")?);
    let (long, list) = (Type::int(64), b.reinterpret(list, Type::pointer(GENERIC)));
    let (packed, mut next) = (b.alloca(long.array(2 * sizes.len() as u64 + 1)), 0_u32);
    for (&bytes, index) in sizes.iter().zip(0..) {
        next = next.next_multiple_of(bytes);
        let value = b.load(Type::int(8 * bytes), b.offset(list, next.into()));
        b.store(long.const_int(bytes.into()), b.offset(packed, 16 * index));
        b.store(b.resize(value, long, false), b.offset(packed, 16 * index + 8));
        next += bytes;
    }
    Ok((b.reinterpret(packed, long), 16 * sizes.len() as i64))
}

/// The bytes of each argument that a format takes.
fn argument_sizes(format: &[u8]) -> Vec<u32> {
    let (mut sizes, mut is_long) = (Vec::new(), None);
    for &byte in format.iter().take_while(|&&byte| byte != 0) {
        is_long = match (is_long, byte) {
            (None, b'%') => Some(false),
            (None, _) | (Some(_), b'%') => None,
            (Some(_), b'l' | b'j' | b'z' | b't') => Some(true),
            (Some(is_long), _) if byte.is_ascii_alphabetic() && byte != b'h' => {
                sizes.push(if is_long || !b"cdiouxX".contains(&byte) { 8 } else { 4 });
                None
            }
            (state, _) => {
                sizes.extend((byte == b'*').then_some(4));
                state
            }
        };
    }
    sizes
}

#[test]
fn a_format_gives_the_sizes_of_its_arguments() {
    assert_eq!(argument_sizes(b"%d%% %-*.2f %hhu %lld %s\0%d"), [4, 4, 8, 4, 8, 8]);
}
