//! Turns for threads that would replay their journals over the same memory, and so make each other's exchanges fail.
//!
//! Results never depend on them. A thread that has its turn waits for nothing.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, PoisonError};

/// About 50 µs, which is several short replays. A thread that takes longer may have lost its CPU.
const SPINS: u32 = 2000;

struct Turn {
    addresses: Range<usize>,
    is_over: AtomicBool,
}

static TURNS: Mutex<Vec<Arc<Turn>>> = Mutex::new(Vec::new());

pub struct Claim(Arc<Turn>);

impl Claim {
    /// Waits until the earlier claims to any of these have been dropped.
    pub fn new(addresses: Range<usize>) -> Self {
        let overlaps =
            |other: &&Arc<Turn>| other.addresses.start < addresses.end && addresses.start < other.addresses.end;
        let own = Arc::new(Turn { addresses: addresses.clone(), is_over: false.into() });
        let mut turns = TURNS.lock().unwrap_or_else(PoisonError::into_inner);
        turns.retain(|turn| !turn.is_over.load(Acquire));
        let earlier: Vec<Arc<Turn>> = turns.iter().filter(overlaps).cloned().collect();
        turns.push(own.clone());
        drop(turns);
        for turn in earlier {
            for tries in (0..).take_while(|_: &u64| !turn.is_over.load(Acquire)) {
                if tries < SPINS.into() { std::hint::spin_loop() } else { std::thread::yield_now() }
            }
        }
        Self(own)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.is_over.store(true, Release);
    }
}
