//! Nearest neighbours and k-means, by Euclidean distance. Coordinates must be finite.

use crate::support::{Stream, draws::shuffled};

pub type Point = Vec<f64>;

/// Points whose distances are summed side by side, each in the order of its coordinates, so that
/// the compiler can use vector instructions without moving a bit.
const LANES: usize = 32;
const RESTARTS: usize = 4;
const ROUNDS: usize = 40;

/// Calls `visit(query, first, distances)` with each query's squared distances to a run of `points`
/// that starts at `first`. A query meets the runs in order.
fn scan(points: &[Point], queries: &[Point], mut visit: impl FnMut(usize, usize, &[f32])) {
    let queries =
        Vec::from_iter(queries.iter().map(|query| Vec::from_iter(query.iter().map(|&x| x as f32))));
    for (run, points) in points.chunks(LANES).enumerate() {
        let mut axes = vec![[0.0; LANES]; points[0].len()];
        for (lane, point) in points.iter().enumerate() {
            axes.iter_mut().zip(point).for_each(|(axis, &x)| axis[lane] = x as f32);
        }
        for (index, query) in queries.iter().enumerate() {
            visit(index, run * LANES, &squared_distances(&axes, query)[..points.len()]);
        }
    }
}

fn squared_distances(axes: &[[f32; LANES]], query: &[f32]) -> [f32; LANES] {
    let mut sums = [0.0; LANES];
    for (axis, own) in axes.iter().zip(query) {
        for lane in 0..LANES {
            sums[lane] += (axis[lane] - own) * (axis[lane] - own);
        }
    }
    sums
}

/// For each query its `COUNT` nearest `points`, nearest first. The earlier point wins a tie.
pub fn neighbours<const COUNT: usize>(points: &[Point], queries: &[Point]) -> Vec<[usize; COUNT]> {
    assert!(points.len() >= COUNT, "{COUNT} neighbours need as many points");
    let mut found = vec![[(0, f32::INFINITY); COUNT]; queries.len()];
    scan(points, queries, |query, first, distances| {
        let best = &mut found[query];
        for (point, &distance) in (first..).zip(distances) {
            if distance < best[COUNT - 1].1 {
                let place = best.partition_point(|&(_, nearer)| nearer <= distance);
                best[place..].rotate_right(1);
                best[place] = (point, distance);
            }
        }
    });
    found.into_iter().map(|best| best.map(|(point, _)| point)).collect()
}

/// For each point, its nearest centre and the squared distance to it.
fn assign(points: &[Point], centres: &[Point]) -> (Vec<usize>, Vec<f32>) {
    let (mut groups, mut least) = (vec![0; points.len()], vec![f32::INFINITY; points.len()]);
    scan(points, centres, |centre, first, distances| {
        for (point, &distance) in (first..).zip(distances) {
            if distance < least[point] {
                (groups[point], least[point]) = (centre, distance);
            }
        }
    });
    (groups, least)
}

/// For each point, its nearest centre.
pub fn nearest(points: &[Point], centres: &[Point]) -> Vec<usize> {
    assign(points, centres).0
}

/// The mean of each of `count` groups, or `None` for one with no point.
pub fn centroids(points: &[Point], groups: &[usize], count: usize) -> Vec<Option<Point>> {
    let mut totals = vec![(vec![0.0; points[0].len()], 0.0); count];
    for (point, &group) in points.iter().zip(groups) {
        let (sums, members) = &mut totals[group];
        sums.iter_mut().zip(point).for_each(|(sum, x)| *sum += x);
        *members += 1.0;
    }
    Vec::from_iter(totals.into_iter().map(|(sums, members)| {
        (members > 0.0).then(|| sums.iter().map(|sum| sum / members).collect())
    }))
}

/// The tightest `count` centres that Lloyd's algorithm finds from several random starts.
pub fn k_means(points: &[Point], count: usize, rng: &mut Stream) -> Vec<Point> {
    let fits = (0..RESTARTS).map(|_| {
        let starts = shuffled(rng, points).into_iter().take(count);
        let centres = settle(points, starts.cloned().collect());
        (assign(points, &centres).1.into_iter().map(f64::from).sum::<f64>(), centres)
    });
    fits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, centres)| centres).unwrap_or_default()
}

/// A centre that loses all its points starts again at the point farthest from its own.
fn settle(points: &[Point], mut centres: Vec<Point>) -> Vec<Point> {
    for _ in 0..ROUNDS {
        let (groups, mut distances) = assign(points, &centres);
        let mut farthest = || {
            let point = (0..points.len())
                .fold(0, |far, point| if distances[point] > distances[far] { point } else { far });
            distances[point] = f32::NEG_INFINITY;
            points[point].clone()
        };
        let means = centroids(points, &groups, centres.len());
        let moved =
            Vec::from_iter(means.into_iter().map(|mean| mean.unwrap_or_else(&mut farthest)));
        if moved == centres {
            break;
        }
        centres = moved;
    }
    centres
}

pub fn length(point: &[f64]) -> f64 {
    point.iter().map(|x| x * x).sum::<f64>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_a_line(values: &[f64]) -> Vec<Point> {
        values.iter().map(|&x| vec![x]).collect()
    }

    #[test]
    fn neighbours_are_those_of_a_full_sort_with_ties_and_a_short_last_run() {
        let mut rng = Stream::new(1, "points");
        let mut on_a_grid = |count| {
            Vec::from_iter((0..count).map(|_| [(); 3].map(|()| rng.integer(0, 4) as f64).to_vec()))
        };
        let (points, queries) = (on_a_grid(3 * LANES + 5), on_a_grid(40));
        for (query, found) in queries.iter().zip(neighbours::<5>(&points, &queries)) {
            let mut order = Vec::from_iter(0..points.len());
            order.sort_by_key(|&point| {
                points[point]
                    .iter()
                    .zip(query)
                    .map(|(a, b)| ((a - b) * (a - b)) as u32)
                    .sum::<u32>()
            });
            assert_eq!(found, order[..5]);
        }
    }

    #[test]
    fn k_means_finds_the_known_centres() {
        let points = on_a_line(&[0.0, 1.0, 2.0, 10.0, 12.0, 30.0, 31.0, 35.0]);
        let mut centres = k_means(&points, 3, &mut Stream::new(1, "starts")).concat();
        centres.sort_by(f64::total_cmp);
        assert_eq!(centres, [1.0, 11.0, 32.0]);
        assert_eq!(nearest(&on_a_line(&[5.0, 7.0, 99.0]), &on_a_line(&centres)), [0, 1, 2]);
    }

    #[test]
    fn restarts_escape_a_poor_split() {
        // Two starts on one short side of this rectangle stay split the long way.
        let corners = [[0.0, 0.0], [0.0, 1.0], [9.0, 0.0], [9.0, 1.0]].map(Vec::from);
        assert_eq!(settle(&corners, corners[..2].to_vec()), [[4.5, 0.0], [4.5, 1.0]]);
        let is_best =
            |seed: &u64| k_means(&corners, 2, &mut Stream::new(*seed, "starts"))[0][1] == 0.5;
        // One start finds the best split two times in three, and four starts 80 times in 81.
        assert!((0..100).filter(is_best).count() >= 95);
    }

    #[test]
    fn empty_clusters_restart_at_the_farthest_points_in_turn() {
        let points = on_a_line(&[0.0, 2.0, 50.0, 100.0]);
        assert_eq!(settle(&points, on_a_line(&[0.0; 3])), on_a_line(&[1.0, 100.0, 50.0]));
    }
}
