//! Makes a portable module of what clang makes of CUDA source for `nvptx64`.

use artifact::container;
use artifact::request::Failure;
use llvm::Module;

use crate::diagnostic::{Faults, compiler_error, program_error};
use crate::ptx_reader::{self, DATA_LAYOUT, TRIPLE};

pub fn bitcode(module: &container::Module) -> Result<container::Module, Failure> {
    llvm::scoped(|| {
        let module = crate::open(module)?;
        self::module(&module)?;
        Ok(container::Module { bitcode: module.to_bitcode() })
    })
}

pub fn module(module: &Module) -> Result<(), Failure> {
    if !module.triple().starts_with("nvptx64-") {
        return Err(program_error("the module was not compiled as CUDA"));
    }
    module.nvptx_to_spir();
    module.set_target(TRIPLE, DATA_LAYOUT);
    module.run_passes("globaldce", None).map_err(compiler_error)?;
    let mut faults = Faults::default();
    for function in module.functions().into_iter().filter(|function| function.name().starts_with("llvm.nvvm.")) {
        faults.add(*function, format!("`{}` exists only on NVIDIA's GPUs", function.name()));
    }
    ptx_reader::lower(module, &mut faults)?;
    faults.into_result()?;
    ptx_reader::system_calls::lower(module).map_err(program_error)?;
    module.verify().map_err(|why| program_error(format!("the program is not well formed: {why}")))
}
