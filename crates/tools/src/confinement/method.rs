//! The ways to start a sandbox, and the command for each.
//!
//! Each command starts toolbang again inside, which reads its [`Plan`] on stdin. See [`inside`](super::inside).

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::plan::Plan;
use super::{ENTRY, Obstacle, seatbelt};
use crate::Environment;

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// How a sandbox is made.
#[derive(Clone, Debug)]
pub(super) enum Method {
    Bubblewrap {
        program: PathBuf,
        /// Bubblewrap takes longer for each mount than for the last: 120 ms for 200, which take us 2 ms. So we make
        /// them ourselves, unless `AppArmor` keeps the right to mount from bubblewrap's children.
        leaves_mounts_to_us: bool,
        /// Inside another sandbox, the kernel may refuse a `/proc` of our own.
        mounts_proc: bool,
    },
    Seatbelt,
    /// What a process can do to itself, which is not enough to keep a header's promise.
    Partial,
}

/// What is left to do inside, as a word of the command line.
pub(super) mod stage {
    pub(in crate::confinement) const MOUNT: &str = "mount";
    pub(in crate::confinement) const MOUNTED: &str = "mounted";
    pub(in crate::confinement) const PARTIAL: &str = "partial";
}

impl Method {
    /// The one to try first.
    pub(super) fn best(environment: &Environment) -> Result<Self, Obstacle> {
        if cfg!(target_os = "macos") {
            return Ok(Self::Seatbelt);
        }
        let program = environment.find_program("bwrap", Path::new("/")).ok_or(Obstacle::NoBubblewrap)?;
        Ok(Self::Bubblewrap { program, leaves_mounts_to_us: true, mounts_proc: true })
    }

    /// The one to try after this has failed with the `complaint`.
    pub(super) fn next(&self, complaint: &str) -> Option<Self> {
        let mut next = self.clone();
        match &mut next {
            Self::Bubblewrap { mounts_proc: choice @ true, .. } if complaint.contains("mount proc") => *choice = false,
            Self::Bubblewrap { leaves_mounts_to_us: choice @ true, .. } => *choice = false,
            _ => return None,
        }
        Some(next)
    }

    /// Whether the command can start before the plan has its paths.
    pub(super) fn can_start_early(&self) -> bool {
        matches!(self, Self::Bubblewrap { leaves_mounts_to_us: true, .. } | Self::Partial)
    }

    /// The command that makes the sandbox of `plan`, and starts our own `executable` in it.
    pub(super) fn argv(&self, plan: &Plan, executable: &Path) -> Vec<OsString> {
        let (mut argv, stage) = match self {
            Self::Bubblewrap { program, leaves_mounts_to_us, mounts_proc } => (
                bubblewrap(program, plan, *leaves_mounts_to_us, *mounts_proc),
                if *leaves_mounts_to_us { stage::MOUNT } else { stage::MOUNTED },
            ),
            Self::Seatbelt => ([vec![SANDBOX_EXEC.into()], seatbelt::arguments(plan)].concat(), stage::MOUNTED),
            Self::Partial => (Vec::new(), stage::PARTIAL),
        };
        argv.extend([executable.into(), ENTRY.into(), stage.into()]);
        argv
    }
}

fn bubblewrap(program: &Path, plan: &Plan, leaves_mounts_to_us: bool, mounts_proc: bool) -> Vec<OsString> {
    // There is no `--die-with-parent`: a timeout's TERM ends bubblewrap at once, and the tool must get its time to
    // clean up. Nor is there `--new-session`: we have started one, and end it by its id.
    let root = if leaves_mounts_to_us { "--bind" } else { "--ro-bind" };
    let mut options = vec![root, "/", "/", "--dev", "/dev", "--unshare-pid", "--as-pid-1", "--unshare-ipc"];
    options.extend(mounts_proc.then_some(["--proc", "/proc"]).into_iter().flatten());
    options.extend(leaves_mounts_to_us.then_some(["--cap-add", "CAP_SYS_ADMIN"]).into_iter().flatten());
    options.extend(plan.host_network.is_some().then_some("--unshare-net"));
    // In a user namespace, root could no longer read other users' files.
    options.extend((!super::system::can_mount()).then_some("--unshare-user"));
    let mut argv: Vec<OsString> = [program.into()].into_iter().chain(options.into_iter().map(Into::into)).collect();
    let mounts: Vec<_> = if leaves_mounts_to_us {
        // The fresh `/dev` would hide a repository or a temporary folder in `/dev/shm` from us.
        let hidden = plan.elsewhere.iter().chain([&plan.top]).filter(|path| path.starts_with("/dev"));
        hidden.map(|path| ("--bind", path)).collect()
    } else {
        let writable = plan.all_writable().map(|path| ("--bind-try", path));
        writable.chain(plan.protected.iter().map(|path| ("--ro-bind-try", path))).collect()
    };
    argv.extend(mounts.into_iter().flat_map(|(option, path)| [option.into(), path.into(), path.into()]));
    argv.push("--".into());
    argv
}
