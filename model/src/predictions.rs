use crate::{encode::Codec, network::Output};

/// A model's answers for one target, in the order of the rows and of the items in them.
#[derive(Clone, Debug, Default)]
pub struct Predictions {
    numbers: Vec<f64>,
    labels: Vec<Option<String>>,
    answered: Vec<Vec<bool>>,
}

impl Predictions {
    /// Each answer as a number: a Number's value, the probability that a Boolean is true, or the
    /// probability of a Category's likeliest label.
    pub fn numbers(&self) -> Vec<f64> {
        self.numbers.clone()
    }

    /// A Category's likeliest labels; `None` where the model has diverged. Empty for other types.
    pub fn labels(&self) -> Vec<Option<&str>> {
        self.labels.iter().map(Option::as_deref).collect()
    }

    /// For each row, which of its slots were answered. Padding is not, nor is a value that was
    /// shown.
    pub fn answered(&self) -> &[Vec<bool>] {
        &self.answered
    }

    pub(crate) fn extend(&mut self, output: &Output, values: &[f32], codec: &Codec) {
        let slots = &output.tokens.slots;
        let rows = slots.rows.chunks(slots.per_group);
        self.answered.extend(rows.map(|row| row.iter().map(Option::is_some).collect()));
        for &row in slots.rows.iter().flatten() {
            let head = &values[row as usize * output.columns..][..output.columns];
            let first = f64::from(head[0]);
            self.numbers.push(match codec {
                Codec::Number(codec) => codec.scale.restore(first),
                Codec::Labels(labels) => {
                    let best = (0..head.len())
                        .fold(0, |best, label| if head[label] > head[best] { label } else { best });
                    let total: f64 =
                        head.iter().map(|logit| libm::exp(f64::from(logit - head[best]))).sum();
                    self.labels.push(total.is_finite().then(|| labels[best].clone()));
                    1.0 / total
                }
                _ => 1.0 / (1.0 + libm::exp(-first)),
            });
        }
    }
}
