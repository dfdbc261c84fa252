//! Turns the text of a registry into a valid [`Registry`], or into an error that shows the line.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, Deserializer};

use super::flaw::{Flaw, Parsed, flaw, require};
use super::parse_proof::proof;
use super::{BASE_VARIANT, Grid, Matrix, Params, Registry, Seeds, UNTRAINED_VARIANT, Variants};
use super::{defaults, document, params, parse_fixture, untrained};
use crate::project::{limits, name};

const SCHEMA: i64 = 1;

impl Registry {
    /// `origin` names the text in errors.
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        registry(text).map_err(|flaw| anyhow!(flaw.render(text, origin)))
    }
}

fn read(text: &str) -> Parsed<document::Document> {
    let mut table = DeTable::parse(text)?;
    defaults::take_in_observe(table.get_mut());
    defaults::apply(table.get_mut())?;
    parse_fixture::complete(table.get_mut())?;
    Ok(document::Document::deserialize(Deserializer::from(table))?)
}

fn registry(text: &str) -> Parsed<Registry> {
    let document = read(text).or_else(|flaw| {
        // A newer schema explains unknown keys better than the keys do.
        if let Ok(document::Version { schema }) = toml::from_str(text) {
            known_schema(&schema)?;
        }
        Err(flaw)
    })?;
    let message = format!("missing key `schema`; start the file with `schema = {SCHEMA}`");
    known_schema(document.schema.as_ref().ok_or(Flaw { span: 0..0, message })?)?;

    let mut variants = BTreeMap::from([
        (BASE_VARIANT.to_owned(), Params::new()),
        (UNTRAINED_VARIANT.to_owned(), untrained::params()),
    ]);
    for (name, values) in &document.variant {
        name::validate("variant name", name.get_ref()).map_err(|message| flaw(name, message))?;
        let reserved = name.get_ref() == BASE_VARIANT && !values.is_empty();
        require(
            !reserved,
            name,
            "`base` is the variant with no parameters; give this one another name",
        )?;
        variants.insert(name.get_ref().clone(), params::parse(values)?);
    }
    let mut variants = Variants::new(variants);
    let mut matrices = BTreeMap::new();
    for (name, entry) in &document.matrix {
        matrices.insert(name.get_ref().clone(), matrix(name, entry, &mut variants)?);
    }
    let mut ids = BTreeMap::new();
    for id in document.proof.keys() {
        if let Some(twin) = ids.insert(id.get_ref().to_ascii_lowercase(), id.get_ref()) {
            return Err(flaw(id, format!("this ID differs from `{twin}` only in letter case")));
        }
    }
    let fixtures = parse_fixture::fixtures(&document, &ids, false)?;
    let same_bits_fixtures = parse_fixture::fixtures(&document, &ids, true)?;
    let proofs = document.proof.iter().map(|(id, entry)| proof(id, entry, &ids, variants.named()));
    let store = document.store.as_ref();
    let store = store.map(|it| it.get_ref().parse().map_err(|message: String| flaw(it, message)));
    Ok(Registry {
        proofs: proofs.collect::<Parsed<_>>()?,
        fixtures,
        same_bits_fixtures,
        matrices,
        variants,
        store: store.transpose()?,
    })
}

fn known_schema(schema: &Spanned<i64>) -> Parsed<()> {
    let message =
        format!("this version reads schema {SCHEMA} only; a newer one needs a newer proof-runner");
    require(*schema.get_ref() == SCHEMA, schema, &message)
}

fn matrix(
    name: &Spanned<String>,
    entry: &document::Matrix,
    variants: &mut Variants,
) -> Parsed<Matrix> {
    name::validate("matrix name", name.get_ref()).map_err(|message| flaw(name, message))?;
    let (seeds, count, span) = match (&entry.count, &entry.seeds) {
        (Some(count), None) => (Seeds::Count(*count.get_ref()), *count.get_ref(), count.span()),
        (None, Some(list)) => {
            let seeds: Vec<u64> = distinct(&entry.seeds)?.iter().map(|seed| seed.0).collect();
            (Seeds::List(seeds), list.get_ref().len() as u64, list.span())
        }
        _ => {
            return Err(flaw(name, "a matrix takes exactly one of `count` and `seeds`"));
        }
    };
    if !(1..=limits::SEEDS).contains(&count) {
        return Err(Flaw {
            span,
            message: format!("a matrix has from 1 to {} seeds", limits::SEEDS),
        });
    }
    if let Some(share) = &entry.min_pass {
        let in_range = *share.get_ref() > 0.0 && *share.get_ref() <= 1.0;
        require(in_range, share, "`min_pass` is a share of the seeds: above 0, and at most 1")?;
    }
    let named = variants.named();
    if let Some(list) = &entry.variants
        && let Some(unknown) = list.get_ref().iter().find(|name| !named.contains_key(*name))
    {
        return Err(flaw(
            list,
            name::unknown("variant", unknown, named.keys().map(String::as_str)),
        ));
    }
    let grid =
        entry.grid.as_ref().map(|it| Grid::parse(it, variants)).transpose()?.unwrap_or_default();
    let mut planned = distinct(&entry.variants)?;
    let listed = planned.clone();
    planned.extend(grid.points.iter().filter(|point| !listed.contains(point)).cloned());
    Ok(Matrix {
        seeds,
        min_pass: entry.min_pass.as_ref().map_or(1.0, |share| *share.get_ref()),
        accelerators: distinct(&entry.accelerators)?,
        backends: distinct(&entry.backends)?,
        variants: planned,
        grid,
        ablations: entry.ablations,
    })
}

fn distinct<T: Ord + Clone>(list: &Option<Spanned<Vec<T>>>) -> Parsed<Vec<T>> {
    let Some(list) = list else {
        return Ok(Vec::new());
    };
    let items = list.get_ref();
    require(!items.is_empty(), list, "this list is empty, so the matrix would have no cells")?;
    let unique = items.iter().collect::<BTreeSet<_>>().len() == items.len();
    require(unique, list, "this list has a repeat, and a cell counts once")?;
    Ok(items.clone())
}
