//! Turns a tool and its arguments into the [`Job`] that runs it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::header::Encoding;
use crate::process::{Command, Job, Variable};
use crate::variables::mentions;
use crate::{Arguments, Diagnostic, Environment, Header, Problem, Script, ServiceMode, Shebang, text};

/// Linux's limit on one argument, or on one variable with its name.
const MAX_VARIABLE_BYTES: usize = 128 * 1024;

/// Half of what macOS allows for all arguments and variables together.
const MAX_PARAM_VARIABLES_BYTES: usize = 512 * 1024;

const RUN_FIX: &str = "run `toolbang check --fix`";

/// Why a script was not run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LaunchError {
    #[error("`{tool}` did not run: {}. Ask the user to {}; `toolbang doctor` checks it.", problem.message, problem.fix)]
    MissingVariable { tool: String, problem: Box<Problem> },
    #[error(
        "`{tool}` did not run: `{param}` is too large or holds a NUL, so it cannot go into {variable}, which the \
         script reads. Pass a smaller value, or change the script to read the JSON on stdin."
    )]
    DoesNotFit { tool: String, param: String, variable: String },
    #[error(
        "`{tool}` did not run: a word of `{param}` holds a NUL, or they are too long for a command line. Pass fewer."
    )]
    WordsDoNotFit { tool: String, param: String },
    #[error("`{tool}` did not run, as its script or a helper file has just changed. Call it again.")]
    Changed { tool: String },
    #[error(transparent)]
    Unrunnable(Box<Diagnostic>),
    #[error("cannot start {path}: {cause}. Run `toolbang check`.")]
    Start { path: PathBuf, cause: io::Error },
    #[error(
        "`{tool}` did not run, as its sandbox could not be made: {cause}. Call it again; if this stays, ask the user to \
         run `toolbang doctor`."
    )]
    Sandbox { tool: String, cause: io::Error },
    #[error("cannot pass on the tool's output: {0}")]
    Output(io::Error),
}

/// How a script is run, beyond what its header says.
#[derive(Clone, Copy, Debug)]
pub struct LaunchOptions {
    /// Whether a script without `@timeout` is stopped after the default time.
    pub has_default_timeout: bool,
    /// Whether its stderr goes into its stdout, which keeps the lines of both in order.
    pub merges_stderr: bool,
    /// How it is run if it is a service.
    pub service: ServiceMode,
}

impl LaunchOptions {
    /// For a call whose result goes to a model.
    pub const FOR_A_MODEL: Self =
        Self { has_default_timeout: true, merges_stderr: false, service: ServiceMode::Background };
}

pub(crate) fn job(
    tool: &Script,
    mut arguments: Arguments,
    options: LaunchOptions,
    environment: &Environment,
) -> Result<Job, LaunchError> {
    let mut variables = param_variables(tool, &arguments)?;
    variables.append(&mut arguments.variables);
    variables.extend(Variable::new("PWD", tool.root()));
    variables.extend(Variable::new("OCTOMIND_WORKDIR", tool.root()));
    variables.extend(Variable::new("OCTOMIND_TOOL_NAME", &tool.name));
    if let Some(checkout) = tool.folder.path.parent().filter(|_| tool.folder.is_tap()) {
        variables.extend(Variable::new("TOOLBANG_TAP_DIR", checkout));
    }
    let argv = [argv(tool, environment)?, rest_words(tool, &arguments)?].concat();
    let command = Command { argv, cwd: tool.root().to_owned(), variables };
    let timeout = if options.has_default_timeout { Some(tool.timeout()) } else { tool.header.timeout };
    let (stdin, merges_stderr) = (arguments.into_json(), options.merges_stderr);
    let mut job = Job { command, stdin, holds_stdin: false, timeout, merges_stderr, mark: None };
    if tool.header.service.is_some() {
        options.service.adapt(&mut job, &tool.header, &read(tool)?, environment);
    }
    Ok(job)
}

/// Explains why the system would not start the tool.
pub(crate) fn diagnose(tool: &Script, cause: io::Error, environment: &Environment) -> LaunchError {
    if let Some(param) = tool.header.rest.clone().filter(|_| cause.kind() == io::ErrorKind::ArgumentListTooLong) {
        return LaunchError::WordsDoNotFit { tool: tool.name.clone(), param };
    }
    match interpreter_problem(&tool.header, tool.root(), environment) {
        Some(problem) => unrunnable(tool, problem),
        None => LaunchError::Start { path: tool.path.clone(), cause },
    }
}

/// What is wrong if the interpreter of a script that runs in `root` is not on this machine.
pub fn interpreter_problem(header: &Header, root: &Path, environment: &Environment) -> Option<Problem> {
    let shebang = header.shebang.as_ref().filter(|shebang| !is_left_to_env(shebang))?;
    find_interpreter(shebang, root, environment).err()
}

