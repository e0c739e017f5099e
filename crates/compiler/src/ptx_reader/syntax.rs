//! PTX's text to statements. An operand of the `asm` statement is a register named `$0`, `$1` and so on.

pub type Result<T = ()> = std::result::Result<T, String>;

/// The most registers that one declaration may make.
const MOST_REGISTERS: i64 = 4096;

#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Name(String),
    Integer(i64),
    Float(f64),
    /// `!p`
    Not(String),
    /// `[base + offset]`
    Address(Box<Operand>, Box<Operand>),
    /// `{a, b}`
    Vector(Vec<Operand>),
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

#[derive(Debug, PartialEq)]
pub enum Statement {
    Open,
    Close,
    Label(String),
    /// A type, and the names declared with it.
    Registers(String, Vec<String>),
    Instruction(Instruction),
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

    pub fn take(&mut self, modifier: &'static str) -> bool {
        self.choose(&[modifier]).is_some()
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

struct Parser<'a>(&'a str);

pub fn parse(text: &str) -> Result<Vec<Statement>> {
    // LLVM's spellings of `%=` and of a dollar sign.
    let text = text.replace("${:uid}", "").replace("$$", "_");
    let (mut parser, mut statements) = (Parser(&text), Vec::new());
    while !parser.rest().is_empty() {
        if !parser.eat(";") {
            statements.push(parser.statement()?);
        }
    }
    Ok(statements)
}

impl<'a> Parser<'a> {
    /// What is left, from its first character that is neither space nor comment.
    fn rest(&mut self) -> &'a str {
        loop {
            self.0 = self.0.trim_start();
            let end = match self.0.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return self.0,
            };
            self.0 = self.0[2..].split_once(end).map_or("", |(_, after)| after);
        }
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest().strip_prefix(sign).map(|rest| self.0 = rest).is_some()
    }

    fn expected<T>(&mut self, what: &str) -> Result<T> {
        let found: String = self.rest().chars().take_while(|&it| it != '\n').take(20).collect();
        Err(if found.is_empty() {
            format!("expected {what} at the end")
        } else {
            format!("expected {what} at `{found}`")
        })
    }

    fn expect(&mut self, sign: &str) -> Result {
        if self.eat(sign) { Ok(()) } else { self.expected(&format!("`{sign}`")) }
    }

    /// A name with its modifiers, or a number.
    fn word(&mut self) -> Result<&'a str> {
        let (text, mut end) = (self.rest(), 0);
        while let Some(&byte) = text.as_bytes().get(end) {
            match byte {
                b':' if text[end..].starts_with("::") => end += 2,
                _ if byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte) => end += 1,
                _ => break,
            }
        }
        self.0 = &text[end..];
        if end == 0 { self.expected("a name or a number") } else { Ok(&text[..end]) }
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.expect(end).map(|()| items)
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.eat("{") {
            return Ok(Statement::Open);
        }
        if self.eat("}") {
            return Ok(Statement::Close);
        }
        if self.eat(".reg") {
            let ty = self.word()?.trim_start_matches('.');
            return Ok(Statement::Registers(ty.into(), self.list(";", Self::declared_names)?.concat()));
        }
        let guard = self.eat("@").then(|| self.scalar()).transpose()?;
        let spelling = self.word()?;
        if guard.is_none() && self.eat(":") {
            return Ok(Statement::Label(spelling.into()));
        }
        let mut parts = spelling.split('.').map(String::from);
        let (operation, modifiers) = (parts.next().unwrap_or_default(), parts.collect());
        let operands = if self.eat(";") { Vec::new() } else { self.list(";", Self::operand)? };
        Ok(Statement::Instruction(Instruction { guard, spelling: spelling.into(), operation, modifiers, operands }))
    }

    /// `name`, or `name<count>`.
    fn declared_names(&mut self) -> Result<Vec<String>> {
        let name = self.word()?;
        if !self.eat("<") {
            return Ok(vec![name.into()]);
        }
        let Operand::Integer(count @ 0..=MOST_REGISTERS) = self.scalar()? else {
            return Err(format!("`{name}` needs a count of at most {MOST_REGISTERS}"));
        };
        self.expect(">").map(|()| (0..count).map(|index| format!("{name}{index}")).collect())
    }

    fn operand(&mut self) -> Result<Operand> {
        if self.eat("{") {
            return self.list("}", Self::scalar).map(Operand::Vector);
        }
        if self.eat("[") {
            let base = self.scalar()?;
            let offset =
                if self.eat("+") || self.rest().starts_with('-') { self.scalar()? } else { Operand::Integer(0) };
            return self.expect("]").map(|()| Operand::Address(base.into(), offset.into()));
        }
        match self.scalar()? {
            Operand::Name(value) if self.eat("|") => Ok(Operand::Pair(value, self.word()?.into())),
            other => Ok(other),
        }
    }

    fn scalar(&mut self) -> Result<Operand> {
        if self.eat("!") {
            return Ok(Operand::Not(self.word()?.into()));
        }
        let is_negative = self.eat("-");
        let word = self.word()?;
        match (number(word), is_negative) {
            (Some(Operand::Integer(value)), true) => Ok(Operand::Integer(value.wrapping_neg())),
            (Some(Operand::Float(value)), true) => Ok(Operand::Float(-value)),
            (Some(number), _) => Ok(number),
            (None, false) if !word.starts_with(|it: char| it.is_ascii_digit()) => Ok(Operand::Name(word.into())),
            (None, _) => Err(format!("`{word}` is not a number")),
        }
    }
}

fn number(word: &str) -> Option<Operand> {
    let word = word.to_ascii_lowercase();
    let digits = |from: usize, radix| u64::from_str_radix(word[from..].trim_end_matches('u'), radix).ok();
    let integer = |from, radix| digits(from, radix).map(|value| Operand::Integer(value as i64));
    match word.as_bytes() {
        [b'0', b'x', ..] => integer(2, 16),
        [b'0', b'b', ..] => integer(2, 2),
        [b'0', b'f', rest @ ..] if rest.len() == 8 => {
            Some(Operand::Float(f32::from_bits(digits(2, 16)? as u32).into()))
        }
        [b'0', b'd', rest @ ..] if rest.len() == 16 => Some(Operand::Float(f64::from_bits(digits(2, 16)?))),
        [b'0'..=b'9', ..] if word.contains(['.', 'e']) => word.parse().ok().map(Operand::Float),
        [b'0', ..] => integer(0, 8),
        [b'1'..=b'9', ..] => integer(0, 10),
        _ => None,
    }
}
