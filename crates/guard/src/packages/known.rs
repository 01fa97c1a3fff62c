//! The package names that a repository knows, from its manifests, lock files and installed programs.
//!
//! Lock files run to megabytes, so they are scanned for names, not parsed, and only on demand.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item};
use toolbang_shell::packages::{PackageJson, Registry};
use toolbang_tools::text;

use super::workflows;

/// No real lock file is this large.
const MAX_FILE_BYTES: u64 = 64 << 20;

const PIECE_BYTES: u64 = 64 << 10;
const JSON_LOCKS: [&str; 3] = ["package-lock.json", "npm-shrinkwrap.json", "Pipfile.lock"];

/// What the folders from a command's own up to the repository's top know of one registry.
pub(super) struct Known {
    registry: Registry,
    folders: Vec<PathBuf>,
    declared: OnceCell<Vec<String>>,
    /// One name a line, each between two line breaks: thousands of small strings would cost more than the scan.
    locked: OnceCell<String>,
    /// Where those names start, by their length, so that each unknown name is compared with few of them.
    locked_by_length: OnceCell<BTreeMap<usize, Vec<usize>>>,
    launcher_lines: OnceCell<Vec<String>>,
}

impl Known {
    pub(super) fn new(registry: Registry, folders: Vec<PathBuf>) -> Self {
        Self {
            registry,
            folders,
            declared: OnceCell::new(),
            locked: OnceCell::new(),
            locked_by_length: OnceCell::new(),
            launcher_lines: OnceCell::new(),
        }
    }

    /// `name` is normalized.
    pub(super) fn has(&self, name: &str) -> bool {
        self.is_installed(name)
            || self.declared().iter().any(|declared| declared == name)
            || memchr::memmem::find(self.locked_lines().as_bytes(), format!("\n{name}\n").as_bytes()).is_some()
    }

    /// Whether the repository's own workflows, scripts or task files fetch and run this package or address.
    pub(super) fn is_run_here(&self, written: &str) -> bool {
        let lines = self
            .launcher_lines
            .get_or_init(|| self.folders.iter().flat_map(|folder| workflows::launcher_lines(folder)).collect());
        // `npm create vite` runs `create-vite`.
        let word = written.rsplit("create-").next().unwrap_or(written);
        lines.iter().filter(|line| line.contains(word)).flat_map(|line| workflows::fetches_in(line)).any(|fetch| {
            let spec = &fetch.spec.text;
            fetch.registry == self.registry && self.registry.name_in(spec).unwrap_or(spec) == written
        })
    }

    fn is_installed(&self, name: &str) -> bool {
        let places: &[&str] = match self.registry {
            Registry::Npm => &["node_modules/.bin", "node_modules"],
            Registry::PyPi => &[".venv/bin", "venv/bin"],
            Registry::Crates => &[],
        };
        self.folders.iter().any(|folder| places.iter().any(|place| folder.join(place).join(name).exists()))
    }

    /// The normalized names in manifests.
    pub(super) fn declared(&self) -> &[String] {
        self.declared.get_or_init(|| {
            let names = self.folders.iter().flat_map(|folder| match self.registry {
                Registry::Npm => package_json_names(folder),
                Registry::PyPi => python_names(folder),
                Registry::Crates => toml_names(&folder.join("Cargo.toml")),
            });
            names.filter_map(|spec| Some(self.registry.normalize(self.registry.name_in(spec.trim())?))).collect()
        })
    }

    /// The normalized names in lock files that have one of these lengths.
    pub(super) fn locked_with_length(&self, lengths: RangeInclusive<usize>) -> impl Iterator<Item = &str> {
        let names = self.locked_lines();
        let by_length = self.locked_by_length.get_or_init(|| {
            let (mut by_length, mut start) = (BTreeMap::<usize, Vec<usize>>::new(), 0);
            for name in lines(names) {
                by_length.entry(name.len()).or_default().push(start);
                start += name.len() + 1;
            }
            by_length
        });
        let starts = lengths.filter_map(|length| by_length.get_key_value(&length));
        starts.flat_map(move |(length, starts)| starts.iter().map(move |&start| &names[start..start + length]))
    }

    fn locked_lines(&self) -> &str {
        let files: &[&str] = match self.registry {
            Registry::Npm => &["pnpm-lock.yaml", "yarn.lock", "bun.lock", "package-lock.json", "npm-shrinkwrap.json"],
            Registry::PyPi => &["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock"],
            Registry::Crates => &["Cargo.lock"],
        };
        self.locked.get_or_init(|| {
            let mut names = String::from("\n");
            for (folder, file) in self.folders.iter().flat_map(|folder| files.iter().map(move |file| (folder, file))) {
                let border = if JSON_LOCKS.contains(file) { b'}' } else { b'\n' };
                read_in_pieces(&folder.join(file), border, |text| {
                    names.extend(locked_names(file, text).flat_map(|name| [name, "\n"]));
                });
            }
            self.registry.normalize(&names)
        })
    }
}

fn read(path: &Path) -> Option<String> {
    text::read_within(path, MAX_FILE_BYTES).ok()
}

