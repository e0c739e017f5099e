//! Cuts a kernel at its barriers into regions, each of which all items run before any starts the next.

mod crossing;
mod induction;
mod place;
mod region;

use llvm::{IntPredicate, Type};

use crate::ir::{BlockId, ENTRY, End, Func, Op, Table};
use crate::shape::Shapes;
use crate::tree::Tree;
use crossing::Crossing;
pub use induction::entry_and_latch;
use region::{Source, copy_region, element};

pub struct Region {
    pub func: Func,
    /// Whether it does nothing that depends on the item, and so runs once for the group.
    pub once: bool,
}

pub struct Regions {
    /// The first starts the kernel. [`End::Yield`] counts in this list.
    pub list: Vec<Region>,
    pub slots: Vec<Type>,
    /// The scratch memory that crossing values take.
    pub bytes: u64,
}

pub fn has_barriers(kernel: &Func) -> bool {
    kernel.blocks.iter().any(|block| block.barrier)
}

/// `items` is the length of the arrays that hold a value for each item. They follow `start` bytes for each item in the
/// scratch memory.
pub fn cut_at_barriers(mut kernel: Func, items: u64, start: u64) -> Regions {
    if !has_barriers(&kernel) {
        return Regions { list: vec![Region { func: kernel, once: false }], slots: Vec::new(), bytes: 0 };
    }
    let tree = Tree::of(&kernel);
    let shapes = Shapes::in_group(&kernel, &tree);
    induction::share_counters(&mut kernel, &tree, &shapes);
    let shapes = Shapes::in_group(&kernel, &tree);
    let cuts = place::place_cuts(&mut kernel, &tree, &shapes);

    let tree = Tree::of(&kernel);
    let crossing = Crossing::of(&kernel, &tree, &shapes, &cuts, start);
    let mut cut_at = Table::of_blocks(&kernel, None);
    cuts.iter().enumerate().for_each(|(cut, &block)| cut_at[block] = Some(cut));
    let source = Source { kernel: &kernel, tree: &tree, crossing: &crossing, cut_at, items };
    let mut list: Vec<Region> = cuts.iter().map(|&cut| Region::new(copy_region(&source, cut))).collect();

    let mut bytes = crossing.bytes;
    if list.iter().any(Region::may_lose_items) {
        let lossy: Vec<bool> = list.iter().map(Region::may_lose_items).collect();
        for (index, region) in list.iter_mut().enumerate().filter(|(index, region)| *index == 0 || !region.once) {
            region.once = false;
            track_returns(&mut region.func, bytes * items, index == 0, lossy[index]);
        }
        bytes += 4;
    }
    Regions { list, slots: crossing.slots, bytes: (bytes - start) * items }
}

impl Region {
    fn new(mut func: Func) -> Self {
        func.sweep();
        let is_shared = |op: &Op| !op.is_item_id() && (!op.has_effect() || matches!(op, Op::SetSlot(_)));
        let once = func.placed().all(|id| is_shared(&func[id].op));
        Self { func, once }
    }

    /// The regions that may follow.
    pub fn yields(&self) -> Vec<usize> {
        let ends = self.func.blocks.iter().map(|block| block.end);
        let mut next: Vec<usize> =
            ends.filter_map(|end| if let End::Yield(to) = end { Some(to) } else { None }).collect();
        next.sort_unstable();
        next.dedup();
        next
    }

    pub fn returns(&self) -> bool {
        self.func.blocks.iter().any(|block| block.end == End::Return)
    }

    /// Whether some items may return while others go on to a barrier.
    fn may_lose_items(&self) -> bool {
        if self.once || !self.returns() || self.yields().is_empty() {
            return false;
        }
        let tree = Tree::of(&self.func);
        let shapes = Shapes::in_group(&self.func, &tree);
        let parted = |&block: &BlockId| {
            shapes.arrival[block].is_partial() || tree.is_header(block) && shapes.divergent_loop[block]
        };
        tree.order.iter().any(parted)
    }
}

/// Keeps a flag for each item, at `offset` in the scratch memory, so that one that has returned stays out of later
/// regions.
fn track_returns(func: &mut Func, offset: u64, is_first: bool, may_lose: bool) {
    let word = Type::int(32);
    let set = |func: &mut Func, block: BlockId, alive: i64| {
        let (access, address) = element(func, block, offset, word);
        let flag = func.int(word, alive);
        func.at(block).store(access, address, flag);
    };
    for block in func.block_ids().filter(|_| may_lose) {
        if func[block].end == End::Return {
            set(func, block, 0);
        }
    }
    let body = func.split_off_end(ENTRY);
    func[body].insts = std::mem::take(&mut func[ENTRY].insts);
    func[body].insts.clone().into_iter().for_each(|id| func[id].block = Some(body));
    if is_first {
        return set(func, ENTRY, -1);
    }
    let (access, address) = element(func, ENTRY, offset, word);
    let flag = func.at(ENTRY).push(Op::Load(access), word, &[address]);
    let alive = func.at(ENTRY).compare_const(IntPredicate::LLVMIntSLT, flag, 0);
    let gone = func.new_block();
    func[body].preds.clear();
    func.finish(ENTRY, End::Branch(alive, body, gone));
}
