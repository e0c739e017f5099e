//! A warp's matrices.

use llvm::{Type, Value};

use super::body::{Body, members};
use super::memory::{self, Space};
use super::scalar::{Scalar, word};
use super::syntax::{Instruction, Operand, Result};
use super::warp::shuffle;
use crate::matrix::{Element, FRAGMENT_WORDS, Fragment, Product, Role};
use crate::primitive::Primitive;
use crate::signature::{GENERIC, LOCAL};

const WORD: Scalar = Scalar::WORD;

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    let lower = match instruction.operation.clone().as_str() {
        "ldmatrix" => load_rows,
        "movmatrix" => transpose,
        "mma" => |body: &Body, instruction: &mut Instruction| multiply(body, instruction, true),
        "wmma" if instruction.take("mma") => |body: &Body, it: &mut Instruction| multiply(body, it, false),
        "wmma" => transfer,
        _ => return Ok(false),
    };
    instruction.require(&["sync"])?;
    instruction.take("aligned");
    lower(body, instruction).map(|()| true)
}

/// `ldmatrix`. Of an 8 by 8 matrix of 16-bit numbers, four neighbouring lanes hold a row, two numbers each.
fn load_rows(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require_all(&["m8n8", "b16"])?;
    let (count, transposes) = (instruction.require(&["x1", "x2", "x4"])?, instruction.take("trans"));
    let [destinations, address] = instruction.operands()?;
    let own = memory::pointer(body, &address, memory::space(instruction))?;
    let own = body.resize(body.address_of(body.reinterpret(own, Type::pointer(LOCAL))), WORD.ty(), false);
    let (row, part) = (body.lshr(body.lane(), word(2)), body.and(body.lane(), word(3)));
    for (destination, matrix) in members(&destinations, count[1..].parse().unwrap_or(1))?.iter().zip(0..) {
        // Eight lanes give the addresses of each matrix's rows.
        let load = |row, index, bytes: u32| {
            let start = shuffle(body, word(-1), own, body.add(word(8 * matrix), row));
            let place = memory::pointer_in(body, body.add(start, body.mul(index, word(bytes.into()))), Space::Shared);
            body.resize(body.load_aligned(Type::int(8 * bytes), place, bytes), WORD.ty(), false)
        };
        let across = |which| load(body.add(body.shl(part, word(1)), word(which)), row, 2);
        let pair = if transposes { body.or(across(0), body.shl(across(1), word(16))) } else { load(row, part, 4) };
        body.write(destination, pair)?;
    }
    Ok(())
}

/// `movmatrix`, on a matrix that is held as `ldmatrix` leaves it.
fn transpose(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require_all(&["m8n8", "trans", "b16"])?;
    let (row, part) = (body.lshr(body.lane(), word(2)), body.and(body.lane(), word(3)));
    body.compute(instruction, [WORD], |[own]| {
        let across = |which: i64| {
            let holder = body.add(body.add(body.shl(part, word(3)), word(4 * which)), body.lshr(row, word(1)));
            let pair = shuffle(body, word(-1), own, holder);
            body.and(body.lshr(pair, body.shl(body.and(row, word(1)), word(4))), word(0xffff))
        };
        body.or(across(0), body.shl(across(1), word(16)))
    })
}

fn shape(instruction: &mut Instruction) -> Result<[u32; 3]> {
    let parse = |name: &str| {
        let (m, (n, k)) = name.strip_prefix('m')?.split_once('n').and_then(|(m, it)| Some((m, it.split_once('k')?)))?;
        Some([m.parse().ok()?, n.parse().ok()?, k.parse().ok()?])
    };
    let found = instruction.modifiers.iter().enumerate().find_map(|(at, name)| Some((at, parse(name)?)));
    let (at, shape) = found.ok_or("it needs a shape")?;
    instruction.modifiers.remove(at);
    Ok(shape)
}

fn element(instruction: &mut Instruction) -> Result<Element> {
    let name = instruction.require(&Element::ALL.map(Element::name))?;
    Ok(Element::ALL.into_iter().find(|it| it.name() == name).expect("it came from the list"))
}

fn is_by_columns(instruction: &mut Instruction) -> Result<bool> {
    instruction.require(&["row", "col"]).map(|layout| layout == "col")
}

/// The type of a fragment's registers, and how many there are.
fn registers(fragment: Fragment) -> (Scalar, u32) {
    let scalar = if fragment.element == Element::F64 { Scalar::LONG } else { WORD };
    (scalar, fragment.words() * 32 / scalar.bits)
}

