use serde_json::{Value, json};
use toolbang_testkit::{assert_has, repo};

fn listed(script: impl AsRef<[u8]>) -> Value {
    let repo = repo!();
    repo.script("t", script);
    repo.serve().tool("t")
}

#[test]
fn every_type_has_a_schema_that_providers_accept() {
    let tool = listed(
        "#!/bin/sh\n# @description D.\n# @param *s STR S\n# @arg i int=3\n# @param n float\n# @param b bool=false\n\
         # @param bare list\n# @param ids integer[]\n# @param o map\n# @param c a|b||a=b\n# @param cs x|y[]\n\
         # @param q string=\"two words\" Quoted\n# @param e string= Empty\n# @param l string[]=[\"a b\"] List\n\
         # @param prose Which one (a|b)\n",
    );
    let properties = json!({
        "s": {"type": "string", "description": "S"},
        "i": {"type": "integer", "default": 3},
        "n": {"type": "number"},
        "b": {"type": "boolean", "default": false},
        "bare": {"type": "array", "items": {}},
        "ids": {"type": "array", "items": {"type": "integer"}},
        "o": {"type": "object", "properties": {}},
        "c": {"type": "string", "enum": ["a", "b"], "default": "b"},
        "cs": {"type": "array", "items": {"type": "string", "enum": ["x", "y"]}},
        "q": {"type": "string", "description": "Quoted", "default": "two words"},
        "e": {"type": "string", "description": "Empty", "default": ""},
        "l": {"type": "array", "items": {"type": "string"}, "description": "List", "default": ["a b"]},
        "prose": {"type": "string", "description": "Which one (a|b)"},
    });
    assert_eq!(tool["inputSchema"], json!({"type": "object", "properties": properties, "required": ["s"]}));
    assert_eq!(listed("#!/bin/sh\n# @desc D.\n")["inputSchema"], json!({"type": "object", "properties": {}}));
}

#[test]
fn lines_continue_and_asides_do_not() {
    let tool = listed(
        "#!/usr/bin/env python3\n# Copyright Acme\n# @license MIT\n\n# /// script\n# dependencies = []\n# ///\n\n\
         # @DESCRIPTION First,\n# shellcheck disable=SC2034\n# -----\n#\n#\tsecond.\n# @scope/package too.\n\
         # @Param x string One\n#   two\n# @author someone\n# not text\n\n# @param stranded string\n",
    );
    assert_eq!(tool["description"], "First,\nsecond.\n@scope/package too.");
    assert_eq!(tool["inputSchema"]["properties"], json!({"x": {"type": "string", "description": "One two"}}));
}

#[test]
fn every_comment_style_works_and_code_ends_the_header() {
    assert_eq!(
        listed("#!/bin/cat\n/*\n * Licence\n */\n// @desc Slashes.\n#include <stdio.h>\n// more\n")["description"],
        "Slashes."
    );
    assert_eq!(listed("#!/bin/cat\n-- @desc ทดสอบ 测试\nx = 1\n-- more\n")["description"], "ทดสอบ 测试");
    assert_eq!(listed(b"#!/bin/sh\n# @desc Latin body.\necho caf\xe9\n")["description"], "Latin body.");
    let licence = "# A line of a long licence.\n".repeat(500);
    assert_eq!(listed(format!("#!/bin/sh\n{licence}# @desc Late.\ntrue\n"))["description"], "Late.");
}

#[test]
fn a_faulty_parameter_skips_the_tool() {
    let repo = repo!();
    let faults: [(&[&str], &str); 5] = [
        (&["@param files[] array"], "not a parameter name"),
        (&["@param dry-run bool", "@param DRY_RUN bool"], "OCTOMIND_PARAM_DRY_RUN"),
        (&["@param n integer=many"], "must be an integer"),
        (&["@param s string=\"open"], "never closed"),
        (&["@secret TOKEN=hunter2"], "not the name of an environment variable"),
    ];
    let mut client = repo.serve();
    for (tags, reason) in faults {
        repo.tool("t", tags, "true");
        assert_eq!(client.names(), [""; 0]);
        assert_has(&client.call("t", json!({})).failure(), &[reason]);
    }
}

