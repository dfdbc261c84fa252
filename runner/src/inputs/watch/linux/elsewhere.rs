//! Notices when a run hands its work to a daemon or to another host, whose reads nobody hears.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::Path;
use std::{env, fs};

use nix::libc::{AF_INET, AF_INET6, AF_UNIX};

use crate::project::processes;

const LAUNCHERS: &str =
    "bsub docker kubectl modal nerdctl podman qsub sbatch sky srun ssh systemd-run";
const ENGINE_SOCKETS: [&str; 3] = ["docker", "podman", "containerd"];
/// Name servers and web servers, which serve downloads and do no work on the project's files.
const COMMON_PORTS: [u16; 3] = [53, 80, 443];

pub(super) fn by_program(program: &Path) -> Option<String> {
    let name = program.file_name()?.to_str()?;
    LAUNCHERS.split(' ').any(|known| name == known).then(|| format!("it ran `{name}`"))
}

/// The ports of this machine that have been looked into.
#[derive(Default)]
pub(super) struct Connections(HashSet<u16>);

impl Connections {
    /// Why a connection to this socket address puts work out of sight, if it does.
    pub(super) fn hand_over(&mut self, address: &[u8]) -> Option<String> {
        let (family, rest) = address.split_first_chunk()?;
        let host: IpAddr = match i32::from(u16::from_ne_bytes(*family)) {
            AF_INET => Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?).into(),
            AF_INET6 => Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?).to_canonical(),
            AF_UNIX => {
                let path = String::from_utf8_lossy(rest.split(|byte| *byte == 0).next()?);
                let name = Path::new(&*path).file_name()?.to_str()?;
                let engine = ENGINE_SOCKETS.iter().find(|engine| name.starts_with(**engine))?;
                return Some(format!("it spoke to {engine}"));
            }
            _ => return None,
        };
        let port = u16::from_be_bytes(*rest.first_chunk()?);
        let is_local = host.is_loopback() || host.is_unspecified();
        if !is_local || COMMON_PORTS.contains(&port) || is_proxy(port) || self.0.contains(&port) {
            return None;
        }
        let sockets = listening_sockets(port);
        // The run may be waiting for a server of its own to start.
        if sockets.is_empty() {
            return None;
        }
        self.0.insert(port);
        let held = processes::descendants().flat_map(|it| fs::read_dir(format!("/proc/{it}/fd")));
        let mut held = held.flatten().flatten().flat_map(|entry| entry.path().read_link());
        let is_own = held.any(|name| sockets.iter().any(|socket| name == Path::new(socket)));
        (!is_own).then(|| format!("it spoke to a server on port {port}, which it did not start"))
    }
}

fn is_proxy(port: u16) -> bool {
    env::vars_os().any(|(name, value)| {
        name.to_string_lossy().to_ascii_lowercase().ends_with("_proxy")
            && value.to_string_lossy().trim_end_matches('/').ends_with(&format!(":{port}"))
    })
}

/// Each as a descriptor of it is named in `/proc`.
fn listening_sockets(port: u16) -> Vec<String> {
    const LISTENING: &str = "0A";
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|it| fs::read_to_string(it).unwrap_or_default());
    let socket = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        [_, local, _, LISTENING, _, _, _, _, _, inode, ..]
            if local.ends_with(&format!(":{port:04X}")) =>
        {
            Some(format!("socket:[{inode}]"))
        }
        _ => None,
    };
    tables.iter().flat_map(|table| table.lines()).filter_map(socket).collect()
}
