//! Every built-in that clang's full header declares for the device's features can be called.

use std::process::Command;

use crate::measure::output_of;
use crate::{built, features};

/// Turns each declaration, such as `float __attribute__((const)) sin(float x);`, into a call on zeroed arguments.
fn calls(version: &str, features: &[&str]) -> Vec<String> {
    let mut clang = Command::new(concat!(env!("LLVM_PREFIX"), "/bin/clang"));
    clang.args(["-cc1", "-triple=spir64", "-E", "-P", "-xcl", version, "-U__SPIR__", "-I", env!("CLANG_HEADERS")]);
    clang.arg(format!("-cl-ext=-all,+{}", features.join(",+"))).args(features.iter().map(|name| format!("-D{name}")));
    let header = output_of(clang.arg(concat!(env!("CLANG_HEADERS"), "/opencl-c.h")));

    let call = |declaration: &str| {
        let (before, params) = declaration.strip_suffix(')')?.rsplit_once('(')?;
        let name = before.trim_end().rsplit([' ', '*', '\n', ')']).next()?;
        let argument = |param: &str| {
            let param = param.trim();
            // Images can only be parameters.
            if let Some(image) = param.split(' ').find(|word| word.starts_with("image") && word.ends_with("_t")) {
                let access = ["write_only", "read_write"].into_iter().find(|access| param.contains(access));
                return format!("{}_{image}", access.unwrap_or("read_only"));
            }
            let ty = match param.rfind('*') {
                Some(star) => &param[..=star],
                None => param.split(' ').find(|word| *word != "const").unwrap_or(param),
            };
            if ty == "event_t" || ty == "sampler_t" { "0".into() } else { format!("({ty}){{}}") }
        };
        let args: Vec<_> = params.split(',').filter(|param| *param != "void").map(argument).collect();
        let call = format!("{name}({})", args.join(", "));
        // A call whose result is unused would be dropped before it could be reported.
        let is_void = before.split_whitespace().any(|word| word == "void") && !before.contains('*');
        Some(if is_void { format!("{call};\n") } else { format!("{{ volatile __auto_type kept = {call}; }}\n") })
    };
    let declarations = header.split(';').filter(|text| text.contains("overloadable"));
    declarations.map(|declaration| call(declaration).expect(declaration)).collect()
}

fn check(version: &str, features: &[&str], accesses: &[&str]) {
    let calls = calls(version, features);
    assert!(calls.len() > 9000, "{}", calls.len());
    let shapes = ["1d", "1d_buffer", "1d_array", "2d", "2d_array", "2d_depth", "2d_array_depth", "3d"];
    let images = |access| shapes.map(|shape| format!("{access} image{shape}_t {access}_image{shape}_t"));
    let params = accesses.iter().flat_map(images).collect::<Vec<_>>().join(", ");
    let kernel =
        |(index, calls): (usize, &[String])| format!("kernel void k{index}({params}) {{\n{}}}\n", calls.concat());
    let kernels: String = calls.chunks(100).enumerate().map(kernel).collect();
    built(&format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{kernels}"), &format!("-w {version}"));
}

#[test]
fn in_opencl_c_1_2() {
    let is_in_1_2 = |name: &&str| name.starts_with("cl_") || name.contains("integer_dot_product");
    check("-cl-std=CL1.2", &features().filter(is_in_1_2).collect::<Vec<_>>(), &["read_only", "write_only"]);
}

#[test]
fn in_opencl_c_3_0() {
    check("-cl-std=CL3.0", &features().collect::<Vec<_>>(), &["read_only", "write_only", "read_write"]);
}
