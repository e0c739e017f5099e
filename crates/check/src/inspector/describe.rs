//! Puts a kernel's faults into words.

use super::target::{Home, Target};
use super::{Attempt, Watch};
use crate::shadow::Clash;
use crate::touch::Touch;
use crate::{Finding, Kind, Label};

fn verb(writes: bool) -> &'static str {
    if writes { "writes" } else { "reads" }
}

impl Watch<'_> {
    /// As the kernel would name it: by its global id, and its group's id.
    fn who(&self, group: u64, item: u16) -> String {
        let grid = self.launch.grid();
        let split = |number: u64, [x, y, _]: [u64; 3]| [number % x, number / x % y, number / x / y];
        let group = split(group, grid.groups());
        let first: [u64; 3] = std::array::from_fn(|axis| group[axis] * u64::from(grid.local[axis]));
        let local = split(
            item.into(),
            std::array::from_fn(|axis| (grid.global[axis] - first[axis]).min(grid.local[axis].into())),
        );
        let axes = grid.global.iter().rposition(|&size| size > 1).map_or(1, |last| last + 1);
        let show = |id: [u64; 3]| id[..axes].iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
        format!(
            "item ({}) of group ({})",
            show(std::array::from_fn(|axis| grid.offset[axis] + first[axis] + local[axis])),
            show(group)
        )
    }

    fn label(&self, place: u16, item: u16, what: &str) -> Label {
        Label { text: format!("{} {what}", self.who(self.group, item)), ..self.checker.place(place) }
    }

    fn access_label(&self, target: &Target, &Attempt { touch, writes, address, bytes }: &Attempt) -> Label {
        let at = if target.range.is_empty() && target.range.start == 0 {
            format!("address {address:#x}")
        } else {
            format!("offset {} of {}", address.wrapping_sub(target.range.start) as isize, target.name)
        };
        self.label(touch.place(), touch.item(), &format!("{} {bytes} bytes at {at}", verb(writes)))
    }

    #[cold]
    pub(super) fn fault(&self, kind: Kind, target: &Target, attempt: &Attempt) {
        self.checker.log.report((kind, [attempt.touch.place(), 0], attempt.writes.into()), || {
            let (access, name) = (if attempt.writes { "write" } else { "read" }, &target.name);
            let (title, help) = match kind {
                Kind::UseAfterFree => (format!("{access} of {name} after it was freed"), ""),
                Kind::ReadOnly => (format!("write to {name}, which is read-only"), ""),
                Kind::Uninitialised => (format!("read of {name} where nothing has written"), ""),
                Kind::HostMemory => (
                    format!("{access} of {name}, which a GPU could not reach"),
                    "allocate it with hipMalloc, hipHostMalloc or hipMallocManaged, or register it",
                ),
                _ => (format!("{access} outside {name}"), ""),
            };
            Finding::new(kind, title, vec![self.access_label(target, attempt)], help)
        });
    }

    #[cold]
    pub(super) fn misaligned(&self, target: &Target, attempt: &Attempt, align: u64) {
        self.checker.log.report((Kind::Misaligned, [attempt.touch.place(), 0], 0), || {
            let title = format!("access to {} at an address that is not a multiple of {align}", target.name);
            Finding::new(Kind::Misaligned, title, vec![self.access_label(target, attempt)], "")
        });
    }

    #[cold]
    pub(super) fn clash(&self, target: &Target, attempt: &Attempt, Clash { earlier, wrote, .. }: &Clash) {
        if let Home::Block(block) = &target.home
            && earlier.command() != self.command
        {
            return self.checker.unordered(
                block,
                attempt.address,
                [(attempt.touch, attempt.writes), (*earlier, *wrote)],
            );
        }
        self.checker.log.report((Kind::Race, [attempt.touch.place(), earlier.place()], 0), || {
            let text = format!("{} {} the same bytes", self.who(earlier.group(), earlier.item()), verb(*wrote));
            let labels =
                vec![self.access_label(target, attempt), Label { text, ..self.checker.place(earlier.place()) }];
            let (scope, help) = match earlier.group() == self.group {
                true => ("within a group", "put a barrier between the two, or make both atomic"),
                false => ("between groups", "no barrier orders two groups: make both atomic, or use two launches"),
            };
            Finding::new(Kind::Race, format!("data race {scope} on {}", target.name), labels, help)
        });
    }

    #[cold]
    pub(super) fn different_barriers(&self, (first, place): (u16, u16), touch: Touch) {
        self.checker.log.report((Kind::Barrier, [place, touch.place()], 0), || {
            let labels =
                vec![self.label(place, first, "waits here"), self.label(touch.place(), touch.item(), "waits here")];
            Finding::new(Kind::Barrier, "items of one group wait at different barriers".into(), labels, "")
        });
    }

    #[cold]
    pub(super) fn missed_barrier(&self, (first, place): (u16, u16), missing: u16) {
        self.checker.log.report((Kind::Barrier, [place, 0], 0), || {
            let label = self.label(place, first, &format!("waits here for {}", self.who(self.group, missing)));
            Finding::new(Kind::Barrier, "not all items of a group reach a barrier".into(), vec![label], "")
        });
    }
}
