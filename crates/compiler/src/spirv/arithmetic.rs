//! Arithmetic, comparisons, conversions, and the parts of vectors and aggregates.

use spirv::{Decoration, FPFastMathMode, Op};

use super::body::{Body, Operation};
use super::calls::{SIGNED, UNSIGNED, rounding_suffix};
use super::instruction::{Id, Result, comma_separated};
use super::types::{LONG, Type, Value};

/// The instruction of LLVM's that an operation on two values is.
#[rustfmt::skip]
fn binary_name(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        IAdd => "add", ISub => "sub", IMul => "mul", UDiv => "udiv", SDiv => "sdiv", UMod => "urem", SRem => "srem",
        FAdd => "fadd", FSub => "fsub", FMul | VectorTimesScalar => "fmul", FDiv => "fdiv",
        ShiftLeftLogical => "shl", ShiftRightLogical => "lshr", ShiftRightArithmetic => "ashr",
        BitwiseAnd | LogicalAnd => "and", BitwiseOr | LogicalOr => "or", BitwiseXor => "xor",
        IEqual | LogicalEqual | PtrEqual => "icmp eq", INotEqual | LogicalNotEqual | PtrNotEqual => "icmp ne",
        ULessThan => "icmp ult", ULessThanEqual => "icmp ule",
        UGreaterThan => "icmp ugt", UGreaterThanEqual => "icmp uge",
        SLessThan => "icmp slt", SLessThanEqual => "icmp sle",
        SGreaterThan => "icmp sgt", SGreaterThanEqual => "icmp sge",
        FOrdEqual => "fcmp oeq", FOrdNotEqual | LessOrGreater => "fcmp one", Ordered => "fcmp ord",
        FOrdLessThan => "fcmp olt", FOrdLessThanEqual => "fcmp ole",
        FOrdGreaterThan => "fcmp ogt", FOrdGreaterThanEqual => "fcmp oge",
        FUnordEqual => "fcmp ueq", FUnordNotEqual => "fcmp une", Unordered => "fcmp uno",
        FUnordLessThan => "fcmp ult", FUnordLessThanEqual => "fcmp ule",
        FUnordGreaterThan => "fcmp ugt", FUnordGreaterThanEqual => "fcmp uge",
        _ => return None,
    })
}

/// Whether a conversion's source and result are signed.
fn conversion_signs(op: Op) -> Option<(bool, bool)> {
    Some(match op {
        Op::SConvert | Op::ConvertSToF | Op::ConvertFToS | Op::FConvert => (SIGNED, SIGNED),
        Op::UConvert | Op::ConvertUToF | Op::ConvertFToU => (UNSIGNED, UNSIGNED),
        Op::SatConvertSToU => (SIGNED, UNSIGNED),
        Op::SatConvertUToS => (UNSIGNED, SIGNED),
        _ => return None,
    })
}

impl Body<'_, '_> {
    fn extract(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let ty = whole.ty.member(index.into())?;
        Ok(match whole.ty {
            Type::Vector(..) => self.emit(&ty, format!("extractelement {whole}, i32 {index}")),
            _ => self.emit(&ty, format!("extractvalue {whole}, {index}")),
        })
    }

    fn insert_at(&mut self, whole: &Value, part: Value, path: &[u32]) -> Result<Value> {
        let Some((&index, rest)) = path.split_first() else { return Ok(part) };
        let member = self.extract(whole, index)?;
        let member = self.insert_at(&member, part, rest)?;
        Ok(self.insert(whole, &member, index))
    }

    fn fold(&mut self, name: &str, vector: &Value) -> Value {
        let elements = self.elements(vector);
        elements[1..].iter().fold(elements[0].clone(), |sum, element| self.binary(name, &sum, element))
    }

