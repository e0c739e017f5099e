//! One-file tests. Each file of `files/` is a kernel under such lines as these:
//!
//! ```text
//! // run: global=100 local=20 n=7 expect=out[i] == 2 * i
//! // code: no gather, no scatter, width 32, has vfmadd, lacks vmaskmov, 2 vpshufb, interleaved vdivps, order vdivps vaddps
//! ```
//!
//! A `run` line is run in every form. Sizes may be `XxY`. `in[i]` is `i`, its first 4 KiB come again
//! just below 4 GiB, and `out` has a word for each item, or
//! `words=N`, that starts as -1. `expect` is C, and must hold for every `i`; it may use `n`, the item's coordinates `x`
//! and `y`, and `l`, the local x id. A `code` line is about hot AVX2 code for the first `run`, unless it names another
//! form: `cold`, `untuned`, `any-size`, `one-by-one`, `streams`, `joined`, `joined-groups`, `split`, `any-grid`,
//! `rows`, `in-order`, `unrolled`, `sections`, `compacted`, `in-step`, `expecting-runs` or `byte-lanes`; or `avx512`, `vbmi` or `vbmi-bytes`.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use artifact::explain::CostKind;
use artifact::request::Strategy;
use artifact::target::CpuLevel::{Avx2, Avx512, Avx512Vbmi, Baseline};

use crate::rig::{Fenced, Form, Grid, Subject, load};

const INPUT_WORDS: u32 = 4096;

struct Run {
    grid: Grid,
    number: i32,
    words: usize,
    expect: String,
}

fn parse_run(line: &str) -> Run {
    let (settings, expect) = line.split_once("expect=").unwrap();
    let setting = |name: &str| settings.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let sizes = |name| {
        let mut sizes = setting(name).unwrap().split('x').map(|size| size.parse().unwrap());
        [(); 3].map(|()| sizes.next().unwrap_or(1))
    };
    let (global, local): ([u32; 3], _) = (sizes("global"), sizes("local"));
    let grid = Grid { groups: std::array::from_fn(|axis| global[axis] / local[axis]), local };
    let words = setting("words").map_or(grid.items(), |words| words.parse().unwrap());
    Run { grid, number: setting("n").map_or(0, |number| number.parse().unwrap()), words, expect: expect.into() }
}

/// The expectations, compiled by the system's C compiler: `check0`, `check1`…
fn checkers(runs: &[Run]) -> libloading::Library {
    let mut text =
        String::from("#define min(a, b) ((a) < (b) ? (a) : (b))\n#define max(a, b) ((a) > (b) ? (a) : (b))\n");
    for (index, Run { grid, number, expect, .. }) in runs.iter().enumerate() {
        let (width, local) = (grid.groups[0] * grid.local[0], grid.local[0]);
        let names = format!("int n = {number}, x = i % {width}, y = i / {width}, l = x % {local};");
        writeln!(text, "int check{index}(const int *out, int i) {{ {names} return {expect}; }}").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("check.c"), text).unwrap();
    assert!(
        Command::new("cc").args(["-w", "-shared", "-fPIC", "check.c"]).current_dir(&folder).status().unwrap().success()
    );
    load(&std::fs::read(folder.path().join("a.out")).unwrap())
}

fn with(strategy: Strategy) -> Form {
    Form { strategy: Some(strategy), ..Form::cold(Avx2) }
}

fn named(name: &str) -> Option<Form> {
    match name {
        "cold" => Some(Form { quick: true, ..Form::cold(Avx2) }),
        "untuned" => Some(Form::cold(Avx2)),
        "any-size" => Some(Form { specialised: false, ..Form::cold(Avx2) }),
        "one-by-one" => Some(with(Strategy { scalar: true, ..Strategy::default() })),
        "streams" => Some(with(Strategy { streams: true, ..Strategy::default() })),
        "joined" => Some(with(Strategy { joins_turns: true, in_flight: 1, ..Strategy::default() })),
        "byte-lanes" => Some(with(Strategy { lanes: Some(32), in_flight: 1, ..Strategy::default() })),
        "joined-groups" => {
            Some(with(Strategy { joins_groups: true, lane_axis: Some(0), in_flight: 4, ..Strategy::default() }))
        }
        "split" => Some(with(Strategy { splits_grid: true, in_flight: 4, ..Strategy::default() })),
        "any-grid" => Some(Form { knows_grid: false, ..named("split")? }),
        "rows" => Some(with(Strategy { finds_rows: true, splits_grid: true, in_flight: 4, ..Strategy::default() })),
        "in-order" => Some(with(Strategy { keeps_order: true, in_flight: 4, ..Strategy::default() })),
        "unrolled" => Some(with(Strategy { unrolls_group: true, ..Strategy::default() })),
        "sections" => Some(with(Strategy { section_streams: Some(1), in_flight: 2, ..Strategy::default() })),
        "compacted" => Some(with(Strategy { compacts: true, in_flight: 2, ..Strategy::default() })),
        "expecting-runs" => Some(with(Strategy { expects_runs: true, ..Strategy::default() })),
        "in-step" => Some(with(Strategy { polls_in_step: true, ..Strategy::default() })),
        "avx512" => Some(Form::hot(Avx512, 2)),
        "vbmi" => Some(Form::hot(Avx512Vbmi, 1)),
        "vbmi-bytes" => {
            let strategy = Strategy {
                lanes: Some(64),
                in_flight: 1,
                joins_groups: true,
                splits_grid: true,
                lane_axis: Some(0),
                ..Strategy::default()
            };
            Some(Form { strategy: Some(strategy), ..Form::cold(Avx512Vbmi) })
        }
        _ => None,
    }
}

