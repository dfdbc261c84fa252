use std::fs;

use serde_json::to_string;

use super::*;

const COMMIT: &str = "1a2b3c4d5e6f1a2b3c4d5e6f1a2b3c4d5e6f1a2b";
const HERE: &str = if cfg!(target_os = "linux") { "linux" } else { "darwin" };

/// Reads the first of `files`.
fn read(files: &[(&str, &str)]) -> Result<Lock> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    Lock::read(&folder.path().join(files[0].0))
}

fn lock(name: &str, text: &str) -> Lock {
    read(&[(name, text)]).unwrap()
}

fn pins(files: &[(&str, &str)]) -> String {
    let lock = read(files).unwrap();
    let pins = lock.pins.iter().flat_map(|(name, pins)| pins.iter().map(move |pin| (name, pin)));
    let show = |(name, pin): (&String, &Pin)| {
        let parts = [Some(name), pin.version.as_ref(), pin.written.origin.as_ref()];
        Vec::from_iter(parts.into_iter().flatten().cloned()).join(" ")
    };
    Vec::from_iter(pins.map(show)).join(", ")
}

fn version(version: &str) -> Installed {
    Installed { version: version.to_owned(), ..Installed::default() }
}

fn differs(locked: &str) -> Locked {
    Locked::Differs(locked.to_owned())
}

fn held(lock: &Lock, name: &str) -> String {
    to_string(&lock.digest_input(name)).unwrap()
}

#[test]
fn requirements_are_read_as_the_tools_write_them() {
    let text = "\u{feff}# compiled\r\n--index-url https://example.com/simple\r\n--require-hashes\r\n\
        -e .\r\n./vendored\r\nfile:../x\r\ngit+https://example.com/a.git#egg=a\r\n\r\n\
        NumPy==2.0.2 ; python_version < '3.10' \\\r\n    --hash=sha256:00\r\n    # via pandas\r\n\
        numpy == 2.3.1 \\\r\n    --hash=sha256:11\r\n\
        Scikit_Learn[all]>=1,==1.7 # why\r\nown @ git+https://example.com/own@abc ; os_name == 'posix'\r\n\
        tqdm\r\n-c \"my pins.txt\"\r\n-c https://example.com/constraints.txt\r\n\
        odd===1.1build1\r\nx-1.0-py3-none-any.whl\r\nset==${CARGO_PKG_VERSION_MAJOR}.7\r\n";
    let constraints = "# Pins\rtqdm===4.6\nscipy<2\n-c 'my pins.txt'";
    assert_eq!(
        pins(&[("requirements.txt", text), ("my pins.txt", constraints)]),
        format!(
            "a git+https://example.com/a.git#egg=a, numpy 2.0.2, numpy 2.3.1, odd 1.1build1, \
             own git+https://example.com/own@abc, scikit-learn 1.7, set {}.7, tqdm 4.6, \
             x 1.0 x-1.0-py3-none-any.whl",
            env!("CARGO_PKG_VERSION_MAJOR")
        )
    );
}

