"""`gaitrig fix DIR -o DIR2`: every take of a folder."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.errors import GaitRigError
from ..core.formats.files import check_writable, identity, move, one_by_one
from .fix_job import Job
from .ledger import LEDGER_NAME, TABLE_NAME, Entry, Ledger, adopt_table, digest, table_path, write_table
from .listing import Listing, check_apart, check_inputs_survive, list_takes
from .output import VERSION, complain, say
from .pool import Answer, Task, answers, cores
from .signals import uninterrupted

_SOME_FAILED = 1
_EDITED = "it was changed after GaitRig wrote it, so it is kept"
_MOVE = "Move or delete it, or choose another output folder"
_NOT_OPTIONS = ("run", "input", "output", "jobs", "marker")  # they change no result
_DRAFTS, _LOCK = ".gaitrig-drafts-", ".gaitrig-lock"


def fix_folder(args: argparse.Namespace) -> int:
    """Return the exit status."""
    if not args.output:
        raise GaitRigError("the output folder has no name", "Give one after -o")
    folder, output, job = Path(args.input), Path(args.output), Job(args)
    flags = {name: value for name, value in vars(args).items() if name not in _NOT_OPTIONS}
    options = _options_digest(flags)
    found = _checked_takes(args, job)
    names = {one.name: one for one in found.takes}
    rows: dict[str, dict[str, Any]] = {name: {"status": "waiting"} for name in names}
    rows |= {name: {"status": "failed", "message": message} for name, message in found.unlisted.items()}
    rows |= {name: {"status": "skipped", "message": message} for name, message in found.skipped.items()}

    with workspace(output) as drafts:
        ledger = Ledger(output)
        adopt_table(ledger, ledger.entries, {})
        check_writable(table_path(ledger))
        ledger.begin()
        tasks, source, earlier = [], ledger.way_to(folder), dict(ledger.entries)
        for number, (name, one) in enumerate(names.items()):
            result = output / one.output
            entry = ledger.made_from(one.output, options, folder / one.file)
            if not entry or not (now := digest(result)):
                tasks.append(Task(name, str(folder / one.file), str(drafts / str(number)), str(result), one.number))
            elif now == entry.output:
                rows[name] = {**entry.figures, "status": "done"}
                ledger.entries[entry.name] = replace(entry, source=source)
            else:
                edited = GaitRigError(_EDITED, "To have it fixed again, move or delete it", source=str(result))
                rows[name] = {"status": "edited", "message": str(edited)}
        tasks.sort(key=_size, reverse=True)  # a long take that came last would leave the other cores idle
        kept = len(names) - len(tasks)
        say(f"{folder}: {len(tasks)} to fix" + (f", {kept} done already." if kept else "."))
        for row in (rows[name] for name in sorted(rows) if rows[name]["status"] not in ("waiting", "done")):
            complain("warning: " * (row["status"] != "failed") + row["message"])
        job.warn_of_rig()
        try:
            with closing(answers(job, flags, tasks, args.jobs or cores())) as coming:
                for count, (task, answer) in enumerate(coming, kept + 1):
                    with uninterrupted():
                        rows[task.name] = _settle(task, names[task.name].output, answer, ledger, options, source)
                    _show(f"[{count}/{len(names)}]", task, rows[task.name])
        finally:
            with uninterrupted():  # a table that the record lacks would pass for the user's
                adopt_table(ledger, earlier, rows)
                table = write_table(ledger, rows)

    if table.name != TABLE_NAME:
        cause = f"it may be your work, so it is kept, and this run's is {table.name}"
        complain(f"warning: {output / TABLE_NAME}: {cause}. Move or delete it to have the table under that name again.")
    counts = Counter(row["status"] for row in rows.values())
    others = "".join(f", {counts[status]} {status}" for status in ("edited", "skipped") if counts[status])
    say(f"{counts['done']} done, {counts['failed']} failed{others}. The metrics are in {table}")
    return _SOME_FAILED if counts["failed"] else 0


def _checked_takes(args: argparse.Namespace, job: Job) -> Listing:
    folder, output = Path(args.input), Path(args.output)
    check_apart(folder, output, Ledger(output).entries)
    found = list_takes(folder, output, one_a_file=args.actor is not None)
    if job.rig and job.rig.take.motion.frames == 1:  # a bare rig that is kept with the takes is not one of them
        found.takes = [one for one in found.takes if identity(folder / one.file) != identity(job.rig.path)]
    if not found.takes and not found.unlisted:
        for name in sorted(found.skipped):
            complain(f"warning: {found.skipped[name]}")
        raise GaitRigError("the folder holds no BVH files", "Choose a folder of takes", source=args.input)
    inputs = [*(folder / one.file for one in found.takes), *(Path(path) for path in (args.onto, args.map) if path)]
    check_inputs_survive(
        inputs, (output / name for name in (*(one.output for one in found.takes), TABLE_NAME, LEDGER_NAME))
    )
    return found


def _options_digest(flags: dict[str, Any]) -> str:
    contents = {name: digest(Path(flags[name])) for name in ("onto", "map") if flags[name] is not None}
    return hashlib.sha256(json.dumps([VERSION, flags | contents], sort_keys=True).encode()).hexdigest()


def _size(task: Task) -> int:
    with suppress(OSError):
        return Path(task.source).stat().st_size
    return 0


def _settle(task: Task, name: str, answer: Answer, ledger: Ledger, options: str, source: str) -> dict[str, Any]:
    """Move a finished draft into place under the `name`, and return the file's row."""
    if answer.error:
        return {"status": "failed", "message": answer.error}
    try:
        Path(task.output).parent.mkdir(parents=True, exist_ok=True)
        check_writable(task.output)
        target = Path(os.path.realpath(task.output))
        # Looked at only now, since it may be edited during the run. One that is just this result needs no record.
        if not ledger.may_replace(name) and digest(target) != answer.output_digest:
            cause = _EDITED if name in ledger.entries else "there is no record that GaitRig wrote it, so it is kept"
            raise GaitRigError(cause, _MOVE, source=task.output)
        if target.exists() and (other := ledger.other_source(name, source, answer.input_digest)):
            cause = (
                f"it is the result of another take, in {os.path.realpath(ledger.path.parent / other)}, so it is kept"
            )
            raise GaitRigError(cause, _MOVE, source=task.output)
        with suppress(OSError):
            shutil.copymode(target, task.draft)
        # In this order, a crash leaves no file that would pass for a capture or for an edit.
        target.unlink(missing_ok=True)
        ledger.add(Entry(name, options, answer.input_digest, answer.output_digest, answer.metrics, source))
        move(Path(task.draft), task.output)
    except GaitRigError as error:
        return {"status": "failed", "message": str(error)}
    except OSError as error:
        cause = f"the file cannot be written ({error.strerror})"
        remedy = "Close it in any program that has it open, and check its folder and the room on the disk"
        return {"status": "failed", "message": str(GaitRigError(cause, remedy, source=task.output))}
    return {**answer.metrics, "status": "done"}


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


