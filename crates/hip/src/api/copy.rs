//! Copies and fills. Each form says once what work it is, and its blocking and asynchronous calls come from that.

use runtime::Extent;
use streams::registration;
use streams::transfer::{Direction, Side, Source, Transfer, rows, run_blocking};

use super::prelude::*;
use crate::ffi::direction;

macro_rules! transfers {
    ($($($name:ident),+ ($($parameters:tt)*) => $transfer:expr;)*) => {$(
        transfers!(@each $($name)+ ($($parameters)*) $transfer);
    )*};
    (@each $name:ident ($($parameter:ident: $type:ty),*) $transfer:expr) => {
        pub unsafe fn $name($($parameter: $type),*) -> Result {
            let transfer = $transfer;
            // SAFETY: the program answers for the memory that it names.
            run_blocking(unsafe { transfer.command() }?, &Stream::find(0)?)
        }
    };
    (@each $blocking:ident $name:ident ($($parameter:ident: $type:ty),*) $transfer:expr) => {
        transfers!(@each $blocking ($($parameter: $type),*) $transfer);

        pub unsafe fn $name($($parameter: $type,)* stream: Arc<Stream>) -> Result {
            let transfer = $transfer;
            // SAFETY: as above.
            stream.submit(unsafe { Work::transfer(transfer) }?)
        }
    };
}

type Kind = Direction;

transfers! {
    hipMemcpy, hipMemcpyAsync(to: Address, from: Address, bytes: usize, kind: Kind) =>
        Transfer::copy_bytes(to, from, bytes, kind);
    hipMemcpyHtoD, hipMemcpyHtoDAsync(to: Address, from: Address, bytes: usize) =>
        Transfer::copy_bytes(to, from, bytes, Kind::HostToDevice);
    hipMemcpyDtoH, hipMemcpyDtoHAsync(to: Address, from: Address, bytes: usize) =>
        Transfer::copy_bytes(to, from, bytes, Kind::DeviceToHost);
    hipMemcpyDtoD, hipMemcpyDtoDAsync(to: Address, from: Address, bytes: usize) =>
        Transfer::copy_bytes(to, from, bytes, Kind::DeviceToDevice);

    hipMemcpyToSymbol, hipMemcpyToSymbolAsync(symbol: Address, from: Address, bytes: usize, at: usize, kind: Kind) =>
        copy_to_symbol(symbol, from, bytes, at, kind)?;
    hipMemcpyFromSymbol, hipMemcpyFromSymbolAsync(to: Address, symbol: Address, bytes: usize, at: usize, kind: Kind) =>
        copy_from_symbol(to, symbol, bytes, at, kind)?;

    hipMemcpy2D, hipMemcpy2DAsync(
        to: Address, to_pitch: usize, from: Address, from_pitch: usize, width: usize, height: usize, kind: Kind
    ) => Transfer::copy(
        Side::pitched(to, to_pitch, height), Side::pitched(from, from_pitch, height), rows(width, height), kind
    );
    hipMemcpy3D, hipMemcpy3DAsync(given: &hipMemcpy3DParms) => copy_3d(given)?;
    hipMemcpyParam2D, hipMemcpyParam2DAsync(given: &hip_Memcpy2D) => driver_copy_2d(given)?;
    hipDrvMemcpy2DUnaligned(given: &hip_Memcpy2D) => driver_copy_2d(given)?;
    hipDrvMemcpy3D, hipDrvMemcpy3DAsync(given: &HIP_MEMCPY3D) => driver_copy_3d(given)?;

    hipMemcpy2DToArray, hipMemcpy2DToArrayAsync(
        to: Side, x: usize, y: usize, from: Address, pitch: usize, width: usize, height: usize, kind: Kind
    ) => Transfer::copy(to.at([x, y, 0]), Side::pitched(from, pitch, height), rows(width, height), kind);
    hipMemcpy2DFromArray, hipMemcpy2DFromArrayAsync(
        to: Address, pitch: usize, from: Side, x: usize, y: usize, width: usize, height: usize, kind: Kind
    ) => Transfer::copy(Side::pitched(to, pitch, height), from.at([x, y, 0]), rows(width, height), kind);
    hipMemcpy2DArrayToArray(
        to: Side, to_x: usize, to_y: usize, from: Side, x: usize, y: usize, width: usize, height: usize,
        kind: Kind
    ) => Transfer::copy(to.at([to_x, to_y, 0]), from.at([x, y, 0]), rows(width, height), kind);
    hipMemcpyHtoA, hipMemcpyHtoAAsync(to: Side, x: usize, from: Address, bytes: usize) =>
        Transfer::copy(to.at([x, 0, 0]), Side::linear(from), Extent::linear(bytes), Kind::Any);
    hipMemcpyAtoH, hipMemcpyAtoHAsync(to: Address, from: Side, x: usize, bytes: usize) =>
        Transfer::copy(Side::linear(to), from.at([x, 0, 0]), Extent::linear(bytes), Kind::Any);
    hipMemcpyAtoA(to: Side, to_x: usize, from: Side, x: usize, bytes: usize) =>
        Transfer::copy(to.at([to_x, 0, 0]), from.at([x, 0, 0]), Extent::linear(bytes), Kind::Any);

    hipMemset, hipMemsetAsync(to: Address, value: c_int, bytes: usize) =>
        Transfer::fill_elements(to, bytes, value as u64, 1);
    hipMemsetD8, hipMemsetD8Async(to: Address, value: u8, count: usize) =>
        Transfer::fill_elements(to, count, value.into(), 1);
    hipMemsetD16, hipMemsetD16Async(to: Address, value: u16, count: usize) =>
        Transfer::fill_elements(to, count, value.into(), 2);
    hipMemsetD32, hipMemsetD32Async(to: Address, value: c_int, count: usize) =>
        Transfer::fill_elements(to, count, value as u64, 4);
    hipMemsetD2D8, hipMemsetD2D8Async(to: Address, pitch: usize, value: u8, width: usize, height: usize) =>
        fill_rows(to, pitch, value.into(), 1, [width, height]);
    hipMemsetD2D16, hipMemsetD2D16Async(to: Address, pitch: usize, value: u16, width: usize, height: usize) =>
        fill_rows(to, pitch, value.into(), 2, [width, height]);
    hipMemsetD2D32, hipMemsetD2D32Async(to: Address, pitch: usize, value: u32, width: usize, height: usize) =>
        fill_rows(to, pitch, value.into(), 4, [width, height]);
    hipMemset2D, hipMemset2DAsync(to: Address, pitch: usize, value: c_int, width: usize, height: usize) =>
        Transfer::fill(Side::pitched(to, pitch, height), rows(width, height), value as u64, 1);
    hipMemset3D, hipMemset3DAsync(to: hipPitchedPtr, value: c_int, size: hipExtent) =>
        Transfer::fill(pitched(to), extent(size, 1), value as u64, 1);
}

