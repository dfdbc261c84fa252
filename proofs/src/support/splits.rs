use super::{Context, Result, Row, Stream};

/// The rows to train on, to watch the loss on, and to score. Each comes from a stream of its own.
pub struct Splits {
    pub train: Vec<Row>,
    pub validation: Vec<Row>,
    pub test: Vec<Row>,
}

/// `full`, or a sixteenth of it in a run of under ten steps. That is a smoke run or the
/// `untrained` ablation, which misses by far, and scoring would be nearly all of its time.
pub fn rows_to_score(cx: &Context, full: usize) -> usize {
    if cx.steps(10) < 10 { full / 16 } else { full }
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

    /// These splits, each as `change(its name, its rows)` makes it.
    pub fn changed(&self, change: impl Fn(&str, &[Row]) -> Vec<Row>) -> Self {
        Self {
            train: change("train", &self.train),
            validation: change("validation", &self.validation),
            test: change("test", &self.test),
        }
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
