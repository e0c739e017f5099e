//! What crosses each cut, and where it is kept meanwhile.
//!
//! Ids and cheap arithmetic on them are computed again, which also keeps their patterns. A group-uniform value takes a
//! slot. Anything else takes an array with an element for each item; a phi shares its array with its operands where it
//! can, so that an accumulator passes untouched through the regions that do not add to it.

use llvm::{Opcode, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::shape::Shapes;
use crate::ir::tree::Tree;
use crate::ir::{BlockId, Func, Id, Op, Table};
use crate::tuning::RECOMPUTED_OPERATIONS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Slot(usize),
    /// An array, at this many bytes for each item from the start of the scratch memory.
    Array(u64),
}

/// How an item knows its ids after a cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Ids {
    ByPlace,
    /// It may have changed places.
    Carried,
}

pub struct Crossing {
    pub recomputed: Table<bool>,
    pub homes: FxHashMap<Id, Home>,
    /// For each cut, the values with a home that are needed after it.
    pub live: Vec<Vec<Id>>,
    pub slots: Vec<Type>,
    /// Where the arrays end, in bytes for each item.
    pub bytes: u64,
}

/// The type in which an array holds `ty`.
pub fn element_type(ty: Type) -> Type {
    match ty.int_bits() {
        Some(1) => Type::int(32),
        Some(bits) => Type::int(bits.next_power_of_two().max(8)),
        None => ty,
    }
}

pub fn element_bytes(ty: Type) -> u64 {
    let bits = element_type(ty).scalar().scalar_bits().unwrap_or(64) * ty.lanes().unwrap_or(1);
    bits.next_power_of_two().div_ceil(8).into()
}

impl Crossing {
    /// `is_shared` says which values all items have alike whenever they cross. The arrays follow `start` bytes for each item.
    pub fn of(
        func: &Func,
        tree: &Tree,
        is_shared: &dyn Fn(Id) -> bool,
        ids: Ids,
        cuts: &[BlockId],
        start: u64,
    ) -> Self {
        let (recomputed, sources) = recomputation(func, tree, is_shared, ids);
        let mut crossing = Self {
            recomputed,
            homes: FxHashMap::default(),
            live: vec![Vec::new(); cuts.len()],
            slots: Vec::new(),
            bytes: start,
        };
        let mut varying = Vec::new();
        for (id, at) in live_at_cuts(func, cuts, &sources) {
            at.iter().for_each(|&cut| crossing.live[cut].push(id));
            if is_shared(id) {
                crossing.homes.insert(id, Home::Slot(crossing.slots.len()));
                crossing.slots.push(func[id].ty);
            } else {
                varying.push((id, at));
            }
        }
        crossing.assign_arrays(func, varying);
        crossing
    }

    fn assign_arrays(&mut self, func: &Func, varying: Vec<(Id, Vec<usize>)>) {
        let mut web_of: FxHashMap<Id, usize> = varying.iter().enumerate().map(|(web, &(id, _))| (id, web)).collect();
        let mut webs: Vec<(Vec<Id>, FxHashSet<usize>)> =
            varying.iter().map(|(id, at)| (vec![*id], at.iter().copied().collect())).collect();
        for &(phi, _) in varying.iter().filter(|&&(id, _)| func[id].op == Op::Phi) {
            for arg in &func[phi].args {
                let (Some(&a), b) = (web_of.get(arg), web_of[&phi]) else { continue };
                if a != b && webs[a].1.is_disjoint(&webs[b].1) {
                    let (small, large) = if webs[a].0.len() < webs[b].0.len() { (a, b) } else { (b, a) };
                    let (members, at) = std::mem::take(&mut webs[small]);
                    web_of.extend(members.iter().map(|&member| (member, large)));
                    webs[large].0.extend(members);
                    webs[large].1.extend(at);
                }
            }
        }
        // Webs that are never live at the same cut share an array, which keeps the group's state in the first cache.
        let mut arrays: Vec<(u64, u64, FxHashSet<usize>)> = Vec::new();
        for (members, at) in webs.into_iter().filter(|(members, _)| !members.is_empty()) {
            let size = element_bytes(func[members[0]].ty);
            let free = arrays.iter().position(|(_, bytes, taken)| *bytes == size && taken.is_disjoint(&at));
            let array = free.unwrap_or_else(|| {
                arrays.push((self.bytes, size, FxHashSet::default()));
                self.bytes += size;
                arrays.len() - 1
            });
            arrays[array].2.extend(at);
            self.homes.extend(members.into_iter().map(|member| (member, Home::Array(arrays[array].0))));
        }
    }
}

