"""One take as a producer lays it out, and the steps from that to a `Take` that stands on zero."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...anim.motion import Motion
from ...errors import BodyError, FormatError, NoMotionError, is_count, is_within
from ...joints.gaps import is_known
from ...maths.rotations import Array, frame, multiply, rotate
from ...maths.signals import runs
from ...recover.upright import upright
from ..containers.limits import damaged
from ..reading import SPLIT
from ..take import RATES_HZ, Layout, ReadOptions, Take, from_z_up, to_z_up
from .labels import labelled_stances

MAX_FRAMES, MAX_TAKES = 500_000, 1000
_LARGEST = 1e7
_MOST_LISTED = 5
_RATE_KEYS = ("mocap_framerate", "mocap_frame_rate", "fps", "frame_rate", "framerate")
_MOST_PEOPLE = 6  # so few frames in each of many samples are rather the people of each frame
_NO_RATE = "The file has no rate"
_PINNED_M = 0.002


@dataclass(frozen=True, eq=False)
class Built:
    motion: Motion  # in metres. Its zero pose has Y up, and its root is in the file's axes
    notes: Sequence[str] = ()
    labels: Array | None = None  # (frames, 2): where the producer has the left and the right foot down
    knows_up: bool = False  # the numbers bear out the producer's convention


@dataclass(frozen=True, eq=False)
class Sample:
    """Recognising one is cheap; the work is in `build`, which is given the frame time and any unit of the user's."""

    layout: str  # in words
    build: Callable[[float, float | None], Built]
    usual_hz: float = 30.0
    stated_hz: float | None = None
    up: str = "Y"  # by the producer's convention
    knows_up: bool = False  # that convention always holds
    from_video: bool = False
    name: str = ""  # the file's own for a person


def as_take(sample: Sample, options: ReadOptions) -> Take:
    rate_hz = options.fps or sample.stated_hz or sample.usual_hz
    built, up = sample.build(1 / rate_hz, options.unit_m), options.up or sample.up
    motion, notes = (
        _with_z_up(built.motion, up),
        [f"It is read as {sample.layout}{', ' * bool(sample.name)}{sample.name}.", *built.notes],
    )
    if not (options.fps or sample.stated_hz):
        whose = "Give the video's own" if sample.from_video else "Give another"
        notes.append(f"{_NO_RATE}, so {rate_hz:g} frames a second is assumed. {whose} as --fps or Rate.")
    if not is_count(skip := options.skip_frames or 0) or skip >= motion.frames:
        cause = f"{skip!r} of its {motion.frames} frames cannot be skipped"
        raise FormatError(cause, f"Give a number from 0 to {motion.frames - 1}")
    is_pinned = motion.frames > 1 and bool(np.sort(np.ptp(motion.translation_m(0), axis=0))[1] < _PINNED_M)
    take = Take(motion, Layout(), skip, stores_skip_frames=True, from_video=sample.from_video, pinned_root=is_pinned)
    with suppress(BodyError):  # a job that needs a biped will say so
        knows_up = sample.knows_up or built.knows_up or options.up is not None
        motion, stood = upright(motion, knows_up=knows_up, from_video=sample.from_video)
        take, notes = replace(take, motion=motion), [*notes, *stood]
        if built.labels is not None and (stances := labelled_stances(motion, built.labels, sample.from_video)):
            take = replace(take, contacts=stances)
            notes.append(f"The file's contact labels add {len(stances)} to the contacts that are detected.")
    return replace(take, notes=tuple(notes))


def says_rate(note: str) -> bool:
    """For a folder run, which shows no other notes."""
    return note.startswith(_NO_RATE)


def chosen_sample(samples: Sequence[Sample], which: str) -> Sample:
    """By its number from 1, or by the file's own name for a person."""
    named = {one.name: one for one in samples if one.name} | {str(at): one for at, one in enumerate(samples, 1)}
    if str(which) not in named:
        raise FormatError(f"it has no take {which!r}", f"Give a number from 1 to {len(samples)}")
    return named[str(which)]


def _with_z_up(motion: Motion, up: str) -> Motion:
    """The zero pose stands, whichever way the file's world is turned."""
    turn = frame(*to_z_up(from_z_up(np.eye(3)[:2], "Y"), up))
    rotations = to_z_up(motion.rotations, "Y")
    rotations[:, 0] = multiply(turn, rotations[:, 0])
    paths_m = {joint: to_z_up(path, "Y") for joint, path in motion.translations_m.items()}
    paths_m[0] = rotate(turn, paths_m[0])
    skeleton = replace(motion.skeleton, offsets_m=to_z_up(motion.skeleton.offsets_m, "Y"))
    return Motion(skeleton, rotations, paths_m, motion.frame_time_s)


def no_motion(what: str) -> NoMotionError:
    return NoMotionError(f"it holds {what}, which is no motion that GaitRig knows", "See the manual's list of formats")


def numeric(value: Any) -> Array | None:
    """The value if it is an array of numbers."""
    return value if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" else None


def member(content: Mapping[Any, Any], *keys: str) -> Array | None:
    """The first of these that is there and holds numbers."""
    return next((found for key in keys if key in content and (found := numeric(content[key])) is not None), None)


def floats(values: Array) -> Array:
    """A copy with frames first, in which what cannot be a measurement is NaN."""
    check_frames(len(values))
    with np.errstate(invalid="ignore"):
        values = np.array(values, float)
    return np.where(np.abs(values) < _LARGEST, values, np.nan)


def check_frames(count: int) -> None:
    if not count:
        raise FormatError("the take has no frames", "Export it again")
    if count > MAX_FRAMES:
        raise FormatError(f"the take is over the limit of {MAX_FRAMES:,} frames", SPLIT)


def check_takes(count: int) -> None:
    if count > MAX_TAKES:
        raise FormatError(f"the file is over the limit of {MAX_TAKES:,} takes", "Split it into files with fewer")


def batch(values: Array, axes: int) -> list[Array]:
    """The takes in an array, each with this many axes. Any before those count samples, or a frame's people."""
    if values.ndim == axes + 1 and 0 < values.shape[1] <= _MOST_PEOPLE and len(values) > 2 * values.shape[1]:
        values = values.swapaxes(0, 1)
    check_takes(int(np.prod(values.shape[:-axes])))
    return [values[at] for at in np.ndindex(values.shape[:-axes])]


def stated_rate(content: Mapping[Any, Any]) -> float | None:
    for rate in map(content.get, _RATE_KEYS):
        value = rate.flat[0] if isinstance(rate, np.ndarray) and rate.size else rate
        if isinstance(value, int | float | np.integer | np.floating) and is_within(value, *RATES_HZ):
            return round(float(value), 3)
    return None


def on_frames(values: Array, numbers: Any) -> Array:
    """Rows that were seen in the video's frames of these numbers, with NaN for those between."""
    at = floats(np.ravel(numbers))
    if len(at) != len(values) or not (np.diff(at) >= 1).all() or not is_known(at):
        raise damaged("its frame numbers do not rise")
    at = (at - at[0]).astype(int)
    check_frames(at[-1] + 1)
    whole = np.full((at[-1] + 1, *values.shape[1:]), np.nan)
    whole[at] = values
    return whole


def gap_notes(lost: Array) -> list[str]:
    spans = [f"{start} to {stop - 1}" if stop - start > 1 else str(start) for start, stop in runs(lost)]
    listed = ", ".join(spans[:_MOST_LISTED]) + f" and {len(spans) - _MOST_LISTED} more" * (len(spans) > _MOST_LISTED)
    return [f"Joints are missing, and were bridged, in frames {listed}."] if spans else []
