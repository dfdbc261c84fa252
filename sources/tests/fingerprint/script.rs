//! `emit`, in a real build script under the real Cargo.

use std::fs;
use std::path::Path;
use std::process::Command;

use proof_runner_build::Sources;

use crate::{BACKENDS, Checkout};

/// A suite with no dependency to fetch. Its build script prints what this test binary's `emit` does.
fn suite() -> Checkout {
    let checkout = Checkout::new();
    let manifest = "[package]\nname = 'suite'\nversion = '1.0.0'\nedition = '2024'\n[features]\ngpu = []\n[workspace]";
    let script = r#"use std::os::unix::process::CommandExt;
        fn main() {
            let mut test = std::process::Command::new(std::env::var("EMITTER").unwrap());
            panic!("{}", test.args(["--ignored", "--nocapture", "--quiet", "script::emit"]).exec());
        }"#;
    let main = r#"mod one; mod two; mod support;
        fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/sources.json"))) }"#;
    checkout.write("Cargo.toml", manifest).write("build.rs", script).write("src/main.rs", main);
    checkout
}

#[test]
#[ignore = "the build script of the other tests"]
fn emit() {
    if std::env::var_os("EMITTER").is_some() {
        crate::Build::suite().reads(["data"]).emit();
    }
}

/// What Cargo printed, on standard output and on standard error.
fn cargo(checkout: &Checkout, arguments: &str, rustflags: &str) -> (String, String) {
    fs::create_dir_all(checkout.path("data")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .arg("--offline")
        .current_dir(checkout.0.path())
        .env("EMITTER", std::env::current_exe().unwrap())
        .env("CARGO_TARGET_DIR", checkout.path("target"))
        .env("RUSTFLAGS", rustflags)
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .output()
        .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{stderr}");
    (stdout, stderr)
}

fn sources_of(json: &str) -> Sources {
    Sources::parse([json], BACKENDS).unwrap()
}

#[test]
fn the_way_of_compiling_is_stated_and_moves_no_input() {
    let checkout = suite();
    let debug = sources_of(&cargo(&checkout, "run", "").0);
    let flags = "-Ctarget-cpu=native -L/home/ada/lib --remap-path-prefix=/home/ada=src";
    let release = sources_of(&cargo(&checkout, "run --release --features gpu", flags).0);
    assert_eq!(debug.differing(&release), [""; 0]);

    let (debug, release) = (debug.compilation(), release.compilation());
    assert_eq!(Vec::from_iter(debug.keys()), ["opt_level", "profile", "target", "target_features"]);
    assert_eq!([&debug["profile"], &release["profile"]], ["debug", "release"]);
    assert_eq!(release["features.suite"], "gpu");
    assert_eq!(release["rustflags"], "-Ctarget-cpu=native -L… --remap-path-prefix=…");
}

#[test]
fn an_install_that_ignores_the_lock_says_so_and_the_next_build_does_not() {
    let checkout = suite();
    let install = |flags| {
        let (_, said) =
            cargo(&checkout, &format!("install --path . --root out --debug{flags}"), "");
        let printed = Command::new(checkout.path("out").join(Path::new("bin/suite"))).output();
        let sources = sources_of(str::from_utf8(&printed.unwrap().stdout).unwrap());
        (said.contains("--locked"), sources.lock_was_ignored())
    };
    assert_eq!(install(""), (true, true));
    cargo(&checkout, "generate-lockfile", "");
    assert_eq!(install(" --locked"), (false, false));
}

#[test]
fn what_no_fingerprint_can_cover_is_a_warning() {
    let checkout = suite();
    assert!(!cargo(&checkout, "check", "").1.contains("warning: suite@"));
    let append =
        |path, text| checkout.write(path, fs::read_to_string(checkout.path(path)).unwrap() + text);
    append("src/support.rs", "const WIDTH: Option<&str> = option_env!(\"WIDTH\");");
    append("src/support.rs", "macro_rules! rows { ($path:expr) => { include_str!($path) } }");
    append("build.rs", "fn probe() { println!(\"cargo::rustc-cfg=wide\") }");
    append("Cargo.toml", "\n[dependencies]\ntensor = '1'\n[patch.crates-io]\ntensor.path = 'fork'");
    append("Cargo.toml", "\n[lib]\npath = 'elsewhere.rs'");
    checkout
        .write("elsewhere.rs", "")
        .write("fork/Cargo.toml", "[package]\nname = 'tensor'\nversion = '1.0.0'")
        .write("fork/src/lib.rs", "")
        .write(".cargo/config.toml", "paths = ['fork']");
    let (_, said) = cargo(&checkout, "check", "");
    for words in [
        "variable WIDTH",
        "may read a file",
        "`rustc-cfg`",
        "version of `tensor`",
        "edit to elsewhere.rs",
        "`paths`",
    ] {
        assert!(said.contains(words), "{words} is not in {said}");
    }
}
