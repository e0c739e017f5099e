use lanewise::*;

use crate::{devices, on_every_device};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Line {
    slope: i32,
    start: i32,
}
impl Element for Line {}

fn complaint<S: Signature>(program: &Program, name: &str) -> String {
    program.kernel::<S>(name).unwrap_err().to_string()
}

#[test]
fn opencl_takes_structs_views_and_local_memory() {
    on_every_device(|device, stream| {
        let source = "
            typedef struct { int slope, start; } Line;
            kernel void reverse(global int *out, constant int *in, Line line, local int *scratch) {
                scratch[get_local_id(0)] = line.slope * in[get_global_id(0)] + line.start;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
            }";
        let reverse =
            Program::from_opencl(device, source)?.kernel::<(InOut<i32>, In<i32>, Line, Local<i32>)>("reverse")?;
        let input = HostBuffer::from_slice(device, "kernels", &[0, 1, 2, 3, 4])?;
        let mut output = Buffer::zeroed(device, "kernels", 6)?;
        let arguments = (output.slice_mut(1..5)?, input.slice(1..)?, Line { slope: 10, start: 1 }, Local::new(2));
        // SAFETY: each view has an element for each item, and the scratch one for each item of a group.
        unsafe { stream.launch(&reverse, Grid::groups(2, 2), arguments) }?;
        assert_eq!(stream.to_vec(&output)?, [0, 21, 11, 41, 31, 0]);
        Ok(())
    });
}

const HIP: &str = "
    namespace shapes {
    template <class T> __global__ void swap(T *data) {
        extern __shared__ T shared[];
        shared[threadIdx.x] = data[threadIdx.x];
        __syncthreads();
        data[threadIdx.x] = shared[threadIdx.x ^ 1];
    }
    template __global__ void swap<short>(short *);
    }
    __global__ void either(float *) {}
    __global__ void either(int *) {}
    extern \"C\" __global__ void plain(float3 *__restrict__ points, const unsigned *__restrict__ counts, size_t n) {}
    __global__ void double_up(hipTextureObject_t from, hipSurfaceObject_t to) {
        surf2Dwrite(tex2D<float>(from, threadIdx.x * 0.5f + 0.5f, 0.5f), to, 4 * threadIdx.x, 0);
    }";

#[test]
fn hip_takes_templates_shared_memory_and_surfaces() {
    on_every_device(|device, stream| {
        let program = Program::from_hip(device, HIP)?;
        let mut data = Buffer::from_slice(device, "kernels", &[1, 2, 3, 4])?;
        let swap = program.kernel::<(InOut<i16>,)>("shapes::swap<short>")?;
        // SAFETY: the buffer and the shared array have an element for each item.
        unsafe { stream.launch(&swap, Grid::groups(1, 4).with_shared_bytes(8), (&mut data,)) }?;
        assert_eq!(stream.to_vec(&data)?, [2, 1, 4, 3]);

        let sampling = Sampling { filter: Filter::Linear, edge: Edge::Zero, ..Sampling::default() };
        let mut from = Surface::zeroed(device, "kernels", 2, 1, sampling)?;
        let mut to = Surface::zeroed(device, "kernels", 4, 1, sampling)?;
        stream.copy(&[2.0, 4.0], &mut from)?;
        let double_up = program.kernel::<(Sampled<f32>, Writable<f32>)>("double_up")?;
        // SAFETY: each item writes its own pixel.
        unsafe { stream.launch(&double_up, Grid::groups(1, 4), (&from, &mut to)) }?;
        assert_eq!(stream.to_vec(&to)?, [2.0, 3.0, 4.0, 2.0]);
        Ok(())
    });
}

