use crate::{encode::Codec, engine::Objective, network::Output};

/// A model's answers for one target, in the order of the rows and of the items in them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Predictions {
    numbers: Vec<f64>,
    /// Indices of candidates.
    likeliest: Vec<Option<usize>>,
    candidates: Vec<String>,
    probabilities: Vec<Vec<f64>>,
    vectors: Vec<Vec<f64>>,
    answered: Vec<Vec<bool>>,
}

impl Predictions {
    /// Each answer as a number: a Number's value, the probability that a Boolean is true, or the
    /// probability of a Category's likeliest label. Empty for a Set or a Vector.
    pub fn numbers(&self) -> Vec<f64> {
        self.numbers.clone()
    }

    /// A Category's likeliest labels; `None` where the model has diverged. Empty for other types.
    pub fn labels(&self) -> Vec<Option<&str>> {
        self.likeliest.iter().map(|&label| Some(&*self.candidates[label?])).collect()
    }

    /// The labels that a Category, Enum, Cluster or Set can answer with. No other is ever given.
    pub fn candidates(&self) -> &[String] {
        &self.candidates
    }

    /// For each answer, the probability of each candidate. They sum to 1, except for a Set.
    pub fn probabilities(&self) -> &[Vec<f64>] {
        &self.probabilities
    }

    /// For each answer, the candidates whose probability is at least `threshold`.
    pub fn sets(&self, threshold: f64) -> Vec<Vec<&str>> {
        Vec::from_iter(self.probabilities.iter().map(|probabilities| {
            let pairs = self.candidates.iter().zip(probabilities);
            pairs.filter(|&(_, &chance)| chance >= threshold).map(|(label, _)| &**label).collect()
        }))
    }

    /// A Vector's answers.
    pub fn vectors(&self) -> &[Vec<f64>] {
        &self.vectors
    }

    /// For each row, which of its slots were answered. Padding is not, nor is a value that was
    /// shown.
    pub fn answered(&self) -> &[Vec<bool>] {
        &self.answered
    }

    pub(crate) fn of(codec: &Codec) -> Self {
        let labels = codec.vocabulary().into_iter().flat_map(|known| known.iter());
        Self { candidates: labels.map(|(label, _)| label.into()).collect(), ..Self::default() }
    }

    pub(crate) fn extend(&mut self, output: &Output, values: &[f32], codec: &Codec) {
        let (slots, columns) = (&output.tokens.slots, output.head.columns);
        let rows = slots.rows.chunks(slots.per_group);
        self.answered.extend(rows.map(|row| row.iter().map(Option::is_some).collect()));
        let groups = codec.vocabulary().map(|known| known.members()).unwrap_or_default();
        for &row in slots.rows.iter().flatten() {
            let head = &values[row as usize * columns..][..columns];
            let head = Vec::from_iter(head.iter().map(|&value| f64::from(value)));
            match (codec, output.head.objective) {
                (Codec::Number(codec), _) => self.numbers.push(codec.restore(head[0])),
                (Codec::Vector(_), _) => self.vectors.push(head),
                (_, Objective::CrossEntropy) => self.choose(head, &groups),
                (Codec::Labels(_), _) => {
                    self.probabilities.push(head.into_iter().map(logistic).collect());
                }
                _ => self.numbers.push(logistic(head[0])),
            }
        }
    }

    /// The labels of one of a Cluster's `groups` share their mean logit.
    fn choose(&mut self, mut logits: Vec<f64>, groups: &[Vec<usize>]) {
        for members in groups {
            let total: f64 = members.iter().map(|&label| logits[label]).sum();
            members.iter().for_each(|&label| logits[label] = total / members.len() as f64);
        }
        let best = (0..logits.len())
            .fold(0, |best, label| if logits[label] > logits[best] { label } else { best });
        let odds = Vec::from_iter(logits.iter().map(|logit| libm::exp(logit - logits[best])));
        let total: f64 = odds.iter().sum();
        self.likeliest.push(total.is_finite().then_some(best));
        self.numbers.push(1.0 / total);
        self.probabilities.push(odds.iter().map(|odds| odds / total).collect());
    }
}

fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + libm::exp(-logit))
}
