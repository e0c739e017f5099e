//! Copies and fills. Each form says once what work it is, and its blocking and asynchronous calls come from that.

use runtime::Extent;

use super::prelude::*;
use crate::array::Array;
use crate::registration;
use crate::transfer::{Side, copy, copy_3d, copy_bytes, fill, fill_elements, rows, run_async, run_blocking};
use crate::work::Work;

macro_rules! transfers {
    ($($($name:ident),+ ($($parameters:tt)*) => $work:expr;)*) => {$(
        transfers!(@each $($name)+ ($($parameters)*) $work);
    )*};
    (@each $name:ident ($($parameter:ident: $type:ty),*) $work:expr) => {
        pub fn $name($($parameter: $type),*) -> Result {
            run_blocking($work?, &Stream::default()?)
        }
    };
    (@each $blocking:ident $name:ident ($($parameter:ident: $type:ty),*) $work:expr) => {
        transfers!(@each $blocking ($($parameter: $type),*) $work);

        pub fn $name($($parameter: $type,)* stream: Arc<Stream>) -> Result {
            run_async($work?, &stream)
        }
    };
}

type Kind = hipMemcpyKind;

transfers! {
    hipMemcpy, hipMemcpyAsync(to: Address, from: Address, bytes: usize, kind: Kind) =>
        copy_bytes(to, from, bytes, kind);
    hipMemcpyHtoD, hipMemcpyHtoDAsync(to: Address, from: Address, bytes: usize) =>
        copy_bytes(to, from, bytes, hipMemcpyHostToDevice);
    hipMemcpyDtoH, hipMemcpyDtoHAsync(to: Address, from: Address, bytes: usize) =>
        copy_bytes(to, from, bytes, hipMemcpyDeviceToHost);
    hipMemcpyDtoD, hipMemcpyDtoDAsync(to: Address, from: Address, bytes: usize) =>
        copy_bytes(to, from, bytes, hipMemcpyDeviceToDevice);

    hipMemcpyToSymbol, hipMemcpyToSymbolAsync(symbol: Address, from: Address, bytes: usize, at: usize, kind: Kind) =>
        copy_to_symbol(symbol, from, bytes, at, kind);
    hipMemcpyFromSymbol, hipMemcpyFromSymbolAsync(to: Address, symbol: Address, bytes: usize, at: usize, kind: Kind) =>
        copy_from_symbol(to, symbol, bytes, at, kind);

    hipMemcpy2D, hipMemcpy2DAsync(
        to: Address, to_pitch: usize, from: Address, from_pitch: usize, width: usize, height: usize, kind: Kind
    ) => copy(Side::pitched(to, to_pitch, height), Side::pitched(from, from_pitch, height), rows(width, height), kind);
    hipMemcpy3D, hipMemcpy3DAsync(given: &hipMemcpy3DParms) => copy_3d(given);
    hipMemcpyParam2D, hipMemcpyParam2DAsync(given: &hip_Memcpy2D) => driver_copy_2d(given);
    hipDrvMemcpy2DUnaligned(given: &hip_Memcpy2D) => driver_copy_2d(given);
    hipDrvMemcpy3D, hipDrvMemcpy3DAsync(given: &HIP_MEMCPY3D) => driver_copy_3d(given);

    hipMemcpy2DToArray, hipMemcpy2DToArrayAsync(
        to: Arc<Array>, x: usize, y: usize, from: Address, pitch: usize, width: usize, height: usize, kind: Kind
    ) => copy(within(&to, x, y), Side::pitched(from, pitch, height), rows(width, height), kind);
    hipMemcpy2DFromArray, hipMemcpy2DFromArrayAsync(
        to: Address, pitch: usize, from: Arc<Array>, x: usize, y: usize, width: usize, height: usize, kind: Kind
    ) => copy(Side::pitched(to, pitch, height), within(&from, x, y), rows(width, height), kind);
    hipMemcpy2DArrayToArray(
        to: Arc<Array>, to_x: usize, to_y: usize, from: Arc<Array>, x: usize, y: usize, width: usize, height: usize,
        kind: Kind
    ) => copy(within(&to, to_x, to_y), within(&from, x, y), rows(width, height), kind);
    hipMemcpyHtoA, hipMemcpyHtoAAsync(to: Arc<Array>, x: usize, from: Address, bytes: usize) =>
        copy(within(&to, x, 0), Side::linear(from), Extent::linear(bytes), hipMemcpyDefault);
    hipMemcpyAtoH, hipMemcpyAtoHAsync(to: Address, from: Arc<Array>, x: usize, bytes: usize) =>
        copy(Side::linear(to), within(&from, x, 0), Extent::linear(bytes), hipMemcpyDefault);
    hipMemcpyAtoA(to: Arc<Array>, to_x: usize, from: Arc<Array>, x: usize, bytes: usize) =>
        copy(within(&to, to_x, 0), within(&from, x, 0), Extent::linear(bytes), hipMemcpyDefault);

    hipMemset, hipMemsetAsync(to: Address, value: c_int, bytes: usize) => fill_elements(to, bytes, value as u64, 1);
    hipMemsetD8, hipMemsetD8Async(to: Address, value: u8, count: usize) => fill_elements(to, count, value.into(), 1);
    hipMemsetD16, hipMemsetD16Async(to: Address, value: u16, count: usize) => fill_elements(to, count, value.into(), 2);
    hipMemsetD32, hipMemsetD32Async(to: Address, value: c_int, count: usize) =>
        fill_elements(to, count, value as u64, 4);
    hipMemset2D, hipMemset2DAsync(to: Address, pitch: usize, value: c_int, width: usize, height: usize) =>
        fill(Side::pitched(to, pitch, height), rows(width, height), value as u64, 1);
    hipMemset3D, hipMemset3DAsync(to: hipPitchedPtr, value: c_int, size: hipExtent) =>
        fill(Side::of_pointer(to), Extent { slices: size.depth, ..rows(size.width, size.height) }, value as u64, 1);
}

