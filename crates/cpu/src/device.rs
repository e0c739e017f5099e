//! The CPU as a [`Device`].

use std::collections::HashMap;
use std::num::NonZero;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use artifact::target::{CpuTarget, Target};
use runtime::memory::{Storage, allocate_host};
use runtime::threads::lock;
use runtime::variants::{DeviceCode, NewCode, Variants};
use runtime::{
    AllocationKind, Device, DeviceInfo, DeviceKind, DeviceRef, Error, Fence, LoadedProgram, Result, Task, Waiter,
};

use crate::code::KernelCode;
use crate::machine;
use crate::pool::{Gate, Job, Pool};
use crate::program::CpuProgram;

/// More than any GPU's, and still within a core's second-level cache.
const LOCAL_BYTES: u64 = artifact::MAX_LOCAL_BYTES;

#[derive(Clone, Copy, Debug)]
pub struct CpuOptions {
    /// The device's place in its platform.
    pub index: usize,
    /// Whether it has buffer memory of its own and orders its own work, as a GPU does.
    pub discrete: bool,
    pub target: CpuTarget,
    /// See [`DeviceInfo::tunes`].
    pub tunes: bool,
}

pub struct CpuDevice {
    info: DeviceInfo,
    pool: &'static Pool,
    /// Devices are never freed, so each part is made once.
    parts: Mutex<HashMap<Range<u32>, DeviceRef>>,
}

impl CpuDevice {
    pub fn new(pool: &'static Pool, options: CpuOptions) -> Self {
        static FACTS: OnceLock<(String, (String, u32), u64)> = OnceLock::new();
        let (processor, (vendor, vendor_id), memory_bytes) =
            FACTS.get_or_init(|| (machine::processor_name(), machine::vendor(), machine::memory_bytes())).clone();
        let info = DeviceInfo {
            index: options.index,
            kind: DeviceKind::Cpu,
            name: format!("Lanewise {} ({processor})", if options.discrete { "cpu-discrete" } else { "cpu" }),
            vendor,
            vendor_id,
            target: Target::Cpu(options.target),
            compute_units: pool.slots() as u32,
            vector_bytes: options.target.level.vector_bytes(),
            memory_bytes,
            max_allocation_bytes: memory_bytes / 2,
            cache_line_bytes: 64,
            local_bytes: LOCAL_BYTES,
            has_own_memory: options.discrete,
            orders_own_work: options.discrete,
            tunes: options.tunes,
        };
        Self { info, pool, parts: Mutex::default() }
    }
}

impl Device for CpuDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn megahertz(&self) -> u32 {
        static MEGAHERTZ: OnceLock<u32> = OnceLock::new();
        *MEGAHERTZ.get_or_init(|| machine::megahertz().unwrap_or(0))
    }

    fn cache_bytes(&self) -> u64 {
        machine::cache_bytes()
    }

    fn allocate(&self, bytes: usize, _kind: AllocationKind) -> Result<Box<dyn Storage>> {
        // The system may promise more than it has, and kill the process when the promise is called in.
        if bytes as u64 > self.info.memory_bytes {
            return Err(Error::OutOfMemory { bytes });
        }
        allocate_host(bytes)
    }

    fn part(&self, units: Range<u32>) -> Option<DeviceRef> {
        let slots = NonZero::new(units.len()).filter(|_| !self.info.has_own_memory)?;
        let make = || -> DeviceRef {
            let info = DeviceInfo { compute_units: slots.get() as u32, ..self.info.clone() };
            let pool = Pool::with_slots(slots);
            Box::leak(Box::new(Self { info, pool, parts: Mutex::default() }))
        };
        Some(*lock(&self.parts).entry(units).or_insert_with(make))
    }

    fn load(&self, variants: &Arc<Variants>) -> Result<Box<dyn LoadedProgram>> {
        Ok(Box::new(CpuProgram::load(variants.clone(), self.pool)?))
    }

    fn load_code(&self, code: &NewCode) -> Result<Option<DeviceCode>> {
        Ok(Some(Box::new(KernelCode::load(code)?)))
    }

    fn submit(&self, task: Task, waits: &[Fence]) -> Option<Fence> {
        if self.info.orders_own_work {
            return Some(Gate::submit(self.pool, task, waits));
        }
        self.pool.submit(Job { task, gate: None });
        None
    }

    fn assist(&self, waiter: &Waiter) {
        self.pool.assist(waiter);
    }

    fn reprioritise(&self) {
        self.pool.reprioritise();
    }
}
