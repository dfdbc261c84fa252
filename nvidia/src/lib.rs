//! Finds an NVIDIA card and a toolkit that can compile for it, or says what is missing.
//!
//! CubeCL and LibTorch load these libraries at run time. Left to them, one that is absent or does
//! not fit shows as a panic on another thread, or as a compiler's error with a kernel's source.
//! The feature `probe` adds the calls that ask the machine.

#[cfg(feature = "probe")]
mod probe;

use std::fmt;
use std::path::Path;

/// Whether the machine shows signs of an NVIDIA driver. It loads nothing.
pub fn has_driver() -> bool {
    ["/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1"].iter().any(|sign| Path::new(sign).exists())
}

/// The version of a CUDA release, or a compute capability: its major and its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub i32, pub i32);

impl Version {
    /// From CUDA's number for a release, such as 12080 for 12.8.
    pub fn of_release(number: i32) -> Self {
        Self(number / 1000, number % 1000 / 10)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

/// A card, as its driver describes it.
#[derive(Clone, Debug)]
pub struct Card {
    /// Its model.
    pub name: String,
    /// Its compute capability.
    pub capability: Version,
    /// The newest CUDA that the driver can run.
    pub cuda: Version,
    /// The driver's own version, where the system tells it.
    pub driver: Option<String>,
}

impl Card {
    /// What a record says of the card and its driver.
    pub fn versions(&self) -> Vec<(&'static str, String)> {
        let own = [("compute-capability", self.capability), ("cuda-driver", self.cuda)];
        let driver = self.driver.clone().map(|driver| ("nvidia-driver", driver));
        own.into_iter().map(|(name, version)| (name, version.to_string())).chain(driver).collect()
    }
}

/// What compiles kernels at run time.
#[derive(Clone, Debug)]
pub struct Toolkit {
    /// The version of NVRTC.
    pub compiler: Version,
    /// The compute capabilities that this NVRTC compiles for.
    pub capabilities: Vec<Version>,
    /// The version of the CUDA headers.
    pub headers: Version,
}

impl Toolkit {
    /// What a record says of the toolkit.
    pub fn versions(&self) -> Vec<(&'static str, String)> {
        vec![("nvrtc", self.compiler.to_string()), ("cuda-headers", self.headers.to_string())]
    }

    /// Checks that its kernels will run on `card`. The driver, NVRTC and the headers are found
    /// apart, and a mismatch would otherwise show only when a kernel is compiled or loaded.
    ///
    /// # Errors
    /// Naming the two that do not fit, and the cure.
    pub fn check(&self, card: &Card) -> Result<(), String> {
        let Self { compiler, capabilities, headers } = self;
        let Card { name, capability, cuda, .. } = card;
        // CubeCL compiles for the card's exact capability, so an older one is no substitute. This
        // comes first, because no newer driver would help.
        if !capabilities.contains(capability) {
            let is_dropped = capabilities.iter().min().is_some_and(|oldest| oldest > capability);
            let age = if is_dropped { "an older" } else { "a newer" };
            return Err(format!(
                "NVRTC {compiler} cannot compile for {name}, whose compute capability is {capability}; point CUDA_PATH and LD_LIBRARY_PATH at {age} toolkit"
            ));
        }
        if compiler > cuda {
            return Err(format!(
                "NVRTC {compiler} is newer than the driver, which runs CUDA {cuda}; update the driver, or put an older toolkit's lib folder first on LD_LIBRARY_PATH"
            ));
        }
        if compiler.0 != headers.0 {
            return Err(format!(
                "NVRTC is {compiler} and the CUDA headers are {headers}; point CUDA_PATH and LD_LIBRARY_PATH at one toolkit"
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOPPER: Version = Version(9, 0);

    fn check(capability: Version, [driver, compiler, headers]: [i32; 3]) -> Result<(), String> {
        let [cuda, compiler, headers] = [driver, compiler, headers].map(Version::of_release);
        let capabilities = vec![Version(7, 5), Version(8, 0), HOPPER, Version(12, 0)];
        let card = Card { name: "a card".into(), capability, cuda, driver: None };
        Toolkit { compiler, capabilities, headers }.check(&card)
    }

    #[test]
    fn a_compiler_may_be_older_than_the_driver_but_not_newer_or_from_other_headers() {
        assert_eq!(check(HOPPER, [13000, 12080, 12060]), Ok(()));
        assert!(check(HOPPER, [12040, 12080, 12080]).unwrap_err().contains("update the driver"));
        assert!(check(HOPPER, [13000, 13000, 12080]).unwrap_err().contains("one toolkit"));
    }

    #[test]
    fn a_card_that_the_compiler_does_not_know_is_refused_with_the_way_to_go() {
        let refusal = |capability| check(capability, [13000; 3]).unwrap_err();
        assert!(refusal(Version(7, 0)).ends_with("an older toolkit"));
        assert!(refusal(Version(10, 3)).ends_with("a newer toolkit"));
        assert!(refusal(Version(12, 1)).ends_with("a newer toolkit"));
        let behind_too = check(Version(7, 0), [12040, 13000, 13000]).unwrap_err();
        assert!(behind_too.contains("compute capability is 7.0"), "{behind_too}");
    }
}
