//! Facts about the host, found without reading `/proc/cpuinfo`, which takes milliseconds on a large machine.

use std::arch::x86_64::__cpuid;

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

pub fn memory_bytes() -> u64 {
    system_figure(libc::_SC_PHYS_PAGES) * system_figure(libc::_SC_PAGESIZE)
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

/// The CPUs that the process's cgroup allows, however the process is bound. Asking for all of them is how to find out.
pub fn node_cpus() -> usize {
    let Some(own) = Affinity::of_this_thread() else { return usize::MAX };
    // SAFETY: a CPU set is plain bits.
    let all =
        Affinity(unsafe { std::mem::transmute::<[u8; _], libc::cpu_set_t>([u8::MAX; size_of::<libc::cpu_set_t>()]) });
    all.apply_to_this_thread();
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    own.apply_to_this_thread();
    cpus
}

/// The CPUs that a thread may run on.
pub struct Affinity(libc::cpu_set_t);

impl Affinity {
    pub fn of_this_thread() -> Option<Self> {
        // SAFETY: a CPU set is plain bits, and the call is told its size.
        unsafe {
            let mut set = std::mem::zeroed();
            (libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut set) == 0).then_some(Self(set))
        }
    }

    pub fn apply_to_this_thread(&self) {
        // SAFETY: the call is told the set's size. If it fails, the thread keeps the affinity that it inherited.
        unsafe { libc::sched_setaffinity(0, size_of::<libc::cpu_set_t>(), &self.0) };
    }
}
