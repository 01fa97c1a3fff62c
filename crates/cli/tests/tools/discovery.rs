use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use toolbang_testkit::{Outcome, assert_has, repo};

#[test]
fn executable_files_and_links_are_tools_sorted_by_name() {
    let repo = repo!();
    for name in ["zeta", "Alpha_1", "mid-dle", &"n".repeat(64)] {
        repo.tool(name, &[], "true");
    }
    let target = repo.write_executable(repo.home.join("elsewhere.sh"), "#!/bin/sh\n# @desc Linked.\necho linked\n");
    symlink(target, repo.root.join(".agents/tools/link")).unwrap();
    let mut client = repo.serve();
    assert_eq!(client.names(), ["Alpha_1", "link", "mid-dle", &"n".repeat(64), "zeta"]);
    assert_eq!(client.call("link", json!({})).success(), "linked");
}

#[test]
fn every_change_applies_to_the_next_listing_and_call() {
    // The large folder is watched, the small one is not.
    for others in [0, 150] {
        let repo = repo!();
        repo.user_settings("[search]\nabove = 1000");
        (0..others).for_each(|index| drop(repo.tool(&format!("other{index}"), &[], "true")));
        let mut client = repo.serve();
        for version in 0..6 {
            let param = format!("p{version}");
            repo.tool("t", &[&format!("@param *{param} string P")], &format!("echo v{version}"));
            assert_eq!(client.tool("t")["inputSchema"]["required"], json!([param]));
            assert_eq!(client.call("t", json!({param: "x"})).success(), format!("v{version}"));
        }
        fs::set_permissions(repo.root.join(".agents/tools/t"), Permissions::from_mode(0o644)).unwrap();
        assert_eq!(client.names().len(), others);
        fs::rename(repo.root.join(".agents"), repo.root.join("moved")).unwrap();
        repo.tool("fresh", &[], "true");
        assert_eq!(client.names(), ["fresh"]);
        assert_has(&client.call("t", json!({})).failure(), &["no tool `t`", "fresh"]);
    }
}

#[test]
fn an_edit_behind_a_link_shows_in_a_watched_folder() {
    let repo = repo!();
    repo.user_settings("[search]\nabove = 1000");
    (0..150).for_each(|index| drop(repo.tool(&format!("other{index}"), &[], "true")));
    let target = repo.write_executable("scripts/real", "#!/bin/sh\n# @desc Old.\n");
    symlink(target, repo.root.join(".agents/tools/link")).unwrap();
    let mut client = repo.serve();
    client.tools();
    assert_eq!(client.tool("link")["description"], "Old.");
    repo.write("scripts/real", "#!/bin/sh\n# @desc New.\n");
    assert_eq!(client.tool("link")["description"], "New.");
}

#[test]
fn built_in_names_cannot_be_taken() {
    let repo = repo!();
    let reserved = "shell view edit write skill search_tools call_tool call_readonly_tool call_destructive_tool \
        tool_output stop_tool";
    reserved.split(' ').for_each(|name| drop(repo.tool(name, &[], "touch ran")));
    assert_eq!(repo.serve().names(), [""; 0]);
    assert_eq!(repo.run(&["list"]).success().matches("name of a built-in tool").count(), 11);
    assert_has(&repo.run(&["call", "shell"]).failure(), &["built-in"]);
    assert!(!repo.has("ran"));
}

#[test]
fn the_nearest_definition_wins_and_runs_in_its_own_root() {
    let mut repo = repo!();
    repo.tool("both", &[], "echo top");
    repo.tool("top", &[], "pwd");
    repo.write_executable("packages/api/.agents/tools/both", "#!/bin/sh\n# @desc Near.\npwd\n");
    repo.write_executable("../.agents/tools/above", "#!/bin/sh\n# @desc Outside the repository.\n");
    repo.write("packages/api/src/lib.rs", "");
    repo.cwd = repo.root.join("packages/api/src");
    let mut client = repo.serve();
    assert_eq!(client.names(), ["both", "top"]);
    assert_eq!(client.call("both", json!({})).success(), repo.root.join("packages/api").to_str().unwrap());
    assert_eq!(client.call("top", json!({})).success(), repo.root.to_str().unwrap());
    assert_has(&repo.run(&["list"]).success(), &["hidden by the nearer"]);
    repo.write("packages/api/.agents/tools/top", "#!/bin/sh\n# @desc Not executable.\n");
    assert_eq!(client.names(), ["both"]);
    assert_has(&client.call("top", json!({})).failure(), &["not executable"]);
}

