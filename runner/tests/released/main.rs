//! A program written against release d37137e, which names the whole public API of this crate.
//!
//! It passes by compiling. It is only ever added to: a change that breaks it breaks users.

#![allow(dead_code, clippy::type_complexity, reason = "never run, and types are spelled in full")]

use std::convert::Infallible;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::process::ExitCode;
use std::sync::MutexGuard;

use proof_runner::{
    Accelerator, Backends, Context, Device, Measurements, Node, Parity, Result, Stage, Stream,
    Suite, metrics,
};
use rand::{Rng, TryRng};
use serde::{Serialize, de::DeserializeOwned};

/// Each function or constant has this type.
macro_rules! types {
    ($($item:path: $type:ty;)*) => { $(const _: $type = $item;)* };
}

/// Each type has these traits.
macro_rules! traits {
    ($($type:ty: [$($bounds:tt)*];)*) => {$(
        const _: () = {
            const fn has<T: ?Sized + $($bounds)*>() {}
            has::<$type>()
        };
    )*};
}

/// Each non-exhaustive struct or variant has at least these fields.
macro_rules! fields {
    ($($type:ident $(::$variant:ident)? { $($field:ident: $of:ty),* $(,)? })*) => {$(
        const _: fn($type) = |value| {
            #[allow(irrefutable_let_patterns)]
            if let $type $(::$variant)? { $($field,)* .. } = value {
                $(let _: $of = $field;)*
            }
        };
    )*};
}

// After the macros, which it uses.
mod stats;

/// Every auto trait.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

types! {
    Accelerator::Cpu: Accelerator;
    Accelerator::Gpu: Accelerator;
    Accelerator::Mps: Accelerator;

    Context::for_test: fn(u64, Option<usize>, Device) -> Context;
    Context::seed: fn(&Context) -> u64;
    Context::stream: fn(&Context, &str) -> Stream;
    Context::steps: fn(&Context, usize) -> usize;
    Context::threads: fn(&Context) -> usize;
    Context::device: fn(&Context) -> &Device;
    Context::describe: fn(&Context, &str, Node);
    Context::stage: for<'a> fn(&'a Context, &str, usize) -> Stage<'a>;

    Device::new: fn(Accelerator, &str, &str) -> Device;
    Device::accelerator: fn(&Device) -> Accelerator;
    Device::backend: fn(&Device) -> &str;
    Device::name: fn(&Device) -> &str;

    Measurements::new: fn() -> Measurements;
    Measurements::get: fn(&Measurements, &str) -> Option<f64>;
    Node::child: fn(Node, Node) -> Node;
    Parity::new: fn(f64, f64, f64) -> Parity;
    Parity::holds: fn(&Parity) -> bool;

    Stream::new: fn(u64, &str) -> Stream;
    Stream::uniform: fn(&mut Stream, f64, f64) -> f64;
    Stream::normal: fn(&mut Stream) -> f64;
    Stream::integer: fn(&mut Stream, usize, usize) -> usize;
    Stream::coin: fn(&mut Stream) -> bool;

    Suite::depends_on: fn(Suite, &'static str) -> Suite;
    Suite::main: fn(Suite) -> ExitCode;
    Suite::check_registry: fn(&Suite, &str) -> Result<()>;

    metrics::mean: fn(&[f64]) -> f64;
    metrics::standard_deviation: fn(&[f64]) -> f64;
    metrics::rmse: fn(&[f64], &[f64]) -> Result<f64>;
    metrics::nrmse: fn(&[f64], &[f64], f64) -> Result<f64>;
    metrics::auc: fn(&[f64], &[bool]) -> Result<f64>;
}

traits! {
    Accelerator: [Auto + Copy + Debug + Display + Ord + Hash + Serialize + DeserializeOwned];
    dyn Backends: [Sync];
    Context: [Send + Sync + Unpin];
    Device: [Auto + Clone + Debug + Eq];
    Measurements: [Auto + Clone + Debug + Default];
    Node: [Auto + Clone + Debug + Eq + Serialize + DeserializeOwned];
    Parity: [Auto + Copy + Debug + Display + Serialize];
    Stage<'_>: [Send + Sync + Unpin];
    Stream: [Auto + Clone + Debug + Rng + TryRng<Error = Infallible>];
    Suite: [Sync + Unpin + Default];
}

fn results<T, E>(
    plain: Result<T>,
    own: Result<T, E>,
) -> (anyhow::Result<T>, std::result::Result<T, E>) {
    (plain, own)
}

fn stage<'a>(_: Stage<'a>) {
    let _: fn(&mut Stage<'a>, usize) = Stage::step;
    let _: fn(&mut Stage<'a>, usize, f64) = Stage::loss;
    let _: fn(&mut Stage<'a>, usize, f64) = Stage::validation_loss;
    let _: fn(Stage<'a>) = Stage::stop_early;
}

fn type_parameters<Any, Label: PartialEq, Param: DeserializeOwned>() {
    let _: fn(&mut Stream, &mut [Any]) = Stream::shuffle::<Any>;
    let _: fn(&[Label], &[Label]) -> Result<f64> = metrics::accuracy::<Label>;
    let _: fn(&Context, &str) -> Result<Option<Param>> = Context::param::<Param>;
}

fn add(measured: &mut Measurements, name: impl Into<String>, value: f64) {
    Measurements::add(measured, name, value)
}

fn node(name: impl Into<String>, kind: impl Into<String>, detail: impl Into<String>) -> Node {
    Node::new(name, kind, detail)
}

fn suite(backends: impl Backends + 'static) -> Suite {
    fn table<T>() -> T {
        unimplemented!()
    }
    // Stands in for the table that a suite's build script writes. `tests/suite` has a real one.
    macro_rules! include {
        ($path:expr) => {
            table()
        };
    }
    let suite: Suite = proof_runner::suite!();
    Suite::backends(suite, backends)
}

/// Has the required methods alone. It is neither `Send` nor `'static`, which the trait allows.
struct Least<'a>(MutexGuard<'a, ()>);

impl Backends for Least<'_> {
    fn names(&self) -> Vec<&'static str> {
        unimplemented!()
    }
    fn default_backend(&self, _: Accelerator) -> &'static str {
        unimplemented!()
    }
    fn open(&self, _: Accelerator, _: &str) -> Result<Device> {
        unimplemented!()
    }
    fn parity(&self, _: &Device) -> Result<Parity> {
        unimplemented!()
    }
}

/// Has every method.
struct Most;

impl Backends for Most {
    fn names(&self) -> Vec<&'static str> {
        unimplemented!()
    }
    fn default_backend(&self, _: Accelerator) -> &'static str {
        unimplemented!()
    }
    fn open(&self, _: Accelerator, _: &str) -> Result<Device> {
        unimplemented!()
    }
    fn parity(&self, _: &Device) -> Result<Parity> {
        unimplemented!()
    }
    fn runs_on(&self, _: &str, _: Accelerator) -> bool {
        unimplemented!()
    }
    fn hint(&self) -> Option<String> {
        unimplemented!()
    }
    fn versions(&self, _: &Device) -> Vec<(String, String)> {
        unimplemented!()
    }
}
