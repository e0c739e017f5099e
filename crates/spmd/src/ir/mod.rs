//! The scalar SSA form that the passes work on.
//!
//! LLVM's C API offers no analyses and makes cloning control flow tedious, so a kernel is imported once into this form,
//! in which every value is one integer, float or pointer; or, if items run one by one, a short vector. A pure operation
//! on values that never change during a region *floats*: it is in no block, equal ones are shared, and it is computed
//! once outside the loop over items.

pub mod predicates;
mod print;
pub mod tree;
pub mod verify;

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use llvm::{AtomicOp, IntPredicate, Opcode, Ordering, RealPredicate, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

pub const ENTRY: BlockId = BlockId(0);

pub type Args = SmallVec<[Id; 3]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// An integer of up to 64 bits, sign-extended.
    Int(i64),
    /// Any other constant, or a parameter of the work-group function.
    Fixed(Value),
    GroupId(usize),
    GroupSize(usize),
    /// The start of the memory that holds what crosses cuts, and private arrays.
    Scratch,
    /// How many items' private arrays are interleaved.
    PrivateStride,
    /// A group-uniform value, as it was when the region began.
    Slot(usize),
    /// The global id at which the [span](crate::passes::spans) starts.
    SpanStart,

    LocalId(usize),
    LinearId,
    /// The item's place among those whose private arrays are interleaved.
    PrivateIndex,
    /// The item's coordinate in the region's iteration space. Lanes run along axis 0.
    Axis(usize),
    /// The item's place in its tile.
    TileIndex,

    Binary(Opcode, Flags),
    Negate,
    Cast(Opcode),
    ICmp(IntPredicate),
    FCmp(RealPredicate, Flags),
    Select,
    /// An LLVM intrinsic that works lane by lane.
    Intrinsic(Rc<str>, Flags),
    /// The high half of the product of two unsigned 64-bit numbers.
    MultiplyHigh,
    /// The product of these fields of two words' low halves, plus that of the same fields of their high halves.
    Dot([BitField; 2]),
    /// `pointer + index * scale`, for an index of 32 or 64 bits.
    Index {
        scale: i64,
        extension: Extension,
    },

    /// These three work on a short vector that is kept whole, and take what LLVM's instructions do.
    Extract,
    Insert,
    Permute(Rc<[Option<u32>]>),

    Alloca {
        bytes: u64,
        align: u32,
    },
    Load(Access),
    /// Takes the address, then the value.
    Store(Access),
    Atomic(AtomicOp, Access),
    /// Takes the address, the expected value and the new one, and yields the old.
    CompareExchange(Access),
    Fence(Ordering),
    /// A call like this original one. It takes the callee, then the scalars of its arguments.
    Call(Value),
    /// One scalar of what a call returned.
    Returned(usize),
    /// Takes a value and the lane to read it from. Until the `park` pass, these three may also take a mask of the lanes
    /// that are to meet in them.
    Shuffle,
    /// The active lanes in which a condition holds.
    Ballot,
    WarpBarrier,
    SetSlot(usize),
    /// Tells a debugger that the item's variable lives at its operand.
    Describe(llvm::VariableRecord),
    /// Takes a value for each of the block's predecessors, in their order.
    Phi,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitField {
    pub shift: u32,
    pub bits: u32,
    pub signed: bool,
}

/// How an index of 32 bits becomes one of 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Signed,
    Unsigned,
    /// As signed, and far from the ends of its range wherever the address is used: it counts in a group's own memory.
    Small,
}

