//! Holds the specification's polynomials, and the losses, to the functions that they stand for.

use proof_kernels::{Objective, lookup::weighted_sums};

use crate::{cases, plain};

fn sweep(limit: f32) -> impl Iterator<Item = f32> {
    (-9999..=9999).map(move |step| step as f32 / 9999.0 * limit)
}

#[test]
fn exp2_is_within_its_stated_error() {
    for x in sweep(60.0) {
        let error = f64::from(plain::exp2_plus(x, 0.0)) / libm::exp2(x.into()) - 1.0;
        assert!(error.abs() < 2e-7, "{x}: {error}");
    }
    assert!(plain::exp2_plus(f32::NAN, 0.0).is_nan());
}

#[test]
fn gelu_and_its_slope_are_those_of_the_tanh_form() {
    let exact = |x: f64| {
        let inner = (2.0 / std::f64::consts::PI).sqrt() * (x + 0.044_715 * x * x * x);
        0.5 * x * (1.0 + libm::tanh(inner))
    };
    for x in sweep(12.0) {
        let ((value, slope), x) = (plain::gelu(x), f64::from(x));
        assert!((f64::from(value) - exact(x)).abs() < 1e-6, "{x}");
        assert!(
            (f64::from(slope) - (exact(x + 1e-6) - exact(x - 1e-6)) / 2e-6).abs() < 5e-6,
            "{x}"
        );
    }
}

#[test]
fn cross_entropies_keep_their_value_and_slope_when_confident() {
    let loss = |objective: Objective, logits: &[f32], truth: &[f32]| {
        let mut total = 0.0;
        let slopes = objective.add_loss(&mut total, logits, truth, &[1.0]);
        (f64::from(total), f64::from(slopes[0]))
    };
    for x in sweep(30.0) {
        let value = libm::log1p(libm::exp(f64::from(-x)));
        let slope = -1.0 / (1.0 + libm::exp(x.into()));
        let binary = loss(Objective::BinaryCrossEntropy, &[x], &[1.0]);
        assert!(
            (binary.0 / value - 1.0).abs() < 3e-6 && (binary.1 / slope - 1.0).abs() < 3e-6,
            "{x}"
        );
        let classes = loss(Objective::CrossEntropy, &[x, 0.0], &[1.0, 0.0]);
        assert!((classes.0 - value).abs() < 3e-6 && (classes.1 - slope).abs() < 3e-6, "{x}");
    }
}

#[test]
fn no_loss_hides_an_output_that_is_not_finite() {
    use Objective::*;
    for objective in [SquaredError, AbsoluteError, BinaryCrossEntropy, CrossEntropy] {
        for (output, truth) in
            [f32::NAN, f32::INFINITY].into_iter().flat_map(|x| [(x, 0.0), (x, 1.0)])
        {
            let mut total = 0.0;
            objective.add_loss(&mut total, &[output, 0.0], &[truth, 1.0 - truth], &[1.0]);
            assert!(!total.is_finite(), "{objective:?} of {output} against {truth}");
        }
    }
}

#[test]
fn the_mean_of_copies_is_the_copy() {
    let row = cases(1).next().unwrap().numbers(500);
    for count in 1..100 {
        let mut mean = vec![0.0; row.len()];
        let copies = vec![(&row[..], 1.0 / count as f64); count];
        weighted_sums(&mut mean, row.len(), &copies, &[count]);
        assert_eq!(mean, row);
    }
}
