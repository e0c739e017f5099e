//! One source to one output.
//!
//! The two passes over a HIP source run at the same time. clang reads the device code only once it has compiled all the
//! host's, so the host's pass is told to read it from a pipe, which is filled when the device's pass ends. Ready code is
//! made while the host's pass goes on, and then added to its object.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use artifact::container::{self, Module, Stage};
use artifact::hip_flags::{self, LongDouble};
use artifact::{container_text, cuda_flags};
use rustix::io::{FdFlags, fcntl_setfd};
use tempfile::NamedTempFile;

use crate::command_line::{CommandLine, Dialect, Goal, Pass, Source};
use crate::dependencies::Rule;
use crate::error::{self, Error, Result};
use crate::launch_sites::{LaunchSites, Plugin};
use crate::lax_sources::Copies;
use crate::modules::Compiler;
use crate::output::write_output;
use crate::{Installation, ahead, diagnostics, embedded, preprocessed};

/// A command such as `hipcc --version`, which only clang can answer.
pub fn without_input(line: &CommandLine, installation: &Installation) -> Result {
    error::run("clang", installation.clang().args(line.options(Pass::Host).flatten()))
}

pub fn source(line: &CommandLine, installation: &Installation, source: &Source, output: Option<&Path>) -> Result {
    let stream = if source.language == "hip" { Stream::save(&source.path)? } else { None };
    let rule = Rule::new(line, &source.path, output)?;
    let job =
        Job { line, installation, source, stream, output, rule, copies: Mutex::default(), has_cccl: false.into() };
    loop {
        match job.run() {
            Err(Error::Again) => {}
            outcome => break outcome?,
        }
    }
    job.rule.as_ref().map_or(Ok(()), Rule::write)
}

/// A source that can be read only once, saved to be the standard input of each pass.
struct Stream {
    saved: NamedTempFile,
    hash: blake3::Hash,
}

impl Stream {
    fn save(path: &Path) -> Result<Option<Self>> {
        let is_standard_input = path == "-" || path == "/dev/stdin";
        if !is_standard_input && !path.metadata().is_ok_and(|about| about.file_type().is_fifo()) {
            return Ok(None);
        }
        let mut text = Vec::new();
        let read = match is_standard_input {
            true => io::copy(&mut io::stdin(), &mut text),
            false => File::open(path).and_then(|mut pipe| io::copy(&mut pipe, &mut text)),
        };
        read.map_err(Error::io(path))?;
        let mut saved = NamedTempFile::new().map_err(Error::io("a temporary file"))?;
        saved.write_all(&text).map_err(Error::io("a temporary file"))?;
        Ok(Some(Self { saved, hash: blake3::hash(&text) }))
    }
}

struct Job<'a> {
    line: &'a CommandLine,
    installation: &'a Installation,
    source: &'a Source,
    stream: Option<Stream>,
    output: Option<&'a Path>,
    rule: Option<Rule<'a>>,
    copies: Mutex<Copies>,
    /// Whether a HIP source has turned out to include Thrust or hipCUB.
    has_cccl: AtomicBool,
}

/// Whether clang's log says that it looked in vain for a header of Thrust or hipCUB.
fn misses_cccl(log: &[u8]) -> bool {
    let is_miss =
        |line: &str| line.contains("' file not found") && (line.contains("'thrust/") || line.contains("'hipcub/"));
    String::from_utf8_lossy(log).lines().any(is_miss)
}

