//! Order, failure, callbacks and recordings.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;

use runtime::{Buffer, Command, Error, Event, Kernel, Memory, QueueOptions, Recording, Status};

use crate::rig::{Rig, at, buffer, build, bytes_of, line};

on_every_device! {
    a_gate_holds_its_queue work_starts_without_a_wait a_long_chain_needs_no_stack failure_reaches_only_dependants
    a_fault_is_reported_once barriers_order_an_unordered_queue callbacks_come_in_order a_command_is_not_running_before_the_one_ahead_has_finished
    times_rise
    host_functions_may_block_each_other a_recording_replays_in_its_own_order memory_outlives_its_handles
    threads_share_a_queue slow_commands_hold_their_enqueuer_back a_queue_that_waits_for_its_enqueuer_takes_any_backlog
    transfers_reach_a_kernel_that_polls new_code_reaches_a_kernel_that_polls
}

fn a_gate_holds_its_queue(rig: &Rig) {
    let (gate, data) = (Event::user(), buffer(&[0]));
    rig.set(&data, 1, std::slice::from_ref(&gate));
    let later = rig.set(&data, 2, &[]);
    assert_eq!(Rig::with(rig.device, QueueOptions::default()).read(&data), [0]);
    assert_eq!(later.status(), Status::Queued);
    assert!(gate.signal(Ok(())) && !gate.signal(Ok(())));
    assert_eq!(rig.read(&data), [2]);
    assert!(rig.queue.pending().is_empty());
}

fn work_starts_without_a_wait(rig: &Rig) {
    let (sender, finished) = mpsc::channel();
    rig.set(&buffer(&[0]), 1, &[]).on(Status::Finished, move |event| sender.send(event.outcome()).unwrap());
    assert_eq!(finished.recv(), Ok(Some(Ok(()))));
}

fn a_long_chain_needs_no_stack(rig: &Rig) {
    for verdict in [Ok(()), Err(Error::Cancelled { code: -1 })] {
        let gate = Event::user();
        let last = (0..50_000).fold(gate.clone(), |earlier, _| rig.queue.marker(&[earlier]).unwrap());
        gate.signal(verdict.clone());
        assert_eq!(last.wait(), verdict.map_err(|_| Error::DependencyFailed));
    }
}

fn failure_reaches_only_dependants(rig: &Rig) {
    let (gate, doomed, spared) = (Event::user(), buffer(&[0]), buffer(&[0]));
    let first = rig.set(&doomed, 1, std::slice::from_ref(&gate));
    let second = rig.set(&doomed, 2, &[first]);
    rig.set(&spared, 3, &[]);
    gate.signal(Err(Error::Cancelled { code: -7 }));
    assert_eq!(second.wait(), Err(Error::DependencyFailed));
    assert_eq!(rig.set(&doomed, 4, &[second]).wait(), Err(Error::DependencyFailed));
    assert_eq!((rig.read(&doomed), rig.read(&spared)), (vec![0], vec![3]));
    assert_eq!(rig.queue.finish(), Ok(()));
}

fn a_fault_is_reported_once(rig: &Rig) {
    let fault = || Error::Trap { kernel: "k".into() };
    rig.enqueue(Command::Host(Arc::new(move || Err(fault()))), &[]);
    rig.queue.marker(&[]).unwrap();
    assert_eq!((rig.queue.finish(), rig.queue.finish()), (Err(fault()), Ok(())));
}

fn barriers_order_an_unordered_queue(rig: &Rig) {
    let rig = Rig::with(rig.device, QueueOptions { out_of_order: true, ..QueueOptions::default() });
    let (gate, held, free) = (Event::user(), buffer(&[0]), buffer(&[0]));
    rig.set(&held, 1, std::slice::from_ref(&gate));
    let marker = rig.queue.marker(&[]).unwrap();
    rig.set(&free, 2, &[]).wait().unwrap();
    rig.queue.barrier(&[]).unwrap();
    let copy = rig.enqueue(Command::copy(at(&held, 0), at(&free, 0), 4), &[]);
    assert!(!marker.is_finished() && !copy.is_finished());
    gate.signal(Ok(()));
    rig.queue.finish().unwrap();
    assert_eq!(rig.read(&free), [1]);
}

