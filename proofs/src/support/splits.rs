use super::{Context, Result, Row, Stream};

/// The rows to train on, to watch the loss on, and to score. Each comes from a stream of its own.
pub struct Splits {
    pub train: Vec<Row>,
    pub validation: Vec<Row>,
    pub test: Vec<Row>,
}

impl Splits {
    /// Makes each split with `rows(its name, its stream, its size)`.
    pub fn draw(
        cx: &Context,
        sizes: [usize; 3],
        rows: impl Fn(&str, &mut Stream, usize) -> Result<Vec<Row>>,
    ) -> Result<Self> {
        Self::from_streams(|split| cx.stream(split), sizes, rows)
    }

    /// Like [`draw`](Self::draw), independently of any splits of another name.
    pub fn named(
        cx: &Context,
        name: &str,
        sizes: [usize; 3],
        rows: impl Fn(&str, &mut Stream, usize) -> Result<Vec<Row>>,
    ) -> Result<Self> {
        Self::from_streams(|split| cx.stream(&format!("{name} {split}")), sizes, rows)
    }

    fn from_streams(
        stream: impl Fn(&str) -> Stream,
        sizes: [usize; 3],
        rows: impl Fn(&str, &mut Stream, usize) -> Result<Vec<Row>>,
    ) -> Result<Self> {
        let split = |name, size| rows(name, &mut stream(name), size);
        Ok(Self {
            train: split("train", sizes[0])?,
            validation: split("validation", sizes[1])?,
            test: split("test", sizes[2])?,
        })
    }

    /// Splits of independent rows.
    pub fn of_rows(
        cx: &Context,
        sizes: [usize; 3],
        row: impl Fn(&mut Stream) -> Row,
    ) -> Result<Self> {
        Self::of_bags(cx, sizes, |rng| [row(rng)])
    }

    /// Splits of independent bags, each of which gives several consecutive rows.
    pub fn of_bags<B: IntoIterator<Item = Row>>(
        cx: &Context,
        bags: [usize; 3],
        bag: impl Fn(&mut Stream) -> B,
    ) -> Result<Self> {
        Self::draw(cx, bags, |_, rng, count| Ok((0..count).flat_map(|_| bag(rng)).collect()))
    }
}
