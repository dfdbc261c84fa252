//! Encodes one list: condition on the parent, mix within items, attend across them, reduce.

use super::{
    Batch,
    blocks::{Block, Comparison},
    fields::Embedder,
    matching::Matcher,
    pool::Pool,
    tokens::{Grid, Pass, Tokens},
    weights::Weights,
};
use crate::{
    Branch, Member,
    encode::Codec,
    engine::Affine,
    schema::{Reduction, path_of},
};

pub(super) struct BranchEncoder {
    capacity: usize,
    members: Vec<MemberEncoder>,
    conditioning: Option<Affine>,
    conditions_lists: bool,
    matcher: Option<Matcher>,
    item_mixing: Option<ItemMixing>,
    layers: Vec<Block>,
    reducer: Reducer,
}

enum MemberEncoder {
    Field(Embedder),
    Branch(Box<BranchEncoder>),
}

enum Reducer {
    Keep,
    Mean,
    Pool(Pool),
}

/// What encoding a branch leaves for its parent and for the decoders.
pub(super) struct Encoded {
    /// For each list, what goes up to the parent. For a field, its token as first embedded.
    pub output: Grid,
    /// For each list, the tokens that a summary was made from.
    pub summarised: Option<Grid>,
    /// For each unreduced list, the tokens of `output` as they were before its layers.
    unmixed: Option<Grid>,
    pub members: Vec<Encoded>,
}

impl BranchEncoder {
    /// `codecs` gives each field's number and codec in turn.
    pub(super) fn new<'a>(
        branch: &Branch,
        path: &str,
        conditioned: bool,
        codecs: &mut impl Iterator<Item = (usize, &'a Codec)>,
        weights: &mut Weights,
    ) -> Self {
        let design = weights.design;
        let is_field = |member: &Member| matches!(member, Member::Field(_));
        let conditions_lists =
            branch.members.iter().any(|member| is_field(member) && !member.is_hidden())
                && !branch.members.iter().all(is_field);
        let members = branch.members.iter().map(|member| {
            let path = path_of(path, member.name());
            weights.owned_by(&path, |weights| match member {
                Member::Field(field) => {
                    let (index, codec) = codecs.next().expect("every field has a codec");
                    MemberEncoder::Field(Embedder::new(field, index, codec, weights))
                }
                Member::Branch(list) => {
                    let list = Self::new(list, &path, conditions_lists, codecs, weights);
                    MemberEncoder::Branch(Box::new(list))
                }
            })
        });
        Self {
            capacity: branch.capacity,
            members: members.collect(),
            conditioning: conditioned
                .then(|| weights.linear("conditioning", [design.width; 2], 3.0)),
            conditions_lists,
            matcher: branch
                .matches_lists
                .then(|| weights.part("matching", |weights| Matcher::new(branch, weights))),
            item_mixing: weights.part("mixing", |weights| ItemMixing::new(branch, weights)),
            layers: Block::stack(branch.layers, branch.heads, Comparison::Rotary, weights),
            reducer: match branch.reduction {
                Reduction::Keep => Reducer::Keep,
                Reduction::Mean => Reducer::Mean,
                Reduction::Pool { summaries, layers } => Reducer::Pool(
                    weights.part("pool", |weights| Pool::new(branch, summaries, layers, weights)),
                ),
            },
        }
    }

