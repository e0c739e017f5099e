//! Times a launch of one item and the wait for it.

use std::time::Instant;

use lanewise::{Buffer, Device, Grid, InOut, Program, Result};

/// Rounds are short, so that most are not interrupted on a busy machine.
const LAUNCHES: u32 = 200;
const ROUNDS: u32 = 5000;

fn main() -> Result<()> {
    let stream = Device::default().default_stream();
    let program = Program::from_opencl(stream.device(), "kernel void count(global uint *total) { ++*total; }")?;
    let count = program.kernel::<(InOut<u32>,)>("count")?;
    let mut total = Buffer::zeroed(stream.device(), "total", 1)?;
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        for _ in 0..LAUNCHES {
            // SAFETY: one item updates one element.
            unsafe { stream.launch(&count, Grid::items(1).in_groups_of(1), (&mut total,)) }?;
            stream.synchronize()?;
        }
        times.push(start.elapsed() / LAUNCHES);
    }
    assert_eq!(stream.to_vec(&total)?, [ROUNDS * LAUNCHES]);
    times.sort();
    println!("launch and wait: least {:?}, median {:?}", times[0], times[times.len() / 2]);
    Ok(())
}
