//! The variables that tell toolchains about the sandbox, where they would otherwise fail or wait in vain.

use std::ffi::OsString;
use std::path::Path;

use super::plan::Plan;
use crate::Environment;
use crate::process::Variable;

/// Without a network, these would try again for up to a minute before they say so.
const RETRIES: [&str; 5] =
    ["CARGO_NET_RETRY", "PIP_RETRIES", "UV_HTTP_RETRIES", "npm_config_fetch_retries", "pnpm_config_fetch_retries"];

const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const JAVA_PROJECT_FILES: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle.kts", "build.sbt"];

/// Those for the sandbox of `plan`, which has this `temporary` folder.
pub(super) fn of(plan: &Plan, temporary: Option<&Path>, environment: &Environment) -> Vec<Variable> {
    let unset = RETRIES.into_iter().filter(|name| !plan.has_network && environment.get(name).is_none());
    let mut variables: Vec<_> = unset.filter_map(|name| Variable::new(name, "0")).collect();
    let Some(temporary) = temporary else { return variables };
    variables.extend(Variable::new("TMPDIR", temporary));
    // Java ignores TMPDIR. It prints a line about this variable on each start, so other projects go without.
    if JAVA_PROJECT_FILES.iter().any(|file| plan.cwd.join(file).exists()) {
        let mut options = OsString::from("-Djava.io.tmpdir=\"");
        options.extend([temporary.as_os_str(), "\" ".as_ref(), environment.get(JAVA_OPTIONS).unwrap_or_default()]);
        variables.extend(Variable::new(JAVA_OPTIONS, options));
    }
    variables
}
