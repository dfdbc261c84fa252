//! Environment markers (PEP 508), which say on which platforms and Pythons a pin applies.

use std::env::consts::{ARCH, OS};

use anyhow::{Result, anyhow, ensure};
use pep440_rs::Version;
use pep508_rs::{MarkerTree, MarkerTreeKind, MarkerValueString, MarkerValueVersion};

/// The parser recurses into each bracket.
const DEPTH: usize = 32;
/// No release of Python has had a higher third number.
const LAST_PATCH: u64 = 30;

pub(super) fn parse(text: &str) -> Result<MarkerTree> {
    let depths = text.chars().scan(0_usize, |depth, c| {
        *depth = (*depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        Some(*depth)
    });
    ensure!(depths.max() <= Some(DEPTH), "a marker has more than {DEPTH} nested brackets");
    // The parser lacks the two sets that PEP 751 adds. What was chosen from them is not known
    // here, so each is read as a variable whose value is not known either.
    let known = text
        .replace(" in extras", " in platform_release")
        .replace(" in dependency_groups", " in platform_version");
    known.parse().map_err(|error: pep508_rs::Pep508Error| {
        anyhow!("`{:.60}` is no marker: {}", text.trim(), error.message)
    })
}

/// A marker that holds wherever one of `markers` does, or everywhere if there are none.
pub(super) fn any_of(markers: impl IntoIterator<Item = MarkerTree>) -> MarkerTree {
    let either = |mut one: MarkerTree, other| {
        one.or(other);
        one
    };
    markers.into_iter().reduce(either).unwrap_or_default()
}

/// The marker of one of conda's platforms, such as `linux-64`. Any other name holds everywhere.
pub(super) fn of_conda_platform(platform: &str) -> MarkerTree {
    let (system, machine) = match platform.split_once('-') {
        Some(("linux", machine)) => ("linux", machine),
        Some(("osx", machine)) => ("darwin", machine),
        Some(("win", machine)) => ("win32", machine),
        _ => return MarkerTree::TRUE,
    };
    let machine = match machine {
        "64" => "x86_64",
        "aarch64" | "arm64" | "ppc64le" | "s390x" | "riscv64" => machine,
        _ => return MarkerTree::TRUE,
    };
    parse(&format!("sys_platform == '{system}' and platform_machine == '{machine}'"))
        .unwrap_or_default()
}

/// Whether the marker holds on this machine for some value of all that is not known of it.
pub(super) fn may_hold(marker: &MarkerTree, python: Option<(u8, u8)>) -> bool {
    let holds = |rest: MarkerTree| may_hold(&rest, python);
    match marker.kind() {
        MarkerTreeKind::True => true,
        MarkerTreeKind::False => false,
        MarkerTreeKind::Version(node) => node.edges().any(|(range, rest)| {
            let python =
                python.filter(|_| *node.key() != MarkerValueVersion::ImplementationVersion);
            let is_in_range = |(major, minor): (u8, u8)| {
                let release = |patch| Version::new([major.into(), minor.into(), patch]);
                (0..=LAST_PATCH).any(|patch| range.contains(&release(patch)))
            };
            python.is_none_or(is_in_range) && holds(rest)
        }),
        MarkerTreeKind::String(node) => node.children().any(|(range, rest)| {
            here(node.key()).is_none_or(|value| range.contains(&value.to_owned())) && holds(rest)
        }),
        MarkerTreeKind::In(node) => node.children().any(|(is_in, rest)| {
            here(node.key()).is_none_or(|it| node.value().contains(it) == is_in) && holds(rest)
        }),
        MarkerTreeKind::Contains(node) => node.children().any(|(has, rest)| {
            here(node.key()).is_none_or(|it| it.contains(node.value()) == has) && holds(rest)
        }),
        MarkerTreeKind::Extra(node) => node.children().any(|(_, rest)| holds(rest)),
    }
}

/// What Python would say of this machine, where that can be told without starting it.
fn here(variable: &MarkerValueString) -> Option<&'static str> {
    use MarkerValueString as Key;
    match (variable, OS, ARCH) {
        (Key::OsName | Key::OsNameDeprecated, ..) => Some("posix"),
        (Key::SysPlatform | Key::SysPlatformDeprecated, "linux", _) => Some("linux"),
        (Key::SysPlatform | Key::SysPlatformDeprecated, "macos", _) => Some("darwin"),
        (Key::PlatformSystem, "linux", _) => Some("Linux"),
        (Key::PlatformSystem, "macos", _) => Some("Darwin"),
        (Key::PlatformMachine | Key::PlatformMachineDeprecated, "macos", "aarch64") => {
            Some("arm64")
        }
        (Key::PlatformMachine | Key::PlatformMachineDeprecated, _, "x86_64" | "aarch64") => {
            Some(ARCH)
        }
        _ => None,
    }
}
