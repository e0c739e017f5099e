//! What `Prepare` says of kernels, parameters and variables.

use artifact::signature::{Access, ImageShape, KernelInfo, ParamKind, Variable};

use crate::{build, built, request, text_of};

fn kernel(source: &str, options: &str) -> KernelInfo {
    built(source, options).info.kernels.remove(0)
}

#[test]
fn parameters_lie_in_order_at_their_natural_alignment() {
    let source = "typedef struct { char c; double d; short s; } S;
        kernel void k(char a, float3 b, S c, global const volatile int *restrict d, constant uint *e, local int *f) {}";
    let kernel = kernel(source, "");
    let layout: Vec<_> = kernel.params.iter().map(|param| (param.kind, param.offset, param.bytes)).collect();
    use ParamKind::*;
    assert_eq!(
        layout,
        [(Value, 0, 1), (Value, 16, 16), (Value, 32, 24), (Global, 56, 8), (Constant, 64, 8), (Local, 72, 8)]
    );
    assert_eq!(kernel.arg_bytes, 80);
    let d = &kernel.params[3];
    assert_eq!((&*d.name, &*d.type_name, d.is_const, d.is_volatile, d.is_restrict), ("d", "int*", true, true, true));
}

#[test]
fn images_and_samplers_become_words() {
    let source = "void f(sampler_t s, write_only image2d_t i) {}
        kernel void k(write_only image2d_t i, sampler_t s) { sampler_t t = CLK_FILTER_LINEAR; f(s, i); f(t, i); }";
    let prepared = build(&request(source, "")).unwrap();
    let params: Vec<_> = prepared.info.kernels[0].params.iter().map(|param| (param.kind, param.bytes)).collect();
    assert_eq!(
        params,
        [(ParamKind::Image { shape: ImageShape::Plane, access: Access::Write }, 8), (ParamKind::Sampler, 8)]
    );
    assert!(!text_of(&prepared).contains("target("));
}

#[test]
fn attributes_are_reported() {
    let source = "kernel __attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(uint4))) void k() {}";
    let info = kernel(source, "");
    assert_eq!(info.required_group_size, Some([8, 4, 1]));
    assert_eq!(info.attributes, "reqd_work_group_size(8,4,1) vec_type_hint(uint4)");
    let uniform = ["", "-cl-std=CL3.0", "-cl-std=CL3.0 -cl-uniform-work-group-size"];
    assert_eq!(uniform.map(|options| kernel(source, options).needs_uniform_groups), [true, false, true]);
}

#[test]
fn launch_bounds_come_from_annotations() {
    for annotation in [r#""lanewise.max_group_size=96""#, r#""lanewise.max_group_size", 96"#] {
        let info = built(&format!("kernel __attribute__((annotate({annotation}))) void k() {{}}"), "").info;
        assert_eq!((info.kernels[0].max_group_size, info.has_shared_unit), (Some(96), false));
    }
}

#[test]
fn properties_follow_what_each_kernel_reaches() {
    for (body, expected) in [
        ("o[get_global_id(0)] = get_global_size(1);", (false, false, false, 0)),
        ("*o = get_local_id(0);", (true, false, false, 0)),
        ("atomic_inc(o);", (false, true, false, 0)),
        ("while (*(volatile global int *)o);", (false, true, false, 0)),
        ("local atomic_int a[5]; *o = atomic_fetch_add(a + 1, 1);", (true, false, false, 20)),
        ("volatile int x = 1; printf(\"%d\", x);", (false, false, true, 0)),
        ("*o = work_group_reduce_add(*o);", (true, false, false, 256)),
    ] {
        let source = format!("kernel void k(global int *o) {{ {body} }} kernel void other() {{ barrier(0); }}");
        let k = kernel(&source, "-cl-std=CL3.0");
        assert_eq!((k.observes_groups, k.polls_memory, k.uses_services, k.static_local_bytes), expected, "{body}");
    }
}

#[test]
fn only_writable_variables_need_the_shared_unit() {
    let constants = "constant int c[2] = {1, 2}; constant float n = NAN; kernel void k(global int *o) { *o = c[*o]; }";
    assert!(!built(constants, "").info.has_shared_unit);
    let prepared = built(&format!("global long v[3]; {constants}"), "-cl-std=CL3.0");
    assert!(prepared.info.has_shared_unit);
    assert_eq!(prepared.info.variables, [Variable { name: "v".into(), bytes: 24 }]);
    let again =
        llvm::scoped(|| compiler::signature::describe(&llvm::Module::from_bitcode(&prepared.program.bitcode).unwrap()));
    assert_eq!(again, prepared.info);
}
