//! Holds the vector maths to the `libm` crate's values, and to its own bits.

use std::f64::consts::{FRAC_2_SQRT_PI, FRAC_PI_2};

use rand::RngExt;

use super::{assert_same_bits, bits, generator, mixed};
use crate::{
    entries::vector_maths::*,
    instructions::InstructionSet,
    maths::{self, Function, Precision},
};

/// Every size of number, the ranges in which functions change their method, and the special values.
pub fn arguments<T: Precision>() -> Vec<T> {
    let random = &mut generator(4);
    let mut all = vec![0.0, 0.5, 1.0, 2.0, 1e9, 1e-45, 5e-324, f64::MAX, f64::INFINITY, f64::NAN];
    for _ in 0..3000 {
        all.extend([1.0, 3.0, 30.0, 110.0, 760.0, 2e9].map(|most| random.random_range(0.0..most)));
        all.push(f64::from_bits(random.random::<u64>() >> 1));
        all.push(f32::from_bits(random.random::<u32>() >> 1).into());
        all.push(1.0 - libm::exp2(random.random_range(-53.0..0.0)));
        all.push(f64::from(random.random_range(0..100_000)) * FRAC_PI_2);
    }
    all.into_iter().flat_map(|x| [x, -x]).map(T::rounded).collect()
}

/// The distance in units of the last place. Values that are not finite must be equal, as must the
/// signs of zeros.
pub fn ulps<T: Precision>(found: T, exact: f64) -> f64 {
    let (digits, least) = if T::IS_DOUBLE { (53, -1021) } else { (24, -125) };
    let (nearest, value): (f64, f64) = (T::rounded(exact).into(), found.into());
    if !nearest.is_finite() || !value.is_finite() || exact == 0.0 && value == 0.0 {
        return if bits(value) == bits(nearest) { 0.0 } else { f64::INFINITY };
    }
    let exponent = if exact == 0.0 { least } else { libm::frexp(exact).1.max(least) };
    libm::scalbn((value - exact).abs(), digits - exponent)
}

/// Newton's method, on the logarithm of the complement where the function is flat.
fn erf_inv(x: f64) -> f64 {
    let a = x.abs();
    let slope = |y: f64| FRAC_2_SQRT_PI * libm::exp(-y * y);
    let step = |y: f64, _| match a < 0.5 {
        true => y - (libm::erf(y) - a) / slope(y),
        false => y + libm::log(libm::erfc(y) / (1.0 - a)) * libm::erfc(y) / slope(y),
    };
    match a {
        0.0..1.0 => (0..9).fold(a, step).copysign(x),
        1.0 => f64::INFINITY.copysign(x),
        _ => f64::NAN,
    }
}

type Entry<T> = unsafe extern "C" fn(i32, *const T, *mut T);

/// Returns the results' bits.
fn check<F: Function, T: Precision>(entry: Entry<T>, exact: fn(f64) -> f64, most: f64) -> Vec<u64> {
    let (name, arguments) = (std::any::type_name::<(F, T)>(), arguments::<T>());
    let mut results = vec![T::ZERO; arguments.len()];
    // SAFETY: the arrays are of that length.
    unsafe { entry(results.len() as i32, arguments.as_ptr(), results.as_mut_ptr()) };
    let errors =
        arguments.iter().zip(&results).map(|(&x, &y)| (ulps(y, exact(x.into())), x.into()));
    let (error, x): (f64, f64) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{name}: {error:.3} ulps at {x:e}");
    assert!(error <= most, "{name} is more than {most} ulps out");

    // Pieces of odd lengths put elements in other lanes, and in the loop that ends an array.
    for set in InstructionSet::available() {
        for length in [1, 37, 1001] {
            let mut in_place = arguments.clone();
            for piece in in_place.chunks_mut(length) {
                let start = piece.as_mut_ptr();
                // SAFETY: the piece is of that length.
                unsafe { maths::apply::<F, T>(set, piece.len(), start, start) };
            }
            assert_same_bits(&in_place, &results, (name, set, length));
        }
    }
    results.into_iter().map(bits).collect()
}

#[test]
fn every_function_is_accurate_and_keeps_its_bits() {
    let mut digest = 0u64;
    macro_rules! check {
        ($($function:ident, $single:ident, $double:ident, $exact:expr, $most:expr;)*) => {$(
            let single = check::<maths::$function, f32>($single, $exact, 0.51);
            let double = check::<maths::$function, f64>($double, $exact, $most);
            for bits in single.into_iter().chain(double) {
                digest = mixed(digest, bits);
            }
        )*};
    }
    // In double precision the limit includes the reference's own error.
    check! {
        Acos, vmsAcos, vmdAcos, libm::acos, 1.0;
        Asin, vmsAsin, vmdAsin, libm::asin, 2.0;
        Atan, vmsAtan, vmdAtan, libm::atan, 1.0;
        Cos, vmsCos, vmdCos, libm::cos, 1.0;
        Erf, vmsErf, vmdErf, libm::erf, 1.0;
        Erfc, vmsErfc, vmdErfc, libm::erfc, 3.0;
        ErfInv, vmsErfInv, vmdErfInv, erf_inv, 2.0;
        Exp, vmsExp, vmdExp, libm::exp, 1.0;
        Ln, vmsLn, vmdLn, libm::log, 1.0;
        Log10, vmsLog10, vmdLog10, libm::log10, 1.0;
        Log2, vmsLog2, vmdLog2, libm::log2, 1.0;
        Sin, vmsSin, vmdSin, libm::sin, 1.0;
        Sqrt, vmsSqrt, vmdSqrt, libm::sqrt, 0.0;
        Tan, vmsTan, vmdTan, libm::tan, 2.0;
        Tanh, vmsTanh, vmdTanh, libm::tanh, 2.0;
        Trunc, vmsTrunc, vmdTrunc, libm::trunc, 0.0;
    }
    assert_eq!(
        digest, 0x324a_bbd6_b660_0519,
        "the results have changed, so raise `entries::VERSION`"
    );
}

#[test]
fn the_logarithm_of_a_power_of_its_base_is_exact() {
    let mut power_of_ten = 1.0;
    for exponent in 0..=22 {
        assert_eq!(maths::Log10::of::<f64>(power_of_ten), f64::from(exponent));
        power_of_ten *= 10.0;
    }
    for exponent in -1074..=1023 {
        assert_eq!(maths::Log2::of::<f64>(libm::scalbn(1.0, exponent)), f64::from(exponent));
    }
}
