//! What moves a fingerprint, and what must not.

use std::fs;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::inputs::digests::Digests;
use crate::inputs::{Layout, Scope};
use crate::project::registry::{Bound, Reads};

type Files = BTreeMap<String, String>;

/// The code of a new project that holds `files`.
fn code(files: &Files, patterns: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let patterns = Vec::from_iter(patterns.iter().map(ToString::to_string));
    let root = folder.path().canonicalize().unwrap();
    let layout = Layout { results: root.join("results"), root, proofs: BTreeSet::new() };
    let scope = Scope::new(layout, Reads { sources: patterns, ..Reads::default() }, None).unwrap();
    scope.declared(&["python".to_owned()], &[], &Digests::default()).unwrap().code()
}

fn files() -> impl Strategy<Value = Files> {
    btree_map("[a-z]{1,3}\\.py", "[a-cé \n]{0,12}", 1..5)
}

fn check(measurement: &str, bound: Bound, name: &str) -> Check {
    Check { name: name.to_owned(), ..Check::new(measurement, bound) }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn code_ignores_location_line_endings_other_files_and_how_patterns_are_put(files in files()) {
        let mut other: Files = files.iter().map(|(name, text)| (name.clone(), text.replace('\n', "\r\n"))).collect();
        other.extend([".hidden.py", "notes.md"].map(|name| (name.to_owned(), "text".to_owned())));
        let one = files.keys().next().unwrap();
        prop_assert_eq!(code(&files, &["*.py"]), code(&other, &[one, "./**/*.py"]));
    }

    #[test]
    fn code_moves_with_any_edit_or_rename(files in files(), pick in any::<prop::sample::Index>()) {
        let name = files.keys().nth(pick.index(files.len())).unwrap();
        let (mut edited, mut renamed) = (files.clone(), files.clone());
        edited.get_mut(name).unwrap().push(' ');
        let text = renamed.remove(name).unwrap();
        renamed.insert(format!("_{name}"), text);
        let before = code(&files, &["*.py"]);
        prop_assert_ne!(&before, &code(&edited, &["*.py"]));
        prop_assert_ne!(&before, &code(&renamed, &["*.py"]));
    }

    #[test]
    fn the_contract_ignores_order_and_names_and_moves_with_the_last_bit(bounds in vec(("[a-c]", -1.0..1.0f64), 1..5)) {
        let checks = |name| Vec::from_iter(bounds.iter().map(|(measurement, low)| check(measurement, Bound::AtLeast(*low), name)));
        let (before, mut after) = (of_checks(&checks("one")), checks("other"));
        after.reverse();
        prop_assert_eq!(&before, &of_checks(&after));
        let low = bounds[bounds.len() - 1].1;
        for bound in [Bound::AtLeast(low.next_up()), Bound::Above(low)] {
            after[0].bound = bound;
            prop_assert_ne!(&before, &of_checks(&after));
        }
    }
}

/// If this fails, every user's records would go stale: undo the change, or raise [`SCHEME`].
#[test]
fn the_scheme_is_as_documented() {
    let hex = |text: &str| blake3::hash(text.as_bytes()).to_string();
    let inputs = format!(r#"{{"a.py":"{}","command":"{}"}}"#, hex("pass\n"), hex(r#"["python"]"#));
    assert_eq!(code(&Files::from([("a.py".into(), "pass\r\n".into())]), &["*.py"]), hex(&inputs));
    assert_eq!(of_params(&Params::from([("width".into(), 16.into())])), hex(r#"{"width":16}"#));
}
