//! Notices when what a client has listed is out of date.
//!
//! It looks twice a second, the same way that a listing does. That covers folders that do not exist yet, link targets,
//! trust, settings, taps and other servers alike, and no answer ever depends on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use toolbang_toolbox::{Catalog, Toolbox};

const INTERVAL: Duration = Duration::from_millis(500);

/// Where looking is slow, the pauses grow to keep it to this fraction of the time.
const DUTY_DIVISOR: u32 = 50;
const LONGEST_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) enum Change {
    Tools,
    Prompts,
}

pub(crate) struct Changes {
    toolbox: Arc<Toolbox>,
    tools: Arc<Catalog>,
    prompts: Vec<(String, String)>,
    pause: Duration,
}

impl Changes {
    pub(crate) fn new(toolbox: Arc<Toolbox>) -> Self {
        let tools = toolbox.latest_catalog();
        Self { prompts: prompts(&toolbox, &tools), tools, toolbox, pause: INTERVAL / 10 }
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
        let before = std::mem::replace(&mut self.tools, self.toolbox.catalog());
        self.toolbox.warm_up_search(&self.tools);
        if !Arc::ptr_eq(&before, &self.tools) && before.listed() != self.tools.listed() {
            return Some(Change::Tools);
        }
        let before = std::mem::replace(&mut self.prompts, prompts(&self.toolbox, &self.tools));
        (before != self.prompts).then_some(Change::Prompts)
    }
}

/// Each skill's name and description.
fn prompts(toolbox: &Toolbox, catalog: &Catalog) -> Vec<(String, String)> {
    toolbox.skills(catalog).iter().map(|skill| (skill.name.clone(), skill.description.clone())).collect()
}
