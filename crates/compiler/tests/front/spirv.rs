//! The SPIR-V reader, on modules that clang's own SPIR-V back end writes.

use std::fs;

use ::spirv::Op;
use artifact::request::{Compile, FailureKind, Language};
use artifact::signature::{Access, ImageShape, ParamKind};
use artifact::spirv::{Spirv, SpirvError};
use artifact::target::CpuTarget;

use crate::measure::{case, check, clang};
use crate::{build, request, text_of};

fn module_request(module: &[u8]) -> Compile {
    Compile { language: Language::Spirv, ..request(module, "") }
}

pub fn through_spirv(source: &str) -> Compile {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), source).unwrap();
    clang(folder.path(), &["--target=spirv64v1.4", "-cl-std=CL3.0", "-O1", "-c", "k.cl", "-o", "k.spv"]);
    module_request(&fs::read(folder.path().join("k.spv")).unwrap())
}

#[test]
fn results_are_those_of_the_source() {
    let cases = [
        case(
            ["int"; 3],
            "x < y ? x >> 3 : (uint)y % 7 ^ ~x",
            "x < y ? (int)x >> 3 : (int)((unsigned)(int)y % 7 ^ ~(int)x)",
            0.0,
        ),
        case(
            ["ulong"; 3],
            "({ for (n = 0; x > 3; n++) x = x / 3 + (y & 1); n; })",
            "({ int n = 0; for (; x > 3; n++) x = (uint64_t)x / 3 + fmodl(y, 2); n; })",
            0.0,
        ),
        case(
            ["long"; 3],
            "({ switch (x) { case 1: case -2: w = y; break; case 3: w = z; break; default: w = 9; } w; })",
            "x == 1 || x == -2 ? y : x == 3 ? z : 9",
            0.0,
        ),
        case(
            ["short"; 3],
            "({ struct { char c; T a[3]; } s = {1, {x, y, z}}; s.a[(ushort)x % 3]; })",
            "(Real[]){x, y, z}[(uint16_t)(int)x % 3]",
            0.0,
        ),
        case(["char"; 3], "add_sat(x, y)", "saturate(t, x + y)", 0.0),
        case(["uchar"; 3], "max((uchar4)(z, x, y, 0), (uchar4)y).y", "fmaxl(x, y)", 0.0),
        case(["float"; 3], "sincos((float2)(y, x), &(float2){}).y", "sinl(x)", 4.0),
        case(["double", "int", "double"], "ldexp(x, y % 99)", "ldexpl(x, fmodl(y, 99))", 0.5),
        case(
            ["double", "double", "int"],
            "isnan(x) + 2 * isless((double2)(x, y), (double2)(y, x)).y",
            "(x != x) - 2 * (y < x)",
            0.0,
        ),
        case(["float", "float", "uchar"], "convert_uchar_sat_rtp(x)", "saturate(t, ceill(x))", 0.0),
        case(
            ["uint"; 3],
            "({ atomic_max((global T *)p, y); atomic_cmpxchg((global T *)p, y, z); *(global T *)p; })",
            "x <= y ? z : x",
            0.0,
        ),
        case(["float"; 3], "({ vstore2((float2)(z, x), 0, (global T *)p); vload4(0, (global T *)p).y; })", "x", 0.0),
    ];
    check(&cases, through_spirv, &[CpuTarget::host().level], 500);
}

const GROUPS: &str = r#"
    typedef struct { int a; double b; } S;
    constant int table[3] = {1, 2, 3};
    global int count;
    global int *global counter = &count;
    kernel __attribute__((reqd_work_group_size(8, 2, 1))) void k(global int *o, local int *l, S s) {
        local int shared[16];
        size_t i = get_local_id(0);
        shared[i] = l[i] = table[*o] + s.a + *counter;
        barrier(CLK_LOCAL_MEM_FENCE);
        o[get_global_id(1)] = work_group_reduce_max(shared[*o]) + sub_group_shuffle(*o, get_sub_group_local_id() ^ 1);
        printf("%f", s.b);
    }"#;

#[test]
fn images_and_samplers_are_parameters() {
    let source = "kernel void k(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
        write_imagef(to, (int2)get_image_width(from), read_imagef(from, sampler, (float2)0.5f));
    }";
    let info = build(&through_spirv(source)).unwrap_or_else(|failure| panic!("{failure}")).info;
    let plane = |access| ParamKind::Image { shape: ImageShape::Plane, access };
    let kinds: Vec<_> = info.kernels[0].params.iter().map(|param| param.kind).collect();
    assert_eq!(kinds, [plane(Access::Read), ParamKind::Sampler, plane(Access::Write)]);
}

#[test]
fn kernels_keep_their_signatures() {
    let info = build(&through_spirv(GROUPS)).unwrap_or_else(|failure| panic!("{failure}")).info;
    let [kernel] = info.kernels.as_slice() else { panic!("{info:?}") };
    let params: Vec<_> = kernel.params.iter().map(|param| (param.kind, param.bytes)).collect();
    assert_eq!(params, [(ParamKind::Global, 8), (ParamKind::Local, 8), (ParamKind::Value, 16)]);
    assert_eq!((kernel.required_group_size, kernel.static_local_bytes), (Some([8, 2, 1]), 64 + 256));
    assert!(kernel.uses_services && info.variables.len() == 2, "{info:?}");
}

