//! Queues made and released as fast as possible. Each gets one launch, which waits for the one on the queue before,
//! and is released without being finished. An operation is making a queue and enqueueing that launch.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use super::{LOG_QUEUES, LOG_STAGES, Tally, Trial, in_parallel};
use crate::cl::{Event, Queue};
use crate::{Fault, Result, lock};

/// How many bursts a thread makes, and the queues in each.
type Plan = (usize, usize);

/// Where a thread shows its newest queue, without keeping it alive.
type Newest = Mutex<Weak<(Queue, Arc<Event>)>>;

fn pyramid_plans(scale: usize) -> [Plan; 3] {
    [(scale, 100), (10 * scale, 10), (100 * scale, 1)]
}

pub fn serial(trial: &Trial) -> Result {
    churn(trial, 0, (10, 10), &Newest::default())
}

pub fn serial_pyramid(trial: &Trial) -> Result {
    let mut plans = pyramid_plans(10).into_iter().enumerate();
    plans.try_for_each(|(thread, plan)| in_parallel(1, |_| churn(trial, thread, plan, &Newest::default())))
}

pub fn pyramid(trial: &Trial, scale: usize) -> Result {
    against_a_synchroniser(trial, pyramid_plans(scale))
}

pub fn near_zero(trial: &Trial) -> Result {
    against_a_synchroniser(trial, [(1000, 1); 2])
}

fn against_a_synchroniser<const THREADS: usize>(trial: &Trial, plans: [Plan; THREADS]) -> Result {
    let (newest, churning) = (plans.map(|_| Newest::default()), AtomicUsize::new(THREADS));
    in_parallel(THREADS + 1, |thread| {
        let Some(&plan) = plans.get(thread) else { return synchronise(&newest, &churning) };
        let outcome = churn(trial, thread, plan, &newest[thread]);
        churning.fetch_sub(1, Relaxed);
        outcome
    })
}

fn churn(trial: &Trial, thread: usize, (bursts, size): Plan, newest: &Newest) -> Result {
    let (stage, device) = (&trial.rig.stage, trial.rig.device);
    let mut tally = Tally::new(stage, 64, trial.random(thread))?;
    let mut last: Option<Arc<Event>> = None;
    for burst in 0..bursts {
        trial.log(LOG_STAGES, format_args!("thread {thread}, burst {burst}: making and releasing {size} queues"));
        let mut queues = Vec::new();
        for index in 0..size {
            trial.log(LOG_QUEUES, format_args!("  thread {thread}, queue {burst}.{index}: making"));
            let made = trial.meter.time(|| -> Result<_> {
                let queue = stage.context.queue(device)?;
                let event = Arc::new(tally.advance(&queue, last.as_deref())?);
                Ok(Arc::new((queue, event)))
            })?;
            last = Some(made.1.clone());
            *lock(newest) = Arc::downgrade(&made);
            queues.push(made);
        }
        for (index, queue) in queues.into_iter().enumerate() {
            trial.log(LOG_QUEUES, format_args!("  thread {thread}, queue {burst}.{index}: releasing"));
            drop(queue);
        }
    }
    tally.check(format_args!("after bursts of {size} queues"), &stage.context.queue(device)?, last.as_deref())
}

/// OpenCL cannot synchronise a whole device, so this finishes whichever queues exist, while their owners release them.
fn synchronise(newest: &[Newest], churning: &AtomicUsize) -> Result {
    while churning.load(Relaxed) > 0 {
        for made in newest.iter().filter_map(|it| lock(it).upgrade()) {
            let (queue, event) = &*made;
            queue.finish()?;
            if !event.is_complete()? {
                return Err(Fault::Wrong("clFinish returned, and the queue's launch is not complete".into()));
            }
        }
        std::thread::yield_now();
    }
    Ok(())
}
