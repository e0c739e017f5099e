//! PTX's text to its [syntax](super::syntax).

use super::syntax::{Instruction, Item, Linkage, Located, Operand, Result, Routine, Space, Statement, Variable};

/// How deep braces may nest.
const MOST_DEPTH: usize = 64;
const MOST_ALIGNMENT: u64 = 1 << 20;
const SPACES: [(&str, Space); 6] = [
    (".reg", Space::Register),
    (".param", Space::Parameter),
    (".local", Space::Local),
    (".shared", Space::Shared),
    (".global", Space::Global),
    (".const", Space::Constant),
];
const LINKAGES: [(&str, Linkage); 4] = [
    (".visible", Linkage::Visible),
    (".weak", Linkage::Weak),
    (".common", Linkage::Weak),
    (".extern", Linkage::External),
];

pub fn statements(text: &str) -> Result<Vec<Located<Statement>>> {
    // LLVM's spellings of `%=` and of a dollar sign.
    let text = text.replace("${:uid}", "").replace("$$", "_");
    let mut parser = Parser::new(&text);
    let statements = parser.statements()?;
    if parser.eat("}") { Err("a `}` must be opened in the same `asm` statement".into()) } else { Ok(statements) }
}

pub fn module(text: &str) -> std::result::Result<Vec<Located<Item>>, Located<String>> {
    let mut parser = Parser::new(text);
    parser.items().map_err(|item| Located { line: parser.line, item })
}

