//! A store that is absent, damaged or at odds with the results folder gives no pass.

use std::fs;

use super::team::{Team, miss, tree};
use crate::project::{meanwhile, score};

#[test]
fn a_store_that_is_not_there_is_exit_3_and_no_record_is_lost() {
    let team = Team::new();
    let ada = team.checkout();
    ada.run("run X001").exits(0);
    fs::remove_dir_all(&team.store().root).unwrap();
    ada.write("junit.xml", "an earlier pass");
    for command in ["gate --junit junit.xml", "sweep", "pull", "push"] {
        ada.run(command).exits(3).notes("no such folder").omits("Verdict");
    }
    assert_eq!(ada.read("junit.xml"), "");
    ada.run("run X001 --seed 2").exits(3).prints("checks met").notes("kept here");
    ada.run("run X001 --steps 2").exits(0);

    fs::create_dir(&team.store().root).unwrap();
    ada.run("gate").exits(3).notes("holds no records");
    ada.run("run X001 --seed 3").exits(0).notes("Pushed 3 records");
    ada.run(&format!("push 'file://{}/results/store'", ada.root.display()))
        .exits(2)
        .notes("overlaps");
}

#[test]
fn what_is_damaged_here_is_named_and_stays_out_of_the_store() {
    let team = Team::new();
    let ada = team.checkout();
    let missed = miss(&ada, 1);
    ada.run("run X001 --seed 2 --no-store").exits(0);
    let whole = ada.read(&missed);
    ada.write(&missed, &whole[..100]);
    ada.run("push").exits(3).notes(&missed).notes("All else was copied");
    assert_eq!(team.store().files("X001").len(), 1);
    ada.write(&missed, whole);
    ada.run("push").exits(0).prints("1 record");
    team.checkout().run("gate").exits(1);
}

#[test]
fn what_is_damaged_in_the_store_stands_in_the_way_until_it_is_retracted() {
    let team = Team::new();
    let (ada, ben) = (team.checkout(), team.checkout());
    let missed = miss(&ada, 2);
    ada.run("run X001").exits(0);
    team.store().write(missed.trim_start_matches("results/"), "{\"schema\": 2, ");
    ada.run("gate").exits(3).notes("the store's copy of it is damaged");
    ben.run("pull").exits(3).notes(&missed);
    ben.run("gate").exits(3).prints(&missed);
    ben.run(&format!("retract {missed} --reason 'cut short'")).exits(0);
    ben.run("push").exits(0);
    team.checkout().run("gate").exits(0).prints("cut short");
    ada.run("gate").exits(0);
}

#[test]
fn a_record_whose_files_are_lost_or_edited_in_the_store_is_no_pass() {
    let team = Team::new();
    team.checkout().run("run X001").exits(0);
    for (path, bytes) in
        tree(&team.store().root).into_iter().filter(|it| it.0.starts_with("X001/_files"))
    {
        let name = path.to_str().unwrap();
        team.store().write(name, "edited");
        let ben = team.checkout();
        ben.run("gate").exits(3).notes("was not pulled");
        fs::remove_file(team.store().path(name)).unwrap();
        ben.run("gate").exits(3).prints("missing");
        team.store().write(name, bytes);
        ben.run("gate").exits(0);
    }
}

#[test]
fn a_pass_cannot_hide_a_miss_by_taking_its_name() {
    let team = Team::new();
    let (ada, ben) = (team.checkout(), team.checkout());
    fs::rename(ada.path(&miss(&ada, 1)), ada.path("results/X001/run.json")).unwrap();
    ada.run("push").exits(0);
    ada.replace("results/X001/run.json", "\n", "\r\n");
    ada.run("push").exits(0).prints("nothing new");

    ben.run("run X001 --no-store").exits(0);
    fs::rename(ben.path(&ben.files("results/X001")[0]), ben.path("results/X001/run.json")).unwrap();
    ben.run("retract results/X001/run.json --reason mine").exits(0);
    for command in ["gate", "pull", "push"] {
        ben.run(command).exits(3).notes("the store has another record of that name");
    }
    team.checkout().run("gate").exits(1);
}

#[test]
fn to_retract_a_damaged_copy_does_not_withdraw_the_miss_that_the_store_has_whole() {
    let team = Team::new();
    let ada = team.checkout();
    let missed = miss(&ada, 1);
    ada.run("push").exits(0);
    let whole = ada.read(&missed);
    ada.run(&format!("retract {missed} --reason unreadable")).exits(0);
    for damaged in [String::new(), whole.replace("not_met", "not_mxt")] {
        ada.write(&missed, damaged);
        ada.run("run X001").exits(3).notes("the store has its own copy");
        team.checkout().run("gate").exits(1);
    }
}

#[test]
fn a_file_of_the_users_own_is_not_pushed_even_once_it_is_retracted() {
    let team = Team::new();
    let ada = team.checkout();
    ada.write("results/X001/config.json", r#"{"password": "hunter22"}"#);
    ada.run("run X001").exits(3).notes("config.json");
    ada.run("retract results/X001/config.json --reason 'no record'").exits(0);
    ada.run("push").exits(0);
    assert!(!team.store().path("X001/config.json").exists());
}

#[test]
fn a_folder_that_vanishes_during_a_run_is_not_made_again() {
    let team = Team::new();
    let ada = team.checkout();
    let _colleague = ada.colleague();
    let vanish = meanwhile(&format!("rmdir \"{}\"", team.store().root.display()));
    ada.write("X001.sh", vanish + &score("1"));
    ada.run("sweep").exits(3).notes("starts a new store").notes("no such folder");
    assert!(!team.store().root.exists());
}
