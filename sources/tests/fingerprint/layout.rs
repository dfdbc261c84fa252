//! Edits within one file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Checkout, Inputs};

fn digest(code: &str) -> Inputs {
    Checkout::new().write("src/support.rs", code).inputs("one::a")
}

#[test]
fn layout_and_remarks_do_not_count() {
    for (before, after) in [
        (
            "fn f() {}",
            "\u{feff}//! Story.\r\n/// Doc.\n#[allow(unused)] fn f( /* none */ ) {} // end",
        ),
        ("const S: &str = \"a\nb\";", "const S: &str = \"a\r\nb\";"),
        ("const S: &str = \"a \\\n b\";", "const S: &str = \"a \\\n        b\";"),
        (
            "fn f<T>(a: T) where T: X { g(a, [1], (1, 2), |x| x) }",
            "fn f<T,>(a: T,) where T: X, { g(a, [1,], (1, 2,), |x,| { x },) }",
        ),
        ("struct S { a: u8 } enum E { A }", "struct S { a: u8, } enum E { A, }"),
        (
            "fn f() { match x { A | B => g(), _ => return } }",
            "fn f() { match x { | A | B => { g() } _ => { return; }, } }",
        ),
        ("fn f() { ((1 + 2)) * 3 }", "fn f() { (1 + 2) * 3 }"),
        ("use b::{d, c}; use a::{e};", "use a::e; use b::{c, d,};"),
        ("fn f() { use b; use a; }", "fn f() { use a; use b; }"),
        ("#[derive(A)] #[derive(B)] struct S;", "#[derive(A, B)] struct S;"),
        ("fn f() { vec![g(1), 2]; assert!(a) }", "fn f() { vec![g(1,), 2,]; assert!(a,) }"),
        ("m!(a=-1, b==&c);", "m!(a = -1, b == &c);"),
        (
            "impl S {}",
            "impl S { #[cfg(test)] fn t() {} } #[test] fn t() {} #[cfg(all(unix, test))] mod tests { fn t() {} }",
        ),
    ] {
        assert_eq!(digest(before), digest(after), "{after}");
    }
}

#[test]
fn anything_that_could_change_a_number_counts() {
    for (before, after) in [
        ("fn f() { (x) }", "fn f() { (x,) }"),
        ("fn f() { let (x) = y; }", "fn f() { let (x,) = y; }"),
        ("type T = (u8);", "type T = (u8,);"),
        ("fn f() { vec![(x)] }", "fn f() { vec![(x,)] }"),
        ("m!((x));", "m!((x,));"),
        ("m!(x);", "m!(x,);"),
        ("m!(a && b);", "m!(a & &b);"),
        ("fn f() { (a + b) * c }", "fn f() { a + b * c }"),
        ("fn f() { g() }", "fn f() { g(); }"),
        ("fn f() { || { g() } }", "fn f() { || { g(); } }"),
        ("fn f() { || { a + b }; c }", "fn f() { || { a + b; c } }"),
        ("const S: &str = \"a b\";", "const S: &str = \"a  b\";"),
        ("const S: &str = \"// a\";", "const S: &str = \"// b\";"),
        ("const X: f32 = 1.0;", "const X: f64 = 1.0;"),
        ("use a::f;", "use b::f;"),
        ("use m as n; macro_rules! m { () => {} }", "macro_rules! m { () => {} } use m as n;"),
        ("#[cfg(not(test))] const X: u8 = 1;", "#[cfg(not(test))] const X: u8 = 2;"),
        ("#[cfg(any(test, unix))] const X: u8 = 1;", "#[cfg(any(test, unix))] const X: u8 = 2;"),
        ("#[cfg(unix)] mod m;", "#[cfg(windows)] mod m;"),
        ("const SEED: u32 = line!();", "\nconst SEED: u32 = line!();"),
        ("not Rust 1", "not Rust 2"),
    ] {
        assert_ne!(digest(before), digest(after), "{after}");
    }
}

const WORDS: &str = "use std :: { b , a } ; pub fn f ( x : & [ f32 ] ) -> f32 { let ( y , ) = ( x [ 0 ] , ) ; m ! ( y * 2 ) ; match y { 3 => 4.5 , _ => - y } }";

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_spacing_or_comment_counts(gaps in prop::collection::vec(r"( |\t|\n|\r\n| // [ -~]{0,9}\n| /\* [a-z]{0,9} \*/ ){1,3}", 1..30)) {
        let spaced: String = WORDS.split(' ').zip(gaps.iter().cycle()).flat_map(|(word, gap)| [word, gap]).collect();
        prop_assert_eq!(digest(&spaced), digest(WORDS));
    }

    #[test]
    fn every_name_and_number_counts(place: prop::sample::Index) {
        let mut words: Vec<String> = WORDS.split(' ').map(String::from).collect();
        let mut values: Vec<_> = words.iter_mut().filter(|word| word.starts_with(char::is_alphanumeric)).collect();
        place.get_mut(&mut values).push('7');
        prop_assert_ne!(digest(&words.join(" ")), digest(WORDS));
    }
}
