//! The compiler up to `Prepare`, and the built-in library.

mod accuracy;
mod collectives;
mod coverage;
mod measure;
mod programs;
mod server;
mod signatures;
mod spirv;

use artifact::request::{Compile, Failure, Language, Prepared};
use artifact::target::{CpuLevel, CpuTarget, Target};

const FEATURES: &str = "
    cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_fp64 cl_khr_global_int32_base_atomics
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups cl_khr_subgroup_ballot
    cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_rotate cl_khr_subgroup_shuffle
    cl_khr_subgroup_shuffle_relative cl_khr_extended_bit_ops cl_khr_integer_dot_product
    __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device
    __opencl_c_atomic_scope_all_devices __opencl_c_fp64 __opencl_c_generic_address_space __opencl_c_int64
    __opencl_c_integer_dot_product_input_4x8bit __opencl_c_integer_dot_product_input_4x8bit_packed
    __opencl_c_program_scope_global_variables __opencl_c_subgroups __opencl_c_work_group_collective_functions";

fn request(source: impl AsRef<[u8]>, options: &str) -> Compile {
    Compile {
        language: Language::OpenClC,
        source: source.as_ref().into(),
        headers: Vec::new(),
        options: options.into(),
        features: FEATURES.split_whitespace().map(String::from).collect(),
        defines: vec!["__OPENCL_VERSION__=300".into()],
        directory: std::env::temp_dir(),
    }
}

fn target(level: CpuLevel) -> Target {
    Target::Cpu(CpuTarget { level, fast_gather: false })
}

fn build(request: &Compile) -> Result<Prepared, Failure> {
    compiler::prepare(&compiler::compile(request)?.module, target(CpuLevel::Avx2))
}

fn built(source: &str, options: &str) -> Prepared {
    build(&request(source, options)).unwrap_or_else(|failure| panic!("{failure}"))
}

fn text_of(prepared: &Prepared) -> String {
    llvm::scoped(|| llvm::Module::from_bitcode(&prepared.program.bitcode).unwrap().to_string())
}
