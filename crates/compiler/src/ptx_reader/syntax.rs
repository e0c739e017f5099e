//! PTX as it is parsed. An operand of an `asm` statement is a register named `$0`, `$1` and so on.

pub type Result<T = ()> = std::result::Result<T, String>;

/// Something with its line in the text.
#[derive(Debug)]
pub struct Located<T> {
    pub line: usize,
    pub item: T,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Name(String),
    Integer(i64),
    Float(f64),
    /// `0f3f800000`
    FloatBits(u32),
    /// `!p`
    Not(String),
    /// `variable + bytes`
    Displaced(String, i64),
    /// `variable[index]`
    Element(String, i64),
    /// `[base + offset]`, or for a texture `[handle, coordinates]`
    Address(Box<Operand>, Box<Operand>),
    /// `{a, b}`
    Vector(Vec<Operand>),
    /// `(a, b)`
    List(Vec<Operand>),
    /// `value|predicate`
    Pair(String, String),
}

#[derive(Debug, PartialEq)]
pub struct Instruction {
    pub guard: Option<Operand>,
    /// The operation and its modifiers, as written.
    pub spelling: String,
    pub operation: String,
    /// Those that nothing has taken yet.
    pub modifiers: Vec<String>,
    pub operands: Vec<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Register,
    Parameter,
    Local,
    Shared,
    Global,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Linkage {
    Internal,
    Visible,
    Weak,
    /// Defined elsewhere.
    External,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub ty: String,
    /// 1, or the length of a vector.
    pub lanes: u32,
    pub alignment: Option<u32>,
    /// For `name<count>`, how many numbered names it declares.
    pub count: Option<u64>,
    /// The length of each dimension of an array, or 0 where none is given.
    pub lengths: Vec<u64>,
    pub contents: Option<Operand>,
}

#[derive(Debug)]
pub enum Statement {
    Block(Vec<Located<Statement>>),
    Label(String),
    /// `name: .branchtargets a, b;`
    Targets(String, Vec<String>),
    Variables(Vec<Variable>),
    Instruction(Instruction),
}

#[derive(Debug)]
pub struct Routine {
    pub name: String,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub results: Vec<Variable>,
    pub parameters: Vec<Variable>,
    pub most_threads: Option<u64>,
    /// `None` for a declaration.
    pub body: Option<Vec<Located<Statement>>>,
}

/// What a module is made of.
#[derive(Debug)]
pub enum Item {
    Variables(Vec<Variable>),
    Routine(Routine),
}

impl Instruction {
    /// Takes the first modifier that is one of `choices`.
    pub fn choose(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        let is_choice = |(at, own): (usize, &String)| Some((at, *choices.iter().find(|&choice| choice == own)?));
        let (at, choice) = self.modifiers.iter().enumerate().find_map(is_choice)?;
        self.modifiers.remove(at);
        Some(choice)
    }

    pub fn require(&mut self, choices: &[&'static str]) -> Result<&'static str> {
        self.choose(choices).ok_or_else(|| format!("only the forms with `.{}` are supported", choices.join("`, `.")))
    }

    pub fn require_all(&mut self, modifiers: &[&'static str]) -> Result {
        modifiers.iter().try_for_each(|&modifier| self.require(&[modifier]).map(drop))
    }

    pub fn take(&mut self, modifier: &'static str) -> bool {
        self.choose(&[modifier]).is_some()
    }

    pub fn has_any(&self, modifiers: &[&str]) -> bool {
        self.modifiers.iter().any(|own| modifiers.contains(&own.as_str()))
    }

    pub fn operands<const N: usize>(&self) -> Result<[Operand; N]> {
        self.operands.clone().try_into().map_err(|_| format!("it takes {N} operands"))
    }
}

impl Operand {
    /// A vector's members, or else the operand alone.
    pub fn members(&self) -> &[Operand] {
        if let Self::Vector(members) = self { members } else { std::slice::from_ref(self) }
    }
}
