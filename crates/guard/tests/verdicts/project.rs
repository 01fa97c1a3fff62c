//! A scratch repository to judge command lines in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::TempDir;
use toolbang_guard::{Guard, Verdict};
use toolbang_tools::Workspace;

pub(crate) struct Project {
    home: TempDir,
}

impl Project {
    pub(crate) fn new() -> Self {
        Self { home: TempDir::new().expect("a scratch folder") }.file(".git/HEAD", "")
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join("repo").join(relative)
    }

    pub(crate) fn file(self, relative: &str, text: &str) -> Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().expect("a folder")).expect("a new folder");
        fs::write(&path, text).expect("a new file");
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).expect("an executable file");
        self
    }

    pub(crate) fn tool(self, name: &str, tags: &[&str]) -> Self {
        self.file(
            &format!(".agents/tools/{name}"),
            &format!("#!/bin/sh\n# @description A tool.\n# {}\n", tags.join("\n# ")),
        )
    }

    pub(crate) fn workspace(&self) -> Arc<Workspace> {
        let environment = [("HOME", self.home.path())].into_iter().collect();
        Arc::new(Workspace::discover(&self.path(""), environment).expect("a workspace"))
    }

    pub(crate) fn guard(&self) -> Guard {
        Guard::new(&self.workspace())
    }

    #[track_caller]
    pub(crate) fn passes(&self, lines: &[&str]) {
        self.expect(lines, |verdict| *verdict == Verdict::Pass);
    }

    /// Asserts that each line is denied where the client cannot rewrite.
    #[track_caller]
    pub(crate) fn denies(&self, saying: &str, lines: &[&str]) {
        self.expect(lines, |verdict| matches!(verdict, Verdict::Deny(reason) if reason.contains(saying)));
    }

    /// Asserts that each line is rewritten to the one beside it.
    #[track_caller]
    pub(crate) fn rewrites(&self, cases: &[(&str, &str)]) {
        let guard = self.guard();
        for (typed, expected) in cases {
            match guard.judge(typed).verdict() {
                Verdict::Rewrite(rewrite) => assert_eq!(rewrite.line, *expected),
                other => panic!("{typed}: {other:?}"),
            }
        }
    }

    /// Asserts that each line is denied, also by a client that can rewrite.
    #[track_caller]
    pub(crate) fn never_rewrites(&self, saying: &str, lines: &[&str]) {
        self.denies(saying, lines);
        for line in lines {
            assert_eq!(self.guard().judge(line).rewrite, None, "{line}");
        }
    }

    #[track_caller]
    pub(crate) fn asks(&self, saying: &str, lines: &[&str]) {
        self.expect(lines, |verdict| matches!(verdict, Verdict::Ask(reason) if reason.contains(saying)));
    }

    #[track_caller]
    fn expect(&self, lines: &[&str], is_right: impl Fn(&Verdict) -> bool) {
        let guard = self.guard();
        let verdicts = lines.iter().map(|line| {
            let mut judgement = guard.judge(line);
            judgement.rewrite = None;
            (line, judgement.verdict())
        });
        let wrong: Vec<_> =
            verdicts.filter(|(_, verdict)| !is_right(verdict)).map(|case| format!("{case:?}")).collect();
        assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
    }
}