/// Passes on a file in pieces that end in `border`. Fresh memory for all of it would cost more than the scan.
fn read_in_pieces(path: &Path, border: u8, mut take: impl FnMut(&str)) {
    let Ok(mut file) = text::open(path).map(|file| file.take(MAX_FILE_BYTES)) else { return };
    let mut buffer = Vec::new();
    loop {
        let searched = buffer.len();
        let is_last = !matches!(file.by_ref().take(PIECE_BYTES).read_to_end(&mut buffer), Ok(1..));
        let end = if is_last {
            buffer.len()
        } else {
            memchr::memrchr(border, &buffer[searched..]).map_or(0, |at| searched + at + 1)
        };
        take(str::from_utf8(text::without_bom(&buffer[..end])).unwrap_or_default());
        buffer.drain(..end);
        if is_last {
            return;
        }
    }
}

fn locked_names<'t>(file: &str, text: &'t str) -> Box<dyn Iterator<Item = &'t str> + 't> {
    let name_on: fn(&str) -> Option<&str> = match file {
        _ if JSON_LOCKS.contains(&file) => {
            return Box::new(memchr::memchr_iter(b'{', text.as_bytes()).filter_map(|at| json_entry(text, at)));
        }
        // `  name@1.0.0:`, and `  /name@1.0.0:` or `  /name/1.0.0:` in older formats.
        "pnpm-lock.yaml" => |line| {
            let entry =
                line.strip_prefix("  ").filter(|entry| !entry.starts_with(' '))?.trim_start_matches(['\'', '"']);
            before_version(entry.trim_start_matches('/')).or_else(|| Some(entry.strip_prefix('/')?.rsplit_once('/')?.0))
        },
        // `name@^1.0.0:`
        "yarn.lock" => |line| before_version(line.trim_start_matches('"')).filter(|_| !line.starts_with([' ', '#'])),
        // `"key": ["name@1.0.0", ...`
        "bun.lock" => |line| before_version(line.split_once("\": [\"")?.1),
        // `name = "name"`
        _ => |line| line.strip_prefix("name = \"")?.split('"').next(),
    };
    Box::new(lines(text).filter_map(name_on))
}

/// Like [`str::lines`], but with a vectorised search, and leaving any carriage return on.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end])
}

fn before_version(entry: &str) -> Option<&str> {
    let at = entry.bytes().skip(1).position(|byte| byte == b'@')?;
    Some(&entry[..=at])
}

/// The package whose JSON object opens at `brace`.
fn json_entry(text: &str, brace: usize) -> Option<&str> {
    let key =
        text[..brace].trim_ascii_end().strip_suffix(':')?.trim_ascii_end().strip_suffix('"')?.rsplit('"').next()?;
    let body = text[brace + 1..].trim_ascii_start();
    let is_entry = body.starts_with("\"version\"") || body.starts_with("\"hashes\"");
    key.rsplit_once("node_modules/").map(|(_, name)| name).or(is_entry.then_some(key))
}

fn package_json_names(folder: &Path) -> Vec<String> {
    let manifest = PackageJson::read(folder);
    manifest.dependencies().chain(manifest.programs()).chain(manifest.name()).map(str::to_owned).collect()
}

fn python_names(folder: &Path) -> Vec<String> {
    let mut names = toml_names(&folder.join("pyproject.toml"));
    names.extend(toml_names(&folder.join("Pipfile")));
    let entries =
        [folder.to_owned(), folder.join("requirements")].into_iter().flat_map(fs::read_dir).flatten().flatten();
    for path in entries.map(|entry| entry.path()) {
        let is_list = path.extension().is_some_and(|extension| extension == "txt" || extension == "in");
        if is_list && path.strip_prefix(folder).is_ok_and(|below| below.to_string_lossy().contains("requirements")) {
            names.extend(read(&path).unwrap_or_default().lines().map(str::to_owned));
        }
    }
    names
}

fn toml_names(path: &Path) -> Vec<String> {
    let mut names = Vec::new();
    if let Some(manifest) = read(path).and_then(|text| text.parse::<DocumentMut>().ok()) {
        collect_dependencies("", manifest.as_item(), &mut names);
    }
    names
}

/// Cargo, Poetry and Pipenv name packages by key; PEP 621 and its groups by strings in arrays.
fn collect_dependencies(key: &str, item: &Item, names: &mut Vec<String>) {
    let lists_packages =
        key.contains("dependenc") || matches!(key, "requires" | "packages" | "dev-packages" | "scripts");
    let strings = |item: &Item| -> Vec<String> {
        item.as_array().into_iter().flatten().filter_map(|spec| spec.as_str().map(str::to_owned)).collect()
    };
    if lists_packages {
        names.extend(strings(item));
    }
    for (inner_key, inner) in item.as_table_like().into_iter().flat_map(toml_edit::TableLike::iter) {
        match (lists_packages, inner_key) {
            (true, _) if inner.is_array() => names.extend(strings(inner)),
            (true, _) => names.push(inner_key.to_owned()),
            (false, "name") if matches!(key, "project" | "package" | "poetry") => {
                names.extend(inner.as_str().map(str::to_owned));
            }
            (false, _) => collect_dependencies(inner_key, inner, names),
        }
    }
}
