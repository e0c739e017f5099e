//! Compiles the built-in library. Each source becomes a small module of its own, so that a program pays to read only
//! those it uses. `library.rs` lists the modules, and which one defines each name.

#[allow(dead_code, reason = "only the declarations for C are wanted")]
#[path = "../artifact/src/image.rs"]
mod image;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const OPENCL: &[&str] = &["-cl-std=CL3.0", "-ffp-contract=off", "-cl-fp32-correctly-rounded-divide-sqrt", "-Werror"];
/// The files whose functions may be passed an unset variable, by an item whose value no other reads.
const TAKE_UNSET_VALUES: [&str; 2] = ["sub_group.cl", "work_group.cl"];

struct Part {
    source: PathBuf,
    /// The width of `real`, for the maths files.
    bits: Option<u32>,
    output: PathBuf,
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn parts(out: &Path) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (folder, widths) in [("builtins", &[None][..]), ("builtins/math", &[Some(32), Some(64)])] {
        for entry in fs::read_dir(folder)? {
            let source = entry?.path();
            if source.extension().is_some_and(|extension| extension == "cl" || extension == "ll") {
                let name = source.file_name().unwrap_or_default().display();
                let output = |bits: Option<u32>| out.join(format!("{name}.{}.bc", bits.unwrap_or(0)));
                parts.extend(widths.iter().map(|&bits| Part { source: source.clone(), bits, output: output(bits) }));
            }
        }
    }
    parts.sort_by(|a, b| a.output.cmp(&b.output));
    Ok(parts)
}

/// Whether the part's source, a header of the library, or this script is newer than its module.
fn is_stale(part: &Part) -> Result<bool> {
    let changed = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let mut inputs = vec![part.source.clone(), "build.rs".into(), "../artifact/src/image.rs".into()];
    for entry in fs::read_dir("builtins")?.chain(fs::read_dir("builtins/math")?) {
        inputs.extend(Some(entry?.path()).filter(|path| path.extension().is_some_and(|extension| extension == "h")));
    }
    Ok(inputs.iter().any(|input| changed(input) >= changed(&part.output)))
}

/// Compiles a part and returns the names that it defines.
fn compile(part: &Part, tools: &Path, headers: &Path) -> Result<String> {
    let mut clang = Command::new(tools.join("clang"));
    clang.args(["-cc1", "-triple", "spir64", "-O2", "-emit-llvm-bc", "-fno-ident", "-internal-isystem"]).arg(headers);
    if part.source.extension().is_some_and(|extension| extension == "cl") {
        clang.args(OPENCL).arg("-I").args(part.output.parent()).args(part.bits.map(|bits| format!("-DBITS={bits}")));
    }
    if TAKE_UNSET_VALUES.iter().any(|name| part.source.ends_with(name)) {
        clang.arg("-no-enable-noundef-analysis");
    }
    if is_stale(part)? {
        run(clang.arg(&part.source).arg("-o").arg(&part.output))?;
    }
    run(Command::new(tools.join("llvm-nm")).args(["--defined-only", "--extern-only", "-j"]).arg(&part.output))
}

/// Lists the headers that the compiler carries for hiprtc: HIP's, the device library, and the freestanding ones.
fn list_hip_headers(out: &Path) -> Result<()> {
    let mut rows = Vec::new();
    let installed = ["hip", "hip/detail", "lanewise"].map(|folder| ("../../include", folder));
    for (root, folder) in installed.into_iter().chain([(".", "freestanding")]) {
        let root = fs::canonicalize(root)?;
        println!("cargo::rerun-if-changed={}", root.join(folder).display());
        for entry in fs::read_dir(root.join(folder))? {
            let path = entry?.path();
            if path.is_file() {
                rows.push(format!("({:?}, include_bytes!({path:?})),", path.strip_prefix(&root)?));
            }
        }
    }
    rows.sort();
    Ok(fs::write(out.join("hip_headers.rs"), format!("static HIP_HEADERS: &[(&str, &[u8])] = &[{}];", rows.concat()))?)
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=builtins");
    let prefix = PathBuf::from(env::var("DEP_LANEWISE_LLVM_PREFIX")?);
    let (tools, headers) = (prefix.join("bin"), prefix.join("lib/clang/22/include"));
    println!("cargo::rustc-env=LLVM_PREFIX={}", prefix.display());
    println!("cargo::rustc-env=CLANG_HEADERS={}", headers.display());

    let out = PathBuf::from(env::var("OUT_DIR")?);
    list_hip_headers(&out)?;
    fs::write(out.join("image_layouts.h"), image::C_DECLARATIONS)?;
    let parts = parts(&out)?;
    let queue = Mutex::new(parts.iter().enumerate());
    let work = || -> Result<Vec<(String, usize)>> {
        let mut names = Vec::new();
        for (index, part) in std::iter::from_fn(|| queue.lock().ok()?.next()) {
            names.extend(compile(part, &tools, &headers)?.lines().map(|name| (name.to_owned(), index)));
        }
        Ok(names)
    };
    let jobs: usize = env::var("NUM_JOBS")?.parse()?;
    let mut names = thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().expect("a worker panicked")).collect::<Result<Vec<_>>>()
    })?
    .concat();
    names.sort();

    let modules: String = parts.iter().map(|part| format!("include_bytes!({:?}),", part.output)).collect();
    let library = format!("static MODULES: &[&[u8]] = &[{modules}];\nstatic NAMES: &[(&str, usize)] = &{names:?};\n");
    Ok(fs::write(out.join("library.rs"), library)?)
}