pub use {hipMemcpyAtoH as hipMemcpyAtoD, hipMemcpyHtoA as hipMemcpyDtoA};

pub unsafe fn hipMemcpyWithStream(to: Address, from: Address, bytes: usize, kind: Kind, stream: Arc<Stream>) -> Result {
    // SAFETY: the program answers for the memory that it names.
    run_blocking(unsafe { Transfer::copy_bytes(to, from, bytes, kind).command() }?, &stream)
}

type Peer = &'static Device;

/// Follows all earlier work on both devices.
pub unsafe fn hipMemcpyPeer(to: Address, target: Peer, from: Address, source: Peer, bytes: usize) -> Result {
    target.drain().and(source.drain())?;
    // SAFETY: the arguments are the program's.
    unsafe { hipMemcpyDtoD(to, from, bytes) }
}

pub unsafe fn hipMemcpyPeerAsync(
    to: Address,
    _: Peer,
    from: Address,
    _: Peer,
    bytes: usize,
    on: Arc<Stream>,
) -> Result {
    // SAFETY: the arguments are the program's.
    unsafe { hipMemcpyDtoDAsync(to, from, bytes, on) }
}

pub unsafe fn hipMemcpyToArray(to: Side, x: usize, y: usize, from: Address, bytes: usize, kind: Kind) -> Result {
    to.runs([x, y], from, bytes)?.into_iter().try_for_each(|(array, linear, extent)| {
        // SAFETY: the program answers for the memory that it names.
        run_blocking(unsafe { Transfer::copy(array, linear, extent, kind).command() }?, &Stream::find(0)?)
    })
}

pub unsafe fn hipMemcpyFromArray(to: Address, from: Side, x: usize, y: usize, bytes: usize, kind: Kind) -> Result {
    from.runs([x, y], to, bytes)?.into_iter().try_for_each(|(array, linear, extent)| {
        // SAFETY: the program answers for the memory that it names.
        run_blocking(unsafe { Transfer::copy(linear, array, extent, kind).command() }?, &Stream::find(0)?)
    })
}

fn fill_rows(to: Address, pitch: usize, value: u64, bytes: usize, [width, height]: [usize; 2]) -> Transfer {
    Transfer::fill(Side::pitched(to, pitch, height), rows(width.saturating_mul(bytes), height), value, bytes)
}

fn pitched(pointer: hipPitchedPtr) -> Side {
    Side { width: pointer.xsize, ..Side::pitched(pointer.ptr as Address, pointer.pitch, pointer.ysize) }
}

fn extent(size: hipExtent, element_bytes: usize) -> Extent {
    Extent { row_bytes: size.width.saturating_mul(element_bytes), rows: size.height, slices: size.depth }
}

/// What a width or an x counts: an array's elements, or bytes.
fn unit(side: Side) -> usize {
    side.array.map_or(1, |array| array.element_bytes)
}