    /// What decorations let an arithmetic instruction assume.
    fn flags(&self, name: &str, id: Id) -> String {
        let decoration = |kind| self.globals.decoration(id, kind);
        let fast = FPFastMathMode::from_bits_truncate(decoration(Decoration::FPFastMathMode).unwrap_or(0));
        let flags: &[_] = match name {
            "add" | "sub" | "mul" | "shl" => &[
                (decoration(Decoration::NoSignedWrap).is_some(), " nsw"),
                (decoration(Decoration::NoUnsignedWrap).is_some(), " nuw"),
            ],
            "fadd" | "fsub" | "fmul" | "fdiv" => &[
                (self.globals.may_contract && decoration(Decoration::NoContraction).is_none(), " contract"),
                (fast.contains(FPFastMathMode::FAST), " fast"),
                (fast.contains(FPFastMathMode::ALLOW_RECIP), " arcp"),
            ],
            _ => &[],
        };
        flags.iter().filter(|(set, _)| *set).map(|(_, flag)| *flag).collect()
    }

    /// A remainder with the divisor's sign, from one with the dividend's.
    fn modulo(&mut self, rest: &Value, divisor: &Value, [add, less, differs]: [&str; 3]) -> Value {
        let zero = rest.ty.zero();
        let signs = [self.binary(less, rest, &zero), self.binary(less, divisor, &zero)];
        let (opposed, remains) = (self.binary("xor", &signs[0], &signs[1]), self.binary(differs, rest, &zero));
        let (wraps, wrapped) = (self.binary("and", &opposed, &remains), self.binary(add, rest, divisor));
        self.emit(&rest.ty, format!("select {wraps}, {wrapped}, {rest}"))
    }

    pub fn arithmetic(&mut self, operation: &Operation) -> Result<Option<Value>> {
        let &Operation { ref ty, id, rest } = operation;
        if let Some(name) = binary_name(rest.op) {
            let (a, mut b) = (self.operand(rest, 0)?, self.operand(rest, 1)?);
            if rest.op == Op::VectorTimesScalar {
                b = self.assemble(ty, vec![b; ty.components().unwrap_or(0) as usize]);
            } else if name.contains("sh") {
                b = self.convert(&b, ty, UNSIGNED)?;
            }
            return Ok(Some(self.binary(&format!("{name}{}", self.flags(name, id)), &a, &b)));
        }
        if let Some(signs) = conversion_signs(rest.op) {
            return self.conversion(operation, signs).map(Some);
        }
        let args = |body: &mut Self| Ok::<_, String>([body.operand(rest, 0)?, body.operand(rest, 1)?]);
        Ok(Some(match rest.op {
            Op::SNegate => self.operand(rest, 0).map(|x| self.binary("sub", &ty.zero(), &x))?,
            Op::FNegate => self.operand(rest, 0).map(|x| self.emit(ty, format!("fneg {x}")))?,
            Op::LogicalNot => self.operand(rest, 0).map(|x| self.binary("icmp eq", &x, &ty.zero()))?,
            Op::Not => {
                let ones = if ty.components().is_some() { format!("splat ({} -1)", ty.scalar()) } else { "-1".into() };
                self.operand(rest, 0).map(|x| self.binary("xor", &x, &ty.value(ones)))?
            }
            Op::Any => self.operand(rest, 0).map(|x| self.fold("or", &x))?,
            Op::All => self.operand(rest, 0).map(|x| self.fold("and", &x))?,
            Op::Dot => {
                let products = args(self).map(|[a, b]| self.binary("fmul contract", &a, &b))?;
                self.fold("fadd contract", &products)
            }
            Op::SMod => {
                let [a, b] = args(self)?;
                let rest = self.binary("srem", &a, &b);
                self.modulo(&rest, &b, ["add", "icmp slt", "icmp ne"])
            }
            Op::FMod => {
                let [a, b] = args(self)?;
                let rest = self.built_in("fmod", ty, &[a, b.clone()], &[SIGNED])?;
                let wrapped = self.modulo(&rest, &b, ["fadd", "fcmp olt", "fcmp one"]);
                self.built_in("copysign", ty, &[wrapped, b], &[SIGNED])?
            }
            Op::IAddCarry | Op::ISubBorrow => {
                let [a, b] = args(self)?;
                let adds = rest.op == Op::IAddCarry;
                let result = self.binary(if adds { "add" } else { "sub" }, &a, &b);
                let wrapped = self.binary("icmp ult", if adds { &result } else { &a }, &b);
                let carry = self.convert(&wrapped, &a.ty, UNSIGNED)?;
                self.assemble(ty, [result, carry])
            }
            Op::UMulExtended | Op::SMulExtended => {
                let args = args(self)?;
                let low = self.binary("mul", &args[0], &args[1]);
                let high = self.built_in("mul_hi", &low.ty, &args, &[rest.op == Op::SMulExtended])?;
                self.assemble(ty, [low, high])
            }
            Op::Select => {
                self.values(rest.operands).map(|args| self.emit(ty, format!("select {}", comma_separated(args))))?
            }
            Op::Bitcast => self.operand(rest, 0).map(|x| self.bitcast(x, ty))?,
            _ => return Ok(None),
        }))
    }

