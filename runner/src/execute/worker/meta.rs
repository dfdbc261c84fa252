//! Reads what a command says about itself in `PROOF_META`. Unknown keys are ignored. It reads on
//! past a fault, because a loss anywhere in the file may have diverged.

use std::collections::BTreeMap;

use crate::project::curve::{Curve, Point};
use crate::project::device::Accelerator;
use crate::project::json::Json;
use crate::project::limits;
use crate::project::links::{self, Links};
use crate::project::number::{Number, quote_non_finite};
use crate::project::trace::Trace;

const CURVE_FORMS: &str = "a curve is a list of losses, a list of [step, loss] pairs, or an object of two such lists, `loss` and `validation_loss`";

#[derive(Default)]
pub(super) struct Meta {
    pub accelerator: Option<Accelerator>,
    pub device: Option<String>,
    pub versions: BTreeMap<String, String>,
    pub inputs: Vec<String>,
    pub links: Links,
    /// In the order in which their stages were first named, which is taken for that of training.
    pub curves: Vec<Curve>,
    /// Where each stage is in `curves`.
    places: BTreeMap<String, usize>,
    /// The first thing that is wrong with the file.
    pub fault: Option<String>,
}

impl Meta {
    pub(super) fn read(text: &str) -> Self {
        let (json, ending) = Json::read(&quote_non_finite(text));
        let mut meta = ending.err().map(Self::refused).unwrap_or_default();
        if !matches!(json, Json::Object(_)) {
            meta.fail("it must hold one JSON object");
        }
        for (key, value) in json.entries() {
            match (key.as_str(), value) {
                (_, Json::Null) => {}
                ("accelerator", Json::Text(name)) => meta.set_accelerator(name),
                ("device", Json::Text(name)) => meta.device = Some(name.clone()),
                ("accelerator" | "device", _) => meta.fail(&format!("`{key}` must be a string")),
                ("versions", Json::Object(versions)) => meta.add_versions(versions),
                ("versions", _) => meta.fail("`versions` must be an object of names and versions"),
                ("links", Json::Object(links)) => meta.add_links(links),
                ("links", _) => meta.fail("`links` must be an object of names and addresses"),
                ("inputs", _) => meta.add_inputs(value),
                ("curves", Json::Object(stages)) => {
                    stages.iter().for_each(|(stage, losses)| meta.add_curve(stage, losses));
                }
                ("curves", _) => {
                    meta.fail("`curves` must be an object with a curve for each stage");
                    meta.add_curve("train", value);
                }
                _ => {}
            }
        }
        meta
    }

    fn refused(why: impl ToString) -> Self {
        Self { fault: Some(why.to_string()), ..Self::default() }
    }

    fn fail(&mut self, why: &str) {
        self.fault.get_or_insert_with(|| why.to_owned());
    }

    fn set_accelerator(&mut self, name: &str) {
        self.accelerator = Some(match name.to_lowercase().split(':').next() {
            Some("cpu") => Accelerator::Cpu,
            Some("gpu" | "cuda") => Accelerator::Gpu,
            Some("mps") => Accelerator::Mps,
            _ => {
                return self.fail(&format!(
                    "the accelerator `{name:.40}` is none of cpu, gpu (or cuda) and mps"
                ));
            }
        });
    }

    fn add_inputs(&mut self, inputs: &Json) {
        let items = if let Json::List(items) = inputs { items } else { &[Json::Null][..] };
        for item in items {
            match item.text().filter(|path| !path.is_empty() && !path.contains('\0')) {
                Some(path) => self.inputs.push(path.to_owned()),
                None => self.fail("`inputs` must be a list of paths"),
            }
        }
    }

    fn add_links(&mut self, given: &[(String, Json)]) {
        for (name, address) in given {
            if let Err(why) = links::add(&mut self.links, name, address.text().unwrap_or_default())
            {
                self.fail(&why);
            }
        }
    }

    fn add_versions(&mut self, versions: &[(String, Json)]) {
        for (name, version) in versions.iter().filter(|(_, json)| !matches!(json, Json::Null)) {
            let text = version.text().map_or_else(|| version.to_value().to_string(), str::to_owned);
            self.versions.insert(name.clone(), text);
        }
    }

