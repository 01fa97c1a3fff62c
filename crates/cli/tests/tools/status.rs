//! A status says how the work went, whether or not anyone reads the output.

use toolbang_testkit::{Repo, repo};

/// The status of `command` when the reader of its output has already gone.
fn status_unread(repo: &Repo, command: &str) -> i32 {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    repo.program("bash").args(["-c", command]).stdout(writer).status().unwrap().code().unwrap()
}

#[test]
fn a_script_finds_its_reader_gone_as_it_would_in_a_pipeline() {
    let repo = repo!();
    repo.tool("endless", &[], "while :; do echo more; done");
    assert_eq!(status_unread(&repo, "toolbang call endless"), 141);
    repo.tool("careful", &[], "trap '' PIPE; while echo more 2>/dev/null; do :; done; touch finished; exit 7");
    assert_eq!((status_unread(&repo, "toolbang call careful"), repo.has("finished")), (7, true));
    repo.tool("quiet", &[], "echo one; sleep .2; touch quiet");
    assert_eq!((status_unread(&repo, "toolbang call quiet"), repo.has("quiet")), (0, true));
}

#[test]
fn our_own_commands_finish_their_work_and_keep_their_status() {
    let repo = repo!();
    repo.tool("bad", &[], "echo $OCTOMIND_PARAM_NOPE");
    for (command, status) in [("check", 1), ("check --json", 1), ("doctor", 1), ("trust </dev/null", 2), ("list", 0)] {
        assert_eq!(status_unread(&repo, &format!("toolbang {command} 2>/dev/null")), status, "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_a_failure() {
    let repo = repo!();
    repo.tool("t", &[], "echo data");
    for command in ["call t", "list"] {
        assert!(repo.shell(&format!("toolbang {command} > /dev/full")).failure().contains("No space"), "{command}");
    }
}
