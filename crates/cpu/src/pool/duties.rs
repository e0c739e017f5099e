//! What a slot must mind besides the spread job that it is at work on.

use std::sync::atomic::Ordering::Relaxed;

use super::Pool;
use super::relief::Polling;
use super::spread::Spread;
use crate::tuning::QUANTUM_CHUNKS;

pub struct Duties<'a> {
    pub pool: &'static Pool,
    pub spread: &'a Spread,
    pub polling: Option<Polling>,
    pub is_spare: bool,
}

impl Duties<'_> {
    /// After so many chunks.
    pub fn should_leave(&self, chunks: u32) -> bool {
        self.polling.iter().for_each(Polling::note_progress);
        let (hints, has_had_its_turn) = (&self.pool.hints, chunks >= QUANTUM_CHUNKS);
        if self.is_spare {
            // What outranks a spare's work may be the very kernel that is stuck.
            return has_had_its_turn;
        }
        hints.top_level.load(Relaxed) > self.spread.job.class().level
            || (has_had_its_turn && hints.entries.load(Relaxed) > 1)
    }

    /// Whether other work has been listed since the job was, so that the slot must not wait for the next leg.
    pub fn has_other_work(&self) -> bool {
        self.spread.relayed_as().is_none_or(|ticket| self.pool.relay.has_listed_since(ticket))
    }
}
