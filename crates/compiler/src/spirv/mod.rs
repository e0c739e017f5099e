//! The SPIR-V front end.
//!
//! It writes LLVM's textual form. LLVM's builders trust their caller, while its parser and verifier check every type,
//! name and use, so whatever is wrong with a module that this reader does not notice is still an error and never a
//! crash. Instructions that OpenCL C has as built-ins become calls to those.

mod arithmetic;
mod body;
mod calls;
mod globals;
mod groups;
mod images;
mod instruction;
mod memory;
mod types;

use std::collections::BTreeMap;
use std::path::Path;

use artifact::container;
use artifact::request::{Compile, Compiled, Failure};
use artifact::spirv::Spirv;
use body::{Body, Operation};
use globals::{Globals, Param};
use instruction::{Instruction, Result, comma_separated, quoted, string, unsupported};
use spirv::{ExecutionMode, ExecutionModel, Op};

use crate::builtins::{ROOT_ULPS, mangling};
use crate::diagnostic::program_error;
use crate::files::{SOURCE_NAME, check_size};
use crate::opencl::options::Options;

const HEADER: &str = r#"target triple = "spir64"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
"#;

pub fn compile(request: &Compile) -> std::result::Result<Compiled, Failure> {
    let options = Options::parse(&request.options)?;
    check_size(Path::new(SOURCE_NAME), request.source.len() as u64)?;
    let text = translate(&Spirv::parse(&request.source).map_err(program_error)?)
        .map_err(|why| program_error(format!("the SPIR-V module cannot be built: {why}")))?;
    let module = llvm::Module::from_text(&text).map_err(|why| {
        program_error(format!("the SPIR-V module is not valid; translated, it has this fault: {why}"))
    })?;
    options.mark_kernels(&module);
    if !options.rounds_correctly() {
        allow_errors(&module);
    }
    Ok(Compiled {
        module: container::Module { bitcode: module.to_bitcode() },
        log: String::new(),
        inputs: Vec::new(),
        named: Vec::new(),
    })
}

/// Marks single-precision divisions and roots with the errors that OpenCL allows them, as clang does.
fn allow_errors(module: &llvm::Module) {
    let is_root = |callee: llvm::Function| mangling::split(&callee.name()).is_some_and(|(name, _)| name == "sqrt");
    let instructions = module.functions().into_iter().flat_map(llvm::Function::instructions);
    for instruction in instructions.filter(|instruction| instruction.ty().scalar() == llvm::Type::float()) {
        let ulps = match instruction.callee() {
            Some(callee) if is_root(callee) => ROOT_ULPS,
            None if instruction.is(llvm::Opcode::LLVMFDiv) => 2.5,
            _ => continue,
        };
        instruction.set_metadata("fpmath", &[llvm::Type::float().const_float(ulps.into())]);
    }
}

fn translate(module: &Spirv) -> Result<String> {
    let instructions = module.instructions().map(|(opcode, operands)| Instruction::new(opcode, operands));
    let instructions = instructions.collect::<Result<Vec<_>>>()?;
    let first_function = instructions.iter().position(|first| first.op == Op::Function).unwrap_or(instructions.len());
    let (preamble, rest) = instructions.split_at(first_function);
    let functions: Vec<_> = rest.split_inclusive(|last| last.op == Op::FunctionEnd).collect();

    let globals = Globals::read(preamble, &functions)?;
    let mut text = [HEADER, &globals.text].concat();
    let mut built_ins = BTreeMap::new();
    for function in functions {
        text += &Body::translate(&globals, function, &mut built_ins, dispatch)?;
    }
    for &entry in preamble.iter().filter(|instruction| instruction.op == Op::EntryPoint) {
        text += &entry.blame(kernel(&globals, entry, preamble))?;
    }
    for function in globals.functions.values() {
        built_ins.remove(&function.symbol);
    }
    text.extend(built_ins.into_values());
    Ok(text)
}

/// Gives an instruction to the module that knows it.
fn dispatch<'a>(body: &mut Body<'a, '_>, instruction: Instruction<'a>) -> Result<()> {
    if body.control_flow(instruction)?
        || body.memory_statement(instruction)?
        || body.group_statement(instruction)?
        || body.image_statement(instruction)?
    {
        return Ok(());
    }
    let Ok(ty) = body.globals.ty(instruction.word(0)?) else { return unsupported() };
    let rest = match instruction.op {
        Op::SpecConstantOp => Instruction::new(instruction.word(2)?, instruction.from(3))?,
        op => Instruction { op, operands: instruction.from(2) },
    };
    let operation = Operation { ty, id: instruction.word(1)?, rest };
    // Each gives `None` for an instruction that is not its own.
    for translate in
        [Body::plumbing, Body::arithmetic, Body::composite, Body::memory, Body::call, Body::group, Body::image]
    {
        if let Some(value) = translate(body, &operation)? {
            body.define(operation.id, value);
            return Ok(());
        }
    }
    unsupported()
}

/// An entry point is a kernel that calls its function, which other functions may also call.
fn kernel(globals: &Globals, entry: Instruction, preamble: &[Instruction]) -> Result<String> {
    if ExecutionModel::from_u32(entry.word(0)?) != Some(ExecutionModel::Kernel) {
        return Err("it is a shader, not a kernel".into());
    }
    let (id, name) = (entry.word(1)?, quoted(&string(entry.from(2))));
    let function = globals.function(id)?;
    let list = |kind: &str, text: &dyn Fn(&Param) -> String| {
        let items = function.params.iter().map(|param| format!("!{}", quoted(&text(param))));
        format!(" !kernel_arg_{kind} !{{{}}}", comma_separated(items))
    };
    let mut metadata = list("name", &|param| globals.name(param.id))
        + &list("base_type", &|param| param.ty.opaque_name())
        + &list("access_qual", &|param| param.ty.as_image().map_or("none", |image| image.access().0).into());
    let modes = preamble.iter().filter(|mode| matches!(mode.op, Op::ExecutionMode | Op::ExecutionModeId));
    for &mode in modes.filter(|mode| mode.word(0) == Ok(id)) {
        let size = |&word: &u32| if mode.op == Op::ExecutionMode { Ok(word.into()) } else { globals.number(word) };
        let sizes = || mode.from(2).iter().map(|word| Ok(format!("i32 {}", size(word)?))).collect::<Result<Vec<_>>>();
        let (kind, members) = match ExecutionMode::from_u32(mode.word(1)?) {
            Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => ("reqd_work_group_size", sizes()?),
            Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => ("work_group_size_hint", sizes()?),
            Some(ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId) => {
                ("required_num_sub_groups", sizes()?)
            }
            Some(ExecutionMode::SubgroupSize) if mode.word(2)? != artifact::SUB_GROUP_SIZE => {
                return Err(format!("sub-groups have {} items, not {}", artifact::SUB_GROUP_SIZE, mode.word(2)?));
            }
            _ => continue,
        };
        metadata += &format!(" !{kind} !{{{}}}", comma_separated(members));
    }
    let (params, symbol) = (function.param_list(), &function.symbol);
    let body = format!("call spir_func void {symbol}({params})\nret void");
    Ok(format!("define spir_kernel void @{name}({params}) {metadata} {{\n{body}\n}}\n"))
}
