//! Loads, stores and copies.

use llvm::Ordering::{self, *};
use llvm::{IntPredicate, Type, Value};

use super::addresses::SHARED_POINTER;
use super::body::{Body, members};
use super::scalar::{STORED, Scalar, word};
use super::syntax::{Instruction, Operand, Result};
use crate::primitive::Primitive;
use crate::signature::{GENERIC, GLOBAL, LOCAL};

const CACHE_HINTS: &[&str] = &[
    "weak",
    "nc",
    "ca",
    "cg",
    "cs",
    "lu",
    "wb",
    "wt",
    "L1",
    "L2",
    "L1::evict_normal",
    "L1::evict_unchanged",
    "L1::evict_first",
    "L1::evict_last",
    "L1::no_allocate",
    "L2::evict_normal",
    "L2::evict_last",
    "L2::64B",
    "L2::128B",
    "L2::256B",
];

pub fn lower(body: &Body, instruction: &mut Instruction) -> Result<bool> {
    match instruction.operation.as_str() {
        "ld" | "ldu" | "st" => access(body, instruction)?,
        "cp" => copy(body, instruction)?,
        "cvta" => convert_address(body, instruction)?,
        "isspacep" => {
            let wanted = [("local", 0), ("global", GLOBAL), ("shared", LOCAL)];
            let (_, wanted) = wanted.into_iter().find(|(name, _)| instruction.take(name)).ok_or("it needs a space")?;
            body.compute(instruction, [Scalar::LONG], |[address]| {
                let space =
                    body.primitive(Primitive::AddressSpace, Type::int(32), &[pointer_in(body, address, Space::Any)]);
                body.icmp(IntPredicate::LLVMIntEQ, space, word(wanted.into()))
            })?
        }
        "tex" => sample(body, instruction)?,
        // These only advise the caches.
        "prefetch" | "prefetchu" | "applypriority" | "discard" | "createpolicy" => instruction.modifiers.clear(),
        _ => return Ok(false),
    }
    Ok(true)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Any,
    Global,
    Shared,
}

pub fn space(instruction: &mut Instruction) -> Space {
    match instruction.choose(&[
        "global",
        "shared",
        "shared::cta",
        "local",
        "const",
        "param",
        "param::entry",
        "param::func",
    ]) {
        Some("global") => Space::Global,
        Some("shared" | "shared::cta") => Space::Shared,
        _ => Space::Any,
    }
}

pub fn drop_hints(instruction: &mut Instruction) {
    while instruction.choose(CACHE_HINTS).is_some() {}
    if instruction.take("L2::cache_hint") {
        instruction.operands.pop();
    }
}

/// How an access is ordered, and among which threads.
pub struct Order<'a> {
    pub ordering: Option<Ordering>,
    pub scope: &'a str,
}

impl Order<'static> {
    pub const BLOCK: &'static str = "workgroup";

    pub fn of(instruction: &mut Instruction) -> Self {
        let scope = match instruction.choose(&["cta", "gpu", "gl", "sys"]) {
            Some("cta") => Self::BLOCK,
            Some("sys") => "",
            _ => "device",
        };
        let ordering = instruction.choose(&["relaxed", "acquire", "release", "acq_rel"]).map(|order| match order {
            "relaxed" => LLVMAtomicOrderingMonotonic,
            "acquire" if instruction.operation != "st" => LLVMAtomicOrderingAcquire,
            "release" if !instruction.operation.starts_with("ld") => LLVMAtomicOrderingRelease,
            _ => LLVMAtomicOrderingSequentiallyConsistent,
        });
        Self { ordering, scope }
    }
}

impl Order<'_> {
    pub fn apply(&self, access: Value) {
        if let Some(ordering) = self.ordering {
            access.set_ordering(ordering);
            access.set_scope(self.scope);
        }
    }
}

pub fn pointer_in(body: &Body, address: Value, space: Space) -> Value {
    match space {
        Space::Any => body.reinterpret(address, Type::pointer(GENERIC)),
        Space::Global => body.reinterpret(address, Type::pointer(GLOBAL)),
        Space::Shared => {
            body.call_named(SHARED_POINTER, Type::pointer(LOCAL), &[body.resize(address, Type::int(32), false)])
        }
    }
}

