//! Package registries, and how each spells a name.

/// Where a package comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Registry {
    /// npm, pnpm, Yarn and Bun.
    Npm,
    /// pip, uv, pipx and Poetry.
    PyPi,
    /// Cargo.
    Crates,
}

impl Registry {
    /// The registry package that a spec such as `name@1.2` or `name[extra]>=2` names, if any.
    pub fn name_in(self, spec: &str) -> Option<&str> {
        let is_name_char = |next: char| next.is_ascii_alphanumeric() || matches!(next, '-' | '_' | '.');
        let scope = match self {
            Self::Npm if spec.starts_with('@') => spec.find('/')? + 1,
            _ => 0,
        };
        let end = spec[scope..].find(|next| !is_name_char(next)).map_or(spec.len(), |length| scope + length);
        let (name, rest) = spec.split_at(end);
        let well_ended = match self {
            Self::Npm | Self::Crates => rest.is_empty() || rest.starts_with('@'),
            Self::PyPi => rest.is_empty() || rest.starts_with(['@', '=', '<', '>', '~', '^', '!', '[', ';', ' ', '(']),
        };
        if let Some(real) = rest.strip_prefix("@npm:").filter(|real| !real.contains("@npm:")) {
            return self
                .name_in(real)
                .filter(|real| !real.starts_with(|first: char| first.is_ascii_digit()))
                .or(Some(name));
        }
        let is_file =
            name.rsplit_once('.').is_some_and(|(_, ending)| matches!(ending, "tgz" | "gz" | "whl" | "zip" | "py"));
        let well_begun = name[scope..].starts_with(|first: char| first.is_ascii_alphanumeric());
        let scope_is_plain = name[..scope].chars().all(|next| is_name_char(next) || matches!(next, '@' | '/'));
        (well_begun && well_ended && scope_is_plain && !is_file).then_some(name)
    }

    /// The one spelling of a name that the registry accepts in several.
    pub fn normalize(self, name: &str) -> String {
        match self {
            Self::Npm => name.to_ascii_lowercase(),
            Self::PyPi | Self::Crates => name.to_ascii_lowercase().replace(['_', '.'], "-"),
        }
    }
}
