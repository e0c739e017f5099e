//! `lanewise info`.

use std::io::Write;
use std::process::ExitCode;

use artifact::request::{Compile, Language, Request};
use artifact::target::Target;
use platform::Platform;
use runtime::DeviceRef;
use runtime::build::{self, Cache};

fn describe_device(device: DeviceRef) -> String {
    let info = device.info();
    let Target::Cpu(target) = info.target;
    let (name, units, gibibytes) = (&info.name, info.compute_units, info.memory_bytes as f64 / f64::from(1 << 30));
    format!("{name}: {units} compute units, {}, {gibibytes:.1} GiB", target.level.name())
}

/// The compiler's path, if it starts and answers.
fn try_compiler() -> Result<String, String> {
    let request = Compile {
        language: Language::OpenClC,
        source: b"kernel void nothing(void) {}".into(),
        headers: Vec::new(),
        options: String::new(),
        features: Vec::new(),
        defines: Vec::new(),
        directory: "/".into(),
    };
    build::ask(&Request::Compile(request)).map_err(|error| error.to_string())?;
    Ok(build::compiler_path()
        .map(|path| path.canonicalize().unwrap_or(path.into()))
        .unwrap_or_default()
        .display()
        .to_string())
}

fn describe_cache() -> String {
    let Some(cache) = Cache::get() else {
        return "none, so every process compiles anew (it needs a folder that only you can write)".into();
    };
    let entries = cache.entries();
    let mebibytes = entries.iter().map(|(_, bytes, _)| bytes).sum::<u64>() as f64 / f64::from(1 << 20);
    format!("{}: {} entries, {mebibytes:.1} of {} MiB", cache.folder().display(), entries.len(), cache.limit() >> 20)
}

/// Fails if anything is wrong.
pub fn info() -> ExitCode {
    let platform = Platform::get();
    let mut rows = vec![("version".to_owned(), Ok(env!("CARGO_PKG_VERSION").to_owned()))];
    rows.extend(platform.devices().iter().map(|&it| (format!("device {}", it.info().index), Ok(describe_device(it)))));
    rows.push(("library".into(), crate::run::library().map(|path| path.display().to_string())));
    rows.push(("compiler".into(), try_compiler()));
    rows.push(("cache".into(), Ok(describe_cache())));
    rows.extend(platform.problems().iter().map(|problem| ("setting".into(), Err(problem.to_string()))));

    let mut out = std::io::stdout().lock();
    let printed = rows.iter().try_for_each(|(name, value)| match value {
        Ok(value) => writeln!(out, "{name:10}{value}"),
        Err(problem) => writeln!(out, "{name:10}PROBLEM: {problem}"),
    });
    if printed.is_ok() && rows.iter().all(|(_, value)| value.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
