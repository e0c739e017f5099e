//! Local arrays in which each item goes along a row of its own, as with `tile[x][k]`, are stored by columns.
//!
//! The array is taken as rows of some *pitch*, whatever its type says, and element `row * pitch + column` moves to
//! `column * rows + row`. That is right for any access. Where bounds do not show that an index keeps to one row, the part of it that
//! moves along the row is divided by the pitch; that part is mostly the same for all lanes.

use llvm::IntPredicate::LLVMIntSLT;
use llvm::{Builder, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use spmd::{Bounds, LocalAccess};

use super::array::Array;
use super::sum::Sum;

/// Pairs are parted by one shuffle.
const SHORTEST_PITCH: i64 = 3;
/// Lanes that are at most so many elements apart are reached by wide accesses and shuffles.
const NEAR_ELEMENTS: i64 = 4;
/// What such an access costs, and a load and a store that are further apart, in plain ones. Some of those are transposed four at a time.
const NEAR_COST: f64 = 2.5;
const FAR_COSTS: [f64; 2] = [6.0, 8.0];
/// How many times cheaper the accesses must become. The costs are rough, and take no account of masks.
const LEAST_GAIN: f64 = 1.5;
/// A value within these bounds, times its factor, cannot overflow a word.
const SMALL_PRODUCT: i64 = 1 << 24;

/// An index as `row * pitch + column`.
struct Split {
    row: Vec<(Value, i64)>,
    column: Vec<(Value, i64)>,
    /// The least and the greatest sum of the column's terms.
    bounds: Option<[i64; 2]>,
    /// The type that holds that sum.
    ty: Type,
    /// Whether it has a term that moves by rows.
    is_mixed: bool,
}

impl Split {
    fn of(sum: &Sum, pitch: i64, bounds: &mut Bounds) -> Self {
        let mut reach = |&(value, factor): &(Value, i64)| {
            let [least, most] = bounds.of_word(value)?.map(|it| it * factor);
            (least.abs().max(most.abs()) <= SMALL_PRODUCT).then_some([least.min(most), least.max(most)])
        };
        let (mut row, mut column, mut ty, mut is_mixed) = (Vec::new(), Vec::new(), Type::int(32), false);
        for term @ &(value, factor) in &sum.terms {
            let is_large = factor.abs() >= pitch && reach(term).is_none();
            let rows = if is_large && sum.may_wrap { 0 } else { factor / pitch };
            is_mixed |= is_large && sum.may_wrap;
            if is_large && !sum.may_wrap {
                ty = Type::int(64);
            }
            row.extend((rows != 0).then_some((value, rows)));
            column.extend((factor != rows * pitch).then_some((value, factor - rows * pitch)));
        }
        let bounds =
            column.iter().try_fold([0; 2], |[least, most], term| reach(term).map(|it| [least + it[0], most + it[1]]));
        Self { row, column, bounds, ty: if bounds.is_some() { Type::int(32) } else { ty }, is_mixed }
    }

    /// Where the element that is `constant` further on moves to, as a word and a constant.
    fn moved(&self, b: &Builder, constant: i64, [rows, pitch]: [i64; 2]) -> (Value, i64) {
        let word = Type::int(32);
        let total = |terms: &[(Value, i64)], ty: Type| {
            let product = |&(value, factor): &(Value, i64)| b.mul(b.resize(value, ty, true), ty.const_int(factor));
            terms.iter().map(product).fold(ty.zero(), |sum, term| b.add(sum, term))
        };
        let (row, column) = (total(&self.row, word), total(&self.column, self.ty));
        let place = |row: Value, column: Value| b.add(row, b.mul(column, word.const_int(rows)));
        if let Some([first, last]) = self.bounds.map(|bounds| bounds.map(|it| (it + constant).div_euclid(pitch)))
            && first == last
        {
            return (place(row, column), first + (constant - first * pitch) * rows);
        }
        // Rows that are taken off first leave a dividend that is known not to be negative, if it has bounds.
        let skipped = (self.bounds.map_or(0, |[least, _]| least) + constant).div_euclid(pitch);
        let (along, divisor) = (b.add(column, self.ty.const_int(constant - skipped * pitch)), self.ty.const_int(pitch));
        let quotient = match self.bounds {
            Some(_) => b.binary(Opcode::LLVMUDiv, along, divisor),
            None => {
                let signs = b.resize(b.icmp(LLVMIntSLT, along, self.ty.zero()), self.ty, true);
                b.xor(b.binary(Opcode::LLVMUDiv, b.xor(along, signs), divisor), signs)
            }
        };
        let [more_rows, column] = [quotient, b.sub(along, b.mul(quotient, divisor))].map(|it| b.resize(it, word, true));
        (place(b.add(row, more_rows), column), skipped)
    }
}

/// For lanes that are so many elements apart, if that is known.
fn cost(usage: &LocalAccess, stride: Option<i64>) -> f64 {
    let each = match stride.map(i64::abs) {
        Some(0 | 1) => 1.0,
        Some(..=NEAR_ELEMENTS) => NEAR_COST,
        _ => FAR_COSTS[usize::from(usage.is_store)],
    };
    each * usage.weight as f64
}

/// Returns whether that paid, and was done.
pub fn transpose(module: &Module, array: &Array, uses: &FxHashMap<Value, LocalAccess>) -> bool {
    let (bytes, length, mut bounds) = (array.scalar_bytes, array.bytes / array.scalar_bytes, Bounds::default());
    let Some(sums) = array.accesses.iter().map(|access| Sum::of(access, bytes)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let all =
        || array.accesses.iter().zip(&sums).filter_map(|(access, sum)| Some((uses.get(&access.instruction)?, sum)));
    // What all lanes share costs the same anywhere.
    let used = || all().filter(|(usage, _)| usage.stride != Some(0));
    let stride = |usage: &LocalAccess| usage.stride.map(|it| it / bytes);
    let mut pitches: Vec<i64> = used().filter_map(|(usage, _)| Some(stride(usage)?.abs())).collect();
    pitches.retain(|&pitch| (SHORTEST_PITCH..length).contains(&pitch) && array.rows(pitch * bytes).is_some());
    pitches.sort_unstable();
    pitches.dedup();
    let cost_with = |pitch: i64| {
        let mut moved = |stride: i64, sum: &Sum| {
            (stride % pitch == 0 && !Split::of(sum, pitch, &mut bounds).is_mixed).then_some(stride / pitch)
        };
        (pitch, used().map(|(usage, sum)| cost(usage, stride(usage).and_then(|it| moved(it, sum)))).sum::<f64>())
    };
    let before: f64 = used().map(|(usage, _)| cost(usage, stride(usage))).sum();
    let best = pitches.into_iter().map(cost_with).min_by(|a, b| a.1.total_cmp(&b.1));
    let Some((pitch, _)) = best.filter(|&(_, after)| after * LEAST_GAIN <= before) else { return false };
    let rows = (length + pitch - 1) / pitch;
    let start = array.home(module, rows * pitch * bytes);
    let splits: Vec<Split> = sums.iter().map(|sum| Split::of(sum, pitch, &mut bounds)).collect();
    for ((access, sum), split) in array.accesses.iter().zip(&sums).zip(&splits) {
        access.move_to(bytes, |b, offset| {
            let (index, constant) = split.moved(b, sum.constant + (offset - access.constant) / bytes, [rows, pitch]);
            b.offset(b.index(Type::int(8 * bytes as u32), start, index), constant * bytes)
        });
    }
    true
}
