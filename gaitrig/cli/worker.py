"""A process that fixes files. It reads JSON lines, the flags and then tasks, and answers each with a line."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError
from .job import Job
from .ledger import digest
from .table import figures_of

READY = "ready\n"


@dataclass(frozen=True)
class Task:
    name: str
    source: str
    draft: str  # written in place of `output`, so that a worker that is killed leaves nothing among the results
    output: str


@dataclass(frozen=True)
class Answer:
    error: str = ""
    input_digest: str = ""
    output_digest: str = ""
    figures: dict[str, Any] = field(default_factory=dict)


def attempt(job: Job, task: Task) -> Answer:
    """No fault in one file may stop the others."""
    try:
        input_digest = digest(Path(task.source))  # first, so that a file that changes meanwhile is done again
        figures = figures_of(job.run(task.source, task.draft).document)
        return Answer("", input_digest, digest(Path(task.draft)), figures)
    except GaitRigError as error:
        error.source = task.output if error.source == task.draft else error.source
        return Answer(str(error))
    except MemoryError:
        cause, remedy = "the take does not fit in memory", "Split it into shorter files, or give fewer --jobs"
    except Exception as error:
        cause, remedy = f"GaitRig failed on this file ({error!r})", "Report it as a fault, with the file"
    return Answer(str(GaitRigError(cause, remedy, source=task.source)))


def _serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    job = Job(argparse.Namespace(**json.loads(sys.stdin.readline())))
    print(READY, end="", file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(asdict(attempt(job, Task(**json.loads(line))))), file=answers, flush=True)


if __name__ == "__main__":
    _serve()
