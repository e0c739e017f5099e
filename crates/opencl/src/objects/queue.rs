//! Queues and events.

use opencl_sys::*;

use super::Context;
use crate::ffi::Shared;

pub struct Queue {
    pub context: Shared<Context>,
    /// Its device's place in the context.
    pub device: usize,
    pub core: runtime::Queue,
    /// As the program gave them.
    pub properties: Vec<cl_queue_properties>,
}

pub struct Event {
    pub core: runtime::Event,
    pub command: cl_command_type,
    source: Source,
}

enum Source {
    Queue(Shared<Queue>),
    User(Shared<Context>),
}

impl Event {
    pub fn of_command(queue: Shared<Queue>, command: cl_command_type, core: runtime::Event) -> Self {
        Self { core, command, source: Source::Queue(queue) }
    }

    pub fn user(context: Shared<Context>) -> Self {
        Self { core: runtime::Event::user(), command: CL_COMMAND_USER, source: Source::User(context) }
    }

    pub fn queue(&self) -> Option<&Shared<Queue>> {
        if let Source::Queue(queue) = &self.source { Some(queue) } else { None }
    }

    pub fn context(&self) -> &Shared<Context> {
        match &self.source {
            Source::Queue(queue) => &queue.context,
            Source::User(context) => context,
        }
    }
}
