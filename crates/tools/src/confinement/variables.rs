//! The variables that tell toolchains about the sandbox, where they would otherwise fail or wait in vain.

use std::ffi::OsString;
use std::path::Path;

use super::plan::Plan;
use crate::Environment;
use crate::process::Variable;

/// Without a network, most package managers would try again for up to a minute before they say so. uv would ask the
/// registry even for what it has cached, whenever `pyproject.toml` was edited.
const OFFLINE: [(&str, &str); 5] = [
    ("CARGO_NET_RETRY", "0"),
    ("PIP_RETRIES", "0"),
    ("UV_OFFLINE", "1"),
    ("npm_config_fetch_retries", "0"),
    ("pnpm_config_fetch_retries", "0"),
];

const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const JAVA_PROJECT_FILES: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle.kts", "build.sbt"];

/// Those for the sandbox of `plan`, which has this `temporary` folder.
pub(super) fn of(plan: &Plan, temporary: Option<&Path>, environment: &Environment) -> Vec<Variable> {
    let unset = OFFLINE.into_iter().filter(|(name, _)| !plan.has_network && environment.get(name).is_none());
    let mut variables: Vec<_> = unset.filter_map(|(name, value)| Variable::new(name, value)).collect();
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
