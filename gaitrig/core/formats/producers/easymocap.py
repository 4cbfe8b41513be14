"""EasyMocap's results: a JSON file for each frame, which lists the people in it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import FormatError
from ...maths.rotations import Array, multiply, rotate
from ..files import StrPath
from ..reading import json_file, reading
from ..take import ReadOptions
from .positions import BODY_25, from_array, sample_of
from .sample import Built, Sample, check_takes, floats, no_motion, on_frames
from .smpl import BODY, ORDERS, PELVIS_M, posed, quaternions

_START = re.compile(rb'\W*?(\{\s*"annots"\s*:\s*)?\[\s*\{.*?"(Rh|Th|keypoints3d)"\s*:', re.DOTALL)
_MOST_MB = 16
_AGAIN = "Export it from EasyMocap again"
Shown = Mapping[int, Mapping[str, Any]]  # a person, by the frame's number


def sniff(start: bytes) -> bool:
    return bool(_START.match(start[:4096].lstrip()))


def frame_files(path: StrPath) -> list[Path]:
    """Any one of a folder's numbered files stands for them all."""
    if not _is_frame(path := Path(path)):
        return [path]
    return sorted(one for one in path.parent.iterdir() if _is_frame(one) and len(one.name) == len(path.name))


def _is_frame(path: Path) -> bool:
    return bool(re.fullmatch(r"(?ai)\d{1,9}\.json", path.name))


def samples(path: StrPath, _: ReadOptions) -> list[Sample]:
    files, people = frame_files(path), dict[str, dict[int, Mapping[str, Any]]]()
    if not any(map(_is_one, files)):
        raise no_motion("no people with 'Rh' and 'poses', or with 'keypoints3d'")
    for file in files:
        with reading(file):
            listed = json_file(file, _MOST_MB, "a frame of EasyMocap's", _AGAIN)
            listed = listed.get("annots") if isinstance(listed, dict) else listed
            if not isinstance(listed, list) or not all(isinstance(person, dict) for person in listed):
                raise FormatError("this is not a list of people", _AGAIN)
        for at, person in enumerate(listed):
            name = person["id"] if isinstance(person.get("id"), int) else at
            people.setdefault(f"person {name}"[:40], {})[int(file.stem) if len(files) > 1 else 0] = person
        check_takes(len(people))
    return [replace(_sample(shown), name=name) for name, shown in people.items()]


def _is_one(path: Path) -> bool:
    with path.open("rb") as file:
        return sniff(file.read(4096))


def _sample(shown: Shown) -> Sample:
    if "poses" in next(iter(shown.values())):
        return Sample("EasyMocap's parameters", partial(_posed, shown), up="Z", from_video=True)
    return sample_of(BODY_25, partial(_points, shown))


def _stacked(shown: Shown, key: str) -> Array:
    try:
        values = np.array([np.array(person[key], float).ravel() for person in shown.values()])
    except (KeyError, TypeError, ValueError, OverflowError):
        raise FormatError(f"{key!r} is not the same count of numbers in every frame", _AGAIN) from None
    return on_frames(floats(values), list(shown))


def _points(shown: Shown, step_s: float, unit_m: float | None) -> Built:
    values = _stacked(shown, "keypoints3d")
    if values.shape[1] % 4 or values.shape[1] < 100:  # hands and a face may follow
        raise FormatError("its 'keypoints3d' are not 25 points with a confidence", _AGAIN)
    return from_array(BODY_25, values[:, :100].reshape(-1, 25, 4), step_s, unit_m)


def _posed(shown: Shown, step_s: float, unit_m: float | None) -> Built:
    turn, move, poses = (_stacked(shown, key) for key in ("Rh", "Th", "poses"))
    if turn.shape[1] != 3 or move.shape[1] != 3 or poses.shape[1] < 66 or poses.shape[1] % 3:
        raise FormatError("its 'Rh', 'Th' or 'poses' have the wrong count of numbers", _AGAIN)
    count, turn = poses.shape[1] // 3, quaternions(turn)[:, 0]
    local = dict(zip(ORDERS.get(count, BODY), quaternions(poses).swapaxes(0, 1)))
    local["Hips"] = multiply(turn, local["Hips"])
    # `Rh` turns the body about the model's origin, and not about its pelvis.
    is_x = count in (29, 55)
    path_m = move * (unit_m or 1.0) + rotate(turn, np.array([0.0, -0.36, 0.01]) if is_x else PELVIS_M)
    return posed(local, path_m, is_x, None, step_s, None)
