//! Creating, building, compiling and linking programs.

use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex};

use artifact::container::{self, Stage};
use artifact::request::Header;
use artifact::spirv::{Spirv, SpirvError};
use artifact::wire;
use opencl_sys::*;
use runtime::threads::lock;

use crate::error::{ClResult, ensure, error, unknown_query};
use crate::ffi::{self, Answer, Callback, Created, Id, In, Object, Out, UserData, reply};
use crate::objects::{Context, Device, Origin, Program, Step};

pub fn create_with_source(
    context: Id<Context>,
    count: cl_uint,
    strings: In<In<c_char>>,
    lengths: In<usize>,
) -> ClResult<cl_program> {
    let (context, mut source) = (context.get()?, Vec::new());
    for (index, string) in ffi::required_list(strings, count)?.iter().enumerate() {
        let text = match lengths.slice(count as usize).map_or(0, |lengths| lengths[index]) {
            0 => string.text(),
            length => string.cast::<u8>().slice(length),
        };
        let text = text.ok_or_else(|| error(CL_INVALID_VALUE, "one of the strings is null"))?;
        // Lengths are often taken with `sizeof`, which counts the closing NUL.
        source.extend_from_slice(&text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]);
    }
    let devices = (0..context.devices.len()).map(|device| (device, None));
    Ok(Object::create(Program::new(context.share(), Origin::Source(source), devices)))
}

pub fn create_with_il(context: Id<Context>, module: In<c_void>, length: usize) -> ClResult<cl_program> {
    let (context, bytes) = (context.get()?, module.cast::<u8>().slice(length).unwrap_or_default());
    let module = Spirv::parse(bytes).map_err(|cause| error(CL_INVALID_VALUE, cause.to_string()))?;
    let devices = (0..context.devices.len()).map(|device| (device, None));
    Ok(Object::create(Program::new(context.share(), Origin::Spirv(bytes.into(), Mutex::new(module)), devices)))
}

pub fn set_specialisation_constant(program: Id<Program>, id: cl_uint, bytes: usize, value: In<c_void>) -> ClResult {
    let Origin::Spirv(_, module) = &program.get()?.origin else {
        return Err(error(CL_INVALID_PROGRAM, "the program was not made from SPIR-V"));
    };
    let value = value.cast::<u8>().slice(bytes).ok_or_else(|| error(CL_INVALID_VALUE, "the value is null"))?;
    lock(module).specialise(id, value).map_err(|cause| {
        let is_unknown = matches!(cause, SpirvError::NoSuchConstant { .. });
        error(if is_unknown { CL_INVALID_SPEC_ID } else { CL_INVALID_VALUE }, cause.to_string())
    })
}

pub unsafe fn create_with_binary(
    context: Id<Context>,
    count: cl_uint,
    devices: In<Id<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
) -> ClResult<cl_program> {
    let context = context.get()?;
    let devices: Vec<_> =
        ffi::required_list(devices, count)?.iter().map(|&it| context.index_of(it)).collect::<ClResult<_>>()?;
    let open = |(binary, &length): (&In<u8>, &usize)| {
        let bytes = binary.slice(length).filter(|bytes| !bytes.is_empty());
        let bytes = bytes.ok_or_else(|| error(CL_INVALID_VALUE, "a binary is null or empty"))?;
        let (module, stage) = container::unpack(bytes).map_err(|cause| error(CL_INVALID_BINARY, cause.to_string()))?;
        ClResult::Ok(Some((Arc::new(module), stage)))
    };
    let opened: Vec<_> =
        ffi::required_list(binaries, count)?.iter().zip(ffi::required_list(lengths, count)?).map(open).collect();
    let codes = opened.iter().map(|binary| binary.as_ref().map_or_else(|cause| cause.code, |_| CL_SUCCESS));
    // SAFETY: there is a status for each binary.
    unsafe { statuses.write_all(opened.len(), codes) };
    let binaries = opened.into_iter().collect::<ClResult<Vec<_>>>()?;
    Ok(Object::create(Program::new(context.share(), Origin::Binaries, devices.into_iter().zip(binaries))))
}

fn check_callback(callback: Option<Callback>, data: UserData) -> ClResult {
    ensure(callback.is_some() || data.get().is_null(), CL_INVALID_VALUE, "there is user data but no callback")
}