pub use {hipMemcpyAtoH as hipMemcpyAtoD, hipMemcpyHtoA as hipMemcpyDtoA};

pub fn hipMemcpyWithStream(to: Address, from: Address, bytes: usize, kind: Kind, stream: Arc<Stream>) -> Result {
    run_blocking(copy_bytes(to, from, bytes, kind)?, &stream)
}

/// Follows all earlier work on both devices.
pub fn hipMemcpyPeer(
    to: Address,
    target: &'static Device,
    from: Address,
    source: &'static Device,
    bytes: usize,
) -> Result {
    target.drain().and(source.drain())?;
    hipMemcpyDtoD(to, from, bytes)
}

pub fn hipMemcpyPeerAsync(
    to: Address,
    _: &'static Device,
    from: Address,
    _: &'static Device,
    bytes: usize,
    stream: Arc<Stream>,
) -> Result {
    hipMemcpyDtoDAsync(to, from, bytes, stream)
}

pub fn hipMemcpyToArray(to: Arc<Array>, x: usize, y: usize, from: Address, bytes: usize, kind: Kind) -> Result {
    each_run(&to, [x, y], from, bytes, |array, linear, extent| copy(array, linear, extent, kind))
}

pub fn hipMemcpyFromArray(to: Address, from: Arc<Array>, x: usize, y: usize, bytes: usize, kind: Kind) -> Result {
    each_run(&from, [x, y], to, bytes, |array, linear, extent| copy(linear, array, extent, kind))
}

