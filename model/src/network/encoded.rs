use super::tokens::Grid;

/// What encoding a branch leaves for its parent and for the decoders.
pub(super) struct Encoded {
    /// For each list, what goes up to the parent. For a field, its token before any mixing.
    pub output: Grid,
    /// For each list, the tokens that a summary was made from.
    pub summarised: Option<Grid>,
    /// For each unreduced list, the tokens of `output` as they were before its layers.
    pub unmixed: Option<Grid>,
    pub members: Vec<Encoded>,
}

impl Encoded {
    /// What its tokens are compared by, in a match or a search.
    pub(super) fn compared(&self) -> &Grid {
        self.unmixed.as_ref().unwrap_or(&self.output)
    }
}
