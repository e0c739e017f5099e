//! A second item function, for the groups that lie away from a grid's edges.
//!
//! Filters and stencils clamp, wrap or test their coordinates at every tap. Once the sizes are folded in, the ranges of the
//! ids show a box of groups in which each of these goes one way. Those groups run a copy of the kernel without them.
//!
//! The box may also keep the ids small. That shows that indices cannot wrap where LLVM has reordered their sums, and so has
//! lost what the source promised; and then all taps are constant distances from one address.

use std::ops::Range;

use llvm::IntPredicate::*;
use llvm::Opcode::*;
use llvm::{Builder, Function, Module, Value};
use rustc_hash::FxHashMap;
use spmd::Primitive;

/// The first group that starts so many items from the edge is taken to lie inside.
const USUAL_HALO: i128 = 8;
/// Small ids are below these, in a plane and in a volume. An index then fits if the plane's rows, or the volume's planes, have
/// up to 64 Ki and 512 Ki elements.
const SMALL_IDS: [[i64; 3]; 2] = [[1 << 20, 1 << 15, 1 << 15], [1 << 20, 1 << 11, 1 << 11]];
/// Two tests may be those of a loop, or for the ends of the grid.
const FEWEST_TESTS: usize = 4;
/// The most turns of a loop over taps.
const MOST_TURNS: u32 = 64;
/// How many operations are looked through.
const DEPTH: u32 = 24;
/// No group's id reaches this, and no value that is followed gets far past it.
const ENDLESS: i128 = 1 << 40;

pub struct Interior {
    pub item: Function,
    /// The ids of its groups, along each axis.
    pub groups: [Range<i64>; 3],
}

/// In the groups of `span`, the low bits of `by_group * group id + by_item * local id + offset` for one of the `offsets`.
#[derive(Clone)]
struct Affine {
    axis: Option<usize>,
    by_group: i128,
    by_item: i128,
    offsets: [i128; 2],
    span: Range<i128>,
}

/// In the groups of its span, an instruction is `value` less `subtrahend`.
struct Decision {
    instruction: Value,
    value: Value,
    subtrahend: i64,
    axis: usize,
    span: Range<i128>,
}

struct Analysis {
    size: [u32; 3],
    /// Along this axis, the local id counts on through many groups.
    joined: Option<usize>,
    /// Along each axis, a group that is taken to lie inside.
    probes: [i128; 3],
    known: FxHashMap<Value, Option<Affine>>,
    /// Operands come before their users.
    decisions: Vec<Decision>,
}

fn overlap(a: &Range<i128>, b: &Range<i128>) -> Range<i128> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// The values of an integer's type. Unsigned ones stop where signed ones do, so that both readings agree.
fn domain(value: Value, is_signed: bool) -> Range<i128> {
    let end = 1 << (value.ty().int_bits().unwrap_or(1).min(64) - 1);
    if is_signed { -end..end } else { 0..end }
}

fn clamp_name(callee: Function) -> Option<&'static str> {
    let name = callee.intrinsic_name()?;
    ["smax", "umax", "smin", "umin", "abs"].into_iter().find(|&known| name.strip_prefix("llvm.") == Some(known))
}

impl Affine {
    fn among(least: i128, most: i128) -> Self {
        Self { axis: None, by_group: 0, by_item: 0, offsets: [least, most], span: 0..ENDLESS }
    }

    fn plus(self, other: Self) -> Option<Self> {
        self.axis.zip(other.axis).is_none_or(|(a, b)| a == b).then(|| Self {
            axis: self.axis.or(other.axis),
            by_group: self.by_group + other.by_group,
            by_item: self.by_item + other.by_item,
            offsets: [0, 1].map(|end| self.offsets[end] + other.offsets[end]),
            span: overlap(&self.span, &other.span),
        })
    }

    fn times(self, factor: i128) -> Self {
        let [a, b] = self.offsets.map(|offset| offset * factor);
        Self { by_group: self.by_group * factor, by_item: self.by_item * factor, offsets: [a.min(b), a.max(b)], ..self }
    }