/// Takes a step on the listed devices and their sub-devices, or on all of the program's, and then calls back.
fn run(
    program: &Object<Program>,
    step: &Step,
    devices: &[Id<Device>],
    options: In<c_char>,
    (callback, data): (Option<Callback>, UserData),
) -> ClResult {
    check_callback(callback, data)?;
    let devices = devices.iter().map(|device| device.get()).collect::<ClResult<Vec<_>>>()?;
    let own: Vec<_> = program.builds().iter().map(|build| &program.context.devices[build.device]).collect();
    let are_known = devices.iter().all(|device| own.iter().any(|it| it.is_within(device)));
    ensure(are_known, CL_INVALID_DEVICE, "the program was not made for one of the devices")?;
    let is_chosen = |&index: &usize| devices.is_empty() || devices.iter().any(|device| own[index].is_within(device));
    let chosen: Vec<_> = (0..own.len()).filter(is_chosen).collect();
    let outcome = program.run(step, &chosen, &options.text().map(wire::escape).unwrap_or_default())?;
    if let Some(callback) = callback {
        callback.call(UserData::new(program.handle()), data);
    }
    outcome
}

pub fn build(
    program: Id<Program>,
    count: cl_uint,
    devices: In<Id<Device>>,
    options: In<c_char>,
    callback: Option<Callback>,
    data: UserData,
) -> ClResult {
    let (program, devices) = (program.get()?, ffi::list(devices, count, CL_INVALID_VALUE)?);
    ensure(!matches!(program.origin, Origin::Link), CL_INVALID_OPERATION, "a linked program cannot be built again")?;
    run(program, &Step::Build, devices, options, (callback, data))
}

pub fn compile(
    program: Id<Program>,
    count: cl_uint,
    devices: In<Id<Device>>,
    options: In<c_char>,
    number: cl_uint,
    headers: In<Id<Program>>,
    names: In<In<c_char>>,
    callback: Option<Callback>,
    data: UserData,
) -> ClResult {
    let (program, devices) = (program.get()?, ffi::list(devices, count, CL_INVALID_VALUE)?);
    let source_of = |program: &Program| match &program.origin {
        Origin::Source(text) => Ok(text.clone()),
        _ => Err(error(CL_INVALID_OPERATION, "the program has no source")),
    };
    let header = |(header, name): (&Id<Program>, &In<c_char>)| {
        let name = name.text().map(wire::escape).ok_or_else(|| error(CL_INVALID_VALUE, "a header's name is null"))?;
        Ok(Header { name, text: source_of(header.get()?)? })
    };
    let headers = ffi::list(headers, number, CL_INVALID_VALUE)?.iter().zip(ffi::list(names, number, CL_INVALID_VALUE)?);
    let headers = headers.map(header).collect::<ClResult<_>>()?;
    let has_source = matches!(program.origin, Origin::Source(_) | Origin::Spirv(..));
    ensure(has_source, CL_INVALID_OPERATION, "the program has neither source nor SPIR-V")?;
    run(program, &Step::Compile { headers }, devices, options, (callback, data))
}

/// What a link is to make. The maths options only permit changes, so they are accepted and have no effect.
fn parse_link_options(options: &str) -> ClResult<Stage> {
    let (mut stage, mut needs_library) = (Stage::Executable, false);
    for option in options.split_whitespace() {
        match option {
            "-create-library" => stage = Stage::Library,
            "-enable-link-options" => needs_library = true,
            "-cl-denorms-are-zero"
            | "-cl-no-signed-zeros"
            | "-cl-no-signed-zeroes"
            | "-cl-unsafe-math-optimizations"
            | "-cl-finite-math-only"
            | "-cl-fast-relaxed-math"
            | "-cl-no-subgroup-ifp"
            | "-cl-kernel-arg-info"
            | "-g" => {}
            _ => return Err(error(CL_INVALID_LINKER_OPTIONS, format!("`{option}` is not a linker option"))),
        }
    }
    let agree = !needs_library || stage == Stage::Library;
    ensure(agree, CL_INVALID_LINKER_OPTIONS, "-enable-link-options goes with -create-library")?;
    Ok(stage)
}