pub fn pointer(body: &Body, operand: &Operand, space: Space) -> Result<Value> {
    let Operand::Address(base, offset) = operand else { return Err("an address must be in brackets".into()) };
    let start = match body.symbol(base) {
        Some(symbol) => symbol,
        None => pointer_in(body, body.read(base, Scalar::LONG)?, space),
    };
    match **offset {
        Operand::Integer(bytes) => Ok(body.offset(start, bytes)),
        _ => Ok(body.index(Type::int(8), start, body.read(offset, Scalar::named("s32"))?)),
    }
}

fn convert_address(body: &Body, instruction: &mut Instruction) -> Result {
    let (is_from_generic, space) = (instruction.take("to"), space(instruction));
    let scalar = Scalar::of(instruction, &["u64"])?;
    let recast =
        |address, from, to| body.address_of(body.reinterpret(pointer_in(body, address, from), Type::pointer(to)));
    body.compute(instruction, [scalar], |[address]| match (space, is_from_generic) {
        (Space::Shared, false) => recast(address, Space::Shared, GENERIC),
        (Space::Shared, true) => recast(address, Space::Any, LOCAL),
        _ => address,
    })
}

fn access(body: &Body, instruction: &mut Instruction) -> Result {
    let (space, order) = (space(instruction), Order::of(instruction));
    // A load that passes the first cache by must see what other blocks have stored.
    let is_volatile = instruction.choose(&["volatile", "cv", "cg"]).is_some();
    drop_hints(instruction);
    let count = instruction.choose(&["v2", "v4"]).map_or(1, |vector| if vector == "v2" { 2 } else { 4 });
    let scalar = Scalar::of(instruction, STORED)?;
    let ([first, second], is_store) = (instruction.operands()?, instruction.operation == "st");
    let (address, data) = if is_store { (first, second) } else { (second, first) };
    let (start, bytes) = (pointer(body, &address, space)?, scalar.bits / 8);
    if count > 1 && (is_volatile || order.ordering.is_some()) && bytes * count as u32 <= 16 {
        return access_whole(body, members(&data, count)?, scalar, start, is_store, &order);
    }
    for (member, index) in members(&data, count)?.iter().zip(0..) {
        // The vector is aligned as a whole, which lets a GPU move it at once.
        let alignment = 1 << (bytes * (count as u32 + index)).trailing_zeros();
        let place = body.offset(start, (index * bytes).into());
        let access = match is_store {
            true => body.store_aligned(body.read(member, scalar)?, place, alignment),
            false => body.load_aligned(scalar.ty(), place, alignment),
        };
        access.set_volatile(is_volatile);
        order.apply(access);
        if !is_store {
            body.write_extended(member, access, scalar.is_signed)?;
        }
    }
    Ok(())
}

/// A vector that other threads watch moves in one piece. PTX promises that only for each element, but every GPU does it, and
/// CUB passes a status and a value between blocks so. LLVM has no atomic vectors, so fences give it its order.
fn access_whole(
    body: &Body,
    members: &[Operand],
    scalar: Scalar,
    place: Value,
    is_store: bool,
    order: &Order,
) -> Result {
    let (ty, bytes) = (scalar.ty().vector(members.len() as u32), scalar.bits / 8 * members.len() as u32);
    let keep_order = || {
        if order.ordering.is_some_and(|it| it != LLVMAtomicOrderingMonotonic) {
            body.fence(LLVMAtomicOrderingAcquireRelease).set_scope(order.scope);
        }
    };
    if is_store {
        let insert = |vector, (member, index)| Result::Ok(body.insert_lane(vector, body.read(member, scalar)?, index));
        let vector = members.iter().zip(0..).try_fold(ty.poison(), insert)?;
        keep_order();
        body.store_aligned(vector, place, bytes).set_volatile(true);
        return Ok(());
    }
    let vector = body.load_aligned(ty, place, bytes);
    vector.set_volatile(true);
    keep_order();
    members
        .iter()
        .zip(0..)
        .try_for_each(|(it, index)| body.write_extended(it, body.extract_lane(vector, index), scalar.is_signed))
}

