//! Generates, from the libraries' headers, their types and an entry point for each call, in CUDA's spelling and in HIP's.
//! A call that is declared but not written fails the build.

mod targets;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, ForeignItem, Item, ReturnType, Signature};

/// What the headers need of the runtime's.
const PRELUDE: &str = "
    #include <stddef.h>
    typedef void *cudaStream_t;
    typedef unsigned cudaDataType;
    typedef struct { float x, y; } cuComplex;
    typedef struct { double x, y; } cuDoubleComplex;
";
const STOOD_IN_FOR: [&str; 4] = ["cuComplex.h", "cuda_runtime.h", "cuda_runtime_api.h", "library_types.h"];
const HEADERS: [&str; 5] = ["cublasLt", "cufft", "curand", "cusolverDn", "cusparse"];
/// Calls that are ours on a GPU too.
const NEVER_FORWARDED: [&str; 5] =
    ["cublasSetVector", "cublasGetVector", "cublasSetMatrix", "cublasGetMatrix", "curandCreateGeneratorHost"];

const HANDLES: [&str; 6] = [
    "cublasHandle_t",
    "cublasLtHandle_t",
    "cufftHandle",
    "curandGenerator_t",
    "cusolverDnHandle_t",
    "cusparseHandle_t",
];

fn main() -> Result<(), Box<dyn Error>> {
    for path in ["include", "src/rand/generate.cpp", "../../include/lanewise/random.h"] {
        println!("cargo::rerun-if-changed={path}");
    }
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,liblanewise_libraries.so,-rpath,$ORIGIN,-z,nodelete");
    let mut generators = cc::Build::new();
    generators.cpp(true).cpp_link_stdlib(None).std("c++17").flag("-fno-exceptions").flag("-fno-math-errno");
    generators.include("../../include").file("src/rand/generate.cpp").compile("generate");

    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    depend_on_runtime(&out)?;
    STOOD_IN_FOR
        .iter()
        .try_for_each(|name| fs::write(out.join(name), format!("#ifndef SEEN\n#define SEEN{PRELUDE}#endif")))?;
    let bindings = bindgen::builder()
        .header_contents("all.h", &HEADERS.map(|it| format!("#include <{it}.h>\n")).concat())
        .clang_args(["-I", "include", "-I", &out.to_string_lossy()])
        .allowlist_item("cu[a-z].*|CU.*|csrilu02.*")
        .prepend_enum_name(false)
        .layout_tests(false)
        .generate_comments(false)
        .formatter(bindgen::Formatter::None)
        .generate()?;
    let (mut types, mut entries, mut statuses) = (String::new(), String::new(), String::new());
    for item in syn::parse_file(&bindings.to_string())?.items {
        match item {
            Item::ForeignMod(block) => block.items.iter().for_each(|item| {
                if let ForeignItem::Fn(function) = item {
                    entries += &entry_points(&function.sig);
                }
            }),
            item => {
                if let Item::Const(syn::ItemConst { ident, .. }) = &item
                    && ident.to_string().contains("_STATUS_")
                {
                    let in_hip = ident.to_string().replacen("CU", "HIP", 1);
                    statuses += &format!("({ident}, c\"{ident}\"), ({ident}, c\"{in_hip}\"),");
                }
                types += &format!("{}\n", item.to_token_stream());
            }
        }
    }
    types += &format!("pub const STATUS_NAMES: &[(u32, &std::ffi::CStr)] = &[{statuses}];");
    fs::write(out.join("types.rs"), types)?;
    Ok(fs::write(out.join("entries.rs"), entries)?)
}

