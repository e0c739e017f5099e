//! Sources, headers, options and linking, and the faults of each.

use std::fs;

use artifact::container::Module;
use artifact::request::{FailureKind, Header, Input};
use artifact::target::CpuLevel;

use crate::{build, built, request, target, text_of};

#[test]
fn sources_as_people_save_them_build_without_a_warning() {
    let kernel = b"#define V \\\r\n 7\r\nkernel void k(global int *o) { *o = V; }";
    for (before, after) in
        [(&b"\xef\xbb\xbf"[..], &b""[..]), (b"// caf\xe9\r\n/* \xff */", b"\0"), (b"", b"// end\0\0")]
    {
        let compiled = compiler::compile(&request([before, kernel, after].concat(), "-Werror")).unwrap();
        assert_eq!((compiled.log.as_str(), compiled.inputs.as_slice()), ("", &[][..]));
    }
}

#[test]
fn a_source_past_the_limit_is_refused() {
    let failure = build(&request(vec![b' '; compiler::MAX_SOURCE_BYTES as usize + 1], "")).unwrap_err();
    assert!(failure.log.contains("limit"), "{failure}");
}

#[test]
fn macros_follow_the_device_and_the_options() {
    for (options, condition) in [
        ("", "__OPENCL_C_VERSION__ == 120 && __OPENCL_VERSION__ == 300 && cl_khr_fp64 && cl_khr_subgroup_shuffle"),
        ("", "!defined(cl_amd_media_ops) && !defined(cl_intel_subgroups) && __IMAGE_SUPPORT__"),
        ("", "!defined(__opencl_c_generic_address_space) && !defined(__FAST_RELAXED_MATH__) && __ENDIAN_LITTLE__"),
        ("", "!defined(__SPIR__) && !defined(__SPIR64__)"),
        ("-cl-std=CL1.1", "__OPENCL_C_VERSION__ == 110"),
        ("-cl-std=CL2.0", "__OPENCL_C_VERSION__ == 200 && __opencl_c_generic_address_space"),
        ("-cl-std=CL3.0", "__opencl_c_subgroups && __opencl_c_int64 && !defined(__opencl_c_pipes)"),
        ("-cl-std=CL3.1", "__OPENCL_C_VERSION__ == CL_VERSION_3_1 && __opencl_c_fp64"),
        ("-cl-fast-relaxed-math -g -cl-denorms-are-zero", "__FAST_RELAXED_MATH__"),
        ("-D XM2S(x)=#x -DA -D B=\"(2 - 1)\"", "A == B && defined(XM2S)"),
    ] {
        built(&format!("#if !({condition})\n#error\n#endif\n"), &format!("-Werror {options}"));
    }
}

#[test]
fn warnings_reach_the_log_unless_silenced_or_made_errors() {
    let source = "\n#warning look\n";
    assert!(compiler::compile(&request(source, "")).unwrap().log.starts_with("<source>:2:2: warning: look"));
    assert_eq!(compiler::compile(&request(source, "-w")).unwrap().log, "");
    assert_eq!(compiler::compile(&request(source, "-Werror")).unwrap_err().kind, FailureKind::Program);
}

#[test]
fn faults_that_old_c_allowed_are_warnings_unless_made_errors() {
    for source in [
        "kernel void k(global float *f) { global float2 *v = f; *v = 1; }",
        "kernel void k(global long *o) { *o = o; }",
        "const f(int x) { return x; } kernel void k(global int *o) { *o = f(1); }",
    ] {
        assert!(compiler::compile(&request(source, "")).unwrap().log.contains("warning: "), "{source}");
        assert_eq!(compiler::compile(&request(source, "-Werror")).unwrap_err().kind, FailureKind::Program);
        built(source, "-w");
    }
}

/// Finding them takes clang a time that is quadratic in the length of a line.
#[test]
fn modules_have_lines_but_no_columns() {
    let text = text_of(&built("kernel void k(global int *o) { o[0] = 1; o[1] = 2; }", ""));
    assert!(text.contains("!DILocation(line: 1, scope"), "{text}");
}

#[test]
fn inputs_list_what_was_read_and_where_a_new_file_would_win() {
    let folder = tempfile::tempdir().unwrap();
    let header = "#pragma once\nconstant int v = 1;\n";
    fs::create_dir(folder.path().join("my dir")).unwrap();
    fs::write(folder.path().join("my dir/v.h"), header).unwrap();
    let mut request = request("#include <v.h>\n#include \"my dir/../my dir/v.h\"", "-I absent -I \"my dir\"");
    request.directory = folder.path().into();

    let inputs = compiler::compile(&request).unwrap().inputs;
    let read = Input { path: folder.path().join("my dir/v.h"), hash: Some(blake3::hash(header.as_bytes()).into()) };
    assert!(inputs.contains(&read), "{inputs:?}");
    assert!(inputs.contains(&Input { path: folder.path().join("absent/v.h"), hash: None }), "{inputs:?}");
}

