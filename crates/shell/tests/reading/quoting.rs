use std::process::Command;

use toolbang_shell::quote;

#[test]
fn a_quoted_word_reaches_a_program_as_it_is() {
    let words = ["", "a b", "it's", "$(echo x)", "*", "~", "a\nb", "\\", "#", "{a,b}", "done", "é=1"];
    let line = format!("printf '<%s>' {}", words.map(quote).join(" "));
    let printed = Command::new("bash").args(["-c", &line]).output().expect("bash").stdout;
    assert_eq!(String::from_utf8_lossy(&printed), format!("<{}>", words.join("><")));
    assert_eq!(quote("--filter=@acme/api"), "--filter=@acme/api");
}