struct Parser<'a> {
    text: &'a str,
    line: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, line: 1, depth: 0 }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let passed;
        (passed, self.text) = self.text.split_at(bytes);
        self.line += passed.matches('\n').count();
        passed
    }

    fn skip_past(&mut self, end: &str) {
        self.advance(self.text.find(end).map_or(self.text.len(), |at| at + end.len()));
    }

    /// What is left, from its first character that is neither space nor comment.
    fn rest(&mut self) -> &'a str {
        loop {
            self.advance(self.text.len() - self.text.trim_start().len());
            let end = match self.text.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => return self.text,
            };
            self.advance(2);
            self.skip_past(end);
        }
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest().starts_with(sign) && !self.advance(sign.len()).is_empty()
    }

    /// As [`Self::eat`], for a directive that must not be the start of a longer one.
    fn keyword(&mut self, name: &str) -> bool {
        let ends = |after: &str| !after.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
        self.rest().strip_prefix(name).is_some_and(ends) && self.eat(name)
    }

    fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(name, _)| self.keyword(name)).map(|&(_, value)| value)
    }

    fn expected<T>(&mut self, what: &str) -> Result<T> {
        let found: String = self.rest().chars().take_while(|it| !it.is_control()).take(20).collect();
        Err(if self.text.is_empty() {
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
        let is_exponent = |digits: &str| {
            digits.strip_suffix(['e', 'E']).is_some_and(|it| it.starts_with(char::is_numeric) && it.contains('.'))
        };
        while let Some(&byte) = text.as_bytes().get(end) {
            match byte {
                b':' if text[end..].starts_with("::") => end += 2,
                b'+' | b'-' if is_exponent(&text[..end]) => end += 1,
                _ if byte.is_ascii_alphanumeric() || b"_$%.".contains(&byte) => end += 1,
                _ => break,
            }
        }
        if end == 0 { self.expected("a name or a number") } else { Ok(self.advance(end)) }
    }

    fn name(&mut self) -> Result<String> {
        let word = self.word()?;
        let is_name = !word.starts_with(char::is_numeric) && !word.contains(['.', ':']);
        if is_name { Ok(word.into()) } else { Err(format!("`{word}` is not a name")) }
    }

    fn integer(&mut self) -> Result<i64> {
        if let Operand::Integer(value) = self.scalar()? { Ok(value) } else { Err("expected an integer".into()) }
    }

    fn count(&mut self) -> Result<u64> {
        self.integer()?.try_into().map_err(|_| "a count cannot be negative".into())
    }

    fn list<T>(&mut self, end: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`{end}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(format!("braces nest more than {MOST_DEPTH} deep"));
        }
        parse(self).inspect(|_| self.depth -= 1)
    }

    /// Skips a directive that is for debuggers or for NVIDIA's assembler.
    fn skip_hint(&mut self) -> bool {
        let ends = [(".file", "\n"), (".loc", "\n"), (".pragma", ";"), (".section", "}")];
        self.one_of(&ends).map(|end| self.skip_past(end)).is_some()
    }

    fn items(&mut self) -> Result<Vec<Located<Item>>> {
        self.expect(".version").and_then(|()| self.word())?;
        self.expect(".target").and_then(|()| self.word())?;
        while self.eat(",") {
            self.word()?;
        }
        if !self.keyword(".address_size") || self.integer()? != 64 {
            return Err("only modules with `.address_size 64` are supported".into());
        }
        let mut items = Vec::new();
        while !self.rest().is_empty() {
            if self.skip_hint() || self.eat(";") {
                continue;
            }
            let (line, linkage) = (self.line, self.one_of(&LINKAGES).unwrap_or(Linkage::Internal));
            let item = if let Some(is_kernel) = self.one_of(&[(".entry", true), (".func", false)]) {
                Item::Routine(self.routine(linkage, is_kernel)?)
            } else if let Some(space) = self.one_of(&SPACES[3..]) {
                Item::Variables(self.variables(linkage, space)?)
            } else {
                return self.expected("a kernel, a function or a variable");
            };
            items.push(Located { line, item });
        }
        Ok(items)
    }

    fn routine(&mut self, linkage: Linkage, is_kernel: bool) -> Result<Routine> {
        let results = if is_kernel { Vec::new() } else { self.parameters()? };
        let (name, parameters, mut most_threads) = (self.name()?, self.parameters()?, None);
        loop {
            if self.keyword(".maxntid") || self.keyword(".reqntid") {
                let mut threads = self.count()?;
                while self.eat(",") {
                    threads = threads.saturating_mul(self.count()?);
                }
                most_threads = Some(threads);
            } else if [".minnctapersm", ".maxnctapersm", ".maxnreg"].iter().any(|hint| self.keyword(hint)) {
                self.count()?;
            } else if !self.keyword(".noreturn") && !self.skip_hint() {
                break;
            }
        }
        let body = if self.eat("{") { Some(self.block()?) } else { None };
        Ok(Routine { name, linkage, is_kernel, results, parameters, most_threads, body })
    }

    fn parameters(&mut self) -> Result<Vec<Variable>> {
        let parameter = |this: &mut Self| {
            let Some(space) = this.one_of(&SPACES[..2]) else { return this.expected("a parameter") };
            let like = this.attributes(Linkage::Internal, space)?;
            // What it points to is only a hint.
            if this.keyword(".ptr") {
                this.one_of(&SPACES);
                this.alignment()?;
            }
            this.declarator(&like)
        };
        if self.eat("(") { self.list(")", parameter) } else { Ok(Vec::new()) }
    }

    fn variables(&mut self, linkage: Linkage, space: Space) -> Result<Vec<Variable>> {
        let like = self.attributes(linkage, space)?;
        self.list(";", |this| this.declarator(&like))
    }

    fn alignment(&mut self) -> Result<Option<u32>> {
        match self.keyword(".align").then(|| self.count()).transpose()? {
            Some(bytes) if !bytes.is_power_of_two() || bytes > MOST_ALIGNMENT => {
                Err(format!("an alignment is a power of two, up to {MOST_ALIGNMENT}"))
            }
            bytes => Ok(bytes.map(|bytes| bytes as u32)),
        }
    }

    /// What the variables of one declaration share.
    fn attributes(&mut self, linkage: Linkage, space: Space) -> Result<Variable> {
        let (alignment, lanes) = (self.alignment()?, self.one_of(&[(".v2", 2), (".v4", 4)]).unwrap_or(1));
        self.expect(".")?;
        let ty = self.advance(self.text.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(0)).into();
        let (name, lengths) = (String::new(), Vec::new());
        Ok(Variable { name, linkage, space, ty, lanes, alignment, count: None, lengths, contents: None })
    }

    fn declarator(&mut self, like: &Variable) -> Result<Variable> {
        let mut variable = Variable { name: self.name()?, ..like.clone() };
        if self.eat("<") {
            variable.count = Some(self.count()?);
            self.expect(">")?;
        }
        while self.eat("[") {
            let length = if self.rest().starts_with(']') { 0 } else { self.count()? };
            self.expect("]").map(|()| variable.lengths.push(length))?;
        }
        variable.contents = self.eat("=").then(|| self.contents()).transpose()?;
        Ok(variable)
    }

    fn contents(&mut self) -> Result<Operand> {
        if self.eat("{") {
            return self.nested(|this| this.list("}", Self::contents).map(Operand::Vector));
        }
        // The address of a variable in global memory is also its generic one.
        let name = match self.scalar()? {
            Operand::Name(word) if word == "generic" && self.eat("(") => {
                self.name().and_then(|name| self.expect(")").map(|()| name))?
            }
            Operand::Name(name) => name,
            number => return Ok(number),
        };
        Ok(Operand::Displaced(name, if self.eat("+") { self.integer()? } else { 0 }))
    }

    /// What follows a `{`.
    fn block(&mut self) -> Result<Vec<Located<Statement>>> {
        let statements = self.nested(Self::statements)?;
        if self.eat("}") { Ok(statements) } else { Err("a `{` must be closed".into()) }
    }

    /// Up to a `}` or the end.
    fn statements(&mut self) -> Result<Vec<Located<Statement>>> {
        let mut statements = Vec::new();
        while !self.rest().is_empty() && !self.text.starts_with('}') {
            if !self.eat(";") && !self.skip_hint() {
                statements.push(Located { line: self.line, item: self.statement()? });
            }
        }
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.eat("{") {
            return self.block().map(Statement::Block);
        }
        let linkage = self.one_of(&LINKAGES).unwrap_or(Linkage::Internal);
        if let Some(space) = self.one_of(&SPACES) {
            return self.variables(linkage, space).map(Statement::Variables);
        }
        let guard = self.eat("@").then(|| self.scalar()).transpose()?;
        let spelling = self.word()?;
        if guard.is_none() && self.eat(":") {
            return self.labelled(spelling.into());
        }
        let mut parts = spelling.split('.').map(String::from);
        let (operation, modifiers) = (parts.next().unwrap_or_default(), parts.collect());
        let operands = self.list(";", Self::operand)?;
        Ok(Statement::Instruction(Instruction { guard, spelling: spelling.into(), operation, modifiers, operands }))
    }

    fn labelled(&mut self, label: String) -> Result<Statement> {
        if self.keyword(".branchtargets") {
            return self.list(";", Self::name).map(|targets| Statement::Targets(label, targets));
        }
        // A call's own operands show its prototype.
        if self.keyword(".callprototype") || self.keyword(".calltargets") {
            self.skip_past(";");
        }
        Ok(Statement::Label(label))
    }

    fn operand(&mut self) -> Result<Operand> {
        if self.eat("{") {
            return self.list("}", Self::scalar).map(Operand::Vector);
        }
        if self.eat("(") {
            return self.list(")", Self::scalar).map(Operand::List);
        }
        if self.eat("[") {
            return self.address();
        }
        Ok(match self.scalar()? {
            Operand::Name(value) if self.eat("|") => Operand::Pair(value, self.word()?.into()),
            Operand::Name(name) if self.eat("+") => Operand::Displaced(name, self.integer()?),
            Operand::Name(name) if self.eat("[") => {
                self.integer().and_then(|index| self.expect("]").map(|()| Operand::Element(name, index)))?
            }
            other => other,
        })
    }

    /// What follows a `[`.
    fn address(&mut self) -> Result<Operand> {
        let base = self.scalar()?;
        let offset = if self.eat(",") {
            self.nested(Self::operand)?
        } else if self.eat("+") || self.rest().starts_with('-') {
            self.scalar()?
        } else {
            Operand::Integer(0)
        };
        self.expect("]").map(|()| Operand::Address(base.into(), offset.into()))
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
            (Some(number), false) => Ok(number),
            (None, false) if !word.starts_with(char::is_numeric) => Ok(Operand::Name(word.into())),
            _ => Err(format!("`{word}` is not a number")),
        }
    }
}

fn number(word: &str) -> Option<Operand> {
    let word = word.starts_with(char::is_numeric).then(|| word.to_ascii_lowercase())?;
    let digits = |from: usize, radix| u64::from_str_radix(word[from..].trim_end_matches('u'), radix).ok();
    let integer = |from, radix| digits(from, radix).map(|value| Operand::Integer(value as i64));
    match word.as_bytes() {
        [b'0', b'x', ..] => integer(2, 16),
        [b'0', b'b', ..] => integer(2, 2),
        [b'0', b'f', rest @ ..] if rest.len() == 8 => Some(Operand::FloatBits(digits(2, 16)? as u32)),
        [b'0', b'd', rest @ ..] if rest.len() == 16 => Some(Operand::Float(f64::from_bits(digits(2, 16)?))),
        _ if word.contains(['.', 'e']) => word.parse().ok().map(Operand::Float),
        [b'0', ..] => integer(0, 8),
        _ => integer(0, 10),
    }
}
