//! The loops that run a row of groups by [spans](crate::passes::spans).

use llvm::IntPredicate::{LLVMIntEQ, LLVMIntULT};
use llvm::{Builder, Type, Value};

use super::frame::Frame;
use super::tiles::{count, count_if_any};
use super::widen::Widener;
use crate::kernel::{GridStride, Spans};

/// Runs `turn` for `first`, and then for what it returns, while that is below `end`.
fn while_below(b: &Builder, first: Value, end: Value, turn: impl FnOnce(Value) -> Value) {
    let (before, [top, body, done]) = (b.block(), [(); 3].map(|()| b.new_block()));
    b.jump(top);
    b.move_to(top);
    let at = b.phi(first.ty(), &[(first, before)]);
    b.branch(b.icmp(LLVMIntULT, at, end), body, done);
    b.move_to(body);
    let next = turn(at);
    at.add_incoming(next, b.block());
    b.jump(top);
    b.move_to(done);
}

fn run_row(b: &Builder, main: &mut Widener, rest: Option<&mut Widener>, [length, y, z]: [Value; 3]) {
    let (word, step) = (length.ty(), main.tile.row_length());
    let Some(rest) = rest else {
        count(b, word.zero(), length, step, |x| main.emit_tile([x, y, z], length));
        return;
    };
    let rounded = b.and(b.add(length, word.const_int(step as i64 / 2 - 1)), word.const_int(-(step as i64)));
    count_if_any(b, word.zero(), rounded, step, |x| main.emit_tile([x, y, z], length));
    count_if_any(b, rounded, length, rest.tile.row_length(), |x| rest.emit_tile([x, y, z], length));
}

/// Returns from the function if the launch suits the spans. They cover the groups from `group` up to the x id `row_end`.
pub fn run_if_suited<'w>(
    b: &Builder,
    frame: &Frame,
    spans: &Spans,
    (mut phase, mut rest): (Widener<'w>, Option<Widener<'w>>),
    group: [Value; 3],
    row_end: Value,
) {
    let (word, long, [suited, otherwise]) = (Type::int(32), Type::int(64), [(); 2].map(|()| b.new_block()));
    let [width, height, depth] = frame.size;
    let follow_on = b.icmp(LLVMIntEQ, phase.floating(spans.group_items, group), width);
    b.branch(b.and(follow_on, phase.floating(spans.is_suited, group)), suited, otherwise);

    b.move_to(suited);
    let mut wide = |id| b.resize(phase.floating(id, group), long, false);
    let (first, grid_stride) =
        (wide(spans.first), spans.grid_stride.map(|GridStride { step, end }| [step, end].map(wide)));
    let items = b.mul(b.sub(row_end, group[0]), b.resize(width, long, false));
    let least = |x: Value, y: Value| b.intrinsic("llvm.umin", &[long], &[x, y]);
    let mut cover = |from: Value, to: Value| {
        while_below(b, from, to, |start| {
            for phase in std::iter::once(&mut phase).chain(&mut rest) {
                phase.span_start = start;
                phase.emit_floating(group);
            }
            let length = least(phase.bound(0).expect("a span has a length"), b.sub(to, start));
            let mut row = |y, z| run_row(b, &mut phase, rest.as_mut(), [b.resize(length, word, false), y, z]);
            count(b, word.zero(), depth, 1, |z| _ = count(b, word.zero(), height, 1, |y| row(y, z)));
            b.add(start, length)
        });
    };
    match grid_stride {
        None => cover(first, b.add(first, items)),
        Some([step, end]) => while_below(b, first, end, |from| {
            cover(from, least(b.add(from, items), end));
            b.add(from, step)
        }),
    }
    b.ret(None);
    b.move_to(otherwise);
}
