//! Allocating and freeing, and questions about pointers.

use runtime::{Allocation, AllocationKind};
use streams::memory::{Block, pitched_size};

use super::prelude::*;

type Pointer = Out<*mut c_void>;

/// A failure leaves the pointer null.
pub(super) fn hand_over(pointer: Pointer, address: Result<Address>) -> Result {
    pointer.set(address.unwrap_or(0) as *mut c_void).and(address.map(drop))
}

pub fn hipMalloc(pointer: Pointer, bytes: usize) -> Result {
    hand_over(pointer, Block::allocate(bytes, AllocationKind::Device, 0))
}

pub fn hipExtMallocWithFlags(pointer: Pointer, bytes: usize, flags: u32) -> Result {
    let kind = match flags {
        hipDeviceMallocDefault | hipDeviceMallocUncached | hipDeviceMallocContiguous => AllocationKind::Device,
        hipDeviceMallocFinegrained => AllocationKind::Managed,
        hipMallocSignalMemory if bytes == 8 => AllocationKind::Host,
        _ => return Err(Error::InvalidValue),
    };
    hand_over(pointer, Block::allocate(bytes, kind, flags))
}

pub fn hipMallocPitch(pointer: Pointer, pitch: Out<usize>, width: usize, height: usize) -> Result {
    let (row_pitch, bytes) = pitched_size(width, [height, 1])?;
    pitch.set(row_pitch).and(hipMalloc(pointer, bytes))
}

pub fn hipMemAllocPitch(pointer: Pointer, pitch: Out<usize>, width: usize, height: usize, element: u32) -> Result {
    valid(matches!(element, 4 | 8 | 16))?;
    hipMallocPitch(pointer, pitch, width, height)
}

pub fn hipMalloc3D(pointer: Out<hipPitchedPtr>, hipExtent { width, height, depth }: hipExtent) -> Result {
    let (pitch, bytes) = pitched_size(width, [height, depth])?;
    let ptr = Block::allocate(bytes, AllocationKind::Device, 0)? as *mut c_void;
    pointer.set(hipPitchedPtr { ptr, pitch, xsize: width, ysize: height })
}

pub fn hipMallocManaged(pointer: Pointer, bytes: usize, flags: u32) -> Result {
    valid(matches!(flags, hipMemAttachGlobal | hipMemAttachHost))?;
    hand_over(pointer, Block::allocate(bytes, AllocationKind::Managed, flags))
}

pub fn hipHostMalloc(pointer: Pointer, bytes: usize, flags: u32) -> Result {
    const COHERENCE: u32 = hipHostMallocCoherent | hipHostMallocNonCoherent;
    const OTHERS: u32 =
        hipHostMallocPortable | hipHostMallocMapped | hipHostMallocWriteCombined | hipHostMallocNumaUser;
    valid(flags & !(COHERENCE | OTHERS) == 0 && flags & COHERENCE != COHERENCE)?;
    hand_over(pointer, Block::allocate(bytes, AllocationKind::Host, flags))
}

pub fn hipMallocHost(pointer: Pointer, bytes: usize) -> Result {
    hipHostMalloc(pointer, bytes, hipHostMallocDefault)
}

/// Takes host memory too, as AMD's does.
pub fn hipFree(address: Address) -> Result {
    Block::free(address)
}

pub fn hipHostFree(address: Address) -> Result {
    valid(Block::find(address).is_none_or(|block| block.allocation.kind() != AllocationKind::Device))?;
    hipFree(address)
}

pub use {hipHostFree as hipFreeHost, hipHostMalloc as hipHostAlloc, hipMallocHost as hipMemAllocHost};

pub fn hipMemGetInfo(available: Option<Out<usize>>, total: Option<Out<usize>>) -> Result {
    let device = Device::current()?;
    offer(available, Block::free_bytes(device)).and(offer(total, device.core.info().memory_bytes as usize))
}

pub unsafe fn hipHostRegister(address: Address, bytes: usize, flags: u32) -> Result {
    const KNOWN: u32 =
        hipHostRegisterPortable | hipHostRegisterMapped | hipHostRegisterIoMemory | hipHostRegisterReadOnly;
    valid(address != 0 && bytes > 0 && flags & !KNOWN == 0)?;
    // SAFETY: the program must keep the memory until it unregisters it.
    unsafe { Block::register(address, bytes, flags) }
}

pub fn hipHostUnregister(address: Address) -> Result {
    valid(address != 0).and_then(|()| Block::unregister(address))
}

fn memory_type(block: &Block) -> hipMemoryType {
    match block.allocation.kind() {
        AllocationKind::Device => hipMemoryTypeDevice,
        AllocationKind::Host => hipMemoryTypeHost,
        AllocationKind::Managed => hipMemoryTypeManaged,
    }
}

fn host_block(address: Address) -> Result<Block> {
    Block::find(address).filter(|block| block.allocation.kind() != AllocationKind::Device).ok_or(Error::InvalidValue)
}

pub fn hipHostGetDevicePointer(on_device: Pointer, address: Address, flags: u32) -> Result {
    valid(flags == 0)?;
    hand_over(on_device, host_block(address).map(|_| address))
}

pub fn hipHostGetFlags(flags: Out<u32>, address: Address) -> Result {
    flags.set(host_block(address)?.flags)
}

