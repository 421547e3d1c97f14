"""Give each cell one core. A judge and its module take turns, and do so fastest on the same one."""

import os
import random
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

_cells: Counter[int] = Counter()  # On each core.
_lock = threading.Lock()


def cores() -> list[int]:
    """Those that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return sorted(affinity(0) if affinity else range(os.cpu_count() or 1))


@contextmanager
def quietest_core() -> Iterator[int]:
    """Among equals it is left to chance, so that two graders do not crowd the first."""
    with _lock:
        core = min(cores(), key=lambda each: (_cells[each], random.random()))
        _cells[core] += 1
    try:
        yield core
    finally:
        with _lock:
            _cells[core] -= 1
