//! Starting a session's leader on Linux, the way `posix_spawn` does inside.
//!
//! The standard library can only start a session through `fork`, whose cost grows with our memory. `posix_spawn` maps a
//! stack and asks after every signal's handler on each start, which is a quarter of what a call costs us.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use rustix::process::{self, Pid, PidfdFlags, WaitOptions};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use super::{Command, Mark, Variable};

/// The child makes a few system calls, and at worst runs one of our signal handlers.
const CHILD_STACK_BYTES: usize = 32 * 1024;

#[repr(align(16))]
struct Stack(#[expect(dead_code, reason = "only its address is used")] MaybeUninit<[u8; CHILD_STACK_BYTES]>);

/// All that the child needs, made ready so that it allocates nothing.
struct Plan {
    argv: Vec<*const c_char>,
    envp: Vec<*const c_char>,
    cwd: CString,
    stdio: [c_int; 3],
    /// Written by the child if the program cannot be started.
    errno: c_int,
}

/// Starts `command` as the leader of a new session, with `stdio` as its descriptors 0, 1 and 2.
pub(super) fn spawn(command: &Command, inherited: &[Variable], stdio: [BorrowedFd<'_>; 3]) -> io::Result<Pid> {
    let c_string = |text: &OsStr| CString::new(text.as_bytes());
    let arguments = command.argv.iter().map(|argument| c_string(argument)).collect::<Result<Vec<_>, _>>()?;
    let mut plan = Plan {
        argv: pointers(arguments.iter().map(CString::as_c_str)),
        envp: pointers(command.environment(inherited).map(|variable| variable.assignment.as_c_str())),
        cwd: c_string(command.cwd.as_os_str())?,
        stdio: stdio.map(|stream| stream.as_raw_fd()),
        errno: 0,
    };
    let mut stack = Stack(MaybeUninit::uninit());
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: with CLONE_VFORK this thread sleeps until the child has started the program or exited, so the child has
    // `stack` and `plan`, and the strings that it points to, to itself. Each signal set is filled before it is read.
    let cloned = unsafe {
        // A signal meant for our group must not run our handler in the child before it has left that group.
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        let pid = libc::clone(become_program, (&raw mut stack).add(1).cast(), flags, (&raw mut plan).cast());
        let cloned = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error);
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        cloned
    };
    let pid = cloned?;
    if plan.errno != 0 {
        process::waitpid(Some(pid), WaitOptions::empty())?;
        return Err(io::Error::from_raw_os_error(plan.errno));
    }
    Ok(pid)
}

/// A descriptor that becomes readable when `pid` exits. Kernels before 5.3 have none.
pub(super) fn exit_notice(pid: Pid) -> Option<AsyncFd<OwnedFd>> {
    let notice = process::pidfd_open(pid, PidfdFlags::empty()).ok()?;
    // SAFETY: an `OwnedFd` stays open and the same for as long as the result owns it.
    unsafe { AsyncFd::register_with_interest(notice, Interest::READABLE) }.ok()
}

/// Runs in the child, in our memory.
extern "C" fn become_program(plan: *mut c_void) -> c_int {
    let mut none = MaybeUninit::uninit();
    // SAFETY: `plan` is the one that `spawn` lent, and its arrays end in a null pointer. These calls are all
    // async-signal-safe. The sources are pipes and files of our own, so none is among the descriptors 0 to 2.
    unsafe {
        let plan = &mut *plan.cast::<Plan>();
        let is_ready = libc::setsid() >= 0
            && (0..).zip(plan.stdio).all(|(target, source)| libc::dup2(source, target) >= 0)
            && libc::chdir(plan.cwd.as_ptr()) == 0;
        if is_ready {
            // Rust programs ignore SIGPIPE, and `yes | head` in a script would inherit that.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::sigemptyset(none.as_mut_ptr());
            libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
            libc::execve(plan.argv[0], plan.argv.as_ptr(), plan.envp.as_ptr());
        }
        plan.errno = *libc::__errno_location();
        libc::_exit(127)
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CStr>) -> Vec<*const c_char> {
    strings.map(CStr::as_ptr).chain([ptr::null()]).collect()
}

/// The process groups in the session of `leader`: `timeout` and shells with job control start their own. With a
/// `mark`, also those of the processes that have it.
pub(super) fn groups_of(leader: Pid, mark: Option<&Mark>) -> impl Iterator<Item = Pid> {
    let mark = mark.map(Mark::assignment);
    processes().filter_map(move |pid| {
        let has =
            |mark: &String| read(pid, "environ").split(|&byte| byte == 0).any(|variable| variable == mark.as_bytes());
        // SAFETY: takes and returns plain numbers. Kernel threads are in session 0, which rustix cannot return.
        let session = unsafe { libc::getsid(pid.as_raw_pid()) };
        (session == leader.as_raw_pid() || mark.as_ref().is_some_and(has)).then(|| process::getpgid(Some(pid)).ok())?
    })
}

/// Whether every process in the `groups` has exited. In a container, nobody may ever reap them.
pub(super) fn are_only_zombies(groups: &[Pid]) -> bool {
    processes().all(|pid| {
        // SAFETY: takes and returns plain numbers. Kernel threads are in group 0, which rustix cannot return.
        let own = unsafe { libc::getpgid(pid.as_raw_pid()) };
        // A process shows as a zombie while its other threads are still exiting, and its files are still open.
        let has_exited = |status: &str| status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n");
        !groups.iter().any(|group| group.as_raw_pid() == own)
            || has_exited(&String::from_utf8_lossy(&read(pid, "status")))
    })
}

fn processes() -> impl Iterator<Item = Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.ok()?.file_name().to_str()?.parse().ok()?))
}

/// It is empty for a process that has gone, or is another user's.
fn read(pid: Pid, file: &str) -> Vec<u8> {
    std::fs::read(format!("/proc/{}/{file}", pid.as_raw_pid())).unwrap_or_default()
}
