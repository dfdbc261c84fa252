//! Half of all flips come up heads.
//!
//! # Limits
//!
//! It says nothing of runs of heads.

use proof_runner::{Context, Measurements, Node, Result};

/// Flips a coin, reporting as a training loop would.
pub fn prove(cx: &Context) -> Result<Measurements> {
    let bias: f64 = cx.param("bias")?.unwrap_or(0.5);
    let mut rng = cx.stream("flips");
    let flips = cx.steps(5000);
    cx.describe(
        "coin",
        Node::new("coin", "root", "2 sides").child(Node::new("heads", "Boolean", "")),
    );

    let mut stage = cx.stage("flip", flips);
    let mut heads = 0.0_f64;
    for flip in 1..=flips {
        heads += f64::from(rng.uniform(0.0, 1.0) < bias);
        stage.step(flip);
        stage.loss(flip, (heads / flip as f64 - 0.5).abs());
        if flip.is_power_of_two() || flip == flips {
            stage.weights(flip, &format!("{:016x}", heads.to_bits()));
        }
    }
    stage.validation_loss(flips, 0.25);

    let mut measured = Measurements::new();
    measured.add("heads", heads / flips as f64);
    measured.add("flips", flips as f64);
    measured.add("threads", cx.threads() as f64);
    Ok(measured)
}
