//! Finding the driver's calls by name.

use artifact::cuda_flags::VERSION;

use super::prelude::*;
use crate::entries;

/// The calls whose parameters have changed: each one's name, and from which release on it means another symbol. Latest
/// first. A symbol that is not exported is not found.
const LATER_FORMS: &[(&str, c_int, &str)] = &[
    ("cuCtxCreate", 12_050, "cuCtxCreate_v4"),
    ("cuCtxCreate", 11_040, "cuCtxCreate_v3"),
    ("cuGetProcAddress", 12_000, "cuGetProcAddress_v2"),
    ("cuGraphAddDependencies", 12_030, "cuGraphAddDependencies_v2"),
    ("cuGraphGetEdges", 12_030, "cuGraphGetEdges_v2"),
    ("cuGraphRemoveDependencies", 12_030, "cuGraphRemoveDependencies_v2"),
    ("cuMemAdvise", 12_020, "cuMemAdvise_v2"),
    ("cuMemPrefetchAsync", 12_020, "cuMemPrefetchAsync_v2"),
    ("cuStreamBeginCapture", 10_010, "cuStreamBeginCapture_v2"),
    ("cuStreamGetCtx", 12_050, "cuStreamGetCtx_v2"),
];
const PER_THREAD: u64 = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM.0 as u64;
const NEWEST: c_int = (1000 * VERSION[0] + 10 * VERSION[1]) as c_int;

/// Null if there is none.
fn find(name: &CStr, version: c_int, flags: u64) -> streams::Result<*mut c_void> {
    valid(version <= NEWEST && flags <= PER_THREAD)?;
    let name = name.to_string_lossy();
    let later = LATER_FORMS.iter().find(|&&(own, first, _)| own == name && version >= first);
    let symbol = later.map_or(&*name, |(_, _, symbol)| symbol);
    let suffixes = if flags == PER_THREAD { &["_ptsz", "_ptds", ""][..] } else { &[""] };
    Ok(suffixes.iter().find_map(|suffix| entries::driver_call(&format!("{symbol}{suffix}"))).unwrap_or_default())
}

pub fn cuGetProcAddress(name: &CStr, call: Out<*mut c_void>, version: c_int, flags: u64) -> Result {
    let found = find(name, version, flags)?;
    Ok(call.set(found).and(ensure(!found.is_null(), Error::NotFound))?)
}

pub fn cuGetProcAddress_v2(
    name: &CStr,
    call: Out<*mut c_void>,
    version: c_int,
    flags: u64,
    status: Option<Out<CUdriverProcAddressQueryResult>>,
) -> Result {
    let found = find(name, version, flags)?;
    offer(status, if found.is_null() { CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND } else { CU_GET_PROC_ADDRESS_SUCCESS })?;
    Ok(call.set(found)?)
}

type Status = Option<Out<cudaDriverEntryPointQueryResult>>;

pub fn cudaGetDriverEntryPointByVersion(
    name: &CStr,
    call: Out<*mut c_void>,
    version: u32,
    flags: u64,
    status: Status,
) -> Result {
    cuGetProcAddress_v2(name, call, version.try_into().or(Err(Error::InvalidValue))?, flags, status.map(Out::cast))
}

pub fn cudaGetDriverEntryPoint(name: &CStr, call: Out<*mut c_void>, flags: u64, status: Status) -> Result {
    cudaGetDriverEntryPointByVersion(name, call, NEWEST as u32, flags, status)
}
