//! The code that `hipcc` makes ahead of time. A compiler that has to work leaves entries in the cache.

use artifact::container;
use artifact::ready::{self, ReadyProgram, ReadyUnit, Tag};
use artifact::request::Unit;
use artifact::target::{CpuTarget, PtxTarget, Target};

use crate::{Project, dist};

const KERNELS: &str = r#"
    #include <hip/hip_runtime.h>
    __device__ int factor = 2;
    __device__ int twice(int x) { return factor * x; }
    __device__ int thrice(int x) { return 3 * x; }
    typedef int (*Step)(int);
    __global__ void choose(Step *steps) { steps[0] = twice; }
    __global__ void choose_more(Step *steps) { steps[1] = thrice; }
    __global__ void apply(Step *steps, int *x) { *x = steps[1](steps[0](*x)); }
    extern "C" int on_device(int x) {
        Step *steps; int *value;
        hipMalloc(&steps, 2 * sizeof(Step)); hipMalloc(&value, sizeof x);
        hipMemcpy(value, &x, sizeof x, hipMemcpyHostToDevice);
        choose<<<1, 1>>>(steps); choose_more<<<1, 3>>>(steps); apply<<<1, 1>>>(steps, value);
        return hipMemcpy(&x, value, sizeof x, hipMemcpyDeviceToHost) ? -1 : x;
    }
"#;
const MAIN: &str = "int on_device(int); int main(void) { return on_device(7) != 42; }";
const PLAIN: &str = r#"extern "C" __global__ void seven(int *value) { *value = 7; }"#;

fn project() -> Project {
    Project::new(&[("kernels.hip", KERNELS), ("main.c", MAIN), ("plain.hip", PLAIN)])
}

#[track_caller]
fn compiles_when_run(project: &Project, command: &str) -> bool {
    !project.run(&format!("rm -rf cache; mkdir cache; {command}; find cache -type f")).is_empty()
}

fn ready_program(project: &Project, file: &str, target: Target) -> Option<ReadyProgram> {
    let contents = container::open(&std::fs::read(project.path(file)).unwrap()).unwrap();
    let tag = Tag::of_compiler(&dist().join("libexec/lanewise-compiler")).unwrap();
    ready::decode(&contents.ready_code, &tag, target)
}

#[test]
fn however_a_program_is_linked_it_runs_with_no_compiler() {
    let project = project();
    for build in [
        "hipcc -w -c kernels.hip; hipcc main.c kernels.o",
        "strip -g kernels.o; ar rc libstatic.a kernels.o; hipcc main.c -L. -lstatic",
        "hipcc -w -fPIC -shared kernels.hip -o libshared.so; hipcc main.c ./libshared.so",
        "hipcc -w -S kernels.hip; hipcc main.c kernels.s",
        "hipcc -w -fgpu-rdc -c kernels.hip; hipcc -fgpu-rdc main.c kernels.o",
    ] {
        project.run(build);
        assert!(!compiles_when_run(&project, "./a.out"), "{build}");
    }
}

/// Each kernel's name says which block sizes its code is to be made for. `any` is for all, as in `any_by_address`.
const LAUNCHES: &str = r#"
    #include <hip/hip_runtime.h>
    #define KERNEL(name) extern "C" __global__ void name(int *count) { atomicAdd(count, blockDim.x * blockDim.y * blockDim.z); }
    KERNEL(x64) KERNEL(x32y8) KERNEL(x8y2z3) KERNEL(x96) KERNEL(x48y4) KERNEL(x24) KERNEL(x40) KERNEL(x16_x128) KERNEL(x56)
    KERNEL(any_of_three) KERNEL(any_changed) KERNEL(any_through_pointer) KERNEL(any_by_address) KERNEL(any_from_callers)
    KERNEL(any_not_launched) KERNEL(any_in_cycle) KERNEL(any_too_large)
    int global = 40;
    void launch(int *count, int threads, int other) { x24<<<1, threads>>>(count); any_from_callers<<<1, other>>>(count); }
    template <int N> void launch(int *count) { x56<<<1, 8 * N>>>(count); }
    int main(int argc, char **) {
        int *count, third = 32, changed = 8, aliased = 8, cycle = 8;
        hipMallocManaged(&count, sizeof *count);
        *count = 0;
        dim3 tile(32, 8), members;
        members.x = 48, members.y = 4;
        x64<<<1, 64>>>(count);
        x32y8<<<1, tile>>>(count);
        hipLaunchKernelGGL(x8y2z3, dim3(1), dim3(8, 2, 3), 0, 0, count);
        x96<<<1, 3 * third>>>(count);
        x48y4<<<1, members>>>(count);
        x40<<<1, global>>>(count);
        x16_x128<<<1, 16>>>(count), x16_x128<<<1, 128>>>(count), x16_x128<<<1, 16>>>(count);
        launch(count, 24, 1), launch(count, 24, 2), launch<7>(count);
        any_of_three<<<1, 1>>>(count), any_of_three<<<1, 2>>>(count), any_of_three<<<1, 3>>>(count);
        changed += argc, *&aliased = 10, cycle = cycle * 2;
        any_changed<<<1, changed>>>(count), any_through_pointer<<<1, aliased>>>(count), any_in_cycle<<<1, cycle>>>(count);
        void *arguments[] = {&count};
        any_by_address<<<1, 4>>>(count), hipLaunchKernel((void *)any_by_address, 1, 5, arguments, 0, 0);
        if (argc > 1) any_too_large<<<1, 1 << 20>>>(count);
        int want = 0;
        for (int items : {64, 256, 48, 96, 192, 40, 16, 128, 16, 24, 1, 24, 2, 56, 1, 2, 3, 9, 10, 16, 4, 5}) want += items * items;
        return hipDeviceSynchronize() || *count != want;
    }
