//! Names each weight, and keeps it from an earlier network or draws it on the host, so that every
//! backend starts from the same numbers.

use std::collections::BTreeMap;

use proof_math::standard_normal;
use rand::{Rng, RngExt};

use crate::{
    Design,
    engine::{Affine, Matrix, Var},
};

/// What a piece of state is called: the path of the field or list that owns it, and its role.
pub(crate) fn piece_name(owner: &str, role: &str) -> String {
    format!("{owner}:{role}")
}

pub(crate) fn owner_of(piece: &str) -> &str {
    piece.rsplit_once(':').map_or(piece, |(owner, _)| owner)
}

/// A network's weights, in the order of [`Var::Weight`].
#[derive(Default)]
pub(crate) struct Made {
    pub names: Vec<String>,
    pub matrices: Vec<Matrix>,
    /// The first that was not kept as it was.
    pub first_new: Option<String>,
}

pub(super) struct Weights<'a> {
    pub design: Design,
    /// Whether the next Enums start each label with the row that it has in the others.
    pub shares_declared_rows: bool,
    declared_rows: BTreeMap<String, Vec<f32>>,
    kept: &'a mut BTreeMap<String, Matrix>,
    rng: &'a mut dyn Rng,
    /// How the names of the next weights start.
    prefix: String,
    made: Made,
}

impl<'a> Weights<'a> {
    /// Each weight that it makes is taken out of `kept`.
    pub(super) fn new(
        design: Design,
        kept: &'a mut BTreeMap<String, Matrix>,
        rng: &'a mut dyn Rng,
    ) -> Self {
        Self {
            design,
            shares_declared_rows: false,
            declared_rows: BTreeMap::new(),
            kept,
            rng,
            prefix: String::new(),
            made: Made::default(),
        }
    }

    pub(super) fn finish(self) -> Made {
        self.made
    }

    /// Makes the weights of the field or list at `path`.
    pub(super) fn owned_by<T>(&mut self, path: &str, make: impl FnOnce(&mut Self) -> T) -> T {
        self.prefixed(piece_name(path, ""), make)
    }

    /// Makes the weights of one part of the present owner.
    pub(super) fn part<T>(&mut self, part: &str, make: impl FnOnce(&mut Self) -> T) -> T {
        self.prefixed(format!("{}{part}.", self.prefix), make)
    }

    fn prefixed<T>(&mut self, prefix: String, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.prefix, prefix);
        let made = make(self);
        self.prefix = outer;
        made
    }

    fn draw(
        &mut self,
        role: &str,
        shape @ [rows, columns]: [usize; 2],
        mut value: impl FnMut(&mut dyn Rng) -> f32,
    ) -> Var {
        let name = format!("{}{role}", self.prefix);
        let kept = self.kept.remove(&name).filter(|kept| kept.shape() == shape);
        let matrix = kept.unwrap_or_else(|| {
            self.made.first_new.get_or_insert_with(|| name.clone());
            Matrix { values: (0..rows * columns).map(|_| value(self.rng)).collect(), columns }
        });
        self.made.names.push(name);
        self.made.matrices.push(matrix);
        Var::Weight(self.made.matrices.len() - 1)
    }

    pub(super) fn constant(&mut self, role: &str, shape: [usize; 2], value: f32) -> Var {
        self.draw(role, shape, |_| value)
    }

    pub(super) fn normal(&mut self, role: &str, shape: [usize; 2], deviation: f32) -> Var {
        self.draw(role, shape, |rng| deviation * standard_normal(rng) as f32)
    }

    /// A matrix with a row or a column for each label. Those of labels added since are zero.
    pub(super) fn per_label(&mut self, role: &str, shape: [usize; 2], deviation: f32) -> Var {
        if let Some(kept) = self.kept.get_mut(&format!("{}{role}", self.prefix))
            && let Some(padded) = kept.padded(shape)
        {
            *kept = padded;
        }
        match deviation {
            0.0 => self.constant(role, shape, 0.0),
            _ => self.normal(role, shape, deviation),
        }
    }

    /// A standard normal row for each of an Enum's `labels`, but for those that an earlier Enum
    /// shares: they start as the rows that it has.
    pub(super) fn shared_rows(&mut self, role: &str, labels: &[String]) -> Var {
        let width = self.design.width;
        let earlier =
            Vec::from_iter(labels.iter().map(|label| self.declared_rows.get(label).cloned()));
        let mut cells =
            earlier.iter().flat_map(|row| (0..width).map(move |at| Some(row.as_ref()?[at])));
        let rows = self.draw(role, [labels.len(), width], |rng| {
            cells.next().flatten().unwrap_or_else(|| standard_normal(rng) as f32)
        });
        let made = self.made.matrices.last().expect("one was just made");
        for (label, row) in labels.iter().zip(made.values.chunks(width)) {
            self.declared_rows.entry(label.clone()).or_insert_with(|| row.to_vec());
        }
        rows
    }

    /// Rows that all start as the same standard normal token.
    pub(super) fn alike(&mut self, role: &str, rows: usize) -> Var {
        let (width, mut drawn) = (self.design.width, Vec::new());
        self.draw(role, [rows, width], |rng| {
            let above = drawn.len().checked_sub(width).map(|above| drawn[above]);
            let value = above.unwrap_or_else(|| standard_normal(rng) as f32);
            drawn.push(value);
            value
        })
    }

    /// A map without a bias, whose weights are uniform within ±√(`spread` / inputs).
    pub(super) fn linear(&mut self, role: &str, shape: [usize; 2], spread: f32) -> Affine {
        Affine { weight: self.uniform(role, shape, (spread / shape[0] as f32).sqrt()), bias: None }
    }

    /// A map whose weights and bias are uniform within ±1 / √inputs.
    pub(super) fn affine(&mut self, part: &str, shape: [usize; 2]) -> Affine {
        let [weight, bias] = self.weight_and_bias(part, shape);
        Affine { weight, bias: Some(bias) }
    }

    /// A map that starts by passing a token on as it is.
    pub(super) fn identity(&mut self, part: &str) -> Affine {
        let width = self.design.width;
        let mut diagonal = (0..).map(|cell| f32::from(cell % (width + 1) == 0));
        self.part(part, |weights| Affine {
            weight: weights.draw("weight", [width; 2], |_| diagonal.next().unwrap_or_default()),
            bias: Some(weights.constant("bias", [1, width], 0.0)),
        })
    }

    pub(super) fn weight_and_bias(
        &mut self,
        part: &str,
        [inputs, outputs]: [usize; 2],
    ) -> [Var; 2] {
        let bound = 1.0 / (inputs as f32).sqrt();
        self.part(part, |weights| {
            [("weight", inputs), ("bias", 1)]
                .map(|(role, rows)| weights.uniform(role, [rows, outputs], bound))
        })
    }

    fn uniform(&mut self, role: &str, shape: [usize; 2], bound: f32) -> Var {
        self.draw(role, shape, |rng| bound * (2.0 * rng.random::<f32>() - 1.0))
    }

    /// The gain of a norm over whole tokens.
    pub(super) fn gain(&mut self) -> Var {
        self.constant("gain", [1, self.design.width], 1.0)
    }

    /// Learned queries, which start near zero.
    pub(super) fn queries(&mut self, count: usize) -> Var {
        self.normal("queries", [count, self.design.width], 0.01)
    }
}
