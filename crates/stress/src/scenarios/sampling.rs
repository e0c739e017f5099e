//! Samples of a random image at random places. An operation is a launch and the read of its results.

use opencl_sys::CL_DEVICE_IMAGE_SUPPORT;

use super::Trial;
use crate::{Fault, Result};

const SOURCE: &str = "
    kernel void sample(global float4 *out, global const float2 *places, read_only image2d_t image) {
        const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | FILTER;
        out[get_global_id(0)] = read_imagef(image, sampler, places[get_global_id(0)]);
    }";
const SIDE: usize = 64;
const SAMPLES: usize = 4096;
/// The specification leaves a filter's precision open. This allows weights of eight bits.
const TOLERANCE: f32 = 1.0 / 128.0;

fn expected(pixels: &[[f32; 4]], place: [f32; 2], channel: usize, is_linear: bool) -> f32 {
    let pixel = |x: f32, y: f32| pixels[(y as usize).min(SIDE - 1) * SIDE + (x as usize).min(SIDE - 1)][channel];
    if !is_linear {
        return pixel(place[0], place[1]);
    }
    let [(x, across), (y, down)] = place.map(|at| ((at - 0.5).floor(), (at - 0.5).rem_euclid(1.0)));
    let row = |y| pixel(x, y) * (1.0 - across) + pixel(x + 1.0, y) * across;
    row(y) * (1.0 - down) + row(y + 1.0) * down
}

pub fn sampling(trial: &Trial) -> Result {
    let (context, device, mut random) = (&trial.rig.stage.context, trial.rig.device, trial.random(0));
    if device.number(CL_DEVICE_IMAGE_SUPPORT)? == 0 {
        return Err(Fault::Unavailable("the device has no images".into()));
    }
    let is_linear = trial.options.filter_mode == 1;
    let filter = if is_linear { "CLK_FILTER_LINEAR" } else { "CLK_FILTER_NEAREST" };
    let mut kernel = context.build(&format!("#define FILTER {filter}\n{SOURCE}"))?.kernel(c"sample")?;

    let pixels: Vec<_> = (0..SIDE * SIDE).map(|_| [(); 4].map(|()| random.f32())).collect();
    // Odd eighths, which are never on the edge of a pixel, and which reach past the edges of the image.
    let mut coordinate = || random.usize(..4 * (SIDE + 4)) as f32 / 4.0 - 1.875;
    let places: Vec<_> = (0..SAMPLES).map(|_| [coordinate(), coordinate()]).collect();
    let (queue, output) = (context.queue(device)?, context.buffer(SAMPLES * size_of::<[f32; 4]>())?);
    let (input, image) = (context.buffer_of(&places)?, context.image_of(&pixels, SIDE)?);
    kernel.set(&[&output, &input, &image], &[])?;
    let found: Vec<f32> = trial.meter.time(|| {
        queue.launch(&kernel, SAMPLES, None, None)?;
        queue.read(&output, 4 * SAMPLES, None)
    })?;
    found.iter().enumerate().try_for_each(|(i, &found)| {
        let (place, channel) = (places[i / 4], i % 4);
        let expected = expected(&pixels, place, channel, is_linear);
        let wrong = || Fault::Wrong(format!("{filter} at {place:?}: channel {channel} is {found}, not {expected}"));
        ((found - expected).abs() <= TOLERANCE).then_some(()).ok_or_else(wrong)
    })
}
