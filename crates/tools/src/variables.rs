//! Environment variables as scripts mention them.

use std::ops::Range;

/// What comes just before a variable's name when Python, JavaScript, Ruby, Perl, PHP or Lua reads it.
const ACCESSORS: [&str; 10] = [
    "environ[",
    "environ.get(",
    "getenv(",
    "process.env.",
    "process.env[",
    "Deno.env.get(",
    "Bun.env.",
    "ENV[",
    "ENV.fetch(",
    "$ENV{",
];

/// Variables that a shell sets for itself, beside those that start with `BASH` or `ZSH_`.
const SET_BY_SHELL: &str = "_ COLUMNS EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HOSTNAME HOSTTYPE IFS LINENO \
    LINES MACHTYPE MAPFILE OLDPWD OPTARG OPTIND OSTYPE PIPESTATUS PPID PS1 PS2 PS4 PWD RANDOM REPLY SECONDS \
    SHELLOPTS SHLVL SRANDOM UID";

/// Variables that describe the user's session, beside those that start with `LC_` or `XDG_`.
const SET_BY_SYSTEM: &str = "CI EDITOR HOME LANG LOGNAME NO_COLOR PAGER PATH PWD SHELL TERM TMPDIR TZ USER";

/// Whether `name` can name an environment variable.
pub fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with(|c: char| c.is_ascii_digit()) && name.bytes().all(is_name_byte)
}

/// Whether a shell sets `name` for itself, so that a script does not take it from the environment.
pub fn is_set_by_shell(name: &str) -> bool {
    is_listed(SET_BY_SHELL, name) || name.starts_with("BASH") || name.starts_with("ZSH_")
}

/// Whether `name` describes the user's session, so that every program inherits it.
pub fn is_set_by_system(name: &str) -> bool {
    is_listed(SET_BY_SYSTEM, name) || name.starts_with("LC_") || name.starts_with("XDG_")
}

/// Whether `name` is there without anyone declaring it, because the shell, the system or toolbang sets it.
pub fn is_ambient(name: &str) -> bool {
    is_set_by_shell(name) || is_set_by_system(name) || name.starts_with("OCTOMIND_") || name.starts_with("TOOLBANG_")
}

/// Whether a variable's name says that it holds a secret.
pub fn sounds_secret(name: &str) -> bool {
    const WORDS: &str = "ACCESSTOKEN APIKEY APITOKEN AUTHORIZATION AUTHTOKEN CREDENTIAL CREDENTIALS PASS PASSPHRASE \
        PASSWD PAT SECRET SECRETKEY SSHPASS TOKEN";
    const KINDS_OF_KEY: &str = "ACCESS ACCOUNT ADMIN API APP AUTH DEPLOY ENCRYPTION LICENSE MASTER PRIVATE ROLE \
        SERVICE SIGNING";
    let mut previous = "";
    words_of(name).split_whitespace().any(|word| {
        let before = std::mem::replace(&mut previous, word);
        match word {
            "KEY" | "KEYS" => is_listed(KINDS_OF_KEY, before),
            // `MYSQL_PWD`, but not the working directory.
            "PWD" => !before.is_empty(),
            _ => word.ends_with("PASSWORD") || is_listed(WORDS, word),
        }
    })
}

/// Whether a name is like `STRIPE_KEY` or `API_TOKENS`, which leaves it to the value to tell.
pub(crate) fn may_be_secret(name: &str) -> bool {
    let words = words_of(name);
    let is_open = words.split_whitespace().any(|word| is_listed("CACHE GPG HOST PUBLIC PUBLISHABLE", word));
    !is_open && words.split_whitespace().next_back().is_some_and(|last| is_listed("AUTH KEY KEYS SECRETS TOKENS", last))
}

/// `TF_VAR_clientSecret` as `TF VAR CLIENT SECRET`.
fn words_of(name: &str) -> String {
    let mut words = String::with_capacity(name.len());
    let mut previous = ' ';
    for c in name.chars() {
        if !c.is_ascii_alphabetic() || (c.is_ascii_uppercase() && previous.is_ascii_lowercase()) {
            words.push(' ');
        }
        words.extend(c.is_ascii_alphabetic().then(|| c.to_ascii_uppercase()));
        previous = c;
    }
    words
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Where a script that is not a shell script reads a variable by its literal name, outside comment lines.
pub fn read_through_accessors(script: &str) -> Vec<Range<usize>> {
    let mut reads: Vec<Range<usize>> = ACCESSORS
        .iter()
        .flat_map(|accessor| script.match_indices(accessor))
        .filter_map(|(start, accessor)| {
            let rest = &script[start + accessor.len()..];
            let unquoted = rest.trim_start_matches(['"', '\'']);
            let is_quoted = unquoted.len() < rest.len();
            let (name, after) = unquoted.split_at(unquoted.bytes().take_while(|&byte| is_name_byte(byte)).count());
            let is_literal = if is_quoted { after.starts_with(['"', '\'']) } else { accessor.ends_with(['.', '{']) };
            let after = after.trim_start_matches(['"', '\'', ']', '}', ' ']);
            let is_read = !after.starts_with(['=', '(', '+']) || after.starts_with("==");
            let begins = script.len() - unquoted.len();
            (is_name(name) && is_literal && is_read && !in_comment_line(script, start))
                .then_some(begins..begins + name.len())
        })
        .collect();
    reads.extend(destructured(script));
    reads.sort_by_key(|span| span.start);
    reads
}

/// The names in `const { A, B = "x" } = process.env`.
fn destructured(script: &str) -> impl Iterator<Item = Range<usize>> {
    let patterns = script.match_indices("process.env").filter_map(|(start, found)| {
        let before = script[..start].trim_end().strip_suffix('=')?.trim_end().strip_suffix('}')?;
        let open = before.rfind(['{', '}'])? + 1;
        let is_whole = !script[start + found.len()..].starts_with(['.', '[']);
        (is_whole && !in_comment_line(script, start)).then(|| (open, &before[open..]))
    });
    patterns.flat_map(|(mut offset, pattern)| {
        pattern.split(',').filter_map(move |part| {
            let start = offset + part.len() - part.trim_start().len();
            offset += part.len() + 1;
            let length = part.trim_start().bytes().take_while(|&byte| is_name_byte(byte)).count();
            (length > 0).then_some(start..start + length)
        })
    })
}

/// Whether `script` holds `name` as a whole word.
pub(crate) fn mentions(script: &[u8], name: &str) -> bool {
    memchr::memmem::find_iter(script, name)
        .any(|start| !script.get(start + name.len()).copied().is_some_and(is_name_byte))
}

fn in_comment_line(script: &str, position: usize) -> bool {
    // A comment line is not this long, and minified code is.
    let nearby = &script[script.floor_char_boundary(position.saturating_sub(400))..position];
    let line = nearby.rsplit('\n').next().unwrap_or_default().trim_start();
    ["#", "//", "--", "* "].iter().any(|marker| line.starts_with(marker))
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
