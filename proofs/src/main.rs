//! The suite: the `proof-runner` command line with these proofs compiled in.

mod aggregation;
mod anomaly;
mod backends;
mod calibration;
mod cluster;
mod composition;
mod enumeration;
#[cfg(test)]
mod golden;
mod identity;
mod masking;
mod mutation;
mod quantile;
mod relational;
mod representation;
mod state;
mod structure;
mod support;
mod temporal;
mod vocabulary;

fn main() -> std::process::ExitCode {
    proof_runner::suite!()
        .depends_on(proof_model::SOURCES)
        .depends_on(proof_model::KERNEL_SOURCES)
        .backends(backends::Engines)
        .main()
}
