//! `init` and `new`. That their projects run and pass is for `ci/examples`, which has Python and Cargo.

use std::fs;
use std::os::unix::fs::symlink;

use crate::project::{Project, Ran, score};

#[track_caller]
fn new_id(project: &Project, arguments: &str) -> String {
    let done = project.run(&format!("new {arguments} --json")).exits(0).json();
    done["id"].as_str().unwrap().to_owned()
}

fn manifest(project: &Project, file: &str) -> toml::Table {
    project.read(file).parse().unwrap()
}

#[test]
fn a_python_project_is_whole_and_has_no_evidence_yet() {
    let project = Project::empty();
    project.run("init 'a b'").exits(0).prints("cd 'a b' && proof-runner run X001");
    project.run("--root 'a b' doctor").exits(0);
    assert_eq!(project.run("--root 'a b' status --json").json()[0]["state"], "missing");
    project.run("--root 'a b' gate --matrix core").exits(3).prints("X001 untrained on cpu");
    project.run("--root 'a b' new other").exits(0);
    let listed = project.run("--root 'a b' list --json").json();
    assert_eq!(listed[1]["must_break"]["untrained"][0], "accuracy");
    project.run("init 'a b'").exits(2).notes("add a proof with `new`");
}

#[test]
fn init_overwrites_nothing_and_a_refusal_writes_nothing() {
    let project = Project::empty();
    project.write("src/main.rs", "mine");
    project.run("init --lang rust").exits(2).notes("src/main.rs exists");
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);

    fs::remove_file(project.path("src/main.rs")).unwrap();
    project.write(".gitignore", "mine");
    project.run("init --lang rust").exits(0).prints("cargo run --release -- run P001");
    assert_eq!(project.read(".gitignore"), "mine");
    assert!(manifest(&project, "clippy.toml")["disallowed-methods"].is_array());
    project.run("init .gitignore").exits(2).notes("not a folder");
}

#[test]
fn a_rust_project_depends_on_the_checkout_a_url_or_unpacked_archives() {
    let project = Project::empty();
    project.run("init --lang rust '2 Self'").exits(0);
    let own = manifest(&project, "2 Self/Cargo.toml");
    assert_eq!(own["package"]["name"].as_str(), Some("self-proofs"));
    let runner = fs::canonicalize(env!("CARGO_MANIFEST_DIR")).unwrap();
    assert_eq!(own["dependencies"]["proof-runner"]["path"].as_str(), runner.to_str());

    project.run("init --lang rust git --runner 'https://example.com/runner#v1'").exits(0);
    let build = &manifest(&project, "git/Cargo.toml")["build-dependencies"]["proof-runner-build"];
    assert_eq!(
        [build["git"].as_str(), build["rev"].as_str()],
        [Some("https://example.com/runner"), Some("v1")]
    );

    let unpack = |name: &str| {
        project.write(&format!("{name}-1.0.0/Cargo.toml"), format!("package.name = '{name}'"))
    };
    let init = "init --lang rust archives --runner proof-runner-1.0.0";
    unpack("proof-runner");
    project.run(init).exits(2).notes("beside that of proof-runner-build");
    unpack("proof-runner-build");
    project.run(init).exits(0);
    let patch = &manifest(&project, "archives/Cargo.toml")["patch"]["crates-io"];
    assert_eq!(
        patch["proof-runner-build"]["path"].as_str(),
        project.path("proof-runner-build-1.0.0").to_str()
    );

    project.append("proof-runner-1.0.0/Cargo.toml", "\n[dependencies.proof-math]\n");
    let init = "init --lang rust with-math --runner proof-runner-1.0.0";
    project.run(init).exits(2).notes("that of proof-math");
    unpack("proof-math");
    project.run(init).exits(0);
    let patch = &manifest(&project, "with-math/Cargo.toml")["patch"]["crates-io"];
    assert_eq!(patch["proof-math"]["path"].as_str(), project.path("proof-math-1.0.0").to_str());
}

#[test]
fn an_id_that_records_or_the_registry_have_used_is_never_given_again() {
    let project = Project::empty();
    project.write("results/X004/old.json", "");
    project.run("init").exits(0).prints("run X005");
    project.append("registry.toml", "# [proof.X009]\n");
    assert_eq!(new_id(&project, "a"), "X010");
    project.write("elsewhere/x0011/old.json", "");
    assert_eq!(new_id(&project, "b --results elsewhere"), "X012");
    for id in ["x004", "X005", "X009"] {
        project.run(&format!("new c --id {id}")).exits(2).notes("have used the ID");
    }
    assert_eq!(new_id(&project, "c --id v1.09"), "v1.09");
    assert_eq!(new_id(&project, "d"), "v1.10");
}

