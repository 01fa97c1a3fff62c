//! The block between `---` lines at the top of a `SKILL.md`.
//!
//! Much published front matter is not valid YAML, so each key is read by itself: a fault in one costs no other, and
//! an unquoted value is text whatever it holds.

/// A `SKILL.md` split into its two parts.
pub(crate) struct Document<'a> {
    /// The lines of the front matter, each with its number in the file.
    lines: Vec<(usize, &'a str)>,
    pub(crate) body: &'a str,
}

/// The value of a key, on one line and free of control characters.
pub(crate) struct Field {
    pub(crate) text: String,
    pub(crate) line: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Missing,
    Unclosed,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, Fault> {
        let mut rest = crate::text::split_bom(text).1;
        let mut lines = Vec::new();
        let mut opened = false;
        for (number, line) in (1..).zip(rest.split_inclusive('\n')) {
            rest = &rest[line.len()..];
            match (opened, line.trim_end()) {
                (true, "---") => return Ok(Self { lines, body: rest }),
                (true, line) => lines.push((number, line)),
                (false, "---") => opened = true,
                (false, "") => {}
                (false, line) if line.starts_with("<!--") && line.ends_with("-->") => {}
                (false, _) => return Err(Fault::Missing),
            }
        }
        Err(if opened { Fault::Unclosed } else { Fault::Missing })
    }

    /// The value of a top-level key, in any letter case. An empty value counts as none.
    pub(crate) fn field(&self, key: &str) -> Option<Field> {
        let margin = self.lines.iter().find(|(_, line)| key_of(line.trim_start()).is_some()).map(|(_, l)| indent(l))?;
        let opens = |line: &'a str| line.get(margin..).filter(|_| indent(line) == margin).and_then(key_of);
        let mut lines = self.lines.iter();
        let (line, first) = lines.find_map(|&(number, line)| {
            opens(line).filter(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| (number, value))
        })?;
        let continued = lines
            .map(|&(_, line)| line)
            .take_while(|line| opens(line).is_none())
            .filter(|line| indent(line) > margin || !line.trim_start().starts_with('#'));
        let value: Vec<&str> = std::iter::once(first).chain(continued).map(str::trim).collect();
        let text = one_line(&scalar(&value));
        (!text.is_empty()).then_some(Field { text, line })
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Splits `key: value`, if the line has that form.
fn key_of(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    (is_word && !value.starts_with("//")).then_some((key, value))
}

/// The text of a block, quoted or plain scalar, given its trimmed lines.
fn scalar(lines: &[&str]) -> String {
    if let [first, rest @ ..] = lines
        && let Some(modifiers) = without_comment(first).strip_prefix(['|', '>'])
        && modifiers.chars().all(|c| c.is_ascii_digit() || "+-".contains(c))
    {
        return rest.join(" ");
    }
    let joined = lines.join("\n ");
    let joined = joined.trim();
    for quote in ['"', '\''] {
        if let Some(opened) = joined.strip_prefix(quote) {
            let unescaped_inside = || opened.strip_suffix(quote).unwrap_or(joined).to_owned();
            return serde_saphyr::from_str(joined).unwrap_or_else(|_| unescaped_inside());
        }
    }
    lines.iter().map(|line| without_comment(line)).collect::<Vec<_>>().join(" ")
}

/// YAML would also cut `Fixes #12` short, which no author means.
fn without_comment(line: &str) -> &str {
    line.split_once(" # ").map_or(line, |(text, _)| text.trim_end())
}

fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loose_front_matter_gives_its_description() {
        for (front, expected) in [
            ("description: Use when: releasing", "Use when: releasing"),
            ("Description:Fixes #12 # to do", "Fixes #12"),
            ("description: [beta] *fast*", "[beta] *fast*"),
            ("description: \"a \\\"b\\\"\\nc\" # note", "a \"b\" c"),
            ("description: 'it's loose'", "it's loose"),
            ("description: \"Ship\" means tag", "\"Ship\" means tag"),
            ("description: >-\n  one\n\n  # two: 2\nlicense: MIT", "one # two: 2"),
            ("description:\n\tone\nand two\n# note\ntags: [a", "one and two"),
            ("metadata:\n  description: inner\ndescription: outer", "outer"),
            ("  name: x\n  description: indented", "indented"),
            ("description: \u{1b}[2Jclear", "[2Jclear"),
        ] {
            let clean = format!("---\n{front}\n---\nbody");
            for text in [format!("\u{feff}\r\n{}", clean.replace('\n', " \r\n")), clean] {
                let document = Document::parse(&text).unwrap();
                assert_eq!(document.field("description").unwrap().text, expected, "{text:?}");
                assert_eq!(document.body, "body");
            }
        }
    }

    #[test]
    fn a_missing_or_open_block_is_told_apart() {
        assert_eq!(Document::parse("# Title\n---\n").err(), Some(Fault::Missing));
        assert_eq!(Document::parse("---\nname: x\n").err(), Some(Fault::Unclosed));
    }
}
