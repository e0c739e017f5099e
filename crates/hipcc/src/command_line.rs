//! Sorts a compiler's command line into what `hipcc` acts on, what it drops, and what it passes to clang.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use artifact::hip_flags::{FLUSH_SUBNORMALS, KEEP_SUBNORMALS};

use crate::{Error, Result};

pub const MAX_RESPONSE_DEPTH: usize = 32;

/// clang's options whose value is the next argument.
const TAKE_A_VALUE: &[&str] = &[
    "-B",
    "-D",
    "-I",
    "-MJ",
    "-U",
    "-Xassembler",
    "-Xclang",
    "-Xpreprocessor",
    "-dumpdir",
    "-idirafter",
    "-imacros",
    "-include",
    "-include-pch",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-iwithprefix",
    "-mllvm",
    "-target",
    "--param",
    "--sysroot",
    "--serialize-diagnostics",
];
const LINKER_TAKE_A_VALUE: &[&str] = &["-L", "-l", "-T", "-Xlinker", "-e", "-rpath", "-u", "-z"];

/// Beginnings of the options that instrument or lay out the host's code, and that the device's pass must not get.
const HOST_ONLY: &[&str] = &[
    "--coverage",
    "--save-temps",
    "-MJ",
    "-coverage",
    "-fcf-protection",
    "-fcoverage",
    "-fcs-profile",
    "-finstrument",
    "-flto",
    "-fmemory-profile",
    "-fprofile",
    "-fsanitize",
    "-fstack-clash",
    "-fstack-protector",
    "-ftest-coverage",
    "-fxray",
    "-gsplit-dwarf",
    "-pg",
    "-save-temps",
];

/// Beginnings of the options that choose or tune AMD's hardware and toolchain, which mean nothing here.
const DROPPED: &[&str] = &[
    "--amdgpu-target",
    "--cuda-gpu-arch",
    "--gpu-bundle-output",
    "--gpu-max-threads-per-block",
    "--hip-device-lib",
    "--hip-link",
    "--hip-path",
    "--hipcc-",
    "--no-gpu-bundle-output",
    "--no-offload-arch",
    "--offload-arch",
    "--offload-compress",
    "--rocm-device-lib-path",
    "--rocm-path",
    "-amdgpu-",
    "--amdgpu-",
    "-mamdgpu-",
    "-mcode-object-version",
    "-mcumode",
    "-mno-cumode",
    "-mno-unsafe-fp-atomics",
    "-mno-wavefrontsize64",
    "-mno-xnack",
    "-mprintf-kind",
    "-munsafe-fp-atomics",
    "-mwavefrontsize64",
    "-mxnack",
    "-parallel-jobs",
];
/// AMD's libraries whose part liblanewise plays.
const REPLACED_LIBRARIES: &[&str] = &["-lamdhip64", "-lhiprtc", "-lhip_hcc"];

/// The language that sources with kernels are in. clang calls both `hip`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Hip,
    Cuda,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    #[default]
    Link,
    Object,
    Assembly,
    /// The device code alone, for `hipModuleLoad`.
    CodeObject,
    Check,
    Preprocess,
    /// The rule for `make` alone.
    Dependencies,
}

impl Goal {
    /// Where the result for `source` goes without `-o`. `None` is the standard output.
    pub fn default_output(self, source: &Path) -> Option<PathBuf> {
        let extension = match self {
            Self::Link | Self::Object => "o",
            Self::Assembly => "s",
            Self::CodeObject => "co",
            Self::Check | Self::Preprocess | Self::Dependencies => return None,
        };
        Some(Path::new(source.file_name()?).with_extension(extension))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    /// As `-x` names it.
    pub language: OsString,
}

/// One of the two runs of clang over a HIP source. Other sources, and the link, count as the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Host,
    Device,
}

/// An option for clang, with its value if that is a word apart.
#[derive(Debug)]
struct ClangOption {
    words: Vec<OsString>,
    only: Option<Pass>,
}

/// What the linker must see in the order given.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Source(Source),
    /// An object, an archive or a shared library.
    Binary(PathBuf),
    LinkerOption(OsString),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Headers {
    All,
    /// Those outside the system's folders.
    Users,
}

/// What the `-M` options ask for.
#[derive(Debug, Default)]
pub struct Dependencies {
    /// `None` if it wants no rule.
    pub headers: Option<Headers>,
    pub file: Option<PathBuf>,
    /// Each `-MT` and `-MQ`, and its value.
    pub targets: Vec<OsString>,
    pub phony_targets: bool,
    pub missing_are_generated: bool,
}

