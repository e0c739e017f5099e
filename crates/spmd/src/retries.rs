//! Finds the atomic operations that a kernel spells out as a loop around exchanges, as sums of floats are in OpenCL.
//!
//! Such a loop makes its whole region run item by item. The operation runs in vector code, and a tile's share one exchange.

use llvm::AtomicOp::{self, *};
use llvm::IntPredicate::LLVMIntEQ;
use llvm::Opcode::*;
use llvm::{Block, Builder, Function, Ordering, Type, Value};

use crate::primitive::UNPROMISED_ORDER;

const RELAXED: Ordering = Ordering::LLVMAtomicOrderingMonotonic;

struct Retry {
    swap: Value,
    test: Value,
    /// The phi or the load that gives what the swap expects.
    guess: Value,
    op: AtomicOp,
    operand: Value,
}

/// The order that an exchange needs as part of an update of this type. No lock is a float.
fn ordering(exchange: Value, ty: Type) -> Ordering {
    let is_relaxed = ty.is_float() && exchange.metadata(UNPROMISED_ORDER).is_some();
    match if exchange.is(LLVMAtomicCmpXchg) { exchange.exchange_orderings() } else { [exchange.ordering(); 2] } {
        orderings if is_relaxed || orderings == [RELAXED; 2] => RELAXED,
        _ => Ordering::LLVMAtomicOrderingSequentiallyConsistent,
    }
}

fn bits(value: Value) -> Value {
    if value.is(LLVMBitCast) { bits(value.operand(0)) } else { value }
}

/// Whether a value is a swap's old value, which is its result 0, or its success.
fn is_result(value: Value, swap: Value, index: u32) -> bool {
    value.is(LLVMExtractValue) && value.operand(0) == swap && value.indices() == [index]
}

/// Whether a test is true when a swap succeeds, and only then.
fn is_success(test: Value, swap: Value) -> bool {
    let compares = |place: u32| is_result(test.operand(place), swap, 0) && test.operand(1 - place) == swap.operand(1);
    is_result(test, swap, 1) || test.is(LLVMICmp) && test.int_predicate() == LLVMIntEQ && (0..2).any(compares)
}

/// The operation that an instruction is, if the old value is its operand in this place.
fn atomic_op(update: Value, place: u32) -> Option<AtomicOp> {
    Some(match update.opcode()? {
        LLVMFAdd => LLVMAtomicRMWBinOpFAdd,
        LLVMFSub if place == 0 => LLVMAtomicRMWBinOpFSub,
        LLVMAdd => LLVMAtomicRMWBinOpAdd,
        _ => match update.callee()?.intrinsic_name()?.as_str() {
            "llvm.maxnum" => LLVMAtomicRMWBinOpFMax,
            "llvm.minnum" => LLVMAtomicRMWBinOpFMin,
            _ => return None,
        },
    })
}

impl Retry {
    /// If the block is a loop that does nothing else.
    fn of(block: Block) -> Option<Self> {
        let (branch, instructions) = (block.terminator()?, block.instructions());
        let loops_on_failure =
            branch.is(LLVMBr) && matches!(branch.successors()[..], [exit, again] if again == block && exit != block);
        let swap = instructions.iter().copied().find(|it| loops_on_failure && it.is(LLVMAtomicCmpXchg))?;
        let (address, guess, update) = (swap.operand(0), bits(swap.operand(1)), bits(swap.operand(2)));
        let is_inside = |value: Value| value.opcode().is_some() && value.block() == block;
        let is_fresh = match guess.opcode().filter(|_| is_inside(guess))? {
            LLVMPHI => guess.incoming().iter().all(|&(value, from)| from != block || is_result(bits(value), swap, 0)),
            LLVMLoad => guess.operand(0) == address,
            _ => false,
        };
        let (place, op) = (0..2).find_map(|place| {
            Some((place, atomic_op(update, place).filter(|_| bits(update.operand(place)) == guess)?))
        })?;
        let (operand, test) = (update.operand(1 - place), branch.condition()?);
        let is_part = |&it: &Value| {
            [swap, guess, update, branch].contains(&it)
                || matches!(it.opcode(), Some(LLVMBitCast | LLVMExtractValue | LLVMICmp))
        };
        let is_plain = instructions.iter().all(is_part) && !is_inside(address) && !is_inside(operand);
        let is_word = operand.ty().lanes().is_none() && operand.ty().scalar_bits() <= Some(64);
        (is_fresh && is_plain && is_word && is_success(test, swap)).then_some(Self { swap, test, guess, op, operand })
    }

    fn replace(self) {
        let Self { swap, test, guess, op, operand } = self;
        let (address, first_guesses) = (swap.operand(0), Vec::from_iter(guess.operands().map(bits)));
        let b = Builder::before(if guess.is(LLVMPHI) { guess.next_instruction().unwrap_or(swap) } else { guess });
        b.locate_as(swap);
        let old = b.atomic(op, address, operand, ordering(swap, operand.ty()));
        let results = b.insert_value(swap.ty().poison(), b.reinterpret(old, swap.operand(1).ty()), 0);
        let yes = Type::int(1).const_int(1);
        let results = b.insert_value(results, yes, 1);
        let unused = |it: &Value| it.users().iter().all(|user| user.is(LLVMBitCast) && !user.is_used());
        let as_guessed = b.reinterpret(old, guess.ty());
        let is_read = |it: &Value| it.is(LLVMLoad) && it.operand(0) == address;
        let first_reads = Vec::from_iter(first_guesses.into_iter().filter(is_read));
        test.replace(yes);
        swap.replace(results);
        guess.replace(as_guessed);
        // A volatile read would stay, and keep the warp in lock-step.
        first_reads.into_iter().filter(unused).for_each(|read| {
            read.set_volatile(false);
            read.set_ordering(Ordering::LLVMAtomicOrderingNotAtomic);
        });
    }
}

fn is_exchange(value: Value) -> bool {
    value.is(LLVMAtomicRMW) && value.atomic_op() == LLVMAtomicRMWBinOpXchg
}

/// Another spelling takes the sum out, leaving zero, and puts it back with its term added, until it finds zero there.
/// Done as one addition, it always does.
fn join_exchanges(second: Value) -> Option<()> {
    let sum = Some(bits(second.operand(1))).filter(|it| it.is(LLVMFAdd))?;
    let place = (0..2).find(|&place| is_exchange(bits(sum.operand(place))))?;
    let (first, term, address) = (bits(sum.operand(place)), sum.operand(1 - place), second.operand(0));
    let mut between = std::iter::successors(first.next_instruction(), |it| it.next_instruction());
    let is_next = between.find(|&it| it != sum && !it.is(LLVMBitCast)) == Some(second);
    let is_taken_out = first.operand(0) == address && first.operand(1) == first.ty().zero();
    (is_next && is_taken_out && bits(term) != first && term.ty().lanes().is_none()).then(|| {
        let b = Builder::before(first);
        let term = b.reinterpret(bits(term), term.ty());
        let stricter = if ordering(first, term.ty()) == RELAXED { second } else { first };
        let old = b.atomic(LLVMAtomicRMWBinOpFAdd, address, term, ordering(stricter, term.ty()));
        first.replace(b.reinterpret(old, first.ty()));
        second.replace(second.ty().zero());
    })
}

/// For an optimised item function. Returns whether it found any, whose loops are then left to be folded.
pub fn replace_by_atomics(item: Function) -> bool {
    let retries = item.blocks().into_iter().filter_map(Retry::of).map(Retry::replace).count();
    retries + item.instructions().into_iter().filter(|&it| is_exchange(it)).filter_map(join_exchanges).count() > 0
}
