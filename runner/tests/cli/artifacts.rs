//! What a run leaves beside its numbers: the end of its output, and its artifacts.
