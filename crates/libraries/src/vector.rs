//! The processor's widest vectors that multiply and add, for the real matrix products.

use std::any::Any;
use std::arch::x86_64::*;

use crate::matrix::Matrix;
use crate::number::Number;

/// The columns of a patch: the part of the result that is summed in registers.
pub const STRIP: usize = 6;
pub const WIDEST_BYTES: usize = size_of::<__m512>();

/// `c = alpha a b + beta c`, where the shapes agree and none is empty.
pub type Product<T> = fn(T, Matrix<T>, Matrix<T>, T, Matrix<T>);

pub trait Method {
    /// A patch is `TALL` vectors high.
    fn product<V: Vector, const TALL: usize>() -> Product<V::Lane>;
}

/// A method's product for this processor's widest vectors of `T`, if it has any.
pub fn for_widest<M: Method, T: Number>() -> Option<Product<T>> {
    let products: [&dyn Any; 2] = if is_x86_feature_detected!("avx512f") {
        [&M::product::<__m512, 4>(), &M::product::<__m512d, 4>()]
    } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        [&M::product::<__m256, 2>(), &M::product::<__m256d, 2>()]
    } else {
        return None;
    };
    products.into_iter().find_map(|it| it.downcast_ref().copied())
}

/// Sets a patch to `alpha sums + beta patch`, and does not read it if `beta` is zero.
///
/// # Safety
/// Each place starts a column of so many vectors, which no other task has.
#[inline(always)]
pub unsafe fn store_patch<V: Vector, const TALL: usize>(
    places: &[*mut V::Lane],
    sums: &[[V; TALL]],
    [alpha, beta]: [V::Lane; 2],
) {
    let (zero, clears) = (V::splat(num_traits::zero()), beta == num_traits::zero());
    for (place, sums) in places.iter().zip(sums) {
        for (part, sum) in sums.iter().enumerate() {
            let place = place.cast::<V>().wrapping_add(part);
            // SAFETY: the caller's promise.
            unsafe {
                let kept = if clears { zero } else { place.read_unaligned().mul_add(V::splat(beta), zero) };
                place.write_unaligned(sum.mul_add(V::splat(alpha), kept));
            }
        }
    }
}

/// A register of numbers. Only [`for_widest`] names these types, and only those that the processor has.
pub trait Vector: Copy {
    type Lane: Number;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();

    fn splat(lane: Self::Lane) -> Self;

    fn mul_add(self, factor: Self, term: Self) -> Self;

    /// Runs `code`, compiled with this type's instructions.
    fn enabled(code: impl FnOnce());
}

macro_rules! vectors {
    ($($vector:ty: $lane:ty, $features:literal, $splat:ident, $mul_add:ident;)*) => {$(
        impl Vector for $vector {
            type Lane = $lane;

            #[inline(always)]
            fn splat(lane: $lane) -> Self {
                // SAFETY: the processor has this type's instructions.
                unsafe { $splat(lane) }
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, term: Self) -> Self {
                // SAFETY: likewise.
                unsafe { $mul_add(self, factor, term) }
            }

            fn enabled(code: impl FnOnce()) {
                #[target_feature(enable = $features)]
                fn run(code: impl FnOnce()) {
                    code();
                }
                // SAFETY: likewise.
                unsafe { run(code) }
            }
        }
    )*};
}

vectors! {
    __m256: f32, "avx2,fma", _mm256_set1_ps, _mm256_fmadd_ps;
    __m256d: f64, "avx2,fma", _mm256_set1_pd, _mm256_fmadd_pd;
    __m512: f32, "avx512f", _mm512_set1_ps, _mm512_fmadd_ps;
    __m512d: f64, "avx512f", _mm512_set1_pd, _mm512_fmadd_pd;
}
