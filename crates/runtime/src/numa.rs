//! NUMA nodes. The pool's slots, and each large block of host memory, are dealt to the nodes in order and in proportion to
//! their CPUs. A slot gets the same part of every grid, so the part of an array that it works on lies on its own node.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use libc::{MPOL_DEFAULT, MPOL_PREFERRED, SYS_get_mempolicy, SYS_mbind, c_int};

use crate::affinity::Affinity;

/// A set of nodes, as the system's calls take it.
type Mask = [u64; 16];
const MASK_BITS: usize = 8 * size_of::<Mask>();

pub struct Node {
    number: usize,
    pub cpus: Affinity,
    pub slots: Range<usize>,
}

/// The numbers in a list such as `0-3,8`.
fn listed(file: &Path) -> Vec<usize> {
    let run = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    };
    std::fs::read_to_string(file).unwrap_or_default().trim().split(',').filter_map(run).flatten().collect()
}

/// Those of the nodes that `folder` describes which have CPUs among `allowed`, if there are several.
fn find(folder: &Path, allowed: Affinity) -> Vec<Node> {
    let (numbers, mut nodes) = (listed(&folder.join("has_cpu")), Vec::<Node>::new());
    for &number in numbers.iter().filter(|&&number| numbers.len() > 1 && number < MASK_BITS - 1) {
        let own = listed(&folder.join(format!("node{number}/cpulist")));
        let first = nodes.last().map_or(0, |node| node.slots.end);
        let cpus = allowed.narrowed(|cpu| own.contains(&cpu));
        nodes.extend(cpus.map(|cpus| Node { number, cpus, slots: first..first + cpus.count() }));
    }
    if nodes.len() > 1 { nodes } else { Vec::new() }
}

static NODES: OnceLock<Vec<Node>> = OnceLock::new();

/// The nodes that the process's pool of so many slots spans. There are none if it spans one, or shares its CPUs by a quota
/// or a cap on its threads: the system then knows better where it should run.
pub fn adopt(slots: usize) -> &'static [Node] {
    let Some(cpus) = Affinity::of_process().filter(|cpus| cpus.count() == slots) else { return &[] };
    NODES.get_or_init(|| find(Path::new("/sys/devices/system/node"), cpus))
}

pub(crate) fn adopted() -> &'static [Node] {
    NODES.get().map_or(&[], |nodes| nodes)
}

pub fn of_slot(nodes: &[Node], slot: usize) -> Option<&Node> {
    nodes.iter().find(|node| node.slots.contains(&slot))
}

/// Deals the pages of this size in a range of fresh memory to the nodes, unless the thread has a memory policy of its own,
/// as under `numactl`. A node that is full passes its pages on.
pub(crate) fn place(nodes: &[Node], memory: Range<usize>, page: usize) {
    let Some(slots) = nodes.last().map(|last| last.slots.end) else { return };
    let mut policy: c_int = -1;
    // SAFETY: with no mask and no flags, it writes only the policy.
    unsafe { libc::syscall(SYS_get_mempolicy, &mut policy, 0usize, 0usize, 0usize, 0usize) };
    let edge = |slot: usize| memory.start + (memory.len().div_ceil(page) * slot + slots / 2) / slots * page;
    for node in nodes.iter().filter(|_| policy == MPOL_DEFAULT) {
        let (mut mask, [start, end]) = (Mask::default(), [node.slots.start, node.slots.end].map(edge));
        mask[node.number / 64] = 1 << (node.number % 64);
        // SAFETY: a policy changes no contents, and the mask has that many bits.
        unsafe { libc::syscall(SYS_mbind, start, end - start, MPOL_PREFERRED, &mask, MASK_BITS, 0usize) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Mapping, PAGE_BYTES};

    fn nodes_of(lists: &[(usize, &str)], allowed: impl IntoIterator<Item = usize>) -> Vec<Node> {
        let (folder, mut cpus) = (tempfile::tempdir().unwrap(), Affinity::none());
        for (number, list) in lists {
            std::fs::create_dir(folder.path().join(format!("node{number}"))).unwrap();
            std::fs::write(folder.path().join(format!("node{number}/cpulist")), format!("{list}\n")).unwrap();
        }
        let numbers: Vec<_> = lists.iter().map(|(number, _)| number.to_string()).collect();
        std::fs::write(folder.path().join("has_cpu"), numbers.join(",")).unwrap();
        cpus.extend(allowed);
        find(folder.path(), cpus)
    }

    #[test]
    fn nodes_get_a_slot_for_each_cpu_that_the_process_has_there() {
        let lists = [(0, "0-3,8-11"), (2, "4-7,12"), (3, "13-15")];
        let nodes = nodes_of(&lists, 2..13);
        assert_eq!(nodes.iter().map(|it| (it.number, it.slots.clone())).collect::<Vec<_>>(), [(0, 0..6), (2, 6..11)]);
        assert!(nodes[1].cpus.cpus().eq([4, 5, 6, 7, 12]));
        assert!(nodes_of(&lists, 0..4).is_empty() && nodes_of(&[], 0..4).is_empty());
    }

    #[test]
    fn each_node_gets_its_part_of_a_block() {
        const OF_ADDRESS: usize = 2;
        let policy_at = |address: usize| {
            let mut policy: c_int = -1;
            // SAFETY: with no mask, it writes only the policy.
            unsafe { libc::syscall(SYS_get_mempolicy, &mut policy, 0usize, 0usize, address, OF_ADDRESS) };
            policy
        };
        let memory = Mapping::new(8 * PAGE_BYTES).unwrap();
        if policy_at(memory.address()) != MPOL_DEFAULT {
            return eprintln!("skipped: this system has no memory policies");
        }
        // No machine has the second, so its part keeps the default.
        let nodes = nodes_of(&[(0, "0-2"), (1000, "3")], 0..4);
        place(&nodes, memory.address()..memory.address() + 8 * PAGE_BYTES - 9, PAGE_BYTES);
        let preferring = (0..8).filter(|page| policy_at(memory.address() + page * PAGE_BYTES) == MPOL_PREFERRED);
        assert!(preferring.eq(0..6));
    }
}
