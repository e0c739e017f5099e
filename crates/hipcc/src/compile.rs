//! One source to one output.
//!
//! The two passes over a HIP source run at the same time. clang reads the device code only once it has compiled all the
//! host's, so the host's pass is told to read it from a pipe, which is filled when the device's pass ends.

use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use artifact::container::{self, Module, Stage};

use crate::command_line::{CommandLine, Goal, Source};
use crate::error::{self, Error, Result};
use crate::{Installation, diagnostics, modules};

/// Beginnings of the options that instrument or lay out the host's code, and that the device's pass must not get.
const HOST_ONLY: &[&str] = &[
    "--coverage",
    "-fcf-protection",
    "-fcoverage",
    "-finstrument",
    "-flto",
    "-fprofile",
    "-fsanitize",
    "-fstack-clash",
    "-fstack-protector",
    "-ftest-coverage",
    "-gsplit-dwarf",
    "-pg",
    "-save-temps",
    "--save-temps",
];

/// A command such as `hipcc --version`, which only clang can answer.
pub fn without_input(line: &CommandLine, installation: &Installation) -> Result {
    error::run("clang", installation.clang().args(&line.options))
}

pub fn source(line: &CommandLine, installation: &Installation, source: &Source, output: Option<&Path>) -> Result {
    // Each pass would read half of the standard input, so it is saved first.
    if source.language == "hip" && source.path == Path::new("-") {
        let mut saved = tempfile::NamedTempFile::new().map_err(Error::io("a temporary file"))?;
        std::io::copy(&mut std::io::stdin(), &mut saved).map_err(Error::io("the standard input"))?;
        let source = Source { path: saved.path().to_owned(), ..source.clone() };
        return Job { line, installation, source: &source, output }.run();
    }
    Job { line, installation, source, output }.run()
}

struct Job<'a> {
    line: &'a CommandLine,
    installation: &'a Installation,
    source: &'a Source,
    output: Option<&'a Path>,
}

