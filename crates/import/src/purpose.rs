//! What a task is for, as its name and the programs that it runs show.

mod programs;

use toolbang_shell::{Names, is_shipping_word, name_ships, name_words};

pub(crate) use self::programs::Step;
use crate::task::Task;

/// A kind of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Test,
    Lint,
    TypeCheck,
    Format,
    Build,
    Dev,
    /// Any other, in the words that describe it.
    Other(&'static str),
}

/// The words that name a role.
const NAMES: &[(&str, Role)] = &[
    ("test tests spec specs", Role::Test),
    ("lint linter", Role::Lint),
    ("typecheck typechecks typing", Role::TypeCheck),
    ("format fmt", Role::Format),
    ("build compile", Role::Build),
    ("dev develop", Role::Dev),
    ("bench benchmark benchmarks", Role::Other("run the benchmarks")),
    ("clean", Role::Other("delete build output")),
    ("cov cover coverage", Role::Other("measure test coverage")),
    ("deploy", Role::Other("deploy")),
    ("e2e", Role::Other("run the end-to-end tests")),
    ("preview", Role::Other("serve a preview of the build")),
    ("publish", Role::Other("publish")),
    ("release", Role::Other("make a release")),
];

/// These say little, so they count only when the programs say nothing.
const VAGUE_NAMES: &[(&str, Role)] = &[
    ("bootstrap setup", Role::Other("set up the project")),
    ("check checks verify", Role::Other("run the project's checks")),
    ("ci", Role::Other("run the checks of CI")),
    ("codegen gen generate", Role::Other("generate code")),
    ("doc docs", Role::Other("build the documentation")),
    ("migrate", Role::Other("run the migrations")),
    ("run start", Role::Other("start the application")),
    ("seed", Role::Other("fill the database with seed data")),
    ("serve server", Role::Other("start the server")),
];

impl Role {
    /// What an agent does all day.
    pub(crate) const EVERYDAY: [Self; 6] =
        [Self::Test, Self::Lint, Self::TypeCheck, Self::Format, Self::Build, Self::Dev];

    /// The everyday role that is the whole of a name.
    pub(crate) fn named_exactly(name: &str) -> Option<Self> {
        let (role, qualifiers) = Self::named(name)?;
        (qualifiers.is_empty() && Self::EVERYDAY.contains(&role)).then_some(role)
    }

    /// The role in a name, and the name's other words.
    pub(crate) fn named(name: &str) -> Option<(Self, Vec<String>)> {
        let mut words = name_words(name);
        let has = |list| words.iter().any(|word| Names(list).has(word));
        if has("type types") && (has("check test lint") || words.len() == 1 && has("types")) {
            words.retain(|word| !Names("type types check test lint").has(word));
            return Some((Self::TypeCheck, words));
        }
        // `install-dev` and `generate-test-data` are neither a server nor tests.
        if words.first().is_some_and(|first| is_verb(first) && !Names("check run").has(first)) {
            return None;
        }
        let roles = words.iter().enumerate().filter_map(|(at, word)| Some((at, role_in(NAMES, word)?)));
        // `release-notes` makes no release.
        let roles = roles.filter(|&(at, _)| !is_shipping_word(&words[at]) || name_ships(name));
        // In `dev:publish` and `e2e:test`, the first word only says for what.
        let (at, role) = roles.min_by_key(|&(at, _)| Names("dev e2e").has(&words[at]))?;
        words.remove(at);
        Some((role, words))
    }
}

fn role_in(table: &[(&'static str, Role)], word: &str) -> Option<Role> {
    table.iter().find(|(names, _)| Names(names).has(word)).map(|&(_, role)| role)
}

/// Whether a name that starts with this word reads as an order, like `update-contributors`.
pub(crate) fn is_verb(word: &str) -> bool {
    const VERBS: Names = Names(
        "add analyze bump check copy create debug delete download dump export extract fetch fix generate import \
         install list open prepare print remove render reset run setup show sync uninstall update upgrade upload \
         validate verify view",
    );
    VERBS.has(word)
}

/// How well a task fills a role, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    /// The role is its name: `test`.
    Named,
    /// It is the usual variant: `test:unit`, `format:check`.
    Usual,
    /// It has another name, and does nothing else: `check`, which runs `tsc --noEmit`.
    ByProgram,
    /// It covers a part: `lint:css`.
    Part,
}

/// What is known of a task's purpose.
#[derive(Debug)]
pub(crate) struct Purpose {
    /// The role in its name.
    pub(crate) role: Option<Role>,
    /// The other words of its name.
    pub(crate) qualifiers: Vec<String>,
    /// The well-known commands that it runs.
    pub(crate) steps: Vec<Step>,
}

impl Purpose {
    pub(crate) fn of(task: &Task) -> Self {
        let name = task.short_name();
        let (role, qualifiers) =
            Role::named(name).map_or_else(|| (None, name_words(name)), |(role, rest)| (Some(role), rest));
        Self { role, qualifiers, steps: programs::steps(&task.shell()) }
    }

    /// The role that a name such as `check` or `start` has when nothing says more.
    pub(crate) fn vague_role(&self) -> Option<Role> {
        if let [only] = &self.qualifiers[..] { role_in(VAGUE_NAMES, only) } else { None }
    }

    pub(crate) fn is_qualified_by(&self, words: &'static str) -> bool {
        self.qualifiers.iter().any(|word| Names(words).has(word))
    }

    pub(crate) fn fit(&self, role: Role) -> Option<Fit> {
        let does_only_that = !self.steps.is_empty() && self.steps.iter().all(|step| step.role == role);
        match (self.role, &self.qualifiers[..]) {
            (Some(own), _) if own != role => None,
            (Some(_), []) => Some(Fit::Named),
            (Some(_), [only]) if Names("all check run server unit").has(only) => Some(Fit::Usual),
            (Some(_), _) if matches!(role, Role::Build | Role::Dev) || self.is_qualified_by("watch ui debug") => None,
            (Some(_), [_]) => Some(Fit::Part),
            (None, [only]) if does_only_that && role != Role::Build && only != "watch" => Some(Fit::ByProgram),
            _ => None,
        }
    }
}
