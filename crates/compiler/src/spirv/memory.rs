//! Variables, addresses, loads and stores, and atomics.

use spirv::{BuiltIn, Decoration, MemoryAccess, MemorySemantics, Op};

use super::body::{Body, Operation};
use super::calls::{SIGNED, UNSIGNED};
use super::instruction::{Id, Instruction, Result};
use super::types::{BOOL, INT, LONG, Type, Value};
use crate::signature::{GLOBAL, LOCAL};

/// The function of OpenCL C that gives a built-in variable, and the width of its result.
#[rustfmt::skip]
fn query(variable: BuiltIn) -> Option<(&'static str, Type)> {
    use BuiltIn::*;
    let ballot = Type::Vector(INT.into(), 4);
    Some(match variable {
        GlobalInvocationId => ("get_global_id", LONG), LocalInvocationId => ("get_local_id", LONG),
        WorkgroupId => ("get_group_id", LONG), NumWorkgroups => ("get_num_groups", LONG),
        WorkgroupSize => ("get_local_size", LONG), EnqueuedWorkgroupSize => ("get_enqueued_local_size", LONG),
        GlobalSize => ("get_global_size", LONG), GlobalOffset => ("get_global_offset", LONG),
        GlobalLinearId => ("get_global_linear_id", LONG), LocalInvocationIndex => ("get_local_linear_id", LONG),
        WorkDim => ("get_work_dim", INT), SubgroupSize => ("get_sub_group_size", INT),
        SubgroupMaxSize => ("get_max_sub_group_size", INT), NumSubgroups => ("get_num_sub_groups", INT),
        NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", INT), SubgroupId => ("get_sub_group_id", INT),
        SubgroupLocalInvocationId => ("get_sub_group_local_id", INT),
        SubgroupEqMask => ("get_sub_group_eq_mask", ballot), SubgroupGeMask => ("get_sub_group_ge_mask", ballot),
        SubgroupGtMask => ("get_sub_group_gt_mask", ballot), SubgroupLeMask => ("get_sub_group_le_mask", ballot),
        SubgroupLtMask => ("get_sub_group_lt_mask", ballot),
        _ => return None,
    })
}

#[rustfmt::skip]
fn update_name(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        AtomicExchange | AtomicFlagTestAndSet => "xchg", AtomicIAdd | AtomicIIncrement => "add",
        AtomicISub | AtomicIDecrement => "sub", AtomicSMin => "min", AtomicUMin => "umin", AtomicSMax => "max",
        AtomicUMax => "umax", AtomicAnd => "and", AtomicOr => "or", AtomicXor => "xor",
        _ => return None,
    })
}

/// What goes before and after the operands of a load or a store.
fn access(operands: &[u32]) -> (&'static str, String) {
    let flags = MemoryAccess::from_bits_truncate(operands.first().copied().unwrap_or(0));
    let alignment = operands.get(1).filter(|_| flags.contains(MemoryAccess::ALIGNED));
    let volatile = if flags.contains(MemoryAccess::VOLATILE) { "volatile" } else { "" };
    (volatile, alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default())
}

