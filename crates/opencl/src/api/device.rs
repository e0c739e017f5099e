//! Listing and describing devices.

use artifact::spirv::NEWEST_MINOR;
use artifact::{MAX_GROUP_SIZE, SUB_GROUP_SIZE};
use opencl_sys::*;
use runtime::DeviceKind;

use super::platform::{RELEASE, extension_names, extension_versions, version_text};
use super::{image, partition};
use crate::error::{ClResult, ensure, unknown_query};
use crate::features::{self, LANGUAGE_VERSIONS, OPENCL, SPIRV_CAPABILITIES, SPIRV_EXTENSIONS, has, version};
use crate::ffi::{Answer, Id, Named, Out};
use crate::objects::{Device, Platform};

/// The size of the widest type, `long16`.
pub const BASE_ALIGNMENT: usize = 128;

pub unsafe fn get_ids(
    platform: Id<Platform>,
    kinds: cl_device_type,
    room: cl_uint,
    devices: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> ClResult {
    Platform::check(platform)?;
    super::check_listing(room, devices, count)?;
    let found = Device::of_type(kinds).inspect_err(|_| count.write(0))?;
    // SAFETY: the program says how much room there is.
    unsafe { devices.write_all(room as usize, found.iter().map(|device| device.handle())) };
    count.write(found.len() as cl_uint);
    Ok(())
}

pub fn host_timer(device: Id<Device>, host: Out<cl_ulong>) -> ClResult {
    device_and_host_timer(device, host, host)
}

pub fn device_and_host_timer(device: Id<Device>, on_device: Out<cl_ulong>, host: Out<cl_ulong>) -> ClResult {
    device.get()?;
    ensure(!on_device.is_null() && !host.is_null(), CL_INVALID_VALUE, "there is nowhere to put the time")?;
    let time = runtime::now();
    on_device.write(time);
    host.write(time);
    Ok(())
}

fn atomic_capabilities() -> cl_device_atomic_capabilities {
    let optional = [
        ("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        ("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        ("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        ("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    let always = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    optional.iter().filter(|(feature, _)| has(feature)).fold(always, |all, (_, bit)| all | bit)
}

/// The same for the same description in every process.
fn uuid(description: &str) -> Answer {
    Answer::bytes(&blake3::hash(description.as_bytes()).as_bytes()[..CL_UUID_SIZE_KHR])
}

pub fn info(device: Id<Device>, name: cl_device_info) -> ClResult<Answer> {
    const IEEE: cl_device_fp_config =
        CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
    let device = device.get()?;
    let (core, info) = (device.core, device.core.info());
    let if_has = |feature: &str, value: u64| if has(feature) { value } else { 0 };
    let width = |bytes: u32| (info.vector_bytes / bytes).clamp(1, 16);
    Ok(match name {
        CL_DEVICE_TYPE => device.kind().into(),
        CL_DEVICE_NAME => info.name.as_str().into(),
        CL_DEVICE_VENDOR => info.vendor.as_str().into(),
        CL_DEVICE_VENDOR_ID => info.vendor_id.into(),
        CL_DEVICE_PLATFORM => Platform::get().handle().into(),
        CL_DEVICE_PROFILE => "FULL_PROFILE".into(),
        CL_DRIVER_VERSION => RELEASE.into(),
        CL_DEVICE_VERSION => version_text().into(),
        CL_DEVICE_NUMERIC_VERSION => version(OPENCL.0, OPENCL.1).into(),
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 Lanewise".into(),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => version(1, 2).into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Answer::list(LANGUAGE_VERSIONS.map(|it| Named("OpenCL C", it))),
        CL_DEVICE_OPENCL_C_FEATURES => Answer::list(features::language_features().map(|it| Named(it, version(3, 0)))),
        CL_DEVICE_EXTENSIONS => extension_names(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => extension_versions(),
        // The form that the specification sets for a driver that Khronos has not certified.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => true.into(),

        CL_DEVICE_MAX_COMPUTE_UNITS => info.compute_units.into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => core.megahertz().into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Answer::list([MAX_GROUP_SIZE as usize; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => (MAX_GROUP_SIZE as usize).into(),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (SUB_GROUP_SIZE as usize).into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => (MAX_GROUP_SIZE / SUB_GROUP_SIZE).into(),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => has("cl_khr_subgroups").into(),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => has("__opencl_c_work_group_collective_functions").into(),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => has("__opencl_c_generic_address_space").into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => super::queue::FLAGS.into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),

        // Vectors are made across work-items, so scalar code is what the compiler prefers.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => 1u32.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => u32::from(has("cl_khr_fp16")).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => width(1).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => width(2).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => width(4).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => width(8).into(),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => (width(4) * u32::from(has("cl_khr_fp16"))).into(),
        CL_DEVICE_SINGLE_FP_CONFIG => (IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into(),
        CL_DEVICE_DOUBLE_FP_CONFIG => IEEE.into(),
        CL_DEVICE_HALF_FP_CONFIG => if_has("cl_khr_fp16", CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST).into(),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => (CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
            | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR)
            .into(),
        // None of the six forms is faster than the same arithmetic written out.
        opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            Answer::list([false; 6])
        }

        CL_DEVICE_ADDRESS_BITS => usize::BITS.into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => info.memory_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => info.max_allocation_bytes.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => (!info.has_own_memory).into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => core.gpu_facts().is_some_and(|facts| facts.has_ecc).into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * BASE_ALIGNMENT as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (BASE_ALIGNMENT as u32).into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => info.cache_line_bytes.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => core.cache_bytes().into(),
        CL_DEVICE_LOCAL_MEM_TYPE => if info.kind == DeviceKind::Cpu { CL_GLOBAL } else { CL_LOCAL }.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => info.local_bytes.into(),
        // These four are not enforced: they are sizes that programs can count on.
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => (4u64 << 20).into(),
        CL_DEVICE_MAX_CONSTANT_ARGS => 64u32.into(),
        // Under older drivers a GPU has 4 KiB for a kernel's parameters and the launch together.
        CL_DEVICE_MAX_PARAMETER_SIZE => if info.kind == DeviceKind::Cpu { 4096usize } else { 3840 }.into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => (1usize << 20).into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            (if_has("__opencl_c_program_scope_global_variables", 4 << 20) as usize).into()
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomic_capabilities().into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            (atomic_capabilities() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into()
        }
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),

        CL_DEVICE_UUID => match core.gpu_facts() {
            Some(facts) => Answer::bytes(&facts.uuid),
            None => uuid(&format!("{} {}", info.index, info.name)),
        },
        CL_DRIVER_UUID => uuid(&version_text()),
        CL_DEVICE_LUID => Answer::bytes(&[0; CL_LUID_SIZE_KHR]),
        CL_DEVICE_LUID_VALID | CL_DEVICE_PIPE_SUPPORT => false.into(),

        CL_DEVICE_REFERENCE_COUNT => device.reference_count().into(),
        CL_DEVICE_PARENT_DEVICE => device.partition.as_ref().map_or(Answer::NO_HANDLE, |it| it.parent.handle()).into(),
        CL_DEVICE_PARTITION_TYPE => Answer::list(device.partition.iter().flat_map(|it| it.properties.clone())),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => partition::max_parts(device).into(),
        CL_DEVICE_PARTITION_PROPERTIES if partition::max_parts(device) == 0 => 0isize.into(),
        CL_DEVICE_PARTITION_PROPERTIES => Answer::list([CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS]),

        CL_DEVICE_IL_VERSION => {
            (0..=NEWEST_MINOR).map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" ").into()
        }
        CL_DEVICE_ILS_WITH_VERSION => Answer::list((0..=NEWEST_MINOR).map(|minor| Named("SPIR-V", version(1, minor)))),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => (c"OpenCL.std".as_ptr() as usize).into(),
        CL_DEVICE_SPIRV_EXTENSIONS => Answer::list(SPIRV_EXTENSIONS.iter().map(|name| name.as_ptr() as usize)),
        CL_DEVICE_SPIRV_CAPABILITIES => Answer::list(SPIRV_CAPABILITIES.iter().map(|&it| it as u32)),

        CL_DEVICE_IMAGE_SUPPORT => true.into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => image::MAX_SIDE.into(),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => image::MAX_DEPTH.into(),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => image::MAX_BUFFER_PIXELS.into(),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 1u32.into(),
        // Images and samplers are arguments like any others, so these are not enforced either.
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            128u32.into()
        }
        CL_DEVICE_MAX_SAMPLERS => 32u32.into(),

        CL_DEVICE_SVM_CAPABILITIES => if features::has_svm(core) { super::svm::CAPABILITIES } else { 0 }.into(),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR.into(),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => super::queue::FLAGS.into(),

        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Answer::default(),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_NODE_MASK
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS => 0u32.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => 0u64.into(),
        _ => return unknown_query(name),
    })
}
