//! Which sets of arguments a kernel keeps coming back to, as it does for each layer of a network or level of a grid.
//!
//! An argument that never repeats, such as a step's number, would hide them all. So when the table is full, the fact that
//! has the most values in it is ignored from then on.

use std::collections::BTreeSet;

use artifact::request::{Facts, Field};

use crate::tuning::{COUNTED_SHAPES, SHAPE_NANOS};

#[derive(Clone, Copy)]
enum Fact {
    /// By the parameter's position.
    Constant(u32),
    Field(Field),
    /// By the grid's axis.
    Extent(usize),
}

impl Fact {
    fn value_in(self, facts: &Facts) -> Option<u64> {
        match self {
            Self::Constant(position) => facts.constants.iter().find(|it| it.0 == position).map(|&(_, value)| value),
            Self::Field(field) => facts.fields.iter().find(|it| it.0 == field).map(|&(_, value)| value),
            Self::Extent(axis) => facts.grid[axis].map(u64::from),
        }
    }

    fn remove_from(self, facts: &mut Facts) {
        match self {
            Self::Constant(position) => facts.constants.retain(|it| it.0 != position),
            Self::Field(field) => facts.fields.retain(|it| it.0 != field),
            Self::Extent(axis) => facts.grid[axis] = None,
        }
    }
}

#[derive(Default)]
pub struct Census {
    /// With the wall time that their launches have used.
    shapes: Vec<(Facts, u64)>,
    ignored: Vec<Fact>,
}

impl Census {
    /// Counts a launch, and returns its facts if they have now earned code of their own.
    pub fn count(&mut self, mut facts: Facts, nanos: u64) -> Option<Facts> {
        self.ignored.iter().for_each(|fact| fact.remove_from(&mut facts));
        match self.shapes.iter().position(|(known, _)| *known == facts) {
            Some(place) => {
                self.shapes[place].1 += nanos;
                return (self.shapes[place].1 >= SHAPE_NANOS).then(|| self.shapes.swap_remove(place).0);
            }
            None if self.shapes.len() < COUNTED_SHAPES => self.shapes.push((facts, nanos)),
            None => {
                let values = |fact: &Fact| BTreeSet::from_iter(self.shapes.iter().map(|it| fact.value_in(&it.0))).len();
                let constants = facts.constants.iter().map(|&(position, _)| Fact::Constant(position));
                let fields = facts.fields.iter().map(|&(field, _)| Fact::Field(field));
                self.ignored.extend(constants.chain(fields).chain((0..3).map(Fact::Extent)).max_by_key(values));
                self.shapes.clear();
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(constants: &[(u32, u64)], items: Option<u32>) -> Facts {
        Facts { constants: constants.into(), grid: [items, Some(1), Some(1)], ..Facts::default() }
    }

    #[test]
    fn layers_are_found_behind_a_step_and_a_seed_and_the_costliest_first() {
        let (mut census, layers) = (Census::default(), [(56, 4096, 1), (28, 4096, 3), (14, 1024, 2)]);
        let launches = (0..).flat_map(|step| layers.map(|layer| (step, layer)));
        let earned = launches.filter_map(|(step, (width, items, cost))| {
            census.count(facts(&[(0, step), (1, width), (2, step * width)], Some(items)), cost * SHAPE_NANOS / 500)
        });
        assert!(earned.take(2).eq([facts(&[(1, 28)], Some(4096)), facts(&[(1, 14)], Some(1024))]));
    }

    #[test]
    fn a_grid_that_keeps_shrinking_leaves_what_is_steady() {
        let mut census = Census::default();
        let earned = (1..1000).find_map(|left| census.count(facts(&[(0, 9)], Some(left)), SHAPE_NANOS / 10));
        assert_eq!(earned, Some(facts(&[(0, 9)], None)));
    }
}
