//! `edit` and `write`: a change to one file, worked out first so that it can be shown, then made atomically.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;
use toolbang_tools::{Environment, MAX_ARGUMENT_BYTES, Secrets, atomic, masks_in, text};

/// After this long the diff settles for larger hunks.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// Why a file was not changed, in words for the model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ChangeError {
    #[error("it does not exist. Create it with `write`")]
    Missing,
    #[error("that names a folder. Give the path of a file; missing folders are created for it")]
    Folder,
    #[error("it is not an ordinary file of at most 16 MiB")]
    Unsuitable,
    #[error("it is not UTF-8 text. Change it with `shell`")]
    NotText,
    #[error("it is read-only")]
    ReadOnly,
    #[error("`old` is empty. To replace the whole file, use `write`")]
    NothingToFind,
    #[error("`old` is not in it. `view` the file and copy the text exactly, with its white space")]
    NotFound,
    #[error("`old` is in it {0} times. Add nearby lines to single one out, or set `all`")]
    Ambiguous(usize),
    #[error(
        "`[masked:{0}]` only stands for a secret, so the file would not get the real value. `edit` around it, or copy \
         the text with `shell`"
    )]
    Masked(String),
    #[error("that would change part of a secret. Add nearby text to `old`, and leave out `[masked:...]`")]
    InSecret,
    #[error("someone else has just changed it. `view` it again")]
    Raced,
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Debug)]
pub(crate) struct Change {
    path: PathBuf,
    before: Option<String>,
    after: String,
}

impl Change {
    pub(super) fn write(path: &Path, content: &str) -> Result<Self, ChangeError> {
        Ok(Self { path: path.to_owned(), before: read(path)?, after: content.to_owned() })
    }

    pub(super) fn edit(path: &Path, old: &str, new: &str, all: bool, secrets: &Secrets) -> Result<Self, ChangeError> {
        let before = read(path)?.ok_or(ChangeError::Missing)?;
        // The edit must mean the same in the text that `view` shows: what is left of a changed secret is not masked.
        let shown = replace(&secrets.mask(&before), &secrets.mask(old), &secrets.mask(new), all)?;
        let after = replace(&before, old, new, all)?;
        if secrets.name_in(before.as_bytes()).is_some() && secrets.mask(&after) != shown {
            return Err(ChangeError::InSecret);
        }
        Ok(Self { path: path.to_owned(), before: Some(before), after })
    }

    /// Refuses to write what a result showed in place of a secret, whichever file that came from.
    ///
    /// The name of any variable counts, as an earlier run or another process may have masked more than we do.
    pub(super) fn without_masks(self, secrets: &Secrets, environment: &Environment) -> Result<Self, ChangeError> {
        let count = |text: &str, name: &str| masks_in(text).filter(|mask| *mask == name).count();
        let before = self.before.as_deref().unwrap_or_default();
        let is_real = |name: &&str| secrets.has_name(name) || environment.get(name).is_some();
        let names: BTreeSet<&str> = masks_in(&self.after).filter(is_real).collect();
        let added = names.into_iter().find(|name| count(&self.after, name) > count(before, name)).map(str::to_owned);
        added.map_or(Ok(self), |name| Err(ChangeError::Masked(name)))
    }

    /// The hunks of a unified diff. Masking comes first, because a hunk may hold only some lines of a secret.
    pub(super) fn diff(&self, secrets: &Secrets) -> String {
        let (before, after) = (secrets.mask(self.before.as_deref().unwrap_or_default()), secrets.mask(&self.after));
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(before.as_str(), after.as_str());
        diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string()
    }

    /// Makes the change, unless the file is no longer what the diff was made from. A new script is made executable.
    pub(super) fn apply(&self) -> Result<(), ChangeError> {
        if read(&self.path)? != self.before {
            return Err(ChangeError::Raced);
        }
        let is_new_script = self.before.is_none() && self.after.starts_with("#!");
        let write = if is_new_script { atomic::create_executable } else { atomic::write };
        Ok(write(&self.path, self.after.as_bytes())?)
    }
}

fn read(path: &Path) -> Result<Option<String>, ChangeError> {
    let metadata = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        metadata => metadata?,
    };
    if metadata.is_dir() {
        return Err(ChangeError::Folder);
    }
    if !metadata.is_file() || metadata.len() > MAX_ARGUMENT_BYTES as u64 {
        return Err(ChangeError::Unsuitable);
    }
    // Replacing by rename would succeed where writing is forbidden.
    if metadata.permissions().readonly() {
        return Err(ChangeError::ReadOnly);
    }
    match text::read_as_saved(path, MAX_ARGUMENT_BYTES as u64) {
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(ChangeError::NotText),
        read => Ok(Some(read?)),
    }
}

fn replace(text: &str, old: &str, new: &str, all: bool) -> Result<String, ChangeError> {
    // Models write LF whatever they were shown.
    let with_crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
    let is_crlf = text.matches("\r\n").count() * 2 > text.matches('\n').count();
    let use_crlf = text.contains(&with_crlf(old)) && (is_crlf || !text.contains(old));
    let (old, new) = if use_crlf { (with_crlf(old), with_crlf(new)) } else { (old.to_owned(), new.to_owned()) };
    if old.is_empty() {
        return Err(ChangeError::NothingToFind);
    }
    match text.matches(&old).count() {
        0 => Err(ChangeError::NotFound),
        // Matches that overlap are counted as one.
        count if !all && text.find(&old) != text.rfind(&old) => Err(ChangeError::Ambiguous(count.max(2))),
        _ => Ok(text.replace(&old, &new)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_endings_and_the_byte_order_mark_are_kept() {
        assert_eq!(replace("\u{feff}a\r\nb\r\n", "a\nb", "x\ny", false).unwrap(), "\u{feff}x\r\ny\r\n");
        assert_eq!(replace("a\r\nb\r\n", "b", "x\ny", false).unwrap(), "a\r\nx\r\ny\r\n");
        assert_eq!(replace("a\r\nb\nc\nd\n", "c", "x\ny", false).unwrap(), "a\r\nb\nx\ny\nd\n");
    }

    #[test]
    fn more_than_one_match_needs_all() {
        assert!(matches!(replace("a a a", "a", "b", false), Err(ChangeError::Ambiguous(3))));
        assert!(matches!(replace("}\n}\n}\n", "}\n}\n", "", false), Err(ChangeError::Ambiguous(2))));
        assert_eq!(replace("a a", "a", "b", true).unwrap(), "b b");
    }
}
