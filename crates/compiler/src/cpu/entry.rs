//! The two ends of a variant: the item function, which unpacks the arguments and calls the kernel, and the entry that
//! the runtime calls.

use std::mem::offset_of;

use artifact::image::{Format, Image, OpenClImage};
use artifact::launch::{ARENA_ALIGN, ENTRY_SYMBOL, Launch};
use artifact::request::Variant;
use artifact::signature::{Param, ParamKind};
use artifact::tally::Table;
use llvm::{Builder, Function, Module, Place, Type, Value};
use spmd::{GroupFunction, SLACK_BYTES};

use super::float_mode::FloatMode;
use super::state::{ARGUMENTS_AT, STATE_ALIGN, State, argument_place, launch};
use super::symbols::Symbols;
use super::walk::{Edges, Walk};
use crate::signature::params::copied_type;

pub const ITEM_NAME: &str = "lanewise.item";

const _: () = assert!(SLACK_BYTES <= artifact::launch::ARENA_SLACK);

/// What the entry sets up before it runs the groups.
pub struct Setting {
    pub float_mode: FloatMode,
    /// How many of the launch's tables it uses.
    pub tables: usize,
}

fn argument_bytes(params: &[Param]) -> u64 {
    params.last().map_or(0, |last| u64::from(last.offset + last.bytes))
}

/// The places in the state of the [addresses](artifact::signature::KernelInfo::addresses) among the arguments.
pub fn address_places(module: &Module, kernel: Function, params: &[Param]) -> Vec<i64> {
    let offsets = crate::signature::params::addresses(module.layout(), kernel, params);
    offsets.into_iter().map(|offset| ARGUMENTS_AT as i64 + i64::from(offset)).collect()
}

fn describe_state(function: Function, params: &[Param]) {
    let size = ARGUMENTS_AT + argument_bytes(params);
    for (name, number) in [("noalias", 0), ("readonly", 0), ("dereferenceable", size), ("align", STATE_ALIGN.into())] {
        function.add_attribute(Place::Param(0), name, number);
    }
}

/// Also returns the arguments that the variant knows, each with its value. They are left for the caller to fold in.
pub fn item_function(
    module: &Module,
    kernel: Function,
    params: &[Param],
    variant: &Variant,
) -> (Function, Vec<(Value, Value)>) {
    let item = module.add_function(ITEM_NAME, Type::function(Type::void(), &[Type::pointer(0)]));
    describe_state(item, params);
    item.add_attribute(Place::Function, "convergent", 0);
    let (b, state) = (Builder::at_end(item.append_block()), item.param(0));
    let constants = variant.tuning.iter().flat_map(|tuning| &tuning.facts.constants);
    let (mut formats, mut known) = (variant.formats.iter().copied(), Vec::new());
    let mut opaque = |ty: Type, value: i64| {
        let stand_in = b.call(module.declare(&format!("lanewise.known.{ty:?}"), Type::function(ty, &[])), &[]);
        known.push((stand_in, ty.const_int(value)));
        stand_in
    };
    let argument = |(index, param): (u32, &Param)| {
        let (ty, place) = (kernel.param(index).ty(), b.offset(state, argument_place(param)));
        if let Some(&(_, value)) = constants.clone().find(|&&(position, _)| position == index) {
            opaque(ty, value as i64)
        } else if copied_type(kernel, index).is_some() {
            b.reinterpret(place, ty)
        } else if let ParamKind::Image { .. } = param.kind
            && let Some(format) = formats.next()
        {
            b.reinterpret(with_format(&b, b.load(ty, place), bytemuck::cast(format), &mut opaque), ty)
        } else if param.kind == ParamKind::Sampler
            && let Some(bits) = formats.next()
        {
            b.reinterpret(opaque(Type::int(64), bits as i64), ty)
        } else if param.kind == ParamKind::Local {
            let start = b.load(ty, b.offset(state, offset_of!(State, dynamic_local) as i64));
            b.index(Type::int(8), start, b.load(Type::int(64), place))
        } else {
            b.load(ty, place)
        }
    };
    let args: Vec<Value> = (0..).zip(params).map(argument).collect();
    let call = b.call(kernel, &args);
    call.copy_parameter_attributes(kernel);
    b.ret(None);
    (item, known)
}

