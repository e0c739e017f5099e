//! What a program means, computed with none of the compiler's code: each statement runs for a list of items.

use super::program::{
    ARRAY_LENGTH, Expr, FIELDS, INPUT_WORDS, Int, LOCAL_WORDS, Layout, Operator, Program, Statement, UINT,
};

#[derive(Clone)]
struct Item {
    local: [i128; 3],
    variables: Vec<i128>,
    array: [i128; ARRAY_LENGTH],
    counters: Vec<i128>,
}

struct Group<'a> {
    program: &'a Program,
    input: &'a [u32],
    output: &'a mut [u32],
    id: [i128; 3],
    items: Vec<Item>,
    local: [u32; LOCAL_WORDS],
    records: [u32; LOCAL_WORDS],
    volatile: [u32; LOCAL_WORDS],
    has_fma: bool,
}

/// The items that left a loop's body early.
#[derive(Default)]
struct Left {
    broke: Vec<usize>,
    continued: Vec<usize>,
}

fn convert(value: i128, ty: Int) -> i128 {
    let spare = 128 - ty.bits;
    if ty.signed { value << spare >> spare } else { ((value as u128) << spare >> spare) as i128 }
}

fn coordinates(number: usize, size: [u32; 3]) -> [i128; 3] {
    let [x, y, _] = size.map(|extent| extent as usize);
    [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as i128)
}

pub fn run(program: &Program, input: &[u32], has_fma: bool) -> Vec<u32> {
    let grid = program.grid;
    let mut output = vec![0; FIELDS * grid.items() + 1];
    for group in 0..grid.items() / grid.group_items() {
        let variables: Vec<i128> = (0..program.variables.len() as i128).collect();
        let item = |place| Item {
            local: coordinates(place, grid.local),
            variables: variables.clone(),
            array: [0; _],
            counters: vec![0; 4],
        };
        let (items, local) = ((0..grid.group_items()).map(item).collect(), std::array::from_fn(|word| word as u32));
        let mut group = Group {
            program,
            input,
            output: &mut output,
            id: coordinates(group, grid.groups),
            items,
            local,
            volatile: local,
            records: local,
            has_fma,
        };
        group.block(&program.body, (0..grid.group_items()).collect(), 0, &mut Left::default());
    }
    output
}

