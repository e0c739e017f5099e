//! The work that a queue takes. A command is plain data, so that it can be recorded and replayed.

mod routine;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

pub use routine::{Branch, Operand, Routine, VendorWork};
use smallvec::SmallVec;

use crate::memory::check_range;
use crate::{
    Access, Allocation, AllocationKind, Buffer, DeviceKind, DeviceRef, Error, Event, Launch, Queue, QueueOptions,
    Result,
};

pub type HostFunction = Arc<dyn Fn() -> Result<()> + Send + Sync>;
pub type Pattern = SmallVec<[u8; 16]>;

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "launches are the common case, and must not cost a second allocation")]
pub enum Command {
    Launch(Launch),
    /// Overlapping places are copied as if through a temporary only when the extent is one row.
    Copy {
        from: Place,
        to: Place,
        extent: Extent,
    },
    /// Repeats `pattern` along each row.
    Fill {
        to: Place,
        extent: Extent,
        pattern: Pattern,
    },
    /// Makes ranges of buffers current in the queue's device, or in the host's memory.
    Migrate {
        ranges: Vec<(Arc<Buffer>, Range<usize>)>,
        access: Access,
        to_host: bool,
    },
    Routine(Routine),
    /// Runs on a thread of its own, and so may block.
    Host(HostFunction),
    /// Does nothing, once its dependencies are met.
    Marker,
}

/// The first byte of a [`Place`].
#[derive(Clone)]
pub enum Memory {
    Buffer {
        buffer: Arc<Buffer>,
        offset: usize,
    },
    Allocation {
        allocation: Arc<Allocation>,
        offset: usize,
    },
    /// An address that the enqueuer vouches for. `owner` is held until the command finishes.
    Raw {
        address: usize,
        owner: Option<Arc<dyn Any + Send + Sync>>,
    },
}

impl Memory {
    /// The allocation that holds `address` if there is one, and otherwise the bare address.
    pub fn at(address: usize) -> Self {
        match Allocation::find(address) {
            Some((allocation, offset)) => Self::Allocation { allocation, offset },
            None => Self::host(address as *const u8),
        }
    }

    pub fn host(address: *const u8) -> Self {
        Self::Raw { address: address as usize, owner: None }
    }

    /// Bytes that the command owns, as the source of a copy whose caller may reuse the original at once.
    pub fn staged(bytes: Vec<u8>) -> Self {
        Self::Raw { address: bytes.as_ptr() as usize, owner: Some(Arc::new(bytes)) }
    }
}

/// The size of a box of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub row_bytes: usize,
    pub rows: usize,
    pub slices: usize,
}

impl Extent {
    pub fn linear(bytes: usize) -> Self {
        Self { row_bytes: bytes, rows: 1, slices: 1 }
    }

    pub fn bytes(self) -> usize {
        self.row_bytes.saturating_mul(self.rows).saturating_mul(self.slices)
    }
}

/// One side of a copy or fill.
#[derive(Clone)]
pub struct Place {
    pub memory: Memory,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    address: usize,
}

impl Place {
    pub fn linear(memory: Memory) -> Self {
        Self::pitched(memory, 0, 0)
    }

    pub fn pitched(memory: Memory, row_pitch: usize, slice_pitch: usize) -> Self {
        Self { memory, row_pitch, slice_pitch, address: 0 }
    }

    /// Where the first byte lies for the device that runs the command. Known once the command is enqueued.
    pub fn address(&self) -> usize {
        self.address
    }

    /// The distance from the first byte of `extent` to past its last, or `usize::MAX` if that overflows.
    pub fn span(&self, extent: Extent) -> usize {
        if extent.bytes() == 0 {
            return 0;
        }
        let last_slice = (extent.slices - 1).saturating_mul(self.slice_pitch);
        last_slice.saturating_add((extent.rows - 1).saturating_mul(self.row_pitch)).saturating_add(extent.row_bytes)
    }

    /// Whether `extent` lies here as one run of bytes.
    pub fn is_dense(&self, extent: Extent) -> bool {
        (extent.rows == 1 || self.row_pitch == extent.row_bytes)
            && (extent.slices == 1 || self.slice_pitch == extent.row_bytes.saturating_mul(extent.rows))
    }

    fn bind(&mut self, extent: Extent, device: DeviceRef) -> Result<()> {
        let span = self.span(extent).max(if extent.bytes() == usize::MAX { usize::MAX } else { 0 });
        let (start, offset, size) = match &self.memory {
            Memory::Buffer { buffer, offset } => (buffer.address_on(Some(device))?, *offset, buffer.bytes()),
            Memory::Allocation { allocation, offset } => (allocation.address(), *offset, allocation.bytes()),
            Memory::Raw { address, .. } => (*address, 0, isize::MAX as usize),
        };
        check_range(offset, span, size)?;
        self.address = start + offset;
        Ok(())
    }

    /// The GPU that alone can reach the place, if any.
    fn gpu(&self) -> Option<DeviceRef> {
        let Memory::Allocation { allocation, .. } = &self.memory else { return None };
        let is_on_gpu =
            allocation.kind() == AllocationKind::Device && allocation.device().info().kind == DeviceKind::Gpu;
        is_on_gpu.then(|| allocation.device())
    }

    fn buffer_range(&self, extent: Extent) -> Option<(&Arc<Buffer>, Range<usize>)> {
        let Memory::Buffer { buffer, offset } = &self.memory else { return None };
        Some((buffer, *offset..offset + self.span(extent)))
    }
}

