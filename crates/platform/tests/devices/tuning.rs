//! Kernels stay right while they are tuned. Each test starts with an empty cache, and goes on until a race has ended.

use std::sync::Arc;

use artifact::request::{Facts, Tuning, Unit, Variant};
use runtime::{
    Access, Allocation, AllocationKind, Arguments, Buffer, Command, DeviceKind, Grid, Kernel, Launch, Memory,
};

use crate::rig::{Rig, buffer, bytes_of, in_scenes, line};

/// Far more launches than tuning takes.
const MOST_LAUNCHES: usize = 100_000;

/// Whether rivals of the first code have been built with these arguments folded in, and a race among them has ended.
fn is_tuned(kernel: &Kernel, group_size: [u32; 3], constants: &[(u32, u64)]) -> bool {
    let executable = kernel.program().executable();
    let first = Variant { kernel: "k".into(), group_size: Some(group_size), no_offset: true, ..Variant::default() };
    let recalled = executable.recall(&first);
    let Some((facts, _)) = recalled.iter().find(|(facts, _)| facts.constants == constants) else { return false };
    let is_built = |&strategy| {
        let tuning = Some(Tuning { facts: facts.clone(), strategy });
        executable.cached(&Unit::Kernel(Variant { tuning, ..first.clone() })).is_some()
    };
    executable.cached(&Unit::Kernel(first.clone())).unwrap().code.alternatives.iter().any(is_built)
}

#[track_caller]
fn launch_until(mut launch: impl FnMut(), is_tuned: impl Fn() -> bool) {
    let ended = (0..MOST_LAUNCHES).any(|_| {
        launch();
        is_tuned()
    });
    assert!(ended, "it was never tuned");
    // The winner alone.
    launch();
}

#[test]
fn a_hot_kernel_stays_right_when_a_steady_argument_changes() {
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let kernel = rig.kernel(
            "kernel void k(global uint *out, uint rounds) {
                uint v = get_global_id(0);
                for (uint i = 0; i < rounds; i++) v = (v ^ v >> 9) * 77 + i;
                out[get_global_id(0)] = v;
            }",
        );
        let (out, grid) = (buffer(&[0; 1 << 14]), line(1 << 14, 128));
        let launcher = |rounds: u32| {
            let hash = |item: u32| (0..rounds).fold(item, |v, i| (v ^ v >> 9).wrapping_mul(77).wrapping_add(i));
            let expected: Vec<u32> = (0..1 << 14).map(hash).collect();
            let (rig, kernel, out) = (&rig, &kernel, &out);
            move || {
                rig.set(out, 0, &[]);
                rig.launch(kernel, grid, out, &[rounds], &[]);
                assert!(rig.read(out) == expected, "with {rounds} rounds");
            }
        };
        launch_until(launcher(300), || is_tuned(&kernel, grid.local, &[(1, 300)]));
        launch_until(launcher(301), || is_tuned(&kernel, grid.local, &[]));
        launcher(300)();
        launcher(7)();
    });
}

#[test]
fn a_hot_kernel_stays_right_when_its_grid_changes() {
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let kernel = rig.kernel(
            "kernel void k(global uint *out, uint end) {
                uint id = get_global_id(0), v = get_global_size(0) + get_num_groups(0);
                for (uint i = 0; i < 300; i++) v = (v ^ v >> 9) * 77 + id;
                if (id < end) out[id] = v;
            }",
        );
        let (out, end) = (buffer(&[0; 1 << 15]), 20_000);
        let run = |items: u32| {
            let hash =
                |id: u32| (0..300).fold(items + items / 128, |v, _| (v ^ v >> 9).wrapping_mul(77).wrapping_add(id));
            let expected: Vec<u32> = (0..1 << 15).map(|id| if id < items.min(end) { hash(id) } else { 0 }).collect();
            let (rig, kernel, out) = (&rig, &kernel, &out);
            move || {
                rig.set(out, 0, &[]);
                rig.launch(kernel, line(items.into(), 128), out, &[end], &[]);
                assert!(rig.read(out) == expected, "with {items} items");
            }
        };
        let untuned = Variant { group_size: Some([128, 1, 1]), ..Variant::first_of(kernel.info()) };
        let is_tuned_for = |items: Option<u32>| {
            let recalled = kernel.program().executable().recall(&untuned);
            recalled.iter().any(|(facts, _)| facts.grid == [items, Some(1), Some(1)] && facts.constants.len() == 1)
        };
        launch_until(run(1 << 14), || is_tuned_for(Some(1 << 14)));
        launch_until(run(1 << 15), || is_tuned_for(None));
        run(1 << 14)();
        run(384)();
    });
}

