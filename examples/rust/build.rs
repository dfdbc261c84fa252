fn main() {
    proof_runner_build::Build::suite().registry("registry.toml").emit();
}
