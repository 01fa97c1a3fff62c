//! What a person reads before trusting: each script or its diff, the helper files likewise, and what it all may do.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::io;
use std::path::Path;

use anstyle::Style;
use toolbang_toolbox::trust::{Listing, ToolContent, TrustState, TrustStore, TrustedCopies};
use toolbang_tools::{Helper, Helpers, Workspace, text};

use super::candidate::{Candidate, ToolCandidate};
use super::source::{self, visible};
use crate::terminal::{BOLD, DIM, YELLOW, count};

/// Nobody reads a whole package or a large tap at a prompt. Past this, its files are only named.
const MAX_HELPER_LINES: usize = 2_000;
const MAX_STRAY_BYTES: usize = 100;

struct Review<'a> {
    workspace: &'a Workspace,
    copies: &'a TrustedCopies,
    text: String,
    /// Each change that has been shown, by its file and the content that was trusted before.
    shown: BTreeSet<(&'a Path, Option<&'a str>)>,
    helper_lines: usize,
    not_shown: usize,
}

/// The content of `candidates`, or where a copy of what was trusted is kept, what has changed in it.
pub(super) fn contents(workspace: &Workspace, trust: &TrustStore, candidates: &[Candidate]) -> anyhow::Result<String> {
    let copies = &TrustedCopies::load(workspace);
    let mut review =
        Review { workspace, copies, text: String::new(), shown: BTreeSet::new(), helper_lines: 0, not_shown: 0 };
    let mut folders = Vec::new();
    for Candidate { name, kind, state, detail, fingerprint, tool } in candidates {
        let state = match state {
            TrustState::New => "new",
            TrustState::Changed => "changed",
            TrustState::Trusted => continue,
        };
        writeln!(review.text, "{}  {YELLOW}{state} {kind}{YELLOW:#}", visible(name, BOLD))?;
        let Some(ToolCandidate { content, decision, .. }) = tool else {
            writeln!(review.text, "{}", source::whole(detail))?;
            continue;
        };
        let (scripts, helpers) = trust.recorded(fingerprint).and_then(|digest| copies.listings(digest)).unzip();
        review.scripts(content, scripts, decision)?;
        // Tools that were trusted at different times have different changes to their helper files behind them.
        let key = (&content.helpers.folder, helpers.map(std::ptr::from_ref));
        if !folders.iter().any(|(known, _)| *known == key) {
            folders.push((key, (&content.helpers, helpers)));
        }
    }
    for (_, (helpers, before)) in folders {
        review.helpers(helpers, before)?;
    }
    if review.not_shown > 0 {
        let files = count(review.not_shown, "file");
        writeln!(review.text, "{YELLOW}Trust also covers {files} that could not be shown above.{YELLOW:#}\n")?;
    }
    Ok(review.text)
}

impl<'a> Review<'a> {
    /// Shows a tool's script and the other tools that it loads.
    fn scripts(&mut self, content: &'a ToolContent, before: Option<&'a Listing>, decision: &str) -> anyhow::Result<()> {
        for (index, file) in content.scripts.iter().enumerate() {
            let path = self.workspace.relative(&file.path).display().to_string();
            let caption =
                if index == 0 { format!("{path}, once trusted: {decision}") } else { format!("It loads {path}") };
            writeln!(self.text, "  {}", visible(&caption, DIM))?;
            let old = before.and_then(|before| before.get(&content.helpers.name_of(file))).map(String::as_str);
            self.shown.insert((&file.path, old));
            if old == Some(&file.digest) {
                writeln!(self.text, "  This file is as you trusted it, but not all that it may load.")?;
            } else {
                let change = self.change(file, old)?;
                self.show(change)?;
            }
        }
        Ok(writeln!(self.text)?)
    }

