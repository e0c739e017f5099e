//! Multiplies 123 floats on the default device: once, and then from four threads, four times each.

use lanewise::{Buffer, Device, In, InOut, Kernel, Program, Result, Stream};

const SOURCE: &str = "
    kernel void scale(global float *output, global const float *input, float factor) {
        size_t i = get_global_id(0);
        output[i] = factor * input[i];
    }";
const COUNT: usize = 123;

type Scale = Kernel<(InOut<f32>, In<f32>, f32)>;

fn round_trip(scale: &Scale, factor: f32) -> Result<()> {
    let device = Device::default();
    let stream = Stream::new(device);
    let mut numbers: [f32; COUNT] = std::array::from_fn(|i| i as f32);
    let mut input = Buffer::zeroed(device, "scale", COUNT)?;
    let mut output = Buffer::zeroed(device, "scale", COUNT)?;

    stream.copy(&numbers, &mut input)?;
    // SAFETY: there is one item for each element of both buffers.
    unsafe { stream.launch(scale, COUNT, (&mut output, &input, factor)) }?;
    stream.copy_blocking(&output, &mut numbers)?;

    assert_eq!(numbers, std::array::from_fn(|i| factor * i as f32));
    Ok(())
}

fn run() -> Result<()> {
    Device::get(0)?.set_default();
    let scale: &Scale = &Program::from_opencl(Device::default(), SOURCE)?.kernel("scale")?;
    round_trip(scale, 2.0)?;
    std::thread::scope(|scope| {
        let rounds = |thread: u8| (0..4).try_for_each(|round| round_trip(scale, f32::from(thread * round)));
        let threads = [0, 1, 2, 3].map(|thread| scope.spawn(move || rounds(thread)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a result was wrong"))
    })?;
    println!("17 round trips on {} were right; memory: {:?}", Device::default().name(), lanewise::pool_usage("scale"));
    Ok(())
}

fn main() {
    if let Err(error) = run() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

#[test]
fn every_result_is_right_and_nothing_leaks() {
    run().unwrap();
    assert_eq!(lanewise::pool_usage("scale").current, 0);
}
