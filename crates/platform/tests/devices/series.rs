//! Commands in a row that the CPU's slots run as the legs of one job.

use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use artifact::target::CpuTarget;
use cpu::{CpuDevice, CpuOptions, Pool};
use runtime::{Buffer, Command, Error, Event, Priority, QueueOptions, Recording, Routine};

use crate::rig::{Rig, at, bytes_of, launch, line};

const WORDS: usize = 1 << 15;
/// Each item reads what a distant one wrote in the launch before. `turns` makes it slower than its size suggests.
const MIX: &str = "kernel void k(global uint *w, uint from, uint turns) {
    uint i = get_global_id(0), x = w[from + (i * 7919 + 1) % 32768];
    for (uint turn = 0; turn < turns; turn++) x = (x ^ x >> 7) * 5 + i;
    w[32768 - from + i] = x;
}";

fn rig_with_slots(slots: usize) -> Rig {
    let options = CpuOptions { index: 0, discrete: false, target: CpuTarget::host(), tunes: true };
    let device = CpuDevice::new(Pool::with_slots(NonZero::new(slots).unwrap()), options);
    Rig::with(Box::leak(Box::new(device)), QueueOptions::default())
}

/// Work that is worth four slots.
fn routine(run: impl Fn(Range<u64>) -> runtime::Result<()> + Send + Sync + 'static) -> Command {
    let (operands, run) = (Vec::new(), Arc::new(run));
    Command::Routine(Routine { name: "test", tasks: 8, expected_nanos: 20_000.0, operands, run, recorded: None })
}

/// Enqueues while a gate holds the queue back, so that each command finds the next one waiting.
fn all_at_once(rig: &Rig, enqueue: impl FnOnce()) -> runtime::Result<()> {
    let gate = Event::user();
    rig.queue.barrier(std::slice::from_ref(&gate)).unwrap();
    enqueue();
    gate.signal(Ok(()));
    rig.queue.finish()
}

/// Random launches of many widths and costs, copies and fills, and what they make of `words`.
fn random_commands(rig: &Rig, data: &Arc<Buffer>, words: &mut [u32], random: &mut fastrand::Rng) -> Vec<Command> {
    let kernel = rig.kernel(MIX);
    let command = |step: usize| {
        let (from, to) = (step % 2 * WORDS, (step + 1) % 2 * WORDS);
        let count = WORDS >> [0, 0, 0, 0, 2, 9][random.usize(..6)];
        match random.u32(..40) {
            0..3 => {
                words.copy_within(from..from + count, to);
                Command::copy(at(data, 4 * from), at(data, 4 * to), 4 * count)
            }
            3 => {
                words[to..to + count / 2].fill(step as u32);
                Command::fill(at(data, 4 * to), 2 * count, &(step as u32).to_ne_bytes())
            }
            kind => {
                let turns = if kind == 4 { 60 } else { 2 };
                for i in 0..count {
                    let mix = |x: u32, _| (x ^ x >> 7).wrapping_mul(5).wrapping_add(i as u32);
                    words[to + i] = (0..turns).fold(words[from + (i * 7919 + 1) % WORDS], mix);
                }
                Command::Launch(launch(&kernel, line(count as u64, 64), data, &[from as u32, turns]))
            }
        }
    };
    (0..200).map(command).collect()
}

#[test]
fn each_command_sees_all_that_the_one_before_wrote() {
    for slots in [2, 3, 16] {
        let (rig, mut random) = (rig_with_slots(slots), fastrand::Rng::with_seed(slots as u64));
        let urgent = Rig::with(rig.device, QueueOptions { priority: Priority::High, ..QueueOptions::default() });
        let mut words: Vec<u32> = (0..2 * WORDS as u32).collect();
        let data = Buffer::from_bytes(&bytes_of(&words), &[rig.device]).unwrap();
        for round in 0..6 {
            let (commands, is_over) = (random_commands(&rig, &data, &mut words, &mut random), AtomicBool::new(false));
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    while round % 2 == 1 && !is_over.load(SeqCst) {
                        urgent.enqueue(routine(|_| Ok(())), &[]).wait().unwrap();
                        std::thread::sleep(std::time::Duration::from_micros(200));
                    }
                });
                all_at_once(&rig, || commands.into_iter().for_each(|it| rig.enqueue(it, &[]).dismiss())).unwrap();
                is_over.store(true, SeqCst);
            });
            assert!(rig.read(&data) == words, "{slots} slots, round {round}");
        }
    }
}

