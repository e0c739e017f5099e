//! A warp's matrices on a CPU.
//!
//! A lane's first register follows its neighbour's, and then come all the second ones, so that together they hold the
//! matrix as memory would. A sum is always held by rows. Loads and stores are then ordinary ones of whole vectors, and a
//! product is one call for the whole warp, of a function that keeps a block of sums in registers.

use llvm::{Builder, Function, Module, Opcode, Place, Type, Value};

use crate::matrix::{Element, FRAGMENT_WORDS, Fragment, Product, Role};
use crate::primitive::Primitive;

const LANES: u32 = artifact::SUB_GROUP_SIZE;
/// Enough vectors of sums to hide the latency of a multiply-add on two units.
const SUMS_IN_FLIGHT: u32 = 8;

fn word(value: u32) -> Value {
    Type::int(32).const_int(value.into())
}

fn meet(module: &Module, b: &Builder) {
    Primitive::SubGroupBarrier.call(module, b, Type::void(), &[word(u32::MAX)]);
}

/// The elements in one register, which has a word or a `double`.
fn per_register(element: Element) -> u32 {
    (4 / element.bytes()).max(1)
}

pub fn lower_transfers(module: &Module) {
    for primitive in [Primitive::MatrixLoad, Primitive::MatrixStore] {
        for call in primitive.find(module).iter().flat_map(|function| function.calls()) {
            let (b, arguments) = (Builder::before(call), call.args());
            let fragment = Fragment::of(arguments[0]).expect("preparing a program checks it");
            let lane = Primitive::Lane.call(module, &b, Type::int(32), &[]);
            let (piece, addresses) = pieces(&b, fragment, lane, arguments[1], arguments[2]);
            let (bytes, whole) = (piece.int_bits().unwrap_or(32) / 8, Type::int(32).vector(FRAGMENT_WORDS));
            let all = piece.vector(4 * FRAGMENT_WORDS / bytes);
            meet(module, &b);
            let mut loaded = Vec::new();
            for (&address, index) in addresses.iter().zip(0..) {
                match arguments.get(3) {
                    Some(&words) => {
                        _ = b.store_aligned(b.extract_lane(b.reinterpret(words, all), index), address, bytes)
                    }
                    None => loaded.push(b.load_aligned(piece, address, bytes)),
                }
            }
            meet(module, &b);
            if primitive == Primitive::MatrixStore {
                call.erase();
                continue;
            }
            let repeated = loaded.into_iter().cycle().zip(0..4 * FRAGMENT_WORDS / bytes);
            let filled = repeated.fold(all.poison(), |all, (value, index)| b.insert_lane(all, value, index));
            call.replace(b.reinterpret(filled, whole));
        }
    }
}

/// The type of the pieces in which a lane's share lies in memory, and the address of each.
fn pieces(b: &Builder, fragment: Fragment, lane: Value, start: Value, stride: Value) -> (Type, Vec<Value>) {
    let (element, is_across) = (fragment.element, fragment.role == Role::Sum && fragment.is_by_columns);
    let (held_line, count) =
        (if is_across { fragment.size()[1] } else { fragment.line_length() }, per_register(element));
    let (lanes_in_line, registers) = (held_line / count, fragment.distinct_words() * 4 / (count * element.bytes()));
    let address = |line: Value, place: Value| {
        let (ty, wide) = (Type::int(8 * element.bytes()), |value| b.resize(value, Type::int(64), false));
        b.index(ty, b.index(ty, start, b.mul(wide(line), wide(stride))), wide(place))
    };
    let mut addresses = Vec::new();
    for register in 0..registers {
        let line = b.add(b.udiv(lane, word(lanes_in_line)), word(register * LANES / lanes_in_line));
        let place = b.mul(b.urem(lane, word(lanes_in_line)), word(count));
        match is_across {
            true => addresses.extend((0..count).map(|index| address(b.add(place, word(index)), line))),
            false => addresses.push(address(line, place)),
        }
    }
    (Type::int(8 * element.bytes() * if is_across { 1 } else { count }), addresses)
}

