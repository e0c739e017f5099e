//! Addresses on the GPU that are reserved apart from their memory.

use runtime::memory::Storage;
use runtime::memory::virtual_memory::{Pages, VirtualMemory};
use runtime::{Error, Result};

use crate::context::Context;
use crate::driver::{MemoryAccess, MemoryProperties, Status};

pub struct GpuVirtualMemory(pub &'static Context);

struct Range {
    context: &'static Context,
    address: usize,
    bytes: usize,
}

struct GpuPages {
    context: &'static Context,
    handle: u64,
}

impl Storage for Range {
    fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        // SAFETY: it was reserved with this size, and its owner has finished with it.
        _ = self.context.enter().map(|current| unsafe { (current.free_addresses)(self.address, self.bytes) });
    }
}

impl Drop for GpuPages {
    fn drop(&mut self) {
        // SAFETY: the handle is released only here, and the driver keeps the memory while it is mapped.
        _ = self.context.enter().map(|current| unsafe { (current.release_pages)(self.handle) });
    }
}

impl GpuVirtualMemory {
    fn check(&self, status: Status, bytes: usize) -> Result<()> {
        if status == Status::OUT_OF_MEMORY {
            Err(Error::OutOfMemory { bytes })
        } else {
            self.0.check(status, "map memory")
        }
    }
}

impl VirtualMemory for GpuVirtualMemory {
    fn reserve(&self, bytes: usize, alignment: usize, hint: usize) -> Result<Box<dyn Storage>> {
        let mut address = 0;
        self.check((self.0.enter()?.reserve_addresses)(&mut address, bytes, alignment, hint, 0), bytes)?;
        Ok(Box::new(Range { context: self.0, address, bytes }))
    }

    fn create(&self, bytes: usize) -> Result<Pages> {
        let mut handle = 0;
        self.check((self.0.enter()?.create_pages)(&mut handle, bytes, &MemoryProperties::on(self.0.gpu.id), 0), bytes)?;
        Ok(Box::new(GpuPages { context: self.0, handle }))
    }

    unsafe fn map(&self, address: usize, bytes: usize, pages: &Pages) -> Result<()> {
        let (pages, current) = (pages.downcast_ref::<GpuPages>().expect("the pages are a GPU's"), self.0.enter()?);
        // SAFETY: the caller's promise, and a mapping that cannot be used is undone at once.
        unsafe {
            self.check((current.map)(address, bytes, 0, pages.handle, 0), bytes)?;
            let allowed = (current.set_access)(address, bytes, &MemoryAccess::full(pages.context.gpu.id), 1);
            self.check(allowed, bytes).inspect_err(|_| _ = (current.unmap)(address, bytes))
        }
    }

    unsafe fn unmap(&self, address: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.check(unsafe { (self.0.enter()?.unmap)(address, bytes) }, bytes)
    }
}