#[test]
fn outside_a_repository_only_the_folder_itself_counts() {
    let mut repo = repo!();
    fs::remove_dir_all(repo.root.join(".git")).unwrap();
    repo.tool("t", &[], "true");
    assert_eq!(repo.serve().names(), ["t"]);
    repo.cwd = repo.write("sub/file", "").parent().unwrap().to_owned();
    assert_eq!(repo.serve().names(), [""; 0]);
}

#[test]
fn root_chooses_the_folder_and_must_be_real() {
    let mut repo = repo!();
    repo.tool("t", &[], "echo found");
    repo.cwd = repo.home.clone();
    assert_eq!(repo.run(&["call", "--root", repo.root.to_str().unwrap(), "t"]).success(), "found\n");
    assert_has(&repo.run(&["serve", "--root", "${workspaceFolder}"]).failure(), &["placeholder"]);
    assert_has(&repo.run(&["serve", "--root", "nowhere"]).failure(), &["nowhere", "exists"]);
}

#[test]
fn a_name_cannot_lead_out_of_the_folder() {
    let repo = repo!();
    repo.tool("t", &[], "true");
    let outside = repo.write_executable("outside", "#!/bin/sh\n# @desc No tool.\ntouch ran\n");
    let mut client = repo.serve();
    for name in ["../../outside", outside.to_str().unwrap(), "", ".", "t\0"] {
        assert_has(&client.call(name, json!({})).failure(), &["There is no tool"]);
    }
    assert!(!repo.has("ran"));
}

#[test]
fn listing_runs_nothing_and_reads_only_the_top() {
    let repo = repo!();
    let script = repo.tool("huge", &[], "touch ran\nexit");
    fs::File::options().append(true).open(script).unwrap().set_len(1 << 36).unwrap();
    repo.shell("mkfifo -m 755 .agents/tools/pipe && ln -s /dev/zero .agents/tools/device").success();
    repo.git(&["config", "core.fsmonitor", "touch ran"]);
    assert_eq!(repo.serve().names(), ["huge"]);
    assert_eq!(repo.run(&["list", "--json"]).json()["skipped"], json!([]));
    assert!(!repo.has("ran"));
}

#[test]
fn the_debug_log_says_why_each_file_was_taken_or_skipped() {
    let repo = repo!();
    repo.tool("good", &[], "true");
    repo.script("mute", "#!/bin/sh\n");
    for variable in ["TOOLBANG_LOG", "OCTOMIND_LOG"] {
        let outcome = Outcome::of(repo.command(&["list"]).env(variable, "debug"), "");
        assert_has(&outcome.stderr, &["good: taken", "mute: skipped: no `@description`"]);
    }
    assert_eq!(repo.run(&["list"]).stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs a sandbox"]
fn a_passing_read_error_is_not_remembered() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    let repo = repo!();
    repo.tool("look", &["@readonly"], "true");
    repo.write(".agents/toolbang.toml", "[permissions]\n");
    repo.run(&["trust", "look"]).success();
    // A file is remembered only once it is older than the coarsest clock of a file system.
    std::thread::sleep(std::time::Duration::from_millis(3100));
    let mut client = repo.serve();
    let pid = client.process.id();
    let open = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count() as u64;
    let (pid, usual) = (Pid::from_raw(pid.try_into().unwrap()), getrlimit(Resource::Nofile));
    for spare in [0, 1] {
        repo.write(".agents/toolbang.toml", format!("[permissions]\n# {spare}\n"));
        prlimit(pid, Resource::Nofile, Rlimit { current: Some(open + spare), ..usual }).unwrap();
        client.tools();
        prlimit(pid, Resource::Nofile, usual).unwrap();
        assert_eq!(client.tool("look")["annotations"], json!({"readOnlyHint": true}));
    }
    prlimit(pid, Resource::Nofile, Rlimit { current: Some(0), ..usual }).unwrap();
    assert_eq!(client.names(), [""; 0]);
    prlimit(pid, Resource::Nofile, Rlimit { current: Some(open + 1), ..usual }).unwrap();
    client.tools();
    prlimit(pid, Resource::Nofile, usual).unwrap();
    assert_eq!(client.names(), ["look"]);
}

#[test]
fn a_repository_that_git_refuses_for_its_owner_is_refused() {
    let repo = repo!();
    repo.tool("t", &["@replaces npm test"], "echo ran");
    // Only root can give a file away.
    if std::os::unix::fs::chown(repo.root.join(".git"), Some(65_534), None).is_err() {
        return;
    }
    for command in [&["call", "t"][..], &["list"], &["serve"]] {
        assert_has(&repo.run(command).failure(), &["another user", "safe.directory"]);
    }
    assert!(!repo.run(&["guard", "--try", "npm test"]).stdout.contains("deny"));
    repo.git(&["config", "--global", "safe.directory", repo.root.to_str().unwrap()]);
    assert_eq!(repo.run(&["call", "t"]).success(), "ran\n");
}