/// Call it once the program's own functions are finished.
pub fn lower_products(module: &Module, vector_bytes: u32) {
    let mut written: Vec<(Product, Function)> = Vec::new();
    for call in Primitive::MatrixMultiply.find(module).iter().flat_map(|function| function.calls()) {
        let (b, arguments) = (Builder::before(call), call.args());
        let product = Product::of(&arguments).expect("preparing a program checks it");
        let known = written.iter().find(|(other, _)| *other == product).map(|&(_, function)| function);
        let function = known.unwrap_or_else(|| written.push_mut((product, define(module, product, vector_bytes))).1);
        let operands = [product.left, product.right, product.addend].into_iter().zip(&arguments[5..]);
        let words = operands.flat_map(|(it, &vector)| (0..it.distinct_words()).map(move |index| (vector, index)));
        let words: Vec<Value> = words.map(|(vector, index)| b.extract_lane(vector, index)).collect();
        meet(module, &b);
        let results = spmd::call_for_warp(module, &b, function, &words, product.result.distinct_words());
        call.replace(
            results.into_iter().zip(0..).fold(call.ty().zero(), |all, (it, index)| b.insert_lane(all, it, index)),
        );
    }
}

/// A matrix as numbers in memory, in the order of the registers that held it.
struct Numbers {
    fragment: Fragment,
    ty: Type,
    start: Value,
}

fn define(module: &Module, product: Product, vector_bytes: u32) -> Function {
    let function = module.add_function("multiply", Type::function(Type::void(), &[Type::pointer(0)]));
    function.internalise();
    function.add_attribute(Place::Function, "nounwind", 0);
    let (b, mut next) = (&Builder::at_end(function.append_block()), 0);
    let [left, right, addend, result] = [product.left, product.right, product.addend, product.result].map(|fragment| {
        let words = b.index(Type::int(32).array(LANES.into()), function.param(0), word(next));
        next += fragment.distinct_words();
        (Numbers::for_words(b, fragment, words), words)
    });
    [&left, &right, &addend].into_iter().for_each(|(numbers, words)| numbers.widen(b, *words));
    let (left, right, addend, [rows, columns, terms]) = (left.0, right.0.by_rows(b), addend.0, product.left.shape);
    let row_bytes = columns * left.ty.scalar_bits().unwrap_or(32) / 8;
    let rows_at_once = (SUMS_IN_FLIGHT * vector_bytes / row_bytes).clamp(1, rows);
    for first in (0..rows).step_by(rows_at_once as usize) {
        let block = first..first + rows_at_once;
        let start = |row| if product.saturates { left.ty.vector(columns).zero() } else { addend.row(b, row) };
        let mut sums: Vec<Value> = block.clone().map(start).collect();
        for term in 0..terms {
            let across = right.row(b, term);
            for (row, sum) in block.clone().zip(&mut sums) {
                let factor = b.splat(b.load(left.ty, left.address(b, row, term)), columns);
                *sum = match left.ty.is_float() {
                    true => b.intrinsic("llvm.fmuladd", &[sum.ty()], &[factor, across, *sum]),
                    false => b.add(b.mul(factor, across), *sum),
                };
            }
        }
        for (row, sum) in block.zip(sums) {
            let saturated = || b.intrinsic("llvm.sadd.sat", &[sum.ty()], &[sum, addend.row(b, row)]);
            result.0.set_row(b, row, if product.saturates { saturated() } else { sum });
        }
    }
    result.0.narrow(b, result.1);
    b.ret(None);
    function
}

impl Numbers {
    /// Elements that are numbers as they are stay where they are.
    fn for_words(b: &Builder, fragment: Fragment, words: Value) -> Self {
        let ty = match fragment.element {
            Element::F64 => Type::double(),
            Element::S8 | Element::U8 | Element::S32 => Type::int(32),
            _ => Type::float(),
        };
        let in_place = Self { fragment, ty, start: words };
        if matches!(fragment.element, Element::F32 | Element::S32) { in_place } else { in_place.elsewhere(b, fragment) }
    }

    fn elsewhere(&self, b: &Builder, fragment: Fragment) -> Self {
        let start = b.alloca(self.ty.array((fragment.size()[0] * fragment.size()[1]).into()));
        start.set_alignment(64);
        Self { fragment, ty: self.ty, start }
    }

    /// For each register of the warp, the address of its words and that of its numbers, and the numbers' type.
    fn registers(&self, b: &Builder, words: Value) -> Vec<(Value, Value, Type)> {
        let (element, ty) = (self.fragment.element, self.ty.vector(LANES * per_register(self.fragment.element)));
        let size = element.bytes().div_ceil(4);
        let register = |index| {
            let held = b.index(Type::int(32).array((LANES * size).into()), words, word(index));
            (held, b.index(ty, self.start, word(index)), ty)
        };
        let count = if self.start == words { 0 } else { self.fragment.distinct_words() / size };
        (0..count).map(register).collect()
    }

