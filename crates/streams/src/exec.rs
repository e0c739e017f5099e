//! An instantiated graph.
//!
//! It launches as one recording of the runtime, whose independent branches run at the same time. A graph that records
//! or waits for events must meet them as they are at each launch, so its nodes go to the stream one by one instead.
//! Launches of one instance run in order, whatever their streams.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use runtime::lock::Ranked;
use runtime::{Command, Event, Queue, Recording, StepId};

use crate::error::{Result, valid};
use crate::graph::{Child, Graph, Key, Steps, Work};
use crate::handle::Table;
use crate::ownership::Uses;
use crate::rank;
use crate::stream::{Stream, Trusted};

pub type SharedExec = Arc<Ranked<Exec, { rank::EXEC }>>;

pub static EXECS: Table<SharedExec> = Table::new();

pub struct Exec {
    steps: Steps,
    disabled: BTreeSet<Key>,
    /// Made at the first launch after a change.
    plan: Option<Plan>,
    /// Whether a launch first frees what the last one left allocated.
    frees_on_launch: bool,
    last_launch: Option<Event>,
}

/// Why a graph cannot update an instance, with its node that is at fault.
pub enum Mismatch {
    Count,
    Type(Key),
    Edges(Key),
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
        let after: Vec<Event> = after.filter(|event| event.queue_id() != Some(stream.queue.id())).collect();
        let end = match &self.route {
            // SAFETY: every command that was recorded is trusted.
            Route::Replay(it) => unsafe { stream.replay(it, &after) },
            Route::OneByOne(steps) => (stream.mark(&after, Queue::barrier))
                .and_then(|_| stream.start_each(steps))
                .and_then(|()| stream.mark(&[], Queue::marker)),
        };
        if !self.memory.is_empty() {
            // Kernels hold bare addresses, and the graph may be changed or destroyed while they run.
            stream.enqueue(Trusted::keep_alive(self.memory.clone()), None)?;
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
            after.extend(record(&child.graph().snapshot(), &after, recording)?);
            Command::Marker
        } else {
            step.work.command()?
        };
        ids.insert(key, recording.add(command, &after).ok()?);
    }
    Some(ids.into_values().collect())
}

impl Exec {
    /// Returns its handle.
    pub fn instantiate(graph: &Graph, frees_on_launch: bool) -> Result<usize> {
        let steps = graph.snapshot().detached();
        steps.in_order()?;
        let exec = Self { steps, disabled: BTreeSet::new(), plan: None, frees_on_launch, last_launch: None };
        Ok(EXECS.insert(Arc::new(Ranked::new(exec))))
    }

    pub fn set(&mut self, key: Key, work: Work) -> Result {
        self.plan = None;
        self.steps.get(key)?.replace(work)
    }

    pub fn is_enabled(&mut self, key: Key) -> Result<bool> {
        valid(matches!(self.steps.get(key)?.work, Work::Kernel(..) | Work::Routine(_) | Work::Transfer(..)))?;
        Ok(!self.disabled.contains(&key))
    }

    pub fn set_enabled(&mut self, key: Key, enabled: bool) -> Result {
        self.is_enabled(key)?;
        self.plan = None;
        _ = if enabled { self.disabled.remove(&key) } else { self.disabled.insert(key) };
        Ok(())
    }

    /// Takes the work of a graph of the same shape, pairing nodes in the order of their making. On failure, nothing
    /// changes.
    pub fn update(&mut self, graph: &Graph) -> Result<(), Mismatch> {
        let new = graph.snapshot().detached();
        if new.0.len() != self.steps.0.len() {
            return Err(Mismatch::Count);
        }
        let paired: BTreeMap<Key, Key> = new.0.keys().copied().zip(self.steps.0.keys().copied()).collect();
        for ((&key, step), old) in new.0.iter().zip(self.steps.0.values()) {
            if !step.work.has_type_of(&old.work) {
                return Err(Mismatch::Type(key));
            }
            let after: BTreeSet<Key> = step.after.iter().map(|earlier| paired[earlier]).collect();
            if after != old.after.iter().copied().collect() {
                return Err(Mismatch::Edges(key));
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
            return stream.submit(Work::Child(Child::of(self.enabled_steps().detached())));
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
