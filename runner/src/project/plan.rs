//! The cells that a selection asks for. A plan depends on the registry and the request alone, never
//! on the records or on the order in which things were named.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use anyhow::{Result, ensure};

use super::bundles::bundles;
use super::cell::{Budget, Cell, Mode};
use super::device::Accelerator;
use super::limits;
use super::registry::{Grid, Matrix, NoAblation, Proof, Registry, Seeds};
use super::suite::Suite;

pub(crate) struct Plan<'a> {
    /// In order. None is empty.
    pub groups: Vec<Group<'a>>,
    /// The share of a group's seeds that must be met.
    pub min_pass: f64,
    /// As in [`Axes`].
    pub named: bool,
    pub shard: Option<Shard>,
}

/// Cells that differ only in their seeds, and so get one verdict.
pub(crate) struct Group<'a> {
    pub proof: &'a Proof,
    pub cells: Vec<Cell>,
    /// The cells are full runs of a matrix that asks for ablations, and the proof has none.
    pub no_ablation: Option<NoAblation>,
}

/// What to cross with each proof.
pub(crate) struct Axes {
    pub matrix: Matrix,
    /// The seeds are those of a matrix of the registry, so that nobody chose them after the fact.
    pub named: bool,
    /// Not empty, and all of one mode.
    pub budgets: Vec<Budget>,
    /// For compiled proofs, where the matrix names no accelerator. Commands then get the CPU.
    pub fallback: Accelerator,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(
        registry: &Registry,
        suite: &Suite,
        proofs: &[&'a Proof],
        axes: &Axes,
    ) -> Result<Self> {
        let matrix = &axes.matrix;
        let backends = or(matrix.backends.iter().map(|name| Some(name.as_str())), None);
        let budgets = or(axes.budgets.iter().copied(), Budget::Full);
        for variant in &matrix.variants {
            registry.variants.params(variant)?;
        }
        let mut proofs = proofs.to_vec();
        proofs.sort_by_key(|proof| &proof.id);

        let (mut groups, mut size) = (Vec::new(), 0);
        for proof in proofs {
            let mut variants = matrix.variants_of(proof);
            // Every rung of an untrained ladder is the same run, so it is planned only by name.
            if budgets.iter().any(|budget| budget.mode() == Mode::Ladder) {
                variants.retain(|variant| {
                    !registry.variants.is_untrained(variant)
                        || matrix.variants.iter().any(|named| named == variant)
                });
            }
            let fallback = proof.module().map_or(Accelerator::Cpu, |_| axes.fallback);
            let mut targets = BTreeSet::new();
            for accelerator in or(matrix.accelerators.iter().copied(), fallback) {
                for backend in &backends {
                    targets.insert(suite.target_of(proof, accelerator, *backend)?);
                }
            }
            matrix.seeds.check(proof)?;
            let mut seeds = matrix.seeds.of(proof);
            seeds.sort_unstable();
            size += [variants.len(), targets.len(), budgets.len(), seeds.len()]
                .iter()
                .map(|&length| length as u128)
                .product::<u128>();
            ensure!(
                size <= limits::CELLS.into(),
                "that is more than the limit of {} cells; sweep it in parts",
                limits::CELLS
            );
            for variant in &variants {
                for target in &targets {
                    for &budget in &budgets {
                        let cell = |&seed| Cell {
                            proof: proof.id.clone(),
                            variant: (*variant).to_owned(),
                            target: target.clone(),
                            budget,
                            seed,
                        };
                        let asks = matrix.ablations && budget == Budget::Full;
                        let no_ablation = proof.must_miss.absence().filter(|_| asks);
                        let cells = seeds.iter().map(cell).collect();
                        groups.push(Group { proof, cells, no_ablation });
                    }
                }
            }
        }
        Ok(Self { groups, min_pass: matrix.min_pass, named: axes.named, shard: None })
    }

    /// Keeps the cells that are dealt to one shard in turn, which may be none.
    pub(crate) fn narrow(&mut self, shard: Shard, registry: &Registry) {
        let bundles = bundles(registry, self.cells());
        self.narrow_to(shard, bundles.into_iter().map(|bundle| shard.holds(bundle)));
    }

    /// `is_held` says of each cell, in order, whether it is the shard's.
    pub(crate) fn narrow_to(&mut self, shard: Shard, mut is_held: impl Iterator<Item = bool>) {
        for group in &mut self.groups {
            group.cells.retain(|_| is_held.next() == Some(true));
        }
        self.groups.retain(|group| !group.cells.is_empty());
        self.shard = Some(shard);
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.groups.iter().flat_map(|group| &group.cells)
    }

    pub(crate) fn contains(&self, cell: &Cell) -> bool {
        self.groups.iter().any(|group| group.cells.binary_search(cell).is_ok())
    }

    /// Each proof once.
    pub(crate) fn proofs(&self) -> impl Iterator<Item = &'a Proof> {
        let of_one_proof = self.groups.chunk_by(|a, b| a.proof.id == b.proof.id);
        of_one_proof.map(|groups| groups[0].proof)
    }
}

impl Group<'_> {
    /// Stands for the group in everything but the seed.
    pub(crate) fn first(&self) -> &Cell {
        &self.cells[0]
    }

    pub(crate) fn mode(&self) -> Mode {
        self.first().budget.mode()
    }
}

impl Axes {
    /// Full runs of a matrix of the registry, on the CPU unless it says otherwise.
    pub(crate) fn of(matrix: Matrix) -> Self {
        Self { matrix, named: true, budgets: vec![Budget::Full], fallback: Accelerator::Cpu }
    }

    /// Full runs of seeds that must all be met.
    pub(crate) fn of_seeds(seeds: Seeds) -> Self {
        let matrix = Matrix {
            seeds,
            min_pass: 1.0,
            accelerators: Vec::new(),
            backends: Vec::new(),
            variants: Vec::new(),
            grid: Grid::default(),
            ablations: false,
        };
        Self { named: false, ..Self::of(matrix) }
    }
}

/// The values in order and once each, or else the default.
fn or<T: Ord>(values: impl Iterator<Item = T>, default: T) -> BTreeSet<T> {
    let values: BTreeSet<T> = values.collect();
    if values.is_empty() { BTreeSet::from([default]) } else { values }
}

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    pub(crate) fn new(number: usize, count: usize) -> Option<Self> {
        (1..=count).contains(&number).then_some(Self { number, count })
    }

    pub(crate) fn number(self) -> usize {
        self.number
    }

    pub(crate) fn count(self) -> usize {
        self.count
    }

    /// Bundles are dealt out in turn, so that the seeds of a slow proof spread over the shards.
    pub(crate) fn holds(self, bundle: usize) -> bool {
        bundle % self.count + 1 == self.number
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(number, count): (&str, &str)| Self::new(number.parse().ok()?, count.parse().ok()?);
        text.split_once('/').and_then(parse).ok_or("a shard is m/n with m from 1 to n, such as 2/4")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.count)
    }
}
