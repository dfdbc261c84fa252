//! The token of a Category, Enum, Cluster or Set: a state row, and the mean of its labels' rows.

use super::{
    Batch,
    tokens::{Pass, Tokens},
    weights::Weights,
};
use crate::{
    Field,
    chance::{Purpose, happens},
    encode::{Labels, State, Vocabulary},
    engine::{Term, Var},
    schema::Kind,
};

/// The role of the labels' rows among a field's weights.
pub(crate) const LABEL_ROWS: &str = "labels";
/// How often training shows a Cluster's label as its group. The rest of the time its own row
/// learns where it belongs.
const GROUPED_SHARE: f64 = 0.5;

pub(super) struct LabelTable {
    field: usize,
    states: Var,
    rows: Var,
    /// What a Set adds when some member is unknown. Only dropout could teach it.
    unknown: Option<Var>,
    dropout: f64,
    is_grouped: bool,
    /// The most terms that a token can have.
    pub fan_in: usize,
}

impl LabelTable {
    pub(super) fn new(
        field: &Field,
        index: usize,
        known: &Vocabulary,
        weights: &mut Weights,
    ) -> Self {
        let width = weights.design.width;
        let (is_set, is_grouped) =
            (field.kind == Kind::Set, matches!(field.kind, Kind::Cluster(_)));
        // Each of many labels is seen too seldom to unlearn a random row.
        let is_many = known.len() > width && !matches!(field.kind, Kind::Enum(_));
        let is_blank = is_grouped || known.len() == 0 || is_many;
        Self {
            field: index,
            // A null that training never showed then reads as no label, not as a random one.
            states: weights.alike("states", State::COUNT),
            rows: match &field.kind {
                Kind::Enum(labels) if weights.shares_declared_rows => {
                    weights.shared_rows(LABEL_ROWS, labels)
                }
                _ => {
                    weights.per_label(LABEL_ROWS, [known.len().max(1), width], f32::from(!is_blank))
                }
            },
            unknown: (is_set && field.dropout > 0.0)
                .then(|| weights.constant("unknown", [1, width], 0.0)),
            dropout: field.dropout,
            is_grouped,
            fan_in: if is_set { known.len() + 2 } else { 2 },
        }
    }

    /// The mean row of each of a Cluster's groups.
    pub(super) fn group_means(&self, pass: &mut Pass, known: &Vocabulary) -> Option<Tokens> {
        let members = known.members();
        (!members.is_empty()).then(|| {
            pass.sum_rows(pass.shape(members.len(), 1, known.len()), |group| {
                let share = 1.0 / members[group].len() as f64;
                Some(members[group].iter().map(move |&row| Term::row(self.rows, row).times(share)))
            })
        })
    }

    /// The terms of the token at `place`.
    pub(super) fn terms(
        &self,
        batch: Batch,
        (place, state): (usize, State),
        labels: &Labels,
        groups: Option<(&Tokens, &[usize])>,
    ) -> Vec<Term> {
        let drawn = |rate, purpose, label: usize| {
            batch.step_seed.map(|seed| happens(rate, seed, purpose, &[self.field, place, label]))
        };
        let kept = labels.known.iter().map(|&label| label as usize);
        let kept = kept.filter(|&label| drawn(self.dropout, Purpose::Dropout, label) != Some(true));
        let mut terms = Vec::from_iter(kept.filter_map(|label| {
            let group = groups.and_then(|(means, groups)| means.term(*groups.get(label)?));
            let own = Term::row(self.rows, label);
            match self.is_grouped.then(|| drawn(GROUPED_SHARE, Purpose::Grouping, label)) {
                None | Some(Some(false)) => Some(own),
                Some(Some(true)) => group.or(Some(own)),
                Some(None) => group,
            }
        }));
        let count = terms.len();
        terms.iter_mut().for_each(|term| *term = term.times(1.0 / count as f64));
        terms.push(Term::row(self.states, state as usize));
        if labels.has_unknown || count < labels.known.len() {
            terms.extend(self.unknown.map(|unknown| Term::row(unknown, 0)));
        }
        terms
    }
}
