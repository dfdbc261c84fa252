//! A saved model: a safetensors file with a tensor for each weight, and the rest in its metadata.

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use serde::{Deserialize, Serialize};

use crate::{
    Branch, Design, Device, Fault, Model, Snapshot,
    encode::Codec,
    engine::Matrix,
    error::{Error, Result},
    snapshot::Learned,
};

const VERSION: u64 = 1;
/// One key, because safetensors writes several in no fixed order.
const METADATA_KEY: &str = "proof-model";

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    version: u64,
    /// Of the description and the weights.
    digest: String,
    /// A [`Description`] in JSON, as text so that the digest is of the very bytes.
    description: String,
}

#[derive(Serialize, Deserialize)]
struct Description {
    design: Design,
    schema: Branch,
    codecs: BTreeMap<String, Codec>,
}

type Problem = Box<dyn std::error::Error>;

impl Model {
    /// Writes it to `path`, which is replaced whole or not at all. Equal models give equal bytes.
    ///
    /// # Errors
    /// If the device fails, or the file cannot be written.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let (path, snapshot) = (path.as_ref(), self.snapshot()?);
        let write = || -> Result<(), Problem> {
            // Made as any file is, since a temporary one is private to its owner.
            let mut file = tempfile::Builder::new()
                .make_in(path.parent().unwrap_or(path), |draft| std::fs::File::create_new(draft))?;
            file.write_all(&encode(snapshot)?)?;
            file.as_file().sync_all()?;
            Ok(file.persist(path).map(drop)?)
        };
        write().map_err(|problem| failure(path, format!("cannot save the model: {problem}")))
    }

    /// The model that was saved at `path`, with the same bits, on any device.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, or is from a later release.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        let path = path.as_ref();
        let bytes =
            fs::read(path).map_err(|error| failure(path, format!("cannot read it: {error}")))?;
        let damaged = |problem: Problem| {
            let cure = "restore it from a copy, or save the model again";
            failure(path, format!("it is damaged, or no saved model ({problem}); {cure}"))
        };
        let envelope = envelope(&bytes).map_err(damaged)?;
        let Versioned { version } =
            serde_json::from_str(&envelope).map_err(|error| damaged(error.into()))?;
        if version != VERSION {
            let problem = format!("its format is {version}, and this release reads {VERSION}");
            return Err(failure(path, format!("{problem}; upgrade proof-model")));
        }
        Self::restore(decode(&bytes, &envelope).map_err(damaged)?, device).map_err(|error| {
            match error {
                Error::Device(_) => error,
                _ => damaged(error.into()),
            }
        })
    }
}

fn failure(path: &Path, problem: String) -> Error {
    Error::File { path: path.into(), problem }
}

fn encode(Snapshot { design, schema, learned }: Snapshot) -> Result<Vec<u8>, Problem> {
    let Learned { codecs, mut weights } = learned;
    if design.has(Fault::LossySave) {
        weights.values_mut().take(1).for_each(|matrix| matrix.values.fill(0.0));
    }
    let description = serde_json::to_string(&Description { design, schema, codecs })?;
    let bytes = Vec::from_iter(weights.values().map(little_endian));
    let views = weights.iter().zip(&bytes).map(|((name, matrix), bytes)| {
        Ok((name, TensorView::new(Dtype::F32, matrix.shape().into(), bytes)?))
    });
    let views = views.collect::<Result<Vec<_>, Problem>>()?;
    let digest = digest(&description, &weights);
    let envelope = serde_json::to_string(&Envelope { version: VERSION, digest, description })?;
    Ok(safetensors::serialize(views, Some([(METADATA_KEY.into(), envelope)].into()))?)
}

fn envelope(bytes: &[u8]) -> Result<String, Problem> {
    let (_, header) = SafeTensors::read_metadata(bytes)?;
    let envelope = header.metadata().as_ref().and_then(|metadata| metadata.get(METADATA_KEY));
    Ok(envelope.ok_or("it has no description")?.clone())
}

fn decode(bytes: &[u8], envelope: &str) -> Result<Snapshot, Problem> {
    let envelope: Envelope = serde_json::from_str(envelope)?;
    let mut weights = BTreeMap::new();
    for (name, view) in SafeTensors::deserialize(bytes)?.iter() {
        let (Dtype::F32, &[_, columns @ (1..)]) = (view.dtype(), view.shape()) else {
            return Err(format!("`{name}` is not a matrix of 32-bit floats").into());
        };
        let values = view.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        weights.insert(name.to_owned(), Matrix { values, columns });
    }
    if digest(&envelope.description, &weights) != envelope.digest {
        return Err("its contents do not match its digest".into());
    }
    let Description { design, schema, codecs } = serde_json::from_str(&envelope.description)?;
    Ok(Snapshot { design, schema, learned: Learned { codecs, weights } })
}

fn little_endian(matrix: &Matrix) -> Vec<u8> {
    matrix.values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn digest(description: &str, weights: &BTreeMap<String, Matrix>) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut add = |part: &[u8]| {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    };
    add(description.as_bytes());
    for (name, matrix) in weights {
        add(name.as_bytes());
        add(&(matrix.columns as u64).to_le_bytes());
        add(&little_endian(matrix));
    }
    hasher.finalize().to_hex().to_string()
}
