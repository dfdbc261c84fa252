//! `replay` and `diff` with traces, and on other devices.

use serde_json::json;

use crate::project::{Project, Ran, score};
use crate::{misbehave, project, with_gpu};

fn replay(project: &Project, words: &str, flags: &str) -> Ran {
    Ran::of(project.command(&format!("replay F002 {flags}")).env("MISBEHAVE", words))
}

#[test]
fn the_first_step_that_differs_is_named_though_the_measurements_agree() {
    let project = project();
    let recorded = "b:1=p,2=q a:1=r,4=s a:1=t";
    misbehave(&project, recorded).exits(0);
    replay(&project, recorded, "").exits(0).prints("5 digests of the weights the same");
    let reordered = replay(&project, "a:4=s,1=r b:1=p,2=q a:1=t", "--json").exits(0).json();
    assert_eq!(reordered["trace"], json!({"agreed": 5, "first_difference": null}));

    for (words, agreed, stage, step, old, new) in [
        ("b:1=p,2=X a:1=X,4=s a:1=t", 1, "b", 2, Some("q"), Some("X")),
        ("b:1=p,2=q a:1=r,4=s a:1=X", 4, "a", 1, Some("t"), Some("X")),
        ("b:1=p,2=q a:4=s a:1=t", 2, "a", 1, Some("r"), None),
        ("b:1=p,2=q a:1=r,2=s,4=s a:1=t", 3, "a", 2, None, Some("s")),
        ("b:1=p,2=q a:1=r,4=s", 4, "a", 1, Some("t"), None),
        ("b:1=p,2=q a:1=r,4=s a:1=t c:8=u", 5, "c", 8, None, Some("u")),
        ("", 0, "b", 1, Some("p"), None),
    ] {
        let result = replay(&project, words, "--json").exits(1).json();
        let first = json!({"stage": stage, "step": step, "old": old, "new": new});
        assert_eq!(
            result["trace"],
            json!({"agreed": agreed, "first_difference": first}),
            "{words}"
        );
        assert_eq!(
            json!([result["identical"], result["moved"], result["cause"]]),
            json!([false, [], "unrecorded"])
        );
    }
    replay(&project, "b:1=p,2=X", "")
        .prints("The weights first differ in `b` at step 2: q → X")
        .prints("The replay differs");
}

#[test]
fn a_record_without_a_trace_is_held_to_its_measurements_alone() {
    let project = project();
    misbehave(&project, "train:").exits(0);
    assert_eq!(replay(&project, "train:1=a", "--json").exits(0).json()["trace"], json!(null));
    replay(&project, "train:1=a", "").exits(0).omits("weights");
}

#[test]
fn diff_shows_where_the_weights_part() {
    let project = project();
    for (words, flags) in [("train:1=a,2=b", ""), ("train:1=a,2=c", "--seed 2")] {
        Ran::of(project.command(&format!("run F002 {flags}")).env("MISBEHAVE", words)).exits(0);
    }
    project
        .run(&format!("diff {}", project.files("results/F002").join(" ")))
        .exits(0)
        .prints("at step 2: b → c")
        .prints("The weights moved because of the seed");
}

#[test]
fn the_frozen_trace_and_a_smoke_record_replay() {
    let project = project();
    let frozen = include_str!(
        "../../../schema-1-trace/results/F001/2026-12-26T083713Z-seed7-cpu-49c77e951e2d.json"
    );
    project.write("frozen.json", frozen);
    project.run("run F001 --steps 5").exits(0);
    let smoke = &project.files("results/F001/smoke")[0];
    let results = with_gpu(
        &project,
        "sound",
        &format!("replay frozen.json {smoke} --accelerator gpu --json"),
    )
    .exits(0)
    .json();
    assert_eq!([&results[0]["trace"]["agreed"], &results[1]["trace"]["agreed"]], [14, 4]);
}

#[test]
fn a_named_device_confirms_a_current_cpu_record() {
    let project = project();
    project.run("run F001").exits(0);
    let on_cpu = project.files("results/F001").remove(0);
    with_gpu(&project, "sound", "run F001").exits(0);
    for flags in ["--accelerator gpu", "--backend pretend"] {
        with_gpu(&project, "sound", &format!("replay F001 {flags}"))
            .exits(0)
            .notes(&format!("on gpu/pretend from {on_cpu}"))
            .prints("cpu → gpu");
        project.run(&format!("replay F001 {flags}")).exits(2).notes("no driver is installed");
        // The pass is remembered, and would spare the wrong device its check.
        std::fs::remove_dir_all(project.cache()).unwrap();
        with_gpu(&project, "wrong", &format!("replay F001 {flags}")).exits(3).notes("fails parity");
    }
    assert_eq!(project.records("F001").len(), 2);

    project.replace(&project.unseal(&on_cpu), "\"scheme\": 1", "\"scheme\": 0");
    project.run("replay F001 --accelerator cpu").exits(0).notes("on cpu/plain").prints("gpu → cpu");
    project.run("replay F001 --backend plane").exits(2).notes("did you mean `plain`?");
}

#[test]
fn a_named_device_confirms_the_base_variant_before_a_newer_ablation() {
    let project = project();
    project.append("registry.toml", "[variant.same]\nbias = 0.5\n");
    project.run("run F001").exits(0);
    let base = project.files("results/F001").remove(0);
    project.run("run F001 --variant same").exits(0);
    project.run("replay F001 --accelerator cpu").exits(0).notes(&format!("from {base}"));
}

#[test]
fn a_backend_is_for_the_compiled_proofs_among_several() {
    let project = project();
    project.add_proof("X001", &score("1"));
    project.run("run F001 X001").exits(0);
    project.run("replay X001 --backend plain").exits(2).notes("a command chooses its own");
    with_gpu(&project, "sound", "replay X001 F001 --backend pretend")
        .exits(0)
        .notes("X001 seed 1 on cpu")
        .notes("F001 seed 7 on gpu");
}
