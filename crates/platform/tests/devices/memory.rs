//! Copies, fills, allocations, and coherence between devices.

use runtime::{Access, Allocation, AllocationKind, Buffer, Command, DeviceKind, Error, Event, Extent, Memory, Place};

use crate::rig::{Rig, at, buffer, devices};

on_every_device! {
    large_copies_and_fills_reach_every_byte boxes_leave_their_gaps_alone a_row_may_overlap_itself
    any_pattern_fills_any_box large_boxes_cross_to_the_host_and_back exhaustion_is_an_error_and_work_goes_on
    ranges_are_checked allocations_are_found_by_address migration_brings_data_to_the_host
}

fn large_copies_and_fills_reach_every_byte(rig: &Rig) {
    const BYTES: usize = 3 * 5_600_001;
    let data = Buffer::new(BYTES + 2, devices()).unwrap();
    rig.enqueue(Command::fill(at(&data, 0), BYTES + 2, &[9]), &[]);
    rig.enqueue(Command::fill(at(&data, 1), BYTES, &[1, 2, 3]), &[]);
    let expected = [&[9][..], &[1, 2, 3].repeat(BYTES / 3), &[9]].concat();
    assert!(rig.read_bytes(at(&data, 0), BYTES + 2) == expected);
    assert!(rig.read_bytes(at(&data, 5), BYTES - 3) == expected[5..]);
}

fn boxes_leave_their_gaps_alone(rig: &Rig) {
    let (data, extent) = (buffer(&[0; 6]), Extent { row_bytes: 2, rows: 2, slices: 2 });
    let from = Place::pitched(Memory::staged((1..=8).collect()), 2, 4);
    rig.enqueue(Command::Copy { from, to: Place::pitched(at(&data, 1), 4, 12), extent }, &[]);
    let extent = Extent { row_bytes: 1, rows: 2, slices: 1 };
    rig.enqueue(Command::Fill { to: Place::pitched(at(&data, 0), 23, 0), extent, pattern: [9][..].into() }, &[]);
    assert_eq!(
        rig.read_bytes(at(&data, 0), 24),
        [9, 1, 2, 0, 0, 3, 4, 0, 0, 0, 0, 0, 0, 5, 6, 0, 0, 7, 8, 0, 0, 0, 0, 9]
    );
}

fn a_row_may_overlap_itself(rig: &Rig) {
    let words: Vec<_> = (0..100_000).collect();
    let data = buffer(&words);
    rig.enqueue(Command::copy(at(&data, 0), at(&data, 4), data.bytes() - 4), &[]);
    assert!(rig.read(&data)[1..] == words[..words.len() - 1]);
}

fn any_pattern_fills_any_box(rig: &Rig) {
    let mut random = fastrand::Rng::with_seed(1);
    let (data, mut model) = (buffer(&[0; 4096]), vec![0; 4 * 4096]);
    for _ in 0..60 {
        let pattern: Vec<u8> = (0..1 << random.u8(..6)).map(|_| random.u8(..2)).collect();
        let [count, rows, slices] = [(); 3].map(|()| random.usize(1..6));
        let (extent, start) = (Extent { row_bytes: count * pattern.len(), rows, slices }, random.usize(..9));
        let row_pitch = extent.row_bytes + 2 * random.usize(..3);
        let slice_pitch = rows * row_pitch + 4 * random.usize(..2);
        for row in (0..slices).flat_map(|z| (0..rows).map(move |y| start + z * slice_pitch + y * row_pitch)) {
            model[row..][..extent.row_bytes].copy_from_slice(&pattern.repeat(count));
        }
        let to = Place::pitched(at(&data, start), row_pitch, slice_pitch);
        rig.enqueue(Command::Fill { to, extent, pattern: pattern.into() }, &[]);
        assert!(rig.read_bytes(at(&data, 0), model.len()) == model);
    }
}

fn large_boxes_cross_to_the_host_and_back(rig: &Rig) {
    let extent = Extent { row_bytes: 3000, rows: 500, slices: 3 };
    let bytes: Vec<u8> = (0..extent.bytes()).map(|index| (index % 251) as u8).collect();
    let (data, mut back) = (Buffer::new(3 * 1_600_000, devices()).unwrap(), vec![0; bytes.len()]);
    let (there, dense) = (Place::pitched(at(&data, 7), 3100, 1_600_000), |at| Place::pitched(at, 3000, 1_500_000));
    rig.enqueue(Command::Copy { from: dense(Memory::staged(bytes.clone())), to: there.clone(), extent }, &[]);
    rig.enqueue(Command::Copy { from: there, to: dense(Memory::host(back.as_mut_ptr())), extent }, &[]).wait().unwrap();
    assert!(back == bytes);
    assert_eq!(rig.read_bytes(at(&data, 7 + 1_600_000 + 3100), 3000), bytes[1_503_000..][..3000]);
}