#[test]
fn what_locks_nothing_is_refused_with_its_place() {
    let nested = format!("a==1 ; {}", "(".repeat(100_000));
    let cases = [
        ("requirements.txt", "a==1\nb>=1", "requirements.txt:2: `b` is not pinned"),
        ("requirements.txt", "b==1.*", "`b` is not pinned"),
        ("requirements.txt", "<<<<<<< HEAD", "txt:1: `<<<<<<< HEAD` is no requirement"),
        ("requirements.txt", "-r other.txt", "other.txt"),
        ("requirements.txt", "-r https://example.com/r.txt", "keep that file in the project"),
        ("requirements.txt", "a==${NO_SUCH_VERSION}", "txt:1: the variable NO_SUCH_VERSION"),
        ("requirements.txt", "a==1 ; linux", "txt:1: `linux` is no marker"),
        ("requirements.txt", &nested, "nested brackets"),
        ("environment.yml", "name: mine", "locks nothing; `lock` takes"),
        ("environment.yml", "dependencies: [numpy]", "`numpy` is not pinned"),
        ("environment.yml", "dependencies: [numpy>=1.26]", "`numpy>=1.26` is not pinned"),
        ("environment.yml", "dependencies: [numpy!=1.26]", "is not pinned"),
        ("environment.yml", "dependencies: [numpy=1.*]", "is not pinned"),
        ("environment.yml", "dependencies: [pip: [tqdm]]", "`tqdm` is not pinned"),
        ("environment.yml", "dependencies:\n- a=1\n- [", "line 4"),
        ("pyproject.toml", "[project]\nname = 'a'", "locks nothing"),
        ("uv.lock", "version = 1\n<<<<<<< HEAD", "uv.lock:2: "),
        ("uv.lock", "version = 2", "version 2 of its format"),
        ("pylock.toml", "lock-version = '2.0'\npackages = 1", "version 2.0 of its format"),
        ("poetry.lock", "package = []\nmetadata.lock-version = '3.0'", "version 3.0 of its"),
        ("pixi.lock", "version: 8", "version 8 of its format"),
    ];
    for (name, text, message) in cases {
        let error = format!("{:#}", read(&[(name, text)]).unwrap_err());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_pin_admits_its_version_in_any_spelling_or_build() {
    let cases = [
        ("==2.9", "2.9.0", true),
        ("==2.9.0", "2.9.0+cpu", true),
        ("==1.0-RC1", "1.0rc1", true),
        ("===1.1build1", "1.1build1", true),
        (" @ https://example.com/a-2.9%2Bcpu-py3-none-any.whl", "2.9+cpu", true),
        (" @ file:///build/a-1.26.4-cp311-cp311-linux_x86_64.whl", "2.5.4", false),
        (" @ https://example.com/A-1.0.tar.gz?download=1", "2.0", false),
        ("==2.9.0+cu128", "2.9.0+cpu", false),
        ("==2.9.0+cpu", "2.9.0", false),
        ("==2.9", "2.9.1", false),
        ("==2.9", "2.9.post1", false),
        ("==2.9", "unknown", false),
    ];
    for (locked, installed, agrees) in cases {
        let found = lock("r.txt", &format!("a{locked}")).check("a", &version(installed));
        assert!(found != Locked::Absent && (found == Locked::Agrees) == agrees, "{locked}");
    }
}

#[test]
fn an_address_that_can_move_pins_nothing() {
    for address in [
        "git+https://example.com/a@main",
        "git+ssh://git@example.com/a.git@20240101",
        "file:///build/a_1642510447205/work",
        "https://example.com/archive/v-1.0.zip",
    ] {
        let lock = lock("r.txt", &format!("a @ {address}"));
        assert_eq!(lock.check("a", &version("1.0")), Locked::Absent, "{address}");
    }
}

#[test]
fn only_the_pin_for_this_platform_and_python_will_do() {
    let markers = [
        format!("sys_platform == '{HERE}' and python_version < '3.11'"),
        format!("sys_platform == '{HERE}' and python_full_version >= '3.11.2'"),
        "os_name == 'nt' or 'win32' in sys_platform".to_owned(),
    ];
    let formats = [
        ("r.txt", "a==VERSION ; MARKER\n"),
        ("uv.lock", "[[package]]\nname='a'\nversion='VERSION'\nresolution-markers=[\"MARKER\"]\n"),
        ("poetry.lock", "[[package]]\nname='a'\nversion='VERSION'\nmarkers.main=\"MARKER\"\n"),
        (
            "pylock.toml",
            "[[packages]]\nname='a'\nversion='VERSION'\nmarker=\"(MARKER) and 'x' in extras\"\n",
        ),
    ];
    for (name, entry) in formats {
        let with = |versions: [&str; 3]| {
            let entries = versions.iter().zip(&markers);
            let entries =
                entries.map(|(it, on)| entry.replace("VERSION", it).replace("MARKER", on));
            lock(name, &String::from_iter(entries))
        };
        let lock = with(["1", "2", "3"]);
        let check =
            |installed, python| lock.check("a", &Installed { python, ..version(installed) });
        assert_eq!(check("1", Some((3, 10))), Locked::Agrees, "{name}");
        assert_eq!(check("1", Some((3, 11))), differs("2"), "{name}");
        assert_eq!(check("3", None), differs("1 or 2"), "{name}");
        assert_ne!(held(&lock, "a"), held(&with(["3", "2", "1"]), "a"), "{name}");
    }
    let elsewhere = lock("r.txt", "a==1 ; sys_platform == 'win32'");
    assert_eq!(elsewhere.check("a", &version("1")), Locked::Absent);
}

#[test]
fn a_locked_commit_is_the_one_that_must_be_installed() {
    let toml = "[[package]]\nname = 'a'\nversion = '1'\n";
    let locks = [
        ("r.txt", "-e git+https://example.com/x.git@REV#egg=a".to_owned()),
        ("r.txt", "git+ssh://git@example.com/x@REV#egg=A[all]&subdirectory=a".to_owned()),
        ("r.txt", "a @ git+https://example.com/x@REV".to_owned()),
        ("uv.lock", format!("{toml}source.git = 'https://example.com/x?rev=main#REV'")),
        ("poetry.lock", format!("{toml}source = {{ url = 'x', resolved_reference = 'REV' }}")),
        ("pylock.toml", format!("{toml}vcs = {{ url = 'x', commit-id = 'REV' }}")),
        ("pixi.lock", "version: 6\npackages:\n- pypi: git+https://x?rev=b#REV\n  name: a".into()),
    ];
    let other = COMMIT.replace('1', "9");
    for (name, text) in locks {
        let [locked, moved] = [COMMIT, &other].map(|it| lock(name, &text.replace("REV", it)));
        let installed = Installed { commit: Some(COMMIT.to_owned()), ..version("1") };
        assert_eq!(locked.check("a", &installed), Locked::Agrees, "{text}");
        assert_eq!(moved.check("a", &installed), differs("commit 9a2b3c4d5e6f"), "{text}");
        assert_eq!(locked.check("a", &version("1")), differs("commit 1a2b3c4d5e6f"), "{text}");
        assert_ne!(held(&locked, "a"), held(&moved, "a"), "{text}");
    }
}

#[test]
fn an_archive_is_told_from_its_rebuild_by_its_hash() {
    let (toml, wheel) = ("[[package]]\nname = 'a'\n", "v/a-1-py3-none-any.whl");
    let locks = [
        ("r.txt", format!("a @ file:///{wheel}#sha256=SUM")),
        ("r.txt", format!("./{wheel} \\\n --hash=sha256:SUM")),
        ("uv.lock", format!("{toml}source.path = '{wheel}'\nwheels = [{{ hash = 'sha256:SUM' }}]")),
        ("poetry.lock", format!("{toml}source.url = '{wheel}'\nfiles = [{{ hash='sha256:SUM' }}]")),
        ("pylock.toml", format!("{toml}archive = {{ path = '{wheel}', hashes.sha256 = 'SUM' }}")),
        ("pixi.lock", format!("version: 6\npackages: [{{pypi: {wheel}, name: a, sha256: SUM}}]")),
    ];
    for (name, text) in locks {
        let [locked, rebuilt] = ["aa", "bb"].map(|sum| lock(name, &text.replace("SUM", sum)));
        let archive_hashes = BTreeMap::from([("sha256".to_owned(), "aa".to_owned())]);
        let installed = Installed { archive_hashes, ..version("1") };
        assert_eq!(locked.check("a", &installed), Locked::Agrees, "{text}");
        assert_eq!(rebuilt.check("a", &installed), differs("the archive with sha256 bb"), "{text}");
        assert_eq!(locked.check("a", &version("2")), differs("1"), "{text}");
        assert_ne!(held(&locked, "a"), held(&rebuilt, "a"), "{text}");
    }
}

#[test]
fn what_stored_records_hold_of_a_lock_does_not_move() {
    let text = "a==1.0-RC1 ; os_name == 'posix' --hash=sha256:00\n\
        b @ https://x/b-2-py3-none-any.whl; os_name == 'posix' --hash=sha256:11\n\
        c==2 ; python_version >= '3.10'\nc==1 ; python_version < '3.10'\n\
        -e git+https://x/d@1234abc#egg=d\n./e-1-py3-none-any.whl\n";
    let pinned = lock("r.txt", text);
    let a = r#"[{"version":"1.0rc1","origin":null}]"#;
    let b = r#"[{"version":null,"origin":"https://x/b-2-py3-none-any.whl;"}]"#;
    let c = r#"[{"version":"1","origin":null},{"version":"2","origin":null}]"#;
    let whole = format!(r#"{{"a":{a},"b":{b},"c":{c}}}"#);
    assert_eq!(to_string(&pinned.schema_1_whole()).unwrap(), whole);
    for (name, json) in [("a", a), ("b", b), ("c", c), ("d", "null"), ("f", "null")] {
        assert_eq!(to_string(&pinned.schema_1_input(name)).unwrap(), json);
    }
    assert_eq!([held(&pinned, "a"), held(&pinned, "f")], [a, "null"]);
    assert_eq!(
        held(&pinned, "c"),
        r#"[{"version":"1","origin":null,"marker":"python_full_version < '3.10'"},{"version":"2","origin":null,"marker":"python_full_version >= '3.10'"}]"#
    );
    assert!(to_string(&pinned.digest_whole()).unwrap().contains("1234abc"));

    for (name, rest) in [
        ("uv.lock", "source.registry = 'https://x'\nwheels = [{ url='https://x', hash='md5:0' }]"),
        ("poetry.lock", "source = { type = 'legacy', url = 'x' }\nfiles = [{ hash = 'md5:0' }]"),
        ("pylock.toml", "wheels = [{ url = 'https://x', hashes.md5 = '0' }]"),
    ] {
        let indexed = lock(name, &format!("[[package]]\nname = 'A'\nversion = '1.0rc1'\n{rest}"));
        assert_eq!(held(&indexed, "a"), a, "{name}");
    }
}

#[test]
fn an_environment_of_conda_pins_distributions_under_their_own_names() {
    let text = "name: toy\ndependencies:\n- python=3.11.7=h0_0\n- pytorch::pytorch=2.5.1=cpu_0\n\
        - xxhash=0.8.2\n- python-xxhash=3.5.0\n- scipy=1.14\n- numpy==1.26.4\n- pip\n\
        - pip:\n  - numpy==2.1.3\n  - -r more.txt\n";
    let lock = read(&[("environment.yml", text), ("more.txt", "tqdm==4.6")]).unwrap();
    for (name, installed, found) in [
        ("torch", "2.5.1.post303", Locked::Agrees),
        ("torch", "2.6.0", differs("2.5.1")),
        ("xxhash", "3.5.0", Locked::Agrees),
        ("xxhash", "0.8.2", differs("3.5.0")),
        ("scipy", "1.14.1", Locked::Absent),
        ("scipy", "1.15.0", differs("1.14")),
        ("numpy", "1.26.4", differs("2.1.3")),
        ("tqdm", "4.6", Locked::Agrees),
    ] {
        assert_eq!(lock.check(name, &version(installed)), found, "{name} {installed}");
    }
}

#[test]
fn pixi_pins_by_platform_and_names_by_purl() {
    let used = "- conda: https://x/noarch/odd-name-2.0-py_0.conda\n";
    let here = ["linux-64", "linux-aarch64", "osx-64", "osx-arm64"];
    let here = here.map(|platform| format!("      {platform}:\n      {used}")).concat();
    let head = format!(
        "environments:\n  default:\n    packages:\n{here}      \
         win-64:\n      - conda: https://x/noarch/odd-name-1.0-py_0.conda\n"
    );
    let newer = "packages:\n\
        - {conda: 'https://x/noarch/odd-name-1.0-py_0.conda', purls: ['pkg:pypi/a']}\n\
        - {conda: 'https://x/noarch/odd-name-2.0-py_0.conda', purls: ['pkg:pypi/a?source=b']}\n\
        - {conda: 'https://x/noarch/tzdata-2024a-h0_0.conda', purls: []}\n\
        - {conda: 'https://x/linux-64/pytorch-2.5.1-cpu_0.tar.bz2'}\n\
        - {pypi: 'https://x/b-1.10-py3-none-any.whl', name: b, version: 1.10}\n";
    let older =
        newer.replace("{conda:", "{kind: conda, url:").replace("{pypi:", "{kind: pypi, url:");
    for (format, packages) in [(6, newer), (5, &older)] {
        let lock = lock("pixi.lock", &format!("version: {format}\n{head}{packages}"));
        assert_eq!(lock.check("a", &version("1.0")), differs("2.0"));
        assert_eq!(lock.check("b", &version("1.10")), Locked::Agrees);
        assert_eq!(lock.check("torch", &version("2.6")), differs("2.5.1"));
        assert_eq!(lock.check("tzdata", &version("2024.1")), Locked::Absent);
    }
}
