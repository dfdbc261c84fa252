//! Faults that can be planted in a model on purpose, to see whether a test of it would notice.

use serde::Deserialize;

/// Something that a model does wrongly once it has been [planted](crate::Model::plant).
///
/// Each acts in the code that a sound model runs, and none raises an error. Serde reads one by its
/// name in kebab case, such as `skipped-updates`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fault {
    /// Training takes its steps and reports its losses, and moves no weight.
    SkippedUpdates,
    /// Training decays the weights, and ignores their gradients.
    DecayOnly,
    /// A target that is hidden, or masked by a flag, is shown whenever the row gives it.
    VisibleTargets,
    /// A flag that should skip a field or an item does nothing.
    IgnoredSkips,
    /// An inactive field is still read, whenever the row gives it.
    InactiveRead,
    /// A date shows all of its parts, whichever the schema names.
    WholeDates,
    /// An unknown label is read as a known one, which its hash picks.
    AliasedUnknowns,
    /// A vocabulary keeps only the first two labels that it saw.
    ShortVocabulary,
    /// Evaluation admits and counts the labels of its rows, and fits the scales to them.
    StatefulEvaluation,
    /// An edit, a reset or an admission also draws the root's own weights again.
    ForgetfulEdits,
    /// An edit keeps the state of a field that it deletes.
    KeptAfterDeletion,
    /// A saved file has zeros in place of one weight.
    LossySave,
    /// Attention knows nothing of where a token stands.
    NoPositions,
    /// A Number is neither shown nor answered on the log scale.
    NoLogScale,
}
