//! Notices when what a client has listed is out of date.
//!
//! It looks twice a second, the same way that a listing does. That covers folders that do not exist yet, link targets,
//! trust, settings, taps and other servers alike, and no answer ever depends on it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::{Inventory, Toolbox};

const INTERVAL: Duration = Duration::from_millis(500);

/// Where looking is slow, the pauses grow to keep it to this fraction of the time.
const DUTY_DIVISOR: u32 = 50;
const LONGEST_INTERVAL: Duration = Duration::from_secs(2);

pub(super) enum Change {
    Tools,
    Prompts,
}

pub(super) struct Changes {
    toolbox: Arc<Toolbox>,
    tools: Arc<Inventory>,
    prompts: Vec<(String, String)>,
    pause: Duration,
}

impl Changes {
    pub(super) fn new(toolbox: Arc<Toolbox>) -> Self {
        let tools = toolbox.latest_inventory();
        Self { prompts: prompts(&toolbox, &tools), tools, toolbox, pause: INTERVAL / 10 }
    }

    pub(super) async fn next(&mut self) -> Change {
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
        let before = std::mem::replace(&mut self.tools, self.toolbox.inventory());
        self.toolbox.warm_up_search(&self.tools);
        if !Arc::ptr_eq(&before, &self.tools) && before.listed() != self.tools.listed() {
            return Some(Change::Tools);
        }
        let before = std::mem::replace(&mut self.prompts, prompts(&self.toolbox, &self.tools));
        (before != self.prompts).then_some(Change::Prompts)
    }
}

/// Each skill's name and description.
fn prompts(toolbox: &Toolbox, inventory: &Inventory) -> Vec<(String, String)> {
    toolbox.skills(inventory).iter().map(|skill| (skill.name.clone(), skill.description.clone())).collect()
}
