//! Lanewise's compiler: the answer to each [`Request`], and the [`server`] that gives it in a process of its own.

mod address;
mod builtins;
mod copies;
pub mod cpu;
mod diagnostic;
mod extract;
mod files;
mod hip;
mod inline;
mod matrix;
mod opencl;
mod prepare;
mod primitive;
mod program;
mod ptx;
mod ptx_reader;
mod retarget;
mod rounding;
pub mod server;
pub mod signature;
mod spirv;
mod tables;

use artifact::container;
use artifact::request::{Compile, Compiled, Failure, Language, Reply, Request, Response};
use artifact::target::Target;
use diagnostic::program_error;
pub use files::MAX_SOURCE_BYTES;
pub use prepare::prepare;
pub use program::main;

/// Answers one request on this thread, with no limit on its time or memory.
pub fn answer(request: &Request) -> Response {
    match request {
        Request::Compile(request) => compile(request).map(Reply::Compiled),
        Request::Retarget { module } => retarget::bitcode(module).map(Reply::Linked),
        Request::Link { modules } => link(modules).map(Reply::Linked),
        Request::Prepare { module, target } => prepare(module, *target).map(Reply::Prepared),
        Request::Extract { program, kernel } => extract::extract(program, kernel).map(Reply::Extracted),
        Request::GuessGroupSize { program, kernel } => cpu::guess_group_size(program, kernel).map(Reply::Guessed),
        Request::Generate { program, target: Target::Cpu(target), unit } => {
            cpu::generate(program, *target, unit).map(Reply::Generated)
        }
        Request::Generate { program, target: Target::Ptx(target), unit } => {
            ptx::generate(program, *target, unit).map(Reply::Generated)
        }
        Request::Explain { program, target: Target::Ptx(target), variant, .. } => {
            ptx::explain(program, *target, variant).map(Reply::Explained)
        }
        Request::Explain { program, target: Target::Cpu(target), variant, after } => {
            cpu::explain(program, *target, variant, after.as_deref()).map(Reply::Explained)
        }
    }
}

/// Turns source into a portable module.
pub fn compile(request: &Compile) -> Result<Compiled, Failure> {
    llvm::scoped(|| match request.language {
        Language::OpenClC => opencl::compile(request),
        Language::Hip | Language::Cuda => hip::compile(request),
        Language::Ptx => ptx_reader::compile(request),
        Language::Spirv => spirv::compile(request),
    })
}

/// Joins portable modules. Names that none defines stay undefined.
pub fn link(modules: &[container::Module]) -> Result<container::Module, Failure> {
    llvm::scoped(|| {
        let (first, rest) = modules.split_first().ok_or_else(|| program_error("there is nothing to link"))?;
        let linked = open(first)?;
        for module in rest {
            linked.link(open(module)?).map_err(program_error)?;
        }
        // The linker may give one structure different names in a call and in the function that it reaches.
        linked.unname_structures();
        Ok(container::Module { bitcode: linked.to_bitcode() })
    })
}

fn open(module: &container::Module) -> Result<llvm::Module, Failure> {
    llvm::Module::from_bitcode(&module.bitcode)
        .map_err(|why| program_error(format!("the program's binary cannot be read: {why}")))
}
