//! Whether a kernel is faster on one slot than on many, as it is when they keep taking cache lines from each other.
//!
//! Now and then a launch runs alone, against the pace of the latest shared ones. If it falls behind, it is shared after
//! all. If it wins, the next ones run alone too, and a few shared ones keep the pace to beat up to date. Either kind of
//! trial comes only after many times its cost, and more seldom each time that it changes nothing.

use std::sync::Mutex;

use runtime::threads::lock;

use crate::tuning::{ALONE_PATIENCE, LONE_MARGIN, LONE_SLACK, SHARED_PATIENCE, WIDENING_NANOS};

#[derive(Default)]
pub struct Contention(Mutex<State>);

#[derive(Default)]
struct State {
    /// Nanoseconds on the clock for each item, in the latest shared launches. The least counts, since their work may differ.
    shared: [f32; 3],
    is_alone: bool,
    /// The time on the clock since the last trial.
    spent: f32,
    /// How often the patience with sharing, and that with running alone, have doubled.
    doublings: [u8; 2],
}

/// The time that a launch which runs alone must beat.
#[derive(Clone, Copy)]
pub struct Deadline(f32);

impl Deadline {
    /// How far it may fall behind, since its first groups may be its longest, and their data is in other caches.
    fn slack(self) -> f32 {
        (LONE_SLACK * self.0).max(WIDENING_NANOS as f32)
    }

    /// `done` is the share of the launch that has taken so long.
    pub fn is_out_of_reach(self, done: f32, nanos: u64) -> bool {
        nanos as f32 > done * self.0 + self.slack()
    }
}

impl Contention {
    /// If a launch is to run alone. A trial cannot end before the first of its groups, which is expected to take so long.
    pub fn plan(&self, items: u64, group_nanos: f32) -> Option<Deadline> {
        let state = lock(&self.0);
        let deadline = Deadline(LONE_MARGIN * state.shared.into_iter().fold(f32::MAX, f32::min) * items as f32);
        let (cost, [least, _]) = match state.is_alone {
            true => (deadline.0, ALONE_PATIENCE),
            false => (deadline.slack().max(group_nanos), SHARED_PATIENCE),
        };
        let is_due = state.spent >= cost * (least << state.doublings[usize::from(state.is_alone)]) as f32;
        (deadline.0 > 0.0 && is_due != state.is_alone).then_some(deadline)
    }

    /// Notes the time on the clock of a launch that began as planned, and whether it was shared in the end.
    pub fn record(&self, plan: Option<Deadline>, was_shared: bool, items: u64, nanos: u64) {
        let (mut state, nanos) = (lock(&self.0), nanos as f32);
        let doubled = |count: u8, [least, most]: [u32; 2]| count + u8::from(least << count < most);
        let [sharing, alone] = state.doublings;
        state.spent += nanos;
        match plan {
            None => {
                state.shared = [nanos / items as f32, state.shared[0], state.shared[1]];
                if state.is_alone {
                    (state.spent, state.doublings) = (0.0, [sharing.saturating_sub(1), doubled(alone, ALONE_PATIENCE)]);
                }
            }
            Some(Deadline(deadline)) if was_shared || nanos > deadline => {
                (state.is_alone, state.spent, state.doublings) = (false, 0.0, [doubled(sharing, SHARED_PATIENCE), 0]);
            }
            Some(_) if !state.is_alone => (state.is_alone, state.spent) = (true, nanos),
            Some(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time of 2,000 launches over the least possible, if each takes these milliseconds alone and shared.
    fn slowdown(times: impl Fn(u32) -> [f32; 2]) -> f32 {
        let (contention, mut total, mut best) = (Contention::default(), 0.0, 0.0);
        for [alone, shared] in (0..2000).map(|launch| times(launch).map(|millis| millis * 1e6)) {
            let plan = contention.plan(1000, alone / 100.0);
            let mut parts = (1..100).map(|part| part as f32 / 100.0);
            let given_up = plan.and_then(|it| parts.find(|done| it.is_out_of_reach(*done, (done * alone) as u64)));
            let done = given_up.unwrap_or(f32::from(plan.is_some()));
            let nanos = done * alone + (1.0 - done) * shared;
            contention.record(plan, done < 1.0, 1000, nanos as u64);
            (total, best) = (total + nanos, best + alone.min(shared));
        }
        total / best
    }

    #[test]
    fn a_contended_kernel_runs_alone() {
        assert!(slowdown(|_| [1.0, 5.0]) < 1.05);
    }

    #[test]
    fn a_kernel_that_scales_loses_little_to_trials() {
        assert!(slowdown(|_| [16.0, 1.0]) < 1.01);
    }

    #[test]
    fn light_launches_do_not_make_the_heavy_ones_run_alone() {
        let frontier = |launch: u32| [0.01, 0.1, 1.0, 30.0, 10.0, 3.0, 0.1, 0.01][launch as usize % 8];
        assert!(slowdown(|launch| [16.0 * frontier(launch), frontier(launch)]) < 1.02);
    }

    #[test]
    fn the_choice_follows_the_data() {
        assert!(slowdown(|launch| if launch < 1000 { [1.0, 5.0] } else { [1.0, 0.1] }) < 1.3);
        assert!(slowdown(|launch| if launch < 1000 { [1.0, 0.1] } else { [1.0, 5.0] }) < 1.3);
    }
}