@contextmanager
def workspace(output: Path) -> Iterator[Path]:
    """Make the output folder, keep other runs out of it, and give a folder for drafts that goes however we end."""
    with one_by_one(), ExitStack() as undo:
        try:
            output.mkdir(parents=True, exist_ok=True)
            _lock(output, undo)
            for stale in output.glob(f"{_DRAFTS}*"):  # of a run that was killed
                shutil.rmtree(stale, ignore_errors=True)
            # Not `mkdtemp`: on Windows the results would keep its rights, which are for the owner alone.
            (drafts := output / f"{_DRAFTS}{os.urandom(4).hex()}").mkdir()
        except FileExistsError:
            cause = "this is a file, and the input is a folder"
            raise GaitRigError(cause, "Give the name of a folder", source=str(output)) from None
        except OSError as error:
            cause = f"the folder cannot be made or written to ({error.strerror})"
            raise GaitRigError(cause, "Choose another", source=str(output)) from None
        undo.callback(shutil.rmtree, drafts, ignore_errors=True)
        yield drafts


def _lock(folder: Path, undo: ExitStack) -> None:
    """The system drops the lock when the process ends, so that none goes stale."""
    cause = "another run is writing to this folder"
    taken = GaitRigError(cause, "Wait for it, or choose another folder", source=str(folder))
    if sys.platform == "win32":  # which cannot lock a folder, but deletes this file once it is closed
        import msvcrt

        descriptor = os.open(folder / _LOCK, os.O_RDWR | os.O_CREAT | os.O_TEMPORARY)
        undo.callback(os.close, descriptor)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            raise taken from None
        except OSError:  # a network drive with no locks
            pass
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        undo.callback(os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise taken from None
        except OSError:
            pass
