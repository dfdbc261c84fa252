//! Live progress on standard error: a bar for each running cell, or plain lines in a log.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::execute::events::{Event, Reporter};
use crate::project::cell::Cell;
use crate::project::context::Progress;
use crate::project::text::{number, plain};

const LOG_INTERVAL: Duration = Duration::from_secs(5);
const WAITING: &str = "{spinner} {prefix} {elapsed}";
const TRAINING: &str = "{prefix} {wide_bar} {pos}/{len} {msg} ETA {eta}";

/// Shows cells from their start to their end. What they came to is for the command to print.
#[derive(Default)]
pub(crate) struct Bars {
    bars: MultiProgress,
    running: Mutex<HashMap<Cell, Running>>,
}

struct Running {
    bar: ProgressBar,
    stage: Option<String>,
    logged_at: Instant,
}

impl Bars {
    /// Adds a bar of the caller's own, such as one for a whole sweep.
    pub(crate) fn add(&self, bar: ProgressBar) -> ProgressBar {
        self.bars.add(bar)
    }

    /// Whether standard error is not a terminal, so that no bar is drawn.
    pub(crate) fn is_hidden(&self) -> bool {
        self.bars.is_hidden()
    }

    /// Takes away the bar of a cell, if it has one.
    pub(crate) fn finish(&self, cell: &Cell) {
        if let Some(Running { bar, .. }) = self.running().remove(cell) {
            bar.finish_and_clear();
            self.bars.remove(&bar);
        }
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Cell, Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self, cell: &Cell) -> Running {
        let bar = self.add(ProgressBar::no_length()).with_style(template(WAITING));
        let bar = bar.with_prefix(cell.to_string()).with_finish(ProgressFinish::AndClear);
        if !self.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Running { bar, stage: None, logged_at: Instant::now() }
    }

    fn advance(
        &self,
        cell: &Cell,
        running: &mut Running,
        Progress { stage, step, steps, loss }: &Progress,
    ) {
        let bar = &running.bar;
        if running.stage.as_ref() != Some(stage) || *step < bar.position() {
            running.stage = Some(stage.clone());
            bar.reset();
            bar.set_length(*steps);
            bar.set_prefix(format!("{} seed {} {}", cell.proof, cell.seed, plain(stage)));
            bar.set_style(template(TRAINING));
        }
        bar.set_position(*step);
        let loss = loss.map(|loss| format!("loss {},", number(loss.0))).unwrap_or_default();
        if self.is_hidden() && running.logged_at.elapsed() >= LOG_INTERVAL {
            running.logged_at = Instant::now();
            note!(
                "{}: step {step} of {steps}, {loss} ETA {:#}",
                bar.prefix(),
                HumanDuration(bar.eta())
            );
        }
        bar.set_message(loss);
    }
}

impl Reporter for Bars {
    fn report(&self, event: Event<'_>) {
        match event {
            Event::CellStarted { cell } => {
                drop(self.running().insert(cell.clone(), self.start(cell)))
            }
            Event::CellProgressed { cell, progress } => {
                if let Some(running) = self.running().get_mut(cell) {
                    self.advance(cell, running, progress);
                }
            }
            Event::CellFinished { cell, .. } => self.finish(cell),
        }
    }
}

fn template(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates above are valid")
}
