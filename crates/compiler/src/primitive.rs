//! The portable module's primitives, which `docs/portable-module.md` defines and each back end implements.

use llvm::{Builder, Function, Module, Place, Type, Value};

macro_rules! primitives {
    ($($variant:ident $symbol:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Primitive { $($variant),* }

        impl Primitive {
            pub fn named(symbol: &str) -> Option<Self> {
                match symbol { $($symbol => Some(Self::$variant),)* _ => None }
            }

            pub fn symbol(self) -> &'static str {
                match self { $(Self::$variant => $symbol),* }
            }
        }
    };
}

primitives! {
    LocalId "__lw_local_id"
    GlobalId "__lw_global_id"
    GroupId "__lw_group_id"
    LocalSize "__lw_local_size"
    EnqueuedLocalSize "__lw_enqueued_local_size"
    GlobalSize "__lw_global_size"
    NumGroups "__lw_num_groups"
    GlobalOffset "__lw_global_offset"
    WorkDim "__lw_work_dim"
    Lane "__lw_lane"
    Barrier "__lw_barrier"
    ActiveMask "__lw_active_mask"
    Shuffle "__lw_shuffle"
    Ballot "__lw_ballot"
    SubGroupBarrier "__lw_sub_group_barrier"
    MatrixLoad "__lw_matrix_load"
    MatrixStore "__lw_matrix_store"
    MatrixMultiply "__lw_matrix_multiply"
    AddressSpace "__lw_address_space"
    Clock "__lw_clock"
    Nanoseconds "__lw_nanoseconds"
    Service "__lw_service"
    Exit "__lw_exit"
    HasFma "__lw_has_fma"
    HasLdexp "__lw_has_ldexp"
    TextureUnit "__lw_texture_unit"
    Trap "llvm.trap"
}

impl Primitive {
    pub fn of(function: Function) -> Option<Self> {
        Self::named(&function.name()).filter(|_| function.is_declaration())
    }

    pub fn called_by(instruction: Value) -> Option<Self> {
        Self::of(instruction.callee()?)
    }

    /// Writes a call, and declares the primitive if need be.
    pub fn call(self, module: &Module, b: &Builder, result: Type, arguments: &[Value]) -> Value {
        let ty = Type::function(result, &arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let function = self.find(module).unwrap_or_else(|| {
            let function = module.add_function(self.symbol(), ty);
            function.set_convention(Function::SPIR_FUNCTION_CONVENTION);
            function.add_attribute(Place::Function, "convergent", 0);
            function
        });
        let call = b.call_pointer(ty, *function, arguments);
        call.set_call_convention(function.convention());
        call
    }

    /// Its declaration, if the module has one.
    pub fn find(self, module: &Module) -> Option<Function> {
        module.function(self.symbol())
    }
}

/// The vectoriser's primitive that varies, and makes lanes meet, as this function does.
pub fn as_vectorised(function: Function) -> Option<spmd::Primitive> {
    use Primitive::*;
    Some(match Primitive::of(function)? {
        LocalId | GlobalId | Lane => spmd::Primitive::LinearId,
        GroupId | LocalSize | EnqueuedLocalSize | GlobalSize | NumGroups | GlobalOffset => spmd::Primitive::GroupId,
        Barrier => spmd::Primitive::Barrier,
        ActiveMask => spmd::Primitive::ActiveMask,
        Shuffle => spmd::Primitive::Shuffle,
        Ballot => spmd::Primitive::Ballot,
        SubGroupBarrier => spmd::Primitive::WarpBarrier,
        MatrixLoad | MatrixStore | MatrixMultiply => return None,
        WorkDim | AddressSpace | Clock | Nanoseconds | Service | Exit | HasFma | HasLdexp | TextureUnit | Trap => {
            return None;
        }
    })
}