    fn is_modest(&self) -> bool {
        [self.by_group, self.by_item].iter().chain(&self.offsets).all(|it| it.abs() < ENDLESS)
    }
}

impl Analysis {
    fn of(item: Function, size: [u32; 3], joined: Option<usize>) -> Self {
        Self::around(item, size, joined, size.map(|extent| (USUAL_HALO - 1) / i128::from(extent) + 1))
    }

    fn around(item: Function, size: [u32; 3], joined: Option<usize>, probes: [i128; 3]) -> Self {
        let mut analysis = Self { size, joined, probes, known: FxHashMap::default(), decisions: Vec::new() };
        item.instructions().into_iter().for_each(|instruction| _ = analysis.affine(instruction, DEPTH));
        analysis
    }

    fn affine(&mut self, value: Value, depth: u32) -> Option<Affine> {
        if !self.known.contains_key(&value) {
            let depth = depth.checked_sub(1).filter(|_| value.ty().int_bits().is_some_and(|bits| bits <= 64))?;
            let found = self.find(value, depth).filter(Affine::is_modest);
            self.known.insert(value, found);
        }
        self.known[&value].clone()
    }

    fn find(&mut self, value: Value, depth: u32) -> Option<Affine> {
        if let Some(constant) = value.as_int() {
            return Some(Affine::among(constant.into(), constant.into()));
        }
        let opcode = value.opcode()?;
        let constant = || value.operand(1).as_int().map(i128::from);
        let mut operand = |position: u32| self.affine(value.operand(position), depth);
        match opcode {
            LLVMAdd => operand(0)?.plus(operand(1)?),
            LLVMOr if value.is_disjoint() => operand(0)?.plus(operand(1)?),
            LLVMSub => operand(0)?.plus(operand(1)?.times(-1)),
            LLVMMul => Some(operand(0)?.times(constant()?)),
            LLVMShl => Some(operand(0)?.times(1 << constant().filter(|by| (0..32).contains(by))?)),
            LLVMTrunc | LLVMFreeze => operand(0),
            LLVMSExt | LLVMZExt => {
                let narrow = operand(0)?;
                self.within(&narrow, domain(value.operand(0), opcode == LLVMSExt))
            }
            LLVMPHI => spmd::counter(value, MOST_TURNS).map(|[a, b]| Affine::among(a.min(b).into(), a.max(b).into())),
            LLVMICmp => {
                let (left, limit) = (operand(0)?, constant()?);
                self.compare(value, &left, limit)
            }
            LLVMURem | LLVMSRem => {
                let (dividend, modulus) = (operand(0)?, constant().filter(|&it| it > 0)?);
                self.wrap(value, &dividend, modulus)
            }
            // LLVM's spelling of a remainder by a power of two, perhaps after it has been scaled.
            LLVMAnd => {
                let (dividend, mask) = (operand(0)?, constant().filter(|&it| it > 0)?);
                let (unit, modulus) = (mask & -mask, mask + (mask & -mask));
                let [least, most] = dividend.offsets;
                let is_scaled = [dividend.by_group, dividend.by_item, least].iter().all(|it| it % unit == 0);
                let is_remainder = modulus.count_ones() == 1 && is_scaled && (unit == 1 || least == most);
                self.wrap(value, &dividend, Some(modulus).filter(|_| is_remainder)?)
            }
            LLVMCall => self.call(value, depth),
            _ => None,
        }
    }

    fn call(&mut self, call: Value, depth: u32) -> Option<Affine> {
        let (callee, zero) = (call.callee()?, Affine::among(0, 0));
        let axis = || call.operand(0).as_int().map(|axis| axis as usize);
        match Primitive::of(callee) {
            Some(Primitive::NarrowGroupId) => return Some(Affine { axis: Some(axis()?), by_group: 1, ..zero }),
            Some(Primitive::LocalId) => return Some(Affine { axis: Some(axis()?), by_item: 1, ..zero }),
            _ => {}
        }
        let name = clamp_name(callee)?;
        let limit = if name == "abs" { 0 } else { i128::from(call.operand(1).as_int()?) };
        let all = Some(domain(call, !name.starts_with('u'))).filter(|all| all.contains(&limit))?;
        let untouched = if name.ends_with("min") { all.start..limit + 1 } else { limit..all.end };
        let operand = self.affine(call.operand(0), depth)?;
        self.decide(call, self.within(&operand, untouched)?, call.operand(0), 0)
    }

