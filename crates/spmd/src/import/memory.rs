//! Addresses, accesses and block copies.

use llvm::{AtomicOp, IntPredicate, Opcode, Ordering, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::provenance::{Provenance, is_invariant};
use super::{Importer, Scalars, flat};
use crate::ir::{Access, End, Extension, Flags, Id, Inst, Op, Space};
use crate::primitive::{FOR_LLVM_ONLY, JOURNALLED};
use crate::tuning::UNROLLED_COPY_WORDS;

impl Importer {
    pub(super) fn memory(&mut self, instruction: Value, operands: &[Value]) -> Option<Scalars> {
        use Opcode::*;
        let ty = instruction.ty();
        Some(match instruction.opcode()? {
            LLVMAlloca => {
                let bytes = self.layout.size(instruction.allocated_type()) * operands[0].as_int()? as u64;
                smallvec![self.out().push(Op::Alloca { bytes, align: instruction.alignment() }, flat(ty), &[])]
            }
            LLVMGetElementPtr if ty.is_pointer() => smallvec![self.address(instruction)],
            LLVMLoad if let Some(word) = indivisible(instruction, ty) => {
                let (access, pointer) = (self.access(instruction, operands[0]), self.scalar(operands[0]));
                let whole = self.load(word, access, pointer);
                self.bit_cast(&[whole], word, ty)
            }
            LLVMStore if let Some(word) = indivisible(instruction, operands[0].ty()) => {
                let (access, pointer) = (self.access(instruction, operands[1]), self.scalar(operands[1]));
                let scalars = self.scalars(operands[0]);
                let whole = self.bit_cast(&scalars, operands[0].ty(), word)[0];
                self.out().store(access, pointer, whole);
                Scalars::new()
            }
            LLVMLoad => {
                let fields = self.fields(instruction, ty, operands[0]);
                let loaded = fields.into_iter().map(|(ty, access, pointer)| self.load(ty, access, pointer)).collect();
                self.keep_order(instruction);
                loaded
            }
            LLVMStore if instruction.ordering() == Ordering::LLVMAtomicOrderingSequentiallyConsistent => {
                self.each(
                    &Op::Atomic(AtomicOp::LLVMAtomicRMWBinOpXchg, self.access_to(operands[1])),
                    operands[0].ty(),
                    &[operands[1], operands[0]],
                );
                Scalars::new()
            }
            LLVMStore => {
                self.keep_order(instruction);
                let fields = self.fields(instruction, operands[0].ty(), operands[1]);
                for ((ty, access, pointer), value) in fields.into_iter().zip(self.scalars(operands[0])) {
                    let value = self.out().cast(LLVMZExt, value, stored_type(ty));
                    self.out().store(access, pointer, value);
                }
                Scalars::new()
            }
            LLVMAtomicRMW if instruction.metadata(JOURNALLED).is_some() => {
                let access = Access { is_relaxed: true, is_journalled: true, ..Access::plain(Space::Global, 1) };
                let (journal, index) = (operands[0].operand(0), operands[0].operand(1));
                self.each(&Op::Atomic(instruction.atomic_op(), access), ty, &[journal, operands[1], index])
            }
            LLVMAtomicRMW if ty.lanes().is_none() => {
                let is_relaxed = instruction.ordering() == Ordering::LLVMAtomicOrderingMonotonic;
                let access = Access { is_relaxed, ..self.access_to(operands[0]) };
                self.each(&Op::Atomic(instruction.atomic_op(), access), ty, operands)
            }
            LLVMAtomicCmpXchg => {
                let old = self.each(&Op::CompareExchange(self.access_to(operands[0])), operands[1].ty(), operands)[0];
                let expected = self.scalar(operands[1]);
                smallvec![old, self.out().compare(IntPredicate::LLVMIntEQ, old, expected)]
            }
            LLVMFence if instruction.metadata(FOR_LLVM_ONLY).is_some() => Scalars::new(),
            LLVMFence => {
                self.out().push(Op::Fence(instruction.ordering()), ty, &[]);
                Scalars::new()
            }
            _ => return None,
        })
    }

    /// An access that acquires or releases becomes a plain one and a fence, which costs nothing where memory is strongly ordered.
    fn keep_order(&mut self, access: Value) {
        if access.ordering() as u32 >= Ordering::LLVMAtomicOrderingAcquire as u32 {
            self.out().push(Op::Fence(Ordering::LLVMAtomicOrderingAcquireRelease), Type::void(), &[]);
        }
    }

    /// Keeps 32-bit indices narrow, which is what lets neighbouring lanes be seen as neighbouring addresses.
    fn address(&mut self, instruction: Value) -> Id {
        let (mut constant, terms) = instruction.address_terms();
        let mut pointer = self.scalar(instruction.operand(0));
        let is_small = Provenance::of(instruction).is_in_group();
        // Constants go outermost, where neighbouring accesses are recognised by them.
        if let Op::Index { scale: 1, .. } = self.func[pointer].op
            && self.func[pointer].block.is_some()
            && let Some(bytes) = self.func.as_int(self.func[pointer].args[1])
        {
            (pointer, constant) = (self.func[pointer].args[0], constant.wrapping_add(bytes));
        }
        for (source, mut scale) in terms {
            let mut index = self.scalar(source);
            if let Op::Binary(Opcode::LLVMShl, _) = self.func[index].op
                && self.func[index].ty == Type::int(64)
                && let Some(by @ 0..32) = self.func.as_int(self.func[index].args[1])
            {
                (index, scale) = (self.func[index].args[0], scale.wrapping_shl(by as u32));
            }
            let (index, extension) = self.narrowed(index, source, is_small);
            let mut summands = SmallVec::new();
            constant = constant.wrapping_add(self.split_sum(index, extension, 3, &mut summands).wrapping_mul(scale));
            if self.splits_all_sums {
                summands.sort_by_key(|&summand| (self.func[summand].block.is_some(), summand));
            }
            for summand in summands {
                pointer = self.shared(Op::Index { scale, extension }, Type::pointer(0), [pointer, summand]);
            }
        }
        self.out().offset(pointer, constant)
    }

    /// An index as 32 bits, if it was extended from those or fewer, and otherwise as 64. `source` is what it came from.
    fn narrowed(&mut self, index: Id, source: Value, is_small: bool) -> (Id, Extension) {
        let index = self.out().resize(index, Type::int(64), true);
        let (&Op::Cast(cast @ (Opcode::LLVMSExt | Opcode::LLVMZExt)), &[narrow]) =
            (&self.func[index].op, &self.func[index].args[..])
        else {
            return (index, Extension::Signed);
        };
        let is_signed = cast == Opcode::LLVMSExt;
        let extension = match self.func[narrow].ty.int_bits() {
            Some(33..) | None => return (index, Extension::Signed),
            Some(bits) if bits < 32 => Extension::Small,
            _ if is_small => Extension::Small,
            _ if is_signed || source.is(Opcode::LLVMZExt) && source.is_non_negative() => Extension::Signed,
            _ => Extension::Unsigned,
        };
        (self.out().resize(narrow, Type::int(32), is_signed), extension)
    }

    /// Takes the small constants out of a sum that does not overflow, so that neighbouring accesses share an address.
    /// Returns their total, and adds the rest to `summands`, which stay apart since their own sum might overflow.
    fn split_sum(&self, index: Id, extension: Extension, depth: u32, summands: &mut SmallVec<[Id; 2]>) -> i64 {
        let small = |id: Id| self.func.as_int(id).filter(|it| it.unsigned_abs() < 1 << 20 && extension.is_signed());
        if let Some(constant) = small(index) {
            return constant;
        }
        let Inst { op, args, .. } = &self.func[index];
        let is_exact_sum = matches!(op, Op::Binary(Opcode::LLVMAdd, Flags { no_signed_wrap: true, .. }));
        if depth == 0 || !is_exact_sum || !extension.is_signed() {
            summands.push(index);
            return 0;
        }
        let before = summands.len();
        let total = args.iter().map(|&arg| self.split_sum(arg, extension, depth - 1, summands)).sum();
        if summands[before..] == args[..] && !self.splits_all_sums {
            summands.truncate(before);
            summands.push(index);
        }
        total
    }

    /// The current block's one instruction with this meaning.
    fn shared(&mut self, op: Op, ty: Type, args: [Id; 2]) -> Id {
        let known = self.addresses.get(&(self.block, args)).copied().filter(|&id| self.func[id].op == op);
        let id = known.unwrap_or_else(|| self.out().push(op, ty, &args));
        self.addresses.insert((self.block, args), id);
        id
    }

    /// How memory is touched through a pointer. It trusts no alignment: programs cast pointers to those of vectors
    /// freely.
    fn access_to(&self, pointer: Value) -> Access {
        let provenance = Provenance::of(pointer);
        let space = provenance.space();
        let locals = if self.tracks_locals || space == Space::Owned { provenance.locals() } else { 0 };
        Access { locals, ..Access::plain(space, 1) }
    }

    pub(super) fn access(&self, instruction: Value, pointer: Value) -> Access {
        let polled = instruction.is_volatile() || instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic;
        if instruction.is(Opcode::LLVMLoad) && !polled && is_invariant(instruction, pointer) {
            return Access::plain(Space::Invariant, 1);
        }
        Access { polled, ..self.access_to(pointer) }
    }

    /// The type, access and address of each scalar that a load or store touches.
    fn fields(&mut self, instruction: Value, ty: Type, pointer: Value) -> Vec<(Type, Access, Id)> {
        let (access, start) = (self.access(instruction, pointer), self.scalar(pointer));
        let mut offsets = SmallVec::new();
        self.flatten(ty, 0, &mut offsets);
        let field = |(ty, offset): (Type, u64)| {
            // No more than its own size, or LLVM would join it with its neighbours in an aligned move.
            let bytes = ty.scalar_bits().unwrap_or(64).div_ceil(8);
            let align = 1 << (u64::from(instruction.alignment() | bytes) | offset).trailing_zeros();
            (ty, Access { align, ..access }, self.out().offset(start, offset as i64))
        };
        offsets.into_iter().map(field).collect()
    }

    fn flatten(&self, ty: Type, offset: u64, fields: &mut SmallVec<[(Type, u64); 4]>) {
        match ty.member_count() {
            Some(count) => {
                (0..count as u32).for_each(|i| self.flatten(ty.member(i), offset + self.layout.offset(ty, i), fields));
            }
            None => fields.push((flat(ty), offset)),
        }
    }

    fn load(&mut self, ty: Type, access: Access, pointer: Id) -> Id {
        let stored = self.out().push(Op::Load(access), stored_type(ty), &[pointer]);
        self.out().cast(Opcode::LLVMTrunc, stored, ty)
    }

    /// Turns a `memcpy` or `memset` of known length into word accesses, which widen and keep a private array from
    /// escaping.
    pub(super) fn block_operation(&mut self, call: Value, copies: bool) -> Option<()> {
        let args = call.args();
        let bytes = args[2].as_int()?;
        let align = |index| call.argument_alignment(index).unwrap_or(1);
        let common = if copies { align(0).min(align(1)) } else { align(0) };
        let size = 1i64 << (bytes | i64::from(common) | 4).trailing_zeros();
        let (word, count) = (Type::int(8 * size as u32), bytes / size);
        let access = |pointer: Value| Access { align: size as u32, ..self.access_to(pointer) };
        let (writes, reads) = (access(args[0]), copies.then(|| access(args[1])));
        let (to, mut from) = (self.scalar(args[0]), self.scalar(args[1]));
        if !copies {
            let byte = self.out().resize(from, word, false);
            from = self.out().binary_const(Opcode::LLVMMul, byte, 0x0101_0101);
        }
        let read = |this: &mut Self, index: Id| {
            let Some(reads) = reads else { return from };
            let source = this.out().index(from, index, size);
            this.load(word, reads, source)
        };
        let write = |this: &mut Self, index: Id, value: Id| {
            let target = this.out().index(to, index, size);
            this.out().store(writes, target, value);
        };
        let long = Type::int(64);
        if count <= UNROLLED_COPY_WORDS {
            let indices: Vec<Id> = (0..count).map(|index| self.func.int(long, index)).collect();
            let words: Vec<Id> = indices.iter().map(|&index| read(self, index)).collect();
            indices.into_iter().zip(words).for_each(|(index, value)| write(self, index, value));
            return Some(());
        }
        let (body, done, zero) = (self.func.new_block(), self.func.new_block(), self.func.int(long, 0));
        self.func.finish(self.block, End::Jump(body));
        self.block = body;
        let index = self.out().push(Op::Phi, long, &[zero]);
        let value = read(self, index);
        write(self, index, value);
        let next = self.out().binary_const(Opcode::LLVMAdd, index, 1);
        let more = self.out().compare_const(IntPredicate::LLVMIntULT, next, count);
        self.func[index].args.push(next);
        self.func.finish(body, End::Branch(more, body, done));
        self.block = done;
        Some(())
    }
}

/// The integer as which a volatile vector is accessed, if a GPU would access it in one piece: programs keep a flag and its
/// data together in one.
fn indivisible(access: Value, ty: Type) -> Option<Type> {
    let element = ty.scalar().scalar_bits().filter(|&bits| bits >= 8 && !ty.scalar().is_pointer())?;
    let bits = ty.lanes()? * element;
    (access.is_volatile() && bits.is_power_of_two() && bits <= 128).then(|| Type::int(bits))
}

/// A `bool` takes a byte in memory.
fn stored_type(ty: Type) -> Type {
    if ty.int_bits() == Some(1) { Type::int(8) } else { ty }
}
