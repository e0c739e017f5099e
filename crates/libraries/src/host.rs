//! The calls of liblanewise on which the libraries rest. They are looked up in it alone, since a process may hold NVIDIA's
//! runtime too.

use std::sync::LazyLock;

use capi::routine::{Routine, StreamFacts, VendorCall};
use libloading::Library;

use crate::error::{Error, Result};

/// A `cudaStream_t`.
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct Stream(pub usize);

const INVALID_VALUE: u32 = 1;
const CAPTURE_UNSUPPORTED: u32 = 900;
pub const COPY_BY_ADDRESS: u32 = 4;

macro_rules! calls {
    ($($name:ident: $type:ty;)*) => {
        pub struct Calls { $(pub $name: $type,)* }

        fn load() -> std::result::Result<Calls, libloading::Error> {
            // SAFETY: the library is ours, is never unloaded, and has these calls with these types.
            unsafe {
                let library = Library::new("liblanewise.so")?;
                Ok(Calls { $($name: *library.get(stringify!($name).as_bytes())?,)* })
            }
        }
    };
}

calls! {
    lanewise_enqueue_routine: unsafe extern "C" fn(Stream, &Routine) -> u32;
    lanewise_describe_stream: extern "C" fn(Stream, &mut StreamFacts) -> u32;
    lanewise_lend_gpu: unsafe extern "C" fn(Stream, &VendorCall) -> u32;
    cudaStreamSynchronize: extern "C" fn(Stream) -> u32;
    cudaMemcpy2DAsync: unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, u32, Stream) -> u32;
    hipGetDevice: extern "C" fn(&mut i32) -> u32;
}

pub fn calls() -> Result<&'static Calls> {
    static CALLS: LazyLock<Option<Calls>> =
        LazyLock::new(|| load().map_err(|error| eprintln!("lanewise: {error}")).ok());
    CALLS.as_ref().ok_or(Error::BadHandle)
}

pub fn outcome(status: u32) -> Result {
    match status {
        0 => Ok(()),
        INVALID_VALUE => Err(Error::BadValue),
        CAPTURE_UNSUPPORTED => Err(Error::Unsupported),
        _ => Err(Error::Failed),
    }
}

/// The first call of a process decides whose variables hide devices, and it may be a library's.
pub fn start_as_hip() {
    _ = calls().map(|calls| (calls.hipGetDevice)(&mut 0));
}

impl Stream {
    pub fn facts(self) -> Result<StreamFacts> {
        let mut facts = StreamFacts::default();
        outcome((calls()?.lanewise_describe_stream)(self, &mut facts)).map(|()| facts)
    }

    pub fn synchronize(self) -> Result {
        outcome((calls()?.cudaStreamSynchronize)(self))
    }
}