    /// Notes its outcome, which is no number.
    fn compare(&mut self, test: Value, left: &Affine, limit: i128) -> Option<Affine> {
        let (predicate, operand) = (test.int_predicate(), test.operand(0));
        let is_signed = !matches!(predicate, LLVMIntULT | LLVMIntULE | LLVMIntUGT | LLVMIntUGE);
        let all = Some(domain(operand, is_signed)).filter(|all| all.contains(&limit))?;
        let (below, above) = match predicate {
            LLVMIntEQ | LLVMIntNE => (limit, limit + 1),
            LLVMIntSLT | LLVMIntULT | LLVMIntSGE | LLVMIntUGE => (limit, limit),
            _ => (limit + 1, limit + 1),
        };
        let on_side = |side: Range<i128>| Some((side.start as i64, self.within(left, side)?));
        let (sample, narrowed) = on_side(all.start..below).or_else(|| on_side(above..all.end))?;
        let outcome = Builder::before(test).icmp(predicate, operand.ty().const_int(sample), test.operand(1));
        self.decide(test, narrowed, outcome, 0).and(None)
    }

    /// The remainder of a plain id is a place in a row, and no wrap at an edge.
    fn wrap(&mut self, remainder: Value, dividend: &Affine, modulus: i128) -> Option<Affine> {
        let [least, _] = self.extent(dividend).filter(|_| dividend.offsets != [0, 0])?;
        let start = (dividend.by_group * self.probes[dividend.axis?] + least).div_euclid(modulus) * modulus;
        let narrowed = self.within(dividend, overlap(&(start..start + modulus), &domain(remainder, false)))?;
        self.decide(remainder, narrowed, remainder.operand(0), start as i64)?.plus(Affine::among(-start, -start))
    }

    fn decide(&mut self, instruction: Value, found: Affine, value: Value, subtrahend: i64) -> Option<Affine> {
        let axis = found.axis.filter(|_| found.span.end - found.span.start > 1)?;
        self.decisions.push(Decision { instruction, value, subtrahend, axis, span: found.span.clone() });
        Some(found)
    }

    /// The least and the most that a value lies above its multiple of the id of the item's own group.
    fn extent(&self, &Affine { axis, by_group, by_item, offsets: [least, most], .. }: &Affine) -> Option<[i128; 2]> {
        let size = axis.map_or(1, |axis| i128::from(self.size[axis]));
        let across = by_item * (size - 1);
        (axis.is_none() || axis != self.joined || by_group == by_item * size)
            .then_some([least + across.min(0), most + across.max(0)])
    }

    /// The same value, in the groups in which it always lies among `values`, if the probe is one of them.
    fn within(&self, value: &Affine, values: Range<i128>) -> Option<Affine> {
        let [least, most] = self.extent(value)?;
        // The multiple of the group's id must lie from one of these to the other.
        let (low, high) = (values.start - least, values.end - 1 - most);
        let (step, low, high) =
            if value.by_group < 0 { (-value.by_group, -high, -low) } else { (value.by_group, low, high) };
        let span = match step {
            0 => (low <= 0 && high >= 0).then(|| value.span.clone())?,
            _ => overlap(&value.span, &(-(-low).div_euclid(step)..high.div_euclid(step) + 1)),
        };
        value.axis.is_none_or(|axis| span.contains(&self.probes[axis])).then_some(Affine { span, ..value.clone() })
    }

    fn has_lower_edge(&self) -> bool {
        self.decisions.iter().any(|decision| decision.span.start > 0)
    }

