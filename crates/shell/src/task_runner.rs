//! The programs that run named tasks from a file, and the files that each of them reads.

use std::fs;
use std::path::Path;

use crate::names::Names;

/// A program that runs tasks. Node's package managers, which also do, are in [`packages`](crate::packages).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TaskRunner {
    /// `make` or `gmake`.
    Make,
    /// `just`.
    Just,
    /// `task`.
    Task,
    /// `mise`.
    Mise,
    /// Poe the Poet's `poe`.
    Poe,
    /// `pdm run`.
    Pdm,
    /// `deno task`.
    Deno,
    /// `composer run-script`.
    Composer,
}

impl TaskRunner {
    /// The task runner that a program is, if it is one.
    pub fn named(program: &str) -> Option<Self> {
        match program {
            "make" | "gmake" => Some(Self::Make),
            "just" => Some(Self::Just),
            "task" => Some(Self::Task),
            "mise" => Some(Self::Mise),
            "poe" => Some(Self::Poe),
            "pdm" => Some(Self::Pdm),
            "deno" => Some(Self::Deno),
            "composer" => Some(Self::Composer),
            _ => None,
        }
    }

    /// The name that it is usually started by.
    pub fn program(self) -> &'static str {
        match self {
            Self::Make => "make",
            Self::Just => "just",
            Self::Task => "task",
            Self::Mise => "mise",
            Self::Poe => "poe",
            Self::Pdm => "pdm",
            Self::Deno => "deno",
            Self::Composer => "composer",
        }
    }

    /// The task files that `folder` has, as paths relative to it, with the one that takes precedence first.
    ///
    /// mise's `.local` files are left out, because they belong to one person and not to the project.
    pub fn files_in(self, folder: &Path) -> Vec<String> {
        let known = Names(match self {
            Self::Make => "GNUmakefile makefile Makefile",
            Self::Just => "justfile .justfile",
            Self::Task => {
                "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml Taskfile.dist.yml taskfile.dist.yml \
                 Taskfile.dist.yaml taskfile.dist.yaml"
            }
            Self::Mise => {
                ".mise.toml mise.toml mise/config.toml .mise/config.toml .config/mise.toml .config/mise/config.toml"
            }
            Self::Poe => "pyproject.toml poe_tasks.toml poe_tasks.yaml poe_tasks.json",
            Self::Pdm => "pyproject.toml",
            Self::Deno => "deno.json deno.jsonc",
            Self::Composer => "composer.json",
        });
        let mut files: Vec<String> = if self == Self::Mise {
            let parts = listing(&folder.join(MISE_PARTS)).into_iter();
            let parts = parts.filter(|name| !name.starts_with('.') && name.rsplit('.').next() == Some("toml"));
            known.iter().map(str::to_owned).chain(parts.map(|name| format!("{MISE_PARTS}/{name}"))).collect()
        } else {
            // Going by the listing gives the real name on a file system that ignores case. just ignores case itself.
            let present = listing(folder);
            let is_same = |name: &str, known| name == known || self == Self::Just && name.eq_ignore_ascii_case(known);
            known.iter().filter_map(|known| present.iter().find(|name| is_same(name, known)).cloned()).collect()
        };
        files.retain(|file| folder.join(file).is_file());
        files
    }

    /// The folders in which each executable file is a task.
    pub fn script_folders(self) -> Names {
        Names(if self == Self::Mise { "mise-tasks .mise-tasks .mise/tasks .config/mise/tasks mise/tasks" } else { "" })
    }

    /// Whether `folder` has a task file or a folder of task scripts.
    pub fn has_tasks_in(self, folder: &Path) -> bool {
        !self.files_in(folder).is_empty() || self.script_folders().iter().any(|name| folder.join(name).is_dir())
    }

    /// Whether it tries the folders above when the working directory has no task file.
    pub fn searches_upwards(self) -> bool {
        !matches!(self, Self::Make | Self::Composer)
    }

    /// The options that make it read another file than the one it would find.
    pub fn file_options(self) -> Names {
        Names(match self {
            Self::Make => "-f --file --makefile",
            Self::Just => "-f -g --justfile --global-justfile",
            Self::Task => "-t -g --taskfile --global",
            Self::Deno => "-c --config",
            Self::Mise | Self::Poe | Self::Pdm | Self::Composer => "",
        })
    }
}

/// mise reads every TOML file in this folder.
const MISE_PARTS: &str = ".config/mise/conf.d";

/// The sorted names of what a folder holds.
fn listing(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}
