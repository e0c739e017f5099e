//! Makes a kernel ask its host before every access and barrier, for `lanewise check`.

use artifact::check::{Action, DUMMY_BYTES, ITEMS, Needs, Object, Ordering, SERVICE};
use llvm::{AtomicOp, Builder, Function, IntPredicate, Module, Opcode, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::primitive::Primitive;
use crate::signature::LOCAL;

struct Instrumenter<'a> {
    module: &'a Module,
    sites: u64,
    texts: FxHashMap<String, Value>,
    /// Whether atomics may order other accesses, as in a lock or a flag after a fence.
    has_locks: bool,
}

pub fn instrument(module: &Module) -> Result<(), String> {
    // What is left in memory after this is indexed, or has its address taken.
    module.run_passes("function(sroa)", None)?;
    let instructions: Vec<Value> = module.functions().into_iter().flat_map(Function::instructions).collect();
    let has_locks = instructions.iter().any(|it| match it.opcode() {
        Some(Opcode::LLVMFence | Opcode::LLVMAtomicCmpXchg) => true,
        Some(Opcode::LLVMAtomicRMW) => it.atomic_op() == AtomicOp::LLVMAtomicRMWBinOpXchg,
        Some(Opcode::LLVMLoad) => it.ordering() as u32 >= llvm::Ordering::LLVMAtomicOrderingAcquire as u32,
        _ => false,
    });
    let mut instrumenter = Instrumenter { module, sites: 0, texts: FxHashMap::default(), has_locks };
    instructions.into_iter().for_each(|instruction| instrumenter.instruction(instruction));
    Ok(())
}

