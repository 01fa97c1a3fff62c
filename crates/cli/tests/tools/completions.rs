use toolbang_testkit::{Terminal, assert_has, repo};

#[test]
fn bash_completes_tools_parameters_and_choices() {
    let repo = repo!();
    repo.tool("migrate", &["@param data_base staging|production Which"], "echo \"to $OCTOMIND_PARAM_DATA_BASE\"");
    let mut bash = repo.program("bash");
    bash.arg("--norc");
    let mut terminal = Terminal::start(bash);
    terminal.press("eval \"$(toolbang completions bash)\"; echo lo''aded\r");
    terminal.expect("loaded");
    terminal.press("toolbang cal\t--yes mig\t--dat\tprod\t\r");
    terminal.expect("to production");
    terminal.press("toolbang trust mig\t\r");
    terminal.expect("Trusted the tool migrate");
}

#[test]
fn the_manual_has_a_page_for_each_command() {
    let repo = repo!();
    repo.run(&["man", "pages"]).success();
    assert_has(&repo.read("pages/toolbang.1"), &[".TH toolbang 1", "serve"]);
    assert_has(&repo.read("pages/toolbang-call.1"), &["stdin"]);
}
