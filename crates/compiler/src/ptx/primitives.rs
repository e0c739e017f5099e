//! The portable module's primitives, in terms of the hardware's registers and of the launch.
//!
//! An entry reads the launch from its last parameter. A function that could not be inlined reads a copy in shared
//! memory, which every item writes as it starts, so that no signature changes and no barrier is needed.

use std::mem::offset_of;

use artifact::SUB_GROUP_SIZE;
use artifact::launch::{self, Service};
use artifact::ptx::{FOLD_SHIFT, Launch};
use artifact::request::{Unit, Variant};
use llvm::{Builder, Function, IntPredicate, Module, Place, Type, Value};

use super::entry::Entry;
use super::waits::places_that_may_wait;
use crate::builtins::{self, SPIR_FUNCTION_CONVENTION};
use crate::primitive::Primitive;
use crate::signature::calls::CallGraph;
use crate::signature::{GLOBAL, LOCAL};

pub const PRINT: &str = "__lw_ptx_print";
const FAIL: &str = "__lw_ptx_fail";
const HEED_FAILURE: &str = "__lw_ptx_heed_failure";
const LAUNCH_COPY: &str = "lanewise.launch";
const LAUNCH_WORDS: i64 = size_of::<Launch>() as i64 / 8;

/// Brings in the library's side of the services, while the module still has the library's address spaces.
pub fn link_services(module: &Module) -> Result<(), String> {
    if Primitive::Service.find(module).or(Primitive::Trap.find(module)).is_none() {
        return Ok(());
    }
    let (word, long) = (Type::int(32), Type::int(64));
    let fail = Type::function(Type::void(), &[long, word, long, long, long, long]);
    let heed = Type::function(Type::void(), &[long, Type::pointer(0)]);
    for (name, ty) in [(PRINT, Type::function(long, &[long; 4])), (FAIL, fail), (HEED_FAILURE, heed)] {
        module.declare(name, ty).set_convention(SPIR_FUNCTION_CONVENTION);
    }
    builtins::link_for_ptx(module)
}

pub fn lower(module: &Module, entries: &[&Entry], unit: &Unit) {
    let entries: Vec<Function> = entries.iter().map(|entry| entry.function(module)).collect();
    let variant = if let Unit::Kernel(variant) = unit { variant } else { &Variant::default() };
    for (declaration, primitive) in module.functions().into_iter().filter_map(|it| Some((it, Primitive::of(it)?))) {
        for call in declaration.calls() {
            let entry = Some(call.block().function()).filter(|function| entries.contains(function));
            let reader = Reader { b: Builder::before(call), module, entry, variant };
            match reader.lower(primitive, &call.args()) {
                Some(value) => call.replace(reader.b.resize(value, call.ty(), false)),
                None => call.erase(),
            }
        }
    }
    if let Some((fail, heed)) = module.function(FAIL).zip(module.function(HEED_FAILURE)) {
        let calls = CallGraph::of(module);
        for &entry in entries.iter().filter(|&&entry| calls.reaches(entry, fail)) {
            let b = Builder::at_start(entry.entry());
            let turns = b.alloca(Type::int(32));
            b.store(Type::int(32).zero(), turns);
            for place in places_that_may_wait(entry) {
                let reader = Reader { b: Builder::before(place), module, entry: Some(entry), variant };
                reader.b.call(heed, &[reader.field(Type::int(64), offset_of!(Launch, log)), turns]);
            }
        }
    }
    if let Some(copy) = module.variable(LAUNCH_COPY) {
        entries.iter().for_each(|&entry| copy_launch(entry, copy));
    }
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        ["target-cpu", "target-features"].into_iter().for_each(|key| function.unset(key));
        if !entries.contains(&function) {
            function.internalise();
        }
    }
}

fn launch_of(entry: Function) -> Value {
    entry.param(entry.params().len() as u32 - 1)
}