/// Programs that name only a library to the linker reach the runtime's calls through it. Cargo cannot link to another
/// crate's shared object, so an empty one of that name stands in.
fn depend_on_runtime(out: &Path) -> Result<(), Box<dyn Error>> {
    let stand_in = out.join("stand-in.so");
    let mut link = cc::Build::new().get_compiler().to_command();
    link.args(["-shared", "-Wl,-soname,liblanewise.so", "-xc", "/dev/null", "-o"]).arg(&stand_in);
    link.status()?.success().then_some(()).ok_or("the C compiler failed")?;
    for argument in ["-Wl,--no-as-needed", &stand_in.to_string_lossy()] {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
    Ok(())
}

/// The call's `Effect`, by its name and the type of its first parameter.
fn effect(call: &str, first_type: &str) -> &'static str {
    let has = |words: &[&str]| words.iter().any(|word| call.contains(word));
    let takes_handle = HANDLES.contains(&first_type);
    if has(&["Destroy", "destroy"]) && (takes_handle || has(&["Info", "SpSV"])) {
        "Release"
    } else if takes_handle && !has(&["Set", "Get", "Plan"]) {
        "Work"
    } else {
        "Setting"
    }
}

fn entry_points(Signature { ident: name, inputs, output, .. }: &Signature) -> String {
    let call = name.to_string();
    let Some((library, target)) = targets::of(&call).filter(|_| !call.ends_with("_v2")) else { return String::new() };
    let typed = inputs.iter().filter_map(|it| if let FnArg::Typed(it) = it { Some(it) } else { None });
    let (arguments, types): (Vec<_>, Vec<_>) = typed.map(|it| (&it.pat, &it.ty)).unzip();
    let (first, in_hip) = (arguments[0], format_ident!("{}", call.replacen("cu", "hip", 1)));
    let export = |name, body| quote! { #[unsafe(no_mangle)] unsafe extern "C" fn #name(#inputs) #output { #body } };

    if matches!(output, ReturnType::Type(_, it) if matches!(**it, syn::Type::Ptr(_))) {
        let naming = |name: syn::Ident| {
            let prefix = name.to_string().split("Get").next().unwrap_or_default().to_uppercase();
            export(name, quote! { status_name(#prefix, #first) })
        };
        return format!("{}\n{}\n", naming(name.clone()), naming(in_hip));
    }

    let target: syn::Expr = syn::parse_str(&target).expect("the table holds paths");
    let library = format_ident!("{}", library.to_uppercase());
    let stream = types.iter().position(|it| it.to_token_stream().to_string() == "cudaStream_t").map(|at| arguments[at]);
    let on_gpu = match stream {
        _ if NEVER_FORWARDED.iter().any(|it| call.starts_with(it)) => None,
        Some(stream) if call.ends_with("SetStream") => Some(quote! { vendor::set_stream(key, #stream as usize) }),
        None if call.ends_with("GetStream") => Some(quote! { unsafe { vendor::get_stream(key, stream.cast()) } }),
        _ => {
            let (given, hidden) =
                stream.map(|it| (quote! { Some(#it as usize) }, quote! { let #it = _vendors_stream as _; })).unzip();
            let given = given.unwrap_or(quote! { None });
            let effect = format_ident!("{}", effect(&call, &types[0].to_token_stream().to_string()));
            Some(quote! {
                vendor::forward(key, capi::routine::Effect::#effect, #given, &mut |address, _vendors_stream| unsafe {
                    #hidden
                    transmute::<usize, unsafe extern "C" fn(#(#types),*) -> u32>(address)(#(#arguments),*)
                })
            })
        }
    };
    let forwarding = on_gpu.map(|on_gpu| {
        quote! {
            let key = (&#library, #first as usize);
            if vendor::is_wanted(key) { return #on_gpu; }
        }
    });
    let body = quote! {
        enter(&#library, #call, || {
            #forwarding
            unsafe { #target(#(FromC::<_, Libraries>::from_c(#arguments)?),*) }.map(|()| 0)
        })
    };
    let again = quote! { unsafe { #name(#(#arguments),*) } };
    let start =
        ["Create", "Plan", "Estimate"].iter().any(|it| call.contains(it)).then(|| quote! { host::start_as_hip(); });
    let twin = quote! { #start #again };
    let seconds = [(name, again), (&in_hip, twin.clone())].into_iter().filter(|_| library == "CUBLAS");
    let seconds: Vec<_> = seconds.map(|(name, body)| export(format_ident!("{name}_v2"), body)).collect();
    let (own, in_hip) = (export(name.clone(), body), export(in_hip, twin));
    format!("{}\n", quote! { #own #in_hip #(#seconds)* })
}
