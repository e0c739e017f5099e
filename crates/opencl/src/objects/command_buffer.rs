//! Command buffers, which are the runtime's recordings with a queue's rules for order.

use std::sync::{Mutex, OnceLock};

use opencl_sys::*;
use runtime::threads::lock;
use runtime::{Command, Recording, StepId};

use super::Queue;
use crate::error::{ClResult, ensure, error};
use crate::ffi::Shared;

pub struct CommandBuffer {
    pub queue: Shared<Queue>,
    /// As the program gave them.
    pub properties: Vec<cl_command_buffer_properties_khr>,
    /// `None` once it is finalised.
    draft: Mutex<Option<Draft>>,
    finished: OnceLock<Recording>,
}

#[derive(Default)]
struct Draft {
    recording: Recording,
    /// What every new step follows.
    barrier: Option<StepId>,
    /// The steps that the barrier does not follow.
    open: Vec<StepId>,
}

impl CommandBuffer {
    pub fn new(queue: Shared<Queue>, properties: Vec<cl_command_buffer_properties_khr>) -> Self {
        Self { queue, properties, draft: Mutex::new(Some(Draft::default())), finished: OnceLock::new() }
    }

    /// Adds a step after `points`, and returns its own. A sync point is one more than its step, so that 0 is none.
    pub fn record(
        &self,
        command: Command,
        points: &[cl_sync_point_khr],
        is_barrier: bool,
    ) -> ClResult<cl_sync_point_khr> {
        let mut draft = lock(&self.draft);
        let draft = draft.as_mut().ok_or_else(|| error(CL_INVALID_OPERATION, "the command buffer is finalised"))?;
        let are_known = points.iter().all(|&point| (1..=draft.recording.len()).contains(&(point as usize)));
        ensure(are_known, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "a sync point is not of this command buffer")?;
        let mut after: Vec<_> = points.iter().map(|&point| point as usize - 1).chain(draft.barrier).collect();
        if is_barrier && points.is_empty() {
            after.append(&mut draft.open);
        }
        let step = draft.recording.add(command, &after)?;
        if is_barrier || !self.queue.core.options().out_of_order {
            draft.barrier = Some(step);
        } else {
            draft.open.push(step);
        }
        Ok(step as cl_sync_point_khr + 1)
    }

    pub fn finalise(&self) -> ClResult {
        let draft = lock(&self.draft).take();
        let draft = draft.ok_or_else(|| error(CL_INVALID_OPERATION, "the command buffer is finalised already"))?;
        self.finished.get_or_init(|| draft.recording);
        Ok(())
    }

    /// `None` until it is finalised.
    pub fn recording(&self) -> Option<&Recording> {
        self.finished.get()
    }
}
