//! How slots leave a spread job, and which of them finishes it.
//!
//! Whoever drops the last reference does. Finishing one launch and listing the next touch dozens of cache lines, so in a
//! series of launches slot 0 *conducts*: it takes each off the board and tries to leave it last, and those lines stay on
//! one core. The others [linger](super::relay).

use std::sync::Arc;

use runtime::now;

use super::board::Class;
use super::relay::{Ending, spin_until};
use super::spread::{Part, Spread};
use super::{Held, Pool};
use crate::tuning::QUANTUM_CHUNKS;

/// What follows a slot's part in a spread job.
#[allow(clippy::large_enum_variant, reason = "it is matched at once")]
pub enum Left {
    /// It was the last to leave, and must finish the job.
    Last(Spread),
    /// It has been posted another.
    For(Arc<Spread>),
    Idle(Held, Ending),
}

impl Pool {
    /// Leaves a spread job after all others, if they soon do and nothing else wants the slot.
    pub(super) fn conduct(&'static self, spread: Arc<Spread>, part: &Part) -> Left {
        let mut board = self.sleep().lock();
        let is_unlisted = board.leave(&spread, part.chunks >= QUANTUM_CHUNKS);
        board.unlock();
        if let Some(ticket) = spread.relayed_as().filter(|_| is_unlisted) {
            let is_over = || Arc::strong_count(&spread) == 1 || self.relay.has_listed_since(ticket);
            spin_until(now() + spread.patience(part), is_over);
        }
        Arc::into_inner(spread).map_or_else(|| Left::Idle(self.sleep().lock(), Ending::Done), Left::Last)
    }

    /// Leaves a spread job. A worker that may linger gives its slot's index, and its turn's class.
    pub(super) fn leave(&'static self, spread: Arc<Spread>, part: &Part, lingerer: Option<(usize, Class)>) -> Left {
        let (mut lingerer, mut board) = (lingerer.filter(|_| !part.left_early).zip(spread.relayed_as()), None);
        // One that found nothing at all would find the same job again, while its conductor is still in a chunk.
        if lingerer.is_none() || part.chunks == 0 || spread.take_unlisting() {
            // If it stays listed, this thread must look at the board again.
            let is_unlisted = board.insert(self.sleep().lock()).leave(&spread, part.chunks >= QUANTUM_CHUNKS);
            lingerer = lingerer.filter(|_| is_unlisted);
        }
        let (nanos, last) = (spread.patience(part), Arc::into_inner(spread));
        board.take_if(|_| last.is_some() || lingerer.is_some()).into_iter().for_each(Held::unlock);
        if let Some(spread) = last {
            return Left::Last(spread);
        }
        let Some(((slot, class), ticket)) = lingerer else {
            return Left::Idle(board.expect("it was kept"), Ending::Done);
        };
        match self.relay.linger(slot, ticket, class.level, nanos) {
            Ok(next) => {
                if self.relay.must_staff(slot) {
                    let board = self.sleep().lock();
                    self.relay.release_slot();
                    board.unlock();
                }
                Left::For(next)
            }
            Err(ending) => {
                let mut board = self.sleep().lock();
                board.recalled -= usize::from(ending == Ending::Recalled);
                Left::Idle(board, ending)
            }
        }
    }
}
