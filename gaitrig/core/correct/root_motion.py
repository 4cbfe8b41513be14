"""Where a take's travel is kept: on the hips, on a root bone, or nowhere."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import Pose, pose, with_joint_at
from ..anim.motion import Motion, Skeleton
from ..body.body import Body, move_pelvis, pose_limbs, track
from ..body.parts import BodyMap
from ..body.paws import across_m
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..gait.contacts import feet_down, of_ground
from ..gait.cycle import period_of
from ..gait.ground import floor_under
from ..maths.rotations import UP, Array, from_axis_angle, inverse, multiply, norm, rotate, unit
from ..maths.signals import frames_in, interpolated, local_mean, smooth
from .plants import pivot_steps_m, plants
from .settings import RootMotion
from .working_range import WorkingRange

_STRIDE_S = 0.6  # a blur this wide leaves the path and takes out the sway
_ROOT_SMOOTH_S = 0.3
_STRIDES_S = 0.35, 2.5  # the shortest and the longest
_SWAY_M, _SWAY_RAD = 0.1, np.radians(10)  # a body that moves or turns less in all goes nowhere
_STEADY_SHARE = 0.7  # of the way covered in one half of a stride, for the other half
_STEEP = 0.6  # the sine of a slope
_MOVED_M, _TURNED = 0.02, 0.02  # the second is the sine of half an angle


def with_travel(
    take: Motion, work: WorkingRange, found: Analysis, root: RootMotion
) -> tuple[Motion, WorkingRange, Analysis]:
    """With the travel recovered from the feet or taken out, if `root` asks for either. The take moves as its range."""
    change = {"recover": recovered, "in_place": in_place}.get(root)
    if not change and work.travel_m is None:
        return take, work, found
    moved, found = change(work.motion, found) if change else (work.motion, found)
    moved, pelvis = work.as_started(moved), work.parts.pelvis
    was, now = (pose(one, [pelvis]).positions_m[pelvis] for one in (work.motion, moved))
    shift_m = (now - was + (0.0 if work.travel_m is None or work.source else work.travel_m))[work.shown]
    shift_m[: work.skip] *= work.blends_in
    return move_pelvis(take, work.parts, shift_m), replace(work, motion=moved), found


def recovered(motion: Motion, found: Analysis) -> tuple[Motion, Analysis]:
    """With the travel that its planted feet call for."""
    step_s, tracks = motion.frame_time_s, track(motion, found.body)
    held = plants(of_ground(found.contacts), motion.frames, step_s, tracks.sites)
    weights = held.stuck
    if not (known := np.flatnonzero(weights.sum(1) > 0)).size:
        return motion, found
    clearance = tracks.soles_m[..., 2] - floor_under(tracks, found.ground, held.touching).heights_m
    slips = pivot_steps_m(tracks.soles_m, clearance, held.chosen, tracks.size)
    mass = weights.sum(1)
    mean = (slips * weights[..., None]).sum(1) / np.maximum(mass, 1e-12)[:, None]
    calm = local_mean(mean, mass, 0.08 / step_s, mean)
    shift = np.zeros((motion.frames, 3))
    for axis in (0, 1):  # a body in flight keeps its speed
        shift[1:, axis] = -np.cumsum(np.interp(np.arange(len(mass)), known, calm[known, axis]))
    return move_pelvis(motion, found.body.parts, shift), replace(
        found, ground=replace(found.ground, treadmill_m_s=np.zeros(2))
    )


def in_place(motion: Motion, found: Analysis) -> tuple[Motion, Analysis]:
    """With its travel handed to the ground, as on a treadmill."""
    motion, found = recovered(motion, found)
    pelvis = found.body.parts.pelvis
    travel = smooth(pose(motion, [pelvis]).positions_m[pelvis], _STRIDE_S / motion.frame_time_s) * [1, 1, 0]
    treadmill = -np.diff(travel[:, :2], axis=0) / motion.frame_time_s
    ground = replace(found.ground, treadmill_m_s=np.concatenate([treadmill, treadmill[-1:]]))
    # A place on the ground means nothing once the ground moves.
    contacts = tuple(replace(one, target_m=None) if one.kind == "foot" else one for one in found.contacts)
    return move_pelvis(motion, found.body.parts, travel[0] - travel), replace(found, ground=ground, contacts=contacts)


def root_bone(skeleton: Skeleton, parts: BodyMap, chosen: int | None) -> int:
    """The joint that is to take the root motion: the `chosen` one, or else the topmost."""
    lineage = skeleton.lineage(parts.pelvis)
    root = lineage[-1] if chosen is None else chosen
    if root not in lineage[1:]:
        remedy = "Add a root bone as the parent of the hips, or keep the motion on the hips"
        raise GaitRigError("the skeleton has no bone above its hips to take the root motion", remedy)
    return root


@dataclass(frozen=True, eq=False)
class RootPath:
    """Where a body goes over the ground and which way it faces, without the sway of its steps."""

    places_m: Array  # (frames, 3), on the floor
    headings_rad: Array  # (frames,): 0 faces -Y, growing to the left


def root_path(motion: Motion, found: Analysis) -> RootPath:
    """That of a cycle goes on evenly from lap to lap, and that of a body which only sways stands still."""
    parts, step_s, skip = found.body.parts, motion.frame_time_s, found.skip_frames
    # A calibration pose shows no place or heading.
    motion, found = motion.take(slice(skip, None)), found.from_frame(skip, step_s)
    world = pose_limbs(motion, parts)
    tracks = track(motion, found.body, world)
    floor_m = floor_under(tracks, found.ground, feet_down(found.contacts, tracks)).heights_m.mean((1, 2))
    across = across_m(world.positions_m, parts)
    course = np.column_stack(
        [
            tracks.pelvis_m[:, :2],
            floor_m,
            _headings_rad(across, tracks.pelvis_m[:, 2] - tracks.soles_m[..., 2].min((1, 2))),
        ]
    )
    period = period_of(motion, motion.skeleton.lineage(parts.pelvis))
    calm = _without_sway(course, _stride_frames(found, step_s), period, step_s)
    if norm(np.ptp(calm[:, :2], axis=0)) < _SWAY_M * found.body.size:
        calm[:, :2] = calm[:, :2].mean(0)
    if np.ptp(calm[:, 3]) < _SWAY_RAD:
        calm[:, 3] = calm[:, 3].mean()
    calm = calm[np.maximum(np.arange(-skip, motion.frames), 0)]
    return RootPath(calm[:, :3], calm[:, 3])


def _headings_rad(across: Array, above_feet_m: Array) -> Array:
    """From the line between the hips. It is bridged while that is steep or the feet are overhead, as in a cartwheel."""
    shows = (np.abs(unit(across)[:, 2]) < _STEEP) & (above_feet_m > 0)
    level = np.flatnonzero(shows | ~shows.any())
    headings = np.unwrap(np.arctan2(across[level, 1], across[level, 0]))
    return np.interp(np.arange(len(across)), level, headings)


def _stride_frames(found: Analysis, step_s: float) -> float | None:
    """The usual time from a foot's landing, or its lifting, to its next."""
    spans_s: list[float] = []
    for foot in found.body.parts.feet:
        own = [one for one in found.contacts if one.effector == foot and one.mode != "suppressed"]
        spans_s += [*np.diff(sorted(one.start_s for one in own)[1:]), *np.diff(sorted(one.end_s for one in own)[:-1])]
    spans_s = [span_s for span_s in spans_s if _STRIDES_S[0] < span_s < _STRIDES_S[1]]
    return float(np.median(spans_s)) / step_s if spans_s else None