#[derive(Debug, Default)]
pub struct CommandLine {
    pub dialect: Dialect,
    pub goal: Goal,
    pub output: Option<PathBuf>,
    pub items: Vec<Item>,
    options: Vec<ClangOption>,
    pub dependencies: Dependencies,
    pub relocatable_device_code: bool,
    pub device_only: bool,
    pub host_only: bool,
    pub static_library: bool,
    /// Whether linking ends with the object that holds the linked device code.
    pub links_device_code_only: bool,
    /// Whether a code object is written as text, and the extension that it gets without `-o`.
    pub code_as_text: bool,
    pub code_extension: Option<&'static str>,
    /// Whether to make no code ahead of time.
    pub portable_only: bool,
    pub flushes_subnormals: bool,
    /// NVIDIA's, each as the number after `sm_`.
    pub gpu_architectures: Vec<u32>,
    pub asks_version: bool,
}

impl CommandLine {
    /// Reads the process's arguments, with its response files and the additions that the environment makes.
    pub fn from_process(arguments: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut words = Vec::new();
        expand(arguments.into_iter().collect(), 0, &mut words)?;
        let mut line = Self::parse(words.clone())?;
        let links = line.goal == Goal::Link;
        let additions = [("HIPCC_COMPILE_FLAGS_APPEND", true), ("HIPCC_LINK_FLAGS_APPEND", links)];
        for (name, _) in additions.into_iter().filter(|&(_, applies)| applies) {
            if let Some(text) = std::env::var_os(name) {
                words.extend(split(text.as_bytes(), name)?);
                line = Self::parse(words.clone())?;
            }
        }
        Ok(line)
    }

