//! What `Cargo.toml` and Cargo's configuration add: features, patches and the workspace's lock.

use crate::packages::{built, link, workspace};
use crate::{Build, Checkout};

const SUITE: &str = "package.name = 'suite'\n[workspace]\n";

fn checkout() -> Checkout {
    workspace("1.0.0", "4.0.0", "'tensor'")
}

/// The inputs that `edit` changes, as a binary that was built before it sees them.
fn moved(checkout: &Checkout, edit: impl FnOnce(&Checkout) -> &Checkout) -> Vec<String> {
    let before = built(checkout);
    edit(checkout);
    let moved = before.differing(&built(checkout));
    assert_eq!(before.differing(&before.on_disk(checkout.0.path()).unwrap()), moved);
    moved
}

fn model(text: &str) -> String {
    format!("package.name = 'model'\n{text}")
}

#[test]
fn declared_features_are_a_part_of_the_crate() {
    let plain = "dependencies.tensor = '1'\n";
    for (text, expected) in [
        ("dependencies.tensor = { version = '1', features = ['tune'] }", "crate:tensor"),
        ("dependencies.tensor = { version = '1', default-features = false }", "crate:tensor"),
        ("dependencies.t = { package = 'tensor', features = ['tune'] }", "crate:tensor"),
        ("dependencies.tensor = '1'\nfeatures.fast = ['tensor?/tune']", "crate:tensor"),
        ("dependencies.tensor = '1'\nfeatures.default = ['fast']", "features:model"),
        ("dependencies.tensor = '1'\nfeatures.gpu = ['dep:other']", ""),
        ("dependencies.tensor = '1'\ndev-dependencies.tensor.features = ['tune']", ""),
        ("dependencies.tensor = { version = '1.0', features = [] }", ""),
    ] {
        let checkout = checkout();
        checkout.write("model/Cargo.toml", model(plain));
        let moved = moved(&checkout, |checkout| checkout.write("model/Cargo.toml", model(text)));
        assert_eq!(moved.join(" "), expected, "{text}");
    }
}

#[test]
fn the_suite_can_declare_features_for_a_library_and_its_crates() {
    for (name, expected) in [("tensor", "crate:tensor"), ("model", "features:model"), ("clap", "")]
    {
        let text = format!("{SUITE}[dependencies]\n{name}.features = ['fast']");
        assert_eq!(
            moved(&checkout(), |checkout| checkout.write("Cargo.toml", text)).join(" "),
            expected
        );
    }
}

#[test]
fn inherited_features_count_as_an_archive_spells_them() {
    let shared = |features| {
        format!(
            "{SUITE}dependencies.tensor = {{ default-features = false, features = {features} }}"
        )
    };
    let (member, archive) = (checkout(), checkout());
    member.write("Cargo.toml", shared("['std']")).write(
        "model/Cargo.toml",
        model("dependencies.tensor = { workspace = true, features = ['simd'] }"),
    );
    archive.write(
        "model/Cargo.toml",
        model("[dependencies.tensor]\nfeatures = ['simd', 'std']\ndefault-features = false"),
    );
    assert_eq!(built(&member).differing(&built(&archive)), [""; 0]);
    assert_eq!(moved(&member, |member| member.write("Cargo.toml", shared("[]"))), ["crate:tensor"]);
}

#[test]
fn a_crate_that_is_patched_to_a_folder_counts_by_its_files() {
    let patch = "[patch.crates-io]\ntensor.path = 'forks/tensor'";
    for (file, text) in
        [("Cargo.toml", format!("{SUITE}{patch}")), (".cargo/config.toml", patch.into())]
    {
        let checkout = checkout();
        let lock = std::fs::read_to_string(checkout.path("Cargo.lock")).unwrap();
        checkout
            .write("Cargo.lock", lock.replace(", source = 'git+https://example.org/t#abc'", ""))
            .write(file, text)
            .write(
                "forks/tensor/Cargo.toml",
                "package.name = 'tensor'\ndependencies.tensor-core.path = 'core'",
            )
            .write("forks/tensor/core/Cargo.toml", "package.name = 'tensor-core'");
        let write = |path| moved(&checkout, |checkout| checkout.write(path, "new")).join(" ");
        assert_eq!(write("forks/tensor/kernel.cu"), "crate:tensor");
        assert_eq!(write("forks/tensor/core/src/lib.rs"), "crate:tensor-core");
        assert_eq!(write("forks/tensor/.git/HEAD"), "");
        assert_eq!(built(&checkout).unseen_crates(), ["clap"]);
    }
}

#[test]
fn a_suite_whose_files_are_untouched_sees_all_that_moves_its_lock() {
    let lock = |checkout: &Checkout| std::fs::read_to_string(checkout.path("Cargo.lock")).unwrap();
    let newer = lock(&workspace("1.0.1", "4.0.0", "'tensor'"));
    assert_eq!(moved(&checkout(), |it| it.write("Cargo.lock", newer)), ["crate:tensor"]);

    let tested = workspace("1.0.0", "4.0.0", "'tensor', 'tensor-check'");
    let linked = moved(&tested, |it| it.write("model/Cargo.toml", model("")));
    assert_eq!(linked, ["crate:tensor-check", "crate:tensor-core"]);

    let forked = checkout();
    forked.write("forks/tensor/Cargo.toml", "package.name = 'tensor'");
    let patch = "[patch.crates-io]\ntensor.path = 'forks/tensor'";
    assert_eq!(moved(&forked, |it| it.write(".cargo/config.toml", patch)), ["crate:tensor"]);
}

#[test]
fn a_patch_that_cannot_be_found_is_not_covered_by_its_version() {
    assert!(built(&checkout()).unseen_crates().contains(&"tensor"));
}

#[test]
fn a_lock_left_in_a_member_is_not_read() {
    let checkout = checkout();
    let leftover = "[[package]]\nname = 'model'\nversion = '1.0.0'";
    checkout.write("model/Cargo.lock", leftover);
    let suite = Build::suite().computes_with(["tensor"]);
    assert!(suite.manifest(&checkout.path("model")).is_ok());

    checkout.write("Cargo.toml", format!("{SUITE}exclude = ['model']"));
    let error = suite.manifest(&checkout.path("model")).unwrap_err().to_string();
    assert!(error.contains("matches none"), "{error}");
}

#[test]
fn a_build_script_counts_with_its_modules_wherever_it_lies() {
    let checkout = checkout();
    checkout
        .write("model/Cargo.toml", model("package.build = 'make/main.rs'"))
        .write("model/make/main.rs", "mod tables; fn main() {}")
        .write("model/make/tables.rs", "mod sine; fn all() {}")
        .write("model/make/tables/sine.rs", "fn sine() {}");
    let inputs = link(&checkout, Build::library()).unwrap().inputs("one::a", None).unwrap();
    for file in ["main", "tables", "tables/sine"] {
        assert!(inputs.contains_key(&format!("model/make/{file}.rs")), "{file}");
    }
}