type Sources = Table<SmallVec<[Id; 2]>>;

/// Which values would be computed again after a cut at a barrier.
pub fn recomputed_values(func: &Func, tree: &Tree, shapes: &Shapes) -> Table<bool> {
    recomputation(func, tree, &|id| shapes[id].is_uniform(), Ids::ByPlace).0
}

/// Which values are computed again after a cut, and for each value, those with a home that a use of it needs.
fn recomputation(func: &Func, tree: &Tree, is_shared: &dyn Fn(Id) -> bool, ids: Ids) -> (Table<bool>, Sources) {
    let is_carried = |id: Id| ids == Ids::Carried && matches!(func[id].op, Op::LocalId(_) | Op::LinearId);
    let mut recomputed = Table::of_values(func, false);
    let mut cost = Table::of_values(func, 0);
    let mut sources: Sources = Table::of_values(func, SmallVec::new());
    for id in tree.order.iter().flat_map(|&block| func[block].insts.iter().copied()) {
        let inst = &func[id];
        let own = match inst.op {
            Op::Binary(Opcode::LLVMFDiv | Opcode::LLVMFRem, _) => RECOMPUTED_OPERATIONS,
            _ if inst.ty.is_float() => RECOMPUTED_OPERATIONS / 3,
            _ => 1,
        };
        cost[id] = inst.args.iter().filter(|&&arg| recomputed[arg]).map(|&arg| cost[arg]).sum::<u32>() + own;
        let available = |&arg: &Id| recomputed[arg] || is_shared(arg) || is_carried(arg);
        // A phi with one operand only passes it out of a loop.
        let is_copy = inst.op == Op::Phi && inst.args.len() == 1 && sources[inst.args[0]].is_empty();
        recomputed[id] = inst.op.is_item_id() && !is_carried(id)
            || (inst.op.is_pure() || is_copy) && inst.args.iter().all(available) && cost[id] <= RECOMPUTED_OPERATIONS;
        sources[id] = if recomputed[id] {
            inst.args.iter().flat_map(|&arg| sources[arg].clone()).collect()
        } else {
            [id][..].into()
        };
        sources[id].sort_unstable();
        sources[id].dedup();
    }
    (recomputed, sources)
}

/// The values that cross a cut, each with the cuts that it crosses, by walking back from its uses.
fn live_at_cuts(func: &Func, cuts: &[BlockId], sources: &Sources) -> Vec<(Id, Vec<usize>)> {
    let mut cut_at = Table::of_blocks(func, None);
    cuts.iter().enumerate().for_each(|(cut, &block)| cut_at[block] = Some(cut));
    let mut uses: Table<Vec<BlockId>> = Table::of_values(func, Vec::new());
    for block in func.block_ids() {
        let mut note = |id: Id, at: BlockId| sources[id].iter().for_each(|&source| uses[source].push(at));
        for &id in &func[block].insts {
            for (position, &arg) in func[id].args.iter().enumerate() {
                note(arg, if func[id].op == Op::Phi { func[block].preds[position] } else { block });
            }
        }
        func[block].end.condition().into_iter().for_each(|condition| note(condition, block));
    }
    let mut visited = Table::of_blocks(func, None);
    let crossings = |id: Id| {
        let home = func[id].block?;
        let mut at: Vec<usize> = cut_at[home].filter(|_| func[id].op == Op::Phi).into_iter().collect();
        let mut work = std::mem::take(&mut uses[id]);
        while let Some(block) = work.pop() {
            if block != home && visited[block].replace(id) != Some(id) {
                at.extend(cut_at[block]);
                work.extend(&func[block].preds);
            }
        }
        (!at.is_empty()).then_some((id, at))
    };
    func.placed().filter_map(crossings).collect()
}