/// `tex`, on a texture object.
fn sample(body: &Body, instruction: &mut Instruction) -> Result {
    let geometry = instruction.require(&["1d", "2d", "3d", "a1d", "a2d"])?;
    instruction.require(&["v4"]).and(instruction.require(&["u32", "s32", "f32"]))?;
    let coordinate = Scalar::of(instruction, if geometry == "1d" { &["s32", "f32"] } else { &["f32"] })?;
    let [destination, Operand::Address(texture, place)] = instruction.operands()? else {
        return Err("it needs a texture and coordinates".into());
    };
    let (is_layered, dimensions) =
        (geometry.starts_with('a'), usize::from(geometry.as_bytes()[geometry.len() - 2] - b'0'));
    let (layer, place) = place.members().split_at_checked(is_layered.into()).ok_or("it needs a layer")?;
    let place = place.get(..dimensions).ok_or("it needs a coordinate for each dimension")?;
    let mut place = place.iter().map(|it| body.read(it, coordinate)).collect::<Result<Vec<_>>>()?;
    let (mut arguments, texel) = (vec![body.read(&texture, Scalar::LONG)?, word(4)], Type::int(32).vector(4));
    if coordinate.is_float {
        place.resize(3, Type::float().zero());
        place.insert(0, word(dimensions as i64));
        place.push(layer.first().map_or(Ok(word(0)), |layer| body.read(layer, Scalar::WORD))?);
    }
    arguments.extend(place);
    let name = if coordinate.is_float { "__lw_texture_sample" } else { "__lw_texture_fetch" };
    let texel = body.call_named(name, texel, &arguments);
    members(&destination, 4)?
        .iter()
        .zip(0..)
        .try_for_each(|(it, index)| body.write(it, body.extract_lane(texel, index)))
}

/// `cp.async` copies at once, so there is never anything to wait for.
fn copy(body: &Body, instruction: &mut Instruction) -> Result {
    instruction.require(&["async"])?;
    if instruction.choose(&["commit_group", "wait_group", "wait_all"]).is_some() {
        return Ok(());
    }
    if instruction.take("mbarrier") {
        instruction.require_all(&["arrive", "b64"])?;
        let [barrier] = instruction.operands()?;
        let barrier = pointer(body, &barrier, space(instruction))?;
        // Without this, the arrival only takes back the one that it adds to those pending.
        if instruction.take("noinc") {
            super::atomics::arrive(body, barrier, Type::int(64).const_int(1), false);
        }
        return Ok(());
    }
    instruction.require(&["shared", "shared::cta"])?;
    instruction.require(&["global"])?;
    drop_hints(instruction);
    let ([to, from, size], rest) = instruction.operands.split_first_chunk().ok_or("it takes 3 or 4 operands")?;
    let (to, from) = (pointer(body, to, Space::Shared)?, pointer(body, from, Space::Global)?);
    let size = body.read(size, Scalar::WORD)?;
    let (present, step) = match rest {
        [] => (size, Scalar::WORD),
        [Operand::Name(name)] if body.register(name)?.ty() == Type::int(1) => {
            (body.select(body.register(name)?, word(0), size), Scalar::WORD)
        }
        [present] => (body.read(present, Scalar::WORD)?, Scalar::bits(8)),
        _ => return Err("it takes 3 or 4 operands".into()),
    };
    // The size is 4, 8 or 16, and is a constant once this is inlined. What the source lacks is filled with zeros.
    let bytes = step.bits / 8;
    (0..16).step_by(bytes as usize).try_for_each(|at| {
        let is_within = |limit| body.icmp(IntPredicate::LLVMIntULT, word(at), limit);
        let slot = body.alloca(step.ty());
        body.store(step.ty().zero(), slot);
        body.only_if(is_within(present), || {
            body.store(body.load_aligned(step.ty(), body.offset(from, at), bytes), slot);
            Ok(())
        })?;
        body.only_if(is_within(size), || {
            body.store_aligned(body.load(step.ty(), slot), body.offset(to, at), bytes);
            Ok(())
        })
    })
}
