//! What the names in a function stand for.

use llvm::{Block, Builder, Function, Type, Value};
use rustc_hash::FxHashMap;

use super::syntax::Result;

#[derive(Clone)]
pub enum Meaning {
    /// A stack slot that holds an integer.
    Register(Value),
    /// The names of a vector's registers.
    Vector(Vec<String>),
    /// The address of a variable or of a function.
    Symbol(Value),
    Label(Block),
    Targets(Vec<String>),
}

#[derive(Default)]
struct Scope {
    names: FxHashMap<String, Meaning>,
    /// For each `name<count>`, the count and the registers' bits. Compilers declare far more than they use.
    ranges: FxHashMap<String, (u64, u32)>,
}

pub struct Scopes {
    /// Its first block takes the registers, which start as zero.
    function: Function,
    /// The innermost is last.
    open: Vec<Scope>,
}

impl Scopes {
    pub fn new(function: Function) -> Self {
        Self { function, open: vec![Scope::default()] }
    }

    pub fn open(&mut self) {
        self.open.push(Scope::default());
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    fn innermost(&mut self) -> &mut Scope {
        self.open.last_mut().expect("the parameters' scope stays")
    }

    pub fn define(&mut self, name: &str, meaning: Meaning) -> Result {
        let earlier = self.innermost().names.insert(name.into(), meaning);
        earlier.map_or(Ok(()), |_| Err(format!("`{name}` is defined twice")))
    }

    pub fn add_register(&mut self, name: &str, bits: u32) -> Result {
        self.define(name, self.new_register(bits))
    }

    pub fn add_range(&mut self, name: &str, count: u64, bits: u32) {
        self.innermost().ranges.insert(name.into(), (count, bits));
    }

    fn new_register(&self, bits: u32) -> Meaning {
        let b = Builder::before(self.function.entry().terminator().expect("the first block jumps to the body"));
        let slot = b.alloca(Type::int(bits));
        b.store(Type::int(bits).zero(), slot);
        Meaning::Register(slot)
    }

    pub fn find(&mut self, name: &str) -> Option<Meaning> {
        let stem = name.trim_end_matches(|it: char| it.is_ascii_digit()).len();
        for depth in (0..self.open.len()).rev() {
            let scope = &self.open[depth];
            if let Some(meaning) = scope.names.get(name) {
                return Some(meaning.clone());
            }
            let in_range = |at: usize| {
                let &(count, bits) = scope.ranges.get(&name[..at])?;
                (name[at..].parse::<u64>().ok()? < count).then_some(bits)
            };
            if let Some(bits) = (stem..name.len()).find_map(in_range) {
                let register = self.new_register(bits);
                self.open[depth].names.insert(name.into(), register.clone());
                return Some(register);
            }
        }
        None
    }
}
