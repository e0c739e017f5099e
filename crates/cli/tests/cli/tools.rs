//! `lanewise check`, `trace` and `explain`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{dist, lanewise, outcome};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/faults").join(name)
}

/// A folder that holds the program `faults`.
fn built(compiler: &mut Command) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(compiler.arg("-w").arg("-o").arg(folder.path().join("faults")).status().unwrap().success());
    folder
}

fn opencl_host() -> TempDir {
    built(Command::new("cc").arg(source("faults.c")).arg("-lOpenCL"))
}

/// The kind and the lines of each case, from the files' `case: kind` comments. A comment on a line of its own has no line.
fn expectations(files: &[&str]) -> BTreeMap<String, (String, BTreeSet<u64>)> {
    let mut cases: BTreeMap<String, (String, BTreeSet<u64>)> = BTreeMap::new();
    for text in files.iter().map(|file| std::fs::read_to_string(source(file)).unwrap()) {
        for (number, (code, comment)) in
            (1..).zip(text.lines()).filter_map(|(n, line)| Some((n, line.split_once("// ")?)))
        {
            let claims =
                comment.split_once("a line: ").map_or(if code.is_empty() { "" } else { comment }, |(_, rest)| rest);
            for (case, kind) in claims.split(", ").filter_map(|claim| claim.split_once(": ")) {
                cases
                    .entry(case.into())
                    .or_insert((kind.into(), BTreeSet::new()))
                    .1
                    .extend((!code.is_empty()).then_some(number));
            }
        }
    }
    cases
}

fn check_cases(folder: &TempDir, arguments: &[PathBuf], files: &[&str]) -> usize {
    let cases = expectations(files);
    for (case, (kind, lines)) in &cases {
        let check = |ok: &str| {
            let mut command = lanewise("check --json --");
            let (status, json, report) =
                outcome(command.arg(folder.path().join("faults")).args(arguments).args([case, ok]));
            (status, serde_json::from_str::<Vec<Value>>(&json).unwrap(), report)
        };
        let (status, findings, report) = check("0");
        assert_eq!(status, i32::from(kind != "leak"), "{case}: {report}");
        assert!(!findings.is_empty() && findings.iter().all(|finding| finding["kind"] == **kind), "{case}: {report}");
        let labels = findings.iter().flat_map(|finding| finding["labels"].as_array().unwrap());
        let reported: BTreeSet<u64> = labels.map(|label| label["line"].as_u64().unwrap()).collect();
        assert!(
            lines.is_empty() || reported == *lines && report.contains(&format!("// {case}: {kind}")),
            "{case}: {report}"
        );
        let (status, findings, report) = check("1");
        assert!(status == 0 && findings.is_empty(), "{case}, mended: {report}");
    }
    cases.len()
}

#[test]
fn faulty_opencl_programs_are_reported_on_their_lines_and_their_twins_are_not() {
    assert_eq!(check_cases(&opencl_host(), &[source("faults.cl")], &["faults.cl", "faults.c"]), 28);
}

#[test]
fn faulty_hip_programs_are_reported_on_their_lines_and_their_twins_are_not() {
    let program = built(Command::new(dist().join("bin/hipcc")).arg("-std=c++17").arg(source("faults.hip")));
    assert_eq!(check_cases(&program, &[], &["faults.hip"]), 11);
}

#[test]
fn a_trace_has_calls_commands_and_the_dependency_between_queues() {
    let folder = opencl_host();
    let mut command = lanewise("trace -o timeline.json -- ./faults");
    let (status, _, table) = outcome(command.arg(source("faults.cl")).args(["two_queues", "1"]).current_dir(&folder));
    let row = table.lines().find(|row| row.ends_with("kernel fill")).unwrap_or_else(|| panic!("{table}"));
    assert_eq!((status, row.split_whitespace().nth(1)), (0, Some("2")));
    let timeline: Value = serde_json::from_slice(&std::fs::read(folder.path().join("timeline.json")).unwrap()).unwrap();
    let named = |name: &'static str| {
        timeline["traceEvents"].as_array().unwrap().iter().filter(move |event| event["name"] == name)
    };
    let launches: Vec<&Value> = named("fill").map(|event| &event["tid"]).collect();
    assert!(launches.len() == 2 && launches[0] != launches[1]);
    assert_eq!(named("waits").map(|event| &event["tid"]).collect::<Vec<_>>(), launches);
    assert_eq!(named("clEnqueueNDRangeKernel").count(), 2);
}

#[test]
fn explain_names_the_gather_and_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let text = "kernel void k(global int *out, global int *in) {\n int i = get_global_id(0);\n out[i] = in[in[i]];\n}";
    std::fs::write(folder.path().join("k.cl"), text).unwrap();
    let (status, report, _) = outcome(lanewise("explain k.cl --target avx2 --cold --assembly").current_dir(&folder));
    assert_eq!(status, 0);
    assert!(report.contains("width 32") && report.contains("line 3: gather") && report.contains("ymm"), "{report}");
    let (status, _, error) = outcome(lanewise("explain k.cl --arg n=1").current_dir(&folder));
    assert!(status == 1 && error.contains("no kernel has an integer parameter `n`"), "{error}");
    let (_, report, _) = outcome(lanewise("explain k.cl --after layout").current_dir(&folder));
    assert_eq!(report.matches("load.global").count(), 2, "{report}");
    let (status, _, error) = outcome(lanewise("explain k.cl --after nothing").current_dir(&folder));
    assert!(status == 1 && error.contains("there are import, broadcasts"), "{error}");
    let sum = "kernel void k(global int *out, global int *in) { for (int i = 0; i < 999; i++) *out += in[i]; }";
    std::fs::write(folder.path().join("sum.cl"), sum).unwrap();
    let stores_in_loop = |options| {
        let (_, report, _) = outcome(lanewise(&format!("explain sum.cl --after import{options}")).current_dir(&folder));
        report.find("store") < report.find("branch")
    };
    assert_eq!(["", " --separate-buffers"].map(stores_in_loop), [true, false]);
    let (status, _, error) = outcome(lanewise("explain").arg(std::env::current_exe().unwrap()));
    assert!(status == 1 && error.ends_with("name its source\n"), "{error}");
}