fn forms() -> Vec<Form> {
    let avx2 = Form::cold(Avx2);
    let streams = named("streams").unwrap();
    let mut forms = vec![
        Form { options: "-cl-opt-disable", ..avx2 },
        Form { options: "-cl-opt-disable -g", ..avx2 },
        Form { specialised: false, wide_ids: true, quick: true, ..avx2 },
        streams,
    ];
    forms.extend([1, 2, 4, 8, 16, 32].map(|width| Form { width: Some(width), quick: true, ..avx2 }));
    forms.extend([
        named("any-size").unwrap(),
        named("untuned").unwrap(),
        Form { specialised: false, quick: true, ..avx2 },
        Form::hot(Baseline, 2),
        Form::hot(Avx2, 8),
        Form::hot(Avx512, 2),
        named("one-by-one").unwrap(),
        named("joined").unwrap(),
        named("byte-lanes").unwrap(),
        named("joined-groups").unwrap(),
        named("vbmi-bytes").unwrap(),
        named("split").unwrap(),
        named("any-grid").unwrap(),
        named("rows").unwrap(),
        named("unrolled").unwrap(),
        with(Strategy { polls_in_step: true, expects_runs: true, ..Strategy::default() }),
        named("sections").unwrap(),
        named("compacted").unwrap(),
        with(Strategy { lanes: Some(1), in_flight: 4, ..Strategy::default() }),
    ]);
    forms
}

fn check_code(subject: &Subject, claims: &str) -> Result<(), String> {
    let explanation = subject.explain(&claims.split(", ").find_map(named).unwrap_or(Form::hot(Avx2, 4)));
    let has_cost = |name: &str| {
        let kinds = [CostKind::Gather, CostKind::Scatter, CostKind::Call, CostKind::Atomic];
        let kind = kinds.into_iter().find(|kind| kind.name() == name).unwrap();
        explanation.regions.iter().flat_map(|region| &region.costs).any(|cost| cost.kind == kind)
    };
    let widths = explanation.regions.iter().map(|region| region.lanes * region.columns * region.rows);
    for claim in claims.split(", ").filter(|&claim| named(claim).is_none()) {
        let holds = match claim.split_once(' ').unwrap() {
            ("no", cost) => !has_cost(cost),
            ("a", cost) => has_cost(cost),
            ("width", width) => widths.clone().any(|found| found.to_string() == width),
            ("by", "spans") => explanation.regions[0].constraint.as_ref().is_some_and(|it| it.contains("spans")),
            ("regions", count) => widths.len().to_string() == count,
            ("has", text) => explanation.assembly.contains(text),
            ("interleaved", text) => {
                let lines = explanation.assembly.lines().enumerate().filter(|(_, line)| line.contains(text));
                let places: Vec<usize> = lines.map(|(place, _)| place).collect();
                !places.is_empty()
                    && places.chunks(4).all(|four| matches!(four, [first, .., last] if last - first < 30))
            }
            ("order", texts) => {
                let (first, second) = texts.split_once(' ').unwrap();
                explanation.assembly.rfind(first).unwrap() < explanation.assembly.find(second).unwrap()
            }
            ("lacks", text) => !explanation.assembly.contains(text),
            (count, text) => explanation.assembly.matches(text).count() == count.parse().expect(claim),
        };
        if !holds {
            return Err(format!("`{claim}` is not so: {:?}", explanation.regions));
        }
    }
    Ok(())
}

fn check_file(path: &Path) -> Result<(), String> {
    let source = std::fs::read_to_string(path).unwrap();
    let lines = |prefix| source.lines().filter_map(move |line: &str| line.strip_prefix(prefix));
    let runs: Vec<Run> = lines("// run: ").map(parse_run).collect();
    let (checkers, words) = (checkers(&runs), Vec::from_iter(0..INPUT_WORDS));
    let subject = |run: &Run| Subject { source: &source, grid: run.grid, number: run.number };
    for (index, run) in runs.iter().enumerate() {
        // SAFETY: `checkers` wrote a function of this name and type, which only reads `out`.
        let check =
            unsafe { checkers.get::<extern "C" fn(*const u32, i32) -> i32>(format!("check{index}").as_bytes()) }
                .unwrap();
        for (turn, form) in forms().iter().enumerate() {
            let mut output = Fenced::new(&vec![u32::MAX; run.words], turn % 2 == 0);
            subject(run).run(form, &mut output, &Fenced::ring(&words));
            if let Some(wrong) = (0..run.words).find(|&word| check(output.words().as_ptr(), word as i32) == 0) {
                return Err(format!("out[{wrong}] is {} for {:?} in {form:?}", output.words()[wrong] as i32, run.grid));
            }
        }
    }
    assert!(subject(&runs[0]).explain(&Form::hot(Avx512, 2)).assembly.contains("ret"));
    lines("// code: ").try_for_each(|claims| check_code(&subject(&runs[0]), claims))
}

#[test]
fn every_file_computes_what_it_says_with_the_code_that_it_says() {
    let only = std::env::var("KERNEL_FILE").unwrap_or_default();
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels/files")).unwrap();
    let paths: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.to_string_lossy().contains(&only)).collect();
    let failure = |path: &std::path::PathBuf| {
        println!("{}", path.display());
        Some(format!("{}: {}", path.display(), check_file(path).err()?))
    };
    let failures: Vec<String> = paths.iter().filter_map(failure).collect();
    assert!(!paths.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
