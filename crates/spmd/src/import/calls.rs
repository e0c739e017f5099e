//! Calls: this crate's primitives, LLVM's intrinsics, and functions that could not be inlined.

use llvm::{IntPredicate, Opcode, Type, Value};
use smallvec::smallvec;

use super::{Importer, Lanes, Scalars, flags, leaves};
use crate::ir::{End, Flags, Id, Op};
use crate::primitive::{Primitive, RECIPROCAL_ROOT, RECIPROCAL_ROOTS};

/// Intrinsics that have a vector form.
const BY_LANE: &str = "abs bitreverse bswap canonicalize ceil copysign ctlz ctpop cttz fabs floor fma fmuladd \
    fptosi.sat fptoui.sat fshl fshr is.fpclass ldexp maximum maximumnum maxnum minimum minimumnum minnum nearbyint rint round roundeven \
    sadd.sat scmp smax smin sqrt ssub.sat trunc uadd.sat ucmp umax umin usub.sat";

/// Intrinsics that only give hints.
const HINTS: &str = "assume donothing experimental.noalias.scope.decl invariant.end lifetime.end lifetime.start prefetch \
    sideeffect";

pub fn is_hint(instruction: Value) -> bool {
    let name = instruction.callee().and_then(|callee| callee.intrinsic_name());
    name.is_some_and(|name| HINTS.split(' ').any(|hint| name.strip_prefix("llvm.") == Some(hint)))
}

/// If a function is an intrinsic that works lane by lane, its name for [`call_by_lane`](crate::call_by_lane).
pub fn by_lane_name(function: llvm::Function) -> Option<&'static str> {
    let Some(name) = function.intrinsic_name() else {
        return function.name().starts_with(RECIPROCAL_ROOTS).then_some(RECIPROCAL_ROOT);
    };
    BY_LANE.split(' ').find(|&entry| name.strip_prefix("llvm.") == Some(entry))
}

/// The operation of a call to such an intrinsic.
pub fn by_lane(call: Value) -> Option<Op> {
    Some(Op::Intrinsic(by_lane_name(call.callee()?)?.into(), flags(call)))
}

impl Importer {
    pub(super) fn call(&mut self, call: Value) -> Scalars {
        let callee = call.callee();
        if let Some(primitive) = callee.and_then(self.recognise) {
            return self.primitive(primitive, call);
        }
        if let Some(op) = by_lane(call) {
            return self.each(&op, call.ty(), &call.args());
        }
        let intrinsic = callee.and_then(|callee| callee.intrinsic_name());
        if let Some(scalars) = intrinsic.and_then(|name| self.intrinsic(name.strip_prefix("llvm.")?, call)) {
            return scalars;
        }
        let mut args = self.scalars(call.called_value());
        call.args().into_iter().for_each(|arg| args.extend(self.scalars(arg)));
        let id = self.out().push(Op::Call(call), Type::void(), &args);
        let results = leaves(call.ty()).into_iter().enumerate();
        results.map(|(index, ty)| self.out().push(Op::Returned(index), ty, &[id])).collect()
    }

    fn primitive(&mut self, primitive: Primitive, call: Value) -> Scalars {
        let (ty, args) = (call.ty(), call.args());
        let dimension = || args[0].as_int().unwrap_or(0).clamp(0, 2) as usize;
        let (op, natural) = match primitive {
            Primitive::LocalId => (Op::LocalId(dimension()), Type::int(32)),
            Primitive::LinearId => (Op::LinearId, Type::int(32)),
            Primitive::GroupId | Primitive::NarrowGroupId => (Op::GroupId(dimension()), Type::int(64)),
            Primitive::ActiveMask => {
                let all = self.func.int(Type::int(1), 1);
                return smallvec![self.out().push(Op::Ballot, ty, &[all])];
            }
            Primitive::Shuffle => return self.warp_operation(Op::Shuffle, call),
            Primitive::Ballot => return self.warp_operation(Op::Ballot, call),
            Primitive::WarpBarrier => return self.warp_operation(Op::WarpBarrier, call),
            Primitive::Barrier if self.lanes == Lanes::Groups => return Scalars::new(),
            Primitive::Barrier => {
                let next = self.func.new_block();
                self.func[next].barrier = true;
                self.func.finish(self.block, End::Jump(next));
                self.block = next;
                return Scalars::new();
            }
            // `unreachable` follows, which is a return.
            Primitive::Exit => return Scalars::new(),
        };
        let is_counted = op == Op::GroupId(0) && self.lanes == Lanes::Groups;
        let mut out = self.out();
        let id = out.push(op, natural, &[]);
        let id = out.resize(id, ty, false);
        if !is_counted {
            return smallvec![id];
        }
        let place = out.push(Op::LocalId(0), Type::int(32), &[]);
        let place = out.resize(place, ty, false);
        smallvec![out.push(Op::Binary(Opcode::LLVMAdd, Flags::EXACT), ty, &[id, place])]
    }

