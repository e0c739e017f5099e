//! Images and samplers.

use std::ptr::{null, null_mut};

use opencl_sys::*;

use crate::rig::{Rig, set};

fn description(kind: cl_mem_object_type, [width, height, depth]: [usize; 3]) -> cl_image_desc {
    // SAFETY: zero is a value of every field.
    let zero = unsafe { std::mem::zeroed() };
    let (image_width, image_height, image_depth, image_array_size) = (width, height, depth, depth);
    cl_image_desc { image_type: kind, image_width, image_height, image_depth, image_array_size, ..zero }
}

impl Rig {
    fn image(&self, [order, data_type]: [u32; 2], description: cl_image_desc, pixels: &[u8]) -> Result<cl_mem, cl_int> {
        let format = cl_image_format { image_channel_order: order, image_channel_data_type: data_type };
        let (flags, host) = if pixels.is_empty() { (0, null()) } else { (CL_MEM_COPY_HOST_PTR, pixels.as_ptr()) };
        create!(clCreateImage(self.context, flags, &format, &description, host.cast_mut().cast()))
    }

    fn pixels(&self, image: cl_mem, region: [usize; 3], bytes: usize) -> Vec<u8> {
        let mut pixels = vec![0u8; bytes];
        let (origin, region, host) = ([0; 3].as_ptr(), region.as_ptr(), pixels.as_mut_ptr().cast());
        assert_eq!(cl!(clEnqueueReadImage(self.queue, image, 1, origin, region, 0, 0, host, 0, null(), null_mut())), 0);
        pixels
    }

    fn floats(&self, kernel: cl_kernel, count: usize) -> Vec<f32> {
        let out = self.buffer(0, &vec![0; 4 * count]);
        assert_eq!([set(kernel, 0, &out), self.launch(kernel, count, None)], [CL_SUCCESS; 2]);
        self.read(out, 4 * count).unwrap().as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect()
    }
}

#[test]
fn samplers_address_and_filter() {
    let rig = Rig::new();
    let row = [10.0f32, 20.0, 30.0, 40.0].map(f32::to_ne_bytes).concat();
    let image = rig.image([CL_R, CL_FLOAT], description(CL_MEM_OBJECT_IMAGE2D, [4, 1, 0]), &row).unwrap();
    let kernel = rig.kernel(
        "kernel void k(global float *out, read_only image2d_t image, sampler_t sampler, float shift) {
            int i = get_global_id(0);
            out[i] = read_imagef(image, sampler, (float2)((i - 2 + shift) / get_image_width(image), 0.5f)).x;
        }",
    );
    for (addressing, filter, shift, expected) in [
        (CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 0.5f32, [0, 0, 10, 20, 30, 40, 0, 0]),
        (CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 0.5, [10, 10, 10, 20, 30, 40, 40, 40]),
        (CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 0.5, [30, 40, 10, 20, 30, 40, 10, 20]),
        (CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 0.5, [20, 10, 10, 20, 30, 40, 40, 30]),
        (CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, 0.0, [0, 0, 5, 15, 25, 35, 20, 0]),
        (CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, 0.0, [25, 35, 25, 15, 25, 35, 25, 15]),
    ] {
        let sampler = create!(clCreateSampler(rig.context, CL_TRUE, addressing, filter)).unwrap();
        assert_eq!([set(kernel, 1, &image), set(kernel, 2, &sampler), set(kernel, 3, &shift)], [CL_SUCCESS; 3]);
        assert_eq!(rig.floats(kernel, 8), expected.map(|it: u8| f32::from(it)), "{addressing:#x} {filter:#x}");
    }
}

/// The default device is a GPU where there is one, whose texture units then do this.
#[test]
fn bilinear_filtering_of_bytes_keeps_the_channels_order() {
    let rig = Rig::on_first(CL_DEVICE_TYPE_DEFAULT);
    let pixels: Vec<u8> = (0..16 * 16).flat_map(|at| [0, 7, at % 16 * 10 + at / 16, 255].map(|it| it as u8)).collect();
    let image = rig.image([CL_BGRA, CL_UNORM_INT8], description(CL_MEM_OBJECT_IMAGE2D, [16, 16, 0]), &pixels).unwrap();
    let kernel = rig.kernel(
        "kernel void k(global float *out, read_only image2d_t image, sampler_t sampler) {
            int i = get_global_id(0);
            out[i] = rint(255 * read_imagef(image, sampler, (float2)(i - 2, 2.5f) / 16).x);
        }",
    );
    for (addressing, expected) in [
        (CL_ADDRESS_CLAMP_TO_EDGE, [2.0, 2.0, 2.0, 7.0, 17.0]),
        (CL_ADDRESS_MIRRORED_REPEAT, [17.0, 7.0, 2.0, 7.0, 17.0]),
    ] {
        let sampler = create!(clCreateSampler(rig.context, CL_TRUE, addressing, CL_FILTER_LINEAR)).unwrap();
        assert_eq!([set(kernel, 1, &image), set(kernel, 2, &sampler)], [CL_SUCCESS; 2]);
        assert_eq!(rig.floats(kernel, 5), expected);
    }
}

