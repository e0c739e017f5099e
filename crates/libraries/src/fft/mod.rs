//! cuFFT: plans, and the order of a transform's passes. Each pass transforms along one axis.

#![allow(unsafe_op_in_unsafe_fn, reason = "each call passes its own contract on to the views that it makes")]

mod pass;

use std::any::Any;
use std::sync::Arc;

use num_complex::Complex;
use pass::{Array, Real};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};

use crate::arguments::{In, Out};
use crate::error::{Error, Result, valid};
use crate::handle::{self, Handle};
use crate::host::Stream;
use crate::job::Job;
use crate::matrix::Pointer;
use crate::number::Element;
use crate::sys::*;

/// The longest axis. A plan for one takes seconds and gigabytes.
const MOST_POINTS: usize = 1 << 28;

#[derive(Clone, Default)]
pub struct Plan {
    stream: Stream,
    /// A [`Transform`], once the plan is made.
    transform: Option<Arc<dyn Any + Send + Sync>>,
}

/// How a side's elements are laid out: the stored lengths of the axes, and the steps between elements and transforms.
#[derive(Clone)]
struct Layout {
    lengths: Vec<usize>,
    step: usize,
    distance: usize,
}

enum LastAxis<R> {
    Complex,
    FromReal(Arc<dyn RealToComplex<R>>),
    ToReal(Arc<dyn ComplexToReal<R>>),
}

struct Transform<R: Real> {
    lengths: Vec<usize>,
    batch: usize,
    /// Of the input and the output, unless they are dense.
    layouts: Option<[Layout; 2]>,
    /// Forward and inverse, for each complex axis.
    axes: Vec<[Arc<dyn Fft<R>>; 2]>,
    last: LastAxis<R>,
}

impl<R: Real> Transform<R> {
    fn new(lengths: Vec<usize>, batch: usize, layouts: Option<[Layout; 2]>, kind: u32) -> Self {
        let (mut planner, mut real, rank) = (FftPlanner::new(), RealFftPlanner::new(), lengths.len());
        let last = match kind {
            CUFFT_R2C | CUFFT_D2Z => LastAxis::FromReal(real.plan_fft_forward(lengths[rank - 1])),
            CUFFT_C2R | CUFFT_Z2D => LastAxis::ToReal(real.plan_fft_inverse(lengths[rank - 1])),
            _ => LastAxis::Complex,
        };
        let complex = &lengths[..rank - usize::from(!matches!(last, LastAxis::Complex))];
        let axes = complex.iter().map(|&it| [planner.plan_fft_forward(it), planner.plan_fft_inverse(it)]).collect();
        Self { lengths, batch, layouts, axes, last }
    }

    /// Side 0 is the input. The last axis has `last` elements, and room for `room` where the layout is dense.
    unsafe fn array<T: Element>(&self, at: Pointer<T>, side: usize, last: usize, room: usize) -> Result<Array<T>> {
        let with_last = |last| [&self.lengths[..self.lengths.len() - 1], &[last]].concat();
        let dense = || Layout { lengths: with_last(room), step: 1, distance: with_last(room).iter().product() };
        let Layout { lengths: stored, mut step, distance } =
            self.layouts.as_ref().map_or_else(dense, |it| it[side].clone());
        let mut axes = Vec::new();
        for (&length, &stored) in with_last(last).iter().zip(&stored).rev() {
            axes.insert(0, (length, step));
            step = step.saturating_mul(stored);
        }
        axes.insert(0, (self.batch, distance));
        Array::new(at, axes)
    }

    /// The real side and the complex side of a real transform. In place, rows of reals are padded to the complex ones.
    unsafe fn real_arrays(
        &self,
        real: Pointer<R>,
        real_side: usize,
        complex: Pointer<Complex<R>>,
    ) -> Result<(Array<R>, Array<Complex<R>>)>
    where
        Complex<R>: Element,
    {
        let length = self.lengths[self.lengths.len() - 1];
        let (half, is_in_place) = (length / 2 + 1, real.address == complex.address);
        let real = self.array(real, real_side, length, if is_in_place { 2 * half } else { length })?;
        Ok((real, self.array(complex, 1 - real_side, half, half)?))
    }

    /// The passes along all but the last axis, in place.
    fn run_outer(&self, job: &Job, array: &Array<Complex<R>>, is_inverse: bool) -> Result
    where
        Complex<R>: Element,
    {
        (0..self.lengths.len() - 1)
            .rev()
            .try_for_each(|axis| pass::complex(job, array, array, axis + 1, &self.axes[axis][usize::from(is_inverse)]))
    }
}

fn start<R: Real>(plan: Handle<Plan>) -> Result<(Job, Arc<Transform<R>>)> {
    let Plan { stream, transform } = plan.get();
    Ok((Job::on(stream), transform.ok_or(Error::BadHandle)?.downcast().or(Err(Error::BadType))?))
}

pub unsafe fn ExecComplex<R: Real>(
    plan: Handle<Plan>,
    input: Pointer<Complex<R>>,
    output: Pointer<Complex<R>>,
    direction: i32,
) -> Result
where
    Complex<R>: Element,
{
    let (mut job, it) = start::<R>(plan)?;
    let LastAxis::Complex = it.last else { return Err(Error::BadType) };
    valid(direction.abs() == 1)?;
    let (rank, length, is_inverse) = (it.lengths.len(), it.lengths[it.lengths.len() - 1], direction == 1);
    let (input, output) = (it.array(input, 0, length, length)?, it.array(output, 1, length, length)?);
    let input = pass::separate(&mut job, input, &output)?;
    pass::complex(&job, &input, &output, rank, &it.axes[rank - 1][usize::from(is_inverse)])?;
    it.run_outer(&job, &output, is_inverse)
}

