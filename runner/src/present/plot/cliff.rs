//! The cliff plot: raw scores above, and below them what each cutoff makes of them, over one
//! horizontal axis.

use super::axis::Axis;
use super::svg::{self, LINE, MARGIN, Point, Svg};
use crate::analysis::cliff::{Applied, CAVEAT, Cliff};
use crate::project::text::label;

pub(crate) const WIDE: f64 = 720.0;
const RAW_PANEL: [f64; 2] = [76.0, 306.0];
const FLAG_PANEL_HEIGHT: f64 = 92.0;
const SHARE_PANEL_HEIGHT: f64 = 190.0;

pub(crate) fn svg(cliff: &Cliff, width: f64) -> String {
    let right = width - MARGIN;
    let y = Axis::covering(cliff.plotted_values(), [RAW_PANEL[1], RAW_PANEL[0]]);
    let left = MARGIN + 8.0 + y.labels().map(|(_, text)| svg::width_of(&text)).fold(32.0, f64::max);
    let x = Axis::through(cliff.curve.scales(), [left + 24.0, right - 24.0]);

    let mut svg = Svg::new(width, &cliff.title());
    let share_height = cliff.cutoffs[0].share_passing.as_ref().map_or(0.0, |_| SHARE_PANEL_HEIGHT);
    let below = |cutoffs: usize| RAW_PANEL[1] + (share_height + FLAG_PANEL_HEIGHT) * cutoffs as f64;
    let bottom = below(cliff.cutoffs.len());
    svg.horizontal_axis(&x, [RAW_PANEL[0], bottom + 12.0]);
    raw_panel(&mut svg, cliff, &x, &y, left);
    for (index, applied) in cliff.cutoffs.iter().enumerate() {
        share_panel(&mut svg, cliff, applied, &x, (left, below(index)), &tone(index));
        flag_panel(&mut svg, cliff, applied, &x, (left, below(index) + share_height), &tone(index));
    }

    svg.text(
        (left.midpoint(right), bottom + 52.0),
        "middle",
        &svg::fit(&cliff.scale_caption(x.is_log), right - left),
    );

    let mut end = bottom + 62.0 + LINE;
    let findings = cliff.cutoffs.iter().flat_map(|applied| {
        cliff.share_summary(applied).into_iter().chain([cliff.crossing_summary(applied)])
    });
    // The picture travels without the terminal's output, so it carries its own warnings.
    let warnings = cliff.warnings().iter().cloned();
    for note in findings.chain(warnings).chain([cliff.provenance_note(), CAVEAT.to_owned()]) {
        end = svg.note(end, &note);
    }
    svg.finish(end)
}

/// The first tone is the curve's.
fn tone(cutoff: usize) -> String {
    format!("tone{}", 1 + cutoff % 3)
}

/// Marks shrink as they crowd.
fn radius(cliff: &Cliff) -> f64 {
    if cliff.curve.scales().len() > 50 { 1.5 } else { 4.0 }
}

fn raw_panel(svg: &mut Svg, cliff: &Cliff, x: &Axis, y: &Axis, left: f64) {
    let right = svg.right();
    let (scales, scores) = (cliff.curve.scales(), cliff.curve.scores());
    let points = |values: &[f64]| -> Vec<Point> {
        scales.iter().zip(values).map(|(&s, &v)| (x.at(s), y.at(v))).collect()
    };
    svg.text((left, RAW_PANEL[0] - 14.0), "tone0", &svg::fit(&cliff.score_caption(), right - left));
    svg.vertical_axis(y, [left, right]);
    for (index, applied) in cliff.cutoffs.iter().enumerate() {
        for edge in applied.cutoff.thresholds() {
            svg.line(
                &format!("line thin dashed {}", tone(index)),
                [(left, y.at(edge)), (right, y.at(edge))],
            );
        }
    }
    if let Some(whole) = &cliff.whole_answer {
        if cliff.continuous {
            svg.line("line thin muted", points(&whole.rates));
        }
        for (point, rate) in points(&whole.rates).into_iter().zip(&whole.rates) {
            svg.circle(
                point,
                radius(cliff),
                "ring muted",
                &format!("whole answer: {}", label(*rate)),
            );
        }
        svg.text(
            (right, RAW_PANEL[0] - 14.0),
            "end muted",
            &format!("○ whole answer of {} tokens", whole.length),
        );
    }
    for rung in cliff.rungs() {
        let at = x.at(rung.scale);
        svg.rectangle(
            "band tone0",
            (at - 7.0, y.at(rung.max) - 4.0),
            (at + 7.0, y.at(rung.min) + 4.0),
        );
        for score in rung.scores.iter().filter(|score| score.is_finite()) {
            svg.circle(
                (at, y.at(*score)),
                2.5,
                "faint tone0",
                &format!("one seed: {}", label(*score)),
            );
        }
    }
    if cliff.continuous {
        svg.line("line tone0", points(scores));
    }
    for (point, (scale, score)) in points(scores).into_iter().zip(scales.iter().zip(scores)) {
        svg.circle(
            point,
            radius(cliff),
            "dot tone0",
            &format!("{}: {}", label(*scale), label(*score)),
        );
    }
}

