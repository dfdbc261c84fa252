//! A small SVG writer. Shapes take their looks from the classes in `svg.css`, which follow the
//! reader's colour scheme. A picture paints its own background, so it reads on any page.

use textwrap::core::Word;
use textwrap::{Options, WordSeparator};

use super::axis::Axis;

/// A generous width of one character of text, in pixels.
pub(crate) const CHARACTER: f64 = 7.4;
pub(crate) const LINE: f64 = 18.0;
pub(crate) const MARGIN: f64 = 20.0;
/// The width of a picture whose small print can still be read on the smallest phone.
pub(crate) const NARROW: f64 = 340.0;
const HEADING_LINE: f64 = 20.0;
const MOST_HEADING_LINES: usize = 8;

pub(crate) type Point = (f64, f64);

pub(crate) struct Svg {
    width: f64,
    title: String,
    shapes: Vec<String>,
    /// How far the heading rises above y = 0, when it takes several lines.
    headroom: f64,
}

impl Svg {
    /// A picture with `title` as its heading and its accessible name. The heading ends at y = 36.
    pub(crate) fn new(width: f64, title: &str) -> Self {
        let mut lines = heading_lines(title, width - 2.0 * MARGIN);
        if lines.len() > MOST_HEADING_LINES {
            lines.truncate(MOST_HEADING_LINES);
            lines[MOST_HEADING_LINES - 1] = "…".to_owned();
        }
        let headroom = HEADING_LINE * lines.len().saturating_sub(1) as f64;
        let mut svg = Self { width, title: escape(title), shapes: Vec::new(), headroom };
        for (index, line) in lines.iter().enumerate() {
            svg.text((MARGIN, 30.0 - headroom + HEADING_LINE * index as f64), "heading", line);
        }
        svg
    }

    /// Where the right margin begins.
    pub(crate) fn right(&self) -> f64 {
        self.width - MARGIN
    }

    pub(crate) fn text(&mut self, (x, y): Point, class: &str, text: &str) {
        self.shapes.push(format!(
            r#"<text class="{class}" x="{x:.1}" y="{y:.1}">{}</text>"#,
            escape(text)
        ));
    }

    /// Text that is read from the bottom up, and hangs from a point.
    pub(crate) fn upright_text(&mut self, (x, y): Point, class: &str, text: &str) {
        let turn = format!("translate({:.1} {y:.1}) rotate(-90)", x + 4.0);
        let text = escape(text);
        self.shapes.push(format!(r#"<text class="end {class}" transform="{turn}">{text}</text>"#));
    }

    /// Small print across the picture, wrapped. Returns the y of the line after it.
    pub(crate) fn note(&mut self, mut y: f64, text: &str) -> f64 {
        let columns = (self.width - 2.0 * MARGIN) / (0.87 * CHARACTER);
        for line in textwrap::wrap(text, columns as usize) {
            self.text((MARGIN, y), "small muted", &line);
            y += LINE;
        }
        y
    }

    pub(crate) fn line(&mut self, class: &str, points: impl IntoIterator<Item = Point>) {
        let points: Vec<_> = points.into_iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.shapes.push(format!(r#"<polyline class="{class}" points="{}"/>"#, points.join(" ")));
    }

    pub(crate) fn circle(&mut self, (x, y): Point, radius: f64, class: &str, tooltip: &str) {
        let title = if tooltip.is_empty() {
            String::new()
        } else {
            format!("<title>{}</title>", escape(tooltip))
        };
        self.shapes.push(format!(
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}">{title}</circle>"#
        ));
    }

    /// A rectangle between two opposite corners.
    pub(crate) fn rectangle(&mut self, class: &str, a: Point, b: Point) {
        let (x, y, width, height) =
            (a.0.min(b.0), a.1.min(b.1), (a.0 - b.0).abs(), (a.1 - b.1).abs());
        let size = format!(r#"width="{width:.1}" height="{height:.1}""#);
        self.shapes.push(format!(r#"<rect class="{class}" x="{x:.1}" y="{y:.1}" {size}/>"#));
    }

    /// Grid lines from `top` to `bottom`, with labels below.
    pub(crate) fn horizontal_axis(&mut self, axis: &Axis, [top, bottom]: [f64; 2]) {
        for (x, label) in axis.labels_that_fit(CHARACTER) {
            self.line("grid", [(x, top), (x, bottom)]);
            self.text((x, bottom + LINE), "middle muted", &label);
        }
    }

    /// Grid lines from `left` to `right`, with labels to the left.
    pub(crate) fn vertical_axis(&mut self, axis: &Axis, [left, right]: [f64; 2]) {
        for (y, label) in axis.labels() {
            self.line("grid", [(left, y), (right, y)]);
            self.text((left - 8.0, y + 4.0), "end muted", &label);
        }
    }

    /// A document that stands alone as a file, and can be put inside HTML as it is.
    pub(crate) fn finish(self, height: f64) -> String {
        let Self { width, title, shapes, headroom } = self;
        let (top, height) = (0.0 - headroom, height + headroom);
        let (style, shapes) = (include_str!("svg.css"), shapes.join("\n"));
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="figure" role="img" width="{width:.0}" height="{height:.0}" viewBox="0 {top:.0} {width:.0} {height:.0}">
<title>{title}</title>
<style>
{style}</style>
<rect class="paper" y="{top:.0}" width="100%" height="100%" rx="6"/>
{shapes}
</svg>
"#
        )
    }
}

/// The lines of a heading that has `room` pixels. A long name is broken after an underscore.
fn heading_lines(title: &str, room: f64) -> Vec<String> {
    // The widths are those of DejaVu Sans Bold, the widest font that a reader is likely to get.
    let width = |character: char| match character {
        ' ' | 'i' | 'j' | 'l' | '.' | ',' | ':' => 6.0,
        '_' | 'f' | 'r' | 't' | '-' => 8.0,
        'm' | 'w' | 'M' | 'W' => 18.0,
        'a'..='z' | '0'..='9' => 11.5,
        _ => 14.0 * console::measure_text_width(character.encode_utf8(&mut [0; 4])) as f64,
    };
    let words =
        WordSeparator::Custom(|line| Box::new(line.split_inclusive([' ', '_']).map(Word::from)));
    let wrap = |columns| textwrap::wrap(title, Options::new(columns).word_separator(words));
    let fits = |line: &str| line.chars().map(width).sum::<f64>() <= room;
    let mut attempts = (1..=(room / 9.0) as usize).rev().map(wrap);
    let lines = attempts.find(|lines| lines.iter().all(|line| fits(line)));
    lines.into_iter().flatten().map(String::from).collect()
}

/// The room that `text` needs, in pixels.
pub(crate) fn width_of(text: &str) -> f64 {
    console::measure_text_width(text) as f64 * CHARACTER
}

/// `text`, shortened to `width` pixels.
pub(crate) fn fit(text: &str, width: f64) -> String {
    console::truncate_str(text, (width / CHARACTER).round() as usize, "…").into_owned()
}

fn escape(text: &str) -> String {
    // XML has no way to write these characters.
    let text =
        text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    minijinja::HtmlEscape(&text).to_string()
}
