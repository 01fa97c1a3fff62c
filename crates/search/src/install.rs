//! Puts the model in place, from Hugging Face or from a folder.
//!
//! A file is checked in memory and then renamed into place, so an interruption or a second installer leaves nothing
//! half written. Intact files are kept, which makes installing again a repair.

use std::io::{self, Write as _};
use std::path::Path;
use std::time::Duration;

use crate::Error;
use crate::model::{FILES, MODEL_REPOSITORY, ModelFile, REVISION, model_folder};

/// The address of Hugging Face.
pub const DEFAULT_HUB: &str = "https://huggingface.co";
/// A download fails after this long without data. It has no overall time limit, so a slow connection still works.
const STALL_TIMEOUT: Duration = Duration::from_mins(1);

/// How far a download has come, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Received so far.
    pub done: u64,
    /// The size of all the files that are being fetched.
    pub total: u64,
}

/// What an installation had to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Installation {
    /// At least one file was written.
    Written,
    /// Every file was there and intact.
    AlreadyIntact,
}

/// Downloads the model into search's `folder`, from `hub`: [`DEFAULT_HUB`] or a mirror of it.
///
/// `client` must follow redirects.
pub async fn download_model(
    client: &reqwest::Client,
    hub: &str,
    folder: &Path,
    on_progress: impl FnMut(Progress),
) -> Result<Installation, Error> {
    download(client, hub, &FILES, folder, on_progress).await
}

/// Installs the model into search's `folder` from `source`: a copy of its repository, or just its files.
pub fn copy_model(source: &Path, folder: &Path) -> Result<Installation, Error> {
    copy(source, &FILES, folder)
}

async fn download(
    client: &reqwest::Client,
    hub: &str,
    files: &[ModelFile],
    folder: &Path,
    mut on_progress: impl FnMut(Progress),
) -> Result<Installation, Error> {
    let wanted = missing_or_damaged(files, folder);
    let mut progress = Progress { done: 0, total: wanted.iter().map(|file| file.size).sum() };
    for file in &wanted {
        let url = format!("{}/{MODEL_REPOSITORY}/resolve/{REVISION}/{}", hub.trim_end_matches('/'), file.path);
        let fetched = fetch(client, &url, file, |received| {
            progress.done += received;
            on_progress(progress);
        });
        let bytes = fetched.await.map_err(|source| Error::Download { file: file.path, source })?;
        store(file, &bytes, folder)?;
    }
    Ok(outcome(&wanted))
}

async fn fetch(
    client: &reqwest::Client,
    url: &str,
    file: &ModelFile,
    mut on_received: impl FnMut(u64),
) -> Result<Vec<u8>, Box<dyn std::error::Error + Send + Sync>> {
    let stalled = |_| "the server stopped answering";
    let response = tokio::time::timeout(STALL_TIMEOUT, client.get(url).send()).await.map_err(stalled)?;
    let mut response = response?.error_for_status()?;
    let mut bytes = Vec::new();
    while let Some(chunk) = tokio::time::timeout(STALL_TIMEOUT, response.chunk()).await.map_err(stalled)?? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() as u64 > file.size {
            return Err(format!("the server sent more than its {} bytes", file.size).into());
        }
        on_received(chunk.len() as u64);
    }
    file.check(&bytes).map_err(|reason| format!("what the server sent {reason}"))?;
    Ok(bytes)
}

fn copy(source: &Path, files: &[ModelFile], folder: &Path) -> Result<Installation, Error> {
    let wanted = missing_or_damaged(files, folder);
    for file in &wanted {
        let nested = source.join(file.path);
        let path = if nested.exists() { nested } else { source.join(file.name()) };
        let bytes = file.read(&path).map_err(|reason| {
            let names = files.iter().map(|file| file.path).collect::<Vec<_>>().join(" and ");
            let needed = format!("{names} from {DEFAULT_HUB}/{MODEL_REPOSITORY}/tree/{REVISION}");
            Error::NotTheModel { path, reason, needed }
        })?;
        store(file, &bytes, folder)?;
    }
    Ok(outcome(&wanted))
}

fn missing_or_damaged<'a>(files: &'a [ModelFile], folder: &Path) -> Vec<&'a ModelFile> {
    files.iter().filter(|file| file.read_installed(folder).is_err()).collect()
}

fn outcome(written: &[&ModelFile]) -> Installation {
    if written.is_empty() { Installation::AlreadyIntact } else { Installation::Written }
}

fn store(file: &ModelFile, bytes: &[u8], folder: &Path) -> Result<(), Error> {
    let path = file.installed_path(folder);
    let write = || -> io::Result<()> {
        std::fs::create_dir_all(model_folder(folder))?;
        let mut temporary = tempfile::NamedTempFile::new_in(model_folder(folder))?;
        temporary.write_all(bytes)?;
        temporary.as_file().sync_all()?;
        temporary.persist(&path)?;
        Ok(())
    };
    write().map_err(|reason| Error::Write { path, reason })
}

#[cfg(test)]
mod tests;
