//! Which commands are ordered: by their dependencies, or because the host saw one finish before it enqueued the other.
//!
//! The host's threads count as one, since what orders them among themselves cannot be seen.

use std::sync::Mutex;

use runtime::threads::lock;
use runtime::{Command, Event};
use rustc_hash::{FxHashMap, FxHashSet};

/// Counts from 1, in the order of enqueueing. 0 is no command.
pub type CommandId = u32;

struct Node {
    what: &'static str,
    queue: Option<u64>,
    predecessors: Vec<CommandId>,
    /// Commands of one chain each follow the one before, which answers most questions at once.
    chain: CommandId,
    ends_chain: bool,
    /// It follows whatever the host had seen by this time. For a user event, that is when it was signalled.
    horizon: Option<u64>,
    seen_at: Option<u64>,
    tells_host: bool,
}

#[derive(Default)]
pub struct Order {
    nodes: Vec<Node>,
    /// An event's id is reused once it has gone, so entries are overwritten.
    by_event: FxHashMap<usize, CommandId>,
    time: u64,
}

impl Order {
    fn node(&mut self, id: CommandId) -> &mut Node {
        &mut self.nodes[id as usize - 1]
    }

    fn add(&mut self, event: &Event, what: &'static str, predecessors: Vec<CommandId>) -> CommandId {
        let id = self.nodes.len() as CommandId + 1;
        let tail = predecessors.iter().find(|&&earlier| std::mem::take(&mut self.node(earlier).ends_chain));
        let chain = tail.map_or(id, |&tail| self.node(tail).chain);
        let (queue, horizon) = (event.queue_id(), event.queue_id().map(|_| self.time));
        self.nodes.push(Node {
            what,
            queue,
            predecessors,
            chain,
            ends_chain: true,
            horizon,
            seen_at: None,
            tells_host: false,
        });
        self.by_event.insert(event.id(), id);
        id
    }

    /// A user event is first heard of as a dependency, or when it is signalled.
    fn id_of(&mut self, event: &Event) -> CommandId {
        let is_current = |node: &Node| {
            event.queue_id().is_some() || node.queue.is_none() && node.horizon.is_some() == event.is_finished()
        };
        let known = self.by_event.get(&event.id()).copied().filter(|&id| is_current(&self.nodes[id as usize - 1]));
        known.unwrap_or_else(|| self.add(event, "", Vec::new()))
    }

    pub fn enqueue(&mut self, event: &Event, command: &Command, predecessors: &[Event]) -> CommandId {
        let predecessors = predecessors.iter().map(|earlier| self.id_of(earlier)).collect();
        let what = match command {
            Command::Launch(_) => "a launch",
            Command::Routine(routine) => routine.name,
            Command::Fill { .. } => "a fill",
            Command::Migrate { .. } => "a map",
            _ => "a copy",
        };
        let id = self.add(event, what, predecessors);
        self.node(id).tells_host = matches!(command, Command::Host(_));
        id
    }

    pub fn finish(&mut self, event: &Event) -> CommandId {
        let (id, time) = (self.id_of(event), self.time);
        self.node(id).horizon.get_or_insert(time);
        if self.node(id).tells_host {
            self.host_saw(event);
        }
        id
    }

    pub fn host_saw(&mut self, event: &Event) {
        self.time += 1;
        let (mut work, time) = (vec![self.id_of(event)], self.time);
        while let Some(id) = work.pop() {
            let node = self.node(id);
            if node.seen_at.is_none() {
                node.seen_at = Some(time);
                work.extend(&node.predecessors);
            }
        }
    }

    fn follows(&self, later: CommandId, earlier: CommandId) -> bool {
        let target = &self.nodes[earlier as usize - 1];
        let (mut work, mut visited) = (vec![later], FxHashSet::default());
        while let Some(id) = work.pop() {
            let node = &self.nodes[id as usize - 1];
            if node.chain == target.chain && id >= earlier
                || target.seen_at.zip(node.horizon).is_some_and(|(seen, horizon)| seen <= horizon)
            {
                return true;
            }
            // What the host has seen was enqueued before anything that is still to be explained.
            if node.seen_at.is_none_or(|seen| target.seen_at.is_some_and(|target| target <= seen)) {
                work.extend(node.predecessors.iter().filter(|&&before| visited.insert(before)));
            }
        }
        false
    }

    pub fn describe(&self, id: CommandId) -> String {
        let node = &self.nodes[id as usize - 1];
        format!("{} in queue {}", node.what, node.queue.unwrap_or(0))
    }
}

const RECENT: usize = 64;

/// Answers for one command, remembered.
pub struct Verdicts<'a> {
    order: &'a Mutex<Order>,
    command: CommandId,
    /// Commands that it was lately found to follow, by their low bits.
    recent: [CommandId; RECENT],
    known: FxHashMap<CommandId, bool>,
}

impl<'a> Verdicts<'a> {
    pub fn new(order: &'a Mutex<Order>, command: CommandId) -> Self {
        Self { order, command, recent: [command; RECENT], known: FxHashMap::default() }
    }

    /// Whether the command is known to follow `earlier`, with no search.
    #[inline(always)]
    pub fn is_known_to_follow(&self, earlier: CommandId) -> bool {
        self.recent[earlier as usize % RECENT] == earlier
    }

    pub fn follows(&mut self, earlier: CommandId) -> bool {
        let follows = self.is_known_to_follow(earlier)
            || *self.known.entry(earlier).or_insert_with(|| lock(self.order).follows(self.command, earlier));
        if follows {
            self.recent[earlier as usize % RECENT] = earlier;
        }
        follows
    }
}