impl Extension {
    pub fn is_signed(self) -> bool {
        self != Self::Unsigned
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    pub fast_math: u32,
}

impl Flags {
    pub const EXACT: Self = Self { no_signed_wrap: true, no_unsigned_wrap: true, fast_math: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub space: Space,
    pub align: u32,
    /// Volatile or atomic: it may see, or be seen by, other items with no barrier between.
    pub polled: bool,
    /// Whether it is an atomic update that orders no other access.
    pub is_relaxed: bool,
    /// Whether it is a sum that goes to the journal at its address. Its third operand is the index of its element.
    pub is_journalled: bool,
    /// The local variables that it may touch, a bit for each: where warps run in lock-step, or it surely touches one.
    pub locals: u32,
    /// Whether it must come after what the other items of its warp did earlier in the program.
    pub in_step: bool,
    /// How many bytes apart neighbouring items' addresses seem mostly to be, if that is little. Otherwise zero.
    pub likely_stride: u8,
    pub coherence: Option<Coherence>,
    /// How many bytes its address seems to move in each turn of a loop that holds a barrier.
    pub round_step: i32,
    /// If it takes one element of an interleaved private array, and that is short, how many there are. Otherwise zero.
    pub private_length: u8,
    /// Whether it is a store whose whole vectors may pass the caches.
    pub may_stream: bool,
}

/// How most neighbouring items' addresses seem to lie, where that is close together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coherence {
    /// At most so many bytes apart, either way.
    pub stride: u8,
    /// Whether they rise in runs that are no shorter than a vector, with jumps between.
    pub is_in_rows: bool,
}

impl Access {
    pub const fn plain(space: Space, align: u32) -> Self {
        Self {
            space,
            align,
            polled: false,
            is_relaxed: false,
            is_journalled: false,
            locals: 0,
            in_step: false,
            likely_stride: 0,
            coherence: None,
            round_step: 0,
            private_length: 0,
            may_stream: false,
        }
    }

    /// Whether it may touch local memory, as far as that was found out.
    pub fn may_be_local(self) -> bool {
        self.space == Space::Owned || self.locals != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Other threads may use the bytes next to an access, or they may be unmapped.
    Global,
    /// Global or owned.
    Unknown,
    /// The group's own: local memory and private arrays. The bytes near a valid address may be read and written back.
    Owned,
    /// Values kept across cuts: owned, and valid for inactive lanes too.
    Context,
    /// Always readable, and unchanged during the launch.
    Invariant,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    /// `None` if it floats.
    pub block: Option<BlockId>,
    /// The LLVM instruction that it came from, for source locations.
    pub origin: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Jump(BlockId),
    Branch(Id, BlockId, BlockId),
    Return,
    /// The item has reached the start of this other region.
    Yield(usize),
    /// The item has told the scheduler where it is to go on.
    Park,
}

#[derive(Clone, Debug)]
pub struct Block {
    /// Phis first.
    pub insts: Vec<Id>,
    pub preds: SmallVec<[BlockId; 2]>,
    pub end: End,
    /// Whether all items of the group meet here, after the phis.
    pub barrier: bool,
    /// The LLVM block that it starts or ends, if it has just been imported.
    pub origin: Option<llvm::Block>,
}

#[derive(Clone, Default)]
pub struct Func {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    /// Blocks that count as inside a loop, given by its header, although they never lead back to it. A region's way
    /// out may read the values of the loop that it interrupts.
    pub adopted: Vec<(BlockId, BlockId)>,
    floating: FxHashMap<(Type, Args, u64), SmallVec<[Id; 1]>>,
}

impl Op {
    /// Whether its result depends on its operands alone, and it never faults.
    pub fn is_pure(&self) -> bool {
        use Op::*;
        match self {
            Int(_) | Fixed(_) | GroupId(_) | GroupSize(_) | Scratch | PrivateStride | Slot(_) | SpanStart => true,
            Binary(..) | Negate | Cast(_) | ICmp(_) | FCmp(..) | Select | Intrinsic(..) | Index { .. } => true,
            MultiplyHigh | Dot(_) | Extract | Insert | Permute(_) => true,
            Load(access) => access.space == Space::Invariant,
            _ => false,
        }
    }

    pub fn is_item_id(&self) -> bool {
        matches!(self, Op::LocalId(_) | Op::LinearId | Op::PrivateIndex | Op::Axis(_) | Op::TileIndex)
    }

    /// Whether the order in which items come to it could show.
    pub fn may_meet_others(&self) -> bool {
        self.needs_lock_step() || self.polls() || self.signals() || matches!(self, Op::Fence(_))
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        use Op::*;
        match self {
            Load(access) => access.polled,
            Store(_) | Atomic(..) | CompareExchange(_) | Fence(_) | Call(_) | WarpBarrier | SetSlot(_)
            | Describe(_) => true,
            _ => false,
        }
    }

    pub fn is_warp_operation(&self) -> bool {
        matches!(self, Op::Shuffle | Op::Ballot | Op::WarpBarrier)
    }