    fn widen(&self, b: &Builder, words: Value) {
        for (held, place, ty) in self.registers(b, words) {
            let load = |scalar| b.load_aligned(ty.with_scalar(scalar), held, 4);
            let word_vector = ty.with_scalar(Type::int(32));
            let numbers = match self.fragment.element {
                Element::F16 => b.cast(Opcode::LLVMFPExt, load(Type::half()), ty),
                Element::Bf16 => b.shl(b.resize(load(Type::int(16)), word_vector, false), word_vector.const_int(16)),
                Element::Tf32 => b.and(load(Type::int(32)), word_vector.const_int(-1 << 13)),
                // The low words of all lanes come before the high ones.
                Element::F64 => {
                    let halves = b.load_aligned(Type::int(32).vector(2 * LANES), held, 4);
                    b.shuffle(halves, halves, (0..2 * LANES).map(|at| Some(at / 2 + at % 2 * LANES)))
                }
                element => b.resize(load(Type::int(8)), ty, element == Element::S8),
            };
            b.store_aligned(numbers, place, 64);
        }
    }

    fn narrow(&self, b: &Builder, words: Value) {
        for (held, place, ty) in self.registers(b, words) {
            let numbers = b.load_aligned(ty, place, 64);
            let narrowed = if self.fragment.element == Element::F64 {
                let halves = b.reinterpret(numbers, Type::int(32).vector(2 * LANES));
                b.shuffle(halves, halves, (0..2 * LANES).map(|at| Some(at % LANES * 2 + at / LANES)))
            } else {
                b.cast(Opcode::LLVMFPTrunc, numbers, ty.with_scalar(Type::half()))
            };
            b.store_aligned(narrowed, held, 4);
        }
    }

    fn place(&self, row: u32, column: u32) -> u32 {
        let Fragment { role, element, is_by_columns, is_in_ptx_order, .. } = self.fragment;
        let ([rows, columns], count) = (self.fragment.size(), per_register(element));
        if !is_in_ptx_order {
            return if is_by_columns && role != Role::Sum { column * rows + row } else { row * columns + column };
        }
        // Four neighbouring lanes share a line. `index` counts among one lane's elements.
        let run = 4 * count;
        let (lane, index) = match role {
            Role::Left => {
                (row % 8 * 4 + column % run / count, (column / run * rows / 8 + row / 8) * count + column % count)
            }
            Role::Right => (column * 4 + row % run / count, row / run * count + row % count),
            Role::Sum => (row % 8 * 4 + column / 2, row / 8 * 2 + column % 2),
        };
        (index / count * LANES + lane) * count + index % count
    }

    fn address(&self, b: &Builder, row: u32, column: u32) -> Value {
        b.index(self.ty, self.start, word(self.place(row, column)))
    }

    fn has_whole_rows(&self) -> bool {
        (0..self.fragment.size()[1]).all(|column| self.place(0, column) == column)
    }

    fn row(&self, b: &Builder, row: u32) -> Value {
        let columns = self.fragment.size()[1];
        if self.has_whole_rows() {
            return b.load_aligned(self.ty.vector(columns), self.address(b, row, 0), 4);
        }
        let insert = |all, column| b.insert_lane(all, b.load(self.ty, self.address(b, row, column)), column);
        (0..columns).fold(self.ty.vector(columns).poison(), insert)
    }

    fn set_row(&self, b: &Builder, row: u32, numbers: Value) {
        if self.has_whole_rows() {
            b.store_aligned(numbers, self.address(b, row, 0), 4);
        } else {
            let columns = 0..self.fragment.size()[1];
            columns.for_each(|column| _ = b.store(b.extract_lane(numbers, column), self.address(b, row, column)));
        }
    }

    fn by_rows(self, b: &Builder) -> Self {
        if self.has_whole_rows() {
            return self;
        }
        let copy = self.elsewhere(b, Fragment { is_by_columns: false, is_in_ptx_order: false, ..self.fragment });
        (0..self.fragment.size()[0]).for_each(|row| copy.set_row(b, row, self.row(b, row)));
        copy
    }
}
