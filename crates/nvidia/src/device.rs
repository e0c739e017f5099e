//! A GPU as a [`Device`].

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use artifact::target::Target;
use runtime::memory::Storage;
use runtime::memory::virtual_memory::VirtualMemory;
use runtime::threads::lock;
use runtime::variants::{DeviceCode, NewCode, Variants};
use runtime::{
    AllocationKind, Branch, Device, DeviceInfo, DeviceKind, Fence, GpuFacts, LoadedProgram, Queue, Reserve, Result,
    Task, TextureUnit, VendorWork, Waiter,
};

use crate::context::{self, Context};
use crate::driver::{Attribute, Limit};
use crate::engine::Engine;
use crate::gpu::Gpu;
use crate::library::{Recorded, SideStreams, Step};
use crate::memory::{Block, Pinned};
use crate::module::Code;
use crate::program::NvidiaProgram;
use crate::specialiser::{Specialiser, Tunable};
use crate::texture::TextureObject;
use crate::virtual_memory::GpuVirtualMemory;

const NVIDIA: u32 = 0x10de;

pub struct NvidiaDevice {
    info: DeviceInfo,
    engine: &'static Engine,
    virtual_memory: GpuVirtualMemory,
    side_streams: SideStreams,
    /// The driver takes half a millisecond to tell it, and libraries ask for a device's properties at every call.
    megahertz: OnceLock<u32>,
}

impl NvidiaDevice {
    /// `index` is its place in its platform. It starts nothing.
    pub fn new(gpu: &'static Gpu, index: usize, tunes: bool) -> Self {
        context::notice_exit_of_this_thread();
        /// A GPU that is listed twice still has one.
        static ENGINES: Mutex<BTreeMap<i32, &Engine>> = Mutex::new(BTreeMap::new());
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
            tunes,
        };
        let new_engine = || &*Box::leak(Box::new(Engine::new(Context::new(gpu))));
        let engine = *lock(&ENGINES).entry(gpu.id).or_insert_with(new_engine);
        Self {
            info,
            engine,
            virtual_memory: GpuVirtualMemory(&engine.context),
            side_streams: SideStreams::default(),
            megahertz: OnceLock::new(),
        }
    }

    fn context(&self) -> &'static Context {
        &self.engine.context
    }
}

impl Device for NvidiaDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn megahertz(&self) -> u32 {
        *self.megahertz.get_or_init(|| self.context().gpu.attribute(Attribute::Kilohertz) / 1000)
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

    fn virtual_memory(&self) -> &dyn VirtualMemory {
        &self.virtual_memory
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

    fn texture_unit(&self, texture: &artifact::image::Texture) -> Option<Box<dyn TextureUnit>> {
        Some(Box::new(TextureObject::new(self.context(), texture)?))
    }

    fn lend(&self, call: &mut dyn FnMut()) -> Result<()> {
        let current = self.context().enter()?;
        call();
        current.check((current.wait_for_stream)(Default::default()), "wait for NVIDIA's library")
    }

    fn record(&self, call: &mut dyn FnMut(usize)) -> Result<VendorWork> {
        Ok(Arc::new(Step::Graph(Recorded::new(&self.context().enter()?, call)?)))
    }

    fn branch(&self, queue: &Queue) -> Result<(VendorWork, Branch)> {
        self.side_streams.branch(self.context(), queue)
    }

    fn load(&self, variants: &Arc<Variants>) -> Result<Box<dyn LoadedProgram>> {
        Ok(Box::new(NvidiaProgram::load(self.context(), variants.clone())?))
    }

    fn load_code(&self, new: &NewCode) -> Result<Option<DeviceCode>> {
        let (context, kernel) = (self.context(), &new.executable.info().kernels[new.kernel]);
        let Some(code) = Code::load(context, new.generated, kernel, new.is_needed)? else { return Ok(None) };
        let specialiser = Specialiser::new(context, new).filter(|_| !code.may_wait());
        Ok(Some(Box::new(Tunable { code, specialiser })))
    }

    fn submit(&self, task: Task, waits: &[Fence]) -> Option<Fence> {
        context::notice_exit_of_this_thread();
        self.engine.submit(task, waits)
    }

    fn assist(&self, waiter: &Waiter) {
        self.engine.assist(waiter);
    }
}
