//! Turns a tool and its arguments into the [`Job`] that runs it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, io};

use serde_json::Value;

use crate::header::Encoding;
use crate::process::{Command, Job, Variable};
use crate::variables::mentions;
use crate::{Arguments, Environment, Origin, Shebang, Tool};

/// Linux's limit on one variable, name included.
const MAX_VARIABLE_BYTES: usize = 128 * 1024;

/// Half of what macOS allows for all arguments and variables together.
const MAX_PARAM_VARIABLES_BYTES: usize = 512 * 1024;

/// Shells take a byte order mark for a command, and Node for a syntax error. These run the file without it.
const SHELL_WITHOUT_BOM: &str = r#"eval "$(tail -c +4 "$0")""#;
const NODE_WITHOUT_BOM: &str = r"const m = require('module'), compile = m.prototype._compile;
m.prototype._compile = function (text, ...rest) { return compile.call(this, text.replace(/^\uFEFF/, ''), ...rest) };
process.execArgv.splice(-2); m.runMain()";

/// Why a script was not run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LaunchError {
    #[error(
        "`{tool}` did not run: it needs {names} in the environment. Ask the user to set that where the agent is \
         started; `toolbang doctor` shows whether it arrives."
    )]
    MissingVariables { tool: String, names: String },
    #[error(
        "`{tool}` did not run: `{param}` is too large or holds a NUL, so it cannot go into {variable}, which the \
         script reads. Pass a smaller value, or change the script to read the JSON on stdin."
    )]
    DoesNotFit { tool: String, param: String, variable: String },
    #[error("{path} has CRLF line endings, which a shell cannot run. Run `toolbang check --fix`.")]
    Crlf { path: PathBuf },
    #[error(
        "{path} needs the interpreter `{interpreter}`, which was not found. Install it, or start the agent with a \
         PATH that has it. PATH is {search_path}"
    )]
    NoInterpreter { path: PathBuf, interpreter: String, search_path: String },
    #[error("cannot start {path}: {cause}. Run `toolbang check`.")]
    Start { path: PathBuf, cause: io::Error },
    #[error("cannot pass on the tool's output: {0}")]
    Output(io::Error),
}

pub(crate) fn job(tool: &Tool, arguments: Arguments, environment: &Environment) -> Result<Job, LaunchError> {
    let declared = tool.header.variables.iter();
    let missing = declared.filter(|variable| variable.required && environment.get(&variable.name).is_none());
    let names: Vec<&str> = missing.map(|variable| variable.name.as_str()).collect();
    if !names.is_empty() {
        return Err(LaunchError::MissingVariables { tool: tool.name.clone(), names: names.join(", ") });
    }
    let mut variables = param_variables(tool, &arguments)?;
    variables.extend(Variable::new("PWD", tool.root()));
    variables.extend(Variable::new("OCTOMIND_WORKDIR", tool.root()));
    variables.extend(Variable::new("OCTOMIND_TOOL_NAME", &tool.name));
    if let (Origin::Tap(_), Some(checkout)) = (&tool.layer.origin, tool.layer.agents.parent()) {
        variables.extend(Variable::new("TOOLBANG_TAP_DIR", checkout));
    }
    let (argv, cwd) = (argv(tool, environment)?, tool.root().to_owned());
    Ok(Job { command: Command { argv, cwd, variables }, stdin: arguments.into_json(), timeout: tool.timeout() })
}

/// Explains why the system would not start the tool.
pub(crate) fn diagnose(tool: &Tool, cause: io::Error, environment: &Environment) -> LaunchError {
    let missing = tool.header.shebang.as_ref().and_then(|shebang| interpreter(tool, shebang, environment).err());
    missing.unwrap_or_else(|| LaunchError::Start { path: tool.path.clone(), cause })
}

fn param_variables(tool: &Tool, arguments: &Arguments) -> Result<Vec<Variable>, LaunchError> {
    let mut candidates: Vec<_> = (tool.header.params.iter())
        .filter_map(|param| {
            let variable = match arguments.values().get(&param.name)? {
                Value::String(text) => Variable::new(param.variable(), text),
                other => Variable::new(param.variable(), other.to_string()),
            };
            Some((param, variable.filter(|variable| variable.size() <= MAX_VARIABLE_BYTES)))
        })
        .collect();
    // If not all fit, the largest stay out.
    candidates.sort_by_key(|(_, variable)| variable.as_ref().map(Variable::size));
    let mut variables = Vec::new();
    let mut total = 0;
    for (param, variable) in candidates {
        total += variable.as_ref().map_or(0, Variable::size);
        if let Some(variable) = variable.filter(|_| total <= MAX_PARAM_VARIABLES_BYTES) {
            variables.push(variable);
        } else if mentions(&read(tool)?, &param.variable()) {
            let (tool, variable) = (tool.name.clone(), param.variable());
            return Err(LaunchError::DoesNotFit { tool, param: param.name.clone(), variable });
        }
    }
    Ok(variables)
}

fn argv(tool: &Tool, environment: &Environment) -> Result<Vec<OsString>, LaunchError> {
    let header = &tool.header;
    if header.encoding.crlf && header.is_shell() {
        return Err(LaunchError::Crlf { path: tool.path.clone() });
    }
    let mut argv = match &header.shebang {
        None => vec!["/bin/sh".into()],
        Some(shebang) if header.encoding == Encoding::default() && (!shebang.uses_env() || shebang.has_variables()) => {
            Vec::new()
        }
        Some(shebang) => interpreter_argv(tool, shebang, environment)?,
    };
    if header.encoding.bom {
        // Under `eval`, bash no longer knows its source file; such a script runs better with the one complaint.
        if header.is_shell() && !mentions(&read(tool)?, "BASH_SOURCE") {
            argv.extend(["-c".into(), SHELL_WITHOUT_BOM.into()]);
        } else if header.shebang.as_ref().is_some_and(|shebang| shebang.program() == "node") {
            argv.extend(["-e".into(), NODE_WITHOUT_BOM.into()]);
        }
    }
    argv.push(tool.path.clone().into());
    Ok(argv)
}

/// The `#!` line as a command. Doing the work of a plain `env` ourselves saves starting a program on every call.
fn interpreter_argv(tool: &Tool, shebang: &Shebang, environment: &Environment) -> Result<Vec<OsString>, LaunchError> {
    let mut words = shebang.words();
    if shebang.uses_env() {
        if words.get(1).is_some_and(|word| word == "-S") {
            words.remove(1);
        }
        if words.get(1).is_some_and(|word| word == shebang.interpreter()) {
            words.remove(0);
        }
    }
    let mut argv: Vec<OsString> = words.into_iter().map(OsString::from).collect();
    let sets_path = argv.iter().any(|word| word.as_encoded_bytes().starts_with(b"PATH="));
    if !sets_path {
        let found = interpreter(tool, shebang, environment)?;
        if let Some(program) = argv.first_mut().filter(|program| *program == shebang.interpreter()) {
            *program = found.into();
        }
    }
    Ok(argv)
}

fn interpreter(tool: &Tool, shebang: &Shebang, environment: &Environment) -> Result<PathBuf, LaunchError> {
    environment.find_program(shebang.interpreter(), tool.root()).ok_or_else(|| LaunchError::NoInterpreter {
        path: tool.path.clone(),
        interpreter: shebang.interpreter().to_owned(),
        search_path: environment.search_path().to_string_lossy().into_owned(),
    })
}

fn read(tool: &Tool) -> Result<Vec<u8>, LaunchError> {
    fs::read(&tool.path).map_err(|cause| LaunchError::Start { path: tool.path.clone(), cause })
}
