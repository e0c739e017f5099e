//! Halves and mirrors video frames. One stream uploads, one computes and one downloads, so three frames are under way
//! at once. There is no event in sight: each buffer orders the commands that use it.

use std::time::Instant;

use lanewise::{Buffer2d, Device, Filter, HostBuffer, InOut, Program, Result, Sampled, Sampling, Stream, Surface};

const SOURCE: &str = "
    #include <lanewise/surface.h>

    // Sampling where four pixels meet gives their mean.
    kernel void halve_and_mirror(sampled_t frame, global uchar4 *half_frame, ulong pitch) {
        int x = get_global_id(0), y = get_global_id(1), mirrored = get_global_size(0) - 1 - x;
        float4 mean = sample_float(frame, (float2)(2 * mirrored + 1, 2 * y + 1));
        half_frame[y * pitch + x] = convert_uchar4_sat_rte(mean * 255);
    }";
const FRAMES_UNDER_WAY: usize = 3;

type Rgba = [u8; 4];

/// The memory of one frame that is under way.
struct Slot {
    decoded: HostBuffer<Rgba>,
    frame: Surface<Rgba>,
    half_frame: Buffer2d<Rgba>,
    finished: HostBuffer<Rgba>,
}

impl Slot {
    fn new(device: Device, width: usize, height: usize) -> Result<Self> {
        let smooth = Sampling { filter: Filter::Linear, ..Sampling::default() };
        Ok(Self {
            decoded: HostBuffer::zeroed(device, "staging", 4 * width * height)?,
            frame: Surface::zeroed(device, "frames", 2 * width, 2 * height, smooth)?,
            half_frame: Buffer2d::zeroed(device, "frames", width, height)?,
            finished: HostBuffer::zeroed(device, "staging", width * height)?,
        })
    }
}

/// Stands in for a decoder. Every channel is a multiple of 4, so that the mean of four is exact.
fn pixel(frame: usize, x: usize, y: usize) -> Rgba {
    [x + frame, y + 2 * frame, x ^ y, 63].map(|channel| (4 * channel) as u8)
}

fn expected(frame: usize, x: usize, y: usize) -> Rgba {
    let corners = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| pixel(frame, 2 * x + right, 2 * y + down));
    std::array::from_fn(|channel| corners.iter().map(|corner| corner[channel] / 4).sum())
}

/// `width` and `height` are those of the results.
fn run(frames: usize, width: usize, height: usize) -> Result<()> {
    let device = Device::default();
    let program = Program::from_opencl(device, SOURCE)?;
    let halve = program.kernel::<(Sampled<Rgba>, InOut<Rgba>, usize)>("halve_and_mirror")?;
    let [uploads, kernels, downloads] = std::array::from_fn(|_| Stream::new(device));
    let mut slots = (0..FRAMES_UNDER_WAY).map(|_| Slot::new(device, width, height)).collect::<Result<Vec<_>>>()?;

    let start = Instant::now();
    for frame in 0..frames + FRAMES_UNDER_WAY {
        let slot = &mut slots[frame % FRAMES_UNDER_WAY];
        if let Some(earlier) = frame.checked_sub(FRAMES_UNDER_WAY) {
            for (i, &result) in slot.finished.read()?.iter().enumerate() {
                assert_eq!(result, expected(earlier, width - 1 - i % width, i / width), "frame {earlier}, pixel {i}");
            }
        }
        if frame < frames {
            for (y, row) in slot.decoded.write()?.chunks_mut(2 * width).enumerate() {
                row.iter_mut().enumerate().for_each(|(x, decoded)| *decoded = pixel(frame, x, y));
            }
            uploads.copy(&slot.decoded, &mut slot.frame)?;
            let pitch = slot.half_frame.pitch();
            // SAFETY: each item writes its own pixel of the half frame, and sampling cannot leave a surface.
            unsafe { kernels.launch(&halve, [width, height], (&slot.frame, &mut slot.half_frame, pitch)) }?;
            downloads.copy(&slot.half_frame, &mut slot.finished)?;
        }
    }
    println!("{frames} frames on {} were right, in {:.0?}", device.name(), start.elapsed());
    for pool in lanewise::pool_names() {
        println!("{pool}: at most {} KiB", lanewise::pool_usage(&pool).peak >> 10);
    }
    Ok(())
}

fn main() {
    if let Err(error) = run(60, 640, 360) {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

#[test]
fn every_frame_is_right() {
    run(10, 75, 41).unwrap();
}
