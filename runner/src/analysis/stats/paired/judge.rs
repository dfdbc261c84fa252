//! The verdicts on a family of changes: Student's paired test with Bonferroni's correction, a test
//! for the collapse of a few seeds, and the rule for a fall that neither can settle.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Paired;
use crate::analysis::stats::{forecast, sample, student};
use crate::project::registry::Better;

/// The chance that any interval of a family misses the true change.
const ALPHA: f64 = 0.05;
/// The chance that any seed of a family lies far outside the baseline's spread, if nothing changed.
const STRAY_ALPHA: f64 = 0.01;
/// A fall matters once it is this share of the baseline's value, or of its room above the bound.
const SHARE_OF_VALUE: f64 = 0.05;
const SHARE_OF_ROOM: f64 = 0.25;
/// A change stands out from the noise once it is so many deviations.
const DEVIATIONS: f64 = 3.0;
/// A seed collapses only if its fall is so many times what its examples could do by chance.
const CHANCE_ERRORS: f64 = 4.0;

/// One measurement's change, and what makes it a fall.
pub(crate) struct Question<'a> {
    pub paired: &'a Paired,
    pub better: Better,
    /// The baseline's margin by the nearest bound. Without a bound, only the mean is tested.
    pub room: Option<f64>,
    /// It is one of the slices that a `by` makes, which may be many and small.
    pub is_one_of_many: bool,
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub verdict: Verdict,
    /// Half the width of the interval, which is the smallest change that would have been called.
    pub reach: Option<f64>,
    /// The places of the seeds that fell far outside the baseline's spread.
    pub collapsed: Vec<usize>,
    /// Why an inconclusive change cannot pass.
    pub doubt: Option<Doubt>,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Worse,
    Better,
    Inconclusive,
    Identical,
}

/// A fall that is not shown to be real, and not shown to be harmless either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Doubt {
    /// There is nothing to estimate its noise from.
    OnePair,
    /// One seed collapsed, as a seed of the baseline might have if there were more of them.
    OneCollapse,
    /// It is large beside the baseline's value and spread.
    Large,
    /// It may be as large as all the room that the baseline had above its bound.
    MayReachBound,
}

/// Student's critical values by level and degrees of freedom, of which a family needs few.
#[derive(Default)]
struct CriticalValues(BTreeMap<(u64, usize), f64>);

/// The intervals hold all together, and each excludes zero just when its mean is called.
pub(crate) fn judge(family: &[Question]) -> Vec<Answer> {
    let tested = |is_one_of_many: bool| {
        let kind = family.iter().filter(|question| question.is_one_of_many == is_one_of_many);
        kind.filter(|question| question.paired.is_testable()).count()
    };
    // The slices share half of the chance, so that their number does not blind the other tests.
    let tested = [tested(false), tested(true)];
    let halves = if tested.contains(&0) { 1 } else { 2 };
    let mut critical = CriticalValues::default();
    let answer = |question: &Question| {
        let shares = halves * tested[usize::from(question.is_one_of_many)].max(1);
        question.answer(shares as f64, &mut critical)
    };
    family.iter().map(answer).collect()
}

