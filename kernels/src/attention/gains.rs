//! The learned factors of attention, and the gain of each column that they come to.

use libm::fmaf;

/// The three small weights of one attention.
#[derive(Clone, Copy)]
pub struct HeadGains<T> {
    /// One head wide, and shared by the heads.
    pub queries: T,
    /// The same for the keys.
    pub keys: T,
    /// A factor on the queries of each head.
    pub scales: T,
}

/// What the scores of a head this wide are divided by.
pub fn root_of(head_width: usize) -> f32 {
    (head_width as f32).sqrt()
}

impl HeadGains<&[f32]> {
    /// The factor for each column of the queries, followed by those of the keys.
    pub fn columns(self) -> Vec<f32> {
        let root = root_of(self.queries.len());
        let head = |scale: &f32| {
            let scale = scale / root;
            self.queries.iter().map(move |gain| gain * scale)
        };
        self.scales.iter().flat_map(head).chain(self.keys.repeat(self.scales.len())).collect()
    }

    /// The gradients of the three, from that of [`Self::columns`].
    pub fn gradients(self, d_columns: &[f32]) -> HeadGains<Vec<f32>> {
        let (width, root) = (self.queries.len(), root_of(self.queries.len()));
        let (d_query_columns, d_key_columns) = d_columns.split_at(d_columns.len() / 2);
        let mut slopes =
            HeadGains { queries: vec![0.0; width], keys: vec![0.0; width], scales: Vec::new() };
        let heads = d_query_columns.chunks(width).zip(d_key_columns.chunks(width));
        for ((d_queries, d_keys), scale) in heads.zip(self.scales) {
            let mut d_scale = 0.0;
            for column in 0..width {
                slopes.queries[column] =
                    fmaf(d_queries[column], scale / root, slopes.queries[column]);
                slopes.keys[column] += d_keys[column];
                d_scale = fmaf(d_queries[column], self.queries[column], d_scale);
            }
            slopes.scales.push(d_scale / root);
        }
        slopes
    }
}
