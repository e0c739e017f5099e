//! From LLVM to the scalar form. A short vector or an aggregate becomes the list of its scalars, so that `float4`
//! arithmetic widens across items like any other, and barriers become block boundaries.

mod calls;
mod memory;
mod provenance;
mod whole;

use llvm::{Function, Layout, Opcode, Type, Value, ValueKind};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use calls::{by_lane_name, is_hint};
pub use provenance::Provenance;

use crate::ir::tree::reverse_post_order;
use crate::ir::{BlockId, Cursor, End, Flags, Func, Id, Op};
use crate::options::Options;
use crate::primitive::Primitive;

/// Says which primitive a function stands for, if any.
pub type Recognise = fn(Function) -> Option<Primitive>;
type Scalars = SmallVec<[Id; 4]>;

/// What will lie side by side in the processor's vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    Items,
    /// Groups of one item. A run of them is imported as if it were one group, whose id is that of the first.
    Groups,
    /// The components of an item's own short vectors, which stay [`whole`].
    Components,
}

struct Importer {
    func: Func,
    layout: Layout,
    recognise: Recognise,
    /// Whether it matters which local variables each access may touch.
    tracks_locals: bool,
    /// Whether an index is split even with no constant in it, as the first of several joined turns must be.
    splits_all_sums: bool,
    lanes: Lanes,
    values: FxHashMap<Value, Scalars>,
    /// The parts of addresses that have been made, by block and operands.
    addresses: FxHashMap<(BlockId, [Id; 2]), Id>,
    block: BlockId,
    origin: Option<Value>,
}

/// Imports `item`, whose parameters become the first ones of `group`.
pub fn import(
    item: Function,
    group: Function,
    layout: Layout,
    options: &Options,
    lanes: Lanes,
    recognise: Recognise,
) -> Result<Func, String> {
    let mut func = Func::default();
    let order = reverse_post_order(item.entry(), llvm::Block::successors);
    // Each way to a bare return gets its own, so that items that leave early do not look as if they rejoin the rest.
    let is_bare_return = |block: llvm::Block| {
        block != item.entry()
            && block.successors().is_empty()
            && block.instructions().into_iter().all(|it| Some(it) == block.terminator() || calls::is_hint(it))
    };
    let order: Vec<llvm::Block> = order.into_iter().filter(|&block| !is_bare_return(block)).collect();
    let starts: FxHashMap<llvm::Block, BlockId> = order.iter().map(|&block| (block, func.new_block())).collect();

    let mut importer = Importer {
        func,
        layout,
        recognise,
        splits_all_sums: options.joins_turns,
        tracks_locals: options.lock_step && !options.merge_groups,
        lanes,
        values: FxHashMap::default(),
        addresses: FxHashMap::default(),
        block: BlockId(0),
        origin: None,
    };
    for (param, passed) in item.params().into_iter().zip(group.params()) {
        let id = importer.func.float(Op::Fixed(passed), flat(param.ty()), &[]);
        importer.values.insert(param, smallvec![id]);
    }
    let mut variables: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for record in item.instructions().into_iter().filter(|_| options.debug).flat_map(Value::variable_records) {
        variables.entry(record.address().filter(|address| address.is(Opcode::LLVMAlloca))).or_default().push(record);
    }
    let mut sources = FxHashMap::default();
    for &block in &order {
        importer.block = starts[&block];
        for instruction in block.instructions() {
            importer.origin = Some(instruction);

            if Some(instruction) == block.terminator() {
                importer.terminator(instruction, &starts)?;
            } else {
                let scalars = importer.whole_instruction(instruction)?;
                for record in variables.remove(&Some(instruction)).unwrap_or_default() {
                    importer.out().push(Op::Describe(record), Type::void(), &scalars);
                }
                importer.values.insert(instruction, scalars);
            }
        }
        sources.insert(importer.block, block);
        [starts[&block], importer.block].into_iter().for_each(|part| importer.func[part].origin = Some(block));
    }
    for block in order {
        for phi in block.instructions().into_iter().take_while(|phi| phi.is(Opcode::LLVMPHI)) {
            let incoming: FxHashMap<_, _> = phi.incoming().into_iter().map(|(value, from)| (from, value)).collect();
            for pred in importer.func[starts[&block]].preds.clone() {
                for (id, arg) in importer.parts(phi).into_iter().zip(importer.parts(incoming[&sources[&pred]])) {
                    importer.func[id].args.push(arg);
                }
            }
        }
    }
    importer.func.sweep();
    Ok(importer.func)
}

