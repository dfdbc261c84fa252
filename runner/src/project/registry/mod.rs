//! The registry: which proofs there are, what each must meet, and the matrices and variants.
//!
//! A [`Registry`] is valid by construction: [`parse`] refuses anything else, pointing at the line.

mod check;
mod defaults;
mod document;
mod flaw;
mod grid;
mod must_miss;
mod params;
mod parse;
mod parse_fixture;
mod parse_must_miss;
mod parse_proof;
mod parse_reads;
mod point;
mod untrained;
mod variants;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

pub(crate) use self::check::{Better, Bound, Check, Over, rule};
pub(crate) use self::grid::Grid;
pub(crate) use self::must_miss::{MustMiss, NoAblation};
pub(crate) use self::parse_proof::parse_timeout;
pub(crate) use self::point::{Assignment, parse_assignment, spell};
pub(crate) use self::untrained::{STEPS_VARIABLE, UNTRAINED_VARIANT, is_untrained};
pub(crate) use self::variants::Variants;
use super::device::Accelerator;
use super::limits;
use super::name::{self, ProofId};
use super::store_address::StoreAddress;

pub(crate) const FILE_NAME: &str = "registry.toml";
/// The variant with no parameters, which every registry has.
pub(crate) const BASE_VARIANT: &str = "base";

/// The variable that gives a command its parameters.
pub(crate) const PARAMS_VARIABLE: &str = "PROOF_PARAMS";

/// The parameters of a variant.
pub(crate) type Params = BTreeMap<String, serde_json::Value>;

#[derive(Debug)]
pub(crate) struct Registry {
    /// Sorted by ID.
    pub proofs: Vec<Proof>,
    /// Each is a command with no checks, and comes after those that it needs.
    pub fixtures: Vec<Proof>,
    /// The same fixtures, as they are built for a proof with `same_bits`.
    same_bits_fixtures: Vec<Proof>,
    pub matrices: BTreeMap<String, Matrix>,
    pub variants: Variants,
    /// Where the team keeps its records.
    pub store: Option<StoreAddress>,
}

#[derive(Debug)]
pub(crate) struct Proof {
    pub id: ProofId,
    pub title: String,
    pub family: Option<String>,
    pub kind: Kind,
    pub seed: u64,
    pub timeout: Option<Duration>,
    /// Empty for a proof that is still being written, which can have no evidence. The check that all
    /// measurements are finite is not among them.
    pub checks: Vec<Check>,
    /// The fixtures whose folders it is given.
    pub needs: Vec<String>,
    pub must_miss: MustMiss,
    pub primary: Option<Primary>,
    /// Why the proof is expected to miss.
    pub known_miss: Option<String>,
    /// The claim is that something cannot be learned.
    pub limitation: bool,
    /// The proof of the primitive that this one builds on, which the registry names with `control`.
    pub builds_on: Option<ProofId>,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Compiled { module: String },
    Command { command: Vec<String>, reads: Reads, story: Option<String> },
}

/// What the registry says of a command's inputs.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Reads {
    /// Patterns of files that are always inputs, and `!patterns` of those that never are.
    pub sources: Vec<String>,
    /// Names of variables that are always inputs, and `!NAMES` of those that never are.
    pub env: Vec<String>,
    /// Folders of plain data, which any run may read whichever run fetched it.
    pub downloads: Vec<String>,
    pub lock: Option<String>,
    /// False with `observe = false`.
    pub is_watched: bool,
    /// Whether it computes with our [arithmetic](super::arithmetic). A fixture does if its proof does.
    pub same_bits: bool,
}

/// The measurement that comparisons and plots use.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Primary {
    pub measurement: String,
    pub better: Better,
}

#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub seeds: Seeds,
    /// The share of seeds that must be met, in (0, 1].
    pub min_pass: f64,
    /// Each of these lists is empty when the matrix leaves it open.
    pub accelerators: Vec<Accelerator>,
    pub backends: Vec<String>,
    /// Those that it lists, and then the points of its grid.
    pub variants: Vec<String>,
    pub grid: Grid,
    /// Each proof also gets its own `must_miss` variants, and the base variant to hold them to.
    pub ablations: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Seeds {
    /// A proof's own seed and those after it.
    Count(u64),
    /// Not empty, and without repeats.
    List(Vec<u64>),
}

impl Seeds {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Count(count) => *count as usize,
            Self::List(seeds) => seeds.len(),
        }
    }

    pub(crate) fn of(&self, proof: &Proof) -> Vec<u64> {
        match self {
            Self::Count(count) => (proof.seed..=u64::MAX).take(*count as usize).collect(),
            Self::List(seeds) => seeds.clone(),
        }
    }

    /// Fails if a proof's own seed leaves no room for the rest.
    pub(crate) fn check(&self, Proof { id, seed, .. }: &Proof) -> Result<()> {
        match self {
            Self::Count(count) if seed.checked_add(count - 1).is_none() => bail!(
                "{id}: {count} seeds from {seed} would pass the largest, {}; give it a smaller `seed`",
                u64::MAX
            ),
            _ => Ok(()),
        }
    }
}