impl Job<'_> {
    fn run(&self) -> Result {
        if self.source.language != "hip" {
            return error::run("clang", self.aim(&mut self.clang(Pass::Host)?));
        }
        match self.line.goal {
            Goal::CodeObject => self.code_object(),
            _ if self.line.device_only => {
                let device = self.run_device_pass(&[self.goal_option(), "-emit-llvm"])?;
                self.report(&[&device])?;
                let has_output = matches!(self.line.goal, Goal::Assembly | Goal::Preprocess);
                if has_output { write_output(self.output, &device.stdout) } else { Ok(()) }
            }
            Goal::Preprocess if self.prints_plain_text() => {
                let host = wait(spawn(self.host_pass()?.arg("-E").stdout(Stdio::piped()))?)?;
                self.report(&[&host])?;
                write_output(self.output, &host.stdout)
            }
            Goal::Preprocess => {
                let [host, device] = self.run_both_passes()?;
                let trailer = preprocessed::trailer(&host.stdout, &device.stdout);
                write_output(self.output, &[host.stdout, trailer].concat())
            }
            Goal::Check | Goal::Dependencies => self.run_both_passes().map(drop),
            Goal::Link | Goal::Object | Goal::Assembly => self.object(),
        }
    }

    /// CCCL has inline PTX, which clang reads only for NVIDIA's target.
    fn is_for_nvptx(&self) -> bool {
        self.line.dialect == Dialect::Cuda || self.has_cccl.load(Relaxed)
    }

    /// Whether `-E` is to print the host's text with nothing after it, and no rule needs the device's headers.
    fn prints_plain_text(&self) -> bool {
        self.line.host_only || self.rule.is_none() && self.line.has_option(|option| matches!(option, b"-P" | b"-dM"))
    }

    /// For the goals at which the host's pass needs nothing of the device's.
    fn run_both_passes(&self) -> Result<[Output; 2]> {
        let host = spawn(self.host_pass()?.arg(self.goal_option()).stdout(Stdio::piped()))?;
        let (host, device) = std::thread::scope(|scope| {
            let host = scope.spawn(|| wait(host));
            let device = self.run_device_pass(&[self.goal_option()]);
            (host.join().expect("waiting does not panic"), device)
        });
        let (host, device) = (host?, device?);
        self.report(&[&device, &host])?;
        Ok([host, device])
    }

    fn code_object(&self) -> Result {
        let (device, sites) = self.compile_for_device()?;
        self.report(&[&device])?;
        let container = self.package(&Module { bitcode: device.stdout }, &sites)?;
        match self.line.code_as_text {
            true => write_output(self.output, container_text::encode(&container).as_bytes()),
            false => write_output(self.output, &container),
        }
    }

    fn object(&self) -> Result {
        let (reader, mut writer) = io::pipe().map_err(Error::io("a pipe"))?;
        // The host's pass inherits this end, which is closed here before any other program starts.
        fcntl_setfd(&reader, FdFlags::empty()).map_err(|errno| Error::io("a pipe")(errno.into()))?;
        let pipe = format!("/dev/fd/{}", reader.as_raw_fd());
        let mut command = self.host_pass()?;
        if self.line.relocatable_device_code {
            command.args(["-Xclang", &format!("-fembed-offload-object={pipe}")]);
        } else {
            command.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", &pipe]);
        }
        let host = spawn(self.aim(&mut command))?;
        drop(reader);
        let (mut device, sites) = self.compile_for_device()?;
        let module = Module { bitcode: std::mem::take(&mut device.stdout) };
        let portable = container::pack(&module, Stage::Executable);
        let amendable = self.amendable_output();

        let (host, packaged) = std::thread::scope(|scope| {
            let package = || if device.status.success() { self.package(&module, &sites) } else { Ok(Vec::new()) };
            // A source with no kernel, or with an error, never reads the pipe, so a failed write means nothing.
            let mut embed = move |container: &[u8]| drop(writer.write_all(container));
            let packaging = if amendable.is_some() {
                let portable = &portable;
                scope.spawn(move || embed(portable));
                scope.spawn(package)
            } else {
                scope.spawn(move || package().inspect(|container| embed(container)))
            };
            (wait(host), packaging.join().expect("packaging does not panic"))
        });
        let host = host?;
        let outcome = self.report(&[&host, &device]).and(packaged).and_then(|container| match amendable {
            Some(output) if container != portable => amend(output, &portable, &container),
            _ => Ok(()),
        });
        if let (Err(_), Some(output)) = (&outcome, self.output.filter(|path| host.status.success() && path.is_file())) {
            std::fs::remove_file(output).map_err(Error::io(output))?;
        }
        outcome
    }

    /// The output, if it will be a plain object whose container can be changed afterwards. Otherwise the host's pass
    /// must wait for the ready code.
    fn amendable_output(&self) -> Option<&Path> {
        // These write bitcode, or record the container's size in the code.
        let is_opaque =
            |option: &[u8]| ["-flto", "-emit-llvm", "-fsanitize"].iter().any(|it| option.starts_with(it.as_bytes()));
        let is_plain =
            self.line.goal != Goal::Assembly && !self.line.relocatable_device_code && !self.line.has_option(is_opaque);
        self.output.filter(|&path| is_plain && path != "-" && (path.is_file() || !path.exists()))
    }

    /// The container for a module. Relocatable code is checked and compiled only once it is linked.
    fn package(&self, module: &Module, sites: &LaunchSites) -> Result<Vec<u8>> {
        if self.line.relocatable_device_code {
            return Ok(container::pack(module, Stage::Object));
        }
        ahead::package(self.line, self.installation, Compiler::start(self.installation)?, module, sites)
    }

    fn compile_for_device(&self) -> Result<(Output, LaunchSites)> {
        // clang's driver drops -g for this target.
        let is_debug =
            self.line.options(Pass::Device).any(|it| matches!(it[0].as_bytes(), b"-g" | b"-g2" | b"-g3" | b"-ggdb"));
        let debug_info = if is_debug { "-debug-info-kind=constructor" } else { "-debug-info-kind=line-tables-only" };
        // -O2 gives the hints that optimisation needs, and the passes themselves are left for the device's compiler.
        let goal = ["-O2", "-Xclang", "-disable-llvm-passes", "-Xclang", debug_info, "-emit-llvm", "-c"];
        // Only for a debugger is it worth running kernels item by item.
        let unoptimised = ["-Xclang", "-default-function-attr", "-Xclang", "lanewise-unoptimised"];
        let is_unoptimised =
            is_debug && (self.line.dialect == Dialect::Cuda || self.line.last_option(b"-O") == Some(b"-O0"));
        let plugin = Plugin::new().map_err(Error::io("clang's plugin"))?;
        let for_plugin = plugin.clang_options();
        let for_plugin = for_plugin.each_ref().map(String::as_str);
        let mut device =
            self.run_device_pass(&[&goal[..], &for_plugin, if is_unoptimised { &unoptimised } else { &[] }].concat())?;
        if self.is_for_nvptx() && device.status.success() {
            let module = Module { bitcode: std::mem::take(&mut device.stdout) };
            match Compiler::start(self.installation).and_then(|compiler| compiler.retarget(module)) {
                Ok(module) => device.stdout = module.bitcode,
                // As if clang had found the fault, so that the host's pass is waited for and its output removed.
                Err(error) => {
                    device.stderr.extend(format!("error: {error}\n").bytes());
                    device.status = ExitStatus::from_raw(1 << 8);
                }
            }
        }
        Ok((device, plugin.into_sites().map_err(Error::io("clang's plugin"))?))
    }

    /// Runs the device's pass, whose result is its standard output.
    fn run_device_pass(&self, goal: &[&str]) -> Result<Output> {
        let attempt = |long_double| {
            wait(spawn(self.device_pass(long_double)?.args(goal).args(["-o", "-"]).stdout(Stdio::piped()))?)
        };
        let first = attempt(LongDouble::AsOnHost)?;
        if first.status.success() || !LongDouble::is_computed_with(&String::from_utf8_lossy(&first.stderr)) {
            return Ok(first);
        }
        attempt(LongDouble::Double)
    }

    /// A command with the source and the user's options, and no goal yet.
    fn clang(&self, pass: Pass) -> Result<Command> {
        let mut command = self.installation.clang();
        command.arg("-O3");
        match self.line.dialect {
            Dialect::Hip => command.args(["-D__HIP_PLATFORM_AMD__", "-isystem"]).arg(self.installation.include()),
            Dialect::Cuda => command.arg("-isystem").arg(self.installation.cuda_toolkit()?.join("include")),
        };
        if io::stderr().is_terminal() {
            command.arg("-fcolor-diagnostics");
        }
        let is_hip = self.source.language == "hip";
        if is_hip {
            command.args(["--offload=spirv64", "-nogpuinc", "-nogpulib"]);
            match self.line.dialect {
                Dialect::Hip => command.args(["-include", "hip/detail/prelude.h"]),
                Dialect::Cuda => command.args(cuda_flags::LANGUAGE).args(["-include", "cuda_runtime.h"]),
            };
            if self.has_cccl.load(Relaxed) {
                command.arg("-isystem").arg(self.installation.include().join("hip/cccl"));
                command.arg("-isystem").arg(self.installation.cuda_toolkit()?.join("include"));
                command.args(cuda_flags::FOR_CCCL_IN_HIP);
            }
            command.arg("-isystem").arg(self.installation.standard_library_wrappers());
            command.args(self.copies.lock().expect("nothing panics").options());
            command.arg(format!("-cuid={}", self.unit_id()));
            command.args(self.line.relocatable_device_code.then_some("-fgpu-rdc"));
        }
        if pass == Pass::Device {
            command.args(hip_flags::DEFAULTS);
        } else if self.line.goal == Goal::Link {
            // Coverage notes and split debug information go beside the program, and not beside the temporary object.
            let mut prefix = self.line.output.clone().map_or("a".into(), OsString::from);
            prefix.push("-");
            command.arg("-dumpdir").arg(prefix);
        }
        let is_cxx = is_hip || self.source.language.as_bytes().starts_with(b"c++");
        let applies = |option: &&[OsString]| {
            let text = option[0].to_string_lossy();
            // One command may mix C and C++ under one -std.
            let other_language = text.starts_with("-std=") && text.contains("++") != is_cxx;
            !(other_language || is_hip && text.starts_with("-fopenmp"))
        };
        command.args(self.line.options(pass).filter(applies).flatten());
        if let Some(rule) = &self.rule {
            rule.ask(pass, &mut command);
        }
        command.arg("-x").arg(&self.source.language);
        match &self.stream {
            Some(Stream { saved, .. }) => command.arg("-").stdin(saved.reopen().map_err(Error::io(saved.path()))?),
            None => command.arg(&self.source.path),
        };
        Ok(command)
    }

    fn host_pass(&self) -> Result<Command> {
        let mut command = self.clang(Pass::Host)?;
        command.arg("--cuda-host-only");
        // nvcc gives host code to GCC, under which a check that overflows as its kernel does seldom goes wrong.
        command.args((self.line.dialect == Dialect::Cuda).then_some("-fwrapv"));
        // clang's driver would take -fopenmp to ask for offloading by OpenMP as well.
        if self.line.has_option(|option| option == b"-fopenmp" || option.starts_with(b"-fopenmp=")) {
            command.args(["-Xclang", "-fopenmp"]);
        }
        Ok(command)
    }

    fn device_pass(&self, long_double: LongDouble) -> Result<Command> {
        let mut command = self.clang(Pass::Device)?;
        // The device has no fortified C library, and no `errno`.
        command.args(["--cuda-device-only", "-U_FORTIFY_SOURCE", "-fno-math-errno"]);
        command.args(hip_flags::DEVICE.iter().chain(long_double.flags()).flat_map(|&flag| ["-Xclang", flag]));
        if self.line.dialect == Dialect::Hip {
            command.args(["-Xclang", "-default-function-attr", "-Xclang", hip_flags::LOCK_STEP]);
        }
        if self.line.flushes_subnormals {
            command.args(["-Xclang", hip_flags::FRONT_END_FLUSH_SUBNORMALS]);
        }
        if self.is_for_nvptx() {
            command.args(cuda_flags::DEVICE.iter().flat_map(|&flag| ["-Xclang", flag]));
        }
        command.args((long_double == LongDouble::Double).then_some("-fstrict-aliasing"));
        Ok(command)
    }

    /// Prints what the passes said, and whether all succeeded.
    fn report(&self, passes: &[&Output]) -> Result {
        let logs: Vec<_> = passes.iter().map(|pass| pass.stderr.as_slice()).collect();
        let needs_cccl = self.line.dialect == Dialect::Hip && misses_cccl(&logs.concat());
        if needs_cccl && !self.has_cccl.swap(true, Relaxed)
            || self.is_for_nvptx() && self.copies.lock().expect("nothing panics").add_from(&logs.concat())?
        {
            return Err(Error::Again);
        }
        diagnostics::print_once(&logs);
        passes.iter().try_for_each(|pass| error::outcome("clang", pass.status))
    }

    fn goal_option(&self) -> &'static str {
        match self.line.goal {
            Goal::Link | Goal::Object | Goal::CodeObject => "-c",
            Goal::Assembly => "-S",
            Goal::Check => "-fsyntax-only",
            Goal::Preprocess | Goal::Dependencies => "-E",
        }
    }

    /// Completes the command that makes the output that the user asked for.
    fn aim<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        if let Some(output) = self.output.filter(|_| self.line.goal != Goal::Dependencies) {
            command.arg("-o").arg(output);
        }
        command.arg(self.goal_option())
    }

    /// What tells this source's static kernels and variables from another's. It is the same in both passes, and from
    /// one build to the next.
    fn unit_id(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for word in [Pass::Host, Pass::Device].into_iter().flat_map(|pass| self.line.options(pass)).flatten() {
            hasher.update(word.as_bytes()).update(b"\0");
        }
        match &self.stream {
            Some(stream) => hasher.update(stream.hash.as_bytes()),
            None => hasher.update(std::path::absolute(&self.source.path).unwrap_or_default().as_os_str().as_bytes()),
        };
        hasher.finalize().to_hex()[..16].to_owned()
    }
}

/// An object that does not hold the portable container as expected keeps it, and works with no ready code.
fn amend(output: &Path, portable: &[u8], container: &[u8]) -> Result {
    let object = std::fs::read(output).map_err(Error::io(output))?;
    embedded::replace(object, portable, container).map_or(Ok(()), |amended| write_output(Some(output), &amended))
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.stderr(Stdio::piped()).spawn().map_err(Error::io(command.get_program()))
}

fn wait(child: Child) -> Result<Output> {
    child.wait_with_output().map_err(Error::io("clang"))
}
