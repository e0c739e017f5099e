//! What the numerical libraries need beyond the public API. These calls leave the thread's last error alone.

use std::ffi::c_void;
use std::sync::Arc;

use capi::routine::{self, BRIEF_NANOS, Callback, Effect, StreamFacts, VendorCall};
use runtime::{Command, DeviceKind, Extent, Memory, Operand, Place, Routine, observer};
use streams::Result;
use streams::graph::Work;
use streams::stream::{Stream, Trusted};

use crate::sys::*;

fn status(call: impl FnOnce() -> Result) -> hipError_t {
    capi::run_standard(call).map_or(hipErrorUnknown, |it| it.map_or_else(Into::into, |()| hipSuccess))
}

/// A library's tasks, which any thread may run or release.
struct Closure {
    address: usize,
    run: unsafe extern "C" fn(*mut c_void, u64) -> bool,
    release: Callback,
}

impl Closure {
    fn run(&self, task: u64) -> bool {
        // SAFETY: the library gave the two together, and the closure is not yet released.
        unsafe { (self.run)(self.address as _, task) }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        // SAFETY: this is the closure's one owner.
        unsafe { (self.release)(self.address as _) }
    }
}

fn operand(&routine::Operand { address, run_bytes, runs, pitch, writes }: &routine::Operand) -> Operand {
    let extent = Extent { row_bytes: run_bytes, rows: runs, slices: 1 };
    Operand { place: Place::pitched(Memory::at(address), pitch, 0), extent, writes }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanewise_enqueue_routine(stream: usize, given: &routine::Routine) -> hipError_t {
    let closure = Closure { address: given.closure as usize, run: given.run, release: given.release };
    // SAFETY: the library passes a static name, and an array of that length.
    let (name, operands) = unsafe {
        let name = str::from_utf8_unchecked(std::slice::from_raw_parts(given.name, given.name_bytes));
        (name, std::slice::from_raw_parts(given.operands, given.operand_count))
    };
    let run = Arc::new(move |mut tasks: std::ops::Range<u64>| {
        tasks.all(|task| closure.run(task)).then_some(()).ok_or_else(|| runtime::Error::Trap { kernel: name.into() })
    });
    status(|| {
        let operands = operands.iter().map(operand).collect();
        let routine =
            Routine { name, tasks: given.tasks, expected_nanos: given.expected_nanos, operands, run, recorded: None };
        // SAFETY: the program answers for the memory that it gave to the library.
        let (stream, command) = (Stream::find(stream)?, unsafe { Trusted::new(Command::Routine(routine)) });
        if given.expected_nanos <= BRIEF_NANOS {
            stream.run_brief(command)
        } else {
            stream.submit(Work::Routine(command))
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lanewise_describe_stream(stream: usize, facts: &mut StreamFacts) -> hipError_t {
    status(|| {
        let info = Stream::find(stream)?.device.core.info();
        let is_gpu = info.kind == DeviceKind::Gpu;
        *facts = StreamFacts { compute_units: info.compute_units, is_gpu, is_checked: observer::checks_kernels() };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanewise_lend_gpu(stream: usize, given: &VendorCall) -> hipError_t {
    // SAFETY: the library passes a static name.
    let name = unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(given.name, given.name_bytes)) };
    // SAFETY: the library gave the two together.
    let mut call = |vendors_stream| unsafe { (given.run)(given.closure, vendors_stream) };
    status(|| {
        let stream = Stream::find(stream)?;
        match given.effect {
            // SAFETY: the program answers for the memory that it gave to the library.
            Effect::Work => return unsafe { stream.call_vendor(name, &mut call) },
            Effect::Release => stream.device.drain()?,
            Effect::Setting => {}
        }
        Ok(stream.device.core.lend(&mut || call(0))?)
    })
}