impl Matrix {
    /// The variants that it plans for a proof, in order.
    pub(crate) fn variants_of<'a>(&'a self, proof: &'a Proof) -> BTreeSet<&'a str> {
        let ablations = Vec::from_iter(proof.must_miss.variants().filter(|_| self.ablations));
        let with_base = self.variants.is_empty() || !ablations.is_empty();
        let named = self.variants.iter().chain(ablations).map(String::as_str);
        named.chain(with_base.then_some(BASE_VARIANT)).collect()
    }
}

impl Proof {
    /// The primary measurement, or else the first that is checked.
    pub(crate) fn leading_measurement(&self) -> Option<&str> {
        let primary = self.primary.as_ref().map(|primary| &*primary.measurement);
        primary.or(self.checks.first().map(|check| &*check.measurement))
    }

    pub(crate) fn reads(&self) -> Option<&Reads> {
        match &self.kind {
            Kind::Compiled { .. } => None,
            Kind::Command { reads, .. } => Some(reads),
        }
    }

    pub(crate) fn has_same_bits(&self) -> bool {
        self.reads().is_some_and(|reads| reads.same_bits)
    }

    pub(crate) fn module(&self) -> Option<&str> {
        match &self.kind {
            Kind::Compiled { module } => Some(module),
            Kind::Command { .. } => None,
        }
    }
}

impl Registry {
    /// Finds a proof by its ID, in any letter case.
    pub(crate) fn proof(&self, id: &str) -> Result<&Proof> {
        let exact = self.proofs.binary_search_by(|proof| (*proof.id).cmp(id)).ok();
        let index = exact
            .or_else(|| self.proofs.iter().position(|proof| proof.id.eq_ignore_ascii_case(id)));
        let ids = self.proofs.iter().map(|proof| &*proof.id);
        index
            .map(|index| &self.proofs[index])
            .ok_or_else(|| anyhow!(name::unknown("proof", id, ids)))
    }

    /// The named proofs once each, or else all those of a family or of the registry.
    /// An empty selection is an error.
    pub(crate) fn select(&self, ids: &[String], family: Option<&str>) -> Result<Vec<&Proof>> {
        let mut selected: Vec<&Proof> = match ids {
            [] => self.proofs.iter().collect(),
            _ => ids.iter().map(|id| self.proof(id)).collect::<Result<_>>()?,
        };
        let mut seen = BTreeSet::new();
        selected.retain(|proof| seen.insert(&proof.id));
        if let Some(family) = family {
            let families: BTreeSet<&str> =
                self.proofs.iter().filter_map(|proof| proof.family.as_deref()).collect();
            let same = |other: &str| other.eq_ignore_ascii_case(family);
            ensure!(families.iter().copied().any(same), name::unknown("family", family, families));
            let belongs = |proof: &&Proof| proof.family.as_deref().is_some_and(same);
            // Dropping it would pass a gate without a proof that was asked for by name.
            if !ids.is_empty()
                && let Some(outsider) = selected.iter().find(|proof| !belongs(proof))
            {
                bail!("{} is not in the family `{family}`", outsider.id);
            }
            selected.retain(belongs);
        }
        ensure!(!selected.is_empty(), "the registry has no proofs; add one with `new`");
        Ok(selected)
    }

    /// Every fixture, as it is built with or without `same_bits`.
    pub(crate) fn fixtures_with(&self, same_bits: bool) -> &[Proof] {
        if same_bits { &self.same_bits_fixtures } else { &self.fixtures }
    }

    /// The fixtures that a proof or a fixture rests on, directly or not, in the order of building.
    pub(crate) fn fixtures_of(&self, proof: &Proof) -> Vec<&Proof> {
        let (mut needed, mut found) = (Vec::from_iter(&proof.needs), Vec::new());
        for fixture in self.fixtures_with(proof.has_same_bits()).iter().rev() {
            if needed.iter().any(|name| **name == *fixture.id) {
                needed.extend(&fixture.needs);
                found.push(fixture);
            }
        }
        found.reverse();
        found
    }

    pub(crate) fn matrix(&self, name: &str) -> Result<&Matrix> {
        let known = self.matrices.keys().map(String::as_str);
        self.matrices.get(name).ok_or_else(|| anyhow!(name::unknown("matrix", name, known)))
    }

    /// Fails if a proof cannot be given a variant's parameters.
    pub(crate) fn check_variant(&self, proof: &Proof, name: &str) -> Result<()> {
        let bytes = serde_json::to_vec(&self.variants.params(name)?)?.len();
        ensure!(
            proof.module().is_some() || bytes <= limits::PARAMS_BYTES,
            "the variant `{name}` is {bytes} bytes of JSON, and PROOF_PARAMS has a limit of {}; put \
             the data in a file, and name the file in the variant",
            limits::PARAMS_BYTES
        );
        Ok(())
    }
}

pub(crate) fn any_compiled(proofs: &[&Proof]) -> bool {
    proofs.iter().any(|proof| proof.module().is_some())
}
