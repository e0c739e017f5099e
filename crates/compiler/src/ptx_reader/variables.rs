//! Declarations of registers and of memory.

use llvm::{Module, Type, Value};

use super::body::Body;
use super::scalar::Scalar;
use super::scope::Meaning;
use super::syntax::{Linkage, Operand, Result, Space, Variable};
use crate::signature::{GENERIC, GLOBAL, LOCAL};

/// The most elements in one variable, and in one that has an initial value.
const MOST_ELEMENTS: u64 = 1 << 32;
const MOST_INITIALISED: u64 = 1 << 26;

impl Variable {
    /// The numbers that its initial value lists, each with its place among the elements.
    fn listed(&self) -> Result<Vec<(u64, &Operand)>> {
        let mut lengths = self.lengths.clone();
        lengths.extend((self.lanes > 1).then_some(u64::from(self.lanes)));
        let mut listed = Vec::new();
        self.contents.iter().try_for_each(|contents| flatten(contents, &lengths, 0, &mut listed))?;
        Ok(listed)
    }

    fn elements(&self) -> Result<u64> {
        let mut lengths = self.lengths.clone();
        if let (Some(first @ 0), Some(contents)) = (lengths.first_mut(), &self.contents) {
            *first = contents.members().len() as u64;
        }
        let elements = lengths.into_iter().fold(self.lanes.into(), u64::saturating_mul);
        let most = if self.contents.is_some() { MOST_INITIALISED } else { MOST_ELEMENTS };
        if elements > most { Err(format!("`{}` has more than {most} elements", self.name)) } else { Ok(elements) }
    }

    pub fn is_scalar(&self) -> bool {
        self.lengths.is_empty() && self.lanes == 1
    }

    pub fn storage(&self) -> Result<Type> {
        let holds_addresses = self.listed()?.iter().any(|(_, value)| matches!(value, Operand::Displaced(..)));
        let element = match Scalar::declared(&self.ty)?.bits {
            64 if holds_addresses => Type::pointer(GENERIC),
            _ if holds_addresses => return Err("an address needs a variable of 64 bits".into()),
            1 if self.space != Space::Register => return Err("a predicate must be in a register".into()),
            bits => Type::int(bits),
        };
        Ok(if self.is_scalar() { element } else { element.array(self.elements()?) })
    }

    pub fn alignment(&self) -> Result<u32> {
        Ok((Scalar::declared(&self.ty)?.bits.div_ceil(8) * self.lanes).max(self.alignment.unwrap_or(1)))
    }
}

fn flatten<'a>(contents: &'a Operand, lengths: &[u64], start: u64, into: &mut Vec<(u64, &'a Operand)>) -> Result {
    match (contents, lengths) {
        (Operand::Vector(members), [length, inner @ ..]) if *length == 0 || members.len() as u64 <= *length => {
            let stride = inner.iter().copied().fold(1, u64::saturating_mul);
            let place = |index: u64| index.saturating_mul(stride).saturating_add(start);
            members.iter().zip(0..).try_for_each(|(member, index)| flatten(member, inner, place(index), into))
        }
        (Operand::Vector(_), _) | (_, [_, ..]) => Err("the initial value has another shape than its variable".into()),
        (number, []) => {
            into.push((start, number));
            Ok(())
        }
    }
}

pub fn set_linkage(global: Value, linkage: Linkage) {
    match linkage {
        Linkage::Internal => global.internalise(),
        Linkage::Weak => global.set_linkage(llvm::Linkage::LLVMWeakODRLinkage),
        Linkage::Visible | Linkage::External => {}
    }
}

/// Adds a variable that is not on the stack. It holds zeros until [`Body::initialise`].
pub fn add_global(module: &Module, name: &str, variable: &Variable) -> Result<Value> {
    let (ty, is_shared) = (variable.storage()?, variable.space == Space::Shared);
    let global = module.add_variable(name, ty, if is_shared { LOCAL } else { GLOBAL });
    global.set_alignment(variable.alignment()?);
    if variable.linkage != Linkage::External {
        global.set_initialiser(if is_shared { ty.undef() } else { ty.zero() });
        set_linkage(global, if is_shared { Linkage::Internal } else { variable.linkage });
    }
    if !is_shared {
        global.set_read_only(variable.space == Space::Constant);
        global.set_externally_initialised();
    }
    Ok(global)
}

impl Body<'_> {
    pub fn initialise(&self, global: Value, variable: &Variable) -> Result {
        if variable.contents.is_none() {
            return Ok(());
        }
        if variable.linkage == Linkage::External || !matches!(variable.space, Space::Global | Space::Constant) {
            return Err(format!("`{}` cannot have an initial value", variable.name));
        }
        let (ty, scalar) = (global.value_type(), Scalar::declared(&variable.ty)?);
        let element = if variable.is_scalar() { ty } else { ty.member(0) };
        let mut elements = vec![element.zero(); variable.elements()? as usize];
        for (place, value) in variable.listed()? {
            let is_fixed = |address: &Value| address.is_constant() && address.ty().address_space() != Some(LOCAL);
            let value = match value {
                Operand::Displaced(name, _) => (self.symbol(value).filter(is_fixed))
                    .ok_or_else(|| format!("`{name}` is not a function, or a variable in global memory"))?,
                number => self.read(number, scalar)?,
            };
            *elements.get_mut(place as usize).ok_or("the initial value is too long")? =
                self.reinterpret(value, element);
        }
        global.set_initialiser(if variable.is_scalar() { elements[0] } else { element.const_array(&elements) });
        Ok(())
    }

    /// Declares a variable in the innermost scope.
    pub fn declare(&self, variable: &Variable) -> Result {
        let Variable { name, space, .. } = variable;
        if *space == Space::Register {
            return self.declare_registers(variable);
        }
        let address = if matches!(space, Space::Parameter | Space::Local) {
            let slot = self.alloca(variable.storage()?);
            slot.set_alignment(variable.alignment()?);
            slot
        } else {
            // No name in PTX has a dot, so this hides none of the module's.
            add_global(self.module, &format!("{}.{name}", self.block().function().name()), variable)?
        };
        self.initialise(address, variable)?;
        self.scopes.borrow_mut().define(name, Meaning::Symbol(address))
    }

    fn declare_registers(&self, variable: &Variable) -> Result {
        let (name, bits) = (&variable.name, Scalar::declared(&variable.ty)?.bits);
        let mut scopes = self.scopes.borrow_mut();
        match (variable.count, variable.lanes) {
            _ if !variable.lengths.is_empty() || variable.contents.is_some() => {
                Err(format!("the register `{name}` cannot be an array, or have an initial value"))
            }
            (None, 1) => scopes.add_register(name, bits),
            (Some(count), 1) => {
                scopes.add_range(name, count, bits);
                Ok(())
            }
            (None, lanes) => {
                let members: Vec<_> = "xyzw".chars().take(lanes as usize).map(|it| format!("{name}.{it}")).collect();
                members.iter().try_for_each(|member| scopes.add_register(member, bits))?;
                scopes.define(name, Meaning::Vector(members))
            }
            (Some(_), _) => Err("numbered vector registers are not supported".into()),
        }
    }
}
