//! A private array that only ever gets constants is a table, which all items can share.

use llvm::{Builder, Function, Module, Opcode, Type, Value};

/// Larger arrays are not looked into.
const MOST_BYTES: u64 = 16 << 10;

/// What is known of an array's contents, and the instructions that would go if it were a table.
struct Filling {
    bytes: Vec<Option<u8>>,
    needless: Vec<Value>,
}

impl Filling {
    /// Follows a pointer that is `offset` into the array, if that is known. Fails where the array may be given anything
    /// but one constant in each place.
    fn follow(&mut self, pointer: Value, offset: Option<i64>) -> Option<()> {
        pointer.users().into_iter().try_for_each(|user| match user.opcode()? {
            Opcode::LLVMLoad => (!user.is_volatile()).then_some(()),
            Opcode::LLVMAddrSpaceCast => self.follow(user, offset),
            Opcode::LLVMGetElementPtr => {
                let (constant, terms) = user.address_terms();
                self.follow(user, offset.filter(|_| terms.is_empty()).and_then(|offset| offset.checked_add(constant)))
            }
            Opcode::LLVMStore if !user.is_volatile() => self.store(user, usize::try_from(offset?).ok()?),
            Opcode::LLVMCall if user.callee()?.intrinsic_name()?.starts_with("llvm.lifetime") => {
                self.needless.push(user);
                Some(())
            }
            _ => None,
        })
    }

    fn store(&mut self, store: Value, offset: usize) -> Option<()> {
        let value = Some(store.operand(0)).filter(|it| it.as_int().is_some() || it.as_float().is_some())?;
        let bits =
            value.ty().scalar_bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64) && value.ty().lanes().is_none())?;
        let word = Builder::before(store).reinterpret(value, Type::int(bits)).as_int()?.to_le_bytes();
        let mut places = self.bytes.get_mut(offset..offset.checked_add(bits as usize / 8)?)?.iter_mut().zip(word);
        self.needless.push(store);
        places.all(|(place, byte)| *place.get_or_insert(byte) == byte).then_some(())
    }
}

/// What a program reads before it has written it is undefined, so it may as well be the constant that comes later.
pub fn share_constant_arrays(module: &Module, function: Function) {
    let is_fixed = |it: &Value| it.is(Opcode::LLVMAlloca) && it.operand(0).as_int() == Some(1);
    for array in function.entry().instructions().into_iter().filter(is_fixed).collect::<Vec<_>>() {
        let size = module.layout().size(array.allocated_type());
        if size > MOST_BYTES {
            continue;
        }
        let mut filling = Filling { bytes: vec![None; size as usize], needless: Vec::new() };
        if filling.follow(array, Some(0)).is_none() || filling.bytes.iter().all(Option::is_none) {
            continue;
        }
        let contents = Value::const_bytes(&filling.bytes.iter().map(|byte| byte.unwrap_or(0)).collect::<Vec<_>>());
        let table = module.add_variable("table", contents.ty(), 0);
        table.set_initialiser(contents);
        table.set_read_only(true);
        table.set_alignment(array.alignment());
        table.internalise();
        filling.needless.into_iter().for_each(Value::erase);
        array.replace(table);
    }
}
