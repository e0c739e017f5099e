//! Launching kernels.

use opencl_sys::*;
use runtime::{Command, Error, Grid, Launch};

use crate::error::{ClResult, ensure, error};
use crate::ffi::{Id, In, Out};
use crate::objects::{Kernel, Order, Queue};

/// A range as the program gives it.
struct Range<'a> {
    offset: Option<&'a [usize]>,
    global: &'a [usize],
    local: Option<&'a [usize]>,
}

fn padded(sizes: &[usize], unused: u64) -> [u64; 3] {
    std::array::from_fn(|d| sizes.get(d).map_or(unused, |&size| size as u64))
}

impl Range<'_> {
    #[inline]
    fn grid(&self, kernel: &runtime::Kernel) -> ClResult<Grid> {
        let (offset, global) = (padded(self.offset.unwrap_or_default(), 0), padded(self.global, 1));
        let fits = (0..3).all(|d| offset[d].checked_add(global[d]).is_some());
        ensure(fits, CL_INVALID_GLOBAL_OFFSET, "the offset plus the size overflows")?;
        let local = match self.local.map(|sizes| padded(sizes, 1)) {
            Some(local) => local.map(|size| u32::try_from(size).unwrap_or(u32::MAX)),
            None => kernel.default_group_size(global),
        };
        let grid = Grid { dimensions: self.global.len() as u32, offset, global, local };
        // The runtime allows edges to a kernel that cannot tell, but a program that names such a size has a fault.
        let is_chosen = self.local.is_some() || kernel.info().required_group_size.is_some();
        if is_chosen && kernel.info().needs_uniform_groups && !grid.is_uniform() {
            return Err(Error::UnevenGroups { kernel: kernel.info().name.clone(), global, local }.into());
        }
        if let Some(required) = kernel.info().required_sub_groups {
            let items = local.iter().fold(1, |items: u32, &size| items.saturating_mul(size));
            let agree = items.div_ceil(artifact::SUB_GROUP_SIZE) == required;
            ensure(agree, CL_INVALID_WORK_GROUP_SIZE, "the kernel requires another number of sub-groups")?;
        }
        Ok(grid)
    }
}

#[inline]
fn for_queue<'a>(kernel: &'a Kernel, queue: &Queue) -> ClResult<&'a runtime::Kernel> {
    queue.context.check_same(&kernel.program.context)?;
    let core = kernel.on(queue.device);
    core.ok_or_else(|| error(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the queue's device"))
}

#[inline]
fn enqueue(order: Order, kind: cl_command_type, kernel: &Kernel, range: Range) -> ClResult {
    let (core, arguments) = (for_queue(kernel, order.queue)?, kernel.arguments(order.queue.device)?);
    order.enqueue(kind, Command::Launch(Launch::new(core.clone(), range.grid(core)?, arguments)?))
}

pub fn range(
    order: Order,
    kernel: Id<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> ClResult {
    let (kernel, dimensions) = (kernel.get()?, dimensions as usize);
    ensure((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "a range has 1, 2 or 3 dimensions")?;
    // Since OpenCL 2.1, no size means no items.
    let global = global.slice(dimensions).unwrap_or(&[0; 3][..dimensions]);
    let range = Range { offset: offset.slice(dimensions), global, local: local.slice(dimensions) };
    enqueue(order, CL_COMMAND_NDRANGE_KERNEL, kernel, range)
}

pub fn task(order: Order, kernel: Id<Kernel>) -> ClResult {
    enqueue(order, CL_COMMAND_TASK, kernel.get()?, Range { offset: None, global: &[1], local: Some(&[1]) })
}

/// The group size that a launch would get if it named none.
pub unsafe fn suggest_group_size(
    queue: Id<Queue>,
    kernel: Id<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: Out<usize>,
) -> ClResult {
    let (queue, kernel, dimensions) = (queue.get()?, kernel.get()?, dimensions as usize);
    let core = for_queue(kernel, queue)?;
    kernel.arguments(queue.device)?;
    ensure((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION, "a range has 1, 2 or 3 dimensions")?;
    let global = global.slice(dimensions).filter(|sizes| !sizes.contains(&0));
    let global = global.ok_or_else(|| error(CL_INVALID_GLOBAL_WORK_SIZE, "the range is null or empty"))?;
    ensure(!local.is_null(), CL_INVALID_VALUE, "there is nowhere to put the answer")?;
    let grid = Range { offset: offset.slice(dimensions), global, local: None }.grid(core)?;
    // SAFETY: the answer has a size for each dimension.
    unsafe { local.write_all(dimensions, grid.local.map(|size| size as usize)) };
    Ok(())
}