fn callbacks_come_in_order(rig: &Rig) {
    let (gate, (sender, calls)) = (Event::user(), mpsc::channel());
    let event = rig.set(&buffer(&[0]), 1, std::slice::from_ref(&gate));
    for status in [Status::Finished, Status::Submitted, Status::Running] {
        let sender = sender.clone();
        event.on(status, move |event| sender.send((status, event.status() >= status)).unwrap());
    }
    drop(sender);
    gate.signal(Ok(()));
    assert!(calls.into_iter().eq([Status::Submitted, Status::Running, Status::Finished].map(|status| (status, true))));
}

fn a_command_is_not_running_before_the_one_ahead_has_finished(rig: &Rig) {
    let kernel = rig.kernel(
        "kernel void k(global uint *out, uint rounds) {
            uint v = out[0];
            for (uint i = 0; i < rounds; i++) v = (v ^ v >> 9) * 77 + i;
            out[0] = v;
        }",
    );
    let out = buffer(&[1]);
    let [first, second] = [(); 2].map(|()| rig.launch(&kernel, line(1, 1), &out, &[2_000_000], &[]));
    while second.status() < Status::Running {
        std::thread::yield_now();
    }
    assert!(first.is_finished());
    rig.queue.finish().unwrap();
}

fn times_rise(rig: &Rig) {
    let rig = Rig::with(rig.device, QueueOptions { profiling: true, ..QueueOptions::default() });
    let events = [rig.set(&buffer(&[0; 1000]), 1, &[]), rig.queue.marker(&[]).unwrap()];
    rig.queue.finish().unwrap();
    let [first, second] = events.map(|event| event.times().unwrap());
    assert!(
        [1, first.queued, first.submitted, first.started, first.finished, second.started, second.finished].is_sorted()
    );
}

fn host_functions_may_block_each_other(rig: &Rig) {
    let meeting = Arc::new(Barrier::new(9));
    let meet = |_| {
        let meeting = meeting.clone();
        let function = move || {
            meeting.wait();
            Ok(())
        };
        Rig::with(rig.device, QueueOptions::default()).enqueue(Command::Host(Arc::new(function)), &[])
    };
    let events: Vec<_> = (0..8).map(meet).collect();
    assert_eq!(rig.read(&buffer(&[5])), [5]);
    meeting.wait();
    assert!(events.iter().all(|event| event.wait().is_ok()));
}

fn a_recording_replays_in_its_own_order(rig: &Rig) {
    let (data, mut recording) = (buffer(&[1, 0, 0]), Recording::default());
    let late = recording.add(Command::copy(at(&data, 4), at(&data, 8), 4), &[]).unwrap();
    let early = recording.add(Command::copy(at(&data, 0), at(&data, 4), 4), &[]).unwrap();
    recording.add_dependency(early, late).unwrap();
    for word in [7, 8] {
        rig.set(&data.view(0, 4).unwrap(), word, &[]);
        // SAFETY: the steps name only buffers.
        unsafe { rig.queue.replay(&recording, &[]) }.unwrap();
        assert_eq!(rig.read(&data), [word; 3]);
    }
}

fn memory_outlives_its_handles(rig: &Rig) {
    let (gate, data, (sender, released)) = (Event::user(), buffer(&[0]), mpsc::channel());
    data.on_release(move || sender.send(()).unwrap());
    let event = Rig::with(rig.device, QueueOptions::default()).set(&data, 1, std::slice::from_ref(&gate));
    drop(data);
    assert!(released.try_recv().is_err());
    gate.signal(Ok(()));
    assert_eq!((event.wait(), released.recv()), (Ok(()), Ok(())));
}

