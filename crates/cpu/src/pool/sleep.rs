//! The sleep protocol: who is awake, and when a worker must be woken.
//!
//! One rule keeps work from being stranded: whenever the lock is let go while a thread could start something, some
//! thread is on watch or has been woken. A thread on watch spins outside the lock and promises to come back and look.
//! All counts change under the lock, so no wake-up can be lost; `loom` checks that on this very file.

use std::ops::{Deref, DerefMut};
use std::sync::PoisonError;

use super::sync::{Condvar, Mutex, MutexGuard, lock_eagerly};

/// What the protocol needs to know about the work.
pub trait Demand {
    /// How many more threads could start something now.
    fn vacancies(&self) -> usize;
}

pub struct Sleep<B> {
    state: Mutex<State<B>>,
    wake: Condvar,
    /// Starts the worker with this number, whose first call must be [`Sleep::report`]. Returns whether it could.
    hire: Box<dyn Fn(usize) -> bool + Send + Sync>,
    max_workers: usize,
    /// Told the name of a worker that has been woken when no CPU is likely to be idle.
    migrate: fn(i32),
}

struct State<B> {
    board: B,
    /// By [`Role`].
    watching: [usize; 2],
    /// Sleepers that nobody has woken.
    asleep: usize,
    /// Wake-ups that no sleeper has yet taken.
    woken: usize,
    /// The names of the sleepers, woken or not.
    absent: Vec<i32>,
    /// Workers started that have not yet reported.
    arriving: usize,
    hired: usize,
}

#[derive(Clone, Copy)]
pub enum Role {
    Worker,
    /// A thread of the host, which will take only its own work.
    Waiter,
}

/// The lock. It must be let go through one of its methods, which keep the rule.
pub struct Held<'a, B> {
    sleep: &'a Sleep<B>,
    state: MutexGuard<'a, State<B>>,
}

impl<B: Demand> Sleep<B> {
    pub fn new(
        board: B,
        max_workers: usize,
        hire: impl Fn(usize) -> bool + Send + Sync + 'static,
        migrate: fn(i32),
    ) -> Self {
        let state = State { board, watching: [0; 2], asleep: 0, woken: 0, absent: Vec::new(), arriving: 0, hired: 0 };
        Self { state: Mutex::new(state), wake: Condvar::new(), hire: Box::new(hire), max_workers, migrate }
    }

    pub fn lock(&self) -> Held<'_, B> {
        Held { sleep: self, state: lock_eagerly(&self.state).unwrap_or_else(PoisonError::into_inner) }
    }

    pub fn report(&self) -> Held<'_, B> {
        let mut held = self.lock();
        held.state.arriving -= 1;
        held
    }
}

impl<'a, B: Demand> Held<'a, B> {
    pub fn watching(&self, role: Role) -> usize {
        self.state.watching[role as usize]
    }

    pub fn has_workers(&self) -> bool {
        self.state.hired > 0
    }

    fn shortfall(&self, wanted: usize) -> usize {
        let State { watching, woken, arriving, .. } = *self.state;
        wanted.saturating_sub(watching[0] + watching[1] + woken + arriving)
    }

    /// Lets go, with a thread on its way to each vacancy.
    pub fn unlock(self) {
        self.unlock_staffing(usize::MAX);
    }

    /// Lets go, with threads on their way to at most `most` vacancies, and at least one. Each that arrives calls more.
    #[inline]
    pub fn unlock_staffing(self, most: usize) {
        // Waking is slow, so it is shared out as a tree rather than done by one thread.
        const FAN_OUT: usize = 3;
        let shortfall = self.shortfall(self.state.board.vacancies().min(most.max(1)));
        if shortfall > 0 {
            self.call(shortfall.min(FAN_OUT));
        }
    }

    fn call(mut self, shortfall: usize) {
        let (sleep, state) = (self.sleep, &mut *self.state);
        let wakes = shortfall.min(state.asleep);
        let hires = state.hired..sleep.max_workers.min(state.hired + shortfall - wakes);
        state.asleep -= wakes;
        state.woken += wakes;
        state.arriving += hires.len();
        state.hired = hires.end;
        let is_crowded = wakes > 0 && state.asleep == 0 && state.hired == sleep.max_workers;
        let last_woken = state.absent.last().copied().filter(|_| is_crowded);
        drop(self);
        (0..wakes).for_each(|_| sleep.wake.notify_one());
        last_woken.into_iter().for_each(sleep.migrate);
        for _ in hires.filter(|&number| !(sleep.hire)(number)) {
            let state = &mut *sleep.lock().state;
            state.arriving -= 1;
            state.hired -= 1;
        }
    }

    /// Runs `watch` outside the lock, counted as a thread that will look at the board afterwards.
    pub fn watch<T>(mut self, role: Role, watch: impl FnOnce() -> T) -> (Self, T) {
        let sleep = self.sleep;
        self.state.watching[role as usize] += 1;
        self.unlock();
        let seen = watch();
        let mut held = sleep.lock();
        held.state.watching[role as usize] -= 1;
        (held, seen)
    }

    /// Sleeps until woken, unless this worker is needed now.
    pub fn sleep(mut self, name: i32) -> Self {
        if self.shortfall(self.state.board.vacancies()) > 0 {
            return self;
        }
        self.state.asleep += 1;
        self.state.absent.push(name);
        while self.state.woken == 0 {
            self.state = self.sleep.wake.wait(self.state).unwrap_or_else(PoisonError::into_inner);
        }
        self.state.woken -= 1;
        self.state.absent.retain(|&other| other != name);
        self
    }
}

impl<B> Deref for Held<'_, B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.state.board
    }
}

impl<B> DerefMut for Held<'_, B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.state.board
    }
}
