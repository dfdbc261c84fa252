//! How a worker speaks to the runner.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};

use super::protocol::{self, Message, Report};
use crate::project::curve::Curve;

/// The worker's end of the socket. Any thread can send on it.
#[derive(Clone)]
pub(super) struct Line(Arc<Mutex<UnixStream>>);

impl Line {
    pub(super) fn new(socket: UnixStream) -> Self {
        Self(Arc::new(Mutex::new(socket)))
    }

    pub(super) fn send(&self, message: &Message) {
        // If the runner is gone, the lifeline is about to end this process.
        let _ = protocol::send(&self.0.lock().unwrap_or_else(PoisonError::into_inner), message);
    }

    pub(super) fn finish(&self, mut report: Report) {
        report.curves.iter_mut().for_each(Curve::thin);
        self.send(&Message::Finished(Box::new(report)));
    }
}
