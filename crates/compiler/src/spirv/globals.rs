//! What a module declares outside its functions' bodies: decorations, types, constants, variables and signatures.

use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Decoration, ExecutionMode, FunctionParameterAttribute, LinkageType, Op};

use super::instruction::{Id, Instruction, Result, comma_separated, quoted, string, unsupported};
use super::types::{BOOL, Image, Type, Value, address_space};
use crate::signature::{CONSTANT, LOCAL};

/// Constants are written out wherever they are used, so nesting them could make the text grow without bound.
const MAX_CONSTANT_TEXT: usize = 256 << 20;

pub struct Param {
    pub id: Id,
    pub ty: Type,
    attributes: String,
}

pub struct Signature {
    pub symbol: String,
    pub linkage: &'static str,
    pub result: Type,
    pub params: Vec<Param>,
}

impl Signature {
    pub fn param_list(&self) -> String {
        comma_separated(self.params.iter().map(|Param { id, ty, attributes }| format!("{ty} {attributes} %p{id}")))
    }
}

#[derive(Default)]
pub struct Globals<'a> {
    /// The definitions of structures and variables.
    pub text: String,
    pub functions: FxHashMap<Id, Signature>,
    pub values: FxHashMap<Id, Value>,
    /// Built-in variables, and constants that LLVM has no constant form for. Each function that uses one computes it.
    pub computed: FxHashMap<Id, Instruction<'a>>,
    pub instruction_sets: FxHashMap<Id, String>,
    pub may_contract: bool,
    decorations: FxHashMap<Id, Vec<&'a [u32]>>,
    names: FxHashMap<Id, &'a [u32]>,
    types: FxHashMap<Id, Type>,
    pointees: FxHashMap<Id, Type>,
    numbers: FxHashMap<Id, u64>,
    constant_text: usize,
}

fn undefined(id: Id) -> String {
    format!("%{id} is not defined, or is the wrong kind of thing")
}

