//! A script that keeps running after its call has been answered, such as a dev server or a watcher.
//!
//! Each service has a task of its own, which runs the script and moves it through its [`Phase`]s. Calls only wait for a
//! phase and report it, so any number of them may overlap.

mod log;
mod mode;
mod readiness;
mod recorder;
mod report;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::log::ServiceLog;
pub use self::mode::ServiceMode;
use self::recorder::Recorder;
use crate::executor::report_progress;
use crate::process::Ending;
use crate::{Arguments, Executor, LaunchOptions, Observer, Reply, Script, digest};

/// One run of a script with `@service`.
#[derive(Debug)]
pub struct Service {
    script: Arc<Script>,
    /// The digest of the script, so that saving it unchanged restarts nothing.
    version: Option<String>,
    arguments: Arguments,
    stop: CancellationToken,
    /// Its receivers are the calls that wait for readiness.
    phase: watch::Sender<Phase>,
    /// Fires once none of its processes is left.
    is_gone: CancellationToken,
    ready_at: OnceLock<SystemTime>,
    log: Mutex<ServiceLog>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Phase {
    Starting,
    Ready,
    /// Its script could not be started, for this reason.
    NotStarted(String),
    NeverReady,
    ExitedEarly(Ending),
    Exited(Ending),
    Stopped,
}

impl Service {
    /// Starts `script`, once the `earlier` service that it replaces has gone and left its port free.
    pub fn start(
        executor: Arc<Executor>,
        script: Arc<Script>,
        arguments: Arguments,
        earlier: Option<Arc<Self>>,
    ) -> Arc<Self> {
        let service = Arc::new(Self {
            version: version_of(&script),
            script,
            arguments,
            stop: CancellationToken::new(),
            phase: watch::Sender::new(Phase::Starting),
            is_gone: CancellationToken::new(),
            ready_at: OnceLock::new(),
            log: Mutex::default(),
        });
        let running = service.clone();
        tokio::spawn(async move {
            let _gone = running.is_gone.clone().drop_guard();
            if let Some(earlier) = earlier {
                earlier.stop().await;
            }
            let end = if running.stop.is_cancelled() { Phase::Stopped } else { running.run(&executor).await };
            running.phase.send_replace(end);
        });
        service
    }

    /// Whether it is starting or ready, and nobody has asked it to stop.
    pub fn is_running(&self) -> bool {
        !self.stop.is_cancelled() && !self.is_gone()
    }

    /// Whether none of its processes is left.
    pub fn is_gone(&self) -> bool {
        self.is_gone.is_cancelled()
    }

    /// Whether it is what a call of `script` with these `arguments` would start.
    pub fn is_same(&self, script: &Script, arguments: &Arguments) -> bool {
        self.script.path == script.path
            && self.arguments.values() == arguments.values()
            && (*self.script == *script || self.version == version_of(script))
    }

    /// Answers a call once the service is ready or has failed. If every call gives up before that, it is stopped.
    pub async fn answer(&self, executor: &Executor, observer: Observer<'_>) -> Reply {
        let was_ready = *self.phase.borrow() == Phase::Ready;
        let mut waiting = Waiting { service: self, phase: self.phase.subscribe() };
        tokio::select! {
            biased;
            () = async { drop(waiting.phase.wait_for(|phase| *phase != Phase::Starting).await) } => {
                self.outcome(was_ready, &executor.secrets())
            }
            () = observer.cancel.cancelled() => Reply::failure(Ending::Cancelled),
            never = report_progress(|| self.latest_line(), observer.progress) => never,
        }
    }

    /// Tells it to stop, without waiting.
    pub fn dismiss(&self) {
        self.stop.cancel();
    }

    /// Ends it and all that it has started.
    pub async fn stop(&self) {
        self.dismiss();
        self.is_gone.cancelled().await;
    }

    /// Runs the script to its end, and gives the last phase.
    async fn run(&self, executor: &Executor) -> Phase {
        let (listener, readiness) = readiness::listen_for(self.ready_text());
        let secrets = executor.secrets();
        let mut recorder = Recorder::new(self, &secrets, listener);
        let mut is_too_late = false;
        let supervise = async {
            is_too_late = !readiness.within(self.script.timeout()).await;
            if is_too_late {
                self.stop.cancel();
            } else if !self.stop.is_cancelled() {
                self.ready_at.get_or_init(SystemTime::now);
                self.phase.send_replace(Phase::Ready);
            }
            std::future::pending::<!>().await
        };
        let (arguments, options) = (self.arguments.clone(), LaunchOptions::FOR_A_MODEL);
        let ended = tokio::select! {
            biased;
            ended = executor.launch(&self.script, arguments, options, &mut recorder, &self.stop) => ended,
            never = supervise => never,
        };
        recorder.finish();
        match ended {
            Err(error) => Phase::NotStarted(error.to_string()),
            Ok(Ending::Cancelled) if is_too_late => Phase::NeverReady,
            Ok(Ending::Cancelled) => Phase::Stopped,
            Ok(ending) if *self.phase.borrow() == Phase::Ready => Phase::Exited(ending),
            Ok(ending) => Phase::ExitedEarly(ending),
        }
    }

    /// Quotes around it are dropped, as they are seldom meant to be printed.
    fn ready_text(&self) -> &str {
        self.script.header.service.as_deref().unwrap_or_default().trim_matches(['"', '\'', '`', '“', '”'])
    }

    fn log(&self) -> MutexGuard<'_, ServiceLog> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A call that waits for readiness. However it ends, the last one to leave takes an unready service with it.
struct Waiting<'a> {
    service: &'a Service,
    phase: watch::Receiver<Phase>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.service.phase.receiver_count() == 1 && *self.phase.borrow() == Phase::Starting {
            self.service.dismiss();
        }
    }
}

fn version_of(script: &Script) -> Option<String> {
    script.content().ok().map(|content| digest(&content))
}
