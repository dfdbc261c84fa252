//! Code that only the pretend GPU runs.

/// How far its gradients are from the CPU's, in the state that `GPU` names.
pub fn gradient_error(state: &str) -> f64 {
    match state {
        "wrong" => 0.5,
        "nan" => f64::NAN,
        _ => 0.0,
    }
}
