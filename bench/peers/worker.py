"""Serves one peer to `schur bench peers`: worker.py NAME DEVICE PRECISION THREADS.

Each line of input is a JSON request that names a method of Worker, and gets one line in reply.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from peer import Peer, Setup, Solver, Unavailable


class Worker:
    solver: Solver
    results: Sequence[Any]
    checked: list[int]

    def __init__(self, peer: Peer, precision: str) -> None:
        self.peer = peer
        self.precision = precision
        self.unload()

    def describe(self) -> dict[str, Any]:
        return {"name": self.peer.name, "software": self.peer.software, "operations": self.peer.operations}

    def load(self, operation: str, file: str, checked: list[int]) -> str | None:
        """Keeps the fastest way to solve the problem, and returns its name; None if the peer has no way at this size."""
        with np.load(file) as arrays:
            operands = {name: arrays[name].astype(self.precision, copy=False) for name in arrays}
        solvers = self.peer.solvers(operation, operands)
        if not solvers:
            return None
        fastest = next(iter(solvers))
        if len(solvers) > 1:
            solvers[fastest]()  # to warm up
            fastest = min(solvers, key=lambda name: self.audition(solvers[name]))
        self.solver, self.checked = solvers[fastest], checked
        return fastest

    def audition(self, solver: Solver) -> float:
        """Returns the time of a call: the best of several, if they are short."""
        self.solver = solver
        times = [self.time(1)]
        while sum(times) < 0.1 and len(times) < 5:
            times.append(self.time(1))
        return min(times)

    def time(self, repeats: int) -> float:
        def work() -> None:
            for _ in range(repeats):
                self.results = ()  # so that its memory can be reused
                self.results = self.solver()

        seconds = self.peer.seconds(work)
        await_idle_threads()
        return seconds

    def answer(self) -> list[list[float] | None]:
        taken = [self.peer.take(result, self.checked) for result in self.results]
        return [values.ravel().tolist() if np.isfinite(values).all() else None for values in taken]

    def unload(self) -> None:
        self.solver, self.results, self.checked = tuple, (), []


def await_idle_threads() -> None:
    """A library's threads spin for a while after its last call, which would slow the next contender."""
    nap = 0.005
    for _ in range(100):
        before = time.process_time()
        time.sleep(nap)
        if time.process_time() - before < nap / 10:
            return


def open_peer(name: str, setup: Setup) -> Peer | str:
    """Returns the peer, or why it cannot run."""
    if setup.threads and sys.platform == "linux":  # XLA sizes its pool by this, and by nothing else
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-setup.threads :])
    try:
        peer: Peer = importlib.import_module(f"peer_{name}").Library(setup)
    except ModuleNotFoundError as error:
        return f"{error.name} is not installed"
    except Unavailable as error:
        return str(error)
    return peer


def main(name: str, device: str, precision: str, threads: str) -> None:
    known = sorted(path.stem.removeprefix("peer_") for path in Path(__file__).parent.glob("peer_*.py"))
    if name not in known:
        sys.exit(f"there is no peer {name!r}; wanted gonum or one of {', '.join(known)}")
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints is no reply
    peer = open_peer(name, Setup(device, precision, int(threads)))
    worker = None if isinstance(peer, str) else Worker(peer, precision)
    for line in sys.stdin:
        request = json.loads(line)
        reply = getattr(worker, request["method"])(**request["arguments"] or {}) if worker else {"missing": peer}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
