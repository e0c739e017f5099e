//! Random kernels that take their id apart, as untuned code against the same unoptimised.

use artifact::target::CpuLevel;
use fastrand::Rng;

use super::pick;
use crate::rig::{Fenced, Form, Grid, Subject};

const WORDS: usize = 3000;

/// Something that counts up with `i`, but for where it wraps.
fn count(random: &mut Rng, depth: u32) -> String {
    let inner = if depth == 0 { return "i".into() } else { count(random, depth - 1) };
    match random.u32(..4) {
        0 => format!("({}){inner}", pick(random, &["int", "uint", "long", "ulong"])),
        1 => format!("({inner} + {})", pick(random, &["-150", "7", "n", "2147483000u", "-2000u"])),
        2 => format!("({inner} % {})", divisor(random)),
        _ => inner,
    }
}

fn divisor(random: &mut Rng) -> &'static str {
    pick(random, &["n", "n", "(uint)n", "(n + 9)", "(long)(n * n)", "(n - 100)", "21", "48", "1000"])
}

fn source(random: &mut Rng) -> String {
    let digit = |random: &mut Rng| {
        let (depth, operator) = (random.u32(..4), pick(random, &['/', '%']));
        format!("(int)({} {operator} {})", count(random, depth), divisor(random))
    };
    let ([a, b, c], ty) = ([(); 3].map(|()| digit(random)), pick(random, &["int", "uint", "size_t"]));
    let head = match random.u32(..3) {
        0 => format!("{ty} i = get_global_id(0); if (i < {WORDS})"),
        1 => format!("for ({ty} i = get_global_id(0); i < {WORDS}; i += get_global_size(0))"),
        _ => format!("for ({ty} i = get_global_id(0); i < min(n * 20, {WORDS}); i += get_global_size(0))"),
    };
    format!(
        "kernel void k(global uint *out, global const uint *in, int n) {{ {head} {{
            int a = {a}, b = {b};
            out[i] += (a >= 0 && a < 4000 ? in[a] : a) + (b > 5 && b < 90 ? in[b + 9] : 3u * b) + 77u * {c};
        }} }}"
    )
}

#[test]
fn random_digits_are_the_same_by_spans() {
    let (input, mut by_spans) = (Fenced::new(&Vec::from_iter((0..4096u32).map(|it| it * it)), true), 0);
    for seed in super::seeds() {
        let random = &mut Rng::with_seed(seed);
        let grid = Grid { groups: [random.u32(1..12), 1, 1], local: [pick(random, &[2, 32, 50, 256]), 1, 1] };
        let subject = Subject { source: &source(random), grid, number: pick(random, &[3, 12, 17, 56, 64, 130]) };
        let form = Form { specialised: random.bool(), ..Form::cold(pick(random, &CpuLevel::ALL)) };
        let [found, expected] = [form, Form { options: "-cl-opt-disable", ..form }].map(|form| {
            let mut output = Fenced::new(&[1; WORDS], true);
            subject.run(&form, &mut output, &input);
            output
        });
        assert!(found.words() == expected.words(), "seed {seed}: {grid:?} {form:?}\n{}", subject.source);
        by_spans += usize::from(by_spans < 10 && subject.explain(&form).regions[0].constraint.is_some());
    }
    assert!(by_spans >= super::seeds().count().min(100) / 10);
}
