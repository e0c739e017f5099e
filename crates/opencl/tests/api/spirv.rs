//! Programs from SPIR-V.

use std::ptr::{null, null_mut};

use ::spirv::{AddressingModel, Capability, Decoration, ExecutionModel, MAGIC_NUMBER, MemoryModel, Op, StorageClass};
use opencl_sys::*;

use crate::rig::Rig;

/// `kernel void k(global uchar *p) { *p = N; }`, where `N` is specialisation constant 7, and 1 unless it is set.
fn module() -> Vec<u8> {
    let [k, void, byte, pointer, signature, n, p, block] = [1, 2, 3, 4, 5, 6, 7, 8];
    let instructions: [(Op, &[u32]); 17] = [
        (Op::Capability, &[Capability::Addresses as u32]),
        (Op::Capability, &[Capability::Kernel as u32]),
        (Op::Capability, &[Capability::Int8 as u32]),
        (Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]),
        (Op::EntryPoint, &[ExecutionModel::Kernel as u32, k, b'k'.into()]),
        (Op::Decorate, &[n, Decoration::SpecId as u32, 7]),
        (Op::TypeVoid, &[void]),
        (Op::TypeInt, &[byte, 8, 0]),
        (Op::TypePointer, &[pointer, StorageClass::CrossWorkgroup as u32, byte]),
        (Op::TypeFunction, &[signature, void, pointer]),
        (Op::SpecConstant, &[byte, n, 1]),
        (Op::Function, &[void, k, 0, signature]),
        (Op::FunctionParameter, &[pointer, p]),
        (Op::Label, &[block]),
        (Op::Store, &[p, n]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    let encode = |(op, operands): (Op, &[u32])| [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat();
    let header = [MAGIC_NUMBER, 0x0001_0000, 0, block + 1, 0];
    header.into_iter().chain(instructions.into_iter().flat_map(encode)).flat_map(u32::to_le_bytes).collect()
}

#[test]
fn a_constant_is_set_for_the_next_build() {
    let (rig, module) = (Rig::new(), module());
    let create = |bytes: &[u8]| create!(clCreateProgramWithIL(rig.context, bytes.as_ptr().cast(), bytes.len()));
    assert_eq!(create(&module[..module.len() - 1]), Err(CL_INVALID_VALUE));
    let program = create(&module).unwrap();
    let run = || {
        assert_eq!(cl!(clBuildProgram(program, 0, null(), null(), None, null_mut())), 0, "{}", rig.log(program));
        rig.run(program, 1)
    };
    assert_eq!(run(), [1]);
    let set = |id, bytes| cl!(clSetProgramSpecializationConstant(program, id, bytes, [42u8; 2].as_ptr().cast()));
    assert_eq!([set(8, 1), set(7, 2), set(7, 1)], [CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_SUCCESS]);
    assert_eq!((run(), query!(clGetProgramInfo(program, CL_PROGRAM_IL) as u8)), (vec![42], Ok(module.clone())));
}