    fn add_curve(&mut self, stage: &str, losses: &Json) {
        let mut curve = Curve { stage: stage.to_owned(), ..Curve::default() };
        if !matches!(losses, Json::Object(_)) {
            self.set_series(&mut curve.loss, losses);
        } else if !losses.entries().iter().any(|(key, _)| key == "loss" || key == "trace") {
            self.fail(CURVE_FORMS);
        }
        for (key, series) in losses.entries() {
            match (key.as_str(), series) {
                ("validation_loss" | "trace", Json::Null) => {}
                ("trace", _) => match trace(series) {
                    Some(trace) => curve.trace = trace,
                    None => self.fail(&format!(
                        "a `trace` is a list of [step, digest] pairs, and a digest is 1 to {} ASCII \
                         characters with no spaces",
                        limits::DIGEST_BYTES
                    )),
                },
                ("loss", _) => self.set_series(&mut curve.loss, series),
                ("validation_loss", _) => self.set_series(&mut curve.validation_loss, series),
                _ => {}
            }
        }
        // Such as `val_loss`. Its form is the command's own affair, but not its divergence.
        let mut others =
            losses.entries().iter().filter(|(key, _)| key.to_lowercase().contains("loss"));
        if curve.divergence().is_none() {
            curve.validation_loss.extend(others.find_map(|(_, series)| divergence(series)));
        }
        let steps = curve.loss.iter().chain(&curve.validation_loss).map(|(step, _)| *step);
        curve.steps = steps.max().unwrap_or(0);
        curve.thin();

        if self.curves.len() >= limits::CURVES && !self.places.contains_key(stage) {
            self.fail(&format!("there are more than the limit of {} curves", limits::CURVES));
            if curve.divergence().is_none() || self.curves.len() > limits::CURVES {
                return;
            }
        }
        let place = *self.places.entry(stage.to_owned()).or_insert(self.curves.len());
        match self.curves.get_mut(place) {
            None => self.curves.push(curve),
            Some(earlier) if earlier.divergence().is_none() => *earlier = curve,
            Some(_) => {}
        }
    }

    /// A repeated key replaces the points before it, unless they diverged.
    fn set_series(&mut self, points: &mut Vec<Point>, series: &Json) {
        let read = match series {
            Json::List(items) => (1..).zip(items).map(|(step, item)| point(step, item)).collect(),
            _ => None,
        };
        let read = read.unwrap_or_else(|| {
            self.fail(CURVE_FORMS);
            Vec::from_iter(divergence(series))
        });
        if points.iter().all(|(_, loss)| loss.0.is_finite()) {
            *points = read;
        }
    }
}

/// A loss, which is at `step`, or a pair with a step of its own.
fn point(step: u64, item: &Json) -> Option<Point> {
    let (step, loss) = match item {
        Json::List(pair) => match pair.as_slice() {
            [Json::Number(step), loss] => (step.as_u64()?, loss),
            _ => return None,
        },
        loss => (step, loss),
    };
    // pandas and JavaScript write NaN as null.
    Some((step, Number(if matches!(loss, Json::Null) { f64::NAN } else { loss.number()? })))
}

fn trace(series: &Json) -> Option<Trace> {
    let Json::List(items) = series else { return None };
    let point = |item: &Json| {
        let Json::List(pair) = item else { return None };
        let [Json::Number(step), Json::Text(digest)] = pair.as_slice() else { return None };
        step.as_u64().zip(Trace::can_hold(digest).then(|| digest.clone()))
    };
    items.iter().map(point).collect::<Option<_>>().map(Trace)
}

/// The first loss that is not finite, in a series of any form.
fn divergence(series: &Json) -> Option<Point> {
    let items = if let Json::List(items) = series { items } else { std::slice::from_ref(series) };
    (1..).zip(items).find_map(|(step, item)| {
        let loss = Number(item.non_finite()?);
        Some(point(step, item).unwrap_or((step, loss)))
    })
}
