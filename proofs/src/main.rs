//! The suite: the `proof-runner` command line with these proofs compiled in.

mod aggregation;
mod backends;
mod calibration;
#[cfg(test)]
mod golden;
mod identity;
mod relational;
mod state;
mod structure;
mod support;
mod temporal;

fn main() -> std::process::ExitCode {
    proof_runner::suite!()
        .depends_on(proof_model::SOURCES)
        .depends_on(proof_model::KERNEL_SOURCES)
        .backends(backends::Engines)
        .main()
}
