//! Launches that come faster than a GPU's driver takes them, and so go to it in batches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use runtime::{Buffer, Command, Event, Kernel};

use crate::rig::{Rig, buffer, launch, line};

on_every_device! {
    each_launch_keeps_its_kernel_grid_and_arguments queues_may_take_turns the_end_of_a_burst_runs_unasked
    a_program_may_replace_one_that_has_gone
}

const ITEMS: usize = 256;

/// The order of its launches shows in the result, and so does its factor.
struct Step {
    kernel: Kernel,
    factor: u32,
}

/// A buffer, and what it will hold.
struct Tally {
    data: Arc<Buffer>,
    expected: Vec<u32>,
}

impl Step {
    fn new(rig: &Rig, factor: u32) -> Self {
        let body = format!("o[get_global_id(0)] = o[get_global_id(0)] * {factor}u + n + get_local_size(0);");
        Self { kernel: rig.kernel(&format!("kernel void k(global uint *o, uint n) {{ {body} }}")), factor }
    }
}

impl Tally {
    fn new() -> Self {
        Self { data: buffer(&[1; ITEMS]), expected: vec![1; ITEMS] }
    }

    fn after(&mut self, step: &Step, items: usize, group: u32, n: u32) -> Command {
        self.expected[..items].iter_mut().for_each(|it| *it = it.wrapping_mul(step.factor).wrapping_add(n + group));
        Command::Launch(launch(&step.kernel, line(items as u64, group), &self.data, &[n]))
    }
}

fn burst(rig: &Rig, commands: Vec<Command>) {
    commands.into_iter().for_each(|command| rig.enqueue(command, &[]).dismiss());
}

fn each_launch_keeps_its_kernel_grid_and_arguments(rig: &Rig) {
    let (steps, mut tallies) = ([3, 5, 7].map(|factor| Step::new(rig, factor)), [Tally::new(), Tally::new()]);
    let mut random = fastrand::Rng::with_seed(1);
    // Each bit lets one thing vary.
    for varies in 0..32 {
        let mut pick = |bit: u32, count: usize| if varies >> bit & 1 == 1 { random.usize(..count) } else { 0 };
        let mut next = |_| {
            let (step, items, group) = (&steps[pick(0, 3)], ITEMS >> pick(1, 3), 64 >> pick(2, 2));
            tallies[pick(3, 2)].after(step, items, group, pick(4, 3) as u32)
        };
        burst(rig, (0..100 + 37 * varies).map(&mut next).collect());
        tallies.iter().for_each(|tally| assert_eq!(rig.read(&tally.data), tally.expected, "{varies:b}"));
    }
}

fn queues_may_take_turns(rig: &Rig) {
    let (rigs, step) = ([(); 3].map(|()| Rig::with(rig.device, Default::default())), Step::new(rig, 3));
    let mut tallies = [(); 3].map(|()| Tally::new());
    for _ in 0..3 {
        let commands: Vec<Command> = (0..999).map(|n| tallies[n % 3].after(&step, ITEMS, 64, n as u32)).collect();
        rigs.iter().cycle().zip(commands).for_each(|(rig, command)| rig.enqueue(command, &[]).dismiss());
        let ends: Vec<Event> =
            rigs.iter().zip(&mut tallies).map(|(rig, it)| rig.enqueue(it.after(&step, ITEMS, 64, 0), &[])).collect();
        tallies.iter_mut().for_each(|tally| rig.enqueue(tally.after(&step, ITEMS, 64, 1), &ends).dismiss());
        tallies.iter().for_each(|tally| assert_eq!(rig.read(&tally.data), tally.expected));
    }
}

fn the_end_of_a_burst_runs_unasked(rig: &Rig) {
    let (step, mut tally) = (Step::new(rig, 3), Tally::new());
    for length in [100, 107, 113, 600, 5000] {
        let mut commands: Vec<Command> = (0..length).map(|n| tally.after(&step, ITEMS, 64, n)).collect();
        let last = commands.pop().unwrap();
        burst(rig, commands);
        let (end, start) = (rig.enqueue(last, &[]), Instant::now());
        while !end.is_finished() {
            assert!(start.elapsed() < Duration::from_secs(60));
            std::thread::yield_now();
        }
        assert_eq!(rig.read(&tally.data), tally.expected);
    }
}

/// A GPU unloads code once it has been idle for a while, and may then give other code the same handle.
fn a_program_may_replace_one_that_has_gone(rig: &Rig) {
    let mut tally = Tally::new();
    for factor in [3, 5, 7, 9] {
        let step = Step::new(rig, factor);
        for _ in 0..2 {
            burst(rig, (0..200).map(|_| tally.after(&step, ITEMS, 64, 0)).collect());
            assert_eq!(rig.read(&tally.data), tally.expected);
        }
        drop(step);
        std::thread::sleep(Duration::from_millis(150));
    }
}
