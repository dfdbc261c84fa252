use std::{collections::BTreeMap, mem::take};

use rand::Rng;

use crate::{
    Branch, Design, Device, Predictions, Row, Snapshot,
    encode::{Answers, Encoder},
    engine::{Engine, Matrix, Var},
    error::{Error, Result},
    grouping::Usage,
    network::{Batch, Network, Output},
    schema::Reduction,
    snapshot::Learned,
};

/// How many rows are evaluated at once. Few enough to reuse the memory that training took.
pub(crate) const EVALUATION_ROWS: usize = 64;

/// A network for one schema, on one device.
pub struct Model {
    pub(crate) encoder: Encoder,
    pub(crate) network: Network,
    pub(crate) device: Device,
    pub(crate) engine: Box<dyn Engine>,
    /// Whether the engine has taken a step, and so holds an optimiser's moments.
    pub(crate) has_moments: bool,
    /// The name and the shape of each of the engine's weights.
    layout: Vec<(String, [usize; 2])>,
    /// What was learned with fields that are now inactive, and with parts that an edit took out.
    shelved: Learned,
    pub(crate) trace: Vec<(usize, String)>,
    /// For each Cluster field by its number, an entry for each epoch of the latest training.
    pub(crate) usage: BTreeMap<usize, Vec<Usage>>,
}

impl Model {
    /// An untrained model, with number scales and labels from `rows` and weights drawn from `rng`.
    ///
    /// # Errors
    /// If the schema describes no network of this width, a row does not fit it, or `PROOF_SIMD`
    /// names no instruction set of this processor.
    pub fn new(
        schema: &Branch,
        design: Design,
        rows: &[Row],
        device: &Device,
        rng: &mut dyn Rng,
    ) -> Result<Self> {
        let blank = Snapshot { design, schema: schema.clone(), learned: Learned::default() };
        Ok(Self::assemble(blank, rows, device, rng)?.0)
    }

    /// Fits to `rows`, or draws, whatever the snapshot lacks. Also names the first weight drawn.
    pub(crate) fn assemble(
        Snapshot { design, schema, mut learned }: Snapshot,
        rows: &[Row],
        device: &Device,
        rng: &mut dyn Rng,
    ) -> Result<(Self, Option<String>)> {
        schema.check(design.width)?;
        let encoder = Encoder::fit(&schema, design, rows, &mut learned.codecs)?;
        let (network, made) = Network::new(&encoder, &mut learned.weights, rng);
        let model = Self {
            network,
            device: device.clone(),
            engine: device.engine(&made.matrices)?,
            has_moments: false,
            layout: made.names.into_iter().zip(made.matrices.iter().map(Matrix::shape)).collect(),
            shelved: learned,
            encoder,
            trace: Vec::new(),
            usage: BTreeMap::new(),
        };
        Ok((model, made.first_new))
    }

    /// Its schema, inactive fields included.
    pub fn schema(&self) -> &Branch {
        &self.encoder.declared
    }

    /// How many trainable numbers it has.
    pub fn parameters(&self) -> usize {
        self.layout.iter().map(|(_, [rows, columns])| rows * columns).sum()
    }

    /// A digest of its weights after steps 1, 2, 4, 8… and the last of its latest training. Where
    /// two runs' traces first differ is where they began to compute differently.
    pub fn trace(&self) -> &[(usize, String)] {
        &self.trace
    }