#[test]
fn headers_in_memory_come_before_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("b.h"), "#error the disk").unwrap();
    let mut request = request("#include \"in/a.h\"\n#include <b.h>\nconstant int v = B;", "");
    request.directory = folder.path().into();
    let header = |name: &str, text: &str| Header { name: name.into(), text: text.into() };
    request.headers = vec![header("in/a.h", "#include \"../b.h\""), header("b.h", "#define B 1\0")];
    assert_eq!(compiler::compile(&request).unwrap().log, "");
}

#[test]
fn faults_name_their_line_and_their_cause() {
    for (source, line, cause) in [
        ("kernel void k() {\n nonsense; }", 2, "nonsense"),
        ("#include \"/dev/zero\"", 1, "not found"),
        ("int missing(int);\nkernel void k(global int *o) {\n *o = missing(1); }", 3, "`missing`"),
        (
            "__attribute__((overloadable)) int sin(int, int);\nkernel void k(global int *o) { *o = sin(1, 2); }",
            2,
            "sin(int, int)",
        ),
        ("extern constant int far;\nkernel void k(global int *o) { *o = far; }", 2, "`far`"),
        ("kernel void k() {\n __asm__(\"nop\"); }", 2, "assembly"),
        (
            "\nint f(int n) { return n ? f(n / 2) ^ f(n / 3) * sub_group_non_uniform_any(n) : 1; }\nkernel void k(global int *o) { *o = f(*o); }",
            2,
            "`f` is recursive",
        ),
        ("\nkernel void k(global int *o) { local int a[1 << 28]; a[o[1]] = 1; *o = a[o[2]]; }", 2, "local memory"),
        ("\nkernel void k(global int *o) { int a[1 << 20]; a[o[1]] = 1; *o = a[o[2]]; }", 2, "private memory"),
    ] {
        let failure = build(&request(source, "")).unwrap_err();
        assert_eq!(failure.kind, FailureKind::Program);
        assert!(failure.log.starts_with(&format!("<source>:{line}:")) && failure.log.contains(cause), "{failure}");
    }
}

#[test]
fn recursion_without_a_barrier_and_c99_inline_functions_build() {
    let source =
        "inline int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); } kernel void k(global int *o) { *o = f(*o); }";
    assert!(text_of(&built(source, "")).contains("define internal spir_func i32 @f("));
}

#[test]
fn linking_joins_units_and_reports_clashes() {
    let unit = |source| compiler::compile(&request(source, "")).unwrap().module;
    let prepare = |modules: &[Module]| compiler::prepare(&compiler::link(modules)?, target(CpuLevel::Baseline));
    let user =
        unit("int f(int); kernel void other(global int *); kernel void k(global int *o) { *o = f(1); other(o); }");
    let library = unit("int f(int x) { return x; } kernel void other(global int *o) { ++*o; }");
    let mismatched = unit("int f(float x) { return x; } kernel void other(global int *o) {}");

    let kernels = prepare(&[user.clone(), library.clone()]).unwrap().info.kernels;
    assert_eq!(kernels.iter().map(|kernel| kernel.name.as_str()).collect::<Vec<_>>(), ["k", "other"]);
    assert!(prepare(&[library.clone(), library]).unwrap_err().log.contains("multiply defined"));
    assert!(prepare(&[user, mismatched]).unwrap_err().log.contains("does not match"));
    assert!(prepare(&[Module { bitcode: vec![1; 64] }]).unwrap_err().log.contains("cannot be read"));
}

#[test]
fn a_program_may_define_a_name_that_the_library_uses() {
    let source = "__attribute__((overloadable)) float log1p(float x) { return 42; }
        kernel void k(global float *o) { o[0] = log1p(o[0]); o[1] = sin(o[1]); }
        kernel void l(global half *o) { *o = asinh(*o); }";
    let text = text_of(&built(&format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n{source}"), ""));
    assert!(text.contains("4.200000e+01") && text.contains("huge_sin"));
}

#[test]
fn only_primitives_and_intrinsics_stay_undefined() {
    let source = r#"kernel void k(global float4 *o, local float4 *l) {
        event_t copies[2] = {async_work_group_copy(l, o, 4, 0), async_work_group_copy(l + 4, o, 4, 0)};
        wait_group_events(2, copies);
        printf("%v4hlf %s", sincos(l[get_local_id(0)], o), "text"); }"#;
    let text = text_of(&built(source, "-cl-opt-disable"));
    for declaration in text.lines().filter(|line| line.starts_with("declare")) {
        assert!(declaration.contains("@llvm.") || declaration.contains("@__lw_"), "{declaration}");
    }
    assert!(text.contains("@__lw_service") && text.contains("lanewise-unoptimised"));
    assert!(!["target(", "optnone", "__lw_has_fma"].iter().any(|word| text.contains(word)), "{text}");
}

#[test]
fn relaxed_maths_takes_the_cheaper_forms() {
    let source = "kernel void k(global float4 *o) { *o = sin(*o); }";
    assert!(text_of(&built(source, "")).contains("huge_sin"));
    assert!(!text_of(&built(source, "-cl-fast-relaxed-math")).contains("huge_sin"));
}
