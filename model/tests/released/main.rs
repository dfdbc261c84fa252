//! A program written against release d37137e, which names the whole public API of this crate.
//!
//! It passes by compiling. It is only ever added to: a change that breaks it breaks users.

#![allow(dead_code, clippy::type_complexity, reason = "never run, and types are spelled in full")]

use std::fmt::Debug;
use std::ops::Index;
use std::panic::{RefUnwindSafe, UnwindSafe};

use chrono::NaiveDateTime;
use proof_model::{
    Accelerator, BURN_VERSION, Backend, Branch, DatePart, Design, Device, Error, Field,
    KERNEL_SOURCES, Member, Model, Parity, Predictions, Progress, Row, SOURCES, Training, Value,
    row,
};
use rand::Rng;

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

/// Every auto trait.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

types! {
    SOURCES: &'static str;
    KERNEL_SOURCES: &'static str;
    BURN_VERSION: &'static str;

    Backend::ALL: [Backend; 5];
    Backend::name: fn(Backend) -> &'static str;
    Backend::default_for: fn(Accelerator) -> Backend;
    Backend::gpu_is_going_unused: fn() -> bool;
    Backend::runs_on: fn(Backend, Accelerator) -> bool;

    Device::tuned: fn() -> Device;
    Device::open: fn(Backend, Accelerator, usize) -> Result<Device, Error>;
    Device::backend: fn(&Device) -> Backend;
    Device::accelerator: fn(&Device) -> Accelerator;
    Device::name: fn(&Device) -> Option<&str>;
    Device::versions: fn(&Device) -> &[(&'static str, String)];
    Device::parity: fn(&Device) -> Result<Parity, Error>;

    Design::new: fn(usize) -> Design;
    Model::new: fn(&Branch, Design, &[Row], &Device, &mut dyn Rng) -> Result<Model, Error>;
    Model::parameters: fn(&Model) -> usize;
    Model::predict: fn(&mut Model, &[Row], &str) -> Result<Predictions, Error>;
    Predictions::numbers: fn(&Predictions) -> Vec<f64>;
    Predictions::labels: fn(&Predictions) -> Vec<Option<&str>>;
    Predictions::answered: fn(&Predictions) -> &[Vec<bool>];

    Training::adam: fn(f64) -> Training;
    Training::adamw: fn(f64) -> Training;
    Training::steps: fn(Training, usize) -> Training;
    Training::batch: fn(Training, usize) -> Training;
    Training::validate_every: fn(Training, usize) -> Training;
    Training::budget: fn(Training) -> usize;

    Row::get: for<'a> fn(&'a Row, &str) -> Option<&'a Value>;
    Row::number: fn(&Row, &str) -> f64;
    Row::boolean: fn(&Row, &str) -> bool;
    Row::text: for<'a> fn(&'a Row, &str) -> &'a str;
    Row::list: for<'a> fn(&'a Row, &str) -> &'a [Row];

    Branch::root: fn(&'static str) -> Branch;
    Branch::list: fn(&'static str, usize) -> Branch;
    Branch::layers: fn(Branch, usize) -> Branch;
    Branch::heads: fn(Branch, usize) -> Branch;
    Branch::pooled: fn(Branch, usize, usize) -> Branch;
    Branch::averaged: fn(Branch) -> Branch;
    Branch::unreduced: fn(Branch) -> Branch;
    Branch::matching_lists: fn(Branch) -> Branch;
    Branch::name: fn(&Branch) -> &'static str;
    Branch::members: fn(&Branch) -> &[Member];
    Branch::settings: fn(&Branch) -> String;

    Field::number: fn(&'static str) -> Field;
    Field::category: fn(&'static str) -> Field;
    Field::boolean: fn(&'static str) -> Field;
    Field::hash: fn(&'static str) -> Field;
    Field::set: fn(&'static str) -> Field;
    Field::date: fn(&'static str, &[DatePart]) -> Field;
    Field::hidden: fn(Field) -> Field;
    Field::masked_where: fn(Field, &'static str) -> Field;
    Field::absolute_error: fn(Field) -> Field;
    Field::decoder_layers: fn(Field, usize) -> Field;
    Field::name: fn(&Field) -> &'static str;
    Field::type_name: fn(&Field) -> &'static str;
    Field::settings: fn(&Field) -> String;

    Backend::Tuned: Backend;
    Backend::Flex: Backend;
    Backend::Cuda: Backend;
    Backend::Tch: Backend;
    Backend::Wgpu: Backend;
    DatePart::DayOfYear: DatePart;
    DatePart::WeekOfMonth: DatePart;
    DatePart::DayOfWeek: DatePart;
    DatePart::HourOfDay: DatePart;
    Error::Usage: fn(String) -> Error;
    Error::Device: fn(String) -> Error;
    Member::Field: fn(Field) -> Member;
    Member::Branch: fn(Branch) -> Member;
    Progress::Step: fn(usize) -> Progress;
    Progress::Loss: fn(usize, f64) -> Progress;
    Progress::ValidationLoss: fn(usize, f64) -> Progress;
    Value::Null: Value;
    Value::Number: fn(f64) -> Value;
    Value::Boolean: fn(bool) -> Value;
    Value::Text: fn(String) -> Value;
    Value::Set: fn(Vec<String>) -> Value;
    Value::Date: fn(NaiveDateTime) -> Value;
    Value::List: fn(Vec<Row>) -> Value;
}

fields! {
    Design { width: usize, sum_lane: bool, item_mixing: bool, shared_salt: bool }
    Parity { value_error: f64, gradient_error: f64, tolerance: f64 }
    Error::Schema { path: String, problem: String }
    Error::Row { row: usize, path: String, problem: String }
}

traits! {
    Accelerator: [Auto + Copy + Debug + Eq];
    Backend: [Auto + Copy + Debug + Eq];
    Branch: [Auto + Clone + Debug];
    DatePart: [Auto + Copy + Debug + Eq];
    Design: [Auto + Copy + Debug];
    Device: [Unpin];
    Error: [Auto + std::error::Error];
    Field: [Auto + Clone + Debug];
    Member: [Auto + Clone + Debug + From<Field> + From<Branch>];
    Model: [Unpin];
    Parity: [Auto + Copy + Debug];
    Predictions: [Auto + Clone + Debug + Default];
    Progress: [Auto + Copy + Debug];
    Row: [Auto + Clone + Debug + Default + PartialEq + for<'a> Index<&'a str, Output = Value>];
    Training: [Auto + Copy + Debug];
    Value: [Auto + Clone + Debug + PartialEq + From<f64> + From<bool> + for<'a> From<&'a str>];
    Value: [From<String> + From<Vec<String>> + From<NaiveDateTime> + From<Vec<Row>>];
}

fn exhaustive_enums(accelerator: Accelerator, member: Member, progress: Progress) {
    match accelerator {
        Accelerator::Cpu | Accelerator::Gpu | Accelerator::Mps => {}
    }
    match member {
        Member::Field(_) | Member::Branch(_) => {}
    }
    match progress {
        Progress::Step(_) | Progress::Loss(_, _) | Progress::ValidationLoss(_, _) => {}
    }
}

fn errors(row: usize, path: String, problem: String) -> [Error; 2] {
    [
        Error::Schema { path: path.clone(), problem: problem.clone() },
        Error::Row { row, path, problem },
    ]
}

fn train(
    model: &mut Model,
    training: Training,
    rows: &[Row],
    validation: &[Row],
    rng: &mut dyn Rng,
    report: impl FnMut(Progress),
) -> Result<(), Error> {
    Model::train(model, training, rows, validation, rng, report)
}

fn generic_methods<V: Into<Value>>(
    row: Row,
    value: V,
    maybe: Option<V>,
    branch: Branch,
    member: impl Into<Member>,
) -> (Row, Value, Branch) {
    (Row::with(row, "field", value), Value::from(maybe), Branch::with(branch, member))
}

fn row_macro(price: f64) -> [Row; 4] {
    [
        row! {},
        row! { price },
        row! { price, sold: true, },
        row! { items: vec![row! { price: 1.0 }] },
    ]
}
