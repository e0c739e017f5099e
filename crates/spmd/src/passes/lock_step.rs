//! Marks the accesses through which the items of a warp may pass values with no barrier between.
//!
//! An access is marked if it may conflict with one that comes before it since the last barrier: through the same local
//! variable, or through any memory after a store and a fence. Most tiled kernels only fill a variable, or only read it,
//! between two barriers, and get no mark.

use crate::ir::tree::Tree;
use crate::ir::{Access, Func, Id, Op, Space, Table};

/// What may have happened since the last barrier. Sets have a bit for each local variable.
#[derive(Clone, Copy, Default, PartialEq)]
struct History {
    read: u32,
    written: u32,
    updated: u32,
    /// For each variable that is written, the address that all its stores are a constant distance from, if there is one.
    writers: [Option<Id>; 32],
    has_stored: bool,
    has_published: bool,
}

impl History {
    fn join(mut self, other: Self) -> Self {
        for variable in (0..32).filter(|variable| other.written >> variable & 1 == 1) {
            self.write(variable, other.writers[variable]);
        }
        Self {
            read: self.read | other.read,
            updated: self.updated | other.updated,
            has_stored: self.has_stored || other.has_stored,
            has_published: self.has_published || other.has_published,
            ..self
        }
    }

    /// Returns whether the variable was already written from another address.
    fn write(&mut self, variable: usize, base: Option<Id>) -> bool {
        let clashes = self.written >> variable & 1 == 1 && self.writers[variable] != base;
        self.written |= 1 << variable;
        self.writers[variable] = base.filter(|_| !clashes);
        clashes
    }

    /// Returns whether the instruction conflicts with what went before.
    fn record(&mut self, func: &Func, id: Id) -> bool {
        let is_shared = |access: Access| {
            access.space != Space::Invariant && !matches!(func[func.root(func[id].args[0])].op, Op::Alloca { .. })
        };
        match func[id].op {
            Op::Load(access) if is_shared(access) => {
                self.read |= access.locals;
                (self.written | self.updated) & access.locals != 0 || self.has_published && !access.polled
            }
            Op::Store(access) if is_shared(access) => {
                let base = Some(func.without_offset(func[id].args[0]).0);
                let variables = (0..32).filter(|variable| access.locals >> variable & 1 == 1);
                let clashes = variables.filter(|&variable| self.write(variable, base)).count() > 0;
                self.has_stored = true;
                clashes || (self.read | self.updated) & access.locals != 0
            }
            Op::Atomic(_, access) | Op::CompareExchange(access) => {
                self.updated |= access.locals;
                (self.read | self.written) & access.locals != 0
            }
            Op::Fence(_) => {
                self.has_published |= self.has_stored;
                false
            }
            _ => false,
        }
    }
}

pub fn mark_accesses(func: &mut Func) {
    let order = Tree::of(func).order;
    let mut at_end = Table::of_blocks(func, History::default());
    let (mut marked, mut changed) = (Table::of_values(func, false), true);
    while std::mem::take(&mut changed) {
        for &block in &order {
            let before = func[block].preds.iter().filter(|_| !func[block].barrier).map(|&pred| at_end[pred]);
            let mut history = before.fold(History::default(), History::join);
            func[block].insts.iter().for_each(|&id| marked[id] |= history.record(func, id));
            changed |= std::mem::replace(&mut at_end[block], history) != history;
        }
    }
    for id in func.ids().filter(|&id| marked[id]) {
        func[id].op.access_mut().into_iter().for_each(|access| access.in_step = true);
    }
}
