//! Gives a vector overload vector instructions, where its scalar overload is nothing but arithmetic.
//!
//! Sixteen calls of `mad` on the components of a `float16` are sixteen times the code to inline and optimise, and must
//! be recognised as one operation again if the vector is to stay whole.

use llvm::{Builder, Function, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

/// On a derived overload, the name of the function that it calls for each element.
pub const SCALAR_SETTING: &str = "lanewise-scalar";

pub fn widen_all(module: &Module) {
    for old in module.functions() {
        let scalar = old.setting(SCALAR_SETTING).and_then(|name| module.function(&name));
        let (Some(scalar), Some(lanes)) = (scalar, old.value_type().result().lanes()) else { continue };
        let new = module.add_function("", old.value_type());
        let widener = Widener { b: Builder::at_end(new.append_block()), lanes };
        let args: Option<Vec<Value>> = new.params().into_iter().map(|param| widener.spread(param)).collect();
        let Some(result) = args.and_then(|args| widener.inline(scalar, args)) else {
            new.erase();
            continue;
        };
        widener.b.ret(Some(result));
        let name = old.name();
        new.set_convention(old.convention());
        new.internalise();
        old.replace_uses(*new);
        old.erase();
        new.set_name(&name);
    }
}

struct Widener {
    b: Builder,
    lanes: u32,
}

impl Widener {
    /// The type that holds a number for each element.
    fn wide(&self, ty: Type) -> Option<Type> {
        (ty.scalar_bits().is_some() && !ty.is_pointer()).then(|| ty.vector(self.lanes))
    }

    fn spread(&self, value: Value) -> Option<Value> {
        match value.ty().lanes() {
            Some(_) => Some(value),
            None => self.wide(value.ty()).map(|_| self.b.splat(value, self.lanes)),
        }
    }

    /// Writes the body of `scalar` for these vectors, unless it has a branch or touches memory.
    fn inline(&self, scalar: Function, args: Vec<Value>) -> Option<Value> {
        let [block] = scalar.blocks()[..] else { return None };
        let mut vectors: FxHashMap<Value, Value> = scalar.params().into_iter().zip(args).collect();
        for instruction in block.instructions() {
            let operands =
                if instruction.is(Opcode::LLVMCall) { instruction.args() } else { instruction.operands().collect() };
            let vector = |operand: &Value| {
                vectors.get(operand).copied().or_else(|| self.wide(operand.ty()).and_then(|_| self.spread(*operand)))
            };
            let args: Vec<Value> = operands.iter().map(vector).collect::<Option<_>>()?;
            if instruction.is(Opcode::LLVMRet) {
                return args.first().copied();
            }
            vectors.insert(instruction, self.instruction(instruction, args)?);
        }
        None
    }

    fn instruction(&self, scalar: Value, mut args: Vec<Value>) -> Option<Value> {
        use Opcode::*;
        let (b, ty) = (&self.b, self.wide(scalar.ty())?);
        let result = match scalar.opcode()? {
            opcode if llvm::is_binary(opcode) => b.binary(opcode, args[0], args[1]),
            opcode if llvm::is_conversion(opcode) || opcode == LLVMBitCast => return Some(b.cast(opcode, args[0], ty)),
            LLVMFNeg => b.fneg(args[0]),
            LLVMFreeze => b.freeze(args[0]),
            LLVMICmp => b.icmp(scalar.int_predicate(), args[0], args[1]),
            LLVMFCmp => b.fcmp(scalar.real_predicate(), args[0], args[1]),
            LLVMSelect => b.select(args[0], args[1], args[2]),
            LLVMCall => {
                let Some(name) = spmd::by_lane_name(scalar.callee()?) else {
                    return self.inline(scalar.callee()?, args);
                };
                if spmd::takes_option(name) {
                    args[1] = scalar.operand(1);
                }
                spmd::call_by_lane(b, name, ty, &args)
            }
            _ => return None,
        };
        result.set_fast_math(scalar.fast_math());
        Some(result)
    }
}
