//! Debug logging to stderr, which is off unless `TOOLBANG_LOG` or `OCTOMIND_LOG` names a level.

use toolbang_tools::Environment;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub(crate) fn start(environment: &Environment) {
    let named = environment.text("TOOLBANG_LOG").or_else(|| environment.text("OCTOMIND_LOG"));
    let Some(level) = named.and_then(|name| name.parse::<Level>().ok()) else { return };
    // Only our own: libraries log whole requests, with the secrets in them.
    let ours = Targets::new().with_target("toolbang", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).without_time().with_target(false);
    tracing_subscriber::registry().with(lines).with(ours).init();
}
