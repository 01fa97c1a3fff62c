//! Guesses which values of variables are secret although no tool declares them.
//!
//! A wrong "no" leaks a secret, and a wrong "yes" garbles output. So a name that sounds secret is believed, unless the
//! name or the value shows that it is something ordinary.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;

use super::SHORTEST;
use crate::Environment;
use crate::variables::{is_name, may_be_secret, sounds_secret};

/// Passwords that every tutorial uses, and words that switch a feature.
const STOCK_VALUES: &str = "changeit changeme changethis clickhouse database development disabled elasticsearch keycloak localhost \
    localstack minioadmin mysecretpassword optional password postgres postgresql production rabbitmq required undefined";

/// A variable whose name ends like this says something about a secret, and does not hold it.
const DESCRIBING_ENDINGS: [&str; 8] = ["ALGORITHM", "ARN", "NAME", "NAMES", "NAMESPACE", "REGION", "TYPE", "VERSION"];
/// The same, unless its value looks generated: `TOKEN_HEADER` may name a header or hold one.
const SETTING_ENDINGS: &str = "AUDIENCE BACKEND CLASS DRIVER DURATION EXPIRATION EXPIRES EXPIRY FIELD FORMAT HASHER \
    HEADER IN ISSUER LIFETIME MODE PARAM POLICY PREFIX PROVIDER ROUTE SCOPE SCOPES STORAGE STORE STRATEGY TABLE TIMEOUT TTL";
const ADDRESS_ENDINGS: [&str; 3] = ["ENDPOINT", "URI", "URL"];

/// The last words of variables, and the keys of connection strings, that name a user or a database.
const ACCOUNT_WORDS: [&str; 10] =
    ["CATALOG", "DATABASE", "DB", "DBNAME", "ID", "PGDATABASE", "PGUSER", "UID", "USER", "USERNAME"];

/// What one environment shows about its own values.
pub(super) struct Guesser<'a> {
    environment: &'a Environment,
    accounts: OnceCell<HashSet<&'a str>>,
}

impl<'a> Guesser<'a> {
    pub(super) fn new(environment: &'a Environment) -> Self {
        Self { environment, accounts: OnceCell::new() }
    }

    /// Whether the whole `value` of the variable called `name` seems to be a secret.
    pub(super) fn is_secret(&self, name: &str, value: &str) -> bool {
        let is_named_so = sounds_secret(name) || (is_random(value) && may_be_secret(name));
        is_named_so && !describes_a_secret(name, value) && !is_path(name, value) && !self.is_ordinary(value)
    }

    /// Whether `value` is likely to turn up in output for reasons of its own, though it is used as a password.
    pub(super) fn is_ordinary(&self, value: &str) -> bool {
        // A token can stand where a user's name does, and is no less secret for that.
        let names_an_account = || !is_random(value) && self.accounts.get_or_init(|| self.accounts()).contains(value);
        is_stock(value) || is_number(value) || is_placeholder(value) || names_an_account()
    }

    /// Development set-ups use one word for the user, the database and the password.
    fn accounts(&self) -> HashSet<&'a str> {
        let is_account = |key: &str| {
            let key = key.to_ascii_uppercase();
            let is_database_name = key.ends_with("DB_NAME") || key.ends_with("DATABASE_NAME");
            (is_database_name || ACCOUNT_WORDS.contains(&&*last_word(&key))) && !sounds_secret(&key)
        };
        let mut accounts = HashSet::new();
        for (name, value) in self.environment.iter().filter_map(|(name, value)| name.to_str().zip(value.to_str())) {
            let pairs = pairs_in(value).chain([(name, value)]);
            accounts.extend(pairs.filter(|(key, _)| is_account(key)).map(|(_, value)| value));
            let logins = logins_in(value).filter(|login| login.password.is_some());
            accounts.extend(logins.flat_map(|login| [login.user, login.database]));
        }
        accounts
    }
}

pub(super) fn is_stock(value: &str) -> bool {
    STOCK_VALUES.split(' ').any(|stock| stock.eq_ignore_ascii_case(value))
}

fn describes_a_secret(name: &str, value: &str) -> bool {
    let ending = last_word(name);
    DESCRIBING_ENDINGS.contains(&&*ending)
        || (ADDRESS_ENDINGS.contains(&&*ending) && credentials_in_address(value).next().is_none())
        || (SETTING_ENDINGS.split(' ').any(|setting| setting == ending) && !is_random(value))
}

