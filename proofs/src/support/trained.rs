//! Trains a model the way the runner asked: its device, step cap, variant and progress reports.

use std::ops::{Deref, DerefMut};

use anyhow::Context as _;
use proof_model::{Design, Member, Model, Progress, Snapshot};
use proof_runner::Node;

use super::{
    Answers, Branch, Context, Measurements, Result, Row, Splits, Training, column, metrics::mean,
    share_right,
};
use crate::backends;

/// The shares of each phase's steps over which the rate rises from zero, and falls to it.
const WARM_UP: f64 = 0.1;
const COOL_DOWN: f64 = 0.5;

/// A model, and the rows that its scales and baselines come from.
pub struct Trained<'a> {
    model: Model,
    data: &'a Splits,
}

/// Whether the variant takes `part` out of a proof, by `without = "part"`.
pub fn ablated(cx: &Context, part: &str) -> Result<bool> {
    Ok(cx.param::<String>("without")?.is_some_and(|without| without == part))
}

/// A model of `schema`, `width` wide, trained on `data`. The root's name labels its loss curve.
///
/// Models trained within one proof share their streams, so they differ only as their arguments do.
pub fn train<'a>(
    cx: &Context,
    schema: &Branch,
    width: usize,
    training: Training,
    data: &'a Splits,
) -> Result<Trained<'a>> {
    let mut trained = untrained(cx, schema, width, data)?;
    trained.train_on(cx, schema.name(), training, data)?;
    Ok(trained)
}

/// The model that [`train`] starts from.
pub fn untrained<'a>(
    cx: &Context,
    schema: &Branch,
    width: usize,
    data: &'a Splits,
) -> Result<Trained<'a>> {
    let mut design = Design::new(cx.param("d_model")?.unwrap_or(width));
    let switches = [
        ("sum_lane", &mut design.sum_lane),
        ("item_mixing", &mut design.item_mixing),
        ("shared_salt", &mut design.shared_salt),
        ("tied_matching", &mut design.tied_matching),
        ("null_state", &mut design.null_state),
        ("whole_circles", &mut design.whole_circles),
        ("hidden_uncounted", &mut design.hidden_uncounted),
    ];
    for (name, switch) in switches {
        *switch = cx.param(name)?.unwrap_or(*switch);
    }
    let device = backends::device_of(cx)?;
    let mut model = Model::new(schema, design, &data.train, &device, &mut cx.stream("weights"))?;
    plant_fault(cx, &mut model)?;
    cx.describe(schema.name(), diagram(schema, "root", &format!("width {}, ", design.width)));
    Ok(Trained { model, data })
}

/// Plants the variant's `fault`, if it has one.
fn plant_fault(cx: &Context, model: &mut Model) -> Result<()> {
    if let Some(fault) = cx.param("fault")? {
        model.plant(fault, &mut cx.stream("fault"))?;
    }
    Ok(())
}

fn diagram(branch: &Branch, kind: &str, preface: &str) -> Node {
    let node = Node::new(branch.name(), kind, format!("{preface}{}", branch.settings()));
    branch.members().iter().fold(node, |node, member| {
        node.child(match member {
            Member::Field(field) => Node::new(field.name(), field.type_name(), field.settings()),
            Member::Branch(list) => diagram(list, "list", ""),
        })
    })
}

impl Deref for Trained<'_> {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.model
    }
}

impl DerefMut for Trained<'_> {
    fn deref_mut(&mut self) -> &mut Model {
        &mut self.model
    }
}

