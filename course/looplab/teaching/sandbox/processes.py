"""Watch a module's processes from outside, where its limits cannot be lifted."""

import contextlib
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from looplab.execute.ticks import PAUSE, TICK

MB = 2**20
BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


@dataclass(frozen=True)
class Limits:
    """Far above what an answer needs. The seconds are those of a `Stopwatch`."""

    test_seconds: float = 25
    chapter_seconds: float = 55
    memory: int = 512 * MB  # For one process. All of them together may hold four times this.
    processes: int = 64
    file_size: int = 32 * MB
    disk: int = 128 * MB  # For each writable folder.
    output: int = 8 * MB


class Overrun(Exception):
    """A module went past a limit. The message completes "Your code ..."."""


class Cancelled(Exception):
    """The instructor stopped the run, so whatever was under way must not be kept."""


@dataclass
class Stopwatch:
    """How long some processes would have taken on a machine with nothing else to do.

    While any of them wants a processor, it counts the time that they get. While all of them are
    asleep, it counts ticks. So neither a busy machine nor a pause moves it much.
    """

    seconds: float = 0
    paused: bool = False

    def count(self, waited: float, used: float, is_busy: bool) -> None:
        self.paused |= waited > PAUSE
        tick = min(waited, 2 * TICK)
        self.seconds += min(max(used, tick / 20), tick) if is_busy else tick


def lines_from(
    judge: socket.socket,
    roots: Sequence[int],
    limits: Limits,
    watch: Stopwatch,
    cancel: threading.Event,
) -> Iterator[bytes]:
    """The judge's reports, until it ends or the processes under `roots` overrun."""
    pending, total, heard, ticked = b"", 0, watch.seconds, time.time()
    used: dict[int, float] = {}
    poll = select.poll()
    poll.register(judge, select.POLLIN)
    while not cancel.is_set():
        if poll.poll(TICK * 1000):
            try:
                chunk = judge.recv(65536)
            except ConnectionError:
                chunk = b""
            if not chunk:
                watch.paused |= time.time() - ticked > PAUSE
                return
            *lines, pending = (pending + chunk).split(b"\n")
            total, heard = total + len(chunk), watch.seconds
            if total > limits.output:
                raise Overrun("sent the grader too much output")
            yield from lines
        if abs(waited := time.time() - ticked) >= TICK:
            ticked += waited
            before, (used, is_busy) = used, _look_at(_family(roots), limits)
            spent = sum(max(seconds - before.get(pid, 0), 0) for pid, seconds in used.items())
            watch.count(abs(waited), spent, is_busy)
        if watch.seconds - heard > limits.test_seconds or watch.seconds > limits.chapter_seconds:
            raise Overrun("ran out of time")
    raise Cancelled


def end(roots: Sequence[int]) -> None:
    """Kill these processes, each of which leads a group, and all that they started."""
    for pid in _family(roots):
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(pid, signal.SIGKILL)


def _look_at(family: Sequence[int], limits: Limits) -> tuple[dict[int, float], bool]:
    """The processor's time that each has had, and whether any wants more."""
    if len(family) > limits.processes:
        raise Overrun(f"started more than {limits.processes} processes")
    used, is_busy, memory = {}, False, 0
    for pid in family:
        with contextlib.suppress(psutil.Error), (process := psutil.Process(pid)).oneshot():
            used[pid] = sum(process.cpu_times()[:4])
            is_busy |= process.status() in BUSY
            memory += process.memory_info().rss
    if memory > 4 * limits.memory:
        raise Overrun("ran out of memory")
    return used, is_busy


def _family(roots: Sequence[int]) -> list[int]:
    """The processes and their descendants."""
    family = list(roots)
    for member in family:
        with contextlib.suppress(OSError, psutil.Error):
            if _LISTS_CHILDREN:  # Far quicker than psutil, which reads every process.
                for thread in Path(f"/proc/{member}/task").iterdir():
                    family += map(int, (thread / "children").read_bytes().split())
            else:
                family += (each.pid for each in psutil.Process(member).children())
    return family


_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()
