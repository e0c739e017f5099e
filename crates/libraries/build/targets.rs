//! Which Rust function answers each C call.

/// The start of a call's name, and its module.
const MODULES: [(&str, &str); 6] = [
    ("cublasLt", "lt"),
    ("cublas", "blas"),
    ("cufft", "fft"),
    ("curand", "rand"),
    ("cusolverDn", "solver"),
    ("cusparse", "sparse"),
];

/// What names a precision in BLAS, with the element's type and its real type.
const PRECISIONS: [(char, &str, &str); 4] =
    [('S', "f32", "f32"), ('D', "f64", "f64"), ('C', "C32", "f32"), ('Z', "C64", "f64")];

/// BLAS's operations that share a function. `$T` is the element's type and `$R` its real type; `true` conjugates.
const SHARED: &str = "
    dot=dot<$T,false> dotu=dot<$T,false> dotc=dot<$T,true> ger=ger<$T,false> geru=ger<$T,false> gerc=ger<$T,true>
    scal=scal<$T,$T> rot=rot<$T,$T> symv=symv<$T,false> hemv=symv<$T,true> sbmv=sbmv<$T,false> hbmv=sbmv<$T,true>
    spmv=spmv<$T,false> hpmv=spmv<$T,true> syr=syr<$T,$T,false> her=syr<$T,$R,true> syr2=syr2<$T,false>
    her2=syr2<$T,true> spr=spr<$T,false> hpr=spr<$T,true> spr2=spr2<$T,false> hpr2=spr2<$T,true> symm=symm<$T,false>
    hemm=symm<$T,true> syrk=syrk<$T,$T,false> herk=syrk<$T,$R,true> gemm3m=gemm<$T>
    syr2k=syr2k<$T,$T,false,true> her2k=syr2k<$T,$R,true,true> syrkx=syr2k<$T,$T,false,false> herkx=syr2k<$T,$R,true,false>
    trmv=trmv<$T,false> trsv=trmv<$T,true> tbmv=tbmv<$T,false> tbsv=tbmv<$T,true> tpmv=tpmv<$T,false> tpsv=tpmv<$T,true>";

/// Calls whose function has another name.
const IRREGULAR: &str = "
    cublasIsamax=extreme<f32,true> cublasIdamax=extreme<f64,true> cublasIcamax=extreme<C32,true>
    cublasIzamax=extreme<C64,true> cublasIsamin=extreme<f32,false> cublasIdamin=extreme<f64,false>
    cublasIcamin=extreme<C32,false> cublasIzamin=extreme<C64,false> cublasScasum=asum<C32> cublasDzasum=asum<C64>
    cublasScnrm2=nrm2<C32> cublasDznrm2=nrm2<C64> cublasCsscal=scal<C32,f32> cublasZdscal=scal<C64,f64>
    cublasCsrot=rot<C32,f32> cublasZdrot=rot<C64,f64> cublasHgemmBatched=gemmBatched<f16>
    cublasHgemmStridedBatched=gemmStridedBatched<f16> cublasGetVector=SetVector cublasGetMatrix=SetMatrix
    cublasGetVectorAsync=SetVectorAsync cublasGetMatrixAsync=SetMatrixAsync cublasSgemmEx=SgemmEx
    cublasDotEx=DotEx<false> cublasDotEx_64=DotEx<false> cublasDotcEx=DotEx<true> cublasScalEx=ScalEx
    cublasLtMatmulDescDestroy=Destroy<Description> cublasLtMatrixLayoutDestroy=Destroy<Description>
    cublasLtMatmulPreferenceDestroy=Destroy<Description> cublasLtDestroy=Destroy<()>
    cublasLtMatmulDescSetAttribute=SetAttribute cublasLtMatrixLayoutSetAttribute=SetAttribute
    cublasLtMatmulPreferenceSetAttribute=SetAttribute cublasLtMatmulDescGetAttribute=GetAttribute
    cublasLtMatrixLayoutGetAttribute=GetAttribute cublasLtMatmulPreferenceGetAttribute=GetAttribute
    cufftExecC2C=ExecComplex<f32> cufftExecZ2Z=ExecComplex<f64> cufftExecR2C=ExecFromReal<f32> cufftExecD2Z=ExecFromReal<f64>
    cufftExecC2R=ExecToReal<f32> cufftExecZ2D=ExecToReal<f64> cusparseCreateConstCsr=CreateCsr
    cusparseCreateConstCoo=CreateCoo cusparseCreateConstDnVec=CreateDnVec cusparseCreateConstDnMat=CreateDnMat
    cusparseDestroyDnVec=DestroyDnMat cusparseDnVecSetValues=DnMatSetValues cusparseDnVecGetValues=DnMatGetValues
    cusparseCooSetPointers=CsrSetPointers";

fn look_up(table: &'static str, key: &str) -> Option<&'static str> {
    table.split_whitespace().find_map(|row| row.strip_prefix(key)?.strip_prefix('='))
}

/// The library that a call belongs to, as its calls' names start, and the path of its function.
pub fn of(call: &str) -> Option<(&'static str, String)> {
    let (library, module, rest) =
        MODULES.iter().find_map(|&(library, module)| Some((library, module, call.strip_prefix(library)?)))?;
    let typed = PRECISIONS.iter().filter(|_| ["blas", "solver", "sparse"].contains(&module)).find_map(
        |&(letter, element, real)| {
            let is_plain =
                ["Set", "Create", "Destroy", "SpM", "SpSV", "Sparse", "DnMat", "DnVec", "Csr", "Coo", "Dense"]
                    .iter()
                    .any(|it| rest.starts_with(it));
            let operation = rest.strip_prefix(letter).filter(|_| !is_plain)?;
            let function = look_up(SHARED, operation).map_or_else(|| format!("{operation}<$T>"), Into::into);
            Some(function.replace("$T", element).replace("$R", real))
        },
    );
    let function = look_up(IRREGULAR, call).map(Into::into).or(typed).unwrap_or_else(|| rest.into());
    Some((library, format!("{module}::{}", function.replace('<', "::<"))))
}