    /// Its mask moves to the end, or is dropped if it is just the lanes that are here.
    fn warp_operation(&mut self, op: Op, call: Value) -> Scalars {
        let is_active_mask = |mask: &mut Value| {
            mask.callee().and_then(self.recognise) == Some(Primitive::ActiveMask) && mask.block() == call.block()
        };
        let mut operands = call.args();
        operands.rotate_left(1);
        operands.pop_if(is_active_mask);
        let args: Scalars = operands.into_iter().map(|operand| self.scalar(operand)).collect();
        let id = self.out().push(op, call.ty(), &args);
        if call.ty().is_void() { Scalars::new() } else { smallvec![id] }
    }

    fn intrinsic(&mut self, name: &str, call: Value) -> Option<Scalars> {
        let (ty, args) = (call.ty(), call.args());
        if let Some(operation) = name.strip_suffix(".with.overflow") {
            return self.with_overflow(operation, &args);
        }
        if let Some(operation) = name.strip_prefix("vector.reduce.") {
            return self.reduction(operation, ty, &args);
        }
        match name {
            _ if is_hint(call) => Some(Scalars::new()),
            "expect" | "expect.with.probability" | "launder.invariant.group" | "strip.invariant.group" => {
                Some(self.scalars(args[0]))
            }
            "invariant.start" => Some(self.scalars(ty.undef())),
            "memcpy" | "memcpy.inline" => self.block_operation(call, true).map(|()| Scalars::new()),
            "memset" | "memset.inline" => self.block_operation(call, false).map(|()| Scalars::new()),
            _ => None,
        }
    }

    /// Computes at twice the width, and sees whether the result fits.
    fn with_overflow(&mut self, operation: &str, args: &[Value]) -> Option<Scalars> {
        let (ty, signed) = (args[0].ty(), operation.starts_with('s'));
        let opcode = match &operation[1..] {
            "add" => Opcode::LLVMAdd,
            "sub" => Opcode::LLVMSub,
            _ => Opcode::LLVMMul,
        };
        let double = Type::int(2 * ty.int_bits()?);
        let [a, b] = [args[0], args[1]].map(|arg| {
            let arg = self.scalar(arg);
            self.out().resize(arg, double, signed)
        });
        let mut out = self.out();
        let exact = out.binary(opcode, a, b);
        let result = out.resize(exact, ty, signed);
        let back = out.resize(result, double, signed);
        Some(smallvec![result, out.compare(IntPredicate::LLVMIntNE, exact, back)])
    }

    fn reduction(&mut self, operation: &str, ty: Type, args: &[Value]) -> Option<Scalars> {
        let binary = |opcode| Op::Binary(opcode, Flags::default());
        let op = match operation {
            "add" => binary(Opcode::LLVMAdd),
            "mul" => binary(Opcode::LLVMMul),
            "and" => binary(Opcode::LLVMAnd),
            "or" => binary(Opcode::LLVMOr),
            "xor" => binary(Opcode::LLVMXor),
            "fadd" => binary(Opcode::LLVMFAdd),
            "fmul" => binary(Opcode::LLVMFMul),
            "smax" | "smin" | "umax" | "umin" => Op::Intrinsic(operation.into(), Flags::default()),
            _ => return None,
        };
        let terms: Vec<Id> = args.iter().flat_map(|&arg| self.scalars(arg)).collect();
        Some(smallvec![terms.into_iter().reduce(|a, b| self.out().push(op.clone(), ty, &[a, b]))?])
    }
}
