//! Holds the scalar maths to the values and the errors of the C library that it stands in for.

use std::{
    ffi::{CString, c_int},
    hint::black_box,
};

use super::{
    bits,
    maths::{arguments, ulps},
    mixed,
};
use crate::{entries::scalar_maths::*, maths::Precision};

unsafe extern "C" {
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn fetestexcept(flags: c_int) -> c_int;
}

/// `F` must be the type of the function.
unsafe fn of_the_c_library<F: Copy>(name: &str, _ours: F) -> F {
    let name = CString::new(name).unwrap();
    // SAFETY: the names are terminated, and the caller vouches for the type.
    unsafe {
        let function =
            libc::dlsym(libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY), name.as_ptr());
        assert!(!function.is_null());
        std::mem::transmute_copy(&function)
    }
}

fn with_errors<T>(call: impl Fn() -> T) -> (T, c_int) {
    feclearexcept(INVALID | POLE | OVERFLOW);
    (black_box(call()), fetestexcept(INVALID | POLE | OVERFLOW))
}

/// Returns a digest of our results.
fn compare<T: Precision>(name: &str, ours: impl Fn(T, T) -> T, theirs: impl Fn(T, T) -> T) -> u64 {
    let edges = [0.0, 0.5, 1.0, 2.0, 3.0, 1e-30, 1e3, 1e30, f64::INFINITY, f64::NAN];
    let edges = Vec::from_iter(edges.into_iter().flat_map(|x| [x, -x]).map(T::rounded));
    // Adding zero makes a signalling NaN a quiet one.
    let all = Vec::from_iter(arguments::<T>().into_iter().map(|x| x + black_box(T::ZERO)));
    let pairs = edges.iter().flat_map(|x| edges.iter().map(move |y| (x, y)));
    pairs.chain(all.iter().zip(&all[7..]).step_by(3)).fold(0, |digest, (&x, &y)| {
        let (found, expected) = (with_errors(|| ours(x, y)), with_errors(|| theirs(x, y)));
        let case: (_, f64, f64) = (name, x.into(), y.into());
        // Older glibcs are themselves several units out.
        let mut error = ulps(found.0, expected.0.into());
        if name.starts_with("lgamma") && case.1 < 0.0 && expected.0.into().abs() < 1.0 {
            // There it is a difference of two logarithms, and only as exact as they are.
            let two = T::rounded(2.0);
            error = ulps(found.0 + two, (expected.0 + two).into());
        }
        assert!(error <= 8.0, "{case:?} gives {}", found.0.into());
        assert_eq!(found.1, expected.1, "the errors of {case:?}");
        mixed(digest, bits(found.0))
    })
}

#[test]
fn every_function_agrees_with_the_c_library_and_keeps_its_bits() {
    let mut digest = 0;
    macro_rules! compare {
        ($inputs:tt: $($name:ident)*) => {$(compare!(@one $name $inputs);)*};
        (@one $name:ident ($x:ident $(, $y:ident)?)) => {
            let ours = black_box($name as extern "C" fn(_ $(, compare!(@type $y))?) -> _);
            // SAFETY: ours has the type of theirs.
            let theirs = unsafe { of_the_c_library(stringify!($name), ours) };
            let results = compare(stringify!($name), compare!(@call ours $($y)?), compare!(@call theirs $($y)?));
            digest = mixed(digest, results);
        };
        (@type $y:ident) => { _ };
        (@call $function:ident) => { |x, _| $function(x) };
        (@call $function:ident $y:ident) => { |x, y| $function(x, y) };
    }
    compare!((x):
        acos acosf acosh acoshf asin asinf asinh asinhf atan atanf atanh atanhf cbrt cbrtf cos cosf
        cosh coshf erf erff erfc erfcf exp expf exp10 exp10f exp2 exp2f expm1 expm1f lgamma lgammaf
        log logf log10 log10f log1p log1pf log2 log2f sin sinf sinh sinhf tan tanf tanh tanhf
        tgamma tgammaf
    );
    compare!((x, y): atan2 atan2f hypot hypotf pow powf);
    assert_eq!(
        digest, 0x76e5_f024_132f_c5f6,
        "the results have changed, so raise `entries::VERSION`"
    );
}

#[test]
fn familiar_numbers_are_unchanged() {
    assert_eq!(exp(black_box(1.0)), std::f64::consts::E);
    for exponent in -22..=22 {
        let written: f64 = format!("1e{exponent}").parse().unwrap();
        assert_eq!(pow(black_box(10.0), exponent.into()), written);
        assert_eq!(log10(written), f64::from(exponent));
    }
}
