//! cuBLASLt: products that descriptors describe.

#![allow(unsafe_op_in_unsafe_fn, reason = "each call passes its own contract on to the views that it makes")]

use std::collections::BTreeMap;
use std::ffi::c_void;

use crate::arguments::{In, Out, choice, create, operation};
use crate::error::{Error, Result, valid};
use crate::handle::Handle;
use crate::host::Stream;
use crate::job::{Context, Job, Pieces};
use crate::matrix::{Matrix, Operation, Pointer};
use crate::mixed::{Batch, DataType, Spacing};
use crate::product::{Activation, Epilogue, Product};
use crate::sys::*;
use crate::tuning::{PANEL, STREAM_RATE};

type Any = Pointer<u8>;
type Descriptor = Handle<Description>;

/// The size in bytes and the value of each attribute that a descriptor has.
#[derive(Clone)]
pub struct Description(BTreeMap<u32, (usize, u64)>);

/// The value of an attribute that follows from others until it is set.
const UNSET: u64 = u32::MAX as u64;

impl Description {
    fn new<const N: usize>(attributes: [(u32, usize, u64); N]) -> Self {
        Self(attributes.into_iter().map(|(which, bytes, value)| (which, (bytes, value))).collect())
    }

    fn get(&self, which: u32) -> Result<u64> {
        self.0.get(&which).map(|&(_, value)| value).ok_or(Error::BadValue)
    }

    fn operation(&self, which: u32) -> Result<Operation> {
        operation(self.get(which)? as u32)
    }

    /// The matrices at an address, as this layout has them.
    unsafe fn batch(&self, at: Any) -> Result<Batch> {
        let element = DataType::of(self.get(CUBLASLT_MATRIX_LAYOUT_TYPE)? as u32)?;
        let order = choice(self.get(CUBLASLT_MATRIX_LAYOUT_ORDER)? as u32, &[Operation::None, Operation::Transpose]);
        let length = |which| i32::try_from(self.get(which)?).map(|it| it as usize).or(Err(Error::BadSize));
        let shape = [length(CUBLASLT_MATRIX_LAYOUT_ROWS)?, length(CUBLASLT_MATRIX_LAYOUT_COLS)?];
        let spacing = Spacing::Stride(self.get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)? as isize);
        Batch::new(at, element, order.or(Err(Error::Unsupported))?, shape, length(CUBLASLT_MATRIX_LAYOUT_LD)?, spacing)
    }

    /// The matrices whose address and stride two attributes give.
    unsafe fn attached(
        &self,
        [pointer, stride]: [u32; 2],
        element: DataType,
        shape: [usize; 2],
        ld: usize,
    ) -> Result<Batch> {
        let (at, spacing) = (Pointer::at(self.get(pointer)? as usize), Spacing::Stride(self.get(stride)? as isize));
        Batch::new(at, element, Operation::None, shape, ld, spacing)
    }

    unsafe fn bias(&self, result: DataType, length: usize) -> Result<Batch> {
        let element = match self.get(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE)? {
            UNSET if result == DataType::I8 => DataType::F32,
            UNSET => result,
            given => DataType::of(given as u32)?,
        };
        let place = [CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE];
        self.attached(place, element, [length, 1], length.max(1))
    }

    unsafe fn epilogue(&self, result: Batch) -> Result<Epilogue> {
        let (kind, [m, n]) = (self.get(CUBLASLT_MATMUL_DESC_EPILOGUE)? as u32, result.shape());
        let bias = || self.bias(result.data_type(), m);
        let inputs = || {
            let place = [CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE];
            self.attached(place, result.data_type(), [m, n], self.get(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD)? as usize)
        };
        let activation = match kind & !CUBLASLT_EPILOGUE_BIAS {
            0 | CUBLASLT_EPILOGUE_DEFAULT => Activation::None,
            CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB if kind & CUBLASLT_EPILOGUE_BIAS == 0 => {
                Activation::None
            }
            CUBLASLT_EPILOGUE_RELU => Activation::Relu,
            CUBLASLT_EPILOGUE_GELU => Activation::Gelu(None),
            CUBLASLT_EPILOGUE_GELU_AUX => Activation::Gelu(Some(inputs()?)),
            CUBLASLT_EPILOGUE_DGELU => Activation::GeluSlope(inputs()?),
            _ => return Err(Error::Unsupported),
        };
        Ok(Epilogue { bias: (kind & CUBLASLT_EPILOGUE_BIAS != 0).then(bias).transpose()?, activation })
    }
}

