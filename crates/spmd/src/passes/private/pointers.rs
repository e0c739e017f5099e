//! Turns pointers that walk through private arrays, or choose between them, into offsets.
//!
//! Every address is then plainly in one array, which can be interleaved. Arrays that one pointer may lead to, as the two rows that a
//! dynamic program swaps, become one.

use llvm::IntPredicate::{self, *};
use llvm::Opcode::{LLVMPtrToInt, LLVMSub, LLVMTrunc};
use llvm::Type;
use rustc_hash::FxHashMap;

use super::offset_in_array;
use crate::ir::{ENTRY, Func, Id, Op};

pub fn replace_by_offsets(func: &mut Func) {
    for class in classes(func) {
        let (choices, leaves): (Vec<Id>, Vec<Id>) = class.into_iter().partition(|&id| !sides(func, id).is_empty());
        let is_array = |&id: &Id| matches!(func[id].op, Op::Alloca { .. }) && func[id].block == Some(ENTRY);
        if !leaves.is_empty() && leaves.iter().all(is_array) {
            let array = join(func, &leaves);
            choose_offsets(func, array, &choices);
        }
    }
    func.rewrite(|out, id| {
        let (func, op, ty) = (&*out.func, out.func[id].op.clone(), out.func[id].ty);
        let (Op::ICmp(_) | Op::Binary(LLVMSub, _), &[a, b]) = (&op, &func[id].args[..]) else { return None };
        let [a, b] = [a, b].map(|operand| pointer_in(func, operand));
        (matches!(func[func.root(a)].op, Op::Alloca { .. }) && func.root(a) == func.root(b)).then_some(())?;
        let [a, b] = [a, b].map(|pointer| offset_in_array(out, pointer));
        if let Op::ICmp(predicate) = op {
            return Some(out.compare(signed(predicate), a, b));
        }
        let distance = out.binary(LLVMSub, a, b);
        Some(out.resize(distance, ty, true))
    });
}

/// The pointer that an integer of 32 bits or more is made from, or else the value itself.
fn pointer_in(func: &Func, id: Id) -> Id {
    match func[id].op {
        Op::Cast(LLVMPtrToInt | LLVMTrunc) if func[id].ty.int_bits() >= Some(32) => pointer_in(func, func[id].args[0]),
        _ => id,
    }
}

/// A pointer may step to just before its array.
fn signed(predicate: IntPredicate) -> IntPredicate {
    match predicate {
        LLVMIntULT => LLVMIntSLT,
        LLVMIntULE => LLVMIntSLE,
        LLVMIntUGT => LLVMIntSGT,
        LLVMIntUGE => LLVMIntSGE,
        other => other,
    }
}

/// What a phi or a select of pointers chooses among.
fn sides(func: &Func, id: Id) -> &[Id] {
    match func[id].op {
        Op::Phi if func[id].ty.is_pointer() => &func[id].args,
        Op::Select if func[id].ty.is_pointer() && func[id].block.is_some() => &func[id].args[1..],
        _ => &[],
    }
}

/// The choices, together with all the roots that they connect.
fn classes(func: &Func) -> Vec<Vec<Id>> {
    let mut neighbours: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for id in func.placed() {
        for root in sides(func, id).iter().map(|&side| func.root(side)).filter(|&root| !func.is_undefined(root)) {
            neighbours.entry(id).or_default().push(root);
            neighbours.entry(root).or_default().push(id);
        }
    }
    let class_of = |start: Id| {
        let (mut work, mut class) = (vec![start], Vec::new());
        while let Some(id) = work.pop() {
            if let Some(others) = neighbours.remove(&id) {
                class.push(id);
                work.extend(others);
            }
        }
        class
    };
    func.placed().map(class_of).filter(|class| !class.is_empty()).collect()
}

/// Returns the array that now holds them all.
fn join(func: &mut Func, arrays: &[Id]) -> Id {
    let (whole, mut parts) = (arrays[0], FxHashMap::default());
    let rest = std::mem::replace(&mut func[ENTRY].insts, vec![whole]);
    let (mut total, mut greatest) = (0u64, 1);
    for &array in arrays {
        let Op::Alloca { bytes, align } = func[array].op else { continue };
        let start = total.next_multiple_of(align.into());
        parts.extend((array != whole).then(|| (array, func.at(ENTRY).offset(whole, start as i64))));
        (total, greatest) = (start + bytes, greatest.max(align));
    }
    func[whole].op = Op::Alloca { bytes: total, align: greatest };
    func[ENTRY].insts.extend(rest.into_iter().filter(|id| !arrays.contains(id)));
    func.substitute(&parts);
    whole
}

/// Each choice stays where it is, but is now of offsets, and its users get an address made from that.
fn choose_offsets(func: &mut Func, array: Id, choices: &[Id]) {
    let mut address_after = |choice: Id| {
        let (block, position) = func.place_of(choice);
        let place = (block, func.phis(block).len().max(position + 1));
        (choice, func.insert(place, |out| out.index(array, choice, 1)))
    };
    let addresses: FxHashMap<Id, Id> = choices.iter().map(|&choice| address_after(choice)).collect();
    func.substitute(&addresses);
    for (&choice, &address) in &addresses {
        (func[address].args[1], func[choice].ty) = (choice, Type::int(32));
    }
    for &choice in choices {
        let is_phi = func[choice].op == Op::Phi;
        for side in usize::from(!is_phi)..func[choice].args.len() {
            let (pointer, pred) = (func[choice].args[side], func[func.block_of(choice)].preds.get(side).copied());
            let place = pred.filter(|_| is_phi).map_or_else(|| func.place_of(choice), |it| (it, func[it].insts.len()));
            func[choice].args[side] = func.insert(place, |out| offset_in_array(out, pointer));
        }
    }
}
