//! The C library's real functions whose results IEEE 754 leaves open.
//!
//! glibc's results change with its version. PyTorch calls them for the elements that do not fill a
//! vector and to draw random numbers, and NumPy and Python call them for much else.
//!
//! Most come from `pxfm`, which rounds to the nearest number, so that `10 ** -5 == 1e-5` stays
//! true. The error and gamma functions come from `libm`, and are about as accurate as glibc's, except
//! that `lgamma` of a negative number has only a small absolute error where it is near zero.

use std::{ffi::c_int, hint::black_box};

/// C's flags of errors, from which NumPy raises its warnings.
pub const INVALID: c_int = 1;
pub const POLE: c_int = 4;
pub const OVERFLOW: c_int = 8;

#[link(name = "m")]
unsafe extern "C" {
    safe fn feraiseexcept(flags: c_int) -> c_int;
    static mut signgam: c_int;
}

/// Reports an error as C does, which a function in Rust need not.
#[inline(always)]
fn reported<T: Copy + Into<f64>, const N: usize>(inputs: [T; N], result: T) -> T {
    if !result.into().is_finite() {
        report(&inputs.map(T::into), result.into());
    }
    result
}

#[cold]
fn report(inputs: &[f64], result: f64) {
    let (flag, code) = if result.is_nan() && !inputs.iter().any(|x| x.is_nan()) {
        (INVALID, libc::EDOM)
    } else if !inputs.iter().all(|x| x.is_finite()) {
        return;
    } else if [0.0, 1.0].contains(&inputs[0].abs()) {
        (POLE, libc::ERANGE)
    } else {
        (OVERFLOW, libc::ERANGE)
    };
    feraiseexcept(flag);
    // SAFETY: the location is this thread's.
    unsafe { *libc::__errno_location() = code };
}

macro_rules! functions {
    ($source:ident $inputs:tt: $($double:ident = $of_double:ident, $single:ident = $of_single:ident;)*) => {$(
        functions!(@one $double = $source::$of_double, f64, $inputs);
        functions!(@one $single = $source::$of_single, f32, $inputs);
    )*};
    (@one $name:ident = $function:path, $real:ty, ($($input:ident),*)) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($input: $real),*) -> $real {
            reported([$($input),*], $function($($input),*))
        }
    };
}

functions! { pxfm(x):
    acos = f_acos, acosf = f_acosf;
    acosh = f_acosh, acoshf = f_acoshf;
    asin = f_asin, asinf = f_asinf;
    asinh = f_asinh, asinhf = f_asinhf;
    atan = f_atan, atanf = f_atanf;
    atanh = f_atanh, atanhf = f_atanhf;
    cbrt = f_cbrt, cbrtf = f_cbrtf;
    cos = f_cos, cosf = f_cosf;
    cosh = f_cosh, coshf = f_coshf;
    exp = f_exp, expf = f_expf;
    exp10 = f_exp10, exp10f = f_exp10f;
    exp2 = f_exp2, exp2f = f_exp2f;
    expm1 = f_expm1, expm1f = f_expm1f;
    log = f_log, logf = f_logf;
    log10 = f_log10, log10f = f_log10f;
    log1p = f_log1p, log1pf = f_log1pf;
    log2 = f_log2, log2f = f_log2f;
    sin = f_sin, sinf = f_sinf;
    sinh = f_sinh, sinhf = f_sinhf;
    tan = f_tan, tanf = f_tanf;
    tanh = f_tanh, tanhf = f_tanhf;
}
functions! { pxfm(x, y):
    atan2 = f_atan2, atan2f = f_atan2f;
    pow = f_pow, powf = f_powf;
}
functions! { libm(x):
    erf = erf, erff = erff;
    erfc = erfc, erfcf = erfcf;
    tgamma = tgamma, tgammaf = tgammaf;
}

functions!(@one hypot = pxfm::f_hypot, f64, (x, y));
functions!(@one hypotf = hypot_by_widening, f32, (x, y));

/// `pxfm::f_hypotf` gives NaN for an infinity beside a NaN, where C gives infinity.
fn hypot_by_widening(x: f32, y: f32) -> f32 {
    pxfm::f_hypot(x.into(), y.into()) as f32
}

macro_rules! with_two_results {
    ($real:ty, $sincos:ident = ($sin:ident, $cos:ident), $lgamma:ident, $lgamma_r:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $sincos(x: $real, sine: *mut $real, cosine: *mut $real) {
            // Were the compiler to see a sine and a cosine of one angle, it might call this again.
            // SAFETY: C's contract is that both can be written.
            unsafe { (*sine, *cosine) = ($sin(x), $cos(black_box(x))) };
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $lgamma_r(x: $real, sign: *mut c_int) -> $real {
            let result;
            // SAFETY: C's contract is that it can be written.
            unsafe { (result, *sign) = libm::$lgamma_r(x) };
            result
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $lgamma(x: $real) -> $real {
            // SAFETY: C's own `lgamma` writes this variable, and with no lock either.
            unsafe { $lgamma_r(x, &raw mut signgam) }
        }
    };
}
with_two_results!(f64, sincos = (sin, cos), lgamma, lgamma_r);
with_two_results!(f32, sincosf = (sinf, cosf), lgammaf, lgammaf_r);
