//! Reading the registry: what it accepts, and what its errors say.

use serde_json::json;

use crate::project::{Project, STEERED, entry, score};

/// Each case replaces text in a valid registry of eight lines, whose proof begins on line 3.
#[test]
fn a_flawed_proof_is_refused_at_its_line() {
    let cases = [
        ("at_least", "at_leest", 8, "did you mean `at_least`?"),
        (", at_least = 0.5", "", 8, "has no bound"),
        ("0.5", "0.5, below = 1", 8, "more than one bound"),
        ("0.5", "nan", 8, "must be finite"),
        ("0.5", "\"high\"", 8, "invalid type"),
        ("at_least = 0.5", "within = [2, 1]", 8, "the lower one first"),
        ("at_least = 0.5", "within = [1, 2, 3]", 8, "two numbers"),
        ("0.5", "0.5, over = \"means\"", 8, "did you mean `mean`?"),
        ("0.5", "0.5, known_miss = \"\"", 8, "say why the check"),
        ("seed = 1", "seed = 1\nmust_miss = [\"wide\"]", 8, "no variant `wide`"),
        ("seed = 1", "seed = 1\nmust_miss = [\"base\"]", 8, "must be met"),
        ("title", "titel", 4, "did you mean `title`?"),
        ("seed = 1\n", "", 3, "missing key `seed`"),
        ("seed = 1", "seed = -1", 7, "a whole number from 0"),
        ("seed = 1", "seed = 1\ntimeout = \"soon\"", 8, "such as 90s"),
        ("seed = 1", "seed = 1\nknown_miss = \" \"", 8, "say why"),
        ("seed = 1", "seed = 1\ncontrol = \"X002\"", 8, "no proof `X002`"),
        ("seed = 1", "seed = 1\ncontrol = \"x001\"", 8, "its own control"),
        ("seed = 1", "seed = 1\nprimary = \"loss\"", 8, "add better"),
        ("seed = 1", "seed = 1\nbetter = \"lower\"", 8, "`primary`, which is not set"),
        ("seed = 1", "seed = 1\nstory = \"../secret.md\"", 8, "inside the project"),
        ("seed = 1", "seed = 1\nmodule = \"a\"", 3, "exactly one of"),
        ("command = [\"sh\", \"X001.sh\"]", "module = \"a\"", 6, "is for command proofs"),
        ("[\"sh\", \"X001.sh\"]", "[]", 5, "needs a program"),
        ("sources = [\"X001.sh\"]", "lock = \"/uv.lock\"", 6, "relative to the registry"),
        ("sources = [\"X001.sh\"]", "sources = [\"/etc/*\"]", 6, "relative to the registry"),
        ("sources = [\"X001.sh\"]", "sources = [\"[a\"]", 6, "unclosed"),
        ("proof.X001", "proof.\"../X001\"", 3, "not a valid proof ID"),
        ("proof.X001", "proof.\"..\"", 3, "not a valid proof ID"),
        ("proof.X001", "proofs.X001", 3, "did you mean `proof`?"),
        ("schema = 1", "schema = 2\nnovel = true", 1, "newer proof-runner"),
        ("schema = 1", "", 1, "schema = 1"),
        ("seed = 1", "<<<<<<< HEAD", 7, ""),
    ];
    for (old, new, line, message) in cases {
        let project = Project::with_script("");
        project.replace("registry.toml", STEERED, "");
        project.replace("registry.toml", old, new);
        project.run("list").exits(2).notes(&format!("registry.toml:{line}:")).notes(message);
    }
}

