//! Token vectors on disk, one file for each document, named by the checksum of what they were computed from.
//!
//! Files are renamed into place and never change, so any number of processes share the folder without a lock, and an
//! interrupted run keeps what it finished. A missing or damaged file only costs computing its vectors again.
//!
//! A file holds [`FORMAT`], the SHA-256 of the rest, and the vectors.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};

use crate::model::{WEIGHTS, checksum};
use crate::token_vectors::TokenVectors;

/// The header of every file, also hashed into its name. Change it when the same passages would give other bytes.
const FORMAT: &str = "toolbang vector 2\n";

/// A document's file name: the checksum of the format, the model and the passages.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn of(passages: &[String]) -> Self {
        Self(checksum(format!("{FORMAT}{}\n{}", WEIGHTS.sha256, passages.join("\n")).as_bytes()))
    }
}

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(crate) fn under(folder: &Path) -> Self {
        Self { folder: folder.join("vectors") }
    }

    pub(crate) fn read(&self, key: &Key) -> Option<TokenVectors> {
        let content = fs::read(self.folder.join(&key.0)).ok()?;
        let (expected, body) = content.strip_prefix(FORMAT.as_bytes())?.split_at_checked(Sha256::output_size())?;
        if Sha256::digest(body)[..] == *expected { TokenVectors::from_bytes(body) } else { None }
    }

    pub(crate) fn write(&self, key: &Key, vectors: &TokenVectors) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut temporary = tempfile::NamedTempFile::new_in(&self.folder)?;
        let body = vectors.to_bytes();
        temporary.write_all(&[FORMAT.as_bytes(), &Sha256::digest(&body), &body].concat())?;
        temporary.persist(self.folder.join(&key.0))?;
        Ok(())
    }

    /// Removes the oldest files that are not in use, until at most `capacity` are left.
    pub(crate) fn prune(&self, capacity: usize, is_in_use: impl Fn(&Key) -> bool) -> io::Result<()> {
        let files: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        let excess = files.len().saturating_sub(capacity);
        if excess == 0 {
            return Ok(());
        }
        let mut unused: Vec<_> = files
            .iter()
            .filter(|file| !is_in_use(&Key(file.file_name().to_string_lossy().into_owned())))
            .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path())))
            .collect();
        unused.sort_unstable();
        unused.into_iter().take(excess).try_for_each(|(_, path)| match fs::remove_file(path) {
            // Another process is pruning too.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;
    use crate::vector::DIMENSIONS;

    fn key(text: &str) -> Key {
        Key::of(&[text.to_owned()])
    }

    fn vectors() -> TokenVectors {
        TokenVectors::new(&[vec![(7, [0.5; DIMENSIONS]), (300, [-2.0; DIMENSIONS])]])
    }

    #[test]
    fn a_damaged_or_foreign_file_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::under(folder.path());
        cache.write(&key("a"), &vectors()).unwrap();
        assert_eq!(cache.read(&key("a")), Some(vectors()));
        assert_eq!(cache.read(&key("b")), None);

        let path = cache.folder.join(key("a").0);
        let whole = fs::read(&path).unwrap();
        let mut one_bit_changed = whole.clone();
        one_bit_changed[whole.len() - 1] ^= 1;
        let other_format = [b"toolbang vector 1\n", &whole[FORMAT.len()..]].concat();
        for content in [Vec::new(), FORMAT.into(), whole[..whole.len() - 4].to_vec(), one_bit_changed, other_format] {
            fs::write(&path, content).unwrap();
            assert_eq!(cache.read(&key("a")), None);
        }
    }

    #[test]
    fn writers_at_once_never_show_half_a_file() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let cache = Cache::under(folder.path());
                    for _ in 0..50 {
                        cache.write(&key("a"), &vectors()).unwrap();
                        assert_eq!(cache.read(&key("a")), Some(vectors()));
                    }
                });
            }
        });
    }

    #[test]
    fn pruning_takes_the_oldest_that_are_not_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::under(folder.path());
        let keys = ["in use", "old", "new"].map(key);
        for (key, seconds) in keys.iter().zip(1..) {
            cache.write(key, &vectors()).unwrap();
            let file = fs::File::open(cache.folder.join(&key.0)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        }
        cache.prune(2, |key| *key == keys[0]).unwrap();
        assert_eq!(keys.map(|key| cache.read(&key).is_some()), [true, false, true]);
    }
}
