//! Each file in `programs/` checks its own results.

use crate::Project;

/// Builds a program without a warning, and returns what it prints, which must be the same on each kind of device: the
/// second run is on a GPU where there is one.
fn passes(name: &str) -> String {
    let project = Project::new(&[]);
    project.run(&format!("hipcc -O1 -Wall -Werror '{}/tests/hip/programs/{name}.hip'", env!("CARGO_MANIFEST_DIR")));
    let [first, second] = ["cpu,cpu-discrete", "cuda,cpu-discrete,cpu"]
        .map(|devices| project.run(&format!("LANEWISE_DEVICES={devices} timeout 300 ./a.out")));
    assert_eq!(first, second);
    first
}

#[test]
fn the_device_language() {
    assert_eq!(passes("language"), "thread 2 of 4: 1.50 text 1099511627776\n");
}

#[test]
fn what_gpus_allow_of_casts_aliasing_and_layout() {
    passes("types");
}

#[test]
fn a_program_may_trap_on_every_floating_point_exception() {
    let source = r#"#include <hip/hip_runtime.h>
        #include <cfenv>
        __global__ void k(float *x) { x[blockIdx.x * 64 + threadIdx.x] /= 0; }
        int main() {
            feenableexcept(FE_ALL_EXCEPT);
            float *x;
            hipMalloc(&x, 1 << 24), hipMemset(x, 1, 1 << 24);
            for (int blocks = 1; blocks <= 1 << 16; blocks *= 2) k<<<blocks, 64>>>(x), hipDeviceSynchronize();
            int bits, error = hipMemcpy(&bits, x, 4, hipMemcpyDeviceToHost);
            printf("%d %x %x", error, bits, __builtin_ia32_stmxcsr() & 0x1f80);
        }"#;
    assert_eq!(Project::new(&[("k.hip", source)]).run("hipcc -w k.hip; ./a.out"), "0 7f800000 100");
}

#[test]
fn a_program_runs_under_valgrind() {
    let source = "#include <hip/hip_runtime.h>\n__managed__ int v;\n__global__ void k() { v = 42; }\n\
                  int main() { k<<<1, 1>>>(); return hipDeviceSynchronize() || !printf(\"%d\", v); }";
    let script = "hipcc k.hip; LANEWISE_DEVICES=cpu valgrind -q --tool=none ./a.out";
    assert_eq!(Project::new(&[("k.hip", source)]).run(script), "42");
}

#[test]
fn progress_and_lock_step() {
    passes("warps");
}

#[test]
fn waiting_and_meeting_in_functions_that_are_not_inlined() {
    passes("calls");
}

#[test]
fn maths_and_short_floats() {
    passes("maths");
}

#[test]
fn floats_of_eight_bits() {
    passes("float8");
}

#[test]
fn memory_streams_and_events() {
    passes("runtime");
}

#[test]
fn ordering_and_lifetimes() {
    passes("ordering");
}

#[test]
fn graphs() {
    passes("graphs");
}

#[test]
fn textures_and_surfaces() {
    passes("textures");
}

#[test]
fn compiling_at_run_time() {
    passes("rtc");
}

#[test]
fn sums() {
    passes("sums");
}

#[test]
fn parameters() {
    passes("parameters");
}

#[test]
fn roles_meet_in_code_for_a_debugger() {
    let build = format!("hipcc -g -O0 '{}/tests/hip/programs/roles.hip'", env!("CARGO_MANIFEST_DIR"));
    assert_eq!(Project::new(&[]).run(&format!("{build}; ./a.out")), "3 96");
}

/// `standard.h` asserts the same of the host's library and of the headers that hiprtc carries.
#[test]
fn hiprtcs_standard_headers_agree_with_the_hosts() {
    let project = Project::new(&[]);
    let programs = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hip/programs");
    project.run(&format!("hipcc -std=c++20 -O0 '{programs}/standard.hip'; ./a.out '-I{programs}'"));
}
