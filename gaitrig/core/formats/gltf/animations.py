"""A file's animations, sampled at even steps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...anim.motion import Motion
from ...errors import FormatError, NoMotionError
from ...maths.rotations import Array, slerp
from .armature import Armature, unique
from .document import Document, damaged, over_limit
from .nodes import PATHS, Transform, from_xyzw

MAX_POSES = 5_000_000  # frames times joints
_RATES_HZ = (30, 24, 25, 60, 50, 120, 100)
_OWN_RATES_HZ = (19.0, 1000.0)  # keys that are further apart are poses, with motion between them
_MOST_LISTED = 100
_OFF_GRID = 0.02  # of a frame


@dataclass(frozen=True, eq=False)
class Played:
    number: int  # among the file's animations, from 0
    name: str
    motion: Motion  # on the file's own parents
    times_s: Array  # of its frames, in the file
    transforms: dict[int, Transform]  # of the bones and all above them


def channel_target(channel: dict[str, Any]) -> tuple[Any, Any]:
    return channel["target"].get("node"), channel["target"]["path"]


def animation_names(document: Document, armature: Armature) -> dict[int, str]:
    """Those that move the armature, by their numbers in the file."""
    entries, posed = document.all("animations"), set(armature.posed)
    names = unique(str(one.get("name") or f"Animation_{number}") for number, one in enumerate(entries))
    return {
        number: names[number]
        for number, one in enumerate(entries)
        if any(node in posed and path in PATHS for node, path in map(channel_target, one["channels"]))
    }


def listed(names: dict[int, str]) -> str:
    return ", ".join(map(repr, list(names.values())[:_MOST_LISTED])) + " and more" * (len(names) > _MOST_LISTED)


def check_animated(names: dict[int, str]) -> None:
    if not names:
        raise NoMotionError("it has no animation of its skeleton", "To put a take onto it, give it to --onto")


def chosen_animation(names: dict[int, str], which: str) -> int:
    """By number from 1, or by name."""
    check_animated(names)
    if which.isdecimal() and len(which) < 9 and 1 <= int(which) <= len(names):
        return list(names)[int(which) - 1]
    for spelt in (str, str.casefold, lambda name: name.rpartition("|")[2].casefold()):
        if len(found := [number for number, name in names.items() if spelt(name) == spelt(which)]) == 1:
            return found[0]
    raise FormatError(f"it has no animation {which!r}", f"Choose one of {listed(names)}")


def play(document: Document, armature: Armature, number: int, name: str) -> Played:
    """What it does not key stays as the nodes have it."""
    entry, posed, curves = document.all("animations")[number], set(armature.posed), {}
    samplers = dict(enumerate(entry["samplers"]))
    for channel in entry["channels"]:
        node, path = channel_target(channel)
        if node in posed and path in PATHS:
            sampler = samplers[channel["sampler"]]
            keys_s = document.array(sampler["input"], "SCALAR")[:, 0].astype(float)
            document.spend(len(keys_s))
            if not len(keys_s) or (np.diff(keys_s) < 0).any():
                raise damaged(f"the keys of {name!r} are not in order")
            curves[node, path] = keys_s, document.array(sampler["output"], PATHS[path]), sampler.get("interpolation")
    keys_s = np.unique(np.concatenate([curve[0] for curve in curves.values()]))
    step_s = _frame_time_s(keys_s - keys_s[0])
    frames = round((keys_s[-1] - keys_s[0]) / step_s) + 1
    if frames * (len(armature.skeleton.names) + len(posed) - len(armature.joints)) > MAX_POSES:
        raise over_limit(f"frames times joints in {name!r}", MAX_POSES)
    times_s = np.linspace(keys_s[0], keys_s[-1], frames)
    transforms = {node: dict(armature.nodes.transforms[node]) for node in posed}
    for (node, path), curve in curves.items():
        transforms[node][path] = _sampled(*curve, times_s, _OFF_GRID * step_s)
    return Played(number, name, armature.motion_of(transforms, frames, step_s), times_s, transforms)


def _frame_time_s(keys_s: Array) -> float:
    """The file has no rate, but its keys mostly lie on the frames of one."""
    if keys_s[-1] < 1e-3:
        return 1 / _RATES_HZ[0]
    gaps_s = np.diff(keys_s)
    own_hz = max(1, np.round(gaps_s / np.median(gaps_s[gaps_s > 1e-4].tolist() or [1])).sum()) / keys_s[-1]
    own = [round(own_hz), own_hz] if _OWN_RATES_HZ[0] < own_hz < _OWN_RATES_HZ[1] else []
    for rate_hz in (*own, *_RATES_HZ):
        if np.abs(keys_s * rate_hz - np.round(keys_s * rate_hz)).max() < _OFF_GRID:
            return float(1 / rate_hz)
    return float(keys_s[-1] / max(1, round(keys_s[-1] * max([_RATES_HZ[0], *own]))))


def _sampled(keys_s: Array, values: Array, interpolation: str | None, times_s: Array, slack_s: float) -> Array:
    is_cubic, is_rotation = interpolation == "CUBICSPLINE", values.shape[1] == 4
    if interpolation not in (None, "LINEAR", "STEP", "CUBICSPLINE") or len(values) != len(keys_s) * (1 + 2 * is_cubic):
        raise damaged("an animation's values do not fit its keys")
    # A frame that rounding puts just before a step still takes it.
    reached_s = times_s + (slack_s if interpolation == "STEP" else 0)
    before = np.maximum(np.searchsorted(keys_s, reached_s, "right") - 1, 0)
    after = np.minimum(before + 1, len(keys_s) - 1)
    gaps_s = (keys_s[after] - keys_s[before])[:, None]
    t = np.clip((times_s - keys_s[before])[:, None] / np.maximum(gaps_s, 1e-12), 0, 1) * (interpolation != "STEP")
    if is_cubic:
        into, at, out = values[0::3], values[1::3], values[2::3]
        found = at[before] + (3 - 2 * t) * t**2 * (at[after] - at[before])
        found = found + gaps_s * t * (t - 1) * ((t - 1) * out[before] + t * into[after])
        return from_xyzw(found) if is_rotation else found
    if is_rotation:
        return slerp(from_xyzw(values[before]), from_xyzw(values[after]), t[:, 0])
    return values[before] + t * (values[after] - values[before])
