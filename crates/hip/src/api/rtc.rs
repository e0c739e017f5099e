//! hiprtc: HIP source to a container, while the program runs.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;

use artifact::container::{self, Module, Stage};
use artifact::request::{Compile, FailureKind, Header, Language, NAME_EXPRESSION_PREFIX};
use artifact::target::{CpuTarget, Target};
use artifact::wire;
use runtime::build::{self, Executable};
use streams::handle::Table;

use super::prelude::*;
use crate::ffi::{Hip, Status};

type Outcome<T = ()> = Result<T, hiprtcResult>;
type Shared<T> = Arc<Mutex<T>>;
type Strings = In<*const c_char>;

static PROGRAMS: Table<Shared<Program>> = Table::new();
static LINKS: Table<Shared<Link>> = Table::new();

capi::conversions! {
    Hip:
    [hiprtcProgram] => Shared<Program> = |it| Program::find(it as usize);
    [hiprtcLinkState] => Shared<Link> = |it| LINKS.get(it as usize).or(Err(Error::InvalidValue));
}

impl Status for hiprtcResult {
    const SUCCESS: Self = HIPRTC_SUCCESS;
    const PANIC: Self = HIPRTC_ERROR_INTERNAL_ERROR;
}

/// For the faults that converting an argument finds.
impl From<Error> for hiprtcResult {
    fn from(error: Error) -> Self {
        if error == Error::InvalidHandle { HIPRTC_ERROR_INVALID_PROGRAM } else { HIPRTC_ERROR_INVALID_INPUT }
    }
}

#[derive(Default)]
pub struct Program {
    name: Vec<u8>,
    source: Vec<u8>,
    headers: Vec<Header>,
    expressions: Vec<CString>,
    pub log: String,
    /// The container, and the symbol that each expression names.
    built: Option<(Vec<u8>, Vec<CString>)>,
}

impl Program {
    pub fn find(handle: usize) -> Result<Shared<Self>> {
        PROGRAMS.get(handle).or(Err(Error::InvalidHandle))
    }

    /// The source under its own name, and then a variable that points to what each expression names.
    fn whole_source(&self) -> Vec<u8> {
        let source = self.source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.source);
        let name: String = self.name.iter().map(|byte| format!("\\{byte:03o}")).collect();
        let mut text =
            [format!("#line 1 \"{name}\"\n").as_bytes(), source, b"\n\n#line 1 \"name expression\"\n"].concat();
        for (index, expression) in self.expressions.iter().enumerate() {
            text.extend(format!("__device__ __attribute__((used)) auto *{NAME_EXPRESSION_PREFIX}{index} = ").bytes());
            text.extend(expression.to_bytes().iter().chain(b";\n"));
        }
        text
    }

    /// `own_headers` are those of the language that the compiler does not carry.
    pub fn build(&mut self, language: Language, own_headers: Vec<Header>, options: &[String]) -> Outcome {
        (self.built, self.log) = (None, String::new());
        if language == Language::Cuda {
            let texts = self.headers.iter_mut().map(|header| &mut header.text).chain([&mut self.source]);
            texts.for_each(|text| *text = artifact::asm_escapes::complete(text));
        }
        self.compile(language, own_headers, options).map_err(|error| {
            self.log += &error.to_string();
            match error {
                runtime::Error::Build(failure) if failure.kind == FailureKind::Options => HIPRTC_ERROR_INVALID_OPTION,
                runtime::Error::Build(failure) if failure.kind == FailureKind::Program => HIPRTC_ERROR_COMPILATION,
                _ => HIPRTC_ERROR_INTERNAL_ERROR,
            }
        })
    }

    fn compile(&mut self, language: Language, own_headers: Vec<Header>, options: &[String]) -> runtime::Result<()> {
        let compiled = build::compile(Compile {
            language,
            source: self.whole_source(),
            headers: [own_headers, self.headers.clone()].concat(),
            options: shlex::try_join(options.iter().map(String::as_str)).unwrap_or_default(),
            features: Vec::new(),
            defines: Vec::new(),
            directory: std::env::current_dir().unwrap_or_default(),
        })?;
        self.log = compiled.log;
        let is_relocatable = options.iter().any(|option| option == "-fgpu-rdc");
        let code =
            if is_relocatable { container::pack(&compiled.module, Stage::Object) } else { finish(&compiled.module)? };
        self.built =
            Some((code, compiled.named.into_iter().map(|name| CString::new(name).unwrap_or_default()).collect()));
        Ok(())
    }

    pub fn code(&self) -> Outcome<&[u8]> {
        Ok(&self.built.as_ref().ok_or(HIPRTC_ERROR_INVALID_PROGRAM)?.0)
    }
}

/// Packs a whole program, once it is known to have no fault. Loading it then finds that work in the cache.
fn finish(module: &Module) -> runtime::Result<Vec<u8>> {
    let target = Device::current().map_or(Target::Cpu(CpuTarget::host()), |device| device.core.info().target);
    Executable::prepare(module, target).map(|_| container::pack(module, Stage::Executable))
}

#[unsafe(no_mangle)]
extern "C" fn hiprtcGetErrorString(result: hiprtcResult) -> *const c_char {
    let found = hiprtcResult::NAMES.iter().find(|(code, _)| *code == result);
    found.map_or(c"Invalid HIPRTC error code", |(_, name)| name).as_ptr()
}

pub fn hiprtcVersion(major: Out<c_int>, minor: Out<c_int>) -> Outcome {
    Ok(major.set(HIP_VERSION_MAJOR as c_int).and(minor.set(HIP_VERSION_MINOR as c_int))?)
}

