//! Cleans and masks a service's output on its way into the log.

use std::io;
use std::sync::{Arc, OnceLock};

use super::Service;
use super::readiness::Listener;
use crate::output::{Cleaner, Masker};
use crate::process::{Sink, Stream};
use crate::{Executor, Secrets};

/// It takes one stream, as a service's stderr goes into its stdout.
pub(super) struct Recorder<'a> {
    service: &'a Service,
    executor: &'a Executor,
    /// They are looked up with the first output, because starting the service may have added to them.
    secrets: &'a OnceLock<Arc<Secrets>>,
    listener: Listener,
    cleaner: Cleaner,
    masker: Option<Masker<'a>>,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(
        service: &'a Service,
        executor: &'a Executor,
        secrets: &'a OnceLock<Arc<Secrets>>,
        listener: Listener,
    ) -> Self {
        Self { service, executor, secrets, listener, cleaner: Cleaner::default(), masker: None }
    }

    /// Records what was held back.
    pub(super) fn finish(mut self) {
        let Some(mut masker) = self.masker else { return };
        let (mut cleaned, mut masked) = (Vec::new(), Vec::new());
        self.cleaner.finish(&mut cleaned);
        masker.push(&cleaned, &mut masked);
        masker.finish(&mut masked);
        self.service.log().push(&masked, Vec::new());
    }
}

impl Sink for Recorder<'_> {
    fn started(&mut self) {
        self.listener.started();
    }

    fn write(&mut self, _: Stream, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send {
        let secrets = self.secrets.get_or_init(|| self.executor.secrets());
        let masker = self.masker.get_or_insert_with(|| Masker::new(secrets));
        let (mut cleaned, mut masked, mut unfinished) = (Vec::new(), Vec::new(), Vec::new());
        self.cleaner.push(bytes, &mut cleaned);
        self.listener.hear(&cleaned, self.cleaner.unfinished_line());
        masker.push(&cleaned, &mut masked);
        // A copy that is never finished keeps back the start of a secret whose end has not come yet.
        masker.clone().push(self.cleaner.unfinished_line(), &mut unfinished);
        self.service.log().push(&masked, unfinished);
        std::future::ready(Ok(()))
    }
}
