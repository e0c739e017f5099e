//! The types that matrices hold, and those among them that arithmetic is done in.

use std::ops::Neg;

use half::{bf16, f16};
use num_complex::Complex;
use num_traits::NumAssign;

pub type C32 = Complex<f32>;
pub type C64 = Complex<f64>;

pub trait Element: Copy + Default + Send + Sync + 'static {
    fn widen(self) -> C64;

    /// Rounds to nearest. An integer saturates, and a real type drops the imaginary part.
    fn narrow(wide: C64) -> Self;

    fn conjugate(self) -> Self {
        self
    }

    fn cast<T: Element>(self) -> T {
        T::narrow(self.widen())
    }
}

macro_rules! elements {
    ($($type:ty: $widen:expr, $narrow:expr $(, $conjugate:ident)?;)*) => {$(
        impl Element for $type {
            #[inline]
            fn widen(self) -> C64 {
                let widen: fn(Self) -> C64 = $widen;
                widen(self)
            }

            #[inline]
            fn narrow(wide: C64) -> Self {
                let narrow: fn(C64) -> Self = $narrow;
                narrow(wide)
            }
            $(
                #[inline]
                fn conjugate(self) -> Self {
                    self.$conjugate()
                }
            )?
        }
    )*};
}

elements! {
    f16: |it| f64::from(it.to_f32()).into(), |it| f16::from_f32(it.re as f32);
    bf16: |it| f64::from(it.to_f32()).into(), |it| bf16::from_f32(it.re as f32);
    i8: |it| f64::from(it).into(), |it| it.re.round_ties_even() as i8;
    i32: |it| f64::from(it).into(), |it| it.re.round_ties_even() as i32;
    i64: |it| (it as f64).into(), |it| it.re as i64;
    usize: |it| (it as f64).into(), |it| it.re as usize;
    f32: |it| f64::from(it).into(), |it| it.re as f32;
    f64: |it| it.into(), |it| it.re;
    C32: |it| C64::new(it.re.into(), it.im.into()), |it| C32::new(it.re as f32, it.im as f32), conj;
    C64: |it| it, |it| it, conj;
}

pub trait Number: Element + NumAssign + Neg<Output = Self> {
    type Real: Number + PartialOrd;

    /// The measure by which BLAS sums and compares: the magnitudes of the two parts, added.
    fn magnitude(self) -> f64 {
        self.widen().l1_norm()
    }
}

impl Number for f32 {
    type Real = f32;
}

impl Number for f64 {
    type Real = f64;
}

impl Number for C32 {
    type Real = f32;
}

impl Number for C64 {
    type Real = f64;
}
