//! What the runtime needs from a device.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use artifact::target::Target;

use crate::memory::virtual_memory::{HostVirtualMemory, VirtualMemory};
use crate::memory::{AllocationKind, Borrowed, Storage};
use crate::variants::{DeviceCode, NewCode, Variants};
use crate::{Branch, Launch, Queue, Result, Task, VendorWork, Waiter};

/// Devices last as long as the process, so naming one costs no reference count.
pub type DeviceRef = &'static dyn Device;

/// A point in the work of a device that orders its own. Only that device looks inside.
pub type Fence = Arc<dyn Any + Send + Sync>;

pub fn same_device(a: DeviceRef, b: DeviceRef) -> bool {
    std::ptr::addr_eq(a, b)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Gpu,
}

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// Its place in the process's list of devices.
    pub index: usize,
    pub kind: DeviceKind,
    pub name: String,
    pub vendor: String,
    /// The vendor's PCI id.
    pub vendor_id: u32,
    pub target: Target,
    /// How many groups run at once.
    pub compute_units: u32,
    pub vector_bytes: u32,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub cache_line_bytes: u32,
    /// The local memory that one group may use.
    pub local_bytes: u64,
    /// Whether a [`Buffer`](crate::Buffer) must be copied out of host memory for the device to use it.
    pub has_own_memory: bool,
    /// Whether it takes a command as soon as the command's predecessors on it are submitted.
    pub orders_own_work: bool,
    /// Whether kernels that become hot get better code.
    pub tunes: bool,
}

/// What programs ask about a GPU, beyond [`DeviceInfo`].
#[derive(Clone, Copy, Debug)]
pub struct GpuFacts {
    /// The compute capability's major and minor numbers.
    pub capability: [u32; 2],
    /// The most that one compute unit holds at once.
    pub items_per_unit: u32,
    pub groups_per_unit: u32,
    pub local_bytes_per_unit: u64,
    pub memory_kilohertz: u32,
    pub memory_bus_bits: u32,
    pub has_ecc: bool,
    /// The domain, bus and device.
    pub pci: [u32; 3],
    pub uuid: [u8; 16],
}

/// Room that a device sets aside for kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserve {
    /// For each item.
    Stack,
    /// For `malloc`.
    Heap,
}

pub trait Device: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;

    /// The clock rate, or 0 if unknown. Like [`Device::cache_bytes`], it is too slow to find out at every start.
    fn megahertz(&self) -> u32;

    /// The size of the last level of cache, or 0 if unknown.
    fn cache_bytes(&self) -> u64;

    fn allocate(&self, bytes: usize, kind: AllocationKind) -> Result<Box<dyn Storage>>;

    /// Lets kernels reach someone else's host memory, for as long as the result lives.
    fn reach(&self, address: usize, _bytes: usize) -> Result<Box<dyn Storage>> {
        Ok(Box::new(Borrowed(address)))
    }

    fn virtual_memory(&self) -> &dyn VirtualMemory {
        &HostVirtualMemory
    }

    fn gpu_facts(&self) -> Option<&GpuFacts> {
        None
    }

    /// The memory that is left, if the device keeps count.
    fn free_bytes(&self) -> Option<u64> {
        None
    }

    /// Changes a reserve, if the device has one.
    fn reserve(&self, _reserve: Reserve, _bytes: usize) -> Result<()> {
        Ok(())
    }

    /// Hardware to sample a texture in this device's own memory, if it has any that suits.
    fn texture_unit(&self, _texture: &artifact::image::Texture) -> Option<Box<dyn TextureUnit>> {
        None
    }

    /// Lets `call` use the device through its vendor's own libraries, and waits for what they put in its default stream.
    fn lend(&self, _call: &mut dyn FnMut()) -> Result<()> {
        Err(crate::Error::WrongDevice { device: self.info().name.clone() })
    }

    /// Gives `call` one of the vendor's own streams, and keeps the work that it puts there for a
    /// [`Routine`](crate::Routine) to start, any number of times.
    fn record(&self, _call: &mut dyn FnMut(usize)) -> Result<VendorWork> {
        Err(crate::Error::WrongDevice { device: self.info().name.clone() })
    }

    /// A fork from `queue` into one of the vendor's own streams. Once that is enqueued, the [`Branch`] may be run.
    fn branch(&self, _queue: &Queue) -> Result<(VendorWork, Branch)> {
        Err(crate::Error::WrongDevice { device: self.info().name.clone() })
    }

    /// A device that shares this one's memory and runs on only these of its compute units, if it can be divided.
    fn part(&self, _units: Range<u32>) -> Option<DeviceRef> {
        None
    }

    /// Loads a program, with variables of its own.
    fn load(&self, variants: &Arc<Variants>) -> Result<Box<dyn LoadedProgram>>;

    /// Loads one variant of a kernel, for every load of its program. Code that no launch needs may be refused for now.
    fn load_code(&self, code: &NewCode) -> Result<Option<DeviceCode>>;

    /// Takes a command, to run once `waits` have passed. Never blocks, and never finishes the task inside this call.
    ///
    /// A device that orders its own work returns a fence, which passes after [`Task::finish`], or else makes the
    /// command's dependants wait until it has finished. Any other gets no waits.
    fn submit(&self, task: Task, waits: &[Fence]) -> Option<Fence>;

    /// Lends the device a thread that is about to sleep. It may return at any time.
    fn assist(&self, _waiter: &Waiter) {}

    /// Says that the [`Task::priority`] of a submitted task has risen.
    fn reprioritise(&self) {}
}

/// A program on one device. Kernels and variables are numbered as in its `ProgramInfo`.
pub trait LoadedProgram: Any + Send + Sync {
    fn variable_address(&self, variable: usize) -> usize;

    /// What kernels get as [`symbols`](artifact::launch::Launch::symbols), on a device that passes it.
    fn symbol_table(&self) -> usize {
        0
    }

    /// A good group size for a launch that names none. It divides `global` unless the kernel cannot tell.
    fn default_group_size(&self, kernel: usize, global: [u64; 3]) -> [u32; 3];

    /// How many groups of this size one compute unit runs at once. May compile.
    fn resident_groups(&self, _kernel: usize, _local: [u32; 3], _dynamic_local_bytes: u64) -> Result<u32> {
        Ok(1)
    }

    /// Says that a launch is being enqueued. The launch holds the result until it has finished.
    fn announce(&self, launch: &Launch) -> Result<Option<Arc<dyn Any + Send + Sync>>>;
}

/// It must outlive the kernels that sample through it.
pub trait TextureUnit: Send {
    /// What kernels find in [`Image::unit`](artifact::image::Image::unit).
    fn object(&self) -> u64;
}
