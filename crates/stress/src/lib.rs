//! `lanewise stress`: scenarios that make queues, threads and devices collide, for any OpenCL driver.
//!
//! It knows nothing of Lanewise's insides, and trusts nothing of the driver's. All calls to the driver are made on
//! other threads, and the main one only watches them, so that it can name a call that never returns and still report.

mod cl;
mod meter;
mod options;
mod report;
mod rig;
mod scenarios;
mod selection;
mod watch;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use options::Options;
use report::{Report, Status};
use rig::Rig;
use scenarios::Trial;
pub use selection::Selection;

/// The exit status when the options or the machine allow no run, as for any bad command line.
const CANNOT_RUN: u8 = 2;

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("{call} returned {code}")]
    Call { call: &'static str, code: i32 },
    #[error("{0}")]
    Wrong(String),
    /// The driver lacks something optional, or the options ask for what it does not have.
    #[error("{0}")]
    Unavailable(String),
}

type Result<T = ()> = std::result::Result<T, Fault>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs the scenarios and prints the report. After a hang it ends the process.
pub fn run(Selection { tests, options }: &Selection) -> ExitCode {
    let seed = options.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let report = Report::new(*tests, seed);
    let (sender, ended) = mpsc::channel();
    let outcome = std::thread::scope(|scope| {
        let report = &report;
        scope.spawn(move || sender.send(run_rounds(options, report)));
        supervise(options, report, &ended)
    });
    match outcome {
        Err(Fault::Unavailable(advice)) => {
            eprintln!("lanewise stress: {advice}");
            return CANNOT_RUN.into();
        }
        Err(fault) => report.fail_current(Status::Failed, fault.to_string()),
        Ok(()) => {}
    }
    if report.print(options.json).is_ok() && report.has_passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run_rounds(options: &Options, report: &Report) -> Result {
    let rig = Rig::new(options)?;
    report.begin(&rig);
    let start = Instant::now();
    let is_due =
        |round: &u64| options.duration.map_or(*round < options.iterations, |it| *round == 0 || start.elapsed() < it);
    for round in (0..).take_while(is_due) {
        let mut rows = report.rows().filter(|row| row.can_run()).peekable();
        if rows.peek().is_none() {
            break;
        }
        for row in rows {
            // A scenario draws the same numbers whichever others run.
            let seed = fastrand::Rng::with_seed(report.seed).u64(..) ^ round << 16 ^ u64::from(row.scenario.bit);
            report.run(row, || (row.scenario.run)(&Trial { rig: &rig, options, meter: &row.meter, seed }));
        }
        report.end_round();
    }
    Ok(())
}

fn supervise(options: &Options, report: &Report, ended: &mpsc::Receiver<Result>) -> Result {
    const CLEAR_LINE: &str = "\r\x1b[K";
    let redraws = std::io::stderr().is_terminal() && options.verbose == 0;
    let (clear, ending, period) = if redraws { (CLEAR_LINE, "", 0) } else { ("", "\n", 10) };
    let mut shown = Instant::now();
    loop {
        let outcome = ended.recv_timeout(Duration::from_millis(100));
        _ = write!(std::io::stderr(), "{clear}");
        match outcome {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Disconnected) => return Err(Fault::Wrong("the scenario panicked".into())),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(stuck) = watch::stuck_calls(options.timeout).filter(|_| options.debug == 0) {
            report.fail_current(Status::Hung, stuck);
            _ = report.print(options.json);
            // SAFETY: `_exit` has no preconditions. A plain exit would run the driver's destructors, which may hang too.
            unsafe { libc::_exit(1) };
        }
        if shown.elapsed().as_secs() >= period {
            _ = write!(std::io::stderr(), "{}{ending}", report.progress());
            shown = Instant::now();
        }
    }
}
