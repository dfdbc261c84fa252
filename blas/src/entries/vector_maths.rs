//! MKL's vector maths. Its `mode` argument trades accuracy for speed, and is ignored.

use std::ffi::c_int;

use super::{VECTOR_MATHS, count};
use crate::{
    instructions::InstructionSet,
    maths::{self, Function, Precision},
};

unsafe fn apply<F: Function, T: Precision>(length: c_int, from: *const T, to: *mut T) {
    count(&VECTOR_MATHS);
    let length = usize::try_from(length).unwrap_or(0);
    // SAFETY: the caller keeps MKL's contract.
    unsafe { maths::apply::<F, T>(InstructionSet::configured(), length, from, to) }
}

macro_rules! functions {
    ($($function:ident: $single:ident $double:ident,)*) => {$(
        functions!(@one $function, $single, f32);
        functions!(@one $function, $double, f64);
    )*};
    (@one $function:ident, $name:ident, $real:ty) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(length: c_int, from: *const $real, to: *mut $real) {
            // SAFETY: the caller keeps MKL's contract.
            unsafe { apply::<maths::$function, $real>(length, from, to) }
        }
    };
}

functions! {
    Acos: vmsAcos vmdAcos,
    Asin: vmsAsin vmdAsin,
    Atan: vmsAtan vmdAtan,
    Cos: vmsCos vmdCos,
    Erf: vmsErf vmdErf,
    Erfc: vmsErfc vmdErfc,
    ErfInv: vmsErfInv vmdErfInv,
    Exp: vmsExp vmdExp,
    Ln: vmsLn vmdLn,
    Ln: vsLn vdLn,
    Log10: vmsLog10 vmdLog10,
    Log2: vmsLog2 vmdLog2,
    Sin: vmsSin vmdSin,
    Sqrt: vmsSqrt vmdSqrt,
    Tan: vmsTan vmdTan,
    Tanh: vmsTanh vmdTanh,
    Trunc: vmsTrunc vmdTrunc,
}
