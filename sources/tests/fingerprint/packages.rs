//! Libraries, locked versions, and checkouts that have moved on.

use crate::{BACKENDS, Build, Checkout, Sources};

/// The suite links `model`, which links `tensor` and is tested with `tensor-check`.
pub fn workspace(tensor: &str, clap: &str, model_dependencies: &str) -> Checkout {
    let checkout = Checkout::new();
    let lock = format!(
        "package = [
            {{ name = 'suite', version = '1.0.0', dependencies = ['clap', 'model'] }},
            {{ name = 'model', version = '1.0.0', dependencies = [{model_dependencies}] }},
            {{ name = 'clap', version = '{clap}' }},
            {{ name = 'tensor', version = '{tensor}', dependencies = ['tensor-core 2.0.0'] }},
            {{ name = 'tensor-check', version = '1.0.0', dependencies = ['tensor-core 1.0.0'] }},
            {{ name = 'tensor-core', version = '1.0.0' }},
            {{ name = 'tensor-core', version = '2.0.0', source = 'git+https://example.org/t#abc' }},
        ]"
    );
    checkout
        .write("Cargo.lock", lock)
        .write("model/Cargo.toml", "package.name = 'model'\ndev-dependencies.tensor-check = '1'")
        .write("model/src/lib.rs", "mod layer; const S: &str = include_str!(concat!(env!(\"OUT_DIR\"), \"/sources.json\"));")
        .write("model/src/layer.rs", "const WIDTH: u8 = 1;");
    checkout
}

pub fn link(checkout: &Checkout, library: Build) -> Result<Sources, String> {
    let suite = Build::suite().manifest(checkout.0.path()).unwrap();
    let model = library.manifest(&checkout.path("model")).map_err(|error| error.to_string())?;
    Sources::parse([suite.as_str(), &model], BACKENDS).map_err(|error| error.to_string())
}

pub fn built(checkout: &Checkout) -> Sources {
    link(checkout, Build::library().computes_with(["tensor*"])).unwrap()
}

#[test]
fn only_the_versions_that_are_computed_with_count() {
    let inputs =
        |tensor, clap, linked| built(&workspace(tensor, clap, linked)).inputs("one::a", None);
    let archive = inputs("1.0.0", "4.0.0", "'tensor'");
    assert_eq!(inputs("1.0.0", "4.0.0", "'tensor', 'tensor-check'"), archive);
    assert_eq!(inputs("1.0.0", "4.1.0", "'tensor'"), archive);
    assert_ne!(inputs("1.0.1", "4.0.0", "'tensor'"), archive);
}

#[test]
fn inputs_are_named_by_package_and_crate() {
    let sources = built(&workspace("1.0.0", "4.0.0", "'tensor'"));
    assert_eq!(sources.versions(None)["tensor-core"], "2.0.0#abc");
    let names: Vec<String> = sources.inputs("two::c", None).unwrap().into_keys().collect();
    let expected = "crate:tensor crate:tensor-core model/src/layer.rs model/src/lib.rs suite/src/main.rs suite/src/support.rs suite/src/two.rs suite/src/two/c.rs";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn a_pattern_or_path_that_matches_nothing_is_an_error() {
    let checkout = workspace("1.0.0", "4.0.0", "'tensor'");
    for (error, name) in [
        (checkout.build(Build::suite().computes_with(["tensr"])), "`tensr`"),
        (link(&checkout, Build::library().computes_with(["clap"])), "model/build.rs"),
        (link(&checkout, Build::library().only(["src/lair.rs"])), "src/lair.rs"),
        (checkout.build(Build::suite().reads(["data"])), "data"),
    ] {
        assert!(error.unwrap_err().contains(name), "{name}");
    }
}

#[test]
fn only_narrows_a_library_and_reads_widens_it() {
    let checkout = workspace("1.0.0", "4.0.0", "'tensor'");
    checkout.write("model/data/rows.csv", "1");
    let library = Build::library().only(["src/layer.rs"]).reads(["data"]);
    let inputs = link(&checkout, library).unwrap().inputs("one::a", None).unwrap();
    let names: Vec<_> = inputs.keys().filter(|name| name.starts_with("model/")).collect();
    assert_eq!(names, ["model/data/rows.csv", "model/src/layer.rs"]);
}

#[test]
fn a_binary_knows_when_its_checkout_has_moved_on() {
    let sources = built(&workspace("1.0.0", "4.0.0", "'tensor'"));
    let changed =
        |clone: &Checkout| sources.differing(&sources.on_disk(&clone.path("model")).unwrap());
    let clone = workspace("1.0.0", "4.1.0", "'tensor'");
    assert_eq!(changed(clone.write("src/one/a.rs", "// Why.\npub fn prove() {}")), [""; 0]);
    assert_eq!(
        changed(clone.write("model/src/layer.rs", "const WIDTH: u8 = 2;")),
        ["model/src/layer.rs"]
    );
    assert_eq!(changed(&workspace("1.0.1", "4.0.0", "'tensor'")), ["crate:tensor"]);
    assert_eq!(
        changed(clone.write("Cargo.toml", "package.name = 'another'\n[workspace]")),
        [""; 0]
    );
}

#[test]
fn the_tests_of_a_member_without_a_fingerprint_do_not_count() {
    let checkout = workspace("1.0.0", "4.0.0", "'tensor', 'tensor-check'");
    let sources = checkout.build(Build::suite().computes_with(["tensor-*"])).unwrap();
    assert_eq!(Vec::from_iter(sources.versions(None).keys()), ["tensor-core"]);
}

#[test]
fn a_local_crate_that_no_input_covers_is_named() {
    let checkout = workspace("1.0.0", "4.0.0", "");
    let lock = std::fs::read_to_string(checkout.path("Cargo.lock")).unwrap();
    let published = "name = 'clap', source = 'registry+https://example.org'";
    checkout.write("Cargo.lock", lock.replace("name = 'clap'", published));
    let forgotten = checkout.build(Build::suite()).unwrap();
    assert_eq!(forgotten.unseen_crates(), ["model"]);
    checkout.write("Cargo.toml", "package.name = 'suite'\ndependencies.model.path = 'model'");
    let by_version = checkout.build(Build::suite().computes_with(["model"]));
    for sources in [by_version, link(&checkout, Build::library())] {
        assert!(sources.unwrap().unseen_crates().is_empty());
    }
}
