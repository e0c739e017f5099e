//! Puts a shared object from our compiler in anonymous memory. It has no initialisers and no thread-local variables.

use std::collections::HashMap;
use std::ffi::{CString, c_void};
use std::ops::Range;
use std::path::Path;
use std::ptr::{self, NonNull};

use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian, SymbolIndex};
use runtime::{Error, Result, arch};
use rustix::mm::{self, MapFlags, MprotectFlags, MremapFlags, ProtFlags};
use rustix::param::page_size;

use super::{Handle, LOADING};

const LE: LittleEndian = LittleEndian;
/// Those that the compiler links with.
const SYSTEM_LIBRARIES: [&str; 3] = ["libc.so.6", "libm.so.6", "libgcc_s.so.1"];

type Segment = ProgramHeader64<LittleEndian>;

fn failed(reason: impl ToString) -> Error {
    Error::system(LOADING, reason)
}

/// Anonymous memory, writable at first.
struct Pages {
    start: usize,
    bytes: usize,
}

impl Pages {
    fn new(bytes: usize, flags: MapFlags) -> Result<Self> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the system chooses an address that is free.
        let start = unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, access, MapFlags::PRIVATE | flags) };
        Ok(Self { start: start.map_err(failed)? as usize, bytes })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are ours, and every launch of code in them held a reference to their library.
        _ = unsafe { mm::munmap(self.start as *mut _, self.bytes) };
    }
}

/// The whole pages that a segment takes, counted from where the object is loaded.
fn pages_of(segment: &Segment) -> Range<usize> {
    let (start, bytes) = (segment.p_vaddr(LE) as usize, segment.p_memsz(LE) as usize);
    start - start % page_size()..(start + bytes).next_multiple_of(page_size())
}

fn access_to(segment: &Segment) -> MprotectFlags {
    let mut access = MprotectFlags::READ;
    access.set(MprotectFlags::WRITE, segment.p_flags(LE) & elf::PF_W != 0);
    access.set(MprotectFlags::EXEC, segment.p_flags(LE) & elf::PF_X != 0);
    access
}

pub struct Image<'a> {
    bytes: &'a [u8],
    header: &'a FileHeader64<LittleEndian>,
    segments: Vec<&'a Segment>,
}

/// An object that the system's loader knows nothing of.
pub struct Mapped {
    exports: HashMap<Vec<u8>, usize>,
    _pages: Pages,
    _libraries: Vec<Handle>,
}

impl Mapped {
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        NonNull::new(*self.exports.get(name.as_bytes())? as *mut _)
    }
}

impl<'a> Image<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let header = FileHeader64::parse(bytes).map_err(failed)?;
        let all = header.program_headers(LE, bytes).map_err(failed)?;
        Ok(Self { bytes, header, segments: all.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD).collect() })
    }

    fn span(&self) -> usize {
        self.segments.iter().map(|segment| pages_of(segment).end).max().unwrap_or(0)
    }

    /// Swaps each segment of the object that is loaded at `base` for a copy, in one step.
    ///
    /// # Safety
    /// This image must be loaded there, and nothing may write to it meanwhile.
    pub unsafe fn replace_with_copy(&self, base: usize) -> Result<()> {
        for segment in &self.segments {
            let pages = pages_of(segment);
            let copy = Pages::new(pages.len(), MapFlags::POPULATE)?;
            let (spare, loaded) = (copy.start as *mut c_void, (base + pages.start) as *mut c_void);
            // SAFETY: both ranges are mapped, and by the time of the swap they hold the same bytes with the same access.
            unsafe {
                ptr::copy_nonoverlapping(loaded, spare, pages.len());
                mm::mprotect(spare, pages.len(), access_to(segment)).map_err(failed)?;
                mm::mremap_fixed(spare, pages.len(), pages.len(), MremapFlags::MAYMOVE, loaded).map_err(failed)?;
            }
            // The pages have moved, and the loader will unmap them.
            std::mem::forget(copy);
        }
        Ok(())
    }

    /// Loads the image with no file, and without the system's loader.
    pub fn map(&self) -> Result<Mapped> {
        let pages = Pages::new(self.span(), MapFlags::empty())?;
        // SAFETY: the pages are new, zeroed and writable, and nothing else refers to them while the slice is used.
        let memory = unsafe { std::slice::from_raw_parts_mut(pages.start as *mut u8, pages.bytes) };
        let mut put = |offset: u64, bytes: &[u8]| {
            let place = memory.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
            place.map(|place| place.copy_from_slice(bytes)).ok_or_else(|| failed("it writes outside itself"))
        };
        for segment in &self.segments {
            put(segment.p_vaddr(LE), segment.data(LE, self.bytes).map_err(|()| failed("it is cut short"))?)?;
        }

        let sections = self.header.sections(LE, self.bytes).map_err(failed)?;
        let symbols = sections.symbols(LE, self.bytes, elf::SHT_DYNSYM).map_err(failed)?;
        let libraries: Vec<_> = SYSTEM_LIBRARIES.iter().filter_map(|name| Handle::open(Path::new(name))).collect();
        let address_of = |index: u32| {
            let symbol = symbols.symbol(SymbolIndex(index as usize)).map_err(failed)?;
            if !symbol.is_undefined(LE) {
                return Ok(pages.start + symbol.st_value(LE) as usize);
            }
            let name = CString::new(symbols.symbol_name(LE, symbol).map_err(failed)?).map_err(failed)?;
            let found = libraries.iter().find_map(|library| library.symbol(&name));
            found.map(|address| address.as_ptr() as usize).ok_or_else(|| failed(format!("{name:?} is not defined")))
        };
        for section in sections.iter() {
            let Some((relocations, _)) = section.rela(LE, self.bytes).map_err(failed)? else { continue };
            for relocation in relocations {
                let target = match relocation.r_type(LE, false) {
                    arch::RELATIVE_RELOCATION => pages.start,
                    kind if arch::SYMBOL_RELOCATIONS.contains(&kind) => address_of(relocation.r_sym(LE, false))?,
                    other => return Err(failed(format!("it has a relocation of type {other}"))),
                };
                let value = target.wrapping_add_signed(relocation.r_addend.get(LE) as isize);
                put(relocation.r_offset.get(LE), &value.to_le_bytes())?;
            }
        }

        for segment in &self.segments {
            let range = pages_of(segment);
            // SAFETY: the range is within our pages, to which nothing more is written from here.
            unsafe { mm::mprotect((pages.start + range.start) as *mut _, range.len(), access_to(segment)) }
                .map_err(failed)?;
        }
        let defined = symbols.iter().filter(|symbol| !symbol.is_undefined(LE));
        let exports = defined.filter_map(|symbol| {
            Some((symbols.symbol_name(LE, symbol).ok()?.to_vec(), pages.start + symbol.st_value(LE) as usize))
        });
        Ok(Mapped { exports: exports.collect(), _pages: pages, _libraries: libraries })
    }
}