#[test]
fn a_flawed_matrix_or_variant_is_refused_at_its_line() {
    let deep = format!("[variant.v]\nx = {}{}", "[".repeat(40), "]".repeat(40));
    let twin = entry("x001");
    let cases = [
        ("[matrix.m]\nmin_pass = 1", 9, "exactly one of `count` and `seeds`"),
        ("[matrix.m]\ncount = 0", 10, "from 1 to"),
        ("[matrix.m]\ncount = 9000000000000", 10, "from 1 to"),
        ("[matrix.m]\nseeds = [1, 1]", 10, "a repeat"),
        ("[matrix.m]\nseeds = []", 10, "empty"),
        ("[matrix.m]\ncount = 1\nmin_pass = 0", 11, "above 0"),
        ("[matrix.m]\ncount = 1\nmin_pass = 90", 11, "at most 1"),
        ("[matrix.m]\ncount = 1\naccelerators = [\"cpus\"]", 11, "did you mean `cpu`?"),
        ("[matrix.m]\ncount = 1\nvariants = [\"wide\"]", 11, "no variant `wide`"),
        ("[variant.base]\nwidth = 1", 9, "no parameters"),
        ("[variant.\"a/b\"]", 9, "not a valid variant name"),
        ("[variant.v]\nrate = inf", 10, "must be finite"),
        (&deep, 10, "at most 32 levels"),
        (&twin, 10, "only in letter case"),
    ];
    for (text, line, message) in cases {
        let project = Project::with_script("");
        project.replace("registry.toml", STEERED, "");
        project.append("registry.toml", text);
        project.run("list").exits(2).notes(&format!("registry.toml:{line}:")).notes(message);
    }
}

#[test]
fn a_registry_reads_the_same_however_it_was_saved() {
    let project = Project::with_script("");
    project.replace("registry.toml", "Proof X001", "Égalité");
    let text = project.read("registry.toml");
    let expected = project.run("list --json").exits(0).prints("Égalité").stdout;
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in
        [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        project.write("registry.toml", bytes);
        assert_eq!(project.run("list --json").exits(0).stdout, expected);
    }
    project.write("registry.toml", Vec::from_iter(text.chars().map(|character| character as u8)));
    project.run("list").exits(2).notes("line 4 is not valid UTF-8");
}

#[test]
fn a_huge_registry_is_refused() {
    let project = Project::new();
    std::fs::File::create(project.path("registry.toml")).unwrap().set_len(1 << 30).unwrap();
    project.run("list").exits(2).notes("limit of 8 MiB");
}

#[test]
fn the_optional_keys_are_listed_and_shown() {
    let project = Project::with_script(&score("1"));
    project.add_proof("X002", &score("1"));
    project.append(
        "registry.toml",
        "primary = \"score\"\nlimitation = true\ncontrol = \"x001\"\nstory = \"story.md\"\n",
    );
    let listed = &project.run("list --json").json()[1];
    assert_eq!((&listed["better"], &listed["control"]), (&json!("higher"), &json!("X001")));
    project.run("list").prints("Proof X002 (limitation)");
    project.run("show X002").exits(2).notes("cannot read the story story.md");

    project.write("story.md", "\u{feff}The claim.\r\n\r\n# Limits\r\n");
    project
        .run("show X002")
        .exits(0)
        .prints("The claim.\n\nLimits\n")
        .prints("score >= 0.5")
        .prints("Evidence: missing");
    project.run("run X002");
    project.run("show X002").prints("Evidence: current").prints("2 of 2 checks met");
    assert_eq!(project.run("show X002 --json").json()["record"], project.records("X002")[0]);
}

#[test]
fn the_standalone_binary_lacks_modules_only_where_it_needs_them() {
    let project = Project::with_script(&score("1"));
    project.append(
        "registry.toml",
        &entry("P001").replace(STEERED, "").replace(
            "command = [\"sh\", \"P001.sh\"]\nsources = [\"P001.sh\"]",
            "module = \"a::b\"",
        ),
    );
    for arguments in ["list", "run X001", "status", "show P001", "doctor", "prune"] {
        project.run(arguments).exits(0);
    }
    project.run("run --all").exits(2).notes("`a::b` is not compiled into this binary");
}
