//! Copies and fills. Every form in an API is a box of bytes between two [`Side`]s, checked in one place.

use std::sync::Arc;

use runtime::{AllocationKind, Command, DeviceKind, Extent, Memory, Place};

use crate::Address;
use crate::array::ARRAYS;
use crate::device::Device;
use crate::error::{Error, Result, ensure, valid};
use crate::memory::Block;
use crate::stream::{Kind, Stream, Trusted};
use crate::virtual_memory::{self, Access};

/// A blocking copy of up to so much takes less time than the way through a queue, and wakes no worker if done in the call.
const BRIEF_COPY_BYTES: usize = 32 << 10;

/// Rows of memory, and a corner within them.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub start: Address,
    pub pitch: usize,
    /// The rows in a slice.
    pub rows: usize,
    /// In bytes, rows and slices.
    pub corner: [usize; 3],
    /// The bytes of a row that are in use, if the program said. An array's also bound the box, as do its slices.
    pub width: usize,
    pub array: Option<ArraySide>,
}

#[derive(Clone, Copy)]
pub struct ArraySide {
    pub handle: usize,
    pub element_bytes: usize,
    slices: usize,
}

impl Side {
    pub fn linear(start: Address) -> Self {
        Self::pitched(start, 0, 0)
    }

    pub fn pitched(start: Address, pitch: usize, rows: usize) -> Self {
        Self { start, pitch, rows, ..Self::default() }
    }

    pub fn of_array(handle: usize) -> Result<Self> {
        let layout = ARRAYS.get(handle).map_err(|_| Error::InvalidHandle)?.layout;
        let array = Some(ArraySide { handle, element_bytes: layout.format.element_bytes(), slices: layout.size[2] });
        Ok(Self { array, width: layout.row_bytes(), ..Self::pitched(layout.address, layout.row_pitch, layout.size[1]) })
    }

    pub fn at(self, corner: [usize; 3]) -> Self {
        Self { corner, ..self }
    }

    /// Cuts bytes that run on from row to row into boxes: the rest of a row, whole rows, and the start of a row. Each
    /// comes with its part of the bytes at `linear`.
    pub fn runs(self, [x, y]: [usize; 2], linear: Address, bytes: usize) -> Result<[(Self, Self, Extent); 3]> {
        let width = self.width;
        valid(x < width && y < self.rows && bytes <= (self.rows - y) * width - x)?;
        let head = bytes.min(width - x);
        let (whole, tail) = ((bytes - head) / width, (bytes - head) % width);
        let run = |x, y, done, extent: Extent| {
            (self.at([x, y, 0]), Self::pitched(linear.saturating_add(done), width, extent.rows), extent)
        };
        let last = run(0, y + 1 + whole, bytes - tail, rows(tail, 1));
        Ok([run(x, y, 0, rows(head, 1)), run(0, y + 1, head, rows(width, whole)), last])
    }

    fn place(self, extent: Extent, access: Access) -> Result<Place> {
        let ([x, y, z], size) = (self.corner, [extent.row_bytes, extent.rows, extent.slices]);
        let end: [usize; 3] = std::array::from_fn(|d| self.corner[d].saturating_add(size[d]));
        let is_inside = |array: ArraySide| end[0] <= self.width && end[1] <= self.rows && end[2] <= array.slices;
        valid(self.start != 0 && self.array.is_none_or(is_inside))?;
        ensure(end[0] <= self.pitch || end[1..] == [1, 1] && self.pitch == 0, Error::InvalidPitch)?;
        valid(end[2] == 1 || end[1] <= self.rows)?;
        let slice_pitch = self.pitch.saturating_mul(self.rows);
        let skipped = x.saturating_add(y.saturating_mul(self.pitch)).saturating_add(z.saturating_mul(slice_pitch));
        let memory = match Memory::at(self.start) {
            Memory::Allocation { allocation, offset } => {
                Memory::Allocation { allocation, offset: offset.saturating_add(skipped) }
            }
            _ => Memory::host(self.start.checked_add(skipped).ok_or(Error::InvalidValue)? as *const u8),
        };
        let place = Place::pitched(memory, self.pitch, slice_pitch);
        if let Memory::Allocation { allocation, offset } = &place.memory {
            valid(offset.saturating_add(place.span(extent)) <= allocation.bytes())?;
            virtual_memory::check(allocation.address() + offset, place.span(extent), access)?;
        }
        Ok(place)
    }
}

/// Whether it is memory that was neither allocated nor registered, such as the stack or the heap.
fn is_pageable(place: &Place) -> bool {
    matches!(place.memory, Memory::Raw { .. })
}

