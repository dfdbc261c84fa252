//! Embeddings learned by masked reconstruction fall into the hidden classes, with no label used to
//! find them.
//!
//! # Example
//!
//! | Class, never shown | First | Second | Geometry | Cluster found |
//! |---|---|---|---|---|
//! | 0 | a | b | -0.7, -1.4, and 14 of noise | third |
//! | 0 | b | g, misleading | -1.1, -0.5, and 14 of noise | third |
//! | 3 | g | h | 1.2, 0.3, and 14 of noise | first |
//!
//! # What it shows
//!
//! The data and training are those of P073. K-means divides the training rows' embeddings into
//! four, each test row takes its nearest centre, and only then are classes used, to score the
//! result by the adjusted Rand index. A test row's five nearest training rows mostly share its
//! class, and the embeddings have not collapsed to a point. Scores are means
//! over three runs of the whole experiment.
//!
//! # How it departs from relflow's experiment
//!
//! The three runs draw from named streams of one seed, where relflow takes three consecutive seeds,
//! so that two seeds of a matrix share no run. Distances are summed in 32 bits, and k-means stops
//! when no centre moves at all. That every step is taken is the runner's own rule, and not a check.
//!
//! relflow asks for a neighbour agreement of 0.60, which the untrained model meets at about 0.79. The
//! bound here is 0.85. Shuffled classes score zero whatever the embedding, so that is a unit test and
//! not a check.
//!
//! The model was tuned on this proof too, as P073 describes. Before that, the adjusted Rand index
//! was about 0.33.
//!
//! # Limits
//!
//! K-means is told how many classes there are. The gains over the untrained model, the one trained
//! on unrelated views and the standardised inputs are reported and not judged.
//!
//! # Remaining work
//!
//! An unknown number of classes, of unequal sizes.

use std::collections::BTreeMap;

use super::{
    geometry::{k_means, length, nearest, neighbours},
    views::{Arm, CLASSES, Sample, pretrain, raw},
};
use crate::support::{
    Context, Measurements, Result, Stream, adjusted_rand_index, largest,
    metrics::{mean, standard_deviation},
    rows_to_score, smallest,
};

pub fn prove(cx: &Context) -> Result<Measurements> {
    let mut measured = Measurements::new();
    let mut of_runs = BTreeMap::<String, Vec<f64>>::new();
    let mut note = |name: &str, value| of_runs.entry(name.into()).or_default().push(value);
    for run in ["first_run", "second_run", "third_run"] {
        let stream = |name: &str| cx.stream(&format!("{run} {name}"));
        let [train, test] = [("train", 4096), ("test", 2048)]
            .map(|(split, count)| Sample::draw(stream(split), rows_to_score(cx, count)));
        let models = pretrain(cx, run, &train, [&train, &test])?;
        let mut inputs = raw(&train, [&train, &test]);
        for point in inputs.fit.iter_mut().chain(&mut inputs.test) {
            let length = length(point);
            point.iter_mut().for_each(|x| *x /= length);
        }

        for arm in [&models.trained, &models.untrained, &models.permuted_views, &inputs] {
            for (score, value) in scores(arm, &train, &test, stream)? {
                measured.add(format!("{run}_{}_{score}", arm.name), value);
                note(&format!("{}_{score}", arm.name), value);
            }
        }
        note("parameters", models.parameters as f64);
        note("length_error", models.length_error);
        note("state_changes", models.state_changes);
        note("start_differences", models.start_differences);
    }

    let average = |arm, score| mean(&of_runs[&format!("{arm}_{score}")]);
    for arm in ["trained", "untrained", "permuted_views", "raw"] {
        for score in ["ari", "neighbour_agreement", "shuffled_ari", "variance"] {
            measured.add(format!("{arm}_{score}"), average(arm, score));
        }
        if arm != "trained" {
            measured.add(
                format!("ari_gain_over_{arm}"),
                average("trained", "ari") - average(arm, "ari"),
            );
        }
    }
    measured.add("least_trained_variance", smallest(of_runs["trained_variance"].clone()));
    for name in ["parameters", "length_error", "state_changes", "start_differences"] {
        measured.add(name, largest(of_runs[name].clone()));
    }
    Ok(measured)
}

fn scores(
    arm: &Arm,
    train: &Sample,
    test: &Sample,
    stream: impl Fn(&str) -> Stream,
) -> Result<[(&'static str, f64); 4]> {
    let clusters = nearest(&arm.test, &k_means(&arm.fit, CLASSES, &mut stream("starts")));
    let ari = |classes: &[usize]| adjusted_rand_index(&clusters, classes);
    let near = neighbours::<5>(&arm.fit, &arm.test).into_iter().zip(&test.classes);
    let agree =
        near.flat_map(|(rows, class)| rows.map(|row| f64::from(train.classes[row] == *class)));
    let variances = (0..arm.test[0].len()).map(|axis| {
        let spread = standard_deviation(&Vec::from_iter(arm.test.iter().map(|point| point[axis])));
        spread * spread
    });
    let scores = [
        ("ari", ari(&test.classes)?),
        ("neighbour_agreement", mean(&Vec::from_iter(agree))),
        ("shuffled_ari", test.by_chance(stream("shuffles"), ari)?),
        ("variance", variances.sum()),
    ];
    Ok(scores.map(|(name, score)| (name, arm.if_finite(score))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_that_find_the_classes_score_zero_against_shuffled_ones() {
        let stream = |name: &str| Stream::new(1, name);
        let [train, test] = ["train", "test"].map(|split| Sample::draw(stream(split), 512));
        let [(_, ari), _, (_, shuffled), _] =
            scores(&raw(&train, [&train, &test]), &train, &test, stream).unwrap();
        assert!(ari > 0.35 && shuffled.abs() < 0.01, "{ari} and {shuffled}");
    }
}
