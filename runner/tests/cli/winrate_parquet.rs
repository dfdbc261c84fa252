//! `winrate` and `cliff` on Parquet files that real libraries wrote.

use std::fs::{self, File};
use std::path::Path;

use serde_json::json;

use crate::project::{Project, Ran};

const WRITERS: [&str; 3] = ["pandas-snappy", "pyarrow-gzip", "polars-zstd"];

fn with_parquet(name: &str) -> (Project, Vec<u8>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/parquet");
    let bytes = fs::read(folder.join(format!("{name}.parquet"))).unwrap();
    let project = Project::empty();
    project.write("f", &bytes);
    (project, bytes)
}

/// The rows of those files.
fn as_csv() -> String {
    let rows = (0..20).map(|i| {
        let (a, b) = (["A", "B", "C"][i % 3], ["B", "C", "A"][i % 3]);
        let winner = if i == 7 { "" } else { ["model_a", "model_b", "tie", "model_a"][i % 4] };
        let is_code = if i == 5 { "" } else { ["True", "False"][usize::from(i % 5 != 0)] };
        format!("{a},{b},{winner},{},{is_code}\n", i / 2)
    });
    format!("model_a,model_b,winner,conversation,meta.tags.is_code\n{}", rows.collect::<String>())
}

#[test]
fn parquet_gives_what_the_same_rows_give_in_csv() {
    let options = "--skip '' --cluster conversation --stratum meta.tags.is_code";
    for writer in WRITERS {
        let (project, _) = with_parquet(writer);
        project.write("csv", as_csv());
        let expected = project.run(&format!("winrate csv {options}")).exits(0).stdout;
        assert!(expected.contains("18 comparisons in 10 clusters"), "{expected}");
        assert_eq!(project.run(&format!("winrate f {options}")).exits(0).stdout, expected);

        let mut piped = project.command(&format!("winrate - {options}"));
        let piped = Ran::of(piped.stdin(File::open(project.path("f")).unwrap()));
        assert_eq!(piped.exits(0).stdout, expected);
        project.run("winrate f").exits(2).notes("f, row 8: the winner \"\"");
        project.run("winrate f --skip '' --stratum meta").exits(2).notes("\"meta.turns\"");
    }
}

#[test]
fn a_log_may_have_its_steps_in_the_index_and_its_scores_in_single_precision() {
    let (project, _) = with_parquet("pandas-log");
    let found = project.run("cliff f --measurement acc --threshold 0.7 --json").exits(0).json();
    assert_eq!((&found["scores"], &found["first_pass"]), (&json!([0.1, 0.7]), &json!(30.0)));
    project.run("cliff f --threshold 0.7").exits(2).notes("as in: --scale step --measurement acc");
}

#[test]
fn only_the_columns_in_use_are_decoded() {
    let (project, _) = with_parquet("brotli-conversation");
    project.run("winrate f --skip ''").exits(0).prints("19 comparisons");
    (project.run("winrate f --skip '' --cluster conversation").exits(2))
        .notes("column \"conversation\": it is compressed with Brotli; save the file with");
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    for writer in WRITERS {
        let (project, bytes) = with_parquet(writer);
        let run = || project.run("winrate f --skip '' --cluster conversation").omits("panicked");
        for length in [5, bytes.len() / 2, bytes.len() - 1] {
            project.write("f", &bytes[..length]);
            run().exits(2).notes("damaged or cut short");
        }
        let mut refused = 0;
        for at in (5..bytes.len()).step_by(bytes.len() / 30) {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0xff;
            project.write("f", damaged);
            let ran = run();
            assert!(matches!(ran.code, Some(0 | 2)), "{writer}, byte {at}: {ran:?}");
            refused += usize::from(ran.code == Some(2));
        }
        assert!(refused > 0, "{writer}");
    }
}
