use std::process::Command;

use serde_json::Value;

use crate::{dist, lanewise, outcome};

const QUICK: &str = "stress --json -N 5k --queues 50 --seed 7";

fn report(command: &mut Command) -> (i32, Value) {
    let (status, out, error) = outcome(command);
    (status, serde_json::from_str(&out).unwrap_or_else(|_| panic!("{out}{error}")))
}

#[test]
fn lanewise_passes_with_every_flag_of_the_hip_tests() {
    let flags = "--threadsPerBlock 0x40 --blocksPerCU 2 -i 2 -gpuDevice 1 --tests -9 --verbose 0 --debug 0 \
        --memsetval -1 --memsetD8val 1 --memsetD16val 0xBEEF --memsetD32val -5 --textureFilterMode 1";
    let (status, report) = report(&mut lanewise(&format!("{QUICK} {flags}")));
    assert_eq!((status, &report["rounds"]), (0, &2.into()), "{report}");
    assert!(report["device"].as_str().unwrap().contains("cpu-discrete"));
    let scenarios = report["scenarios"].as_array().unwrap();
    assert_eq!(scenarios.len(), 9);
    assert_eq!((&scenarios[0]["name"], &scenarios[0]["operations"]), (&"serial".into(), &200.into()));
    assert!(scenarios[..8].iter().all(|it| it["status"] == "passed" && it["median_us"].is_number()), "{report}");
}

#[test]
fn a_seed_repeats_a_run() {
    let log = |seed: u8| outcome(&mut lanewise(&format!("stress -t 0x100 -v 1 -N 1k --seed {seed}"))).2;
    let fills = |seed| log(seed).lines().filter(|line| line.starts_with("a fill")).collect::<String>();
    assert_eq!(fills(1), fills(1));
    assert_ne!(fills(1), fills(2));
}

#[test]
fn a_bad_value_is_refused_by_name() {
    let flags = "-N 4x,-N 900g,--threadsPerBlock 0,--threadsPerBlock 4096,--blocksPerCU -1,--iterations 0,--gpu 2,\
        --tests 0x400,--verbose x,--memsetval 256,--memsetD8val 0x100,--memsetD16val 65536,--memsetD32val 1e3,\
        --textureFilterMode 2,--queues 1001,--devices 33,--timeout nan,--seed x,--platform absent";
    for flag in flags.split(',') {
        let (status, out, error) = outcome(&mut lanewise(&format!("stress {flag}")));
        assert!(status == 2 && out.is_empty() && error.contains(flag.split(' ').next().unwrap()), "{flag}: {error}");
    }
}

#[test]
fn each_fault_of_a_driver_is_found_and_named() {
    let folder = tempfile::tempdir().unwrap();
    let driver = folder.path().join("libfaulty.so");
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/faulty_driver.c"), "-o"]).arg(&driver);
    assert!(cc.status().unwrap().success());

    for (fault, flags, status, detail) in [
        ("none", "-t 0x1f1", "passed", ""),
        ("loses_launches", "-t 0x1", "failed", "after bursts of 10 queues: element 0"),
        ("loses_launches", "-t 0x20", "failed", "read through queue 0"),
        ("loses_launches", "-t 0x40", "failed", "_hints, "),
        ("loses_launches", "-t 0x80", "failed", ", round "),
        ("fills_short", "-t 0x100", "failed", "a fill of bytes"),
        ("runs_out_of_queues", "-t 0x4", "failed", "clCreateCommandQueue returned -6"),
        ("hangs", "-t 0x20 --timeout 5", "hung", "clFinish did not return"),
    ] {
        let mut command = lanewise(&format!("{QUICK} {flags}"));
        command.env("OCL_ICD_VENDORS", &driver).env("OCL_ICD_FILENAMES", &driver).env("FAULT", fault);
        let (code, report) = report(command.env("SOUND_DRIVER", dist().join("lib/liblanewise.so")));
        let scenario = &report["scenarios"][0];
        assert_eq!((code, &scenario["status"]), (i32::from(fault != "none"), &status.into()), "{fault}: {report}");
        assert!(scenario["detail"].as_str().unwrap_or("").contains(detail), "{fault}: {report}");
    }
}
