//! The whole command line, with the proofs that the build script finds in these modules.

pub mod does_not_extrapolate;
pub mod interpolates;
mod neighbours;

fn main() -> std::process::ExitCode {
    proof_runner::suite!().main()
}

#[test]
fn ids_and_modules_are_in_step() -> proof_runner::Result<()> {
    proof_runner::suite!().check_registry(include_str!("../registry.toml"))
}
