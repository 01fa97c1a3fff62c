//! What a confined tool can connect to. Every server here is the test's own.

use std::net::TcpListener;
use std::os::unix::net::{UnixDatagram, UnixListener};

use toolbang_testkit::assert_has;

use crate::{assert_allows, call, project};

fn python(code: &str) -> String {
    format!("python3 -c \"from socket import *; {code}\"")
}

#[test]
#[ignore = "needs a sandbox"]
#[cfg(target_os = "linux")]
fn this_hosts_servers_need_the_tag_and_a_tests_own_do_not() {
    let repo = project();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let hosts = python(&format!("create_connection(('127.0.0.1', {}))", server.local_addr().unwrap().port()));
    let own = python("s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())");
    assert_allows(&repo, &["@writes ."], &[&own], &[&hosts]);
    assert_allows(&repo, &["@readonly", "@network api.example.com"], &[], &[&hosts]);
    assert_has(&repo.run(&["check"]).stdout, &["no list of hosts"]);
    assert_allows(&repo, &["@readonly", "@network"], &[&own, &hosts], &["touch new"]);
    assert_has(&call(&repo, &["@writes ."], &hosts).failure(), &["from your own shell", "`@network`"]);
    assert_has(&call(&repo, &["@readonly"], &format!("{hosts} 2>/dev/null")).failure(), &["`@network`"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn no_tag_reaches_a_daemons_socket() {
    let repo = project();
    let _daemons = ["../daemon.sock", "dist/daemon.sock"].map(|path| UnixListener::bind(repo.root.join(path)).unwrap());
    let _log = UnixDatagram::bind(repo.root.join("../log")).unwrap();
    let refused = [
        python("socket(AF_UNIX).connect('../daemon.sock')"),
        python("socket(AF_UNIX).connect('dist/daemon.sock')"),
        python("socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'a', '../log')"),
    ];
    let (tags, pair) = (["@writes .", "@network"], python("a, b = socketpair(); a.send(b'a'); b.recv(1)"));
    assert_allows(&repo, &tags, &[&pair], &refused.each_ref().map(String::as_str));
    assert_has(&call(&repo, &tags, &refused[0]).failure(), &["is confined"]);
}

#[test]
#[ignore = "needs a sandbox"]
#[cfg(target_os = "linux")]
fn nor_one_without_a_file() {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::SocketAddr;

    let repo = project();
    let name = format!("toolbang-test-{}", std::process::id());
    let _daemon = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let connect = python(&format!("socket(AF_UNIX).connect(chr(0) + '{name}')"));
    assert_allows(&repo, &[], &[&connect], &[]);
    assert_allows(&repo, &["@readonly", "@network"], &[], &[&connect]);
}
