//! A real git repository and a home folder, both thrown away after the test.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{McpClient, Outcome, Terminal, eventually};

/// A scratch repository. Commands see none of the developer's variables but PATH, on which toolbang comes first.
#[derive(Debug)]
pub struct Repo {
    /// The top of the work tree. It has a space in its name.
    pub root: PathBuf,
    /// Where commands start; at first, the top.
    pub cwd: PathBuf,
    /// The home folder, beside the repository.
    pub home: PathBuf,
    binary: PathBuf,
    variables: Vec<(OsString, OsString)>,
    _scratch: TempDir,
}

impl Repo {
    /// An empty repository. Use [`repo!`](crate::repo!).
    pub fn new(binary: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let base = scratch.path().canonicalize().unwrap();
        let (root, home, binary) = (base.join("my repo"), base.join("home"), PathBuf::from(binary));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&home).unwrap();
        let inherited = std::env::var_os("PATH").unwrap();
        let folders = [binary.parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        let path = std::env::join_paths(folders).unwrap();
        let mut repo =
            Self { cwd: root.clone(), root, home: home.clone(), binary, variables: Vec::new(), _scratch: scratch };
        repo.set("PATH", path).set("HOME", &home).set("LANG", "C.UTF-8").set("GIT_CONFIG_NOSYSTEM", "1");
        for (variable, folder) in [("CONFIG", ".config"), ("DATA", ".local/share"), ("CACHE", ".cache")] {
            repo.set(&format!("XDG_{variable}_HOME"), home.join(folder));
        }
        fs::write(home.join(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n").unwrap();
        repo.git(&["init", "--quiet", "--initial-branch=main", "--template="]);
        repo
    }

    /// Sets a variable for later commands.
    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    /// Writes a file, given from the top or absolutely.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes an executable file.
    pub fn write_executable(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write(path, content);
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Writes an executable file into `.agents/tools/`.
    pub fn script(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.write_executable(Path::new(".agents/tools").join(name), content)
    }

    /// Writes a bash tool with a description, more header lines and a body.
    pub fn tool(&self, name: &str, tags: &[&str], body: &str) -> PathBuf {
        let header = tags.iter().fold(String::new(), |header, tag| header + "# " + tag + "\n");
        self.script(name, format!("#!/usr/bin/env bash\n# @description The {name} tool.\n{header}\n{body}\n"))
    }

    /// Writes the user's settings.
    pub fn user_settings(&self, toml: &str) -> PathBuf {
        self.write(self.home.join(".config/toolbang/toolbang.toml"), toml)
    }

    /// Reads a file.
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Whether a file exists.
    pub fn has(&self, path: impl AsRef<Path>) -> bool {
        self.root.join(path).exists()
    }

    /// Waits for a script to write a process id into a file.
    #[track_caller]
    pub fn pid_in(&self, path: &str) -> u32 {
        eventually("a process id is written", || fs::read_to_string(self.root.join(path)).ok()?.trim().parse().ok())
    }

    /// Any program, set up to run here.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(self.variables.clone());
        command
    }

    /// Toolbang, set up to run here.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&self.binary);
        command.args(arguments);
        command
    }

    /// Runs toolbang with no input.
    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with(arguments, "")
    }

    /// Runs toolbang with `input` on stdin.
    pub fn run_with(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        Outcome::of(&mut self.command(arguments), input)
    }

    /// Runs a bash command line.
    pub fn shell(&self, line: &str) -> Outcome {
        Outcome::of(self.program("bash").args(["-c", line]), "")
    }

    /// Runs git, which must succeed.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Outcome::of(self.program("git").args(arguments), "").success()
    }

    /// Starts `toolbang serve` and initialises it.
    pub fn serve(&self) -> McpClient {
        let mut client = McpClient::start(&mut self.command(&["serve"]));
        client.initialize();
        client
    }

    /// Starts toolbang at a terminal.
    pub fn terminal(&self, arguments: &[&str]) -> Terminal {
        Terminal::start(self.command(arguments))
    }
}