#[test]
fn a_damaged_module_builds_or_is_an_error() {
    let (sound, mut random, mut refused) = (through_spirv(GROUPS).source, fastrand::Rng::with_seed(7), 0);
    for _ in 0..std::env::var("LANEWISE_TEST_SAMPLES").map_or(1500, |count| count.parse().unwrap()) {
        let mut module = sound.clone();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..sound.len() / 4) * 4 + random.choice([0, 0, 0, 1, 2, 3]).unwrap();
            module[at] = if random.bool() { random.u8(..) } else { module[at].wrapping_add_signed(random.i8(-2..3)) };
        }
        module.truncate(if random.u8(..) < 16 { random.usize(..sound.len()) } else { sound.len() });
        if let Err(failure) = build(&module_request(&module)) {
            assert_eq!(failure.kind, FailureKind::Program, "{failure}");
            refused += 1;
        }
    }
    assert!(refused > 100);
}

/// `kernel void k(global ulong *o) { *o = flag ? number + number : 0; }`, with constants 7 and 8.
fn specialisable() -> Vec<u8> {
    let [kernel, flag, number, void, boolean, long, pointer, function, zero, sum, chosen, out, label] =
        std::array::from_fn(|i| i as u32 + 1);
    let instructions: &[(Op, &[u32])] = &[
        (Op::MemoryModel, &[2, 2]),
        (Op::EntryPoint, &[6, kernel, b'k'.into()]),
        (Op::Decorate, &[flag, 1, 7]),
        (Op::Decorate, &[number, 1, 8]),
        (Op::TypeVoid, &[void]),
        (Op::TypeBool, &[boolean]),
        (Op::TypeInt, &[long, 64, 0]),
        (Op::TypePointer, &[pointer, 5, long]),
        (Op::TypeFunction, &[function, void, pointer]),
        (Op::ConstantNull, &[long, zero]),
        (Op::SpecConstantFalse, &[boolean, flag]),
        (Op::SpecConstant, &[long, number, 1, 0]),
        (Op::SpecConstantOp, &[long, sum, Op::IAdd as u32, number, number]),
        (Op::SpecConstantOp, &[long, chosen, Op::Select as u32, flag, sum, zero]),
        (Op::Function, &[void, kernel, 0, function]),
        (Op::FunctionParameter, &[pointer, out]),
        (Op::Label, &[label]),
        (Op::Store, &[out, chosen]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    assemble(instructions, label + 1)
}

fn assemble(instructions: &[(Op, &[u32])], bound: u32) -> Vec<u8> {
    let encode = |&(op, operands): &(Op, &[u32])| [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat();
    let words = [::spirv::MAGIC_NUMBER, 1 << 16, 0, bound, 0].into_iter().chain(instructions.iter().flat_map(encode));
    words.flat_map(u32::to_be_bytes).collect()
}

#[test]
fn specialisation_constants_replace_their_defaults() {
    let mut module = Spirv::parse(&specialisable()).unwrap();
    let stores = |module: &Spirv, value| {
        text_of(&build(&module_request(&module.to_bytes())).unwrap()).contains(&format!("store i64 {value},"))
    };
    assert!(stores(&module, 0));
    module.specialise(7, &[1]).unwrap();
    assert!(stores(&module, 2));
    module.specialise(8, &(1_u64 << 40).to_le_bytes()).unwrap();
    assert!(stores(&module, 2_u64 << 40));
    assert_eq!(module.specialise(9, &[1]), Err(SpirvError::NoSuchConstant { id: 9 }));
    assert_eq!(module.specialise(8, &[1]), Err(SpirvError::ConstantSize { id: 8, expected: 8, given: 1 }));
}

#[test]
fn a_built_in_variable_may_be_in_constant_memory() {
    let [kernel, ids, void, long, triple, to_triple, to_long, pointer, function, zero, out, label, first, id] =
        std::array::from_fn(|i| i as u32 + 1);
    let instructions: &[(Op, &[u32])] = &[
        (Op::MemoryModel, &[2, 2]),
        (Op::EntryPoint, &[6, kernel, b'k'.into()]),
        (Op::Decorate, &[ids, ::spirv::Decoration::BuiltIn as u32, ::spirv::BuiltIn::GlobalInvocationId as u32]),
        (Op::TypeVoid, &[void]),
        (Op::TypeInt, &[long, 64, 0]),
        (Op::TypeVector, &[triple, long, 3]),
        (Op::TypePointer, &[to_triple, 0, triple]),
        (Op::TypePointer, &[to_long, 0, long]),
        (Op::TypePointer, &[pointer, 5, long]),
        (Op::TypeFunction, &[function, void, pointer]),
        (Op::ConstantNull, &[long, zero]),
        (Op::Variable, &[to_triple, ids, 0]),
        (Op::Function, &[void, kernel, 0, function]),
        (Op::FunctionParameter, &[pointer, out]),
        (Op::Label, &[label]),
        (Op::AccessChain, &[to_long, first, ids, zero]),
        (Op::Load, &[long, id, first]),
        (Op::Store, &[out, id]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    assert!(text_of(&build(&module_request(&assemble(instructions, id + 1))).unwrap()).contains("__lw_global_id"));
}
