//! A real git repository to use as a tap.

use toolbang_testkit::{Repo, repo};

pub(crate) const LOCK: &str = ".agents/toolbang.lock";

pub(crate) struct TapSource {
    pub(crate) repo: Repo,
}

impl TapSource {
    /// A tap whose `hello` prints `one`, and which also has `bye`.
    pub(crate) fn new() -> Self {
        let source = Self { repo: repo!() };
        source.repo.tool("bye", &[], "echo bye");
        source.release("one");
        source
    }

    pub(crate) fn url(&self) -> String {
        format!("file://{}", self.repo.root.display())
    }

    /// Commits a `hello` that prints `word`, and returns the commit.
    pub(crate) fn release(&self, word: &str) -> String {
        self.repo.tool("hello", &["@readonly"], &format!("echo {word}"));
        self.commit()
    }

    pub(crate) fn commit(&self) -> String {
        self.repo.git(&["add", "--all"]);
        self.repo.git(&["commit", "--quiet", "--message", "Change"]);
        self.repo.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    /// A repository of another user that has added this tap as `team`.
    pub(crate) fn user(&self, options: &[&str]) -> Repo {
        let repo = repo!();
        repo.run(&[&["tap", "add", &self.url(), "--name", "team"], options].concat()).success();
        repo
    }
}

/// A fresh clone of `repo` by a user who has fetched nothing.
pub(crate) fn teammate_of(repo: &Repo) -> Repo {
    repo.git(&["add", "--all"]);
    repo.git(&["commit", "--quiet", "--allow-empty", "--message", "Use a tap"]);
    let teammate = repo!();
    teammate.git(&["pull", "--quiet", repo.root.to_str().unwrap(), "main"]);
    teammate
}

/// Puts a `git` first on PATH that runs `before` and then the real one.
pub(crate) fn wrap_git(repo: &mut Repo, before: &str) {
    let path = repo.shell("printf %s \"$PATH\"").success();
    let real = repo.shell("command -v git").success();
    let wrapper = repo
        .write_executable(repo.home.join("bin/git"), format!("#!/bin/sh\n{before}\nexec '{}' \"$@\"\n", real.trim()));
    repo.set("PATH", format!("{}:{path}", wrapper.parent().unwrap().display()));
}

pub(crate) fn hello(repo: &Repo) -> String {
    repo.run(&["call", "hello"]).success().trim().to_owned()
}
