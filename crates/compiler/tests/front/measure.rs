//! Runs expressions of OpenCL C on the host, one value at a time, beside their references in `reference.c`.

use std::fs;
use std::path::Path;
use std::process::Command;

use artifact::request::Compile;
use artifact::target::{CpuLevel, CpuTarget};

use crate::target;

/// A call on `x`, `y` and `z`, which may write to `w` and to the integer `n`.
pub struct Case {
    /// Of `x`, `z` and `w`; of `y`; and of the result.
    types: [&'static str; 3],
    call: String,
    /// In C, where `t` describes the result's type.
    expected: String,
    ulps: f64,
}

pub fn case(types: [&'static str; 3], call: impl Into<String>, expected: impl Into<String>, ulps: f64) -> Case {
    Case { types, call: call.into(), expected: expected.into(), ulps }
}

pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub fn clang(folder: &Path, args: &[&str]) {
    output_of(Command::new(concat!(env!("LLVM_PREFIX"), "/bin/clang")).current_dir(folder).arg("-w").args(args));
}

fn source(cases: &[Case]) -> String {
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for (index, Case { types: [x, y, result], call, .. }) in cases.iter().enumerate() {
        source += &format!(
            "kernel void k{index}(global ulong *p) {{
                typedef {x} T; T x = *(global T *)p, z = *(global T *)(p + 2), w; {y} y = *(global {y} *)(p + 1); int n;
                *(global {result} *)(p + 3) = ({call}); }}\n"
        );
    }
    source
}

/// A program's kernels as plain functions for the host.
pub fn host_bitcode(request: &Compile, level: CpuLevel) -> Vec<u8> {
    let module = compiler::compile(request).unwrap_or_else(|log| panic!("{log}")).module;
    let program = compiler::prepare(&module, target(level)).unwrap_or_else(|log| panic!("{log}")).program;
    llvm::scoped(|| {
        let module = llvm::Module::from_bitcode(&program.bitcode).unwrap();
        compiler::signature::kernels(&module).for_each(|kernel| kernel.set_convention(llvm::Function::C_CONVENTION));
        module.strip_debug_info();
        compiler::cpu::roots::lower(&module, level);
        module.to_bitcode()
    })
}

/// `request` says how the kernels' source reaches the compiler.
pub fn check(cases: &[Case], request: fn(&str) -> Compile, levels: &[CpuLevel], samples: u32) {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    let row = |(index, Case { types: [x, y, result], call, expected, .. }): (usize, &Case)| {
        format!("CASE(k{index}, {x}, {y}, {result}, {}, ({expected}))\n", u8::from(call.contains('y')))
    };
    write("cases.h", cases.iter().enumerate().map(row).collect::<String>().as_bytes());
    write("reference.c", include_bytes!("reference.c"));
    clang(folder.path(), &["-c", "-fno-builtin", "reference.c"]);

    let samples = std::env::var("LANEWISE_TEST_SAMPLES").unwrap_or(samples.to_string());
    let mut failures = String::new();
    for &level in levels.iter().filter(|&&level| level <= CpuTarget::host().level) {
        write("kernels.bc", &host_bitcode(&request(&source(cases)), level));
        let processor = match level {
            CpuLevel::Baseline => "-march=x86-64",
            CpuLevel::Avx2 => "-march=x86-64-v3",
            _ => "-march=x86-64-v4",
        };
        clang(folder.path(), &["-O1", processor, "kernels.bc", "reference.o", "-lm", "-o", "measure"]);
        let report = output_of(Command::new(folder.path().join("measure")).arg(&samples));
        assert_eq!(report.lines().count(), cases.len());
        for (case, line) in cases.iter().zip(report.lines()) {
            let (worst, place) = line.split_once(' ').unwrap();
            let summary =
                format!("{} {} on {}: {worst} of {} ULP, {place}\n", case.types[0], case.call, level.name(), case.ulps);
            print!("{summary}");
            if worst.parse::<f64>().unwrap() > case.ulps {
                failures += &summary;
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
