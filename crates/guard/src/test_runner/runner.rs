//! The test runners of Node packages, and what shows that a package uses one.

use std::path::Path;

use toolbang_shell::packages::{Manager, PackageJson};
use toolbang_shell::{Invocation, Names, possible_commands};

/// A program that runs a Node package's tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TestRunner {
    Vitest,
    Jest,
    Mocha,
    Ava,
    Bun,
    Node,
}

use TestRunner::{Ava, Bun, Jest, Mocha, Node, Vitest};

impl TestRunner {
    const ALL: [Self; 6] = [Vitest, Jest, Mocha, Ava, Bun, Node];

    /// The runner that a command starts, if any.
    pub(super) fn started_by(invocation: &Invocation) -> Option<Self> {
        match invocation.program() {
            "bun" => (invocation.label() == "bun test").then_some(Bun),
            "node" | "tsx" => invocation.args.iter().any(|word| word.text == "--test").then_some(Node),
            program => Self::ALL.into_iter().find(|runner| runner.name() == program),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Vitest => "vitest",
            Jest => "jest",
            Mocha => "mocha",
            Ava => "ava",
            Bun => "bun test",
            Node => "node --test",
        }
    }

    /// The command that runs the tests once, in a project of `manager`.
    pub(super) fn command(self, manager: Option<Manager>) -> String {
        let launcher = match (self, manager) {
            (Bun | Node, _) => "",
            (_, Some(Manager::Pnpm)) => "pnpm exec ",
            (_, Some(Manager::Yarn)) => "yarn ",
            (_, Some(Manager::Bun)) => "bunx ",
            _ => "npx ",
        };
        format!("{launcher}{}{}", self.name(), if self == Vitest { " run" } else { "" })
    }

    /// The options that choose tests by a regular expression on their names, with the one to write first.
    pub(super) fn name_filters(self) -> Names {
        Names(match self {
            Vitest | Jest => "-t --testNamePattern",
            Mocha => "-g --grep",
            Ava => "",
            Bun => "-t",
            Node => "--test-name-pattern",
        })
    }

    /// The options without a value that mean the same to every runner that has them.
    pub(super) fn flags(self) -> Names {
        Names(match self {
            Vitest | Jest => "--coverage -u --passWithNoTests --silent",
            Bun => "--coverage -u",
            Mocha | Ava | Node => "",
        })
    }

    /// Whether the package in `folder` shows any sign of using it.
    pub(super) fn is_used(self, folder: &Path, manifest: &PackageJson) -> bool {
        let (packages, configuration) = match self {
            Vitest => ("vitest vite-plus", "vitest.config vitest.workspace"),
            Jest => {
                ("jest jest-cli jest-expo ts-jest react-scripts @craco/craco @vue/cli-plugin-unit-jest", "jest.config")
            }
            Mocha => ("mocha ts-mocha", ".mocharc"),
            Ava => ("ava", "ava.config"),
            Bun | Node => ("", ""),
        };
        let endings = Names("js ts mjs mts cjs cts json yml yaml");
        let mut files =
            Names(configuration).iter().flat_map(|stem| endings.iter().map(move |it| format!("{stem}.{it}")));
        // Bun and Node come with their runners, so only the script called `test` is a sign of those.
        let mut scripts = manifest.scripts().filter(|(name, _)| *name == "test" || !matches!(self, Bun | Node));
        Names(packages).iter().any(|package| manifest.depends_on(package))
            || !manifest[self.name()].is_null()
            || scripts.any(|(name, body)| name == self.name() || self.is_run_by(body))
            || files.any(|file| folder.join(file).is_file())
    }

    /// The runner of the package in `folder`. Of several, the one that its `test` script starts.
    pub(super) fn of(folder: &Path, manifest: &PackageJson) -> Option<Self> {
        let test = manifest["scripts"]["test"].as_str().unwrap_or_default();
        let by_script = Self::ALL.into_iter().find(|runner| runner.is_run_by(test));
        by_script.or_else(|| Self::ALL.into_iter().find(|runner| runner.is_used(folder, manifest)))
    }

    fn is_run_by(self, script: &str) -> bool {
        let word = self.name().rsplit(' ').next().unwrap_or_default();
        let is_named = |path: &str| Path::new(path).file_stem().is_some_and(|stem| stem == self.name());
        script.contains(word)
            && possible_commands(script, |_| true)
                .iter()
                .any(|command| Self::started_by(command) == Some(self) || is_named(&command.path.text))
    }
}