impl Question<'_> {
    /// It gets one of so many `shares` of the family's chance of an error.
    fn answer(&self, shares: f64, critical: &mut CriticalValues) -> Answer {
        let paired = self.paired;
        let reach = paired.is_testable().then(|| paired.careful_reach(ALPHA / shares, critical));
        let is_called = reach.is_some_and(|reach| paired.mean.abs() > reach);
        let collapsed = self.collapsed(STRAY_ALPHA / shares);
        let verdict = match (is_called, self.fall() > 0.0) {
            _ if collapsed.len() > 1 => Verdict::Worse,
            (true, true) => Verdict::Worse,
            (true, false) if collapsed.is_empty() => Verdict::Better,
            _ if paired.moved => Verdict::Inconclusive,
            _ => Verdict::Identical,
        };
        let doubt = match verdict {
            Verdict::Inconclusive if !collapsed.is_empty() => Some(Doubt::OneCollapse),
            Verdict::Inconclusive => self.doubt(critical),
            _ => None,
        };
        Answer { verdict, reach, collapsed, doubt }
    }

    /// A change in these units is a fall if it is positive.
    fn as_fall(&self, change: f64) -> f64 {
        if self.better == Better::Higher { -change } else { change }
    }

    fn fall(&self) -> f64 {
        self.as_fall(self.paired.mean)
    }

    /// A few seeds that fall alike have a t that does not grow with their fall, so each is held to
    /// what the baseline's seeds predict of a fresh one.
    fn collapsed(&self, alpha: f64) -> Vec<usize> {
        let (paired, before) = (self.paired, self.paired.before());
        if self.room.is_none() || before.len() < 2 {
            return Vec::new();
        }
        let (centre, notable) = (sample::mean(&before), paired.notable(self.room));
        let large = notable.max(DEVIATIONS * paired.spread());
        let fell = |&place: &usize| {
            let (own, after) = paired.seeds[place];
            let by_chance = paired.sampled.as_ref().map_or(0.0, |it| it.chance_errors[place]);
            self.as_fall(after - own) > notable.max(CHANCE_ERRORS * by_chance)
                && self.as_fall(after - centre) > large
        };
        let mut places = Vec::from_iter((0..before.len()).filter(fell));
        if !places.is_empty() {
            // Values that move in steps can agree by chance, which must not pass for no spread at all.
            let least_deviation = notable / 10.0;
            let risk = alpha / before.len() as f64;
            let mut edge = forecast::edge(&before, self.better, risk, least_deviation);
            // A loss or an error varies by factors, so it must be far out in its logarithm too.
            if self.better == Better::Lower && before.iter().all(|value| *value > 0.0) {
                let logarithms = Vec::from_iter(before.iter().map(|value| value.ln()));
                edge = edge.max(forecast::edge(&logarithms, self.better, risk, 0.0).exp());
            }
            places.retain(|&place| self.as_fall(paired.seeds[place].1 - edge) > 0.0);
        }
        places
    }

    fn doubt(&self, critical: &mut CriticalValues) -> Option<Doubt> {
        let (paired, fall) = (self.paired, self.fall());
        let room = self.room.filter(|_| fall > 0.0)?;
        if !paired.is_testable() && !self.is_one_of_many {
            return Some(Doubt::OnePair);
        }
        if paired.is_large(self.room) {
            return Some(Doubt::Large);
        }
        // Among many small slices one always might have fallen far, so each is taken as it was seen.
        if self.is_one_of_many {
            return (0.0..fall).contains(&room).then_some(Doubt::MayReachBound);
        }
        // A pass needs every measurement to be clear, so this one-sided bound takes no correction
        // for their number (Berger, Technometrics, 1982).
        let at_worst = fall + paired.reach(2.0 * ALPHA, critical);
        let harmless = room.abs().max(DEVIATIONS * paired.spread()).max(paired.notable(None));
        (at_worst > harmless).then_some(Doubt::MayReachBound)
    }
}

impl Paired {
    fn is_testable(&self) -> bool {
        self.moved && !self.noise.is_empty()
    }

    /// Half the width of the interval that misses with a chance of `alpha`. Each source of noise is
    /// weighed by its own critical value, which holds whatever their ratio (Banerjee, 1961).
    fn reach(&self, alpha: f64, critical: &mut CriticalValues) -> f64 {
        let parts = self.noise.iter().map(|noise| {
            let df = noise.degrees_of_freedom;
            let known = critical.0.entry((alpha.to_bits(), df));
            *known.or_insert_with(|| student::critical_value(alpha, df as f64))
                * noise.standard_error
        });
        parts.fold(0.0, f64::hypot)
    }

    /// As [`Self::reach`], but it takes in zero if too few clusters moved to be called by any test:
    /// k of them all move the same way once in 2ᵏ⁻¹ times, though their t may be large.
    fn careful_reach(&self, alpha: f64, critical: &mut CriticalValues) -> f64 {
        let (reach, needed) = (self.reach(alpha, critical), (1.0 - alpha.log2()).ceil());
        match self.sampled.as_ref().map(|sampled| sampled.movers.max(1) as f64) {
            Some(movers) if movers < needed && self.mean.abs() > reach => {
                self.mean.abs() * needed / movers
            }
            _ => reach,
        }
    }

    /// The deviation of the baseline's seeds, or what single examples could do by chance.
    fn spread(&self) -> f64 {
        let grain = self.sampled.as_ref().map_or(0.0, |sampled| sampled.grain);
        sample::deviation(&self.before()).unwrap_or(0.0).max(grain)
    }

    /// The least change that matters.
    fn notable(&self, room: Option<f64>) -> f64 {
        let of_room = room.filter(|room| *room > 0.0).map(|room| SHARE_OF_ROOM * room);
        let of_value = SHARE_OF_VALUE * sample::mean(&self.before()).abs();
        of_room.map_or(of_value, |of_room| of_room.min(of_value))
    }

    /// Whether the change, in either direction, both matters and stands out from the noise.
    pub(crate) fn is_large(&self, room: Option<f64>) -> bool {
        self.mean.abs() > self.notable(room).max(DEVIATIONS * self.spread())
    }
}
