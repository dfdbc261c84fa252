//! Sources that only some backends compute with.

use crate::packages::{link, workspace};
use crate::{Build, Checkout};

fn engines() -> Checkout {
    let checkout = workspace("1.0.0", "4.0.0", "'tensor'");
    checkout
        .write("model/src/lib.rs", "mod cube; mod cubes; mod layer;")
        .write("model/src/cube/mod.rs", "fn launch() {}")
        .write("model/src/cubes.rs", "fn count() {}");
    checkout
}

/// The inputs on `backend` that come from the library.
fn inputs_on(backend: &str, library: &Build) -> String {
    let sources = link(&engines(), library.clone()).unwrap();
    let names = sources.inputs("one::a", Some(backend)).unwrap().into_keys();
    let names = names.filter(|name| !name.starts_with("suite/"));
    Vec::from_iter(names).join(" ").replace("model/src/", "")
}

#[test]
fn each_backend_has_the_common_sources_and_the_union_of_its_own() {
    let library = Build::library()
        .for_backends(["cuda"], ["src/cube"], ["tensor*"])
        .for_backends(["wgpu"], ["src/cube/mod.rs", "src/layer.rs"], [])
        .for_backends(["wgpu"], [], ["tensor"]);
    assert_eq!(inputs_on("cpu", &library), "cubes.rs");
    assert_eq!(inputs_on("cuda", &library), "crate:tensor crate:tensor-core cube/mod.rs cubes.rs");
    assert_eq!(inputs_on("wgpu", &library), "crate:tensor cube/mod.rs cubes.rs layer.rs");
    let sources = link(&engines(), library).unwrap();
    assert_eq!(Vec::from_iter(sources.versions(Some("wgpu")).into_keys()), ["tensor"]);
}

#[test]
fn a_crate_that_is_also_named_plainly_belongs_to_all() {
    let library =
        Build::library().for_backends(["cuda"], [], ["tensor*"]).computes_with(["tensor"]);
    assert_eq!(inputs_on("cpu", &library), "crate:tensor cube/mod.rs cubes.rs layer.rs");
}

#[test]
fn a_backend_that_the_suite_does_not_know_stands_for_all() {
    let everything = "crate:tensor cube/mod.rs cubes.rs layer.rs";
    let for_one = |backend| Build::library().for_backends([backend], ["src/cube"], ["tensor"]);
    assert_eq!(inputs_on("metal", &for_one("cuda")), everything);
    assert_eq!(inputs_on("cuda", &for_one("cdua")), everything);
}

#[test]
fn a_claim_that_cannot_be_meant_is_an_error() {
    let (checkout, library) = (engines(), Build::library);
    for (error, words) in [
        (link(&checkout, library().for_backends(["cuda"], ["src/cub"], [])), "`src/cub`"),
        (link(&checkout, library().for_backends(["cuda"], [""], [])), "matches none"),
        (link(&checkout, library().for_backends(["cuda"], [], ["tensr"])), "`tensr`"),
        (link(&checkout, library().for_backends([], ["src/cube"], [])), "names no backend"),
        (checkout.build(Build::suite().for_backends(["cuda"], ["src/two"], [])), "src/two/c.rs"),
    ] {
        assert!(error.unwrap_err().contains(words), "{words}");
    }
}