/// The sum would be wrong if it stayed in a register while both arguments are one buffer, and a GPU would fault on a
/// vector load that is not aligned. The approximations must keep their bits once their operands are constants.
#[test]
fn a_hot_kernel_stays_right_when_its_buffers_come_to_overlap_or_lose_their_alignment() {
    const ITEMS: usize = 1 << 13;
    const SOURCE: &str = "kernel void k(global uint *out, global const uint *in, uint rounds) {
        uint own = 4 * get_global_id(0);
        for (uint i = 0; i < rounds; i++) out[own] += in[own] + in[own + 1] + in[own + 2] + in[own + 3];
        out[own + 1] = as_uint(own / (float)rounds + native_sin((float)rounds) + rsqrt((float)rounds) + sqrt((float)rounds));
    }";
    in_scenes(&["run"], || {
        for rig in [0, 2].map(Rig::on) {
            let (kernel, grid) = (rig.kernel(SOURCE), line(ITEMS as u64, 64));
            let (out, ones) = (buffer(&[0; 4 * ITEMS]), buffer(&[1; 4 * ITEMS + 1]));
            let run = |input: &Arc<Buffer>, sum: u32| {
                let (mut arguments, params) = (Arguments::new(&kernel), &kernel.info().params);
                arguments.set_buffer(&params[0], out.clone(), Access::ReadWrite);
                arguments.set_buffer(&params[1], input.clone(), Access::Read);
                arguments.set_value(&params[2], &23u32.to_ne_bytes());
                rig.set(&out, 1, &[]);
                rig.enqueue(Command::Launch(Launch::new(kernel.clone(), grid, arguments).unwrap()), &[]);
                let words = rig.read(&out);
                assert!(words.iter().step_by(4).all(|&word| word == sum));
                words
            };
            let (first, is_gpu) = (run(&ones, 93), rig.device.info().kind == DeviceKind::Gpu);
            let is_specialised = || {
                let facts = Facts {
                    constants: vec![(2, 23)],
                    fields: Vec::new(),
                    grid: [ITEMS as u32, 1, 1].map(|it| (!is_gpu).then_some(it)),
                    are_aligned: is_gpu,
                    are_apart: true,
                };
                let untuned = Variant { group_size: Some(grid.local), ..Variant::first_of(kernel.info()) };
                let tuning = Some(Tuning { facts: facts.clone(), ..Tuning::default() });
                let executable = kernel.program().executable();
                executable.recall(&untuned).iter().any(|(known, _)| *known == facts)
                    || is_gpu && executable.cached(&Unit::Kernel(Variant { tuning, ..untuned })).is_some()
            };
            launch_until(|| assert!(run(&ones, 93) == first), is_specialised);
            // A GPU has still to load it.
            (0..if is_gpu { 3000 } else { 1 }).for_each(|_| assert!(run(&ones, 93) == first));
            assert!(run(&ones.view(4, 16 * ITEMS).unwrap(), 93) == first);
            run(&out, (4 << 23) - 3);
        }
    });
}

