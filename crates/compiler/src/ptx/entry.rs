//! The functions that CUDA launches. Each takes a kernel's parameters and the launch, and calls the kernel.

use artifact::MAX_GROUP_SIZE;
use artifact::ptx::{self, Launch};
use artifact::request::{Facts, Unit, Variant};
use artifact::signature::{Param, ParamKind};
use llvm::{Builder, Function, Machine, Module, Opcode, Place, Type, Value};

use super::{memory, primitives};
use crate::copies;
use crate::signature::{self, CONSTANT, MAX_GROUP_SIZE_SETTING, calls::CallGraph, params::copied_type};

const PTX_KERNEL_CONVENTION: u32 = 71;
/// Room for the largest group leaves each item 64 registers, which is plenty for code of up to this many instructions.
const SMALL_KERNEL: usize = 300;

pub struct Entry {
    /// Passes may replace a function, so it goes by name.
    symbol: String,
    pub is_optimised: bool,
    pub is_in_lock_step: bool,
    /// The parameters whose memory no other pointer writes.
    restricted: Vec<u32>,
    addresses: Vec<u32>,
}

/// What an entry promises about its groups, which settles how many registers an item may use.
#[derive(Clone, Copy)]
enum Bound {
    Exactly([u32; 3]),
    AtMost(u32),
    None,
}

/// The entries of each of the unit's kernels.
pub fn define_all(module: &Module, unit: &Unit) -> Result<Vec<Vec<Entry>>, String> {
    let (kernels, group_size): (Vec<Function>, _) = match unit {
        Unit::Shared => (signature::kernels(module).collect(), None),
        Unit::Kernel(Variant { kernel, group_size, .. }) => {
            (vec![module.function(kernel).ok_or("the program has no such kernel")?], *group_size)
        }
    };
    let define = |kernel: Function| {
        let stated = signature::required_group_size(kernel).map(|size| size.iter().product());
        let stated = stated.or_else(|| kernel.setting(MAX_GROUP_SIZE_SETTING)?.parse().ok());
        let bounds = match (group_size, stated) {
            (Some(size), _) => vec![Bound::Exactly(size)],
            (None, Some(items)) => vec![Bound::AtMost(u32::clamp(items, 1, MAX_GROUP_SIZE))],
            (None, None) => vec![Bound::None, Bound::AtMost(MAX_GROUP_SIZE)],
        };
        let name = super::plain_name(&kernel.name());
        kernel.set_name("");
        bounds.into_iter().map(|bound| Entry::define(module, kernel, &name, bound)).collect()
    };
    Ok(kernels.into_iter().map(define).collect())
}

/// Keeps only the bounded entry of a small kernel, which halves the time that it takes to compile.
pub fn drop_needless_twin(module: &Module, entries: &mut Vec<Entry>) {
    if entries.len() == 2 && entries[0].function(module).instructions().len() <= SMALL_KERNEL {
        let unbounded = entries.remove(0);
        unbounded.function(module).erase();
        entries[0].function(module).set_name(&unbounded.symbol);
        entries[0].symbol = unbounded.symbol;
    }
}

/// Nothing writes a constant buffer while a kernel runs, which its address space is about to stop saying.
pub fn restrict_constant_buffers(kernel: Function) {
    let constants = (0..).zip(kernel.params()).filter(|(_, param)| param.ty().address_space() == Some(CONSTANT));
    constants.for_each(|(index, _)| kernel.add_attribute(Place::Param(index), "noalias", 0));
}

