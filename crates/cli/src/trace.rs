//! `lanewise trace`.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use ::trace::{Kind, Span};
use serde_json::{Value, json};

use crate::run;
use crate::watch::{readable, watch};

/// Queues take thread ids from here, above any that Linux gives.
const FIRST_QUEUE: u64 = 1 << 24;

#[derive(clap::Args)]
pub struct Arguments {
    /// The timeline, in the trace event format that Perfetto opens
    #[arg(short, long, value_name = "FILE", default_value = "lanewise-trace.json")]
    output: PathBuf,
    /// The program and its arguments
    #[arg(required = true, last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn trace(arguments: &Arguments) -> Result<ExitCode, ExitCode> {
    let unwritable =
        |error: io::Error| run::own_failure(&format!("cannot write {}: {error}", arguments.output.display()));
    let mut file = BufWriter::new(File::create(&arguments.output).map_err(unwritable)?);
    let (status, mut spans): (_, Vec<Span>) = watch(&arguments.command, platform::TRACE_SETTING, |_| {})?;
    spans.sort_by_key(|span| span.start);
    spans.iter_mut().for_each(|span| span.name = readable(&span.name));
    let written =
        serde_json::to_writer(&mut file, &json!({ "traceEvents": timeline(&spans), "displayTimeUnit": "ns" }));
    written.map_err(io::Error::from).and_then(|()| file.flush()).map_err(unwritable)?;
    _ = table(&spans, &mut io::stderr().lock());
    Ok(status.into())
}

fn timeline(spans: &[Span]) -> Vec<Value> {
    let origin = spans.first().map_or(0, |first| first.start);
    let micros = |nanos: u64| nanos as f64 / 1e3;
    // The commands of an out-of-order queue may overlap, and those of one track must not: each row holds its last end.
    let mut rows: BTreeMap<(u32, u64), Vec<(u64, u64)>> = BTreeMap::new();
    let (mut events, mut commands, mut next_row) = (Vec::new(), HashMap::new(), FIRST_QUEUE);
    for span in spans {
        let mut thread = span.track;
        if span.number != 0 {
            let rows = rows.entry((span.process, span.track)).or_default();
            let row = rows.iter().position(|&(_, end)| end <= span.start).unwrap_or_else(|| {
                let name = if span.track == 0 { "migrations".into() } else { format!("queue {}", span.track) };
                next_row += 1;
                events.push(json!({ "ph": "M", "name": "thread_name", "pid": span.process, "tid": next_row, "args": { "name": name } }));
                rows.push((next_row, 0));
                rows.len() - 1
            });
            (thread, rows[row].1) = (rows[row].0, span.end);
            commands.insert((span.process, span.number), (thread, span.start));
        }
        let (start, duration) = (micros(span.start - origin), micros(span.end.saturating_sub(span.start)));
        let args = match span.grid {
            Some([items, group]) => json!({ "items": items, "group": group }),
            None if span.bytes > 0 => json!({ "bytes": span.bytes }),
            None => json!({}),
        };
        events.push(json!({ "ph": "X", "cat": span.kind, "name": span.name, "pid": span.process, "tid": thread, "ts": start, "dur": duration, "args": args }));
        for &(from, time) in span.after.iter().filter_map(|&earlier| commands.get(&(span.process, earlier))) {
            let id = events.len();
            let end = |phase, thread, time| json!({ "ph": phase, "bp": "e", "cat": "dependency", "name": "waits", "id": id, "pid": span.process, "tid": thread, "ts": time });
            events.extend([end("s", from, micros(time - origin)), end("f", thread, start)]);
        }
    }
    events
}

fn table(spans: &[Span], out: &mut impl Write) -> io::Result<()> {
    let mut totals: HashMap<String, (u64, u64, u64)> = HashMap::new();
    for span in spans.iter().filter(|span| !matches!(span.kind, Kind::Call | Kind::Other)) {
        let name = match span.kind {
            Kind::Kernel => format!("kernel {}", span.name),
            Kind::Range => format!("range {}", span.name),
            Kind::Build => "builds".into(),
            _ => format!("{} of {} bytes", span.name, span.bytes),
        };
        let (nanos, count, bytes) = totals.entry(name).or_default();
        (*nanos, *count, *bytes) = (*nanos + span.end.saturating_sub(span.start), *count + 1, *bytes + span.bytes);
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(_, (nanos, ..))| std::cmp::Reverse(*nanos));
    writeln!(out, "{:>10} {:>8} {:>11} {:>7}", "total ms", "count", "each µs", "GB/s")?;
    totals.into_iter().try_for_each(|(name, (nanos, count, bytes))| {
        let nanos = nanos as f64;
        let rate = if bytes > 0 { format!("{:.1}", bytes as f64 / nanos.max(1.0)) } else { String::new() };
        writeln!(out, "{:10.3} {count:8} {:11.1} {rate:>7}  {name}", nanos / 1e6, nanos / 1e3 / count as f64)
    })
}
