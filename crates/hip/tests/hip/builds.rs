//! What build systems, and the tools around them, expect of any compiler.

use crate::Project;

/// Prints a value that only the device's pass reads.
const APP: &str = r#"
    #include <hip/hip_runtime.h>
    #ifdef __HIP_DEVICE_COMPILE__
    #include "device side.h"
    #else
    #define VALUE 0
    #endif
    __global__ void set(int *out) { *out = VALUE; }
    int main(int count, char **) {
        int *out, *heap = new int[1]();
        if (hipMallocManaged(&out, sizeof *out)) return 1;
        set<<<1, 1>>>(out);
        if (hipDeviceSynchronize()) return 1;
        printf("%d", *out + heap[count - 1]);
        delete[] heap;
    }
"#;

fn project() -> Project {
    Project::new(&[("app.hip", APP), ("device side.h", "#define VALUE 4\n")])
}

const EDIT: &str = "echo '#define VALUE 5' > 'device side.h'";

#[test]
fn every_way_to_ask_for_dependencies_lists_the_devices_headers() {
    let project = project();
    let rule = |script: &str| project.run(script).replace(" \\\n ", "");
    let headers = "app.hip device\\ side.h\n";
    assert_eq!(rule("hipcc -MM app.hip"), format!("app.o: {headers}"));
    assert_eq!(rule("hipcc -MM -MP -MT x app.hip"), format!("x: {headers}device\\ side.h:\n"));
    assert_eq!(rule("hipcc -MMD -c app.hip -o b.o; cat b.d"), format!("b.o: {headers}"));
    assert_eq!(rule("hipcc -Wp,-MMD,rule -fsyntax-only app.hip; cat rule"), format!("app.o: {headers}"));
    assert_eq!(rule("hipcc -MMD app.hip -o app; cat app.d"), format!("app: {headers}"));
    let all = rule("hipcc -M app.hip");
    assert!(all.contains("stdio.h") && all.contains("side.h"), "{all}");
}

#[test]
fn ccache_sees_an_edit_to_the_devices_header() {
    let project = project();
    // ccache does not trust a header that is as new as the build.
    let build = "touch -d 2020-01-01 app.hip *.h; export CCACHE_DIR=$PWD/ccache CCACHE_SLOPPINESS=include_file_ctime
        ccache hipcc -O0 -x hip -c app.hip; hipcc app.o; ./a.out";
    assert_eq!([project.run(build), project.run(build)], ["4", "4"]);
    assert!(project.run("ccache -d ccache --print-stats").contains("direct_cache_hit\t1"));
    project.run(EDIT);
    assert_eq!(project.run(build), "5");
}

#[test]
fn the_hosts_code_can_be_sanitised_and_its_coverage_counted() {
    let project = project();
    project.run("hipcc -O0 -g -fsanitize=address,undefined --coverage app.hip -o app");
    assert_eq!(project.run("./app; test -s app-app.gcda -a -s app-app.gcno"), "4");
    assert!(project.fail("./app overflow").contains("heap-buffer-overflow"));
}

#[test]
fn a_source_may_come_from_a_pipe_or_have_its_name_in_capitals() {
    let project = project();
    assert_eq!(project.run("cat app.hip | hipcc -O0 -x hip -; ./a.out"), "4");
    assert_eq!(project.run(&format!("{EDIT}; mv app.hip APP.HIP; hipcc -O0 APP.HIP; ./a.out")), "5");
}

#[test]
fn long_double_that_the_host_shares_is_refused_with_its_line() {
    let project = Project::new(&[]);
    let types = "struct Mixed { long double wide; int count; }; __device__ Mixed variable;";
    let computes = "__global__ void other(double *p) { long double x = *p; *p = x * x; }";
    for kernel in [
        "__global__ void k(Mixed *m, double *out) { *out = m->wide; }",
        "__global__ void k(long double *out) { *out = 1; }",
        "__global__ void k(long double x, double *out) { *out = x; }",
        &format!("__global__ void k(Mixed *m) {{ m->count = 1; }} {computes}"),
        &format!("__global__ void k(Mixed m, int *out) {{ *out = m.count; }} {computes}"),
        &format!("__global__ void k(Mixed *m) {{ m[0] = m[1]; }} {computes}"),
        &format!("__global__ void k() {{ variable.count = 1; }} {computes}"),
    ] {
        std::fs::write(project.path("k.hip"), format!("{types}\n{kernel}")).unwrap();
        let errors = project.fail("hipcc --genco k.hip");
        assert!(errors.contains("k.hip:2: error: `long double`"), "{kernel}: {errors}");
    }
}

#[test]
fn long_double_that_stays_on_the_device_is_double() {
    let source = r#"
        #include <hip/hip_runtime.h>
        struct Sum { long double total = 0; __device__ void add(long double x) { total += x; } };
        __global__ void k(double *p) { Sum sum; sum.add(*p), sum.add(0.25L); *p = sum.total; }
        int main() {
            double *p;
            if (hipMallocManaged(&p, sizeof *p)) return 1;
            *p = 2;
            k<<<1, 1>>>(p);
            return hipDeviceSynchronize() || *p != 2.25;
        }"#;
    Project::new(&[("k.hip", source)]).run("hipcc -O0 k.hip; ./a.out");
}
