//! Trains a model the way the runner asked: its device, step cap, variant and progress reports.

use proof_model::{Design, Member, Model, Predictions, Progress};
use proof_runner::Node;

use super::{
    Answers, Branch, Context, Measurements, Result, Row, Splits, Training, column, metrics::mean,
};
use crate::backends;

pub struct Trained<'a> {
    model: Model,
    data: &'a Splits,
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
    let mut design = Design::new(cx.param("d_model")?.unwrap_or(width));
    design.sum_lane = cx.param("sum_lane")?.unwrap_or(design.sum_lane);
    design.item_mixing = cx.param("item_mixing")?.unwrap_or(design.item_mixing);
    design.shared_salt = cx.param("shared_salt")?.unwrap_or(design.shared_salt);
    let device = backends::reopen(cx.device(), cx.threads())?;
    let mut model = Model::new(schema, design, &data.train, &device, &mut cx.stream("weights"))?;
    cx.describe(schema.name(), diagram(schema, "root", &format!("width {}, ", design.width)));

    let steps = cx.steps(training.budget());
    let mut stage = cx.stage(schema.name(), steps);
    let report = |progress| match progress {
        Progress::Step(step) => stage.step(step),
        Progress::Loss(step, loss) => stage.loss(step, loss),
        Progress::ValidationLoss(step, loss) => stage.validation_loss(step, loss),
    };
    model.train(
        training.steps(steps),
        &data.train,
        &data.validation,
        &mut cx.stream("batches"),
        report,
    )?;
    model.trace().iter().for_each(|(step, digest)| stage.weights(*step, digest));
    #[cfg(test)]
    crate::golden::note(model.trace());
    Ok(Trained { model, data })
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

impl Trained<'_> {
    /// A start on the proof's measurements: the size of this model.
    pub fn measurements(&self) -> Measurements {
        let mut measured = Measurements::new();
        measured.add("parameters", self.model.parameters() as f64);
        measured
    }

    pub fn predict(&mut self, rows: &[Row], target: &str) -> Result<Predictions> {
        Ok(self.model.predict(rows, target)?)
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