impl Command {
    /// A copy of one run of bytes.
    pub fn copy(from: Memory, to: Memory, bytes: usize) -> Self {
        Self::Copy { from: Place::linear(from), to: Place::linear(to), extent: Extent::linear(bytes) }
    }

    /// A fill of one run of bytes.
    pub fn fill(to: Memory, bytes: usize, pattern: &[u8]) -> Self {
        Self::Fill { to: Place::linear(to), extent: Extent::linear(bytes), pattern: pattern.into() }
    }

    /// A command that touches nothing, and holds `owner` until it has finished.
    pub fn keep_alive(owner: Arc<dyn Any + Send + Sync>) -> Self {
        Self::fill(Memory::Raw { address: 0, owner: Some(owner) }, 0, &[0])
    }

    /// Checks the command, and finds the addresses that `device` will use.
    pub(crate) fn bind(&mut self, device: DeviceRef) -> Result<()> {
        let elsewhere = match &*self {
            Self::Copy { from, to, .. } => from.gpu().or(to.gpu()),
            Self::Fill { to, .. } => to.gpu(),
            _ => None,
        };
        if let Some(gpu) = elsewhere.filter(|_| device.info().kind == DeviceKind::Cpu) {
            return self.delegate_to(gpu);
        }
        match self {
            Self::Launch(launch) => launch.bind(device),
            Self::Copy { from, to, extent } => from.bind(*extent, device).and_then(|()| to.bind(*extent, device)),
            Self::Fill { to, extent, pattern } => {
                if extent.row_bytes.checked_rem(pattern.len()) != Some(0) {
                    return Err(Error::UnevenFill { bytes: extent.row_bytes, pattern: pattern.len() });
                }
                to.bind(*extent, device)
            }
            Self::Migrate { ranges, to_host, .. } => ranges.iter().try_for_each(|(buffer, range)| {
                check_range(range.start, range.len(), buffer.bytes())?;
                buffer.address_on((!*to_host).then_some(device)).map(drop)
            }),
            Self::Routine(routine) => routine.bind(device),
            Self::Host(_) | Self::Marker => Ok(()),
        }
    }

    /// Does it on this thread, if it is a routine or a copy of one run, and needs no buffer to be made current.
    ///
    /// # Safety
    /// It must be bound to a CPU device, and meet the contract of [`Queue::enqueue`].
    pub(crate) unsafe fn run_here(&self) -> Option<Result<()>> {
        let mut has_buffers = false;
        self.visit_buffers(|_, _, _| has_buffers = true);
        match self {
            _ if has_buffers => None,
            Self::Routine(routine) => Some((routine.run)(0..routine.tasks)),
            Self::Copy { from, to, extent } if from.is_dense(*extent) && to.is_dense(*extent) => {
                // SAFETY: binding checked that the extent lies in each place, or the caller vouches for it.
                unsafe { (from.address as *const u8).copy_to(to.address as *mut u8, extent.bytes()) };
                Some(Ok(()))
            }
            _ => None,
        }
    }

    /// For a bound launch that has no code yet, an event that finishes when it has.
    #[inline]
    pub(crate) fn awaited_code(&self) -> Option<&Event> {
        if let Self::Launch(launch) = self { launch.choice()?.awaited() } else { None }
    }

    /// Tells a bound launch's device that it is coming. The device may wait for its code.
    #[inline]
    pub(crate) fn announce(&mut self) -> Result<()> {
        if let Self::Launch(launch) = self { launch.announce() } else { Ok(()) }
    }

    /// Why a launch will never have code.
    #[inline]
    pub(crate) fn build_failure(&self) -> Option<&Error> {
        if let Self::Launch(launch) = self { launch.choice()?.failure() } else { None }
    }

    /// Leaves the command to a GPU whose memory it names, since the CPU cannot reach that.
    #[cold]
    fn delegate_to(&mut self, gpu: DeviceRef) -> Result<()> {
        self.bind(gpu)?;
        let command = self.clone();
        // SAFETY: whoever enqueued the command vouches for it until this function, which replaces it, has returned.
        let run = move || unsafe { Queue::new(gpu, QueueOptions::default()).enqueue(command.clone(), &[]) }?.wait();
        *self = Self::Host(Arc::new(run));
        Ok(())
    }

    /// Visits each range of a buffer that the command uses, sources first.
    pub fn visit_buffers(&self, mut visit: impl FnMut(&Arc<Buffer>, Range<usize>, Access)) {
        let mut place = |place: &Place, extent, access| {
            let keeps_gaps = access == Access::Overwrite && !place.is_dense(extent);
            if let Some((buffer, range)) = place.buffer_range(extent) {
                visit(buffer, range, if keeps_gaps { Access::ReadWrite } else { access });
            }
        };
        match self {
            Self::Copy { from, to, extent } => {
                place(from, *extent, Access::Read);
                place(to, *extent, Access::Overwrite);
            }
            Self::Fill { to, extent, .. } => place(to, *extent, Access::Overwrite),
            Self::Launch(launch) => {
                launch.arguments().buffers().for_each(|(buffer, access)| visit(buffer, 0..buffer.bytes(), access));
            }
            Self::Migrate { ranges, access, .. } => {
                ranges.iter().for_each(|(buffer, range)| visit(buffer, range.clone(), *access));
            }
            Self::Routine(routine) => routine.operands.iter().for_each(|it| {
                place(&it.place, it.extent, if it.writes { Access::ReadWrite } else { Access::Read });
            }),
            Self::Host(_) | Self::Marker => {}
        }
    }
}
