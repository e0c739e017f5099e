//! Kernel objects, and the arguments that have been set on them.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use artifact::signature::{self, KernelInfo, Param, ParamKind};
use opencl_sys::*;
use runtime::threads::lock;
use runtime::{Access, Arguments, Buffer};
use smallvec::SmallVec;

use super::{MemObject, Program, Sampler};
use crate::error::{ClResult, ensure, error};
use crate::features::has_svm;
use crate::ffi::{Id, In, Object, Shared};

pub struct Kernel {
    pub program: Shared<Program>,
    /// For each device that the program is built for, its place in the context and its kernel. Never empty.
    on_devices: SmallVec<[(usize, runtime::Kernel); 1]>,
    settings: Mutex<Settings>,
}

#[derive(Clone)]
struct Settings {
    /// The argument block, with the values in it.
    block: SmallVec<[u8; 64]>,
    bound: SmallVec<[Bound; 4]>,
}

#[derive(Clone)]
enum Bound {
    Nothing,
    /// The argument is in the block.
    Value,
    /// These bits are in the block.
    Sampler(u64),
    /// Setting an argument does not retain it.
    Buffer(Weak<Buffer>, Access),
    Image(Weak<Object<MemObject>>, Access),
    /// Shared virtual memory, whose address is in the block.
    Address,
    Local(usize),
}

fn same_signature(a: &KernelInfo, b: &KernelInfo) -> bool {
    a.params
        .iter()
        .map(|it| (it.kind, it.offset, it.bytes))
        .eq(b.params.iter().map(|it| (it.kind, it.offset, it.bytes)))
}

impl Kernel {
    pub fn new(program: Shared<Program>, name: &str) -> ClResult<Self> {
        let (mut on_devices, mut is_everywhere) = (SmallVec::<[_; 1]>::new(), true);
        for build in program.builds().iter() {
            match build.loaded.as_ref().map(|loaded| loaded.kernel(name)) {
                Some(Some(kernel)) => on_devices.push((build.device, kernel)),
                Some(None) => is_everywhere = false,
                None => {}
            }
        }
        let Some(info) = on_devices.first().map(|(_, kernel)| kernel.info()) else {
            program.kernel_names()?;
            return Err(error(CL_INVALID_KERNEL_NAME, format!("the program has no kernel `{name}`")));
        };
        let agree = is_everywhere && on_devices[1..].iter().all(|(_, other)| same_signature(info, other.info()));
        ensure(agree, CL_INVALID_KERNEL_DEFINITION, "the kernel's parameters differ between devices")?;
        let block = SmallVec::from_elem(0, info.arg_bytes as usize);
        let settings = Mutex::new(Settings { block, bound: SmallVec::from_elem(Bound::Nothing, info.params.len()) });
        program.kernels.fetch_add(1, Relaxed);
        Ok(Self { program, on_devices, settings })
    }

    pub fn info(&self) -> &KernelInfo {
        self.on_devices[0].1.info()
    }

    /// The kernel on the device at this place in the context.
    pub fn on(&self, device: usize) -> Option<&runtime::Kernel> {
        self.on_devices.iter().find(|(own, _)| *own == device).map(|(_, kernel)| kernel)
    }

    /// The kernel on the one device that it has, if it has only one.
    pub fn on_only_device(&self) -> Option<&runtime::Kernel> {
        if let [(_, kernel)] = &self.on_devices[..] { Some(kernel) } else { None }
    }

    pub fn param(&self, index: usize) -> ClResult<&Param> {
        self.info().params.get(index).ok_or_else(|| error(CL_INVALID_ARG_INDEX, "the kernel has fewer parameters"))
    }

    fn own_memory<'a>(&self, memory: Id<MemObject>) -> ClResult<&'a Object<MemObject>> {
        let memory = memory.get()?;
        let is_ours = self.program.context.check_same(&memory.context).is_ok();
        ensure(is_ours, CL_INVALID_MEM_OBJECT, "the object belongs to another context")?;
        Ok(memory)
    }

