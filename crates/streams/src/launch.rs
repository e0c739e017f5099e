//! The shape of a launch, and how many of a kernel's blocks fit on a device.

use std::cell::Cell;

use runtime::{Arguments, Grid, Kernel, Launch};

use crate::device::Device;
use crate::error::{Error, Result, ensure, valid};
use crate::module::Function;

/// The most blocks along a side of a grid.
pub const MAX_GRID_SIDE: u32 = i32::MAX as u32;
/// Configurations nest when a kernel's argument is a call that itself launches.
const MAX_NESTING: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
}

/// What stands between `<<<` and `>>>`.
#[derive(Clone, Copy, Default)]
pub struct Configuration {
    pub shape: Shape,
    pub stream: usize,
}

// These have no destructors, so that the destructors of statics and of other thread-locals can still launch.
thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
    static CONFIGURATIONS: [Cell<Option<Configuration>>; MAX_NESTING] = const { [const { Cell::new(None) }; _] };
}

impl Configuration {
    pub fn push(self) -> Result {
        let depth = NESTING.get();
        ensure(depth < MAX_NESTING, Error::InvalidConfiguration)?;
        CONFIGURATIONS.with(|all| all[depth].set(Some(self)));
        NESTING.set(depth + 1);
        Ok(())
    }

    pub fn pop() -> Option<Self> {
        let depth = NESTING.get().checked_sub(1)?;
        NESTING.set(depth);
        CONFIGURATIONS.with(|all| all[depth].get())
    }
}

impl Function {
    /// `argument` is given each parameter's index, and the range that it has in a block of all the arguments.
    #[inline]
    pub fn launch<'a>(
        &self,
        device: &Device,
        Shape { grid, block, shared_bytes }: Shape,
        argument: impl Fn(usize, std::ops::Range<usize>) -> Result<&'a [u8]>,
    ) -> Result<Launch> {
        ensure(grid.iter().chain(&block).all(|side| (1..=MAX_GRID_SIDE).contains(side)), Error::InvalidConfiguration)?;
        let kernel = self.kernel(device)?;
        let mut arguments = Arguments::new(&kernel);
        for (index, param) in kernel.info().params.iter().enumerate() {
            let offset = param.offset as usize;
            arguments.set_value(param, argument(index, offset..offset + param.bytes as usize)?);
        }
        arguments.reserve_local(shared_bytes as u64);
        Ok(Launch::new(kernel, Grid::of_groups(grid, block), arguments)?)
    }
}

pub fn dynamic_shared_limit(kernel: &Kernel) -> u64 {
    kernel.device().info().local_bytes.saturating_sub(kernel.info().static_local_bytes)
}

/// How many blocks of this size one compute unit runs at once.
pub fn resident_blocks(kernel: &Kernel, size: u32, shared_bytes: usize) -> Result<u32> {
    let fits = size <= kernel.max_group_size() && shared_bytes as u64 <= dynamic_shared_limit(kernel);
    Ok(if fits { kernel.resident_groups([size, 1, 1], shared_bytes as u64)? } else { 0 })
}

/// The largest block of at most `limit` threads, unless that is 0, and the least grid that fills the device with it.
pub fn filling_shape(kernel: &Kernel, shared_bytes: usize, limit: u32) -> Result<Shape> {
    valid(shared_bytes as u64 <= dynamic_shared_limit(kernel))?;
    let size = kernel.max_group_size().min(if limit == 0 { u32::MAX } else { limit });
    let blocks = resident_blocks(kernel, size, shared_bytes)? * kernel.device().info().compute_units;
    Ok(Shape { grid: [blocks, 1, 1], block: [size, 1, 1], shared_bytes })
}
