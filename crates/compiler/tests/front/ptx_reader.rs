//! Whole modules of PTX. The CUDA tests run them; these see that bad ones are refused, and what good ones become.

use artifact::request::{Compile, FailureKind, Language, Unit, Variant};
use artifact::target::{CpuLevel, CpuTarget};

use crate::{build, text_of};

const MODULE: &str = include_str!("../../../cuda/tests/cuda/programs/module.ptx");
const HEADING: &str = ".version 7.0\n.target sm_80\n.address_size 64\n";

fn request(text: &str) -> Compile {
    Compile::of(Language::Ptx, text.into())
}

#[test]
fn a_fault_has_its_line() {
    let deep = format!(".entry k() {}", "{".repeat(10_000));
    for (text, line, why) in [
        (".entry k() {\nadd.u32 a, 1, 2;\n}", 5, "`a` is not a register"),
        (".entry k() {\nret;\n", 6, "must be closed"),
        (".global .u32 x;\n.global .u32 x;", 5, "defined twice"),
        (".global .u32 x[2] = {1, 2, 3};", 4, "another shape"),
        (".global .u8 x[99999999999];", 4, "more than"),
        (".func f(.reg .b32 x);\n.entry k() {\ncall f;\n}", 6, "does not match"),
        (".entry k() {\n/* two\nlines */ wgmma.fence.sync.aligned;\n}", 6, "not supported"),
        (&deep, 4, "nest more than"),
    ] {
        let log = build(&request(&format!("{HEADING}{text}"))).unwrap_err().log;
        assert!(log.starts_with(&format!("line {line}: error")) && log.contains(why), "{log}");
    }
}

#[test]
fn a_file_from_windows_is_the_same_module() {
    let saved = format!("\u{feff}{}", MODULE.replace('\n', "\r\n"));
    assert_eq!(text_of(&build(&request(&saved)).unwrap()), text_of(&build(&request(MODULE)).unwrap()));
}

#[test]
fn addresses_become_offsets_from_their_variables() {
    let kernel = ".entry k(.param .u64 p) { .reg .b64 a; .reg .b32 s, v; .reg .pred q; .shared .b32 t[64];
        ld.param.u64 a, [p]; mov.u32 s, t;
        again: ld.global.u32 v, [a]; st.shared.u32 [s+4], v; add.u64 a, a, 4; add.u32 s, s, 4;
        setp.ne.u32 q, v, 0; @q bra again; }";
    let text = text_of(&build(&request(&format!("{HEADING}{kernel}"))).unwrap());
    assert!(!text.contains("inttoptr") && !text.contains("ptrtoint") && text.contains("@k.t"), "{text}");
}

/// Each has one word replaced by another of the module's, and must be refused as the program's fault or become code.
#[test]
fn damaged_modules_never_crash_the_compiler() {
    let words: Vec<&str> = MODULE.split_inclusive(|it: char| !it.is_alphanumeric() && it != '%').collect();
    let places: Vec<usize> = (0..words.len()).filter(|&at| !words[at].trim().is_empty()).collect();
    let rounds = std::env::var("DAMAGED_MODULES").map_or(1500, |count| count.parse().unwrap());
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..rounds {
        let (mut damaged, [at, from]) = (words.clone(), [(); 2].map(|()| places[random.usize(..places.len())]));
        let word = format!("{}{}", &words[from][..words[from].len() - 1], &words[at][words[at].len() - 1..]);
        damaged[at] = if random.u8(..4) == 0 { words[from] } else { &word };
        let text = damaged.concat();
        match build(&request(&text)) {
            Err(failure) => assert!(
                failure.kind == FailureKind::Program && !failure.log.contains("well formed"),
                "{failure}\n{text}"
            ),
            Ok(prepared) => {
                accepted += 1;
                let target = CpuTarget { level: CpuLevel::Avx2, fast_gather: false };
                for kernel in prepared.info.kernels.iter().filter(|_| accepted % 8 == 0) {
                    let unit = Unit::Kernel(Variant::first_of(kernel));
                    compiler::cpu::generate(&prepared.program, target, &unit)
                        .unwrap_or_else(|why| panic!("{why}\n{text}"));
                }
            }
        }
    }
    assert!((rounds / 20..rounds / 2).contains(&accepted), "{accepted}");
}
