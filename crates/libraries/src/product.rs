//! The matrix product, on which most of BLAS rests: `d = epilogue(alpha a b + beta c)`, for any types and batches.

use std::ops::Range;
use std::sync::Once;

use capi::routine::BRIEF_NANOS;

use crate::direct::{self, Direct};
use crate::error::{Error, Result};
use crate::job::{Job, Pieces, Scalar};
use crate::matrix::{Matrix, Pointer};
use crate::mixed::{Batch, DataType};
use crate::number::{C32, C64, Number};
use crate::packed::{self, Packed};
use crate::tuning::{MOST_TILE_EDGE, PACK_FROM_STRIPS, STREAM_RATE, TASK_NANOS, TILE_STEP, product_rate};
use crate::vector::for_widest;

/// `c = alpha a b + beta c`, on this thread.
pub fn multiply<T: Number>(alpha: T, a: Matrix<T>, b: Matrix<T>, beta: T, c: Matrix<T>) {
    assert!(a.columns == b.rows && c.shape() == [a.rows, b.columns] && !c.is_conjugate);
    if alpha.is_zero() || a.columns == 0 || c.rows == 0 {
        c.scale(beta);
    } else if c.columns == 1 {
        multiply_vector(alpha, a, b, beta, c);
    } else if c.rows == 1 || a.columns == 1 && c.is_row_major() {
        multiply(alpha, b.transposed(), a.transposed(), beta, c.transposed());
    } else if a.columns == 1 {
        (0..c.columns).for_each(|column| multiply_vector(alpha, a, b.column(column), beta, c.column(column)));
    } else if packed::pays(a, b)
        && let Some(multiply) = for_widest::<Packed, T>()
    {
        multiply(alpha, a, b, beta, c);
    } else if direct::suits(a, c)
        && let Some(multiply) = for_widest::<Direct, T>()
    {
        multiply(alpha, a, b, beta, c);
    } else {
        multiply_blocked(alpha, a, b, beta, c);
    }
}

fn multiply_blocked<T: Number>(alpha: T, a: Matrix<T>, b: Matrix<T>, beta: T, c: Matrix<T>) {
    static TUNED: Once = Once::new();
    TUNED.call_once(|| gemm::set_rhs_packing_threshold(PACK_FROM_STRIPS));
    let [(a_first, [a_down, a_across]), (b_first, [b_down, b_across]), (c_first, [c_down, c_across])] =
        [a, b, c].map(Matrix::raw);
    // SAFETY: the shapes agree, and no other task has these elements of `c`.
    #[rustfmt::skip]
    unsafe {
        gemm::gemm(
            c.rows, c.columns, a.columns,
            c_first, c_across, c_down, !beta.is_zero(),
            a_first, a_across, a_down,
            b_first, b_across, b_down,
            beta, alpha, false, a.is_conjugate, b.is_conjugate, gemm::Parallelism::None,
        )
    };
}

/// Reads `a` once, in the order in which it is stored.
fn multiply_vector<T: Number>(alpha: T, a: Matrix<T>, x: Matrix<T>, beta: T, y: Matrix<T>) {
    y.scale(beta);
    if a.is_row_major() {
        for row in 0..a.rows {
            y.set(row, 0, y.get(row, 0) + alpha * a.transposed().column(row).sum(x, |a, x| a * x));
        }
    } else {
        for column in 0..a.columns {
            let factor = alpha * x.get(column, 0);
            y.update(a.column(column), |y, a| y + factor * a);
        }
    }
}

/// A batch of matrices, cut into tiles.
#[derive(Clone, Copy)]
pub struct Tiles {
    rows: Pieces,
    columns: Pieces,
    batch: usize,
    pub nanos: f64,
}