impl Trained<'_> {
    /// A phase of training with a new optimiser, whose loss curve is called `name`.
    ///
    /// A variant whose fault shows without learning shortens every phase, by `most_steps`.
    pub fn train_on(
        &mut self,
        cx: &Context,
        name: &str,
        training: Training,
        data: &Splits,
    ) -> Result<()> {
        let most_steps = cx.param("most_steps")?.unwrap_or(usize::MAX);
        let steps = cx.steps(training.budget().min(most_steps));
        let mut training = training.steps(steps);
        if !ablated(cx, "schedule")? {
            training = training.warm_up(WARM_UP).cool_down(COOL_DOWN);
        }
        let mut stage = cx.stage(name, steps);
        let report = |progress| match progress {
            Progress::Step(step) => stage.step(step),
            Progress::Loss(step, loss) => stage.loss(step, loss),
            Progress::ValidationLoss(step, loss) => stage.validation_loss(step, loss),
        };
        let Splits { train, validation, .. } = data;
        self.model.train(training, train, validation, &mut cx.stream("batches"), report)?;
        self.trace().iter().for_each(|(step, digest)| stage.weights(*step, digest));
        #[cfg(test)]
        crate::golden::note(self.trace());
        Ok(())
    }

    /// A copy, by way of a saved file.
    pub fn reloaded(&mut self, cx: &Context) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("model.safetensors");
        self.save(&path)?;
        let mut model = Model::load(&path, &backends::device_of(cx)?)?;
        plant_fault(cx, &mut model)?;
        Ok(Self { model, data: self.data })
    }

    /// How many of a reloaded copy's state and its answers differ from this model's, in any bit.
    pub fn round_trip_faults(&mut self, cx: &Context, rows: &[Row], target: &str) -> Result<f64> {
        let mut copy = self.reloaded(cx)?;
        let [own, copied] = [self.predict(rows, target)?, copy.predict(rows, target)?];
        let same = [self.snapshot()? == copy.snapshot()?, own == copied];
        Ok(same.iter().filter(|same| !**same).count() as f64)
    }

    /// How many pieces of state have been changed, lost or added since `before`.
    pub fn changes_since(&mut self, before: &Snapshot) -> Result<f64> {
        let now = self.snapshot()?;
        Ok(before.changed_in(&now).len().max(now.changed_in(before).len()) as f64)
    }

    /// The share of the rows whose likeliest label for a target of the root is their own.
    pub fn accuracy(&mut self, rows: &[Row], target: &str) -> Result<f64> {
        let truth = Vec::from_iter(rows.iter().map(|row| row.text(target)));
        share_right(&self.predict(rows, target)?.labels(), &truth)
    }

    /// The probability of `label` in each answer.
    pub fn probability_of(&mut self, rows: &[Row], target: &str, label: &str) -> Result<Vec<f64>> {
        let predictions = self.predict(rows, target)?;
        let index = predictions.candidates().iter().position(|candidate| candidate == label);
        let index = index.with_context(|| format!("`{target}` cannot answer `{label}`"))?;
        Ok(predictions.probabilities().iter().map(|row| row[index]).collect())
    }

    /// A start on the proof's measurements: the size of this model.
    pub fn measurements(&self) -> Measurements {
        let mut measured = Measurements::new();
        measured.add("parameters", self.model.parameters() as f64);
        measured
    }

    /// Its answers for a Number or Boolean target, beside the rows' own.
    pub fn answer(&mut self, rows: &[Row], target: &str) -> Result<Answers> {
        Ok(Answers {
            predicted: self.predict(rows, target)?.numbers(),
            truth: column(rows, target),
            baseline: mean(&column(&self.data.train, target)),
        })
    }

    /// The nRMSE within one kind of request, against the mean training answer of that kind.
    ///
    /// `answers` are for the test rows or a control made from them, and `is_of_kind` is asked of the
    /// untouched row and its index.
    pub fn nrmse_within(
        &self,
        answers: &Answers,
        is_of_kind: impl Fn(usize, &Row) -> bool,
    ) -> Result<f64> {
        let of_kind = |rows: &[Row], values: &[f64]| {
            let indices = (0..rows.len()).filter(|&index| is_of_kind(index, &rows[index]));
            Vec::from_iter(indices.map(|index| values[index]))
        };
        let Splits { train, test, .. } = self.data;
        let baseline = mean(&of_kind(train, &column(train, "answer")));
        Answers {
            predicted: of_kind(test, &answers.predicted),
            truth: of_kind(test, &answers.truth),
            baseline,
        }
        .nrmse()
    }
}
