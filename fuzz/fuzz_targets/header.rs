//! Any file gives a header whose spans are inside it and whose defaults fit their types.
#![no_main]

use toolbang_tools::{header, variables};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let parsed = header::parse(&text);
    let problems = parsed.blockers.iter().chain(&parsed.remarks).filter_map(|problem| problem.span.clone());
    let reads = variables::read_through_accessors(&text);
    for span in problems.chain(header::stranded_tags(&text, parsed.end)).chain(reads) {
        assert!(text.get(span).is_some());
    }
    for param in &parsed.header.params {
        assert_eq!(text[param.span.clone()], param.name);
        if let Some(default) = &param.default {
            assert_eq!(param.value_type.coerce(default.clone()).as_ref(), Ok(default));
        }
    }
    assert_eq!(parsed.header.input_schema()["type"], "object");
    assert!(parsed.header.shebang.is_none_or(|shebang| !shebang.interpreter().is_empty()));
});