impl Tiles {
    /// Cuts the results of products whose sums have `depth` terms, until every thread has an equal share.
    pub fn new<T>([m, n]: [usize; 2], depth: usize, batch: usize, threads: usize) -> Self {
        let (height, width, depth) = (m as f64, n as f64, depth as f64);
        let traffic = (height * depth + depth * width + height * width) / STREAM_RATE / 4.0;
        let nanos = (height * width * depth / product_rate::<T>()).max(traffic) * batch as f64;
        let threads = if nanos as f32 <= BRIEF_NANOS { 1 } else { threads.min((nanos / TASK_NANOS) as usize) };
        let cut =
            |total: usize, parts: usize| Pieces { total, length: total.div_ceil(parts).next_multiple_of(TILE_STEP) };
        let [least_down, least_across] = [m, n].map(|it| it.div_ceil(MOST_TILE_EDGE).max(1));
        let tiles = |down, across| Self { rows: cut(m, down), columns: cut(n, across), batch, nanos };
        // The time of the busiest thread, counting the packing of each tile's operands as so many more rows and columns.
        let cost = |it: &Self| {
            it.count().div_ceil(threads) * (it.rows.length.min(m) + TILE_STEP) * (it.columns.length.min(n) + TILE_STEP)
        };
        let with = |down: usize| tiles(down, least_across.max(threads.div_ceil(down * batch.max(1))));
        (least_down..least_down + threads).map(with).min_by_key(cost).expect("there is a thread")
    }

    pub fn count(self) -> usize {
        self.rows.count() * self.columns.count() * self.batch
    }

    /// A tile's matrix, rows and columns.
    pub fn get(self, index: usize) -> (usize, Range<usize>, Range<usize>) {
        let (down, across) = (self.rows.count(), self.columns.count());
        (index / (down * across), self.rows.get(index % down), self.columns.get(index / down % across))
    }
}

/// Enqueues `c = alpha a b + beta c` for single matrices of one type. A [`Product`] takes longer to describe than the
/// smallest of these take to do.
pub fn run_plain<T: Number>(
    mut job: Job,
    alpha: Scalar<T>,
    a: Matrix<'static, T>,
    b: Matrix<'static, T>,
    beta: Scalar<T>,
    c: Matrix<'static, T>,
) -> Result {
    let (a, b, c) = (job.reads(a), job.reads(b), job.writes(c));
    if !beta.is_known_zero() {
        job.reads(c);
    }
    let tiles = Tiles::new::<T>(c.shape(), a.columns, 1, job.threads()?);
    job.run(tiles.count(), tiles.nanos, move |tile| {
        let (_, rows, columns) = tiles.get(tile);
        multiply(
            alpha.get(),
            a.rows(rows.clone()),
            b.columns(columns.clone()),
            beta.get(),
            c.rows(rows).columns(columns),
        );
    })
}

#[derive(Clone, Copy, Default)]
pub enum Activation {
    #[default]
    None,
    Relu,
    /// Its input is kept, if there is a place for it.
    Gelu(Option<Batch>),
    /// Multiplies by GELU's slope at these inputs.
    GeluSlope(Batch),
}

#[derive(Clone, Copy, Default)]
pub struct Epilogue {
    /// A column that is added to every column.
    pub bias: Option<Batch>,
    pub activation: Activation,
}

/// GELU's usual approximation, and its slope.
fn gelu(x: f64) -> (f64, f64) {
    const CUBIC: f64 = 0.044715;
    let scale = std::f64::consts::FRAC_2_PI.sqrt();
    let tanh = f64::from(((scale * (x + CUBIC * x * x * x)) as f32).tanh());
    (0.5 * x * (1.0 + tanh), 0.5 * (1.0 + tanh + x * (1.0 - tanh * tanh) * scale * (1.0 + 3.0 * CUBIC * x * x)))
}