    /// A copy of all that it has learned, brought from the device.
    ///
    /// # Errors
    /// If the device fails.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let mut learned = self.shelved.clone();
        let paths = self.encoder.active.fields().into_iter().map(|(path, _)| path);
        learned.codecs.extend(paths.zip(self.encoder.codecs.iter().cloned()));
        let weights = self.weights(|_| true)?;
        learned.weights.extend(self.layout.iter().map(|(name, _)| name.clone()).zip(weights));
        Ok(Snapshot { design: self.encoder.design, schema: self.schema().clone(), learned })
    }

    /// The weights with `wanted` names, in the engine's order. The pass ends here.
    pub(crate) fn weights(&mut self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Matrix>> {
        self.engine.begin(false);
        let chosen = self.layout.iter().enumerate().filter(|(_, (name, _))| wanted(name));
        let read = chosen.map(|(index, &(_, [_, columns]))| {
            Ok(Matrix { values: self.engine.read(Var::Weight(index))?, columns })
        });
        read.collect()
    }

    /// Its answers for `target`, a dotted path such as `items.subtotal`. The rows may leave their
    /// targets out; values given for them are not read.
    ///
    /// # Errors
    /// If there is no such target, or a row does not fit the schema.
    pub fn predict(&mut self, rows: &[Row], target: &str) -> Result<Predictions> {
        self.before_evaluation(rows)?;
        let fields = self.encoder.active.fields();
        let targets = fields.iter().filter(|(_, field)| field.is_target());
        let targets = Vec::from_iter(targets.map(|(path, _)| path.as_str()));
        let Some(chosen) = targets.iter().position(|path| *path == target) else {
            return Err(Error::Usage(format!(
                "`{target}` is not a target; the targets are {}",
                targets.join(", ")
            )));
        };
        let mut predictions = Predictions::of(&self.encoder.codecs[self.encoder.find(target)?]);
        self.evaluate(rows, |network, engine, batch| {
            let output = &network.answer(engine, batch, chosen);
            let values = engine.read(output.tokens.var)?;
            predictions.extend(output, &values, &batch.codecs[output.field]);
            Ok(())
        })?;
        Ok(predictions)
    }

    /// The root's summary of each row, scaled to length 1; zeros for a row that shows nothing.
    ///
    /// # Errors
    /// If the root is unreduced, or a row does not fit the schema.
    pub fn embed(&mut self, rows: &[Row]) -> Result<Vec<Vec<f64>>> {
        self.before_evaluation(rows)?;
        if self.encoder.active.reduction == Reduction::Keep {
            let problem = "an unreduced root has no summary to embed; pool or average it";
            return Err(Error::Usage(problem.into()));
        }
        let (width, mut embeddings, mut row) = (self.encoder.design.width, Vec::new(), Vec::new());
        self.evaluate(rows, |network, engine, batch| {
            let summaries = network.summarise(engine, batch);
            let values = engine.read(summaries.var)?;
            for slots in summaries.slots.rows.chunks(summaries.slots.per_group) {
                let tokens =
                    slots.iter().flatten().map(|&at| &values[at as usize * width..][..width]);
                row.extend(tokens.flatten().map(|&value| f64::from(value)));
                row.resize(slots.len() * width, 0.0);
                let length = row.iter().map(|value| value * value).sum::<f64>().sqrt();
                if length != 0.0 {
                    row.iter_mut().for_each(|value| *value /= length);
                }
                embeddings.push(take(&mut row));
            }
            Ok(())
        })?;
        Ok(embeddings)
    }

    /// Begins a pass for each batch of `rows`, with no chance in it.
    fn evaluate(
        &mut self,
        rows: &[Row],
        mut run: impl FnMut(&Network, &mut dyn Engine, Batch) -> Result<()>,
    ) -> Result<()> {
        let mut stored = Vec::new();
        let columns = &self.encoder.encode(rows, Answers::Ignored, &mut stored)?;
        self.engine.store(stored);
        let codecs = &self.encoder.codecs;
        Vec::from_iter(0..rows.len()).chunks(EVALUATION_ROWS).try_for_each(|rows| {
            self.engine.begin(false);
            let batch = Batch { codecs, columns, rows, step_seed: None, mask_seed: None };
            run(&self.network, &mut *self.engine, batch)
        })
    }
}

/// Runs a batch, logs its loss and, if the pass `learns`, finds its gradients.
pub(crate) fn score(
    network: &Network,
    engine: &mut dyn Engine,
    batch: Batch,
    learns: bool,
) -> Vec<Output> {
    engine.begin(learns);
    let outputs = network.forward(engine, batch);
    let losses = outputs.iter().map(|output| output.loss(batch, engine.keeps_padding())).collect();
    engine.minimise(losses);
    outputs
}
