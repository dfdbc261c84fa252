//! What a push and a pull copy, and what they leave.

use std::fs;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::team::{Team, miss, tree};
use crate::compatibility::{copy_of, frozen};
use crate::project::Project;

#[test]
fn a_record_travels_with_its_files_and_nothing_else_does() {
    let team = Team::new();
    let (ada, ben) = (team.checkout(), team.checkout());
    ada.run("run X001 --no-store").exits(0);
    let evidence = tree(&ada.path("results"));
    let artifact =
        evidence.iter().map(|(path, _)| path).find(|it| it.starts_with("_artifacts")).unwrap();
    ada.run("run X001 --steps 2").exits(0);
    for own in
        ["notes.md", "scores.json", "X001/notes/scores.json", "X001/.draft", "X001/_files/key.txt"]
    {
        ada.write(&format!("results/{own}"), "{}");
    }
    ada.write(&format!("results/{}", artifact.with_file_name("private.txt").display()), "mine");

    ada.run("push").exits(0).prints("Pushed 1 record and 3 other files");
    assert_eq!(tree(&team.store().root), evidence);
    ada.run("push").exits(0).prints("nothing new");
    team.store().write("weights/config.json", "{}");
    assert_eq!(ben.run("pull --json").exits(0).json()["records"], 1);
    assert_eq!(tree(&ben.path("results")), evidence);
    ben.run("pull").exits(0).prints("nothing new");

    for folder in ["_artifacts", "X001/_files"] {
        fs::remove_dir_all(team.store().path(folder)).unwrap();
        ada.run("push").exits(0);
        fs::remove_dir_all(ben.path("results").join(folder)).unwrap();
        ben.run("pull").exits(0);
        assert_eq!(tree(&ben.path("results")), evidence);
    }
}

#[test]
fn a_miss_reaches_everyone_and_so_does_its_retraction() {
    let team = Team::new();
    let (ada, ben) = (team.checkout(), team.checkout());
    let missed = miss(&ada, 1);
    ada.run("push").exits(0);
    ben.run("run X001").exits(0).notes("Pushed 1 record");
    ben.run("gate --no-store").exits(0);
    ben.run("gate").exits(1).prints("unstable");
    ben.run("gate --no-store").exits(1).prints("--accelerator cpu --no-store");
    fs::remove_file(ben.path(&missed)).unwrap();
    ben.run("gate").exits(1);

    ben.run(&format!("retract {missed} --reason 'bad driver'")).exits(0).notes("push");
    ada.run(&format!("retract {missed} --reason 'bad card'")).exits(0);
    ben.run("push").exits(0).prints("1 retraction");
    ada.run("push").exits(0).prints("nothing new");
    team.checkout().run("gate").exits(0).prints("bad driver");
}

#[test]
fn a_miss_that_lies_in_an_odd_place_or_under_an_old_id_is_not_lost() {
    for place in ["results/shard-2/x001", "results/X001/X001"] {
        let team = Team::new();
        let ada = team.checkout();
        miss(&ada, 1);
        fs::rename(ada.path("results/X001"), ada.path("moved")).unwrap();
        fs::create_dir_all(ada.path(place).parent().unwrap()).unwrap();
        fs::rename(ada.path("moved"), ada.path(place)).unwrap();
        ada.run("push").exits(0);
        team.checkout().run("sweep").exits(1).prints("0 ran");

        let renamed = team.checkout();
        renamed.replace("registry.toml", "proof.X001", "proof.X002");
        renamed.run("sweep").exits(3).prints("under the ID X001");
    }
}

#[test]
fn after_any_order_of_runs_and_transfers_all_come_to_the_same_files() {
    for seed in 0..3 {
        let (team, mut rng) = (Team::new(), ChaCha8Rng::seed_from_u64(seed));
        let checkouts = [(); 3].map(|()| team.checkout());
        let mut runs = 0;
        for _ in 0..12 {
            let project = &checkouts[rng.random_range(0..3)];
            let before = tree(&project.path("results"));
            match rng.random_range(0..4) {
                0 => drop(project.run("push").exits(0)),
                1 => drop(project.run("pull").exits(0)),
                choice => {
                    let missed = miss(project, rng.random_range(1..3));
                    runs += 1;
                    (choice == 3)
                        .then(|| project.run(&format!("retract {missed} --reason x")).exits(0));
                }
            }
            assert!(tree(&project.path("results")).is_superset(&before));
        }
        for command in ["push", "pull"] {
            let all = checkouts.each_ref().map(|it| it.spawn(&mut it.command(command)));
            all.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
        }
        assert_eq!(team.store().files("X001").len(), runs);
        checkouts
            .iter()
            .for_each(|it| assert_eq!(tree(&it.path("results")), tree(&team.store().root)));
    }
}

#[test]
fn records_of_every_schema_come_back_as_they_were() {
    for project in [frozen(), copy_of("tests/schema-2"), copy_of("tests/schema-2-same-bits")] {
        let team = Team::new();
        let gate = |flags: &str| project.run(&format!("export {flags}")).stdout;
        project.run(&format!("push {}", team.address())).exits(0);
        project.run(&format!("pull {} --results pulled", team.address())).exits(0);
        assert!(!tree(&project.path("pulled")).is_empty());
        assert!(tree(&project.path("pulled")).is_subset(&tree(&project.path("results"))));
        assert_eq!(gate("--results pulled"), gate(""));
    }
}

/// The files in `tests/store-1` are never edited.
#[test]
fn a_store_of_the_first_layout_opens_whole() {
    let project: Project = copy_of("tests/store-1");
    let address = url::Url::from_file_path(project.path("store")).unwrap();
    project.run(&format!("pull {address}")).exits(0).prints("6 records, 1 retraction and");
    let mut stored = tree(&project.path("store"));
    stored.retain(|(path, _)| !path.starts_with("_splits"));
    assert_eq!(tree(&project.path("results")), stored);
    let shown = project.run("export --json").exits(0).json();
    assert_eq!(
        (&shown[0]["variant"], &shown[0]["param.seconds"]),
        (&"seconds=0.3".into(), &0.3.into())
    );
    project.run("show X001").prints("https://example.com/runs/").prints("bad driver");

    // With no records here to go by, only the stored split gives the last shard four cells.
    fs::remove_dir_all(project.path("results")).unwrap();
    let last =
        project.run(&format!("sweep --matrix pace --shard 5/5 --store {address} --dry-run --json"));
    assert_eq!(last.json().as_array().unwrap().len(), 4);
}
