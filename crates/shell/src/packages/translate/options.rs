//! The options that mean the same to several package managers.

use crate::names::Names;
use crate::packages::Manager;
use crate::packages::install::{Action, InstallOption};

use Action::{Add, FrozenSync, Lock, Remove, Sync, Update};

/// Options that change nothing about what is installed, or that ask for what the other managers do anyway.
const HARMLESS: Names = Names(
    "-S --save --frozen-lockfile --immutable --no-frozen-lockfile --no-immutable -q --quiet -s --silent -v --verbose \
     --loglevel --reporter -y --yes --no-audit --no-fund --no-progress --progress --no-color --no-ansi -n \
     --no-interaction --non-interactive --no-cache --no-cache-dir --disable-pip-version-check --prefer-offline \
     --legacy-peer-deps",
);

/// The actions for which an option has one meaning, and each manager's spellings of it, with the one to write first.
///
/// `--name=` takes any value, and `--name=text` only that one.
type Row<const N: usize> = (&'static [Action], [&'static str; N]);

/// The columns are npm, pnpm, Yarn 1, later Yarns and Bun.
const NODE: &[Row<5>] = &[
    (&[Add], ["-D --save-dev --dev", "-D --save-dev", "-D --dev", "-D --dev", "-D -d --dev --development"]),
    (&[Add], ["-O --save-optional", "-O --save-optional", "-O --optional", "-O --optional", "--optional"]),
    (&[Add], ["--save-peer", "--save-peer", "--peer -P", "--peer -P", "--peer"]),
    (&[Add], ["-E --save-exact", "-E --save-exact", "-E --exact", "-E --exact", "-E --exact"]),
    (&[Add], ["--save-prod -P", "--save-prod -P", "", "", ""]),
    (&[Add, Sync], ["--no-save", "", "", "", "--no-save"]),
    (&[Add, Sync], ["--package-lock-only", "--lockfile-only", "", "--mode=update-lockfile", "--lockfile-only"]),
    (
        &[Add, Sync, FrozenSync],
        ["--ignore-scripts", "--ignore-scripts", "--ignore-scripts", "--mode=skip-build", "--ignore-scripts"],
    ),
    (&[Add, Sync, FrozenSync], ["--registry=", "--registry=", "", "", "--registry="]),
    (
        &[Sync, FrozenSync],
        [
            "--omit=dev --production --only=prod --only=production",
            "--prod -P --production",
            "--production --prod",
            "",
            "--omit=dev --production -p",
        ],
    ),
];

/// The columns are uv and Poetry.
const PYTHON: &[Row<2>] = &[
    (&[Add, Remove], ["--dev --group=dev", "--group=dev -G=dev -D --dev"]),
    (&[Add, Remove], ["--group=", "--group= -G="]),
    (&[Add], ["--optional=", "--optional="]),
    (&[Add], ["--editable", "--editable -e"]),
    (&[Add, Remove], ["--no-sync", "--lock"]),
    (&[Sync], ["--extra=", "--extras= -E="]),
    (&[Sync], ["--all-extras", "--all-extras"]),
    (&[Sync], ["--all-groups", "--all-groups"]),
    (&[Sync], ["--group=", "--with="]),
    (&[Sync], ["--no-default-groups", "--only=main"]),
    (&[Sync], ["--only-group=", "--only="]),
    (&[Sync], ["--no-dev", "--without=dev --no-dev"]),
    (&[Sync], ["--no-group=", "--without="]),
    (&[Sync], ["--no-install-project", "--no-root"]),
    (&[Add, Remove, Sync, Update, Lock], ["--directory=", "--directory= -C="]),
];

/// A manager as far as its options go. Yarn 2 changed most of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NodeDialect {
    Npm,
    Pnpm,
    Yarn1,
    Yarn2,
    Bun,
}

pub(super) fn is_harmless(option: &InstallOption) -> bool {
    HARMLESS.has(&option.name) && option.value.as_ref().is_none_or(|value| value.text != "false")
}

/// The option as `right` spells it, if it has one for this action.
pub(super) fn for_node(option: &InstallOption, action: Action, used: Manager, right: NodeDialect) -> Option<String> {
    let typed_in: &[NodeDialect] = match used {
        Manager::Npm => &[NodeDialect::Npm],
        Manager::Pnpm => &[NodeDialect::Pnpm],
        Manager::Yarn => &[NodeDialect::Yarn1, NodeDialect::Yarn2],
        _ => &[NodeDialect::Bun],
    };
    typed_in.iter().find_map(|&used| look_up(NODE, option, action, used as usize, right as usize))
}

/// The option of uv or Poetry as the other of the two spells it.
pub(super) fn for_python(option: &InstallOption, action: Action, right: Manager) -> Option<String> {
    // Poetry takes several groups or extras in one word, and uv does not.
    let is_list = option.value.as_ref().is_some_and(|value| value.text.contains([',', ' ']));
    let right = usize::from(right == Manager::Poetry);
    look_up(PYTHON, option, action, 1 - right, right).filter(|_| !is_list)
}

fn look_up<const N: usize>(
    rows: &[Row<N>],
    option: &InstallOption,
    action: Action,
    used: usize,
    right: usize,
) -> Option<String> {
    let is_option = |spelling: &str| match (spelling.split_once('='), &option.value) {
        (Some((name, only)), Some(value)) => name == option.name && (only.is_empty() || only == value.text),
        (None, None) => spelling == option.name,
        _ => false,
    };
    let (_, spellings) = rows
        .iter()
        .find(|(actions, spellings)| actions.contains(&action) && Names(spellings[used]).iter().any(is_option))?;
    let spelling = Names(spellings[right]).iter().next()?;
    match spelling.split_once('=') {
        Some((name, "")) => Some(format!("{name} {}", option.typed_value()?)),
        _ => Some(spelling.to_owned()),
    }
}
