//! Turns the text of a registry into a valid [`Registry`], or into an error that shows the line.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Component, Path};

use anyhow::{Result, anyhow};
use toml::Spanned;

use super::{
    BASE_VARIANT, Better, Bound, Check, Kind, Matrix, Params, Primary, Proof, Registry, Seeds,
    document,
};
use crate::name::{self, ProofId};
use crate::{fingerprint, limits, worker};

const SCHEMA: i64 = 1;

/// What is wrong, and where in the text.
struct Flaw {
    span: Range<usize>,
    message: String,
}

type Parsed<T> = Result<T, Flaw>;

fn flaw<T>(place: &Spanned<T>, message: impl Into<String>) -> Flaw {
    Flaw {
        span: place.span(),
        message: message.into(),
    }
}

fn require<T>(holds: bool, place: &Spanned<T>, message: &str) -> Parsed<()> {
    if holds {
        Ok(())
    } else {
        Err(flaw(place, message))
    }
}

impl Registry {
    /// `origin` names the text in errors.
    pub(crate) fn parse(text: &str, origin: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        registry(text).map_err(|flaw| anyhow!(flaw.render(text, origin)))
    }
}

impl Flaw {
    fn render(&self, text: &str, origin: &str) -> String {
        let before = &text[..text.floor_char_boundary(self.span.start)];
        let line = before.matches('\n').count() + 1;
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let column = before[start..].chars().count() + 1;
        let source = text[start..].lines().next().unwrap_or_default();
        format!(
            "{origin}:{line}:{column}: {}\n  line {line} | {source:.200}",
            self.message
        )
    }
}

impl From<toml::de::Error> for Flaw {
    fn from(error: toml::de::Error) -> Self {
        let mut message = error.message().replace(" field `", " key `");
        // Serde quotes the unknown name first, and then those that it expected.
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        if message.starts_with("unknown ")
            && let Some(close) = quoted.next().and_then(|given| name::closest(given, quoted))
        {
            message.truncate(message.find(", expected").unwrap_or(message.len()));
            message += &format!("; did you mean `{close}`?");
        }
        Self {
            span: error.span().unwrap_or(0..0),
            message,
        }
    }
}

fn registry(text: &str) -> Parsed<Registry> {
    let document: document::Document = toml::from_str(text).or_else(|error| {
        // A newer schema explains unknown keys better than the keys do.
        if let Ok(document::Version { schema }) = toml::from_str(text) {
            known_schema(&schema)?;
        }
        Err(Flaw::from(error))
    })?;
    let message = format!("missing key `schema`; start the file with `schema = {SCHEMA}`");
    known_schema(document.schema.as_ref().ok_or(Flaw {
        span: 0..0,
        message,
    })?)?;

    let mut variants = BTreeMap::from([(BASE_VARIANT.to_owned(), Params::new())]);
    for (name, values) in &document.variant {
        name::validate("variant name", name.get_ref()).map_err(|message| flaw(name, message))?;
        let reserved = name.get_ref() == BASE_VARIANT && !values.is_empty();
        require(
            !reserved,
            name,
            "`base` is the variant with no parameters; give this one another name",
        )?;
        variants.insert(name.get_ref().clone(), params(values)?);
    }
    let mut matrices = BTreeMap::new();
    for (name, entry) in &document.matrix {
        matrices.insert(name.get_ref().clone(), matrix(name, entry, &variants)?);
    }
    let mut ids = BTreeMap::new();
    for id in document.proof.keys() {
        if let Some(twin) = ids.insert(id.get_ref().to_ascii_lowercase(), id.get_ref()) {
            return Err(flaw(
                id,
                format!("this ID differs from `{twin}` only in letter case"),
            ));
        }
    }
    let proofs = document
        .proof
        .iter()
        .map(|(id, entry)| proof(id, entry, &ids));
    Ok(Registry {
        proofs: proofs.collect::<Parsed<_>>()?,
        matrices,
        variants,
    })
}

fn known_schema(schema: &Spanned<i64>) -> Parsed<()> {
    let message =
        format!("this version reads schema {SCHEMA} only; a newer one needs a newer proof-runner");
    require(*schema.get_ref() == SCHEMA, schema, &message)
}

fn params(values: &BTreeMap<String, Spanned<toml::Value>>) -> Parsed<Params> {
    let convert =
        |value: &Spanned<_>| json(value.get_ref(), 1).map_err(|message| flaw(value, message));
    values
        .iter()
        .map(|(key, value)| Ok((key.clone(), convert(value)?)))
        .collect()
}

