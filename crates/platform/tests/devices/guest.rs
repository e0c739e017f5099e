//! Lanewise in processes with unusual limits, names and habits.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use artifact::wire;
use runtime::affinity::{Affinity, THIS_THREAD, usable_cpus, within_quota};
use runtime::build::{self, Cache};
use runtime::{Kernel, Program};

use crate::rig::{Rig, buffer, in_scenes, line, request};

const WITH_AND_WITHOUT_A_CACHE: [&str; 2] = ["run", "LANEWISE_CACHE_MIB=0 run"];

fn result_of(rig: &Rig, kernel: &Kernel) -> u32 {
    let out = buffer(&[0]);
    rig.launch(kernel, line(1, 1), &out, &[], &[]);
    rig.read(&out)[0]
}

/// Builds and runs a kernel that this process has not seen.
fn run_new_kernel() -> Kernel {
    static BUILT: AtomicU32 = AtomicU32::new(1);
    let (rig, number) = (Rig::on(0), BUILT.fetch_add(1, SeqCst));
    let kernel = rig.kernel(&format!("kernel void k(global uint *o) {{ *o = {number}; }}"));
    assert_eq!(result_of(&rig, &kernel), number);
    kernel
}

/// A program with a table of addresses, a variable and a call of the C library.
fn run_linked_program() {
    let rig = Rig::on(0);
    let kernel = rig.kernel(
        "global uint from[64] = {5, 6, 7}, to[64], bytes = 12;
        global uint *global chosen = to + 2;
        kernel void k(global uint *o) { __builtin_memmove(to, from, bytes); *o = ++*chosen + ++from[2]; }",
    );
    assert_eq!([(); 2].map(|()| result_of(&rig, &kernel)), [16, 18]);
}

fn descriptors() -> Vec<i32> {
    let entries = fs::read_dir("/proc/thread-self/fd").unwrap();
    entries.map(|entry| entry.unwrap().file_name().to_str().unwrap().parse().unwrap()).collect()
}

fn assert_no_child() {
    // SAFETY: the status may be null.
    let found = unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) };
    assert_eq!((found, std::io::Error::last_os_error().raw_os_error()), (-1, Some(libc::ECHILD)));
}

fn handle(signal: i32, handler: extern "C" fn(i32)) {
    // SAFETY: each handler here makes one atomic access or one system call.
    unsafe { libc::signal(signal, handler as usize) };
}

fn become_a_subreaper() {
    // SAFETY: the call takes no pointer.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) }, 0);
}

fn crash_the_compiler() {
    let error = build::compile(request("#pragma clang __debug crash", "/".into())).unwrap_err();
    assert!(error.to_string().contains("the compiler crashed"), "{error}");
}

#[test]
fn the_host_sees_no_child_and_gets_no_signal() {
    static SIGNALS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn count(_: i32) {
        SIGNALS.fetch_add(1, SeqCst);
    }
    in_scenes(&["run", "ADOPTS=1 run"], || {
        if std::env::var_os("ADOPTS").is_some() {
            become_a_subreaper();
        }
        handle(libc::SIGCHLD, count);
        for step in [|| _ = run_new_kernel(), crash_the_compiler, || _ = run_new_kernel()] {
            step();
            assert_no_child();
        }
        assert_eq!(SIGNALS.load(SeqCst), 0);
    });
}

#[test]
fn the_host_may_ignore_its_children() {
    in_scenes(&["run"], || {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        crash_the_compiler();
        become_a_subreaper();
        crash_the_compiler();
        run_new_kernel();
    });
}

#[test]
fn a_compiler_that_cannot_start_says_why() {
    let scenes =
        ["WHY='No such file' LANEWISE_COMPILER=absent run", "WHY='status: 1' LANEWISE_COMPILER=/bin/false run"];
    in_scenes(&scenes, || {
        for prepare in [|| {}, become_a_subreaper] {
            prepare();
            let error = build::compile(request("", "/".into())).unwrap_err().to_string();
            assert!(error.contains("could not start") && error.contains(&std::env::var("WHY").unwrap()), "{error}");
        }
    });
}

#[test]
fn loaded_kernels_hold_no_descriptors_and_stay_apart() {
    in_scenes(&WITH_AND_WITHOUT_A_CACHE, || {
        let mut kernels = vec![run_new_kernel()];
        // Each compiler that is kept has a socket.
        let is_socket =
            |it: &i32| fs::metadata(format!("/proc/self/fd/{it}")).is_ok_and(|it| it.file_type().is_socket());
        let files = || descriptors().iter().filter(|descriptor| !is_socket(descriptor)).count();
        let before = files();
        kernels.extend((0..8).map(|_| run_new_kernel()));
        run_linked_program();
        assert_eq!(files(), before);
        assert!(kernels.iter().map(|kernel| result_of(&Rig::on(0), kernel)).eq(1..=9));
    });
}

#[test]
fn kernels_load_when_the_host_has_used_every_descriptor() {
    in_scenes(&["ulimit -n 64; run"], || {
        run_new_kernel();
        let _all: Vec<File> = std::iter::from_fn(|| File::open("/dev/null").ok()).collect();
        run_linked_program();
    });
}

