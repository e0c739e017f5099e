//! What is compiled when, and who waits for it. Each test has a process and a cache of its own, and a compiler whose
//! answers it can hold back.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use artifact::request::{Request, Unit, Variant};
use runtime::observer::{self, Observer};
use runtime::{Error, Times, build};

use crate::rig::{Rig, buffer, build, in_scenes, line, request};

const BUMP: &str = "kernel void k(global uint *o) { o[get_global_id(0)] += 1; }";
const CHURN: &str = "kernel void k(global uint *o) {
    uint v = get_global_id(0);
    for (int i = 0; i < 4000; i++) v = (v ^ v >> 9) * 77 + i;
    o[get_global_id(0)] += 1 + (v == 12345);
}";

struct Record {
    /// Each variant that the compiler has made, and the size of the program that it was sent.
    made: Vec<(Variant, usize)>,
    is_held: fn(&Variant) -> bool,
}

static RECORD: Mutex<Record> = Mutex::new(Record { made: Vec::new(), is_held: |_| false });
static CHANGED: Condvar = Condvar::new();

struct Watcher;

impl Observer for Watcher {
    fn compiled(&self, request: &Request, _: Times) {
        if let Request::Generate { program, unit: Unit::Kernel(variant), .. } = request {
            let mut record = RECORD.lock().unwrap();
            record.made.push((variant.clone(), program.bitcode.len()));
            CHANGED.notify_all();
            drop(CHANGED.wait_while(record, |record| (record.is_held)(variant)));
        }
    }
}

fn watched(scene: &str, body: impl FnOnce(Rig)) {
    in_scenes(&[scene], || {
        assert!(observer::attach(Box::new(Watcher)));
        body(Rig::on(0));
    });
}

fn hold(is_held: fn(&Variant) -> bool) {
    RECORD.lock().unwrap().is_held = is_held;
    CHANGED.notify_all();
}

fn made() -> Vec<Variant> {
    RECORD.lock().unwrap().made.iter().map(|(variant, _)| variant.clone()).collect()
}

fn wait_for_variants(count: usize) {
    drop(CHANGED.wait_while(RECORD.lock().unwrap(), |record| record.made.len() < count));
}

/// Kernels `k0`, `k1` and so on, each of which stores its number.
fn library(kernels: usize) -> String {
    let body = "for (uint i = 1; i < o[1]; i++) o[i] = o[i - 1] * 3 + o[i + 1] / 5 + (o[i + 2] ^ i);";
    (0..kernels).map(|n| format!("kernel void k{n}(global uint *o) {{ {body} {body} *o = {n}; }}\n")).collect()
}

#[test]
fn a_small_program_is_compiled_from_its_build_on() {
    watched("run", |rig| {
        let _program = build(rig.device, &library(3));
        wait_for_variants(3);
        assert!(made().iter().all(|variant| variant.group_size.is_none()));
    });
}

#[test]
fn of_a_library_only_what_is_asked_for_is_compiled_and_from_its_own_share() {
    watched("run", |rig| {
        let (source, out) = (library(100), buffer(&[0; 2]));
        let kernel = build(rig.device, &source).kernel("k70").unwrap();
        wait_for_variants(1);
        rig.launch(&kernel, line(1, 1), &out, &[], &[]);
        assert_eq!(rig.read(&out)[0], 70);
        let whole = build::compile(request(&source, "/".into())).unwrap().module.bitcode.len();
        let [(variant, share)] = &RECORD.lock().unwrap().made[..] else { panic!("more than one was compiled") };
        assert!(variant.kernel == "k70" && *share < whole / 8, "{share} of {whole} bytes");
    });
}

#[test]
fn new_group_sizes_need_no_compile() {
    watched("run", |rig| {
        hold(|variant| variant.group_size.is_some());
        let (kernel, out) = (rig.kernel(BUMP), buffer(&[0; 200]));
        (1..=200).for_each(|size| _ = rig.launch(&kernel, line(size.into(), size), &out, &[], &[]));
        assert!(rig.read(&out).into_iter().eq((1..=200).rev()));
        assert_eq!(made().len(), 1);
    });
}

