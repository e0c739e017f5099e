//! Random loops that keep their sums in memory, as untuned code against the same unoptimised, on two buffers and on one.

use artifact::target::CpuLevel;
use fastrand::Rng;

use super::pick;
use crate::rig::{Fenced, Form, Grid, Subject};

const FIELDS: u32 = 8;

fn source(random: &mut Rng) -> String {
    let layout = pick(random, &["i * 8 + (field)", "(field) * get_global_size(0) + i"]);
    let statement = |random: &mut Rng| {
        let [to, from] = [&["0", "1", "7", "j"], &["0", "1", "k", "7 - k"]].map(|fields| pick(random, fields));
        let guard = pick(random, &["", "", "", "if (i % 3)", "if (in[AT(k)] & 4)"]);
        format!("{guard} out[AT({to})] {} 3 * in[AT({from})] + k;", pick(random, &["+=", "+=", "^=", "="]))
    };
    let body: String = (0..random.u32(1..4)).map(|_| statement(random)).collect();
    let (outer, inner) = (pick(random, &["1", "n / 2"]), pick(random, &["n", "n", "(i & 7)"]));
    format!(
        "#define AT(field) ({layout})
        kernel void k(global uint *out, global const uint *in, int n) {{
            int i = get_global_id(0);
            for (int j = 0; j < {outer}; j++) for (int k = 0; k < {inner}; k++) {{ {body} }}
        }}"
    )
}

#[test]
fn random_sums_in_memory_are_the_same_whether_or_not_buffers_are_apart() {
    let mut with_versions = 0;
    for seed in super::seeds().step_by(3) {
        let random = &mut Rng::with_seed(seed);
        let grid = Grid { groups: [random.u32(1..5), 1, 1], local: [pick(random, &[1, 2, 32, 50, 128]), 1, 1] };
        let subject = Subject { source: &source(random), grid, number: random.i32(0..=FIELDS as i32) };
        let form = Form { specialised: random.bool(), ..Form::cold(pick(random, &CpuLevel::ALL)) };
        let words: Vec<u32> = (0..grid.groups[0] * grid.local[0] * FIELDS).map(|_| random.u32(..)).collect();
        for input in [Some(&Fenced::new(&words, true)), None] {
            let [found, expected] = [form, Form { options: "-cl-opt-disable", ..form }].map(|form| {
                let mut output = Fenced::new(&words, true);
                subject.run_on(&form, &mut output, input);
                output
            });
            assert!(found.words() == expected.words(), "seed {seed}: {grid:?} {form:?}\n{}", subject.source);
        }
        with_versions += usize::from(with_versions < 10 && subject.explain(&form).assembly.contains("k.overlapping"));
    }
    assert!(with_versions >= super::seeds().count().min(100) / 10);
}