    fn conversion(&mut self, &Operation { ref ty, id, rest }: &Operation, (from, to): (bool, bool)) -> Result<Value> {
        let value = self.operand(rest, 0)?;
        let saturates = from != to || self.globals.decoration(id, Decoration::SaturatedConversion).is_some();
        let rounding = self.globals.decoration(id, Decoration::FPRoundingMode).map(rounding_suffix).transpose()?;
        if !saturates && rounding.is_none() {
            return self.convert(&value, ty, from);
        }
        let saturation = if saturates { "_sat" } else { "" };
        let name = format!("convert_{}{saturation}{}", ty.spelling(to)?.0, rounding.unwrap_or_default());
        self.built_in(&name, ty, &[value], &[from])
    }

    fn bitcast(&mut self, mut value: Value, to: &Type) -> Value {
        let is_pointer = |ty: &Type| matches!(ty, Type::Pointer { .. });
        if is_pointer(&value.ty) && !is_pointer(to) {
            value = self.cast("ptrtoint", &value, &LONG);
        } else if is_pointer(to) && !is_pointer(&value.ty) {
            value = self.cast("bitcast", &value, &LONG);
            return self.cast("inttoptr", &value, to);
        }
        self.cast("bitcast", &value, to)
    }

    pub fn composite(&mut self, &Operation { ref ty, rest, .. }: &Operation) -> Result<Option<Value>> {
        Ok(Some(match rest.op {
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                let mut members = self.values(rest.operands)?;
                if ty.components().is_some() {
                    members = members.iter().flat_map(|member| self.elements(member)).collect();
                }
                self.assemble(ty, members)
            }
            Op::CompositeExtract => {
                let whole = self.operand(rest, 0)?;
                rest.from(1).iter().try_fold(whole, |whole, &index| self.extract(&whole, index))?
            }
            Op::CompositeInsert => {
                let (part, whole) = (self.operand(rest, 0)?, self.operand(rest, 1)?);
                self.insert_at(&whole, part, rest.from(2))?
            }
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let name = if rest.op == Op::VectorExtractDynamic { "extractelement" } else { "insertelement" };
                self.values(rest.operands).map(|args| self.emit(ty, format!("{name} {}", comma_separated(args))))?
            }
            // The two vectors may differ in length, which LLVM's shuffle does not allow.
            Op::VectorShuffle => {
                let vectors = [self.operand(rest, 0)?, self.operand(rest, 1)?];
                let all: Vec<_> = vectors.iter().flat_map(|vector| self.elements(vector)).collect();
                let pick =
                    |&index: &u32| all.get(index as usize).cloned().unwrap_or_else(|| ty.scalar().value("undef"));
                self.assemble(ty, rest.from(2).iter().map(pick))
            }
            Op::CopyLogical => self.operand(rest, 0).and_then(|value| self.copy_logically(value, ty))?,
            _ => return Ok(None),
        }))
    }

    fn copy_logically(&mut self, value: Value, to: &Type) -> Result<Value> {
        let count = match to {
            _ if value.ty == *to => return Ok(value),
            Type::Struct { members, .. } => members.len() as u32,
            Type::Array(_, length) => u16::try_from(*length).map_err(|_| "the array is too long")?.into(),
            _ => return Ok(value),
        };
        let member = |index| {
            self.extract(&value, index).and_then(|member| self.copy_logically(member, &to.member(index.into())?))
        };
        let members = (0..count).map(member).collect::<Result<Vec<_>>>()?;
        Ok(self.assemble(to, members))
    }
}
