//! An instantiated graph.
//!
//! It launches as one recording of the runtime, whose independent branches run at the same time. A graph that records
//! or waits for events must meet them as they are at each launch, so its nodes go to the stream one by one instead.
//! Launches of one instance run in order, whatever their streams.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use runtime::{Command, Event, Queue, Recording, StepId};

use super::memory::Uses;
use super::{Child, Key, Steps};
use crate::error::Result;
use crate::handle::{Table, from_handle};
use crate::stream::Stream;
use crate::sys::*;
use crate::work::Work;

pub type SharedExec = Arc<Mutex<Exec>>;

pub static EXECS: Table<SharedExec> = Table::new();
from_handle!(SharedExec, EXECS, hipErrorInvalidValue, hipGraphExec_t);

pub struct Exec {
    steps: Steps,
    disabled: BTreeSet<Key>,
    /// Made at the first launch after a change.
    plan: Option<Plan>,
    /// Whether a launch first frees what the last one left allocated.
    frees_on_launch: bool,
    last_launch: Option<Event>,
}

struct Plan {
    route: Route,
    memory: Arc<Uses>,
}

impl Plan {
    fn new(steps: Steps) -> Self {
        let (mut recording, mut memory) = (Recording::default(), Uses::default());
        memory.add(&steps);
        let is_plain = record(&steps, &[], &mut recording).is_some();
        Self { route: if is_plain { Route::Replay(recording) } else { Route::OneByOne(steps) }, memory: memory.into() }
    }

    /// Returns the end of the launch.
    fn start(&self, stream: &Arc<Stream>, after: impl Iterator<Item = Event>) -> Result<Event> {
        // The stream's own order covers the rest, and does not pass an earlier launch's failure on.
        let after = after.filter(|event| event.queue_id() != Some(stream.queue.id()));
        let end = match &self.route {
            // SAFETY: HIP makes its caller answer for the memory that a graph's nodes name, until they have finished.
            Route::Replay(it) => stream.place(after, |queue, waits| unsafe { queue.replay(it, waits) }),
            Route::OneByOne(steps) => (stream.place(after, Queue::barrier))
                .and_then(|_| steps.start_one_by_one(stream))
                .and_then(|()| stream.place(None, Queue::marker)),
        };
        if !self.memory.is_empty() {
            // Kernels hold bare addresses, and the graph may be changed or destroyed while they run.
            stream.enqueue(Command::keep_alive(self.memory.clone()), None)?;
        }
        end
    }
}

enum Route {
    Replay(Recording),
    OneByOne(Steps),
}

/// Adds `steps` after `entry`, and returns those that it added. `None` if some node is not a plain command.
fn record(steps: &Steps, entry: &[StepId], recording: &mut Recording) -> Option<Vec<StepId>> {
    let mut ids = BTreeMap::new();
    for (key, step) in steps.in_order().ok()? {
        let mut after: Vec<StepId> = step.after.iter().map(|earlier| ids[earlier]).collect();
        if after.is_empty() {
            after.extend(entry);
        }
        let command = if let Work::Child(child) = &step.work {
            after.extend(record(&child.steps(), &after, recording)?);
            Command::Marker
        } else {
            step.work.command()?
        };
        ids.insert(key, recording.add(command, &after).ok()?);
    }
    Some(ids.into_values().collect())
}

impl Exec {
    pub fn new(steps: Steps, frees_on_launch: bool) -> Result<Self> {
        steps.in_order()?;
        Ok(Self { steps, disabled: BTreeSet::new(), plan: None, frees_on_launch, last_launch: None })
    }

    pub fn set(&mut self, key: Key, work: Work) -> Result {
        self.plan = None;
        self.steps.get(key)?.replace(work)
    }

    pub fn is_enabled(&mut self, key: Key) -> Result<bool> {
        match self.steps.get(key)?.work {
            Work::Kernel { .. } | Work::Copy(..) | Work::Fill(..) => Ok(!self.disabled.contains(&key)),
            _ => Err(hipErrorInvalidValue),
        }
    }

    pub fn set_enabled(&mut self, key: Key, enabled: bool) -> Result {
        self.is_enabled(key)?;
        self.plan = None;
        _ = if enabled { self.disabled.remove(&key) } else { self.disabled.insert(key) };
        Ok(())
    }

    /// Takes the work of a graph of the same shape, pairing nodes in the order of their making. On failure, nothing
    /// changes, and the error names the node of `new` at fault if one is.
    pub fn update(&mut self, new: Steps) -> Result<(), (hipGraphExecUpdateResult, Option<Key>)> {
        if new.0.len() != self.steps.0.len() {
            return Err((hipGraphExecUpdateErrorTopologyChanged, None));
        }
        let paired: BTreeMap<Key, Key> = new.0.keys().copied().zip(self.steps.0.keys().copied()).collect();
        for ((&key, step), old) in new.0.iter().zip(self.steps.0.values()) {
            if step.work.node_type() != old.work.node_type() {
                return Err((hipGraphExecUpdateErrorNodeTypeChanged, Some(key)));
            }
            let after: BTreeSet<Key> = step.after.iter().map(|earlier| paired[earlier]).collect();
            if after != old.after.iter().copied().collect() {
                return Err((hipGraphExecUpdateErrorTopologyChanged, Some(key)));
            }
        }
        self.plan = None;
        self.steps.0.values_mut().zip(new.0.into_values()).for_each(|(old, step)| old.work = step.work);
        Ok(())
    }

    fn enabled_steps(&self) -> Steps {
        let mut steps = self.steps.clone();
        for (_, step) in steps.0.iter_mut().filter(|(key, _)| self.disabled.contains(key)) {
            step.work = Work::Empty;
        }
        steps
    }

    pub fn launch(&mut self, stream: &Arc<Stream>) -> Result {
        if stream.is_capturing() {
            return stream.submit(Work::Child(Child::of(self.enabled_steps().deep_copy())));
        }
        let plan = self.plan.take().unwrap_or_else(|| Plan::new(self.enabled_steps()));
        let plan = self.plan.insert(plan);
        plan.memory.check(self.frees_on_launch)?;
        let end = plan.start(stream, self.last_launch.iter().cloned().chain(plan.memory.last_uses()))?;
        plan.memory.commit(&end);
        self.last_launch = Some(end);
        Ok(())
    }
}
