//! The numerical libraries as their users meet them: programs built by the compilers in `dist/`.

#[path = "../../../hip/tests/hip/project.rs"]
mod project;

use project::{Project, dist};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/libraries/programs");

/// Each file in `programs/` checks its own results. The second run is on a GPU where there is one.
fn passes(name: &str, options: &str) -> String {
    let project = Project::new(&[]);
    project.run(&format!("lanewise-nvcc -O1 -Xcompiler -Wall,-Werror '{PROGRAMS}/{name}.cu' {options}"));
    project.run("for devices in cpu cuda,cpu-discrete; do LANEWISE_DEVICES=$devices timeout 300 ./a.out; done")
}

#[test]
fn blas() {
    passes("blas", "-lcublas -lcublasLt");
}

#[test]
fn fourier_transforms() {
    passes("fft", "-lcufft_static");
}

#[test]
fn sparse_products_and_solves() {
    passes("sparse", "-lcusparse");
}

#[test]
fn dense_factorisations() {
    passes("solver", "-lcusolver");
}

#[test]
fn random_integers_are_curands() {
    let digests = "f413b252 f1021ec7 58857144 c10f0555 \ncab1d961 c9217f0a b2ce5e45 bdb19c7a \n4463fbe9 5db02f33 07cc150a 50eb645b \n";
    assert_eq!(passes("rand", "-lcurand"), digests.repeat(2));
}

#[test]
fn thrust_and_cub() {
    if !dist().join("cuda/include/thrust").exists() {
        return eprintln!("skipped: this build has no CCCL");
    }
    passes("cccl", "--extended-lambda -DNDEBUG");
    let source = "#include <thrust/device_vector.h>\nint main() { return thrust::device_vector<int>(3, 7)[2] != 7; }";
    Project::new(&[("fill.cu", source)]).run("lanewise-nvcc -rdc=true fill.cu && ./a.out");
    let project = Project::new(&[]);
    project.run(&format!("hipcc -std=c++17 -O1 -MD -Wall -Werror '{PROGRAMS}/thrust.hip'"));
    assert_eq!(project.run("./a.out"), "512 999\n");
}

#[test]
fn hip_has_the_same_calls_and_a_trace_shows_them() {
    let project = Project::new(&[]);
    project.run(&format!(
        "hipcc -Wall -Werror '{PROGRAMS}/twins.hip' -lhipblas -lhipfft -lhiprand -lhipsolver -lhipsparse -lroctx64"
    ));
    assert_eq!(project.run("lanewise trace -- ./a.out"), "10 -2 624778773 624778773 HIPBLAS_STATUS_NOT_INITIALIZED\n");
    let trace = project.run("cat lanewise-trace.json");
    for text in ["\"cufftExecR2C\"", "\"all <four>\"", "\"group\":[1,1,1]"] {
        assert!(trace.contains(text), "{text}");
    }
}

#[test]
fn a_program_that_uses_no_library_loads_none() {
    let source = "#include <nvtx3/nvToolsExtCudaRt.h>\nint main() { nvtxNameCudaStreamA(0, \"\"); nvtxRangePush(\"idle\"); return nvtxRangePop(); }";
    let project = Project::new(&[("plain.cu", source), ("plain.c", source)]);
    let include = dist().join("cuda/include");
    project.run(&format!("cc -Wall -Wextra -Werror -I'{}' plain.c && ./a.out", include.display()));
    assert!(!project.run("lanewise-nvcc plain.cu && ./a.out && ldd a.out").contains("libraries"));
}

#[test]
fn check_sees_a_race_with_a_librarys_work() {
    let source = "#include <cublas_v2.h>
        __global__ void touch(float *x) { *x = 1; }
        int main() {
            float *x, two = 2; cublasHandle_t handle; cudaStream_t streams[2];
            cudaMalloc(&x, 4); cudaMemset(x, 0, 4); cudaDeviceSynchronize(); cublasCreate(&handle);
            for (auto &stream : streams) cudaStreamCreate(&stream);
            cublasSetStream(handle, streams[0]); cublasSscal(handle, 1, &two, x, 1);
            touch<<<1, 1, 0, streams[1]>>>(x);
            return cudaDeviceSynchronize();
        }";
    // The cache is empty, so the launch also waits for its code.
    let project = Project::new(&[("race.cu", source)]);
    let report = project.fail("lanewise-nvcc race.cu -lcublas && lanewise check -- ./a.out");
    assert!(report.contains("nothing to order them") && report.contains("cublasSscal"), "{report}");
}

#[test]
fn a_library_brings_the_runtime_to_the_linker() {
    let sources = [
        (
            "part.c",
            "int hipDeviceSynchronize(void), hipblasCreate(void **); int part(void **it) { return hipblasCreate(it) || hipDeviceSynchronize(); }",
        ),
        ("main.c", "int part(void **); int main(void) { void *handle; return part(&handle); }"),
    ];
    let folder = format!("-L'{0}' -Wl,-rpath,'{0}'", dist().join("lib").display());
    Project::new(&sources).run(&format!(
        "unset LD_LIBRARY_PATH; cc -shared -fPIC part.c {folder} -lhipblas -o part.so && cc main.c ./part.so && ./a.out"
    ));
}

#[test]
fn a_program_may_have_macros_of_one_letter_before_any_header() {
    let macros: String = ('A'..='Z').map(|letter| format!(" -D{letter}=4")).collect();
    let check = |compiler: &str, folders: &str| {
        let includes =
            format!("printf '#include \"%s\"\\n' $(cd '{}' && realpath {folders}) > all.cu", dist().display());
        Project::new(&[]).run(&format!("{includes}; {compiler} {macros} -DM1=4 -DM2=4 -c all.cu"));
    };
    check("hipcc", "include/*.h include/hip*/*.h");
    check("lanewise-nvcc -arch=sm_80", "cuda/include/*.h cuda/include/cooperative_groups/*.h cuda/include/nvtx3/*.h");
}
