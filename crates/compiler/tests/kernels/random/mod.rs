//! Random kernels, whose results in every form must equal those of an interpreter.
//!
//! `RANDOM_KERNELS=1000..5000` runs other seeds than the few that every test run takes.

mod generate;
mod interpret;
mod overlaps;
mod program;
mod spans;

use artifact::request::Strategy;
use artifact::target::{CpuLevel, CpuTarget};
use fastrand::Rng;

use self::program::{Program, Statement};
use crate::rig::{Fenced, Form, Subject};

fn random_form(random: &mut Rng, &Program { uses_warps, has_rows, has_costly_branch, .. }: &Program) -> Form {
    let level = random.choice([&CpuLevel::ALL[..], &[CpuLevel::Avx2]].concat()).unwrap();
    let mut form = Form::cold(level);
    form.target.fast_gather = random.bool();
    form.quick = random.u32(..4) == 0;
    match random.u32(..if has_rows || has_costly_branch { 40 } else { 10 }) {
        0 => form.options = if form.quick { "-cl-opt-disable" } else { "-cl-opt-disable -g" },
        1 => (form.specialised, form.wide_ids) = (false, random.bool()),
        4 => form.specialised = false,
        2 | 3 => (form.specialised, form.width) = (random.bool(), Some(1 << random.u32(..6))),
        5 => {}
        _ => {
            (form.quick, form.knows_grid) = (false, random.u32(..4) > 0);
            let most_lanes = level.vector_bytes().max(32) as u8;
            form.strategy = Some(Strategy {
                in_flight: 1 << random.u8(..5),
                scalar: random.u32(..6) == 0,
                streams: random.u32(..4) == 0,
                rolled: random.u32(..6) == 0,
                joins_turns: random.u32(..4) == 0,
                direct_atomics: random.u32(..4) == 0,
                polls_in_step: random.bool(),
                expects_runs: random.bool(),
                compacts: random.u32(..4) > 0,
                is_dispensable: false,
                keeps_order: random.bool(),
                unrolls_group: random.bool(),
                joins_groups: !has_costly_branch && random.bool(),
                finds_rows: random.u32(..8) > 0 && (has_rows || random.bool()),
                splits_grid: random.u32(..4) > 0,
                lanes: random.choice([1, 8, 32, most_lanes]).filter(|_| random.u32(..3) == 0),
                section_streams: random.bool().then_some(1),
                lane_axis: Some(if random.u32(..3) == 0 && !uses_warps { random.u8(1..3) } else { 0 }),
            })
        }
    }
    form
}

fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    *random.choice(options).unwrap()
}

fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("RANDOM_KERNELS").unwrap_or("0..150".into());
    let (first, end) = seeds.split_once("..").expect("RANDOM_KERNELS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_kernels_match_the_interpreter() {
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let mut program = generate::program(&mut random);
        let input: Vec<u32> = (0..program::INPUT_WORDS).map(|_| random.u32(..) >> (8 * random.u32(..4))).collect();
        let (form, at_end) = (random_form(&mut random, &program), random.bool());
        println!("seed {seed}: {:?}, n = {}, {form:?}", program.grid, program.number);
        let check = |program: &Program| mismatch(program, &input, &form, at_end);
        if check(&program).is_some() {
            while let Some(body) =
                smaller(&program.body).find(|body| check(&Program { body: body.clone(), ..program.clone() }).is_some())
            {
                program.body = body;
            }
            panic!("{program}\nseed {seed}: {}", check(&program).unwrap());
        }
    }
}

fn mismatch(program: &Program, input: &[u32], form: &Form, at_end: bool) -> Option<String> {
    let expected = interpret::run(program, input, form.target.level.min(CpuTarget::host().level) != CpuLevel::Baseline);
    let mut output = Fenced::new(&vec![0; expected.len()], at_end);
    let subject = Subject { source: &program.to_string(), grid: program.grid, number: program.number };
    subject.run(form, &mut output, &Fenced::ring(input));
    let word = (0..expected.len()).find(|&word| output.words()[word] != expected[word])?;
    Some(format!("out[{word}] is {}, not {}", output.words()[word], expected[word]))
}

/// The bodies with one statement fewer, at any depth.
fn smaller(body: &[Statement]) -> std::vec::IntoIter<Vec<Statement>> {
    let with = |at: usize, middle: Option<Statement>| [&body[..at], middle.as_slice(), &body[at + 1..]].concat();
    let mut bodies: Vec<_> = (0..body.len()).rev().map(|at| with(at, None)).collect();
    for (at, statement) in body.iter().cloned().enumerate() {
        match statement {
            Statement::If(test, a, b) => {
                bodies.extend(smaller(&a).map(|a| with(at, Some(Statement::If(test.clone(), a, b.clone())))));
                bodies.extend(smaller(&b).map(|b| with(at, Some(Statement::If(test.clone(), a.clone(), b)))));
            }
            Statement::Loop { start, end, step, body } => {
                let rebuilt = |body| Statement::Loop { start: start.clone(), end: end.clone(), step, body };
                bodies.extend(smaller(&body).map(|body| with(at, Some(rebuilt(body)))));
            }
            _ => {}
        }
    }
    bodies.into_iter()
}