pub fn Create(handle: Out<cublasLtHandle_t>) -> Result {
    create(handle, ())
}

pub fn Destroy<T: Send + 'static>(handle: Handle<T>) -> Result {
    handle.destroy()
}

pub fn MatmulDescCreate(product: Out<cublasLtMatmulDesc_t>, compute: u32, scale: u32) -> Result {
    crate::blas::scale_type(compute, DataType::of(scale)?)?;
    let attributes = [
        (CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4, compute.into()),
        (CUBLASLT_MATMUL_DESC_SCALE_TYPE, 4, scale.into()),
        (CUBLASLT_MATMUL_DESC_POINTER_MODE, 4, 0),
        (CUBLASLT_MATMUL_DESC_TRANSA, 4, 0),
        (CUBLASLT_MATMUL_DESC_TRANSB, 4, 0),
        (CUBLASLT_MATMUL_DESC_EPILOGUE, 4, CUBLASLT_EPILOGUE_DEFAULT.into()),
        (CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8, 0),
        (CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 8, 0),
        (CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4, UNSET),
        (CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, 8, 0),
        (CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, 8, 0),
        (CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, 8, 0),
    ];
    create(product, Description::new(attributes))
}

pub fn MatrixLayoutCreate(
    layout: Out<cublasLtMatrixLayout_t>,
    element: u32,
    rows: u64,
    columns: u64,
    ld: usize,
) -> Result {
    DataType::of(element)?;
    let attributes = [
        (CUBLASLT_MATRIX_LAYOUT_TYPE, 4, element.into()),
        (CUBLASLT_MATRIX_LAYOUT_ORDER, 4, 0),
        (CUBLASLT_MATRIX_LAYOUT_ROWS, 8, rows),
        (CUBLASLT_MATRIX_LAYOUT_COLS, 8, columns),
        (CUBLASLT_MATRIX_LAYOUT_LD, 8, ld as u64),
        (CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4, 1),
        (CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8, 0),
    ];
    create(layout, Description::new(attributes))
}

pub fn MatmulPreferenceCreate(preference: Out<cublasLtMatmulPreference_t>) -> Result {
    create(
        preference,
        Description::new([(CUBLASLT_MATMUL_PREF_SEARCH_MODE, 4, 0), (CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 8, 0)]),
    )
}

pub unsafe fn SetAttribute(descriptor: Descriptor, which: u32, value: In<c_void>, bytes: usize) -> Result {
    valid(descriptor.get().0.get(&which).is_some_and(|&(size, _)| size == bytes))?;
    let mut word = [0; 8];
    word[..bytes].copy_from_slice(value.cast().first(bytes)?);
    descriptor.change(|it| _ = it.0.insert(which, (bytes, u64::from_le_bytes(word))))
}

pub unsafe fn GetAttribute(
    descriptor: Descriptor,
    which: u32,
    value: *mut c_void,
    bytes: usize,
    written: Option<Out<usize>>,
) -> Result {
    let (size, word) = *descriptor.get().0.get(&which).ok_or(Error::BadValue)?;
    valid(if bytes == 0 { written.is_some() } else { bytes == size && !value.is_null() })?;
    if bytes > 0 {
        value.cast::<u8>().copy_from(word.to_le_bytes().as_ptr(), bytes);
    }
    written.map_or(Ok(()), |written| written.set(size))
}