#[test]
fn pointers_in_memory_are_global_unless_others_escape_and_constants_are_read_once() {
    let folder = tempfile::tempdir().unwrap();
    let imported = |kernel: &str| {
        let job = "struct Job { int *out, *in[2], step; }; __constant__ Job fixed; __shared__ int cell;";
        let body = "job.out[threadIdx.x * job.step] = job.in[blockIdx.x][threadIdx.x];";
        std::fs::write(folder.path().join("k.cu"), format!("{job} __global__ void k{kernel} {body} }}")).unwrap();
        outcome(lanewise("explain k.cu --target avx2 --after import").current_dir(&folder)).1
    };
    let kernels = ["(Job job) {", "() { auto &job = fixed;", "(Job &job) {", "(Job &job) { job.in[1] = &cell;"];
    let count = |report: String| ["i32 = load.global", "i32 = load.unknown"].map(|text| report.matches(text).count());
    assert_eq!(kernels.map(imported).map(count), [[1, 0], [1, 0], [2, 0], [1, 1]]);
}

#[test]
fn a_structure_that_is_read_at_an_index_is_not_copied() {
    let folder = tempfile::tempdir().unwrap();
    let source = "struct Sizes { int of[8]; }; struct Job { int *out; Sizes sizes; }; __constant__ Job fixed;
        __device__ int size(Sizes sizes) { return sizes.of[blockIdx.y]; }
        __global__ void k(Job job) { job.out[threadIdx.x] = size(job.sizes) + size(fixed.sizes); }";
    std::fs::write(folder.path().join("k.cu"), source).unwrap();
    let [cpu, gpu] = ["avx2 --after import", "sm_90 --assembly"]
        .map(|target| outcome(lanewise(&format!("explain k.cu --target {target}")).current_dir(&folder)).1);
    assert!(cpu.contains("store.global") && !cpu.contains("alloca"), "{cpu}");
    assert!(gpu.contains("st.global") && !gpu.contains("st.local"), "{gpu}");
}

#[test]
fn a_ballot_on_a_bit_takes_no_shift_and_only_cudas_second_bound_reaches_the_assembler() {
    let folder = tempfile::tempdir().unwrap();
    let source = "__global__ void __launch_bounds__(128, 3) k(unsigned *o) {
        bool is_set = o[0] & 8;
        o[1] = __ballot_sync(~0u, is_set) ^ (is_set ? 0 : ~0u);
    }";
    let [cuda, hip] = [("k.cu", ""), ("k.hip", "#include <hip/hip_runtime.h>\n")].map(|(name, first_line)| {
        std::fs::write(folder.path().join(name), [first_line, source].concat()).unwrap();
        outcome(lanewise(&format!("explain {name} --target sm_90 --any-size --assembly")).current_dir(&folder)).1
    });
    assert!(cuda.contains(".minnctapersm 3") && cuda.contains("vote") && !cuda.contains("shr."), "{cuda}");
    assert!(hip.contains(".maxntid 128") && !hip.contains(".minnctapersm"), "{hip}");
}

#[test]
fn explain_takes_a_cu_file_for_hip_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#include <hip/hip_runtime.h>\n__global__ void clear(int *out) { *out = hipSuccess; }";
    std::fs::write(folder.path().join("k.cu"), source).unwrap();
    let (status, report, error) = outcome(lanewise("explain k.cu --hip --cold").current_dir(&folder));
    assert!(status == 0 && report.contains("clear"), "{report}{error}");
}

#[test]
fn explain_knows_a_language_by_an_extension_in_capitals() {
    let folder = tempfile::tempdir().unwrap();
    for (name, value) in [("K.HIP", "0"), ("K.CU", "cudaSuccess")] {
        std::fs::write(folder.path().join(name), format!("__global__ void clear(int *out) {{ *out = {value}; }}"))
            .unwrap();
        let (status, report, error) = outcome(lanewise(&format!("explain {name} --cold")).current_dir(&folder));
        assert!(status == 0 && report.contains("clear"), "{report}{error}");
    }
}

#[test]
fn gdb_stops_after_a_barrier_and_shows_that_items_variables() {
    let folder =
        built(Command::new("cc").arg(source("faults.c")).args(["-DOPTIONS=\"-g -cl-opt-disable\"", "-lOpenCL"]));
    let text = std::fs::read_to_string(source("faults.cl")).unwrap();
    let line = 1 + text.lines().position(|line| line.contains("2 * part[31 - l]")).unwrap();
    let stop = format!("break {line} if l == 5");
    let steps =
        ["set breakpoint pending on", "tbreak blank_local", "run", &stop, "continue", "print i % 32", "print part[l]"];
    let mut command = lanewise("run -- gdb -q -nx -batch");
    command.args(steps.iter().flat_map(|step| ["-ex", step])).arg("--args").arg(folder.path().join("faults"));
    let (_, session, errors) =
        outcome(command.arg(source("faults.cl")).args(["blank_local", "1"]).env("LANEWISE_TUNE", "0"));
    assert!(session.contains("$1 = 5\n$2 = 1\n"), "{session}{errors}");
}
