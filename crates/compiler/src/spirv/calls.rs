//! Calls: of the module's own functions, and of the built-ins that the `OpenCL.std` instructions and a few others are.

use spirv::{Op, OpenclStd100Op as Std};

use super::body::{Body, Operation};
use super::instruction::{Instruction, Result, comma_separated, quoted};
use super::types::{BOOL, INT, Type, Value};
use crate::builtins::mangling;

/// SPIR-V's integers have no sign, and OpenCL C's overloads need one.
pub const SIGNED: bool = true;
pub const UNSIGNED: bool = false;

pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| format!("unknown rounding mode {mode}"))
}

impl Body<'_, '_> {
    pub fn call_library(&mut self, name: &str, result: &Type, args: &[Value]) -> Value {
        let (symbol, params) = (format!("@{}", quoted(name)), comma_separated(args.iter().map(|arg| &arg.ty)));
        let call = self.emit(result, format!("call spir_func {result} {symbol}({})", comma_separated(args)));
        self.built_ins.insert(symbol.clone(), format!("declare spir_func {result} {symbol}({params})\n"));
        call
    }

    fn mangled(&self, ty: &Type, signed: bool) -> Result<String> {
        let (prefix, ty) = match ty {
            Type::Pointer { space, .. } => (format!("PU3AS{space}"), self.globals.pointee(ty)?),
            Type::Image(image) => return Ok(image.mangled()),
            Type::Sampler => return Ok("11ocl_sampler".into()),
            other => (String::new(), other.clone()),
        };
        let vector = ty.components().map(|components| format!("Dv{components}_")).unwrap_or_default();
        Ok(format!("{prefix}{vector}{}", ty.spelling(signed)?.1))
    }

    /// Calls a built-in of OpenCL C, where booleans are integers. The last of `signs` serves all later arguments.
    pub fn built_in(&mut self, name: &str, result: &Type, args: &[Value], signs: &[bool]) -> Result<Value> {
        let (mut params, mut passed) = (String::from(if args.is_empty() { "v" } else { "" }), Vec::new());
        for (index, arg) in args.iter().enumerate() {
            let is_bool = arg.ty == BOOL;
            let arg = if is_bool { self.cast("zext", arg, &INT) } else { arg.clone() };
            params += &self.mangled(&arg.ty, is_bool || signs[index.min(signs.len() - 1)])?;
            passed.push(arg);
        }
        let symbol = mangling::join(name, &params);
        if *result.scalar() != BOOL {
            return Ok(self.call_library(&symbol, result, &passed));
        }
        let truth = match args.first() {
            Some(first) if result.components().is_some() => result.with_scalar(Type::Int(first.ty.bits()?)),
            _ => INT,
        };
        let answer = self.call_library(&symbol, &truth, &passed);
        Ok(self.binary("icmp ne", &answer, &truth.zero()))
    }

    pub fn call(&mut self, &Operation { ref ty, rest, .. }: &Operation) -> Result<Option<Value>> {
        let (name, signs): (_, &[bool]) = match rest.op {
            Op::FunctionCall => {
                let (symbol, args) = (&self.globals.function(rest.word(0)?)?.symbol, self.values(rest.from(1))?);
                return Ok(Some(self.emit(ty, format!("call spir_func {ty} {symbol}({})", comma_separated(args)))));
            }
            Op::ExtInst => return self.extended(ty, rest).map(Some),
            Op::SDot | Op::SDotAccSat => return self.integer_dot(ty, rest, [SIGNED, SIGNED]).map(Some),
            Op::UDot | Op::UDotAccSat => return self.integer_dot(ty, rest, [UNSIGNED, UNSIGNED]).map(Some),
            Op::SUDot | Op::SUDotAccSat => return self.integer_dot(ty, rest, [SIGNED, UNSIGNED]).map(Some),
            Op::FRem => ("fmod", &[SIGNED]),
            Op::IsNan => ("isnan", &[SIGNED]),
            Op::IsInf => ("isinf", &[SIGNED]),
            Op::IsFinite => ("isfinite", &[SIGNED]),
            Op::IsNormal => ("isnormal", &[SIGNED]),
            Op::SignBitSet => ("signbit", &[SIGNED]),
            Op::BitCount => ("popcount", &[UNSIGNED]),
            Op::BitReverse => ("bit_reverse", &[UNSIGNED]),
            Op::BitFieldInsert => ("bitfield_insert", &[UNSIGNED]),
            Op::BitFieldSExtract => ("bitfield_extract_signed", &[UNSIGNED]),
            Op::BitFieldUExtract => ("bitfield_extract_unsigned", &[UNSIGNED]),
            _ => return Ok(None),
        };
        let mut args = self.values(rest.operands)?;
        if name.starts_with("bitfield") {
            for position in args.iter_mut().rev().take(2) {
                *position = self.convert(position, &INT, UNSIGNED)?;
            }
        }
        if rest.op == Op::BitCount {
            let word = self.operand(rest, 0)?.ty;
            let count = self.built_in(name, &word, &args, signs)?;
            return self.convert(&count, ty, UNSIGNED).map(Some);
        }
        self.built_in(name, ty, &args, signs).map(Some)
    }

