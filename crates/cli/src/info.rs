//! `lanewise info`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, ExitCode};

use artifact::request::{Compile, Language, Request};
use platform::Platform;
use runtime::DeviceRef;
use runtime::build;

const VENDORS: &str = "/etc/OpenCL/vendors";

fn describe_device(device: DeviceRef) -> String {
    let info = device.info();
    let (name, units, gibibytes) = (&info.name, info.compute_units, info.memory_bytes as f64 / f64::from(1 << 30));
    format!("{name}: {units} compute units, {}, {gibibytes:.1} GiB", info.target)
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

/// Where `hipcc`'s headers are, if it has them and its clang.
fn try_hipcc() -> Result<String, String> {
    let program = std::env::current_exe().map_err(|error| error.to_string())?.with_file_name("hipconfig");
    let answer = Command::new(&program).arg("--path").output();
    let answer = answer.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if answer.status.success() {
        Ok(format!("installed in {}", text(&answer.stdout)))
    } else {
        Err(text(&answer.stderr))
    }
}

/// Whether OpenCL programs find Lanewise with no setting.
fn registration() -> Result<String, String> {
    for entry in std::fs::read_dir(VENDORS).into_iter().flatten().flatten() {
        let (file, text) = (entry.path(), std::fs::read_to_string(entry.path()).unwrap_or_default());
        let library = Path::new(text.trim());
        if library.ends_with("liblanewise.so") && file.extension().is_some_and(|extension| extension == "icd") {
            if library.is_absolute() && !library.exists() {
                return Err(format!(
                    "{} names {}, which is missing: mend or remove it",
                    file.display(),
                    library.display()
                ));
            }
            return Ok(format!("{} registers {}", file.display(), library.display()));
        }
    }
    Ok(format!("not registered in {VENDORS}, so start OpenCL programs with `lanewise run`"))
}

/// Fails if anything is wrong.
pub fn info() -> ExitCode {
    let platform = Platform::get();
    let mut rows = vec![("version".to_owned(), Ok(env!("CARGO_PKG_VERSION").to_owned()))];
    rows.extend(platform.devices().iter().map(|&it| (format!("device {}", it.info().index), Ok(describe_device(it)))));
    rows.extend(platform.absent_gpus().map(|why| ("no GPU".into(), Ok(why.to_string()))));
    rows.push(("library".into(), crate::run::library().map(|path| path.display().to_string())));
    rows.push(("compiler".into(), try_compiler()));
    rows.push(("HIP".into(), try_hipcc()));
    rows.push(("OpenCL".into(), registration()));
    rows.push(("cache".into(), Ok(crate::cache::describe())));
    rows.extend(platform.problems().iter().map(|problem| ("setting".into(), Err(problem.to_string()))));

    let mut out = std::io::stdout().lock();
    let printed = rows.iter().try_for_each(|(name, value)| match value {
        Ok(value) => writeln!(out, "{name:10}{value}"),
        Err(problem) => writeln!(out, "{name:10}PROBLEM: {problem}"),
    });
    if printed.is_ok() && rows.iter().all(|(_, value)| value.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
