//! Code that was made ahead of time, and is stored beside a portable module.
//!
//! It starts with the [`Tag`] of the compiler that made it. Only a runtime with that very compiler reads on, so the rest
//! may change freely.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use object::LittleEndian;
use object::elf::{ELF_NOTE_GNU, FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::{FileHeader, ProgramHeader};
use serde::{Deserialize, Serialize};

use crate::request::{Code, Unit, Variant};
use crate::signature::ProgramInfo;
use crate::target::{CpuLevel, Target};

/// Linkers put a program's notes in its first page, so that core files have them.
const NOTES_WITHIN: u64 = 4096;

/// Tells one build of the compiler from another, wherever it has been copied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag([u8; blake3::OUT_LEN]);

impl Tag {
    /// The hash of the build ID that the linker gave the program.
    pub fn of_compiler(program: &Path) -> Option<Self> {
        let mut start = Vec::with_capacity(NOTES_WITHIN as usize);
        File::open(program).ok()?.take(NOTES_WITHIN).read_to_end(&mut start).ok()?;
        let segments =
            FileHeader64::<LittleEndian>::parse(&*start).ok()?.program_headers(LittleEndian, &*start).ok()?;
        let mut notes = segments.iter().filter_map(|segment| segment.notes(LittleEndian, &*start).ok()?);
        notes.find_map(|mut notes| {
            let mut all = std::iter::from_fn(|| notes.next().ok()?);
            let id = all.find(|note| note.name() == ELF_NOTE_GNU && note.n_type(LittleEndian) == NT_GNU_BUILD_ID)?;
            Some(Self(blake3::hash(id.desc()).into()))
        })
    }
}

/// What one target needs to load a program, and some or all of its code.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadyProgram {
    pub target: Target,
    pub info: ProgramInfo,
    pub units: Vec<ReadyUnit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadyUnit {
    pub unit: Unit,
    pub code: Code,
    /// Empty, or what NVIDIA's assembler made of the code's PTX.
    #[serde(with = "serde_bytes")]
    pub cubin: Vec<u8>,
}

pub fn encode(tag: &Tag, programs: &[ReadyProgram]) -> Vec<u8> {
    postcard::to_extend(programs, tag.0.to_vec()).unwrap_or_default()
}

/// The program for a target, if there is one and the compiler with this tag made it.
///
/// Code for another processor will do until it is hot, if this one can run it and they round
/// alike. Units that call each other must agree on how vectors are passed, though.
pub fn decode(bytes: &[u8], tag: &Tag, target: Target) -> Option<ReadyProgram> {
    let programs: Vec<ReadyProgram> = postcard::from_bytes(bytes.strip_prefix(&tag.0)?).ok()?;
    let fits = |program: &ReadyProgram| match (program.target, target) {
        (Target::Cpu(made), Target::Cpu(host)) if made.level == host.level => true,
        (Target::Cpu(made), Target::Cpu(host)) => {
            (CpuLevel::Avx2..host.level).contains(&made.level) && !program.info.has_shared_unit
        }
        (made, wanted) => made == wanted,
    };
    let mut program = programs.into_iter().find(fits)?;
    if matches!((program.target, target), (Target::Cpu(made), Target::Cpu(host)) if made.level.vector_bytes() != host.level.vector_bytes())
    {
        program.units.retain(|unit| !unit.code.depends_on_level);
    }
    if program.target != target {
        for ReadyUnit { unit, .. } in &mut program.units {
            // Only quick code for one size is ever built again.
            if let Unit::Kernel(variant @ Variant { group_size: Some(_), .. }) = unit {
                variant.quick = true;
            }
        }
    }
    Some(program)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::target::CpuTarget;

    #[test]
    fn code_of_another_compiler_or_that_the_processor_cannot_match_is_ignored() {
        let target = |level| Target::Cpu(CpuTarget { level, fast_gather: false });
        let unit = |depends_on_level| ReadyUnit {
            unit: Unit::Shared,
            code: Code { depends_on_level, ..Code::default() },
            cubin: Vec::new(),
        };
        let program = ReadyProgram {
            target: target(CpuLevel::Avx2),
            info: ProgramInfo::default(),
            units: vec![unit(false), unit(true)],
        };
        let (ours, theirs) = (Tag([1; _]), Tag([2; _]));
        let bytes = encode(&ours, &[program]);
        assert_eq!(decode(&bytes, &ours, target(CpuLevel::Avx2)).unwrap().units.len(), 2);
        assert_eq!(decode(&bytes, &ours, target(CpuLevel::Avx512)).unwrap().units.len(), 1);
        assert!(decode(&bytes, &ours, target(CpuLevel::Baseline)).is_none());
        assert!(decode(&bytes, &theirs, target(CpuLevel::Avx2)).is_none());
        assert!((0..bytes.len()).all(|end| decode(&bytes[..end], &ours, target(CpuLevel::Avx2)).is_none()));
    }

    #[test]
    fn code_for_one_size_on_a_lesser_processor_is_to_be_replaced() {
        let target = |level| Target::Cpu(CpuTarget { level, fast_gather: false });
        let variant = Variant { group_size: Some([64, 1, 1]), ..Variant::default() };
        let unit = ReadyUnit { unit: Unit::Kernel(variant.clone()), code: Code::default(), cubin: Vec::new() };
        let program = ReadyProgram { target: target(CpuLevel::Avx2), info: ProgramInfo::default(), units: vec![unit] };
        let bytes = encode(&Tag([1; _]), &[program]);
        for (level, quick) in [(CpuLevel::Avx2, false), (CpuLevel::Avx512, true)] {
            let units = decode(&bytes, &Tag([1; _]), target(level)).unwrap().units;
            assert_eq!(units[0].unit, Unit::Kernel(Variant { quick, ..variant.clone() }));
        }
    }
}
