//! Sources and refs. Whether typed or read from a lock file, git gets them only through these types.

use std::path::Path;

use crate::Error;

const SCHEMES: [&str; 6] = ["https", "http", "ssh", "git", "git+ssh", "file"];

/// An address that git will read as an address: no option, and no transport that runs a command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Source(String);

impl Source {
    /// Reads what a person typed, and the ref in `owner/repo@ref`.
    pub(crate) fn from_typed<'a>(typed: &'a str, cwd: &Path) -> Result<(Self, Option<&'a str>), Error> {
        let bad = || Error::BadSource(typed.to_owned());
        let typed = typed.trim();
        let path = cwd.join(typed);
        if !typed.is_empty() && (path.join(".git").exists() || path.join("HEAD").is_file()) {
            let path = path.canonicalize().map_err(Error::at(&path))?;
            return Ok((Self::new(path.to_str().ok_or_else(bad)?)?, None));
        }
        if typed.contains(':') {
            return Ok((Self::new(typed.trim_end_matches('/'))?, None));
        }
        let (repository, reference) = typed.split_once('@').map_or((typed, None), |(left, right)| (left, Some(right)));
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.')
                && !matches!(word, "." | "..")
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        let parts: Vec<&str> = repository.trim_end_matches('/').split('/').collect();
        let url = match parts[..] {
            _ if typed.starts_with('.') || !parts.iter().all(|part| is_word(part)) => return Err(bad()),
            [owner, name] if !owner.contains('.') => format!("https://github.com/{owner}/{name}"),
            [host, _, ..] if host.contains('.') => format!("https://{}", parts.join("/")),
            _ => return Err(bad()),
        };
        Ok((Self::new(&url)?, reference))
    }

    /// Takes a URL, `[user@]host:path` or an absolute path.
    pub(crate) fn new(address: &str) -> Result<Self, Error> {
        let is_host = |host: &str| {
            !host.is_empty() && !host.contains([' ', '/']) && !host.split('@').any(|part| part.starts_with(['-', '%']))
        };
        let is_sound = match (address.split_once("://"), address.split_once(':')) {
            _ if address.starts_with('/') => true,
            (Some(("file", path)), _) => path.starts_with('/'),
            (Some((scheme, rest)), _) => {
                let authority = rest.split('/').next().unwrap_or_default();
                let user = authority.rsplit_once('@').map_or("", |(user, _)| user);
                if user.contains(':') || (scheme.starts_with("http") && user.len() >= 20) {
                    return Err(Error::Credentials);
                }
                SCHEMES.contains(&scheme) && is_host(authority)
            }
            (None, Some((host, path))) => is_host(host) && !path.is_empty() && !path.starts_with([':', '-']),
            (None, None) => false,
        };
        if is_sound && !address.contains(char::is_control) {
            Ok(Self(address.to_owned()))
        } else {
            Err(Error::BadSource(address.to_owned()))
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The repository's own name.
    pub(crate) fn name(&self) -> String {
        let address = self.0.trim_end_matches(".git").trim_end_matches('/');
        let last = address.rsplit(['/', ':']).next().unwrap_or_default().trim_start_matches(['.', '-']);
        last.replace(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c), "-")
    }
}

/// A branch, tag or commit that git will not read as an option, a refspec or a range.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Reference<'a>(&'a str);

impl<'a> Reference<'a> {
    /// With none, it is the source's default branch.
    pub(crate) fn new(name: Option<&'a str>) -> Result<Self, Error> {
        let name = name.unwrap_or("HEAD");
        let is_sound = name.starts_with(|c: char| c.is_alphanumeric() || "_@".contains(c))
            && !name.contains(|c: char| c.is_control() || " ~^:?*[\\{".contains(c))
            && !name.contains("..");
        if is_sound { Ok(Self(name)) } else { Err(Error::BadReference(name.to_owned())) }
    }

    pub(crate) fn as_str(self) -> &'a str {
        self.0
    }

    /// Whether it could be a commit's id, or the start of one.
    pub(crate) fn may_be_commit(self) -> bool {
        self.0.len() >= 7 && self.0.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_sources_become_addresses_and_names() {
        for (typed, address, name, reference) in [
            ("acme/tools", "https://github.com/acme/tools", "tools", None),
            ("acme/.agents@release/2", "https://github.com/acme/.agents", "agents", Some("release/2")),
            ("git.example/a/b/", "https://git.example/a/b", "b", None),
            ("git@git.example:a/b.git", "git@git.example:a/b.git", "b", None),
            ("ssh://git@git.example:22/b/", "ssh://git@git.example:22/b", "b", None),
        ] {
            let (source, found) = Source::from_typed(typed, Path::new("/nowhere")).unwrap();
            assert_eq!((source.as_str(), source.name().as_str(), found), (address, name, reference));
        }
    }

    #[test]
    fn nothing_passes_that_git_would_obey() {
        for address in
            ["--upload-pack=x", "-u:x", "ext::sh -c x", "fd::1", "ssh://-oX/a", "a@-oX:b", "h:-x", "../a", ""]
        {
            assert!(matches!(Source::new(address), Err(Error::BadSource(_))), "{address}");
        }
        assert!(matches!(Source::new("https://me:secret@git.example/a"), Err(Error::Credentials)));
        for name in ["--all", "+main", "a:refs/b", "a..b", "main@{1}", "v*", "a\nb", ""] {
            assert!(Reference::new(Some(name)).is_err(), "{name}");
        }
    }
}
