//! The text of a new tool, in each language.

use super::command::Command;
use super::project::{Project, Runtime};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Language {
    Bash,
    Python,
    Node,
    Typescript,
}

/// Node and tsx tell TypeScript by a file's extension, which a tool does not have. This loads the first file as
/// TypeScript all the same. It has no spaces or quotes, because systems differ in how they split a `#!` line.
/// Linux reads only 255 bytes of the line.
const LOAD_TYPESCRIPT: &str = "f=url.pathToFileURL(process.argv[1]);\
    h=require(`module`).registerHooks({load:()=>(h.deregister(),\
    {format:`module-typescript`,source:fs.readFileSync(f),shortCircuit:true})});import(f)";

/// A first tool to edit. It runs where the project's own packages and programs are found.
pub(super) fn greeter(language: Language, project: &Project<'_>) -> String {
    let tags = [
        "@description Greets someone. Say here what the tool does and when to use it.".to_owned(),
        "@param name string=world Who to greet".to_owned(),
    ];
    let node_folders = project.node_folders();
    // Bun gives a child process the PATH that it was started with, so there the `#!` line has to set it.
    let is_bun = language == Language::Typescript && project.runtime() == Runtime::Bun;
    let path = extend_path(language, if is_bun { &[] } else { &node_folders });
    let launcher = project.python_launcher();
    let body = match language {
        Language::Bash if launcher.is_empty() => {
            format!("set -euo pipefail\n{path}\necho \"Hello, $OCTOMIND_PARAM_NAME!\"\n")
        }
        Language::Bash => format!(
            "set -euo pipefail\nPATH=$({} printenv PATH)\n{path}\necho \"Hello, $OCTOMIND_PARAM_NAME!\"\n",
            launcher.join(" ")
        ),
        Language::Python => format!(
            "import json\nimport os\nimport sys\n\n# Tools run at the top of the project, whose modules can be imported below this line.\n\
             sys.path.insert(0, os.getcwd())\n{path}\narguments = json.load(sys.stdin)\nprint(f\"Hello, {{arguments['name']}}!\")\n"
        ),
        Language::Node => format!(
            "{path}const {{ name }} = JSON.parse(process.getBuiltinModule(\"fs\").readFileSync(0, \"utf8\"));\n\
             console.log(`Hello, ${{name}}!`);\n"
        ),
        Language::Typescript => format!(
            "import {{ readFileSync }} from \"node:fs\";\nimport process from \"node:process\";\n\n{path}\
             const {{ name }}: {{ name: string }} = JSON.parse(readFileSync(0, \"utf8\"));\nconsole.log(`Hello, ${{name}}!`);\n"
        ),
    };
    let setting = format!("PATH={}${{PATH}}", below("${PWD}", &node_folders));
    let before: &[&str] = match language {
        Language::Bash => &[],
        Language::Python => &launcher,
        _ if node_folders.is_empty() => &launcher,
        _ if is_bun => &[&setting],
        _ => &[],
    };
    script(language, project, before, &tags, &body)
}

/// A tool that runs a command, with a call's words behind it and nothing on its standard input.
pub(super) fn wrapper(language: Language, project: &Project<'_>, command: &Command) -> String {
    let node_folders = if command.may_need_node_programs { project.node_folders() } else { Vec::new() };
    let path = extend_path(language, &node_folders);
    let words = match language {
        _ if !command.takes_words => "",
        Language::Bash => r#" "$@""#,
        Language::Python => ", *sys.argv[1:]",
        Language::Node | Language::Typescript => ", ...process.argv.slice(2)",
    };
    let list = command.argv.iter().map(|word| literal(word)).collect::<Vec<_>>().join(", ");
    let spawn = format!(
        "{path}const [program, ...args] = [{list}{words}];\n\
         const {{ status, error }} = spawnSync(program, args, {{ env: process.env, stdio: [\"ignore\", \"inherit\", \"inherit\"] }});\n\
         if (error) console.error(error.message);\nprocess.exit(status ?? 1);\n"
    );
    let body = match language {
        Language::Bash => {
            let line = command.line();
            let exemption = if line.contains(['$', '`']) { "# shellcheck disable=SC2016\n" } else { "" };
            format!("{path}{exemption}exec {line}{words} </dev/null\n")
        }
        Language::Python => format!(
            "{}import subprocess\nimport sys\n\n{path}sys.exit(subprocess.call([{list}{words}], stdin=subprocess.DEVNULL))\n",
            if path.is_empty() { "" } else { "import os\n" }
        ),
        Language::Node => format!("const {{ spawnSync }} = process.getBuiltinModule(\"child_process\");\n\n{spawn}"),
        Language::Typescript => {
            format!(
                "import {{ spawnSync }} from \"node:child_process\";\nimport process from \"node:process\";\n\n{spawn}"
            )
        }
    };
    script(language, project, &[], &command.tags, &body)
}

/// The line that puts these folders first on the PATH, or nothing if there are none.
fn extend_path(language: Language, folders: &[String]) -> String {
    match language {
        _ if folders.is_empty() => String::new(),
        Language::Bash => format!("PATH=\"{}$PATH\"\n", below("$PWD", folders)),
        Language::Python => {
            format!("os.environ[\"PATH\"] = f\"{}{{os.environ['PATH']}}\"\n", below("{os.getcwd()}", folders))
        }
        Language::Node | Language::Typescript => {
            format!("process.env.PATH = `{}${{process.env.PATH}}`;\n", below("${process.cwd()}", folders))
        }
    }
}

/// The start of a PATH: each of the folders below `cwd`, with a colon after it.
fn below(cwd: &str, folders: &[String]) -> String {
    folders.iter().fold(String::new(), |list, folder| list + cwd + "/" + folder + ":")
}

/// A JSON string is also one in Python and in JavaScript.
fn literal(word: &str) -> String {
    serde_json::Value::from(word).to_string()
}

/// `launcher` is what goes before the interpreter in the `#!` line.
fn script(language: Language, project: &Project<'_>, launcher: &[&str], tags: &[String], body: &str) -> String {
    let interpreter: &[&str] = match (language, project.runtime()) {
        (Language::Bash, _) => &["bash"],
        (Language::Python, _) if launcher.is_empty() => &["python3"],
        (Language::Python, _) => &["python"],
        (Language::Node, _) => &["node"],
        (Language::Typescript, Runtime::Node) => &["node", "-e", LOAD_TYPESCRIPT, "--"],
        (Language::Typescript, Runtime::Tsx) => &["node", "--import=tsx", "-e", LOAD_TYPESCRIPT, "--"],
        (Language::Typescript, Runtime::Bun) => &["bun"],
        (Language::Typescript, Runtime::Deno) => &["deno", "run", "--quiet", "--allow-all", "--ext=ts"],
    };
    let words = [launcher, interpreter].concat();
    let split = if words.len() > 1 { "-S " } else { "" };
    let comment = if matches!(language, Language::Bash | Language::Python) { "#" } else { "//" };
    let header = tags.iter().fold(String::new(), |header, tag| header + comment + " " + tag + "\n");
    format!("#!/usr/bin/env {split}{}\n{header}\n{body}", words.join(" "))
}