    /// Encodes a list for each item of the parent; `parent` is the mean of that item's fields.
    pub(super) fn encode(&self, pass: &mut Pass, batch: Batch, parent: Option<&Tokens>) -> Encoded {
        let members = self.encode_members(pass, batch);
        let mut parts = Vec::from_iter(members.iter().map(|member| member.output.clone()));
        if let Some(matcher) = &self.matcher {
            let keys =
                members.iter().map(|member| member.unmixed.as_ref().unwrap_or(&member.output));
            matcher.apply(pass, &Vec::from_iter(keys), &mut parts);
        }
        let items = Grid::side_by_side(&parts);

        let condition = parent
            .zip(self.conditioning)
            .map(|(parent, map)| parent.in_matrix(pass.linear(parent.var, map)));
        let per_list = items.per_group * self.capacity;
        let shape =
            pass.shape(items.groups(), items.per_group, 1 + usize::from(condition.is_some()));
        let mut tokens = pass.sum_rows(shape, |slot| {
            let condition =
                condition.as_ref().and_then(|condition| condition.term(slot / per_list));
            Some([items.cells[slot]?].into_iter().chain(condition))
        });
        if let Some(mixing) = &self.item_mixing {
            tokens = mixing.apply(pass, &tokens);
        }
        let mixed = tokens.merged(self.capacity);
        let attended =
            self.layers.iter().fold(mixed.clone(), |tokens, layer| layer.mix(pass, &tokens));

        let summary = match &self.reducer {
            Reducer::Keep => {
                let output = attended.grid();
                let unmixed = Some(items.regrouped(output.groups()));
                return Encoded { output, summarised: None, unmixed, members };
            }
            Reducer::Mean => pass.mean(&attended.grid()),
            Reducer::Pool(pool) => {
                pool.summarise(pass, &mixed.grid(), &attended, condition.as_ref())
            }
        };
        Encoded {
            output: summary.grid(),
            summarised: Some(attended.grid()),
            unmixed: None,
            members,
        }
    }

    fn encode_members(&self, pass: &mut Pass, batch: Batch) -> Vec<Encoded> {
        let fields = Vec::from_iter(self.members.iter().filter_map(|member| match member {
            MemberEncoder::Field(embedder) => Some(embedder.embed(pass, batch)),
            MemberEncoder::Branch(_) => None,
        }));
        let mean = self.conditions_lists.then(|| pass.mean(&Grid::side_by_side(&fields)));
        let mut fields = fields.into_iter();
        Vec::from_iter(self.members.iter().filter_map(|member| match member {
            MemberEncoder::Field(_) => fields.next().map(|output| Encoded {
                output,
                summarised: None,
                unmixed: None,
                members: Vec::new(),
            }),
            MemberEncoder::Branch(list) => Some(list.encode(pass, batch, mean.as_ref())),
        }))
    }
}

/// One block over each item's own fields and summaries, which is what binds them together.
struct ItemMixing {
    block: Block,
    /// The slots of an item that take part: all but the tokens of unreduced lists.
    slots: Vec<usize>,
}

impl ItemMixing {
    fn new(branch: &Branch, weights: &mut Weights) -> Option<Self> {
        let takes_part = branch.members.iter().flat_map(|member| {
            let unreduced =
                matches!(member, Member::Branch(list) if list.reduction == Reduction::Keep);
            std::iter::repeat_n(!unreduced, member.slots())
        });
        let slots = Vec::from_iter(
            takes_part.enumerate().filter_map(|(slot, takes_part)| takes_part.then_some(slot)),
        );
        (weights.design.item_mixing && branch.layers > 0 && slots.len() > 1)
            .then(|| Self { block: Block::new(branch.heads, Comparison::Rotary, weights), slots })
    }

    fn apply(&self, pass: &mut Pass, items: &Tokens) -> Tokens {
        if self.slots.len() == items.slots.per_group {
            return self.block.mix(pass, items);
        }
        let mut all = items.grid();
        let starts = (0..all.cells.len()).step_by(all.per_group);
        let chosen = Vec::from_iter(
            starts.flat_map(|start| self.slots.iter().map(move |slot| start + slot)),
        );
        let cells = chosen.iter().map(|&slot| all.cells[slot]).collect();
        let taking_part = pass.gather(&Grid { per_group: self.slots.len(), cells });
        let mixed = self.block.mix(pass, &taking_part);
        for (index, &slot) in chosen.iter().enumerate() {
            all.cells[slot] = mixed.term(index);
        }
        pass.gather(&all)
    }
}