#[test]
fn the_host_may_close_every_descriptor_and_use_the_numbers() {
    in_scenes(&["run"], || {
        let inherited = descriptors();
        run_new_kernel();
        let file = File::create("own").unwrap();
        for descriptor in (3..20).filter(|descriptor| !inherited[..inherited.len() - 1].contains(descriptor)) {
            // SAFETY: of those that are open, only the compiler's socket has an owner, which this is to test.
            unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&file), descriptor) };
        }
        run_new_kernel();
        assert_eq!(file.metadata().unwrap().len(), 0);
    });
}

#[test]
fn kernels_load_after_the_first_thread_has_ended() {
    extern "C" fn end_thread(_: i32) {
        // SAFETY: the first thread only waits for this test, which ends the process itself.
        unsafe { libc::syscall(libc::SYS_exit, 0) };
    }
    in_scenes(&["LANEWISE_CACHE_MIB=0 RUST_TEST_THREADS=2 run"], || {
        handle(libc::SIGUSR1, end_thread);
        // SAFETY: the call takes no pointer.
        unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), libc::getpid(), libc::SIGUSR1) };
        while fs::read_link("/proc/self/exe").is_ok() {
            std::thread::yield_now();
        }
        run_new_kernel();
        run_linked_program();
    });
}

#[test]
fn a_limit_on_the_size_of_files_stops_nothing() {
    in_scenes(&["ulimit -S -f 0; run", "ulimit -S -f 3; run", "run; ulimit -f 0; run"], || {
        run_new_kernel();
        run_linked_program();
        // This also keeps the source in a file, if it can.
        let debugged = artifact::request::Compile { options: "-g".into(), ..request("kernel void k() {}", "/".into()) };
        build::compile(debugged).unwrap();
    });
}

#[test]
fn a_loaded_kernel_outlives_its_cache_entry() {
    in_scenes(&["run; run"], || {
        let (kernel, cache) = (run_new_kernel(), Cache::get().unwrap());
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!maps.contains(cache.folder().to_str().unwrap()), "{maps}");
        assert!(!cache.entries().is_empty());
        cache.entries().iter().for_each(|(.., path)| _ = File::create(path).unwrap());
        assert_eq!(result_of(&Rig::on(0), &kernel), 1);
    });
}

#[test]
fn paths_need_not_be_utf_8() {
    let scene = r#"name=$(printf 'd\351b'); mkdir "$name"; cd "$name"; XDG_CACHE_HOME= HOME=$PWD run"#;
    in_scenes(&[scene], || {
        let (rig, folder) = (Rig::on(0), Path::new(OsStr::from_bytes(b"\xff\xe9 \xc3\xa9")));
        fs::create_dir(folder).unwrap();
        for number in [3, 4] {
            fs::write(folder.join("number.h"), format!("#define NUMBER {number}")).unwrap();
            let source = "#include <number.h>\nkernel void k(global uint *o) { *o = NUMBER; }";
            let mut request = request(source, std::env::current_dir().unwrap());
            request.options = format!("-g -I \"{}\"", wire::escape(folder.as_os_str().as_bytes()));
            let program = Program::new(rig.device, &build::compile(request).unwrap().module).unwrap();
            assert_eq!(result_of(&rig, &program.kernel("k").unwrap()), number);
        }
        assert!(!Cache::get().unwrap().entries().is_empty());
    });
}

#[test]
fn a_deleted_working_directory_holds_no_headers() {
    in_scenes(&["touch stale.h; mkdir gone; run"], || {
        run_new_kernel();
        std::env::set_current_dir("gone").unwrap();
        fs::remove_dir("../gone").unwrap();
        let here = std::env::current_dir().unwrap_or_default();
        let error = build::compile(request("#include \"stale.h\"", here)).unwrap_err();
        assert!(error.to_string().contains("'stale.h' file not found"), "{error}");
        crash_the_compiler();
        run_new_kernel();
    });
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    in_scenes(&["run"], || {
        let folder = Cache::get().unwrap().folder();
        fs::remove_dir(folder).unwrap();
        fs::write(folder, "").unwrap();
        run_new_kernel();
        run_linked_program();
    });
}

/// Checks the count of CPUs against `$CPUS`, with every thread pinned, and that they stay so.
fn count_cpus_while_pinned() {
    let own = Affinity::of(THIS_THREAD).unwrap();
    let first = own.cpus().next().unwrap();
    for thread in [THIS_THREAD, std::process::id() as i32] {
        own.narrowed(|cpu| cpu == first).unwrap().apply_to(thread);
    }
    assert_eq!(usable_cpus().to_string(), std::env::var("CPUS").unwrap());
    assert_eq!(Rig::on(0).device.info().compute_units as usize, usable_cpus().get());
    assert!(Affinity::of(THIS_THREAD).unwrap().cpus().eq([first]));
}

#[test]
fn pinned_threads_leave_the_process_its_cpus() {
    let own = Affinity::of(THIS_THREAD);
    let (all, first) = (within_quota(own), own.unwrap().cpus().next().unwrap());
    // GNU's OpenMP, loaded first, has pinned the process before Lanewise can look.
    let scenes = [
        format!("CPUS={all} run"),
        format!("CPUS={all} run env LD_PRELOAD=libgomp.so.1 OMP_PROC_BIND=true"),
        format!("CPUS=1 run taskset -c {first}"),
        format!("CPUS=1 run taskset -c {first} env LD_PRELOAD=libgomp.so.1 OMP_PLACES=cores"),
        "CPUS=1 MV2_COMM_WORLD_LOCAL_RANK=0 run".into(),
    ];
    in_scenes(&scenes.each_ref().map(String::as_str), count_cpus_while_pinned);
}