/// Checks a hint about where memory will be used. No device here moves memory on a hint.
fn check_hint(address: Address, bytes: usize, device: c_int) -> Result {
    if device != hipCpuDeviceId {
        Device::at(device)?;
    }
    let fits = |(allocation, offset): (Arc<Allocation>, usize)| bytes <= allocation.bytes() - offset;
    valid(address != 0 && bytes > 0 && Allocation::find(address).is_none_or(fits))
}

pub fn hipMemPrefetchAsync(address: Address, bytes: usize, device: c_int, stream: Arc<Stream>) -> Result {
    check_hint(address, bytes, device)?;
    stream.submit(Work::Empty)
}

pub fn hipMemAdvise(address: Address, bytes: usize, advice: hipMemoryAdvise, device: c_int) -> Result {
    match advice {
        hipMemAdviseSetPreferredLocation | hipMemAdviseSetAccessedBy | hipMemAdviseUnsetAccessedBy => {
            check_hint(address, bytes, device)
        }
        hipMemAdviseSetReadMostly
        | hipMemAdviseUnsetReadMostly
        | hipMemAdviseUnsetPreferredLocation
        | hipMemAdviseSetCoarseGrain
        | hipMemAdviseUnsetCoarseGrain => check_hint(address, bytes, hipCpuDeviceId),
        _ => Err(Error::InvalidValue),
    }
}

/// Managed memory is open to the host and to every stream at all times, which meets any attachment.
pub fn hipStreamAttachMemAsync(_: Arc<Stream>, address: Address, bytes: usize, flags: u32) -> Result {
    valid(address != 0 && matches!(flags, hipMemAttachGlobal | hipMemAttachHost | hipMemAttachSingle))?;
    let is_whole =
        |it: Block| it.allocation.kind() == AllocationKind::Managed && [0, it.allocation.bytes()].contains(&bytes);
    valid(Block::find(address).map_or(bytes > 0, is_whole))
}

pub fn hipPointerGetAttributes(attributes: Out<hipPointerAttribute_t>, address: Address) -> Result {
    valid(address != 0)?;
    let Some(block) = Block::find(address) else {
        return attributes.set(hipPointerAttribute_t { device: hipInvalidDeviceId, ..Default::default() });
    };
    let (pointer, type_) = (address as *mut c_void, memory_type(&block));
    attributes.set(hipPointerAttribute_t {
        type_,
        device: block.device.ordinal as c_int,
        devicePointer: pointer,
        hostPointer: if type_ == hipMemoryTypeDevice { std::ptr::null_mut() } else { pointer },
        isManaged: (type_ == hipMemoryTypeManaged).into(),
        allocationFlags: block.flags,
    })
}

pub fn hipPointerGetAttribute(value: Out<c_void>, attribute: hipPointer_attribute, address: Address) -> Result {
    let block = Block::find(address).ok_or(Error::InvalidValue)?;
    match attribute {
        HIP_POINTER_ATTRIBUTE_CONTEXT => value.cast().set(crate::ffi::context_of(block.device)),
        HIP_POINTER_ATTRIBUTE_MEMORY_TYPE => value.cast().set(memory_type(&block)),
        HIP_POINTER_ATTRIBUTE_DEVICE_POINTER => value.cast().set(address),
        HIP_POINTER_ATTRIBUTE_HOST_POINTER => host_block(address).and_then(|_| value.cast().set(address)),
        HIP_POINTER_ATTRIBUTE_BUFFER_ID => value.cast().set(block.id),
        // Programs pass a `bool` or a zeroed `int` for these two.
        HIP_POINTER_ATTRIBUTE_IS_MANAGED => value.cast().set(memory_type(&block) == hipMemoryTypeManaged),
        HIP_POINTER_ATTRIBUTE_MAPPED => value.cast().set(true),
        HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL => value.cast().set(block.device.ordinal as c_int),
        HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR => value.cast().set(block.allocation.address()),
        HIP_POINTER_ATTRIBUTE_RANGE_SIZE => value.cast().set(block.allocation.bytes()),
        HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS => value.cast().set(block.flags),
        _ => valid((1..=HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE.0).contains(&attribute.0)).and(Err(Error::NotSupported)),
    }
}

pub fn hipDrvPointerGetAttributes(
    count: u32,
    attributes: In<hipPointer_attribute>,
    values: In<*mut c_void>,
    address: Address,
) -> Result {
    valid(count > 0)?;
    let mut pairs = values.convert(count as usize)?.into_iter().zip(attributes.first(count as usize)?);
    pairs.try_for_each(|(value, &attribute)| hipPointerGetAttribute(value, attribute, address))
}

pub fn hipMemGetAddressRange(start: Option<Pointer>, bytes: Option<Out<usize>>, address: Address) -> Result {
    let allocation = Block::find(address).ok_or(Error::NotFound)?.allocation;
    offer(start, allocation.address() as *mut c_void).and(offer(bytes, allocation.bytes()))
}

pub fn hipMemPtrGetInfo(address: Address, bytes: Out<usize>) -> Result {
    bytes.set(Block::find(address).ok_or(Error::InvalidValue)?.allocation.bytes())
}

pub fn hipIpcGetMemHandle(_: Out<hipIpcMemHandle_t>, _: Address) -> Result {
    Err(Error::NotSupported)
}

pub fn hipIpcOpenMemHandle(_: Pointer, _: hipIpcMemHandle_t, _flags: u32) -> Result {
    Err(Error::NotSupported)
}

pub fn hipIpcCloseMemHandle(_: Address) -> Result {
    Err(Error::NotSupported)
}
