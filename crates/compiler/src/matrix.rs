//! The matrices that a warp holds and multiplies together, as the primitives' literals describe them.

use llvm::Value;

/// Each lane's part of a matrix travels in a vector of this many words, of which it may use only the first.
pub const FRAGMENT_WORDS: u32 = 8;
const LANES: u32 = artifact::SUB_GROUP_SIZE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    F16,
    Bf16,
    Tf32,
    F32,
    F64,
    S8,
    U8,
    S32,
}

impl Element {
    /// In the order of their numbers.
    pub const ALL: [Self; 8] = [Self::F16, Self::Bf16, Self::Tf32, Self::F32, Self::F64, Self::S8, Self::U8, Self::S32];

    /// As PTX spells it.
    pub fn name(self) -> &'static str {
        ["f16", "bf16", "tf32", "f32", "f64", "s8", "u8", "s32"][self as usize]
    }

    pub fn bytes(self) -> u32 {
        [2, 2, 4, 4, 8, 1, 1, 4][self as usize]
    }

    /// Whether products of these may be summed in `sum`.
    fn sums_in(self, sum: Self) -> bool {
        use Element::*;
        matches!((self, sum), (F16, F16) | (F16 | Bf16 | Tf32, F32) | (F64, F64) | (S8 | U8, S32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Left,
    Right,
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fragment {
    pub role: Role,
    /// The product's rows, its columns, and the terms of each sum.
    pub shape: [u32; 3],
    pub element: Element,
    /// How it lies in memory.
    pub is_by_columns: bool,
    /// Whether the lanes hold it as PTX's `mma` says, and not in an order of the device's own.
    pub is_in_ptx_order: bool,
}

impl Fragment {
    pub fn to_literal(self) -> u32 {
        let flags = u32::from(self.is_by_columns) << 6 | u32::from(self.is_in_ptx_order) << 7;
        self.role as u32
            | (self.element as u32) << 2
            | flags
            | self.shape[0] << 8
            | self.shape[1] << 16
            | self.shape[2] << 24
    }

    /// `None` unless the value is a literal that describes a fragment which exists.
    pub fn of(literal: Value) -> Option<Self> {
        let [kind, m, n, k] = (literal.as_int()? as u32).to_le_bytes();
        let fragment = Self {
            role: *[Role::Left, Role::Right, Role::Sum].get(usize::from(kind & 3))?,
            shape: [m, n, k].map(u32::from),
            element: *Element::ALL.get(usize::from(kind >> 2 & 15))?,
            is_by_columns: kind & 1 << 6 != 0,
            is_in_ptx_order: kind & 1 << 7 != 0,
        };
        fragment.exists().then_some(fragment)
    }

    /// The least compute capability that multiplies `factors` in this fragment's shape, if any does.
    fn capability(self, factors: Element) -> Option<u32> {
        use Element::*;
        Some(match (self.is_in_ptx_order, self.shape, factors) {
            (false, [16, 16, 16] | [32, 8, 16] | [8, 32, 16], F16) => 70,
            (false, [16, 16, 16] | [32, 8, 16] | [8, 32, 16], S8 | U8) => 72,
            (true, [16, 8, 8], F16) | (true, [8, 8, 16], S8 | U8) => 75,
            (false, [16, 16, 16] | [32, 8, 16] | [8, 32, 16], Bf16) | (false, [16, 16, 8], Tf32) => 80,
            (true, [16, 8, 8], Bf16 | Tf32) | (true, [16, 8, 4], Tf32) | (_, [8, 8, 4], F64) => 80,
            (true, [16, 8, 16], F16 | Bf16 | S8 | U8) | (true, [16, 8, 32], S8 | U8) => 80,
            _ => return None,
        })
    }

    fn least_capability(self) -> Option<u32> {
        let is_factor =
            |it: &Element| if self.role == Role::Sum { it.sums_in(self.element) } else { *it == self.element };
        Element::ALL.into_iter().filter(is_factor).filter_map(|factors| self.capability(factors)).min()
    }

    pub fn exists(self) -> bool {
        self.least_capability().is_some()
    }

    /// Its rows and columns.
    pub fn size(self) -> [u32; 2] {
        let [m, n, k] = self.shape;
        [[m, k], [k, n], [m, n]][self.role as usize]
    }

    /// The elements that follow each other in memory.
    pub fn line_length(self) -> u32 {
        self.size()[usize::from(!self.is_by_columns)]
    }

    /// The words that a lane needs for its share of the elements.
    pub fn distinct_words(self) -> u32 {
        self.size()[0] * self.size()[1] * self.element.bytes() / 4 / LANES
    }

    /// The words that a lane holds. Factors of `half` repeat their elements to fill all.
    pub fn words(self) -> u32 {
        let repeats = self.element == Element::F16 && self.role != Role::Sum && !self.is_in_ptx_order;
        if repeats { FRAGMENT_WORDS } else { self.distinct_words() }
    }
}

/// `result = left * right + addend`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Product {
    pub left: Fragment,
    pub right: Fragment,
    pub addend: Fragment,
    pub result: Fragment,
    /// Whether integers stop at their limits.
    pub saturates: bool,
}

impl Product {
    /// From the first arguments of a call. `None` unless it exists.
    pub fn of(arguments: &[Value]) -> Option<Self> {
        let &[left, right, addend, result, saturates, _, _, _] = arguments else { return None };
        let [left, right, addend, result] = [left, right, addend, result].map(Fragment::of);
        let saturates = saturates.as_int()? != 0;
        Some(Self { left: left?, right: right?, addend: addend?, result: result?, saturates }).filter(|it| it.exists())
    }

    pub fn exists(self) -> bool {
        let Self { left, right, addend, result, .. } = self;
        let (is_ptx, is_integer) = (left.is_in_ptx_order, result.element == Element::S32);
        let fits = |(it, role): (Fragment, Role)| {
            it.exists() && (it.role, it.shape, it.is_in_ptx_order) == (role, left.shape, is_ptx)
        };
        [(left, Role::Left), (right, Role::Right), (addend, Role::Sum), (result, Role::Sum)].into_iter().all(fits)
            && [left, right].iter().all(|it| it.element.sums_in(addend.element) && it.element.sums_in(result.element))
            && (left.element == right.element || is_ptx && is_integer)
            && (!is_ptx || !left.is_by_columns && right.is_by_columns && addend.element == result.element)
            && (!self.saturates || is_integer)
    }
}

/// The least compute capability that has the matrix primitive with these arguments. `None` if they are malformed.
pub fn needed_capability(arguments: &[Value]) -> Option<u32> {
    match *arguments {
        [form, _, _] | [form, _, _, _] => Fragment::of(form).filter(|it| !it.is_in_ptx_order)?.least_capability(),
        _ => Product::of(arguments)?.left.least_capability(),
    }
}