    fn helpers(&mut self, helpers: &'a Helpers, before: Option<&'a Listing>) -> anyhow::Result<()> {
        let names: BTreeSet<String> = helpers.files.iter().map(|file| helpers.name_of(file)).collect();
        let removed = before.into_iter().flat_map(Listing::keys).filter(|name| !names.contains(*name));
        for name in removed {
            self.heading(name, "removed", helpers)?;
            writeln!(self.text)?;
        }
        // What is near the tools comes first, so that a package further down cannot use up the lines.
        let mut files: Vec<&Helper> = helpers.files.iter().collect();
        files.sort_by_key(|file| {
            (!file.path.starts_with(helpers.folder.join(".agents/tools")), file.path.components().count())
        });
        for file in files {
            let name = helpers.name_of(file);
            let old = before.and_then(|before| before.get(&name)).map(String::as_str);
            if old == Some(&file.digest) || !self.shown.insert((&file.path, old)) {
                continue;
            }
            self.heading(&name, if old.is_some() { "changed" } else { "new" }, helpers)?;
            let change = self.change(file, old)?.and_then(|change| self.within_limit(change));
            self.show(change)?;
            writeln!(self.text)?;
        }
        Ok(())
    }

    fn heading(&mut self, name: &str, state: &str, helpers: &Helpers) -> std::fmt::Result {
        let folder = visible(&self.workspace.relative(&helpers.folder).to_string_lossy(), DIM);
        writeln!(self.text, "{}  {YELLOW}{state} helper file{YELLOW:#}  {DIM}in{DIM:#} {folder}", visible(name, BOLD))
    }

    fn within_limit(&mut self, change: String) -> Result<String, &'static str> {
        let lines = self.helper_lines + change.lines().count();
        if lines > MAX_HELPER_LINES {
            return Err("there are too many lines");
        }
        self.helper_lines = lines;
        Ok(change)
    }

    /// The diff from the content with the `old` hash if that is kept, or the whole file, or why neither can be shown.
    fn change(&self, file: &Helper, old: Option<&str>) -> io::Result<Result<String, &'static str>> {
        let content = file.content()?;
        if content.len() as u64 > text::MAX_FILE_BYTES {
            return Ok(Err("it is larger than 1 MiB"));
        }
        let new = String::from_utf8_lossy(&content);
        // A shell runs a script that has a few stray bytes, so those alone must not keep it off the screen.
        if new.matches(['\0', char::REPLACEMENT_CHARACTER]).count() > MAX_STRAY_BYTES {
            return Ok(Err("it is not text"));
        }
        let old = old.and_then(|old| self.copies.text(old));
        Ok(Ok(old.map_or_else(|| source::whole(&new), |old| source::diff(old, &new))))
    }

    fn show(&mut self, change: Result<String, &str>) -> std::fmt::Result {
        self.not_shown += usize::from(change.is_err());
        match change {
            Ok(change) => self.text.write_str(&change),
            Err(reason) => writeln!(self.text, "  {YELLOW}Not shown, as {reason}. Read it yourself.{YELLOW:#}"),
        }
    }
}

/// What the tools among `candidates` may do once trusted. Those that may do the same share a paragraph.
pub(super) fn effects(candidates: &[Candidate]) -> String {
    let tools = candidates.iter().filter_map(|candidate| Some((candidate.name.as_str(), candidate.tool.as_ref()?)));
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for (name, tool) in tools {
        let effect = format!("{}\n{}", tool.decision, tool.rights);
        match groups.iter_mut().find(|(known, _)| *known == effect) {
            Some((_, names)) => names.push(name),
            None => groups.push((effect, vec![name])),
        }
    }
    let mut text = if groups.is_empty() { String::new() } else { format!("{BOLD}Once trusted{BOLD:#}\n") };
    for (effect, names) in groups {
        let _ = writeln!(text, "  {BOLD}{}{BOLD:#}: {}", names.join(", "), indented(&effect));
    }
    text
}

/// The later lines of `text` below its first.
pub(super) fn indented(text: &str) -> String {
    text.split('\n').map(|line| visible(line, Style::new())).collect::<Vec<_>>().join("\n    ")
}

/// What `@network` risks, if one of `candidates` has it.
pub(super) fn network_risk(candidates: &[Candidate]) -> String {
    let with_network = candidates.iter().filter(|it| it.tool.as_ref().is_some_and(|tool| tool.has_network));
    match with_network.map(|candidate| candidate.name.as_str()).collect::<Vec<_>>().join(", ").as_str() {
        "" => String::new(),
        names => format!(
            "{YELLOW}With the network ({names}), a tool can read all that you can, your keys included,\n\
             and send it anywhere, unasked. So can any code that it runs, such as a test that an agent wrote.{YELLOW:#}\n",
        ),
    }
}
