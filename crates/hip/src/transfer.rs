//! Copies and fills. Every form in the API is a box of bytes between two [`Side`]s, checked in one place.

use std::ffi::c_void;
use std::sync::Arc;

use runtime::{AllocationKind, Command, DeviceKind, Extent, Memory, Place};

use crate::array::Array;
use crate::device::Device;
use crate::error::{Result, ensure, valid};
use crate::ffi::{Address, Kept};
use crate::memory::Block;
use crate::stream::{Kind, Stream};
use crate::sys::*;
use crate::work::Work;

/// Rows of memory, and a corner within them.
#[derive(Clone, Copy)]
pub struct Side {
    start: Address,
    pitch: usize,
    /// The rows in a slice.
    rows: usize,
    /// In bytes, rows and slices.
    corner: [usize; 3],
    /// What the box must lie inside, if this is an array.
    bounds: Option<[usize; 3]>,
}

impl Side {
    pub fn linear(start: Address) -> Self {
        Self::pitched(start, 0, 0)
    }

    pub fn pitched(start: Address, pitch: usize, rows: usize) -> Self {
        Self { start, pitch, rows, corner: [0; 3], bounds: None }
    }

    pub fn of_pointer(pointer: hipPitchedPtr) -> Self {
        Self::pitched(pointer.ptr as Address, pointer.pitch, pointer.ysize)
    }

    pub fn of_array(array: &Array) -> Self {
        let (layout, [_, rows, slices]) = (array.layout, array.layout.size);
        Self {
            bounds: Some([layout.row_bytes(), rows, slices]),
            ..Self::pitched(layout.address, layout.row_pitch, rows)
        }
    }

    pub fn at(self, corner: [usize; 3]) -> Self {
        Self { corner, ..self }
    }

    fn place(self, extent: Extent) -> Result<Place> {
        let ([x, y, z], size) = (self.corner, [extent.row_bytes, extent.rows, extent.slices]);
        let end: [usize; 3] = std::array::from_fn(|d| self.corner[d].saturating_add(size[d]));
        valid(self.start != 0 && self.bounds.is_none_or(|bounds| (0..3).all(|d| end[d] <= bounds[d])))?;
        ensure(end[0] <= self.pitch || end[1..] == [1, 1] && self.pitch == 0, hipErrorInvalidPitchValue)?;
        valid(end[2] == 1 || end[1] <= self.rows)?;
        let slice_pitch = self.pitch.saturating_mul(self.rows);
        let skipped = x.saturating_add(y.saturating_mul(self.pitch)).saturating_add(z.saturating_mul(slice_pitch));
        let memory = match Memory::at(self.start) {
            Memory::Allocation { allocation, offset } => {
                Memory::Allocation { allocation, offset: offset.saturating_add(skipped) }
            }
            _ => Memory::host(self.start.checked_add(skipped).ok_or(hipErrorInvalidValue)? as *const u8),
        };
        let place = Place::pitched(memory, self.pitch, slice_pitch);
        if let Memory::Allocation { allocation, offset } = &place.memory {
            valid(offset.saturating_add(place.span(extent)) <= allocation.bytes())?;
        }
        Ok(place)
    }

    fn described(self, extent: Extent) -> (hipPos, hipPitchedPtr) {
        let ([x, y, z], xsize) = (self.corner, extent.row_bytes);
        (
            hipPos { x, y, z },
            hipPitchedPtr { ptr: self.start as *mut c_void, pitch: self.pitch, xsize, ysize: self.rows },
        )
    }
}

/// Whether it is memory that HIP knows nothing of, such as the stack or the heap.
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

/// The direction is taken from the addresses. `kind` only has to make sense.
pub fn copy(to: Side, from: Side, extent: Extent, kind: hipMemcpyKind) -> Result<Work> {
    ensure(kind.0 <= hipMemcpyDefault.0 || kind == hipMemcpyDeviceToDeviceNoCU, hipErrorInvalidMemcpyDirection)?;
    let ((srcPos, srcPtr), (dstPos, dstPtr)) = (from.described(extent), to.described(extent));
    let size = hipExtent { width: extent.row_bytes, height: extent.rows, depth: extent.slices };
    let described = Kept(hipMemcpy3DParms { srcPos, srcPtr, dstPos, dstPtr, extent: size, kind, ..Default::default() });
    if extent.bytes() == 0 {
        return Ok(Work::Copy(Command::Marker, described));
    }
    let (to, from) = (to.place(extent)?, from.place(extent)?);
    // A copy that names the device, with device memory on neither side, has a pointer that is stale or wrong.
    valid(matches!(kind, hipMemcpyHostToHost | hipMemcpyDefault) || !is_pageable(&to) || !is_pageable(&from))?;
    Ok(Work::Copy(Command::Copy { from, to, extent }, described))
}

