//! A warp's matrices on a GPU, which are its tensor cores' instructions.

use llvm::{Builder, Function, Module, Opcode, Type, Value};
use rustc_hash::FxHashSet;

use crate::matrix::{Element, FRAGMENT_WORDS, Fragment, Product, Role};
use crate::primitive::Primitive;
use crate::signature::{GLOBAL, LOCAL};

const TRANSFERS: &str = "llvm.nvvm.wmma.";

pub fn lower(module: &Module) {
    for primitive in [Primitive::MatrixLoad, Primitive::MatrixStore, Primitive::MatrixMultiply] {
        for call in primitive.find(module).iter().flat_map(|function| function.calls()) {
            let (b, arguments) = (Builder::before(call), call.args());
            let result = match Product::of(&arguments) {
                Some(product) => multiply(module, &b, product, &arguments[5..]),
                None => transfer(module, &b, &arguments),
            };
            if call.ty().is_void() { call.erase() } else { call.replace(to_words(&b, result)) }
        }
    }
}

fn shape(fragment: Fragment) -> String {
    let [m, n, k] = fragment.shape;
    format!("m{m}n{n}k{k}")
}

fn layout(fragment: Fragment) -> &'static str {
    if fragment.is_by_columns { "col" } else { "row" }
}

fn transfer(module: &Module, b: &Builder, arguments: &[Value]) -> Value {
    let fragment = Fragment::of(arguments[0]).expect("preparing a program checks it");
    let (start, stride, stored) = (arguments[1], arguments[2], arguments.get(3));
    let action = match fragment.role {
        _ if stored.is_some() => "store.d",
        Role::Left => "load.a",
        Role::Right => "load.b",
        Role::Sum => "load.c",
    };
    let name =
        format!("{TRANSFERS}{}.{action}.{}.stride.{}", shape(fragment), layout(fragment), fragment.element.name());
    let function = module.intrinsic(&name, &[start.ty()]);
    let types = function.value_type().params();
    let registers = stored.map(|&words| from_words(b, words, &types[1..types.len() - 1])).unwrap_or_default();
    b.call(function, &[vec![start], registers, vec![stride]].concat())
}

fn multiply(module: &Module, b: &Builder, product: Product, operands: &[Value]) -> Value {
    let Product { left, right, addend, result, saturates } = product;
    let types = match left.element {
        Element::F16 => format!("{}.{}", result.element.name(), addend.element.name()),
        first if first != right.element => format!("{}.{}", first.name(), right.element.name()),
        both => both.name().into(),
    };
    let (layouts, limit) = (format!("{}.{}", layout(left), layout(right)), if saturates { ".satfinite" } else { "" });
    let name = match left.is_in_ptx_order {
        true => format!("llvm.nvvm.mma.{}.{layouts}{limit}.{types}", shape(left)),
        false => format!("llvm.nvvm.wmma.{}.mma.{layouts}.{types}{limit}", shape(left)),
    };
    let function = module.intrinsic(&name, &[]);
    let (types, mut registers) = (function.value_type().params(), Vec::new());
    for (fragment, &words) in [left, right, addend].into_iter().zip(operands) {
        let count = fragment.words() / fragment.element.bytes().div_ceil(4);
        registers.extend(from_words(b, words, &types[registers.len()..][..count as usize]));
    }
    b.call(function, &registers)
}

/// A fragment's words as a vector of registers of this type's size.
fn registers_like(ty: Type) -> Type {
    let bits = if ty == Type::double() { 64 } else { 32 };
    Type::int(bits).vector(FRAGMENT_WORDS * 32 / bits)
}

fn from_words(b: &Builder, words: Value, types: &[Type]) -> Vec<Value> {
    let register = |(&ty, index)| b.reinterpret(b.extract_lane(b.reinterpret(words, registers_like(ty)), index), ty);
    types.iter().zip(0..).map(register).collect()
}

/// From an intrinsic's result: one register, or a structure of them.
fn to_words(b: &Builder, result: Value) -> Value {
    let registers = match result.ty().member_count().filter(|_| result.ty().lanes().is_none()) {
        Some(count) => (0..count as u32).map(|index| b.extract_value(result, index)).collect(),
        None => vec![result],
    };
    let empty = registers_like(registers[0].ty()).zero();
    let insert = |all: Value, (&register, index)| b.insert_lane(all, b.reinterpret(register, all.ty().scalar()), index);
    b.reinterpret(registers.iter().zip(0..).fold(empty, insert), Type::int(32).vector(FRAGMENT_WORDS))
}

/// Tells each load and store which memory it is in, where optimised code shows that. LLVM does so only for its own.
pub fn name_spaces(module: &Module) {
    let is_transfer = |it: &Function| it.name().starts_with(TRANSFERS) && it.name().ends_with(".p0");
    for function in module.functions().into_iter().filter(is_transfer) {
        for call in function.calls() {
            let (b, mut arguments) = (Builder::before(call), call.args());
            if let Some((name, space)) = function.intrinsic_name().zip(space_of(arguments[0])) {
                arguments[0] = b.reinterpret(arguments[0], Type::pointer(space));
                let specific = b.intrinsic(&name, &[arguments[0].ty()], &arguments);
                if call.ty().is_void() { call.erase() } else { call.replace(specific) }
            }
        }
    }
}

fn space_of(pointer: Value) -> Option<u32> {
    let (mut work, mut seen, mut found) = (vec![pointer], FxHashSet::default(), None);
    while let Some(pointer) = work.pop() {
        match (pointer.ty().address_space(), pointer.opcode().or(pointer.const_opcode())) {
            _ if !seen.insert(pointer) => {}
            (Some(space @ (GLOBAL | LOCAL)), _) if *found.get_or_insert(space) == space => {}
            (Some(0), Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast)) => work.push(pointer.operand(0)),
            (Some(0), Some(Opcode::LLVMPHI)) => work.extend(pointer.operands()),
            (Some(0), Some(Opcode::LLVMSelect)) => work.extend(pointer.operands().skip(1)),
            _ => return None,
        }
    }
    found
}
