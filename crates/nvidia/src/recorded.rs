//! The work of a call to NVIDIA's own libraries, captured as one of the driver's graphs.

use runtime::Result;

use crate::context::{self, Context, Current};
use crate::driver::{Handle, STREAM_NON_BLOCKING};

/// Other threads go on using the GPU meanwhile.
const CAPTURE_MODE_RELAXED: u32 = 2;
const RECORDING: &str = "capture a call of NVIDIA's library";

pub struct Recorded {
    context: &'static Context,
    executable: Handle,
}

impl Recorded {
    pub fn new(current: &Current, call: &mut dyn FnMut(usize)) -> Result<Self> {
        let [mut stream, mut graph, mut executable] = [Handle::default(); 3];
        current.check((current.new_stream)(&mut stream, STREAM_NON_BLOCKING, 0), RECORDING)?;
        let captured = current.check((current.begin_capture)(stream, CAPTURE_MODE_RELAXED), RECORDING).and_then(|()| {
            call(stream.0);
            current.check((current.end_capture)(stream, &mut graph), RECORDING)
        });
        _ = (current.destroy_stream)(stream);
        captured?;
        let status = (current.instantiate_graph)(&mut executable, graph, 0);
        _ = (current.destroy_graph)(graph);
        current.check(status, RECORDING).map(|()| Self { context: current.context, executable })
    }

    pub fn issue(&self, current: &Current, stream: Handle) -> Result<()> {
        current.check((current.launch_graph)(self.executable, stream), "start a call of NVIDIA's library")
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        let is_exiting = context::hold_off_exit();
        if !*is_exiting && let Ok(current) = self.context.enter() {
            _ = (current.destroy_executable_graph)(self.executable);
        }
    }
}
