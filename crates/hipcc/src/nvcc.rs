//! `nvcc`: a table that spells each of its options as `hipcc`'s, over the same driver.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use artifact::cuda_flags::VERSION;
use artifact::hip_flags::{FLUSH_SUBNORMALS, KEEP_SUBNORMALS};

use self::Meaning::*;
use crate::command_line::{CommandLine, Dialect, Goal, Item, MAX_RESPONSE_DEPTH, split};
use crate::error::{self, Error, Result};
use crate::installation::Installation;

#[derive(Clone, Copy)]
enum Meaning {
    /// Takes no value, and stands for these words.
    Flag(&'static [&'static str]),
    /// Takes no value, and is acted on here.
    Mode,
    /// Takes a value, which follows this word.
    Value(&'static str),
    /// Takes a list with commas between, each member of which follows this word.
    List(&'static str),
    /// Takes a value, which is joined to this word.
    Joined(&'static str),
    /// Takes one of these values, which stands for the words beside it.
    Choice(&'static [(&'static str, &'static [&'static str])]),
    /// Takes a value, and is acted on here.
    Special,
    /// Takes a value, which chooses or tunes NVIDIA's tools.
    Unused,
}

const NOTHING: Meaning = Flag(&[]);
const FAST_MATH: &[&str] = &["-Xarch_device", "-fapprox-func", "-Xarch_device", "-freciprocal-math", FLUSH_SUBNORMALS];
const RELOCATABLE: &[&str] = &["-fgpu-rdc", "-D__CUDACC_RDC__"];
const PER_THREAD: &[&str] = &["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"];

