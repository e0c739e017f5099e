//! Sharing a node between the ranks of an MPI job.
//!
//! Ranks may each be bound to cores of their own, bound in groups to a socket, or not bound. One rule serves all three,
//! with no talk between them: a rank takes its share of the node's CPUs, or those that it is bound to if they are fewer.

use std::num::NonZero;

/// What each launcher calls a rank's number on its node, and the count of ranks there.
const LAUNCHERS: [(&str, &str); 4] = [
    ("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"),
    ("MPI_LOCALRANKID", "MPI_LOCALNRANKS"),
    ("MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"),
    ("PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"),
];

/// This process's place among the job's ranks on this node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalRank {
    pub rank: usize,
    pub ranks: NonZero<usize>,
}

impl LocalRank {
    pub(crate) fn read(lookup: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let number = |name| lookup(name)?.parse::<usize>().ok();
        let by_slurm = || {
            let ranks = slurm_tasks(&lookup("SLURM_STEP_TASKS_PER_NODE")?, number("SLURM_NODEID")?)?;
            Some((number("SLURM_LOCALID")?, ranks))
        };
        let by_mpi = LAUNCHERS.iter().find_map(|&(rank, ranks)| number(rank).zip(number(ranks)));
        let (rank, ranks) = by_mpi.or_else(by_slurm)?;
        Some(Self { rank, ranks: NonZero::new(ranks)? })
    }

    /// The first ranks take what is left over.
    pub(crate) fn share_of(self, cpus: usize) -> NonZero<usize> {
        NonZero::new(cpus / self.ranks + usize::from(self.rank < cpus % self.ranks)).unwrap_or(NonZero::<usize>::MIN)
    }
}

/// One node's count, from a list such as `4(x2),3`.
fn slurm_tasks(list: &str, mut node: usize) -> Option<usize> {
    for run in list.split(',') {
        let (tasks, nodes) = run.trim_end_matches(')').split_once("(x").unwrap_or((run, "1"));
        match node.checked_sub(nodes.parse().ok()?) {
            Some(later) => node = later,
            None => return tasks.parse().ok(),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(variables: &[(&str, &str)], cpus: usize) -> Option<usize> {
        let lookup = |name: &str| Some(variables.iter().find(|(known, _)| *known == name)?.1.into());
        LocalRank::read(lookup).map(|rank| rank.share_of(cpus).get())
    }

    #[test]
    fn ranks_share_every_cpu_and_get_at_least_one() {
        let of_three = |rank, cpus| share(&[("MPI_LOCALRANKID", rank), ("MPI_LOCALNRANKS", "3")], cpus).unwrap();
        assert_eq!(["0", "1", "2"].map(|rank| of_three(rank, 8)), [3, 3, 2]);
        assert_eq!(of_three("2", 2), 1);
        assert_eq!(share(&[("MPI_LOCALRANKID", "0"), ("MPI_LOCALNRANKS", "0")], 8), None);
    }

    #[test]
    fn slurm_gives_a_count_for_each_node() {
        let on = |node| {
            share(&[("SLURM_LOCALID", "0"), ("SLURM_NODEID", node), ("SLURM_STEP_TASKS_PER_NODE", "4(x2),3")], 12)
        };
        assert_eq!(["0", "1", "2", "3"].map(on), [Some(3), Some(3), Some(4), None]);
    }
}
