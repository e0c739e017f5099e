//! Hot code for a flat grid that [has rows](super::digits).
//!
//! Most of the grid runs in *bands*: a few whole rows of one plane, or what the [interior](super::interior) has of them.
//! A band is a group of fixed size to the vectoriser, so its tiles share work between rows as a planar launch's do. All else,
//! such as the parts of rows with which a call starts and ends, runs as groups of one item.

use std::ops::Range;

use llvm::{Builder, Function, Module, Type};
use spmd::Primitive;

use super::interior::{Interior, group_ids};

/// The most rows in a band, which is how many may be left over at the end of each call.
const MOST_ROWS: u32 = 8;
/// Those that are left over in each plane are at most one in so many.
const ROWS_FOR_EACH_LEFTOVER: u32 = 8;
/// The fewest and the most that a call should have if it starts inside a row, which loses about one.
const BANDS_IN_RAGGED_CALL: [u64; 2] = [3, 8];
/// With this many, sixteen cores still finish together.
const FEWEST_CALLS: u32 = 64;

pub struct Bands {
    /// The items in one of the launch's own groups.
    pub group_items: u32,
    /// The items in a row, and the rows in a plane.
    pub plane: [u32; 2],
    /// The part of the grid that bands may cover.
    pub covered: [Range<i64>; 3],
    pub rows: u32,
    /// How many of the launch's groups a call needs for most of its items to lie in bands.
    pub groups_together: u32,
}

/// What the tuner has asked for.
pub struct Request {
    pub items: u32,
    pub group_items: u32,
    pub lanes: u32,
    pub in_flight: u32,
    /// Whether bands leave out the edges of rows and planes, and the tests for them.
    pub splits_grid: bool,
}

/// A tile of more than two vectors has two columns, so that rows and columns both share work, unless a row is one vector.
fn rows_in_band(request: &Request, [width, height]: [u32; 2]) -> u32 {
    let columns = if request.in_flight > 2 && width > request.lanes { 2 } else { 1 };
    let wanted = (request.in_flight / columns).min(MOST_ROWS);
    let mut powers = (0..=wanted.ilog2()).rev().map(|power| 1 << power);
    powers.find(|rows| height % rows * ROWS_FOR_EACH_LEFTOVER <= height).unwrap_or(1)
}

fn groups_together(request: &Request, band_items: u64) -> u32 {
    let group_items = u64::from(request.group_items);
    let [fewest, most] = if band_items.is_multiple_of(group_items) { [1, 1] } else { BANDS_IN_RAGGED_CALL };
    u64::from(request.items / FEWEST_CALLS).clamp(fewest * band_items, most * band_items).div_ceil(group_items) as u32
}

impl Bands {
    /// For an item function whose groups are the single items of `grid`. That is left to run all else, and the one for
    /// bands is returned.
    pub fn of(
        module: &Module,
        item: Function,
        grid: [u32; 3],
        request: &Request,
        normalise: impl Fn(Function) -> Result<(), String>,
    ) -> Result<(Self, Function), String> {
        normalise(item)?;
        let Interior { item: inner, groups: covered } = Interior::of_items(item, grid, request.splits_grid);
        normalise(inner)?;
        let [width, height, _] = covered.clone().map(|span| (span.end - span.start) as u32);
        let rows = rows_in_band(request, [width, height]);
        let groups_together = groups_together(request, u64::from(rows) * u64::from(grid[0]));
        let bands =
            Self { group_items: request.group_items, plane: [grid[0], grid[1]], covered, rows, groups_together };
        bands.place_items(module, inner);
        Ok((bands, inner))
    }

    pub fn size(&self) -> [u32; 3] {
        [(self.covered[0].end - self.covered[0].start) as u32, self.rows, 1]
    }

    /// A call's bands are its groups along x, from 0. Its y id is the first row of the first.
    fn place_items(&self, module: &Module, item: Function) {
        let word = |value: i64| Type::int(32).const_int(value);
        let on_plane: Vec<_> = group_ids(item).filter(|&(_, axis)| axis < 2).collect();
        for (call, axis) in on_plane {
            let b = Builder::before(call);
            let id = |primitive: Primitive, axis: usize, limit: u32| {
                b.call(primitive.declare(module, Some(limit.into())), &[word(axis as i64)])
            };
            let start = match axis {
                0 => word(self.covered[0].start),
                _ => {
                    let [band, first_row] = [0, 1].map(|axis| id(Primitive::NarrowGroupId, axis, self.plane[1]));
                    b.add(b.mul(band, word(self.rows.into())), first_row)
                }
            };
            let place = b.add(start, id(Primitive::LocalId, axis, self.size()[axis]));
            place.set_no_signed_wrap();
            place.set_no_unsigned_wrap();
            call.replace(place);
        }
    }
}
