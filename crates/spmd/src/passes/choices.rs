//! An access to one of a few plain addresses becomes a branch with an access on each side.
//!
//! `c ? a[i] : b[i]` comes from LLVM as one load from a chosen address, and `a[up ? i - w : i + w]` is written so. That would be a
//! gather, where two masked loads do.

use llvm::Opcode::*;
use llvm::{IntPredicate, Type};
use rustc_hash::FxHashMap;

use crate::analysis::shape::Shapes;
use crate::analysis::strides::{Stride, is_near, rough_strides, usual_strides};
use crate::ir::tree::Tree;
use crate::ir::{BlockId, Cursor, End, Func, Id, Op, Table};
use crate::tuning::{CHOSEN_ADDRESS_STEPS, CHOSEN_ADDRESSES};

/// How an address is made.
enum Form {
    /// A value that is there already.
    Given(Id),
    /// An operation to repeat on other operands.
    Step(Id, Vec<Form>),
    /// A select or a phi, and its sides.
    Choice(Id, Vec<Form>),
}

/// A form, and the stride that it has for each way in which its choices can go.
struct Found {
    form: Form,
    strides: Vec<i64>,
}

struct Search<'a> {
    func: &'a Func,
    tree: Tree,
    shapes: Shapes,
    strides: Table<Stride>,
    rough_strides: Table<Stride>,
}

impl Search<'_> {
    /// Whether it jumps about from item to item, as data does.
    fn is_irregular(&self, id: Id) -> bool {
        !is_near(self.rough_strides[id])
    }

    /// A select on ids alone mostly goes one way, and has a guarded pattern for that. Between two arrays it need not.
    fn sides(&self, id: Id) -> Option<&[Id]> {
        let (func, inst) = (self.func, &self.func[id]);
        match (&inst.op, &inst.args[..]) {
            (Op::Select, &[condition, a, b]) if !self.shapes[condition].is_uniform() => {
                let joins_arrays = inst.ty.is_pointer() && func.root(a) != func.root(b);
                (self.is_irregular(condition) || joins_arrays).then(|| &inst.args[1..])
            }
            (Op::Phi, sides @ [_, _, ..]) => {
                let block = func.block_of(id);
                let is_in_turn =
                    func[block].preds.iter().all(|&pred| self.tree.loop_of[pred] == self.tree.loop_of[block]);
                (is_in_turn && !self.tree.is_header(block) && self.shapes.arrival[block].scattered).then_some(sides)
            }
            _ => None,
        }
    }

    /// For a use in the block `at`.
    fn find(&self, id: Id, at: BlockId, steps: &mut u32) -> Option<Found> {
        *steps = steps.checked_sub(1)?;
        let inst = &self.func[id];
        let is_there = inst.block.is_none_or(|block| self.tree.dominates(block, at));
        let given = |stride: i64| Some(Found { form: Form::Given(id), strides: vec![stride] });
        if is_there && self.shapes[id].is_uniform() {
            return given(0);
        }
        let mut find_all = |ids: &[Id]| ids.iter().map(|&it| self.find(it, at, steps)).collect::<Option<Vec<Found>>>();
        if let Some(sides) = self.sides(id).filter(|_| is_there) {
            let sides = find_all(sides)?;
            let strides = sides.iter().flat_map(|side| side.strides.clone()).collect();
            return Some(Found { form: Form::Choice(id, sides.into_iter().map(|side| side.form).collect()), strides });
        }
        let is_linear = matches!(
            inst.op,
            Op::Index { .. }
                | Op::Cast(LLVMSExt | LLVMZExt | LLVMTrunc)
                | Op::Binary(LLVMAdd | LLVMSub | LLVMMul | LLVMShl, _)
        );
        if is_there && !is_linear {
            return given(self.strides[id].filter(|_| !self.is_irregular(id))?);
        }
        let parts = find_all(&inst.args).filter(|_| inst.op.is_pure())?;
        let strides = match &parts[..] {
            [only] if is_linear => only.strides.clone(),
            [a, b] if is_linear && a.strides.len() * b.strides.len() <= CHOSEN_ADDRESSES => {
                let pairs = a.strides.iter().flat_map(|&a| b.strides.iter().map(move |&b| (a, b)));
                pairs.map(|pair| self.combined(id, pair)).collect::<Option<_>>()?
            }
            _ if is_linear || self.is_irregular(id) || parts.iter().any(|part| part.strides.len() > 1) => return None,
            _ => vec![self.strides[id]?],
        };
        let is_unchanged = is_there && strides.len() == 1;
        let form =
            if is_unchanged { Form::Given(id) } else { Form::Step(id, parts.into_iter().map(|it| it.form).collect()) };
        Some(Found { form, strides })
    }

    fn combined(&self, id: Id, (a, b): (i64, i64)) -> Stride {
        let constant = || self.func.as_int(self.func[id].args[1]);
        match self.func[id].op {
            _ if (a, b) == (0, 0) => Some(0),
            Op::Index { scale, .. } => b.checked_mul(scale)?.checked_add(a),
            Op::Binary(LLVMAdd, _) => a.checked_add(b),
            Op::Binary(LLVMSub, _) => a.checked_sub(b),
            Op::Binary(LLVMMul, _) => a.checked_mul(constant()?),
            _ => a.checked_mul(1 << (constant()? & 31)),
        }
    }

    /// The loads or the stores of a block, in runs that reach fields at one address with nothing between that could tell.
    fn runs(&self, block: BlockId) -> Vec<Vec<Id>> {
        let (func, mut runs, mut is_open) = (self.func, Vec::<Vec<Id>>::new(), false);
        let kind = |id: Id| (func[id].ty.is_void(), func.without_offset(func[id].args[0]).0);
        for &id in func[block].insts.iter().filter(|&&id| !func[id].op.is_pure()) {
            let is_plain = func.accessed(id).is_some_and(|(it, _)| !it.polled && !it.in_step && it.private_length == 0);
            match runs.last_mut() {
                Some(run) if is_plain && is_open && kind(run[0]) == kind(id) => run.push(id),
                _ if is_plain => runs.push(vec![id]),
                _ => {}
            }
            is_open = is_plain;
        }
        runs
    }
}