    pub fn access(&self) -> Option<Access> {
        match *self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareExchange(access) => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CompareExchange(access) => Some(access),
            _ => None,
        }
    }

    /// Whether other items of the warp may notice when it runs.
    pub fn needs_lock_step(&self) -> bool {
        self.is_warp_operation()
            || self.access().is_some_and(|access| access.in_step)
            || matches!(self, Op::Load(access) | Op::Store(access) if access.polled)
    }

    /// Whether it relies on the rest of its warp having come as far.
    pub fn relies_on_warp(&self) -> bool {
        self.is_warp_operation()
            || self.access().is_some_and(|access| access.in_step)
            || matches!(self, Op::Load(access) if access.polled && access.may_be_local())
    }

    /// Whether what it writes may be what another item is waiting for.
    pub fn signals(&self) -> bool {
        matches!(self, Op::Store(Access { polled: true, .. }) | Op::Atomic(..) | Op::CompareExchange(_))
    }

    /// Whether what it reads may come from another item, with no barrier between.
    pub fn polls(&self) -> bool {
        matches!(self, Op::Load(Access { polled: true, .. }) | Op::Atomic(..) | Op::CompareExchange(_))
    }
}

impl Inst {
    /// For a warp operation that names the lanes that meet in it, their mask.
    pub fn lane_mask(&self) -> Option<Id> {
        let position = match self.op {
            Op::Shuffle => 2,
            Op::Ballot => 1,
            Op::WarpBarrier => 0,
            _ => return None,
        };
        self.args.get(position).copied()
    }

    /// As [`Op::has_effect`]. Lanes that are elsewhere may take what a warp operation with a mask brings.
    pub fn has_effect(&self) -> bool {
        self.op.has_effect() || self.lane_mask().is_some()
    }
}

impl End {
    pub fn successors(self) -> SmallVec<[BlockId; 2]> {
        match self {
            End::Jump(to) => [to][..].into(),
            End::Branch(_, then, otherwise) => [then, otherwise].into(),
            End::Return | End::Yield(_) | End::Park => SmallVec::new(),
        }
    }

    pub fn retargeted(self, from: BlockId, to: BlockId) -> Self {
        let swap = |block: BlockId| if block == from { to } else { block };
        match self {
            End::Jump(next) => End::Jump(swap(next)),
            End::Branch(condition, then, otherwise) => End::Branch(condition, swap(then), swap(otherwise)),
            other => other,
        }
    }

    pub fn condition(self) -> Option<Id> {
        if let End::Branch(condition, ..) = self { Some(condition) } else { None }
    }
}

impl Func {
    pub fn ids(&self) -> impl Iterator<Item = Id> + use<> {
        (0..self.insts.len() as u32).map(Id)
    }

