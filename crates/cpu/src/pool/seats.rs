//! Keeps busy threads on different CPUs.
//!
//! With the host's thread there is one thread more than CPUs, so the system often has to wake one onto a busy CPU. When
//! another then goes to sleep, two share a CPU beside an idle one for milliseconds, until the system next balances.
//! Pinning would prevent that, but would make processes fight over the same CPUs. Instead each busy thread notes where
//! it is, and a worker that is in another's way is moved, once, and left free again. The host's threads never are.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use crate::machine::{Affinity, MOST_CPUS, Thread, this_cpu};

const FREE: Thread = 0;
const HOST: Thread = -1;

/// Who was last seen busy on each CPU. These are hints, written only when a thread has moved.
static SEATS: [AtomicI32; MOST_CPUS] = [const { AtomicI32::new(FREE) }; MOST_CPUS];

thread_local! {
    static NAME: Cell<Thread> = const { Cell::new(HOST) };
    static SEAT: Cell<usize> = const { Cell::new(MOST_CPUS) };
}

/// Says that this thread is a worker, which never ends and may be moved.
pub fn enrol() -> Thread {
    // SAFETY: `gettid` has no preconditions.
    NAME.set(unsafe { libc::gettid() });
    NAME.get()
}

/// Notes that this thread is busy where it is. If another was busy there, one of them is moved.
pub fn sit() {
    let (cpu, name) = (this_cpu(), NAME.get());
    let Some(seat) = SEATS.get(cpu).filter(|seat| seat.load(Relaxed) != name || SEAT.get() != cpu) else { return };
    leave();
    SEAT.set(cpu);
    match seat.swap(name, Relaxed) {
        FREE => {}
        HOST => usher(name),
        worker => usher(worker),
    }
}

pub fn leave() {
    if let Some(seat) = SEATS.get(SEAT.replace(MOST_CPUS)) {
        _ = seat.compare_exchange(NAME.get(), FREE, Relaxed, Relaxed);
    }
}

/// Moves a worker that is waiting for this thread's CPU, since this thread is about to count on it.
pub fn make_room() {
    if NAME.get() == HOST && SEATS.get(this_cpu()).is_some_and(|seat| seat.load(Relaxed) > FREE) {
        sit();
        leave();
    }
}

/// Moves a worker to a CPU on which no thread is busy, if it may use one and is not there already.
pub fn usher(worker: Thread) {
    // Two at once could each take the other's narrow set for the one to put back.
    static USHERING: Mutex<()> = Mutex::new(());
    let Some(_alone) = USHERING.try_lock().ok().filter(|_| worker != HOST) else { return };
    let Some(allowed) = Affinity::of(worker) else { return };
    if let Some(free) = allowed.narrowed(|cpu| SEATS[cpu].load(Relaxed) == FREE) {
        free.apply_to(worker);
        allowed.apply_to(worker);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::THIS_THREAD;

    fn allowed_cpus() -> Vec<usize> {
        Affinity::of(THIS_THREAD).unwrap().cpus().collect()
    }

    #[test]
    fn a_worker_in_the_way_keeps_its_freedom_and_frees_its_seat() {
        let before = allowed_cpus();
        SEATS[before[0]].store(HOST, Relaxed);
        let worker = enrol();
        for _ in 0..100 {
            sit();
            usher(worker);
            assert_eq!(allowed_cpus(), before);
        }
        leave();
        assert!(SEATS.iter().all(|seat| seat.load(Relaxed) != worker));
    }
}
