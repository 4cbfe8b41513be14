"""The work of `gaitrig compare`, in the process that `compare_blender` starts for it."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..core.correct.settings import Settings
from ..core.errors import GaitRigError
from ..core.maths.progress import finish
from ..core.report.comparison.blind_test import blinded
from ..core.report.comparison.versions import Source, Version, on_equal_terms
from ..core.stored_contacts import check_no_objects, listed_edits
from .compare_blender import tell
from .inputs import read_source


def serve(args: dict[str, Any]) -> None:
    try:
        tell(_compare(Namespace(**args)))
    except GaitRigError as error:
        source = "" if error.source == args["output"] else error.source  # a draft's name means nothing to the user
        tell({"error": {"cause": error.cause, "remedy": error.remedy, "source": source, "place": error.place}})
    except MemoryError:
        tell({"error": {"cause": "the takes do not fit in memory", "remedy": "Show fewer of their --frames"}})
    os._exit(0)  # Blender can hang on the way out


def _compare(args: Namespace) -> dict[str, Any]:
    versions, warnings = _read_versions(args)
    start_s, end_s, time_s = _times_s(args, versions[0])
    versions = [one.cut(start_s, end_s) for one in versions]

    from ..scene.stage import Look, entries, output

    colours, key = entries.colours(len(versions)), None
    lines = [f"{colour.capitalize()}: {one.label}" for colour, one in zip(colours, versions)]
    if args.blind:
        versions, key = blinded(versions, list(colours), args.seed)
        lines = ["Shuffled. Give reviewers the questionnaire, and keep the key from them."]
    labels, marks = (not args.blind and wanted is not False for wanted in (args.labels, args.marks))
    look = Look(layout=args.layout, body=args.body, labels=labels, close_up=args.close_up is not False, marks=marks)

    def on_frame(done: int, count: int) -> None:
        tell({"progress": f"Rendered frame {done} of {count}"})

    output.write(versions, look, Path(args.output), (args.size[0], args.size[1]), time_s, on_frame)
    return {"lines": lines, "warnings": warnings, "key": key, "colours": colours}


def _read_versions(args: Namespace) -> tuple[list[Version], list[str]]:
    """What the flags ask to compare, and what was wrong with the files."""
    versions, warnings = [], []
    for path, label in zip(args.inputs, _labels(args.inputs)):
        take, character = read_source(args, path)
        warnings += [f"{path}: {warning}" for warning in take.warnings]
        try:
            settings = Settings(skip_frames=take.skip_setting(args.skip_frames), keep_path=args.keep_path)
            settings = settings.for_capture(take.from_video, take.pinned_root)
            edits = listed_edits(args.contacts, take, settings, character)
            if len(args.inputs) == 1:
                check_no_objects(edits, take.motion.frame_time_s)
            source = Source(take.motion, settings, character, edits)
            if len(args.inputs) > 1:
                versions.append(finish(source.as_it_is(label)))
            elif args.joints:
                versions = finish(source.with_joints(args.joints))
            else:
                versions = finish(source.at_levels(args.levels) if args.levels else source.before_and_after())
        except GaitRigError as error:
            error.source = error.source if error.source == args.contacts else path
            raise
    if len(args.inputs) > 1:
        versions = on_equal_terms(versions)
    return [replace(one, label=label) for one, label in zip(versions, args.label)] if args.label else versions, warnings


def _labels(paths: list[str]) -> list[str]:
    stems = [Path(path).stem for path in paths]
    return [stem if stems.count(stem) == 1 else path for stem, path in zip(stems, paths)]


def _times_s(args: Namespace, first: Version) -> tuple[float, float | None, float | None]:
    """The start and the end of what is shown, after any calibration pose, and the chosen frame's time within that."""
    skip, step_s, last = first.analysis.skip_frames, first.motion.frame_time_s, first.motion.frames - 1
    start, end = args.frames or (0, last)
    if args.frames and not (0 <= start < end <= last and end > skip):
        remedy = f"Give two frames from {skip} to {last}, the earlier first"
        raise GaitRigError(f"frames {start} to {end} are not a stretch of the take", remedy, source=args.inputs[0])
    if args.frame is not None and not start <= args.frame <= end:
        raise GaitRigError(f"frame {args.frame} is not shown", f"Give one from {start} to {end}", source=args.inputs[0])
    start = max(start, skip)
    time_s = None if args.frame is None else max(args.frame - start, 0) * step_s
    return (start - skip) * step_s, (end - skip) * step_s if args.frames else None, time_s
