//! Finds the object that an access is meant for, by the pointer that its address was derived from. So an access that
//! overshoots into another buffer is still out of bounds.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::Arc;

use artifact::check::{Object, Site};
use artifact::signature::ParamKind;
use runtime::Access;
use runtime::memory::PAGE_BYTES;

use super::{Watch, within};
use crate::memory::Block;

#[derive(Clone)]
pub enum Home {
    Block(Arc<Block>),
    Local,
    /// Memory that has no shadow: private arrays, and the program's variables.
    Other,
    /// The host's own memory, which no GPU could reach.
    Host,
}

#[derive(Clone)]
pub struct Target {
    pub range: Range<usize>,
    pub home: Home,
    pub is_read_only: bool,
    pub name: Arc<str>,
}

impl Target {
    fn new(range: Range<usize>, home: Home, name: &str) -> Self {
        Self { range, home, is_read_only: false, name: name.into() }
    }

    #[inline]
    pub fn holds(&self, address: usize, bytes: usize) -> bool {
        address >= self.range.start && address.saturating_add(bytes) <= self.range.end
    }
}

impl Watch<'_> {
    pub(super) fn find_target(&self, site: &Site, base: usize, address: usize, bytes: usize) -> Target {
        // SAFETY: the compiler made it a C string, in code that is loaded.
        let name = || unsafe { CStr::from_ptr(site.object_name) }.to_string_lossy();
        let (range, size) = (base..base + site.object_bytes as usize, site.object_bytes);
        match site.object {
            Object::Private => Target::new(range, Home::Other, &format!("a private array ({size} bytes)")),
            Object::Local => Target::new(range, Home::Local, &format!("local `{}` ({size} bytes)", name())),
            Object::Variable | Object::Constant => {
                let target = Target::new(range, Home::Other, &format!("`{}` ({size} bytes)", name()));
                Target { is_read_only: site.object == Object::Constant, ..target }
            }
            // A program may pass a pointer that lies outside its buffer, and index back in.
            Object::Unknown => self
                .known_memory(base)
                .or_else(|| self.known_memory(address))
                .unwrap_or_else(|| self.foreign(address, bytes)),
        }
    }

    /// The name of the parameter whose argument is `value`.
    fn parameter(&self, value: usize, is_local: bool) -> Option<&str> {
        let block = self.launch.arguments().block();
        let params =
            self.launch.kernel().info().params.iter().filter(|param| (param.kind == ParamKind::Local) == is_local);
        let mut matching =
            params.filter(|param| block[param.offset as usize..].starts_with(&value.to_ne_bytes()) && param.bytes == 8);
        matching.next().map(|param| param.name.as_str()).filter(|name| !name.is_empty())
    }

    fn known_memory(&self, pointer: usize) -> Option<Target> {
        let (memory, arguments) = (&self.memory, self.launch.arguments());
        if within(&memory.local, pointer) {
            let dynamic = memory.local.end - arguments.dynamic_local_bytes() as usize;
            let parts =
                arguments.local_parts().iter().map(|part| dynamic + part.start as usize..dynamic + part.end as usize);
            let range = parts.rev().find(|part| within(part, pointer)).unwrap_or(if pointer >= dynamic {
                dynamic..memory.local.end
            } else {
                memory.local.clone()
            });
            let name = self
                .parameter(range.start.wrapping_sub(dynamic), true)
                .map_or("memory".into(), |name| format!("`{name}`"));
            return Some(Target::new(range.clone(), Home::Local, &format!("local {name} ({} bytes)", range.len())));
        }
        if let Some(range) = memory.private.iter().find(|range| within(range, pointer)) {
            return Some(Target::new(range.clone(), Home::Other, "private memory"));
        }
        let block = self.checker.blocks.find(pointer)?;
        // A sub-buffer has bounds of its own.
        let views = arguments.buffers().filter(|(buffer, _)| buffer.address_on(None) == Ok(pointer));
        let view = views.map(|(buffer, access)| (buffer.bytes(), access != Access::Read)).max();
        let range = view.map_or(block.start..block.start + block.bytes, |(bytes, _)| pointer..pointer + bytes);
        let name = self
            .parameter(pointer, false)
            .map_or_else(|| block.name(), |name| format!("`{name}` ({} bytes)", range.len()));
        Some(Target {
            is_read_only: view.is_some_and(|(_, is_writable)| !is_writable),
            ..Target::new(range, Home::Block(block), &name)
        })
    }

    /// Memory that the runtime did not allocate.
    fn foreign(&self, address: usize, bytes: usize) -> Target {
        let pages = address / PAGE_BYTES * PAGE_BYTES
            ..address.saturating_add(bytes).saturating_add(PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
        let mut library = MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: neither call touches the address, and `dladdr` leaves a C string when it succeeds.
        let (is_mapped, is_in_kernels) = unsafe {
            let is_mapped = libc::msync(pages.start as *mut _, pages.len(), libc::MS_ASYNC) == 0;
            let is_loaded = is_mapped && libc::dladdr(address as *const _, library.as_mut_ptr()) != 0;
            (is_mapped, is_loaded && runtime::build::is_generated(CStr::from_ptr(library.assume_init().dli_fname)))
        };
        match is_mapped {
            true if is_in_kernels || self.is_opencl() => Target::new(pages, Home::Other, "memory"),
            true => Target::new(0..0, Home::Host, "the host's memory"),
            false => Target::new(0..0, Home::Other, "any buffer"),
        }
    }
}
