//! The result at each point of a matrix's grid, as a table with one parameter across it.

use serde::Serialize;

use super::parts::{self, Seeds};
use crate::evidence::ProofStatus;
use crate::project::cell::Target;
use crate::project::registry::{Grid, Registry, spell};
use crate::project::text::number;

#[derive(Serialize)]
pub(super) struct GridTable<'a> {
    matrix: &'a str,
    target: String,
    /// The parameters that tell the rows apart.
    down: Vec<&'a str>,
    /// Such as `width = 8`. A grid of one parameter has a single column, with an empty heading.
    across: Vec<String>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    /// Of each parameter in `down`.
    values: Vec<String>,
    /// `None` for a point that has no record.
    points: Vec<Option<Point>>,
}

#[derive(Serialize)]
struct Point {
    median: Option<String>,
    seeds: Seeds,
}

impl<'a> GridTable<'a> {
    /// One for each grid and each device on which the proof has run any of its points.
    pub(super) fn all(
        registry: &'a Registry,
        judged: &ProofStatus,
        measurement: &str,
    ) -> Vec<Self> {
        let mut tables = Vec::new();
        for (name, matrix) in &registry.matrices {
            let mut targets = Vec::new();
            for group in parts::groups(judged).filter(|group| group.has_run()) {
                let is_point = matrix.grid.points.iter().any(|point| point == group.variant);
                if is_point && !targets.contains(&group.target) {
                    targets.push(group.target);
                }
            }
            let table = |target| Self::of(name, &matrix.grid, judged, target, measurement);
            tables.extend(targets.into_iter().map(table));
        }
        tables
    }

    fn of(
        matrix: &'a str,
        grid: &'a Grid,
        judged: &ProofStatus,
        target: &Target,
        measurement: &str,
    ) -> Self {
        let mut down = Vec::from_iter(&grid.axes);
        let across = match down.len() {
            1 => vec![String::new()],
            _ => Vec::from_iter(down.pop().into_iter().flat_map(|(name, values)| {
                values.iter().map(move |value| format!("{name} = {}", spell(value)))
            })),
        };
        let point = |variant: &String| {
            let group = judged.groups.iter().find(|group| group.is_of(variant, target))?;
            let median = parts::median(group, measurement).map(number);
            Some(Point { median, seeds: Seeds::of(group, judged.target()) })
        };
        let mut labels = vec![Vec::new()];
        for (_, values) in &down {
            let extend = |label: &Vec<String>| {
                Vec::from_iter(
                    values.iter().map(|value| [label.clone(), vec![spell(value)]].concat()),
                )
            };
            labels = labels.iter().flat_map(extend).collect();
        }
        let row = |(values, points): (_, &[String])| Row {
            values,
            points: points.iter().map(point).collect(),
        };
        Self {
            matrix,
            target: target.to_string(),
            down: down.iter().map(|(name, _)| name.as_str()).collect(),
            rows: labels.into_iter().zip(grid.points.chunks(across.len())).map(row).collect(),
            across,
        }
    }
}