pub fn copy_bytes(to: Address, from: Address, bytes: usize, kind: hipMemcpyKind) -> Result<Work> {
    copy(Side::linear(to), Side::linear(from), Extent::linear(bytes), kind)
}

pub fn copy_3d(given: &hipMemcpy3DParms) -> Result<Work> {
    let mut element = None;
    let mut side = |array: hipArray_t, pointer: hipPitchedPtr, hipPos { x, y, z }| {
        valid(array.is_null() != pointer.ptr.is_null())?;
        if array.is_null() {
            return Ok(Side::of_pointer(pointer).at([x, y, z]));
        }
        let array = Array::find(array)?;
        let bytes = array.layout.format.element_bytes();
        valid(element.replace(bytes).is_none_or(|other| other == bytes))?;
        Result::<_>::Ok(Side::of_array(&array).at([x.saturating_mul(bytes), y, z]))
    };
    let (to, from) =
        (side(given.dstArray, given.dstPtr, given.dstPos)?, side(given.srcArray, given.srcPtr, given.srcPos)?);
    let hipExtent { width, height, depth } = given.extent;
    let extent = Extent { row_bytes: width.saturating_mul(element.unwrap_or(1)), rows: height, slices: depth };
    let mut work = copy(to, from, extent, given.kind)?;
    if let Work::Copy(_, described) = &mut work {
        *described = Kept(*given);
    }
    Ok(work)
}

/// Repeats the low `element_bytes` of `value`. `extent` counts bytes.
pub fn fill(to: Side, extent: Extent, value: u64, element_bytes: usize) -> Result<Work> {
    let described = Kept(hipMemsetParams {
        dst: to.start as *mut c_void,
        elementSize: element_bytes as u32,
        height: extent.rows,
        pitch: to.pitch,
        value: value as u32,
        width: extent.row_bytes / element_bytes,
    });
    if extent.bytes() == 0 {
        return Ok(Work::Fill(Command::Marker, described));
    }
    let to = to.place(extent).map_err(|_| hipErrorInvalidValue)?;
    valid(!is_pageable(&to))?;
    Ok(Work::Fill(Command::Fill { to, extent, pattern: value.to_le_bytes()[..element_bytes].into() }, described))
}

pub fn fill_elements(to: Address, count: usize, value: u64, element_bytes: usize) -> Result<Work> {
    fill(Side::linear(to), Extent::linear(count.saturating_mul(element_bytes)), value, element_bytes)
}

/// Runs a copy or fill as the calls without `Async` do. It also follows the null stream of the memory's own device.
pub fn run_blocking(work: Work, stream: &Arc<Stream>) -> Result {
    let command = work.command().ok_or(hipErrorInvalidValue)?;
    stream.forbid_capture()?;
    let places = match &command {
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
    // HIP lets only a fill from the start of a block of device memory return early.
    let may_return = !is_foreign
        && matches!(&command, Command::Fill { to: Place { memory: Memory::Allocation { allocation, offset: 0 }, .. }, .. }
            if allocation.kind() == AllocationKind::Device);
    // On a GPU even an idle stream's wait costs as much as a launch.
    let is_on_gpu = stream.device.core.info().kind == DeviceKind::Gpu;
    let waits = !may_return || !is_on_gpu && stream.outstanding()?.is_empty();
    let event = stream.enqueue(command, None)?;
    if waits { stream.wait_for(&[event]) } else { Ok(()) }
}

/// Runs a copy or fill as the `Async` calls do. A copy with pageable memory on either side blocks, so that it sees the
/// stream's earlier work and the program may use that memory as soon as the call returns.
pub fn run_async(work: Work, stream: &Arc<Stream>) -> Result {
    let blocks = matches!(&work, Work::Copy(Command::Copy { from, to, .. }, _) if is_pageable(from) || is_pageable(to));
    if blocks && !stream.is_capturing() { run_blocking(work, stream) } else { stream.submit(work) }
}
