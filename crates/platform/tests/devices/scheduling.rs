//! Priority and throttle, shown by the order in which things happen and never by how long they take.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use artifact::target::CpuTarget;
use cpu::{CpuDevice, CpuOptions, Pool};
use runtime::{Buffer, Command, DeviceRef, Event, Kernel, Priority, Program, QueueOptions, Status, Throttle};

use crate::rig::{Rig, build, launch, line};

const SOURCE: &str = "
    kernel void note(global uint *w, uint name) { w[8 + atomic_inc(w)] = name; }
    kernel void hold(global uint *w) { atomic_inc(w + 1); while (!atomic_or(w + 2, 0)) {} }
    kernel void release(global uint *w) { atomic_inc(w + 2); }
    kernel void meet(global uint *w) { atomic_inc(w + 1); while (atomic_or(w + 1, 0) < get_num_groups(0)) {} }
    kernel void until_noted(global uint *w) { atomic_inc(w + 1); if (atomic_or(w, 0)) __builtin_trap(); }";
const NOTES: usize = 0;
const HOLDERS: usize = 1;
const RELEASED: usize = 2;
const LOG: usize = 8;

/// A device with a pool of its own, and words that its kernels and the test share.
struct Stage {
    device: DeviceRef,
    program: Arc<Program>,
    words: &'static [AtomicU32],
    buffer: Arc<Buffer>,
}

impl Stage {
    /// With no spare slots, so that a kernel that polls holds the others' work back for as long as a test likes.
    fn new(slots: usize) -> Self {
        Self::with_spares(slots, 0)
    }

    fn with_spares(slots: usize, spares: usize) -> Self {
        let pool = Pool::with_spare_slots(NonZero::new(slots).unwrap(), spares);
        let options = CpuOptions { index: 0, discrete: false, target: CpuTarget::host(), tunes: true };
        let device = Box::leak(Box::new(CpuDevice::new(pool, options)));
        let words = Vec::from_iter((0..1024).map(|_| AtomicU32::new(0))).leak();
        // SAFETY: the words are never freed.
        let buffer = unsafe { Buffer::over_host(words.as_ptr().cast_mut().cast(), size_of_val(words), &[device]) };
        Self { device, program: build(device, SOURCE), words, buffer }
    }

    fn kernel(&self, name: &str) -> Kernel {
        self.program.kernel(name).unwrap()
    }

    /// Launches on a new queue.
    fn run(&self, options: QueueOptions, kernel: &str, groups: u64, name: u32, waits: &[Event]) -> Event {
        Rig::with(self.device, options).launch(&self.kernel(kernel), line(groups, 1), &self.buffer, &[name], waits)
    }

    fn note(&self, priority: Priority, name: u32, waits: &[Event]) -> Event {
        self.run(at(priority), "note", 1, name, waits)
    }

    fn await_holders(&self, count: u32) {
        while self.words[HOLDERS].load(SeqCst) < count {
            std::thread::yield_now();
        }
    }

    /// Ends every `hold` by a command that is not a kernel.
    fn release_by_fill(&self, options: QueueOptions) -> Event {
        Rig::with(self.device, options).set(&self.buffer.view(4 * RELEASED, 4).unwrap(), 1, &[])
    }

    /// Keeps the only slot busy while `enqueue` runs, and returns the names in the order that they were noted.
    fn order_of(&self, enqueue: impl FnOnce() -> Vec<Event>) -> Vec<u32> {
        // Launches that waited for their code would come to the pool one by one.
        self.note(Priority::Normal, 0, &[]).wait().unwrap();
        self.words[NOTES].store(0, SeqCst);
        self.run(at(Priority::High), "hold", 1, 0, &[]);
        self.await_holders(1);
        let events = enqueue();
        self.words[RELEASED].store(1, SeqCst);
        // Polled, since a thread that waits may itself run what it waits for.
        while !events.iter().all(Event::is_finished) {
            std::thread::yield_now();
        }
        self.words[LOG..][..self.words[NOTES].load(SeqCst) as usize].iter().map(|word| word.load(SeqCst)).collect()
    }
}

fn at(priority: Priority) -> QueueOptions {
    QueueOptions { priority, ..QueueOptions::default() }
}

#[test]
fn higher_priorities_run_first() {
    use Priority::{High, Low, Normal};
    let stage = Stage::new(1);
    let jobs = [(Low, 5), (Normal, 3), (High, 1), (Low, 6), (High, 2), (Normal, 4)];
    assert_eq!(
        stage.order_of(|| jobs.map(|(priority, name)| stage.note(priority, name, &[])).into()),
        [1, 2, 3, 4, 5, 6]
    );
}

#[test]
fn what_urgent_work_waits_for_is_promoted() {
    let stage = Stage::new(1);
    let order = stage.order_of(|| {
        let bystander = stage.note(Priority::Normal, 4, &[]);
        let needed = stage.note(Priority::Low, 2, &[stage.note(Priority::Low, 1, &[])]);
        vec![bystander, stage.note(Priority::High, 3, &[needed])]
    });
    assert_eq!(order, [1, 2, 3, 4]);
}

#[test]
fn low_priority_keeps_a_small_share() {
    let stage = Stage::new(1);
    let order = stage.order_of(|| {
        let low = stage.note(Priority::Low, 0, &[]);
        (1..=200).map(|name| stage.note(Priority::High, name, &[])).chain([low]).collect()
    });
    assert!((10..100).contains(&order.iter().position(|&name| name == 0).unwrap()));
}

/// The long launch would outlast any test, and is ended only by the short one.
#[test]
fn a_long_launch_lets_others_in() {
    for priority in Priority::ALL {
        let stage = Stage::new(1);
        let long = stage.run(at(Priority::Normal), "until_noted", 1 << 31, 0, &[]);
        stage.await_holders(1);
        stage.note(priority, 1, &[]);
        assert_eq!(long.wait(), Err(runtime::Error::Trap { kernel: "until_noted".into() }));
    }
}

