//! Splits a justfile into items: each line that starts at the margin, as tokens, with the indented lines below it.

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// The value of a plain string.
    Text(String),
    /// A command in backticks, or a string that the task runner expands.
    Computed,
    Symbol(char),
}

#[derive(Default)]
pub(super) struct Item<'a> {
    pub(super) tokens: Vec<Token<'a>>,
    /// Where each token starts in `source`.
    pub(super) starts: Vec<usize>,
    pub(super) source: &'a str,
    /// The comment that ends the line, or is all of it.
    pub(super) comment: Option<&'a str>,
    pub(super) body: &'a str,
    /// A blank line comes before whatever follows.
    pub(super) ends_paragraph: bool,
}

/// The items of a justfile, or the number of the line where a string or bracket is left open.
pub(super) fn items(text: &str) -> Result<Vec<Item<'_>>, usize> {
    let mut items = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let mut item = line(rest).ok_or_else(|| text[..text.len() - rest.len()].matches('\n').count() + 1)?;
        rest = &rest[item.source.len()..];
        let mut continued = false;
        let in_body = |line: &&str| {
            let inside = continued || line.starts_with([' ', '\t', '\n']);
            continued = line.ends_with("\\\n");
            inside
        };
        (item.body, rest) = rest.split_at(rest.split_inclusive('\n').take_while(in_body).map(str::len).sum());
        item.ends_paragraph = !item.body.is_empty();
        items.push(item);
    }
    Ok(items)
}

/// One logical line, which goes on while a bracket is open.
fn line(text: &str) -> Option<Item<'_>> {
    let mut item = Item::default();
    let mut depth = 0_usize;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let (token, length) = match first {
            '\n' if depth == 0 => {
                rest = &rest[1..];
                break;
            }
            '#' => {
                let comment = rest.lines().next().unwrap_or(rest);
                item.comment = Some(comment);
                (None, comment.len())
            }
            '\\' if rest.starts_with("\\\n") => (None, 2),
            '"' | '\'' | '`' => string(rest).map(|(token, length)| (Some(token), length))?,
            'x' | 'f' if rest[1..].starts_with(['"', '\'']) => (Some(Token::Computed), 1 + string(&rest[1..])?.1),
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if first.is_ascii_alphabetic() || first == '_' => {
                let length = rest.find(|c| !is_name_char(c)).unwrap_or(rest.len());
                (Some(Token::Name(&rest[..length])), length)
            }
            _ => {
                depth = (depth + usize::from("([{".contains(first))).saturating_sub(usize::from(")]}".contains(first)));
                (Some(Token::Symbol(first)), first.len_utf8())
            }
        };
        if let Some(token) = token {
            item.tokens.push(token);
            item.starts.push(start);
        }
        rest = &rest[length..];
    }
    item.source = &text[..text.len() - rest.len()];
    (depth == 0).then_some(item)
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The string that starts the text, and its length in the source.
fn string(text: &str) -> Option<(Token<'static>, usize)> {
    let quote = ["\"\"\"", "'''", "```"].into_iter().find(|triple| text.starts_with(triple)).unwrap_or(&text[..1]);
    let mut value = String::new();
    let mut chars = text[quote.len()..].chars();
    while !chars.as_str().starts_with(quote) {
        match chars.next()? {
            '\\' if quote.starts_with('"') => match chars.next()? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                '\n' => {}
                other => value.push(other),
            },
            other => value.push(other),
        }
    }
    let token = if quote.starts_with('`') { Token::Computed } else { Token::Text(value) };
    Some((token, text.len() - chars.as_str().len() + quote.len()))
}

/// Splits tokens at each comma outside brackets.
pub(super) fn split_commas<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += nesting(token);
        depth == 0 && *token == Token::Symbol(',')
    })
}

/// How many tokens make the value that starts the slice: one, or a call or a bracketed group.
pub(super) fn value_length(tokens: &[Token<'_>]) -> usize {
    let name = usize::from(matches!(tokens, [Token::Name(_), Token::Symbol('('), ..]));
    let mut depth = 0;
    let closing = tokens[name..].iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    });
    closing.map_or(tokens.len(), |at| name + at + 1)
}

fn nesting(token: &Token<'_>) -> i32 {
    match token {
        Token::Symbol('(' | '[' | '{') => 1,
        Token::Symbol(')' | ']' | '}') => -1,
        _ => 0,
    }
}