impl Group<'_> {
    fn global_id(&self, place: usize, axis: usize) -> i128 {
        self.id[axis] * i128::from(self.program.grid.local[axis]) + self.items[place].local[axis]
    }

    fn number(&self, place: usize) -> usize {
        let grid = self.program.grid;
        (0..3).rev().fold(0, |outer, axis| {
            outer * (grid.groups[axis] * grid.local[axis]) as usize + self.global_id(place, axis) as usize
        })
    }

    /// Element `index` of the input, seen as an array of this many bits.
    fn element(&self, index: usize, bits: u32) -> i128 {
        let bytes = bits as usize / 8;
        (index * bytes..(index + 1) * bytes)
            .rev()
            .fold(0, |value, at| value << 8 | i128::from(self.input[at / 4].to_le_bytes()[at % 4]))
    }

    fn checksum(&self, ty: Int, count: usize, at: usize) -> i128 {
        (0..count).map(|it| convert(self.element(at + it, ty.bits), ty) * (2 * it as i128 + 1)).sum()
    }

    fn value(&self, expr: &Expr, place: usize) -> i128 {
        let (item, value) = (&self.items[place], |expr: &Expr| self.value(expr, place));
        match expr {
            Expr::Constant(constant) => (*constant).into(),
            Expr::Number => self.program.number.into(),
            Expr::Variable(index) => item.variables[*index],
            Expr::Counter(depth) => item.counters[*depth],
            Expr::LocalId(axis) => item.local[*axis],
            Expr::GlobalId(axis) => self.global_id(place, *axis),
            Expr::GroupId(axis) => self.id[*axis],
            Expr::Place => place as i128,
            Expr::Item => self.number(place) as i128,
            Expr::Affine(a, factor, b) => value(a) * i128::from(*factor) + value(b),
            Expr::Select(condition, a, b) => i128::from(value(if value(condition) != 0 { a } else { b }) as i64),
            Expr::Either(condition, sides) => {
                self.element(value(&sides[usize::from(value(condition) == 0)]) as usize & 2047, 32)
            }
            Expr::Private(at) => item.array[value(at) as usize % ARRAY_LENGTH],
            Expr::Real(_, a, b) => (value(a) & 1023) * (value(b) & 255) / 4,
            Expr::Inexact(a) => {
                let (a, b) =
                    (((value(a) & 1023) + i128::from(self.program.number)) as f32, (self.number(place) & 255) as f32);
                (if self.has_fma { a.mul_add(0.1, b) } else { a * 0.1 + b }).to_bits().into()
            }
            Expr::Power(false, a) => (((value(a) & 511) - 256) as f32).exp2().to_bits().into(),
            Expr::Power(true, a) => ((8.0 * ((value(a) & 511) - 256) as f64).exp2().to_bits() >> 32).into(),
            Expr::Pixel(y, x) => {
                let [y, x] = [y, x].map(|it| (self.value(it, place) as i32).clamp(0, 31) as usize);
                self.element(32 * y + x, 32)
            }
            Expr::Walk(ty, pitch, row, count) => {
                let start = (value(row) as usize & 31) * *pitch as usize;
                let elements =
                    (0..value(count) as usize & 63).map(|it| convert(self.element(start + it, ty.bits), *ty));
                elements.fold(0, |all, element| (all * 3 + element) & 0xffff_ffff)
            }
            Expr::Leap(ty, step, end) => (self.number(place)..*end as usize)
                .step_by(value(step) as usize)
                .fold(0, |all, at| (all * 3 + convert(self.element(at, ty.bits), *ty)) & 0xffff_ffff),
            Expr::Run(ty, count, at) => self.checksum(*ty, *count, value(at) as usize & 2047),
            Expr::Elements(ty, count, pitch, row, column) => {
                self.checksum(*ty, *count, (value(row) * i128::from(*pitch) + value(column)) as usize)
            }
            Expr::Ring(_, at) => self.element((value(at) - 20 + if value(at) < 20 { 4096 } else { 0 }) as usize, 8),
            Expr::Input(ty, index_type, at) => match usize::try_from(convert(value(at), *index_type)) {
                Ok(index) if index < INPUT_WORDS * 32 / ty.bits as usize => convert(self.element(index, ty.bits), *ty),
                _ => 0,
            },
            Expr::Binary(operator, ty, a, b) => {
                let (a, b) = (convert(value(a), *ty), convert(value(b), *ty));
                let by = b & i128::from(ty.bits - 1);
                let result = match operator {
                    Operator::Add => a + b,
                    Operator::Subtract => a - b,
                    Operator::Multiply => a.wrapping_mul(b),
                    Operator::Divide | Operator::Remainder if b <= 0 => a,
                    Operator::Divide => a / b,
                    Operator::Remainder => a % b,
                    Operator::And => a & b,
                    Operator::Or => a | b,
                    Operator::Xor => a ^ b,
                    Operator::Left => a << by,
                    Operator::Right => a >> by,
                    Operator::Min => a.min(b),
                    Operator::Max => a.max(b),
                    Operator::Less => (a < b).into(),
                    Operator::AtMost => (a <= b).into(),
                    Operator::Equal => (a == b).into(),
                    Operator::Unequal => (a != b).into(),
                };
                convert(result, *ty)
            }
        }
    }

    fn assign(&mut self, place: usize, variable: usize, value: i128) {
        self.items[place].variables[variable] = convert(value, self.program.variables[variable]);
    }

    fn field(&mut self, place: usize, field: usize) -> &mut u32 {
        let (item, items) = (self.number(place), self.program.grid.items());
        let word = match self.program.layout {
            Layout::Planar => field * items + item,
            Layout::Packed => item * FIELDS + field,
            Layout::Reversed => (field + 1) * items - 1 - item,
        };
        &mut self.output[word]
    }

    fn add_to_field(&mut self, place: usize, field: usize, value: i128) {
        let word = self.field(place, field);
        *word = word.wrapping_add(value as u32);
    }

    /// Gives a variable, in all the items at once, a value that may depend on the others.
    fn assign_together(&mut self, active: &[usize], variable: usize, value: impl Fn(&Self, usize) -> i128) {
        let values: Vec<i128> = active.iter().map(|&place| value(self, place)).collect();
        active.iter().zip(values).for_each(|(&place, value)| self.assign(place, variable, value));
    }

    /// Returns the items that reach the end.
    fn block(&mut self, body: &[Statement], mut active: Vec<usize>, depth: usize, left: &mut Left) -> Vec<usize> {
        for statement in body {
            match statement {
                Statement::If(condition, then, otherwise) => {
                    let (taken, rest) = active.iter().partition(|&&place| self.value(condition, place) != 0);
                    active = [self.block(then, taken, depth, left), self.block(otherwise, rest, depth, left)].concat();
                }
                Statement::Loop { start, end, step, body } => {
                    active.iter().for_each(|&place| self.items[place].counters[depth] = self.value(start, place) & 7);
                    let mut done = Left::default();
                    while !active.is_empty() {
                        let goes_on =
                            |&&place: &&usize| self.items[place].counters[depth] < self.value(end, place) & 15;
                        let (staying, leaving): (_, Vec<usize>) = active.iter().partition(goes_on);
                        done.broke.extend(leaving);
                        active = self.block(body, staying, depth + 1, &mut done);
                        active.append(&mut done.continued);
                        active.iter().for_each(|&place| self.items[place].counters[depth] += i128::from(*step));
                    }
                    active = done.broke;
                }
                Statement::Break => left.broke.append(&mut active),
                Statement::Continue => left.continued.append(&mut active),
                Statement::Staged(stage) => self.simple(stage, &active),
                Statement::Return => active.clear(),
                _ => self.simple(statement, &active),
            }
        }
        active
    }

    fn simple(&mut self, statement: &Statement, active: &[usize]) {
        for &place in active {
            let value = |expr| self.value(expr, place);
            match statement {
                Statement::Assign(variable, new) => self.assign(place, *variable, value(new)),
                Statement::SetPrivate(at, new) => {
                    let (at, new) = (value(at) as usize % ARRAY_LENGTH, convert(value(new), self.program.element));
                    self.items[place].array[at] = new;
                }
                Statement::Sweep { variable, ends, value: added } => {
                    let ([from, to], added) =
                        (ends.each_ref().map(|end| value(end) as usize % ARRAY_LENGTH), value(added));
                    let swept = self.items[place].array.iter_mut().take(to + 1).skip(from);
                    let count = swept.map(|it| *it = convert(*it + added, self.program.element)).count();
                    self.assign(place, *variable, count as i128);
                }
                Statement::Accumulate(field, new) | Statement::Retry(field, new) if self.program.has_float_sums => {
                    let (term, word) = (value(new) as i32 as f32, self.field(place, *field));
                    *word = (f32::from_bits(*word) + term).to_bits();
                }
                Statement::Output(field, new) | Statement::Accumulate(field, new) | Statement::Retry(field, new) => {
                    self.add_to_field(place, *field, value(new))
                }
                Statement::Limit { variable, field, operator, value: operand } => {
                    let old = i64::from(*self.field(place, *field));
                    let new = Expr::Binary(*operator, UINT, Expr::Constant(old).into(), operand.clone().into());
                    *self.field(place, *field) = self.value(&new, place) as u32;
                    self.assign(place, *variable, old.into());
                }
                Statement::Vector { bytes, order, index, factor } => {
                    let (bits, count) = if *bytes { (8, INPUT_WORDS) } else { (32, INPUT_WORDS / 4) };
                    let (first, factor) = (value(index) as usize % count * 4, value(factor) & 0xffff_ffff);
                    for (field, other) in order.iter().enumerate() {
                        self.add_to_field(
                            place,
                            field,
                            self.element(first + other, bits) * factor + self.element(first + field, bits),
                        );
                    }
                }
                Statement::Maze { variable, entry, ways } => {
                    let mut at = Some(value(entry) as usize & 3).filter(|&at| at < ways.len()).unwrap_or(0);
                    let (mut word, mut steps) = (self.items[place].variables[*variable] as u32, 0);
                    while at < ways.len() && steps < 12 {
                        (word, steps) = (word.wrapping_mul(3).wrapping_add(self.input[at]), steps + 1);
                        at = ways[at][usize::from(word >> at & 1 == 0)];
                    }
                    self.assign(place, *variable, word.wrapping_add(steps).into());
                }
                Statement::Sums { variable, count, steps, start } => {
                    let (at, steps) = (value(start) as usize & 255, value(steps) as usize & 7);
                    let sum = |sum: usize| {
                        (0..steps)
                            .map(|t| self.element(t + sum / 4, 8) * self.element(t + at + sum % 4, 8))
                            .sum::<i128>()
                            + sum as i128
                    };
                    self.assign(
                        place,
                        *variable,
                        (0..*count).fold(0, |all, index| (all * 3 + sum(index)) & 0xffff_ffff),
                    );
                }
                Statement::Count(new) | Statement::Contend(new) | Statement::Locked(new) => {
                    let (new, counter) = (value(new) as u32, self.output.last_mut().unwrap());
                    *counter = counter.wrapping_add(new);
                }
                Statement::Exchange { guard, value: new, as_record: true, .. } if value(guard) != 0 => {
                    self.records[place] = value(new) as u32
                }
                Statement::Exchange { guard, value: new, .. } if value(guard) != 0 => {
                    self.local[place] = value(new) as u32
                }
                Statement::Butterfly { guard, value: new, stride, start, reach, .. } if value(guard) != 0 => {
                    let (at, new) = (stride * place + start, value(new) as u32);
                    if let Some(&b) = self.local.get(at + reach) {
                        self.local[at + reach] = self.local[at] ^ b;
                        self.local[at] = b.wrapping_add(new);
                    }
                }
                Statement::Roles { first, values, .. } => {
                    self.local[place] = value(&values[usize::from(place >= *first)]) as u32
                }
                Statement::InStep { value: new, .. } => self.volatile[place] = value(new) as u32,
                Statement::Meet { test, .. } => self.add_to_field(place, (value(test) == 0).into(), 1),
                Statement::Tally { at, value: new, .. } => {
                    let (at, new) = (value(at) as usize % LOCAL_WORDS, value(new) as u32);
                    self.local[at] = self.local[at].wrapping_add(new);
                }
                _ => {}
            }
        }
        let warp = |place: usize| active.iter().copied().filter(move |other| other / 32 == place / 32);
        match statement {
            Statement::Exchange { variable, from, as_record: true, .. } => {
                self.assign_together(active, *variable, |this, place| {
                    this.records[this.value(from, place) as u32 as usize % LOCAL_WORDS].wrapping_mul(55).into()
                });
            }
            Statement::Exchange { variable, from, is_tested, .. } => {
                self.assign_together(active, *variable, |this, place| {
                    let at = this.value(from, place) as u32 as usize;
                    if *is_tested && at >= LOCAL_WORDS { 0 } else { this.local[at % LOCAL_WORDS].into() }
                });
            }
            Statement::InStep { variable, lane, .. } => self.assign_together(active, *variable, |this, place| {
                this.volatile[place / 32 * 32 + this.value(lane, place) as usize % 32].into()
            }),
            Statement::Meet { variable, test, values, lane } => {
                self.assign_together(active, *variable, |this, place| {
                    let side = |place: usize| usize::from(this.value(test, place) == 0);
                    let source = warp(place).find(|other| other % 32 == this.value(lane, place) as usize % 32);
                    source.map_or(0, |source| {
                        (this.value(&values[side(source)], source) + 7 * side(place) as i128) & 0xffff_ffff
                    })
                })
            }
            Statement::Relay { variable, value, distance } => {
                for place in (0..self.items.len()).rev().filter(|place| active.contains(place)) {
                    let given = if place + distance < self.items.len() { self.local[place + distance] } else { 0 };
                    self.local[place] = given.wrapping_add(self.value(value, place) as u32);
                    self.assign(place, *variable, self.local[place].into());
                }
            }
            Statement::Roles { variable, first, .. } => self.assign_together(active, *variable, |this, place| {
                let next = (place + 1) % this.items.len().min(*first);
                if place < *first { this.local[next] } else { this.local[place].wrapping_mul(3) }.into()
            }),
            Statement::Broadcast { variable, from } => {
                let word = self.local[*from];
                active.iter().for_each(|&place| self.local[place] = self.local[place].wrapping_add(word));
                self.assign_together(active, *variable, |this, place| this.local[place].into())
            }
            Statement::Tally { variable, .. } | Statement::Butterfly { variable, .. } => {
                self.assign_together(active, *variable, |this, place| this.local[place].into())
            }
            Statement::Shuffle { variable, value, lane } => self.assign_together(active, *variable, |this, place| {
                let source = warp(place).find(|other| other % 32 == this.value(lane, place) as usize % 32);
                source.map_or(0, |source| this.value(value, source) & 0xffff_ffff)
            }),
            Statement::Ballot(variable, vote) => self.assign_together(active, *variable, |this, place| {
                warp(place).filter(|&other| this.value(vote, other) != 0).map(|other| 1 << (other % 32)).sum()
            }),
            _ => {}
        }
    }
}