/// For each format that holds floats: a kernel writes what a fill does, and writes back what it reads.
#[test]
fn kernels_and_fills_agree_on_every_format() {
    let rig = Rig::new();
    let kernel = rig.kernel(
        "constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void k(read_only image2d_t filled, write_only image2d_t out, float4 colour) {
            int x = get_global_id(0);
            write_imagef(out, (int2)(x, 0), x ? read_imagef(filled, nearest, (int2)(x, 0)) : colour);
        }",
    );
    let (kind, mut formats, mut count) = (CL_MEM_OBJECT_IMAGE2D, [[0u32; 2]; 256], 0);
    assert_eq!(cl!(clGetSupportedImageFormats(rig.context, 0, kind, 256, formats.as_mut_ptr().cast(), &mut count)), 0);
    assert!(count > 60);
    let holds_floats = |[_, data_type]: &&[u32; 2]| !(CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(data_type);
    for &format in formats[..count as usize].iter().filter(holds_floats) {
        let [filled, out] = [(); 2].map(|()| rig.image(format, description(kind, [3, 1, 0]), &[]).unwrap());
        let (colour, origin, region) = ([0.3f32, -0.6, 7.0, 0.5], [0; 3].as_ptr(), [3, 1, 1]);
        let (given, size) = (colour.as_ptr().cast(), region.as_ptr());
        assert_eq!(cl!(clEnqueueFillImage(rig.queue, filled, given, origin, size, 0, null(), null_mut())), 0);
        assert_eq!([set(kernel, 0, &filled), set(kernel, 1, &out), set(kernel, 2, &colour)], [CL_SUCCESS; 3]);
        assert_eq!(rig.launch(kernel, 3, None), CL_SUCCESS);
        assert_eq!(rig.pixels(out, region, 48), rig.pixels(filled, region, 48), "{format:x?}");
    }
}

#[test]
fn an_image_shares_its_buffer_and_keeps_its_pitch() {
    let rig = Rig::new();
    let buffer = rig.buffer(0, &[1, 2, 0, 3, 4, 0]);
    let plane = cl_image_desc { buffer, image_row_pitch: 3, ..description(CL_MEM_OBJECT_IMAGE2D, [2, 2, 0]) };
    let image = rig.image([CL_R, CL_UNSIGNED_INT8], plane, &[]).unwrap();
    assert_eq!(rig.pixels(image, [2, 2, 1], 4), [1, 2, 3, 4]);
    let kernel = rig.kernel(
        "kernel void k(write_only image2d_t image) { write_imageui(image, (int2)(1, get_global_id(0)), 999); }",
    );
    // The third item writes outside the image.
    assert_eq!([set(kernel, 0, &image), rig.launch(kernel, 3, None)], [CL_SUCCESS; 2]);
    assert_eq!(rig.read(buffer, 6).unwrap(), [1, 255, 0, 3, 255, 0]);

    assert_eq!(
        rig.image([CL_RG, CL_FLOAT], cl_image_desc { image_row_pitch: 0, ..plane }, &[]),
        Err(CL_INVALID_IMAGE_SIZE)
    );
    assert_eq!((rig.read(image, 1), set(kernel, 0, &buffer)), (Err(CL_INVALID_MEM_OBJECT), CL_INVALID_MEM_OBJECT));
}

#[test]
fn layers_of_lines_copy_to_rows() {
    let (rig, format) = (Rig::new(), [CL_R, CL_UNORM_INT8]);
    let lines = rig.image(format, description(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 0, 3]), &[1, 2, 3, 4, 5, 6]).unwrap();
    let plane = rig.image(format, description(CL_MEM_OBJECT_IMAGE2D, [3, 2, 0]), &[0; 6]).unwrap();
    let copy = |[from, to, region]: [[usize; 3]; 3]| {
        cl!(clEnqueueCopyImage(
            rig.queue,
            lines,
            plane,
            from.as_ptr(),
            to.as_ptr(),
            region.as_ptr(),
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!(copy([[0, 1, 0], [1, 0, 0], [2, 2, 1]]), CL_SUCCESS);
    assert_eq!(copy([[0, 2, 0], [1, 0, 0], [2, 2, 1]]), CL_INVALID_VALUE);
    assert_eq!(rig.pixels(plane, [3, 2, 1], 6), [0, 3, 4, 0, 5, 6]);
}
