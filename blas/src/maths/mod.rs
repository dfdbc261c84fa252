//! Functions of every element of an array.
//!
//! Each is written once, for one element and without branches, and the compiler spreads it over
//! lanes. So an element's result depends on neither its place nor the instruction set. Single
//! precision is computed in double precision with shorter series, and rounded once.

mod circular;
mod error_functions;
mod exponential;
mod series;

use std::ptr::copy_nonoverlapping;

use crate::{instructions::InstructionSet, lanes::Real};

/// The precision of a function's argument and result.
pub trait Precision: Real + Into<f64> {
    const IS_DOUBLE: bool = size_of::<Self>() == size_of::<f64>();
    fn rounded(value: f64) -> Self;
}

impl Precision for f32 {
    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Precision for f64 {
    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }
}

pub trait Function {
    /// The function, which need not be right for a `DISTANT` argument.
    fn of<T: Precision>(x: f64) -> f64;
    /// The slow form that takes arguments beyond [`circular::NEAR`], if they need one.
    const DISTANT: Option<fn(f64) -> f64> = None;
}

macro_rules! functions {
    ($($name:ident: $of:expr $(, distant $distant:path)?;)*) => {$(
        pub struct $name;
        impl Function for $name {
            #[inline(always)]
            fn of<T: Precision>(x: f64) -> f64 {
                $of(x)
            }
            $(const DISTANT: Option<fn(f64) -> f64> = Some($distant);)?
        }
    )*};
}

functions! {
    Acos: circular::acos::<T>;
    Asin: circular::asin::<T>;
    Atan: circular::atan::<T>;
    Cos: circular::cos::<T>, distant libm::cos;
    Erf: error_functions::erf::<T>;
    Erfc: error_functions::erfc::<T>;
    ErfInv: error_functions::erf_inv::<T>;
    Exp: exponential::exp::<T>;
    Ln: exponential::ln::<T>;
    Log10: exponential::log10::<T>;
    Log2: exponential::log2::<T>;
    Sin: circular::sin::<T>, distant libm::sin;
    Sqrt: f64::sqrt;
    Tan: circular::tan::<T>, distant libm::tan;
    Tanh: exponential::tanh::<T>;
    Trunc: f64::trunc;
}

/// Applies the function to `length` elements. `to` is either `from` or apart from it.
pub unsafe fn apply<F: Function, T: Precision>(
    set: InstructionSet,
    length: usize,
    from: *const T,
    to: *mut T,
) {
    // Arguments are copied out a block at a time, since a loop whose output may be its input would
    // not be vectorised.
    const BLOCK: usize = 256;
    set.run(
        #[inline(always)]
        || {
            let mut block = [T::ZERO; BLOCK];
            for first in (0..length).step_by(BLOCK) {
                let arguments = &mut block[..BLOCK.min(length - first)];
                // SAFETY: the caller vouches for both arrays, and `from` is not read again here.
                let results = unsafe {
                    copy_nonoverlapping(from.add(first), arguments.as_mut_ptr(), arguments.len());
                    std::slice::from_raw_parts_mut(to.add(first), arguments.len())
                };
                apply_to_block::<F, T>(arguments, results);
            }
        },
    );
}

#[inline(always)]
fn apply_to_block<F: Function, T: Precision>(arguments: &[T], results: &mut [T]) {
    let is_distant = |x: T| x.into().abs() > circular::NEAR;
    let mut has_distant = false;
    for (result, &x) in results.iter_mut().zip(arguments) {
        *result = T::rounded(F::of::<T>(x.into()));
        has_distant |= is_distant(x);
    }
    if let Some(slow) = F::DISTANT
        && has_distant
    {
        for (result, &x) in results.iter_mut().zip(arguments).filter(|(_, x)| is_distant(**x)) {
            *result = T::rounded(slow(x.into()));
        }
    }
}

/// Adding this leaves the nearest integer in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// A choice between two values that are both computed, which needs no branch.
#[inline(always)]
fn choose(condition: bool, if_so: f64, if_not: f64) -> f64 {
    std::hint::select_unpredictable(condition, if_so, if_not)
}

/// The smaller of the two, or NaN if `x` is NaN.
#[inline(always)]
fn at_most(x: f64, limit: f64) -> f64 {
    choose(x > limit, limit, x)
}
