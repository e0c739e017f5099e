//! Who made an access, and when: two words, as the shadow keeps them. Checking spends its time comparing these, which
//! is a few operations on whole words.

use std::ops::BitOr;

use crate::order::CommandId;

/// Where each field starts in [`Touch::detail`]. The lowest four bits are left to the shadow.
const ATOMIC: u32 = 4;
const WRITES: u32 = 5;
const WARP_EPOCH: u32 = 8;
const EPOCH: u32 = 16;
const ITEM: u32 = 32;
const PLACE: u32 = 48;
/// The bits of the item that say which warp it is in.
const WARP: u64 = (0xffff & !(artifact::SUB_GROUP_SIZE as u64 - 1)) << ITEM;

#[derive(Clone, Copy, Debug, Default)]
pub struct Touch {
    /// The command, and above it the group.
    pub author: u64,
    pub detail: Detail,
}

/// The item's part, the site's part, or both together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail(pub u64);

impl Detail {
    /// The epochs count the barriers and the warp barriers that the item has passed. Both wrap.
    pub fn of_item(item: u16, epoch: u32, warp_epoch: u8) -> Self {
        Self(u64::from(item) << ITEM | u64::from(epoch as u16) << EPOCH | u64::from(warp_epoch) << WARP_EPOCH)
    }

    pub fn of_site(place: u16, is_atomic: bool, writes: bool) -> Self {
        Self(u64::from(place) << PLACE | u64::from(writes) << WRITES | u64::from(is_atomic) << ATOMIC)
    }
}

impl BitOr for Detail {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Touch {
    pub fn new(command: CommandId, group: u64, detail: Detail) -> Self {
        Self { author: u64::from(command) | group << 32, detail }
    }

    pub fn command(self) -> CommandId {
        self.author as CommandId
    }

    pub fn group(self) -> u64 {
        self.author >> 32
    }

    pub fn item(self) -> u16 {
        (self.detail.0 >> ITEM) as u16
    }

    pub fn place(self) -> u16 {
        (self.detail.0 >> PLACE) as u16
    }

    pub fn is_atomic(self) -> bool {
        self.detail.0 >> ATOMIC & 1 != 0
    }

    fn agrees(self, other: Self, bits: u64) -> bool {
        (self.detail.0 ^ other.detail.0) & bits == 0
    }

    /// Whether both are one item's, with no barrier between.
    pub fn is_in_same_stretch(self, other: Self) -> bool {
        self.author == other.author && self.agrees(other, 0xffff << ITEM | 0xffff << EPOCH)
    }

    /// Whether two accesses of one group are one item's, or have a barrier between them that both items passed.
    #[inline(always)]
    pub fn is_ordered_in_group(self, other: Self) -> bool {
        !self.agrees(other, 0xffff << EPOCH)
            || self.agrees(other, 0xffff << ITEM)
            || self.agrees(other, WARP) && !self.agrees(other, 0xff << WARP_EPOCH)
    }

    /// Whether lock-step orders two accesses of one group. It does not order the lanes of one store.
    pub fn is_ordered_in_step(self, other: Self) -> bool {
        self.agrees(other, WARP) && !self.agrees(other, 0xffff << PLACE | 1 << WRITES)
    }
}
