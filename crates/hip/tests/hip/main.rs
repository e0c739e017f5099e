//! HIP as its users meet it: programs built by the `hipcc` in `dist/`, and run on every kind of device.

mod builds;
mod driver;
mod programs;
mod project;
mod ready_code;

use project::{Project, dist};