/// The device whose work may be using the place, unless it is the host's memory.
fn owner(place: &Place) -> Option<&'static Device> {
    let Memory::Allocation { allocation, .. } = &place.memory else { return None };
    Block::find(allocation.address()).filter(|_| allocation.kind() != AllocationKind::Host).map(|block| block.device)
}

pub fn rows(row_bytes: usize, rows: usize) -> Extent {
    Extent { row_bytes, rows, slices: 1 }
}

/// What the program says of a copy. The addresses decide; this only has to make sense.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    HostToHost,
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    Any,
}

#[derive(Clone, Copy)]
pub enum Source {
    Memory(Side, Direction),
    /// The low `bytes` of `value`, repeated.
    Value {
        value: u64,
        bytes: usize,
    },
}

/// A copy or a fill, as the program describes it.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Side,
    pub from: Source,
    pub extent: Extent,
}

impl Transfer {
    pub fn copy(to: Side, from: Side, extent: Extent, direction: Direction) -> Self {
        Self { to, from: Source::Memory(from, direction), extent }
    }

    pub fn copy_bytes(to: Address, from: Address, bytes: usize, direction: Direction) -> Self {
        Self::copy(Side::linear(to), Side::linear(from), Extent::linear(bytes), direction)
    }

    pub fn fill(to: Side, extent: Extent, value: u64, bytes: usize) -> Self {
        Self { to, from: Source::Value { value, bytes }, extent }
    }

    pub fn fill_elements(to: Address, count: usize, value: u64, bytes: usize) -> Self {
        Self::fill(Side::linear(to), Extent::linear(count.saturating_mul(bytes)), value, bytes)
    }

    /// Checks it, and makes its command.
    ///
    /// # Safety
    /// As for [`Trusted::new`].
    pub unsafe fn command(&self) -> Result<Trusted> {
        let extent = self.extent;
        let command = match self.from {
            _ if extent.bytes() == 0 => Command::Marker,
            Source::Memory(from, direction) => {
                let (to, from) = (self.to.place(extent, Access::ReadWrite)?, from.place(extent, Access::Read)?);
                // A copy that names the device, with device memory on neither side, has a pointer that is stale or wrong.
                valid(
                    matches!(direction, Direction::HostToHost | Direction::Any)
                        || !is_pageable(&to)
                        || !is_pageable(&from),
                )?;
                Command::Copy { from, to, extent }
            }
            Source::Value { value, bytes } => {
                let to = self
                    .to
                    .place(extent, Access::ReadWrite)
                    .ok()
                    .filter(|to| !is_pageable(to))
                    .ok_or(Error::InvalidValue)?;
                Command::Fill { to, extent, pattern: value.to_le_bytes()[..bytes].into() }
            }
        };
        // SAFETY: by this function's contract.
        Ok(unsafe { Trusted::new(command) })
    }
}

/// Whether a call that is otherwise asynchronous must block: with pageable memory on either side, a copy has to see the
/// stream's earlier work, and the program may use that memory as soon as the call returns.
pub(crate) fn must_block(command: &Command) -> bool {
    matches!(command, Command::Copy { from, to, .. } if is_pageable(from) || is_pageable(to))
}

/// Runs a copy or fill as the calls without `Async` do. It also follows the null stream of the memory's own device.
pub fn run_blocking(mut command: Trusted, stream: &Arc<Stream>) -> Result {
    stream.forbid_capture()?;
    let places = match &*command {
        _ if Device::all().len() == 1 => [None, None],
        Command::Copy { from, to, .. } => [Some(from), Some(to)],
        Command::Fill { to, .. } => [None, Some(to)],
        _ => [None, None],
    };
    let mut is_foreign = false;
    for device in places.into_iter().flatten().filter_map(owner).filter(|&device| device != stream.device) {
        device.pending(|other| other.kind != Kind::NonBlocking).iter().for_each(|event| _ = event.wait());
        is_foreign = true;
    }
    let is_on_gpu = stream.device.core.info().kind == DeviceKind::Gpu;
    let is_brief = matches!(&*command, Command::Copy { extent, .. } if extent.bytes() <= BRIEF_COPY_BYTES);
    if is_brief && !is_on_gpu && stream.run_if_idle(&mut command)? {
        return stream.wait_for(&[]);
    }
    // Only a fill from the start of a block of device memory may return early.
    let may_return = !is_foreign
        && matches!(&*command, Command::Fill { to: Place { memory: Memory::Allocation { allocation, offset: 0 }, .. }, .. }
            if allocation.kind() == AllocationKind::Device);
    // On a GPU even an idle stream's wait costs as much as a launch.
    let waits = !may_return || !is_on_gpu && stream.outstanding()?.is_empty();
    let event = stream.enqueue(command, None)?;
    if waits { stream.wait_for(&[event]) } else { Ok(()) }
}
