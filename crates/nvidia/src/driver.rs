//! The part of CUDA's driver API that Lanewise calls, looked up at run time.
//!
//! Codes are plain integers, since a later driver may return one that no list here has. A function is safe to call if
//! it takes only numbers, references, and handles that are never destroyed.

use std::ffi::{CStr, c_char, c_void};

/// A context, stream, event, module, function, graph or node.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handle(pub(crate) usize);

#[repr(transparent)]
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub i32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const NOT_READY: Self = Self(600);
    pub const ALREADY_REGISTERED: Self = Self(712);

    /// Whether it says that a kernel has faulted, after which the context refuses all work.
    pub fn is_fatal(self) -> bool {
        matches!(self.0, 214 | 700 | 702 | 710 | 714..=719)
    }
}

#[repr(i32)]
#[derive(Clone, Copy)]
pub enum Attribute {
    Kilohertz = 13,
    Units = 16,
    HasEcc = 32,
    PciBus = 33,
    PciDevice = 34,
    MemoryKilohertz = 36,
    MemoryBusBits = 37,
    CacheBytes = 38,
    ItemsPerUnit = 39,
    PciDomain = 50,
    Major = 75,
    Minor = 76,
    SharedBytesPerUnit = 81,
    SharedBytesPerGroup = 97,
    GroupsPerUnit = 106,
}

#[repr(i32)]
pub enum FunctionAttribute {
    MaxItems = 0,
    StaticSharedBytes = 1,
    PrivateBytes = 3,
    Registers = 4,
    MaxDynamicSharedBytes = 8,
}

#[repr(i32)]
pub enum Limit {
    Stack = 0,
    Heap = 2,
}

pub const STREAM_NON_BLOCKING: u32 = 1;
pub const EVENT_UNTIMED: u32 = 2;
/// For pinned memory: every context can reach it, and kernels too.
pub const PORTABLE_AND_MAPPED: u32 = 3;
pub const ATTACH_GLOBAL: u32 = 1;
pub const POINTER_MEMORY_TYPE: i32 = 2;
pub const JIT_ERROR_LOG: i32 = 5;
pub const JIT_ERROR_LOG_BYTES: i32 = 6;

/// One side of a [`Copy2d`].
#[repr(C)]
pub struct Side {
    corner: [usize; 2],
    memory_type: u32,
    host: usize,
    address: usize,
    array: usize,
    pitch: usize,
}

impl Side {
    pub fn new(address: usize, pitch: usize) -> Self {
        const UNIFIED: u32 = 4;
        Self { corner: [0; 2], memory_type: UNIFIED, host: 0, address, array: 0, pitch }
    }
}

#[repr(C)]
pub struct Copy2d {
    pub from: Side,
    pub to: Side,
    pub row_bytes: usize,
    pub rows: usize,
}

/// Pinned memory on one device, which is not shared with other processes.
#[repr(C)]
pub struct MemoryProperties {
    kind: u32,
    handle_types: u32,
    location: [i32; 2],
    unused: [u64; 2],
}

#[repr(C)]
pub struct MemoryAccess {
    location: [i32; 2],
    flags: u32,
}

const ON_A_DEVICE: i32 = 1;

impl MemoryProperties {
    pub fn on(device: i32) -> Self {
        const PINNED: u32 = 1;
        Self { kind: PINNED, handle_types: 0, location: [ON_A_DEVICE, device], unused: [0; 2] }
    }
}

impl MemoryAccess {
    pub fn full(device: i32) -> Self {
        const READ_AND_WRITE: u32 = 3;
        Self { location: [ON_A_DEVICE, device], flags: READ_AND_WRITE }
    }
}

/// One plane of pixels in pitched memory.
#[repr(C)]
pub struct PitchedResource {
    kind: u32,
    address: u64,
    format_and_channels: [u32; 2],
    width_height_and_pitch: [u64; 3],
    unused: [u64; 12],
}

impl PitchedResource {
    pub fn new(address: u64, format_and_channels: [u32; 2], width_height_and_pitch: [u64; 3]) -> Self {
        const PITCHED: u32 = 3;
        Self { kind: PITCHED, address, format_and_channels, width_height_and_pitch, unused: [0; 12] }
    }
}

#[repr(C)]
#[derive(Default)]
pub struct TextureSampling {
    pub modes: [u32; 3],
    pub is_linear: u32,
    pub flags: u32,
    pub mipmapping: [u32; 5],
    /// Floats' bits.
    pub border: [u32; 4],
    pub unused: [u32; 12],
}

/// One launch, in the form in which a graph takes it.
#[repr(C)]
pub struct KernelNode {
    pub function: Handle,
    pub groups: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub parameters: Parameters,
    pub extra: Parameters,
}

