//! A fetch runs nothing of the tap's, asks nothing, and leaves the cache whole.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use toolbang_testkit::{eventually, repo};

use crate::tap_source::{LOCK, TapSource, hello, teammate_of, wrap_git};

#[test]
fn attributes_filters_and_hooks_play_no_part() {
    let source = TapSource::new();
    source.repo.write(".gitattributes", "* filter=mark text eol=crlf export-ignore\n");
    source.commit();
    let mut repo = repo!();
    let mark = format!("touch '{}'", repo.root.join("ran").display());
    repo.git(&["config", "--global", "filter.mark.smudge", &mark]);
    for hook in ["reference-transaction", "post-checkout"] {
        repo.write_executable(repo.home.join("hooks").join(hook), format!("#!/bin/sh\n{mark}\n"));
    }
    repo.git(&["config", "--global", "core.hooksPath", repo.home.join("hooks").to_str().unwrap()]);
    // As inside a git hook of the using repository.
    let objects = repo.root.join(".git/objects");
    repo.set("GIT_OBJECT_DIRECTORY", objects);

    repo.run(&["tap", "add", &source.url()]).success();

    assert_eq!(hello(&repo), "one");
    assert!(!repo.has("ran"));
    assert!(repo.git(&["count-objects"]).starts_with("0 objects"));
}

#[test]
fn links_work_inside_a_tap_and_never_lead_out_of_it() {
    let source = TapSource::new();
    let outside = source.repo.write_executable(source.repo.home.join("outside"), "#!/bin/sh\n# @description Outside\n");
    let tools = source.repo.root.join(".agents/tools");
    symlink("../tools/hello", tools.join("alias")).unwrap();
    symlink(&outside, tools.join("absolute")).unwrap();
    symlink(format!("{}{}", "../".repeat(30), outside.display()), tools.join("climbing")).unwrap();
    source.commit();
    let repo = repo!();

    let added = repo.run(&["tap", "add", &source.url()]);

    assert!(added.stderr.contains("tools/absolute") && added.stderr.contains("tools/climbing"), "{added:?}");
    assert_eq!(repo.serve().names(), ["alias", "bye", "hello"]);
}

#[test]
fn a_lock_file_cannot_give_git_an_option_or_a_command() {
    let mut repo = repo!();
    wrap_git(&mut repo, r#"touch "$HOME/git-ran""#);
    for (source, reference) in
        [("--upload-pack=touch ran", "main"), ("ext::touch ran", "main"), ("/x", "--upload-pack=x")]
    {
        let commit = "0".repeat(40);
        repo.write(
            LOCK,
            format!(
                "version = 1\n[[tap]]\nname = 'a'\nsource = '{source}'\nref = '{reference}'\ncommit = '{commit}'\n"
            ),
        );
        assert!(repo.run(&["tap", "update"]).failure().contains("is not a"));
    }
    assert!(!repo.home.join("git-ran").exists());
}

#[test]
fn an_unattended_fetch_asks_for_no_password() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/private", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.read(&mut [0; 4096]);
            let _ = stream.write_all(
                b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
            );
        }
    });
    let mut repo = repo!();
    let askpass = repo.write_executable(repo.home.join("askpass"), "#!/bin/sh\ntouch \"$HOME/asked\"\n");
    repo.set("GIT_ASKPASS", &askpass).set("SSH_ASKPASS", &askpass);

    assert!(repo.run(&["tap", "add", &url]).failure().contains("prompts disabled"));
    assert!(!repo.home.join("asked").exists());
}

#[test]
fn a_killed_fetch_leaves_nothing_half_done() {
    let source = TapSource::new();
    let repo = source.user(&[]);
    for step in ["fetch", "cat-file"] {
        let mut teammate = teammate_of(&repo);
        let stall = format!(
            r#"case "$*" in *" {step} "*) mkdir "$HOME/stalled" && while [ ! -e "$HOME/go" ]; do sleep 0.05; done && exit 1;; esac"#
        );
        wrap_git(&mut teammate, &stall);
        let mut sync = teammate.command(&["tap", "sync"]).stdin(Stdio::null()).spawn().unwrap();
        eventually("git is under way", || teammate.home.join("stalled").exists().then_some(()));
        sync.kill().unwrap();
        sync.wait().unwrap();
        teammate.write(teammate.home.join("go"), "");

        assert!(teammate.run(&["call", "hello"]).failure().contains("toolbang tap sync"));
        teammate.run(&["tap", "sync"]).success();
        assert_eq!(hello(&teammate), "one");
        assert_eq!(teammate.shell("find ~/.cache -name '.fetch-*'").success(), "");
    }
}

#[test]
fn adds_at_the_same_moment_all_land() {
    let source = TapSource::new();
    let repo = repo!();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            let (repo, url) = (&repo, source.url());
            scope.spawn(move || repo.run(&["tap", "add", &url, "--name", name]).success());
        }
    });

    assert_eq!(repo.read(LOCK).matches("[[tap]]").count(), 6);
    assert_eq!(hello(&repo), "one");
}

#[test]
fn a_short_commit_id_and_a_sha256_repository_both_pin() {
    let source = TapSource::new();
    source.repo.shell("rm -rf .git && git init -q --object-format=sha256").success();
    let first = source.commit();
    source.release("two");

    assert_eq!(hello(&source.user(&[])), "two");
    let repo = source.user(&["--ref", &first[..10]]);
    assert!(repo.read(LOCK).contains(&first));
    let teammate = teammate_of(&repo);
    teammate.run(&["tap", "sync"]).success();
    assert_eq!(hello(&teammate), "one");
}
