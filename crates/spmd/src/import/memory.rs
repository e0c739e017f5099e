//! Addresses, accesses and block copies.

use llvm::{AtomicOp, IntPredicate, Opcode, Ordering, Place, Type, Value, ValueKind};
use smallvec::{SmallVec, smallvec};

use super::{Importer, Scalars, flat};
use crate::ir::{Access, End, Flags, Id, Inst, Op, Space};
use crate::tuning::UNROLLED_COPY_WORDS;

const GLOBAL_SPACE: u32 = 1;
const CONSTANT_SPACE: u32 = 2;
const LOCAL_SPACE: u32 = 3;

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
            LLVMLoad => {
                let fields = self.fields(instruction, ty, operands[0]);
                let loaded = fields.into_iter().map(|(ty, access, pointer)| self.load(ty, access, pointer)).collect();
                self.keep_order(instruction);
                loaded
            }
            LLVMStore if instruction.ordering() == Ordering::LLVMAtomicOrderingSequentiallyConsistent => {
                self.each(
                    &Op::Atomic(AtomicOp::LLVMAtomicRMWBinOpXchg, space(operands[1])),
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
            LLVMAtomicRMW if ty.lanes().is_none() => {
                self.each(&Op::Atomic(instruction.atomic_op(), space(operands[0])), ty, operands)
            }
            LLVMAtomicCmpXchg => {
                let old = self.each(&Op::CompareExchange(space(operands[0])), operands[1].ty(), operands)[0];
                let expected = self.scalar(operands[1]);
                smallvec![old, self.out().compare(IntPredicate::LLVMIntEQ, old, expected)]
            }
            LLVMFence => {
                self.out().push(Op::Fence(instruction.ordering()), ty, &[]);
                Scalars::new()
            }
            _ => return None,
        })
    }

    /// On x86 a plain access acquires or releases, so long as the compiler moves nothing past it.
    fn keep_order(&mut self, access: Value) {
        if access.ordering() as u32 >= Ordering::LLVMAtomicOrderingAcquire as u32 {
            self.out().push(Op::Fence(Ordering::LLVMAtomicOrderingAcquireRelease), Type::void(), &[]);
        }
    }

    /// Keeps 32-bit indices narrow, which is what lets neighbouring lanes be seen as neighbouring addresses.
    fn address(&mut self, instruction: Value) -> Id {
        let (mut constant, terms) = instruction.address_terms();
        let mut pointer = self.scalar(instruction.operand(0));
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
            let index = self.out().resize(index, Type::int(64), true);
            let (index, signed) = match (&self.func[index].op, &self.func[index].args[..]) {
                (&Op::Cast(cast @ (Opcode::LLVMSExt | Opcode::LLVMZExt)), &[narrow]) if self.narrow => {
                    let signed = cast == Opcode::LLVMSExt;
                    let fits = self.func[narrow].ty.int_bits() < Some(32);
                    let positive = source.is(Opcode::LLVMZExt) && source.is_non_negative();
                    match self.func[narrow].ty.int_bits() {
                        Some(..=32) => (self.out().resize(narrow, Type::int(32), signed), signed || fits || positive),
                        _ => (index, true),
                    }
                }
                _ => (index, true),
            };
            let (index, addend) = if signed && self.narrow { self.without_addend(index, 3) } else { (index, 0) };
            constant = constant.wrapping_add(addend.wrapping_mul(scale));
            pointer = self.shared(Op::Index { scale, signed }, Type::pointer(0), [pointer, index]);
        }
        self.out().offset(pointer, constant)
    }

    /// Takes a small constant out of a sum that does not overflow, so that neighbouring accesses share an address.
    fn without_addend(&mut self, index: Id, depth: u32) -> (Id, i64) {
        let Inst { op, ty, args, .. } = self.func[index].clone();
        if depth == 0 || !matches!(op, Op::Binary(Opcode::LLVMAdd, Flags { no_signed_wrap: true, .. })) {
            return (index, 0);
        }
        let (a, from_a) = self.without_addend(args[0], depth - 1);
        if let Some(addend) = self.func.as_int(args[1]).filter(|addend| addend.unsigned_abs() < 1 << 20) {
            return (a, from_a + addend);
        }
        let (b, from_b) = self.without_addend(args[1], depth - 1);
        let flags = Flags { no_signed_wrap: true, ..Flags::default() };
        (self.shared(Op::Binary(Opcode::LLVMAdd, flags), ty, [a.min(b), a.max(b)]), from_a + from_b)
    }

    /// The current block's one instruction with this meaning.
    fn shared(&mut self, op: Op, ty: Type, args: [Id; 2]) -> Id {
        let known = self.addresses.get(&(self.block, args)).copied().filter(|&id| self.func[id].op == op);
        let id = known.unwrap_or_else(|| self.out().push(op, ty, &args));
        self.addresses.insert((self.block, args), id);
        id
    }

    /// How a load or store touches memory. It trusts no alignment: programs cast pointers to those of vectors freely.
    pub(super) fn access(instruction: Value, pointer: Value) -> Access {
        let polled = instruction.is_volatile() || instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic;
        let invariant = instruction.is(Opcode::LLVMLoad) && !polled && is_invariant(instruction, pointer);
        Access { space: if invariant { Space::Invariant } else { space(pointer) }, align: 1, polled }
    }

    /// The type, access and address of each scalar that a load or store touches.
    fn fields(&mut self, instruction: Value, ty: Type, pointer: Value) -> Vec<(Type, Access, Id)> {
        let (access, start) = (Self::access(instruction, pointer), self.scalar(pointer));
        let mut offsets = SmallVec::new();
        self.flatten(ty, 0, &mut offsets);
        let field = |(ty, offset): (Type, u64)| {
            let align = 1 << (u64::from(instruction.alignment()) | offset).trailing_zeros();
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
        let access = |pointer: Value| Access { space: space(pointer), align: size as u32, polled: false };
        let (to, mut from) = (self.scalar(args[0]), self.scalar(args[1]));
        if !copies {
            let byte = self.out().resize(from, word, false);
            from = self.out().binary_const(Opcode::LLVMMul, byte, 0x0101_0101);
        }
        let read = |this: &mut Self, index: Id| {
            if !copies {
                return from;
            }
            let source = this.out().index(from, index, size);
            this.load(word, access(args[1]), source)
        };
        let write = |this: &mut Self, index: Id, value: Id| {
            let target = this.out().index(to, index, size);
            this.out().store(access(args[0]), target, value);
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

/// A `bool` takes a byte in memory.
fn stored_type(ty: Type) -> Type {
    if ty.int_bits() == Some(1) { Type::int(8) } else { ty }
}

/// The space of all the objects that `pointer` may point into, if they share one.
fn space(pointer: Value) -> Space {
    let (mut seen, mut work, mut found) = (Vec::new(), vec![pointer], None);
    while let Some(pointer) = work.pop() {
        let space = match (pointer.ty().address_space(), pointer.opcode().or(pointer.const_opcode())) {
            _ if seen.contains(&pointer) => continue,
            (Some(LOCAL_SPACE), _) => Space::Owned,
            (Some(GLOBAL_SPACE | CONSTANT_SPACE), _) => Space::Global,
            (_, Some(opcode)) if seen.len() < 64 => {
                match opcode {
                    Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast => work.push(pointer.operand(0)),
                    Opcode::LLVMPHI => work.extend(pointer.operands()),
                    Opcode::LLVMSelect => work.extend(pointer.operands().skip(1)),
                    _ => return Space::Unknown,
                }
                seen.push(pointer);
                continue;
            }
            _ => return Space::Unknown,
        };
        if *found.get_or_insert(space) != space {
            return Space::Unknown;
        }
    }
    found.unwrap_or(Space::Unknown)
}

/// Whether a load is marked invariant, or reads a fixed place in a parameter that nothing writes.
fn is_invariant(load: Value, mut pointer: Value) -> bool {
    while pointer.is(Opcode::LLVMAddrSpaceCast)
        || pointer.is(Opcode::LLVMGetElementPtr) && pointer.operands().skip(1).all(Value::is_constant)
    {
        pointer = pointer.operand(0);
    }
    let function = load.block().function();
    let is_read_only = || {
        let index = function.params().iter().position(|&param| param == pointer)?;
        Some(function.has_attribute(Place::Param(index as u32), "readonly"))
    };
    load.metadata(crate::INVARIANT).is_some()
        || pointer.kind() == ValueKind::LLVMArgumentValueKind && is_read_only() == Some(true)
}