pub unsafe fn ExecFromReal<R: Real>(plan: Handle<Plan>, input: Pointer<R>, output: Pointer<Complex<R>>) -> Result
where
    Complex<R>: Element,
{
    let (mut job, it) = start::<R>(plan)?;
    let LastAxis::FromReal(last) = &it.last else { return Err(Error::BadType) };
    let (input, output) = it.real_arrays(input, 0, output)?;
    let input = pass::separate(&mut job, input, &output)?;
    pass::from_real(&job, &input, &output, last)?;
    it.run_outer(&job, &output, false)
}

/// In more than one dimension it overwrites its input, as cuFFT may.
pub unsafe fn ExecToReal<R: Real>(plan: Handle<Plan>, input: Pointer<Complex<R>>, output: Pointer<R>) -> Result
where
    Complex<R>: Element,
{
    let (mut job, it) = start::<R>(plan)?;
    let LastAxis::ToReal(last) = &it.last else { return Err(Error::BadType) };
    let (output, input) = it.real_arrays(output, 1, input)?;
    let input = pass::separate(&mut job, input, &output)?;
    it.run_outer(&job, &input, true)?;
    pass::to_real(&job, &input, &output, last)
}

fn make(lengths: &[i32], layouts: Option<[Layout; 2]>, kind: u32, batch: i32) -> Result<Arc<dyn Any + Send + Sync>> {
    let lengths: Vec<_> = lengths.iter().map(|&it| it as usize).collect();
    let points =
        lengths.iter().try_fold(batch as usize, |points, &it| points.checked_mul(it)).filter(|&it| it < 1 << 48);
    if batch < 1 || points.is_none() || !lengths.iter().all(|it| (1..=MOST_POINTS).contains(it)) {
        return Err(Error::BadSize);
    }
    match kind {
        CUFFT_C2C | CUFFT_R2C | CUFFT_C2R => {
            Ok(Arc::new(Transform::<f32>::new(lengths, batch as usize, layouts, kind)))
        }
        CUFFT_Z2Z | CUFFT_D2Z | CUFFT_Z2D => {
            Ok(Arc::new(Transform::<f64>::new(lengths, batch as usize, layouts, kind)))
        }
        _ => Err(Error::BadType),
    }
}

unsafe fn make_many(
    rank: i32,
    n: In<i32>,
    sides: [(In<i32>, i32, i32); 2],
    kind: u32,
    batch: i32,
) -> Result<Arc<dyn Any + Send + Sync>> {
    let rank = (1..=3).contains(&rank).then_some(rank as usize).ok_or(Error::BadSize)?;
    let [input, output] = sides.map(|(lengths, step, distance)| {
        let lengths = lengths.slice(rank)?.iter().map(|&it| it.max(0) as usize).collect();
        Some(Layout { lengths, step: step.max(0) as usize, distance: distance.max(0) as usize })
    });
    let layouts = input.zip(output).map(<[Layout; 2]>::from);
    let is_possible = |it: &Layout| it.step > 0 && (it.distance > 0 || batch == 1) && !it.lengths[1..].contains(&0);
    valid(layouts.iter().flatten().all(is_possible))?;
    make(n.first(rank)?, layouts, kind, batch)
}

/// Each way to describe a transform makes a new plan, or completes one.
macro_rules! plans {
    ($($new:ident $complete:ident($($name:ident: $type:ty),*) = $make:expr;)*) => {$(
        pub unsafe fn $new(plan: Out<i32>, $($name: $type),*) -> Result {
            add(plan, Plan { stream: Stream::default(), transform: Some($make?) })
        }

        pub unsafe fn $complete(plan: Handle<Plan>, $($name: $type,)* work_bytes: Option<Out<usize>>) -> Result {
            let transform = $make?;
            plan.change(|it| it.transform = Some(transform))?;
            work_bytes.map_or(Ok(()), |it| it.set(0))
        }
    )*};
}

plans! {
    Plan1d MakePlan1d(nx: i32, kind: u32, batch: i32) = make(&[nx], None, kind, batch);
    Plan2d MakePlan2d(nx: i32, ny: i32, kind: u32) = make(&[nx, ny], None, kind, 1);
    Plan3d MakePlan3d(nx: i32, ny: i32, nz: i32, kind: u32) = make(&[nx, ny, nz], None, kind, 1);
    PlanMany MakePlanMany(rank: i32, n: In<i32>, inembed: In<i32>, istride: i32, idist: i32, onembed: In<i32>,
        ostride: i32, odist: i32, kind: u32, batch: i32
    ) = make_many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], kind, batch);
}

fn add(out: Out<i32>, plan: Plan) -> Result {
    out.set(handle::add(plan).try_into().or(Err(Error::Failed))?)
}

pub fn Create(plan: Out<i32>) -> Result {
    add(plan, Plan::default())
}

pub fn Destroy(plan: Handle<Plan>) -> Result {
    plan.destroy()
}

pub fn GetVersion(version: Out<i32>) -> Result {
    version.set(CUFFT_VERSION as i32)
}

pub fn SetStream(plan: Handle<Plan>, stream: Stream) -> Result {
    plan.change(|it| it.stream = stream)
}

/// No plan needs a work area of the program's.
pub fn GetSize(_: Handle<Plan>, work_bytes: Out<usize>) -> Result {
    work_bytes.set(0)
}

pub fn SetAutoAllocation(_: Handle<Plan>, _allocates: i32) -> Result {
    Ok(())
}

pub fn SetWorkArea(_: Handle<Plan>, _area: Pointer<u8>) -> Result {
    Ok(())
}
