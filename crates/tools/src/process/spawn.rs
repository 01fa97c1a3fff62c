//! `posix_spawn` with a new session.
//!
//! The standard library can only start a session through `fork`, whose cost grows with our memory, and it copies
//! the environment for every child that changes a variable. This file holds the crate's only unsafe code.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_short};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::process::Pid;

use super::Command;

#[cfg(target_os = "macos")]
const POSIX_SPAWN_SETSID: c_int = 0x0400;
#[cfg(not(target_os = "macos"))]
const POSIX_SPAWN_SETSID: c_int = libc::POSIX_SPAWN_SETSID as c_int;

unsafe extern "C" {
    // In glibc 2.29, musl 1.1.24 and macOS 10.15; the libc crate declares it only for some of them.
    fn posix_spawn_file_actions_addchdir_np(
        actions: *mut libc::posix_spawn_file_actions_t,
        path: *const c_char,
    ) -> c_int;
}

/// An environment variable in the form that the kernel takes.
#[derive(Clone)]
pub struct Variable(CString);

impl Variable {
    /// `None` if there is a NUL in it.
    pub fn new(name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Option<Self> {
        CString::new([name.as_ref().as_bytes(), value.as_ref().as_bytes()].join(&b'=')).ok().map(Self)
    }

    /// The name and its `=`.
    fn prefix(&self) -> &[u8] {
        self.0.as_bytes().split_inclusive(|&byte| byte == b'=').next().unwrap_or_default()
    }

    pub(crate) fn size(&self) -> usize {
        self.0.as_bytes_with_nul().len()
    }
}

/// Shows the name only, as the value may be secret.
impl std::fmt::Debug for Variable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(self.prefix()))
    }
}

/// The variables that every child gets, prepared once.
pub type InheritedVariables = Vec<Variable>;

/// Starts `command` as the leader of a new session, with `stdio` as its descriptors 0, 1 and 2.
pub(super) fn spawn(command: &Command, inherited: &InheritedVariables, stdio: [BorrowedFd<'_>; 3]) -> io::Result<Pid> {
    let c_string = |text: &OsStr| CString::new(text.as_bytes());
    let arguments = command.argv.iter().map(|argument| c_string(argument)).collect::<Result<Vec<_>, _>>()?;
    let program = arguments.first().ok_or(io::ErrorKind::InvalidInput)?;
    let cwd = c_string(command.cwd.as_os_str())?;
    let argv = pointers(arguments.iter().map(CString::as_c_str));
    let kept =
        inherited.iter().filter(|old| !command.variables.iter().any(|new| old.0.as_bytes().starts_with(new.prefix())));
    let envp = pointers(kept.chain(&command.variables).map(|variable| variable.0.as_c_str()));

    let (mut actions, mut attributes) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let mut signals = MaybeUninit::uninit();
    let mut pid = 0;
    // SAFETY: each structure is initialised by its own function before any other use, stays in place, and is destroyed
    // once by its guard. The strings, the null-terminated pointer arrays and the descriptors outlive the call.
    unsafe {
        check(libc::posix_spawn_file_actions_init(actions.as_mut_ptr()))?;
        let actions = Destroy(actions.as_mut_ptr(), libc::posix_spawn_file_actions_destroy);
        for (target, source) in (0..).zip(stdio) {
            check(libc::posix_spawn_file_actions_adddup2(actions.0, source.as_raw_fd(), target))?;
        }
        check(posix_spawn_file_actions_addchdir_np(actions.0, cwd.as_ptr()))?;

        check(libc::posix_spawnattr_init(attributes.as_mut_ptr()))?;
        let attributes = Destroy(attributes.as_mut_ptr(), libc::posix_spawnattr_destroy);
        libc::sigemptyset(signals.as_mut_ptr());
        check(libc::posix_spawnattr_setsigmask(attributes.0, signals.as_ptr()))?;
        // Rust programs ignore SIGPIPE, and `yes | head` in a script would inherit that.
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        check(libc::posix_spawnattr_setsigdefault(attributes.0, signals.as_ptr()))?;
        let flags = POSIX_SPAWN_SETSID | libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETSIGMASK;
        check(libc::posix_spawnattr_setflags(attributes.0, c_short::try_from(flags).map_err(io::Error::other)?))?;

        check(libc::posix_spawn(
            &raw mut pid,
            program.as_ptr(),
            actions.0,
            attributes.0,
            argv.as_ptr(),
            envp.as_ptr(),
        ))?;
    }
    Pid::from_raw(pid).ok_or_else(|| io::Error::other("the system gave no process id"))
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CStr>) -> Vec<*mut c_char> {
    strings.map(|string| string.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}

fn check(code: c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

/// An initialised structure and the function that frees it.
struct Destroy<T>(*mut T, unsafe extern "C" fn(*mut T) -> c_int);

impl<T> Drop for Destroy<T> {
    fn drop(&mut self) {
        // SAFETY: made only from a structure that was just initialised and outlives this guard.
        unsafe { (self.1)(self.0) };
    }
}

/// Whether `pid` is in the session of `leader`. Kernel threads are in session 0, which rustix cannot return.
pub(super) fn is_in_session(pid: Pid, leader: Pid) -> bool {
    // SAFETY: takes and returns plain numbers.
    unsafe { libc::getsid(pid.as_raw_pid()) == leader.as_raw_pid() }
}