fn read(body: &Body, operand: &Operand, fragment: Fragment) -> Result<Value> {
    let (scalar, count) = registers(fragment);
    let empty = scalar.ty().vector(FRAGMENT_WORDS * 32 / scalar.bits).zero();
    let values = body.read_all(operand, count as usize, scalar)?.into_iter().zip(0..);
    let all = values.fold(empty, |all, (value, index)| body.insert_lane(all, value, index));
    Ok(body.reinterpret(all, WORD.ty().vector(FRAGMENT_WORDS)))
}

fn write(body: &Body, operand: &Operand, fragment: Fragment, words: Value) -> Result {
    let (scalar, count) = registers(fragment);
    let all = body.reinterpret(words, scalar.ty().vector(FRAGMENT_WORDS * 32 / scalar.bits));
    let mut destinations = members(operand, count as usize)?.iter().zip(0..);
    destinations.try_for_each(|(destination, index)| body.write(destination, body.extract_lane(all, index)))
}

const NO_SUCH_FORM: &str = "no supported form has this shape, these types and these layouts";

/// `wmma.load` and `wmma.store`.
fn transfer(body: &Body, instruction: &mut Instruction) -> Result {
    let is_store = instruction.require(&["load", "store"])? == "store";
    let role = match instruction.require(if is_store { &["d"] } else { &["a", "b", "c"] })? {
        "a" => Role::Left,
        "b" => Role::Right,
        _ => Role::Sum,
    };
    let (shape, element, is_by_columns) = (shape(instruction)?, element(instruction)?, is_by_columns(instruction)?);
    let fragment = Fragment { role, shape, element, is_by_columns, is_in_ptx_order: false };
    let (space, operands) = (memory::space(instruction), instruction.operands.as_slice());
    let ([first, second], stride @ ([] | [_])) = operands.split_first_chunk().ok_or("it takes 2 or 3 operands")? else {
        return Err("it takes 2 or 3 operands".into());
    };
    if !fragment.exists() {
        return Err(NO_SUCH_FORM.into());
    }
    let (address, data) = if is_store { (first, second) } else { (second, first) };
    let start = body.reinterpret(memory::pointer(body, address, space)?, Type::pointer(GENERIC));
    let stride = stride.first().map_or(Ok(word(fragment.line_length().into())), |it| body.read(it, WORD))?;
    let form = word(fragment.to_literal().into());
    if is_store {
        body.primitive(Primitive::MatrixStore, Type::void(), &[form, start, stride, read(body, data, fragment)?]);
        return Ok(());
    }
    let words = body.primitive(Primitive::MatrixLoad, WORD.ty().vector(FRAGMENT_WORDS), &[form, start, stride]);
    write(body, data, fragment, words)
}

fn multiply(body: &Body, instruction: &mut Instruction, is_in_ptx_order: bool) -> Result {
    let (shape, saturates) = (shape(instruction)?, instruction.take("satfinite"));
    let layouts = [is_by_columns(instruction)?, is_by_columns(instruction)?];
    let elements: Vec<Element> = std::iter::from_fn(|| element(instruction).ok()).collect();
    let [d, a, b, c] = match elements[..] {
        [d, a, b, c] => [d, a, b, c],
        [d, c] if !is_in_ptx_order => [d, Element::F16, Element::F16, c],
        _ => return Err("it needs the type of each matrix".into()),
    };
    _ = d == Element::F64 && instruction.take("rn");
    let fragment = |role, element, is_by_columns| Fragment { role, shape, element, is_by_columns, is_in_ptx_order };
    let (left, right) = (fragment(Role::Left, a, layouts[0]), fragment(Role::Right, b, layouts[1]));
    let (addend, result) = (fragment(Role::Sum, c, false), fragment(Role::Sum, d, false));
    if !(Product { left, right, addend, result, saturates }).exists() {
        return Err(NO_SUCH_FORM.into());
    }
    let [destination, a, b, c] = instruction.operands()?;
    let mut arguments: Vec<_> = [left, right, addend, result].map(|it| word(it.to_literal().into())).into();
    arguments.extend([word(saturates.into()), read(body, &a, left)?, read(body, &b, right)?, read(body, &c, addend)?]);
    let words = body.primitive(Primitive::MatrixMultiply, WORD.ty().vector(FRAGMENT_WORDS), &arguments);
    write(body, &destination, result, words)
}
