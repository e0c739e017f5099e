//! Makes CUDA's headers, and from them its types and an exported entry point for each call that they declare.
//!
//! An entry point goes to the function of its name in `api` if there is one, and otherwise to HIP's call of the same
//! meaning. Its arguments pass as they are, so the build fails unless the two agree in number and in size.

mod headers;
mod spelling;

use std::collections::HashSet;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use bindgen::EnumVariation;
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ForeignItem, Item, ReturnType, Signature};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHARED: &str = "../../include";
const STATUS_TYPES: [&str; 3] = ["cudaError", "CUresult", "nvrtcResult"];
const ALL_CALLS: &str =
    "#include <cuda.h>\n#include <cuda_profiler_api.h>\n#include <cuda_runtime_api.h>\n#include <nvrtc.h>\n";

fn main() -> Result<()> {
    [SHARED, "include", "src/api"].iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let include = out.join("include");
    let names = headers::write_all(Path::new(SHARED), &include)?;
    let rows: String =
        names.iter().map(|name| format!("({name:?}, include_str!({:?})),", include.join(name))).collect();
    fs::write(out.join("headers.rs"), format!("&[{rows}]"))?;

    let bindings = bindgen::builder()
        .header_contents("all.h", ALL_CALLS)
        .clang_args(["-I", SHARED, "-I", &include.to_string_lossy()])
        .allowlist_item("(__)?cuda.*|cu[A-Z].*|CU.*|nvrtc.*")
        .default_enum_style(EnumVariation::NewType { is_bitfield: false, is_global: true })
        .prepend_enum_name(false)
        .derive_default(true)
        .layout_tests(false)
        .generate_comments(false)
        .formatter(bindgen::Formatter::None)
        .generate()?;
    let api =
        fs::read_dir("src/api")?.map(|file| fs::read_to_string(file?.path())).collect::<std::io::Result<String>>()?;
    let per_thread = fs::read_to_string(include.join("cuda_detail/per_thread.h"))?;
    let twins: HashSet<&str> = per_thread.split_whitespace().collect();

    let (mut types, mut entries, mut constants) = (String::new(), String::new(), Vec::new());
    for item in syn::parse_file(&bindings.to_string())?.items {
        match item {
            Item::ForeignMod(block) => block.items.iter().for_each(|item| {
                if let ForeignItem::Fn(function) = item {
                    entries += &entry_points(&function.sig, &api, &twins);
                }
            }),
            item => {
                if let Item::Const(constant) = &item {
                    constants.push((constant.ty.to_token_stream().to_string(), constant.ident.to_string()));
                }
                types += &format!("{}\n", item.to_token_stream());
            }
        }
    }
    let named = |ty: &'static str| constants.iter().filter(move |(own, _)| own == ty).map(|(_, name)| name);
    for ty in STATUS_TYPES {
        let rows: String = named(ty).map(|name| format!("({name}, c\"{name}\"),")).collect();
        types += &format!("impl {ty} {{ pub const NAMES: &[(Self, &std::ffi::CStr)] = &[{rows}]; }}\n");
    }
    let attribute = |name: &String| format!("({name}, hip::sys::{}),", spelling::hips_attribute(name));
    let rows: String = named("cudaDeviceAttr").map(attribute).collect();
    types += &format!("pub const ATTRIBUTES: &[(cudaDeviceAttr, hip::sys::hipDeviceAttribute_t)] = &[{rows}];\n");
    fs::write(out.join("types.rs"), types)?;
    Ok(fs::write(out.join("entries.rs"), entries)?)
}

/// The call's entry point, and each other name that it has.
fn entry_points(signature: &Signature, api: &str, twins: &HashSet<&str>) -> String {
    let Signature { ident: name, inputs, output, .. } = signature;
    let ReturnType::Type(_, status) = output else { return String::new() };
    if !STATUS_TYPES.iter().any(|ty| status.to_token_stream().to_string().starts_with(ty)) {
        return String::new();
    }
    let arguments: Vec<_> =
        inputs.iter().filter_map(|input| if let FnArg::Typed(it) = input { Some(&it.pat) } else { None }).collect();
    let call = if api.contains(&format!("fn {name}(")) {
        quote! { api::#name(#(FromC::<_, Hip>::from_c(#arguments)?),*) }
    } else {
        let hips = format_ident!("{}", spelling::hips_call(&name.to_string()));
        quote! { hip::calls::#hips(#(transmute(#arguments)),*) }
    };
    let export = |name: &str, body| {
        let name = format_ident!("{name}");
        format!("{}\n", quote! { #[unsafe(no_mangle)] unsafe extern "C" fn #name(#inputs) #output { #body } })
    };
    let again = quote! { unsafe { #name(#(#arguments),*) } };
    let (own, twin) = (name.to_string(), format!("{name}_spt"));
    let mut code = export(&own, quote! { guard(#own, || unsafe { #call }) });
    if twins.contains(twin.as_str()) {
        code += &export(&twin, quote! { streams::stream::with_own_default(|| #again) });
    }
    if spelling::SECOND_VERSIONS.split_whitespace().any(|it| it == own) {
        code += &export(&format!("{own}_v2"), again);
    }
    code
}
