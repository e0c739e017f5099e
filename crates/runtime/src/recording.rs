//! Commands and their dependencies, kept to be run many times by [`Queue::replay`](crate::Queue::replay).

use std::collections::BTreeSet;

use crate::{Command, Error, Result};

/// A step's place in its recording, counted from 0 in the order of adding.
pub type StepId = usize;

#[derive(Clone, Default)]
pub struct Recording {
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Step {
    command: Command,
    after: Vec<StepId>,
}

/// What waits for a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sequel {
    None,
    /// One step, which waits for no other, as in a queue.
    Next,
    Other,
}

impl Recording {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn add(&mut self, command: Command, after: &[StepId]) -> Result<StepId> {
        after.iter().try_for_each(|&step| self.step(step).map(drop))?;
        self.steps.push(Step { command, after: after.to_vec() });
        Ok(self.steps.len() - 1)
    }

    /// Makes `later` wait for `earlier`, whichever was added first. A circle shows at [`Recording::in_order`].
    pub fn add_dependency(&mut self, earlier: StepId, later: StepId) -> Result<()> {
        self.step(earlier).and(self.step(later))?;
        self.steps[later].after.push(earlier);
        Ok(())
    }

    fn step(&self, step: StepId) -> Result<&Step> {
        self.steps.get(step).ok_or(Error::NoSuchStep { step })
    }

    pub fn command(&self, step: StepId) -> Result<&Command> {
        Ok(&self.step(step)?.command)
    }

    /// Changes what a step does in later replays.
    pub fn replace(&mut self, step: StepId, command: Command) -> Result<()> {
        self.step(step)?;
        self.steps[step].command = command;
        Ok(())
    }

    pub fn dependencies(&self, step: StepId) -> Result<&[StepId]> {
        Ok(&self.step(step)?.after)
    }

    /// By step.
    pub(crate) fn sequels(&self) -> Vec<Sequel> {
        let mut sequels = vec![Sequel::None; self.steps.len()];
        for Step { after, .. } in &self.steps {
            for &earlier in after {
                let is_only = sequels[earlier] == Sequel::None && after.len() == 1;
                sequels[earlier] = if is_only { Sequel::Next } else { Sequel::Other };
            }
        }
        sequels
    }

    /// Every step, each after those that it waits for.
    pub fn in_order(&self) -> Result<Vec<StepId>> {
        topological_order(self.steps.len(), |step| self.steps[step].after.iter().copied())
    }
}

/// The numbers below `count`, each after those that it waits for, and otherwise the lowest first.
pub fn topological_order<I: Iterator<Item = usize>>(count: usize, waits: impl Fn(usize) -> I) -> Result<Vec<usize>> {
    if (0..count).all(|node| waits(node).all(|earlier| earlier < node)) {
        return Ok((0..count).collect());
    }
    let mut unmet: Vec<_> = (0..count).map(|node| waits(node).count()).collect();
    let mut dependants = vec![Vec::new(); count];
    (0..count).for_each(|node| waits(node).for_each(|earlier| dependants[earlier].push(node)));
    let mut ready: BTreeSet<_> = (0..count).filter(|&node| unmet[node] == 0).collect();
    let mut order = Vec::new();
    while let Some(node) = ready.pop_first() {
        order.push(node);
        for &later in &dependants[node] {
            unmet[later] -= 1;
            ready.extend((unmet[later] == 0).then_some(later));
        }
    }
    if order.len() == count { Ok(order) } else { Err(Error::Cycle) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forks_and_joins_are_told_from_plain_links() {
        let mut recording = Recording::default();
        for after in [&[][..], &[0], &[1], &[1], &[2, 3]] {
            recording.add(Command::Marker, after).unwrap();
        }
        assert_eq!(recording.sequels(), [Sequel::Next, Sequel::Other, Sequel::Other, Sequel::Other, Sequel::None]);
    }

    #[test]
    fn late_dependencies_reorder_steps_and_circles_are_refused() {
        let mut recording = Recording::default();
        let a = recording.add(Command::Marker, &[]).unwrap();
        let b = recording.add(Command::Marker, &[a]).unwrap();
        let c = recording.add(Command::Marker, &[]).unwrap();
        recording.add_dependency(c, a).unwrap();
        assert_eq!(recording.in_order(), Ok(vec![c, a, b]));
        recording.add_dependency(b, c).unwrap();
        assert_eq!(recording.in_order(), Err(Error::Cycle));
        assert_eq!(recording.add(Command::Marker, &[9]), Err(Error::NoSuchStep { step: 9 }));
    }
}