#[test]
fn scripts_run_as_editors_save_them() {
    let repo = repo!();
    let scripts = [
        "#!/usr/bin/env python3\r\n# @desc D.\r\nprint('hi')\r\n",
        "\u{feff}#!/usr/bin/env python3\r\n# @desc D.\r\nprint('hi')\r\n",
        "#!/usr/bin/env node\r\n// @desc D.\r\nif (require.main === module) console.log('hi')\r\n",
        "\u{feff}#!/bin/sh -e\n# @desc D.\n[ -x \"$0\" ]; echo hi\n",
        "\n#!/usr/bin/env python3\n# @desc D.\nprint('hi')\n",
        "#!/usr/bin/env python3 -u\n# @desc D.\nprint('hi')\n",
        "#!/usr/bin/env -S WORD=hi sh -u\n# @desc D.\necho $WORD\n",
        "#!/usr/bin/env -S ${NOTHING}sh\n# @desc D.\necho hi\n",
        "#! /bin/sh\n#\t@desc\tD.\necho hi",
        "# @desc D.\necho hi\n",
    ];
    let mut client = repo.serve();
    for script in scripts {
        repo.script("t", script);
        assert_eq!(client.tool("t")["description"], "D.");
        assert_eq!(client.call("t", json!({})).success(), "hi", "{script:?}");
    }
}

#[test]
fn what_cannot_start_says_why() {
    let repo = repo!();
    let mut client = repo.serve();
    repo.script("t", "#!/bin/sh\r\n# @desc D.\r\necho hi\r\n");
    assert_has(&client.call("t", json!({})).failure(), &["CRLF", "check --fix"]);
    for interpreter in ["/usr/bin/env nosuch", "/usr/bin/env -S nosuch -x", "/opt/nosuch"] {
        repo.script("t", format!("#!{interpreter}\n# @desc D.\n"));
        assert_has(&client.call("t", json!({})).failure(), &["nosuch` was not found", "install it"]);
    }
    for script in ["#!/usr/bin/env node\n// @desc D.\n", "#!/bin/bash\n# @desc D.\necho $BASH_SOURCE\n"] {
        repo.script("t", format!("\u{feff}{script}"));
        assert_has(&client.call("t", json!({})).failure(), &["byte order mark", "check --fix"]);
        assert_eq!(repo.run(&["check", "--fix"]).status, 0);
        client.call("t", json!({})).success();
    }
    let utf16: Vec<u8> = "\u{feff}#!/bin/sh\n# @desc D.\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    repo.script("t", utf16);
    assert_has(&client.call("t", json!({})).failure(), &["UTF-16"]);
    repo.script("t", format!("#!/bin/sh\n# @desc {}\n", "long ".repeat(60_000)));
    assert_has(&client.call("t", json!({})).failure(), &["256 KiB"]);
}

#[test]
fn a_missing_required_variable_starts_nothing() {
    let mut repo = repo!();
    repo.set("PRESENT", "1").set("EMPTY", "");
    repo.tool("t", &["@env *PRESENT, *EMPTY", "@secret *ABSENT The key", "@env OPTIONAL"], "touch ran");
    assert_has(&repo.serve().call("t", json!({})).failure(), &["needs EMPTY, ABSENT, which"]);
    assert!(!repo.has("ran"));
}

#[test]
fn a_slip_never_makes_a_tool_seem_safer() {
    let mut repo = repo!();
    repo.tool("denied", &["@readonly false"], "true");
    repo.tool("joined", &["@pin @destructive"], "true");
    repo.set("FIRST_ONE", "first-value").set("SECOND_ONE", "second-value");
    repo.tool("two", &["@secret FIRST_ONE SECOND_ONE both keys"], "echo $FIRST_ONE $SECOND_ONE");
    repo.run(&["trust", "denied"]).success();
    let mut client = repo.serve();
    assert_eq!(
        (client.tool("denied")["annotations"].take(), client.tool("joined")["annotations"].take()),
        (Value::Null, json!({"destructiveHint": true}))
    );
    assert_eq!(client.call("two", json!({})).success(), "[masked:FIRST_ONE] [masked:SECOND_ONE]");
    repo.script("late", "#!/bin/sh\nset -e\n# @description Too late.\n");
    assert_has(&repo.run(&["check"]).stdout, &["takes no value", "line of its own", "late:3"]);
}