/// A copy of an image's descriptor in which the format is constants. It ends up in registers, and the code for every
/// other format falls away, which is most of what an image function is.
fn with_format(b: &Builder, descriptor: Value, format: Format, constant: &mut impl FnMut(Type, i64) -> Value) -> Value {
    let (long, bytes) = (Type::int(64), size_of::<OpenClImage>() as i64);
    let copy = b.alloca(long.array(bytes as u64 / 8));
    for offset in (0..bytes).step_by(8) {
        let word = b.load(long, b.offset(descriptor, offset));
        word.set_metadata(spmd::INVARIANT, &[]);
        b.store(word, b.offset(copy, offset));
    }
    for (offset, value) in [
        (offset_of!(Image, channel_type), format.channel_type.into()),
        (offset_of!(Image, pixel_bytes), format.pixel_bytes.into()),
        (offset_of!(Image, sources), u32::from_le_bytes(format.sources)),
    ] {
        b.store(constant(Type::int(32), value.into()), b.offset(copy, offset as i64));
    }
    copy
}

/// The arena before its dynamic local memory.
pub struct Arena {
    pub bytes: u64,
    /// How much of that, at its end, is local memory.
    pub local_bytes: u64,
}

/// The first address from this offset in the arena on that is a multiple of `align`. It is at most [`padding`] further.
fn aligned(b: &Builder, arena: Value, offset: u64, align: u64) -> Value {
    let (start, long) = (b.offset(arena, offset as i64), Type::int(64));
    if padding(align) == 0 {
        return start;
    }
    b.index(
        Type::int(8),
        start,
        b.and(b.sub(long.zero(), b.reinterpret(start, long)), long.const_int(align as i64 - 1)),
    )
}

fn padding(align: u64) -> u64 {
    align.saturating_sub(ARENA_ALIGN)
}

pub fn entry_function(
    module: &Module,
    group: &GroupFunction,
    edges: Option<&Edges>,
    name: &str,
    params: &[Param],
    symbols: &Symbols,
    &Setting { float_mode, tables }: &Setting,
) -> Arena {
    let (pointer, long) = (Type::pointer(0), Type::int(64));
    let entry = module.add_function(ENTRY_SYMBOL, Type::function(Type::void(), &[pointer, pointer, long, long]));
    let [given, arena, first, end] = [0, 1, 2, 3].map(|index| entry.param(index));
    let b = Builder::at_end(entry.append_block());
    let (mut scratch_bytes, mut scratch_align) = (0, 1);
    for (group, suffix) in std::iter::once((group, "")).chain(edges.map(|edges| (&edges.group, edges.suffix()))) {
        group.function.internalise();
        group.function.set_name(&format!("{name}{suffix}"));
        describe_state(group.function, params);
        (scratch_bytes, scratch_align) =
            (group.scratch_bytes.max(scratch_bytes), group.scratch_align.max(scratch_align));
    }

    let scratch_end = SLACK_BYTES + padding(scratch_align) + (scratch_bytes + 1).next_multiple_of(ARENA_ALIGN);
    // What the code writes back around local memory must not be the scratch memory's, since it takes them to be apart.
    let local_at = scratch_end + SLACK_BYTES;
    let scratch = aligned(&b, arena, SLACK_BYTES, scratch_align);
    let local = aligned(&b, arena, local_at, symbols.local_align());
    let size = ARGUMENTS_AT + argument_bytes(params);
    let state = b.alloca(Type::int(8).array(size));
    state.set_alignment(STATE_ALIGN);
    let field = |ty: Type, offset: usize| b.load(ty, b.offset(given, offset as i64));
    b.copy_bytes(state, given, long.const_int(size_of::<Launch>() as i64));
    b.copy_bytes(
        b.offset(state, ARGUMENTS_AT as i64),
        field(pointer, launch!(args)),
        long.const_int(argument_bytes(params) as i64),
    );
    b.copy_bytes(
        b.offset(state, offset_of!(State, tables) as i64),
        field(pointer, launch!(tables)),
        long.const_int((tables * size_of::<Table>()) as i64),
    );
    for (offset, base, distance) in [
        (offset_of!(State, arena), arena, 0),
        (offset_of!(State, local), local, 0),
        (offset_of!(State, dynamic_local), local, symbols.local_bytes()),
        (offset_of!(State, end), state, size),
    ] {
        b.store(b.offset(base, distance as i64), b.offset(state, offset as i64));
    }

    let streams = b.resize(field(long, launch!(streams)), Type::int(1), false);
    let run_groups = || Walk { b: &b, launch: given, groups: first..end, state, scratch, streams }.run(group, edges);
    float_mode.around(&b, run_groups);
    // Stores that have passed the caches are ordered with others by nothing less.
    b.intrinsic("llvm.x86.sse.sfence", &[], &[]);
    b.ret(None);
    let local_bytes = padding(symbols.local_align()) + symbols.local_bytes();
    Arena { bytes: local_at + local_bytes, local_bytes }
}
