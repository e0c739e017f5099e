//! Where variables live, and what atomics mean, on the GPU.

use artifact::launch::ARENA_ALIGN;
use llvm::{Builder, Function, Module, Opcode, Ordering, Type, Value};

use crate::signature::{GLOBAL, LOCAL};

const DYNAMIC_LOCAL: &str = "lanewise$dynamic";
/// NVPTX's number for the constant bank, and the bank's size.
const BANK: u32 = 4;
const BANK_BYTES: u64 = 64 << 10;
/// The most shared memory that CUDA lets a kernel declare with a fixed size.
const STATIC_LOCAL_BYTES: u64 = 48 << 10;

fn is_local(variable: &Value) -> bool {
    variable.ty().address_space() == Some(LOCAL)
}

/// The start of dynamic local memory.
pub fn dynamic_local(module: &Module) -> Value {
    module.variable(DYNAMIC_LOCAL).unwrap_or_else(|| {
        let start = module.add_variable(DYNAMIC_LOCAL, Type::int(8).array(0), LOCAL);
        start.set_alignment(ARENA_ALIGN as u32);
        start
    })
}

/// Every declaration of dynamic local memory names the same bytes, which LLVM would take to be apart.
pub fn merge_dynamic_locals(module: &Module) {
    for declared in module.variables().into_iter().filter(|variable| is_local(variable) && variable.is_declaration()) {
        let start = dynamic_local(module);
        start.set_alignment(start.alignment().max(declared.alignment()));
        declared.replace_uses(start);
        declared.erase_variable();
    }
}

/// Clang spells a null pointer to a named space as a cast of the generic one, which cannot initialise a variable in
/// PTX.
pub fn fold_null_casts() {
    // Local memory starts at address 0, and the GPU's own conversion of null is kept where nothing needs a constant.
    for (space, address) in [(GLOBAL, 0), (LOCAL, -1)] {
        let null = Type::pointer(0).zero().const_pointer_cast(Type::pointer(space));
        if null.users().into_iter().any(|user| user.opcode().is_none()) {
            null.replace_uses(Type::int(64).const_int(address).const_int_to_pointer(null.ty()));
        }
    }
}

/// Moves the variables that only the host writes into the constant bank, whose words are operands without a load, for
/// as long as they fit.
pub fn use_constant_bank(module: &Module) {
    let is_generic_cast =
        |user: &Value| user.const_opcode() == Some(Opcode::LLVMAddrSpaceCast) && user.ty().address_space() == Some(0);
    let mut room = BANK_BYTES;
    for old in module.variables().into_iter().filter(|it| it.is_read_only() && it.is_externally_initialised()) {
        let (users, bytes) = (old.users(), module.layout().size(old.value_type()) + u64::from(old.alignment()));
        let Some(contents) = old.initialiser().filter(|_| bytes <= room && users.iter().all(is_generic_cast)) else {
            continue;
        };
        room -= bytes;
        let name = old.name();
        old.set_name("");
        old.internalise();
        let new = module.add_variable(&name, old.value_type(), BANK);
        new.set_initialiser(contents);
        new.set_alignment(old.alignment());
        new.set_read_only(true);
        new.set_externally_initialised();
        users.into_iter().for_each(|cast| cast.replace_uses(new.const_pointer_cast(cast.ty())));
    }
}

/// Makes what is read through the pointer `old` be read through `new`, which is the same address in generic space.
pub fn read_through(old: Value, new: Value) {
    for user in old.users() {
        let b = Builder::before(user);
        if user.is(Opcode::LLVMLoad) {
            user.set_operand(0, new);
        } else if user.is(Opcode::LLVMGetElementPtr) {
            let (constant, terms) = user.address_terms();
            let step =
                |pointer, (index, scale): (Value, i64)| b.index(Type::int(8).array(scale as u64), pointer, index);
            read_through(user, terms.into_iter().fold(b.offset(new, constant), step));
        } else if user.is(Opcode::LLVMAddrSpaceCast) && user.ty() == new.ty() {
            user.replace(new);
        } else if user.callee().and_then(Function::intrinsic_name).is_some_and(|name| name == "llvm.memcpy") {
            b.copy_bytes(user.operand(0), new, user.operand(2));
            user.erase();
        }
    }
}

