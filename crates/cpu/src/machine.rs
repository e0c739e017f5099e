//! Facts about the host, found without reading `/proc/cpuinfo`, which takes milliseconds on a large machine.

use std::arch::x86_64::__cpuid;

pub use runtime::affinity::{Affinity, MOST_CPUS, THIS_THREAD, Thread};
use runtime::{affinity, cgroup};

pub fn processor_name() -> String {
    let leaves = (0x8000_0002..=0x8000_0004).map(__cpuid);
    let bytes: Vec<_> =
        leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]).flat_map(u32::to_le_bytes).collect();
    String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned()
}

/// The maker's name and PCI id.
pub fn vendor() -> (String, u32) {
    let leaf = __cpuid(0);
    let name =
        String::from_utf8_lossy([leaf.ebx, leaf.edx, leaf.ecx].map(u32::to_le_bytes).as_flattened()).into_owned();
    let id = match name.as_str() {
        "GenuineIntel" => 0x8086,
        "AuthenticAMD" => 0x1022,
        _ => 0,
    };
    (name, id)
}

fn system_figure(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0)
}

/// The machine's memory, or as much of it as the process's cgroup allows.
pub fn memory_bytes() -> u64 {
    let installed = system_figure(libc::_SC_PHYS_PAGES) * system_figure(libc::_SC_PAGESIZE);
    installed.min(cgroup::Limits::get().memory_bytes.unwrap_or(installed))
}

pub fn cache_bytes() -> u64 {
    system_figure(libc::_SC_LEVEL3_CACHE_SIZE).max(system_figure(libc::_SC_LEVEL2_CACHE_SIZE))
}

pub fn megahertz() -> Option<u32> {
    let processors = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, figure) = processors.lines().find(|line| line.starts_with("cpu MHz"))?.split_once(':')?;
    Some(figure.trim().parse::<f64>().ok()? as u32)
}

/// A clock for estimates alone: a third of the cost of the system's, and within a factor of two of its rate.
pub fn rough_nanos() -> u64 {
    const TICKS_PER_NANO: u64 = 3;
    // SAFETY: every x86-64 processor has the counter.
    unsafe { std::arch::x86_64::_rdtsc() / TICKS_PER_NANO }
}

/// The CPUs that the process's cgroup allows, however the process is bound.
pub fn node_cpus() -> usize {
    affinity::within_quota(Affinity::of_node()).get()
}

/// The CPU that this thread is on. [`MOST_CPUS`] or more if that is unknown.
pub fn this_cpu() -> usize {
    // SAFETY: `sched_getcpu` has no preconditions.
    unsafe { libc::sched_getcpu() as usize }
}