#[test]
fn a_launch_with_no_code_waits_in_its_queue_and_event_times_leave_that_out() {
    const HELD: Duration = Duration::from_millis(50);
    watched("run", |rig| {
        hold(|_| true);
        let (kernel, out, other) = (rig.kernel(BUMP), buffer(&[0]), buffer(&[0]));
        let start = rig.queue.timestamp(&[]).unwrap();
        let launches = [(); 2].map(|()| rig.launch(&kernel, line(1, 1), &out, &[], &[]));
        let stop = rig.queue.timestamp(&[]).unwrap();
        Rig::on(0).set(&other, 1, &[]).wait().unwrap();
        std::thread::sleep(HELD);
        assert!(!launches[0].is_finished());
        hold(|_| false);
        assert_eq!(rig.read(&out), [2]);
        let on_the_clock = stop.times().unwrap().finished - start.times().unwrap().finished;
        let counted = stop.nanos_since(&start).unwrap();
        assert!(counted > 0 && on_the_clock - counted as u64 >= HELD.as_nanos() as u64, "{counted} of {on_the_clock}");
    });
}

#[test]
fn launches_go_on_while_better_code_is_made() {
    watched("run", |rig| {
        let (kernel, out, mut launches) = (rig.kernel(CHURN), buffer(&[0; 1024]), 0);
        let mut launch = || {
            rig.launch(&kernel, line(1024, 64), &out, &[], &[]).wait().unwrap();
            launches += 1;
        };
        let stages: [fn(&Variant) -> bool; 2] = [|it| it.group_size.is_some(), |it| it.tuning.is_some()];
        for stage in stages {
            hold(stage);
            while !made().iter().any(stage) {
                launch();
            }
            (0..20).for_each(|_| launch());
        }
        assert_eq!(rig.read(&out), [launches; 1024]);
        // The process now ends, with its builds still held.
    });
}

#[test]
fn a_later_run_starts_with_the_code_of_a_size_that_was_hot() {
    watched("run; LATER=1 run", |rig| {
        let (kernel, out) = (rig.kernel(CHURN), buffer(&[0; 1024]));
        let launch = || rig.launch(&kernel, line(1024, 64), &out, &[], &[]).wait().unwrap();
        if std::env::var_os("LATER").is_none() {
            while kernel.program().executable().hot_variants().is_empty() {
                launch();
            }
            return;
        }
        // Only code for one size is tuned.
        while made().is_empty() {
            launch();
        }
        assert!(made()[0].tuning.is_some() && made()[0].group_size == Some([64, 1, 1]), "{:?}", made());
    });
}

#[test]
fn a_launch_whose_compile_fails_says_why_and_the_next_tries_again() {
    let compiler = build::compiler_path().unwrap().display().to_string();
    let script = format!(r#"printf '#!/bin/sh\ntest ! -e %s/broken && exec "%s" "$@"' "$PWD" '{compiler}' > compiler"#);
    watched(&format!("{script}; chmod +x compiler; LANEWISE_COMPILER=compiler run"), |rig| {
        let (program, out) = (build(rig.device, &library(100)), buffer(&[0; 2]));
        build::compile(request("#pragma clang __debug crash", "/".into())).unwrap_err();
        std::fs::write("broken", "").unwrap();
        let kernel = program.kernel("k7").unwrap();
        rig.launch(&kernel, line(1, 1), &out, &[], &[]);
        assert!(matches!(rig.queue.finish(), Err(Error::Build(why)) if why.log.contains("could not start")));
        std::fs::remove_file("broken").unwrap();
        rig.launch(&kernel, line(1, 1), &out, &[], &[]);
        assert_eq!(rig.read(&out)[0], 7);
    });
}
