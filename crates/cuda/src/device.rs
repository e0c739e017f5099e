//! A GPU as a [`Device`].

use std::sync::Arc;

use artifact::target::Target;
use runtime::build::Executable;
use runtime::memory::Storage;
use runtime::{
    AllocationKind, Device, DeviceInfo, DeviceKind, Fence, GpuFacts, LoadedProgram, Reserve, Result, Task, Waiter,
};

use crate::context::Context;
use crate::driver::{Attribute, Limit};
use crate::engine::Engine;
use crate::gpu::Gpu;
use crate::memory::{Block, Pinned};
use crate::program::CudaProgram;

const NVIDIA: u32 = 0x10de;

pub struct CudaDevice {
    info: DeviceInfo,
    engine: &'static Engine,
}

impl CudaDevice {
    /// `index` is its place in its platform. It starts nothing.
    pub fn new(gpu: &'static Gpu, index: usize) -> Self {
        let info = DeviceInfo {
            index,
            kind: DeviceKind::Gpu,
            name: format!("Lanewise cuda ({})", gpu.name),
            vendor: "NVIDIA Corporation".into(),
            vendor_id: NVIDIA,
            target: Target::Ptx(gpu.target),
            compute_units: gpu.units,
            vector_bytes: 4,
            memory_bytes: gpu.memory_bytes,
            max_allocation_bytes: gpu.memory_bytes / 2,
            cache_line_bytes: 128,
            local_bytes: gpu.local_bytes.into(),
            has_own_memory: true,
            orders_own_work: true,
        };
        Self { info, engine: gpu.engine() }
    }

    fn context(&self) -> &'static Context {
        &self.engine.context
    }
}

impl Device for CudaDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn megahertz(&self) -> u32 {
        self.context().gpu.attribute(Attribute::Kilohertz) / 1000
    }

    fn cache_bytes(&self) -> u64 {
        self.context().gpu.attribute(Attribute::CacheBytes).into()
    }

    fn allocate(&self, bytes: usize, kind: AllocationKind) -> Result<Box<dyn Storage>> {
        Ok(Box::new(Block::new(self.context(), bytes, kind)?))
    }

    fn reach(&self, address: usize, bytes: usize) -> Result<Box<dyn Storage>> {
        Ok(Box::new(Pinned::new(&self.context().enter()?, address, bytes)?))
    }

    fn gpu_facts(&self) -> Option<&GpuFacts> {
        Some(&self.context().gpu.facts)
    }

    fn free_bytes(&self) -> Option<u64> {
        let (current, mut free) = (self.context().enter().ok()?, 0);
        current.check((current.memory_info)(&mut free, &mut 0), "count free memory").ok()?;
        Some(free + self.context().pool(AllocationKind::Device).unused_bytes() as u64)
    }

    fn reserve(&self, reserve: Reserve, bytes: usize) -> Result<()> {
        let (current, limit) =
            (self.context().enter()?, if reserve == Reserve::Stack { Limit::Stack } else { Limit::Heap });
        current.check((current.set_limit)(limit, bytes), "change a limit of the GPU")
    }

    fn load(&self, executable: &Arc<Executable>) -> Result<Box<dyn LoadedProgram>> {
        Ok(Box::new(CudaProgram::load(self.context(), executable.clone())?))
    }

    fn submit(&self, task: Task, waits: &[Fence]) -> Option<Fence> {
        self.engine.submit(task, waits)
    }

    fn assist(&self, waiter: &Waiter) {
        self.engine.assist(waiter);
    }
}
