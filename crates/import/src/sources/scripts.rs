//! The scripts that sit directly in `bin/`, `script/` and `scripts/`.

use toolbang_tools::Shebang;

use crate::exposure::Exposure;
use crate::prose::{is_directive, one_line};
use crate::repository::{Repository, name_of, without_extension};
use crate::task::{Param, Source, Task, words};

pub(super) const READ_BYTES: u64 = 64 * 1024;

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let files = ["bin", "script", "scripts"].into_iter().flat_map(|folder| repository.entries(folder));
    files.filter(|file| repository.has_file(file)).filter_map(|file| script(repository, file)).collect()
}

fn script(repository: &Repository<'_>, file: String) -> Option<Task> {
    let text = repository.start_of(&file, READ_BYTES).ok()?;
    let shebang = text.lines().next()?.starts_with("#!").then(|| Shebang::of(&text)).flatten();
    let is_library = matches!(without_extension(name_of(&file)), "common" | "functions" | "helpers" | "lib" | "utils");
    let command = match shebang {
        Some(_) if repository.is_executable(&file) => words([&format!("./{file}")]),
        _ if is_library => return None,
        Some(shebang) => shebang.command().into_iter().chain([file.clone()]).collect(),
        None => match file.rsplit_once('.')?.1 {
            "sh" | "bash" if repository.is_executable(&file) => words(["bash", &file]),
            "py" if text.contains("__main__") => words(["python3", &file]),
            _ => return None,
        },
    };
    Some(Task {
        name: file.clone(),
        source: Source::Script,
        description: opening_comment(&text),
        private: name_of(&file).starts_with(['.', '_']) || file.ends_with('~'),
        right_ways: vec![name_of(&file).to_owned()].into_iter().filter(|name| name.contains('.')).collect(),
        command,
        params: vec![Param::extra_arguments(Exposure::None)],
        body: text,
        file,
        ..Task::default()
    })
}

/// The first paragraph at the top of a script, in comments or a docstring, that is not about its licence.
pub(super) fn opening_comment(text: &str) -> String {
    let mut prose = String::new();
    let mut closer: Option<&str> = None;
    let (mut in_metadata, mut has_code) = (false, false);
    for line in text.lines().map(str::trim) {
        let block = [("\"\"\"", "\"\"\""), ("r\"\"\"", "\"\"\""), ("'''", "'''"), ("/*", "*/")];
        let opened = block.into_iter().find_map(|(open, close)| Some((line.strip_prefix(open)?, close)));
        let content = if let Some((rest, close)) = closer.map(|close| (line, close)).or(opened) {
            let (inside, ends) = rest.split_once(close).map_or((rest, false), |(inside, _)| (inside, true));
            closer = (!ends).then_some(close);
            inside.trim_start_matches('*')
        } else if line.starts_with("# ///") {
            in_metadata = !in_metadata;
            ""
        } else if ["#", "//", "--"].iter().any(|mark| line.starts_with(mark)) {
            line.trim_start_matches(['#', '/', '-'])
        } else if line.is_empty() {
            ""
        } else {
            // Once code has begun, a comment with code right below it is about that code.
            if has_code {
                prose.truncate(prose.rfind("\n\n").unwrap_or(0));
            }
            if !line.starts_with("set -") && !line.contains("use strict") {
                break;
            }
            has_code = true;
            prose.push('\n');
            ""
        };
        let content = content.trim().trim_start_matches("@description ");
        let is_tag = ["@", "MISE", "USAGE", "[MISE]", "[USAGE]"].iter().any(|start| content.starts_with(start));
        if !in_metadata && !is_tag && !is_directive(content) && content.contains(char::is_alphanumeric) {
            prose.push_str(content);
        }
        prose.push('\n');
    }
    let is_legal = |paragraph: &str| {
        let paragraph = paragraph.to_lowercase();
        let signs = ["copyright", "licensed", "license, v", "the license", "licenses/", "spdx-", "warrant", "hereby"];
        signs.iter().any(|sign| paragraph.contains(sign)) || paragraph.contains("license file")
    };
    // "Exit in case of error" is about the `set -e` below it.
    let is_about_set = |paragraph: &str| {
        let paragraph = paragraph.to_lowercase();
        ["exit ", "stop ", "abort ", "fail "].iter().any(|verb| paragraph.starts_with(verb))
            && ["error", "fail", "non-zero"].iter().any(|word| paragraph.contains(word))
    };
    prose
        .split("\n\n")
        .map(one_line)
        .find(|paragraph| !paragraph.is_empty() && !is_legal(paragraph) && !is_about_set(paragraph))
        .unwrap_or_default()
}
