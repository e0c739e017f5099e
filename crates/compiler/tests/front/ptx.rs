//! The PTX generator. Where `PTXAS` names NVIDIA's assembler, it must accept all that is generated here.

use std::path::Path;
use std::process::Command;

use artifact::ptx::Image;
use artifact::request::{Compile, Facts, Language, Reply, Request, Tuning, Unit, Variant};
use artifact::target::{PtxTarget, Target};

use crate::measure::output_of;
use crate::request;

/// The oldest architecture under the oldest driver, and a recent one.
const TARGETS: [PtxTarget; 2] = [PtxTarget { sm: 70, isa: 70 }, PtxTarget { sm: 90, isa: 81 }];

fn assemble(image: &Image, target: PtxTarget) {
    let Some(ptxas) = std::env::var_os("PTXAS") else { return };
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("unit.ptx"), &image.text).unwrap();
    output_of(Command::new(ptxas).current_dir(&folder).args([&format!("-arch=sm_{}", target.sm), "unit.ptx"]));
}

/// The whole program if it has a shared unit, and otherwise each kernel for one group size, or for any launch.
fn images(request: &Compile, target: PtxTarget, group_size: Option<[u32; 3]>) -> Vec<Image> {
    images_like(request, target, &Variant { group_size, no_offset: group_size.is_some(), ..Variant::default() })
}

fn images_like(request: &Compile, target: PtxTarget, model: &Variant) -> Vec<Image> {
    let module = compiler::compile(request).unwrap_or_else(|failure| panic!("{failure}")).module;
    let prepared = compiler::prepare(&module, Target::Ptx(target)).unwrap_or_else(|failure| panic!("{failure}"));
    let variant = |kernel| Variant { kernel, ..model.clone() };
    let variants = prepared.info.kernels.iter().map(|kernel| Unit::Kernel(variant(kernel.name.clone())));
    let units = if prepared.info.has_shared_unit { vec![Unit::Shared] } else { variants.collect() };
    let generate = |unit| {
        let request = Request::Generate { program: prepared.program.clone(), target: Target::Ptx(target), unit };
        let Reply::Generated(code) = compiler::answer(&request).unwrap() else { panic!("that is no code") };
        Image::from_bytes(&code.image).inspect(|image| assemble(image, target)).unwrap()
    };
    units.into_iter().map(generate).collect()
}

fn text(body: &str, options: &str) -> String {
    let source =
        format!("kernel void k(global float *o, constant float *c, global const int *restrict r) {{ {body} }}");
    images(&request(source, options), TARGETS[1], Some([64, 1, 1])).remove(0).text
}

#[test]
fn every_test_and_benchmark_kernel_becomes_ptx() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = std::fs::read_dir(root.join("tests/kernels/files")).unwrap().map(|entry| entry.unwrap().path());
    for path in files.chain([root.join("../../bench/suite/kernels.cl")]) {
        println!("{}", path.display());
        let request = request(std::fs::read(&path).unwrap(), "-w -cl-std=CL3.0");
        for (target, group_size) in TARGETS.into_iter().zip([None, Some([16, 16, 1])]) {
            assert!(images(&request, target, group_size).iter().all(|image| image.text.contains(".entry")));
        }
    }
}

#[test]
fn approximations_are_used_exactly_where_they_are_allowed() {
    let body = "o[0] = sqrt(o[1]) / o[2] + sin(o[3]);";
    let has = |text: String| ["sqrt.approx", "div.full", "sin.approx"].map(|instruction| text.contains(instruction));
    assert_eq!(has(text(body, "")), [true, true, false]);
    assert_eq!(has(text(body, "-cl-fp32-correctly-rounded-divide-sqrt")), [false; 3]);
    assert!(text(body, "-cl-fast-relaxed-math").contains("sin.approx"));
    assert!(text("vstore4(native_exp(vload4(1, o)), 0, o);", "-cl-opt-disable").contains("ex2.approx"));
}

#[test]
fn facts_about_arguments_are_used_where_they_are_sound() {
    let tuned = |body: &str| {
        let source = format!("kernel void k(global float *o, global const float *in, int n) {{ {body} }}");
        let facts = Facts { constants: vec![(2, 12)], are_aligned: true, are_apart: true, ..Facts::default() };
        let tuning = Some(Tuning { facts, ..Tuning::default() });
        let variant = Variant { group_size: Some([64, 1, 1]), no_offset: true, tuning, ..Variant::default() };
        images_like(&request(source, ""), TARGETS[1], &variant).remove(0).text
    };
    let sum = "for (int i = 0, own = get_global_id(0); i < n; i++) o[own] += in[own * n + i];";
    let counts = |text: String| ["ld.global.nc.v4", "st.global"].map(|it| text.matches(it).count());
    assert_eq!(counts(tuned(sum)), [3, 1]);
    assert_eq!(counts(tuned(&format!("o = *(global float *global *)o; {sum}"))), [0, 12]);
    let divided = tuned("o[0] = in[0] / n;");
    assert!(divided.contains("div.full") && divided.contains("%dynamic_smem_size"), "{divided}");
}

#[test]
fn memory_that_nothing_writes_goes_through_the_texture_cache() {
    let text = text("o[0] = c[1]; barrier(CLK_GLOBAL_MEM_FENCE); o[1] = r[get_global_id(0)] + o[9];", "");
    assert_eq!(text.matches("ld.global.nc").count(), 2, "{text}");
}

