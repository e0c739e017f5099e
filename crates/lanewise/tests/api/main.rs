//! The safe API, on a device that shares the host's memory and on two that do not.

mod kernels;
mod memory;
mod ordering;

use std::sync::Once;

use lanewise::{Device, Stream};

fn devices() -> impl Iterator<Item = Device> + Clone {
    static CHOOSE: Once = Once::new();
    // SAFETY: every test comes here first, so no C code that could read the environment is running.
    CHOOSE.call_once(|| unsafe { std::env::set_var("LANEWISE_DEVICES", "cpu,cpu-discrete,cpu-discrete") });
    Device::all()
}

/// Runs a test with a new stream of each kind of device.
fn on_every_device(test: impl Fn(Device, &Stream) -> lanewise::Result<()>) {
    for device in devices().take(2) {
        test(device, &Stream::new(device)).unwrap_or_else(|error| panic!("on {device:?}: {error}"));
    }
}
