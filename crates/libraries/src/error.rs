//! What can go wrong, and each library's status for it.

use std::cell::Cell;
use std::ffi::c_char;

use crate::sys::*;

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug)]
pub enum Error {
    BadHandle,
    BadValue,
    BadType,
    BadSize,
    Unsupported,
    Failed,
    /// Only the sparse library has this.
    ZeroPivot,
}

pub fn valid(condition: bool) -> Result {
    condition.then_some(()).ok_or(Error::BadValue)
}

pub struct Library {
    /// How the names of its calls start.
    pub prefix: &'static str,
    /// NVIDIA's file, and the versions of it whose interface ours has.
    pub file: &'static str,
    pub versions: &'static [u32],
    /// In the order of [`Error`].
    statuses: &'static [u32],
}

const BLAS_STATUSES: &[u32] = &[
    CUBLAS_STATUS_NOT_INITIALIZED,
    CUBLAS_STATUS_INVALID_VALUE,
    CUBLAS_STATUS_NOT_SUPPORTED,
    CUBLAS_STATUS_INVALID_VALUE,
    CUBLAS_STATUS_NOT_SUPPORTED,
    CUBLAS_STATUS_EXECUTION_FAILED,
];
pub static CUBLAS: Library =
    Library { prefix: "cublas", file: "libcublas.so", versions: &[12, 13], statuses: BLAS_STATUSES };
pub static CUBLASLT: Library =
    Library { prefix: "cublasLt", file: "libcublasLt.so", versions: &[12, 13], statuses: BLAS_STATUSES };
pub static CUFFT: Library = Library {
    prefix: "cufft",
    file: "libcufft.so",
    versions: &[11, 12],
    statuses: &[
        CUFFT_INVALID_PLAN,
        CUFFT_INVALID_VALUE,
        CUFFT_INVALID_TYPE,
        CUFFT_INVALID_SIZE,
        CUFFT_NOT_SUPPORTED,
        CUFFT_EXEC_FAILED,
    ],
};
pub static CURAND: Library = Library {
    prefix: "curand",
    file: "libcurand.so",
    versions: &[10],
    statuses: &[
        CURAND_STATUS_NOT_INITIALIZED,
        CURAND_STATUS_OUT_OF_RANGE,
        CURAND_STATUS_TYPE_ERROR,
        CURAND_STATUS_LENGTH_NOT_MULTIPLE,
        CURAND_STATUS_INITIALIZATION_FAILED,
        CURAND_STATUS_LAUNCH_FAILURE,
    ],
};
pub static CUSPARSE: Library = Library {
    prefix: "cusparse",
    file: "libcusparse.so",
    versions: &[12],
    statuses: &[
        CUSPARSE_STATUS_NOT_INITIALIZED,
        CUSPARSE_STATUS_INVALID_VALUE,
        CUSPARSE_STATUS_NOT_SUPPORTED,
        CUSPARSE_STATUS_INVALID_VALUE,
        CUSPARSE_STATUS_NOT_SUPPORTED,
        CUSPARSE_STATUS_EXECUTION_FAILED,
        CUSPARSE_STATUS_ZERO_PIVOT,
    ],
};
pub static CUSOLVERDN: Library = Library {
    prefix: "cusolverDn",
    file: "libcusolver.so",
    versions: &[11, 12],
    statuses: &[
        CUSOLVER_STATUS_NOT_INITIALIZED,
        CUSOLVER_STATUS_INVALID_VALUE,
        CUSOLVER_STATUS_NOT_SUPPORTED,
        CUSOLVER_STATUS_INVALID_VALUE,
        CUSOLVER_STATUS_NOT_SUPPORTED,
        CUSOLVER_STATUS_EXECUTION_FAILED,
    ],
};

thread_local! {
    /// The call in progress, whose name its routines take.
    pub static CALL: Cell<&'static str> = const { Cell::new("") };
}

/// Runs one call, and lets no panic out.
pub fn enter(library: &Library, name: &'static str, call: impl FnOnce() -> Result<u32>) -> u32 {
    CALL.set(name);
    let result = capi::run_standard(call).unwrap_or(Err(Error::Failed));
    result.unwrap_or_else(|error| library.statuses[error as usize])
}

pub fn status_name(prefix: &str, status: u32) -> *const c_char {
    let found =
        STATUS_NAMES.iter().find(|(code, name)| *code == status && name.to_bytes().starts_with(prefix.as_bytes()));
    found.map_or(c"unknown status", |(_, name)| name).as_ptr()
}