#[test]
fn only_bilinear_samples_go_to_the_texture_units() {
    let uses_unit = |sampler: &str| {
        let source = format!(
            "constant sampler_t s = {sampler};
            kernel void k(global float4 *o, read_only image2d_t image) {{ o[0] = read_imagef(image, s, o[1].xy); }}"
        );
        images(&request(source, ""), TARGETS[0], None)[0].text.contains("tex.2d")
    };
    assert!(uses_unit("CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR"));
    assert!(!uses_unit("CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST"));
}

#[test]
fn atomics_keep_their_order_and_scope() {
    assert!(!text("atomic_inc((global int *)o);", "").contains("fence"));
    assert_eq!(text("atomic_xchg(o, 1);", "").matches("fence.acq_rel.gpu").count(), 2);
    assert!(text("mem_fence(CLK_GLOBAL_MEM_FENCE);", "").contains("fence.acq_rel.gpu"));
    let widest = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_all_devices);";
    assert!(text(widest, "-cl-std=CL3.0").contains("fence.acq_rel.sys"));
}

#[test]
fn variables_may_start_as_null_pointers() {
    let source = "global int *first; struct { int n; global int *p[2]; local int *l; constant int *c; } rest = {1};
        kernel void k(global int *o) { o[0] = !first + !rest.p[o[1]] + !rest.l + !rest.c; first = o; rest.n++; }";
    assert!(images(&request(source, "-cl-std=CL3.0"), TARGETS[1], None)[0].text.contains(".entry"));
}

#[test]
fn spirv_divides_and_takes_roots_as_source_does() {
    let module = crate::spirv::through_spirv("kernel void k(global float *o) { o[0] = sqrt(o[1]) / o[2]; }");
    for (options, is_relaxed) in [("", true), ("-cl-fp32-correctly-rounded-divide-sqrt", false)] {
        let text = images(&Compile { options: options.into(), ..module.clone() }, TARGETS[1], None).remove(0).text;
        assert_eq!(["sqrt.approx", "div.full"].map(|instruction| text.contains(instruction)), [is_relaxed; 2]);
    }
}

#[test]
fn a_program_with_variables_is_one_unit() {
    let request = Compile { language: Language::Hip, ..request(include_str!("ptx.hip"), "") };
    for target in TARGETS {
        let [image] = &images(&request, target, None)[..] else { panic!("there are several units") };
        let entries: Vec<_> = image.kernels.iter().map(|entries| &entries[0]).collect();
        let facts: Vec<_> = entries.iter().map(|it| (&it.symbol[..], it.prints, it.trailing_local_bytes)).collect();
        assert_eq!(facts, [("objects", true, 0), ("by_value", false, 0), ("large", false, 65_536)]);
        assert!(image.has_open_stack && image.text.contains("ld.const") && !image.text.contains("trap"));
    }
}

#[test]
fn a_large_kernel_has_a_second_entry_for_the_largest_groups() {
    let source = format!("kernel void k(global int *o) {{ {} }}", "o[o[0]] += 1;".repeat(100));
    let image = images(&request(source, ""), TARGETS[1], None).remove(0);
    assert_eq!(image.kernels[0].iter().map(|entry| &entry.symbol[..]).collect::<Vec<_>>(), ["k", "k$"]);
    assert_eq!(image.text.matches(".maxntid 1024").count(), 1);
}

#[test]
fn a_warp_is_joined_only_before_code_that_relies_on_it() {
    let joins = |body: &str| {
        let source = format!("__global__ void k(int *o) {{ __shared__ int s[64]; int t = threadIdx.x; {body} }}");
        let request = Compile { language: Language::Hip, ..request(source, "") };
        images(&request, TARGETS[1], Some([64, 1, 1]))[0].text.matches("bar.warp.sync").count()
    };
    let (parts, lock) = ("if (t % 2) s[t] = o[t];", "while (atomicCAS(o, 0, 1)) {}");
    assert_eq!(joins(&format!("{parts} o[t] = s[t ^ 1];")), 2);
    assert_eq!(joins(&format!("{parts} __syncthreads(); o[t] = s[t ^ 1];")), 0);
    assert_eq!(joins(&format!("if (t % 2) {{ {lock} atomicExch(o, 0); }} o[t] = __shfl(t, 1);")), 2);
    assert_eq!(joins(&format!("{lock} o[t + 1] = __activemask(); atomicExch(o, 0);")), 1);
    let led = |inside: &str| joins(&format!("if (t % 32 == 0) {lock} {inside} if (t % 32 == 0) atomicExch(o, 0);"));
    assert_eq!([led("o[t + 1] = __shfl(t, 0);"), led("o[t + 1] = __activemask();")], [1, 1]);
    // Several lanes that want the lock must not wait for each other while one holds it.
    for test in ["t % 2 == 0", "t % 32 != 0", "threadIdx.y == 0", "o[t + 1] == 3"] {
        let body = format!("bool c = {test}; if (c) {lock} o[t + 1] = __shfl(t, 0); if (c) atomicExch(o, 0);");
        assert_eq!(joins(&body), 0, "{test}");
    }
}

#[test]
fn pointer_arguments_of_hip_kernels_are_known_to_be_global() {
    let request = Compile { language: Language::Hip, ..request("__global__ void k(int *o) { o[0] = o[1]; }", "") };
    assert!(images(&request, TARGETS[1], None)[0].text.contains("ld.global"));
}
