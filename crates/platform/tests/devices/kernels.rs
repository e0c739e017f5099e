//! Launches.

use runtime::{Access, Arguments, Command, Error, Grid, Launch, Memory};

use crate::rig::{Rig, buffer, build, line};

on_every_device! {
    every_item_runs_once_whatever_the_groups ids_may_pass_31_bits launches_follow_each_other
    groups_may_wait_for_earlier_ones each_load_has_its_own_variables a_trap_fails_only_its_launch
    atomic_sums_reach_every_bin grids_may_be_tall_and_groups_deep local_memory_may_be_large
    a_few_groups_may_wait_through_barriers_for_later_ones a_kernel_that_grows_slow_stays_right bad_launches_are_refused
}

fn every_item_runs_once_whatever_the_groups(rig: &Rig) {
    for add in ["*p += v", "atomic_add(p, v)"] {
        let kernel = rig.kernel(&format!(
            "kernel void k(global uint *o) {{
                global uint *p = o + get_global_linear_id();
                uint v = 0;
                for (int d = 0; d < 3; d++) v = v * 1000 + get_group_id(d) * 10 + get_local_size(d);
                {add};
            }}"
        ));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30 {
            let (global, local) =
                ([60, 20, 9].map(|most| random.u64(1..most)), [9, 5, 4].map(|most| random.u32(1..most)));
            let grid = Grid { dimensions: 3, offset: [3, 0, 70], global, local };
            let data = buffer(&vec![0; grid.items() as usize]);
            rig.launch(&kernel, grid, &data, &[], &[]);
            let expected = (0..grid.items()).map(|item| {
                let id = [item % global[0], item / global[0] % global[1], item / global[0] / global[1]];
                (0..3).fold(0, |value, d| {
                    let (group, size) = (id[d] / u64::from(local[d]), u64::from(local[d]));
                    value * 1000 + (group * 10 + size.min(global[d] - group * size)) as u32
                })
            });
            assert!(rig.read(&data).into_iter().eq(expected), "{grid:?}");
        }
    }
}

/// On a CPU they wait in tables, which grow while a launch runs. Launches in a row, and on another queue, meet at the same bins.
fn atomic_sums_reach_every_bin(rig: &Rig) {
    const ITEMS: u32 = 1 << 18;
    let kernel = rig.kernel(
        "kernel void k(global uint *o, uint bins) {
            uint id = get_global_id(0);
            atomic_add(o + id * 2654435761u % bins, id);
        }",
    );
    let other = Rig::with(rig.device, runtime::QueueOptions::default());
    for bins in [3, 5000, 70_000, (1 << 20) + 9].repeat(4) {
        let (data, mut expected) = (buffer(&vec![1; bins as usize]), vec![1u32; bins as usize]);
        rig.read(&data);
        for queue in [rig, &other, rig] {
            queue.launch(&kernel, line(ITEMS.into(), 128), &data, &[bins], &[]);
        }
        for id in 0..ITEMS {
            let bin = &mut expected[(id.wrapping_mul(2_654_435_761) % bins) as usize];
            *bin = bin.wrapping_add(3 * id);
        }
        other.queue.finish().unwrap();
        assert!(rig.read(&data) == expected, "{bins}");
    }
}

fn ids_may_pass_31_bits(rig: &Rig) {
    let kernel = rig.kernel("kernel void k(global uint *o) { o[get_local_id(0)] = get_global_id(0) >> 4; }");
    for offset in [0, (1 << 31) - 16, 1 << 33] {
        let data = buffer(&[0; 32]);
        rig.launch(&kernel, Grid { offset: [offset, 0, 0], ..line(32, 32) }, &data, &[], &[]);
        assert!(rig.read(&data).into_iter().eq((0..32).map(|item| ((offset + item) >> 4) as u32)));
    }
}

fn grids_may_be_tall_and_groups_deep(rig: &Rig) {
    let kernel = rig.kernel(
        "kernel void k(global uint *o) {
            o[get_global_linear_id()] += (get_group_id(1) + get_group_id(2)) * 1024 + get_local_linear_id();
        }",
    );
    for (global, local) in [([1, 70_000, 1], [1; 3]), ([1, 1, 140_000], [1, 1, 2]), ([2, 3, 300], [2, 3, 150])] {
        let grid = Grid { dimensions: 3, offset: [0; 3], global, local };
        let (data, group) = (buffer(&vec![0; grid.items() as usize]), local.iter().product::<u32>());
        rig.launch(&kernel, grid, &data, &[], &[]);
        let expected = (0..grid.items() as u32).map(|item| item / group * 1024 + item % group);
        assert!(rig.read(&data).into_iter().eq(expected), "{grid:?}");
    }
}

/// CUDA lets a kernel declare only 48 KiB.
fn local_memory_may_be_large(rig: &Rig) {
    let kernel = rig.kernel(
        "kernel void k(global uint *o, local uint *given) {
            local uint a[8000], b[7000];
            uint l = get_local_id(0);
            for (uint i = l; i < 8000; i += 50) a[i] = i, b[i % 7000] = 2 * (i % 7000);
            given[l] = 3 * l;
            barrier(CLK_LOCAL_MEM_FENCE);
            o[l] = a[7999 - l] + b[6999 - l] + b[l] + given[49 - l];
        }",
    );
    let (data, mut arguments, params) = (buffer(&[0; 50]), Arguments::new(&kernel), &kernel.info().params);
    arguments.set_buffer(&params[0], data.clone(), Access::ReadWrite);
    let offset = arguments.reserve_local(200);
    arguments.set_value(&params[1], &offset.to_ne_bytes());
    rig.enqueue(Command::Launch(Launch::new(kernel.clone(), line(50, 50), arguments).unwrap()), &[]);
    assert!(rig.read(&data).into_iter().eq((0..50).map(|l| 7999 - l + 2 * 6999 + 3 * (49 - l))));
}

