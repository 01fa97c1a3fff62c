//! Any text gets a verdict in the example repository, and none as a quoted word. Nothing is run.
#![no_main]

use std::path::Path;
use std::sync::Arc;

use toolbang_guard::{Guard, GuardSettings, Pattern, PhantomFinder, TextKind, Verdict};
use toolbang_shell::{Layout, open_command, possible_variables, script_inputs, ships};
use toolbang_tools::Workspace;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let examples = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples"));
    let workspace = Arc::new(Workspace::discover(examples, [("HOME", "/nonexistent")].into_iter().collect()).unwrap());
    let guard = Guard::new(&workspace);
    guard.judge(text).verdict();
    assert!(matches!(guard.judge(&format!("echo '{}'", text.replace('\'', ""))).verdict(), Verdict::Pass));
    drop((Pattern::parse(text), ships("x", text), possible_variables(text), Layout::read(text), open_command(text)));
    let finder = PhantomFinder::new(&workspace, &GuardSettings::default());
    let phantoms = [TextKind::Shell, TextKind::Markdown, TextKind::Code].map(|kind| finder.in_text(text, kind));
    let reads = script_inputs(text).variables.into_iter().map(|read| read.span);
    for span in phantoms.into_iter().flatten().map(|phantom| phantom.span).chain(reads) {
        assert!(text.get(span).is_some());
    }
});