impl Instrumenter<'_> {
    fn instruction(&mut self, instruction: Value) {
        match instruction.opcode() {
            Some(Opcode::LLVMLoad) => self.access(instruction, 0, Action::Read, instruction.ty()),
            Some(Opcode::LLVMStore) => self.access(instruction, 1, Action::Write, instruction.operand(0).ty()),
            Some(Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg) => {
                self.access(instruction, 0, Action::Update, instruction.operand(1).ty())
            }
            _ => {}
        }
        let Some(callee) = instruction.callee() else { return };
        let none = Type::int(64).zero();
        match (Primitive::of(callee), callee.intrinsic_name().as_deref()) {
            (Some(Primitive::Barrier), _) => _ = self.ask(instruction, Action::Barrier, None, none),
            (Some(Primitive::SubGroupBarrier), _) => _ = self.ask(instruction, Action::WarpBarrier, None, none),
            (_, Some("llvm.memset")) => self.block(instruction, &[(0, Action::Write)]),
            (_, Some("llvm.memcpy" | "llvm.memmove")) => {
                self.block(instruction, &[(1, Action::Read), (0, Action::Write)])
            }
            _ => {}
        }
    }

    fn access(&mut self, instruction: Value, position: u32, action: Action, ty: Type) {
        let (pointer, layout) = (instruction.operand(position), self.module.layout());
        // The fourth lane of a vector of three is not touched.
        let bytes = ty.lanes().map_or(layout.size(ty), |lanes| u64::from(lanes) * layout.size(ty.scalar()));
        if is_launch_state(root(pointer)) || bytes > DUMMY_BYTES as u64 {
            return;
        }
        let instead = self.ask(instruction, action, Some(pointer), Type::int(64).const_int(bytes as i64));
        let b = Builder::before(instruction);
        let is_fine = b.icmp(IntPredicate::LLVMIntEQ, instead, instead.ty().zero());
        instruction.set_operand(position, b.select(is_fine, pointer, b.reinterpret(instead, pointer.ty())));
    }

    fn block(&mut self, call: Value, sides: &[(u32, Action)]) {
        for &(position, action) in sides.iter().filter(|(position, _)| !is_launch_state(root(call.operand(*position))))
        {
            let (b, length) = (Builder::before(call), call.operand(2));
            let instead = self.ask(call, action, Some(call.operand(position)), b.resize(length, Type::int(64), false));
            call.set_operand(
                2,
                b.select(b.icmp(IntPredicate::LLVMIntEQ, instead, instead.ty().zero()), length, length.ty().zero()),
            );
        }
    }

    fn ask(&mut self, instruction: Value, action: Action, pointer: Option<Value>, bytes: Value) -> Value {
        let (b, word, long) = (Builder::before(instruction), Type::int(32), Type::int(64));
        let extent = |name: &str, axis: i64| {
            b.call(self.module.declare(name, Type::function(long, &[word])), &[word.const_int(axis)])
        };
        let along = |outer, axis| {
            b.add(b.mul(outer, extent(Primitive::LocalSize.symbol(), axis)), extent(Primitive::LocalId.symbol(), axis))
        };
        let item = [1, 0].into_iter().fold(extent(Primitive::LocalId.symbol(), 2), along);
        let base = pointer.map(root);
        let [site, base, address] = [Some(self.site(instruction, action, base)), base, pointer]
            .map(|it| it.map_or(long.zero(), |it| b.reinterpret(it, long)));
        let service =
            self.module.declare(Primitive::Service.symbol(), Type::function(long, &[word, long, long, long, long]));
        b.call(
            service,
            &[
                word.const_int(SERVICE.into()),
                site,
                base,
                address,
                b.add(b.mul(bytes, long.const_int(ITEMS as i64)), item),
            ],
        )
    }

    /// An [`artifact::check::Site`].
    fn site(&mut self, instruction: Value, action: Action, base: Option<Value>) -> Value {
        let is_call = instruction.is(Opcode::LLVMCall);
        let ordering = match action {
            _ if is_call => Ordering::Plain,
            Action::Read | Action::Write
                if !instruction.is_volatile()
                    && instruction.ordering() == llvm::Ordering::LLVMAtomicOrderingNotAtomic =>
            {
                Ordering::Plain
            }
            Action::Read | Action::Update if self.has_locks => Ordering::Acquires,
            _ => Ordering::Atomic,
        };
        let is_copied = || instruction.users().iter().all(|user| user.is(Opcode::LLVMStore));
        let needs = match () {
            // A structure's padding is copied by accesses that have no type.
            () if is_call
                || action == Action::Write
                || action == Action::Read && is_copied() && instruction.metadata("tbaa").is_none() =>
            {
                Needs::Nothing
            }
            () if instruction.ty().lanes().is_some() || is_copied() => Needs::SomeByte,
            () => Needs::EveryByte,
        };
        let layout = self.module.layout();
        let (object, object_bytes) = match base {
            Some(base) if base.is(Opcode::LLVMAlloca) => (Object::Private, layout.size(base.allocated_type())),
            Some(base) if base.is_variable() && !base.is_declaration() => {
                let elsewhere = if base.is_read_only() { Object::Constant } else { Object::Variable };
                (
                    if base.ty().address_space() == Some(LOCAL) { Object::Local } else { elsewhere },
                    layout.size(base.value_type()),
                )
            }
            _ => (Object::Unknown, 0),
        };
        let name = base.filter(|base| base.is_variable()).map(Value::name).unwrap_or_default();
        let name = cpp_demangle::Symbol::new(&name).ok().and_then(|symbol| symbol.demangle().ok()).unwrap_or(name);
        let (file, line) = super::report::users_place(instruction);
        // No GPU has an access that needs more than 16, and CUB casts storage of that alignment to types that claim more.
        let align = if is_call { 1 } else { instruction.alignment().min(16) };
        let numbers = [
            self.sites,
            action as u64,
            needs as u64,
            ordering as u64,
            align.into(),
            object as u64,
            object_bytes,
            line.into(),
        ];
        let pointer = Type::pointer(0);
        let mut words =
            numbers.map(|number| Type::int(64).const_int(number as i64).const_int_to_pointer(pointer)).to_vec();
        words.extend([self.text(&file), self.text(name.rsplit([':', '.']).next().unwrap_or_default())]);
        self.sites += 1;
        self.constant(pointer.const_array(&words))
    }

    fn text(&mut self, text: &str) -> Value {
        if !self.texts.contains_key(text) {
            self.texts.insert(text.into(), self.constant(Value::const_bytes(format!("{text}\0").as_bytes())));
        }
        self.texts[text]
    }

    fn constant(&self, contents: Value) -> Value {
        let variable = self.module.add_variable("lanewise.site", contents.ty(), 0);
        variable.set_initialiser(contents);
        variable.set_read_only(true);
        variable.internalise();
        variable
    }
}

/// The item function's own parameter, from which it reads the arguments.
fn is_launch_state(root: Value) -> bool {
    root.kind() == llvm::ValueKind::LLVMArgumentValueKind && root.parent_function().name() == super::entry::ITEM_NAME
}

/// The pointer that an address is derived from, through loops too, if there is just one.
fn root(pointer: Value) -> Value {
    let strip = |mut pointer: Value| {
        while matches!(
            pointer.opcode().or(pointer.const_opcode()),
            Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast)
        ) {
            pointer = pointer.operand(0);
        }
        pointer
    };
    let (mut work, mut seen, mut roots) = (vec![pointer], FxHashSet::default(), Vec::new());
    while let Some(next) = work.pop().map(strip) {
        match next.is(Opcode::LLVMPHI) {
            _ if !seen.insert(next) => {}
            true => work.extend(next.operands()),
            false => roots.push(next),
        }
    }
    if let [only] = roots[..] { only } else { strip(pointer) }
}
