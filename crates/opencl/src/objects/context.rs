//! The platform, its devices, and contexts over them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use opencl_sys::*;
use runtime::threads::lock;
use runtime::{Allocation, DeviceKind, DeviceRef};

use crate::error::{ClResult, error};
use crate::ffi::{Callback, Id, Object, Shared, UserData};

pub struct Platform;

impl Platform {
    pub fn get() -> &'static Object<Self> {
        static PLATFORM: OnceLock<Shared<Platform>> = OnceLock::new();
        PLATFORM.get_or_init(|| Object::new(Self))
    }

    /// Checks a platform argument, for which null means ours.
    pub fn check(id: Id<Self>) -> ClResult {
        if id.is_null() { Ok(()) } else { id.get().map(drop) }
    }
}

pub struct Device {
    pub core: DeviceRef,
    /// `None` for a root device.
    pub partition: Option<Partition>,
}

/// How a sub-device was made.
pub struct Partition {
    pub parent: Shared<Device>,
    pub properties: Vec<cl_device_partition_property>,
}

impl Device {
    pub fn all() -> &'static [Shared<Self>] {
        static DEVICES: OnceLock<Vec<Shared<Device>>> = OnceLock::new();
        DEVICES.get_or_init(|| {
            platform::devices().iter().map(|&core| Object::new(Self { core, partition: None })).collect()
        })
    }

    pub fn kind(&self) -> cl_device_type {
        match self.core.info().kind {
            DeviceKind::Cpu => CL_DEVICE_TYPE_CPU,
            DeviceKind::Gpu => CL_DEVICE_TYPE_GPU,
        }
    }

    /// Whether it is `other`, or was divided from it.
    pub fn is_within(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.partition.as_ref().is_some_and(|it| it.parent.is_within(other))
    }

    /// The devices of some types. It is an error if there are none.
    pub fn of_type(kinds: cl_device_type) -> ClResult<Vec<Shared<Self>>> {
        const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
        if kinds == 0 || (kinds & !KNOWN != 0 && kinds != CL_DEVICE_TYPE_ALL) {
            return Err(error(CL_INVALID_DEVICE_TYPE, format!("{kinds:#x} is not a set of device types")));
        }
        let is_wanted = |(index, device): &(usize, &Shared<Self>)| {
            kinds & device.kind() != 0 || (*index == 0 && kinds & CL_DEVICE_TYPE_DEFAULT != 0)
        };
        let devices: Vec<_> = Self::all().iter().enumerate().filter(is_wanted).map(|(_, it)| it.clone()).collect();
        if devices.is_empty() { Err(error(CL_DEVICE_NOT_FOUND, "no device has this type")) } else { Ok(devices) }
    }
}

pub struct Context {
    pub devices: Vec<Shared<Device>>,
    /// The runtime's devices, in the same order.
    pub cores: Vec<DeviceRef>,
    pub properties: Vec<cl_context_properties>,
    /// What `clSVMAlloc` has made, by the address that it returned.
    pub shared_memory: Mutex<BTreeMap<usize, Arc<Allocation>>>,
    /// Each with the context's handle and the program's data.
    pub destructors: Mutex<Vec<(Callback, UserData, UserData)>>,
}

impl Context {
    /// A device's place in this context.
    pub fn index_of(&self, device: Id<Device>) -> ClResult<usize> {
        let device = device.get()?;
        let index = self.devices.iter().position(|own| own.handle() == device.handle());
        index.ok_or_else(|| error(CL_INVALID_DEVICE, "the device is not in the context"))
    }

    pub fn can_allocate(&self, bytes: usize) -> bool {
        self.cores.iter().any(|device| bytes as u64 <= device.info().max_allocation_bytes)
    }

    /// Returns whether `pointer` was from `clSVMAlloc`. A copy or fill that still uses the memory keeps it alive.
    pub fn free_shared(&self, pointer: UserData) -> bool {
        let allocation = lock(&self.shared_memory).remove(&pointer.get().addr());
        allocation.is_some()
    }

    /// The bytes from `address` to the end of what `clSVMAlloc` made, if it made that memory.
    pub fn shared_bytes_from(&self, address: usize) -> Option<usize> {
        let all = lock(&self.shared_memory);
        let (_, allocation) = all.range(..=address).next_back()?;
        (allocation.address() + allocation.bytes()).checked_sub(address).filter(|&bytes| bytes > 0)
    }

    pub fn check_same(&self, other: &Self) -> ClResult {
        crate::error::ensure(std::ptr::eq(self, other), CL_INVALID_CONTEXT, "the objects belong to different contexts")
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let destructors = std::mem::take(&mut *lock(&self.destructors));
        destructors.into_iter().rev().for_each(|(callback, context, data)| callback.call(context, data));
    }
}
