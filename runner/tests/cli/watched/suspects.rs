//! A suspected input makes a pass stale, and never a miss.

use super::{project, run_with, shell};
use crate::project::Project;

/// A project whose script reads the module of the distribution `toy`, as an import would.
fn importing() -> Project {
    let project = project("cat env/lib/python3.12/site-packages/toy.py");
    project.write("env/pyvenv.cfg", "");
    install(&project, "toy", "1.0");
    project
}

fn install(project: &Project, name: &str, version: &str) {
    let site = "env/lib/python3.12/site-packages";
    shell(project, &format!("rm -rf {site}/{name}-*"));
    project.write(&format!("{site}/{name}.py"), "");
    project.write(
        &format!("{site}/{name}-{version}.dist-info/METADATA"),
        format!("Version: {version}\n"),
    );
    project.write(&format!("{site}/{name}-{version}.dist-info/RECORD"), format!("{name}.py,,\n"));
}

#[test]
fn a_variable_that_a_script_mentions_is_suspected_until_env_lists_it() {
    let project = project("echo $MODEL $HF_TOKEN $HOSTNAME");
    run_with(&project, "run X001", &[("MODEL", &"secret-name")]).exits(0);
    shell(&project, "! grep -r secret-name results");
    run_with(
        &project,
        "gate",
        &[("MODEL", &"secret-name"), ("HF_TOKEN", &"a"), ("HOSTNAME", &"b")],
    )
    .exits(0);
    run_with(&project, "gate", &[("MODEL", &"other")]).exits(3).prints("env: MODEL changed");
    project.run("gate").exits(0).prints("unchecked: $MODEL");

    run_with(&project, "run X001 --seed 2", &[("MODEL", &"bad"), ("SCORE", &"0")]).exits(1);
    run_with(&project, "gate --seeds 2", &[("MODEL", &"good")])
        .exits(1)
        .prints("add \"MODEL\" to `env`");
    project.append("registry.toml", "env = ['MODEL']\n");
    run_with(&project, "gate --seeds 2", &[("MODEL", &"bad")]).exits(1);
    project.run("gate --seeds 2").exits(3);
}

#[test]
fn env_lists_what_nobody_could_see_and_takes_a_path_from_the_registry() {
    let project = project("");
    project.append("registry.toml", "env = ['UNSEEN']\n");
    run_with(&project, "run X001", &[("UNSEEN", &project.path("data"))]).exits(0);
    shell(&project, "cp -r . ../copy");
    run_with(
        &project,
        "--root ../copy gate",
        &[("UNSEEN", &project.root.with_file_name("copy/data"))],
    )
    .exits(0);
    project.run("gate").exits(3).prints("env: UNSEEN changed");
    project.replace("registry.toml", "'UNSEEN'", "'UNSEEN=1'");
    project.run("gate").exits(2).notes("no values");
}

#[test]
fn an_upgrade_stales_a_pass_and_no_miss_unless_a_lock_names_the_library() {
    let project = importing();
    assert_eq!(project.run("run X001 --json").json()[0]["environment"]["versions"]["toy"], "1.0");
    run_with(&project, "run X001 --seed 2", &[("SCORE", &"0")]).exits(1);
    install(&project, "unrelated", "1.0");
    project.run("gate").exits(0);
    install(&project, "toy", "2.0");
    project.run("gate").exits(3).prints("installed: toy changed");
    project.run("gate --seeds 2").exits(1).prints("name a `lock` that pins toy");
    project.run("run X001 --seed 2").exits(1).notes("unstable");

    project.append("registry.toml", "lock = 'requirements.txt'\n");
    project.write("requirements.txt", "toy==1.0\n");
    project.run("run X001").exits(3).prints("toy 2.0 (locked: 1.0)");
    project.write("requirements.txt", "toy==2.0\n");
    project.run("sweep --seeds 1,2").exits(0);
    shell(&project, "rm -r env");
    project.run("gate --seeds 1,2").exits(0);
}