pub fn link(
    context: Id<Context>,
    count: cl_uint,
    devices: In<Id<Device>>,
    options: In<c_char>,
    number: cl_uint,
    programs: In<Id<Program>>,
    callback: Option<Callback>,
    data: UserData,
) -> ClResult<Created> {
    let context = context.get()?;
    let devices = match ffi::list(devices, count, CL_INVALID_VALUE)? {
        [] => (0..context.devices.len()).collect(),
        listed => listed.iter().map(|&device| context.index_of(device)).collect::<ClResult<Vec<_>>>()?,
    };
    let programs = ffi::required_list(programs, number)?.iter().map(|it| it.get()).collect::<ClResult<Vec<_>>>()?;
    check_callback(callback, data)?;
    programs.iter().try_for_each(|program| context.check_same(&program.context))?;
    let stage = parse_link_options(&options.text().map(wire::escape).unwrap_or_default())?;
    let inputs_for = |&device: &usize| {
        let linkable = |program: &&Object<Program>| {
            let binary = program.builds().iter().find(|build| build.device == device)?.binary.clone();
            binary.filter(|(_, stage)| *stage != Stage::Executable).map(|(module, _)| module)
        };
        let modules: Vec<_> = programs.iter().filter_map(linkable).collect();
        let is_whole = modules.is_empty() || modules.len() == programs.len();
        ensure(is_whole, CL_INVALID_OPERATION, "only some of the programs are compiled for a device")?;
        Ok(modules)
    };
    let inputs = devices.iter().map(inputs_for).collect::<ClResult<Vec<_>>>()?;
    ensure(inputs.iter().any(|it| !it.is_empty()), CL_INVALID_OPERATION, "the programs are not compiled objects")?;

    let program = Object::new(Program::new(context.share(), Origin::Link, devices.into_iter().map(|it| (it, None))));
    let handle = program.retain();
    // A program comes back even if the link fails, since it holds the log.
    let linked = run(&program, &Step::Link { inputs, stage }, &[], options, (callback, data));
    Ok(Created(handle, linked.map_or_else(|cause| cause.code, |()| CL_SUCCESS)))
}

/// Each device's binary, or nothing where there is none.
fn binaries(program: &Program) -> Vec<Vec<u8>> {
    let binaries: Vec<_> = program.builds().iter().map(|build| build.binary.clone()).collect();
    binaries.into_iter().map(|it| it.map_or_else(Vec::new, |(module, stage)| container::pack(&module, stage))).collect()
}

pub unsafe fn get_info(
    program: Id<Program>,
    name: cl_program_info,
    room: usize,
    value: Out<c_void>,
    size: Out<usize>,
) -> ClResult {
    let program = program.get()?;
    if name != CL_PROGRAM_BINARIES {
        // SAFETY: the program says how much room there is.
        return unsafe { reply(info(program, name)?, room, value, size) };
    }
    // Unlike every other query, this one writes through the pointers that it is given.
    let needed = program.builds().len() * size_of::<Out<u8>>();
    size.write(needed);
    if !value.is_null() {
        ensure(room >= needed, CL_INVALID_VALUE, "there must be a pointer for each device")?;
        let binaries = binaries(program);
        for (out, binary) in value.as_input().cast::<Out<u8>>().first(binaries.len())?.iter().zip(binaries) {
            // SAFETY: each pointer is null, or has room for the size that the program was told.
            unsafe { out.write_all(binary.len(), binary) };
        }
    }
    Ok(())
}

fn info(program: &Object<Program>, name: cl_program_info) -> ClResult<Answer> {
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => program.reference_count().into(),
        CL_PROGRAM_CONTEXT => program.context.handle().into(),
        CL_PROGRAM_NUM_DEVICES => (program.builds().len() as cl_uint).into(),
        CL_PROGRAM_DEVICES => {
            Answer::list(program.builds().iter().map(|it| program.context.devices[it.device].handle()))
        }
        CL_PROGRAM_SOURCE => Answer::text(if let Origin::Source(text) = &program.origin { text } else { &[] }),
        CL_PROGRAM_IL => Answer::bytes(if let Origin::Spirv(given, _) = &program.origin { given } else { &[] }),
        CL_PROGRAM_BINARY_SIZES => Answer::list(binaries(program).iter().map(Vec::len)),
        CL_PROGRAM_NUM_KERNELS => program.kernel_names()?.len().into(),
        CL_PROGRAM_KERNEL_NAMES => program.kernel_names()?.join(";").into(),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.kernel_names().map(|_| false)?.into()
        }
        _ => return unknown_query(name),
    })
}

pub fn build_info(program: Id<Program>, device: Id<Device>, name: cl_program_build_info) -> ClResult<Answer> {
    let program = program.get()?;
    let index = program.build_index(program.context.index_of(device)?)?;
    let build = &program.builds()[index];
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => build.status.into(),
        CL_PROGRAM_BUILD_OPTIONS => Answer::text(&artifact::wire::unescape(build.options.as_bytes())),
        CL_PROGRAM_BUILD_LOG => build.log.as_str().into(),
        CL_PROGRAM_BINARY_TYPE => match build.binary {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some((_, Stage::Object)) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some((_, Stage::Library)) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some((_, Stage::Executable)) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }
        .into(),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            let variables = build.loaded.iter().flat_map(|loaded| &loaded.info().variables);
            variables.map(|variable| variable.bytes as usize).sum::<usize>().into()
        }
        _ => return unknown_query(name),
    })
}
