//! What an item function may call, and what it may tell the vectoriser through metadata.

use llvm::{Builder, Function, Module, Place, Type, Value};

/// Metadata for a load that is safe, and gives the same value, anywhere in the launch.
pub const INVARIANT: &str = "lanewise.invariant";
/// Metadata for a fence that only keeps LLVM from moving accesses, and means nothing to the vectoriser.
pub const FOR_LLVM_ONLY: &str = "lanewise.order";
/// Metadata for an instruction that gives the address of a local variable. Its integer is the same wherever two such
/// variables may overlap.
pub const LOCAL_OBJECT: &str = "lanewise.local";
/// Metadata for an atomic sum of floats whose result is not used, and which is to be appended to a [journal](artifact::tally::Journal)
/// instead. Its address must be the journal's, indexed by the element's word.
pub const JOURNALLED: &str = "lanewise.journalled";
/// Metadata for an exchange whose source promises no order, and which has one only in case it is part of a lock.
pub const UNPROMISED_ORDER: &str = "lanewise.unpromised";
/// The domain of the alias scopes that stand for whole objects, and so hold for all items and at all times.
pub const OBJECT_DOMAIN: &str = "spmd.objects";
/// `i64 (ptr table)`: what a work-group function calls to get the next [`warp::Turn`] of its parked items; or with
/// no table, to let other groups run. If the module then declares it, the caller must provide it.
pub const SCHEDULER: &str = "spmd.scheduler";

/// `1 / sqrt(x)` to within about an ulp, which LLVM has no intrinsic for. It works lane by lane as they do, and the caller must
/// lower what is left of it in a work-group function.
pub const RECIPROCAL_ROOT: &str = "rsqrt";
/// The start of the names of its overloads.
pub(crate) const RECIPROCAL_ROOTS: &str = "spmd.rsqrt.";

/// The start of the names that [`call_for_warp`] declares.
pub(crate) const FOR_WARP: &str = "spmd.warp.";
/// The most words of each lane that such a call may take and give, together.
pub(crate) const MOST_WARP_WORDS: usize = 32;

/// Has the warp call `function` once, which must follow a [`Primitive::WarpBarrier`] of all its lanes. The function takes
/// the address of a table with a word for each lane in each row: first the `words`, and then `count` rows for it to fill.
/// Returns the lane's words of those.
pub fn call_for_warp(module: &Module, b: &Builder, function: Function, words: &[Value], count: u32) -> Vec<Value> {
    assert!(words.len() + count as usize <= MOST_WARP_WORDS);
    let arguments = [&[*function], words].concat();
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
    let ty = Type::function(Type::structure(&vec![Type::int(32); count as usize]), &types);
    let stand_in = module.declare(&format!("{FOR_WARP}{}.{count}", words.len()), ty);
    ["convergent", "willreturn", "nounwind"].iter().for_each(|name| stand_in.add_attribute(Place::Function, name, 0));
    let results = b.call(stand_in, &arguments);
    (0..count).map(|index| b.extract_value(results, index)).collect()
}

/// A `mask` names the lanes of the warp that meet in a call, perhaps from different places. One that comes straight
/// from `ActiveMask` stands for whichever lanes are here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    /// `i32 (i32 dimension)`
    LocalId,
    /// `i32 ()`: the item's number in its group, x fastest.
    LinearId,
    /// `i64 (i32 dimension)`
    GroupId,
    /// `i32 (i32 dimension)`
    NarrowGroupId,
    /// `void ()`
    Barrier,
    /// `i32 ()`
    ActiveMask,
    /// `i32 (i32 mask, i32 value, i32 lane)`
    Shuffle,
    /// `i32 (i32 mask, i1 vote)`
    Ballot,
    /// `void (i32 mask)`
    WarpBarrier,
    /// `void ()`: ends the item.
    Exit,
}

impl Primitive {
    const ALL: [Self; 10] = {
        use Primitive::*;
        [LocalId, LinearId, GroupId, NarrowGroupId, Barrier, ActiveMask, Shuffle, Ballot, WarpBarrier, Exit]
    };

    pub fn of(function: Function) -> Option<Self> {
        let name = function.name();
        let name = name.strip_prefix("spmd.")?.split('.').next()?;
        Self::ALL.into_iter().find(|primitive| format!("{primitive:?}") == name)
    }

    /// The one that an instruction calls.
    pub fn called_by(instruction: Value) -> Option<Self> {
        Self::of(instruction.callee()?)
    }

    /// What the result of a function that [`Self::declare`] gave is below, if it was told.
    pub fn limit(function: Function) -> Option<u64> {
        function.name().strip_prefix("spmd.")?.split('.').nth(1)?.parse().ok().filter(|&limit| limit > 0)
    }

    /// Declares it, with a result below `limit` if one is given.
    pub fn declare(self, module: &Module, limit: Option<u64>) -> Function {
        let (void, word) = (Type::void(), Type::int(32));
        let (result, params): (Type, &[Type]) = match self {
            Self::LocalId | Self::NarrowGroupId => (word, &[word]),
            Self::LinearId | Self::ActiveMask => (word, &[]),
            Self::GroupId => (Type::int(64), &[word]),
            Self::Shuffle => (word, &[word, word, word]),
            Self::Ballot => (word, &[word, Type::int(1)]),
            Self::WarpBarrier => (void, &[word]),
            Self::Barrier | Self::Exit => (void, &[]),
        };
        let function = module.declare(&format!("spmd.{self:?}.{}", limit.unwrap_or(0)), Type::function(result, params));
        let attributes: &[&str] = match self {
            Self::Exit => &["noreturn", "convergent"],
            Self::Barrier | Self::WarpBarrier | Self::ActiveMask | Self::Shuffle | Self::Ballot => {
                &["willreturn", "convergent"]
            }
            _ => &["willreturn", "speculatable", "memory"],
        };
        attributes.iter().chain(&["nounwind"]).for_each(|name| function.add_attribute(Place::Function, name, 0));
        limit.into_iter().for_each(|limit| function.set_result_range(0..limit));
        function
    }
}
