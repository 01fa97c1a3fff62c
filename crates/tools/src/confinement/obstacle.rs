//! Why a machine cannot confine tools, and how to mend that.

use std::fs;

const APPARMOR_SWITCH: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// Why tools cannot be kept to their headers here.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Obstacle {
    /// It is not on PATH.
    #[error("bubblewrap (`bwrap`) is not installed")]
    NoBubblewrap,
    /// A trial failed with this complaint.
    #[error("a trial of the sandbox failed ({0})")]
    Trial(String),
}

impl Obstacle {
    /// What follows from it, as the start of a sentence.
    pub fn consequence(&self) -> String {
        format!("`@readonly` and `@writes` tools cannot be confined here, so they ask even when trusted: {self}")
    }

    /// What to do about it.
    pub fn fix(&self) -> &'static str {
        match self {
            Self::NoBubblewrap => "install the package `bubblewrap`, then restart the agent",
            Self::Trial(_) if cfg!(target_os = "macos") => {
                "start toolbang outside any other sandbox; if it is, report this with your version of macOS"
            }
            Self::Trial(_) if fs::read(APPARMOR_SWITCH).is_ok_and(|switch| switch.starts_with(b"1")) => {
                "let AppArmor allow bubblewrap: install `apparmor-profiles`, copy bwrap-userns-restrict from \
                 /usr/share/apparmor/extra-profiles to /etc/apparmor.d, and reload apparmor"
            }
            Self::Trial(_) => {
                "make `bwrap --unshare-all --ro-bind / / true` work: it needs user namespaces, which a container or \
                 another sandbox may forbid"
            }
        }
    }
}
