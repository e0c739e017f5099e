//! `lanewise check`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use ::check::{Finding, Kind, Label};

use crate::run;
use crate::watch::{printable, readable, watch};

#[derive(clap::Args)]
pub struct Arguments {
    /// Also write the findings to this file, as a JSON array; without a file, to standard output after the command's own
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    json: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn check(arguments: &Arguments) -> Result<ExitCode, ExitCode> {
    let devices =
        std::env::var("LANEWISE_DEVICES").unwrap_or_default().split(',').map(|_| "cpu").collect::<Vec<_>>().join(",");
    let (status, records) =
        watch(&arguments.command, platform::CHECK_SETTING, |child| _ = child.env("LANEWISE_DEVICES", devices))?;
    let findings = folded(records);
    let errors = findings.iter().filter(|finding| finding.kind != Kind::Leak).count();
    let present = || {
        let out = &mut io::stderr().lock();
        findings.iter().try_for_each(|finding| show(finding, out))?;
        writeln!(out, "lanewise check: {errors} {}", if errors == 1 { "error" } else { "errors" })?;
        let json = serde_json::to_string_pretty(&findings)? + "\n";
        match &arguments.json {
            Some(path) if path.as_os_str() == "-" => io::stdout().write_all(json.as_bytes()),
            Some(path) => std::fs::write(path, json),
            None => Ok(()),
        }
    };
    present().map_err(|error| run::own_failure(&format!("cannot write the findings: {error}")))?;
    Ok(if status == 0 && errors > 0 { 1 } else { status }.into())
}

/// Adds up the repeats of one fault, from one process or from several.
fn folded(records: Vec<Finding>) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for mut record in records {
        record.labels.iter_mut().for_each(|label| label.kernel = readable(&label.kernel));
        let places =
            |finding: &Finding| finding.labels.iter().map(|label| (label.file.clone(), label.line)).collect::<Vec<_>>();
        match findings.iter_mut().find(|known| known.title == record.title && places(known) == places(&record)) {
            Some(known) => known.count += record.count,
            None => findings.push(record),
        }
    }
    findings
}

fn show(finding: &Finding, out: &mut impl Write) -> io::Result<()> {
    let level = if finding.kind == Kind::Leak { "warning" } else { "error" };
    let kind = serde_json::to_value(finding.kind)?;
    writeln!(out, "{level}[{}]: {}", kind.as_str().unwrap_or_default(), printable(&finding.title))?;
    let margin = " ".repeat(finding.labels.iter().map(|label| label.line.to_string().len()).max().unwrap_or(1));
    for Label { kernel, file, line, text } in &finding.labels {
        let source = std::fs::read(file).unwrap_or_default();
        let source = String::from_utf8_lossy(&source).lines().nth((*line as usize).wrapping_sub(1)).map(printable);
        if *line != 0 {
            writeln!(out, "{margin}--> {}:{line}, in kernel `{kernel}`", printable(file))?;
        }
        match source {
            Some(source) => {
                let (indent, marks) =
                    (" ".repeat(source.len() - source.trim_start().len()), "^".repeat(source.trim().chars().count()));
                writeln!(
                    out,
                    "{margin} |\n{line:0$} | {source}\n{margin} | {indent}{marks} {1}",
                    margin.len(),
                    printable(text)
                )?;
            }
            None => writeln!(out, "{margin} = note: {}", printable(text))?,
        }
    }
    if finding.count > 1 {
        writeln!(out, "{margin} = note: this happened {} times", finding.count)?;
    }
    if !finding.help.is_empty() {
        writeln!(out, "{margin} = help: {}", finding.help)?;
    }
    writeln!(out)
}
