//! What people usually mean by a column's name. Hints and checks rest on it, and no result does.

/// What is measured, and is better when it is higher.
const GAINS: &[&str] = &[
    "score", "acc", "accuracy", "correct", "top1", "top5", "f1", "auc", "auroc", "bleu", "rouge",
    "reward", "match", "em", "recall", "iou", "miou", "map", "pass", "success", "value",
];
/// What is measured, and is better when it is lower.
const LOSSES: &[&str] = &[
    "loss",
    "perplexity",
    "ppl",
    "nll",
    "bpb",
    "bpc",
    "error",
    "err",
    "wer",
    "cer",
    "mse",
    "mae",
    "rmse",
    "fid",
    "brier",
    "ece",
];
/// What only rises while one run trains.
const COUNTERS: &[&str] = &[
    "step",
    "steps",
    "iteration",
    "iterations",
    "iter",
    "iters",
    "epoch",
    "epochs",
    "tokens",
    "samples",
    "update",
    "updates",
    "episode",
    "episodes",
    "timestep",
    "timesteps",
    "checkpoint",
];
/// What tells a large model from a small one.
const SIZES: &[&str] = &[
    "param",
    "params",
    "parameters",
    "size",
    "width",
    "depth",
    "layers",
    "flops",
    "gflops",
    "gmacs",
    "compute",
];
/// What is noted beside a result, and is none.
const CIRCUMSTANCES: &[&str] = &[
    "time",
    "timestamp",
    "walltime",
    "runtime",
    "date",
    "year",
    "seconds",
    "second",
    "ms",
    "latency",
    "throughput",
    "speed",
    "memory",
    "cost",
    "price",
    "hub",
    "likes",
    "downloads",
    "votes",
    "rank",
    "count",
    "n",
    "num",
    "length",
    "std",
    "stderr",
    "se",
    "ci",
    "lr",
    "id",
    "index",
    "unnamed",
    "seed",
    "threshold",
];

/// The words of a name in lower case: `params` and `b` for `#Params (B)`, or `val` and `loss` for
/// `valLoss`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

pub(crate) fn has_any(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&word.as_str()))
}

/// What a column of numbers holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Gain,
    Loss,
    Counter,
    Size,
    Circumstance,
    Unknown,
}

impl Meaning {
    /// The last word that means anything decides, so `acc_stderr` is no gain, and `epoch_loss` no
    /// counter.
    pub(crate) fn of(name: &str) -> Self {
        let kinds = [
            (GAINS, Self::Gain),
            (LOSSES, Self::Loss),
            (COUNTERS, Self::Counter),
            (SIZES, Self::Size),
            (CIRCUMSTANCES, Self::Circumstance),
        ];
        let of_word = |word: &String| {
            kinds.iter().find(|(known, _)| known.contains(&word.as_str())).map(|kind| kind.1)
        };
        let meanings: Vec<Self> = words(name).iter().filter_map(of_word).collect();
        match meanings[..] {
            _ if has_any(name, &["rate"]) && has_any(name, &["learning"]) => Self::Circumstance,
            _ if has_any(name, &["grad"]) || name.is_empty() => Self::Circumstance,
            // Lightning logs `val_loss_epoch`, and the value of a loss is a loss.
            [.., Self::Loss, Self::Counter | Self::Gain] => Self::Loss,
            [.., Self::Gain, Self::Counter] => Self::Gain,
            [.., amount @ (Self::Size | Self::Counter), Self::Circumstance]
                if has_any(name, &["count", "num", "n"]) =>
            {
                amount
            }
            [.., last] => last,
            [] => Self::Unknown,
        }
    }

    /// Whether models or checkpoints may be ranked by it.
    pub(crate) fn may_be_a_result(self) -> bool {
        matches!(self, Self::Gain | Self::Loss | Self::Unknown)
    }
}