macro_rules! driver {
    ($($name:ident = $symbol:literal: $ty:ty;)*) => {
        pub struct Driver {
            $(pub $name: $ty,)*
            /// Only from CUDA 11.7.
            pub write_word: Option<WriteWord>,
        }

        impl Driver {
            /// Fails with the name of a function that the library lacks.
            fn bind(library: *mut c_void) -> Result<Self, &'static CStr> {
                // SAFETY: the library is open and stays so, and CUDA gives each of these symbols the type beside it.
                unsafe {
                    let write_word = libc::dlsym(library, c"cuStreamWriteValue64_v2".as_ptr());
                    let write_word = std::mem::transmute::<*mut c_void, Option<WriteWord>>(write_word);
                    Ok(Self {write_word, $($name: {
                        let address = libc::dlsym(library, $symbol.as_ptr());
                        std::mem::transmute::<*mut c_void, Option<$ty>>(address).ok_or($symbol)?
                    },)*})
                }
            }
        }
    };
}

type WriteWord = unsafe extern "C" fn(Handle, usize, u64, u32) -> Status;
type Parameters = *const *const u8;

driver! {
    init = c"cuInit": extern "C" fn(u32) -> Status;
    version = c"cuDriverGetVersion": extern "C" fn(&mut u32) -> Status;
    error_text = c"cuGetErrorString": extern "C" fn(Status, &mut *const c_char) -> Status;
    device_count = c"cuDeviceGetCount": extern "C" fn(&mut i32) -> Status;
    device = c"cuDeviceGet": extern "C" fn(&mut i32, i32) -> Status;
    device_name = c"cuDeviceGetName": unsafe extern "C" fn(*mut u8, i32, i32) -> Status;
    device_uuid = c"cuDeviceGetUuid": extern "C" fn(&mut [u8; 16], i32) -> Status;
    device_memory = c"cuDeviceTotalMem_v2": extern "C" fn(&mut u64, i32) -> Status;
    device_attribute = c"cuDeviceGetAttribute": extern "C" fn(&mut u32, Attribute, i32) -> Status;

    retain_context = c"cuDevicePrimaryCtxRetain": extern "C" fn(&mut Handle, i32) -> Status;
    push_context = c"cuCtxPushCurrent_v2": extern "C" fn(Handle) -> Status;
    pop_context = c"cuCtxPopCurrent_v2": extern "C" fn(&mut Handle) -> Status;
    priority_range = c"cuCtxGetStreamPriorityRange": extern "C" fn(&mut i32, &mut i32) -> Status;
    limit = c"cuCtxGetLimit": extern "C" fn(&mut usize, Limit) -> Status;
    set_limit = c"cuCtxSetLimit": extern "C" fn(Limit, usize) -> Status;

    new_stream = c"cuStreamCreateWithPriority": extern "C" fn(&mut Handle, u32, i32) -> Status;
    destroy_stream = c"cuStreamDestroy_v2": extern "C" fn(Handle) -> Status;
    begin_capture = c"cuStreamBeginCapture_v2": extern "C" fn(Handle, u32) -> Status;
    end_capture = c"cuStreamEndCapture": extern "C" fn(Handle, &mut Handle) -> Status;
    new_graph = c"cuGraphCreate": extern "C" fn(&mut Handle, u32) -> Status;
    add_kernel_node = c"cuGraphAddKernelNode":
        unsafe extern "C" fn(&mut Handle, Handle, Option<&Handle>, usize, &KernelNode) -> Status;
    set_kernel_node = c"cuGraphExecKernelNodeSetParams": unsafe extern "C" fn(Handle, Handle, &KernelNode) -> Status;
    instantiate_graph = c"cuGraphInstantiate_v2": extern "C" fn(&mut Handle, Handle, &mut Handle, &mut u8, usize) -> Status;
    launch_graph = c"cuGraphLaunch": extern "C" fn(Handle, Handle) -> Status;
    destroy_graph = c"cuGraphDestroy": extern "C" fn(Handle) -> Status;
    destroy_executable_graph = c"cuGraphExecDestroy": extern "C" fn(Handle) -> Status;
    query_stream = c"cuStreamQuery": extern "C" fn(Handle) -> Status;
    wait_for_stream = c"cuStreamSynchronize": extern "C" fn(Handle) -> Status;
    hold_stream = c"cuStreamWaitEvent": extern "C" fn(Handle, Handle, u32) -> Status;
    new_event = c"cuEventCreate": extern "C" fn(&mut Handle, u32) -> Status;
    record_event = c"cuEventRecord": extern "C" fn(Handle, Handle) -> Status;
    query_event = c"cuEventQuery": extern "C" fn(Handle) -> Status;
    elapsed = c"cuEventElapsedTime": extern "C" fn(&mut f32, Handle, Handle) -> Status;

    memory_info = c"cuMemGetInfo_v2": extern "C" fn(&mut u64, &mut u64) -> Status;
    allocate = c"cuMemAlloc_v2": extern "C" fn(&mut usize, usize) -> Status;
    allocate_pinned = c"cuMemHostAlloc": extern "C" fn(&mut usize, usize, u32) -> Status;
    allocate_managed = c"cuMemAllocManaged": extern "C" fn(&mut usize, usize, u32) -> Status;
    free = c"cuMemFree_v2": unsafe extern "C" fn(usize) -> Status;
    free_pinned = c"cuMemFreeHost": unsafe extern "C" fn(usize) -> Status;
    pin = c"cuMemHostRegister_v2": extern "C" fn(usize, usize, u32) -> Status;
    unpin = c"cuMemHostUnregister": unsafe extern "C" fn(usize) -> Status;
    pointer_attribute = c"cuPointerGetAttributes": unsafe extern "C" fn(u32, &i32, &*mut u32, usize) -> Status;

    reserve_addresses = c"cuMemAddressReserve": extern "C" fn(&mut usize, usize, usize, usize, u64) -> Status;
    free_addresses = c"cuMemAddressFree": unsafe extern "C" fn(usize, usize) -> Status;
    create_pages = c"cuMemCreate": extern "C" fn(&mut u64, usize, &MemoryProperties, u64) -> Status;
    release_pages = c"cuMemRelease": unsafe extern "C" fn(u64) -> Status;
    map = c"cuMemMap": unsafe extern "C" fn(usize, usize, usize, u64, u64) -> Status;
    unmap = c"cuMemUnmap": unsafe extern "C" fn(usize, usize) -> Status;
    set_access = c"cuMemSetAccess": unsafe extern "C" fn(usize, usize, &MemoryAccess, usize) -> Status;

    copy = c"cuMemcpyAsync": unsafe extern "C" fn(usize, usize, usize, Handle) -> Status;
    copy_2d = c"cuMemcpy2DAsync_v2": unsafe extern "C" fn(&Copy2d, Handle) -> Status;
    fill_8 = c"cuMemsetD2D8Async": unsafe extern "C" fn(usize, usize, u8, usize, usize, Handle) -> Status;
    fill_16 = c"cuMemsetD2D16Async": unsafe extern "C" fn(usize, usize, u16, usize, usize, Handle) -> Status;
    fill_32 = c"cuMemsetD2D32Async": unsafe extern "C" fn(usize, usize, u32, usize, usize, Handle) -> Status;
    fill_row_8 = c"cuMemsetD8Async": unsafe extern "C" fn(usize, u8, usize, Handle) -> Status;
    fill_row_16 = c"cuMemsetD16Async": unsafe extern "C" fn(usize, u16, usize, Handle) -> Status;
    fill_row_32 = c"cuMemsetD32Async": unsafe extern "C" fn(usize, u32, usize, Handle) -> Status;

    new_texture = c"cuTexObjectCreate": extern "C" fn(&mut Handle, &PitchedResource, &TextureSampling, usize) -> Status;
    destroy_texture = c"cuTexObjectDestroy": unsafe extern "C" fn(Handle) -> Status;

    load = c"cuModuleLoadDataEx": unsafe extern "C" fn(&mut Handle, *const c_char, u32, *const i32, *mut usize) -> Status;
    unload = c"cuModuleUnload": unsafe extern "C" fn(Handle) -> Status;
    function = c"cuModuleGetFunction": unsafe extern "C" fn(&mut Handle, Handle, *const c_char) -> Status;
    variable = c"cuModuleGetGlobal_v2": unsafe extern "C" fn(&mut usize, &mut usize, Handle, *const c_char) -> Status;
    function_attribute = c"cuFuncGetAttribute": unsafe extern "C" fn(&mut u32, FunctionAttribute, Handle) -> Status;
    set_function_attribute = c"cuFuncSetAttribute": unsafe extern "C" fn(Handle, FunctionAttribute, u32) -> Status;
    occupancy = c"cuOccupancyMaxActiveBlocksPerMultiprocessor":
        unsafe extern "C" fn(&mut u32, Handle, u32, usize) -> Status;
    launch = c"cuLaunchKernel":
        unsafe extern "C" fn(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, Parameters, Parameters) -> Status;
    launch_cooperative = c"cuLaunchCooperativeKernel":
        unsafe extern "C" fn(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, Parameters) -> Status;
}

pub enum LoadError {
    /// With the loader's own words.
    NoLibrary(String),
    NoFunction(&'static CStr),
}

impl Driver {
    pub fn load() -> Result<Self, LoadError> {
        // SAFETY: the name is a C string. `dlerror` returns null or a C string that lasts until the next call.
        unsafe {
            let library = libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL);
            if library.is_null() {
                return Err(LoadError::NoLibrary(owned(libc::dlerror())));
            }
            if !libc::dlsym(library, c"lanewise_stands_in".as_ptr()).is_null() {
                return Err(LoadError::NoLibrary("libcuda.so.1 is Lanewise's own stand-in".into()));
            }
            Self::bind(library).map_err(LoadError::NoFunction)
        }
    }

    pub fn describe(&self, status: Status) -> String {
        let mut text = std::ptr::null();
        _ = (self.error_text)(status, &mut text);
        // SAFETY: the driver gives null or a static C string.
        format!("{} (CUDA error {})", unsafe { owned(text) }, status.0)
    }
}

/// # Safety
/// `text` must be null or a C string.
unsafe fn owned(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { text.as_ref().map(|text| CStr::from_ptr(text).to_string_lossy().into_owned()).unwrap_or_default() }
}

/// Text up to its first NUL.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
