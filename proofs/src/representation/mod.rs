//! What a model makes of its inputs: embeddings of rows, fused readings and numbers of any size.

mod geometry;
mod views;

pub mod fusing_noisy_sensors;
pub mod numbers_across_scales;
pub mod pretrained_embedding_clusters;
pub mod pretrained_embedding_probe;
