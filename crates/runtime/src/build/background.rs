//! Threads that wait for the compiler on nobody's time. Each purpose has a bounded number, so none holds up another.
//! Nothing waits for them at exit: a compiler whose host has gone drops its work.

use crate::threads::Runners;
use crate::tuning;

#[derive(Clone, Copy)]
pub enum Purpose {
    /// A launch is waiting.
    Need,
    /// A launch will probably come.
    Speculation,
    /// Better code for a hot kernel.
    Tuning,
}

/// Runs `job` after those handed over before it for the same purpose. If the system gives no thread it runs here, so
/// the caller must hold no lock that it takes.
pub fn start(purpose: Purpose, job: impl FnOnce() + Send + 'static) {
    static RUNNERS: [Runners; 3] = [
        Runners::new("lanewise-build", tuning::needed_builds),
        Runners::new("lanewise-early", tuning::speculative_builds),
        Runners::new("lanewise-tune", tuning::tuning_builds),
    ];
    RUNNERS[purpose as usize].run(Box::new(job));
}
