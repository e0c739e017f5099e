//! `hipcc` and `hipconfig` in the ways that build files use them.

use crate::Project;

const TWICE: &str = "__device__ int factor = 2; __device__ int twice(int x) { return factor * x; }";
const LAUNCHER: &str = r#"
    #include <hip/hip_runtime.h>
    __device__ int twice(int);
    static __managed__ int result;
    static __global__ void kernel(int x) { result = twice(x); }
    extern "C" int on_device(int x) { kernel<<<1, 1>>>(x); return hipDeviceSynchronize() ? -1 : result; }
"#;
const MAIN: &str = r#"
    #include <hip/hip_runtime_api.h>
    #include <stdio.h>
    int on_device(int);
    int main(void) {
        int count = 0;
        hipError_t status = hipGetDeviceCount(&count);
        printf("%s %d %d", hipGetErrorName(status), count, on_device(21));
    }
"#;

fn project() -> Project {
    let whole = format!("{LAUNCHER}{TWICE}");
    Project::new(&[("twice.cu", TWICE), ("launcher.hip", LAUNCHER), ("whole.cpp", &whole), ("main.c", MAIN)])
}

#[test]
fn device_code_links_across_objects_and_archives() {
    let project = project();
    project.run(
        "echo '-fgpu-rdc --offload-arch=gfx90a -munsafe-fp-atomics -g -MMD' > flags
         hipcc @flags -c twice.cu launcher.hip
         ar rc libtwice.a twice.o",
    );
    assert_eq!(project.run("hipcc @flags main.c launcher.o -L. -ltwice -lamdhip64; ./a.out"), "hipSuccess 1 42");
    assert_eq!(project.run("cat twice.d"), "twice.o: twice.cu\n");
    assert!(project.fail("hipcc -fgpu-rdc main.c launcher.o").contains("twice(int)"));
}

#[test]
fn a_shared_library_serves_a_program_built_by_gcc_on_the_visible_devices() {
    let project = project();
    project.run(
        "hipcc -fPIC -shared -fopenmp -ffast-math whole.cpp -o libwhole.so
         cc -std=c99 -Wall -Werror $(hipconfig -C) main.c ./libwhole.so -L$(hipconfig -p)/lib -lamdhip64 \
            -Wl,-rpath,$(hipconfig -p)/lib",
    );
    let seen = |setting: &str| project.run(&format!("LANEWISE_DEVICES=cpu,cpu,cpu-discrete {setting} ./a.out"));
    assert_eq!(seen(""), "hipSuccess 3 42");
    assert_eq!(seen("CUDA_VISIBLE_DEVICES=2,0"), "hipSuccess 2 42");
    assert_eq!(seen("CUDA_VISIBLE_DEVICES=2,0 HIP_VISIBLE_DEVICES=1"), "hipSuccess 1 42");
    assert_eq!(seen("HIP_VISIBLE_DEVICES=-1"), "hipErrorNoDevice 0 -1");
}

#[test]
fn cmake_finds_the_language_and_the_package() {
    let project = project();
    let lists = "cmake_minimum_required(VERSION 3.21)
        project(p LANGUAGES C HIP)
        find_package(hip 6 REQUIRED)
        set_source_files_properties(whole.cpp PROPERTIES LANGUAGE HIP)
        add_executable(p main.c whole.cpp)
        target_link_libraries(p hip::host)";
    std::fs::write(project.path("CMakeLists.txt"), lists).unwrap();
    project.run("cmake -B build; cmake --build build");
    assert_eq!(project.run("build/p"), "hipSuccess 1 42");
}

#[test]
fn a_code_object_loads_and_the_default_stream_can_be_the_threads() {
    let host = r#"
        #include <hip/hip_runtime_api.h>
        int main(void) {
            hipModule_t module; hipFunction_t function; hipGraph_t graph; hipGraphExec_t exec;
            int *value; void *arguments[] = {&value};
            hipHostMalloc((void **)&value, sizeof *value, 0);
            hipModuleLoad(&module, "seven.co");
            hipModuleGetFunction(&function, module, "seven");
            /* The null stream cannot be captured, and a thread's can. */
            hipStreamBeginCapture(0, hipStreamCaptureModeGlobal);
            hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0);
            hipStreamEndCapture(hipStreamPerThread, &graph);
            hipGraphInstantiate(&exec, graph, 0, 0, 0);
            hipGraphLaunch(exec, 0);
            hipStreamSynchronize(0);
            return hipGetLastError() || *value != 7;
        }"#;
    let kernel = r#"extern "C" __global__ void seven(int *value) { *value = 7; }"#;
    let project = Project::new(&[("seven.hip", kernel), ("host.c", host)]);
    project.run("hipcc --genco seven.hip -o seven.co; hipcc -x hip -fgpu-default-stream=per-thread host.c; ./a.out");
}

#[test]
fn faults_are_told_once_with_their_line_and_leave_no_object() {
    let source = "__global__ void k() {\n int unused;\n asm volatile(\"s_nop 0\");\n}\n#ifdef BAD\nint x = y;\n#endif";
    let project = Project::new(&[("k.hip", source)]);
    let errors = project.fail("hipcc -include hip/hip_runtime.h -Wall -c k.hip");
    assert_eq!(errors.matches("unused variable").count(), 1, "{errors}");
    assert!(errors.contains("k.hip:3: error: inline assembly"), "{errors}");
    assert!(!project.path("k.o").exists());
    assert_eq!(project.fail("hipcc -DBAD -c k.hip").matches("undeclared identifier").count(), 1);
}

#[test]
fn the_platform_is_amds_and_no_chip_is_named() {
    let macros = Project::new(&[("e.hip", "")]).run("hipcc --offload-arch=gfx90a --cuda-device-only -E -dM e.hip");
    assert!(macros.contains("#define __HIP_PLATFORM_AMD__ 1") && macros.contains("__HIP_DEVICE_COMPILE__"));
    assert!(!macros.contains("__gfx") && !macros.contains("__AMDGCN"));
}
