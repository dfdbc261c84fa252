//! One Number field handles sums, products with heavy tails and targets far from zero, at least
//! about as well as ranks do.
//!
//! # Example
//!
//! | Task | Inputs | Target, before noise |
//! |---|---|---|
//! | heavy | price 20, rate 0.01 | 2 |
//! | heavy | price 300, rate 400 | 6000 |
//! | additive | -30, 45 | 15 |
//! | narrow | -30, 45 | 1015 |
//!
//! # What it shows
//!
//! A product is easy on a log scale and a sum on a plain one, and the field is not told which it
//! has. On each of four tasks its absolute error is near that of the true formula, and not much
//! worse than that of a model whose inputs are Quantile fields. Two more models try the heaviest
//! tails with a Quantile target and with three times the steps. Dealing the inputs out to other
//! rows leaves none with any skill. The `no-log-scale` ablation takes the logarithm out of the Number
//! field, and the heaviest tails then cost the ordinary rows some of their accuracy.
//!
//! # How it departs from relflow's experiment
//!
//! relflow's absolute error adds a term on the plain scale to one on the signed-log scale. Here a
//! Number target picks one of the two from its training values. Both are least at the median. The
//! rival that reads ranks has the Quantile field of P067.
//!
//! A Number with no logarithm can meet all of relflow's checks. So there is one more, on the rows of
//! the heaviest task whose inputs are both in the bulk.
//!
//! # Limits
//!
//! With such tails a few test rows carry much of the error, so the ratios vary widely by seed. The
//! other scores in the bulk, and those in the tail, are reported and not judged.
//!
//! # Remaining work
//!
//! Products of either sign, and test rows beyond the training range.

use proof_runner::math::exp;

use crate::support::{
    Answers, Branch, Context, Field, Measurements, Result, Row, Splits, Stream, Training, column,
    controls::redealt, largest, percentile, row, rows_to_score, smallest, train,
};

type Kind = fn(&'static str) -> Field;

#[derive(Clone, Copy)]
enum Task {
    /// A price times the root of a rate, whose logarithm has this standard deviation.
    Product(f64),
    /// A sum, plus this offset.
    Sum(f64),
}

pub fn prove(cx: &Context) -> Result<Measurements> {
    let mut measured = Measurements::new();
    let (number, rank): (Kind, Kind) = (Field::number, Field::quantile);
    for (name, task, [of_numbers, of_ranks]) in [
        ("heavy", Task::Product(2.5), ["heavy_number", "heavy_rank"]),
        ("moderate", Task::Product(1.5), ["moderate_number", "moderate_rank"]),
        ("additive", Task::Sum(0.0), ["additive_number", "additive_rank"]),
        ("narrow", Task::Sum(1000.0), ["narrow_number", "narrow_rank"]),
    ] {
        let data =
            Splits::named(cx, name, [8192, 1024, rows_to_score(cx, 4096)], |_, rng, count| {
                Ok((0..count).map(|_| task.row(rng)).collect())
            })?;
        let mut mae = |arm, input: Kind, target: Kind, steps| -> Result<f64> {
            let [left, right] = task.inputs();
            let schema = Branch::root(arm).heads(2).with(input(left)).with(input(right));
            let schema = schema.with(target("target").hidden().absolute_error());
            let mut model = train(cx, &schema, 64, Training::adamw(0.002).steps(steps), &data)?;
            let order = cx.stream(&format!("permuted {name}"));
            let permuted = redealt(&redealt(&data.test, left, order.clone()), right, order);
            let test = model.answer(&data.test, "target")?;
            for (score, value) in scores(task, &data, &test, &model.answer(&permuted, "target")?) {
                measured.add(format!("{arm}_{score}"), value);
            }
            Ok(test.mae())
        };
        let ratio = mae(of_numbers, number, number, 500)? / mae(of_ranks, rank, number, 500)?;
        if name == "heavy" {
            mae("heavy_rank_target", number, rank, 500)?;
            mae("heavy_longer", number, number, 1500)?;
        }
        measured.add(format!("{name}_number_to_rank"), ratio);
    }
    Ok(measured)
}

impl Task {
    fn inputs(self) -> [&'static str; 2] {
        match self {
            Self::Product(_) => ["price", "rate"],
            Self::Sum(_) => ["left", "right"],
        }
    }

    fn oracle(self, row: &Row) -> f64 {
        match self {
            Self::Product(_) => row.number("price") * row.number("rate").sqrt(),
            Self::Sum(offset) => offset + row.number("left") + row.number("right"),
        }
    }

    fn row(self, rng: &mut Stream) -> Row {
        let inputs = match self {
            Self::Product(tail) => {
                row! { price: exp(3.0 + 1.2 * rng.normal()), rate: exp(tail * rng.normal()) }
            }
            Self::Sum(_) => {
                row! { left: rng.uniform(-50.0, 50.0), right: rng.uniform(-50.0, 50.0) }
            }
        };
        let target = match self {
            Self::Product(_) => self.oracle(&inputs) * exp(0.3 * rng.normal()),
            Self::Sum(_) => self.oracle(&inputs) + 2.0 * rng.normal(),
        };
        inputs.with("target", target)
    }
}

fn scores(
    task: Task,
    data: &Splits,
    test: &Answers,
    permuted: &Answers,
) -> Vec<(&'static str, f64)> {
    let rival = |predicted| Answers { predicted, truth: test.truth.clone(), ..*test };
    let seen = column(&data.train, "target");
    let oracle = rival(data.test.iter().map(|row| task.oracle(row)).collect());
    let median = rival(vec![percentile(&seen, 0.5); data.test.len()]);
    let range = smallest(seen.clone())..=largest(seen);
    let errors = test
        .predicted
        .iter()
        .zip(&test.truth)
        .map(|(answer, truth)| (answer, (answer - truth).abs()));
    let outside = errors
        .filter(|(answer, _)| !range.contains(answer))
        .fold(0.0, |sum, (_, error)| sum + error);

    let mut scores = vec![
        ("mae", test.mae()),
        ("oracle_ratio", test.mae() / oracle.mae()),
        ("permuted_nmae", permuted.mae() / median.mae()),
        ("out_of_range_share", outside / (test.mae() * test.truth.len() as f64)),
    ];
    if let Task::Product(_) = task {
        let cuts = task.inputs().map(|input| {
            let seen = column(&data.train, input);
            (input, [0.1, 0.9, 0.95].map(|share| percentile(&seen, share)))
        });
        let in_bulk = |row: usize| {
            cuts.iter().all(|&(input, [low, high, _])| {
                (low..=high).contains(&data.test[row].number(input))
            })
        };
        let in_tail =
            |row: usize| cuts.iter().any(|&(input, [.., top])| data.test[row].number(input) > top);
        scores.push(("bulk_ratio", test.among(in_bulk).mae() / oracle.among(in_bulk).mae()));
        scores.push(("tail_ratio", test.among(in_tail).mae() / oracle.among(in_tail).mae()));
    }
    scores
}
