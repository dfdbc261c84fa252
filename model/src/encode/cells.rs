//! Checks rows against their schema and lays each field's values out in slots.

use super::{Answers, State};
use crate::{
    Branch, Field, Member, Row, Value,
    error::{Error, Result},
    schema::{Kind, Role},
};

/// A slot that is not padding.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub value: &'a Value,
    pub withheld: bool,
}

impl Cell<'_> {
    pub(super) fn state(self) -> State {
        match self.value {
            _ if self.withheld => State::Masked,
            Value::Null => State::Null,
            _ => State::Valued,
        }
    }
}

/// The slots of each of `schema.fields()`, row after row.
pub(super) fn read<'a>(
    schema: &Branch,
    rows: &'a [Row],
    answers: Answers,
) -> Result<Vec<Vec<Option<Cell<'a>>>>> {
    let mut reader = Reader { columns: vec![Vec::new(); schema.fields().len()], answers };
    for (index, row) in rows.iter().enumerate() {
        reader.item(schema, Some(row), 0).map_err(|Misfit { path, problem }| Error::Row {
            row: index,
            path,
            problem,
        })?;
    }
    Ok(reader.columns)
}

struct Misfit {
    path: String,
    problem: String,
}

fn misfit<T>(path: &str, problem: impl Into<String>) -> Result<T, Misfit> {
    Err(Misfit { path: path.into(), problem: problem.into() })
}

struct Reader<'a> {
    columns: Vec<Vec<Option<Cell<'a>>>>,
    answers: Answers,
}

impl<'a> Reader<'a> {
    /// Reads an item, or padding in its place, into the columns from `column` on, and returns the
    /// column after its last.
    fn item(
        &mut self,
        branch: &Branch,
        item: Option<&'a Row>,
        mut column: usize,
    ) -> Result<usize, Misfit> {
        let known = || branch.members.iter().map(Member::name);
        if let Some(name) =
            item.and_then(|item| item.names().find(|name| known().all(|other| other != *name)))
        {
            return misfit(
                name,
                format!(
                    "the schema has no such field; it has {}",
                    Vec::from_iter(known()).join(", ")
                ),
            );
        }
        for member in &branch.members {
            column = match member {
                Member::Field(field) => {
                    let cell = item.map(|item| self.cell(field, item)).transpose()?;
                    self.columns[column].push(cell);
                    column + 1
                }
                Member::Branch(list) => self.list(list, item, column)?,
            };
        }
        Ok(column)
    }

    fn list(
        &mut self,
        list: &Branch,
        parent: Option<&'a Row>,
        column: usize,
    ) -> Result<usize, Misfit> {
        let items = match parent.map(|parent| parent.get(list.name)) {
            None => &[][..],
            Some(Some(Value::List(items))) => items,
            Some(Some(other)) => {
                return misfit(list.name, format!("expected a list, found {}", other.kind()));
            }
            Some(None) => {
                return misfit(list.name, "it is missing; give an empty list for no items");
            }
        };
        if items.len() > list.capacity {
            let problem = format!(
                "{} items exceed the capacity of {}; raise it in the schema",
                items.len(),
                list.capacity
            );
            return misfit(list.name, problem);
        }
        (0..list.capacity).try_fold(column, |_, index| {
            self.item(list, items.get(index), column).map_err(|inner| Misfit {
                path: format!("{}[{index}].{}", list.name, inner.path),
                ..inner
            })
        })
    }

    fn cell(&self, field: &Field, item: &'a Row) -> Result<Cell<'a>, Misfit> {
        let withheld = match field.role {
            Role::Input => false,
            Role::Hidden => true,
            Role::MaskedWhere(flag) => item.get(flag) == Some(&Value::Boolean(true)),
        };
        let value = match item.get(field.name) {
            None | Some(Value::Null) if withheld && self.answers == Answers::Required => {
                return misfit(field.name, "a target needs a value to train on");
            }
            None if withheld => &Value::Null,
            None => return misfit(field.name, "it is missing; give `Value::Null` for no value"),
            Some(value) => value,
        };
        match (&field.kind, value) {
            (Kind::Number, Value::Number(number)) if !number.is_finite() => misfit(
                field.name,
                format!("{number} is not finite; give `Value::Null` for no value"),
            ),
            (_, Value::Null)
            | (Kind::Number, Value::Number(_))
            | (Kind::Boolean, Value::Boolean(_))
            | (Kind::Category | Kind::Hash, Value::Text(_))
            | (Kind::Set, Value::Set(_))
            | (Kind::Date(_), Value::Date(_)) => Ok(Cell { value, withheld }),
            _ => misfit(
                field.name,
                format!("a {} field cannot hold {}", field.type_name(), value.kind()),
            ),
        }
    }
}
