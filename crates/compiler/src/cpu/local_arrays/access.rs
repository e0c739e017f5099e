//! The accesses to a local array, all of which must be in sight before its elements may move.

use llvm::{Builder, Function, Opcode, Type, Value};

/// A load or a store, at a constant number of bytes plus these indices times their strides.
pub struct Access {
    pub instruction: Value,
    pub constant: i64,
    pub terms: Vec<(Value, i64)>,
}

impl Access {
    fn stored(&self) -> Option<Value> {
        self.instruction.is(Opcode::LLVMStore).then(|| self.instruction.operand(0))
    }

    pub fn ty(&self) -> Type {
        self.stored().unwrap_or(self.instruction).ty()
    }

    pub fn scalar_bytes(&self) -> Option<i64> {
        let is_divisible = self.ty().lanes().is_none() || !self.instruction.is_volatile();
        let bits = self.ty().scalar().scalar_bits().filter(|bits| is_divisible && matches!(bits, 8 | 16 | 32 | 64))?;
        Some(i64::from(bits / 8)).filter(|bytes| self.constant % bytes == 0)
    }

    /// Replaces it by an access for each component, at the address that `place` gives for that one's constant. It erases no index.
    pub fn move_to(&self, scalar_bytes: i64, mut place: impl FnMut(&Builder, i64) -> Value) {
        let (old, ty, b) = (self.instruction, self.ty(), Builder::before(self.instruction));
        let (align, mut loaded) = (old.alignment().min(scalar_bytes as u32), ty.poison());
        let Some(lanes) = ty.lanes() else {
            old.set_operand(self.stored().is_some().into(), place(&b, self.constant));
            return old.set_alignment(align);
        };
        for component in 0..lanes {
            let address = place(&b, self.constant + scalar_bytes * i64::from(component));
            match self.stored() {
                Some(value) => _ = b.store_aligned(b.extract_lane(value, component), address, align),
                None => loaded = b.insert_lane(loaded, b.load_aligned(ty.scalar(), address, align), component),
            }
        }
        if self.stored().is_some() { old.erase() } else { old.replace(loaded) }
    }
}

/// Those through any of these addresses, if they have no other use.
pub fn through(item: Function, starts: impl IntoIterator<Item = Value>) -> Option<Vec<Access>> {
    let mut found = Vec::new();
    starts.into_iter().try_for_each(|start| collect(item, start, 0, &[], &mut found))?;
    Some(found)
}

/// Adds the accesses through an address. Fails if it has any other use.
fn collect(
    item: Function,
    address: Value,
    constant: i64,
    terms: &[(Value, i64)],
    found: &mut Vec<Access>,
) -> Option<()> {
    for user in address.users().into_iter().filter(|&user| user.is_used() || !user.is(Opcode::LLVMGetElementPtr)) {
        let opcode = user.opcode().filter(|_| user.block().function() == item)?;
        match opcode {
            Opcode::LLVMAddrSpaceCast => collect(item, user, constant, terms, found)?,
            Opcode::LLVMGetElementPtr if user.ty().is_pointer() => {
                let (offset, own) = user.address_terms();
                collect(item, user, constant.checked_add(offset)?, &[terms, &own].concat(), found)?;
            }
            Opcode::LLVMLoad | Opcode::LLVMStore if user.ordering() == llvm::Ordering::LLVMAtomicOrderingNotAtomic => {
                let access = Access { instruction: user, constant, terms: terms.into() };
                found.push(Some(access).filter(|it| it.stored() != Some(address))?);
            }
            _ => return None,
        }
    }
    Some(())
}
