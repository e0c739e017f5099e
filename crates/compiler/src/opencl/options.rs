//! OpenCL's build options. Only known ones reach clang, whose own could load plug-ins and write files.

use artifact::request::Failure;

use crate::diagnostic::options_error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1_0,
    V1_1,
    V1_2,
    V2_0,
    V3_0,
    V3_1,
}

impl Version {
    fn named(name: &str) -> Result<Self, Failure> {
        Ok(match name.to_ascii_uppercase().as_str() {
            "CL1.0" => Self::V1_0,
            "CL1.1" => Self::V1_1,
            "CL1.2" => Self::V1_2,
            "CL2.0" => Self::V2_0,
            "CL3.0" => Self::V3_0,
            "CL3.1" => Self::V3_1,
            _ => {
                return Err(options_error(format!("`-cl-std={name}`: use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1")));
            }
        })
    }

    pub fn clang_arguments(self) -> &'static [&'static str] {
        match self {
            Self::V1_0 => &["-cl-std=CL1.0"],
            Self::V1_1 => &["-cl-std=CL1.1"],
            Self::V1_2 => &["-cl-std=CL1.2"],
            Self::V2_0 => &["-cl-std=CL2.0"],
            Self::V3_0 => &["-cl-std=CL3.0"],
            // Clang does not know 3.1, which adds built-ins to 3.0 and no syntax.
            Self::V3_1 => &["-cl-std=CL3.0", "-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310"],
        }
    }
}

const CORRECT_ROUNDING: &str = "-cl-fp32-correctly-rounded-divide-sqrt";

/// Options that clang takes as they are.
const PASSED_ON: &[&str] = &[
    "-w",
    "-cl-single-precision-constant",
    CORRECT_ROUNDING,
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
];

/// Options that ask for what is always done, or permit what never is.
const WITHOUT_EFFECT: &[&str] = &["-cl-kernel-arg-info", "-cl-strict-aliasing", "-cl-no-subgroup-ifp"];

#[derive(Debug, PartialEq)]
pub struct Options {
    pub version: Version,
    optimise: bool,
    uniform_groups: bool,
    pub for_clang: Vec<String>,
}

impl Options {
    pub fn parse(text: &str) -> Result<Self, Failure> {
        let mut options = Self { version: Version::V1_2, optimise: true, uniform_groups: false, for_clang: Vec::new() };
        let mut words = words(text)?.into_iter();
        while let Some(word) = words.next() {
            if let Some(flag @ ("-D" | "-U" | "-I")) = word.get(..2) {
                let value = if word == flag { words.next() } else { Some(word[2..].into()) };
                let value = value.ok_or_else(|| options_error(format!("`{flag}` needs a value")))?;
                options.for_clang.extend([flag.into(), value]);
            } else if let Some(name) = word.strip_prefix("-cl-std=") {
                options.version = Version::named(name)?;
            } else if word == "-g" {
                options.for_clang.extend(["-debug-info-kind=constructor", "-dwarf-version=5"].map(String::from));
            } else if word == "-cl-denorms-are-zero" {
                options.for_clang.push(artifact::hip_flags::FRONT_END_FLUSH_SUBNORMALS.into());
            } else if word == "-cl-opt-disable" {
                options.optimise = false;
            } else if word == "-cl-uniform-work-group-size" {
                options.uniform_groups = true;
            } else if PASSED_ON.contains(&word.as_str()) || is_warning_flag(&word) {
                options.for_clang.push(word);
            } else if !WITHOUT_EFFECT.contains(&word.as_str()) {
                return Err(options_error(format!("unknown build option `{word}`")));
            }
        }
        Ok(options)
    }

    pub fn rounds_correctly(&self) -> bool {
        self.for_clang.iter().any(|option| option == CORRECT_ROUNDING)
    }

    pub fn makes_warnings_errors(&self) -> bool {
        let last = self.for_clang.iter().rfind(|option| matches!(option.as_str(), "-Werror" | "-Wno-error"));
        last.is_some_and(|option| option == "-Werror") && !self.for_clang.iter().any(|option| option == "-w")
    }

    /// Records in a module what later steps need to know of the options.
    pub fn mark_kernels(&self, module: &llvm::Module) {
        for kernel in crate::signature::kernels(module) {
            if !self.optimise {
                kernel.set(crate::signature::UNOPTIMISED_SETTING, "");
            }
            if self.uniform_groups {
                kernel.set("uniform-work-group-size", "true");
            }
        }
    }
}

fn is_warning_flag(word: &str) -> bool {
    word.strip_prefix("-W").is_some_and(|name| !name.is_empty() && !name.contains(','))
}

/// Splits at white space. Double quotes group, and so do single quotes around a whole word; elsewhere those are a
/// character constant's. A backslash escapes a quote, a space or itself. Nothing else is special.
fn words(text: &str) -> Result<Vec<String>, Failure> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                let escaped = characters.next_if(|next| matches!(next, '"' | '\'' | '\\' | ' '));
                word.get_or_insert_default().push(escaped.unwrap_or('\\'));
            }
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() && (character == '"' || word.is_none()) => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if let Some(quote) = quote {
        return Err(options_error(format!("the build options open a {quote} and do not close it")));
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use artifact::request::FailureKind;

    use super::*;

    #[test]
    fn quotes_group_and_the_rest_stays_text() {
        for (text, expected) in [
            (r#"-I "my inc-g dir" -D W="(2 - 1)""#, &["-I", "my inc-g dir", "-D", "W=(2 - 1)"][..]),
            ("-D XM2S(x)=#x\n\t-DA=$HOME;`b`", &["-D", "XM2S(x)=#x", "-D", "A=$HOME;`b`"]),
            (
                r#"-DS=\"a\n\" -DC='x' -I '/a b' -I/c\ d"#,
                &["-D", r#"S="a\n""#, "-D", "C='x'", "-I", "/a b", "-I", "/c d"],
            ),
            ("-D -load -Ué", &["-D", "-load", "-U", "é"]),
        ] {
            assert_eq!(Options::parse(text).unwrap().for_clang, expected, "{text}");
        }
    }

    #[test]
    fn bad_options_are_named() {
        for (text, named) in
            [("-load x.so", "-load"), ("-D", "-D"), ("-cl-std=CL9", "CL9"), ("-I \"a", "\""), ("é", "é")]
        {
            let failure = Options::parse(text).unwrap_err();
            assert_eq!(failure.kind, FailureKind::Options);
            assert!(failure.log.contains(named), "{failure}");
        }
    }

    #[test]
    fn random_text_never_lets_an_unknown_flag_through() {
        let pieces = ["-D", "-I", "-W", "-w", " ", "\"", "'", "\\", "é", "-load", "-cl-std=", "CL3.1", "x", ",", "\0"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..8)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let mut args = Options::parse(&text).map(|options| options.for_clang).unwrap_or_default().into_iter();
            while let Some(arg) = args.next() {
                let takes_value = matches!(arg.as_str(), "-D" | "-I") && args.next().is_some();
                assert!(takes_value || arg == "-w" || arg.starts_with("-W"), "{text:?} gave {arg:?}");
            }
        }
    }
}
