//! The loops that run a region's code for each tile of a group.

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntULE, LLVMIntULT};
use llvm::{Builder, Type, Value};

use super::frame::Frame;
use super::widen::Widener;
use crate::limits::WARP;
use crate::tile::Reason;

/// Runs `body` for `first`, `first + step`… below `end`, and at least once. Returns the branch that goes round.
pub fn count(b: &Builder, first: Value, end: Value, step: usize, body: impl FnOnce(Value)) -> Option<Value> {
    if first.as_int().zip(end.as_int()).is_some_and(|(first, end)| first + step as i64 >= end) {
        body(first);
        return None;
    }
    let (before, top) = (b.block(), b.new_block());
    b.jump(top);
    b.move_to(top);
    let index = b.phi(first.ty(), &[(first, before)]);
    body(index);
    let (next, done) = (b.add(index, first.ty().const_int(step as i64)), b.new_block());
    next.set_no_signed_wrap();
    next.set_no_unsigned_wrap();
    index.add_incoming(next, b.block());
    let latch = b.branch(b.icmp(LLVMIntULT, next, end), top, done);
    b.move_to(done);
    Some(latch)
}

/// As [`count`], but perhaps not at all.
pub fn count_if_any(b: &Builder, first: Value, end: Value, step: usize, body: impl FnOnce(Value)) {
    let (start, done) = (b.new_block(), b.new_block());
    b.branch(b.icmp(LLVMIntULT, first, end), start, done);
    b.move_to(start);
    count(b, first, end, step, body);
    b.jump(done);
    b.move_to(done);
}

fn word(value: usize) -> Value {
    Type::int(32).const_int(value as i64)
}

pub struct Tiles<'a> {
    pub b: &'a Builder,
    pub frame: &'a Frame,
    pub group: [Value; 3],
    /// If given, each row of tiles is run for all groups up to this x id before the next.
    pub row_end: Option<Value>,
    /// Whether LLVM is to unroll these loops whole.
    pub unrolls: bool,
}

impl Tiles<'_> {
    /// Counts along one axis of the group.
    fn along(&self, end: Value, step: usize, body: impl FnOnce(Value)) {
        if let Some(latch) = count(self.b, word(0), end, step, body).filter(|_| self.unrolls) {
            latch.set_loop_property("llvm.loop.unroll.full");
        }
    }

    /// The group's size along a phase's axes.
    fn extents(&self, phase: &Widener) -> [Value; 3] {
        match (phase.tile.reason, phase.tile.flat) {
            (Reason::Uniform, _) => [word(1); 3],
            (_, true) => [self.frame.items(self.b), word(1), word(1)],
            _ => self.frame.size,
        }
    }

    /// The same as far as there is work, once the floating values are known.
    fn busy_extents(&self, phase: &Widener) -> [Value; 3] {
        let (b, extents) = (self.b, self.extents(phase));
        std::array::from_fn(|axis| {
            let Some(bound) = phase.bound(axis) else { return extents[axis] };
            let whole = b.resize(extents[axis], bound.ty(), false);
            b.resize(b.select(b.icmp(LLVMIntULT, bound, whole), bound, whole), Type::int(32), false)
        })
    }

    /// Calls `band` for each `rows` rows of each group, with the ends of the work and the band's y and z.
    fn each_band<const N: usize>(
        &self,
        mut phases: [&mut Widener; N],
        rows: usize,
        band: impl FnOnce([&mut Widener; N], [Value; 3], Value, Value),
    ) {
        let (b, [first, group_y, group_z]) = (self.b, self.group);
        let bands = |ends: [Value; 3], body: Box<dyn FnOnce(Value, Value) + '_>| {
            self.along(ends[2], 1, |z| self.along(ends[1], rows, |y| body(y, z)));
        };
        let Some(row_end) = self.row_end else {
            phases.iter_mut().for_each(|phase| phase.emit_floating(self.group));
            let ends = self.busy_extents(phases[0]);
            return bands(ends, Box::new(|y, z| band(phases, ends, y, z)));
        };
        let whole = self.extents(phases[0]);
        let across_groups = |y, z| {
            count(b, first, row_end, 1, |group_x| {
                phases.iter_mut().for_each(|phase| phase.emit_floating([group_x, group_y, group_z]));
                let [x_end, ..] = self.busy_extents(phases[0]);
                band(phases, [x_end, whole[1], whole[2]], y, z);
            });
        };
        bands(whole, Box::new(across_groups));
    }

    pub fn cover(&self, phase: &mut Widener) {
        let (width, rows) = (self.extents(phase)[0], phase.tile.rows);
        self.each_band([phase], rows, |[phase], ends, y, z| {
            self.along(ends[0], phase.tile.row_length(), |x| phase.emit_tile([x, y, z], width));
        });
    }

    /// Warps cannot be shared out, so `bulk` runs all of a group whose size suits it, and `rest` all of any other.
    pub fn cover_with_either<'w>(&self, bulk: &mut Widener<'w>, rest: &mut Widener<'w>) {
        let (b, [x, y, z]) = (self.b, self.frame.size);
        let mut odd = b.or(b.and(x, word(bulk.tile.row_multiple - 1)), b.and(self.frame.items(b), word(WARP - 1)));
        if bulk.tile.flat {
            let past_power = |extent| b.and(extent, b.sub(extent, word(1)));
            odd = b.or(b.or(odd, past_power(x)), b.select(b.icmp(LLVMIntEQ, z, word(1)), word(0), past_power(y)));
        }
        let [usual, rare, done] = [(); 3].map(|()| b.new_block());
        b.branch_likely(b.icmp(LLVMIntEQ, odd, word(0)), usual, rare);
        for (start, phase) in [(usual, bulk), (rare, rest)] {
            b.move_to(start);
            self.cover(phase);
            b.jump(done);
        }
        b.move_to(done);
    }

    /// `bulk` runs the tiles that the work fills, and `rest` what is left, one row at a time.
    pub fn cover_with_both<'w>(&self, bulk: &mut Widener<'w>, rest: &mut Widener<'w>) {
        let (b, width, rows, length) = (self.b, self.frame.size[0], bulk.tile.rows, bulk.tile.row_length());
        self.each_band([bulk, rest], rows, |[bulk, rest], ends, y, z| {
            // Some item must run, to say which region comes next.
            let [x_end, y_end, _] = ends.map(|end| b.intrinsic("llvm.umax", &[end.ty()], &[end, word(1)]));
            let below = b.add(y, word(rows));
            let is_whole = if rows == 1 { Type::int(1).const_int(1) } else { b.icmp(LLVMIntULE, below, y_end) };
            let filled = b.select(is_whole, b.and(x_end, word(length.wrapping_neg())), word(0));
            count_if_any(b, word(0), filled, length, |x| bulk.emit_tile([x, y, z], width));
            count_if_any(b, filled, x_end, rest.tile.row_length(), |x| match rows {
                1 => rest.emit_tile([x, y, z], width),
                _ => _ = count(b, y, b.select(is_whole, below, y_end), 1, |y| rest.emit_tile([x, y, z], width)),
            });
        });
    }
}
