//! The portable module's primitives, in terms of the launch and of the vectoriser's own.

use std::mem::offset_of;

use artifact::SUB_GROUP_SIZE;
use artifact::launch::{SCHEDULE, Service};
use llvm::{Builder, Function, IntPredicate, Module, Opcode, Type, Value};
use spmd::Primitive;

use super::state::{Reader, Source, State, launch};
pub use crate::signature::calls::is_primitive;
use crate::signature::{GLOBAL, LOCAL};

pub fn lower(module: &Module, function: Function, source: Source) {
    for call in function.instructions() {
        let Some(callee) = call.callee().filter(|&callee| is_primitive(callee)) else { continue };
        let reader = Reader::before(call, module, source);
        match reader.lower(&callee.name(), &call.args(), source) {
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
    fn lower(&self, name: &str, args: &[Value], source: Source) -> Option<Value> {
        let (b, word, long) = (&self.b, Type::int(32), Type::int(64));
        let dimension = || args[0].as_int().unwrap_or(0).clamp(0, 2) as usize;
        let effect = |primitive| {
            if matches!(source, Source::Item(_)) {
                self.primitive(primitive, None, args);
            }
            None
        };
        Some(match name.trim_start_matches("__lw_") {
            "local_id" => self.local_id(dimension()),
            "group_id" => self.group_id(dimension()),
            "global_id" => self.global_id(dimension()),
            "local_size" => self.extent(launch!(local_size), dimension()),
            "enqueued_local_size" => self.extent(launch!(enqueued_local_size), dimension()),
            "global_size" => self.extent(launch!(global_size), dimension()),
            "num_groups" => self.extent(launch!(num_groups), dimension()),
            "global_offset" => self.extent(launch!(global_offset), dimension()),
            "work_dim" => self.field(word, launch!(work_dim)),
            "lane" => b.and(self.linear_id(), word.const_int(i64::from(SUB_GROUP_SIZE) - 1)),
            "active_mask" => self.primitive(Primitive::ActiveMask, None, &[]),
            "ballot" => {
                let vote = b.icmp(IntPredicate::LLVMIntNE, args[1], word.zero());
                b.and(self.primitive(Primitive::Ballot, None, &[vote, args[0]]), args[0])
            }
            "shuffle" => self.primitive(Primitive::Shuffle, None, &[args[1], args[2], args[0]]),
            "address_space" => self.address_space(b.reinterpret(args[0], long)),
            "clock" => b.intrinsic("llvm.readcyclecounter", &[], &[]),
            "service" => self.service(args),
            "barrier" => return effect(Primitive::Barrier),
            "sub_group_barrier" => return effect(Primitive::WarpBarrier),
            "exit" => return effect(Primitive::Exit),
            "llvm.trap" => {
                self.service(&[&[word.const_int(Service::Trap as i64)][..], &[long.zero(); 4]].concat());
                return effect(Primitive::Exit);
            }
            other => unreachable!("`{other}` passed for a primitive"),
        })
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
