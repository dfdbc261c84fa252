//! The effects of variants, which `compare` shows below the win rates.

use super::figures::Figures;
use super::prose;
use crate::analysis::compare::Comparison;
use crate::present::changes;

pub(crate) fn print(comparison: &Comparison) {
    let Comparison { effects, reference, .. } = comparison;
    if effects.is_empty() {
        return;
    }
    prose::heading(&format!(
        "Effects beside {reference}, paired by seed, with 95% intervals corrected for their number"
    ));
    let mut table =
        Figures::new(2, [vec!["Proof", "Variant"], changes::header("Without", "With")].concat());
    for effect in effects {
        let names = vec![effect.subject.proof.to_string(), effect.subject.variant.clone()];
        table.row([names, changes::figures(effect)].concat());
    }
    table.print();
    for effect in effects {
        let name = effect.subject.name(false);
        changes::remarks(effect).for_each(|remark| prose::paragraph(&format!("{name}: {remark}.")));
    }
}
