use rand::Rng;

use crate::{
    Branch, Design, Device, Predictions, Row,
    encode::{Answers, Encoder},
    engine::Engine,
    error::{Error, Result},
    network::{Batch, Network, Output},
    schema::Role,
};

/// How many rows are evaluated at once. Few enough to reuse the memory that training took.
pub(crate) const EVALUATION_ROWS: usize = 64;
/// Hash fields have one salt outside training.
pub(crate) const EVALUATION_SALT: u64 = 0;

/// A network for one schema, on one device.
pub struct Model {
    pub(crate) encoder: Encoder,
    pub(crate) network: Network,
    pub(crate) engine: Box<dyn Engine>,
    pub(crate) trace: Vec<(usize, String)>,
    parameters: usize,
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
        schema.check(design.width)?;
        let encoder = Encoder::fit(schema, rows)?;
        let (network, weights) = Network::new(&encoder, design, rng);
        let parameters = weights.iter().map(|matrix| matrix.values.len()).sum();
        Ok(Self {
            encoder,
            network,
            engine: device.engine(&weights)?,
            trace: Vec::new(),
            parameters,
        })
    }

    /// How many trainable numbers it has.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// A digest of its weights after steps 1, 2, 4, 8… and the last of its latest training. Where
    /// two runs' traces first differ is where they began to compute differently.
    pub fn trace(&self) -> &[(usize, String)] {
        &self.trace
    }

    /// Its answers for `target`, a dotted path such as `items.subtotal`. The rows may leave their
    /// targets out; values given for them are not read.
    ///
    /// # Errors
    /// If there is no such target, or a row does not fit the schema.
    pub fn predict(&mut self, rows: &[Row], target: &str) -> Result<Predictions> {
        let fields = self.encoder.schema.fields();
        let targets = Vec::from_iter(
            fields
                .iter()
                .filter(|(_, field)| field.role != Role::Input)
                .map(|(path, _)| path.as_str()),
        );
        let Some(chosen) = targets.iter().position(|path| *path == target) else {
            return Err(Error::Usage(format!(
                "`{target}` is not a target; the targets are {}",
                targets.join(", ")
            )));
        };
        let mut stored = Vec::new();
        let columns = self.encoder.encode(rows, Answers::Ignored, &mut stored)?;
        self.engine.store(stored);

        let mut predictions = Predictions::default();
        for rows in Vec::from_iter(0..rows.len()).chunks(EVALUATION_ROWS) {
            self.engine.begin(false);
            let batch = Batch { columns: &columns, rows, salt: EVALUATION_SALT };
            let output = &self.network.forward(&mut *self.engine, batch)[chosen];
            predictions.extend(
                output,
                &self.engine.read(output.tokens.var)?,
                &self.encoder.codecs[output.field],
            );
        }
        Ok(predictions)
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
