//! The standalone runner: the whole command line, with no proofs compiled in.

fn main() -> std::process::ExitCode {
    proof_runner::Suite::default().main()
}
