//! Notices when what a client has listed is out of date.
//!
//! It looks twice a second, the same way that a listing does. That covers folders that do not exist yet, link targets,
//! trust, settings, taps, other servers and a move to another worktree alike.

use std::sync::Arc;
use std::time::{Duration, Instant};

use toolbang_toolbox::{Catalog, Toolbox};

use crate::session::{Listing, Session};

const INTERVAL: Duration = Duration::from_millis(500);

/// Where looking is slow, the pauses grow to keep it to this fraction of the time.
const DUTY_DIVISOR: u32 = 50;
const LONGEST_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) enum Change {
    Tools,
    Prompts,
}

pub(crate) struct Changes {
    session: Arc<Session>,
    tools: Listing,
    prompts: Vec<(String, String)>,
    pause: Duration,
}

impl Changes {
    pub(crate) fn new(session: Arc<Session>) -> Self {
        let tools = session.listing(Toolbox::latest_catalog);
        Self { prompts: prompts(&session.toolbox(), &tools.current), tools, session, pause: INTERVAL / 10 }
    }

    pub(crate) async fn next(&mut self) -> Change {
        loop {
            tokio::time::sleep(self.pause).await;
            let began = Instant::now();
            let change = self.look();
            self.pause = (began.elapsed() * DUTY_DIVISOR).clamp(INTERVAL, LONGEST_INTERVAL);
            if let Some(change) = change {
                return change;
            }
        }
    }

    fn look(&mut self) -> Option<Change> {
        let before = std::mem::replace(&mut self.tools, self.session.listing(Toolbox::catalog));
        let toolbox = self.session.toolbox();
        toolbox.warm_up_search(&self.tools.current);
        if !before.shows_the_same_as(&self.tools) {
            return Some(Change::Tools);
        }
        let before = std::mem::replace(&mut self.prompts, prompts(&toolbox, &self.tools.current));
        (before != self.prompts).then_some(Change::Prompts)
    }
}

/// Each skill's name and description.
fn prompts(toolbox: &Toolbox, catalog: &Catalog) -> Vec<(String, String)> {
    toolbox.skills(catalog).iter().map(|skill| (skill.name.clone(), skill.description.clone())).collect()
}