    pub fn block_ids(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    /// The instructions that are in blocks.
    pub fn placed(&self) -> impl Iterator<Item = Id> {
        self.blocks.iter().flat_map(|block| block.insts.iter().copied())
    }

    pub fn new_block(&mut self) -> BlockId {
        self.blocks.push(Block {
            insts: Vec::new(),
            preds: SmallVec::new(),
            end: End::Return,
            barrier: false,
            origin: None,
        });
        BlockId(self.blocks.len() as u32 - 1)
    }

    /// Ends a block, and makes it the last predecessor of its successors.
    pub fn finish(&mut self, block: BlockId, end: End) {
        self[block].end = end;
        end.successors().into_iter().for_each(|to| self[to].preds.push(block));
    }

    /// Moves a block's end into a new, empty block that follows it.
    pub fn split_off_end(&mut self, block: BlockId) -> BlockId {
        let tail = self.new_block();
        self[tail].end = self[block].end;
        for to in self[tail].end.successors() {
            self[to].preds.iter_mut().filter(|pred| **pred == block).for_each(|pred| *pred = tail);
        }
        self.finish(block, End::Jump(tail));
        tail
    }

    /// Lets a block that jumps to `next`, as nothing else does, return instead unless the condition holds.
    pub fn go_on_only_if(&mut self, block: BlockId, condition: Id, next: BlockId) {
        let otherwise = self.new_block();
        self[next].preds.clear();
        self.finish(block, End::Branch(condition, next, otherwise));
    }

    /// Moves a block's instructions from this position on, and its end, into a new block that follows it.
    pub fn split_at(&mut self, block: BlockId, position: usize) -> BlockId {
        let tail = self.split_off_end(block);
        let moved = self[block].insts.split_off(position);
        moved.iter().for_each(|&id| self[id].block = Some(tail));
        self[tail].insts = moved;
        tail
    }

    /// Puts a new, empty block on an edge.
    pub fn split_edge(&mut self, from: BlockId, to: BlockId) -> BlockId {
        let middle = self.new_block();
        self[from].end = self[from].end.retargeted(to, middle);
        self[middle].preds.push(from);
        self[middle].end = End::Jump(to);
        self[to].preds.iter_mut().filter(|pred| **pred == from).for_each(|pred| *pred = middle);
        middle
    }

    /// What an address is an element of, however deep.
    pub fn root(&self, mut address: Id) -> Id {
        while let Op::Index { .. } = self[address].op {
            address = self[address].args[0];
        }
        address
    }

    /// How a load or a store reaches memory, and the type that it moves.
    pub fn accessed(&self, id: Id) -> Option<(Access, Type)> {
        match self[id].op {
            Op::Load(access) => Some((access, self[id].ty)),
            Op::Store(access) => Some((access, self[self[id].args[1]].ty)),
            _ => None,
        }
    }

    /// The address that this one is a constant distance from, and that distance.
    pub fn without_offset(&self, mut address: Id) -> (Id, i64) {
        let mut offset = 0i64;
        while let Op::Index { scale, extension } = self[address].op
            && extension.is_signed()
            && let Some(index) = self.as_int(self[address].args[1])
        {
            (address, offset) = (self[address].args[0], offset.wrapping_add(index.wrapping_mul(scale)));
        }
        (address, offset)
    }

    /// Whether two values are computed by the same pure steps, as far back as `depth`.
    pub fn are_alike(&self, a: Id, b: Id, depth: u32) -> bool {
        let (x, y) = (&self[a], &self[b]);
        let is_same_step = (x.op.is_pure() || x.op.is_item_id()) && (&x.op, x.ty) == (&y.op, y.ty);
        a == b
            || depth > 0 && is_same_step && x.args.iter().zip(&y.args).all(|(&a, &b)| self.are_alike(a, b, depth - 1))
    }

    /// How many operands and branches take each value.
    pub fn use_counts(&self) -> Table<u32> {
        let mut uses = Table::of_values(self, 0);
        let conditions = self.blocks.iter().filter_map(|block| block.end.condition());
        self.placed().flat_map(|id| self[id].args.iter().copied()).chain(conditions).for_each(|id| uses[id] += 1);
        uses
    }

    /// Whether an instruction is a shuffle or a vote, and does not merely ask which lanes are here.
    pub fn exchanges_values(&self, id: Id) -> bool {
        self[id].op == Op::Shuffle || self[id].op == Op::Ballot && self.as_int(self[id].args[0]).is_none()
    }

    pub fn has_barriers(&self) -> bool {
        self.blocks.iter().any(|block| block.barrier)
    }

    /// Whether an instruction in some block is such.
    pub fn any(&self, is_such: impl Fn(&Op) -> bool) -> bool {
        self.placed().any(|id| is_such(&self[id].op))
    }

    /// The block of an instruction that does not float.
    pub fn block_of(&self, id: Id) -> BlockId {
        self[id].block.expect("the instruction is in a block")
    }

    /// That block, and the instruction's position in it.
    pub fn place_of(&self, id: Id) -> (BlockId, usize) {
        let block = self.block_of(id);
        (block, self[block].insts.iter().position(|&other| other == id).expect("it is in its block"))
    }

    pub fn phis(&self, block: BlockId) -> &[Id] {
        let insts = &self[block].insts;
        &insts[..insts.iter().take_while(|&&id| self[id].op == Op::Phi).count()]
    }

    /// What `phi` takes when its block is entered from `pred`.
    pub fn incoming(&self, phi: Id, pred: BlockId) -> Id {
        let preds = &self[self.block_of(phi)].preds;
        self[phi].args[preds.iter().position(|&from| from == pred).expect("the edge exists")]
    }

    pub fn as_int(&self, id: Id) -> Option<i64> {
        if let Op::Int(value) = self[id].op { Some(value) } else { None }
    }

    pub fn is_undefined(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Fixed(value) if value.is_undefined())
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Id {
        self.float(Op::Int(wrap(value, ty.int_bits().unwrap_or(64))), ty, &[])
    }

    /// The floating instruction with this meaning.
    pub fn float(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        use std::hash::BuildHasher;
        let detail = match op {
            Op::Int(value) => value as u64,
            Op::Fixed(value) => rustc_hash::FxBuildHasher.hash_one(value),
            Op::Slot(index) => index as u64,
            _ => 0,
        };
        let similar = self.floating.entry((ty, args.into(), detail)).or_default();
        if let Some(&id) = similar.iter().find(|id| self.insts[id.0 as usize].op == op) {
            return id;
        }
        similar.push(Id(self.insts.len() as u32));
        self.insts.push(Inst { op, ty, args: args.into(), block: None, origin: None });
        Id(self.insts.len() as u32 - 1)
    }

    /// Starts writing at the end of a block.
    pub fn at(&mut self, block: BlockId) -> Cursor<'_> {
        Cursor { func: self, block, origin: None }
    }