    pub fn parse(words: Vec<OsString>) -> Result<Self> {
        let mut line = Self::default();
        let mut language: Option<OsString> = None;
        let mut words = words.into_iter().flat_map(unwrap_dependency_options);
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let mut next = || words.next().ok_or_else(|| Error::MissingValue(text.clone()));
            // The value of an option whose name has this length, joined to it or apart.
            let mut value = |length: usize| match &word.as_bytes()[length..] {
                [] => next(),
                joined => Ok(OsStr::from_bytes(joined).into()),
            };
            match text.as_str() {
                "-c" => line.aim_at(Goal::Object),
                "-S" => line.aim_at(Goal::Assembly),
                "--genco" => line.aim_at(Goal::CodeObject),
                "-fsyntax-only" => line.aim_at(Goal::Check),
                "-E" => line.aim_at(Goal::Preprocess),
                "-M" | "--dependencies" => line.aim_at_dependencies(Headers::All),
                "-MM" | "--user-dependencies" => line.aim_at_dependencies(Headers::Users),
                "-MD" | "--write-dependencies" => line.dependencies.headers = Some(Headers::All),
                "-MMD" | "--write-user-dependencies" => line.dependencies.headers = Some(Headers::Users),
                "-MP" => line.dependencies.phony_targets = true,
                "-MG" => line.dependencies.missing_are_generated = true,
                name if name.starts_with("-MF") => line.dependencies.file = Some(value(3)?.into()),
                name if name.starts_with("-MT") || name.starts_with("-MQ") => {
                    line.dependencies.targets.extend([name[..3].into(), value(3)?]);
                }
                "-Xarch_host" | "-Xarch_device" => {
                    let only = Some(if text == "-Xarch_host" { Pass::Host } else { Pass::Device });
                    let option = next()?;
                    if !is_dropped(&option) {
                        line.options.push(ClangOption { words: vec![option], only });
                    }
                }
                "-fgpu-rdc" | "-fno-gpu-rdc" => line.relocatable_device_code = text == "-fgpu-rdc",
                "--cuda-device-only" | "--offload-device-only" => line.device_only = true,
                "--cuda-host-only" | "--offload-host-only" => line.host_only = true,
                "--emit-static-lib" => line.static_library = true,
                "-use_fast_math" | "--use_fast_math" => line.pass_on(["-ffast-math".into()]),
                FLUSH_SUBNORMALS | KEEP_SUBNORMALS => line.flushes_subnormals = text == FLUSH_SUBNORMALS,
                "--no-ready-code" => line.portable_only = true,
                name if name.starts_with("--hipstdpar") => return Err(Error::StandardParallelism(name.into())),
                "--offload-arch" => line.add_architectures(&next()?.to_string_lossy()),
                name if name.starts_with("--offload-arch=") || name.starts_with("--cuda-gpu-arch=") => {
                    line.add_architectures(name);
                }
                "-Xoffload-linker" => drop(next()?),
                "--version" => {
                    line.asks_version = true;
                    line.pass_on([word]);
                }
                _ if is_dropped(&word) => {}
                name if TAKE_A_VALUE.contains(&name) => {
                    let value = next()?;
                    if !is_dropped(&value) {
                        line.pass_on([word, value]);
                    }
                }
                name if name.starts_with("-l") || name.starts_with("-L") => {
                    let mut joined = OsString::from(&name[..2]);
                    joined.push(value(2)?);
                    if !REPLACED_LIBRARIES.iter().any(|&library| joined == library) {
                        line.items.push(Item::LinkerOption(joined));
                    }
                }
                name if LINKER_TAKE_A_VALUE.contains(&name) => {
                    line.items.extend([word.clone(), next()?].map(Item::LinkerOption));
                }
                name if name.starts_with("-Wl,") => line.items.push(Item::LinkerOption(word)),
                name if name.starts_with("-o") => line.output = Some(value(2)?.into()),
                name if name.starts_with("-x") => language = Some(value(2)?).filter(|name| name != "none"),
                name if name.starts_with('-') && name != "-" => line.pass_on([word]),
                _ => line.items.push(input(word.into(), language.as_deref())),
            }
        }
        if line.device_only && line.goal <= Goal::Object {
            line.goal = Goal::CodeObject;
        }
        Ok(line)
    }

    /// AMD's names mean nothing here, and `native` is implied.
    fn add_architectures(&mut self, list: &str) {
        let numbers = list.split([',', '=']).filter_map(|name| name.strip_prefix("sm_"));
        let parse = |number: &str| number.trim_end_matches(char::is_alphabetic).parse::<u32>().ok();
        self.gpu_architectures.extend(numbers.filter_map(parse));
    }

    /// Of several goals, the one that stops earliest wins.
    fn aim_at(&mut self, goal: Goal) {
        self.goal = self.goal.max(goal);
    }

    fn aim_at_dependencies(&mut self, headers: Headers) {
        self.aim_at(Goal::Dependencies);
        self.dependencies.headers = Some(headers);
    }

    fn pass_on<const N: usize>(&mut self, words: [OsString; N]) {
        let is_hosts = HOST_ONLY.iter().any(|start| words[0].as_bytes().starts_with(start.as_bytes()));
        self.options.push(ClangOption { words: words.into(), only: is_hosts.then_some(Pass::Host) });
    }

    /// The options that clang gets in a pass, each with its value.
    pub fn options(&self, pass: Pass) -> impl Iterator<Item = &[OsString]> {
        let options = self.options.iter().filter(move |option| option.only.is_none_or(|only| only == pass));
        options.map(|option| option.words.as_slice())
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.items.iter().filter_map(|item| if let Item::Source(source) = item { Some(source) } else { None })
    }

    pub fn last_option(&self, prefix: &[u8]) -> Option<&[u8]> {
        self.options.iter().map(|option| option.words[0].as_bytes()).rfind(|option| option.starts_with(prefix))
    }

    pub fn has_option(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        self.options.iter().any(|option| test(option.words[0].as_bytes()))
    }
}

/// Spells `-Wp,-MD,FILE` and its kin, which some build systems use, as ordinary options.
fn unwrap_dependency_options(word: OsString) -> Vec<OsString> {
    let Some(list) = word.as_bytes().strip_prefix(b"-Wp,").filter(|list| list.starts_with(b"-M")) else {
        return vec![word];
    };
    let mut words: Vec<OsString> = list.split(|&byte| byte == b',').map(|it| OsStr::from_bytes(it).into()).collect();
    if words.len() > 1 && (words[0] == "-MD" || words[0] == "-MMD") {
        words.insert(1, "-MF".into());
    }
    words
}

fn is_dropped(word: &OsStr) -> bool {
    DROPPED.iter().any(|start| word.as_bytes().starts_with(start.as_bytes()))
}

/// Whether a file's name marks it as HIP. `.C` is C++, as for any compiler, and `.c` is not.
pub fn is_hip_source(path: &Path) -> bool {
    let known = ["hip", "cu", "cpp", "cc", "cxx", "c++"];
    path.extension().is_some_and(|own| own == "C" || known.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

pub fn is_cuda_source(path: &Path) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case("cu"))
}