/// All pointers are alike on a CPU.
fn flat(ty: Type) -> Type {
    if ty.is_pointer() { Type::pointer(0) } else { ty }
}

/// The types of the scalars that make up `ty`.
pub fn leaves(ty: Type) -> SmallVec<[Type; 4]> {
    match ty.member_count() {
        Some(count) => (0..count as u32).flat_map(|member| leaves(ty.member(member))).collect(),
        None if ty.is_void() => SmallVec::new(),
        None => smallvec![flat(ty)],
    }
}

fn flags(instruction: Value) -> Flags {
    use Opcode::*;
    let wraps = matches!(instruction.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl));
    Flags {
        no_signed_wrap: wraps && instruction.has_no_signed_wrap(),
        no_unsigned_wrap: wraps && instruction.has_no_unsigned_wrap(),
        fast_math: instruction.fast_math(),
    }
}

/// The operation of an instruction that treats each component alike.
fn arithmetic(instruction: Value) -> Option<Op> {
    use Opcode::*;
    Some(match instruction.opcode()? {
        LLVMOr if instruction.is_disjoint() => Op::Binary(LLVMAdd, Flags::EXACT),
        opcode if llvm::is_binary(opcode) => Op::Binary(opcode, flags(instruction)),
        // Before AVX-512 only signed numbers convert in one instruction.
        Opcode::LLVMUIToFP if instruction.is_non_negative() => Op::Cast(Opcode::LLVMSIToFP),
        opcode if llvm::is_conversion(opcode) => Op::Cast(opcode),
        LLVMFNeg => Op::Negate,
        LLVMICmp => Op::ICmp(instruction.int_predicate()),
        LLVMFCmp => Op::FCmp(instruction.real_predicate(), flags(instruction)),
        LLVMSelect => Op::Select,
        _ => return None,
    })
}

