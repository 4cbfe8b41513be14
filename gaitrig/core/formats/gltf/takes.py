"""A character's file as a row of the table of formats: each animation is a take, and its rest pose a rig."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...anim.motion import Motion
from ...body.calibration import calibration_frames
from ...character import Character
from ...errors import BodyError, FormatError
from ..files import StrPath
from ..take import Layout, ReadOptions, Take
from .animations import animation_names, check_animated, listed
from .armature import UP, Armature
from .document import Document, parsing
from .humanoid import humanoid_nodes
from .model import Model, open_model


def read(path: StrPath, options: ReadOptions) -> Take:
    return take_of(open_model(path), options)


def count(path: StrPath) -> int:
    with parsing(path):
        document = Document.open(path)
        names = animation_names(document, Armature.of(document, set(humanoid_nodes(document).values())))
        check_animated(names)
        return len(names)


def files(path: StrPath) -> list[Path]:
    """Itself and its buffers."""
    with suppress(FormatError), parsing(path):  # the reader will say why
        document = Document.open(path)
        uris = [one["uri"] for one in document.all("buffers") if one.get("uri", "data:")[:5].lower() != "data:"]
        return [Path(path), *map(document.beside, uris)]
    return [Path(path)]


def take_of(model: Model, options: ReadOptions) -> Take:
    """The animation that `actor` names. The model is its `raw`."""
    if options.unit_m not in (None, 1.0) or options.up not in (None, UP):
        raise FormatError("the file itself gives its unit and its up axis", "Leave out the flags for those")
    if options.as_rig:
        return _take(model, 0)
    if options.actor is None and len(model.animations) > 1:
        raise FormatError(f"it holds the animations {listed(model.animations)}", "Choose one with --actor NAME")
    return _take(model.playing(options.actor or "1"), options.skip_frames)


def with_roles(take: Take, roles: Mapping[str, str]) -> Take:
    """A character's take on the skeleton that a bone map calls for."""
    model = replace(take.raw, roles=roles)
    return replace(
        take, motion=replace(model.motion, frame_time_s=take.motion.frame_time_s), raw=model, character=model.character
    )


def _take(model: Model, skip_frames: int | None) -> Take:
    try:
        motion, character = model.motion, model.character
    except BodyError:  # the job will say so, unless it is given a bone map
        motion = model.played.motion if model.played else Motion.at_rest(model.armature.skeleton)
        character = Character(skin=model.skin)
    if skip_frames is not None and not 0 <= skip_frames < motion.frames:
        raise FormatError(f"{skip_frames} of its {motion.frames} frames cannot be skipped", "Skip fewer")
    skip = calibration_frames(motion) if skip_frames is None else skip_frames
    notes = (f"The animation is {model.played.name!r}.",) if model.played else ()
    return Take(motion, Layout(1.0, UP), skip, notes, model.warnings, raw=model, character=character)
