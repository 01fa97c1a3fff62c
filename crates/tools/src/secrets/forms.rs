//! The forms that a secret takes when a program prints it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use percent_encoding::percent_encode_byte;

use super::guess::is_random;
use crate::output;

/// What URL encoders leave alone beside letters and digits: RFC 3986, Python's `quote`, `encodeURIComponent`, a form.
const URL_SAFE_MARKS: [&str; 4] = ["-._~", "-._~/", "-._~!*'()", "-._*"];

/// Where `base64` and OpenSSL break their lines.
const BASE64_LINE_LENGTHS: [usize; 2] = [76, 64];

/// Every form of `value`, some more than once.
pub(super) fn of(value: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = vec![value.to_vec()];
    forms.extend(in_base64(value).into_iter().map(String::into_bytes));
    // Most secrets are tokens, which no kind of quoting or escaping changes.
    if !value.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte)) {
        let text = String::from_utf8_lossy(value);
        let traced = text.replace('\'', r"'\''");
        // A key of several lines may be shown indented, or in part.
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| is_random(line) && !line.contains(' '));
        let escaped = in_json(&text).into_iter().chain(in_url(value)).chain([traced]).chain(lines.map(str::to_owned));
        forms.extend(escaped.map(String::into_bytes).chain([output::clean(value)]));
    }
    forms
}

/// Inside a longer text such as `user:password`, a value starts at one of three places in a group of bytes. The
/// characters at its two ends depend on its neighbours, so they are left out.
fn in_base64(value: &[u8]) -> Vec<String> {
    let mut forms = vec![STANDARD.encode(value)];
    for offset in 0..3 {
        let mut encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], value].concat());
        encoded.truncate((offset + value.len()) * 4 / 3);
        if offset == 0 {
            forms.extend(BASE64_LINE_LENGTHS.map(|length| in_lines(&encoded, length)));
        }
        forms.push(encoded.split_off((offset * 4).div_ceil(3)));
    }
    let url_safe: Vec<String> = forms.iter().map(|form| form.replace('+', "-").replace('/', "_")).collect();
    [forms, url_safe].concat()
}

fn in_lines(ascii: &str, length: usize) -> String {
    ascii.as_bytes().chunks(length).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n")
}

/// As most languages write it, as Python, PHP and Go do, and as JSON inside a JSON string.
fn in_json(text: &str) -> [String; 5] {
    let quote = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let plain = quote(text);
    let escaping = |is_escaped: fn(char) -> bool| {
        let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
        plain.chars().map(|c| if is_escaped(c) { escape(c) } else { vec![c.to_string()] }.concat()).collect::<String>()
    };
    let ascii = escaping(|c| !c.is_ascii());
    [ascii.replace('/', r"\/"), ascii, escaping(|c| "<>&".contains(c)), quote(&plain), plain]
}

fn in_url(value: &[u8]) -> Vec<String> {
    let encode = |safe: &str, change_case: fn(&str) -> String| {
        let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || safe.as_bytes().contains(&byte);
        let encode_byte =
            |&byte: &u8| if is_safe(byte) { char::from(byte).into() } else { change_case(percent_encode_byte(byte)) };
        value.iter().map(encode_byte).collect::<String>()
    };
    let encoded = URL_SAFE_MARKS.iter().flat_map(|safe| [encode(safe, str::to_owned), encode(safe, str::to_lowercase)]);
    encoded.flat_map(|form| [form.replace("%20", "+"), form]).collect()
}