impl Form {
    /// The first choice that `picks` leaves open, and how many sides it has.
    fn open_choice(&self, picks: &FxHashMap<Id, usize>) -> Option<(Id, usize)> {
        match self {
            Self::Given(_) => None,
            Self::Step(_, parts) => parts.iter().find_map(|part| part.open_choice(picks)),
            Self::Choice(id, sides) => {
                picks.get(id).map_or(Some((*id, sides.len())), |&side| sides[side].open_choice(picks))
            }
        }
    }

    fn write(&self, out: &mut Cursor, picks: &FxHashMap<Id, usize>) -> Id {
        match self {
            Self::Given(id) => *id,
            Self::Choice(id, sides) => sides[picks[id]].write(out, picks),
            Self::Step(id, parts) => {
                let args: Vec<Id> = parts.iter().map(|part| part.write(out, picks)).collect();
                out.push(out.func[*id].op.clone(), out.func[*id].ty, &args)
            }
        }
    }
}

/// Whether an item has taken this side of a choice, if it has taken none before it.
fn takes(func: &mut Func, at: BlockId, choice: Id, side: usize) -> Id {
    if func[choice].op == Op::Select {
        return func[choice].args[0];
    }
    let (block, word) = (func.block_of(choice), Type::int(32));
    let numbers: Vec<Id> = (0..func[block].preds.len()).map(|number| func.int(word, number as i64)).collect();
    let known = func.phis(block).iter().copied().find(|&phi| func[phi].args[..] == numbers[..]);
    let number = known.unwrap_or_else(|| func.insert((block, 0), |out| out.push(Op::Phi, word, &numbers)));
    func.at(at).compare_const(IntPredicate::LLVMIntEQ, number, side as i64)
}

