//! Host code that runs on a CPU device's compute units, as a kernel does: how numerical libraries use the pool.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use crate::{DeviceKind, DeviceRef, Error, Extent, Place, Result};

#[derive(Clone)]
pub struct Routine {
    pub name: &'static str,
    /// Tasks may run in any order and at once. They must not block.
    pub tasks: u64,
    /// How long one compute unit would take over all of them.
    pub expected_nanos: f32,
    pub operands: Vec<Operand>,
    pub run: Arc<dyn Fn(Range<u64>) -> Result<()> + Send + Sync>,
    /// For a GPU, in place of the tasks: a step of its vendor's library.
    pub recorded: Option<VendorWork>,
}

/// What [`Device::record`](crate::Device::record) and [`Device::branch`](crate::Device::branch) give.
pub type VendorWork = Arc<dyn Any + Send + Sync>;

/// Waits until the device has its fork, gives a call the vendor's stream, and returns the join back into the queue.
pub type Branch = Box<dyn FnOnce(&mut dyn FnMut(usize)) -> Result<VendorWork>>;

/// Memory that a routine uses, which is checked against its allocation and kept until the routine has finished.
#[derive(Clone)]
pub struct Operand {
    pub place: Place,
    pub extent: Extent,
    pub writes: bool,
}

impl Routine {
    pub(crate) fn bind(&mut self, device: DeviceRef) -> Result<()> {
        if (device.info().kind == DeviceKind::Gpu) != self.recorded.is_some()
            || self.operands.iter().any(|it| it.place.gpu().is_some())
        {
            return Err(Error::WrongDevice { device: device.info().name.clone() });
        }
        self.operands.iter_mut().try_for_each(|operand| operand.place.bind(operand.extent, device))
    }
}
