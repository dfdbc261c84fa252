//! The `proof-runner` command line, with this project's proofs compiled in.

mod model;
pub mod reads_order;
mod task;
pub mod unseen_distance;

fn main() -> std::process::ExitCode {
    proof_runner_burn::suite!().main()
}