fn json(value: &toml::Value, depth: usize) -> Result<serde_json::Value, String> {
    if depth > limits::NESTING {
        return Err(format!(
            "parameters nest at most {} levels deep",
            limits::NESTING
        ));
    }
    Ok(match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(number) => (*number).into(),
        toml::Value::Float(number) if number.is_finite() => (*number).into(),
        toml::Value::Float(_) => {
            return Err("a parameter must be finite, because it travels as JSON".into());
        }
        toml::Value::Boolean(flag) => (*flag).into(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => items
            .iter()
            .map(|item| json(item, depth + 1))
            .collect::<Result<_, _>>()?,
        toml::Value::Table(table) => {
            let entries = table
                .iter()
                .map(|(key, item)| Ok((key, json(item, depth + 1)?)));
            // Sorted here, so that the fingerprint holds whichever map type serde_json was built with.
            entries
                .collect::<Result<BTreeMap<_, _>, String>>()?
                .into_iter()
                .collect()
        }
    })
}

fn matrix(
    name: &Spanned<String>,
    entry: &document::Matrix,
    variants: &BTreeMap<String, Params>,
) -> Parsed<Matrix> {
    name::validate("matrix name", name.get_ref()).map_err(|message| flaw(name, message))?;
    let (seeds, count, span) = match (&entry.count, &entry.seeds) {
        (Some(count), None) => (
            Seeds::Count(*count.get_ref()),
            *count.get_ref(),
            count.span(),
        ),
        (None, Some(list)) => {
            let seeds: Vec<u64> = distinct(&entry.seeds)?.iter().map(|seed| seed.0).collect();
            (Seeds::List(seeds), list.get_ref().len() as u64, list.span())
        }
        _ => {
            return Err(flaw(
                name,
                "a matrix takes exactly one of `count` and `seeds`",
            ));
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
        require(
            in_range,
            share,
            "`min_pass` is a share of the seeds: above 0, and at most 1",
        )?;
    }
    if let Some(list) = &entry.variants
        && let Some(stray) = list
            .get_ref()
            .iter()
            .find(|name| !variants.contains_key(*name))
    {
        return Err(flaw(
            list,
            name::unknown("variant", stray, variants.keys().map(String::as_str)),
        ));
    }
    Ok(Matrix {
        seeds,
        min_pass: entry
            .min_pass
            .as_ref()
            .map_or(1.0, |share| *share.get_ref()),
        accelerators: distinct(&entry.accelerators)?,
        backends: distinct(&entry.backends)?,
        variants: distinct(&entry.variants)?,
    })
}

fn distinct<T: Ord + Clone>(list: &Option<Spanned<Vec<T>>>) -> Parsed<Vec<T>> {
    let Some(list) = list else {
        return Ok(Vec::new());
    };
    let items = list.get_ref();
    require(
        !items.is_empty(),
        list,
        "this list is empty, so the matrix would have no cells",
    )?;
    let unique = items.iter().collect::<BTreeSet<_>>().len() == items.len();
    require(
        unique,
        list,
        "this list has a repeat, and a cell counts once",
    )?;
    Ok(items.clone())
}

fn proof(
    id: &Spanned<ProofId>,
    entry: &document::Proof,
    ids: &BTreeMap<String, &ProofId>,
) -> Parsed<Proof> {
    let checks = entry.checks.get_ref();
    require(
        !checks.is_empty(),
        &entry.checks,
        "a proof needs a check, or it could not fail",
    )?;
    let checks: Vec<Check> = checks.iter().map(check).collect::<Parsed<_>>()?;
    if let Some(reason) = &entry.known_miss {
        require(
            !reason.get_ref().trim().is_empty(),
            reason,
            "say why the proof is expected to miss",
        )?;
    }
    let timeout = entry
        .timeout
        .as_ref()
        .map(|text| worker::parse_timeout(text.get_ref()).map_err(|why| flaw(text, why)));
    let control =
        entry.control.as_ref().map(
            |given| match ids.get(&given.get_ref().to_ascii_lowercase()) {
                Some(&control) if control == id.get_ref() => {
                    Err(flaw(given, "a proof cannot be its own control"))
                }
                Some(&control) => Ok(control.clone()),
                None => Err(flaw(
                    given,
                    name::unknown("proof", given.get_ref(), ids.values().map(|id| &***id)),
                )),
            },
        );
    Ok(Proof {
        id: id.get_ref().clone(),
        title: entry.title.clone(),
        family: entry.family.clone(),
        kind: kind(id, entry)?,
        seed: entry.seed.0,
        timeout: timeout.transpose()?,
        primary: primary(entry, &checks)?,
        checks,
        known_miss: entry.known_miss.clone().map(Spanned::into_inner),
        limitation: entry.limitation,
        control: control.transpose()?,
    })
}

fn kind(id: &Spanned<ProofId>, entry: &document::Proof) -> Parsed<Kind> {
    match (&entry.module, &entry.command) {
        (Some(module), None) => {
            if let Some(sources) = &entry.sources {
                return Err(flaw(
                    sources,
                    "`sources` is for command proofs; the build finds those of a module",
                ));
            }
            if let Some(story) = &entry.story {
                return Err(flaw(
                    story,
                    "`story` is for command proofs; a module's story is its `//!` comment",
                ));
            }
            Ok(Kind::Compiled {
                module: module.get_ref().clone(),
            })
        }
        (None, Some(command)) => {
            let has_program = command
                .get_ref()
                .first()
                .is_some_and(|program| !program.is_empty());
            require(
                has_program,
                command,
                "`command` needs a program, as in [\"python\", \"experiment.py\"]",
            )?;
            let sources = entry
                .sources
                .as_ref()
                .filter(|sources| !sources.get_ref().is_empty());
            let cure =
                "a command proof needs `sources`: the files whose change makes its records stale";
            let sources = sources.ok_or_else(|| flaw(command, cure))?.get_ref();
            for pattern in sources {
                fingerprint::Pattern::new(pattern.get_ref())
                    .map_err(|why| flaw(pattern, why.to_string()))?;
            }
            if let Some(story) = &entry.story {
                let mut parts = Path::new(story.get_ref()).components();
                let inside =
                    parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
                require(
                    inside,
                    story,
                    "`story` must be a relative path inside the project",
                )?;
            }
            Ok(Kind::Command {
                command: command.get_ref().clone(),
                sources: sources
                    .iter()
                    .map(|pattern| pattern.get_ref().clone())
                    .collect(),
                story: entry.story.clone().map(Spanned::into_inner),
            })
        }
        _ => Err(flaw(
            id,
            "a proof takes exactly one of `module` and `command`",
        )),
    }
}

fn check(place: &Spanned<document::Check>) -> Parsed<Check> {
    let entry = place.get_ref();
    let within = entry.within.as_deref().map(|ends| match *ends {
        [low, high] if low <= high => Ok(Bound::Within(low, high)),
        _ => Err(flaw(
            place,
            "`within` takes two numbers, the lower one first",
        )),
    });
    let bounds = [
        entry.at_least.map(Bound::AtLeast),
        entry.at_most.map(Bound::AtMost),
        entry.above.map(Bound::Above),
        entry.below.map(Bound::Below),
        within.transpose()?,
        entry.equals.map(Bound::Equals),
    ];
    let mut given = bounds.into_iter().flatten();
    let cure =
        "this check has no bound; add one of at_least, at_most, above, below, within and equals";
    let bound = given.next().ok_or_else(|| flaw(place, cure))?;
    require(
        given.next().is_none(),
        place,
        "this check has more than one bound; use `within`, or two checks",
    )?;
    require(
        bound.thresholds().iter().all(|x| x.is_finite()),
        place,
        "a bound must be finite",
    )?;
    require(
        !entry.measurement.is_empty(),
        place,
        "this check names no measurement",
    )?;
    Ok(Check {
        name: entry
            .name
            .clone()
            .unwrap_or_else(|| format!("{} {bound}", entry.measurement)),
        measurement: entry.measurement.clone(),
        bound,
    })
}

fn primary(entry: &document::Proof, checks: &[Check]) -> Parsed<Option<Primary>> {
    let Some(primary) = &entry.primary else {
        return match &entry.better {
            Some(better) => Err(flaw(
                better,
                "`better` describes `primary`, which is not set",
            )),
            None => Ok(None),
        };
    };
    let own = checks
        .iter()
        .filter(|check| check.measurement == *primary.get_ref());
    let told: Vec<Better> = own.filter_map(|check| check.bound.better()).collect();
    let agreed = told
        .first()
        .copied()
        .filter(|first| told.iter().all(|other| other == first));
    let cure =
        "no check tells which way this measurement improves; add better = \"higher\" or \"lower\"";
    let better = entry
        .better
        .as_ref()
        .map(|better| *better.get_ref())
        .or(agreed);
    Ok(Some(Primary {
        measurement: primary.get_ref().clone(),
        better: better.ok_or_else(|| flaw(primary, cure))?,
    }))
}