/// Build files put `-x hip` among the flags that they also link with, so it does not apply to what is plainly binary.
fn input(path: PathBuf, language: Option<&OsStr>) -> Item {
    let language = match (path.extension().and_then(OsStr::to_str), language) {
        (Some("o" | "obj" | "a" | "so"), _) => return Item::Binary(path),
        (_, Some(name)) if name == "cu" || name == "cuda" => "hip".as_ref(),
        (_, Some(name)) => name,
        (_, None) if is_hip_source(&path) => "hip".as_ref(),
        (Some("c"), None) => "c".as_ref(),
        (Some("s"), None) => "assembler".as_ref(),
        (Some("S"), None) => "assembler-with-cpp".as_ref(),
        _ => return Item::Binary(path),
    };
    Item::Source(Source { path, language: language.to_owned() })
}

pub fn split(text: &[u8], origin: &str) -> Result<Vec<OsString>> {
    let words = shlex::bytes::split(text).ok_or_else(|| Error::OpenQuote(origin.to_owned()))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}

/// Replaces each `@FILE` with the words in that file.
fn expand(words: Vec<OsString>, depth: usize, into: &mut Vec<OsString>) -> Result {
    for word in words {
        let Some(path) = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
            into.push(word);
            continue;
        };
        let name = path.to_string_lossy();
        if depth == MAX_RESPONSE_DEPTH {
            return Err(Error::EndlessResponseFiles(name.into_owned()));
        }
        let saved = std::fs::read(path).map_err(Error::io(path))?;
        let text = saved.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&saved);
        let text: Vec<u8> = text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
        expand(split(&text, &name)?, depth + 1, into)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> CommandLine {
        CommandLine::parse(text.split(' ').map(OsString::from).collect()).unwrap()
    }

    fn source(path: &str, language: &str) -> Item {
        Item::Source(Source { path: path.into(), language: language.into() })
    }

    #[test]
    fn inputs_keep_their_order_among_the_libraries() {
        let line = parse("a.cu -l m b.o c.c -lamdhip64 -x cu d.txt e.o -x none f.c");
        let expected = [
            source("a.cu", "hip"),
            Item::LinkerOption("-lm".into()),
            Item::Binary("b.o".into()),
            source("c.c", "c"),
            source("d.txt", "hip"),
            Item::Binary("e.o".into()),
            source("f.c", "c"),
        ];
        assert_eq!(line.items, expected);
    }

    #[test]
    fn amds_options_go_and_values_stay_with_their_option() {
        let line = parse(
            "--offload-arch=gfx90a -mllvm -amdgpu-early-inline-all=true -include a.cu -munsafe-fp-atomics -c -oa.o",
        );
        assert!(line.options(Pass::Host).eq([["-include", "a.cu"]]));
        assert_eq!((line.goal, line.output, line.items), (Goal::Object, Some("a.o".into()), vec![]));
    }

    #[test]
    fn each_pass_gets_its_own_options() {
        let line = parse("-Xarch_host -fsanitize=thread -DA --coverage -Xarch_device -DB -MJ a.json");
        let words = |pass| line.options(pass).flatten().collect::<Vec<_>>();
        assert_eq!(words(Pass::Host), ["-fsanitize=thread", "-DA", "--coverage", "-MJ", "a.json"]);
        assert_eq!(words(Pass::Device), ["-DA", "-DB"]);
    }

    #[test]
    fn an_option_without_its_value_is_named() {
        let error = CommandLine::parse(vec!["a.cu".into(), "-o".into()]).unwrap_err();
        assert_eq!(error.to_string(), "-o needs a value after it");
    }

    #[test]
    fn offloading_the_standard_library_is_refused_by_name() {
        let error = CommandLine::parse(vec!["a.cu".into(), "--hipstdpar".into()]).unwrap_err();
        assert!(error.to_string().starts_with("--hipstdpar is not supported"));
    }

    #[test]
    fn response_files_nest_and_quote_but_may_not_loop() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (folder.path().join("outer"), folder.path().join("inner"));
        let named = |path: &Path| format!("@{}", path.display());
        std::fs::write(&outer, format!("\u{feff}-c\r-g\r\n{}", named(&inner))).unwrap();
        std::fs::write(&inner, "'two words.cu'").unwrap();
        let mut words = Vec::new();
        expand(vec![named(&outer).into()], 0, &mut words).unwrap();
        assert_eq!(words, ["-c", "-g", "two words.cu"]);

        std::fs::write(&inner, named(&outer)).unwrap();
        assert!(matches!(expand(vec![named(&outer).into()], 0, &mut words), Err(Error::EndlessResponseFiles(_))));
    }
}
