//! Seccomp's part: the kinds of socket that neither a network namespace nor Landlock keeps inside.

use std::collections::BTreeMap;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// The bits of a socket's type that are not flags.
const TYPE_MASK: u64 = 0xf;

/// On x86-64, some kernels take each call under its number with this bit too.
const X32: i64 = 0x4000_0000;

/// A pair of connected stream sockets stays possible in any case, since runtimes talk to their children over those.
pub(super) fn restrict(refuses_unix_sockets: bool) -> Result<(), seccompiler::Error> {
    let argument = |index, comparison, value: i32| {
        let condition = SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, value.unsigned_abs().into());
        SeccompRule::new(vec![condition?])
    };
    // A virtual machine's host is reached without any network.
    let mut families = vec![argument(0, SeccompCmpOp::Eq, libc::AF_VSOCK)?];
    // A ring makes sockets without the calls that we filter. Programs that use one can do without.
    let mut refused = BTreeMap::from([(libc::SYS_io_uring_setup, Vec::new())]);
    if refuses_unix_sockets {
        families.push(argument(0, SeccompCmpOp::Eq, libc::AF_UNIX)?);
        // One of a pair of datagram sockets can send to any address.
        let of_type = |kind| argument(1, SeccompCmpOp::MaskedEq(TYPE_MASK), kind);
        refused.insert(libc::SYS_socketpair, vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?]);
    }
    refused.insert(libc::SYS_socket, families);
    if cfg!(target_arch = "x86_64") {
        refused.extend(refused.clone().into_iter().map(|(number, rules)| (number | X32, rules)));
    }
    let refusal = SeccompAction::Errno(libc::EPERM.unsigned_abs());
    let filter = SeccompFilter::new(refused, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
