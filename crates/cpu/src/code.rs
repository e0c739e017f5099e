//! A variant of a kernel, as the CPU device holds it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use runtime::Result;
use runtime::variants::NewCode;

use crate::contention::Contention;
use crate::library::EntryPoint;
use crate::tuner::Tuner;

pub struct KernelCode {
    pub untuned: EntryPoint,
    /// For code of one group size that could be faster.
    pub tuner: Option<Arc<Tuner>>,
    /// Nanoseconds for each item.
    pub pace: Pace,
    /// Whether it has a loop that may wait for another group.
    pub waits: bool,
    pub is_ordered: bool,
    /// If its stores may pass the caches, the bytes that an item moves.
    pub streamed_bytes: Option<u32>,
    /// For code whose groups may write to the same cache lines.
    pub contention: Option<Contention>,
}

impl KernelCode {
    pub fn load(new: &NewCode) -> Result<Self> {
        Ok(Self {
            untuned: EntryPoint::open(new.generated)?,
            tuner: Tuner::new(new),
            pace: Pace::default(),
            waits: new.generated.code.waits,
            is_ordered: new.generated.code.is_ordered,
            streamed_bytes: new.generated.code.streamed_bytes,
            contention: new.generated.code.may_contend.then(Contention::default),
        })
    }
}

/// A measured time for each item of a kernel.
#[derive(Default)]
pub struct Pace(AtomicU32);

impl Pace {
    pub fn get(&self) -> Option<f32> {
        Some(f32::from_bits(self.0.load(Relaxed))).filter(|&nanos| nanos > 0.0)
    }

    /// Small changes are dropped, so that the line stays shared among the threads that read it.
    pub fn set(&self, nanos: f32) {
        if self.get().is_none_or(|old| !(old * 0.75..old * 1.33).contains(&nanos)) {
            self.0.store(nanos.max(f32::MIN_POSITIVE).to_bits(), Relaxed);
        }
    }
}