#[test]
fn the_registry_keeps_its_bytes_and_a_title_stays_text() {
    let project = Project::with_script(&score("1"));
    let before = format!(
        "\u{feff}{} # no newline",
        project.read("registry.toml").trim_end().replace('\n', "\r\n")
    );
    project.write("registry.toml", &before);
    let title = "It's \"{{ x }}\" \\ é ]";
    project
        .run(&format!("new Order-Matters --title {}", shlex::try_quote(title).unwrap()))
        .exits(0);
    let after = project.read("registry.toml");
    assert!(after.starts_with(&before) && !after.replace("\r\n", "").contains('\n'));
    let added = &project.run("list --json").exits(0).json()[1];
    assert_eq!(
        [&added["title"], &added["sources"][0]],
        [title, "experiments/x002_order_matters.py"]
    );
}

#[test]
fn a_refused_proof_changes_nothing() {
    let project = Project::empty();
    project.run("new a").exits(2).notes("`init`");
    project.run("init --lang rust").exits(0);
    project.write("src/shared.rs", "pub fn helper() {}\n");
    let before = ["registry.toml", "src/main.rs"].map(|file| project.read(file));
    for (arguments, reason) in [
        ("../out", "cannot be a name"),
        ("a --family ../out", "cannot be a family"),
        ("match", "cannot name a Rust module"),
        ("shared", "src/shared.rs exists"),
        ("finds_the_signal", "P001 has the module"),
        ("a --family shared", "not a family of proofs"),
        ("a --family finds_the_signal", "not a family of proofs"),
        ("a --id ../X", "not a valid proof ID"),
    ] {
        project.run(&format!("new {arguments}")).exits(2).notes(reason);
    }
    assert_eq!(["registry.toml", "src/main.rs"].map(|file| project.read(file)), before);
    assert_eq!(fs::read_dir(project.path("src")).unwrap().count(), 3);

    Project::new().run("new a --lang rust").exits(2).notes("no package in this project");
}

#[test]
fn a_suite_in_a_subfolder_gets_its_proofs_in_family_folders() {
    let project = Project::new();
    project.run("init --lang rust examples/other").exits(0);
    project.append(
        "registry.toml",
        "[proof.P041]\ntitle = 't'\nfamily = 'sums'\nmodule = 'sums::mean'\nseed = 1\nchecks = [{ measurement = 'x', above = 0 }]\n",
    );
    project.write("results/P042/old.json", "");
    project.write("proofs/build.rs", "fn main() { Build::suite().emit() }");
    project.write("proofs/src/main.rs", "mod sums;\n\nfn main() {}\n");
    project.write(
        "proofs/src/sums/mod.rs",
        "mod data;\n\n#[cfg(unix)]\npub mod mean;\npub mod total;\n",
    );
    symlink("../registry.toml", project.path("proofs/registry.toml")).unwrap();

    let mut inside = project.command("new median --family Sums");
    Ran::of(inside.current_dir(project.path("proofs"))).exits(0).prints("run P043");
    assert_eq!(new_id(&project, "count --family sums"), "P044");
    assert_eq!(new_id(&project, "first --family order"), "P045");
    assert_eq!(new_id(&project, "script --lang python"), "X001");

    assert!(project.path("proofs/registry.toml").is_symlink());
    let listed = project.run("list --json").json();
    assert_eq!([&listed[1]["module"], &listed[1]["family"]], ["sums::median", "sums"]);
    assert!(project.read("proofs/src/sums/median.rs").contains("pub fn prove"));
    assert_eq!(
        project.read("proofs/src/sums/mod.rs"),
        "mod data;\n\n#[cfg(unix)]\npub mod mean;\npub mod count;\npub mod median;\npub mod total;\n"
    );
    assert_eq!(project.read("proofs/src/main.rs"), "mod order;\nmod sums;\n\nfn main() {}\n");
    assert!(project.read("proofs/src/order/mod.rs").ends_with("\n\npub mod first;\n"));
}