impl Body<'_, '_> {
    /// Relaxed if the semantics are known to be, and otherwise the strongest.
    pub fn ordering(&self, semantics: Id) -> &'static str {
        use MemorySemantics as Is;
        let ordered = Is::ACQUIRE | Is::RELEASE | Is::ACQUIRE_RELEASE | Is::SEQUENTIALLY_CONSISTENT;
        let is_relaxed = self.globals.number(semantics).is_ok_and(|bits| bits & u64::from(ordered.bits()) == 0);
        if is_relaxed { "monotonic" } else { "seq_cst" }
    }

    /// Returns whether the instruction was one of these.
    pub fn memory_statement(&mut self, instruction: Instruction) -> Result<bool> {
        let text = match instruction.op {
            Op::Store => {
                let (volatile, alignment) = access(instruction.from(2));
                format!(
                    "store {volatile} {}, {}{alignment}",
                    self.operand(instruction, 1)?,
                    self.operand(instruction, 0)?
                )
            }
            Op::CopyMemory | Op::CopyMemorySized => {
                let (to, from) = (self.operand(instruction, 0)?, self.operand(instruction, 1)?);
                let bytes = if instruction.op == Op::CopyMemory {
                    self.size_of_pointee(&to)?
                } else {
                    self.operand(instruction, 2)?
                };
                format!("call void @llvm.memcpy({to}, {from}, {}, i1 false)", self.convert(&bytes, &LONG, UNSIGNED)?)
            }
            Op::AtomicStore | Op::AtomicFlagClear => {
                let value = if instruction.op == Op::AtomicStore { self.operand(instruction, 3)? } else { INT.zero() };
                let (ordering, bytes) = (self.ordering(instruction.word(2)?), value.ty.bits()? / 8);
                format!("store atomic {value}, {} {ordering}, align {bytes}", self.operand(instruction, 0)?)
            }
            Op::LifetimeStart | Op::LifetimeStop => return Ok(true),
            _ => return Ok(false),
        };
        self.statement(text);
        Ok(true)
    }

    fn size_of_pointee(&self, pointer: &Value) -> Result<Value> {
        Ok(LONG.value(format!(
            "ptrtoint (ptr getelementptr ({}, ptr null, i32 1) to i64)",
            self.globals.pointee(&pointer.ty)?
        )))
    }

    pub fn memory(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let (ty, rest, globals) = (&operation.ty, operation.rest, self.globals);
        let mut cast = |name| self.operand(rest, 0).map(|pointer| self.cast(name, &pointer, ty));
        Ok(Some(match rest.op {
            Op::PtrCastToGeneric | Op::GenericCastToPtr => cast("addrspacecast")?,
            Op::ConvertPtrToU => cast("ptrtoint")?,
            Op::ConvertUToPtr => cast("inttoptr")?,
            Op::Variable => self.variable(operation)?,
            Op::Load => {
                let ((volatile, alignment), pointer) = (access(rest.from(1)), self.operand(rest, 0)?);
                self.emit(ty, format!("load {volatile} {ty}, {pointer}{alignment}"))
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let promise = if matches!(rest.op, Op::AccessChain | Op::PtrAccessChain) { "" } else { "inbounds" };
                let base = self.operand(rest, 0)?;
                let operands = globals.access_chain(rest.op, &base, rest.from(1), |id| self.value(id))?;
                let space = if let Type::Pointer { space, .. } = base.ty { space } else { 0 };
                self.emit(&ty.in_space(space), format!("getelementptr {promise} {operands}"))
            }
            Op::GenericCastToPtrExplicit => {
                let name = match ty {
                    Type::Pointer { space: GLOBAL, .. } => "__to_global",
                    Type::Pointer { space: LOCAL, .. } => "__to_local",
                    _ => "__to_private",
                };
                self.operand(rest, 0).map(|pointer| self.call_library(name, ty, &[pointer]))?
            }
            // OpenCL's flags for local and global memory are SPIR-V's, eight places down.
            Op::GenericPtrMemSemantics => {
                let flags =
                    self.operand(rest, 0).map(|pointer| self.call_library("_Z9get_fencePU3AS4Kv", &INT, &[pointer]))?;
                self.binary("shl", &flags, &INT.value(8))
            }
            Op::SizeOf => self
                .operand(rest, 0)
                .and_then(|pointer| self.convert(&self.size_of_pointee(&pointer)?, ty, UNSIGNED))?,
            Op::PtrDiff => {
                let pointers = [self.operand(rest, 0)?, self.operand(rest, 1)?];
                let [a, b] = pointers.each_ref().map(|pointer| self.cast("ptrtoint", pointer, &LONG));
                let bytes = self.binary("sub", &a, &b);
                let count = self.binary("sdiv", &bytes, &self.size_of_pointee(&pointers[0])?);
                self.convert(&count, ty, SIGNED)?
            }
            _ => return self.atomic(operation),
        }))
    }

    fn variable(&mut self, &Operation { ref ty, id, rest }: &Operation) -> Result<Value> {
        let (contents, alignment) = (self.globals.pointee(ty)?, self.globals.alignment(id));
        // Older producers declare built-in variables in constant memory.
        let slot = self.in_prologue(|body| body.emit(&ty.in_space(0), format!("alloca {contents}{alignment}")));
        let initial = match (self.globals.decoration(id, Decoration::BuiltIn), rest.word(1)) {
            (Some(variable), _) => self.built_in_variable(variable, &contents)?,
            (None, Ok(initialiser)) => self.value(initialiser)?,
            (None, Err(_)) => return Ok(slot),
        };
        self.statement(format!("store {initial}, {slot}"));
        Ok(slot)
    }

    fn built_in_variable(&mut self, variable: u32, ty: &Type) -> Result<Value> {
        let unsupported = || format!("built-in variable {variable} is not supported");
        let (name, result) = BuiltIn::from_u32(variable).and_then(query).ok_or_else(unsupported)?;
        let mut ask = |args: &[Value], ty| {
            self.built_in(name, &result, args, &[UNSIGNED]).and_then(|value| self.convert(&value, ty, UNSIGNED))
        };
        if ty.components() == result.components() {
            return ask(&[], ty);
        }
        let dimensions =
            (0..3).map(|dimension| ask(&[INT.value(dimension)], ty.scalar())).collect::<Result<Vec<_>>>()?;
        Ok(self.assemble(ty, dimensions))
    }

    fn atomic(&mut self, &Operation { ref ty, rest, .. }: &Operation) -> Result<Option<Value>> {
        let update = update_name(rest.op);
        if update.is_none()
            && !matches!(rest.op, Op::AtomicLoad | Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak)
        {
            return Ok(None);
        }
        let (pointer, ordering) = (self.operand(rest, 0)?, self.ordering(rest.word(2)?));
        Ok(Some(match (update, rest.op) {
            (Some(name), _) => {
                let word = if *ty == BOOL { &INT } else { ty };
                let operand = if rest.from(3).is_empty() { word.value(1) } else { self.operand(rest, 3)? };
                let old = self.emit(word, format!("atomicrmw {name} {pointer}, {operand} {ordering}"));
                if *ty == BOOL { self.binary("icmp ne", &old, &INT.zero()) } else { old }
            }
            (None, Op::AtomicLoad) => {
                self.emit(ty, format!("load atomic {ty}, {pointer} {ordering}, align {}", ty.bits()? / 8))
            }
            (None, _) => {
                let (new, expected) = (self.operand(rest, 4)?, self.operand(rest, 5)?);
                let pair = self.emit(ty, format!("cmpxchg {pointer}, {expected}, {new} {ordering} {ordering}")).text;
                self.emit(ty, format!("extractvalue {{{ty}, i1}} {pair}, 0"))
            }
        }))
    }
}