impl Epilogue {
    fn apply<T: Number>(self, sums: Matrix<T>, index: usize, rows: Range<usize>, columns: Range<usize>) {
        let (mut space, real) = (Vec::new(), |it: T| it.widen().re);
        if let Some(bias) = self.bias {
            let bias = bias.at(index).block(rows.clone(), 0..1).as_type::<T>(&mut space);
            (0..sums.columns).for_each(|column| sums.column(column).update(bias, |sum, bias| sum + bias));
        }
        match self.activation {
            Activation::None => {}
            Activation::Relu => sums.update(sums, |it, _| if real(it) < 0.0 { T::zero() } else { it }),
            Activation::Gelu(inputs) => {
                inputs.into_iter().for_each(|it| it.at(index).block(rows.clone(), columns.clone()).assign(sums));
                sums.update(sums, |it, _| T::narrow(gelu(real(it)).0.into()));
            }
            Activation::GeluSlope(inputs) => {
                let inputs = inputs.at(index).block(rows, columns).as_type(&mut space);
                sums.update(inputs, |it, input| it * T::narrow(gelu(real(input)).1.into()));
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Product {
    pub a: Batch,
    pub b: Batch,
    pub c: Batch,
    pub d: Batch,
    pub count: usize,
    pub epilogue: Option<Epilogue>,
}

impl Product {
    /// `c = alpha a b + beta c`.
    pub fn new(a: impl Into<Batch>, b: impl Into<Batch>, c: impl Into<Batch>, count: usize) -> Self {
        let c = c.into();
        Self { a: a.into(), b: b.into(), c, d: c, count, epilogue: None }
    }

    /// Enqueues it with factors of the type `scale`.
    ///
    /// # Safety
    /// As for [`Job::scalar`].
    pub unsafe fn run_scaled(self, mut job: Job, scale: DataType, factors: [Pointer<u8>; 2]) -> Result {
        use DataType::*;
        macro_rules! run_in {
            ($type:ty) => {{
                // SAFETY: the caller's promise.
                let [alpha, beta] = factors.map(|it| unsafe { job.scalar::<$type>(it, scale) });
                self.run(job, alpha?, beta?)
            }};
        }
        match (self.a.data_type(), self.b.data_type(), self.d.data_type(), scale) {
            (a, b, ..) if a != b => Err(Error::BadType),
            (F16, _, F16, F16) | (F16, _, F16 | F32, F32) | (Bf16, _, Bf16 | F32, F32) | (F32, _, F32, F32) => {
                run_in!(f32)
            }
            // Doubles hold every sum of bytes' products exactly.
            (F64, _, F64, F64) | (I8, _, I32, I32) | (I8, _, F32 | I8, F32) => run_in!(f64),
            (C32, _, C32, C32) => run_in!(self::C32),
            (C64, _, C64, C64) => run_in!(self::C64),
            _ => Err(Error::BadType),
        }
    }

    fn run<T: Number>(self, mut job: Job, alpha: Scalar<T>, beta: Scalar<T>) -> Result {
        let Self { a, b, c, d, count, epilogue } = self;
        let Epilogue { bias, activation } = epilogue.unwrap_or_default();
        let (kept, given) = match activation {
            Activation::Gelu(kept) => (kept, None),
            Activation::GeluSlope(given) => (None, Some(given)),
            _ => (None, None),
        };
        let reads_c = !beta.is_known_zero();
        let read = [Some(a), Some(b), reads_c.then_some(c), bias, given].map(|it| (it, false));
        for (batch, writes) in read.into_iter().chain([(Some(d), true), (kept, true)]) {
            batch.map_or(Ok(()), |batch| job.uses_batch(batch, count, writes))?;
        }
        let depth = a.shape()[1];
        let tiles = Tiles::new::<T>(d.shape(), depth, count, job.threads()?);
        job.run(tiles.count(), tiles.nanos, move |tile| {
            let (index, rows, columns) = tiles.get(tile);
            let (alpha, beta, [mut a_space, mut b_space, mut sums]) =
                (alpha.get(), beta.get(), [const { Vec::new() }; 3]);
            let a = a.at(index).block(rows.clone(), 0..depth).as_type(&mut a_space);
            let b = b.at(index).block(0..depth, columns.clone()).as_type(&mut b_space);
            let [c, d] = [c, d].map(|it| it.at(index).block(rows.clone(), columns.clone()));
            let in_place = d.of_type().filter(|_| c == d || beta.is_zero());
            let sums = in_place.unwrap_or_else(|| if beta.is_zero() { d } else { c }.copied(&mut sums));
            multiply(alpha, a, b, beta, sums);
            epilogue.into_iter().for_each(|it| it.apply(sums, index, rows.clone(), columns.clone()));
            if in_place.is_none() {
                d.assign(sums);
            }
        })
    }
}
