//! What happens while cells run. The terminal and every other writer consume these.

use crate::evidence::Ending;
use crate::project::cell::Cell;
use crate::project::context::Progress;

#[derive(Clone, Copy, Debug)]
#[expect(clippy::enum_variant_names, reason = "an event says what happened to what")]
pub(crate) enum Event<'a> {
    CellStarted { cell: &'a Cell },
    CellProgressed { cell: &'a Cell, progress: &'a Progress },
    CellFinished { cell: &'a Cell, ending: &'a Ending },
}

/// A consumer of events. Cells that run at once report from their own threads.
pub(crate) trait Reporter: Sync {
    fn report(&self, event: Event<'_>);
}

impl<F: Fn(Event<'_>) + Sync> Reporter for F {
    fn report(&self, event: Event<'_>) {
        self(event);
    }
}
