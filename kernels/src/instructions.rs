//! Which instruction set the kernels run on. It changes their speed, and never their results.

use std::{cell::Cell, env, sync::LazyLock};

use fearless_simd::Level;

const VARIABLE: &str = "PROOF_SIMD";
const NAMES: [&str; 4] = ["baseline", "avx2", "avx512", "neon"];

static CONFIGURED: LazyLock<Result<InstructionSet, String>> =
    LazyLock::new(|| match env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
        Some(name) => InstructionSet::named(&name.to_string_lossy()),
        None => Ok(InstructionSet::widest()),
    });

thread_local!(static CURRENT: Cell<InstructionSet> = {
    Cell::new(InstructionSet::configured().unwrap_or_else(|_| InstructionSet::widest()))
});

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Token);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    /// Fuses multiply-adds in software, so it is exact on any processor, and slow.
    Baseline(fearless_simd::Fallback),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
}

impl InstructionSet {
    /// Those of this processor, narrowest first.
    pub fn available() -> Vec<Self> {
        let tokens = [
            Some(Token::Baseline(fearless_simd::Fallback::new())),
            #[cfg(target_arch = "x86_64")]
            Level::new().as_avx2().map(Token::Avx2),
            #[cfg(target_arch = "x86_64")]
            Level::new().as_avx512().map(Token::Avx512),
            #[cfg(target_arch = "aarch64")]
            Level::new().as_neon().map(Token::Neon),
        ];
        tokens.into_iter().flatten().map(Self).collect()
    }

    /// The one that `PROOF_SIMD` names, or else the widest.
    ///
    /// # Errors
    /// If it names none that this processor has. The kernels then use the widest.
    pub fn configured() -> Result<Self, String> {
        CONFIGURED.clone()
    }

    /// Its value for `PROOF_SIMD`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Token::Baseline(_) => "baseline",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => "neon",
        }
    }

    /// Does `work` with this thread's kernels on this set.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        let before = CURRENT.replace(self);
        let result = work();
        CURRENT.set(before);
        result
    }

    #[inline]
    pub(crate) fn current() -> Self {
        CURRENT.get()
    }

    fn widest() -> Self {
        Self::available().pop().expect("every processor has the baseline")
    }

    fn named(name: &str) -> Result<Self, String> {
        let available = Self::available();
        let is_meant = |known: &str| known.eq_ignore_ascii_case(name.trim());
        available.iter().copied().find(|set| is_meant(set.name())).ok_or_else(|| {
            let problem = match NAMES.into_iter().any(is_meant) {
                true => "which this processor lacks".to_owned(),
                false => format!("which is none of {}", NAMES.join(", ")),
            };
            let choices = Vec::from_iter(available.iter().map(|set| set.name())).join(" or ");
            format!("{VARIABLE} is {name:?}, {problem}; unset it, or set it to {choices}")
        })
    }
}

/// Evaluates `$body`, compiled for the current instruction set, with `$simd` bound to its token.
macro_rules! vectorised {
    ($simd:ident => $body:expr) => {{
        use $crate::instructions::{InstructionSet, Token};
        match InstructionSet::current().0 {
            Token::Baseline($simd) => vectorised!(@on $simd, $body),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2($simd) => vectorised!(@on $simd, $body),
            #[cfg(target_arch = "x86_64")]
            Token::Avx512($simd) => vectorised!(@on $simd, $body),
            #[cfg(target_arch = "aarch64")]
            Token::Neon($simd) => vectorised!(@on $simd, $body),
        }
    }};
    (@on $simd:ident, $body:expr) => {
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}
pub(crate) use vectorised;

/// Evaluates `$body` in a function of its own, compiled for the instruction set of `$simd`. Inlined
/// into a large kernel, a hot loop would lose its registers to the loops around it.
macro_rules! outlined {
    ($simd:expr => $body:expr) => {
        $crate::instructions::call_outlined(
            $simd,
            #[inline(always)]
            move || $body,
        )
    };
}
pub(crate) use outlined;

#[inline(never)]
pub(crate) fn call_outlined<S: fearless_simd::Simd>(simd: S, body: impl FnOnce()) {
    simd.vectorize(body);
}
