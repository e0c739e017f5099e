//! What every pass may assume of a function, and must leave true.

use llvm::Type;

use super::tree::{Tree, reverse_post_order};
use super::{BlockId, ENTRY, Func, Id, Op, Table};

type Checked = Result<(), String>;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault()) }
}

/// Says what is wrong, if anything is.
pub fn verify(func: &Func) -> Checked {
    edges(func)?;
    let tree = Tree::of(func);
    let mut places = Table::of_values(func, None);
    for block in func.block_ids() {
        for (place, &id) in func[block].insts.iter().enumerate() {
            require(func[id].block == Some(block) && places[id].replace(place).is_none(), || {
                format!("{id} does not know that it is in {block}, or is there twice")
            })?;
        }
    }
    let verifier = Verifier { func, tree, places };
    verifier.tree.order.iter().try_for_each(|&block| verifier.block(block))
}

fn edges(func: &Func) -> Checked {
    let reached = reverse_post_order(ENTRY, |block| func[block].end.successors().into_vec());
    require(reached.len() == func.blocks.len(), || "a block cannot be reached".into())?;
    let mut preds = Table::of_blocks(func, Vec::new());
    func.block_ids().for_each(|from| func[from].end.successors().into_iter().for_each(|to| preds[to].push(from)));
    func.block_ids().try_for_each(|block| {
        let mut listed = func[block].preds.to_vec();
        listed.sort_unstable();
        require(listed == preds[block], || format!("the predecessors of {block} are not the blocks that lead to it"))
    })
}

struct Verifier<'a> {
    func: &'a Func,
    tree: Tree,
    /// Each instruction's position in its block.
    places: Table<Option<usize>>,
}

impl Verifier<'_> {
    fn block(&self, block: BlockId) -> Checked {
        let (func, preds) = (self.func, &self.func[block].preds);
        if self.tree.is_header(block) {
            let latches = preds.iter().filter(|&&pred| self.tree.holds(block, pred)).count();
            require((preds.len(), latches) == (2, 1), || format!("the loop at {block} lacks one entry and one latch"))?;
        }
        let phis = func.phis(block).len();
        for (place, &id) in func[block].insts.iter().enumerate() {
            let args = &func[id].args;
            if func[id].op == Op::Phi {
                require(place < phis && args.len() == preds.len(), || format!("{id} is a misplaced or short phi"))?;
                args.iter().zip(preds).try_for_each(|(&arg, &pred)| self.operand(arg, pred, usize::MAX))?;
            } else {
                args.iter().try_for_each(|&arg| self.operand(arg, block, place))?;
            }
            require(self.is_well_typed(id), || format!("the operands of {id} do not suit `{}`", func[id].op))?;
        }
        func[block].end.condition().map_or(Ok(()), |condition| {
            require(func[condition].ty == Type::int(1), || format!("{block} branches on what is not a boolean"))?;
            self.operand(condition, block, usize::MAX)
        })
    }

    /// Checks a use at this place in a block.
    fn operand(&self, id: Id, block: BlockId, place: usize) -> Checked {
        let inst = &self.func[id];
        let Some(home) = inst.block else {
            let floats = inst.op.is_pure() && inst.args.iter().all(|&arg| self.func[arg].block.is_none());
            return require(floats, || format!("{id} floats, but depends on where it is"));
        };
        let comes_first = self.places[id]
            .is_some_and(|own| if home == block { own < place } else { self.tree.dominates(home, block) });
        require(comes_first, || format!("{id} does not dominate its use in {block}"))?;
        let stays_inside = self.tree.loop_of[home].is_none_or(|header| self.tree.holds(header, block));
        require(stays_inside, || format!("{id} leaves its loop for {block} with no phi"))
    }

    fn is_well_typed(&self, id: Id) -> bool {
        let inst = &self.func[id];
        let types: Vec<Type> = inst.args.iter().map(|&arg| self.func[arg].ty).collect();
        match (&inst.op, &types[..]) {
            (Op::Binary(..), &[a, b]) | (Op::Select, &[_, a, b]) => a == inst.ty && b == inst.ty,
            (Op::ICmp(_) | Op::FCmp(..), &[a, b]) => a == b,
            (Op::Index { .. }, &[pointer, index]) => pointer.is_pointer() && matches!(index.int_bits(), Some(32 | 64)),
            (Op::Load(_), &[pointer]) | (Op::Store(_), &[pointer, _]) => pointer.is_pointer(),
            (Op::Phi, _) => types.iter().all(|&ty| ty == inst.ty),
            (Op::Binary(..) | Op::Select | Op::ICmp(_) | Op::FCmp(..), _) => false,
            (Op::Index { .. } | Op::Load(_) | Op::Store(_), _) => false,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::End;

    /// A diamond whose left side makes a value, and its blocks: left, right and join.
    fn diamond() -> (Func, Id, [BlockId; 3]) {
        let mut func = Func::default();
        let [entry, left, right, join] = [(); 4].map(|()| func.new_block());
        let id = func.at(entry).push(Op::LinearId, Type::int(32), &[]);
        let is_first = func.at(entry).compare_const(llvm::IntPredicate::LLVMIntEQ, id, 0);
        func.finish(entry, End::Branch(is_first, left, right));
        let next = func.at(left).binary_const(llvm::Opcode::LLVMAdd, id, 1);
        [left, right].into_iter().for_each(|side| func.finish(side, End::Jump(join)));
        (func, next, [left, right, join])
    }

    fn fault(spoil: impl FnOnce(&mut Func, Id, [BlockId; 3]) + Send) -> String {
        llvm::scoped(|| {
            let (mut func, value, blocks) = diamond();
            assert_eq!(verify(&func), Ok(()));
            spoil(&mut func, value, blocks);
            verify(&func).unwrap_err()
        })
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        let word = || Type::int(32);
        let used = fault(|func, value, [.., join]| _ = func.at(join).push(Op::SetSlot(0), Type::void(), &[value]));
        assert!(used.contains("does not dominate"), "{used}");
        let short = fault(|func, value, [.., join]| _ = func.at(join).push(Op::Phi, word(), &[value]));
        assert!(short.contains("short phi"), "{short}");
        let edge = fault(|func, _, [_, right, _]| func[right].end = End::Return);
        assert!(edge.contains("predecessors of b3"), "{edge}");
        let typed = fault(|func, value, [left, ..]| _ = func.at(left).push(Op::Select, word(), &[value]));
        assert!(typed.contains("do not suit `select`"), "{typed}");
    }
}
