"""Reading and writing .gait files: a take and its contacts, packed to within a tolerance."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..anim.motion import Motion
from ..body.calibration import calibration_frames
from ..compress.coder import worst_errors
from ..compress.packing.codec import decode_steps, encode_steps
from ..compress.packing.entropy import DamagedError
from ..compress.packing.quantise import Axes, most_error_rad
from ..errors import FormatError, GaitRigError
from ..gait.contacts import Contact
from ..maths.progress import Steps, finish, part
from .bvh import decimals_for, interpret
from .bvh_channels import depth_first, to_motion, to_table
from .bvh_hierarchy import ROTATIONS
from .bvh_text import FRAME_TIMES_S
from .files import GAIT, StrPath, check_suffix, check_writable, write_atomically
from .packed_container import MARK, Header, content_of, from_json, least_bytes, opened, sealed, to_json, version_of
from .reading import reading
from .take import Layout, ReadOptions, Take, checked_up, to_z_up

TOLERANCE_M = 0.002
TOLERANCES_M = (1e-5, 1.0)

_SHARES = (0.995, 0.8, 0.4)  # of the tolerance; the rest is for the rounding of a BVH file's text
_MOST_STEPS = 1e11  # tolerances from the origin
_BLOCK_FRAMES = 8192


@dataclass(frozen=True)
class PackingMetrics:
    """The errors are the worst over all joints and frames, in the world, in the BVH file that the take unpacks to."""

    size_bytes: int
    frames: int
    contacts: int
    tolerance_m: float
    error_m: float
    error_rad: float


def sniff(start: bytes) -> bool:
    return start.startswith(MARK.rstrip())  # without the line ending, so that a file sent as text is called damaged


def read(path: StrPath, options: ReadOptions) -> Take:
    """What is given overrules what the file stores, as it would on the unpacked file."""
    take = read_packed(path)
    layout, contacts = take.layout, take.contacts
    unit_m, up = options.unit_m or layout.unit_m, options.up or layout.up
    skip_frames = take.skip_frames if options.skip_frames is None else options.skip_frames
    if (unit_m, up, skip_frames) == (layout.unit_m, layout.up, take.skip_frames):
        return take
    again = interpret(to_table(take.motion, layout), [], unit_m, up, skip_frames)
    if (unit_m, up) != (layout.unit_m, layout.up):  # what was detected is then of another motion
        contacts = tuple(replace(edit, target_m=None) for edit in take.edits)
    return replace(take, motion=again.motion, layout=again.layout, skip_frames=again.skip_frames, contacts=contacts)


def write_packed(
    path: StrPath,
    motion: Motion,
    layout: Layout | None = None,
    contacts: Sequence[Contact] = (),
    tolerance_m: float = TOLERANCE_M,
    *,
    skip_frames: int | None = None,
) -> PackingMetrics:
    """Write a take, whole or not at all, once it has been unpacked again and found to be within the tolerance."""
    return finish(write_packed_steps(path, motion, layout, contacts, tolerance_m, skip_frames=skip_frames))


def read_packed(path: StrPath) -> Take:
    with reading(path):
        try:
            return finish(_unpack(content_of(Path(path))))
        except DamagedError as error:
            raise FormatError(f"the file is damaged: {error}", "Copy or pack the take again") from None


def write_packed_steps(
    path: StrPath,
    motion: Motion,
    layout: Layout | None = None,
    contacts: Sequence[Contact] = (),
    tolerance_m: float = TOLERANCE_M,
    *,
    skip_frames: int | None = None,
) -> Steps[PackingMetrics]:
    try:
        _check(motion, tolerance_m)
        check_writable(path)
        check_suffix(path, GAIT)
        layout = replace(layout or Layout(), up=checked_up(layout.up if layout else Layout.up))
        skip = calibration_frames(motion) if skip_frames is None else skip_frames
        header = Header(motion.skeleton, layout, motion.frames, motion.frame_time_s, skip, tolerance_m, tuple(contacts))
        content, metrics = yield from _pack(motion, to_json(header), header.version)
        write_atomically(path, [content])
        return metrics
    except GaitRigError as error:
        raise error.within(os.fspath(path)) from None
    except DamagedError as error:
        cause, remedy = f"the take cannot be packed: {error}", "Check the take and its contacts"
    except MemoryError:
        cause, remedy = "the take does not fit in memory", "Split it into shorter files"
    raise FormatError(cause, remedy, source=os.fspath(path))


def _check(motion: Motion, tolerance_m: float) -> None:
    least_m, most_m = TOLERANCES_M
    if not least_m <= tolerance_m <= most_m:
        remedy = f"Give one from {1000 * least_m:g} mm to {1000 * most_m:g} mm"
        raise FormatError(f"the tolerance cannot be {1000 * tolerance_m:g} mm", remedy)
    lengths = [motion.skeleton.offsets_m, *motion.translations_m.values()]
    if not motion.frames or not all(np.isfinite(values).all() for values in (motion.rotations, *lengths)):
        raise FormatError("the motion is empty or holds values that are not numbers", "Check the animation's keys")
    if not FRAME_TIMES_S[0] <= motion.frame_time_s <= FRAME_TIMES_S[1]:
        raise FormatError(f"the frame time cannot be {motion.frame_time_s:g} s", "Check the frame rate")
    if max(np.abs(values).max() for values in lengths) > _MOST_STEPS * tolerance_m:
        raise FormatError("the take is too far from the origin for this tolerance", "Check its unit, or allow more")


def _pack(motion: Motion, text: bytes, version: int) -> Steps[tuple[bytes, PackingMetrics]]:
    header = from_json(text, version)
    stored, tolerance_m = replace(motion, skeleton=header.skeleton), header.tolerance_m
    start = 0.0
    for share in _SHARES:
        marks = start + (1 - start) * np.array([0.0, 0.7, 0.8, 0.95])
        encoding = encode_steps(stored, share * tolerance_m, header.contacts, header.skip_frames, _axes(header))
        coded = yield from part(encoding, marks[0], marks[1])
        content = sealed(text, coded, least_bytes(header.joint_frames), version)
        take = yield from part(_unpack(content), marks[1], marks[2])
        error_m, error_rad = yield from part(_errors_as_bvh(motion, take), marks[2], marks[3])
        if error_m <= tolerance_m and error_rad <= most_error_rad(tolerance_m):
            return content, PackingMetrics(
                len(content), motion.frames, len(take.contacts), tolerance_m, error_m, error_rad
            )
        start = marks[3]
    raise FormatError(f"the take cannot be kept within {1000 * tolerance_m:g} mm", "Give a larger tolerance")


def _axes(header: Header) -> Axes:
    axis_of = dict(zip(ROTATIONS, np.abs(to_z_up(np.eye(3), header.layout.up)).argmax(1).tolist()))
    channels = (header.layout.channels.get(name, ()) for name in header.skeleton.names)
    return {joint: tuple(axis_of[one] for one in own if one in axis_of) for joint, own in enumerate(channels)}


def _unpack(content: bytes) -> Steps[Take]:
    text, coded = opened(content)
    header = from_json(text, version_of(content))
    if len(content) < least_bytes(header.joint_frames):
        raise DamagedError("it claims more frames than it can hold")
    motion = yield from decode_steps(coded, header.skeleton, header.frames, header.frame_time_s)
    return Take(
        motion,
        header.layout,
        header.skip_frames,
        contacts=header.contacts,
        stores_skip_frames=True,
        tolerance_m=header.tolerance_m,
    )


def _errors_as_bvh(source: Motion, take: Take) -> Steps[tuple[float, float]]:
    """The worst errors of the take, both as it is and with the Euler angles and the decimals of a BVH file."""
    layout, errors = take.layout, []
    places = np.argsort(depth_first(source.skeleton))
    for start in range(0, source.frames, _BLOCK_FRAMES):
        given, made = (motion.take(slice(start, start + _BLOCK_FRAMES)) for motion in (source, take.motion))
        table = to_table(made, layout)
        rounded = replace(table, values=table.values[:].round(decimals_for(layout.unit_m, None)))
        read = to_motion(rounded, layout.unit_m, layout.up)
        paths = {joint: read.translation_m(at) for joint, at in enumerate(places) if at in read.translations_m}
        written = replace(made, rotations=read.rotations[:, places], translations_m=paths)
        errors += [worst_errors(given, made), worst_errors(given, written)]
        yield start / source.frames
    error_m, error_rad = np.max(errors, 0).tolist()
    return error_m, error_rad
