//! Turns PTX's addresses, which are integers, back into pointers.
//!
//! An address in shared memory is the low 32 bits of the pointer, which keeps its alignment. The other bits are those of
//! whichever such address is nearest to the start of dynamic shared memory. Every other address is the pointer.
//!
//! Where an address can be followed back to one variable or parameter, it becomes an offset from that, so that the
//! vectoriser and LLVM see what they would in compiled source.

use llvm::{Builder, Function, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use crate::signature::{GENERIC, GLOBAL, LOCAL};

/// `ptr addrspace(3) (i32)`: stands for the pointer of a shared address until the function is whole.
pub const SHARED_POINTER: &str = "ptx.shared";
const SHARED_START: &str = "__lw_shared_start";

/// Gives each shared address its pointer, with no regard to where it came from.
pub fn resolve_shared(module: &Module) {
    let Some(marker) = module.function(SHARED_POINTER) else { return };
    for call in marker.calls() {
        if !call.is_used() {
            call.erase();
            continue;
        }
        let (b, short) = (Builder::before(call), call.operand(0));
        let declare = || module.add_variable(SHARED_START, Type::int(8).array(0), LOCAL);
        let start = b.reinterpret(module.variable(SHARED_START).unwrap_or_else(declare), Type::int(64));
        let distance = b.sub(short, b.resize(start, short.ty(), false));
        call.replace(b.reinterpret(b.add(start, b.resize(distance, start.ty(), true)), call.ty()));
    }
    marker.erase();
}

pub fn recover_pointers(module: &Module) {
    let marker = module.function(SHARED_POINTER);
    for function in module.functions() {
        let mut origins = Origins::of(function);
        for user in function.instructions() {
            let is_shared = marker.is_some() && user.callee() == marker;
            if !is_shared && !user.is(Opcode::LLVMIntToPtr) {
                continue;
            }
            let Some(Origin::In(base)) = origins.get(user.operand(0)) else { continue };
            // A parameter may be a mere offset from an address that was loaded, and so says nothing of the space.
            let fits = match base.ty().address_space() {
                Some(LOCAL) => is_shared,
                Some(GENERIC) => !is_shared && user.ty() != Type::pointer(0),
                _ => user.ty() == base.ty() && base.ty() == Type::pointer(GLOBAL),
            };
            if fits && user.is_used() {
                let (offset, b) = (origins.offset(user.operand(0)), Builder::before(user));
                let pointer = b.reinterpret(b.index(Type::int(8), base, offset), user.ty());
                // It stays until the next clean-up, since another address may have it as its base.
                user.replace_uses(pointer);
            }
        }
    }
    resolve_shared(module);
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// A number, or an address of which nothing is known.
    Plain,
    /// This pointer's address, plus plain numbers.
    In(Value),
    Mixed,
}

#[derive(Default)]
struct Origins {
    /// An instruction that is missing has not been reached yet.
    known: FxHashMap<Value, Origin>,
    offsets: FxHashMap<Value, Value>,
}

impl Origins {
    fn of(function: Function) -> Self {
        let (mut this, mut work) = (Self::default(), function.instructions());
        work.reverse();
        while let Some(value) = work.pop() {
            if let Some(origin) = this.derive(value)
                && this.known.insert(value, origin) != Some(origin)
            {
                work.extend(value.users());
            }
        }
        this
    }

    fn get(&self, value: Value) -> Option<Origin> {
        if value.opcode().is_some() { self.known.get(&value).copied() } else { self.derive(value) }
    }

    fn derive(&self, value: Value) -> Option<Origin> {
        use {Opcode::*, Origin::*};
        let operand = |index| self.get(value.operand(index));
        let meet = |a, b| if a == b { a } else { Mixed };
        Some(match value.opcode().or(value.const_opcode()) {
            Some(LLVMPtrToInt) => In(value.operand(0)),
            Some(opcode @ (LLVMAdd | LLVMSub)) => match (operand(0)?, operand(1)?) {
                (origin, Plain) => origin,
                (Plain, origin) if opcode == LLVMAdd => origin,
                _ => Mixed,
            },
            Some(LLVMTrunc | LLVMZExt | LLVMSExt) => match operand(0)? {
                In(base) if base.ty().address_space() != Some(LOCAL) || value.ty().int_bits() < Some(32) => Plain,
                origin => origin,
            },
            Some(LLVMSelect) => meet(operand(1)?, operand(2)?),
            Some(LLVMPHI) => value.operands().filter_map(|it| self.get(it)).reduce(meet)?,
            _ => Plain,
        })
    }

    /// How far an address is from the pointer that it is [`Origin::In`], in its own type.
    fn offset(&mut self, address: Value) -> Value {
        use Opcode::*;
        if let Some(&known) = self.offsets.get(&address) {
            return known;
        }
        let opcode = address.opcode().or(address.const_opcode());
        if opcode == Some(LLVMPtrToInt) {
            return address.ty().zero();
        }
        if opcode == Some(LLVMPHI) {
            let phi = Builder::before(address).phi(address.ty(), &[]);
            self.offsets.insert(address, phi);
            address.incoming().into_iter().for_each(|(value, from)| phi.add_incoming(self.offset(value), from));
            return phi;
        }
        let mut part = |it: Value| if matches!(self.get(it), Some(Origin::In(_))) { self.offset(it) } else { it };
        let parts: Vec<Value> = address.operands().map(&mut part).collect();
        // A constant expression has constant parts, which fold and so need no place.
        let b = if address.is_constant() { Builder::nowhere() } else { Builder::before(address) };
        let offset = match opcode {
            Some(opcode @ (LLVMAdd | LLVMSub)) => b.binary(opcode, parts[0], parts[1]),
            Some(LLVMSelect) => b.select(parts[0], parts[1], parts[2]),
            _ => b.resize(parts[0], address.ty(), true),
        };
        self.offsets.insert(address, offset);
        offset
    }
}
