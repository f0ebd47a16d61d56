"""The system calls that an agent may make. Any other, such as io_uring's, seems not to exist.

Landlock leaves much alone: most kinds of socket, a file's mode and times, watching a folder,
System V IPC, key rings, other processes' limits and, before Linux 6.12, signals.
"""

import errno
import os
import socket
import sys

assert sys.platform == "linux"

from seccompy import Action, ArgCmp, CmpOp, Filter, FilterFlag, syscall_nr  # noqa: E402

from rbtui.agents.sandbox.landlock.policy import AT_FDCWD, LandlockPolicy  # noqa: E402

# Each acts only on the process itself, on what it has open, or on paths that Landlock guards.
_FREE = """
read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range
open openat openat2 creat dup dup2 dup3 pipe pipe2 sendfile splice tee copy_file_range flock
fsync fdatasync sync_file_range truncate ftruncate fallocate fadvise64 readahead memfd_create
stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
getdents getdents64 getcwd chdir fchdir umask mkdir mkdirat rmdir mknod mknodat
rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat
poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
brk mmap munmap mremap mprotect msync mincore madvise mlock mlock2 munlock mlockall munlockall
mbind get_mempolicy set_mempolicy membarrier pkey_alloc pkey_free pkey_mprotect mseal
map_shadow_stack futex futex_waitv futex_wait futex_wake futex_requeue set_robust_list rseq
clone clone3 fork vfork execve execveat exit exit_group wait4 waitid pidfd_open set_tid_address
arch_prctl restart_syscall rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend
rt_sigtimedwait sigaltstack pause alarm getitimer setitimer nanosleep clock_nanosleep
time times gettimeofday clock_gettime clock_getres
timer_create timer_settime timer_gettime timer_getoverrun timer_delete
getpid gettid getppid getpgrp getpgid setpgid getsid setsid uname sysinfo getrandom getcpu
getuid geteuid getgid getegid getresuid getresgid getgroups capget capset
setuid setgid setreuid setregid setresuid setresgid setgroups getrlimit setrlimit getrusage
getpriority sched_yield sched_getaffinity sched_getparam sched_getscheduler sched_getattr
sched_get_priority_max sched_get_priority_min
recvfrom recvmsg recvmmsg shutdown getsockname getpeername getsockopt
landlock_create_ruleset landlock_add_rule landlock_restrict_self
"""
_WITH_THE_NETWORK = "connect bind listen accept accept4 sendto sendmsg sendmmsg setsockopt"
_ON_A_PROCESS = "prlimit64 sched_setaffinity sched_setparam sched_setscheduler sched_setattr"
_OWNERS = "chown fchown lchown fchownat"
_ATTRIBUTES = """getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"""
_MODES_AND_TIMES = "chmod fchmod fchmodat utimensat"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"

