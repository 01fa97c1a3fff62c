//! A list of names in one string: a table of these needs no relocation when the program starts.

/// Names with spaces between them.
#[derive(Clone, Copy, Debug)]
pub struct Names(pub &'static str);

impl Names {
    /// Each name, in order.
    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.split_ascii_whitespace()
    }

    /// Whether `name` is one of them.
    pub fn has(self, name: &str) -> bool {
        self.iter().any(|listed| listed == name)
    }
}
