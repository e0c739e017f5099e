//! CUDA as its users meet it: programs built by the `nvcc` in `dist/`, and run on every kind of device.

#[path = "../../../hip/tests/hip/project.rs"]
mod project;

use project::{Project, dist};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/programs");

/// Each file in `programs/` checks its own results. The second run is on a GPU where there is one.
fn passes(name: &str) -> String {
    let project = Project::new(&[]);
    project.run(&format!("lanewise-nvcc -O1 -Xcompiler -Wall,-Werror '{PROGRAMS}/{name}.cu' -lcuda -lnvrtc"));
    project.run("for devices in cpu cuda,cpu-discrete; do LANEWISE_DEVICES=$devices timeout 300 ./a.out; done")
}

#[test]
fn the_device_language() {
    passes("language");
}

#[test]
fn inline_ptx() {
    passes("ptx");
}

#[test]
fn the_runtime_and_driver_apis() {
    passes("apis");
}

#[test]
fn matrix_products() {
    passes("matrices");
}

#[test]
fn the_drivers_modules_memory_graphs_and_textures() {
    assert_eq!(passes("driver"), "7 2.5\n".repeat(2));
}

#[test]
fn subnormal_floats_are_flushed_on_request() {
    let source = "#include <cstdio>
        __global__ void k(float *x) { x[0] *= x[1]; }
        int main() {
            float *x;
            cudaMallocManaged(&x, 8);
            x[0] = 0x1p-126f, x[1] = 0.25f;
            k<<<1, 1>>>(x);
            printf(\"%d\", cudaDeviceSynchronize() == cudaSuccess && x[0] == 0x1p-128f);
        }";
    let run = "do lanewise-nvcc $options main.cu && LANEWISE_DEVICES=cpu ./a.out; done";
    let script = format!("for options in -O1 -ftz=true --use_fast_math '--use_fast_math -ftz=false'; {run}");
    assert_eq!(Project::new(&[("main.cu", source)]).run(&script), "1001");
}

#[test]
fn matrix_products_are_a_gpus_instructions_where_it_has_them() {
    let (project, explain) =
        (Project::new(&[]), format!("lanewise explain '{PROGRAMS}/matrices.cu' --assembly --target"));
    let assembly = project.run(&format!("{explain} sm_80"));
    for instruction in ["wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32", "wmma.load.a.sync.aligned.row.m8n8k4.global"]
    {
        assert!(assembly.contains(instruction), "{instruction}");
    }
    assert!(project.fail(&format!("{explain} sm_70")).contains("needs sm_80"));
}

#[test]
fn bad_ptx_is_an_error_with_its_line() {
    let faults = [
        ("wgmma.fence.sync.aligned;", "`wgmma.fence.sync.aligned`: this instruction is not supported"),
        ("add.rz.u32 %0, %0, %0;", "`.rz` is not supported here"),
        ("add.u32 %0, %0;", "it takes 3 operands"),
        ("mov.u32 %0, absent;", "`absent` is not a register"),
        ("bra nowhere;", "the label `nowhere`"),
        ("ld.u32 %0, [%0;", "expected `]`"),
        ("{ not.b32 %0, %0;", "must be closed"),
    ];
    let lines: String = faults.iter().map(|(text, _)| format!("asm(\"{text}\" : \"+r\"(*p));\n")).collect();
    let project = Project::new(&[("bad.cu", &format!("__global__ void k(int *p) {{\n{lines}}}"))]);
    let log = project.fail("lanewise-nvcc -c bad.cu");
    for (index, (_, why)) in faults.iter().enumerate() {
        let place = format!("bad.cu:{}: error", index + 2);
        assert!(log.lines().any(|line| line.contains(&place) && line.contains(why)), "{why} is not in:\n{log}");
    }
    assert!(!project.path("bad.o").exists());
}

/// Every statement of the PTX test with one piece changed, which must be read or refused and never crash the compiler.
#[test]
fn damaged_ptx_never_crashes_the_compiler() {
    let source = std::fs::read_to_string(format!("{PROGRAMS}/ptx.cu")).unwrap();
    let statements =
        source.split('"').filter(|text| text.ends_with(';') && text.contains("%0") && !text.contains('\n'));
    let spares = ["", "u64", "f32", "pred", "s16", "b8", "{%0", "%1}", "[%0]", "-1", "1.5", "!%1", "%0|%1", "v4", "_"];
    let (mut random, mut body) = (fastrand::Rng::with_seed(1), String::new());
    for statement in statements {
        let pieces: Vec<_> = statement.split_inclusive(['.', ' ', ',', ';']).collect();
        for _ in 0..30 {
            let at = random.usize(..pieces.len());
            let (spare, end) = (spares[random.usize(..spares.len())], &pieces[at][pieces[at].len() - 1..]);
            let text = [pieces[..at].concat(), spare.into(), end.into(), pieces[at + 1..].concat()].concat();
            body += &format!("asm volatile(\"{text}\" : \"+r\"(*p){});\n", ", \"+r\"(*p)".repeat(11));
        }
    }
    let project = Project::new(&[("damaged.cu", &format!("__global__ void k(int *p) {{\n{body}}}"))]);
    let log = project.fail("lanewise-nvcc -fatbin damaged.cu");
    assert!(log.lines().count() > 500, "{log}");
    assert_eq!(log.lines().skip(1).find(|line| !line.contains("in inline PTX")), None);
}

const SEPARATE: [(&str, &str); 3] = [
    ("twice.cu", "__device__ int twice(int x) { return 2 * x; }"),
    (
        "main.cu",
        "__device__ int twice(int);\n__managed__ int v = 21;\n__global__ void k() { v = twice(v); }\n\
         int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf(\"%d\", v); }",
    ),
    ("plain.c", "#include <cuda.h>\n#include <cuda_runtime.h>\nint main() { void *p; return cudaMalloc(&p, 4); }"),
];

#[test]
fn device_code_is_linked_by_nvcc_or_for_another_linker() {
    let script = format!(
        "lanewise-nvcc -dc twice.cu main.cu; lanewise-nvcc -lib twice.o -o libtwice.a
         lanewise-nvcc main.o -L. -ltwice; ./a.out
         lanewise-nvcc -dlink twice.o main.o; c++ main.o twice.o a_dlink.o '-L{}/cuda/lib64' -lcudart_static
         lanewise run --cuda -- ./a.out",
        dist().display()
    );
    assert_eq!(Project::new(&SEPARATE).run(&script), "4242");
}

/// The legacy stream cannot be captured, and a thread's own can.
#[test]
fn the_default_stream_is_chosen() {
    let source = "__global__ void k() {}\nint main() { cudaGraph_t graph; size_t count = 0;
        if (!cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal))
            k<<<1, 1>>>(), cudaStreamEndCapture(0, &graph), cudaGraphGetNodes(graph, 0, &count);
        printf(\"%zu\", count); }";
    let script = "for kind in legacy per-thread; do lanewise-nvcc --default-stream $kind s.cu; ./a.out; done";
    assert_eq!(Project::new(&[("s.cu", source)]).run(script), "01");
}

#[test]
fn cmake_builds_with_it() {
    let lists =
        "cmake_minimum_required(VERSION 3.20)\nproject(p LANGUAGES C CXX CUDA)\nfind_package(CUDAToolkit REQUIRED)
        set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\nadd_library(twice STATIC twice.cu)
        add_executable(app main.cu)\ntarget_link_libraries(app twice)
        add_executable(plain plain.c)\ntarget_link_libraries(plain CUDA::cudart)
        add_executable(mixed main.cu twice.cu empty.cpp)";
    let project = Project::new(&[&SEPARATE[..], &[("CMakeLists.txt", lists), ("empty.cpp", "")]].concat());
    project.run(&format!("CUDACXX='{}/cuda/bin/nvcc' cmake -B build .; cmake --build build", dist().display()));
    assert_eq!(project.run("build/plain; build/app; build/mixed"), "4242");
}

#[test]
fn the_driver_is_found_by_name_only_under_run() {
    let loader = r#"#include <dlfcn.h>
        #include <stdio.h>
        int main() {
            void *library = dlopen("libcuda.so.1", RTLD_NOW), *module;
            if (!library || !dlsym(library, "lanewise_stands_in")) return !puts("not ours");
            int (*load)(void **, const char *) = dlsym(library, "cuModuleLoad");
            printf("%d %d %d", load(&module, "k.ptx"), load(&module, "k.cubin"), load(&module, "a.out"));
        }"#;
    let project = Project::new(&[("load.c", loader), ("k.cu", "__global__ void k() {}")]);
    assert_eq!(project.run("lanewise-nvcc -ptx k.cu; lanewise-nvcc -cubin k.cu; cc load.c; ./a.out"), "not ours\n");
    assert_eq!(project.run("LANEWISE_DEVICES=cuda,cpu lanewise run --cuda -- ./a.out"), "0 0 209");
}

#[test]
fn the_tools_read_cuda() {
    let source = "__global__ void k(int *p) {\n p[threadIdx.x] = 1;\n}\n\
                  int main() { int *p; cudaMalloc(&p, 16); k<<<1, 5>>>(p); cudaFree(p); }";
    let project = Project::new(&[("over.cu", source)]);
    assert!(project.run("lanewise explain over.cu").contains("region from line 2"));
    assert!(project.fail("lanewise-nvcc over.cu; lanewise check -- ./a.out").contains("over.cu:2"));
    let trace = project.run("lanewise trace -o trace.json -- ./a.out; cat trace.json");
    assert!(trace.contains("cudaLaunchKernel") && !trace.contains("\"hip"));
}

#[test]
fn a_macro_may_stand_for_a_pragma() {
    let header = "  #  define UNROLL #pragma unroll 2 // twice\r\n";
    let source = "#include \"unroll.h\"
        __managed__ int sum;
        __global__ void k(int n) {
            UNROLL
            for (int i = 0; i < n; i++) sum += i;
        }
        int main() { k<<<1, 1>>>(5); return cudaDeviceSynchronize() || !printf(\"%d\", sum); }";
    let project = Project::new(&[("unroll.h", header), ("app.cu", source)]);
    assert_eq!(project.run("lanewise-nvcc app.cu && ./a.out"), "10");
}

/// LLVM's linker gives a structure the name of any other that has the same fields, and not always the same one.
#[test]
fn structures_with_the_same_fields_pass_between_objects() {
    let header = "struct A { int x, y, z; }; struct B { int x, y, z; };
        __device__ A a(); __device__ B b(); __device__ B c(); extern __device__ B (*chosen)();";
    let main = "#include \"s.h\"
        __managed__ int v;
        __global__ void k() { v = a().x + b().y + c().z + chosen().x; }
        int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize() || !printf(\"%d\", v); }";
    let sources = [
        ("s.h", header),
        ("1.cu", "#include \"s.h\"\n__device__ A a() { return {1}; } __device__ B b() { return {0, 20}; }"),
        (
            "2.cu",
            "#include \"s.h\"\n__device__ B c() { __syncthreads(); return {4000, 0, 300}; } __device__ B (*chosen)() = c;",
        ),
        ("3.cu", main),
    ];
    assert_eq!(Project::new(&sources).run("lanewise-nvcc -rdc=true 1.cu 2.cu 3.cu && timeout 60 ./a.out"), "4321");
}