fn launches_follow_each_other(rig: &Rig) {
    let kernel =
        rig.kernel("kernel void k(global uint *o, uint n) { o[get_global_id(0)] = o[get_global_id(0)] * 3 + n; }");
    for (items, launches) in [(64, 5000), (1 << 17, 40)] {
        let data = buffer(&vec![0; items]);
        (0..launches).for_each(|n| _ = rig.launch(&kernel, line(items as u64, 64), &data, &[n], &[]));
        let expected = (0..launches).fold(0u32, |value, n| value.wrapping_mul(3).wrapping_add(n));
        assert!(rig.read(&data).iter().all(|&word| word == expected));
    }
}

fn groups_may_wait_for_earlier_ones(rig: &Rig) {
    let kernel = rig.kernel(
        "kernel void k(global uint *o) {
            uint g = get_group_id(0), before = 0;
            while (g && !(before = atomic_or(o + g - 1, 0))) {}
            atomic_xchg(o + g, before + 1);
        }",
    );
    let data = buffer(&[0; 200]);
    rig.launch(&kernel, line(200, 1), &data, &[], &[]);
    assert!(rig.read(&data).into_iter().eq(1..=200));
}

fn each_load_has_its_own_variables(rig: &Rig) {
    let source = "global uint count = 10; kernel void k(global uint *o) { o[0] = ++count; }";
    let (programs, data) = ([(); 2].map(|()| build(rig.device, source)), buffer(&[0]));
    let (address, bytes) = programs[1].variable("count").unwrap();
    rig.enqueue(Command::fill(Memory::at(address), bytes, &20u32.to_ne_bytes()), &[]);
    for (program, expected) in [(0, 11), (1, 21), (0, 12)] {
        rig.launch(&programs[program].kernel("k").unwrap(), line(1, 1), &data, &[], &[]);
        assert_eq!(rig.read(&data), [expected]);
    }
}

fn a_trap_fails_only_its_launch(rig: &Rig) {
    let kernel = rig.kernel("kernel void k(global uint *o, uint n) { if (get_global_id(0) == n) __builtin_trap(); }");
    let data = buffer(&[0]);
    let trapped = rig.launch(&kernel, line(4096, 64), &buffer(&[0]), &[3000], &[]);
    let dependant = rig.set(&data, 1, std::slice::from_ref(&trapped));
    assert_eq!(rig.queue.finish(), Err(Error::Trap { kernel: "k".into() }));
    assert_eq!(dependant.outcome(), Some(Err(Error::DependencyFailed)));
    assert_eq!(rig.launch(&kernel, line(4096, 64), &data, &[5000], &[]).wait(), Ok(()));
    assert_eq!(rig.read(&data), [0]);
}

/// Each group waits for the next. If the last one traps instead, the others must not wait for ever.
fn a_few_groups_may_wait_through_barriers_for_later_ones(rig: &Rig) {
    let kernel = rig.kernel(
        "kernel void k(volatile global uint *o, uint traps) {
            local uint seen;
            uint g = get_group_id(0);
            if (traps && g == get_num_groups(0) - 1) __builtin_trap();
            for (bool is_done = false; !is_done; barrier(CLK_LOCAL_MEM_FENCE)) {
                if (get_local_id(0) == 0) seen = o[g + 1];
                barrier(CLK_LOCAL_MEM_FENCE);
                is_done = seen;
            }
            if (get_local_id(0) == 0) o[g] = seen + 1;
        }",
    );
    let launch = |traps: u32| {
        let data = buffer(&[&[0; 24][..], &[1]].concat());
        rig.launch(&kernel, line(24 * 64, 64), &data, &[traps], &[]);
        rig.queue.finish().map(|()| rig.read(&data))
    };
    assert_eq!(launch(0), Ok((1..=25).rev().collect()));
    assert_eq!(launch(1), Err(Error::Trap { kernel: "k".into() }));
}

fn a_kernel_that_grows_slow_stays_right(rig: &Rig) {
    let kernel = rig.kernel(
        "kernel void k(global uint *o, uint n) {
            uint v = o[get_global_id(0)];
            for (uint i = 0; i < n; i++) v = (v ^ v >> 7) * 77 + 1;
            o[get_global_id(0)] = v;
        }",
    );
    let data = buffer(&[0; 512]);
    for rounds in [0, 0, 0, 0, 20_000] {
        rig.launch(&kernel, line(512, 16), &data, &[rounds], &[]).wait().unwrap();
    }
    let expected = (0..20_000).fold(0u32, |v, _| (v ^ v >> 7).wrapping_mul(77).wrapping_add(1));
    assert_eq!(rig.read(&data), [expected; 512]);
}

fn bad_launches_are_refused(rig: &Rig) {
    let kernel = rig.kernel("kernel void k(local uint *scratch) { scratch[get_local_id(0)] = 0; }");
    let refusal = |grid, local_bytes| {
        let mut arguments = Arguments::new(&kernel);
        arguments.reserve_local(local_bytes);
        Launch::new(kernel.clone(), grid, arguments).err()
    };
    assert!(matches!(refusal(line(2048, 2048), 4), Some(Error::GroupTooLarge { requested: 2048, .. })));
    assert!(matches!(refusal(line(8, 0), 4), Some(Error::UnevenGroups { .. })));
    assert!(matches!(refusal(line(u64::MAX, 1), 4), Some(Error::GridTooLarge { .. })));
    assert!(matches!(refusal(line(1, 1), u64::MAX), Some(Error::LocalMemoryTooLarge { .. })));
}
