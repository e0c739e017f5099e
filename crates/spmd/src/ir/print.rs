//! The IR as text, for `lanewise explain --after` and for tests. Floating values come first, as far as they are used.

use std::fmt::{Display, Formatter, Result};

use super::{Access, BlockId, End, Func, Id, Op};

impl Display for Id {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "b{}", self.0)
    }
}

/// The name of a member of one of LLVM's enumerations, less its prefix.
fn short(member: impl std::fmt::Debug, prefix: &str) -> String {
    format!("{member:?}").trim_start_matches(prefix).to_lowercase()
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let marks = [
            (self.polled, ".polled"),
            (self.in_step, ".in_step"),
            (self.may_stream, ".may_stream"),
            (self.is_journalled, ".journalled"),
        ];
        f.write_str(&short(self.space, ""))?;
        marks.into_iter().filter(|&(is_set, _)| is_set).try_for_each(|(_, mark)| f.write_str(mark))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Op::Fixed(value) => write!(f, "{}", format!("{value:?}").lines().next().unwrap_or_default().trim()),
            Op::Binary(opcode, flags) => {
                let signed = if flags.no_signed_wrap { ".nsw" } else { "" };
                let unsigned = if flags.no_unsigned_wrap { ".nuw" } else { "" };
                write!(f, "{}{signed}{unsigned}", short(opcode, "LLVM"))
            }
            Op::Cast(opcode) => f.write_str(&short(opcode, "LLVM")),
            Op::ICmp(predicate) => write!(f, "icmp.{}", short(predicate, "LLVMInt")),
            Op::FCmp(predicate, _) => write!(f, "fcmp.{}", short(predicate, "LLVMReal")),
            Op::Intrinsic(name, _) => f.write_str(name),
            Op::Index { scale, extension } => write!(f, "index.{}*{scale}", short(extension, "")),
            Op::Load(access) => write!(f, "load.{access}"),
            Op::Store(access) => write!(f, "store.{access}"),
            Op::Atomic(op, access) => write!(f, "atomic.{}.{access}", short(op, "LLVMAtomicRMWBinOp")),
            Op::CompareExchange(access) => write!(f, "cmpxchg.{access}"),
            Op::Fence(ordering) => write!(f, "fence.{}", short(ordering, "LLVMAtomicOrdering")),
            Op::Dot(_) => f.write_str("dot"),
            Op::Call(_) => f.write_str("call"),
            Op::Describe(_) => f.write_str("describe"),
            other => f.write_str(&short(other, "")),
        }
    }
}

impl Func {
    fn operand(&self, id: Id) -> String {
        self.as_int(id).map_or_else(|| id.to_string(), |value| value.to_string())
    }

    fn write_inst(&self, f: &mut Formatter, id: Id) -> Result {
        let inst = &self[id];
        let result = if inst.ty.is_void() { String::new() } else { format!("{id}: {:?} = ", inst.ty) };
        let args: Vec<String> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        writeln!(f, "{}", format!("    {result}{} {}", inst.op, args.join(", ")).trim_end())
    }

    fn used_floats(&self) -> impl Iterator<Item = Id> {
        let used = self.live(self.placed());
        self.ids().filter(move |&id| used[id] && self[id].block.is_none() && self.as_int(id).is_none())
    }
}

impl Display for Func {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.used_floats().try_for_each(|id| self.write_inst(f, id))?;
        for block in self.block_ids() {
            let preds: String = self[block].preds.iter().map(|pred| format!(" {pred}")).collect();
            let from = if preds.is_empty() { "" } else { " from" };
            writeln!(f, "  {block}{from}{preds}:{}", if self[block].barrier { " barrier" } else { "" })?;
            self[block].insts.iter().try_for_each(|&id| self.write_inst(f, id))?;
            match self[block].end {
                End::Jump(to) => writeln!(f, "    jump {to}"),
                End::Branch(condition, then, otherwise) => {
                    writeln!(f, "    branch {}, {then}, {otherwise}", self.operand(condition))
                }
                End::Return => writeln!(f, "    return"),
                End::Yield(region) => writeln!(f, "    yield to region {region}"),
                End::Park => writeln!(f, "    park"),
            }?;
        }
        Ok(())
    }
}
