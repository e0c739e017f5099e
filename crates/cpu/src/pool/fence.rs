//! How `cpu-discrete` orders its own work: it holds each task until the fences before it have passed.

use std::sync::{Arc, Mutex};

use runtime::threads::lock;
use runtime::{Fence, Task};
use smallvec::SmallVec;

use super::{Job, Pool};

/// One task's fence: the jobs that wait for it, until it has passed.
pub struct Gate(Mutex<Option<SmallVec<[Arc<Held>; 1]>>>);

/// A job with a reference from each gate that it waits for. Whoever drops the last one submits it.
struct Held(Job);

impl Gate {
    pub fn submit(pool: &'static Pool, task: Task, waits: &[Fence]) -> Fence {
        let gate = Arc::new(Self(Mutex::new(Some(SmallVec::new()))));
        let held = Arc::new(Held(Job { task, gate: Some(gate.clone()) }));
        for earlier in waits.iter().filter_map(|fence| fence.downcast_ref::<Self>()) {
            if let Some(waiting) = lock(&earlier.0).as_mut() {
                waiting.push(held.clone());
            }
        }
        Self::release(pool, held);
        gate
    }

    pub fn pass(&self, pool: &'static Pool) {
        let waiting = lock(&self.0).take();
        waiting.into_iter().flatten().for_each(|held| Self::release(pool, held));
    }

    fn release(pool: &'static Pool, held: Arc<Held>) {
        if let Some(Held(job)) = Arc::into_inner(held) {
            pool.submit(job);
        }
    }
}