    /// Runs `write` with a cursor at this position in a block.
    pub fn insert(&mut self, (block, position): (BlockId, usize), write: impl FnOnce(&mut Cursor) -> Id) -> Id {
        let rest = self[block].insts.split_off(position);
        let made = write(&mut self.at(block));
        self[block].insts.extend(rest);
        made
    }

    /// Replaces every use of a key by its value.
    pub fn substitute(&mut self, map: &FxHashMap<Id, Id>) {
        let resolve = |id: &mut Id| {
            while let Some(&new) = map.get(id) {
                *id = new;
            }
        };
        self.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(resolve);
        for block in &mut self.blocks {
            if let End::Branch(condition, ..) = &mut block.end {
                resolve(condition);
            }
        }
    }

    /// Runs `rewrite` on each instruction of each block, with a cursor just before it. If it returns a value, that
    /// replaces the instruction.
    pub fn rewrite(&mut self, mut rewrite: impl FnMut(&mut Cursor, Id) -> Option<Id>) {
        let mut replaced = FxHashMap::default();
        for block in self.block_ids() {
            for id in std::mem::take(&mut self[block].insts) {
                let mut cursor = Cursor { origin: self[id].origin, func: self, block };
                match rewrite(&mut cursor, id) {
                    Some(new) => drop(replaced.insert(id, new)),
                    None => self[block].insts.push(id),
                }
            }
        }
        self.substitute(&replaced);
    }

    /// Removes what has no effect on anything.
    pub fn sweep(&mut self) {
        let live = self.live([]);
        self.blocks.iter_mut().for_each(|block| block.insts.retain(|&id| live[id]));
    }

    /// Which instructions have an effect on something, or on `wanted`, floating ones included.
    pub fn live(&self, wanted: impl IntoIterator<Item = Id>) -> Table<bool> {
        let mut live = Table::of_values(self, false);
        let mut work: Vec<Id> = self.placed().filter(|&id| self[id].has_effect()).chain(wanted).collect();
        work.extend(self.blocks.iter().filter_map(|block| block.end.condition()));
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut live[id], true) {
                work.extend(&self[id].args);
            }
        }
        live
    }
}

/// `value` as an integer of `bits` bits, sign-extended.
pub fn wrap(value: i64, bits: u32) -> i64 {
    let spare = 64u32.saturating_sub(bits);
    value << spare >> spare
}

/// Appends instructions to a block.
pub struct Cursor<'a> {
    pub func: &'a mut Func,
    pub block: BlockId,
    pub origin: Option<Value>,
}

