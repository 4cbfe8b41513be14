"""Tasks shared among worker processes.

Not `multiprocessing`: forking Blender is unsafe, a spawned Python cannot import an extension by the name that
Blender gives it, and there one dead worker breaks the whole pool.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from ..core.errors import GaitRigError
from ..core.formats.table import suffixes
from .fix_job import Job
from .ledger import digest, metrics_of, source_digest

READY = "ready\n"
_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_POLL_S = 0.2  # on Windows, Ctrl-C does not break a wait


@dataclass(frozen=True)
class Task:
    name: str
    source: str
    draft: str  # written in place of `output`, so that a worker that is killed leaves nothing among the results
    output: str
    number: int = 0  # from 1, if the source holds several takes


@dataclass(frozen=True)
class Answer:
    error: str = ""
    input_digest: str = ""
    output_digest: str = ""
    metrics: dict[str, Any] = field(default_factory=dict)


def attempt(job: Job, task: Task) -> Answer:
    """No fault in one file may stop the others."""
    try:
        input_digest = source_digest(Path(task.source))  # first, so that a file that changes meanwhile is done again
        metrics = metrics_of(job.run(task.source, task.output, draft=task.draft, number=task.number).document)
        return Answer("", input_digest, digest(Path(task.draft)), metrics)
    except GaitRigError as error:
        error.source = task.output if error.source == task.draft else error.source
        return Answer(str(error))
    except MemoryError:
        cause, remedy = "the take does not fit in memory", "Split it into shorter files, or give fewer --jobs"
    except Exception as error:
        cause, remedy = f"GaitRig failed on this file ({error!r})", "Report it as a fault, with the file"
    return Answer(str(GaitRigError(cause, remedy, source=task.source)))


def _serve() -> None:
    """A worker reads JSON lines, the flags and then tasks, and answers each task with a line."""
    answers, sys.stdout = sys.stdout, sys.stderr
    start = json.loads(sys.stdin.readline())
    if start["suffixes"] != suffixes():  # a program has added a format that only its own process knows
        return
    job = Job(argparse.Namespace(**start["flags"]))
    print(READY, end="", file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(asdict(attempt(job, Task(**json.loads(line))))), file=answers, flush=True)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def answers(
    job: Job, flags: Mapping[str, Any], tasks: Sequence[Task], count: int
) -> Generator[tuple[Task, Answer], None, None]:
    """Each task's answer as it comes. Where no worker can start, `job` does the work here, a file at a time."""
    waiting = deque(tasks)
    heard: SimpleQueue[tuple[_Worker, str]] = SimpleQueue()
    workers: list[_Worker] = []

    def hire() -> None:
        with suppress(OSError):
            workers.append(_Worker(flags, heard))

    try:
        for _ in range(min(count, len(waiting))):
            hire()
        while any(worker.task for worker in workers) or (workers and waiting):
            try:
                worker, line = heard.get(timeout=_POLL_S)
            except Empty:
                continue
            task = worker.task
            if line.endswith("\n"):
                worker.give(waiting.popleft() if waiting else None)
                if task:
                    yield task, Answer(**json.loads(line))
                continue
            workers.remove(worker)
            status = worker.stop()
            if task:  # one that died before its first task is not replaced, or that could go on for ever
                if waiting:
                    hire()
                yield task, _died(task, status)
    finally:
        for worker in workers:
            worker.stop()
    for task in waiting:
        yield task, attempt(job, task)


class _Worker:
    """Puts each line that its process answers on `heard`, and an empty one when the process ends."""

    def __init__(self, flags: Mapping[str, Any], heard: SimpleQueue[tuple[_Worker, str]]) -> None:
        self.task: Task | None = None
        self._process = subprocess.Popen(
            [sys.executable or "python3", "-P", "-m", "gaitrig.cli.pool"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            encoding="ascii",
            errors="replace",
        )
        self._listener = Thread(target=self._listen, args=(heard,), daemon=True)
        self._listener.start()
        self._send({"flags": flags, "suffixes": suffixes()})

    def _listen(self, heard: SimpleQueue[tuple[_Worker, str]]) -> None:
        is_ready = False
        for line in self._process.stdout or ():
            is_ready = is_ready or line == READY  # a site's start-up script may print first
            if is_ready and line.endswith("\n"):
                heard.put((self, line))
        heard.put((self, ""))

    def _send(self, value: Mapping[str, Any]) -> None:
        with suppress(OSError):  # the listener reports a process that has ended
            print(json.dumps(value), file=self._process.stdin, flush=True)

    def give(self, task: Task | None) -> None:
        self.task = task
        if task:
            self._send(asdict(task))

    def stop(self) -> int:
        with suppress(OSError), self._process:  # closes the pipes and waits
            self._process.kill()
            self._listener.join()
        return self._process.wait()


def _environment() -> dict[str, str]:
    """A worker finds this very copy of the package, and the NumPy that Blender may have brought."""
    home = str(Path(__file__).resolve().parents[2])
    paths = [path for path in sys.path if path]
    paths = paths if home in paths else [home, *paths]
    return {**dict.fromkeys(_THREAD_LIMITS, "1"), **os.environ, "PYTHONPATH": os.pathsep.join(paths)}


def _died(task: Task, status: int) -> Answer:
    how = f"signal {-status}" if status < 0 else f"status {status}"
    cause = f"the process that was fixing it ended with {how}, perhaps for lack of memory"
    return Answer(str(GaitRigError(cause, "Run the command again, with fewer --jobs", source=task.source)))


if __name__ == "__main__":
    _serve()
