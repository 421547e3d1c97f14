"""Move this process into a cell, so that it need not start Python and import the SDK there.

bubblewrap builds the sandbox round a shell that only waits. A process that has been forked from a
warm one then joins that shell's namespaces, and gives up every privilege that it got by joining.
"""

import contextlib
import ctypes
import fcntl
import os
import resource
import sys
import tempfile

from looplab.teaching.sandbox.bubblewrap import WRITABLE
from looplab.teaching.sandbox.messages import Cell

NAMESPACES = ("ipc", "uts", "net", "pid", "mnt")
# From the kernel's headers.
NS_GET_USERNS = 0xB701
PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 24, 36, 38
MS_NOSUID_NODEV_REMOUNT = 2 | 4 | 32
CAPABILITY_VERSION = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)


def join(cell: Cell) -> None:
    """From here on, this process has the cell's files, and its children its process ids too."""
    os.setsid()
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, [cell.core])
    if cell.sandbox:
        _enter(cell.sandbox)
        for folder in WRITABLE:  # bubblewrap has `--size` only from version 0.7.
            size = f"size={cell.disk}".encode()
            flags = ctypes.c_ulong(MS_NOSUID_NODEV_REMOUNT)
            _checked(_libc.mount(None, folder.encode(), None, flags, size))
        _drop_capabilities()
    elif cell.user:
        os.setgroups([])
        os.setgid(cell.user)
        os.setuid(cell.user)
    caps = {
        resource.RLIMIT_DATA: cell.memory,
        resource.RLIMIT_FSIZE: cell.file_size,
        resource.RLIMIT_CORE: 0,
    }
    for kind, cap in caps.items():
        with contextlib.suppress(ValueError):  # macOS has no cap on memory.
            resource.setrlimit(kind, (cap, cap))
    os.chdir(cell.work)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = cell.temp


def set_traceable(allowed: bool) -> None:
    """Whether the same user's processes may read this one's memory, or open its files in /proc."""
    if sys.platform == "linux":
        _checked(_prctl(PR_SET_DUMPABLE, allowed))


def adopt_orphans() -> None:
    """A sandbox ends only once all in it are reaped, and a container's process 1 may never reap."""
    if sys.platform == "linux":
        _checked(_prctl(PR_SET_CHILD_SUBREAPER, 1))


def _enter(pid: int) -> None:
    handles = [os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY) for name in NAMESPACES]
    # The shell may be in a further user namespace, with no say over the others.
    owner = fcntl.ioctl(handles[-1], NS_GET_USERNS)
    if os.fstat(owner).st_ino != os.stat("/proc/self/ns/user").st_ino:  # noqa: PTH116
        _checked(_libc.setns(owner, 0))
    for handle in handles:
        _checked(_libc.setns(handle, 0))
    for handle in (owner, *handles):
        os.close(handle)


def _drop_capabilities() -> None:
    for capability in range(64):
        _prctl(PR_CAPBSET_DROP, capability)  # Those that this kernel lacks are refused.
    _checked(_prctl(PR_SET_NO_NEW_PRIVS, 1))
    header, nothing = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    _checked(_libc.capset(header, nothing))


def _prctl(option: int, value: int) -> int:
    return int(_libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _checked(status: int) -> None:
    if status:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
