//! Scenarios that move data. In each, an operation ends with the read that brings the result back.

use opencl_sys::*;

use super::{LOG_STAGES, Trial, advanced, compare, in_parallel};
use crate::{Fault, Result};

type Levels = [(&'static str, cl_uint); 3];

const HINTS: [(&str, cl_queue_properties, Levels); 2] = [
    (
        "cl_khr_priority_hints",
        CL_QUEUE_PRIORITY_KHR,
        [
            ("high", CL_QUEUE_PRIORITY_HIGH_KHR),
            ("medium", CL_QUEUE_PRIORITY_MED_KHR),
            ("low", CL_QUEUE_PRIORITY_LOW_KHR),
        ],
    ),
    (
        "cl_khr_throttle_hints",
        CL_QUEUE_THROTTLE_KHR,
        [
            ("high", CL_QUEUE_THROTTLE_HIGH_KHR),
            ("medium", CL_QUEUE_THROTTLE_MED_KHR),
            ("low", CL_QUEUE_THROTTLE_LOW_KHR),
        ],
    ),
];

pub fn hints(trial: &Trial) -> Result {
    let (Trial { rig, options, .. }, count) = (trial, trial.options.elements);
    let extensions = rig.device.text(CL_DEVICE_EXTENSIONS)?;
    let offered = HINTS.iter().filter(|(extension, ..)| extensions.split(' ').any(|name| name == *extension));
    let hints: Vec<_> = offered.flat_map(|&(name, property, levels)| levels.map(|it| (name, property, it))).collect();
    if hints.is_empty() {
        return Err(Fault::Unavailable("the device takes no priority or throttle hints".into()));
    }
    let mut random = trial.random(hints.len());
    let words: Vec<_> = (0..count).map(|_| random.u32(..)).collect();
    let input = rig.stage.context.buffer_of(&words)?;
    in_parallel(hints.len(), |thread| {
        let ((extension, property, (level, value)), term) = (hints[thread], trial.random(thread).u32(..));
        trial.log(LOG_STAGES, format_args!("{extension}, {level}: {count} elements"));
        let queue = rig.stage.context.queue_with(rig.device, property, value.into())?;
        let (mut kernel, output) = (rig.stage.program.kernel(c"transform")?, rig.stage.context.buffer(4 * count)?);
        kernel.set(&[&output, &input], &[term, count as u32])?;
        let found = trial.meter.time(|| {
            queue.launch(&kernel, rig.striding_items(options, count), Some(options.threads_per_block), None)?;
            queue.read(&output, count, None)
        })?;
        compare(format_args!("{extension}, {level}"), &found, words.iter().map(|&word| advanced(word, term)))
    })
}

pub fn round_trips(trial: &Trial) -> Result {
    const ROUNDS: usize = 100;
    static NUMBERS: [f32; 123] = {
        let (mut numbers, mut i) = ([0.0; 123], 0);
        while i < numbers.len() {
            numbers[i] = i as f32;
            i += 1;
        }
        numbers
    };
    let stage = &trial.rig.stage;
    in_parallel(trial.options.threads, |thread| {
        let (mut kernel, mut random) = (stage.program.kernel(c"scale")?, trial.random(thread));
        (0..ROUNDS).try_for_each(|round| {
            // Small enough for every product to be exact.
            let factor = random.u16(..);
            trial.log(LOG_STAGES, format_args!("thread {thread}, round trip {round}: factor {factor}"));
            let found = trial.meter.time(|| {
                let queue = stage.context.queue(trial.rig.device)?;
                let buffer = || stage.context.buffer(size_of_val(&NUMBERS));
                let (input, output) = (buffer()?, buffer()?);
                queue.write(&input, &NUMBERS)?;
                kernel.set(&[&output, &input], &[factor.into()])?;
                queue.launch(&kernel, NUMBERS.len(), None, None)?;
                queue.read(&output, NUMBERS.len(), None)
            })?;
            compare(format_args!("thread {thread}, round {round}"), &found, NUMBERS.map(|it| it * f32::from(factor)))
        })
    })
}

pub fn fills(trial: &Trial) -> Result {
    let (Trial { rig, options, .. }, mut random) = (trial, trial.random(0));
    let mut expected = vec![0_u8; 4 * options.elements];
    let (queue, buffer) = (rig.stage.context.queue(rig.device)?, rig.stage.context.buffer(expected.len())?);
    let patterns = [(options.background, 1), (options.pattern32, 4), (options.pattern16, 2), (options.pattern8, 1)];
    for (index, (value, size)) in patterns.into_iter().enumerate() {
        let (pattern, slots) = (&value.to_le_bytes()[..size], expected.len() / size);
        // The first covers everything, and each later one a random part, so that a fill which overruns shows too.
        let first = if index == 0 { 0 } else { random.usize(..slots) };
        let end = if index == 0 { slots } else { random.usize(first + 1..=slots) };
        let range = first * size..end * size;
        let what = format!("a fill of bytes {range:?} with {pattern:02x?}");
        trial.log(LOG_STAGES, format_args!("{what}"));
        let found = trial.meter.time(|| {
            queue.fill(&buffer, pattern, range.start, range.len())?;
            queue.read(&buffer, expected.len(), None)
        })?;
        expected[range].chunks_exact_mut(size).for_each(|slot| slot.copy_from_slice(pattern));
        compare(format_args!("{what}"), &found, expected.iter().copied())?;
    }
    Ok(())
}
