"""`gaitrig fix DIR -o DIR2`: every take of a folder."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError
from ..core.formats.files import check_writable, identity
from .job import Job
from .ledger import LEDGER_NAME, Entry, Ledger, digest
from .listing import check_apart, check_inputs_survive, list_takes, output_name
from .output import VERSION, complain, say
from .pool import answers, cores
from .table import TABLE_NAME, write_table
from .worker import Answer, Task
from .workspace import workspace

_SOME_FAILED = 1
_NOT_OPTIONS = ("run", "input", "output", "jobs", "marker")  # they change no result


def fix_folder(args: argparse.Namespace) -> int:
    """Return the exit status."""
    if not args.output:
        raise GaitRigError("the output folder has no name", "Give one after -o")
    folder, output, job = Path(args.input), Path(args.output), Job(args)
    flags = {name: value for name, value in vars(args).items() if name not in _NOT_OPTIONS}
    options = _options_digest(flags)
    names, unlisted = _checked_takes(args, job)
    rows: dict[str, dict[str, Any]] = {name: {"status": "waiting"} for name in names}
    rows |= {name: {"status": "failed", "message": message} for name, message in unlisted.items()}

    with workspace(output) as drafts:
        ledger = Ledger(output)
        check_writable(output / TABLE_NAME)
        ledger.begin()
        tasks = []
        for number, name in enumerate(names):
            if entry := ledger.finished(output_name(name), options, folder / name):
                rows[name] = {**entry.figures, "status": "done"}
            else:
                tasks.append(Task(name, str(folder / name), str(drafts / str(number)), str(output / output_name(name))))
        tasks.sort(key=_size, reverse=True)  # a long take that came last would leave the other cores idle
        kept = len(names) - len(tasks)
        say(f"{folder}: {len(tasks)} to fix" + (f", {kept} done already." if kept else "."))
        for message in (*unlisted.values(), *_rig_warnings(job)):
            complain(message)
        try:
            with closing(answers(job, flags, tasks, args.jobs or cores())) as coming:
                for count, (task, answer) in enumerate(coming, kept + 1):
                    rows[task.name] = row = _settle(task, answer, ledger, options)
                    _show(f"[{count}/{len(names)}]", task, row)
        finally:
            write_table(output / TABLE_NAME, rows)

    counts = Counter(row["status"] for row in rows.values())
    say(f"{counts['done']} done, {counts['failed']} failed. The figures are in {output / TABLE_NAME}")
    return _SOME_FAILED if counts["failed"] else 0


def _checked_takes(args: argparse.Namespace, job: Job) -> tuple[list[str], dict[str, str]]:
    folder, output = Path(args.input), Path(args.output)
    check_apart(folder, output, Ledger(output).entries)
    names, unlisted = list_takes(folder, output)
    if job.rig and job.rig.take.motion.frames == 1:  # a bare rig that is kept with the takes is not one of them
        names = [name for name in names if identity(folder / name) != identity(job.rig.path)]
    if not names and not unlisted:
        raise GaitRigError("the folder holds no BVH files", "Choose a folder of takes", source=args.input)
    inputs = [*(folder / name for name in names), *(Path(path) for path in (args.onto, args.map) if path)]
    check_inputs_survive(inputs, (output / output_name(name) for name in (*names, TABLE_NAME, LEDGER_NAME)))
    return names, unlisted


def _options_digest(flags: dict[str, Any]) -> str:
    contents = {name: digest(Path(flags[name])) for name in ("onto", "map") if flags[name] is not None}
    return hashlib.sha256(json.dumps([VERSION, flags | contents], sort_keys=True).encode()).hexdigest()


def _rig_warnings(job: Job) -> list[str]:
    return [f"warning: {job.rig.path}: {warning}" for warning in job.rig.take.warnings] if job.rig else []


def _size(task: Task) -> int:
    with suppress(OSError):
        return Path(task.source).stat().st_size
    return 0


def _settle(task: Task, answer: Answer, ledger: Ledger, options: str) -> dict[str, Any]:
    """Move a finished draft into place, and return the file's row."""
    if answer.error:
        return {"status": "failed", "message": answer.error}
    try:
        Path(task.output).parent.mkdir(parents=True, exist_ok=True)
        check_writable(task.output)
        # The entry comes first: one without its file is found out, while a file without one would pass for a capture.
        ledger.add(Entry(output_name(task.name), options, answer.input_digest, answer.output_digest, answer.figures))
        with suppress(OSError):
            shutil.copymode(task.output, task.draft)
        Path(task.draft).replace(os.path.realpath(task.output))
    except GaitRigError as error:
        return {"status": "failed", "message": str(error)}
    except OSError as error:
        cause, remedy = f"the file cannot be written ({error.strerror})", "Check its folder and the room on the disk"
        return {"status": "failed", "message": str(GaitRigError(cause, remedy, source=task.output))}
    return {**answer.figures, "status": "done"}


def _show(progress: str, task: Task, row: dict[str, Any]) -> None:
    if row["status"] == "failed":
        say(f"{progress} {task.name}: failed")
        complain(row["message"])
        return
    slide = "no slide measured"
    if "after_slide_mm" in row:
        slide = f"slide {row['before_slide_mm']:.1f} mm before, {row['after_slide_mm']:.1f} after"
    say(f"{progress} {task.name}: {slide}" + f". {row['problem']}" * bool(row["problem"]))
    if row["message"]:
        complain(f"warning: {task.source}: {row['message']}")
