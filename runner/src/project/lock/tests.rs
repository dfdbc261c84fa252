use std::fs;

use super::*;

/// Reads the first of `files`.
fn read(files: &[(&str, &str)]) -> Result<Lock> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    Lock::read(&folder.path().join(files[0].0))
}

fn pins(files: &[(&str, &str)]) -> String {
    let lock = read(files).unwrap();
    let pins = lock.pins.iter().flat_map(|(name, pins)| pins.iter().map(move |pin| (name, pin)));
    let show = |(name, Pin { version, origin }): (&String, &Pin)| {
        Vec::from_iter(
            [Some(name), version.as_ref(), origin.as_ref()].into_iter().flatten().cloned(),
        )
        .join(" ")
    };
    Vec::from_iter(pins.map(show)).join(", ")
}

#[test]
fn requirements_are_read_as_the_tools_write_them() {
    let text = "\u{feff}# compiled\r\n--index-url https://example.com/simple\r\n--require-hashes\r\n\
        -e .\r\n./vendored\r\ngit+https://example.com/a.git#egg=a\r\n\r\n\
        NumPy==2.0.2 ; python_version < '3.10' \\\r\n    --hash=sha256:00\r\n    # via pandas\r\n\
        numpy == 2.3.1 \\\r\n    --hash=sha256:11\r\n\
        Scikit_Learn[all]>=1,==1.7 # why\r\nown @ git+https://example.com/own@abc ; os_name == 'posix'\r\n\
        tqdm\r\n-c pins.txt\r\n";
    assert_eq!(
        pins(&[("requirements.txt", text), ("pins.txt", "tqdm===4.6\n-rrequirements.txt")]),
        "numpy 2.0.2, numpy 2.3.1, own git+https://example.com/own@abc, scikit-learn 1.7, tqdm 4.6"
    );
}

#[test]
fn each_toml_format_gives_versions_and_commits() {
    let formats = [
        ("uv.lock", "version = 1", "package", "source = { registry = 'x' }", "source.git = 'abc'"),
        (
            "poetry.lock",
            "",
            "package",
            "source = { type = 'legacy', url = 'x' }",
            "source = { type = 'git', url = 'x', resolved_reference = 'abc' }",
        ),
        ("pylock.toml", "lock-version = '1.0'", "packages", "index = 'x'", "vcs.commit-id = 'abc'"),
    ];
    for (name, head, key, index, git) in formats {
        let text = format!(
            "{head}\n[[{key}]]\nname = 'A.b'\nversion = '1'\n{index}\n\
             [[{key}]]\nname = 'c'\nversion = '2'\n{git}\n[[{key}]]\nname = 'own'\n"
        );
        assert_eq!(pins(&[(name, &text)]), "a-b 1, c 2 abc, own", "{name}");
    }
}

#[test]
fn what_locks_nothing_is_refused_with_its_line() {
    let cases = [
        ("requirements.txt", "a==1\nb>=1", "requirements.txt:2: `b` is not pinned"),
        ("requirements.txt", "b==1.*", "`b` is not pinned"),
        (
            "requirements.txt",
            "<<<<<<< HEAD",
            "requirements.txt:1: `<<<<<<< HEAD` is no requirement",
        ),
        ("requirements.txt", "-r other.txt", "other.txt"),
        ("environment.yml", "name: mine", "is no requirement; `lock` takes"),
        ("pyproject.toml", "[project]\nname = 'a'", "locks nothing"),
        ("uv.lock", "version = 1\n<<<<<<< HEAD", "uv.lock:2: "),
    ];
    for (name, text, message) in cases {
        let error = format!("{:#}", read(&[(name, text)]).unwrap_err());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_pin_admits_its_version_in_any_spelling_or_build() {
    let cases = [
        ("2.9", "2.9.0", true),
        ("2.9.0", "2.9.0+cpu", true),
        ("1.0-RC1", "1.0rc1", true),
        ("2.9.0+cu128", "2.9.0+cpu", false),
        ("2.9.0+cpu", "2.9.0", false),
        ("2.9", "2.9.1", false),
        ("2.9", "2.9.post1", false),
        ("2.9", "unknown", false),
    ];
    for (locked, installed, admitted) in cases {
        let pin = Pin { version: Some(locked.to_owned()), origin: None };
        assert_eq!(pin.admits(installed), admitted, "{locked} and {installed}");
    }
}
