//! Runs a launch's groups one at a time, under an inspector.

use std::ops::Range;

use artifact::launch::Launch;
use runtime::Result;
use runtime::observer::GroupMemory;

use crate::library::EntryPoint;
use crate::services::Services;
use crate::slot::Slot;

/// # Safety
/// As for [`Slot::call`], and `launch.service_data` must be a [`Services`] that nothing else is using.
pub unsafe fn run(slot: &mut Slot, code: &EntryPoint, launch: &Launch, groups: Range<u64>) -> Result<()> {
    let (stack, arena) = slot.memory(code.arena_for(launch))?;
    let local = arena + (code.arena_bytes - code.local_bytes) as usize;
    let local = local..arena + (code.arena_bytes + launch.dynamic_local_bytes) as usize;
    let memory = GroupMemory { private: [stack, arena..local.start], local };
    // SAFETY: the caller's promise, and no borrow lasts across a call of the kernel.
    let inspector = || unsafe { &mut (*launch.service_data.cast::<Services>()).inspector };
    let [across, down, _] = launch.group_count;
    for group in groups {
        let id = [group % across, group / across % down, group / across / down];
        let number = (0..3).rev().fold(0, |outer, d| outer * launch.num_groups[d] + launch.group_base[d] + id[d]);
        let items = launch.local_size.iter().product::<u64>() as usize;
        inspector().iter_mut().for_each(|inspector| inspector.begin_group(number, items, memory.clone()));
        // SAFETY: the caller's promise.
        unsafe { slot.call(code.entry, launch, code.arena_for(launch), group..group + 1) }?;
        inspector().iter_mut().for_each(|inspector| inspector.end_group());
    }
    Ok(())
}