fn threads_share_a_queue(rig: &Rig) {
    let round_trips = |thread: u32| {
        let data = buffer(&[0; 100]);
        for round in 0..300 {
            rig.set(&data, thread << 16 | round, &[]);
            assert_eq!(rig.read(&data), [thread << 16 | round; 100]);
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|thread| _ = scope.spawn(move || round_trips(thread))));
}

fn slow_commands_hold_their_enqueuer_back(rig: &Rig) {
    const COMMANDS: u32 = 1_000_000;
    const SLOW_ONES: u32 = 300;
    let started = Arc::new(AtomicU32::new(0));
    let counter = started.clone();
    let command = Command::Host(Arc::new(move || {
        if counter.fetch_add(1, SeqCst) < SLOW_ONES {
            std::thread::sleep(Duration::from_millis(3));
        }
        Ok(())
    }));
    let enqueued = (0..COMMANDS).take_while(|_| started.load(SeqCst) < SLOW_ONES);
    assert!(enqueued.inspect(|_| _ = rig.enqueue(command.clone(), &[])).count() < 100_000);
    rig.queue.finish().unwrap();
}

fn a_queue_that_waits_for_its_enqueuer_takes_any_backlog(rig: &Rig) {
    let (meeting, data) = (Arc::new(Barrier::new(2)), buffer(&[0]));
    let other_side = meeting.clone();
    let meet = move || {
        other_side.wait();
        Ok(())
    };
    rig.enqueue(Command::Host(Arc::new(meet)), &[]);
    (1..=10_000).for_each(|word| _ = rig.set(&data, word, &[]));
    meeting.wait();
    assert_eq!(rig.read(&data), [10_000]);
}

const POLLER: &str = "
    kernel void poll(volatile global uint *w) { while (!w[0]) {} w[1] = w[0]; }
    kernel void idle(global uint *w) { if (get_global_id(0) > 1 << 30) w[2] = 1; }";

/// Fills the device with groups that wait for the first word of a buffer, which `tell` must set to 7 on another queue.
fn tell_a_kernel_that_polls(rig: &Rig, poll: &Kernel, tell: impl FnOnce(&Rig, &Arc<Buffer>)) {
    let words = buffer(&[0; 3]);
    let polling = rig.launch(poll, line(rig.device.info().compute_units.into(), 1), &words, &[], &[]);
    while polling.status() < Status::Running {
        std::thread::yield_now();
    }
    tell(&Rig::with(rig.device, QueueOptions::default()), &words);
    assert_eq!(rig.read(&words), [7, 7, 0]);
}

fn transfers_reach_a_kernel_that_polls(rig: &Rig) {
    let poll = build(rig.device, POLLER).kernel("poll").unwrap();
    tell_a_kernel_that_polls(rig, &poll, |other, words| _ = other.set(&words.view(0, 4).unwrap(), 7, &[]));
    tell_a_kernel_that_polls(rig, &poll, |other, words| {
        other.enqueue(Command::copy(Memory::staged(bytes_of(&[7])), at(words, 0), 4), &[]);
    });
}

/// A first launch, a new group size, a size that grows hot, and another program's kernel each call for code.
fn new_code_reaches_a_kernel_that_polls(rig: &Rig) {
    let program = build(rig.device, POLLER);
    let [poll, idle] = ["poll", "idle"].map(|name| program.kernel(name).unwrap());
    let tell = rig.kernel("global uint seven = 7; kernel void k(global uint *w) { w[0] = seven; }");
    tell_a_kernel_that_polls(rig, &poll, |other, words| {
        other.launch(&idle, line(32, 32), words, &[], &[]);
        let launches = if rig.device.gpu_facts().is_some() { 30_000 } else { 30 };
        (0..launches).for_each(|_| _ = other.launch(&idle, line(64, 64), words, &[], &[]));
        other.launch(&tell, line(1, 1), words, &[], &[]);
    });
}
