//! Sorts the rows of a matrix into groups: k-means for each allowed count, and the count whose
//! groups stand furthest apart. Nothing in it is random.

use std::ops::RangeInclusive;

use crate::engine::Matrix;

const MOST_ROUNDS: usize = 20;

/// How many groups a Cluster field is using.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Usage {
    /// The number that it chose, within its bounds. Too few distinct labels leave some empty.
    pub count: usize,
    /// The number of equal groups that would have the entropy of its groups' sizes.
    pub perplexity: f64,
}

type Point = Vec<f64>;

/// The group of each row, numbered from 0 without gaps.
pub(crate) fn group(rows: &Matrix, bounds: RangeInclusive<usize>) -> (Vec<usize>, Usage) {
    let points = rows.values.chunks(rows.columns);
    let points = Vec::from_iter(points.map(|row| Point::from_iter(row.iter().map(|&x| x.into()))));
    let (mut count, mut groups) = (*bounds.start(), (0..points.len()).collect());
    // With a group for each point, any points at all would seem to stand perfectly apart.
    let candidates = count..=(*bounds.end()).min(count.max(points.len() / 2));
    if points.len() > count {
        let seeds = far_apart(&points, *candidates.end());
        let mut best = f64::NEG_INFINITY;
        groups = vec![0; points.len()];
        for candidate in candidates {
            let (centres, found) = k_means(&points, seeds[..candidate].to_vec());
            let score = separation(&points, &centres);
            if score > best {
                (best, count, groups) = (score, candidate, found);
            }
        }
    }
    let (mut seen, mut sizes) = (Vec::new(), Vec::new());
    for group in &mut groups {
        *group = seen.iter().position(|other| other == group).unwrap_or_else(|| {
            seen.push(*group);
            sizes.push(0.0);
            seen.len() - 1
        });
        sizes[*group] += 1.0 / points.len() as f64;
    }
    let entropy: f64 = sizes.iter().map(|&share| -share * libm::log(share)).sum();
    (groups, Usage { count, perplexity: libm::exp(entropy) })
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

/// The first point, and then each time the point furthest from those chosen.
fn far_apart(points: &[Point], count: usize) -> Vec<Point> {
    let (mut gaps, mut next) = (vec![f64::INFINITY; points.len()], 0);
    Vec::from_iter((0..count).map(|_| {
        let chosen = points[next].clone();
        for (gap, point) in gaps.iter_mut().zip(points) {
            *gap = gap.min(distance(point, &chosen));
        }
        next = (0..gaps.len()).fold(0, |best, at| if gaps[at] > gaps[best] { at } else { best });
        chosen
    }))
}

fn nearest(point: &[f64], centres: &[Point]) -> usize {
    let gaps = centres.iter().map(|centre| distance(point, centre)).enumerate();
    gaps.fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
}

fn k_means(points: &[Point], mut centres: Vec<Point>) -> (Vec<Point>, Vec<usize>) {
    let mut groups = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let next = Vec::from_iter(points.iter().map(|point| nearest(point, &centres)));
        if next == groups {
            break;
        }
        groups = next;
        let mut sizes = vec![0.0; centres.len()];
        for (point, &group) in points.iter().zip(&groups) {
            sizes[group] += 1.0;
            for (mean, value) in centres[group].iter_mut().zip(point) {
                *mean += (value - *mean) / sizes[group];
            }
        }
    }
    (centres, groups)
}

/// The simplified silhouette (Hruschka, de Castro and Campello, 2004): how much nearer a point is to
/// its own centre than to the next, from 0 to 1, on average.
fn separation(points: &[Point], centres: &[Point]) -> f64 {
    let each = points.iter().map(|point| {
        let mut gaps = Vec::from_iter(centres.iter().map(|centre| distance(point, centre)));
        gaps.sort_by(f64::total_cmp);
        if gaps[1] == 0.0 { 0.0 } else { 1.0 - gaps[0] / gaps[1] }
    });
    each.sum::<f64>() / points.len() as f64
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn planted_groups_are_found_and_counted() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for planted in 2..=9 {
            let truth = Vec::from_iter((0..12 * planted).map(|row| row % planted));
            let cells = truth.iter().flat_map(|&group| (0..9).map(move |column| column == group));
            let values = cells.map(|one| f32::from(one) + rng.random_range(-0.1..0.1)).collect();
            let (groups, usage) = group(&Matrix { values, columns: 9 }, 2..=12);
            assert_eq!((groups, usage.count), (truth, planted));
            assert!((usage.perplexity - planted as f64).abs() < 1e-9);
        }
    }

    #[test]
    fn rows_that_are_equal_or_not_finite_make_one_group_at_the_least_count() {
        for value in [0.0, f32::NAN] {
            let (groups, usage) = group(&Matrix { values: vec![value; 40], columns: 2 }, 3..=8);
            assert_eq!((groups, usage.count), (vec![0; 20], 3));
        }
    }
}