/// There is one algorithm, and it needs no workspace.
pub fn MatmulAlgoGetHeuristic(
    _: Handle<()>,
    _: Descriptor,
    _: Descriptor,
    _: Descriptor,
    _: Descriptor,
    _: Descriptor,
    _: Descriptor,
    most: usize,
    results: Out<cublasLtMatmulHeuristicResult_t>,
    count: Out<i32>,
) -> Result {
    valid(most > 0)?;
    let algo = cublasLtMatmulAlgo_t { data: [0; 8] };
    results.set(cublasLtMatmulHeuristicResult_t {
        algo,
        workspaceSize: 0,
        state: 0,
        wavesCount: 1.0,
        reserved: [0; 4],
    })?;
    count.set(1)
}

pub unsafe fn Matmul(
    _: Any,
    description: Descriptor,
    alpha: Any,
    a: Any,
    a_layout: Descriptor,
    b: Any,
    b_layout: Descriptor,
    beta: Any,
    c: Any,
    c_layout: Descriptor,
    d: Any,
    d_layout: Descriptor,
    _algorithm: Any,
    _workspace: Any,
    _bytes: usize,
    stream: Stream,
) -> Result {
    let (description, layouts) = (description.get(), [a_layout, b_layout, c_layout, d_layout].map(|it| it.get()));
    let a = layouts[0].batch(a)?.apply(description.operation(CUBLASLT_MATMUL_DESC_TRANSA)?);
    let b = layouts[1].batch(b)?.apply(description.operation(CUBLASLT_MATMUL_DESC_TRANSB)?);
    // With a zero beta there need be no `c`.
    let (c, d) = (if c.address == 0 { layouts[3].batch(d) } else { layouts[2].batch(c) }?, layouts[3].batch(d)?);
    let ([m, k], [depth, n], count) = (a.shape(), b.shape(), layouts[3].get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)?);
    valid(k == depth && c.shape() == [m, n] && d.shape() == [m, n] && i32::try_from(count).is_ok())?;
    valid(layouts.iter().all(|it| it.get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT).is_ok_and(|own| own == count)))?;

    let is_device_mode = choice(description.get(CUBLASLT_MATMUL_DESC_POINTER_MODE)? as u32, &[false, true])?;
    let (context, count) = (Context { stream, is_device_mode, ..Context::default() }, count as usize);
    let scale = DataType::of(description.get(CUBLASLT_MATMUL_DESC_SCALE_TYPE)? as u32)?;
    let summed = match description.get(CUBLASLT_MATMUL_DESC_EPILOGUE)? as u32 {
        CUBLASLT_EPILOGUE_BGRADA => Some((a, description.bias(d.data_type(), m)?)),
        CUBLASLT_EPILOGUE_BGRADB => Some((b.apply(Operation::Transpose), description.bias(d.data_type(), n)?)),
        _ => None,
    };
    let product = Product { a, b, c, d, count, epilogue: Some(description.epilogue(d)?) };
    product.run_scaled(Job::new(context), scale, [alpha, beta])?;
    summed.map_or(Ok(()), |(terms, sums)| sum_rows(Job::new(context), terms, sums, count))
}

/// A bias's gradient.
fn sum_rows(mut job: Job, terms: Batch, sums: Batch, count: usize) -> Result {
    job.uses_batch(terms, count, false)?;
    job.uses_batch(sums, count, true)?;
    let [rows, columns] = terms.shape();
    let pieces = Pieces { total: rows, length: PANEL };
    job.run(count * pieces.count(), count as f64 * (rows * columns) as f64 / STREAM_RATE, move |task| {
        let (index, own, mut space) = (task / pieces.count(), pieces.get(task % pieces.count()), Vec::new());
        let (terms, mut totals) =
            (terms.at(index).block(own.clone(), 0..columns).as_type(&mut space), vec![0.0; own.len()]);
        let totals = Matrix::<f64>::of(&mut totals, [own.len(), 1]);
        (0..columns).for_each(|column| totals.update(terms.column(column), |total, term: f64| total + term));
        sums.at(index).block(own, 0..1).assign(totals);
    })
}
