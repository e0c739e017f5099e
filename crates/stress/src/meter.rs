//! Latencies, in a histogram of fixed size, so that a long run's memory shows only the driver's growth.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// Buckets for each doubling, which puts a figure within 3% of the truth.
const STEPS: f64 = 16.0;

pub struct Meter {
    buckets: [AtomicU64; 48 * STEPS as usize],
}

impl Meter {
    pub fn new() -> Self {
        Self { buckets: std::array::from_fn(|_| 0.into()) }
    }

    /// Counts `operation`, if it succeeds.
    pub fn time<T, E>(&self, operation: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let start = Instant::now();
        operation().inspect(|_| self.add(start.elapsed().as_nanos() as f64))
    }

    fn add(&self, nanos: f64) {
        self.buckets[((nanos.log2() * STEPS).round() as usize).min(self.buckets.len() - 1)].fetch_add(1, Relaxed);
    }

    pub fn count(&self) -> u64 {
        self.buckets.iter().map(|bucket| bucket.load(Relaxed)).sum()
    }

    /// The microseconds within which this share of the operations finished.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let (wanted, mut seen) = ((self.count() as f64 * share).max(1.0), 0);
        let bucket = self.buckets.iter().position(|bucket| {
            seen += bucket.load(Relaxed);
            seen as f64 >= wanted
        })?;
        Some((bucket as f64 / STEPS).exp2().round() / 1e3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_within_three_percent() {
        let meter = Meter::new();
        assert_eq!(meter.quantile(0.5), None);
        (1..=1000).for_each(|micros| meter.add(f64::from(micros) * 1e3));
        for share in [0.5, 0.99, 1.0] {
            assert!((meter.quantile(share).unwrap() / (share * 1000.0) - 1.0).abs() < 0.03);
        }
    }
}
