//! A program written against release d37137e, which names the whole public API of this crate.
//!
//! It passes by compiling. It is only ever added to: a change that breaks it breaks users.

#![allow(dead_code, clippy::type_complexity, reason = "never run, and types are spelled in full")]

use std::fmt::Debug;
use std::ops::DerefMut;
use std::panic::{RefUnwindSafe, UnwindSafe};

use proof_kernels::adam::{self, Update};
use proof_kernels::attention::{Attention, Operands, Slots};
use proof_kernels::feed_forward::{FeedForward, Scratch};
use proof_kernels::linear::{self, Linear};
use proof_kernels::waves::Waves;
use proof_kernels::{Buffer, SOURCES, gelu, norm, rows};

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

/// Every auto trait.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Auto for T {}

types! {
    SOURCES: &'static str;
    adam::MEAN_DECAY: f32;
    adam::SQUARE_DECAY: f32;
    Update::new: fn(usize, f64, f64) -> Update;
    Update::apply: fn(Update, &mut [f32], &mut [f32], &mut [f32], &mut [f32]);
    Slots::groups: fn(&Slots) -> usize;
    Buffer::resized: fn(Buffer, usize) -> Buffer;
    Buffer::zeroed: fn(Buffer, usize) -> Buffer;
    Buffer::holding: fn(Buffer, &[f32]) -> Buffer;
    gelu::forward: fn(&[f32], &mut [f32]);
    gelu::backward: fn(&[f32], &[f32], &mut [f32]);
    linear::backward_bias: fn(&[f32], &mut [f32]);
    norm::EPSILON: f32;
    norm::forward: fn(&[f32], &[f32], &mut [f32]);
    norm::backward: fn(&[f32], &[f32], &[f32], &mut [f32], &mut [f32]);
    rows::add: fn(&mut [f32], &[f32]);
    rows::add_scaled: fn(&mut [f32], &[f32], f32);
    rows::weighted_sum: fn(&mut [f32], &[(&[f32], f64)]);
    Waves::width: fn(&Waves) -> usize;
    Waves::add: fn(&Waves, f32, &mut [f32]);
}

traits! {
    Update: [Auto + Copy + Debug];
    Slots: [Auto + Clone + Debug + Eq];
    Operands<&[f32]>: [Auto + Copy];
    Operands<&mut [f32]>: [Send + Sync + Unpin + RefUnwindSafe];
    Attention<'_>: [Auto + Copy];
    Buffer: [Auto + Default + DerefMut<Target = [f32]>];
    FeedForward<&[f32]>: [Auto + Copy];
    FeedForward<&mut [f32]>: [Send + Sync + Unpin + RefUnwindSafe];
    Scratch: [Auto + Default];
    Linear<'_>: [Auto + Copy];
    Waves: [Auto];
}

fn update(Update { rate, epsilon, kept }: Update) -> Update {
    let _: [f32; 3] = [rate, epsilon, kept];
    Update { rate, epsilon, kept }
}

fn slots(Slots { per_group, rows }: Slots) -> Slots {
    let _: (usize, &Vec<Option<u32>>) = (per_group, &rows);
    Slots { per_group, rows }
}

fn operands<T>(Operands { queries, keys, values }: Operands<T>) -> Operands<T> {
    let [queries, keys, values]: [T; 3] = [queries, keys, values];
    Operands { queries, keys, values }
}

fn attention<'a>(attention: Attention<'a>) -> Attention<'a> {
    let _: fn(Attention<'a>, Operands<&[f32]>, &mut [f32]) = Attention::forward;
    let _: fn(Attention<'a>, Operands<&[f32]>, &[f32], Operands<&mut [f32]>, [&mut [f32]; 2]) =
        Attention::backward;

    let Attention { queries, keys, head_width, query_gain, key_gain, rotation } = attention;
    let [queries, keys]: [&'a Slots; 2] = [queries, keys];
    let [query_gain, key_gain]: [&'a [f32]; 2] = [query_gain, key_gain];
    let _: (usize, Option<&'a [f32]>) = (head_width, rotation);
    Attention { queries, keys, head_width, query_gain, key_gain, rotation }
}

fn feed_forward<'a, T>(weights: FeedForward<T>, _: &'a [f32]) -> FeedForward<T> {
    type Of<'a> = FeedForward<&'a [f32]>;
    let _: fn(Of<'a>, &[f32], &[f32], &mut [f32], &mut [f32], &mut Scratch) = FeedForward::forward;
    let _: fn(Of<'a>, &[f32], &[f32], &[f32], &mut [f32], FeedForward<&mut [f32]>, &mut Scratch) =
        FeedForward::backward;

    let FeedForward { up, up_bias, down, down_bias } = weights;
    let [up, up_bias, down, down_bias]: [T; 4] = [up, up_bias, down, down_bias];
    FeedForward { up, up_bias, down, down_bias }
}

fn linear<'a>(Linear { weight, bias, outputs }: Linear<'a>) -> Linear<'a> {
    let _: fn(Linear<'a>, &[f32], Option<&[f32]>, &mut [f32]) = Linear::forward;
    let _: fn(Linear<'a>, &[f32], &mut [f32]) = Linear::backward_input;
    let _: fn(Linear<'a>, &[f32], &[f32], &mut [f32]) = Linear::backward_weight;

    let (weight, bias, outputs): (&'a [f32], Option<&'a [f32]>, usize) = (weight, bias, outputs);
    Linear { weight, bias, outputs }
}

fn waves(frequencies: impl IntoIterator<Item = f32>) -> Waves {
    Waves::new(frequencies)
}