impl Job<'_> {
    fn run(&self) -> Result {
        if self.source.language != "hip" {
            let mut command = self.clang(false);
            return error::run("clang", self.finish(&mut command));
        }
        match self.line.goal {
            Goal::Preprocess | Goal::Assembly if self.line.device_only => {
                error::run("clang", self.finish(self.device_pass().arg("-emit-llvm")))
            }
            Goal::Preprocess => error::run("clang", self.finish(&mut self.host_pass())),
            Goal::CodeObject => self.code_object(),
            Goal::Check => self.check(),
            Goal::Link | Goal::Object | Goal::Assembly => self.object(),
        }
    }

    fn check(&self) -> Result {
        let host = spawn(self.finish(&mut self.host_pass()))?;
        let device = wait(spawn(self.device_pass().arg("-fsyntax-only").arg(&self.source.path))?)?;
        let host = wait(host)?;
        diagnostics::print_once(&[&device.stderr, &host.stderr]);
        error::outcome("clang", device.status).and(error::outcome("clang", host.status))
    }

    fn code_object(&self) -> Result {
        let device = self.compile_for_device()?;
        diagnostics::print_once(&[&device.stderr]);
        error::outcome("clang", device.status)?;
        let module = Module { bitcode: device.stdout };
        self.vet(&module)?;
        let output = self.output.unwrap_or(Path::new("/dev/stdout"));
        std::fs::write(output, container::pack(&module, self.stage())).map_err(Error::io(output))
    }

    fn object(&self) -> Result {
        let mut command = self.host_pass();
        if self.line.relocatable_device_code {
            command.args(["-Xclang", "-fembed-offload-object=/dev/stdin"]);
        } else {
            command.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin"]);
        }
        let mut host = spawn(self.finish(&mut command).stdin(Stdio::piped()))?;
        let device = self.compile_for_device()?;
        let module = Module { bitcode: device.stdout };

        let (host, vetted) = std::thread::scope(|scope| {
            let vetting = device.status.success().then(|| scope.spawn(|| self.vet(&module)));
            if let Some(mut pipe) = host.stdin.take() {
                let packed = container::pack(&module, self.stage());
                // A source with no kernel, or with an error, never reads the pipe, so a failed write means nothing.
                scope.spawn(move || drop(pipe.write_all(&packed)));
            }
            (wait(host), vetting.map_or(Ok(()), |thread| thread.join().expect("vetting does not panic")))
        });
        let host = host?;
        diagnostics::print_once(&[&host.stderr, &device.stderr]);
        error::outcome("clang", host.status)?;
        let outcome = error::outcome("clang", device.status).and(vetted);
        if let (Err(_), Some(output)) = (&outcome, self.output.filter(|path| path.is_file())) {
            std::fs::remove_file(output).map_err(Error::io(output))?;
        }
        outcome
    }

    fn stage(&self) -> Stage {
        if self.line.relocatable_device_code { Stage::Object } else { Stage::Executable }
    }

    /// Finds now the faults that would otherwise show at the first launch. Relocatable code is vetted once linked.
    fn vet(&self, module: &Module) -> Result {
        if self.line.relocatable_device_code { Ok(()) } else { modules::vet(self.installation, module) }
    }

    fn compile_for_device(&self) -> Result<Output> {
        let mut command = self.device_pass();
        // -O2 gives the hints that optimisation needs, and the passes themselves are left for the device's compiler.
        command.args(["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", "-o", "-"]);
        // clang's driver drops -g for this target.
        let is_debug = self.line.has_option(|option| matches!(option, b"-g" | b"-g2" | b"-g3" | b"-ggdb"));
        let kind = if is_debug { "constructor" } else { "line-tables-only" };
        command.arg("-Xclang").arg(format!("-debug-info-kind={kind}"));
        wait(spawn(command.arg(&self.source.path).stdout(Stdio::piped()))?)
    }

    fn clang(&self, for_device: bool) -> Command {
        let mut command = self.installation.clang();
        command.args(["-O3", "-D__HIP_PLATFORM_AMD__", "-isystem"]).arg(self.installation.include());
        if std::io::stderr().is_terminal() {
            command.arg("-fcolor-diagnostics");
        }
        let is_hip = self.source.language == "hip";
        if is_hip {
            command.args(["--offload=spirv64", "-nogpuinc", "-nogpulib", "-include", "hip/detail/prelude.h"]);
            command.arg("-isystem").arg(self.installation.standard_library_wrappers());
            command.arg(format!("-cuid={}", self.unit_id()));
            command.args(self.line.relocatable_device_code.then_some("-fgpu-rdc"));
            // HIP's default, which clang leaves off for this target.
            command.args(for_device.then_some("-ffp-contract=fast-honor-pragmas"));
        }
        let is_cxx = is_hip || self.source.language.as_bytes().starts_with(b"c++");
        let applies = |option: &&OsString| {
            let text = option.to_string_lossy();
            // One command may mix C and C++ under one -std.
            let other_language = text.starts_with("-std=") && text.contains("++") != is_cxx;
            !(other_language
                || is_hip && text.starts_with("-fopenmp")
                || for_device && HOST_ONLY.iter().any(|start| text.starts_with(start)))
        };
        command.args(self.line.options.iter().filter(applies)).arg("-x").arg(&self.source.language);
        command
    }

    fn host_pass(&self) -> Command {
        let mut command = self.clang(false);
        command.arg("--cuda-host-only");
        // clang's driver would take -fopenmp to ask for offloading by OpenMP as well.
        if self.line.has_option(|option| option == b"-fopenmp" || option.starts_with(b"-fopenmp=")) {
            command.args(["-Xclang", "-fopenmp"]);
        }
        command
    }

    fn device_pass(&self) -> Command {
        let mut command = self.clang(true);
        // With any other vendor, clang makes a kernel's calling convention part of its type, and the source could not
        // keep a kernel in an ordinary function pointer. With this one it would lower `printf` for AMD's runtime.
        command.args(["-Xclang", "-triple=spirv64-amd-unknown", "-fno-builtin-printf"]);
        // The device has no fortified C library, and no run-time routines for complex numbers.
        command.args(["--cuda-device-only", "-U_FORTIFY_SOURCE", "-fno-math-errno", "-fcomplex-arithmetic=improved"]);
        command.arg("-Wno-overriding-complex-range");
        command
    }

    /// Completes the command that makes the output that the user asked for.
    fn finish<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.arg(match self.line.goal {
            Goal::Link | Goal::Object | Goal::CodeObject => "-c",
            Goal::Assembly => "-S",
            Goal::Check => "-fsyntax-only",
            Goal::Preprocess => "-E",
        });
        if self.line.goal == Goal::Link {
            self.name_dependencies_after_the_program(command);
        }
        if let Some(output) = self.output {
            command.arg("-o").arg(output);
        }
        command.args(&self.line.dependency_options).arg(&self.source.path)
    }

    /// When the object is a temporary, `-MD` must describe the linked file instead.
    fn name_dependencies_after_the_program(&self, command: &mut Command) {
        let given = |start: &[u8]| self.line.dependency_options.iter().any(|word| word.as_bytes().starts_with(start));
        let target = self.line.output.clone().or_else(|| Goal::Object.default_output(&self.source.path));
        if let Some(target) = target.filter(|_| given(b"-MD") || given(b"-MMD")) {
            command.arg("-MF").arg(target.with_extension("d"));
            if !given(b"-MT") && !given(b"-MQ") {
                command.arg("-MQ").arg(target);
            }
        }
    }

    /// What tells this source's static kernels and variables from another's. It is the same in both passes, and from
    /// one build to the next.
    fn unit_id(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        let path = std::path::absolute(&self.source.path).unwrap_or_default();
        for word in self.line.options.iter().map(OsString::as_os_str).chain([path.as_os_str()]) {
            hasher.update(word.as_bytes()).update(b"\0");
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }
}

fn spawn(command: &mut Command) -> Result<Child> {
    command.stderr(Stdio::piped()).spawn().map_err(Error::io(command.get_program()))
}

fn wait(child: Child) -> Result<Output> {
    child.wait_with_output().map_err(Error::io("clang"))
}