impl Cursor<'_> {
    pub fn push(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        if op.is_pure() && args.iter().all(|&arg| self.func[arg].block.is_none()) {
            return self.func.float(op, ty, args);
        }
        let id = Id(self.func.insts.len() as u32);
        self.func.insts.push(Inst { op, ty, args: args.into(), block: Some(self.block), origin: self.origin });
        self.func[self.block].insts.push(id);
        id
    }

    pub fn binary(&mut self, opcode: Opcode, a: Id, b: Id) -> Id {
        use Opcode::*;
        let ty = self.func[a].ty;
        match (opcode, self.func.as_int(a), self.func.as_int(b)) {
            (LLVMAdd, Some(a), Some(b)) => self.func.int(ty, a.wrapping_add(b)),
            (LLVMMul, Some(a), Some(b)) => self.func.int(ty, a.wrapping_mul(b)),
            (LLVMAdd | LLVMOr | LLVMShl | LLVMLShr, _, Some(0)) | (LLVMMul | LLVMUDiv, _, Some(1)) => a,
            (LLVMAdd | LLVMOr, Some(0), _) => b,
            (LLVMMul, _, Some(0)) | (LLVMURem, _, Some(1)) => self.func.int(ty, 0),
            _ => self.push(Op::Binary(opcode, Flags::default()), ty, &[a, b]),
        }
    }

    pub fn binary_const(&mut self, opcode: Opcode, a: Id, b: i64) -> Id {
        let b = self.func.int(self.func[a].ty, b);
        self.binary(opcode, a, b)
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Id, b: Id) -> Id {
        self.push(Op::ICmp(predicate), Type::int(1), &[a, b])
    }

    pub fn compare_const(&mut self, predicate: IntPredicate, a: Id, b: i64) -> Id {
        let b = self.func.int(self.func[a].ty, b);
        self.compare(predicate, a, b)
    }

    pub fn cast(&mut self, opcode: Opcode, value: Id, to: Type) -> Id {
        if self.func[value].ty == to { value } else { self.push(Op::Cast(opcode), to, &[value]) }
    }

    /// Truncates or extends an integer, as need be.
    pub fn resize(&mut self, value: Id, to: Type, signed: bool) -> Id {
        let opcode = match (self.func[value].ty.int_bits() > to.int_bits(), signed) {
            (true, _) => Opcode::LLVMTrunc,
            (false, true) => Opcode::LLVMSExt,
            (false, false) => Opcode::LLVMZExt,
        };
        self.cast(opcode, value, to)
    }

    /// `pointer + index * scale`, for a small index of 32 bits, or any of 64.
    pub fn index(&mut self, pointer: Id, index: Id, scale: i64) -> Id {
        match self.func.as_int(index) {
            Some(index) => self.offset(pointer, index.wrapping_mul(scale)),
            None => self.push(Op::Index { scale, extension: Extension::Small }, Type::pointer(0), &[pointer, index]),
        }
    }

    pub fn offset(&mut self, pointer: Id, bytes: i64) -> Id {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.func.int(Type::int(64), bytes);
        self.push(Op::Index { scale: 1, extension: Extension::Small }, Type::pointer(0), &[pointer, bytes])
    }

    /// The item's number in its group, x fastest, from its local ids.
    pub fn linear_id(&mut self, extents: [Id; 3], mut local_id: impl FnMut(&mut Self, usize) -> Id) -> Id {
        let zero = self.func.int(Type::int(32), 0);
        (0..3).rev().fold(zero, |outer, axis| {
            let (inner, before) = (local_id(self, axis), self.binary(Opcode::LLVMMul, outer, extents[axis]));
            self.binary(Opcode::LLVMAdd, before, inner)
        })
    }

    pub fn store(&mut self, access: Access, pointer: Id, value: Id) {
        self.push(Op::Store(access), Type::void(), &[pointer, value]);
    }
}

/// A fact for each value, or for each block.
#[derive(Clone)]
pub struct Table<T>(Vec<T>);

impl<T: Clone> Table<T> {
    pub fn of_values(func: &Func, fill: T) -> Self {
        Self(vec![fill; func.insts.len()])
    }

    pub fn of_blocks(func: &Func, fill: T) -> Self {
        Self(vec![fill; func.blocks.len()])
    }
}

macro_rules! indexed {
    ($([$($generic:ident)?] $container:ty, $field:tt, $key:ty, $item:ty;)*) => {$(
        impl<$($generic)?> Index<$key> for $container {
            type Output = $item;

            fn index(&self, key: $key) -> &$item {
                &self.$field[key.0 as usize]
            }
        }

        impl<$($generic)?> IndexMut<$key> for $container {
            fn index_mut(&mut self, key: $key) -> &mut $item {
                &mut self.$field[key.0 as usize]
            }
        }
    )*};
}

indexed! {
    [] Func, insts, Id, Inst;
    [] Func, blocks, BlockId, Block;
    [T] Table<T>, 0, Id, T;
    [T] Table<T>, 0, BlockId, T;
}
