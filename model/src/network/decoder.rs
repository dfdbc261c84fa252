//! Answers one target: a query for each of its slots reads every branch on the way down to it.

use super::{
    Batch,
    blocks::{Block, Comparison, Reader, Refinement},
    encoded::Encoded,
    head::{Head, Output},
    tokens::{Grid, Pass, Tokens},
    weights::Weights,
};
use crate::{
    Member,
    chance::{Purpose, happens},
    encode::{Codec, Encoder},
    engine::{Term, Var},
};

pub(super) struct Decoder {
    field: usize,
    /// Which member to take in each branch from the root to the target.
    path: Vec<usize>,
    /// The members of the target's item that have exactly one token, and what refines their mean.
    siblings: Option<(Vec<usize>, Refinement)>,
    is_hidden: bool,
    /// Whether it sees only what the root makes of the row. That is so for a field of the root that
    /// is masked at random, whose purpose is to teach the summary.
    reads_summary: bool,
    /// How often training leaves out all between the siblings' mean and the head.
    dropout: f64,
    queries: Var,
    reader: Reader,
    head: Head,
}

impl Decoder {
    /// The decoder of field number `field`, whose dotted path is `names`.
    pub(super) fn new(encoder: &Encoder, field: usize, names: &str, weights: &mut Weights) -> Self {
        let (mut owner, mut slots, mut path) = (&encoder.active, 1, Vec::new());
        let mut names = names.split('.');
        let (place, target) = loop {
            let name = names.next();
            let place = owner.members.iter().position(|member| Some(member.name()) == name);
            let place = place.expect("the path is the schema's own");
            path.push(place);
            match &owner.members[place] {
                Member::Field(target) => break (place, target),
                Member::Branch(list) => (owner, slots) = (list, slots * list.capacity),
            }
        };
        let siblings = Vec::from_iter(
            (0..owner.members.len())
                .filter(|&other| other != place && owner.members[other].is_one_token()),
        );
        let codec = &encoder.codecs[field];
        let comparison = if slots == 1 { Comparison::Unordered } else { Comparison::Rotary };
        Self {
            field,
            reads_summary: target.masked_at.is_some() && path.len() == 1,
            path,
            siblings: (!siblings.is_empty()).then(|| (siblings, Refinement::new(weights))),
            is_hidden: target.hidden,
            dropout: target.decoder_dropout,
            queries: weights.queries(slots),
            reader: Reader::new(
                Block::stack(target.decoder_layers, owner.heads, comparison, weights),
                // A norm would bound a number, which then could not outgrow its training range.
                (!matches!(codec, Codec::Number(_) | Codec::Vector(_))).then(|| weights.gain()),
            ),
            head: Head::new(target, codec, weights),
        }
    }

    /// The tokens that it attends to, and those whose mean joins its queries.
    fn view<'a>(&self, root: &'a Encoded) -> (Vec<&'a Grid>, Vec<&'a Grid>) {
        if self.reads_summary {
            return (vec![&root.output], vec![&root.output]);
        }
        let mut lineage = vec![root];
        for (depth, &member) in self.path.iter().enumerate() {
            lineage.push(&lineage[depth].members[member]);
        }
        let owner = lineage[self.path.len() - 1];
        lineage.truncate(self.path.len() + usize::from(!self.is_hidden));
        let parts =
            lineage.iter().flat_map(|step| [&step.output].into_iter().chain(&step.summarised));
        let siblings = self.siblings.iter().flat_map(|(siblings, _)| siblings);
        (parts.collect(), siblings.map(|&sibling| &owner.members[sibling].output).collect())
    }

    /// Puts the siblings' `mean` in the place of what was `read`, in a random share of the slots.
    /// This is stochastic depth (Huang and others, 2016), with one draw for the whole decoder.
    fn drop_out(&self, pass: &mut Pass, seed: u64, read: &Tokens, mean: &Tokens) -> Tokens {
        pass.sum_rows(pass.shape(read.slots.groups(), read.slots.per_group, 1), |slot| {
            let is_dropped =
                happens(self.dropout, seed, Purpose::DecoderDropout, &[self.field, slot]);
            Some([mean.term(slot).filter(|_| is_dropped).unwrap_or(read.term(slot)?)])
        })
    }

    pub(super) fn decode(&self, pass: &mut Pass, batch: Batch, root: &Encoded) -> Output {
        let rows = batch.rows.len();
        let (parts, near) = self.view(root);
        let memory = pass.gather(&Grid::side_by_side(&Vec::from_iter(
            parts.iter().map(|part| part.regrouped(rows)),
        )));
        let mean = self.siblings.is_some().then(|| pass.mean(&Grid::side_by_side(near)));
        let context = self
            .siblings
            .as_ref()
            .zip(mean.as_ref())
            .map(|((_, refinement), mean)| mean.in_matrix(refinement.apply(pass, mean.var)));
        let (column, slots) = (&batch.columns[self.field], batch.slots(self.field));
        let queries = pass.sum_rows(pass.shape(rows, column.slots_per_row, 2), |slot| {
            let context = context.as_ref().and_then(|context| context.term(slot));
            let query = Term::row(self.queries, slot % column.slots_per_row);
            slots[slot].1.is_target.then(|| [query].into_iter().chain(context))
        });
        let mut read = self.reader.read(pass, queries, &memory);
        if let Some((seed, mean)) = batch.step_seed.zip(mean).filter(|_| self.dropout > 0.0) {
            read = self.drop_out(pass, seed, &read, &mean);
        }
        let tokens = read.in_matrix(pass.linear(read.var, self.head.map));
        Output { field: self.field, tokens, head: self.head }
    }
}
