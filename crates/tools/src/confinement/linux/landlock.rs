//! Landlock's part: nothing but the plan's paths can be written, and no socket from outside the sandbox be reached.

use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope,
};
use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

use crate::confinement::plan::Plan;

const DEVICES: [&str; 9] = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"];

/// Returns whether the kernel lets a tool reach its own Unix sockets and no others, as Linux does from 7.1 on.
pub(super) fn restrict(plan: &Plan) -> Result<bool, RulesetError> {
    let has = |right| Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(right).is_ok();
    // Before Linux 5.19, Landlock refuses every rename between folders, which breaks most builds.
    if !has(AccessFs::Refer) {
        return Ok(false);
    }
    let handled = AccessFs::from_write(ABI::V9);
    let granted = handled & !AccessFs::ResolveUnix;
    // Another call may have put a link in a path's place since the repository was looked through.
    let open = |path| openat2(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS);
    let devices = DEVICES.map(|name| Path::new("/dev").join(name));
    let paths = plan.all_writable().chain(&devices).flat_map(open);
    let rules = paths.map(|path| Ok::<_, RulesetError>(PathBeneath::new(path, granted)));
    let ruleset = Ruleset::default().handle_access(handled)?.scope(Scope::from_all(ABI::V9))?;
    ruleset.create()?.add_rules(rules)?.restrict_self()?;
    Ok(has(AccessFs::ResolveUnix))
}
