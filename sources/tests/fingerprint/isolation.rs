//! Which proofs an edit reaches, and the uses that would escape a fingerprint.

use crate::{Build, Checkout, PROOF};

const ALL: &[&str] = &["one::a", "one::b", "two::c"];

#[test]
fn an_edit_moves_the_proofs_that_can_use_the_file() {
    for (path, moved) in [
        ("src/one/a.rs", &["one::a"][..]),
        ("src/one/data.rs", &["one::a", "one::b"]),
        ("src/one/words.txt", &["one::a", "one::b"]),
        ("src/two.rs", &["two::c"]),
        ("src/support.rs", ALL),
        ("src/main.rs", ALL),
        ("src/table.csv", ALL),
        ("build.rs", ALL),
        ("src/.main.rs.swp", &[]),
        ("tests/outside.rs", &[]),
    ] {
        let checkout = Checkout::new();
        let text = std::fs::read_to_string(checkout.path(path)).unwrap_or_default();
        assert_eq!(
            checkout.moved_by(|c| c.write(path, text + "const X: u8 = 1;")),
            moved,
            "{path}"
        );
    }
}

#[test]
fn new_proofs_families_and_tests_move_nothing() {
    let moved = Checkout::new().moved_by(|checkout| {
        checkout
            .write(
                "src/main.rs",
                "mod one; mod three; mod two; mod support; fn main() {} #[cfg(test)] mod tests;",
            )
            .write("src/tests.rs", "mod deep; use crate::one::a::prove;")
            .write("src/tests/deep.rs", "fn helper() {}")
            .write(
                "src/one/mod.rs",
                "pub mod a; pub mod b; mod data; mod checks;\n/// New.\npub mod d;",
            )
            .write("src/one/checks.rs", "#![cfg(test)] fn helper() {}")
            .write("src/one/d.rs", PROOF)
            .write("src/three/mod.rs", "pub mod e; fn shared() {}")
            .write("src/three/e.rs", PROOF)
    });
    assert_eq!(moved, [""; 0]);
}

#[test]
fn taking_a_file_out_of_the_module_tree_counts() {
    let checkout = Checkout::new();
    assert_eq!(
        checkout.moved_by(|c| c.write("src/one/mod.rs", "pub mod a; pub mod b;")),
        ["one::a", "one::b"]
    );
    checkout.write("src/one/mod.rs", "pub mod a;");
    assert_eq!(checkout.build(Build::suite()).unwrap().inputs("one::b", None), None);
}

#[test]
fn an_included_file_counts_wherever_it_lies() {
    for (call, path) in [
        ("include_str!(\"../../words.txt\")", "words.txt"),
        ("vec![include_bytes!(\"../../words.txt\",)]", "words.txt"),
        (
            "m!(std::include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/data/words.txt\")))",
            "data/words.txt",
        ),
    ] {
        let checkout = Checkout::new();
        checkout.write("src/one/a.rs", format!("pub fn prove() {{ {call} }}")).write(path, "a");
        assert_eq!(checkout.moved_by(|c| c.write(path, "b")), ["one::a"], "{call}");
    }
}

#[test]
fn line_endings_count_only_in_binary_data() {
    let checkout = Checkout::new();
    checkout.write("src/words.txt", "a\n").write("src/weights.bin", "\0\n");
    assert_eq!(checkout.moved_by(|c| c.write("src/words.txt", "a\r\n")), [""; 0]);
    assert_eq!(checkout.moved_by(|c| c.write("src/weights.bin", "\0\r\n")), ALL);
}

#[test]
fn a_use_that_a_fingerprint_would_miss_is_refused() {
    for (path, code, message) in [
        ("src/one/a.rs", "use super::b::prove as other;", "the proof `one::b`"),
        ("src/one/a.rs", "use super::{data, b::*};", "the proof `one::b`"),
        ("src/one/a.rs", "use super::*; fn f() { b::prove() }", "the proof `one::b`"),
        (
            "src/one/a.rs",
            "use crate::one as o; fn f() { m!(o::r#b::prove()) }",
            "the proof `one::b`",
        ),
        ("src/one/a.rs", "mod inner { fn f() { super::super::b::prove() } }", "the proof `one::b`"),
        ("src/one/a.rs", "fn f() { <crate::two::S as T>::f() }", "the family `two`"),
        (
            "src/one/a.rs",
            "extern crate self as me; fn f() { me::two::shared() }",
            "the family `two`",
        ),
        ("src/one/mod.rs", "fn f() { a::prove() }", "the proof `one::a`"),
        ("src/one/mod.rs", "pub use self::a::*;", "the proof `one::a`"),
        (
            "src/support.rs",
            "macro_rules! m { () => { $crate::two::shared() } }",
            "the family `two`",
        ),
        ("src/main.rs", "use one::data::Pair;", "the family `one`"),
        ("src/one/a.rs", "impl super::data::Pair { fn f() {} }", "impl"),
        ("src/one/data.rs", "impl Default for crate::support::Rows {}", "impl Default for"),
        ("src/one/a.rs", "#[macro_export] macro_rules! m { () => {} }", "macro_export"),
        ("src/main.rs", "#[macro_use] mod two;", "macro_use"),
        ("src/support.rs", "#[path = \"../x.rs\"] mod x;", "#[path]"),
        ("src/support.rs", "include!(\"one/a.rs\");", "`include!`"),
        ("src/support.rs", "include!(concat!(env!(\"OUT_DIR\"), \"/x.rs\"));", "Build::reads"),
        ("src/support.rs", "const S: &str = include_str!(\"gone.txt\");", "gone.txt"),
    ] {
        let checkout = Checkout::new();
        let text = std::fs::read_to_string(checkout.path(path)).unwrap();
        let error = checkout.write(path, text + code).build(Build::suite()).expect_err(code);
        assert!(error.starts_with(path) && error.contains(message), "{error}");
    }
}

#[test]
fn ordinary_sharing_is_allowed() {
    let checkout = Checkout::new();
    let proof = "
        use super::*;
        use super::data::Pair;
        use crate::support::Rows;
        use other_crate::two::b;
        struct Own;
        impl From<Own> for Rows {}
        pub fn prove() { let two = 2; let b = S { two: two, b: std::two::f() }; self::prove() }
        #[cfg(test)] mod tests { use crate::one::b::prove; }";
    checkout
        .write("src/one/a.rs", proof)
        .write("src/two/c.rs", "use super::super::support; pub fn prove() { super::shared() }");
    checkout.build(Build::suite()).unwrap();
}
