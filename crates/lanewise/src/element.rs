//! The types that both the host and a kernel can hold.

use bytemuck::Pod;

/// Plain data, which a buffer may hold and a kernel may take by value.
///
/// Numbers match C's of the same size and sign, `[f32; 4]` matches `float4`, a `half` is a `u16` and a `bool` a `u8`.
/// OpenCL C pads a vector of three to four, and HIP does not. A struct needs `bytemuck`'s `Pod` and C's layout:
///
/// ```
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Particle {
///     mass: f32,
///     id: u32,
/// }
/// impl lanewise::Element for Particle {}
/// ```
///
/// A kernel may write any bits, so a type that forbids some is not an element:
///
/// ```compile_fail,E0277
/// # use lanewise::*;
/// Buffer::<bool>::zeroed(Device::default(), "flags", 8);
/// ```
pub trait Element: Pod + Send + Sync {
    /// The OpenCL C scalar that it is made of, and how many, such as `("float", 2)`. `None` matches any struct.
    const C_TYPE: Option<(&'static str, usize)> = None;
}

macro_rules! numbers {
    ($($number:ty => $name:literal),*) => {
        $(impl Element for $number {
            const C_TYPE: Option<(&'static str, usize)> = Some(($name, 1));
        })*

        /// The first Rust number that matches an OpenCL C scalar.
        pub(crate) fn rust_name(c_name: &str) -> &'static str {
            [$(($name, stringify!($number))),*].iter().find(|(name, _)| *name == c_name).map_or("_", |(_, rust)| rust)
        }
    };
}
numbers! {
    i8 => "char", i16 => "short", i32 => "int", i64 => "long", isize => "long", f32 => "float", f64 => "double",
    u8 => "uchar", u16 => "ushort", u32 => "uint", u64 => "ulong", usize => "ulong"
}

macro_rules! vectors {
    ($($components:literal)*) => {$(
        impl<T: Element> Element for [T; $components] {
            const C_TYPE: Option<(&'static str, usize)> = match T::C_TYPE {
                Some((name, components)) => Some((name, components * $components)),
                None => None,
            };
        }
    )*};
}
vectors!(2 3 4 8 16);

/// The size of an element. A type that no buffer could hold fails the build here.
pub(crate) const fn bytes_of<T: Element>() -> usize {
    const { assert!(size_of::<T>() > 0, "an element must have a size") };
    const { assert!(align_of::<T>() <= runtime::memory::ALIGNMENT, "buffers are aligned to 256 bytes and no more") };
    size_of::<T>()
}