#[test]
fn a_hot_kernel_stays_right_when_the_fields_of_its_argument_change() {
    const ITEMS: usize = 1 << 12;
    const SOURCE: &str = "typedef struct { global uint *out; global const uint *in; uint steps[2], unused; } Job;
        kernel void k(Job job) {
            uint i = get_global_id(0);
            job.out[i] = 1;
            for (int stage = 0; stage < 2; stage++)
                for (uint turn = 0; turn < job.steps[stage]; turn++) job.out[i] = job.out[i] * 3 + job.in[i];
        }";
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let (kernel, grid) = (rig.kernel(SOURCE), line(ITEMS as u64, 64));
        assert_eq!(kernel.info().addresses, [0, 8]);
        let [out, zeros] = [(); 2].map(|()| Allocation::new(rig.device, 4 * ITEMS, AllocationKind::Device).unwrap());
        rig.enqueue(Command::fill(Memory::host(zeros.address() as *mut u8), 4 * ITEMS, &[0]), &[]);
        let run = |input: &Allocation, steps: [u32; 2], factor: u32| {
            let addresses = [out.address(), input.address()].map(usize::to_ne_bytes);
            let block = [addresses.as_flattened(), &bytes_of(&[steps[0], steps[1], fastrand::u32(..), 0])].concat();
            let launch = Launch::new(kernel.clone(), grid, Arguments::from_block(&block)).unwrap();
            rig.enqueue(Command::Launch(launch), &[]);
            let found = rig.read_bytes(Memory::host(out.address() as *mut u8), 4 * ITEMS);
            assert!(found == bytes_of(&[factor.wrapping_pow(steps[0] + steps[1]); ITEMS]), "{steps:?}");
        };
        let untuned = Variant { group_size: Some(grid.local), ..Variant::first_of(kernel.info()) };
        let knows_both = |facts: &Facts| facts.are_apart && facts.fields.iter().map(|it| it.1).eq([200, 3]);
        let is_specialised = || kernel.program().executable().recall(&untuned).iter().any(|it| knows_both(&it.0));
        launch_until(|| run(&zeros, [200, 3], 3), is_specialised);
        run(&zeros, [200, 4], 3);
        run(&out, [2, 3], 4);
        run(&out, [200, 3], 4);
    });
}

/// The updates may wait in a table only while `in` is another buffer.
#[test]
fn a_hot_kernel_sees_its_atomic_updates_when_its_buffers_come_to_overlap() {
    const ITEMS: usize = 1 << 12;
    const SOURCE: &str = "kernel void k(global uint *sums, global const uint *in, global uint *seen) {
        uint i = get_global_id(0);
        for (uint turn = 0; turn < 64; turn++) atomic_add(sums + i, turn);
        seen[i] = in[i];
    }";
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let (kernel, grid) = (rig.kernel(SOURCE), line(ITEMS as u64, 64));
        let [sums, ones, seen] = [(); 3].map(|()| buffer(&[1; ITEMS]));
        let run = |input: &Arc<Buffer>, expected: u32| {
            let mut arguments = Arguments::new(&kernel);
            for (param, buffer) in kernel.info().params.iter().zip([&sums, input, &seen]) {
                arguments.set_buffer(param, buffer.clone(), Access::ReadWrite);
            }
            rig.set(&sums, 1, &[]);
            rig.enqueue(Command::Launch(Launch::new(kernel.clone(), grid, arguments).unwrap()), &[]);
            assert!(rig.read(&sums) == [2017; ITEMS] && rig.read(&seen) == [expected; ITEMS]);
        };
        let both = || {
            run(&ones, 1);
            run(&sums, 2017);
        };
        launch_until(both, || is_tuned(&kernel, grid.local, &[]));
    });
}

/// Its groups are numbered down columns, by the code for their size and by every rival, and get another shape once that is known.
#[test]
fn a_hot_kernel_that_runs_down_columns_runs_every_item_once() {
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let kernel = rig.kernel(
            "kernel void k(global uint *out, uint height) {
                global uint *own = out + get_global_id(0) * height + get_global_id(1);
                uint v = *own;
                for (uint i = 0; i < 100; i++) v = (v ^ v >> 9) * 77 + i;
                *own = v;
            }",
        );
        let (global, out, mut expected) = ([96, 640, 1], buffer(&[1; 96 * 640]), 1u32);
        let mut launch = |local| {
            rig.launch(&kernel, Grid { dimensions: 2, offset: [0; 3], global, local }, &out, &[640], &[]);
            expected = (0..100).fold(expected, |v, i| (v ^ v >> 9).wrapping_mul(77).wrapping_add(i));
            assert!(rig.read(&out).iter().all(|&word| word == expected), "in groups of {local:?}");
        };
        let is_turned = || kernel.default_group_size(global)[0] == 1;
        launch_until(|| launch(kernel.default_group_size(global)), is_turned);
        let turned = kernel.default_group_size(global);
        assert!(matches!(turned, [1, 16..=640, 1]));
        for local in [turned, [8, 16, 1]] {
            launch_until(|| launch(local), || is_tuned(&kernel, local, &[(1, 640)]));
        }
    });
}