/// Writes copies of a run's accesses for each way that is open, from the end of `at`. Returns the block where they have met again, and what they load.
fn branch(
    func: &mut Func,
    mut at: BlockId,
    (run, form): (&[Id], &Form),
    picks: &FxHashMap<Id, usize>,
) -> (BlockId, Vec<Id>) {
    let Some((choice, count)) = form.open_choice(picks) else {
        let mut out = Cursor { origin: func[run[0]].origin, func, block: at };
        let root = form.write(&mut out, picks);
        let copy = |&id: &Id| {
            let mut inst = out.func[id].clone();
            inst.args[0] = out.offset(root, out.func.without_offset(inst.args[0]).1);
            out.origin = inst.origin;
            out.push(inst.op, inst.ty, &inst.args)
        };
        return (at, run.iter().map(copy).collect());
    };
    let (join, mut results) = (func.new_block(), Vec::new());
    for side in 0..count {
        let mut start = at;
        if side + 1 < count {
            let (condition, [then, otherwise]) = (takes(func, at, choice, side), [(); 2].map(|()| func.new_block()));
            func.finish(at, End::Branch(condition, then, otherwise));
            (start, at) = (then, otherwise);
        }
        let picks = picks.iter().map(|(&id, &side)| (id, side)).chain([(choice, side)]).collect();
        let (end, loaded) = branch(func, start, (run, form), &picks);
        func.finish(end, End::Jump(join));
        results.push(loaded);
    }
    let loads = (0..run.len()).filter(|&place| !func[run[place]].ty.is_void()).collect::<Vec<_>>();
    let phi = |place: usize| {
        let (ty, sides) = (func[run[place]].ty, Vec::from_iter(results.iter().map(|loaded| loaded[place])));
        func.at(join).push(Op::Phi, ty, &sides)
    };
    (join, loads.into_iter().map(phi).collect())
}

/// `lanes` is the length of a vector.
pub fn split_accesses(func: &mut Func, size: [u32; 3], lanes: i64) {
    let is_choice = |id: Id| matches!(func[id].op, Op::Select | Op::Phi) && !func[id].ty.is_float();
    if !func.placed().any(is_choice) {
        return;
    }
    let tree = Tree::of(func);
    let (strides, rough_strides) = (usual_strides(func, size, lanes), rough_strides(func, size, lanes));
    let search = Search { func, shapes: Shapes::in_group(func, &tree), tree, strides, rough_strides };
    let plan = |run: Vec<Id>| {
        let root = func.without_offset(func[run[0]].args[0]).0;
        let Found { form, strides } = search.find(root, func.block_of(run[0]), &mut { CHOSEN_ADDRESS_STEPS })?;
        let pays = (2..=CHOSEN_ADDRESSES).contains(&strides.len()) && strides.iter().all(|&it| is_near(Some(it)));
        pays.then_some((run, form))
    };
    let plans: Vec<_> = search.tree.order.iter().flat_map(|&block| search.runs(block)).filter_map(plan).collect();
    let mut replaced = FxHashMap::default();
    for (run, form) in plans {
        // The values of stores are all there by the last, and those of loads are needed from the first.
        let (block, position) = func.place_of(if func[run[0]].ty.is_void() { run[run.len() - 1] } else { run[0] });
        let rest = func.split_at(block, position);
        func[rest].preds.clear();
        [block, rest].into_iter().for_each(|block| func[block].insts.retain(|id| !run.contains(id)));
        let (join, loaded) = branch(func, block, (&run, &form), &FxHashMap::default());
        func.finish(join, End::Jump(rest));
        replaced.extend(run.into_iter().zip(loaded));
    }
    func.substitute(&replaced);
    func.sweep();
}
