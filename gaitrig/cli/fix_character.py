"""`gaitrig fix` with a character's file for its output: every take or animation goes into one copy."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import GaitRigError
from .characters import WRITTEN, check_written, is_character, write_character
from .fix_job import Done, Job
from .output import warn

if TYPE_CHECKING:
    from ..core.formats.gltf import Model


def writes_character(args: argparse.Namespace) -> bool:
    """Whether the output's name asks for a copy of a character, and there is one to copy."""
    character = args.input if args.onto is None else args.onto
    if args.figure or not is_character(character):
        return False
    check_written(args.output, character)
    return Path(args.output).suffix.lower() in WRITTEN


def fix_into_copy(args: argparse.Namespace, job: Job, source: Model | None, count: int) -> dict[str, Done]:
    """By the names of the animations that are written. `source` is the input, if that is a character."""
    from ..core.formats.gltf import Clip
    from ..core.formats.gltf.armature import unique

    done: list[Done] = []
    for number in range(1, count + 1):
        try:
            done.append(job.run(args.input, None, may_fit=True, number=number * (count > 1), model=source))
        except GaitRigError as error:
            # Among a character's animations, many a one is a single pose.
            if not source or count == 1 or (number == count and not done):
                raise
            name, fate = list(source.animations.values())[number - 1], "left out" if job.rig else "left as it is"
            warn(args.input, [f"The animation {name!r} is {fate}: {error.cause}."])
    if job.rig:
        model, stem = job.rig.take.raw, Path(args.input).stem
        taken = list(dict.fromkeys(str(one.get("name")) for one in model.document.all("animations")))
        wanted = [one.take.raw.played.name if source else stem for one in done]
        names = unique([*taken, *wanted])[len(taken) :]
        clips = [Clip(name, model.as_stored(one.result.motion)) for name, one in zip(names, done)]
    else:
        model, owns = done[0].take.raw, [one.take.raw for one in done]
        clips = [
            Clip(own.played.name, own.as_stored(one.result.motion), corrects=own.played) for own, one in zip(owns, done)
        ]
    add_root = args.root == "bone" and model.character.root is None
    warn(args.onto or args.input, write_character(args.output, model, clips, add_root=add_root))
    return {clip.name: one for clip, one in zip(clips, done)}