/// What a `.env` file has where the secret is yet to be filled in, or is kept elsewhere.
fn is_placeholder(value: &str) -> bool {
    const BEGINNINGS: [&str; 7] = ["change-me", "change_me", "op://", "replace-me", "replace_me", "your-", "your_"];
    let is_between = |start: &str, end: char| value.starts_with(start) && value.ends_with(end);
    let is_reference = value.strip_prefix('$').is_some_and(|name| is_name(name) && !name.contains(char::is_lowercase));
    let lower = value.to_ascii_lowercase();
    is_reference
        || is_between("${", '}') && !value.contains(":-")
        || is_between("$(", ')') && value.contains(' ')
        || is_between("<", '>') && !is_random(value)
        || BEGINNINGS.iter().any(|beginning| lower.starts_with(beginning))
        || lower.bytes().all(|byte| b"x*.".contains(&byte))
}

/// The secrets inside URLs and connection strings: `user:password@host`, `token@host` and `password=...`.
pub(super) fn passwords_in(value: &str) -> impl Iterator<Item = &str> {
    let in_logins =
        logins_in(value).filter_map(|login| login.password.or(Some(login.user).filter(|user| is_random(user))));
    let in_pairs = pairs_in(value).filter(|(key, value)| {
        let is_named_so =
            || key.eq_ignore_ascii_case("pwd") || sounds_secret(key) || (is_random(value) && may_be_secret(key));
        value.len() >= SHORTEST && is_named_so() && !is_path(key, value)
    });
    in_logins.chain(in_pairs.map(|(_, password)| password))
}

/// Whether a value is long and mixed enough to have been generated.
pub(super) fn is_random(value: &str) -> bool {
    value.len() >= 16 && value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// The parts of `user:password@host/database`.
struct Login<'a> {
    user: &'a str,
    password: Option<&'a str>,
    database: &'a str,
}

fn logins_in(value: &str) -> impl Iterator<Item = Login<'_>> {
    let urls = value.split("://").skip(1).chain(Some(value).filter(|value| value.contains("@tcp(")));
    urls.filter_map(|url| {
        // People leave `@` and `/` in passwords unescaped, but `host:8080/@scope` has no password.
        let (login, place) = url.split(char::is_whitespace).next()?.rsplit_once('@')?;
        let (user, password) = login.split_once(':').map_or((login, None), |(user, password)| (user, Some(password)));
        let port = password.and_then(|password| password.split_once('/')).map(|(port, _)| port);
        let database = place.split(['/', '?', ';']).nth(1).unwrap_or_default();
        let is_login = !user.contains('/') && port.is_none_or(|port| port.parse::<u16>().is_err());
        is_login.then_some(Login { user, password, database })
    })
}

fn pairs_in(value: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = value.split(['?', '&', ';', ' ']).filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (key, value.trim_matches(['"', '\''])))
}

/// Those, and the generated parts of the path and the query: a webhook's address is its own credential.
pub(super) fn credentials_in_address(address: &str) -> impl Iterator<Item = &str> {
    let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    let is_generated = |part: &&str| is_random(part) || (part.len() >= 20 && part.contains(char::is_uppercase));
    passwords_in(address).chain(after_scheme.split(['/', '?', '&', '=', '#']).skip(1).filter(is_generated))
}

fn last_word(name: &str) -> String {
    name.rsplit(['_', '-', '.']).next().unwrap_or_default().to_ascii_uppercase()
}

/// A longer run of digits is no amount or limit that anyone types, and does not turn up in output by chance.
fn is_number(value: &str) -> bool {
    const MOST_DIGITS: usize = 20;
    let digits = value.trim().trim_start_matches(['-', '+']).replacen('.', "", 1).replace(['_', ','], "");
    digits.len() <= MOST_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// Base64 may start with a slash too, so an absolute path has to start in a folder that exists, or be named a path.
fn is_path(name: &str, value: &str) -> bool {
    let is_named_so = ["_FILE", "_PATH", "_DIR"].iter().any(|suffix| name.ends_with(suffix));
    let starts_in_a_folder = || {
        let first = value.strip_prefix('/').and_then(|rest| rest.split_once('/')).map(|(first, _)| first);
        first.is_some_and(|first| !first.is_empty() && Path::new("/").join(first).is_dir())
    };
    let is_relative = ["~/", "./", "../"].iter().any(|prefix| value.starts_with(prefix));
    !value.contains('\n') && (is_relative || (is_named_so && value.contains(['/', '.'])) || starts_in_a_folder())
}
