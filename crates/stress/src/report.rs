//! What has happened so far, kept where the main thread can print it whatever the others are stuck in.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Instant;

use serde::Serialize;

use crate::meter::Meter;
use crate::rig::Rig;
use crate::scenarios::{SCENARIOS, Scenario};
use crate::{Fault, Result, lock};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    NotRun,
    Passed,
    Skipped,
    Failed,
    Hung,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::NotRun => "not run",
            Self::Passed => "passed",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
            Self::Hung => "hung",
        }
    }
}

pub struct Row {
    pub scenario: &'static Scenario,
    pub meter: Meter,
    outcome: Mutex<Outcome>,
}

#[derive(Clone, Default)]
struct Outcome {
    status: Status,
    detail: Option<String>,
    seconds: f64,
}

#[derive(Serialize)]
struct Figures {
    name: &'static str,
    status: &'static str,
    detail: Option<String>,
    operations: u64,
    per_second: Option<f64>,
    median_us: Option<f64>,
    p99_us: Option<f64>,
    max_us: Option<f64>,
}

impl Row {
    pub fn can_run(&self) -> bool {
        matches!(lock(&self.outcome).status, Status::NotRun | Status::Passed)
    }

    fn figures(&self) -> Figures {
        let (Outcome { status, detail, seconds }, operations) = (lock(&self.outcome).clone(), self.meter.count());
        let [median_us, p99_us, max_us] = [0.5, 0.99, 1.0].map(|share| self.meter.quantile(share));
        let per_second = (status == Status::Passed).then(|| operations as f64 / seconds);
        Figures {
            name: self.scenario.name,
            status: status.name(),
            detail,
            operations,
            per_second,
            median_us,
            p99_us,
            max_us,
        }
    }
}

#[derive(Clone, Default, Serialize)]
struct Progress {
    platform: String,
    device: String,
    rounds: u64,
    first_round_resident_kib: u64,
    last_round_resident_kib: u64,
    /// A failure outside any scenario.
    error: Option<String>,
    #[serde(skip)]
    current: Option<u32>,
}

#[derive(Serialize)]
struct Summary {
    passed: bool,
    seed: u64,
    seconds: f64,
    #[serde(flatten)]
    progress: Progress,
    scenarios: Vec<Figures>,
}

pub struct Report {
    pub seed: u64,
    start: Instant,
    rows: Vec<Row>,
    progress: Mutex<Progress>,
}

fn resident_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next()?.parse().ok())
}

impl Report {
    pub fn new(tests: u32, seed: u64) -> Self {
        let chosen = SCENARIOS.iter().filter(|scenario| scenario.bit & tests != 0);
        let rows = chosen.map(|scenario| Row { scenario, meter: Meter::new(), outcome: Mutex::default() }).collect();
        Self { seed, start: Instant::now(), rows, progress: Mutex::default() }
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter()
    }

    /// Says the seed at once, since a driver that crashes takes the report with it.
    pub fn begin(&self, rig: &Rig) {
        _ = writeln!(io::stderr(), "stressing {} on {}, with --seed {}", rig.platform_name, rig.device_name, self.seed);
        let mut progress = lock(&self.progress);
        (progress.platform, progress.device) = (rig.platform_name.clone(), rig.device_name.clone());
    }

    pub fn run(&self, row: &Row, scenario: impl FnOnce() -> Result) {
        lock(&self.progress).current = Some(row.scenario.bit);
        let start = Instant::now();
        let result = scenario();
        lock(&self.progress).current = None;
        let status = match result {
            Ok(()) => Status::Passed,
            Err(Fault::Unavailable(_)) => Status::Skipped,
            Err(_) => Status::Failed,
        };
        let mut outcome = lock(&row.outcome);
        let seconds = outcome.seconds + start.elapsed().as_secs_f64();
        *outcome = Outcome { status, detail: result.err().map(|fault| fault.to_string()), seconds };
    }

    pub fn end_round(&self) {
        let mut progress = lock(&self.progress);
        progress.rounds += 1;
        progress.last_round_resident_kib = resident_kib().unwrap_or(0);
        if progress.rounds == 1 {
            progress.first_round_resident_kib = progress.last_round_resident_kib;
        }
    }

    fn current(&self) -> Option<&Row> {
        let bit = lock(&self.progress).current?;
        self.rows().find(|row| row.scenario.bit == bit)
    }

    pub fn fail_current(&self, status: Status, detail: String) {
        match self.current() {
            Some(row) => *lock(&row.outcome) = Outcome { status, detail: Some(detail), seconds: 0.0 },
            None => lock(&self.progress).error = Some(detail),
        }
    }

    pub fn has_passed(&self) -> bool {
        let is_bad = |row: &Row| matches!(lock(&row.outcome).status, Status::Failed | Status::Hung);
        lock(&self.progress).error.is_none() && !self.rows().any(is_bad)
    }

    pub fn progress(&self) -> String {
        let (round, seconds) = (lock(&self.progress).rounds + 1, self.start.elapsed().as_secs());
        let name = self.current().map_or("setting up", |row| row.scenario.name);
        let (operations, mib) =
            (self.rows().map(|row| row.meter.count()).sum::<u64>(), resident_kib().unwrap_or(0) >> 10);
        format!("{seconds} s, round {round}, {operations} operations, {mib} MiB: {name}")
    }

    pub fn print(&self, as_json: bool) -> io::Result<()> {
        let (passed, seconds) = (self.has_passed(), self.start.elapsed().as_secs_f64());
        let progress = lock(&self.progress).clone();
        let summary =
            Summary { passed, seed: self.seed, seconds, progress, scenarios: self.rows().map(Row::figures).collect() };
        let mut out = io::stdout().lock();
        if as_json {
            writeln!(out, "{}", serde_json::to_string_pretty(&summary)?)?;
        } else {
            summary.print_table(&mut out)?;
        }
        out.flush()
    }
}

impl Summary {
    fn print_table(&self, out: &mut impl Write) -> io::Result<()> {
        let mut line = |name: &str, status: &str, cells: [String; 5]| {
            writeln!(out, "{name:16}{status:8}{}", cells.map(|cell| format!("{cell:>12}")).concat())
        };
        line("scenario", "result", ["operations", "per second", "median µs", "99% µs", "most µs"].map(String::from))?;
        for row in &self.scenarios {
            let figures = [Some(row.operations as f64), row.per_second, row.median_us, row.p99_us, row.max_us];
            let cell =
                |column: usize| figures[column].map_or("-".into(), |it| format!("{it:.*}", usize::from(column > 1)));
            line(row.name, row.status, std::array::from_fn(cell))?;
        }
        writeln!(out)?;
        for row in &self.scenarios {
            row.detail.iter().try_for_each(|detail| writeln!(out, "{} {}: {detail}", row.name, row.status))?;
        }
        let Progress { rounds, first_round_resident_kib: first, last_round_resident_kib: last, error, .. } =
            &self.progress;
        error.iter().try_for_each(|error| writeln!(out, "outside any scenario: {error}"))?;
        if *rounds > 1 {
            writeln!(out, "memory: {} MiB after round 1, {} MiB after round {rounds}", first >> 10, last >> 10)?;
        }
        writeln!(
            out,
            "{} in {:.1} s, with --seed {}",
            if self.passed { "PASSED" } else { "FAILED" },
            self.seconds,
            self.seed
        )
    }
}
