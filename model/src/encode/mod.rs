//! Rows become columns of numbers here, once, before any step is taken.

mod calendar;
mod cells;
mod codec;
mod column;
mod number;
mod ranks;
mod vocabulary;

use std::collections::BTreeMap;

use self::cells::Cell;
pub(crate) use self::{
    cells::Answers,
    codec::Codec,
    column::{Answer, Column, Content, Labels, Slot, State},
    number::FOURIER_FEATURES,
    vocabulary::Vocabulary,
};
use crate::{
    Branch, Design, Fault, Field, Row, Value,
    engine::Matrix,
    error::{Error, Result},
};

pub(crate) struct Encoder {
    pub design: Design,
    /// As the user wrote it.
    pub declared: Branch,
    /// The same without its inactive fields.
    pub active: Branch,
    /// One for each of `active.fields()`.
    pub codecs: Vec<Codec>,
}

impl Encoder {
    /// Takes each field's codec out of `kept`, by its path, or else fits one to `rows`.
    pub(crate) fn fit(
        declared: &Branch,
        design: Design,
        rows: &[Row],
        kept: &mut BTreeMap<String, Codec>,
    ) -> Result<Self> {
        let active = design.active(declared);
        let fields = active.fields();
        let rows = if fields.iter().all(|(path, _)| kept.contains_key(path)) { &[] } else { rows };
        let columns = cells::read(declared, design, rows, Answers::Required)?;
        let codecs = fields.into_iter().zip(columns).map(|((path, field), cells)| {
            let values = Vec::from_iter(cells.iter().flatten().map(|cell| cell.value));
            let can_answer = |codec: &Codec| codec.vocabulary().is_none_or(|known| known.len() > 0);
            kept.remove(&path)
                .or_else(|| Codec::fit(field, &values))
                .filter(|codec| !field.is_target() || can_answer(codec))
                .ok_or_else(|| Error::Usage(format!("no training row has a value for `{path}`")))
        });
        let codecs = codecs.collect::<Result<_>>()?;
        Ok(Self { design, declared: declared.clone(), active, codecs })
    }

    /// The number of the active field at `path`.
    pub(crate) fn find(&self, path: &str) -> Result<usize> {
        let paths = Vec::from_iter(self.active.fields().into_iter().map(|(path, _)| path));
        paths.iter().position(|other| other == path).ok_or_else(|| {
            Error::Usage(format!("`{path}` is not an active field; those are {}", paths.join(", ")))
        })
    }

    /// Its codecs, with the labels of `rows` added to them.
    pub(crate) fn admitting(&self, rows: &[Row]) -> Result<Vec<Codec>> {
        let mut codecs = self.codecs.clone();
        let columns = cells::read(&self.declared, self.design, rows, Answers::Ignored)?;
        for (codec, cells) in codecs.iter_mut().zip(columns) {
            if let Codec::Labels(known) = codec {
                known.admit(cells.iter().flatten().flat_map(|cell| codec::labels(cell.value)));
            }
        }
        Ok(codecs)
    }

    /// Counts the labels of each row as many `times` as training consumed it.
    pub(crate) fn count(&mut self, rows: &[Row], times: &[u64]) -> Result<()> {
        if self.codecs.iter().all(|codec| codec.vocabulary().is_none()) {
            return Ok(());
        }
        let columns = cells::read(&self.declared, self.design, rows, Answers::Ignored)?;
        for (codec, cells) in self.codecs.iter_mut().zip(columns) {
            let Codec::Labels(known) = codec else { continue };
            for (cells, &times) in cells.chunks(cells.len() / rows.len()).zip(times) {
                for cell in cells.iter().flatten() {
                    let labels = codec::indices(known, cell.value).known;
                    labels.into_iter().for_each(|label| known.count(label, times));
                }
            }
        }
        Ok(())
    }

    /// Fits each Number and Quantile field again, if `rows` give it any value.
    pub(crate) fn rescale(&mut self, rows: &[Row]) -> Result<()> {
        let columns = cells::read(&self.declared, self.design, rows, Answers::Ignored)?;
        let fields = self.active.fields().into_iter().zip(columns);
        for (((_, field), cells), codec) in fields.zip(&mut self.codecs) {
            let values = Vec::from_iter(cells.iter().flatten().map(|cell| cell.value));
            if let Some(fitted @ Codec::Number(_)) = Codec::fit(field, &values) {
                *codec = fitted;
            }
        }
        Ok(())
    }

    /// Encodes `rows`, appending to `stored` the matrices that belong on the device.
    pub(crate) fn encode(
        &self,
        rows: &[Row],
        answers: Answers,
        stored: &mut Vec<Matrix>,
    ) -> Result<Vec<Column>> {
        let columns = cells::read(&self.declared, self.design, rows, answers)?;
        let leaks = self.design.has(Fault::VisibleTargets);
        let fields = self.active.fields().into_iter().zip(&self.codecs).zip(columns);
        Ok(Vec::from_iter(fields.enumerate().map(|(index, (((_, field), codec), cells))| {
            let shown = cells.iter().chain([&None]).map(|cell| match cell {
                Some(Cell { value, withheld: false, skipped: false }) => *value,
                Some(Cell { value, withheld: true, .. }) if leaks => *value,
                _ => &Value::Null,
            });
            let asked =
                if field.is_target() && answers == Answers::Required { &*cells } else { &[] };
            Column {
                field: index,
                slots_per_row: cells.len() / rows.len().max(1),
                slots: cells.iter().map(|cell| cell.map(|cell| self.slot(field, cell))).collect(),
                masking_rate: field.masked_at.unwrap_or(0.0),
                content: match field.hidden && !leaks {
                    true => Content::Hidden,
                    false => codec.content(shown, self.design, stored),
                },
                answers: asked.iter().map(|&cell| codec.answer(cell?.value)).collect(),
            }
        })))
    }

    fn slot(&self, field: &Field, cell: Cell) -> Slot {
        if cell.withheld && self.design.has(Fault::VisibleTargets) {
            return Slot { token: Some(State::Valued), is_target: true };
        }
        let state = match cell.value {
            _ if cell.withheld => State::Masked,
            Value::Null if self.design.null_state => State::Null,
            _ => State::Valued,
        };
        Slot { token: (!field.hidden && !cell.skipped).then_some(state), is_target: cell.withheld }
    }
}
