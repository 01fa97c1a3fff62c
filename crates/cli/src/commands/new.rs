//! `toolbang new`.

use std::io;
use std::process::ExitCode;

use anyhow::{Context, bail};
use toolbang_guard::Pattern;
use toolbang_shell::{is_plain, quote, ships};
use toolbang_toolbox::name_problem;
use toolbang_tools::{Workspace, atomic, is_shell};

use crate::terminal::{self, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tool's name, which is its file's
    name: String,
    /// The script's language
    #[arg(long, value_enum, default_value_t = Language::Bash)]
    lang: Language,
    /// A command to wrap. Its words stay text; for shell syntax, quote the whole line
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Bash,
    Python,
    Node,
}

pub(crate) fn run(args: &Args, workspace: &Workspace) -> anyhow::Result<ExitCode> {
    let Args { name, lang, command } = args;
    if let Some(problem) = name_problem(name) {
        bail!("cannot make `{name}`: {}; {}", problem.message, problem.fix);
    }
    let script = if command.is_empty() { greeter(*lang) } else { wrapper(*lang, name, &words(command, workspace)) };
    let path = workspace.project_root().join(".agents/tools").join(name);
    let shown = workspace.relative(&path);
    match atomic::create_executable(&path, script.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{} exists already; edit it, or choose another name", shown.display())
        }
        written => written.with_context(|| format!("cannot write {}", shown.display()))?,
    }
    let shown = shown.to_string_lossy();
    terminal::print(format_args!(
        "Wrote {}. Describe it in its header, and try it with `toolbang call {name}`.\n",
        printable(&shown)
    ))?;
    Ok(ExitCode::SUCCESS)
}

/// A whole command line in one word, as in `-- 'pnpm test | tail'`, is for a shell.
fn words(command: &[String], workspace: &Workspace) -> Vec<String> {
    match command {
        [line]
            if line.contains(char::is_whitespace)
                && workspace.environment.find_program(line, workspace.project_root()).is_none() =>
        {
            if line.split(' ').all(|word| word.is_empty() || is_plain(word)) {
                line.split_whitespace().map(str::to_owned).collect()
            } else {
                vec!["bash".into(), "-c".into(), line.clone()]
            }
        }
        _ => command.to_vec(),
    }
}

fn greeter(language: Language) -> String {
    let tags = [
        "@description Greets someone. Say here what the tool does and when to use it.".to_owned(),
        "@param name string=world Who to greet".to_owned(),
    ];
    let body = match language {
        Language::Bash => "set -euo pipefail\n\necho \"Hello, $OCTOMIND_PARAM_NAME!\"\n",
        Language::Python => {
            "import json\nimport sys\n\narguments = json.load(sys.stdin)\nprint(f\"Hello, {arguments['name']}!\")\n"
        }
        Language::Node => {
            "const { name } = JSON.parse(process.getBuiltinModule(\"fs\").readFileSync(0, \"utf8\"));\nconsole.log(`Hello, ${name}!`);\n"
        }
    };
    script(language, &tags, body)
}

fn wrapper(language: Language, name: &str, words: &[String]) -> String {
    // `exec` cannot run a command such as `CI=1 pnpm test`, so `env` does.
    let is_assignment =
        |word: &String| word.split_once('=').is_some_and(|(name, _)| toolbang_tools::variables::is_name(name));
    let assignments = words.iter().take_while(|word| is_assignment(word)).count();
    let argv: Vec<&str> =
        (assignments > 0).then_some("env").into_iter().chain(words.iter().map(String::as_str)).collect();
    let line = argv.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    // A header line ends at any kind of line break.
    let shown = printable(&line).split_whitespace().collect::<Vec<_>>().join(" ");
    let mut tags = vec![format!("@description Runs `{shown}`.")];
    tags.extend(replaced(&words[assignments..]).map(|pattern| format!("@replaces {pattern}")));
    if ships(name, &line) {
        tags.push("@destructive".to_owned());
    }
    let list = argv.iter().map(|word| serde_json::Value::from(*word).to_string()).collect::<Vec<_>>().join(", ");
    let body = match language {
        Language::Bash => format!("set -euo pipefail\n\nexec {line} </dev/null\n"),
        Language::Python => {
            format!("import subprocess\nimport sys\n\nsys.exit(subprocess.call([{list}], stdin=subprocess.DEVNULL))\n")
        }
        Language::Node => format!(
            "const {{ spawnSync }} = process.getBuiltinModule(\"child_process\");\n\nconst [program, ...args] = [{list}];\n\
             const {{ status, error }} = spawnSync(program, args, {{ stdio: [\"ignore\", \"inherit\", \"inherit\"] }});\n\
             if (error) console.error(error.message);\nprocess.exit(status ?? 1);\n"
        ),
    };
    script(language, &tags, &body)
}

/// The `@replaces` pattern for a command, if it is plain and would not also catch that program's other uses.
fn replaced(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first().filter(|_| words.iter().all(|word| is_plain(word)))?;
    let program = program.rsplit('/').next()?;
    let pattern = [program].into_iter().chain(arguments.iter().map(String::as_str)).collect::<Vec<_>>().join(" ");
    (!is_shell(program) && program != "env" && Pattern::parse(&pattern).is_ok()).then_some(pattern)
}

fn script(language: Language, tags: &[String], body: &str) -> String {
    let (interpreter, comment) = match language {
        Language::Bash => ("bash", "#"),
        Language::Python => ("python3", "#"),
        Language::Node => ("node", "//"),
    };
    let header = tags.iter().fold(String::new(), |header, tag| header + comment + " " + tag + "\n");
    format!("#!/usr/bin/env {interpreter}\n{header}\n{body}")
}
