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
use crate::mixed::DataType;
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

/// A size as either kind of call takes it.
trait Whole: Copy + TryInto<usize> {
    /// 0 if it is negative.
    fn count(self) -> usize {
        self.try_into().unwrap_or(0)
    }
}

impl Whole for i32 {}
impl Whole for i64 {}

fn make(
    lengths: &[impl Whole],
    layouts: Option<[Layout; 2]>,
    kind: u32,
    batch: impl Whole,
) -> Result<Arc<dyn Any + Send + Sync>> {
    let (lengths, batch): (Vec<_>, _) = (lengths.iter().map(|it| it.count()).collect(), batch.count());
    let points = lengths.iter().try_fold(batch, |points, &it| points.checked_mul(it)).filter(|&it| it < 1 << 48);
    if batch < 1 || points.is_none() || !lengths.iter().all(|it| (1..=MOST_POINTS).contains(it)) {
        return Err(Error::BadSize);
    }
    match kind {
        CUFFT_C2C | CUFFT_R2C | CUFFT_C2R => Ok(Arc::new(Transform::<f32>::new(lengths, batch, layouts, kind))),
        CUFFT_Z2Z | CUFFT_D2Z | CUFFT_Z2D => Ok(Arc::new(Transform::<f64>::new(lengths, batch, layouts, kind))),
        _ => Err(Error::BadType),
    }
}

unsafe fn make_many<N: Whole>(
    rank: i32,
    n: In<N>,
    sides: [(In<N>, N, N); 2],
    kind: u32,
    batch: N,
) -> Result<Arc<dyn Any + Send + Sync>> {
    let rank = (1..=3).contains(&rank).then_some(rank as usize).ok_or(Error::BadSize)?;
    let [input, output] = sides.map(|(lengths, step, distance)| {
        let lengths = lengths.slice(rank)?.iter().map(|it| it.count()).collect();
        Some(Layout { lengths, step: step.count(), distance: distance.count() })
    });
    let layouts = input.zip(output).map(<[Layout; 2]>::from);
    let is_possible =
        |it: &Layout| it.step > 0 && (it.distance > 0 || batch.count() == 1) && !it.lengths[1..].contains(&0);
    valid(layouts.iter().flatten().all(is_possible))?;
    make(n.first(rank)?, layouts, kind, batch)
}

/// Each way to describe a transform makes a new plan, or completes one.
macro_rules! plans {
    ($($new:ident $complete:ident $size:ident $estimate:ident($($name:ident: $type:ty),*) = $make:expr;)*) => {$(
        pub unsafe fn $new(plan: Out<i32>, $($name: $type),*) -> Result {
            add(plan, Plan { stream: Stream::default(), transform: Some($make?) })
        }

        pub unsafe fn $complete(plan: Handle<Plan>, $($name: $type,)* work_bytes: Option<Out<usize>>) -> Result {
            complete(&plan, $make?, work_bytes)
        }

        pub unsafe fn $size(_: Handle<Plan>, $($name: $type,)* work_bytes: Out<usize>) -> Result {
            $estimate($($name,)* work_bytes)
        }

        pub unsafe fn $estimate($($name: $type,)* work_bytes: Out<usize>) -> Result {
            $make.and_then(|_| work_bytes.set(0))
        }
    )*};
}

plans! {
    Plan1d MakePlan1d GetSize1d Estimate1d(nx: i32, kind: u32, batch: i32) = make(&[nx], None, kind, batch);
    Plan2d MakePlan2d GetSize2d Estimate2d(nx: i32, ny: i32, kind: u32) = make(&[nx, ny], None, kind, 1);
    Plan3d MakePlan3d GetSize3d Estimate3d(nx: i32, ny: i32, nz: i32, kind: u32) = make(&[nx, ny, nz], None, kind, 1);
    PlanMany MakePlanMany GetSizeMany EstimateMany(rank: i32, n: In<i32>, inembed: In<i32>, istride: i32, idist: i32, onembed: In<i32>,
        ostride: i32, odist: i32, kind: u32, batch: i32
    ) = make_many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], kind, batch);
}

fn complete(plan: &Handle<Plan>, transform: Arc<dyn Any + Send + Sync>, work_bytes: Option<Out<usize>>) -> Result {
    plan.change(|it| it.transform = Some(transform))?;
    work_bytes.map_or(Ok(()), |it| it.set(0))
}

pub unsafe fn MakePlanMany64(
    plan: Handle<Plan>,
    rank: i32,
    n: In<i64>,
    inembed: In<i64>,
    istride: i64,
    idist: i64,
    onembed: In<i64>,
    ostride: i64,
    odist: i64,
    kind: u32,
    batch: i64,
    work_bytes: Option<Out<usize>>,
) -> Result {
    complete(
        &plan,
        make_many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], kind, batch)?,
        work_bytes,
    )
}

pub unsafe fn XtMakePlanMany(
    plan: Handle<Plan>,
    rank: i32,
    n: In<i64>,
    inembed: In<i64>,
    istride: i64,
    idist: i64,
    input: DataType,
    onembed: In<i64>,
    ostride: i64,
    odist: i64,
    output: DataType,
    batch: i64,
    work_bytes: Option<Out<usize>>,
    _compute: DataType,
) -> Result {
    let kind = match (input, output) {
        (DataType::C32, DataType::C32) => CUFFT_C2C,
        (DataType::F32, DataType::C32) => CUFFT_R2C,
        (DataType::C32, DataType::F32) => CUFFT_C2R,
        (DataType::C64, DataType::C64) => CUFFT_Z2Z,
        (DataType::F64, DataType::C64) => CUFFT_D2Z,
        (DataType::C64, DataType::F64) => CUFFT_Z2D,
        _ => return Err(Error::BadType),
    };
    MakePlanMany64(plan, rank, n, inembed, istride, idist, onembed, ostride, odist, kind, batch, work_bytes)
}

pub unsafe fn XtExec(plan: Handle<Plan>, input: Pointer<u8>, output: Pointer<u8>, direction: i32) -> Result {
    macro_rules! in_precision {
        ($transform:expr, $real:ty) => {
            match $transform.downcast_ref::<Transform<$real>>().map(|it| &it.last) {
                Some(LastAxis::Complex) => return ExecComplex::<$real>(plan, input.cast(), output.cast(), direction),
                Some(LastAxis::FromReal(_)) => return ExecFromReal::<$real>(plan, input.cast(), output.cast()),
                Some(LastAxis::ToReal(_)) => return ExecToReal::<$real>(plan, input.cast(), output.cast()),
                None => {}
            }
        };
    }
    if let Some(transform) = plan.get().transform {
        in_precision!(transform, f32);
        in_precision!(transform, f64);
    }
    Err(Error::BadHandle)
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
