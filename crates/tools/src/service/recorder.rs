//! Cleans and masks a service's output on its way into the log.

use std::io;
use std::time::SystemTime;

use super::Service;
use super::readiness::Listener;
use crate::Secrets;
use crate::output::{Cleaner, Masker};
use crate::process::{Sink, Stream};

/// It takes one stream, as a service's stderr goes into its stdout.
pub(super) struct Recorder<'a> {
    service: &'a Service,
    listener: Listener,
    cleaner: Cleaner,
    masker: Masker<'a>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(service: &'a Service, secrets: &'a Secrets, listener: Listener) -> Self {
        Self { service, listener, cleaner: Cleaner::default(), masker: Masker::new(secrets) }
    }

    /// Records what was held back.
    pub(super) fn finish(mut self) {
        let (mut cleaned, mut masked) = (Vec::new(), Vec::new());
        self.cleaner.finish(&mut cleaned);
        self.masker.push(&cleaned, &mut masked);
        self.masker.finish(&mut masked);
        self.service.log().push(&masked, Vec::new());
    }
}

impl Sink for Recorder<'_> {
    fn started(&mut self) {
        self.listener.started();
    }

    fn answered_at(&self) -> Option<SystemTime> {
        self.service.ready_at.get().copied()
    }

    fn write(&mut self, _: Stream, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send {
        let (mut cleaned, mut masked, mut unfinished) = (Vec::new(), Vec::new(), Vec::new());
        self.cleaner.push(bytes, &mut cleaned);
        self.listener.hear(&cleaned, self.cleaner.unfinished_line());
        self.masker.push(&cleaned, &mut masked);
        // A copy that is never finished keeps back the start of a secret whose end has not come yet.
        self.masker.clone().push(self.cleaner.unfinished_line(), &mut unfinished);
        self.service.log().push(&masked, unfinished);
        std::future::ready(Ok(()))
    }
}
