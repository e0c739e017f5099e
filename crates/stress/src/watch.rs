//! Which call each thread is in. A hang is judged call by call, since other threads may go on making progress.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use crate::lock;

type Slot = Mutex<Option<(&'static str, Instant)>>;

static THREADS: Mutex<Vec<Weak<Slot>>> = Mutex::new(Vec::new());

thread_local!(static CURRENT: Arc<Slot> = {
    let (slot, mut threads) = (Arc::default(), lock(&THREADS));
    threads.retain(|thread| thread.strong_count() > 0);
    threads.push(Arc::downgrade(&slot));
    slot
});

pub fn during<T>(call: &'static str, body: impl FnOnce() -> T) -> T {
    CURRENT.with(|slot| {
        *lock(slot) = Some((call, Instant::now()));
        let answer = body();
        *lock(slot) = None;
        answer
    })
}

/// If a call has passed the time-out, a sentence that names it, and the calls that other threads are in.
pub fn stuck_calls(timeout: Duration) -> Option<String> {
    let mut calls: Vec<_> = lock(&THREADS).iter().filter_map(|thread| *lock(&*thread.upgrade()?)).collect();
    calls.sort_by_key(|&(_, since)| since);
    let ((oldest, _), others) = calls.split_first().filter(|((_, since), _)| since.elapsed() > timeout)?;
    let others: Vec<_> = others.iter().map(|&(call, _)| call).collect();
    let others =
        if others.is_empty() { String::new() } else { format!("; other threads are in {}", others.join(", ")) };
    Some(format!("{oldest} did not return in {timeout:?}{others}"))
}