    /// The operands are vectors, or words that hold four bytes.
    fn integer_dot(&mut self, ty: &Type, instruction: Instruction, signs: [bool; 2]) -> Result<Value> {
        let mut sides = Vec::new();
        for (index, signed) in signs.into_iter().enumerate() {
            let mut side = self.operand(instruction, index)?;
            if side.ty.components().is_none() {
                side = self.cast("bitcast", &side, &Type::Vector(Type::Int(8).into(), 4));
            }
            sides.push(self.convert(&side, &side.ty.with_scalar(ty.clone()), signed)?);
        }
        let products = self.emit(&sides[0].ty, format!("mul {}, {}", sides[0], sides[1].text));
        let mut sum = ty.zero();
        for product in self.elements(&products) {
            sum = self.emit(ty, format!("add {sum}, {}", product.text));
        }
        if matches!(instruction.op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(sum);
        }
        let start = self.operand(instruction, 2)?;
        self.built_in("add_sat", ty, &[sum, start], &signs[..1])
    }

    fn extended(&mut self, ty: &Type, instruction: Instruction) -> Result<Value> {
        match self.globals.instruction_sets.get(&instruction.word(0)?).map_or("", String::as_str) {
            "OpenCL.std" => {}
            set if set.contains("Debug") || set.starts_with("NonSemantic.") => return Ok(ty.value("undef")),
            set => return Err(format!("the instruction set `{set}` is not supported")),
        }
        let op = Std::from_u32(instruction.word(1)?).ok_or("unknown OpenCL.std instruction")?;
        let (name, operands) = (format!("{op:?}"), instruction.from(2));
        if name.starts_with("vload") || name.starts_with("vstore") {
            return self.vector_access(&name, ty, operands);
        }
        let args = self.values(operands)?;
        let (name, signs): (_, &[bool]) = match (op, name.split_once('_')) {
            (Std::printf, _) => return self.printf(&args),
            (Std::prefetch, _) => return Ok(ty.value("undef")),
            (Std::fclamp, _) => ("clamp", &[SIGNED]),
            (Std::fmax_common, _) => ("max", &[SIGNED]),
            (Std::fmin_common, _) => ("min", &[SIGNED]),
            (Std::s_upsample, _) => ("upsample", &[SIGNED, UNSIGNED]),
            (Std::nan | Std::shuffle | Std::shuffle2, _) => (&name, &[UNSIGNED]),
            (_, Some(("u", name))) => (name, &[UNSIGNED]),
            (_, Some(("s", name))) => (name, &[SIGNED]),
            _ => (&name, &[SIGNED]),
        };
        self.built_in(name, ty, &args, signs)
    }

    fn printf(&mut self, args: &[Value]) -> Result<Value> {
        let format = &args.first().ok_or("printf has no format")?.ty;
        let symbol = format!("@{}", quoted("printf"));
        self.built_ins.insert(symbol.clone(), format!("declare spir_func i32 {symbol}({format}, ...)\n"));
        Ok(self.emit(&INT, format!("call spir_func i32 ({format}, ...) {symbol}({})", comma_separated(args))))
    }

    /// `vloadn`, `vstore_halfn_r` and the like, whose length and rounding mode are part of the name in OpenCL C.
    fn vector_access(&mut self, name: &str, ty: &Type, operands: &[u32]) -> Result<Value> {
        let is_load = name.starts_with("vload");
        let (args, literals) = operands.split_at_checked(if is_load { 2 } else { 3 }).ok_or("an operand is missing")?;
        let args = self.values(args)?;
        let rounding = literals.first().filter(|_| name.ends_with("_r")).copied().map(rounding_suffix).transpose()?;
        let components = if is_load { ty } else { &args[0].ty }.components();
        let stem = name.trim_end_matches("_r").trim_end_matches('n');
        // One half is aligned whichever way it is asked for.
        let stem =
            components.map_or_else(|| stem.replace("a_half", "_half"), |components| format!("{stem}{components}"));
        self.built_in(&format!("{stem}{}", rounding.unwrap_or_default()), ty, &args, &[UNSIGNED])
    }
}
