//! How the source declared a kernel's parameters, in one vocabulary for both languages.
//!
//! OpenCL C records its types as text. HIP records none, but a C++ symbol spells them out.

use artifact::signature::{KernelInfo, Param, ParamKind};
use cpp_demangle::{DemangleOptions, Symbol};

/// A parameter's type or, for a pointer, that of what it points to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Base {
    /// An OpenCL C scalar, and how many of them it takes up.
    Number(&'static str, usize),
    /// Anything else, by name.
    Named(String),
    /// `void`, or a type that could not be found out.
    Any,
}

#[derive(Clone, Debug)]
pub struct Declared {
    /// The whole type, for messages.
    pub spelling: String,
    pub base: Base,
    pub may_write: bool,
}

pub struct Declaration {
    /// As the source has it, with any namespace and template arguments.
    pub name: String,
    pub params: Vec<Declared>,
}

const SCALARS: [(&str, &[&str]); 10] = [
    ("char", &["signed char"]),
    ("uchar", &["unsigned char", "bool"]),
    ("short", &[]),
    ("ushort", &["unsigned short", "half", "__half", "_Float16"]),
    ("int", &[]),
    ("uint", &["unsigned int"]),
    ("long", &["long long"]),
    ("ulong", &["unsigned long", "unsigned long long"]),
    ("float", &[]),
    ("double", &[]),
];

impl Base {
    fn new(name: &str, components: usize) -> Self {
        match SCALARS.iter().find(|(scalar, others)| *scalar == name || others.contains(&name)) {
            Some((scalar, _)) => Self::Number(scalar, components),
            None if name.is_empty() || name == "void" => Self::Any,
            None => Self::Named(name.into()),
        }
    }
}

/// The first number in `text`, or 1.
fn components_in(text: &str) -> usize {
    text.split(|letter: char| !letter.is_ascii_digit()).find_map(|digits| digits.parse().ok()).unwrap_or(1)
}

impl Declared {
    /// From text such as `uint __attribute__((ext_vector_type(4)))*`.
    fn from_opencl(param: &Param) -> Self {
        let base = param.base_type_name.strip_suffix('*').unwrap_or(&param.base_type_name);
        let (name, vector) = base.split_once(" __attribute__").unwrap_or((base, ""));
        let space = match param.kind {
            ParamKind::Constant => "constant ",
            ParamKind::Local => "local ",
            ParamKind::Global if param.is_const => "global const ",
            ParamKind::Global => "global ",
            _ => "",
        };
        Self {
            spelling: format!("{space}{}", param.type_name),
            base: Base::new(name.trim_start_matches("struct "), components_in(vector).next_power_of_two()),
            may_write: param.kind == ParamKind::Global && !param.is_const,
        }
    }

    /// From text such as `HIP_vector_type<float, (unsigned int)4> const*`.
    fn from_cxx(spelling: &str) -> Self {
        let pointee = spelling.strip_suffix('*');
        let (mut base, mut is_const) = (pointee.unwrap_or(spelling), false);
        while let Some((rest, qualifier @ ("const" | "volatile"))) = base.rsplit_once(' ') {
            (base, is_const) = (rest, is_const || qualifier == "const");
        }
        let vector = base.strip_prefix("HIP_vector_type<").and_then(|rest| rest.strip_suffix('>')?.split_once(','));
        let (name, components) = vector.unwrap_or((base, ""));
        Self {
            spelling: spelling.into(),
            base: Base::new(name, components_in(components)),
            may_write: pointee.is_some() && !is_const,
        }
    }

    fn unknown(param: &Param) -> Self {
        let spelling = if param.kind == ParamKind::Value { "a value" } else { "a pointer" };
        Self { spelling: spelling.into(), base: Base::Any, may_write: false }
    }
}

impl Declaration {
    pub fn of_opencl(kernel: &KernelInfo) -> Self {
        Self { name: kernel.name.clone(), params: kernel.params.iter().map(Declared::from_opencl).collect() }
    }

    /// `typed_symbol` is the kernel's own symbol, or for an `extern "C"` kernel one that ends in its function type.
    pub fn of_hip(kernel: &KernelInfo, typed_symbol: &str) -> Self {
        let name = demangle(&kernel.name, DemangleOptions::new().no_params().no_return_type());
        let text = demangle(typed_symbol, DemangleOptions::new()).unwrap_or_default();
        let params = match last_list(&text).filter(|types| types.len() == kernel.params.len()) {
            Some(types) => types.into_iter().map(Declared::from_cxx).collect(),
            None => kernel.params.iter().map(Declared::unknown).collect(),
        };
        Self { name: name.unwrap_or_else(|| kernel.name.clone()), params }
    }
}

pub fn is_mangled(symbol: &str) -> bool {
    symbol.starts_with("_Z")
}

fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    Symbol::new(symbol).ok().filter(|_| is_mangled(symbol))?.demangle_with_options(&options).ok()
}

/// The items of the last list in parentheses.
fn last_list(text: &str) -> Option<Vec<&str>> {
    let (mut items, mut end, mut depth) = (Vec::new(), text.rfind(')')?, 0);
    for (at, letter) in text[..end].char_indices().rev() {
        match letter {
            ',' | '(' if depth == 0 => {
                items.insert(0, text[at + 1..end].trim());
                end = at;
                if letter == '(' {
                    return Some(items);
                }
            }
            ')' | '>' => depth += 1,
            '(' | '<' => depth -= 1,
            _ => {}
        }
    }
    None
}