#[test]
fn opencl_samples_and_writes_surfaces_of_any_device() -> Result<()> {
    let source = "
        #include <lanewise/surface.h>
        kernel void shift(sampled_t from, writable_t to) {
            int2 at = {(int)get_global_id(0) - 1, 0};
            short2 sampled = convert_short2(sample_int(from, (float2)((at.x + 1.5f) / 3, 0.5f)).xy);
            write_pixel(to, at, sampled + read_pixel_short2(to, at));
        }";
    let home = devices().nth(1).unwrap();
    let sampling = Sampling { edge: Edge::Wrap, normalised: true, raw_integers: true, ..Sampling::default() };
    let mut from = Surface::zeroed(home, "kernels", 3, 1, sampling)?;
    let mut to = Surface::zeroed(home, "kernels", 3, 1, sampling)?;
    home.default_stream().copy(&[[1, -1], [2, -2], [3, -3]], &mut from)?;
    for device in devices() {
        let shift = Program::from_opencl(device, source)?.kernel::<(Sampled<[i16; 2]>, Writable<[i16; 2]>)>("shift")?;
        // SAFETY: each item has its own pixel, and the two outside the surface do nothing.
        unsafe { device.default_stream().launch(&shift, 5, (&from, &mut to)) }?;
    }
    assert_eq!(home.default_stream().to_vec(&to)?, [[6, -6], [9, -9], [3, -3]]);
    Ok(())
}

#[test]
fn a_wrong_signature_names_the_argument_and_the_mend() -> Result<()> {
    let device = devices().next().unwrap();
    let source = "
        typedef float real;
        struct Wide { long a, b; };
        kernel void k(global real *out, global const uint3 *in, int n) {}
        kernel void wide(struct Wide value) {}";
    let program = Program::from_opencl(device, source)?;
    type Padded = In<[u32; 4]>;
    program.kernel::<(InOut<f32>, Padded, i32)>("k")?;
    assert_eq!(
        complaint::<(InOut<f64>, Padded, i32)>(&program, "k"),
        "argument 0 (`out`) of kernel `k` is `global real*`, not `InOut<f64>`: write `InOut<f32>`"
    );
    assert!(complaint::<(In<f32>, Padded, i32)>(&program, "k").ends_with("or make the kernel's pointer `const`"));
    assert!(complaint::<(InOut<f32>, In<[u32; 3]>, i32)>(&program, "k").ends_with("write `In<[u32; 4]>`"));
    assert!(complaint::<(InOut<f32>, Padded, f32)>(&program, "k").contains("(`n`)"));
    assert!(complaint::<(u64, Padded, i32)>(&program, "k").contains("(`out`)"));
    assert!(complaint::<(InOut<Line>, Padded, i32)>(&program, "k").contains("(`out`)"));
    assert!(complaint::<(InOut<f32>,)>(&program, "k").contains("takes 3 arguments"));
    assert!(complaint::<(Line,)>(&program, "wide").contains("of 16 bytes"));
    assert!(complaint::<()>(&program, "absent").contains(r#"["k", "wide"]"#));

    let program = Program::from_hip(device, HIP)?;
    program.kernel::<(InOut<[f32; 3]>, In<u32>, usize)>("plain")?;
    program.kernel::<(InOut<f32>,)>("either").and(program.kernel::<(InOut<i32>,)>("either"))?;
    assert!(complaint::<(InOut<[f32; 4]>, In<u32>, usize)>(&program, "plain").contains("(`points`)"));
    assert!(complaint::<(InOut<[f32; 3]>, In<i32>, usize)>(&program, "plain").ends_with("write `In<u32>`"));
    assert!(complaint::<(In<f32>, Writable<f32>)>(&program, "double_up").ends_with("write `Sampled<_>`"));
    Ok(())
}

#[test]
fn bad_programs_and_launches_are_errors() {
    on_every_device(|device, stream| {
        let error = Program::from_opencl(device, "kernel void k() {\n oops; }").unwrap_err();
        assert!(matches!(&error, Error::Build { log } if log.contains(":2:") && log.contains("oops")), "{error}");
        let kernel = Program::from_opencl(device, "kernel void k() {}")?.kernel::<()>("k")?;
        // SAFETY: the kernel does nothing.
        let launch = |stream: &Stream, grid: Grid| unsafe { stream.launch(&kernel, grid, ()) };
        for grid in [Grid::groups(1, 1 << 40), Grid::covering(8, 0), Grid::items([usize::MAX; 3])] {
            assert!(matches!(launch(stream, grid), Err(Error::Refused(_))), "{grid:?}");
        }
        let elsewhere = devices().nth(2).unwrap().default_stream();
        assert!(matches!(launch(elsewhere, Grid::items(1)), Err(Error::WrongDevice { .. })));
        launch(stream, Grid::items(0))?.wait()
    });
}