/// How many of a row of commands began before the event of the one before had finished.
fn overtakings(rig: &Rig, dismisses: bool) -> u64 {
    let (count, mut previous) = (Arc::new(AtomicU64::new(0)), None::<Event>);
    let enqueue = |_| {
        let (count, earlier) = (count.clone(), previous.clone());
        let note = move |tasks: Range<u64>| {
            count.fetch_add((tasks.start == 0 && earlier.as_ref().is_some_and(|it| !it.is_finished())).into(), SeqCst);
            Ok(())
        };
        let event = previous.insert(rig.enqueue(routine(note), &[]));
        dismisses.then(|| event.clone().dismiss());
    };
    all_at_once(rig, || (0..300).for_each(enqueue)).unwrap();
    count.load(SeqCst)
}

#[test]
fn only_events_that_nobody_can_see_finish_late() {
    let rig = rig_with_slots(4);
    assert!(overtakings(&rig, true) > 0);
    assert_eq!(overtakings(&rig, false), 0);
    let profiled = Rig::with(rig.device, QueueOptions { profiling: true, ..QueueOptions::default() });
    assert_eq!(overtakings(&profiled, true), 0);
}

/// A hundred commands that count their tasks, of which one fails.
fn counting(failing: usize, done: &Arc<[AtomicU64; 100]>) -> impl Iterator<Item = Command> {
    (0..100).map(move |place| {
        let done = done.clone();
        routine(move |tasks| {
            done[place].fetch_add(tasks.end - tasks.start, SeqCst);
            if place == failing && tasks.contains(&5) { Err(Error::Cycle) } else { Ok(()) }
        })
    })
}

#[test]
fn a_fault_belongs_to_its_command_and_those_after_it_run_once() {
    let rig = rig_with_slots(4);
    for failing in 30..70 {
        let (done, events) = (Arc::new([const { AtomicU64::new(0) }; 100]), OnceLock::new());
        let enqueue = |command| {
            let event = rig.enqueue(command, &[]);
            event.clone().dismiss();
            event
        };
        let fault = all_at_once(&rig, || _ = events.set(Vec::from_iter(counting(failing, &done).map(enqueue))));
        assert_eq!(fault, Err(Error::Cycle));
        for (place, event) in events.get().unwrap().iter().enumerate() {
            assert_eq!(event.outcome().map(|it| it.is_err()), Some(place == failing), "{place} of {failing}");
            assert!(place == failing || done[place].load(SeqCst) == 8, "{place} of {failing}");
        }
    }
}

#[test]
fn a_fault_in_a_recording_stops_the_steps_that_need_it() {
    let rig = rig_with_slots(4);
    for failing in 30..70 {
        let (done, mut recording) = (Arc::new([const { AtomicU64::new(0) }; 100]), Recording::default());
        for (step, command) in counting(failing, &done).enumerate() {
            recording.add(command, step.checked_sub(1).as_slice()).unwrap();
        }
        // SAFETY: the commands own all that they touch.
        let end = unsafe { rig.queue.replay(&recording, &[]) }.unwrap();
        assert_eq!((end.wait(), rig.queue.finish()), (Err(Error::DependencyFailed), Err(Error::Cycle)));
        let counts = done.each_ref().map(|count| count.load(SeqCst));
        assert!(counts[..failing].iter().all(|&it| it == 8) && counts[failing + 1..].iter().all(|&it| it == 0));
    }
}