_INT = 0xFFFFFFFF  # the kernel ignores the upper half of an `int`, so a filter must too
_SOCKET_TYPE = 0xF
# F_SETOWN and F_SETOWN_EX choose whom to signal. F_SETLEASE stalls others; F_NOTIFY watches them.
_REFUSED_FCNTLS = (8, 15, 1024, 1026)
# TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX and FIOCLEX.
_IOCTLS = (0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
_SO_BINDTOIFINDEX = 62
_PR_SET_DUMPABLE = 4


def allowed_calls(policy: LandlockPolicy, signals_are_scoped: bool) -> Filter:
    """The first rule that fits a call holds. `notify` leaves it to the supervisor."""
    calls = Filter(
        Action.ERRNO | errno.ENOSYS, flags=FilterFlag.NEW_LISTENER | FilterFlag.WAIT_KILLABLE_RECV
    )
    _add_shared_memory(calls)
    for number in _numbers(_FREE):
        calls.allow(number)
    for number in _numbers(_MODES_AND_TIMES):
        calls.notify(number)
    for number in _numbers(_SIGNALS):
        (calls.allow if signals_are_scoped else calls.notify)(number)
    if signals_are_scoped:
        calls.allow("pidfd_send_signal")
    for number in _numbers(_ON_A_PROCESS):
        calls.allow(number, args=[_is(0, 0)])
    calls.allow("setpriority", args=[_is(0, 0), _is(1, 0)])
    for number in _numbers(f"{_ON_A_PROCESS} setpriority {_OWNERS}"):
        calls.errno(number, errno.EPERM)
    for number in _numbers(_ATTRIBUTES):
        calls.errno(number, errno.ENOTSUP)
    for request in _REFUSED_FCNTLS:
        calls.errno("fcntl", errno.EPERM, args=[_is(1, request)])
    calls.allow("fcntl")
    for request in _IOCTLS:
        calls.allow("ioctl", args=[_is(1, request)])
    calls.errno("ioctl", errno.ENOTTY)
    # It seems to succeed. The supervisor could not act for a process that is not dumpable.
    calls.errno("prctl", 0, args=[_is(0, _PR_SET_DUMPABLE)])
    calls.allow("prctl")
    # With a listener of its own, an agent that outlived the supervisor could answer for it.
    calls.allow("seccomp", args=[_is(1, 0, FilterFlag.NEW_LISTENER)])
    _add_sockets(calls, policy)
    return calls


def _add_shared_memory(calls: Filter) -> None:
    """The calls of `sem_open` and `shm_open`, as narrowly as their numbers tell them."""
    here = _is(0, AT_FDCWD & _INT)
    for name, arguments in {
        "open": [_is(1, os.O_RDWR, os.O_ACCMODE)],
        "openat": [here, _is(2, os.O_RDWR, os.O_ACCMODE)],
        "link": [],
        "linkat": [here],
        "unlink": [],
        "unlinkat": [here, _is(2, 0)],
    }.items():
        for number in _numbers(name):
            calls.notify(number, args=arguments)


def _add_sockets(calls: Filter, policy: LandlockPolicy) -> None:
    # Not a pair for datagrams, which could send to any address.
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        calls.allow("socketpair", args=[_is(0, socket.AF_UNIX), _is(1, kind, _SOCKET_TYPE)])
    if policy.network:
        for family in (socket.AF_INET, socket.AF_INET6):
            calls.allow("socket", args=[_is(0, family)])
        calls.allow("socket", args=[_is(0, socket.AF_NETLINK), _is(2, socket.NETLINK_ROUTE)])
        for number in _numbers(_WITH_THE_NETWORK):
            calls.allow(number)
    else:
        # Landlock's rules name a port but no host, so the supervisor makes each connection.
        for protocol in (0, socket.IPPROTO_TCP) if policy.ports else ():
            tcp = [_is(1, socket.SOCK_STREAM, _SOCKET_TYPE), _is(2, protocol)]
            calls.allow("socket", args=[_is(0, socket.AF_INET), *tcp])
        calls.errno("socket", errno.ENETUNREACH, args=[_is(0, socket.AF_INET)])
        calls.notify("connect")
        # MSG_FASTOPEN connects without `connect`.
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
            calls.allow(name, args=[_is(flags, 0, socket.MSG_FASTOPEN)])
        # A device, or a route among IP's options, would take packets off the loopback.
        for option in (socket.SO_BINDTODEVICE, _SO_BINDTOIFINDEX):
            calls.errno("setsockopt", errno.EPERM, args=[_is(1, socket.SOL_SOCKET), _is(2, option)])
        for level in (socket.SOL_SOCKET, socket.IPPROTO_TCP):
            calls.allow("setsockopt", args=[_is(1, level)])
        for number in _numbers(f"{_WITH_THE_NETWORK} socketpair"):
            calls.errno(number, errno.EACCES)
    calls.errno("socket", errno.EAFNOSUPPORT)


def _is(argument: int, value: int, mask: int = _INT) -> ArgCmp:
    return ArgCmp(argument, CmpOp.MASKED_EQ, int(value), int(mask))


def _numbers(names: str) -> list[int]:
    numbers = []
    for name in names.split():
        try:
            numbers.append(syscall_nr(name))
        except ValueError:  # ARM lacks the older calls, such as `open`
            continue
    return numbers