impl Importer {
    fn out(&mut self) -> Cursor<'_> {
        Cursor { func: &mut self.func, block: self.block, origin: self.origin }
    }

    fn scalars(&mut self, value: Value) -> Scalars {
        let ty = value.ty();
        if let Some(known) = self.values.get(&value).cloned() {
            return if self.is_whole(ty) { self.components(known[0]) } else { known };
        }
        if let Some(count) = ty.member_count() {
            let member = |index| value.const_member(index).unwrap_or_else(|| ty.member(index).undef());
            return (0..count as u32).flat_map(|index| self.scalars(member(index))).collect();
        }
        smallvec![match value.as_int() {
            Some(number) => self.func.int(ty, number),
            // Poison in one lane must not spread to a mask.
            None if value.kind() == ValueKind::LLVMPoisonValueKind =>
                self.func.float(Op::Fixed(ty.undef()), flat(ty), &[]),
            None => self.func.float(Op::Fixed(value), flat(ty), &[]),
        }]
    }

    fn scalar(&mut self, value: Value) -> Id {
        self.scalars(value)[0]
    }

    /// Applies `op` to each component. A scalar operand serves all components.
    fn each(&mut self, op: &Op, ty: Type, operands: &[Value]) -> Scalars {
        let operands: SmallVec<[Scalars; 3]> = operands.iter().map(|&operand| self.scalars(operand)).collect();
        let component = |(index, ty): (usize, Type)| {
            let args: Scalars = operands.iter().map(|scalars| scalars[index % scalars.len()]).collect();
            self.out().push(op.clone(), ty, &args)
        };
        leaves(ty).into_iter().enumerate().map(component).collect()
    }

    fn terminator(&mut self, end: Value, starts: &FxHashMap<llvm::Block, BlockId>) -> Result<(), String> {
        let end = match end.opcode() {
            Some(Opcode::LLVMRet | Opcode::LLVMUnreachable) => End::Return,
            Some(Opcode::LLVMBr) => {
                let mut successors = end.successors();
                successors.dedup();
                let start = |to| starts.get(to).copied().unwrap_or_else(|| self.func.new_block());
                match successors.iter().map(start).collect::<Vec<_>>()[..] {
                    [then, otherwise] => End::Branch(self.scalar(end.condition().expect("two ways")), then, otherwise),
                    ref only => End::Jump(only[0]),
                }
            }
            _ => return Err(unsupported(end)),
        };
        self.func.finish(self.block, end);
        Ok(())
    }

    fn instruction(&mut self, instruction: Value) -> Result<Scalars, String> {
        use Opcode::*;
        let (ty, opcode) = (instruction.ty(), instruction.opcode().expect("an instruction"));
        let operands: SmallVec<[Value; 3]> = instruction.operands().collect();
        Ok(match opcode {
            LLVMAShr if let Some(extended) = self.shifted_extension(instruction) => smallvec![extended],
            LLVMTrunc if let Some(half) = self.half_of_product(instruction) => smallvec![half],
            _ if let Some(op) = arithmetic(instruction) => self.each(&op, ty, &operands),
            LLVMPHI => self.each(&Op::Phi, ty, &[]),
            LLVMFreeze | LLVMAddrSpaceCast => self.frozen(operands[0]),
            LLVMBitCast => {
                let scalars = self.scalars(operands[0]);
                self.bit_cast(&scalars, operands[0].ty(), ty)
            }
            LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMExtractValue | LLVMInsertValue => {
                self.rearrange(instruction, &operands)
            }
            LLVMCall => self.call(instruction),
            _ => self.memory(instruction, &operands).ok_or_else(|| unsupported(instruction))?,
        })
    }

    fn frozen(&mut self, value: Value) -> Scalars {
        self.scalars(if value.is_undefined() { value.ty().zero() } else { value })
    }

    /// Undoes LLVM's spelling of a sign extension from 32 bits as `(x << 32) + c >> n`, which would hide an index.
    fn shifted_extension(&mut self, shift: Value) -> Option<Id> {
        let (word, long) = (Type::int(32), Type::int(64));
        let by = shift.operand(1).as_int().filter(|&by| shift.ty() == long && (16..=32).contains(&by))?;
        let (mut high, mut addend) = (shift.operand(0), 0);
        if high.is(Opcode::LLVMAdd) {
            addend = high.operand(1).as_int().filter(|&addend| addend as i32 == 0)? >> 32;
            high = high.operand(0);
        }
        let factor = match (high.opcode()?, high.operands().nth(1)?.as_int()?) {
            (Opcode::LLVMShl, left @ 32..64) => 1 << (left - 32),
            (Opcode::LLVMMul, factor) if factor as i32 == 0 => factor >> 32,
            _ => return None,
        };
        let source = self.scalar(high.operand(0));
        let mut out = self.out();
        let low = out.resize(source, word, true);
        let scaled = out.binary_const(Opcode::LLVMMul, low, factor);
        let sum = out.binary_const(Opcode::LLVMAdd, scaled, addend);
        let extended = out.resize(sum, long, true);
        Some(out.binary_const(Opcode::LLVMShl, extended, 32 - by))
    }

    /// Either half of the product of two unsigned 64-bit numbers, since LLVM would multiply 128 bits lane by lane.
    fn half_of_product(&mut self, truncation: Value) -> Option<Id> {
        let (long, source, folder) = (Type::int(64), truncation.operand(0), llvm::Builder::nowhere());
        let is_high = source.is(Opcode::LLVMLShr) && source.operand(1) == source.ty().const_int(64);
        let product = Some(if is_high { source.operand(0) } else { source }).filter(|it| it.is(Opcode::LLVMMul))?;
        let narrow = |factor: Value| {
            let low = if factor.is_constant() {
                folder.resize(factor, long, false)
            } else {
                factor.is(Opcode::LLVMZExt).then(|| factor.operand(0))?
            };
            (low.ty() == long && (!factor.is_constant() || folder.resize(low, factor.ty(), false) == factor))
                .then_some(low)
        };
        (truncation.ty().scalar_bits()? <= 64 && product.ty() == Type::int(128)).then_some(())?;
        let factors = [narrow(product.operand(0))?, narrow(product.operand(1))?].map(|factor| self.scalar(factor));
        let op = if is_high { Op::MultiplyHigh } else { Op::Binary(Opcode::LLVMMul, Flags::default()) };
        let half = self.out().push(op, long, &factors);
        Some(self.out().resize(half, truncation.ty(), false))
    }

    /// Regroups the bits of a value, through integers.
    fn bit_cast(&mut self, scalars: &[Id], from: Type, to: Type) -> Scalars {
        let [from_bits, to_bits] = [from, to].map(|ty| i64::from(ty.scalar().scalar_bits().unwrap_or(64)));
        let mut out = self.out();
        if from_bits == to_bits {
            return scalars.iter().map(|&id| out.cast(Opcode::LLVMBitCast, id, flat(to.scalar()))).collect();
        }
        let piece = Type::int(to_bits as u32);
        let component = |index: i64| {
            let start = index * to_bits;
            let mut whole = out.func.int(Type::int(to_bits.min(64) as u32), 0);
            for source in start / from_bits..=(start + to_bits - 1) / from_bits {
                let bits = out.cast(Opcode::LLVMBitCast, scalars[source as usize], Type::int(from_bits as u32));
                let distance = source * from_bits - start;
                let bits = if distance < 0 { out.binary_const(Opcode::LLVMLShr, bits, -distance) } else { bits };
                let bits = out.resize(bits, piece, false);
                let bits = if distance > 0 { out.binary_const(Opcode::LLVMShl, bits, distance) } else { bits };
                whole = if distance > 0 { out.binary(Opcode::LLVMOr, whole, bits) } else { bits };
            }
            out.cast(Opcode::LLVMBitCast, whole, to.scalar())
        };
        (0..i64::from(to.lanes().unwrap_or(1))).map(component).collect()
    }

    /// Moves components about, which costs nothing unless a vector's index is a variable.
    fn rearrange(&mut self, instruction: Value, operands: &[Value]) -> Scalars {
        let mut whole = self.scalars(operands[0]);
        let undefined = self.scalars(operands[0].ty().scalar().undef());
        match instruction.opcode() {
            Some(Opcode::LLVMShuffleVector) => {
                whole.extend(self.scalars(operands[1]));
                let pick = |lane: Option<u32>| lane.map_or(undefined[0], |lane| whole[lane as usize]);
                instruction.shuffle_mask().into_iter().map(pick).collect()
            }
            Some(Opcode::LLVMExtractElement) => {
                let picks = whole.iter().enumerate();
                smallvec![picks.fold(whole[0], |rest, (lane, &id)| self.if_lane(operands[1], lane, id, rest))]
            }
            Some(Opcode::LLVMInsertElement) => {
                let new = self.scalar(operands[1]);
                whole.iter().enumerate().map(|(lane, &old)| self.if_lane(operands[2], lane, new, old)).collect()
            }
            _ => {
                let (mut ty, mut start) = (operands[0].ty(), 0);
                for index in instruction.indices() {
                    start += (0..index).map(|member| leaves(ty.member(member)).len()).sum::<usize>();
                    ty = ty.member(index);
                }
                let range = start..start + leaves(ty).len();
                let Some(&new) = operands.get(1) else { return whole[range].into() };
                whole[range].copy_from_slice(&self.scalars(new));
                whole
            }
        }
    }

    fn if_lane(&mut self, index: Value, lane: usize, then: Id, otherwise: Id) -> Id {
        if let Some(index) = index.as_int() {
            return if index == lane as i64 { then } else { otherwise };
        }
        let (index, ty) = (self.scalar(index), self.func[then].ty);
        let chosen = self.out().compare_const(llvm::IntPredicate::LLVMIntEQ, index, lane as i64);
        self.out().push(Op::Select, ty, &[chosen, then, otherwise])
    }
}

fn unsupported(instruction: Value) -> String {
    format!("a kernel cannot hold the instruction `{instruction:?}`")
}