/// Copies bytes that run on from row to row of an array: the rest of a row, whole rows, and the start of a row.
fn each_run(
    array: &Array,
    [x, y]: [usize; 2],
    linear: Address,
    bytes: usize,
    work: impl Fn(Side, Side, Extent) -> Result<Work>,
) -> Result {
    let (width, height) = (array.layout.row_bytes(), array.layout.size[1]);
    valid(x < width && y < height && bytes <= (height - y) * width - x)?;
    let head = bytes.min(width - x);
    let (whole, tail) = ((bytes - head) / width, (bytes - head) % width);
    let runs = [
        (x, y, 0, rows(head, 1)),
        (0, y + 1, head, rows(width, whole)),
        (0, y + 1 + whole, bytes - tail, rows(tail, 1)),
    ];
    runs.into_iter().try_for_each(|(x, y, done, extent)| {
        let linear = Side::pitched(linear.saturating_add(done), width, extent.rows);
        run_blocking(work(within(array, x, y), linear, extent)?, &Stream::default()?)
    })
}

fn within(array: &Array, x: usize, y: usize) -> Side {
    Side::of_array(array).at([x, y, 0])
}

fn symbol_range(symbol: Address, offset: usize, bytes: usize) -> Result<Address> {
    let (address, size) = registration::variable(symbol, Device::current()?)?;
    valid(offset.saturating_add(bytes) <= size).map(|()| address + offset)
}

pub(super) fn copy_to_symbol(symbol: Address, from: Address, bytes: usize, offset: usize, kind: Kind) -> Result<Work> {
    ensure(!matches!(kind, hipMemcpyHostToHost | hipMemcpyDeviceToHost), hipErrorInvalidMemcpyDirection)?;
    copy_bytes(symbol_range(symbol, offset, bytes)?, from, bytes, kind)
}

pub(super) fn copy_from_symbol(to: Address, symbol: Address, bytes: usize, offset: usize, kind: Kind) -> Result<Work> {
    ensure(!matches!(kind, hipMemcpyHostToHost | hipMemcpyHostToDevice), hipErrorInvalidMemcpyDirection)?;
    copy_bytes(to, symbol_range(symbol, offset, bytes)?, bytes, kind)
}

fn driver_side(
    memory: hipMemoryType,
    (host, device, array): (*const c_void, hipDeviceptr_t, hipArray_t),
    [pitch, height]: [usize; 2],
) -> Result<Side> {
    match memory {
        hipMemoryTypeHost => Ok(Side::pitched(host as Address, pitch, height)),
        hipMemoryTypeDevice | hipMemoryTypeUnified => Ok(Side::pitched(device as Address, pitch, height)),
        hipMemoryTypeArray => Ok(Side::of_array(&*Array::find(array)?)),
        _ => Err(hipErrorInvalidValue),
    }
}

fn driver_copy_2d(it: &hip_Memcpy2D) -> Result<Work> {
    let to = driver_side(it.dstMemoryType, (it.dstHost, it.dstDevice, it.dstArray), [it.dstPitch, 0])?;
    let from = driver_side(it.srcMemoryType, (it.srcHost, it.srcDevice, it.srcArray), [it.srcPitch, 0])?;
    let (to, from) = (to.at([it.dstXInBytes, it.dstY, 0]), from.at([it.srcXInBytes, it.srcY, 0]));
    copy(to, from, rows(it.WidthInBytes, it.Height), hipMemcpyDefault)
}

fn driver_copy_3d(it: &HIP_MEMCPY3D) -> Result<Work> {
    let to = driver_side(it.dstMemoryType, (it.dstHost, it.dstDevice, it.dstArray), [it.dstPitch, it.dstHeight])?;
    let from = driver_side(it.srcMemoryType, (it.srcHost, it.srcDevice, it.srcArray), [it.srcPitch, it.srcHeight])?;
    let (to, from) = (to.at([it.dstXInBytes, it.dstY, it.dstZ]), from.at([it.srcXInBytes, it.srcY, it.srcZ]));
    copy(to, from, Extent { slices: it.Depth, ..rows(it.WidthInBytes, it.Height) }, hipMemcpyDefault)
}
