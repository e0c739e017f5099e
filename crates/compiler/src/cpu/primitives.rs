//! The portable module's primitives, in terms of the launch and of the vectoriser's own.

use std::mem::offset_of;

use artifact::SUB_GROUP_SIZE;
use artifact::launch::SCHEDULE;
use llvm::{Builder, Function, IntPredicate, Module, Opcode, Type, Value};

use super::state::{Reader, Source, State, launch};
use crate::primitive::Primitive;
use crate::signature::{GLOBAL, LOCAL};

pub fn lower(module: &Module, function: Function, source: Source) {
    for call in function.instructions() {
        let Some(primitive) = Primitive::called_by(call) else { continue };
        let reader = Reader::before(call, module, source);
        match reader.lower(primitive, &call.args(), source) {
            Some(value) => call.replace(reader.b.resize(value, call.ty(), false)),
            None => call.erase(),
        }
    }
    // A function of its own cannot end the item. The launch has failed, so its caller may as well go on.
    let ends = function.blocks().into_iter().filter_map(|block| block.terminator());
    for end in ends.filter(|end| matches!(source, Source::Outlined) && end.is(Opcode::LLVMUnreachable)) {
        let result = function.value_type().result();
        Builder::before(end).ret((!result.is_void()).then(|| result.zero()));
        end.erase();
    }
}

/// Gives the vectoriser's code the scheduler that it calls, if it does: the host's.
pub fn define_scheduler(module: &Module, source: Source) {
    let Some(scheduler) = module.function(spmd::SCHEDULER) else { return };
    let (word, long) = (Type::int(32), Type::int(64));
    for call in scheduler.calls() {
        let (reader, table) = (Reader::before(call, module, source), call.operand(0));
        let args = [word.const_int(SCHEDULE.into()), reader.b.reinterpret(table, long)];
        call.replace(reader.service(&[&args[..], &[long.zero(); 3]].concat()));
    }
    scheduler.erase();
}

impl Reader<'_> {
    fn lower(&self, primitive: Primitive, args: &[Value], source: Source) -> Option<Value> {
        use Primitive::*;
        let (b, word, long) = (&self.b, Type::int(32), Type::int(64));
        let dimension = || args[0].as_int().unwrap_or(0).clamp(0, 2) as usize;
        let effect = |primitive| {
            if matches!(source, Source::Item(_)) {
                self.primitive(primitive, None, args);
            }
            None
        };
        Some(match primitive {
            LocalId => self.local_id(dimension()),
            GroupId => self.group_id(dimension()),
            GlobalId => self.global_id(dimension()),
            LocalSize => self.extent(launch!(local_size), dimension()),
            EnqueuedLocalSize => self.extent(launch!(enqueued_local_size), dimension()),
            GlobalSize => self.extent(launch!(global_size), dimension()),
            NumGroups => self.extent(launch!(num_groups), dimension()),
            GlobalOffset => self.extent(launch!(global_offset), dimension()),
            WorkDim => self.field(word, launch!(work_dim)),
            Lane => b.and(self.linear_id(), word.const_int(i64::from(SUB_GROUP_SIZE) - 1)),
            ActiveMask => self.primitive(spmd::Primitive::ActiveMask, None, &[]),
            Ballot => {
                let vote = b.icmp(IntPredicate::LLVMIntNE, args[1], word.zero());
                b.and(self.primitive(spmd::Primitive::Ballot, None, &[args[0], vote]), args[0])
            }
            Shuffle => self.primitive(spmd::Primitive::Shuffle, None, args),
            AddressSpace => self.address_space(b.reinterpret(args[0], long)),
            TextureUnit => Type::int(32).vector(4).zero(),
            HasFma | HasLdexp => unreachable!("preparing a program resolves it"),
            MatrixLoad | MatrixStore | MatrixMultiply => unreachable!("matrices are lowered first"),
            Clock => b.intrinsic("llvm.readcyclecounter", &[], &[]),
            Nanoseconds => self.plain_service(artifact::launch::Service::Nanoseconds),
            Service => self.service(args),
            Barrier => return effect(spmd::Primitive::Barrier),
            SubGroupBarrier => return effect(spmd::Primitive::WarpBarrier),
            Exit => return effect(spmd::Primitive::Exit),
            Trap => {
                self.plain_service(artifact::launch::Service::Trap);
                return effect(spmd::Primitive::Exit);
            }
        })
    }

    fn plain_service(&self, service: artifact::launch::Service) -> Value {
        self.service(&[&[Type::int(32).const_int(service as i64)][..], &[Type::int(64).zero(); 4]].concat())
    }

    fn service(&self, args: &[Value]) -> Value {
        let pointer = Type::pointer(0);
        let args = [&[self.field(pointer, launch!(service_data))], args].concat();
        let ty = Type::function(Type::int(64), &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
        self.b.call_pointer(ty, self.field(pointer, launch!(service)), &args)
    }

    fn address_space(&self, address: Value) -> Value {
        let (b, word, long) = (&self.b, Type::int(32), Type::int(64));
        let field = |offset: usize| self.field(long, offset);
        let between =
            |start: Value, end: Value| b.icmp(IntPredicate::LLVMIntULE, b.sub(address, start), b.sub(end, start));
        let local = field(offset_of!(State, local));
        let is_local =
            between(local, b.add(field(offset_of!(State, dynamic_local)), field(launch!(dynamic_local_bytes))));
        let on_stack = between(b.reinterpret(self.stack_start(), long), field(offset_of!(State, end)));
        let is_private = b.or(on_stack, between(field(offset_of!(State, arena)), local));
        let elsewhere = b.select(is_private, word.zero(), word.const_int(GLOBAL.into()));
        b.select(is_local, word.const_int(LOCAL.into()), elsewhere)
    }
}