fn share_panel(
    svg: &mut Svg,
    cliff: &Cliff,
    applied: &Applied,
    x: &Axis,
    (left, top): Point,
    tone: &str,
) {
    let Some(shares) = &applied.share_passing else { return };
    let right = svg.right();
    let y = Axis::covering([0.0, 1.0], [top + SHARE_PANEL_HEIGHT, top + 50.0]);
    svg.text((left, top + 34.0), tone, &svg::fit(&cliff.share_caption(applied), right - left));
    svg.vertical_axis(&y, [left, right]);
    let pairs = || cliff.curve.scales().iter().zip(shares);
    svg.line(&format!("line {tone}"), pairs().map(|(&scale, &share)| (x.at(scale), y.at(share))));
    for (&scale, &share) in pairs() {
        let title = format!("{}: {} of the examples pass", label(scale), label(share));
        svg.circle((x.at(scale), y.at(share)), radius(cliff), &format!("dot {tone}"), &title);
    }
}

fn flag_panel(
    svg: &mut Svg,
    cliff: &Cliff,
    applied: &Applied,
    x: &Axis,
    (left, top): Point,
    tone: &str,
) {
    let right = svg.right();
    let level = |flag: u8| top + FLAG_PANEL_HEIGHT - 36.0 * f64::from(flag);
    svg.text((left, top + 34.0), tone, &svg::fit(&cliff.flag_caption(applied), right - left));
    for (flag, word) in [(0, "fail"), (1, "pass")] {
        svg.line("grid", [(left, level(flag)), (right, level(flag))]);
        svg.text((left - 8.0, level(flag) + 4.0), "end muted", word);
    }
    let flags = cliff.curve.scales().iter().zip(&applied.flags.thresholded_scores);
    let points: Vec<Point> = flags.map(|(&scale, &flag)| (x.at(scale), level(flag))).collect();
    // Nothing was measured between two scales, so a step is drawn halfway.
    let steps = points.windows(2).flat_map(|pair| {
        let middle = pair[0].0.midpoint(pair[1].0);
        [pair[0], (middle, pair[0].1), (middle, pair[1].1), pair[1]]
    });
    svg.line(&format!("line {tone}"), steps);
    for &point in &points {
        svg.circle(point, radius(cliff), &format!("dot {tone}"), "");
    }
    let legend = "with the share of seeds that pass";
    let room = right - left - svg::width_of(&cliff.flag_caption(applied));
    if cliff.has_seeds() && svg::width_of(legend) < room {
        svg.text((right, top + 34.0), "small end muted", legend);
    }
    let mut taken = f64::NEG_INFINITY;
    for (rung, (x, y)) in cliff.rungs().iter().zip(points) {
        if x > taken + 44.0 {
            let passing = format!("{}/{}", rung.passing(applied.cutoff), rung.scores.len());
            svg.text(
                (x, if y == level(1) { y + LINE } else { y - 9.0 }),
                "small middle muted",
                &passing,
            );
            taken = x;
        }
    }
}
