//! What a group's items do together. Each item is a thread, so the library is judged apart from any code generator.

use std::fs;
use std::process::Command;

use artifact::target::CpuLevel;

use crate::measure::{clang, host_bitcode, output_of};
use crate::request;

#[test]
fn collectives_agree_with_loops_in_full_and_short_sub_groups() {
    let folder = tempfile::tempdir().unwrap();
    let kernel = host_bitcode(&request(include_str!("collectives.cl"), "-cl-std=CL3.0"), CpuLevel::Baseline);
    fs::write(folder.path().join("kernel.bc"), kernel).unwrap();
    fs::write(folder.path().join("items.c"), include_str!("items.c")).unwrap();
    clang(folder.path(), &["kernel.bc", "items.c", "-pthread", "-lm", "-o", "group"]);
    for size in [["1", "1"], ["13", "1"], ["64", "1"], ["15", "5"]] {
        let failed_lines = output_of(Command::new(folder.path().join("group")).args(size));
        assert_eq!(failed_lines, "", "lines of collectives.cl that failed in a group of {size:?}");
    }
}
