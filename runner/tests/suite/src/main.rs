//! A suite with no tensor library, whose proofs and devices misbehave on request.

mod backends;
pub mod fair_coin;
mod kernel;
pub mod misbehave;

fn main() -> std::process::ExitCode {
    proof_runner::suite!().backends(backends::Pretend).main()
}

#[cfg(test)]
mod tests {
    use proof_runner::{Accelerator, Context, Device};

    const REGISTRY: &str = include_str!("../registry.toml");

    #[test]
    fn ids_and_modules_are_in_step() {
        proof_runner::suite!().check_registry(REGISTRY).unwrap();
    }

    #[test]
    fn a_renamed_module_is_reported_from_both_sides() {
        let registry = REGISTRY.replace("\"fair_coin\"", "\"fair_coins\"");
        let error = proof_runner::suite!().check_registry(&registry).unwrap_err().to_string();
        assert!(
            error.contains(
                "F001: this binary has no module `fair_coins`; did you mean `fair_coin`?"
            ),
            "{error}"
        );
        assert!(error.contains("no ID in the registry names the module `fair_coin`"), "{error}");
    }

    #[test]
    fn a_proof_can_be_called_from_a_unit_test() {
        let cx = Context::for_test(7, Some(10), Device::new(Accelerator::Cpu, "plain", "CPU"));
        assert_eq!(crate::fair_coin::prove(&cx).unwrap().get("flips"), Some(10.0));
    }
}