pub fn strings<'a>(list: Strings, count: c_int) -> Result<Vec<&'a CStr>> {
    list.convert(usize::try_from(count).map_err(|_| Error::InvalidValue)?)
}

pub fn hiprtcCreateProgram(
    handle: Out<hiprtcProgram>,
    source: &CStr,
    name: In<c_char>,
    count: c_int,
    texts: Strings,
    names: Strings,
) -> Outcome {
    let header =
        |(name, text): (&CStr, &CStr)| Header { name: wire::escape(name.to_bytes()), text: text.to_bytes().into() };
    let program = Program {
        name: name.text().unwrap_or(b"default_program").into(),
        source: source.to_bytes().into(),
        headers: strings(names, count)?.into_iter().zip(strings(texts, count)?).map(header).collect(),
        ..Program::default()
    };
    Ok(handle.set(PROGRAMS.insert(Arc::new(Mutex::new(program))) as hiprtcProgram)?)
}

pub fn hiprtcDestroyProgram(handle: Out<hiprtcProgram>) -> Outcome {
    PROGRAMS.remove(handle.get()? as usize).map_err(|_| HIPRTC_ERROR_INVALID_PROGRAM)?;
    Ok(handle.set(std::ptr::null_mut())?)
}

pub fn hiprtcAddNameExpression(program: Shared<Program>, expression: &CStr) -> Outcome {
    let mut program = lock(&program);
    if program.built.is_some() {
        return Err(HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION);
    }
    program.expressions.push(expression.into());
    Ok(())
}

pub fn hiprtcCompileProgram(program: Shared<Program>, count: c_int, options: Strings) -> Outcome {
    let options: Vec<String> = strings(options, count)?.iter().map(|it| wire::escape(it.to_bytes())).collect();
    lock(&program).build(Language::Hip, Vec::new(), &options)
}

pub fn hiprtcGetLoweredName(program: Shared<Program>, expression: &CStr, name: Out<*const c_char>) -> Outcome {
    let program = lock(&program);
    let (_, symbols) = program.built.as_ref().ok_or(HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION)?;
    let found = program.expressions.iter().zip(symbols).find(|(known, _)| known.as_c_str() == expression);
    Ok(name.set(found.ok_or(HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID)?.1.as_ptr())?)
}

/// Counts the terminator, unless the log is empty: programs take a size other than zero to mean trouble.
pub fn hiprtcGetProgramLogSize(program: Shared<Program>, bytes: Out<usize>) -> Outcome {
    let length = lock(&program).log.len();
    Ok(bytes.set(length + usize::from(length > 0))?)
}

pub(crate) unsafe fn hiprtcGetProgramLog(program: Shared<Program>, text: Option<Out<c_char>>) -> Outcome {
    let log = &lock(&program).log;
    if log.is_empty() {
        return Ok(());
    }
    // SAFETY: the program must have made room for the size that it was told.
    unsafe { text.ok_or(HIPRTC_ERROR_INVALID_INPUT)?.write_text(log.len() + 1, log.as_bytes()) };
    Ok(())
}

pub fn hiprtcGetCodeSize(program: Shared<Program>, bytes: Out<usize>) -> Outcome {
    Ok(bytes.set(lock(&program).code()?.len())?)
}

pub(crate) unsafe fn hiprtcGetCode(program: Shared<Program>, out: Out<c_char>) -> Outcome {
    // SAFETY: the program must have made room for the size that it was told.
    lock(&program).code().map(|code| unsafe { out.cast().write_all(code.len(), code.iter().copied()) })
}

pub(crate) use {hiprtcGetCode as hiprtcGetBitcode, hiprtcGetCodeSize as hiprtcGetBitcodeSize};

#[derive(Default)]
pub struct Link {
    modules: Vec<Module>,
    /// Lent to the program until the link is destroyed.
    code: Vec<u8>,
}

type Options = In<hiprtcJIT_option>;
type Values = In<*mut c_void>;

pub fn hiprtcLinkCreate(_count: u32, _: Options, _: Values, handle: Out<hiprtcLinkState>) -> Outcome {
    Ok(handle.set(LINKS.insert(Shared::default()) as hiprtcLinkState)?)
}

fn add_input(link: &Shared<Link>, bytes: &[u8]) -> Outcome {
    lock(link).modules.push(container::unpack(bytes).map_err(|_| HIPRTC_ERROR_INVALID_INPUT)?.0);
    Ok(())
}

pub fn hiprtcLinkAddData(
    link: Shared<Link>,
    _: hiprtcJITInputType,
    image: In<c_void>,
    bytes: usize,
    _name: In<c_char>,
    _count: u32,
    _: Options,
    _: Values,
) -> Outcome {
    add_input(&link, image.cast().first(bytes)?)
}

pub fn hiprtcLinkAddFile(
    link: Shared<Link>,
    _: hiprtcJITInputType,
    path: &CStr,
    _count: u32,
    _: Options,
    _: Values,
) -> Outcome {
    add_input(&link, &std::fs::read(OsStr::from_bytes(path.to_bytes())).map_err(|_| HIPRTC_ERROR_INVALID_INPUT)?)
}

pub fn hiprtcLinkComplete(link: Shared<Link>, code: Out<*mut c_void>, bytes: Out<usize>) -> Outcome {
    let mut link = lock(&link);
    link.code = build::link(link.modules.clone()).and_then(|it| finish(&it)).map_err(|_| HIPRTC_ERROR_LINKING)?;
    Ok(code.set(link.code.as_mut_ptr().cast()).and(bytes.set(link.code.len()))?)
}

pub fn hiprtcLinkDestroy(handle: hiprtcLinkState) -> Outcome {
    LINKS.remove(handle as usize).map(drop).map_err(|_| HIPRTC_ERROR_INVALID_INPUT)
}
