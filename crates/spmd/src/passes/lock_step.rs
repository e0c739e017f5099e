//! Marks the accesses through which the items of a warp may pass values with no barrier between.
//!
//! An access is marked if it may conflict with one that comes before it since the last barrier: through the same local
//! variable, or through any memory after a store and a fence. Most tiled kernels only fill a variable, or only read it,
//! between two barriers, and get no mark. Nor do items that keep to their own cells of it.

use crate::analysis::cells::{Cell, cells};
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
    /// For each variable that is used, the cell that holds all its accesses, if there is one.
    cells: [Option<Cell>; 32],
    has_stored: bool,
    has_published: bool,
}

fn variables(set: u32) -> impl Iterator<Item = usize> {
    (0..32).filter(move |variable| set >> variable & 1 == 1)
}

impl History {
    fn used(&self) -> u32 {
        self.read | self.written | self.updated
    }

    /// Call it before the variable is noted as used.
    fn cover(&mut self, variable: usize, cell: Option<Cell>) {
        let is_first = self.used() >> variable & 1 == 0;
        self.cells[variable] =
            cell.and_then(|cell| if is_first { Some(cell) } else { cell.join(self.cells[variable]?) });
    }

    fn join(mut self, other: Self) -> Self {
        variables(other.used()).for_each(|variable| self.cover(variable, other.cells[variable]));
        for variable in variables(other.written) {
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
    fn record(&mut self, func: &Func, id: Id, cell: Option<Cell>) -> bool {
        let is_shared = |access: Access| {
            access.space != Space::Invariant && !matches!(func[func.root(func[id].args[0])].op, Op::Alloca { .. })
        };
        let locals = func[id].op.access().filter(|&access| is_shared(access)).map_or(0, |access| access.locals);
        variables(locals).for_each(|variable| self.cover(variable, cell));
        let may_meet = variables(locals).any(|variable| self.cells[variable].is_none());
        match func[id].op {
            Op::Load(access) if is_shared(access) => {
                self.read |= locals;
                may_meet && (self.written | self.updated) & locals != 0 || self.has_published && !access.polled
            }
            Op::Store(access) if is_shared(access) => {
                let base = Some(func.without_offset(func[id].args[0]).0);
                let clashes = variables(locals).filter(|&variable| self.write(variable, base)).count() > 0;
                self.has_stored = true;
                may_meet && (clashes || (self.read | self.updated) & locals != 0)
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

pub fn mark_accesses(func: &mut Func, size: Option<[u32; 3]>) {
    let cells = size.map_or_else(|| Table::of_values(func, None), |size| cells(func, size));
    let order = Tree::of(func).order;
    let mut at_end = Table::of_blocks(func, History::default());
    let (mut marked, mut changed) = (Table::of_values(func, false), true);
    while std::mem::take(&mut changed) {
        for &block in &order {
            let before = func[block].preds.iter().filter(|_| !func[block].barrier).map(|&pred| at_end[pred]);
            let mut history = before.fold(History::default(), History::join);
            func[block].insts.iter().for_each(|&id| marked[id] |= history.record(func, id, cells[id]));
            changed |= std::mem::replace(&mut at_end[block], history) != history;
        }
    }
    for id in func.ids().filter(|&id| marked[id]) {
        func[id].op.access_mut().into_iter().for_each(|access| access.in_step = true);
    }
}