#[test]
fn a_missing_environment_is_unchecked() {
    let project = importing();
    project.run("run X001").exits(0);
    shell(&project, "rm -r env");
    project.run("gate").exits(0).prints("unchecked: the Python environment");
}

#[test]
fn a_broken_ablation_and_a_met_mean_go_stale_and_their_opposites_do_not() {
    let project = importing();
    project.append("registry.toml", "must_miss = ['blind']\n[variant.blind]\nblind = true\n");
    for (arguments, score) in
        [("", "1"), ("--variant blind", "0"), ("--seed 2", "1"), ("--seed 2 --variant blind", "1")]
    {
        run_with(&project, &format!("run X001 {arguments}"), &[("SCORE", &score)]);
    }
    install(&project, "toy", "2.0");
    let cells =
        project.run("gate --seeds 1,2 --variants blind --json").json()["groups"][0]["cells"].take();
    assert_eq!([&cells[0]["state"], &cells[1]["state"]], ["stale", "current"]);

    for (scores, exit) in [("0.$((4 * PROOF_SEED))", 3), ("0.$((3 * PROOF_SEED))", 1)] {
        let project = importing();
        project.replace("X001.sh", "${SCORE:-1}", scores);
        project.replace("registry.toml", "at_least = 0.5", "at_least = 0.5, over = 'mean'");
        project.append("registry.toml", "[matrix.two]\ncount = 2\n");
        project.run("sweep --matrix two");
        install(&project, "toy", "2.0");
        project.run("gate --matrix two").exits(exit);
    }
}

#[test]
fn a_fixture_is_built_anew_after_an_upgrade() {
    let project = importing();
    let build = "cat env/lib/python3.12/site-packages/toy.py; echo $$ > \"$PROOF_DIRECTORY/model\"; echo >> builds";
    project.write("X001.sh", crate::project::score("1"));
    project.append(
        "registry.toml",
        &format!("needs = ['model']\n[fixture.model]\ncommand = ['sh', '-c', '{build}']\n"),
    );
    [(); 2].into_iter().for_each(|()| drop(project.run("run X001").exits(0)));
    install(&project, "toy", "2.0");
    project.run("gate").exits(3).prints("fixture model: installed: toy changed");
    project.run("run X001").exits(0);
    assert_eq!(project.read("builds").lines().count(), 2);
}

#[test]
fn a_new_id_does_not_wash_a_miss_away() {
    let project = project("");
    run_with(&project, "run X001", &[("SCORE", &"0")]).exits(1);
    project.replace("registry.toml", "proof.X001", "proof.X002");
    project.run("sweep").exits(3).prints("under the ID X001");
    project.append("X001.sh", "# mended\n");
    project.run("sweep").exits(0).notes("results/X001 holds a miss of X001");
    project.run(&format!("retract {} --reason renamed", project.files("results/X001")[0])).exits(0);
    project.run("gate").exits(0).omits("warning");
}

#[test]
fn a_makefile_and_a_copy_of_the_environment_mention_variables_too() {
    let project = project("cat Makefile load.py");
    project.write("Makefile", "all:\n\techo $(SPLIT)");
    project.write("load.py", "settings = dict(os.environ)\nsettings.get('MODEL')");
    project.run("run X001").exits(0);
    for name in ["SPLIT", "MODEL"] {
        run_with(&project, "gate", &[(name, &"2")])
            .exits(3)
            .prints(&format!("env: {name} changed"));
    }
}

#[test]
fn pythonpath_counts_only_where_it_chose_one_of_the_users_modules() {
    for (chosen, exit) in [("one", 3), ("elsewhere", 0)] {
        let project = project("cat one/model.py");
        project.write("one/model.py", "");
        run_with(&project, "run X001", &[("PYTHONPATH", &chosen)]).exits(0);
        run_with(&project, "gate", &[("PYTHONPATH", &"two")]).exits(exit);
    }
}