fn exhaustion_is_an_error_and_work_goes_on(rig: &Rig) {
    // A GPU's context takes some of its memory, so the driver itself refuses this.
    let info = rig.device.info();
    let bytes = info.memory_bytes as usize + usize::from(info.kind == DeviceKind::Cpu);
    assert!(matches!(Allocation::new(rig.device, bytes, AllocationKind::Device), Err(Error::OutOfMemory { .. })));
    let data = buffer(&[0]);
    rig.set(&data, 5, &[]);
    assert_eq!(rig.read(&data), [5]);
}

fn ranges_are_checked(rig: &Rig) {
    let data = buffer(&[0; 4]);
    for (offset, bytes) in [(1, 16), (17, 0), (usize::MAX, 2), (0, usize::MAX)] {
        let refusal = rig.try_enqueue(Command::fill(at(&data, offset), bytes, &[0]), &[]).err();
        assert_eq!(refusal, Some(Error::OutOfRange { offset, bytes, size: 16 }));
    }
    let uneven = rig.try_enqueue(Command::fill(at(&data, 0), 16, &[0; 3]), &[]).err();
    assert_eq!(uneven, Some(Error::UnevenFill { bytes: 16, pattern: 3 }));
    assert!(Allocation::new(rig.device, 1 << 60, AllocationKind::Device).is_err());
}

fn allocations_are_found_by_address(rig: &Rig) {
    let allocation = Allocation::new(rig.device, 100, AllocationKind::Device).unwrap();
    let (address, weak) = (allocation.address(), std::sync::Arc::downgrade(&allocation));
    assert_eq!(Allocation::find(address + 99).map(|(found, offset)| (found.address(), offset)), Some((address, 99)));
    assert!(Allocation::find(address + 100).is_none());
    assert!(rig.try_enqueue(Command::fill(Memory::at(address + 1), 100, &[0]), &[]).is_err());
    rig.enqueue(Command::fill(Memory::at(address), 100, &[3]), &[]);
    let last_bytes = Memory::at(address + 98);
    drop(allocation);
    assert_eq!(rig.read_bytes(last_bytes, 2), [3, 3]);
    assert!(weak.upgrade().is_none());
}

fn migration_brings_data_to_the_host(rig: &Rig) {
    let mut host = [0u32; 4];
    // SAFETY: the test waits for every command before `host` goes.
    let data = unsafe { Buffer::over_host(host.as_mut_ptr().cast(), 16, devices()) };
    rig.set(&data, 6, &[]);
    let migrate = Command::Migrate { ranges: vec![(data, 0..16)], access: Access::Read, to_host: true };
    rig.enqueue(migrate, &[]).wait().unwrap();
    assert_eq!(host, [6; 4]);
}

/// Random fills and copies on three memories, all enqueued behind one gate, against a plain array.
#[test]
fn every_device_sees_the_latest_write() {
    const BYTES: usize = 300;
    let rigs = [0, 1, 2].map(Rig::on);
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (data, mut model, gate) = (buffer(&[0; BYTES / 4]), vec![0; BYTES], Event::user());
        let mut last = gate.clone();
        for value in 1..60 {
            let bytes = random.usize(1..BYTES / 2);
            let (from, to) = (random.usize(..=BYTES - bytes), random.usize(..=BYTES - bytes));
            let command = if random.bool() {
                model[to..to + bytes].fill(value);
                Command::fill(at(&data.view(to, bytes).unwrap(), 0), bytes, &[value])
            } else {
                model.copy_within(from..from + bytes, to);
                Command::copy(at(&data, from), at(&data, to), bytes)
            };
            last = rigs[random.usize(..3)].enqueue(command, &[last]);
        }
        gate.signal(Ok(()));
        last.wait().unwrap();
        std::thread::scope(|scope| {
            for rig in &rigs {
                scope.spawn(|| assert_eq!(rig.read_bytes(at(&data, 0), BYTES), model, "seed {seed}"));
            }
        });
    }
}
