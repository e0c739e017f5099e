//! The shape of a launch.

/// A size in one, two or three dimensions: a `usize`, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    dimensions: u32,
    sides: [u64; 3],
}

/// The items that a launch runs, and how they are grouped. A [`Size`] alone is a number of items.
///
/// ```
/// use lanewise::Grid;
///
/// // As OpenCL counts, and as HIP does.
/// assert_eq!(Grid::items([640, 480]).in_groups_of([16, 8]), Grid::groups([40, 60], [16, 8]));
/// // Whole groups, for a kernel that tests its own index.
/// assert_eq!(Grid::covering(1000, 256), Grid::groups(4, 256));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    items: Size,
    group: Option<[u64; 3]>,
    shared_bytes: usize,
}

impl Grid {
    /// Exactly this many items, in groups of the device's choice.
    #[inline]
    pub fn items(items: impl Into<Size>) -> Self {
        Self { items: items.into(), group: None, shared_bytes: 0 }
    }

    /// `count` groups, each of `group` items.
    pub fn groups(count: impl Into<Size>, group: impl Into<Size>) -> Self {
        let (count, group) = (count.into(), group.into());
        let sides = std::array::from_fn(|d| count.sides[d].saturating_mul(group.sides[d]));
        Self::items(Size { sides, ..count }).in_groups_of(group)
    }

    /// As few groups of `group` items as hold `items`.
    pub fn covering(items: impl Into<Size>, group: impl Into<Size>) -> Self {
        let (items, group) = (items.into(), group.into());
        Self::groups(
            Size { sides: std::array::from_fn(|d| items.sides[d].div_ceil(group.sides[d].max(1))), ..items },
            group,
        )
    }

    /// Sets the size of a group.
    #[inline]
    pub fn in_groups_of(self, group: impl Into<Size>) -> Self {
        let group = group.into();
        let items = Size { dimensions: self.items.dimensions.max(group.dimensions), ..self.items };
        Self { items, group: Some(group.sides), ..self }
    }

    /// Gives each group this much memory for a HIP kernel's `extern __shared__` array.
    pub fn with_shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    pub(super) fn shared_bytes(&self) -> usize {
        self.shared_bytes
    }

    #[inline]
    pub(super) fn for_kernel(&self, kernel: &runtime::Kernel) -> runtime::Grid {
        let Size { dimensions, sides: global } = self.items;
        let local = match self.group {
            Some(sides) => sides.map(|side| side.try_into().unwrap_or(u32::MAX)),
            None => kernel.default_group_size(global),
        };
        runtime::Grid { dimensions, offset: [0; 3], global, local }
    }
}

macro_rules! sizes {
    ($($type:ty, $dimensions:literal: $pattern:pat => $sides:expr;)*) => {$(
        impl From<$type> for Size {
            #[inline]
            fn from($pattern: $type) -> Self {
                Self { dimensions: $dimensions, sides: $sides.map(|side| side as u64) }
            }
        }

        impl From<$type> for Grid {
            #[inline]
            fn from(items: $type) -> Self {
                Self::items(items)
            }
        }
    )*};
}
sizes! {
    usize, 1: x => [x, 1, 1];
    [usize; 2], 2: [x, y] => [x, y, 1];
    [usize; 3], 3: sides => sides;
}
