//! The paths of a `@writes` line.

use std::path::{Component, Path, PathBuf};

use super::Fragment;
use crate::Problem;

/// Reads paths that spaces or commas separate, and quotes keep together. A `#` or another tag ends the list.
pub(super) fn parse(value: Fragment<'_>) -> Result<Vec<String>, Problem> {
    let fault = |message: String, fix: &str| Problem::error(message, fix).at(value.span());
    let words = shlex::split(value.text)
        .ok_or_else(|| fault("a quote in `@writes` is not closed".to_owned(), "close it, or put a remark after `#`"))?;
    let is_tag = |word: &&String| word.starts_with('@') && !word.contains('/');
    let paths = words.iter().take_while(|word| !is_tag(word)).flat_map(|word| word.split(','));
    let tidy = |path: &str| match path {
        _ if path.starts_with(['/', '~', '$']) => Err(fault(
            format!("`@writes` takes paths in the repository, and `{path}` is none"),
            "write it relative to the folder that holds `.agents`; a tool that writes elsewhere goes without `@writes`",
        )),
        _ if path.contains(['*', '?']) => Err(fault(
            format!("`@writes` takes no patterns such as `{path}`"),
            "name the folder that holds those files, or `.` for the whole repository",
        )),
        _ => Ok(without_dots(path)),
    };
    paths.filter(|path| !path.is_empty()).map(tidy).collect()
}

/// `./dist/` becomes `dist/`, as its last slash says that it is a folder, and `./` becomes `.`.
fn without_dots(path: &str) -> String {
    let parts: PathBuf = Path::new(path).components().filter(|part| *part != Component::CurDir).collect();
    match parts.to_string_lossy().as_ref() {
        "" => ".".to_owned(),
        parts if path.ends_with('/') => format!("{parts}/"),
        parts => parts.to_owned(),
    }
}
