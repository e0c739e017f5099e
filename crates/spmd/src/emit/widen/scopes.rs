//! What the item function's accesses are known not to overlap.

use llvm::{Opcode, Value};

use crate::ir::Inst;
use crate::primitive::OBJECT_DOMAIN;

const KINDS: [&str; 2] = ["alias.scope", "noalias"];

fn domain_of(scope: Value) -> Value {
    scope.operand(1)
}

/// The lists of alias scopes that an access is in, and that it is not.
#[derive(Clone, Copy, PartialEq)]
pub struct Scopes([Option<Value>; 2]);

impl Scopes {
    pub fn of(access: &Inst) -> Self {
        let is_own = |origin: &Value| origin.is(if access.ty.is_void() { Opcode::LLVMStore } else { Opcode::LLVMLoad });
        Self(KINDS.map(|kind| access.origin.filter(is_own)?.metadata(kind)))
    }

    pub fn excludes(self, other: Self) -> bool {
        let rules_out = |Self([inside, _]): Self, Self([_, outside]): Self| {
            let Some((inside, outside)) = inside.zip(outside) else { return false };
            let is_outside = |scope: Value| outside.operands().any(|it| it == scope);
            let is_ruled_out = |domain: Value| inside.operands().filter(|&it| domain_of(it) == domain).all(is_outside);
            inside.operands().map(domain_of).any(is_ruled_out)
        };
        rules_out(self, other) || rules_out(other, self)
    }

    /// Gives an access of the work-group function those that hold between items too. The others are a function's `restrict`.
    pub fn pass_on(self, access: Value) {
        let is_object =
            |&scope: &Value| domain_of(scope).operand(0).as_metadata_string().as_deref() == Some(OBJECT_DOMAIN);
        for (kind, list) in KINDS.into_iter().zip(self.0) {
            let objects: Vec<Value> = list.into_iter().flat_map(Value::operands).filter(is_object).collect();
            if !objects.is_empty() {
                access.set_metadata(kind, &objects);
            }
        }
    }
}