pub(super) fn copy_3d(it: &hipMemcpy3DParms) -> Result<Transfer> {
    let side = |array: hipArray_t, pointer: hipPitchedPtr, hipPos { x, y, z }| {
        valid(array.is_null() != pointer.ptr.is_null())?;
        let side = if array.is_null() { pitched(pointer) } else { Side::of_array(array as usize)? };
        Result::<_>::Ok(side.at([x.saturating_mul(unit(side)), y, z]))
    };
    let (to, from) = (side(it.dstArray, it.dstPtr, it.dstPos)?, side(it.srcArray, it.srcPtr, it.srcPos)?);
    valid(to.array.is_none() || from.array.is_none() || unit(to) == unit(from))?;
    Ok(Transfer::copy(to, from, extent(it.extent, unit(to).max(unit(from))), direction(it.kind)?))
}

/// The inverse of [`copy_3d`].
pub(super) fn describe_copy(Transfer { to, from, extent }: Transfer) -> Result<hipMemcpy3DParms> {
    let Source::Memory(from, direction) = from else { return Err(Error::InvalidValue) };
    let [(srcArray, srcPos, srcPtr), (dstArray, dstPos, dstPtr)] = [from, to].map(|side| {
        let ([x, y, z], xsize) = (side.corner, if side.width == 0 { extent.row_bytes } else { side.width });
        let pointer = hipPitchedPtr { ptr: side.start as *mut c_void, pitch: side.pitch, xsize, ysize: side.rows };
        let (array, pointer) = side.array.map_or((0, pointer), |array| (array.handle, hipPitchedPtr::default()));
        (array as hipArray_t, hipPos { x: x / unit(side), y, z }, pointer)
    });
    let width = extent.row_bytes / unit(to).max(unit(from));
    let (extent, kind) =
        (hipExtent { width, height: extent.rows, depth: extent.slices }, hipMemcpyKind(direction as u32));
    Ok(hipMemcpy3DParms { srcArray, srcPos, srcPtr, dstArray, dstPos, dstPtr, extent, kind })
}

fn symbol_range(symbol: Address, offset: usize, bytes: usize) -> Result<Address> {
    let (address, size) = registration::variable(symbol, Device::current()?)?;
    valid(offset.saturating_add(bytes) <= size).map(|()| address + offset)
}

pub(super) fn copy_to_symbol(symbol: Address, from: Address, bytes: usize, at: usize, kind: Kind) -> Result<Transfer> {
    ensure(!matches!(kind, Kind::HostToHost | Kind::DeviceToHost), Error::InvalidDirection)?;
    Ok(Transfer::copy_bytes(symbol_range(symbol, at, bytes)?, from, bytes, kind))
}

pub(super) fn copy_from_symbol(to: Address, symbol: Address, bytes: usize, at: usize, kind: Kind) -> Result<Transfer> {
    ensure(!matches!(kind, Kind::HostToHost | Kind::HostToDevice), Error::InvalidDirection)?;
    Ok(Transfer::copy_bytes(to, symbol_range(symbol, at, bytes)?, bytes, kind))
}

fn driver_side(
    memory: hipMemoryType,
    (host, device, array): (*const c_void, hipDeviceptr_t, hipArray_t),
    [pitch, height]: [usize; 2],
) -> Result<Side> {
    match memory {
        hipMemoryTypeHost => Ok(Side::pitched(host as Address, pitch, height)),
        hipMemoryTypeDevice | hipMemoryTypeUnified => Ok(Side::pitched(device as Address, pitch, height)),
        hipMemoryTypeArray => Side::of_array(array as usize),
        _ => Err(Error::InvalidValue),
    }
}

fn driver_copy_2d(it: &hip_Memcpy2D) -> Result<Transfer> {
    let to = driver_side(it.dstMemoryType, (it.dstHost, it.dstDevice, it.dstArray), [it.dstPitch, 0])?;
    let from = driver_side(it.srcMemoryType, (it.srcHost, it.srcDevice, it.srcArray), [it.srcPitch, 0])?;
    let (to, from) = (to.at([it.dstXInBytes, it.dstY, 0]), from.at([it.srcXInBytes, it.srcY, 0]));
    Ok(Transfer::copy(to, from, rows(it.WidthInBytes, it.Height), Kind::Any))
}

pub(super) fn driver_copy_3d(it: &HIP_MEMCPY3D) -> Result<Transfer> {
    let to = driver_side(it.dstMemoryType, (it.dstHost, it.dstDevice, it.dstArray), [it.dstPitch, it.dstHeight])?;
    let from = driver_side(it.srcMemoryType, (it.srcHost, it.srcDevice, it.srcArray), [it.srcPitch, it.srcHeight])?;
    let (to, from) = (to.at([it.dstXInBytes, it.dstY, it.dstZ]), from.at([it.srcXInBytes, it.srcY, it.srcZ]));
    Ok(Transfer::copy(to, from, Extent { slices: it.Depth, ..rows(it.WidthInBytes, it.Height) }, Kind::Any))
}
