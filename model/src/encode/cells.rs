//! Checks rows against their schema and lays each field's values out in slots.

use indexmap::IndexSet;

use crate::{
    Branch, Design, Fault, Field, Member, Row, Value,
    error::{Error, Result},
    schema::Kind,
};

/// Past these a sum of squares overflows: in 64 bits for a scale, and in 32 for a norm.
const LARGEST_NUMBER: f64 = 1e145;
const LARGEST_COMPONENT: f64 = 1e15;

/// Whether rows must give their targets' values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Answers {
    Required,
    Ignored,
}

/// A slot that is not padding, and what its flags say of it.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub value: &'a Value,
    /// A target, whatever is drawn at random.
    pub withheld: bool,
    pub skipped: bool,
}

/// The slots of each active field of `schema`, row after row.
pub(super) fn read<'a>(
    schema: &Branch,
    design: Design,
    rows: &'a [Row],
    answers: Answers,
) -> Result<Vec<Vec<Option<Cell<'a>>>>> {
    let columns = vec![Vec::new(); design.active(schema).fields().len()];
    let mut reader = Reader { columns, answers, design };
    for (index, row) in rows.iter().enumerate() {
        reader
            .item(schema, Some(row), false, 0)
            .map_err(|Misfit { path, problem }| Error::Row { row: index, path, problem })?;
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
    design: Design,
}

impl<'a> Reader<'a> {
    /// Reads an item, or padding in its place, into the columns from `column` on, and returns the
    /// column after its last.
    fn item(
        &mut self,
        branch: &Branch,
        item: Option<&'a Row>,
        mut skipped: bool,
        mut column: usize,
    ) -> Result<usize, Misfit> {
        let known = || branch.members.iter().map(Member::key).chain(branch.flags());
        if let Some(name) =
            item.and_then(|item| item.names().find(|name| known().all(|other| other != *name)))
        {
            return misfit(
                name,
                format!(
                    "the schema has no such field; it has {}",
                    Vec::from_iter(IndexSet::<_>::from_iter(known())).join(", ")
                ),
            );
        }
        if let Some(item) = item {
            skipped |= is_flagged(item, branch.skipped_where)?;
        }
        for member in &branch.members {
            column = match member {
                Member::Field(field) if !field.active && !self.design.has(Fault::InactiveRead) => {
                    column
                }
                Member::Field(field) => {
                    let cell = item.map(|item| self.cell(field, item, skipped)).transpose()?;
                    self.columns[column].push(cell);
                    column + 1
                }
                Member::Branch(list) => self.list(list, item, skipped, column)?,
            };
        }
        Ok(column)
    }

    fn list(
        &mut self,
        list: &Branch,
        parent: Option<&'a Row>,
        skipped: bool,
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
            self.item(list, items.get(index), skipped, column).map_err(|inner| Misfit {
                path: format!("{}[{index}].{}", list.name, inner.path),
                ..inner
            })
        })
    }

    fn cell(&self, field: &Field, item: &'a Row, skipped: bool) -> Result<Cell<'a>, Misfit> {
        let withheld = field.hidden || is_flagged(item, field.masked_where)?;
        let skipped = is_flagged(item, field.skipped_where)? || skipped;
        let skipped = skipped && !self.design.has(Fault::IgnoredSkips);
        let must_answer = withheld && self.answers == Answers::Required;
        let value = match item.get(field.key) {
            Some(Value::Null) if field.kind == Kind::Set => &Value::Null,
            None | Some(Value::Null) if must_answer => {
                return misfit(field.key, "a target needs a value to train on");
            }
            None if withheld || skipped || !field.active => &Value::Null,
            None => return misfit(field.key, "it is missing; give `Value::Null` for no value"),
            Some(value) => value,
        };
        let is_unused = skipped && !withheld && field.masked_at.is_none();
        match problem(field, value) {
            Some(problem) => misfit(field.key, problem),
            // Or it would still shape the field's scale and labels.
            None if is_unused => Ok(Cell { value: &Value::Null, withheld, skipped }),
            None => Ok(Cell { value, withheld, skipped }),
        }
    }
}

fn is_flagged(item: &Row, flag: Option<&str>) -> Result<bool, Misfit> {
    let Some(flag) = flag else {
        return Ok(false);
    };
    match item.get(flag) {
        Some(&Value::Boolean(is_set)) => Ok(is_set),
        Some(Value::Null) => Ok(false),
        Some(other) => misfit(flag, format!("a flag is true or false, not {}", other.kind())),
        None => misfit(flag, "it is missing; a flag is true or false in every item"),
    }
}

/// Why `field` cannot hold `value`.
fn problem(field: &Field, value: &Value) -> Option<String> {
    let unusable = |number: &f64, largest: f64| match number.is_finite() {
        true => {
            (number.abs() > largest).then(|| format!("{number:e} is past {largest:e}; rescale it"))
        }
        false => Some(format!("{number} is not finite; give `Value::Null` for no value")),
    };
    match (&field.kind, value) {
        (Kind::Number | Kind::Quantile, Value::Number(number)) => unusable(number, LARGEST_NUMBER),
        (Kind::Vector(length), Value::Vector(numbers)) if numbers.len() != *length => {
            Some(format!("expected {length} numbers, found {}", numbers.len()))
        }
        (Kind::Vector(_), Value::Vector(numbers)) => {
            numbers.iter().find_map(|number| unusable(number, LARGEST_COMPONENT))
        }
        (Kind::Enum(labels), Value::Text(label)) => (!labels.contains(label))
            .then(|| format!("{label:?} is not declared; the labels are {}", labels.join(", "))),
        (_, Value::Null)
        | (Kind::Boolean, Value::Boolean(_))
        | (Kind::Category | Kind::Cluster(_) | Kind::Hash, Value::Text(_))
        | (Kind::Set, Value::Set(_))
        | (Kind::Date(_), Value::Date(_)) => None,
        (Kind::Enum(_), _) => Some(format!("an Enum field cannot hold {}", value.kind())),
        _ => Some(format!("a {} field cannot hold {}", field.type_name(), value.kind())),
    }
}
