//! The Seatbelt profile of a plan, for macOS's `sandbox-exec`.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;

use super::plan::Plan;

/// Everything is denied unless it is named, since services such as launchd would start programs outside the sandbox.
const BASE: &str = r#"(version 1)
(deny default)
(allow file-read* file-map-executable process-exec process-fork sysctl-read ipc-posix* pseudo-tty user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|random|urandom|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.bsd.dirhelper" "com.apple.system.logger" "com.apple.logd" "com.apple.system.notification_center"
  "com.apple.cfprefsd.agent" "com.apple.cfprefsd.daemon" "com.apple.FSEvents" "com.apple.trustd.agent"))
(allow system-socket)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
"#;

const NETWORK: &str = r#"(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"
  "com.apple.networkd" "com.apple.ocspd"))
"#;

/// The options of `sandbox-exec`. Paths are passed as parameters, so that no name can become part of the profile.
pub(super) fn arguments(plan: &Plan) -> Vec<OsString> {
    let mut profile = [BASE, if plan.has_network { NETWORK } else { "" }].concat();
    let temporary = plan.elsewhere.iter().filter(|path| path.parent() == plan.scratch.as_deref());
    let own_sockets = temporary.map(|path| ("allow network*", path));
    let writable = plan.all_writable().map(|path| ("allow file-write*", path));
    // The last rule that matches wins.
    let rules = own_sockets.chain(writable).chain(plan.protected.iter().map(|path| ("deny file-write*", path)));
    let mut arguments = Vec::new();
    for (number, (rule, path)) in rules.enumerate() {
        let _ = writeln!(profile, "({rule} (subpath (param \"P{number}\")))");
        arguments.push([OsStr::new(&format!("-DP{number}")), path.as_os_str()].join(OsStr::new("=")));
    }
    arguments.extend(["-p".into(), profile.into(), "--".into()]);
    arguments
}