#[test]
fn a_low_throttle_leaves_half_the_slots() {
    let stage = Stage::new(4);
    let throttled = QueueOptions { throttle: Throttle::Low, ..QueueOptions::default() };
    let holds = [(); 3].map(|()| stage.run(throttled, "hold", 4, 0, &[]));
    stage.await_holders(2);
    // These were listed last, so the holds would have taken their slots if they could.
    (0..20).for_each(|name| stage.note(Priority::Low, name, &[]).wait().unwrap());
    assert_eq!(stage.words[HOLDERS].load(SeqCst), 2);
    stage.words[RELEASED].store(1, SeqCst);
    assert!(holds.iter().all(|hold| hold.wait().is_ok()));
    assert_eq!(stage.words[HOLDERS].load(SeqCst), 12);
}

#[test]
fn a_cooperative_launch_gets_every_slot() {
    let stage = Stage::new(4);
    let meeting = |groups| launch(&stage.kernel("meet"), line(groups, 1), &stage.buffer, &[]).cooperative();
    assert!(meeting(5).is_err());
    let rig = Rig::with(stage.device, QueueOptions::default());
    assert_eq!(rig.enqueue(Command::Launch(meeting(4).unwrap()), &[]).wait(), Ok(()));
}

#[test]
fn more_groups_than_slots_may_meet_if_the_spares_have_room() {
    let stage = Stage::with_spares(2, 16);
    for _ in 0..3 {
        stage.words[HOLDERS].store(0, SeqCst);
        assert_eq!(stage.run(at(Priority::Normal), "meet", 17, 0, &[]).wait(), Ok(()));
    }
}

#[test]
fn spare_slots_go_to_other_work_and_not_to_the_rest_of_a_stuck_launch() {
    for throttle in [Throttle::Normal, Throttle::Low] {
        let (stage, options) = (Stage::with_spares(2, 2), QueueOptions { throttle, ..at(Priority::Low) });
        let resident = if throttle == Throttle::Low { 1 } else { 2 };
        let hold = stage.run(QueueOptions { priority: Priority::High, ..options }, "hold", 7, 0, &[]);
        stage.await_holders(resident);
        stage.run(options, "note", 300, 5, &[]).wait().unwrap();
        assert_eq!([NOTES, HOLDERS].map(|word| stage.words[word].load(SeqCst)), [300, resident]);
        stage.run(options, "release", 1, 0, &[]);
        assert_eq!(hold.wait(), Ok(()));
    }
}

#[test]
fn kernels_that_poll_leave_the_last_spare_slot() {
    let stage = Stage::with_spares(1, 3);
    let holds = [(); 5].map(|()| stage.run(at(Priority::Normal), "hold", 1, 0, &[]));
    stage.await_holders(3);
    stage.release_by_fill(at(Priority::Normal));
    assert!(holds.iter().all(|hold| hold.wait().is_ok()));
}

#[test]
fn a_cooperative_launch_meets_beside_a_kernel_that_polls() {
    let stage = Stage::with_spares(2, 4);
    let hold = stage.run(at(Priority::Normal), "hold", 1, 0, &[]);
    stage.await_holders(1);
    stage.words[HOLDERS].store(0, SeqCst);
    let meeting = launch(&stage.kernel("meet"), line(2, 1), &stage.buffer, &[]).cooperative().unwrap();
    let met = Rig::with(stage.device, QueueOptions::default()).enqueue(Command::Launch(meeting), &[]);
    assert_eq!(met.wait(), Ok(()));
    stage.release_by_fill(at(Priority::Normal));
    assert_eq!(hold.wait(), Ok(()));
}

/// Workers linger between these launches, and are posted the next or recalled for other work, in every order that the
/// system's scheduler makes of more threads than CPUs.
#[test]
fn series_of_spread_launches_run_every_group_once_beside_other_work() {
    const ITEMS: usize = 4096;
    let device = Stage::with_spares(6, 2).device;
    let source = "kernel void k(global uint *w, uint turns) {
        uint v = w[get_global_id(0)];
        for (uint i = 0; i < turns; i++) v = (v ^ v >> 9) * 77 + 1;
        w[get_global_id(0)] = v;
    }";
    let kernel = build(device, source).kernel("k").unwrap();
    let series = |seed: u64, priority| {
        let (rig, mut random) = (Rig::with(device, at(priority)), fastrand::Rng::with_seed(seed));
        let (words, mut expected) = (Buffer::from_bytes(&[0; 4 * ITEMS], &[device]).unwrap(), 0u32);
        for step in 0..1500 {
            let turns = random.choice([1, 20, 20, 150]).unwrap();
            let event = rig.launch(&kernel, line(ITEMS as u64, 64), &words, &[turns], &[]);
            expected = (0..turns).fold(expected, |v, _| (v ^ v >> 9).wrapping_mul(77).wrapping_add(1));
            match random.u32(..8) {
                0 => assert!(rig.read(&words).iter().all(|&word| word == expected), "step {step}"),
                1 | 2 => event.wait().unwrap(),
                // With no waiter to stand in for a worker.
                3 => std::iter::repeat_with(std::thread::yield_now)
                    .take_while(|()| event.status() != Status::Finished)
                    .for_each(drop),
                _ => {}
            }
        }
        assert!(rig.read(&words).iter().all(|&word| word == expected));
    };
    series(0, Priority::Normal);
    std::thread::scope(|scope| {
        for (seed, priority) in (1..).zip([Priority::Normal, Priority::Normal, Priority::High]) {
            scope.spawn(move || series(seed, priority));
        }
    });
}
