//! Memory objects and their flags.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use opencl_sys::*;
use runtime::{Access, Buffer, Memory};

use super::{Context, Image};
use crate::error::{ClResult, ensure, error};
use crate::ffi::{In, Shared};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

#[derive(Clone, Copy)]
pub struct MemFlags(cl_mem_flags);

impl MemFlags {
    pub fn parse(bits: cl_mem_flags) -> ClResult<Self> {
        ensure(bits & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0, CL_INVALID_VALUE, "a flag is unknown")?;
        let agree = [KERNEL_ACCESS, HOST_ACCESS].iter().all(|group| (bits & group).count_ones() <= 1)
            && (bits & CL_MEM_USE_HOST_PTR == 0 || bits & HOST_POINTER == CL_MEM_USE_HOST_PTR);
        ensure(agree, CL_INVALID_VALUE, "some of the flags exclude each other")?;
        Ok(Self(bits))
    }

    /// No flags at all mean reading and writing.
    pub fn or_default(self) -> Self {
        if self.0 == 0 { Self(CL_MEM_READ_WRITE) } else { self }
    }

    pub fn is_only_kernel_access(self) -> bool {
        !self.has(!KERNEL_ACCESS)
    }

    pub fn check_host_pointer(self, host: In<c_void>) -> ClResult {
        let needs_host = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure(needs_host != host.is_null(), CL_INVALID_HOST_PTR, "a host pointer goes with a flag to use or copy it")
    }

    /// The flags of an object made inside one with `parent`'s.
    pub fn inherit_from(self, parent: Self) -> ClResult<Self> {
        ensure(!self.has(HOST_POINTER), CL_INVALID_VALUE, "flags about the host pointer come from the parent")?;
        let narrow = |group: cl_mem_flags, open: cl_mem_flags, closed: cl_mem_flags| {
            let (own, inherited) = (self.0 & group, parent.0 & group);
            let is_narrower = own == 0 || own == inherited || inherited & !open == 0 || own == closed;
            ensure(is_narrower, CL_INVALID_VALUE, "the flags allow an access that the parent's forbid")?;
            ClResult::Ok(if own == 0 { inherited } else { own })
        };
        let access = narrow(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)? | narrow(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)?;
        Ok(Self(access | parent.0 & HOST_POINTER))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn has(self, any: cl_mem_flags) -> bool {
        self.0 & any != 0
    }

    pub fn check_host_reads(self) -> ClResult {
        let forbids = self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure(!forbids, CL_INVALID_OPERATION, "the object's flags forbid the host to read it")
    }

    pub fn check_host_writes(self) -> ClResult {
        let forbids = self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS);
        ensure(!forbids, CL_INVALID_OPERATION, "the object's flags forbid the host to write it")
    }

    pub fn kernel_access(self) -> Access {
        if self.has(CL_MEM_READ_ONLY) { Access::Read } else { Access::ReadWrite }
    }
}

pub struct MemObject {
    pub buffer: Arc<Buffer>,
    pub flags: MemFlags,
    /// For a sub-buffer, or an image that was made from an object: its parent, and its offset there.
    pub parent: Option<(Shared<MemObject>, usize)>,
    pub image: Option<Box<Image>>,
    /// As the program gave them.
    pub properties: Vec<cl_mem_properties>,
    pub mapped: Mutex<Vec<Mapped>>,
    /// Last, so that the context's destructor callbacks follow the buffer's.
    pub context: Shared<Context>,
}

/// A range that the host has mapped.
pub struct Mapped {
    pub address: usize,
    pub range: Range<usize>,
    pub is_written: bool,
}

impl MemObject {
    pub fn at(&self, offset: usize) -> Memory {
        Memory::Buffer { buffer: self.buffer.clone(), offset }
    }

    /// The whole object that it is part of, and its offset there.
    pub fn root(&self) -> (&Self, usize) {
        let Some((parent, offset)) = &self.parent else { return (self, 0) };
        let (root, start) = parent.root();
        (root, start + offset)
    }

    /// Null if it has no parent.
    pub fn parent_handle(&self) -> cl_mem {
        self.parent.as_ref().map_or(std::ptr::null_mut(), |(parent, _)| parent.handle())
    }

    pub fn check_is_buffer(&self) -> ClResult {
        ensure(self.image.is_none(), CL_INVALID_MEM_OBJECT, "the object is an image, not a buffer")
    }

    pub fn as_image(&self) -> ClResult<&Image> {
        self.image.as_deref().ok_or_else(|| error(CL_INVALID_MEM_OBJECT, "the object is a buffer, not an image"))
    }
}
