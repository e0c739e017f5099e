//! The GPU's times on the host's clock.
//!
//! CUDA gives only the time between two events, as a float. So one event, the anchor, is recorded in an idle stream
//! and watched from the host, and it is renewed before the float's precision or the clocks' drift can show.

use runtime::{Priority, now};

use crate::context::{Context, Current, Mark};
use crate::driver::{Handle, Status};
use crate::tuning::{ANCHOR_LIFE_NANOS, ANCHOR_PATIENCE_NANOS};

#[derive(Default)]
pub struct Clock {
    stream: Option<Handle>,
    anchor: Option<(Mark, u64)>,
    renewed_at: u64,
}

impl Clock {
    /// When two timed marks were passed.
    pub fn times(&mut self, context: &'static Context, start: &Mark, end: &Mark) -> Option<(u64, u64)> {
        let current = context.enter().ok()?;
        if self.anchor.is_none() || now() - self.renewed_at > ANCHOR_LIFE_NANOS {
            self.renewed_at = now();
            self.anchor = self.new_anchor(&current).or(self.anchor.take());
        }
        let nanos = |from: &Mark, to: &Mark| {
            let mut milliseconds = 0.0;
            let status = (current.elapsed)(&mut milliseconds, from.event, to.event);
            (status == Status::SUCCESS).then(|| (f64::from(milliseconds) * 1e6) as i64)
        };
        let (anchor, anchor_time) = self.anchor.as_ref()?;
        let started = anchor_time.saturating_add_signed(nanos(anchor, start)?);
        Some((started, started.saturating_add_signed(nanos(start, end)?)))
    }

    fn new_anchor(&mut self, current: &Current) -> Option<(Mark, u64)> {
        self.stream = self.stream.or_else(|| current.stream(Priority::High).ok());
        let (mark, start) = (current.mark(self.stream?, true).ok()?, now());
        while !current.has_passed((current.query_event)(mark.event)).ok()? {
            if now() - start > ANCHOR_PATIENCE_NANOS {
                return None;
            }
        }
        Some((mark, now()))
    }
}
