//! Work that a GPU vendor's own library starts, put in order with a stream.

use std::sync::Arc;

use runtime::{Command, Event, Routine, VendorWork};

use crate::error::Result;
use crate::graph::Work;
use crate::stream::{Stream, Trusted};

impl Stream {
    /// Gives `call` one of the vendor's streams, and returns without waiting for the work that it starts there.
    ///
    /// # Safety
    /// That work must meet the contract of [`Trusted::new`].
    pub unsafe fn call_vendor(self: &Arc<Self>, name: &'static str, call: &mut dyn FnMut(usize)) -> Result {
        let submit = |name, work: VendorWork| {
            let (operands, run, recorded) = (Vec::new(), Arc::new(|_| Ok(())), Some(work));
            let routine = Routine { name, tasks: 0, expected_nanos: 0.0, operands, run, recorded };
            self.submit(Work::Routine(Trusted(Command::Routine(routine))))
        };
        if self.is_capturing() {
            return submit(name, self.device.core.record(call)?);
        }
        // A host function may be waiting for this thread. A call that cannot be recorded is one that waits for its stream.
        if Event::wait_on_host(&self.outstanding()?)
            && let Ok(recorded) = self.device.core.record(call)
        {
            return submit(name, recorded);
        }
        let (fork, finish) = self.device.core.branch(&self.queue)?;
        submit("hand over to the vendor's library", fork)?;
        submit(name, finish(call)?)
    }
}
