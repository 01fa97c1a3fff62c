//! A list of names in one string: the guard's tables then cost nothing to load.

/// Names with spaces between them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Names(pub(crate) &'static str);

impl Names {
    pub(crate) fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    pub(crate) fn has(self, name: &str) -> bool {
        self.iter().any(|listed| listed == name)
    }
}
