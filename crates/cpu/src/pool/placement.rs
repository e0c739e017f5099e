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
static OCCUPANTS: [AtomicI32; MOST_CPUS] = [const { AtomicI32::new(FREE) }; MOST_CPUS];

thread_local! {
    static NAME: Cell<Thread> = const { Cell::new(HOST) };
    static OCCUPIED: Cell<usize> = const { Cell::new(MOST_CPUS) };
}

/// Says that this thread is a worker, which never ends and may be moved.
pub fn enrol() -> Thread {
    NAME.set(rustix::thread::gettid().as_raw_pid());
    NAME.get()
}

/// Notes that this thread is busy where it is. If another was busy there, one of them is moved.
pub fn occupy() {
    let (cpu, name) = (this_cpu(), NAME.get());
    let Some(occupant) = OCCUPANTS.get(cpu).filter(|occupant| occupant.load(Relaxed) != name || OCCUPIED.get() != cpu)
    else {
        return;
    };
    leave();
    OCCUPIED.set(cpu);
    match occupant.swap(name, Relaxed) {
        FREE => {}
        HOST => migrate(name),
        worker => migrate(worker),
    }
}

pub fn leave() {
    if let Some(occupant) = OCCUPANTS.get(OCCUPIED.replace(MOST_CPUS)) {
        _ = occupant.compare_exchange(NAME.get(), FREE, Relaxed, Relaxed);
    }
}

/// Moves a worker that is waiting for this thread's CPU, since this thread is about to count on it.
pub fn make_room() {
    if NAME.get() == HOST && OCCUPANTS.get(this_cpu()).is_some_and(|occupant| occupant.load(Relaxed) > FREE) {
        occupy();
        leave();
    }
}

/// Moves a worker to a CPU on which no thread is busy, if it may use one and is not there already.
pub fn migrate(worker: Thread) {
    // Two at once could each take the other's narrow set for the one to put back.
    static MIGRATING: Mutex<()> = Mutex::new(());
    let Some(_alone) = MIGRATING.try_lock().ok().filter(|_| worker != HOST) else { return };
    let Some(allowed) = Affinity::of(worker) else { return };
    if let Some(free) = allowed.narrowed(|cpu| OCCUPANTS[cpu].load(Relaxed) == FREE) {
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
    fn a_worker_in_the_way_keeps_its_freedom_and_frees_its_cpu() {
        let before = allowed_cpus();
        OCCUPANTS[before[0]].store(HOST, Relaxed);
        let worker = enrol();
        for _ in 0..100 {
            occupy();
            migrate(worker);
            assert_eq!(allowed_cpus(), before);
        }
        leave();
        assert!(OCCUPANTS.iter().all(|occupant| occupant.load(Relaxed) != worker));
    }
}