/// What keeps a script from running because of how it was saved. Other interpreters get past both marks.
pub fn saving_problem(header: &Header) -> Option<Problem> {
    let is_node = header.shebang.as_ref().is_some_and(|shebang| shebang.program() == "node");
    if header.encoding.crlf && header.is_shell() {
        let fix = format!("{RUN_FIX}, and put `.agents/tools/* eol=lf` in .gitattributes");
        Some(Problem::error("a shell cannot run CRLF line endings", fix))
    } else {
        (header.encoding.bom && is_node)
            .then(|| Problem::error("Node cannot run a script that starts with a byte order mark (BOM)", RUN_FIX))
    }
}

fn param_variables(tool: &Script, arguments: &Arguments) -> Result<Vec<Variable>, LaunchError> {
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

fn rest_words(tool: &Script, arguments: &Arguments) -> Result<Vec<OsString>, LaunchError> {
    let Some(param) = &tool.header.rest else { return Ok(Vec::new()) };
    let given = arguments.values().get(param).and_then(Value::as_array).into_iter().flatten();
    let words: Vec<&str> = given.filter_map(Value::as_str).collect();
    if words.iter().any(|word| word.len() >= MAX_VARIABLE_BYTES || word.contains('\0')) {
        return Err(LaunchError::WordsDoNotFit { tool: tool.name.clone(), param: param.clone() });
    }
    Ok(words.into_iter().map(OsString::from).collect())
}

fn argv(tool: &Script, environment: &Environment) -> Result<Vec<OsString>, LaunchError> {
    let header = &tool.header;
    // Inside a sandbox, a failed start could no longer be explained.
    let missing_interpreter = || header.is_confined().then(|| interpreter_problem(header, tool.root(), environment))?;
    if let Some(problem) = saving_problem(header).or_else(missing_interpreter) {
        return Err(unrunnable(tool, problem));
    }
    let mut argv = match &header.shebang {
        None => vec!["/bin/sh".into()],
        Some(shebang) if header.encoding == Encoding::default() && (!shebang.uses_env() || shebang.has_variables()) => {
            Vec::new()
        }
        Some(shebang) => interpreter_argv(tool, shebang, environment)?,
    };
    if header.encoding.bom && header.is_shell() {
        argv.extend(["-c".into(), text_without_bom(tool)?]);
    }
    argv.push(tool.path.clone().into());
    Ok(argv)
}

/// A shell would run a first line that starts with a byte order mark as a command, so it is given the rest as text.
fn text_without_bom(tool: &Script) -> Result<OsString, LaunchError> {
    let content = read(tool)?;
    // Given as text, a script no longer has a source file to ask for.
    if mentions(&content, "BASH_SOURCE") || content.len() >= MAX_VARIABLE_BYTES {
        let message = "a shell cannot run this script while it starts with a byte order mark (BOM)";
        return Err(unrunnable(tool, Problem::error(message, RUN_FIX)));
    }
    Ok(OsStr::from_bytes(text::without_bom(&content)).to_owned())
}

/// The `#!` line as a command. Doing the work of a plain `env` ourselves saves starting a program on every call.
fn interpreter_argv(tool: &Script, shebang: &Shebang, environment: &Environment) -> Result<Vec<OsString>, LaunchError> {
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
    if !is_left_to_env(shebang) {
        let found = find_interpreter(shebang, tool.root(), environment).map_err(|problem| unrunnable(tool, problem))?;
        if let Some(program) = argv.first_mut().filter(|program| *program == shebang.interpreter()) {
            *program = found.into();
        }
    }
    Ok(argv)
}

/// Whether only `env` can find the interpreter, because the line expands variables or sets PATH.
fn is_left_to_env(shebang: &Shebang) -> bool {
    shebang.has_variables() || shebang.words().iter().any(|word| word.starts_with("PATH="))
}

fn find_interpreter(shebang: &Shebang, root: &Path, environment: &Environment) -> Result<PathBuf, Problem> {
    let interpreter = shebang.interpreter();
    environment.find_program(interpreter, root).ok_or_else(|| {
        let fix = if interpreter.contains('/') {
            format!("install it there, or write `#!/usr/bin/env {}`", shebang.program())
        } else {
            format!(
                "install it, or start the agent with a PATH that has it (PATH is {})",
                environment.search_path().display()
            )
        };
        Problem::error(format!("the interpreter `{interpreter}` was not found"), fix)
    })
}

fn unrunnable(tool: &Script, problem: Problem) -> LaunchError {
    LaunchError::Unrunnable(Box::new(Diagnostic::new(&tool.path, problem)))
}

fn read(tool: &Script) -> Result<Vec<u8>, LaunchError> {
    tool.content().map_err(|cause| LaunchError::Start { path: tool.path.clone(), cause })
}
