//! Small crates which show that each rule can fail, and when it does not.

use std::fs;
use std::path::Path;

use crate::rules;

fn check(files: &[(&str, &str)], rule: impl Fn(&Path) -> Vec<String>) -> String {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let file = folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let report = rule(&folder.path().join("lib.rs")).join("\n");
    report.replace(&format!("{}/", folder.path().display()), "")
}

/// The cycles when `a` imports `b`, and `b` holds `code`.
fn cycles_with(code: &str) -> String {
    let root = "mod a; mod b; mod c { pub struct Globbed(crate::a::A); }
        pub use a::{A, A as Renamed}; pub use c::*; pub struct Own;";
    let a = "use crate::b; pub struct A; #[macro_export] macro_rules! exported { () => {} }";
    check(&[("lib.rs", root), ("a.rs", a), ("b.rs", code)], rules::cycles)
}

#[test]
fn every_way_to_import_closes_a_cycle() {
    for code in [
        "use crate::a::A;",
        "use crate::{Own, a::{self as other}};",
        "use super::a::*;",
        "fn f() -> Vec<super::a::A> {}",
        "fn f() { use crate::a; }",
        "fn f() { println!(\"{:?}\", [crate::a::A]) }",
        "macro_rules! m { () => { $crate::a::A } }",
        "m! { use crate::{Own, a::A}; }",
        "#[arg(default_value_t = crate::a::A)] struct S;",
        "use crate::A;",
        "use crate::Renamed;",
        "use crate::Globbed;",
        "use super::*; fn f(_: A) {}",
        "use crate as root; fn f(_: root::A) {}",
        "fn f() { crate::exported!() }",
        "mod inner { use super::super::a; }",
        "#[cfg(not(test))] use crate::a;",
        "#[cfg(any(test, unix))] use crate::a;",
    ] {
        assert!(cycles_with(code).starts_with("import cycle: a -> b"), "{code}");
    }
}

#[test]
fn parents_tests_and_lookalikes_close_none() {
    for code in [
        "use crate::Own;",
        "use super::*; fn f(a: Own) { g(a); m!(a) }",
        "use super::*; struct A; fn f(_: A) {}",
        "use other::a::A;",
        "/// [`crate::a`]\nconst S: &str = \"crate::a\";",
        "#[cfg(test)] mod tests { use crate::a; }",
        "#[cfg(all(unix, test))] use crate::a;",
        "impl S { #[cfg(test)] fn f(_: crate::A) {} }",
        "#![cfg(test)] use crate::a;",
    ] {
        assert_eq!(cycles_with(code), "", "{code}");
    }
}

#[test]
fn a_nested_cycle_is_named_with_a_place_for_each_edge() {
    let files = [
        ("lib.rs", "mod top;"),
        ("top/mod.rs", "mod a; mod b; mod c; use c::C;"),
        ("top/a.rs", "use super::b;"),
        ("top/b.rs", "mod deep;"),
        ("top/b/deep.rs", "\nuse crate::top::C;"),
        ("top/c.rs", "\n\npub struct C(super::a::A);"),
    ];
    let expected = "import cycle: top::a -> top::b -> top::c -> top::a
  top/a.rs:1: top::a imports top::b
  top/b/deep.rs:2: top::b imports top::c
  top/c.rs:3: top::c imports top::a";
    assert_eq!(check(&files, rules::cycles), expected);
}

#[test]
fn layers_are_exactly_the_folders_and_import_only_earlier_ones() {
    let violations = |low, high, layers: &[&str]| {
        let root = "mod low; mod high; mod loose {} pub use high::High;";
        let files = [("lib.rs", root), ("low/mod.rs", low), ("high/mod.rs", high)];
        check(&files, |root| rules::layer_violations(root, layers))
    };
    assert_eq!(violations("", "use crate::low;", &["low", "high"]), "");
    assert_eq!(
        violations("use crate::High;", "", &["low", "high"]),
        "low/mod.rs:1: low imports high, which is not an earlier layer"
    );
    assert_eq!(
        violations("use crate::loose;", "", &["low", "high"]),
        "low/mod.rs:1: low imports loose, which is not an earlier layer"
    );
    assert_eq!(
        violations("", "", &["low", "loose"]),
        "the layer `loose` is not a module with a folder\nthe folder `high` is not a layer"
    );
}
