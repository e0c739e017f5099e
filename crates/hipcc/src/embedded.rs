//! Changes the container in a finished object, so that ready code can be made while clang optimises the host's half.

use std::mem::offset_of;

use object::LittleEndian;
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};

type Section = SectionHeader64<LittleEndian>;

/// clang puts the container alone in this section, and refers only to its start.
const SECTION: &[u8] = b".hip_fatbin";

/// An ELF object that holds the container `new` in place of `old`. `None` if it does not hold `old` in the usual way.
pub fn replace(mut object: Vec<u8>, old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let header = FileHeader64::<LittleEndian>::parse(&*object).ok()?;
    let (index, section) = header.sections(LittleEndian, &*object).ok()?.section_by_name(LittleEndian, SECTION)?;
    let padding = section.data(LittleEndian, &*object).ok()?.strip_prefix(old)?;
    padding.iter().all(|&byte| byte == 0).then_some(())?;
    let entry = header.e_shoff(LittleEndian) as usize + index.0 * size_of::<Section>();
    // The section moves to the end of the file, which disturbs nothing else.
    let start = object.len().next_multiple_of(section.sh_addralign(LittleEndian).max(1) as usize);
    object.resize(start, 0);
    object.extend(new);
    for (field, value) in [(offset_of!(Section, sh_offset), start), (offset_of!(Section, sh_size), new.len())] {
        object[entry + field..][..size_of::<u64>()].copy_from_slice(&(value as u64).to_le_bytes());
    }
    Some(object)
}
