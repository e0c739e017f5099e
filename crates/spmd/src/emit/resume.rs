//! Calls to the scheduler: the loop in which a region's parked items take their turns, and the pauses of a whole group.

use std::mem::offset_of;

use llvm::{Builder, Function, IntPredicate, Module, Type, Value};
use warp::{Table, Turn, WARP};

use super::frame::Frame;
use super::widen::Widener;
use crate::primitive::SCHEDULER;
use crate::tuning::TURNS_THROUGH_BARRIERS;

fn scheduler(module: &Module) -> Function {
    module.declare(SCHEDULER, Type::function(Type::int(64), &[Type::pointer(0)]))
}

/// Returns from the work-group function if the scheduler's `answer` is that the launch has failed.
fn leave_if_abandoned(b: &Builder, answer: Value, otherwise: llvm::Block) {
    let abandon = b.new_block();
    b.branch(b.icmp(IntPredicate::LLVMIntEQ, answer, answer.ty().const_int(Turn::FINISHED as i64)), otherwise, abandon);
    b.move_to(abandon);
    b.ret(None);
    b.move_to(otherwise);
}

/// A group whose loop polls between barriers parks no item, so now and then it pauses as a whole.
pub struct Pauses {
    turns: Value,
    scheduler: Function,
}

impl Pauses {
    pub fn new(module: &Module, b: &Builder) -> Self {
        let turns = b.alloca(Type::int(32));
        b.store(Type::int(32).zero(), turns);
        Self { turns, scheduler: scheduler(module) }
    }

    pub fn count_turn(&self, b: &Builder) {
        let (word, [pause, done]) = (Type::int(32), [(); 2].map(|()| b.new_block()));
        let turns = b.add(b.load(word, self.turns), word.const_int(1));
        b.store(turns, self.turns);
        let left = b.and(turns, word.const_int(TURNS_THROUGH_BARRIERS - 1));
        b.branch_likely(b.icmp(IntPredicate::LLVMIntNE, left, word.zero()), done, pause);
        b.move_to(pause);
        leave_if_abandoned(b, b.call(self.scheduler, &[Type::pointer(0).zero()]), done);
    }
}

pub struct Parking {
    table: Value,
    scheduler: Function,
}

impl Parking {
    /// Sets the table up, with no item parked. The scheduler leaves it so after each region.
    pub fn new(module: &Module, b: &Builder, frame: &Frame, offset: u64) -> Self {
        let (word, pointer, table) = (Type::int(32), Type::pointer(0), b.offset(frame.scratch, offset as i64));
        let warps = b.udiv(b.add(frame.items(b), word.const_int(WARP as i64 - 1)), word.const_int(WARP as i64));
        let (stops, bytes) = (b.offset(table, offset_of!(Table, stops) as i64), word.const_int(4 * WARP as i64));
        b.intrinsic(
            "llvm.memset",
            &[pointer, word],
            &[stops, Type::int(8).zero(), b.mul(warps, bytes), Type::int(1).zero()],
        );
        b.store(warps, b.offset(table, offset_of!(Table, warps) as i64));
        b.store(word.zero(), b.offset(table, offset_of!(Table, last_parked) as i64));
        Self { table, scheduler: scheduler(module) }
    }

    /// Runs turns until no item is parked. `resumes` are for the places from `first_place` on.
    pub fn run_turns(&self, b: &Builder, resumes: &mut [Widener], first_place: usize) {
        let (word, long) = (Type::int(32), Type::int(64));
        let [ask, stop, done] = [(); 3].map(|()| b.new_block());
        let last_parked = b.load(word, b.offset(self.table, offset_of!(Table, last_parked) as i64));
        b.branch_likely(b.icmp(IntPredicate::LLVMIntEQ, last_parked, word.zero()), done, ask);

        b.move_to(ask);
        let turn = b.call(self.scheduler, &[self.table]);
        let field = |shift: u32| b.resize(b.lshr(turn, long.const_int(shift.into())), word, false);
        let warp = b.and(field(Turn::WARP_SHIFT), word.const_int((1 << (Turn::PLACE_SHIFT - Turn::WARP_SHIFT)) - 1));
        let (lanes, first_item) = (field(0), b.mul(warp, word.const_int(WARP as i64)));
        let places = first_place..first_place + resumes.len();
        let cases: Vec<_> = places.map(|place| (word.const_int(place as i64), b.new_block())).collect();
        b.switch(field(Turn::PLACE_SHIFT), stop, &cases);
        for (resume, &(_, start)) in resumes.iter_mut().zip(&cases) {
            b.move_to(start);
            resume.emit_lanes(first_item, lanes);
            b.jump(ask);
        }

        b.move_to(stop);
        leave_if_abandoned(b, turn, done);
    }
}
