//! A kernel's parameters. Sizes come from their types; names, qualifiers and what is an image or a sampler come from
//! OpenCL's `kernel_arg_*` metadata, where the kernel has it.

use artifact::signature::{Access, ImageShape, Param, ParamKind};
use llvm::{Function, Layout, Place, Type};

use super::{CONSTANT, LOCAL};

/// Each is looked up in each launch.
const MOST_ADDRESS_FIELDS: usize = 32;
/// The sizes of the structures in which they are looked for.
const SEARCHED_BYTES: std::ops::RangeInclusive<u64> = 8..=4096;

/// The type of a parameter that is passed by value as a copy in memory.
pub fn copied_type(kernel: Function, index: u32) -> Option<Type> {
    ["byval", "byref"].into_iter().find_map(|name| kernel.attribute_type(Place::Param(index), name))
}

pub fn describe(layout: Layout, kernel: Function) -> Vec<Param> {
    let mut end = 0_u32;
    let describe = |index: u32| {
        let text = |kind| {
            let list = kernel.metadata(kind).filter(|list| index < list.operand_count());
            list.and_then(|list| list.operand(index).as_metadata_string()).unwrap_or_default()
        };
        let (place, own_type) = (Place::Param(index), kernel.param(index).ty());
        let copied = copied_type(kernel, index);
        let ty = copied.unwrap_or(own_type);
        // On any other pointer, `align` is about what it points to.
        let stated_alignment = copied.and(kernel.attribute_number(place, "align"));
        let offset = end.checked_next_multiple_of(stated_alignment.map_or(layout.alignment(ty), |bytes| bytes as u32));
        let (offset, bytes) = (offset.unwrap_or(u32::MAX), layout.size(ty).try_into().unwrap_or(u32::MAX));
        end = offset.saturating_add(bytes);

        let kind = opaque_kind(&text("kernel_arg_base_type"), &text("kernel_arg_access_qual"));
        let kind = kind.unwrap_or(match own_type.address_space().filter(|_| copied.is_none()) {
            None => ParamKind::Value,
            Some(CONSTANT) => ParamKind::Constant,
            Some(LOCAL) => ParamKind::Local,
            Some(_) => ParamKind::Global,
        });
        let qualifiers = text("kernel_arg_type_qual");
        Param {
            kind,
            offset,
            bytes,
            name: text("kernel_arg_name"),
            type_name: text("kernel_arg_type"),
            base_type_name: text("kernel_arg_base_type"),
            is_integer: kind == ParamKind::Value && own_type.int_bits().is_some_and(|bits| bits <= 64),
            is_const: qualifiers.contains("const"),
            is_restrict: qualifiers.contains("restrict"),
            is_volatile: qualifiers.contains("volatile"),
        }
    };
    (0..kernel.params().len() as u32).map(describe).collect()
}

/// Those of [`KernelInfo::addresses`](artifact::signature::KernelInfo::addresses).
pub fn addresses(layout: Layout, kernel: Function, params: &[Param]) -> Vec<u32> {
    let mut offsets: Vec<u32> = params.iter().filter(|it| it.is_address()).map(|it| it.offset).collect();
    if offsets.len() < 2 {
        let structures = (0..).zip(params).filter_map(|(index, it)| Some((copied_type(kernel, index)?, it.offset)));
        offsets.extend(structures.flat_map(|(ty, start)| pointers_in(layout, ty, start)).take(MOST_ADDRESS_FIELDS));
    }
    offsets
}

fn pointers_in(layout: Layout, ty: Type, start: u32) -> Vec<u32> {
    let members = 0..ty.member_count().filter(|_| SEARCHED_BYTES.contains(&layout.size(ty))).unwrap_or(0) as u32;
    let inner = |member| pointers_in(layout, ty.member(member), start.saturating_add(layout.offset(ty, member) as u32));
    if ty.is_pointer() { vec![start] } else { members.flat_map(inner).collect() }
}

fn opaque_kind(type_name: &str, access: &str) -> Option<ParamKind> {
    let shape = match type_name {
        "sampler_t" => return Some(ParamKind::Sampler),
        "image1d_t" => ImageShape::Line,
        "image1d_buffer_t" => ImageShape::LineBuffer,
        "image1d_array_t" => ImageShape::LineArray,
        "image2d_t" | "image2d_depth_t" => ImageShape::Plane,
        "image2d_array_t" | "image2d_array_depth_t" => ImageShape::PlaneArray,
        "image3d_t" => ImageShape::Volume,
        _ => return None,
    };
    let access = match access {
        "write_only" => Access::Write,
        "read_write" => Access::ReadWrite,
        _ => Access::Read,
    };
    Some(ParamKind::Image { shape, access })
}