#[test]
fn a_flat_grid_stays_right_when_it_runs_by_rows() {
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let kernel = rig.kernel(
            "kernel void k(global uint *out, uint width) {
                uint id = get_global_id(0), row = id / width, column = id % width, v = 0;
                for (uint i = 0; i < 200; i++) v += (row * i ^ row >> 2) * (min(column + 1, width - 1) + i);
                out[id] += v;
            }",
        );
        let (out, grid, width) = (buffer(&[0; 1 << 15]), line(1 << 15, 128), 150);
        let term = |row: u32, column: u32, i: u32| ((row * i) ^ row >> 2) * ((column + 1).min(width - 1) + i);
        let sum = |id: u32| (0..200).fold(0u32, |v, i| v.wrapping_add(term(id / width, id % width, i)));
        let expected: Vec<u32> = (0..1 << 15).map(sum).collect();
        let launch = || {
            rig.set(&out, 0, &[]);
            rig.launch(&kernel, grid, &out, &[width], &[]);
            assert!(rig.read(&out) == expected);
        };
        launch_until(launch, || is_tuned(&kernel, grid.local, &[(1, width.into())]));
    });
}

#[test]
fn each_of_several_shapes_in_turn_earns_code_of_its_own() {
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let kernel = rig.kernel(
            "kernel void k(global uint *out, uint width, uint step) {
                uint id = get_global_id(0), v = id / width + get_global_size(0);
                for (uint i = 0; i < 2000; i++) v = (v ^ v >> 9) * 77 + id % width;
                out[id] = v + step;
            }",
        );
        let layers = [(1 << 13, 150), (1 << 13, 64), (1 << 12, 70)].map(|(items, width): (u32, u32)| {
            let mix = |id: u32| {
                (0..2000).fold(id / width + items, |v, _| (v ^ v >> 9).wrapping_mul(77).wrapping_add(id % width))
            };
            (items, width, Vec::from_iter((0..items).map(mix)))
        });
        let (out, mut step) = (buffer(&[0; 1 << 13]), 0);
        let launch_all = || {
            for (items, width, expected) in &layers {
                step += 1;
                rig.launch(&kernel, line((*items).into(), 128), &out, &[*width, step], &[]);
                assert!(expected.iter().zip(rig.read(&out)).all(|(it, word)| it.wrapping_add(step) == word), "{width}");
            }
        };
        launch_until(launch_all, || layers.iter().all(|it| is_tuned(&kernel, [128, 1, 1], &[(1, it.1.into())])));
    });
}

/// Long launches fall behind the pace of the short ones, and so are shared out part of the way through.
#[test]
fn a_contended_kernel_runs_each_item_once_whether_alone_or_shared() {
    in_scenes(&["run"], || {
        let rig = Rig::on(0);
        let kernel = rig.kernel(
            "kernel void k(global uint *out, uint rounds) {
                uint id = get_global_id(0), ticket = 0;
                for (uint i = 0; i < rounds; i++) ticket |= atomic_inc(out + (id * id + i) % 2);
                out[2 + id] += ticket < 1 << 30;
            }",
        );
        let out = buffer(&[0; 2 + (1 << 14)]);
        for launch in 0..400 {
            let rounds = if launch % 7 == 6 { 8 } else { 1 };
            rig.set(&out, 0, &[]);
            rig.launch(&kernel, line(1 << 14, 64), &out, &[rounds], &[]);
            let words = rig.read(&out);
            assert!(words[..2] == [rounds << 13; 2] && words[2..].iter().all(|&runs| runs == 1), "launch {launch}");
        }
    });
}
