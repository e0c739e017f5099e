//! The pool's sleep protocol under every interleaving that `loom` can find. A lost wake-up shows as a deadlock.

#[allow(dead_code, reason = "the pool uses more of it than these models do")]
#[path = "../src/pool/sleep.rs"]
mod sleep;

mod sync {
    pub use loom::sync::*;

    pub fn lock_eagerly<T>(mutex: &Mutex<T>) -> LockResult<MutexGuard<'_, T>> {
        mutex.lock()
    }
}

use std::sync::{Arc, OnceLock, Weak};

use loom::sync::Notify;
use sleep::{Demand, Held, Role, Sleep};

#[derive(Default)]
struct Board {
    listed: usize,
    free_slots: usize,
    done: usize,
    /// Workers that are to leave, which is how a model ends.
    dismissals: usize,
}

impl Demand for Board {
    fn vacancies(&self) -> usize {
        self.listed.min(self.free_slots) + self.dismissals
    }
}

struct Model {
    sleep: Sleep<Board>,
    all_done: Notify,
    jobs: usize,
}

impl Model {
    fn new(workers: usize, jobs: usize) -> Arc<Self> {
        let own = Arc::new(OnceLock::<Weak<Self>>::new());
        let hirer = own.clone();
        let hire = move |_| {
            let model = hirer.get().and_then(Weak::upgrade).unwrap();
            loom::thread::spawn(move || model.work());
            true
        };
        let sleep = Sleep::new(Board { free_slots: workers, ..Board::default() }, workers, hire, drop);
        let model = Arc::new(Self { sleep, all_done: Notify::new(), jobs });
        own.set(Arc::downgrade(&model)).unwrap();
        model
    }

    fn submit(&self) {
        let mut board = self.sleep.lock();
        board.listed += 1;
        board.unlock_staffing(0);
    }

    /// Runs a job if there are one and a slot.
    fn try_job<'a>(&'a self, mut board: Held<'a, Board>) -> (Held<'a, Board>, bool) {
        if board.listed.min(board.free_slots) == 0 {
            return (board, false);
        }
        (board.listed, board.free_slots) = (board.listed - 1, board.free_slots - 1);
        board.unlock();
        let mut board = self.sleep.lock();
        (board.done, board.free_slots) = (board.done + 1, board.free_slots + 1);
        if board.done == self.jobs {
            self.all_done.notify();
        }
        (board, true)
    }

    /// The pool's loop, with a watch that never sees anything.
    fn work(&self) {
        let (mut board, mut may_watch) = (self.sleep.report(), true);
        while board.dismissals == 0 {
            let has_run;
            (board, has_run) = self.try_job(board);
            if !has_run {
                board = if may_watch { board.watch(Role::Worker, || ()).0 } else { board.sleep(0) };
            }
            may_watch = has_run || !may_watch;
        }
        board.dismissals -= 1;
        board.unlock();
    }

    fn wait_and_dismiss(&self, workers: usize) {
        while self.sleep.lock().done < self.jobs {
            self.all_done.wait();
        }
        let mut board = self.sleep.lock();
        board.dismissals = workers;
        board.unlock();
    }
}

fn check(preemptions: usize, model: fn()) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

#[test]
fn work_is_done_though_nobody_waits_for_it() {
    check(4, || {
        let model = Model::new(1, 3);
        (0..3).for_each(|_| model.submit());
        model.wait_and_dismiss(1);
    });
}

#[test]
fn two_workers_leave_nothing_stranded() {
    check(2, || {
        let model = Model::new(2, 2);
        (0..2).for_each(|_| model.submit());
        model.wait_and_dismiss(2);
    });
}

#[test]
fn a_waiter_that_held_the_only_slot_or_the_watch_hands_over() {
    check(2, || {
        let model = Model::new(1, 2);
        let other = model.clone();
        loom::thread::spawn(move || other.submit());
        model.submit();
        let (board, _) = model.try_job(model.sleep.lock());
        board.watch(Role::Waiter, || ()).0.unlock();
        model.wait_and_dismiss(1);
    });
}