    /// Takes the decisions, and returns the groups for which they hold.
    fn apply(self) -> [Range<i64>; 3] {
        for &Decision { instruction, value, subtrahend, .. } in self.decisions.iter().rev() {
            instruction.replace(Builder::before(instruction).sub(value, value.ty().const_int(subtrahend)));
        }
        [0, 1, 2].map(|axis| {
            let spans = self.decisions.iter().filter(|it| it.axis == axis).map(|it| &it.span);
            let all = spans.fold(0..ENDLESS, |all, span| overlap(&all, span));
            all.start as i64..all.end as i64
        })
    }
}

/// Each call for a group's id, and its axis.
pub fn group_ids(item: Function) -> impl Iterator<Item = (Value, usize)> {
    let is_id = |call: &Value| call.callee().and_then(Primitive::of) == Some(Primitive::NarrowGroupId);
    item.instructions().into_iter().filter(is_id).filter_map(|call| Some((call, call.operand(0).as_int()? as usize)))
}

/// How many groups along each axis have small ids, if the kernel has rows, and taps whose indices may wrap.
fn small_groups(item: Function, size: [u32; 3]) -> Option<[i64; 3]> {
    let is_tap = |sum: Value| sum.is(LLVMAdd) && sum.operand(1).is_constant() && !sum.has_no_signed_wrap();
    let taps = item.instructions().into_iter().filter(|it| it.is(LLVMSExt) && is_tap(it.operand(0))).count();
    let last_axis = group_ids(item).map(|(_, axis)| axis).max().filter(|_| taps > 1)?;
    let ends = SMALL_IDS.get(last_axis.checked_sub(1)?)?;
    Some([0, 1, 2].map(|axis| ends[axis] / i64::from(size[axis])))
}

/// Whether it tests, clamps or wraps as often as a stencil does.
pub fn has_many_tests(item: Function) -> bool {
    let is_test = |it: &Value| {
        [LLVMICmp, LLVMURem, LLVMSRem].into_iter().any(|opcode| it.is(opcode))
            || it.callee().and_then(clamp_name).is_some()
    };
    item.instructions().into_iter().filter(is_test).count() >= FEWEST_TESTS
}

/// Whether a kernel may have an interior once its arguments are folded in.
pub fn is_likely(item: Function, size: [u32; 3]) -> bool {
    let has_rows = group_ids(item).any(|(_, axis)| axis > 0);
    has_rows && (has_many_tests(item) || small_groups(item, size).is_some())
        || Analysis::of(item, size, None).has_lower_edge()
}

impl Interior {
    /// For a normalised item function whose groups have this size, and may be `joined` along an axis. The copy is left to be
    /// normalised. A kernel that only tests for the grid's end has none, since that test costs little.
    pub fn of(module: &Module, item: Function, size: [u32; 3], joined: Option<usize>) -> Option<Self> {
        let small = small_groups(item, size);
        if small.is_none() && !Analysis::of(item, size, joined).has_lower_edge() {
            return None;
        }
        let copy = item.duplicate();
        let mut groups = Analysis::of(copy, size, joined).apply();
        for ((call, axis), ends) in group_ids(copy).zip(small.into_iter().cycle()) {
            groups[axis].end = groups[axis].end.min(ends[axis]);
            let id = Primitive::NarrowGroupId.declare(module, Some(ends[axis] as u64));
            call.replace(Builder::before(call).call(id, &call.args()));
        }
        Some(Self { item: copy, groups })
    }

    /// The same for groups of one item, in a grid of this size. Unless it `has_sides`, it reaches the ends of all axes but the last.
    pub fn of_items(item: Function, grid: [u32; 3], has_sides: bool) -> Self {
        let (copy, sizes) = (item.duplicate(), grid.map(i128::from));
        let mut analysis = Analysis::around(copy, [1; 3], None, sizes.map(|size| size / 2));
        let last_axis = grid.iter().rposition(|&size| size > 1);
        analysis.decisions.retain(|&Decision { axis, ref span, .. }| {
            let length = span.end.min(sizes[axis]) - span.start;
            length == sizes[axis] || 2 * length > sizes[axis] && (has_sides || Some(axis) == last_axis)
        });
        let mut groups = analysis.apply();
        groups.iter_mut().zip(grid).for_each(|(span, size)| span.end = span.end.min(size.into()));
        Self { item: copy, groups }
    }
}
