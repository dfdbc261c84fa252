//! `init --lang burn`, and `new` in its project. That they compile and pass is for `ci/burn`.

use std::fs;
use std::path::Path;

use crate::project::Project;

#[test]
fn a_burn_project_is_the_example_with_a_name_and_dependencies_of_its_own() {
    let project = Project::empty();
    project.run("init --lang burn mine").exits(0).prints("cargo run --release -- run P001");
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().canonicalize().unwrap();
    let example = checkout.join("examples/burn");
    let sources = fs::read_dir(example.join("src")).unwrap().map(|file| file.unwrap().path());
    for file in sources.chain(["build.rs", "registry.toml"].map(|name| example.join(name))) {
        let copy = project.path("mine").join(file.strip_prefix(&example).unwrap());
        assert_eq!(fs::read_to_string(copy).unwrap(), fs::read_to_string(file).unwrap());
    }
    let text = project.read("mine/Cargo.toml");
    let manifest: toml::Table = text.parse().unwrap();
    assert_eq!(manifest["package"]["name"].as_str(), Some("mine-proofs"));
    let library = &manifest["dependencies"]["proof-runner-burn"]["path"];
    assert_eq!(library.as_str(), checkout.join("burn").to_str());
    assert!(!text.contains("../"), "{text}");

    project.run("init --lang burn git --runner 'https://example.com/runner#v1'").exits(0);
    let pinned = r#"{ git = "https://example.com/runner", rev = "v1" }"#;
    assert_eq!(project.read("git/Cargo.toml").matches(pinned).count(), 3);
}

#[test]
fn archives_are_refused_since_none_holds_the_library() {
    let project = Project::empty();
    for name in ["proof-runner", "proof-runner-build"] {
        project.write(&format!("{name}-1.0.0/Cargo.toml"), format!("package.name = '{name}'"));
    }
    let init = project.run("init --lang burn mine --runner proof-runner-1.0.0");
    init.exits(2).notes("name a checkout or a git URL with --runner");
    assert!(!project.path("mine").exists());
}

#[test]
fn new_writes_a_burn_proof_where_the_suite_has_burn_and_no_id_is_used_twice() {
    let project = Project::empty();
    project.write("results/P001/old.json", "");
    project.run("init --lang burn").exits(0).prints("run P002");
    project.run("new learns").exits(0).prints("cargo run --release -- run P004");
    assert!(project.read("src/learns.rs").contains("on_device!"));
    assert!(project.read("src/main.rs").contains("pub mod learns;"));
    project.run("new plain --lang rust").exits(0);
    assert!(!project.read("src/plain.rs").contains("burn"));
    project.run("new burn").exits(2).notes("cannot name a Rust module");

    let plain = Project::empty();
    plain.run("init --lang rust").exits(0);
    plain.run("new learns --lang burn").exits(2).notes("proof_runner_burn::suite!()");
}
