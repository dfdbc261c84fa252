//! `push`, `pull` and `--store`, on a folder. `python/tests/test_store.py` has a real S3 server.

#[cfg(feature = "store")]
mod damage;
#[cfg(feature = "store")]
mod sweeps;
#[cfg(feature = "store")]
mod team;
#[cfg(feature = "store")]
mod union;

use crate::project::{Project, score};

#[test]
fn what_is_no_store_is_refused_with_the_forms_of_one() {
    let project = Project::with_script(&score("1"));
    for (address, cure) in [
        ("/mnt/proofs", "file:///FOLDER"),
        ("https://example.com/proofs", "s3://BUCKET/FOLDER"),
        ("s3:/bucket", "s3://BUCKET/FOLDER"),
        ("file://proofs/here", "three slashes"),
        ("s3://key:secret@bucket", "AWS_ACCESS_KEY_ID"),
        ("s3://localhost:9000/bucket", "AWS_ENDPOINT_URL"),
    ] {
        project.run(&format!("gate --store {address}")).exits(2).notes(cure);
    }
    project.run("push").exits(2).notes("there is no store");
    project.replace("registry.toml", "schema = 1", "schema = 1\nstore = 'proofs'");
    project.run("list").exits(2).notes("registry.toml:2:9");
}

#[cfg(not(feature = "store"))]
#[test]
fn a_binary_without_stores_gives_no_verdict_beside_one() {
    let project = Project::with_script(&score("1"));
    project.replace("registry.toml", "schema = 1", "schema = 1\nstore = 'file:///proofs'");
    project.run("run X001 --no-store").exits(0);
    for command in ["run X001", "sweep", "gate", "push", "pull"] {
        project.run(command).exits(2).notes("--features store");
    }
}
