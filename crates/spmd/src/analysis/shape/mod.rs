//! How each value differs between the items of a tile, and which branches and loops part them.
//!
//! The analysis starts from "nothing differs" and walks the [`Tree`] until nothing changes. Values and control are
//! settled in the same walk, so a chain of joins that each feed the next branch costs no further pass.

mod pattern;
mod rules;

pub use pattern::{NEAR, Pattern};
use smallvec::SmallVec;

use crate::ir::tree::Tree;
use crate::ir::{BlockId, ENTRY, End, Func, Id, Op, Table};
use crate::tile::Tile;

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// `None` if nothing relates the lanes of a row.
    pub pattern: Option<Pattern>,
    /// Whether the pattern holds only when a test at run time passes.
    pub guarded: bool,
    /// Whether it differs between the rows of the tile.
    pub rows: bool,
}

/// The test that an operation adds to those of its operands. Numbers are operands' positions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    None,
    /// The results for the least and the greatest lane are as far apart as those lanes.
    Slides {
        moving: usize,
        signed: bool,
    },
    /// The results for the least and the greatest lane of the first operand are equal.
    Steps {
        signed: bool,
    },
    /// The index of an address does not wrap between its least and its greatest lane.
    InOrder {
        signed: bool,
    },
    /// As `Slides`, and the other operand is one less than a power of two.
    LowMask {
        moving: usize,
    },
    /// These low bits of an operand are zero.
    Clear {
        other: usize,
        bits: u32,
    },
    /// A select, a minimum or a maximum takes this operand in every lane.
    Side(usize),
}

impl Shape {
    /// The pattern, if it always holds.
    pub fn certain(&self) -> Option<&Pattern> {
        self.pattern.as_ref().filter(|_| !self.guarded)
    }

    /// Whether each vector holds one value.
    pub fn is_flat(&self) -> bool {
        self.certain().is_some_and(Pattern::is_flat)
    }

    /// Whether the whole tile holds one value.
    pub fn is_uniform(&self) -> bool {
        !self.rows && self.certain().is_some_and(Pattern::is_uniform)
    }

    fn meet(&self, other: &Self, width: u32) -> Self {
        let pattern = self.pattern.as_ref().zip(other.pattern.as_ref()).and_then(|(a, b)| a.meet(b, width));
        Self { guarded: pattern.is_some() && (self.guarded || other.guarded), pattern, rows: self.rows || other.rows }
    }
}

/// How the items at a block's parent in the tree come to that block.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    /// By different ways, or at different times, or only some of them.
    pub scattered: bool,
    /// In the end, all of them do.
    pub rejoins: bool,
}

impl Arrival {
    /// Whether some may come and others not.
    pub fn is_partial(self) -> bool {
        self.scattered && !self.rejoins
    }
}

pub struct Shapes {
    values: Table<Option<Shape>>,
    pub guards: Table<Guard>,
    pub arrival: Table<Arrival>,
    /// For a header, whether items may leave its loop at different times.
    pub divergent_loop: Table<bool>,
}

impl std::ops::Index<Id> for Shapes {
    type Output = Shape;

    fn index(&self, id: Id) -> &Shape {
        self.values[id].as_ref().expect("every reachable value has a shape")
    }
}

/// Where items go on leaving part of the tree (`None` is out of the function), and whether they are scattered.
type Ways = SmallVec<[(Option<BlockId>, bool); 4]>;

struct Walk<'a> {
    func: &'a Func,
    tree: &'a Tree,
    /// `None` stands for the whole group, over which a value is uniform or not.
    tile: Option<&'a Tile>,
    shapes: Shapes,
    changed: bool,
}

impl Shapes {
    /// Shapes across a whole group, where only uniformity means anything.
    pub fn in_group(func: &Func, tree: &Tree) -> Self {
        Self::of(func, tree, None)
    }

    pub fn in_tile(func: &Func, tree: &Tree, tile: &Tile) -> Self {
        Self::of(func, tree, Some(tile))
    }

    fn of(func: &Func, tree: &Tree, tile: Option<&Tile>) -> Self {
        let shapes = Self {
            values: Table::of_values(func, None),
            guards: Table::of_values(func, Guard::None),
            arrival: Table::of_blocks(func, Arrival::default()),
            divergent_loop: Table::of_blocks(func, false),
        };
        let mut walk = Walk { func, tree, tile, shapes, changed: true };
        func.ids().filter(|&id| func[id].block.is_none()).for_each(|id| walk.settle_floating(id));
        while std::mem::take(&mut walk.changed) {
            walk.node(ENTRY);
            walk.changed &= tree.headers().next().is_some();
        }
        walk.shapes
    }

    pub fn diverges(&self, end: End) -> bool {
        end.condition().is_some_and(|condition| !self[condition].is_uniform())
    }
}

