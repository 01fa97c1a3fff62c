//! Compares what a script reads with what its header gives it.

use std::collections::HashSet;

use toolbang_shell::{ScriptInputs, VariableRead, tool_inputs};
use toolbang_tools::header::{PARAM_PREFIX, Param, ValueType};
use toolbang_tools::{Header, Problem, Severity, nearest, variables};

/// What the script reads that its header does not give it.
pub(crate) fn examine(header: &Header, text: &str) -> Vec<Problem> {
    let ScriptInputs { variables: reads, mut arguments } = tool_inputs(header, text);
    if !header.is_shell() {
        let reads = ["sys.argv[1", "process.argv[2", "process.argv.slice(2", "ARGV[0", ".parse_args()"]
            .iter()
            .flat_map(|read| text.match_indices(read));
        arguments.extend(reads.map(|(start, read)| start..start + read.len()));
    }
    let params: Vec<String> = header.params.iter().map(Param::variable).collect();
    let mut known: HashSet<String> =
        params.iter().chain(header.variables.iter().map(|variable| &variable.name)).cloned().collect();
    let misread = misread_params(header, &reads);
    let undeclared = reads.into_iter().filter(|read| known.insert(read.name.clone()));
    let mut problems: Vec<Problem> =
        undeclared.filter_map(|read| Some(undeclared_variable(&read.name, &params)?.at(read.span))).collect();
    problems.extend(misread);
    if let Some(span) = arguments.into_iter().next().filter(|_| header.rest.is_none()) {
        let example = params.first().map_or("OCTOMIND_PARAM_NAME", String::as_str);
        let fix = format!("declare them with `@rest NAME TEXT`, or read ${example} and its like, or the JSON on stdin");
        // One that also takes its parameters the right way only wants to be usable by hand.
        let is_only_way = !params.is_empty()
            && !text.contains(PARAM_PREFIX)
            && !["stdin", "jq ", "$(cat)"].iter().any(|sign| text.contains(sign));
        let problem = Problem::warning("without `@rest`, a tool gets no command-line arguments", fix).at(span);
        problems.push(if is_only_way { Problem { severity: Severity::Error, ..problem } } else { problem });
    }
    problems
}

/// The first read of each parameter that works on some calls and goes wrong on others.
fn misread_params(header: &Header, reads: &[VariableRead]) -> Vec<Problem> {
    let misread = header.params.iter().filter_map(|param| {
        let variable = param.variable();
        let mut reads = reads.iter().filter(|read| read.name == variable);
        reads.find_map(|read| Some(misread_param(header, param, read)?.at(read.span.clone())))
    });
    misread.collect()
}

fn misread_param(header: &Header, param: &Param, read: &VariableRead) -> Option<Problem> {
    let (name, variable) = (&param.name, &read.name);
    if read.is_operand && matches!(param.value_type, ValueType::Array(_)) {
        let fix = if header.rest.as_ref() == Some(name) {
            "write `\"$@\"`".to_owned()
        } else {
            format!("declare it as `@rest {name}` and write `\"$@\"`, or take the JSON apart with jq")
        };
        return Some(Problem::warning(
            format!("`{name}` is an array, so {variable} holds JSON and not separate words"),
            fix,
        ));
    }
    (read.fails_if_unset && !param.required && param.default.is_none()).then(|| {
        Problem::warning(
            format!("`{name}` is optional, so under `set -u` this fails whenever a call leaves it out"),
            format!("write `${{{variable}:-}}`, or give the parameter a default or a `*`"),
        )
    })
}

fn undeclared_variable(name: &str, params: &[String]) -> Option<Problem> {
    if let Some(param) = name.strip_prefix(PARAM_PREFIX) {
        let fix = match nearest(param, params.iter().map(|variable| &variable[PARAM_PREFIX.len()..])) {
            Some(near) => format!("did you mean {PARAM_PREFIX}{near}?"),
            None => format!("add `@param {} string What it means`", param.to_lowercase()),
        };
        return Some(Problem::error(format!("{name} is never set, as no `@param` declares it"), fix));
    }
    if variables::is_ambient(name) {
        return None;
    }
    let (tag, benefit) = if variables::sounds_secret(name) {
        ("@secret", "it is masked, and clients pass it on")
    } else {
        ("@env", "clients pass it on")
    };
    Some(Problem::warning(
        format!("the script reads {name} without declaring it"),
        format!("add `{tag} {name}`, so that {benefit}"),
    ))
}
