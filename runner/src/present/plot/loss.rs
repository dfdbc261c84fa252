//! The loss curve of one training stage.

use super::axis::Axis;
use super::svg::{self, LINE, MARGIN, NARROW, Svg};
use crate::project::curve::{Curve, Point};

const WIDTH: f64 = NARROW;
const RIGHT: f64 = WIDTH - MARGIN - 6.0;
const TOP: f64 = 68.0;
const BOTTOM: f64 = 218.0;

/// `None` for a stage that reported no loss.
pub(crate) fn svg(curve: &Curve) -> Option<String> {
    let series =
        [("training", "tone0", &curve.loss), ("validation", "tone1", &curve.validation_loss)];
    let points = || series.iter().flat_map(|(_, _, points)| points.iter());
    points().next()?;
    let losses: Vec<f64> = points().map(|(_, loss)| loss.0).collect();
    let y = Axis::over_decades(&losses, [BOTTOM, TOP])
        .unwrap_or_else(|| Axis::covering(losses, [BOTTOM, TOP]));
    let left = MARGIN + 8.0 + y.labels().map(|(_, text)| svg::width_of(&text)).fold(0.0, f64::max);
    let x = Axis::covering(points().map(|(step, _)| *step as f64).chain([0.0]), [left, RIGHT]);

    let mut svg = Svg::new(WIDTH, &format!("Loss: {}", curve.stage));
    svg.vertical_axis(&y, [left, RIGHT]);
    svg.horizontal_axis(&x, [BOTTOM, BOTTOM + 4.0]);
    let mut legend = MARGIN;
    for (name, tone, points) in series.into_iter().filter(|(_, _, points)| !points.is_empty()) {
        svg.line(&format!("line {tone}"), [(legend, 48.0), (legend + 16.0, 48.0)]);
        svg.text((legend + 22.0, 52.0), "small", name);
        legend += 32.0 + svg::width_of(name);
        let place = |(step, loss): &Point| (x.at(*step as f64), y.at(loss.0));
        // The line breaks where the loss is not finite.
        for stretch in points.split(|(_, loss)| !loss.0.is_finite()) {
            match stretch {
                [] => {}
                [only] => svg.circle(place(only), 3.0, &format!("dot {tone}"), ""),
                _ => svg.line(&format!("line thin {tone}"), stretch.iter().map(place)),
            }
        }
    }
    if y.is_log {
        svg.text((RIGHT, 52.0), "small end muted", "log scale");
    }
    let mut end = BOTTOM + 2.0 * LINE + 4.0;
    svg.text((left.midpoint(RIGHT), end), "middle muted", "step");
    if let Some((step, loss)) = curve.divergence() {
        end += LINE;
        svg.text((MARGIN, end), "small tone1", &format!("The loss became {loss} at step {step}."));
    }
    Some(svg.finish(end + 12.0))
}
