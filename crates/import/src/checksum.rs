//! The `@checksum` line, which records how a script and its task were when the script was written.

use std::fmt;

use toolbang_tools::digest;

const TAG: &str = "# @checksum ";

/// Short digests. They tell an edit from none, and are no defence against someone who wants to hide one.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Checksum {
    /// Of the script without this line, with LF line ends.
    pub(crate) script: String,
    /// Of the task's parameters. An edited header no longer says what they were.
    pub(crate) parameters: String,
    /// Of whether the task was destructive.
    pub(crate) danger: String,
}

impl Checksum {
    pub(crate) fn new(script: &str, signature: &str, destructive: bool) -> Self {
        let short = |bytes: &[u8], length: usize| digest(bytes)[..length].to_owned();
        Self {
            script: short(script.as_bytes(), 12),
            parameters: short(signature.as_bytes(), 6),
            danger: short(&[u8::from(destructive)], 2),
        }
    }

    /// The checksum that a script records, and the script without that line.
    pub(crate) fn take_from(text: &str) -> Option<(Self, String)> {
        let (before, rest) = text.split_once(&format!("\n{TAG}"))?;
        let (value, after) = rest.split_once('\n')?;
        let mut digests = value.splitn(3, '-').map(str::to_owned);
        let checksum = Self { script: digests.next()?, parameters: digests.next()?, danger: digests.next()? };
        let is_well_formed = value.chars().all(|next| next == '-' || next.is_ascii_hexdigit());
        is_well_formed.then(|| (checksum, [before, after].join("\n")))
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{TAG}{}-{}-{}", self.script, self.parameters, self.danger)
    }
}
