//! A function's body: its values, its control flow, and the steps that every kind of instruction uses.

use std::collections::BTreeMap;
use std::fmt::Display;

use rustc_hash::FxHashMap;
use spirv::Op;

use super::globals::Globals;
use super::instruction::{Id, Instruction, Result, comma_separated};
use super::types::{BOOL, Type, Value};

/// An instruction that has a result.
pub struct Operation<'a> {
    pub ty: Type,
    pub id: Id,
    /// With the operands that follow the result.
    pub rest: Instruction<'a>,
}

struct Phi {
    line: usize,
    block: Id,
    incoming: Vec<Id>,
}

/// Translates one instruction. A computed constant needs it again, where the constant is first used.
type Dispatch<'a, 'b> = fn(&mut Body<'a, 'b>, Instruction<'a>) -> Result<()>;

pub struct Body<'a, 'b> {
    pub globals: &'b Globals<'a>,
    /// The declaration of each built-in that the module calls, by its symbol.
    pub built_ins: &'b mut BTreeMap<String, String>,
    dispatch: Dispatch<'a, 'b>,
    values: FxHashMap<Id, Value>,
    /// Variables and computed constants, which go in a block before the first.
    prologue: Vec<String>,
    lines: Vec<String>,
    in_prologue: bool,
    registers: usize,
    block: Id,
    /// LLVM's phis name a predecessor once for each edge from it.
    edges: FxHashMap<(Id, Id), usize>,
    phis: Vec<Phi>,
    computing: Vec<Id>,
}

impl<'a, 'b> Body<'a, 'b> {
    pub fn translate(
        globals: &'b Globals<'a>,
        function: &[Instruction<'a>],
        built_ins: &'b mut BTreeMap<String, String>,
        dispatch: Dispatch<'a, 'b>,
    ) -> Result<String> {
        let mut instructions =
            function.iter().copied().filter(|instruction| !matches!(instruction.op, Op::Line | Op::NoLine));
        let Some(first) = instructions.next() else { return Ok(String::new()) };
        if first.op != Op::Function || instructions.next_back().is_none_or(|last| last.op != Op::FunctionEnd) {
            return first.blame(Err("a function lacks its start or its end".into()));
        }
        let signature = globals.function(first.word(1)?)?;
        let head = format!("spir_func {} {}({})", signature.result, signature.symbol, signature.param_list());
        let Some(entry) = function.iter().find(|instruction| instruction.op == Op::Label) else {
            return Ok(format!("declare {head}\n"));
        };

        let values =
            signature.params.iter().map(|param| (param.id, param.ty.value(format!("%p{}", param.id)))).collect();
        let (prologue, lines, in_prologue, registers, block, edges, phis, computing) = Default::default();
        let mut body = Self {
            globals,
            built_ins,
            dispatch,
            values,
            prologue,
            lines,
            in_prologue,
            registers,
            block,
            edges,
            phis,
            computing,
        };
        for instruction in instructions {
            instruction.blame(dispatch(&mut body, instruction))?;
        }
        body.complete_phis()?;
        let (linkage, prologue, lines) = (signature.linkage, body.prologue.concat(), body.lines.join("\n"));
        Ok(format!(
            "define {linkage} {head} convergent nounwind {{\n{prologue}br label %b{}\n{lines}\n}}\n",
            entry.word(0)?
        ))
    }

    pub fn statement(&mut self, text: String) {
        if self.in_prologue { self.prologue.push(text + "\n") } else { self.lines.push(text) }
    }

    /// Writes an instruction and returns its result.
    pub fn emit(&mut self, ty: &Type, text: impl Display) -> Value {
        self.registers += 1;
        let result = ty.value(format!("%r{}", self.registers));
        self.statement(if *ty == Type::Void { text.to_string() } else { format!("{} = {text}", result.text) });
        result
    }

    pub fn in_prologue<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.in_prologue, true);
        let result = write(self);
        self.in_prologue = before;
        result
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        if let Some(value) = self.values.get(&id) {
            return Ok(value.clone());
        }
        let Some(&definition) = self.globals.computed.get(&id) else { return self.globals.value(id) };
        if self.computing.contains(&id) {
            return Err(format!("%{id} is defined by itself"));
        }
        self.computing.push(id);
        self.in_prologue(|body| (body.dispatch)(body, definition))?;
        self.computing.pop();
        self.values.get(&id).cloned().ok_or_else(|| format!("%{id} has no value"))
    }

    pub fn operand(&mut self, instruction: Instruction, index: usize) -> Result<Value> {
        self.value(instruction.word(index)?)
    }

    pub fn values(&mut self, ids: &[Id]) -> Result<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    pub fn define(&mut self, id: Id, value: Value) {
        self.values.insert(id, value);
    }

    pub fn binary(&mut self, name: &str, a: &Value, b: &Value) -> Value {
        let ty = if name.contains("cmp") { a.ty.with_scalar(BOOL) } else { a.ty.clone() };
        self.emit(&ty, format!("{name} {a}, {}", b.text))
    }

    pub fn cast(&mut self, name: &str, value: &Value, to: &Type) -> Value {
        self.emit(to, format!("{name} {value} to {to}"))
    }

    /// A conversion between numbers, as C makes it.
    pub fn convert(&mut self, value: &Value, to: &Type, signed: bool) -> Result<Value> {
        let pick = |if_signed, if_unsigned| if signed { if_signed } else { if_unsigned };
        let (from_bits, to_bits) = (value.ty.bits()?, to.bits()?);
        let name = match (value.ty.scalar(), to.scalar()) {
            (Type::Int(_), Type::Float(_)) => pick("sitofp", "uitofp"),
            (Type::Float(_), Type::Int(_)) => pick("fptosi", "fptoui"),
            _ if from_bits == to_bits => return Ok(value.clone()),
            (Type::Int(_), _) if from_bits < to_bits => pick("sext", "zext"),
            (Type::Int(_), _) => "trunc",
            _ if from_bits < to_bits => "fpext",
            _ => "fptrunc",
        };
        Ok(self.cast(name, value, to))
    }

    /// A vector's elements, or a scalar alone.
    pub fn elements(&mut self, value: &Value) -> Vec<Value> {
        let Some(components) = value.ty.components() else { return vec![value.clone()] };
        (0..components)
            .map(|component| self.emit(value.ty.scalar(), format!("extractelement {value}, i32 {component}")))
            .collect()
    }

    /// A vector or an aggregate of these members.
    pub fn assemble(&mut self, ty: &Type, members: impl IntoIterator<Item = Value>) -> Value {
        members
            .into_iter()
            .enumerate()
            .fold(ty.value("undef"), |whole, (index, member)| self.insert(&whole, &member, index as u32))
    }

    pub fn insert(&mut self, whole: &Value, member: &Value, index: u32) -> Value {
        match whole.ty {
            Type::Vector(..) => self.emit(&whole.ty, format!("insertelement {whole}, {member}, i32 {index}")),
            _ => self.emit(&whole.ty, format!("insertvalue {whole}, {member}, {index}")),
        }
    }

    pub fn plumbing(&mut self, &Operation { ref ty, rest, .. }: &Operation) -> Result<Option<Value>> {
        Ok(Some(match rest.op {
            Op::Undef => ty.value("undef"),
            Op::CopyObject | Op::ExpectKHR => self.operand(rest, 0)?,
            Op::Phi if !self.in_prologue => {
                self.phis.push(Phi { line: self.lines.len(), block: self.block, incoming: rest.operands.into() });
                self.emit(ty, format!("phi {ty} "))
            }
            _ => return Ok(None),
        }))
    }

    fn edge_to(&mut self, target: Id) -> String {
        *self.edges.entry((self.block, target)).or_default() += 1;
        format!("label %b{target}")
    }

    /// Returns whether the instruction was one of these.
    pub fn control_flow(&mut self, instruction: Instruction) -> Result<bool> {
        let text = match instruction.op {
            Op::Label => {
                self.block = instruction.word(0)?;
                format!("b{}:", self.block)
            }
            Op::Branch => format!("br {}", self.edge_to(instruction.word(0)?)),
            Op::BranchConditional => {
                let condition = self.operand(instruction, 0)?;
                format!(
                    "br {condition}, {}, {}",
                    self.edge_to(instruction.word(1)?),
                    self.edge_to(instruction.word(2)?)
                )
            }
            Op::Switch => self.switch(instruction)?,
            Op::Return => "ret void".into(),
            Op::ReturnValue => format!("ret {}", self.operand(instruction, 0)?),
            Op::Unreachable => "unreachable".into(),
            Op::FunctionParameter | Op::LoopMerge | Op::SelectionMerge | Op::Nop | Op::AssumeTrueKHR => {
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.statement(text);
        Ok(true)
    }

    fn switch(&mut self, instruction: Instruction) -> Result<String> {
        let selector = self.operand(instruction, 0)?;
        let bits = selector.ty.bits()?;
        let mut text = format!("switch {selector}, {} [", self.edge_to(instruction.word(1)?));
        for case in instruction.from(2).chunks(bits.div_ceil(32) as usize + 1) {
            let (&target, literal) = case.split_last().ok_or("a case is empty")?;
            let literal = literal.iter().rfold(0, |sum, &word| sum << 32 | u64::from(word)) & u64::MAX >> (64 - bits);
            text += &format!(" {} {literal}, {}", selector.ty, self.edge_to(target));
        }
        Ok(text + "]")
    }

    fn complete_phis(&mut self) -> Result<()> {
        for phi in std::mem::take(&mut self.phis) {
            let mut entries = Vec::new();
            for &[value, from] in phi.incoming.as_chunks().0 {
                let edges = self.edges.get(&(from, phi.block)).copied().unwrap_or(1);
                entries.extend(std::iter::repeat_n(format!("[{}, %b{from}]", self.value(value)?.text), edges));
            }
            self.lines[phi.line] += &comma_separated(entries);
        }
        Ok(())
    }
}