impl<'a> Globals<'a> {
    pub fn read(preamble: &[Instruction<'a>], functions: &[&[Instruction<'a>]]) -> Result<Self> {
        if !preamble.iter().any(|instruction| instruction.op == Op::MemoryModel) {
            return Err("it has no OpMemoryModel".into());
        }
        let mut globals = Self { may_contract: true, ..Self::default() };
        for &instruction in preamble {
            instruction.blame(globals.declare(instruction))?;
        }
        let kernels = preamble.iter().filter(|instruction| instruction.op == Op::EntryPoint);
        let kernels: Vec<_> = kernels.map(|entry| string(entry.from(2))).collect();
        for function in functions {
            if let Some(&first) = function.iter().find(|instruction| instruction.op == Op::Function) {
                first.blame(globals.declare_function(first, function, &kernels))?;
            }
        }
        Ok(globals)
    }

    pub fn ty(&self, id: Id) -> Result<Type> {
        self.types.get(&id).cloned().ok_or_else(|| undefined(id))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        let Type::Pointer { id, .. } = pointer else { return Err("a pointer is needed".into()) };
        self.pointees.get(id).cloned().ok_or_else(|| undefined(*id))
    }

    pub fn value(&self, id: Id) -> Result<Value> {
        self.values.get(&id).cloned().ok_or_else(|| undefined(id))
    }

    /// The bits of a constant integer.
    pub fn number(&self, id: Id) -> Result<u64> {
        self.numbers.get(&id).copied().ok_or_else(|| format!("%{id} must be a constant"))
    }

    pub fn function(&self, id: Id) -> Result<&Signature> {
        self.functions.get(&id).ok_or_else(|| undefined(id))
    }

    pub fn name(&self, id: Id) -> String {
        self.names.get(&id).map(|name| string(name)).unwrap_or_default()
    }

    fn decorations(&self, id: Id, kind: Decoration) -> impl Iterator<Item = &'a [u32]> {
        self.decorations.get(&id).into_iter().flatten().filter_map(move |words| words.strip_prefix(&[kind as u32]))
    }

    /// The first operand of a decoration, or 0 if it has none.
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decorations(id, kind).next().map(|operands| operands.first().copied().unwrap_or_default())
    }

    /// What follows the definition of a variable.
    pub fn alignment(&self, id: Id) -> String {
        let by_id = self.decoration(id, Decoration::AlignmentId).and_then(|bytes| self.number(bytes).ok());
        let bytes = self.decoration(id, Decoration::Alignment).map(u64::from).or(by_id);
        bytes.map(|bytes| format!(", align {bytes}")).unwrap_or_default()
    }

    /// The name, if it has one outside the module, and LLVM's linkage.
    fn linkage(&self, id: Id) -> (Option<String>, &'static str) {
        let Some(operands) = self.decorations(id, Decoration::LinkageAttributes).next() else {
            return (None, "internal");
        };
        let linkage = match operands.last().copied().and_then(LinkageType::from_u32) {
            Some(LinkageType::Import) => "external",
            Some(LinkageType::LinkOnceODR) => "weak_odr",
            _ => "",
        };
        (Some(string(operands)), linkage)
    }

    fn declare(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let first = instruction.word(0);
        match instruction.op {
            Op::MemoryModel if first != Ok(AddressingModel::Physical64 as u32) => {
                return Err("only 64-bit physical addresses are supported".into());
            }
            Op::ExecutionMode => self.may_contract &= instruction.word(1)? != ExecutionMode::ContractionOff as u32,
            Op::ExtInstImport => drop(self.instruction_sets.insert(first?, string(instruction.from(1)))),
            Op::Name => drop(self.names.insert(first?, instruction.from(1))),
            Op::Decorate | Op::DecorateId => self.decorations.entry(first?).or_default().push(instruction.from(1)),
            Op::GroupDecorate => {
                let group = self.decorations.get(&first?).cloned().unwrap_or_default();
                instruction.from(1).iter().for_each(|&id| self.decorations.entry(id).or_default().extend(&group));
            }
            Op::Variable => self.declare_variable(instruction)?,
            Op::Capability | Op::Extension | Op::MemoryModel | Op::EntryPoint | Op::ExecutionModeId | Op::Nop => {}
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => {}
            Op::Line | Op::NoLine | Op::MemberName | Op::ExtInst | Op::TypeFunction | Op::DecorationGroup => {}
            Op::DecorateString | Op::MemberDecorate | Op::MemberDecorateString | Op::GroupMemberDecorate => {}
            op if op.is_type() || op == Op::TypeForwardPointer => {
                let ty = self.read_type(instruction)?;
                self.types.insert(first?, ty);
            }
            _ => self.declare_constant(instruction)?,
        }
        Ok(())
    }

    fn read_type(&mut self, instruction: Instruction) -> Result<Type> {
        let id = instruction.word(0)?;
        let one_of = |index, allowed: &[u32]| {
            instruction.word(index).and_then(|n| if allowed.contains(&n) { Ok(n) } else { unsupported() })
        };
        Ok(match instruction.op {
            Op::TypeVoid => Type::Void,
            Op::TypeBool => BOOL,
            Op::TypeInt => Type::Int(one_of(1, &[8, 16, 32, 64])?),
            Op::TypeFloat => Type::Float(one_of(1, &[16, 32, 64])?),
            Op::TypeVector => Type::Vector(self.ty(instruction.word(1)?)?.into(), one_of(2, &[2, 3, 4, 8, 16])?),
            Op::TypeArray => Type::Array(self.ty(instruction.word(1)?)?.into(), self.number(instruction.word(2)?)?),
            Op::TypeEvent => Type::Event,
            Op::TypeImage => Type::Image(Image::read(instruction)?),
            Op::TypeSampler => Type::Sampler,
            Op::TypeSampledImage => Type::SampledImage(self.ty(instruction.word(1)?)?.as_image()?),
            Op::TypeStruct | Op::TypeOpaque => {
                let members = if instruction.op == Op::TypeStruct { instruction.from(1) } else { &[] };
                let members = members.iter().map(|&member| self.ty(member)).collect::<Result<Vec<_>>>()?;
                let packed = self.decoration(id, Decoration::CPacked).is_some();
                self.text += &format!("%s{id} = type {}\n", braced(packed, comma_separated(&members)));
                Type::Struct { id, members: members.into(), packed }
            }
            Op::TypePointer | Op::TypeForwardPointer => {
                if instruction.op == Op::TypePointer {
                    self.pointees.insert(id, self.ty(instruction.word(2)?)?);
                }
                Type::Pointer { space: address_space(instruction.word(1)?)?, id }
            }
            _ => return unsupported(),
        })
    }

    fn declare_constant(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let (ty, id) = (self.ty(instruction.word(0)?)?, instruction.word(1)?);
        let number = match instruction.op {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse => Some(0),
            Op::ConstantNull if matches!(ty, Type::Int(_)) => Some(0),
            Op::Constant | Op::SpecConstant => {
                Some(u64::from(instruction.word(2)?) | u64::from(instruction.word(3).unwrap_or(0)) << 32)
            }
            Op::SpecConstantOp if matches!(ty, Type::Int(_)) => self.fold(instruction.from(2)),
            _ => None,
        };
        let text = match (number, instruction.op) {
            (Some(number), _) => {
                let bits = ty.bits()?;
                let number = number & u64::MAX >> (64 - bits);
                self.numbers.insert(id, number);
                Some(format!("bitcast (i{bits} {number} to {ty})"))
            }
            (_, Op::ConstantNull) => Some(ty.zero().text),
            (_, Op::ConstantSampler) => None,
            (_, Op::Undef) => Some("undef".into()),
            (_, Op::ConstantComposite | Op::SpecConstantComposite) => self.composite(&ty, instruction.from(2))?,
            (_, Op::SpecConstantOp) => self.address_expression(&ty, instruction.from(2)),
            _ => return unsupported(),
        };
        match text {
            Some(text) => drop(self.values.insert(id, Value { ty, text })),
            None => drop(self.computed.insert(id, instruction)),
        }
        Ok(())
    }

    /// The integer arithmetic that lengths of arrays are written with.
    fn fold(&self, operation: &[u32]) -> Option<u64> {
        let operand = |index: usize| self.number(*operation.get(index)?).ok();
        let first = operand(1)?;
        Some(match Op::from_u32(operation[0])? {
            Op::UConvert => first,
            Op::IAdd => first.wrapping_add(operand(2)?),
            Op::ISub => first.wrapping_sub(operand(2)?),
            Op::IMul => first.wrapping_mul(operand(2)?),
            Op::UDiv => first.checked_div(operand(2)?)?,
            Op::ShiftLeftLogical => first.checked_shl(operand(2)?.try_into().ok()?)?,
            Op::ShiftRightLogical => first.checked_shr(operand(2)?.try_into().ok()?)?,
            _ => return None,
        })
    }

    /// The addresses that variables are initialised with.
    fn address_expression(&self, ty: &Type, operation: &[u32]) -> Option<String> {
        let (op, base) = (Op::from_u32(*operation.first()?)?, self.values.get(operation.get(1)?)?);
        let cast = |name| Some(format!("{name} ({base} to {ty})"));
        match op {
            Op::Bitcast if self.pointee(&base.ty).is_ok() && self.pointee(ty).is_ok() => Some(base.text.clone()),
            Op::PtrCastToGeneric | Op::GenericCastToPtr => cast("addrspacecast"),
            Op::ConvertPtrToU => cast("ptrtoint"),
            Op::ConvertUToPtr => cast("inttoptr"),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let operands = self.access_chain(op, base, &operation[2..], |id| self.value(id)).ok()?;
                Some(format!("getelementptr ({operands})"))
            }
            _ => None,
        }
    }

    /// The operands of a `getelementptr`.
    pub fn access_chain(
        &self,
        op: Op,
        base: &Value,
        indices: &[Id],
        mut value: impl FnMut(Id) -> Result<Value>,
    ) -> Result<String> {
        let mut ty = self.pointee(&base.ty)?;
        let (element, indices) = match (op, indices) {
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, [element, rest @ ..]) => (value(*element)?, rest),
            _ => (super::types::INT.zero(), indices),
        };
        let mut operands = format!("{ty}, {base}, {element}");
        for &index in indices {
            let member = matches!(ty, Type::Struct { .. }).then(|| self.number(index)).transpose()?;
            operands += &member.map_or_else(
                || value(index).map(|index| format!(", {index}")),
                |member| Ok(format!(", i32 {member}")),
            )?;
            ty = ty.member(member.unwrap_or(0))?;
        }
        Ok(operands)
    }

    fn composite(&mut self, ty: &Type, members: &[Id]) -> Result<Option<String>> {
        let Some(members) = members.iter().map(|member| self.values.get(member)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        self.constant_text += members.iter().map(|member| member.text.len()).sum::<usize>();
        if self.constant_text > MAX_CONSTANT_TEXT {
            return Err("the module's constants are too large".into());
        }
        let members = comma_separated(members);
        Ok(Some(match ty {
            Type::Vector(..) => format!("<{members}>"),
            Type::Struct { packed, .. } => braced(*packed, members),
            _ => format!("[{members}]"),
        }))
    }

    fn declare_variable(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let (ty, id, space) =
            (self.ty(instruction.word(0)?)?, instruction.word(1)?, address_space(instruction.word(2)?)?);
        if self.decoration(id, Decoration::BuiltIn).is_some() {
            self.computed.insert(id, instruction);
            return Ok(());
        }
        let (contents, (name, linkage)) = (self.pointee(&ty)?, self.linkage(id));
        let symbol = name.map_or(format!("@.v{id}"), |name| format!("@{}", quoted(&name)));
        let initial = match instruction.word(3) {
            _ if linkage == "external" => contents.value(""),
            _ if space == LOCAL => contents.value("undef"),
            Ok(initialiser) => self.value(initialiser)?,
            Err(_) => contents.zero(),
        };
        let is_constant = space == CONSTANT || (space != LOCAL && self.decoration(id, Decoration::Constant).is_some());
        let kind = if is_constant { "constant" } else { "global" };
        self.text += &format!("{symbol} = {linkage} addrspace({space}) {kind} {initial}{}\n", self.alignment(id));
        self.values.insert(id, ty.value(symbol));
        Ok(())
    }

    fn declare_function(&mut self, first: Instruction, function: &[Instruction], kernels: &[String]) -> Result<()> {
        let (id, (name, linkage)) = (first.word(1)?, self.linkage(first.word(1)?));
        // The kernel takes the name. Its function is called as clang calls it.
        let name = name.map(|name| if kernels.contains(&name) { format!("__clang_ocl_kern_imp_{name}") } else { name });
        let symbol = name.map_or(format!("@.f{id}"), |name| format!("@{}", quoted(&name)));
        let params = function.iter().filter(|instruction| instruction.op == Op::FunctionParameter);
        let params = params.map(|param| self.param(self.ty(param.word(0)?)?, param.word(1)?)).collect::<Result<_>>()?;
        self.functions.insert(id, Signature { symbol, linkage, result: self.ty(first.word(0)?)?, params });
        Ok(())
    }

    fn param(&self, ty: Type, id: Id) -> Result<Param> {
        let has = |wanted| self.decorations(id, Decoration::FuncParamAttr).any(|operands| operands == [wanted as u32]);
        let attributes = if has(FunctionParameterAttribute::ByVal) {
            format!("byval({}){}", self.pointee(&ty)?, self.alignment(id).replace(',', ""))
        } else if has(FunctionParameterAttribute::NoAlias) && self.pointee(&ty).is_ok() {
            "noalias".into()
        } else {
            String::new()
        };
        Ok(Param { id, ty, attributes })
    }
}

fn braced(packed: bool, members: String) -> String {
    if packed { format!("<{{{members}}}>") } else { format!("{{{members}}}") }
}