/// If an entry's local variables pass CUDA's limit, moves them to the end of dynamic memory, and returns their size.
pub fn move_large_locals(module: &Module, entry: Function) -> u32 {
    let padding = |variable: Value| u64::from(variable.alignment()).saturating_sub(ARENA_ALIGN);
    let size =
        |variable: Value| module.layout().size(variable.value_type()).next_multiple_of(ARENA_ALIGN) + padding(variable);
    let locals: Vec<Value> = module.variables().into_iter().filter(|it| is_local(it) && !it.is_declaration()).collect();
    if locals.iter().copied().map(size).sum::<u64>() <= STATIC_LOCAL_BYTES {
        return 0;
    }
    let users_in = |variable: Value, wanted: &dyn Fn(Function) -> bool| -> Vec<Value> {
        variable.expand_constant_users();
        variable.users().into_iter().filter(|user| user.opcode().is_some() && wanted(user.block().function())).collect()
    };
    let used = locals.into_iter().map(|variable| (variable, users_in(variable, &|function| function == entry)));
    let mut used: Vec<_> = used.filter(|(_, users)| !users.is_empty()).collect();
    if used.iter().map(|&(variable, _)| size(variable)).sum::<u64>() <= STATIC_LOCAL_BYTES {
        return 0;
    }
    // A function of its own cannot know which entry's layout holds.
    used.retain(|&(variable, _)| {
        users_in(variable, &|function| function.convention() != entry.convention()).is_empty()
    });

    let b = Builder::at_start(entry.entry());
    let dynamic_bytes = b.intrinsic("llvm.nvvm.read.ptx.sreg.dynamic_smem_size", &[], &[]);
    let end = b.index(Type::int(8), dynamic_local(module), dynamic_bytes);
    let mut bytes = 0;
    for (variable, users) in used {
        bytes += size(variable);
        let (lowest, long) = (b.offset(end, -(bytes as i64)), Type::int(64));
        let address = match padding(variable) {
            0 => lowest,
            _ => {
                let low_bits = long.const_int(i64::from(variable.alignment()) - 1);
                b.index(Type::int(8), lowest, b.and(b.sub(long.zero(), b.reinterpret(lowest, long)), low_bits))
            }
        };
        for user in users {
            let uses = (0..user.operand_count()).filter(|&index| user.operand(index) == variable);
            uses.for_each(|index| user.set_operand(index, address));
        }
    }
    bytes as u32
}

/// Gives atomics and fences NVPTX's scopes. The back end takes every read-modify-write for relaxed, so one that orders
/// memory gets fences around it.
pub fn lower_atomics(module: &Module) {
    use Ordering::*;
    let instructions = module.functions().into_iter().flat_map(|function| function.instructions());
    for access in instructions.filter(|instruction| instruction.is_atomic()) {
        let has_any = |names: &[&str]| names.iter().any(|name| access.has_scope(name));
        let is_in_local =
            !access.is(Opcode::LLVMFence) && is_local(&access.operand(access.is(Opcode::LLVMStore).into()));
        let scope = if is_in_local || has_any(&["singlethread", "subgroup", "wavefront", "workgroup"]) {
            "block"
        } else if has_any(&["device", "agent"]) {
            "device"
        } else {
            ""
        };
        access.set_scope(scope);
        if !access.is(Opcode::LLVMAtomicRMW) {
            continue;
        }
        let (before, after) = match access.ordering() {
            LLVMAtomicOrderingAcquire => (None, true),
            LLVMAtomicOrderingRelease => (Some(LLVMAtomicOrderingAcquireRelease), false),
            both @ (LLVMAtomicOrderingAcquireRelease | LLVMAtomicOrderingSequentiallyConsistent) => (Some(both), true),
            _ => continue,
        };
        access.set_ordering(LLVMAtomicOrderingMonotonic);
        if let Some(ordering) = before {
            Builder::before(access).fence(ordering).set_scope(scope);
        }
        if let Some(next) = access.next_instruction().filter(|_| after) {
            Builder::before(next).fence(LLVMAtomicOrderingAcquireRelease).set_scope(scope);
        }
    }
}
