//! Random kernels, whose results in every form must equal those of an interpreter.
//!
//! `RANDOM_KERNELS=1000..5000` runs other seeds than the few that every test run takes.

mod generate;
mod interpret;
mod program;

use artifact::request::Strategy;
use artifact::target::CpuLevel;
use fastrand::Rng;

use crate::rig::{Fenced, Form, Subject};

fn random_form(random: &mut Rng) -> Form {
    let level = random.choice([CpuLevel::Baseline, CpuLevel::Avx2, CpuLevel::Avx2, CpuLevel::Avx512]).unwrap();
    let mut form = Form::cold(level);
    form.target.fast_gather = random.bool();
    match random.u32(..10) {
        0 => form.optimised = false,
        1 => (form.specialised, form.wide_ids) = (false, random.bool()),
        2 | 3 => (form.specialised, form.width) = (random.bool(), Some(1 << random.u32(..6))),
        4 | 5 => {}
        _ => {
            form.strategy =
                Some(Strategy { in_flight: 1 << random.u8(..4), scalar: false, streams: random.u32(..4) == 0 })
        }
    }
    form
}

#[test]
fn random_kernels_match_the_interpreter() {
    let seeds = std::env::var("RANDOM_KERNELS").unwrap_or("0..60".into());
    let (first, end) = seeds.split_once("..").expect("RANDOM_KERNELS is FIRST..END");
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let mut random = Rng::with_seed(seed);
        let program = generate::program(&mut random);
        let input: Vec<u32> = (0..program::INPUT_WORDS).map(|_| random.u32(..) >> (8 * random.u32(..4))).collect();
        let (source, expected) = (program.to_string(), interpret::run(&program, &input));
        let subject = Subject { source: &source, grid: program.grid, number: program.number };
        for _ in 0..3 {
            let (form, at_end) = (random_form(&mut random), random.bool());
            println!("seed {seed}: {:?}, n = {}, {form:?}", program.grid, program.number);
            let mut output = Fenced::new(&vec![0; expected.len()], at_end);
            subject.run(&form, &mut output, &Fenced::new(&input, at_end));
            if let Some(word) = (0..expected.len()).find(|&word| output.words()[word] != expected[word]) {
                panic!("{source}\nseed {seed}: out[{word}] is {}, not {}", output.words()[word], expected[word]);
            }
        }
    }
}
