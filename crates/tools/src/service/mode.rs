//! How the process of a service differs from that of a call.

use crate::process::{Job, Mark, Variable};
use crate::variables::mentions;
use crate::{Environment, Header, text};

/// Without this, Python keeps what it prints to a pipe until it has 8 KB, and a server never says that it is ready.
const UNBUFFERED: &str = "PYTHONUNBUFFERED";

/// Where a service runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceMode {
    /// Beside the calls of a model. Nothing that it starts outlives it.
    Background,
    /// In a shell.
    Foreground,
    /// In a shell, in place of a raw command that would have found its stdin at the end.
    ForegroundWithoutInput,
}

impl ServiceMode {
    /// Makes `job` one for the service with this `header` and `script`.
    pub(crate) fn adapt(self, job: &mut Job, header: &Header, script: &[u8], environment: &Environment) {
        // A service's `@timeout` is for getting ready.
        job.timeout = None;
        // esbuild, Tailwind and others quit when their stdin ends, but a script that reads its JSON waits for that.
        job.holds_stdin = self != Self::ForegroundWithoutInput && !reads_stdin(header, &text::decode(script));
        job.stdin.push(b'\n');
        if self == Self::Background {
            job.merges_stderr = true;
            Mark::put_on(job);
            job.command
                .variables
                .extend(Variable::new(UNBUFFERED, "1").filter(|_| environment.get(UNBUFFERED).is_none()));
        }
    }
}

/// Whether a script takes its arguments from the JSON on its stdin, as far as its text shows.
fn reads_stdin(header: &Header, script: &str) -> bool {
    let mut named = header.params.iter().filter(|&param| header.rest_param() != Some(param)).peekable();
    let has_named = named.peek().is_some();
    if named.any(|param| !mentions(script.as_bytes(), &param.variable())) {
        return true;
    }
    let is_code = |line: &&str| !["#", "//", "--"].iter().any(|comment| line.starts_with(comment));
    let code = script.lines().map(str::trim).filter(is_code).collect::<Vec<_>>().join("\n").to_lowercase();
    if header.is_shell() {
        code.contains("$(cat)") || (has_named && code.lines().any(is_bare_cat))
    } else {
        code.contains("json") && ["stdin", "readfilesync(0"].iter().any(|sign| code.contains(sign))
    }
}

fn is_bare_cat(line: &str) -> bool {
    let rest = line.strip_prefix("cat").map(str::trim_start);
    rest.is_some_and(|rest| rest.is_empty() || (rest.starts_with(['>', '|', ';']) && !rest.contains('<')))
}
