//! What `report` publishes, and what it touches in its output folder.

use std::fs;
use std::os::unix::fs::symlink;

use crate::project::{Project, score};
use crate::report::{PAGE, has, page, site};
use crate::trend::git;

#[test]
fn hidden_binary_and_outside_sources_are_not_published() {
    let project = Project::with_script(&score("1"));
    let sources =
        "sources = [\"X001.sh\", \".env\", \"../outside\", \"link\", \"weights\", \"src\"]";
    project.replace("registry.toml", "sources = [\"X001.sh\"]", sources);
    project.write(".env", "private");
    project.write("../outside", "private");
    symlink(".env", project.path("link")).unwrap();
    project.write("weights", "private\0");
    project.write("src/a b#.py", "public");
    has(&page(&project), &["also covers 4 files"]);
    let texts: Vec<_> =
        site(&project).into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect();
    assert!(texts.iter().any(|text| text == "public"));
    assert!(texts.iter().all(|text| !text.contains("private")));
}

#[test]
fn of_a_repository_only_what_git_shares_is_published() {
    let project = Project::empty();
    git(&project, "init");
    // The project is a folder of the repository, as git's answers depend on that.
    let registry = format!("schema = 1\n{}", crate::project::entry("X001"));
    project.write("a/registry.toml", registry.replace("[\"X001.sh\"]", "[\"X001.sh\", \"conf\"]"));
    project.write(".gitignore", "secrets.yaml\nforced.yaml\n");
    project.write(".gitattributes", "a/conf/crypt.yaml filter=crypt\n");
    project.write("a/conf/model.yaml", "public");
    for name in ["secrets.yaml", "forced.yaml", "crypt.yaml", "prod.env"] {
        project.write(&format!("a/conf/{name}"), "private");
    }
    symlink("secrets.yaml", project.path("a/conf/link.yaml")).unwrap();
    git(&project, "add .");
    git(&project, "add --force a/conf/forced.yaml");
    project.write("a/conf/untracked.yaml", "private");
    project.write("a/X001.sh", score("1"));
    let published = || {
        project.run("report --root a --out site").exits(0);
        let texts = site(&project).into_values().map(|bytes| String::from_utf8(bytes).unwrap());
        let texts = Vec::from_iter(texts);
        assert!(texts.iter().all(|text| !text.contains("private")));
        ["public", &score("1")].map(|wanted| texts.iter().any(|text| text == wanted))
    };
    assert_eq!(published(), [true, true]);
    has(&project.read(PAGE), &["also covers 6 files"]);

    project.write(".git/HEAD", "damaged");
    assert_eq!(published(), [false, false]);
    // This leaves what an archive of the repository would hold.
    fs::remove_dir_all(project.path(".git")).unwrap();
    assert_eq!(published(), [false, true]);
}

#[test]
fn a_file_that_a_run_only_read_is_not_published() {
    let report = r#"cat data.csv; echo '{"inputs": ["data.csv"]}' > "$PROOF_META""#;
    let project = Project::with_script(&format!("{}{report}\n", score("1")));
    project.write("data.csv", "private");
    project.run("run X001").exits(0);
    page(&project);
    assert!(site(&project).values().all(|it| !String::from_utf8_lossy(it).contains("private")));
}

#[test]
fn a_deleted_source_or_story_stops_no_other_proof() {
    let project = Project::with_script(&score("1"));
    project.add_proof("X002", &score("1"));
    project.append("registry.toml", "story = \"gone.md\"\n");
    project.run("run --all").exits(0);
    fs::remove_file(project.path("X001.sh")).unwrap();
    let ran = project.run("report --out site --json").exits(3).notes("X001.sh").notes("gone.md");
    assert_eq!(ran.json()["proofs"], 2);
    has(&project.read(PAGE), &["verdict error", "`X001.sh` matches no file"]);
    has(&project.read("site/proofs/X002.html"), &["verdict met"]);
    has(&project.read("site/index.html"), &["<dd>1 <small>of 2<", "It cannot be judged"]);
}

#[test]
fn it_removes_no_folder_that_it_did_not_make_and_never_touches_the_evidence() {
    let project = Project::with_script(&score("1"));
    project.run("run X001").exits(0);
    fs::create_dir_all(project.path("site/sources/X001")).unwrap();
    page(&project);
    project.write("registry.toml", "schema = 1\n");
    project.add_proof("X002", &score("1"));
    project.run("report --out site --results site/records").exits(0);
    assert!(project.path("site/sources/X001").is_dir());
    assert_eq!(project.files("site/records/X001").len(), 1);

    fs::rename(project.path("site/.proof-runner-site.json"), project.path("kept.json")).unwrap();
    symlink("../kept.json", project.path("site/.proof-runner-site.json")).unwrap();
    project.run("report --out site").exits(2).notes("is a link");
}

#[test]
fn only_its_own_unedited_files_are_removed() {
    let project = Project::with_script(&score("1"));
    let registry = project.read("registry.toml");
    project.add_proof("X002", &score("1"));
    project.run("run --all").exits(0);
    project.write("site/CNAME", "mine");
    page(&project);
    let own = ["site/CNAME", "site/proofs/notes.html", "site/sources/X002/X002.sh.txt"];
    own.iter().for_each(|file| project.write(file, "mine"));
    project.write("registry.toml", registry);
    page(&project);
    assert!(own.iter().all(|file| project.read(file) == "mine"));
    assert!(!project.path("site/proofs/X002.html").exists());
    assert!(!project.path("site/records/X002").exists());
}

#[test]
fn a_file_in_the_way_stops_it_before_anything_is_written() {
    let project = Project::with_script(&score("1"));
    project.write("site/index.html", "mine");
    let before = site(&project);
    project.run("report --out site").exits(2).notes("did not write").notes("index.html");
    assert!(site(&project) == before);

    fs::remove_file(project.path("site/index.html")).unwrap();
    project.write("elsewhere/keep", "mine");
    symlink("../elsewhere", project.path("site/proofs")).unwrap();
    project.run("report --out site").exits(2).notes("proofs/X001.html");
    project.run("report --out s3://bucket").exits(2);
    project.run("report --out X001.sh").exits(2).notes("not a folder");
    project.run("report --out results/X001").exits(2).notes("inside the evidence folder");
}

#[test]
fn a_manifest_cannot_reach_outside_the_site() {
    let project = Project::with_script(&score("1"));
    project.write("keep", "mine");
    let digests = [blake3::hash(b"mine").to_string()];
    let manifest =
        serde_json::json!({"../keep": digests, project.path("keep").to_str().unwrap(): digests});
    project.write("site/.proof-runner-site.json", manifest.to_string());
    page(&project);
    assert_eq!(project.read("keep"), "mine");
    project.write("site/.proof-runner-site.json", "<<<<<<<");
    project.run("report --out site").exits(2).notes("remove the old site");
}

#[test]
fn a_site_that_makes_records_stale_is_pointed_out() {
    let project = Project::with_script(&score("1"));
    project.replace("registry.toml", "sources = [\"X001.sh\"]", "sources = [\".\"]");
    project.run("report --out site").exits(0).notes("keep the site elsewhere");
}
