use std::path::Path;

use toolbang_shell::CommandLine;

fn is_read(line: &str) -> bool {
    CommandLine::read(line, Path::new("/"), None).complete
}

#[test]
fn valid_text_of_the_greatest_length_is_within_the_limit_on_work() {
    let filled = |piece: &str| piece.repeat(128 * 1000 / piece.len());
    let statement = "if [[ -n ${A:-} ]]; then echo \"é $A\" 'b' | tee -a \"$(pwd)/log\" >/dev/null 2>&1; fi";
    // The padding keeps the number of commands below its own limit.
    assert!(is_read(&filled(&format!("{statement:200}\n"))));
    assert!(is_read(&filled("a=1\n")));
    assert!(is_read(&format!("cat <<END\n{}END", filled("| some $text | and more of it |\n"))));
    assert!(is_read(&format!("echo '{}'", filled("€"))));
}