def _without_sway(course: Array, stride: float | None, period: int | None, step_s: float) -> Array:
    """A mean over just one stride takes out all that repeats with it. The columns are X, Y, Z and the heading."""
    count = len(course)
    if period:
        stride = period / max(1, round(period / stride)) if stride else period
        stride = stride if stride * step_s < _STRIDES_S[1] else None
    elif not stride or stride > count - 1:
        return smooth(course, _ROOT_SMOOTH_S / step_s)
    margin = int(stride or 0) + frames_in(4 * _ROOT_SMOOTH_S, step_s)
    if period == count:  # its last frame leads into its first
        course = np.vstack([course, course[-1] + (course[-1] - course[-2] + course[1] - course[0]) / 2])
    lap = period or round(stride or 0)
    before, after = (_lead_in(own, lap, margin, bool(period)) for own in (course, course[::-1]))
    long = np.vstack([before, course, after[::-1]])
    if stride:
        frames, sums = np.arange(len(long)), np.cumsum(long, axis=0) - long / 2
        long = (
            interpolated(frames + stride / 2, frames, sums) - interpolated(frames - stride / 2, frames, sums)
        ) / stride
    return smooth(long, _ROOT_SMOOTH_S / (2 if stride else 1) / step_s)[margin : margin + count]


def _lead_in(course: Array, lap: int, frames: int, repeats: bool) -> Array:
    """What may have come before: more laps like the first if it is under way, or else its own start in reverse."""
    back, gain = np.arange(frames, 0, -1), course[lap] - course[0]
    early_m, late_m = norm(np.diff(course[[0, lap // 2, lap], :2], axis=0))
    if not repeats and min(early_m, late_m) < _STEADY_SHARE * max(early_m, late_m):
        return 2 * course[0] - course[np.minimum(back, len(course) - 1)]
    laps = [course[:lap]]
    for _ in range(-(-frames // lap)):
        away = laps[0] - course[lap]
        away[:, :3] = rotate(from_axis_angle(UP, -gain[3]), away[:, :3])
        laps.insert(0, course[0] + away)
    return np.vstack(laps[:-1])[-frames:]


def on_root_bone(
    motion: Motion, found: Analysis, root: int | None, path: RootPath | None = None, turned_rad: float = 0.0
) -> Motion:
    """The same poses in the world, with a root that is on the `path` (default: the body's own) and faces as it does."""
    skeleton, parts, path = motion.skeleton, found.body.parts, path or root_path(motion, found)
    lineage = skeleton.lineage(parts.pelvis)
    root = root_bone(skeleton, parts, root)
    world = pose(motion, [parts.pelvis])
    at, turn = world.positions_m, world.rotations
    # The root's own left is its axis that is nearest to the line between the hips at rest.
    rest_m = pose(Motion.at_rest(skeleton), [leg.hip for leg in parts.legs]).positions_m
    axes = from_axis_angle(UP, turned_rad)
    across = rotate(inverse(axes), (rest_m[parts.legs[0].hip] - rest_m[parts.legs[1].hip])[0])
    left = rotate(multiply(turn[root][0], axes), np.sign(across) * (np.arange(3) == np.abs(across).argmax()))
    was_rad = np.arctan2(left[1], left[0]) if abs(left[2]) < _STEEP else path.headings_rad[0]
    # The hips carry what the root does not, on the joint that travelled before.
    below = lineage[: lineage.index(root)]
    hips = next((joint for joint in below if joint in motion.translations_m), below[0])
    rotation = multiply(from_axis_angle(UP, path.headings_rad - was_rad), turn[root][0])
    return with_joint_at(with_joint_at(motion, root, path.places_m, rotation), hips, at[hips], turn[hips])


def travelling_root(motion: Motion, body: Body) -> int | None:
    """The joint that carries a take's root motion: one above the pelvis that stays upright and goes along under it."""
    pelvis = body.parts.pelvis
    lineage = motion.skeleton.lineage(pelvis)
    above = lineage[:0:-1]
    world = pose(motion, [pelvis]) if above else Pose({}, {})
    for joint in above:
        place_m, turns = world.positions_m[joint], multiply(world.rotations[joint], inverse(world.rotations[joint][0]))
        away_m = world.positions_m[pelvis] - place_m
        moves = norm(np.ptp(place_m[:, :2], axis=0)) > _MOVED_M * body.size or np.abs(turns[:, 3]).max() > _TURNED
        is_under = np.median(away_m[:, 2]) > body.leg_m / 4 and np.median(norm(away_m[:, :2])) < body.leg_m
        # One that bobs for hips that cannot move is only the hips' handle.
        is_free = np.ptp(place_m[:, 2]) < 1e-3 or any(
            one in motion.translations_m for one in lineage[: lineage.index(joint)]
        )
        if moves and is_under and is_free and norm(turns[:, 1:3]).max() < _TURNED:
            return joint
    return None