/// The long name, the short one, and the meaning.
const OPTIONS: &[(&str, &str, Meaning)] = &[
    ("compile", "c", Flag(&["-c"])),
    ("device-c", "dc", Flag(&["-c", "-fgpu-rdc", "-D__CUDACC_RDC__"])),
    ("device-w", "dw", Flag(&["-c"])),
    ("link", "link", NOTHING),
    ("lib", "lib", Flag(&["--emit-static-lib"])),
    ("shared", "shared", Flag(&["-shared"])),
    ("preprocess", "E", Flag(&["-E"])),
    ("device-link", "dlink", Mode),
    ("ptx", "ptx", Mode),
    ("cubin", "cubin", Mode),
    ("fatbin", "fatbin", Mode),
    ("version", "V", Mode),
    ("help", "h", Mode),
    ("verbose", "v", Mode),
    ("dryrun", "dryrun", Mode),
    ("generate-dependencies", "M", Flag(&["-M"])),
    ("generate-nonsystem-dependencies", "MM", Flag(&["-MM"])),
    ("generate-dependencies-with-compile", "MD", Flag(&["-MD"])),
    ("generate-nonsystem-dependencies-with-compile", "MMD", Flag(&["-MMD"])),
    ("generate-dependency-targets", "MP", Flag(&["-MP"])),
    ("dependency-output", "MF", Value("-MF")),
    ("dependency-target-name", "MT", Value("-MT")),
    ("output-file", "o", Value("-o")),
    ("pre-include", "include", List("-include")),
    ("system-include", "isystem", List("-isystem")),
    ("include-path", "I", List("-I")),
    ("define-macro", "D", Value("-D")),
    ("undefine-macro", "U", List("-U")),
    ("library", "l", Special),
    ("library-path", "L", List("-L")),
    ("std", "std", Joined("-std=")),
    ("optimize", "O", Joined("-O")),
    ("x", "x", Special),
    ("options-file", "optf", Special),
    ("compiler-options", "Xcompiler", Special),
    ("linker-options", "Xlinker", Special),
    ("gpu-architecture", "arch", Value("--offload-arch")),
    ("gpu-code", "code", Value("--offload-arch")),
    ("generate-code", "gencode", Special),
    ("relocatable-device-code", "rdc", Choice(&[("true", RELOCATABLE), ("false", &[])])),
    ("default-stream", "default-stream", Choice(&[("per-thread", PER_THREAD), ("legacy", &[]), ("null", &[])])),
    ("ftz", "ftz", Choice(&[("true", &[FLUSH_SUBNORMALS]), ("false", &[KEEP_SUBNORMALS])])),
    ("fmad", "fmad", Choice(&[("true", &[]), ("false", &["-Xarch_device", "-ffp-contract=off"])])),
    ("use_fast_math", "use_fast_math", Flag(FAST_MATH)),
    ("debug", "g", Flag(&["-Xarch_host", "-g"])),
    ("device-debug", "G", Flag(&["-g", "-D__CUDACC_DEBUG__"])),
    ("profile", "pg", Flag(&["-pg"])),
    ("disable-warnings", "w", Flag(&["-w"])),
    ("Wreorder", "Wreorder", Flag(&["-Wreorder"])),
    ("Wno-deprecated-declarations", "Wno-deprecated-declarations", Flag(&["-Wno-deprecated-declarations"])),
    ("extended-lambda", "extended-lambda", Flag(&["-D__CUDACC_EXTENDED_LAMBDA__"])),
    ("expt-extended-lambda", "expt-extended-lambda", Flag(&["-D__CUDACC_EXTENDED_LAMBDA__"])),
    ("expt-relaxed-constexpr", "expt-relaxed-constexpr", Flag(&["-D__CUDACC_RELAXED_CONSTEXPR__"])),
    ("no-ready-code", "no-ready-code", Flag(&["--no-ready-code"])),
    ("forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Mode),
    ("forward-unknown-to-host-linker", "forward-unknown-to-host-linker", Mode),
    ("forward-unknown-opts", "forward-unknown-opts", Mode),
    ("generate-line-info", "lineinfo", NOTHING),
    ("m64", "m64", NOTHING),
    ("keep", "keep", NOTHING),
    ("save-temps", "save-temps", NOTHING),
    ("restrict", "restrict", NOTHING),
    ("resource-usage", "res-usage", NOTHING),
    ("source-in-ptx", "src-in-ptx", NOTHING),
    ("dlink-time-opt", "dlto", NOTHING),
    ("no-compress", "no-compress", NOTHING),
    ("display-error-number", "err-no", NOTHING),
    ("extra-device-vectorization", "extra-device-vectorization", NOTHING),
    ("allow-unsupported-compiler", "allow-unsupported-compiler", NOTHING),
    ("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", NOTHING),
    ("Wext-lambda-captures-this", "Wext-lambda-captures-this", NOTHING),
    ("compiler-bindir", "ccbin", Unused),
    ("ptxas-options", "Xptxas", Unused),
    ("nvlink-options", "Xnvlink", Unused),
    ("archive-options", "Xarchive", Unused),
    ("Xcudafe", "Xcudafe", Unused),
    ("Xfatbin", "Xfatbin", Unused),
    ("maxrregcount", "maxrregcount", Unused),
    ("machine", "m", Choice(&[("64", &[])])),
    ("cudart", "cudart", Unused),
    ("compress-mode", "compress-mode", Unused),
    ("static-global-template-stub", "static-global-template-stub", Unused),
    ("device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Unused),
    ("cudadevrt", "cudadevrt", Unused),
    ("threads", "t", Unused),
    ("split-compile", "split-compile", Unused),
    ("keep-dir", "keep-dir", Unused),
    ("dopt", "dopt", Unused),
    ("prec-div", "prec-div", Unused),
    ("prec-sqrt", "prec-sqrt", Unused),
    ("Werror", "Werror", Unused),
    ("diag-suppress", "diag-suppress", Unused),
    ("diag-warn", "diag-warn", Unused),
    ("diag-error", "diag-error", Unused),
    ("ftemplate-depth", "ftemplate-depth", Joined("-ftemplate-depth=")),
    ("ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Joined("-ftemplate-backtrace-limit=")),
];
/// The short names that a value may follow with nothing between.
const JOIN_THEIR_VALUE: [&str; 7] = ["I", "D", "U", "l", "L", "O", "t"];
/// NVIDIA's libraries whose part liblanewise plays. NVML's header finds its library by itself.
const REPLACED_LIBRARIES: [&str; 8] =
    ["cudart", "cudart_static", "cudadevrt", "culibos", "cuda", "nvrtc", "nvToolsExt", "nvidia-ml"];
/// Those whose part liblanewise_libraries plays, also with `_static` after the name.
const NUMERICAL_LIBRARIES: [&str; 6] = ["cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse"];

/// Runs `nvcc` with the arguments that follow its name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    error::report("nvcc", run(arguments.into_iter().collect()))
}

fn run(arguments: Vec<OsString>) -> Result {
    let added = |name| std::env::var_os(name).map_or(Ok(Vec::new()), |text| split(text.as_bytes(), name));
    let mut read = Translation::default();
    read.add([added("NVCC_PREPEND_FLAGS")?, arguments, added("NVCC_APPEND_FLAGS")?].concat(), 0)?;
    let [major, minor] = VERSION;
    if read.has("version") {
        // Build systems know the compiler and its release by this wording.
        println!("nvcc: NVIDIA (R) Cuda compiler driver is what this program of Lanewise's stands in for");
        println!("Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.0");
        return Ok(());
    }
    if read.has("help") {
        println!("Usage: nvcc [options] FILE...\n\nOptions:");
        OPTIONS.iter().for_each(|(long, short, _)| println!("  --{long} (-{short})"));
        return Ok(());
    }
    let installation = Installation::find()?;
    if read.has("verbose") || read.has("dryrun") {
        describe(&installation)?;
    }
    // Build files learn what the host's compiler is by passing it these, with any file name.
    if let Some(question) = read.words.iter().find(|it| *it == "--version" || *it == "-dumpversion") {
        return error::run("clang", installation.clang().arg(question));
    }
    let line = read.command_line()?;
    if line.items.iter().all(|item| matches!(item, Item::LinkerOption(_))) {
        return Err(Error::NoInput);
    }
    if read.has("dryrun") { Ok(()) } else { crate::run(&line, &installation) }
}

/// CMake finds the toolkit, its libraries, a program to link with and the usual architecture in these lines.
fn describe(installation: &Installation) -> Result {
    let (toolkit, root) = (installation.cuda_toolkit()?, installation.root.display());
    let toolkit = toolkit.display();
    let libraries = format!("\"-L{toolkit}/lib64\"");
    eprintln!("#$ _HERE_={toolkit}/bin\n#$ TOP={toolkit}\n#$ PATH={toolkit}/bin");
    eprintln!("#$ NVVMIR_LIBRARY_DIR={toolkit}/nvvm/libdevice");
    eprintln!("#$ INCLUDES=\"-I{toolkit}/include\"\n#$ LIBRARIES={libraries}\n#$ lanewise-compiler -arch compute_80");
    eprintln!("#$ \"{root}/bin/hipcc\" {libraries} \"{root}/lib/liblanewise.so\"");
    Ok(())
}

#[derive(Default)]
struct Translation {
    words: Vec<OsString>,
    /// The long names of the modes that were given.
    modes: Vec<&'static str>,
    /// As clang names it. It holds for every source, wherever it is given.
    language: Option<&'static str>,
    /// Where in `words` the input files are.
    inputs: Vec<usize>,
    first_unknown: Option<String>,
}

/// The option that a word names, and the value that it holds.
fn recognise(word: &[u8]) -> Option<(&'static str, Meaning, Option<&[u8]>)> {
    let (name, value) = match word.iter().position(|&byte| byte == b'=') {
        Some(at) => (&word[..at], Some(&word[at + 1..])),
        None => (word, None),
    };
    let is_named = |long: &str, short: &str| {
        name.strip_prefix(b"--") == Some(long.as_bytes()) || name.strip_prefix(b"-") == Some(short.as_bytes())
    };
    let whole = OPTIONS.iter().find(|(long, short, _)| is_named(long, short)).map(|it| (it.0, it.2, value));
    whole.or_else(|| {
        OPTIONS
            .iter()
            .filter(|(_, short, _)| JOIN_THEIR_VALUE.contains(short))
            .find_map(|&(long, short, meaning)| Some((long, meaning, Some(word[1..].strip_prefix(short.as_bytes())?))))
    })
}

/// The members of a list. A backslash keeps a comma in its member.
fn members(list: &[u8]) -> Vec<OsString> {
    let mut members = vec![Vec::<u8>::new()];
    for &byte in list {
        let member = members.last_mut().expect("there is always one");
        if byte == b',' && member.pop_if(|last| *last == b'\\').is_none() {
            members.push(Vec::new());
        } else {
            member.push(byte);
        }
    }
    members.iter().filter(|it| !it.is_empty()).map(|it| OsStr::from_bytes(it).into()).collect()
}

impl Translation {
    fn has(&self, mode: &str) -> bool {
        self.modes.contains(&mode)
    }

    fn push(&mut self, words: &[&str]) {
        self.words.extend(words.iter().map(OsString::from));
    }

    fn add(&mut self, words: Vec<OsString>, depth: usize) -> Result {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if !word.as_bytes().starts_with(b"-") || word == "-" {
                self.inputs.push(self.words.len());
                self.words.push(word);
                continue;
            }
            let Some((option, meaning, joined)) = recognise(word.as_bytes()) else {
                self.first_unknown.get_or_insert(word.to_string_lossy().into_owned());
                self.words.push(word);
                continue;
            };
            let mut value = || {
                let value = joined.map(|value| OsStr::from_bytes(value).into()).or_else(|| words.next());
                value.ok_or_else(|| Error::MissingValue(word.to_string_lossy().into_owned()))
            };
            match meaning {
                Flag(words) => self.push(words),
                Mode => self.modes.push(option),
                Value(name) => self.words.extend([name.into(), value()?]),
                List(name) => {
                    self.words.extend(members(value()?.as_bytes()).into_iter().flat_map(|it| [name.into(), it]))
                }
                Joined(name) => self.words.push([OsStr::new(name), &value()?].into_iter().collect()),
                Choice(choices) => self.push(choose(option, choices, &value()?)?),
                Special => self.add_special(option, &value()?, depth)?,
                Unused => drop(value()?),
            }
        }
        Ok(())
    }

    fn add_special(&mut self, option: &'static str, value: &OsStr, depth: usize) -> Result {
        let list = members(value.as_bytes());
        // nvcc hands these to a shell, which splits them further.
        let split_list = || list.iter().map(|it| split(it.as_bytes(), option)).collect::<Result<Vec<_>>>();
        match option {
            "x" => self.language = Some(choose(option, &[("cu", "hip"), ("c++", "c++"), ("c", "c")], value)?),
            "compiler-options" => self.words.extend(split_list()?.concat()),
            "linker-options" => {
                self.words.extend(split_list()?.concat().into_iter().flat_map(|it| ["-Xlinker".into(), it]))
            }
            "generate-code" => {
                let codes = value.to_string_lossy().replace(['[', ']', '"', '\\'], "");
                self.push(&["--offload-arch", &codes]);
            }
            "library" => {
                let others = list.into_iter().filter(|name| !REPLACED_LIBRARIES.iter().any(|own| name == own));
                let is_numerical =
                    |name: &OsString| NUMERICAL_LIBRARIES.contains(&name.to_string_lossy().trim_end_matches("_static"));
                let others = others.map(|name| if is_numerical(&name) { "lanewise_libraries".into() } else { name });
                self.words.extend(others.flat_map(|name| ["-l".into(), name]));
            }
            _ => {
                for path in list {
                    let name = path.to_string_lossy();
                    if depth == MAX_RESPONSE_DEPTH {
                        return Err(Error::EndlessResponseFiles(name.into_owned()));
                    }
                    self.add(split(&std::fs::read(&path).map_err(Error::io(&path))?, &name)?, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    /// Only `.cu` marks a source as CUDA.
    fn language_of(&self, input: &Path) -> &'static str {
        let by_name = if !crate::is_cuda_source(input) && crate::is_hip_source(input) { "c++" } else { "none" };
        self.language.unwrap_or(by_name)
    }

    fn command_line(&self) -> Result<CommandLine> {
        let forwards = self.modes.iter().any(|mode| mode.starts_with("forward-unknown"));
        if let Some(unknown) = self.first_unknown.clone().filter(|_| !forwards) {
            return Err(Error::UnknownOption(unknown));
        }
        // The host's options were written for GCC, and its code may work only because nvcc does not optimise it unasked.
        let mut words: Vec<OsString> = ["-D__NVCC__", "-O0", "-Wno-unknown-warning-option"].map(Into::into).into();
        for (index, word) in self.words.iter().enumerate() {
            if self.inputs.contains(&index) {
                words.extend(["-x", self.language_of(word.as_ref())].map(Into::into));
            }
            words.push(word.clone());
        }
        let code_extension = ["ptx", "cubin", "fatbin"].into_iter().find(|&mode| self.has(mode));
        let mut line = CommandLine::parse(words)?;
        line.goal = line.goal.max(if code_extension.is_some() { Goal::CodeObject } else { Goal::Link });
        (line.dialect, line.links_device_code_only) = (Dialect::Cuda, self.has("device-link"));
        (line.code_as_text, line.code_extension) = (self.has("ptx"), code_extension);
        Ok(line)
    }
}

fn choose<T: Copy>(option: &'static str, choices: &[(&str, T)], value: &OsStr) -> Result<T> {
    let found = choices.iter().find(|(name, _)| value == *name).map(|&(_, meaning)| meaning);
    found.ok_or_else(|| Error::BadValue { option, value: value.to_string_lossy().into_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command_line::Pass;

    fn parse(text: &str) -> Result<CommandLine> {
        let mut read = Translation::default();
        read.add(split(text.as_bytes(), "")?, 0).and_then(|()| read.command_line())
    }

    #[test]
    fn values_are_joined_or_apart_and_lists_are_split() {
        let text = "-Ia,b -DX=1 --std c++20 -O2 -Xcompiler '-fPIC -Wall,-fopenmp' -Xptxas -v -gencode \
                    arch=compute_80,code=[sm_80,compute_80] -arch=sm_90a -lcudart,m -lineinfo";
        let line = parse(text).unwrap();
        let words: Vec<_> = line.options(Pass::Host).flatten().skip(3).collect();
        assert_eq!(words, ["-I", "a", "-I", "b", "-D", "X=1", "-std=c++20", "-O2", "-fPIC", "-Wall", "-fopenmp"]);
        assert_eq!((line.gpu_architectures, line.items), (vec![80, 90], vec![Item::LinkerOption("-lm".into())]));
    }

    #[test]
    fn only_cu_is_cuda_unless_x_says_so_anywhere() {
        let languages = |text| parse(text).unwrap().sources().map(|it| it.language.clone()).collect::<Vec<_>>();
        assert_eq!(languages("a.cu b.cpp c.c d.o"), ["hip", "c++", "c"]);
        assert_eq!(languages("b.cpp d.o -x cu"), ["hip"]);
    }

    #[test]
    fn faulty_options_are_named() {
        let fault = |text| parse(text).unwrap_err().to_string();
        assert_eq!(fault("-fPIC a.cu"), "unknown option -fPIC");
        assert_eq!(fault("-rdc=yes a.cu"), "relocatable-device-code does not take the value `yes`");
        assert_eq!(fault("a.cu -arch"), "-arch needs a value after it");
        assert!(parse("-fPIC a.cu -forward-unknown-to-host-compiler").is_ok());
    }
}