impl Entry {
    fn define(module: &Module, kernel: Function, name: &str, bound: Bound) -> Self {
        let params = signature::params::describe(module.layout(), kernel);
        let passed_type = |(index, param): (u32, &Param)| match param.kind {
            ParamKind::Local => Type::int(64),
            _ if copied_type(kernel, index).is_some() => Type::pointer(0),
            _ => kernel.param(index).ty(),
        };
        let types: Vec<Type> = (0..).zip(&params).map(passed_type).chain([Type::pointer(0)]).collect();
        // LLVM's own way to tell namesakes apart is with a dot, which PTX forbids.
        let mut name = name.to_owned();
        while module.function(&name).is_some() || module.variable(&name).is_some() {
            name.push('$');
        }
        let entry = module.add_function(&name, Type::function(Type::void(), &types));
        let pass_by_value = |index: u32, ty: Type, alignment: u64| {
            entry.add_type_attribute(Place::Param(index), "byval", ty);
            entry.add_attribute(Place::Param(index), "align", alignment);
        };
        pass_by_value(params.len() as u32, Type::int(64).array(size_of::<Launch>() as u64 / 8), 8);
        entry.add_attribute(Place::Function, "convergent", 0);
        match bound {
            Bound::Exactly([x, y, z]) => entry.set("nvvm.reqntid", &format!("{x},{y},{z}")),
            Bound::AtMost(items) => entry.set("nvvm.maxntid", &items.to_string()),
            Bound::None => {}
        }
        // In HIP the second bound counts the warps of one of AMD's units.
        let is_in_lock_step = kernel.setting(signature::LOCK_STEP_SETTING).is_some();
        if let Some(groups) = kernel.setting(signature::LEAST_GROUPS_SETTING).filter(|_| !is_in_lock_step) {
            entry.set("nvvm.minctasm", &groups);
        }

        let b = Builder::at_end(entry.append_block());
        let argument = |(index, param): (u32, &Param)| {
            let (given, place) = (entry.param(index), Place::Param(index));
            if let Some(ty) = copied_type(kernel, index) {
                let stated = kernel.attribute_number(place, "align");
                pass_by_value(index, ty, stated.unwrap_or(module.layout().alignment(ty).into()));
            }
            match param.kind {
                ParamKind::Local => b.index(Type::int(8), memory::dynamic_local(module), given),
                _ if given.ty().is_pointer() => b.reinterpret(given, kernel.param(index).ty()),
                _ => given,
            }
        };
        let args: Vec<Value> = (0..).zip(&params).map(argument).collect();
        b.call(kernel, &args).copy_parameter_attributes(kernel);
        b.ret(None);

        let is_restricted = |&index: &u32| {
            params[index as usize].kind == ParamKind::Global && kernel.has_attribute(Place::Param(index), "noalias")
        };
        Self {
            symbol: entry.name(),
            is_optimised: kernel.setting(signature::UNOPTIMISED_SETTING).is_none(),
            is_in_lock_step,
            restricted: (0..params.len() as u32).filter(is_restricted).collect(),
            addresses: (0..).zip(&params).filter(|(_, param)| param.is_address()).map(|(index, _)| index).collect(),
        }
    }

    pub fn function(&self, module: &Module) -> Function {
        module.function(&self.symbol).expect("an entry is visible from outside, so no pass drops it")
    }

    /// Keeps its structure arguments out of each thread's local memory, once nothing is left to inline into it.
    pub fn read_originals(&self, module: &Module, machine: &Machine) -> Result<(), String> {
        let function = self.function(module);
        let structures = (0..).zip(function.params()).filter(|&(index, _)| copied_type(function, index).is_some());
        let constants = Vec::from_iter(module.variables().into_iter().filter(|it| it.is_read_only()));
        function.run_passes("sroa", Some(machine))?;
        copies::read_originals(module, function, &Vec::from_iter(structures.map(|it| it.1)), &constants);
        Ok(())
    }

    /// Makes it a kernel in NVPTX's eyes, once nothing is left to inline into it.
    pub fn mark_as_kernel(&self, module: &Module) {
        let function = self.function(module);
        function.set_convention(PTX_KERNEL_CONVENTION);
        // HIP reads a struct argument as constant memory, which has become global. It lies among the parameters.
        for (_, param) in (0..).zip(function.params()).filter(|&(index, _)| copied_type(function, index).is_some()) {
            let casts = param.users().into_iter().filter(|user| user.is(Opcode::LLVMAddrSpaceCast));
            casts.for_each(|cast| memory::read_through(cast, param));
        }
    }

    /// Call it once rounding is settled.
    pub fn assume(&self, module: &Module, facts: &Facts) {
        let function = self.function(module);
        for &(index, value) in &facts.constants {
            let param = function.param(index);
            param.replace_uses(param.ty().const_int(value as i64));
        }
        let aligned = self.addresses.iter().filter(|_| facts.are_aligned);
        aligned.for_each(|&index| function.add_attribute(Place::Param(index), "align", Facts::ALIGNMENT));
    }

    /// The last steps, on optimised code.
    pub fn finish(&self, module: &Module, calls: &CallGraph) -> ptx::Entry {
        let function = self.function(module);
        // Memory that no item writes is read through the texture cache, barriers or none.
        let unwritten =
            self.restricted.iter().filter(|&&index| function.has_attribute(Place::Param(index), "readonly"));
        unwritten.for_each(|&index| function.add_attribute(Place::Param(index), "noalias", 0));
        // The driver copies every byte of the parameters, and most code has no use for the launch.
        let last = function.params().len() as u32 - 1;
        if !function.param(last).is_used() {
            function.add_type_attribute(Place::Param(last), "byval", Type::int(64));
        }
        ptx::Entry {
            symbol: self.symbol.clone(),
            trailing_local_bytes: memory::move_large_locals(module, function),
            prints: module.function(primitives::PRINT).is_some_and(|print| calls.reaches(function, print)),
        }
    }
}
