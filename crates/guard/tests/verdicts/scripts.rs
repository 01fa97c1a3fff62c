use toolbang_guard::{GuardSettings, PhantomFinder, TextKind};
use toolbang_shell::script_inputs;

use crate::project::Project;

fn phantoms(text: &str, kind: TextKind) -> Vec<&str> {
    let project = Project::new();
    let finder = PhantomFinder::new(&project.workspace(), &GuardSettings::default());
    finder.in_text(text, kind).into_iter().map(|phantom| &text[phantom.span]).collect()
}

#[test]
fn a_script_is_searched_whole() {
    let script =
        "# npx in-comment\nunused() { npx one-a@1; }\necho 'npx in-text'\nsh -c 'uvx two-b'\nif ) (\nnpx three-c\n";
    assert_eq!(phantoms(script, TextKind::Shell), ["one-a", "two-b", "three-c"]);
}

#[test]
fn a_span_ends_inside_a_broken_script() {
    assert_ne!(phantoms("/\nuvx bash -0\x01<<EOF\nuvx bash -0g", TextKind::Shell), [""; 0]);
}

#[test]
fn markdown_counts_its_code_and_only_plain_commands_in_prose() {
    let text = "Use npx to run it, as `npx one-a --fix` or `npx <package>` or `npx package-name`.\n\n\
                - Then:\n\n  ```console\n  $ npx \\\n     two-b\n  $ pip install reqeusts\n  ```\n\n\
                > ```sh\n> uvx three-c\n> ```\n\nLast, run npx four-d.\n\n```js\nexec(\"npx five-e\")\n```\n";
    let expected = ["one-a", "two-b", "reqeusts", "three-c", "four-d", "five-e"];
    assert_eq!(phantoms(text, TextKind::Markdown), expected);
    assert_eq!(phantoms(&format!("\u{feff}{}", text.replace('\n', "\r\n")), TextKind::Markdown), expected);
}

#[test]
fn other_languages_count_their_string_literals() {
    let code = "run(['npx', '-y', 'one-a', path])\nrun(['npx', name])\nsystem(\"uvx two-b .\")  # npx three-c\n";
    assert_eq!(phantoms(code, TextKind::Code), ["one-a", "two-b"]);
}

#[test]
fn inputs_are_what_the_script_never_sets() {
    let script = "a=1; read -r b; for c in x; do :; done; local d\nREGION=${REGION:-eu}\n\
                  echo $a $b $c $d $RANDOM \"$TOKEN\" ${LEVEL:-1} '$QUOTED' $REGION $1\nf() { echo \"$2\"; }\nset -- x; echo \"$@\"\n";
    let inputs = script_inputs(script);
    let reads: Vec<_> = inputs.variables.iter().map(|read| (&script[read.span.clone()], read.optional)).collect();
    assert_eq!(reads, [("REGION", true), ("TOKEN", false), ("LEVEL", true)]);
    assert_eq!(inputs.arguments.into_iter().map(|span| &script[span]).collect::<Vec<_>>(), ["$1"]);
}
