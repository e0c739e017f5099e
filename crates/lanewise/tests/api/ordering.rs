use std::task::{Context, Waker};

use lanewise::*;

use crate::{devices, on_every_device};

const SOURCE: &str = "
    kernel void mix_in(global uint *to, global const uint *from, uint rounds) {
        uint value = to[get_global_id(0)];
        for (uint i = 0; i < rounds; i++) value = value * 31 + from[get_global_id(0)];
        to[get_global_id(0)] = value;
    }
    kernel void fail(global uint *out) { __builtin_trap(); }
    kernel void wait_for(volatile global const uint *flag, global uint *out) {
        while (!*flag) {}
        *out = *flag;
    }";

/// A command that runs until the test opens the gate, and then writes 7 to the first element of a buffer.
struct Gate(HostBuffer<u32>, *mut u32);

impl Gate {
    fn before(stream: &Stream, out: &mut Buffer<u32>) -> Result<Self> {
        let program = Program::from_opencl(stream.device(), SOURCE)?;
        let mut flag = HostBuffer::zeroed(stream.device(), "gate", 1)?;
        let address = flag.write()?.as_mut_ptr();
        // SAFETY: one item reads and writes first elements.
        unsafe { stream.launch(&program.kernel::<(In<u32>, InOut<u32>)>("wait_for")?, 1, (&flag, out)) }?;
        Ok(Self(flag, address))
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        assert_eq!(self.0.len(), 1);
        // SAFETY: the flag is alive, and the kernel reads it as volatile.
        unsafe { self.1.write_volatile(7) };
    }
}

#[test]
fn random_commands_on_many_streams_and_devices_act_in_program_order() -> Result<()> {
    const LEN: usize = 64;
    let build = |device| Program::from_opencl(device, SOURCE)?.kernel::<(InOut<u32>, In<u32>, u32)>("mix_in");
    let kernels = devices().map(build).collect::<Result<Vec<_>>>()?;
    let streams: Vec<_> = devices().chain(devices()).map(Stream::new).collect();
    let mut buffers = devices().map(|device| Buffer::zeroed(device, "random", LEN)).collect::<Result<Vec<_>>>()?;
    let (mut models, mut downloads) = ([[0_u32; LEN]; 3], Vec::new());
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..3000 {
        let (stream, len, to) = (&streams[random.usize(..streams.len())], random.usize(1..=LEN), random.usize(..3));
        let from = (to + random.usize(1..3)) % 3;
        let [target, source] = [(); 2].map(|()| random.usize(..=LEN - len)).map(|start| start..start + len);
        let [to_buffer, from_buffer] = buffers.get_disjoint_mut([to, from]).unwrap();
        let (to_view, from_view) = (to_buffer.slice_mut(target.clone())?, from_buffer.slice(source.clone())?);
        let input = models[from][source].to_vec();
        let (model, value) = (&mut models[to][target], random.u32(..500));
        match random.u8(..4) {
            0 => stream.fill(to_view, value).map(|_| model.fill(value))?,
            1 => stream.copy(from_view, to_view).map(|_| model.copy_from_slice(&input))?,
            2 => downloads.push((stream.download(from_view)?, input)),
            _ => {
                let (kernel, grid) = (&kernels[stream.device().index()], Grid::groups(len, 1));
                // SAFETY: both views have an element for each item.
                unsafe { stream.launch(kernel, grid, (to_view, from_view, value)) }?;
                for (element, term) in model.iter_mut().zip(input) {
                    (0..value).for_each(|_| *element = element.wrapping_mul(31).wrapping_add(term));
                }
            }
        }
    }
    drop(buffers);
    for (download, expected) in downloads {
        assert_eq!(download.wait()?, expected);
    }
    Ok(())
}

#[test]
fn only_what_conflicts_or_asks_to_waits() {
    on_every_device(|device, stream| {
        let [reader, follower, free] = std::array::from_fn(|_| Stream::new(device));
        let mut buffer = Buffer::from_slice(device, "gated", &[0])?;
        let gate = Gate::before(stream, &mut buffer)?;
        let mut pinned = HostBuffer::zeroed(device, "gated", 1)?;
        let copied = reader.copy(&buffer, &mut pinned)?;
        follower.wait_for_stream(stream)?;
        let mut completion = Box::pin(follower.completion());
        assert!(completion.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        assert!(!copied.is_done() && !follower.is_idle() && free.is_idle());
        free.wait_for(&copied)?;
        assert!(!free.is_idle());

        drop(gate);
        pollster::block_on(completion)?;
        assert_eq!(pinned.read()?, [7]);
        assert_eq!(copied.duration_since(&copied), Err(Error::NotTimed));
        free.synchronize()
    });
}

#[test]
fn what_is_dropped_or_forgotten_in_flight_harms_nothing() {
    on_every_device(|device, _| {
        let stream = Stream::new(device);
        let (mut buffer, mut kept) =
            (Buffer::from_slice(device, "lost", &[0; 99])?, Buffer::zeroed(device, "lost", 99)?);
        let gate = Gate::before(&stream, &mut buffer)?;
        let mut pinned = HostBuffer::zeroed(device, "lost", 99)?;
        stream.copy(&vec![5; 98], buffer.slice_mut(1..)?)?;
        std::mem::forget(stream.copy(&buffer, &mut pinned)?);
        std::mem::forget(stream.download(&buffer)?);
        drop(stream.download(&buffer)?);
        stream.copy(&pinned, &mut kept)?;
        drop((buffer, pinned, stream));
        let scribbles = vec![vec![u32::MAX; 99]; 64];
        drop(gate);
        assert_eq!(device.default_stream().to_vec(kept.slice(..3)?)?, [7, 5, 5]);
        assert!(scribbles.iter().flatten().all(|&word| word == u32::MAX));
        Ok(())
    });
}

#[test]
fn a_scope_waits_though_its_body_panics() {
    on_every_device(|device, stream| {
        let (mut buffer, mut output) = (Buffer::from_slice(device, "lent", &[0])?, [0]);
        let gate = Gate::before(stream, &mut buffer)?;
        let lent = &mut output;
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            scope(|scope| -> Result<()> {
                let _opened_by_unwinding = gate;
                scope.download(stream, &buffer, lent)?;
                std::panic::resume_unwind(Box::new(()))
            })
        }));
        assert!(outcome.is_err());
        assert_eq!(output, [7]);
        Ok(())
    });
}

#[test]
fn a_fault_is_reported_once_and_spoils_its_output_until_that_is_overwritten() {
    on_every_device(|device, stream| {
        let fail = Program::from_opencl(device, SOURCE)?.kernel::<(InOut<u32>,)>("fail")?;
        let (mut spoilt, mut derived) = (Buffer::zeroed(device, "faults", 2)?, Buffer::zeroed(device, "faults", 2)?);
        let other = Stream::new(device);
        // SAFETY: the kernel touches nothing.
        unsafe { stream.launch(&fail, 1, (&mut spoilt,)) }?;
        other.copy(&spoilt, &mut derived)?;
        assert_eq!(other.to_vec(&derived), Err(Error::SpoiltInput));
        assert!(matches!(stream.synchronize(), Err(Error::Fault(text)) if text.contains("`fail`")));
        stream.synchronize()?;
        other.fill(spoilt.slice_mut(..1)?, 1)?;
        assert_eq!(stream.to_vec(&spoilt), Err(Error::SpoiltInput));
        other.fill(spoilt.slice_mut(1..)?, 2)?;
        assert_eq!(stream.to_vec(&spoilt)?, [1, 2]);
        Ok(())
    });
}