fn copy_launch(entry: Function, copy: Value) {
    let b = Builder::at_start(entry.entry());
    for at in (0..LAUNCH_WORDS).map(|word| 8 * word) {
        b.store(b.load(Type::int(64), b.offset(launch_of(entry), at)), b.offset(copy, at));
    }
}

struct Reader<'a> {
    b: Builder,
    module: &'a Module,
    entry: Option<Function>,
    variant: &'a Variant,
}

impl Reader<'_> {
    fn lower(&self, primitive: Primitive, args: &[Value]) -> Option<Value> {
        use Primitive::*;
        let (b, word) = (&self.b, Type::int(32));
        let axis = || args[0].as_int().unwrap_or(0).clamp(0, 2) as usize;
        let long_field = |offset: usize| self.field(Type::int(64), offset + 8 * axis());
        let is_whole = self.variant.no_offset;
        let effect = |name, args: &[Value]| {
            self.nvvm(name, args);
            None
        };
        Some(match primitive {
            LocalId => self.local_id(axis()),
            LocalSize => self.local_size(axis()),
            EnqueuedLocalSize if is_whole => self.local_size(axis()),
            EnqueuedLocalSize => self.field(word, offset_of!(Launch, enqueued_local_size) + 4 * axis()),
            GroupId if is_whole => self.register("ctaid", axis()),
            GroupId => b.add(long_field(offset_of!(Launch, first_group)), self.widen(self.register("ctaid", axis()))),
            NumGroups if is_whole => self.register("nctaid", axis()),
            NumGroups => long_field(offset_of!(Launch, num_groups)),
            GlobalOffset if is_whole => word.zero(),
            GlobalOffset => long_field(offset_of!(Launch, global_offset)),
            GlobalSize if is_whole => exact(b.mul(self.register("nctaid", axis()), self.local_size(axis()))),
            GlobalSize => long_field(offset_of!(Launch, global_size)),
            GlobalId => self.global_id(axis()),
            WorkDim => self.field(word, offset_of!(Launch, work_dim)),
            // From built-ins that were linked after the program had been prepared.
            HasFma => word.const_int(1),
            HasLdexp => word.zero(),
            // LLVM's intrinsic takes only a handle that comes straight from a parameter or a plain load.
            TextureUnit => {
                let text = "tex.2d.v4.f32.f32 {$0, $1, $2, $3}, [$4, {$5, $6}];";
                let channels = b.assembly(text, "=r,=r,=r,=r,l,f,f", Type::structure(&[word; 4]), args);
                (0..4).fold(word.vector(4).poison(), |all, at| b.insert_lane(all, b.extract_value(channels, at), at))
            }
            Lane => self.nvvm("read.ptx.sreg.laneid", &[]),
            ActiveMask => self.nvvm("activemask", &[]),
            Ballot => {
                let vote = b.icmp(IntPredicate::LLVMIntNE, args[1], word.zero());
                self.nvvm("vote.ballot.sync", &[args[0], vote])
            }
            Shuffle => {
                let last_lane = word.const_int(i64::from(SUB_GROUP_SIZE) - 1);
                self.nvvm("shfl.sync.idx.i32", &[args[0], args[1], args[2], last_lane])
            }
            AddressSpace => {
                let is_in = |space| self.nvvm(space, &[b.reinterpret(args[0], Type::pointer(0))]);
                let elsewhere = b.select(is_in("isspacep.local"), word.zero(), word.const_int(GLOBAL.into()));
                b.select(is_in("isspacep.shared"), word.const_int(LOCAL.into()), elsewhere)
            }
            MatrixLoad | MatrixStore | MatrixMultiply => unreachable!("matrices are lowered first"),
            Nanoseconds => self.nvvm("read.ptx.sreg.globaltimer", &[]),
            Clock => self.nvvm("read.ptx.sreg.clock64", &[]),
            Service => self.service(args),
            Barrier => return effect("barrier.cta.sync.aligned.all", &[word.zero()]),
            SubGroupBarrier => return effect("bar.warp.sync", args),
            Exit => return effect("exit", &[]),
            // PTX's own `trap` would take the whole context with it.
            Trap => {
                self.service(
                    &[&[word.const_int(launch::Service::Trap as i64)][..], &[Type::int(64).zero(); 4]].concat(),
                );
                return effect("exit", &[]);
            }
        })
    }

    fn nvvm(&self, name: &str, args: &[Value]) -> Value {
        self.b.intrinsic(&format!("llvm.nvvm.{name}"), &[], args)
    }

    fn register(&self, name: &str, axis: usize) -> Value {
        self.nvvm(&format!("read.ptx.sreg.{name}.{}", ["x", "y", "z"][axis]), &[])
    }

    fn widen(&self, value: Value) -> Value {
        self.b.resize(value, Type::int(64), false)
    }

    fn field(&self, ty: Type, offset: usize) -> Value {
        let launch = self.entry.map(launch_of).or(self.module.variable(LAUNCH_COPY)).unwrap_or_else(|| {
            let copy = self.module.add_variable(LAUNCH_COPY, Type::int(64).array(LAUNCH_WORDS as u64), LOCAL);
            copy.set_initialiser(copy.value_type().undef());
            copy.internalise();
            copy
        });
        self.b.load(ty, self.b.offset(launch, offset as i64))
    }

    fn local_size(&self, axis: usize) -> Value {
        match self.variant.group_size {
            Some(size) => Type::int(32).const_int(size[axis].into()),
            None if self.variant.no_offset || axis == 0 => self.register("ntid", axis),
            None => self.field(Type::int(32), offset_of!(Launch, local_size) + 4 * axis),
        }
    }

    fn local_id(&self, axis: usize) -> Value {
        let (b, word, id) = (&self.b, Type::int(32), self.register("tid", axis));
        if self.variant.group_size.is_some_and(|size| size[axis] == 1) {
            return word.zero();
        } else if self.variant.no_offset || axis == 0 {
            return id;
        }
        let scaled = b.mul(self.register("tid", 1), self.field(word, offset_of!(Launch, fold)));
        let layer = b.lshr(scaled, word.const_int(FOLD_SHIFT.into()));
        if axis == 1 { b.sub(id, b.mul(layer, self.local_size(1))) } else { b.add(id, layer) }
    }

    fn global_id(&self, axis: usize) -> Value {
        let b = &self.b;
        let [group, size, id] = [self.register("ctaid", axis), self.local_size(axis), self.local_id(axis)];
        if self.variant.no_offset {
            return exact(b.add(exact(b.mul(group, size)), id));
        }
        let first = self.field(Type::int(64), offset_of!(Launch, first_item) + 8 * axis);
        b.add(b.add(b.mul(self.widen(group), self.widen(size)), first), self.widen(id))
    }

    fn service(&self, args: &[Value]) -> Value {
        let (b, long, pointer) = (&self.b, Type::int(64), Type::pointer(0));
        let is = |service: Service| args[0].as_int() == Some(service as i64);
        let call = |name, result, args: &[Value]| {
            let types: Vec<Type> = args.iter().map(|arg| arg.ty()).collect();
            let function = self.module.declare(name, Type::function(result, &types));
            function.add_attribute(Place::Function, "nounwind", 0);
            b.call(function, args)
        };
        let log = || self.field(long, offset_of!(Launch, log));
        // The driver supplies `malloc` and `free`.
        if is(Service::Malloc) {
            return b.reinterpret(call("malloc", pointer, &args[1..2]), long);
        } else if is(Service::Printf) {
            return call(PRINT, long, &[&[log()], &args[1..4]].concat());
        } else if is(Service::Free) {
            call("free", Type::void(), &[b.reinterpret(args[1], pointer)]);
        } else {
            call(FAIL, Type::void(), &[&[log()], args].concat());
        }
        long.zero()
    }
}

/// Promises that a sum or product of ids fits in 31 bits.
fn exact(value: Value) -> Value {
    if value.opcode().is_some() {
        value.set_no_signed_wrap();
        value.set_no_unsigned_wrap();
    }
    value
}
