//! Encodes one list: condition on the parent, mix within items, attend across them, reduce.

use super::{
    Batch,
    blocks::{Block, Comparison},
    encoded::Encoded,
    fields::Embedder,
    matching::Matcher,
    pool::Pool,
    search::Search,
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
    search: Option<Search>,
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
        let conditions_lists = branch.has_inputs_and_lists() && !branch.searches_lists;
        let was_sharing = weights.shares_declared_rows;
        weights.shares_declared_rows |= branch.searches_lists;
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
        let members = members.collect();
        weights.shares_declared_rows = was_sharing;
        Self {
            capacity: branch.capacity,
            members,
            conditioning: conditioned
                .then(|| weights.linear("conditioning", [design.width; 2], 3.0)),
            conditions_lists,
            search: branch
                .searches_lists
                .then(|| weights.part("search", |weights| Search::new(branch, weights))),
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
        let mut members = self.encode_members(pass, batch);
        if let Some(search) = &self.search {
            search.apply(pass, &mut members);
        }
        let mut parts = Vec::from_iter(members.iter().map(|member| member.output.clone()));
        if let Some(matcher) = &self.matcher {
            let keys = members.iter().map(Encoded::compared);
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
                let unmixed = Some(Grid { per_group: output.per_group, cells: items.cells });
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