impl Walk<'_> {
    fn settle_floating(&mut self, id: Id) {
        if self.shapes.values[id].is_none() {
            self.func[id].args.iter().for_each(|&arg| self.settle_floating(arg));
            self.value(id);
        }
    }

    /// A block, or the loop that it heads, with all that hangs under it.
    fn node(&mut self, block: BlockId) -> Ways {
        let mut ways = self.block(block);
        if self.tree.is_header(block) {
            let divergent = ways.iter().any(|&(_, scattered)| scattered);
            self.shapes.divergent_loop[block] = divergent;
            ways.retain(|(to, _)| *to != Some(block));
            ways.iter_mut().for_each(|(_, scattered)| *scattered = divergent);
            self.children(&self.tree.after[block], &mut ways);
        }
        ways
    }

    fn block(&mut self, block: BlockId) -> Ways {
        self.func[block].insts.iter().for_each(|&id| self.value(id));
        let end = self.func[block].end;
        let mut ways: Ways = end.successors().into_iter().map(|to| (Some(to), self.shapes.diverges(end))).collect();
        if ways.is_empty() {
            ways.push((None, false));
        }
        self.children(&self.tree.children[block], &mut ways);
        ways
    }

    fn children(&mut self, children: &[BlockId], ways: &mut Ways) {
        for &child in children {
            let position =
                ways.iter().position(|&(to, _)| to == Some(child)).expect("a child is reached from before it");
            let arrival = Arrival { scattered: ways.swap_remove(position).1, rejoins: ways.is_empty() };
            self.shapes.arrival[child] = arrival;
            for (to, scattered) in self.node(child) {
                let scattered = scattered || arrival.is_partial();
                match ways.iter_mut().find(|(known, _)| *known == to) {
                    Some((_, known)) => *known |= scattered,
                    None => ways.push((to, scattered)),
                }
            }
        }
    }

    fn value(&mut self, id: Id) {
        let (mut shape, guard) = self.derive(id);
        self.shapes.guards[id] = guard;
        if self.func[id].op == Op::Phi {
            // Only phis are forced to descend: the rest follow from them, so they always agree with their rule.
            if let Some(old) = &self.shapes.values[id] {
                shape = old.meet(&shape, self.func[id].ty.scalar_bits().unwrap_or(64));
            }
            self.changed |= self.shapes.values[id].as_ref() != Some(&shape);
        }
        self.shapes.values[id] = Some(shape);
    }

    fn derive(&self, id: Id) -> (Shape, Guard) {
        let inst = &self.func[id];
        let args: SmallVec<[&Shape; 3]> =
            inst.args.iter().filter_map(|&arg| self.shapes.values[arg].as_ref()).collect();
        let (has_rows, rows) = (self.tile.is_some_and(|tile| tile.rows > 1), args.iter().any(|arg| arg.rows));
        let certain = |pattern: Pattern, rows: bool| Shape { pattern: Some(pattern), guarded: false, rows };
        let varying = |rows: bool| Shape { pattern: None, guarded: false, rows };
        let width = inst.ty.scalar_bits().unwrap_or(64);
        let shape = match (&inst.op, self.tile) {
            (&Op::Int(value), _) => certain(Pattern::constant(value), false),
            (_, Some(tile)) if tile.items() == 1 => certain(Pattern::uniform(), false),
            (Op::Phi, _) => {
                let block = self.func.block_of(id);
                if self.shapes.arrival[block].scattered && !self.tree.is_header(block) {
                    varying(has_rows)
                } else {
                    // An undefined operand may as well have the shape of the others.
                    let defined = inst.args.iter().filter(|&&arg| !self.func.is_undefined(arg));
                    let known = defined.filter_map(|&arg| self.shapes.values[arg].clone());
                    known.reduce(|a, b| a.meet(&b, width)).unwrap_or_else(|| certain(Pattern::uniform(), false))
                }
            }
            (Op::Axis(0), Some(tile)) => certain(Pattern::counting(tile.row_length(), tile.spans_row), false),
            (&Op::Axis(axis), Some(_)) => certain(Pattern::uniform(), has_rows && axis == 1),
            (Op::TileIndex, Some(tile)) => certain(Pattern::counting(tile.row_length(), !has_rows), has_rows),
            (Op::Ballot, Some(_)) => certain(Pattern::uniform(), false),
            (Op::Shuffle, Some(_)) if args[0].is_uniform() || args[1].is_uniform() => {
                certain(Pattern::uniform(), false)
            }
            (Op::Load(access), tile) if !access.polled || tile.is_some() => match args[0].certain() {
                Some(address) if address.is_flat() => certain(Pattern::new(vec![0], 0, address.run, width), rows),
                _ => varying(rows),
            },
            (op, _) if op.is_pure() => return self.derive_pure(id, &args, rows),
            _ => varying(has_rows),
        };
        (shape, Guard::None)
    }

    fn derive_pure(&self, id: Id, args: &[&Shape], rows: bool) -> (Shape, Guard) {
        let ty = self.func[id].ty;
        // A guarded value is computed twice, which pays only on the way to an address.
        let may_guard = self.tile.is_some() && !ty.is_float() && ty.int_bits() != Some(1);
        let patterns: SmallVec<[Option<&Pattern>; 3]> =
            args.iter().map(|arg| if may_guard { arg.pattern.as_ref() } else { arg.certain() }).collect();
        let lanes = self.tile.map_or(1, |tile| tile.lanes);
        match rules::derive(self.func, id, &patterns, lanes).filter(|(_, guard)| may_guard || *guard == Guard::None) {
            Some((pattern, guard)) => {
                let guarded = guard != Guard::None || args.iter().any(|arg| arg.guarded);
                (Shape { pattern: Some(pattern), guarded, rows }, guard)
            }
            None => (Shape { pattern: None, guarded: false, rows }, Guard::None),
        }
    }
}