    pub fn set(&self, index: usize, bytes: usize, value: In<c_void>) -> ClResult {
        let param = self.param(index)?;
        let check_size = |expected: usize| {
            let reason = || format!("argument {index} of `{}` has {expected} bytes, not {bytes}", self.info().name);
            if bytes == expected { Ok(()) } else { Err(error(CL_INVALID_ARG_SIZE, reason())) }
        };
        let sampler_bits;
        let (bound, contents) = match param.kind {
            ParamKind::Value => {
                ensure(!value.is_null(), CL_INVALID_ARG_VALUE, "the value's address is null")?;
                check_size(param.bytes as usize)?;
                (Bound::Value, value.cast::<u8>().slice(bytes))
            }
            ParamKind::Global | ParamKind::Constant => {
                check_size(size_of::<cl_mem>())?;
                match value.cast::<Id<MemObject>>().read().filter(|memory| !memory.is_null()) {
                    None => (Bound::Value, Some(&[0; size_of::<usize>()][..])),
                    Some(memory) => {
                        let memory = self.own_memory(memory)?;
                        memory.check_is_buffer()?;
                        let is_constant = param.kind == ParamKind::Constant;
                        let access = if is_constant { Access::Read } else { memory.flags.kernel_access() };
                        (Bound::Buffer(Arc::downgrade(&memory.buffer), access), None)
                    }
                }
            }
            ParamKind::Local => {
                ensure(value.is_null(), CL_INVALID_ARG_VALUE, "a local argument takes a size and no value")?;
                (Bound::Local(bytes), None)
            }
            ParamKind::Image { shape, access } => {
                check_size(size_of::<cl_mem>())?;
                let memory =
                    value.cast().read().ok_or_else(|| error(CL_INVALID_ARG_VALUE, "the handle's address is null"));
                let memory = self.own_memory(memory?)?;
                ensure(memory.as_image()?.shape == shape, CL_INVALID_MEM_OBJECT, "the image has another shape")?;
                let (forbidding, access) = match access {
                    signature::Access::Read => (CL_MEM_WRITE_ONLY, Access::Read),
                    signature::Access::Write => (CL_MEM_READ_ONLY, Access::ReadWrite),
                    signature::Access::ReadWrite => (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, Access::ReadWrite),
                };
                ensure(!memory.flags.has(forbidding), CL_INVALID_ARG_VALUE, "the image's flags forbid this access")?;
                (Bound::Image(Arc::downgrade(&memory.share()), access), None)
            }
            ParamKind::Sampler => {
                check_size(size_of::<cl_sampler>())?;
                sampler_bits = value.cast().read().unwrap_or(Id::<Sampler>::NULL).get()?.bits().to_ne_bytes();
                (Bound::Sampler(u64::from_ne_bytes(sampler_bits)), Some(&sampler_bits[..]))
            }
        };
        self.bind(index, bound, contents.unwrap_or_default());
        Ok(())
    }

    pub fn set_address(&self, index: usize, address: usize) -> ClResult {
        let is_pointer = matches!(self.param(index)?.kind, ParamKind::Global | ParamKind::Constant);
        ensure(is_pointer, CL_INVALID_ARG_VALUE, "the parameter is not a global or constant pointer")?;
        self.bind(index, Bound::Address, &address.to_ne_bytes());
        Ok(())
    }

    #[inline]
    fn bind(&self, index: usize, bound: Bound, contents: &[u8]) {
        let mut settings = lock(&self.settings);
        settings.bound[index] = bound;
        settings.block[self.info().params[index].offset as usize..][..contents.len()].copy_from_slice(contents);
    }

    /// The arguments as they are now, for a launch on the device at this place in the context.
    #[inline]
    pub fn arguments(&self, device: usize) -> ClResult<Arguments> {
        let (settings, info) = (lock(&self.settings), self.info());
        let mut arguments = Arguments::from_block(&settings.block);
        for (index, (param, bound)) in info.params.iter().zip(&settings.bound).enumerate() {
            let unusable = |why| error(CL_INVALID_KERNEL_ARGS, format!("argument {index} of `{}` {why}", info.name));
            match bound {
                Bound::Nothing => return Err(unusable("has not been set")),
                Bound::Value => {}
                Bound::Sampler(bits) => arguments.add_format(*bits),
                Bound::Address if has_svm(self.program.context.cores[device]) => {}
                Bound::Address => return Err(error(CL_INVALID_OPERATION, "the device has no shared virtual memory")),
                Bound::Image(memory, access) => {
                    let memory = memory.upgrade().ok_or_else(|| unusable("has been released"))?;
                    arguments.set_buffer(param, memory.as_image()?.descriptor(&memory, device)?, Access::Read);
                    arguments.add_format(memory.as_image()?.format_bits());
                    arguments.add_indirect_buffer(memory.buffer.clone(), *access);
                }
                Bound::Buffer(buffer, access) => {
                    let buffer = buffer.upgrade().ok_or_else(|| unusable("has been released"))?;
                    arguments.set_buffer(param, buffer, *access);
                }
                Bound::Local(bytes) => {
                    let offset = arguments.reserve_local(*bytes as u64);
                    arguments.set_value(param, &offset.to_ne_bytes());
                }
            }
        }
        Ok(arguments)
    }

    /// The local memory that the arguments set so far ask for.
    pub fn dynamic_local_bytes(&self) -> u64 {
        let bytes = |bound: &Bound| if let Bound::Local(bytes) = bound { *bytes as u64 } else { 0 };
        lock(&self.settings).bound.iter().map(bytes).fold(0, u64::saturating_add)
    }
}

impl Clone for Kernel {
    fn clone(&self) -> Self {
        self.program.kernels.fetch_add(1, Relaxed);
        let settings = Mutex::new(lock(&self.settings).clone());
        Self { program: self.program.clone(), on_devices: self.on_devices.clone(), settings }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernels.fetch_sub(1, Relaxed);
    }
}