"#;

#[test]
fn a_cpus_code_is_made_for_the_block_sizes_that_the_source_launches() {
    let project = Project::new(&[("launches.hip", LAUNCHES)]);
    project.run("hipcc -w launches.hip; hipcc -w --genco launches.hip");
    assert!(!compiles_when_run(&project, "./a.out"));
    let program = ready_program(&project, "launches.co", Target::Cpu(CpuTarget::host())).unwrap();
    for kernel in &program.info.kernels {
        let name_of = |made: &ReadyUnit| match &made.unit {
            Unit::Kernel(variant) if variant.kernel == kernel.name => Some(match variant.group_size {
                None => "any".into(),
                Some([x, 1, 1]) => format!("x{x}"),
                Some([x, y, 1]) => format!("x{x}y{y}"),
                Some([x, y, z]) => format!("x{x}y{y}z{z}"),
            }),
            _ => None,
        };
        let made = Vec::from_iter(program.units.iter().filter_map(name_of)).join("_");
        assert_eq!(made, if kernel.name.starts_with("any") { "any" } else { &kernel.name });
    }
    assert_eq!(program.info.kernels.len(), 17);
}

#[test]
fn another_source_may_launch_a_kernel_with_another_size() {
    let own = r#"__global__ void count(int *total) { atomicAdd(total, blockDim.x); }
        void launch(int *total) { count<<<1, 64>>>(total); }"#;
    let other = r#"__global__ void count(int *); void launch(int *);
        int main() {
            int *total; hipMallocManaged(&total, sizeof *total); *total = 0;
            launch(total); count<<<1, 10>>>(total); launch(total);
            return hipDeviceSynchronize() || *total != 2 * 64 * 64 + 100;
        }"#;
    let project = Project::new(&[("own.hip", own), ("other.hip", other)]);
    project.run("hipcc -w -include hip/hip_runtime.h own.hip other.hip");
    assert!(compiles_when_run(&project, "./a.out"));
}

#[test]
fn with_no_fitting_code_the_portable_module_runs() {
    let project = project();
    project.run("hipcc -w main.c kernels.hip; hipcc -w --no-ready-code main.c kernels.hip -o portable");
    let wrapper = format!("#!/bin/sh\nexec '{}/libexec/lanewise-compiler' \"$@\"", dist().display());
    std::fs::write(project.path("another-build"), wrapper).unwrap();
    assert!(compiles_when_run(&project, "./portable"));
    assert!(compiles_when_run(&project, "chmod +x another-build; LANEWISE_COMPILER=another-build ./a.out"));
    let is_baseline = CpuTarget::host().level.name() == "x86-64";
    assert_eq!(compiles_when_run(&project, "LANEWISE_CPU_TARGET=x86-64 ./a.out"), !is_baseline);
}

/// The system loader's lock is held meanwhile, so no other thread can load the kernels.
#[test]
fn a_librarys_constructor_may_wait_for_kernels() {
    let project = project();
    let constructor = r#"extern "C" { int on_device(int); int answer = on_device(7); }"#;
    let host = r#"#include <dlfcn.h>
        int main(void) { return *(int *)dlsym(dlopen("./early.so", RTLD_NOW), "answer") != 42; }"#;
    std::fs::write(project.path("early.cc"), constructor).unwrap();
    std::fs::write(project.path("host.c"), host).unwrap();
    project.run("cc host.c -ldl; c++ -fPIC -c early.cc");
    for option in ["", "--no-ready-code"] {
        project.run(&format!("hipcc -w -fPIC -shared {option} kernels.hip early.o -o early.so; timeout 120 ./a.out"));
    }
}

#[test]
fn each_named_gpu_gets_ptx_and_what_the_assembler_makes_of_it() {
    let project = project();
    std::fs::write(project.path("ptxas"), "#!/bin/sh\ngrep -q seven \"$4\" && printf %s \"$1\" > \"$3\"").unwrap();
    project.run(
        "chmod +x ptxas; PATH=$PWD:$PATH hipcc --genco --offload-arch=gfx90a,sm_75 --offload-arch sm_90a plain.hip",
    );
    for sm in [75, 90] {
        let program = ready_program(&project, "plain.co", Target::Ptx(PtxTarget::best(sm, 13_000).unwrap())).unwrap();
        let [unit] = &program.units[..] else { panic!("sm_{sm} has {} units", program.units.len()) };
        assert!(!program.info.has_shared_unit);
        let text = artifact::ptx::Image::from_bytes(&unit.code.image).unwrap().text;
        assert!(text.contains(&format!(".target sm_{sm}")), "{text}");
        assert_eq!(unit.cubin, format!("--gpu-name=sm_{sm}").as_bytes());
    }
}

#[test]
fn of_a_library_of_kernels_only_some_are_made_and_every_build_gives_the_same() {
    let instances: String = (0..100).map(|n| format!("template __global__ void instance<{n}>(int *);\n")).collect();
    let source = format!("template <int N> __global__ void instance(int *o) {{ *o = N; }}\n{instances}{PLAIN}");
    let project = Project::new(&[("many.hip", &source)]);
    project.run("hipcc --genco many.hip; mv many.co first.co; hipcc --genco many.hip; cmp many.co first.co");
    let program = ready_program(&project, "many.co", Target::Cpu(CpuTarget::host())).unwrap();
    let kernel_of =
        |made: &ReadyUnit| if let Unit::Kernel(variant) = &made.unit { Some(variant.kernel.clone()) } else { None };
    let kernels: Vec<String> = program.units.iter().filter_map(kernel_of).collect();
    assert_eq!((program.info.kernels.len(), kernels.len(), &*kernels[0]), (101, 64, "seven"));
}
