//! Generates, from the public headers, their types and an exported entry point for each call that they declare.
//!
//! An entry point converts its arguments and calls the plain function of the same name in `api`, so a call that is
//! declared but not written, or written with other parameters, fails the build.

use std::collections::HashSet;
use std::error::Error;
use std::path::PathBuf;

use bindgen::EnumVariation;
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ForeignItem, Item, ReturnType, Signature};

const INCLUDE: &str = "../../include";
const STATUS_TYPES: [&str; 2] = ["hipError_t", "hiprtcResult"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={INCLUDE}");
    let bindings = bindgen::builder()
        .header_contents("all.h", "#include <hip/hip_runtime_api.h>\n#include <hip/hiprtc.h>\n")
        .clang_args(["-I", INCLUDE])
        .allowlist_item("(__)?hip.*|HIP.*")
        .default_enum_style(EnumVariation::NewType { is_bitfield: false, is_global: true })
        .prepend_enum_name(false)
        .derive_default(true)
        .layout_tests(false)
        .generate_comments(false)
        .formatter(bindgen::Formatter::None)
        .generate()?;
    let per_thread = std::fs::read_to_string(format!("{INCLUDE}/hip/detail/per_thread.h"))?;
    let twins: HashSet<&str> = per_thread.split_whitespace().collect();

    let (mut types, mut calls, mut entries, mut statuses) = (String::new(), String::new(), String::new(), Vec::new());
    for item in syn::parse_file(&bindings.to_string())?.items {
        if let Item::ForeignMod(block) = item {
            for item in block.items {
                if let ForeignItem::Fn(function) = item
                    && matches!(&function.sig.output, ReturnType::Type(_, ty) if is_status(ty))
                {
                    calls += &call(&function.sig);
                    entries += &entry_points(&function.sig, &twins);
                }
            }
            continue;
        }
        if let Item::Const(constant) = &item
            && is_status(&constant.ty)
        {
            statuses.push(constant.clone());
        }
        types += &format!("{}\n", item.to_token_stream());
    }
    for name in STATUS_TYPES {
        let names = statuses.iter().filter(|it| it.ty.to_token_stream().to_string() == name).map(|it| &it.ident);
        let rows: String = names.map(|name| format!("({name}, c\"{name}\"),")).collect();
        types += &format!("impl {name} {{ pub const NAMES: &[(Self, &std::ffi::CStr)] = &[{rows}]; }}\n");
    }

    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("types.rs"), types)?;
    std::fs::write(out.join("calls.rs"), calls)?;
    Ok(std::fs::write(out.join("entries.rs"), entries)?)
}

fn is_status(ty: &syn::Type) -> bool {
    STATUS_TYPES.contains(&ty.to_token_stream().to_string().as_str())
}

fn arguments(signature: &Signature) -> Vec<&syn::Pat> {
    signature.inputs.iter().filter_map(|it| if let FnArg::Typed(it) = it { Some(&*it.pat) } else { None }).collect()
}

/// The call with C's parameters, which it converts.
fn call(signature: &Signature) -> String {
    let (Signature { ident: name, inputs, output, .. }, arguments) = (signature, arguments(signature));
    let ReturnType::Type(_, status) = output else { unreachable!("it returns a status") };
    let code = quote! {
        #[inline]
        pub unsafe fn #name(#inputs) -> Result<(), #status> {
            Ok(unsafe { api::#name(#(FromC::<_, Hip>::from_c(#arguments)?),*) }?)
        }
    };
    format!("{code}\n")
}

/// The call's entry point, and its twin for the per-thread default stream if it has one.
fn entry_points(signature: &Signature, twins: &HashSet<&str>) -> String {
    let Signature { ident: name, inputs, output, .. } = signature;
    let arguments = arguments(signature);
    let mut code = quote! {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn #name(#inputs) #output {
            enter(stringify!(#name), || unsafe { calls::#name(#(#arguments),*) })
        }
    };
    let twin = format_ident!("{name}_spt");
    if twins.contains(twin.to_string().as_str()) {
        code.extend(quote! {
            #[unsafe(no_mangle)]
            unsafe extern "C" fn #twin(#inputs) #output {
                streams::stream::with_own_default(|| unsafe { #name(#(#arguments),*) })
            }
        });
    }
    format!("{code}\n")
}
