//! One behavioural suite, which every device must pass, and tests of the CPU's scheduling, tuning and manners.

mod rig;

/// Makes a test of each named function, on each device.
macro_rules! on_every_device {
    ($($test:ident)*) => {
        on_every_device!(@on cpu 0 $($test)*);
        on_every_device!(@on cpu_discrete 1 $($test)*);
        on_every_device!(@on gpu_or_stand_in 2 $($test)*);
    };
    (@on $device:ident $index:literal $($test:ident)*) => {
        mod $device {
            $(#[test]
            fn $test() {
                super::$test(&crate::rig::Rig::on($index));
            })*
        }
    };
}

mod bursts;
mod events;
mod guest;
mod kernels;
mod memory;
mod scheduling;
mod series;
mod tuning;
mod variants;
