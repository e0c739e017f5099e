//! What can go wrong, in no API's dialect.

use artifact::request::Failure;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("there is no room for {bytes} more bytes: free some memory, or ask for less")]
    OutOfMemory { bytes: usize },
    #[error("{bytes} bytes at offset {offset} do not fit in an object of {size} bytes")]
    OutOfRange { offset: usize, bytes: usize, size: usize },
    #[error("the memory at {address:#x} overlaps an allocation that is already known")]
    AlreadyKnown { address: usize },
    #[error("the buffer or kernel was not made for device `{device}`")]
    WrongDevice { device: String },
    #[error("a row of {bytes} bytes cannot be filled with a pattern of {pattern} bytes: make it a multiple")]
    UnevenFill { bytes: usize, pattern: usize },
    #[error("a work-group of {requested} items is more than the {limit} that kernel `{kernel}` allows")]
    GroupTooLarge { kernel: String, requested: u64, limit: u64 },
    #[error("kernel `{kernel}` requires work-groups of {required:?}, not {requested:?}")]
    GroupNotAsRequired { kernel: String, requested: [u32; 3], required: [u32; 3] },
    #[error("work-groups of {local:?} do not divide the grid of {global:?}, as kernel `{kernel}` needs")]
    UnevenGroups { kernel: String, global: [u64; 3], local: [u32; 3] },
    #[error("a grid of {global:?} at offset {offset:?} has more items than can be numbered")]
    GridTooLarge { global: [u64; 3], offset: [u64; 3] },
    #[error("a cooperative launch of {requested} groups is more than the {limit} that can run at once")]
    TooManyResidentGroups { requested: u64, limit: u64 },
    #[error("kernel `{kernel}` needs {requested} bytes of local memory, and the device has {limit}")]
    LocalMemoryTooLarge { kernel: String, requested: u64, limit: u64 },
    #[error("kernel `{kernel}` takes {expected} bytes of arguments, not {given}")]
    WrongArguments { kernel: String, given: usize, expected: usize },
    #[error("step {step} does not exist in this recording")]
    NoSuchStep { step: usize },
    #[error("the steps of the recording wait for each other in a circle: remove one of the dependencies")]
    Cycle,
    #[error(transparent)]
    Build(#[from] Failure),
    #[error("{file}:{line}: {function}: assertion `{condition}` failed in kernel `{kernel}`")]
    Assertion { kernel: Box<str>, condition: Box<str>, file: Box<str>, line: u32, function: Box<str> },
    #[error("kernel `{kernel}` stopped at a trap")]
    Trap { kernel: String },
    #[error("a kernel faulted on `{device}`, which can run nothing more in this process: {reason}")]
    DeviceLost { device: Box<str>, reason: Box<str> },
    #[error("the program gave the event the error status {code}")]
    Cancelled { code: i32 },
    #[error("the command did not run, because one that it waits for failed")]
    DependencyFailed,
    #[error("Lanewise was already running when this process forked: fork before the first build or command, or exec")]
    Forked,
    #[error("could not {action}: {reason}")]
    System { action: &'static str, reason: String },
}

impl Error {
    pub fn system(action: &'static str, reason: impl ToString) -> Self {
        Self::System { action, reason: reason.to_string() }
    }
}
