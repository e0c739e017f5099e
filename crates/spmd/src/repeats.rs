//! Finds the accesses that a loop repeats at one address, which LLVM leaves there if it fears an overlap.

use llvm::{Function, Module};

use crate::import::{Lanes, import};
use crate::ir::tree::Tree;
use crate::ir::{Id, Space, Table};
use crate::options::Options;
use crate::primitive::Primitive;

/// How many accesses to global memory have the same address at each turn of their loop. `item` has been
/// [normalised](crate::normalise) with `options`.
pub fn repeated_accesses(module: &Module, item: Function, options: &Options) -> Result<usize, String> {
    let func = &import(item, item, module.layout(), options, Lanes::Items, Primitive::of)?;
    let (tree, mut homes) = (Tree::of(func), Table::of_values(func, None));
    for &block in &tree.order {
        func[block].insts.iter().for_each(|&id| homes[id] = Some(block));
    }
    let is_repeated = |&id: &Id| {
        let is_global = func[id].op.access().is_some_and(|it| matches!(it.space, Space::Global | Space::Unknown));
        homes[id].filter(|_| is_global).and_then(|block| tree.loop_of[block]).is_some_and(|header| {
            homes[func.without_offset(func[id].args[0]).0].is_none_or(|block| !tree.holds(header, block))
        })
    };
    Ok(func.placed().filter(is_repeated).count())
}
