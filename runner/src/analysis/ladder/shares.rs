//! The share of examples that pass a cutoff. It can jump where their mean moves only a little.

use anyhow::Result;

use super::choice::Point;
use crate::project::registry::Bound;

/// For each cutoff, the share at each scale that has a mean, averaged over the same seeds. It is
/// empty unless `measurement` is a continuous column of the examples of all those seeds.
pub(super) fn passing(
    points: &[Point],
    measurement: &str,
    cutoffs: &[Bound],
    warnings: &mut Vec<String>,
) -> Result<Vec<Vec<f64>>> {
    let (mut shares, mut is_continuous) = (vec![Vec::new(); cutoffs.len()], false);
    let scored: Vec<&Point> =
        points.iter().filter(|point| point.score(measurement).is_finite()).collect();
    for seeds in scored.chunk_by(|a, b| a.scale == b.scale) {
        let mut sums = vec![0.0; cutoffs.len()];
        for Point { record, .. } in seeds {
            let is_column = !record.measurements.contains_key(measurement);
            let Some(examples) = record.examples.as_ref().filter(|_| is_column) else {
                return Ok(Vec::new());
            };
            let table = examples.table()?;
            let column = table.scores(measurement).map_err(anyhow::Error::msg)?;
            let values =
                Vec::from_iter((0..table.len()).filter_map(|row| column.cell(row).number()));
            is_continuous |= values.iter().any(|&value| value != 0.0 && value != 1.0);
            for (sum, cutoff) in sums.iter_mut().zip(cutoffs) {
                let passes = values.iter().filter(|&&value| cutoff.admits(value)).count();
                *sum += passes as f64 / values.len() as f64;
            }
        }
        shares.iter_mut().zip(sums).for_each(|(shares, sum)| shares.push(sum / seeds.len() as f64));
    }
    if !is_continuous {
        warnings.push(format!(
            "Every example's {measurement} is 0 or 1, so the curve is already a share that pass. To see \
             whether a score rose smoothly beneath it, name a continuous column with --measurement and \
             its cutoff with --threshold."
        ));
        shares.clear();
    }
    Ok(shares)
}
