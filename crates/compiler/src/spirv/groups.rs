//! Barriers, and what work-groups and sub-groups do together.

use spirv::{Op, Scope};

use super::body::{Body, Operation};
use super::calls::{SIGNED, UNSIGNED};
use super::instruction::{Instruction, Result};
use super::types::{INT, LONG, Type, Value};

/// The built-in, without `work_group_` or `sub_group_`, that takes the operands after the scope.
#[rustfmt::skip]
fn plain_name(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        GroupAll => "all", GroupAny => "any", GroupBroadcast => "broadcast", GroupNonUniformElect => "elect",
        GroupNonUniformAll => "non_uniform_all", GroupNonUniformAny => "non_uniform_any",
        GroupNonUniformAllEqual => "non_uniform_all_equal", GroupNonUniformBroadcast => "non_uniform_broadcast",
        GroupNonUniformBroadcastFirst => "broadcast_first", GroupNonUniformBallot => "ballot",
        GroupNonUniformInverseBallot => "inverse_ballot", GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        GroupNonUniformBallotFindLSB => "ballot_find_lsb", GroupNonUniformBallotFindMSB => "ballot_find_msb",
        GroupNonUniformShuffle => "shuffle", GroupNonUniformShuffleXor => "shuffle_xor",
        GroupNonUniformShuffleUp => "shuffle_up", GroupNonUniformShuffleDown => "shuffle_down",
        GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

fn fold(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd => ("add", UNSIGNED),
        Op::GroupUMin | Op::GroupFMin => ("min", UNSIGNED),
        Op::GroupUMax | Op::GroupFMax => ("max", UNSIGNED),
        Op::GroupSMin => ("min", SIGNED),
        Op::GroupSMax => ("max", SIGNED),
        _ => return None,
    })
}

impl Body<'_, '_> {
    fn scope(&self, instruction: Instruction) -> Result<&'static str> {
        match u32::try_from(self.globals.number(instruction.word(0)?)?).ok().and_then(Scope::from_u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("the scope must be a work-group or a sub-group".into()),
        }
    }

    /// Returns whether the instruction was one of these.
    pub fn group_statement(&mut self, instruction: Instruction) -> Result<bool> {
        match instruction.op {
            Op::ControlBarrier | Op::GroupWaitEvents => {
                self.built_in(
                    &format!("{}_barrier", self.scope(instruction)?),
                    &Type::Void,
                    &[INT.zero()],
                    &[UNSIGNED],
                )?;
            }
            Op::MemoryBarrier if self.ordering(instruction.word(1)?) == "monotonic" => {}
            Op::MemoryBarrier => self.statement("fence seq_cst".into()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn group(&mut self, &Operation { ref ty, rest, .. }: &Operation) -> Result<Option<Value>> {
        let by_operation = |names: [&'static str; 3]| {
            names.get(rest.word(1)? as usize).copied().ok_or("unknown group operation".to_string())
        };
        let (name, args, signs) = if let Some((name, signed)) = fold(rest.op) {
            let kind = by_operation(["reduce", "scan_inclusive", "scan_exclusive"])?;
            (format!("{kind}_{name}"), self.values(rest.from(2))?, vec![signed])
        } else if rest.op == Op::GroupNonUniformBallotBitCount {
            let name = by_operation(["ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan"])?;
            (name.into(), self.values(rest.from(2))?, vec![UNSIGNED])
        } else if let Some(name) = plain_name(rest.op) {
            let (args, rotates) = (self.value_and_lanes(rest)?, rest.op == Op::GroupNonUniformRotateKHR);
            let prefix = if rotates && args.len() == 3 { "clustered_" } else { "" };
            (format!("{prefix}{name}"), args, vec![UNSIGNED, rotates, UNSIGNED])
        } else if rest.op == Op::GroupAsyncCopy && self.scope(rest)? == "work_group" {
            let args = self.values(rest.from(1))?;
            return self.built_in("async_work_group_strided_copy", ty, &args, &[UNSIGNED]).map(Some);
        } else {
            return Ok(None);
        };
        self.built_in(&format!("{}_{name}", self.scope(rest)?), ty, &args, &signs).map(Some)
    }

    /// The operands after the scope, with ids and distances as wide as OpenCL C has them.
    fn value_and_lanes(&mut self, instruction: Instruction) -> Result<Vec<Value>> {
        let index = if self.scope(instruction)? == "work_group" { LONG } else { INT };
        let mut args = self.values(instruction.from(1))?;
        for lanes in args.split_off(args.len().min(1)) {
            for lane in self.elements(&lanes) {
                args.push(self.convert(&lane, &index, UNSIGNED)?);
            }
        }
        Ok(args)
    }
}
