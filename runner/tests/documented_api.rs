//! Uses the Rust API as the manual shows it. What needs a build script, such as `suite!`, is used by
//! the crate in `suite/`.

use proof_runner::stats::cliff::Curve;
use proof_runner::stats::winrate::{Battles, Options, Outcome};
use proof_runner::{Accelerator, Context, Device, Measurements, Node, Result, math, metrics};

fn prove(cx: &Context) -> Result<Measurements> {
    let mut flips = cx.stream("flips");
    let labels = Vec::from_iter((0..64).map(|_| flips.coin()));
    let width = cx.param("d_model")?.unwrap_or(48_u32);
    let tree = Node::new("root", "Sum", cx.device().name()).child(Node::new("id", "Hash", ""));
    cx.describe("model", tree);
    cx.link("tracker", "https://example.com/runs/7")?;

    let steps = cx.steps(600);
    let mut stage = cx.stage("train", steps);
    for step in 1..=steps {
        stage.loss(step, math::exp(-(step as f64)));
        stage.weights(step, "00ff");
        stage.step(step);
    }
    stage.stop_early();

    let scores = Vec::from_iter(labels.iter().map(|label| f64::from(*label)));
    let mut measured = Measurements::new();
    measured.add("auc", metrics::auc(&scores, &labels)?);
    measured.add("width", f64::from(width));
    measured.add("steps", steps as f64);
    measured.add("seed", cx.seed() as f64);
    measured.add("threads", cx.threads() as f64);
    Ok(measured)
}

#[test]
fn a_proof_is_called_from_a_unit_test() -> Result<()> {
    let device = Device::new(Accelerator::Cpu, "plain", "A processor");
    let measured = prove(&Context::for_test(7, Some(2), device))?;
    let values = ["auc", "width", "steps", "seed", "threads"].map(|name| measured.get(name));
    assert_eq!(values, [1.0, 48.0, 2.0, 7.0, 1.0].map(Some));
    Ok(())
}

#[test]
fn the_statistics_need_no_command_line() -> Result<()> {
    let curve = Curve::new(vec![1.0, 10.0, 100.0], vec![0.1, 0.2, 0.9])?;
    assert_eq!((curve.slopes().len(), curve.flags(0.5).first_pass), (2, Some(100.0)));

    let mut battles = Battles::new();
    for outcome in [Outcome::Win, Outcome::Win, Outcome::Win, Outcome::Loss] {
        battles.add("new", "old", outcome, None, None)?;
    }
    assert_eq!(battles.analyse(&Options::default())?.raw["new"].estimate.win_rate, 0.75);
    Ok(())
}
