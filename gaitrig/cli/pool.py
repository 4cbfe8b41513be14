"""Tasks shared among worker processes.

Not `multiprocessing`: forking Blender is unsafe, a spawned Python cannot import an extension by the name that
Blender gives it, and there one dead worker breaks the whole pool. An extension may start no thread, and Windows cannot
wait on several pipes, so a worker makes an empty file beside its draft to say that its answer is coming.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError
from ..core.formats.table import suffixes
from .fix_job import Job
from .ledger import digest, metrics_of, source_digest
from .signals import uninterrupted

READY = "ready\n"
_THREAD_LIMITS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_POLL_S = 0.003


@dataclass(frozen=True)
class Task:
    name: str
    source: str
    draft: str  # written in place of `output`, so that a worker that is killed leaves nothing among the results
    output: str
    number: int = 0  # from 1, if the source holds several takes

    @property
    def done_mark(self) -> Path:
        return Path(f"{self.draft}.done")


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
        answer = attempt(job, task := Task(**json.loads(line)))
        try:
            task.done_mark.touch()
        except OSError:  # the command then tries the task itself, and says what is wrong with the disk
            return
        print(json.dumps(asdict(answer)), file=answers, flush=True)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def answers(
    job: Job, flags: Mapping[str, Any], tasks: Sequence[Task], count: int
) -> Generator[tuple[Task, Answer], None, None]:
    """Each task's answer as it comes. Where no worker can start, `job` does the work here, a file at a time."""
    waiting = deque(tasks)
    busy: dict[_Worker, Task] = {}
    with ExitStack() as stop_all:

        def give_next(worker: _Worker) -> None:
            busy[worker] = task = waiting.popleft()
            worker.send(asdict(task))

        def hire() -> None:
            with suppress(OSError), uninterrupted():
                stop_all.callback((worker := _Worker(flags)).stop)
                give_next(worker)

        for _ in range(min(count, len(waiting))):
            hire()
        while busy:
            if not (worker := next((one for one, task in busy.items() if one.is_through(task)), None)):
                time.sleep(_POLL_S)
                continue
            task = busy.pop(worker)
            if answer := worker.answer():
                if waiting:
                    give_next(worker)
                yield task, answer
            elif (status := worker.stop()) and worker.is_ready:
                if waiting:
                    hire()
                yield task, _died(task, status)
            else:  # one that could not start is not replaced, or that could go on for ever
                waiting.appendleft(task)
    for task in waiting:
        yield task, attempt(job, task)


class _Worker:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self.is_ready = False
        self._process = subprocess.Popen(
            [sys.executable or "python3", "-P", "-m", "gaitrig.cli.pool"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            encoding="ascii",
            errors="replace",
        )
        self.send({"flags": flags, "suffixes": suffixes()})

    def send(self, value: Mapping[str, Any]) -> None:
        with suppress(OSError):  # `is_through` finds a process that has ended
            print(json.dumps(value), file=self._process.stdin, flush=True)

    def is_through(self, task: Task) -> bool:
        return self._process.poll() is not None or os.path.exists(task.done_mark)  # noqa: PTH110

    def answer(self) -> Answer | None:
        """None if the process ends first."""
        for line in self._process.stdout or ():
            if self.is_ready and line.endswith("\n"):
                return Answer(**json.loads(line))
            self.is_ready |= line.endswith(READY)  # a site's start-up script may print first
        return None

    def stop(self) -> int:
        with suppress(OSError), self._process:  # closes the pipes and waits
            self._process.kill()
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
