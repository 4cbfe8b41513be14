"""Cyclic takes: they are corrected as the middle of an endless one, and then closed exactly."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..body.body import move_pelvis
from ..body.parts import BodyMap
from ..maths.rotations import (
    UP,
    Array,
    angle_between,
    from_axis_angle,
    from_rotvec,
    inverse,
    multiply,
    norm,
    reject,
    rotate,
    to_rotvec,
    unit,
)
from ..maths.signals import frames_in
from .contacts import Contact

_MARGIN_S = 3.0
_TOPPLED_RAD = np.radians(30)


@dataclass(frozen=True)
class Cycle:
    period: int  # frames: one less than the take has if its last repeats its first
    margin: int  # frames added on each side

    def laps(self, frames: int) -> tuple[Array, Array]:
        """For each frame of the unrolled take: its lap, and the take's own frame."""
        at = np.arange(-self.margin, frames + self.margin)
        laps = np.where((at >= 0) & (at < frames), 0, at // self.period)
        return laps, at - laps * self.period

    def unrolled(self, motion: Motion, parts: BodyMap) -> Motion:
        """The take with `margin` frames of the laps before and after it."""
        laps, own = self.laps(motion.frames)
        long = motion.take(own)
        world = pose(motion.take(np.array([0, 1, -2, -1])), [parts.pelvis])
        place, facing = world.positions_m[parts.pelvis], world.rotations[parts.pelvis]
        end, end_facing = place[-1], facing[-1]
        if self.period == motion.frames:
            end = end + (place[-1] - place[-2] + place[1] - place[0]) / 2
        yaw_rad = to_rotvec(multiply(end_facing, inverse(facing[0])))[2]
        if self.period == motion.frames and abs(yaw_rad) < 0.1:
            yaw_rad = 0.0  # no more than the pelvis sways in the missing frame

        # Each lap starts where the one before ended.
        first, count = laps.min(), np.ptp(laps) + 1
        steps = rotate(from_axis_angle(UP, yaw_rad * np.arange(first, first + count)), end - place[0])
        starts = np.cumsum(steps, axis=0) - steps
        starts = place[0] + starts - starts[-first]
        yaws = from_axis_angle(UP, yaw_rad * laps)
        root, rotations = motion.skeleton.lineage(parts.pelvis)[-1], long.rotations
        path = starts[laps - first] + rotate(yaws, long.translation_m(root) - place[0])
        rotations[laps != 0, root] = multiply(yaws, rotations[:, root])[laps != 0]
        path[laps == 0] = motion.translation_m(root)
        return replace(long, translations_m={**long.translations_m, root: path})

    def repeated(self, contacts: Iterable[Contact], step_s: float) -> list[Contact]:
        """Contacts of the take, on every lap of the unrolled one."""
        laps = self.margin // self.period + 1
        shifts = [(self.margin + lap * self.period) * step_s for lap in range(-laps, laps + 1)]
        return [contact.shifted(shift) for contact in contacts for shift in shifts]

    def repeated_with_targets(self, contacts: Iterable[Contact], unrolled: Motion, parts: BodyMap) -> list[Contact]:
        """Contacts of the take, on every lap of the unrolled one. Their targets travel with the laps."""
        world = pose(unrolled.take(np.array([self.margin, self.margin + self.period])), [parts.pelvis])
        (start_m, end_m), facing = world.positions_m[parts.pelvis], world.rotations[parts.pelvis]
        yaw = from_axis_angle(UP, to_rotvec(multiply(facing[1], inverse(facing[0])))[2])

        def on_lap(contact: Contact, lap: int) -> Contact:
            if contact.target_m is not None:
                place_m = np.array(contact.target_m)
                away_m, to_m, by = (start_m, end_m, yaw) if lap > 0 else (end_m, start_m, inverse(yaw))
                for _ in range(abs(lap)):
                    place_m = to_m + rotate(by, place_m - away_m)
                contact = replace(contact, target_m=tuple(place_m.tolist()))
            return contact.shifted((self.margin + lap * self.period) * unrolled.frame_time_s)

        laps = self.margin // self.period + 1
        return [on_lap(contact, lap) for contact in contacts for lap in range(-laps, laps + 1)]

    def closed(self, before: Motion, after: Motion, parts: BodyMap) -> Motion:
        """From unrolled takes: `after`, with what is left of a gap at the seam spread over the lap."""
        first, last = self.margin, self.margin + self.period
        share = ((np.arange(before.frames) - first) / self.period)[:, None]
        rotations, paths = after.rotations.copy("K"), dict(after.translations_m)
        for joint in set(range(rotations.shape[1])) - (set(before.skeleton.lineage(parts.pelvis)) - {parts.pelvis}):
            had, has = (one.rotations[[first, last], joint] for one in (before, after))
            if not np.array_equal(had, has):
                ends = multiply(inverse(had), has)
                gap = to_rotvec(multiply(inverse(ends[1]), ends[0]))
                rotations[:, joint] = multiply(rotations[:, joint], from_rotvec(gap * share))
            if joint in paths and joint != parts.pelvis:  # a leg that was stretched ends the lap as it began it
                opening, closing = paths[joint][[first, last]] - before.translation_m(joint)[[first, last]]
                paths[joint] = paths[joint] + (opening - closing) * share
        was, now = (
            pose(one.take(np.array([first, last])), [parts.pelvis]).positions_m[parts.pelvis] for one in (before, after)
        )
        gap = (now[0] - was[0]) - (now[1] - was[1])
        gap[2] = min(gap[2], now[0, 2] - now[1, 2], key=abs)  # a rise that the floor has taken out stays out
        travel = (was[1] - was[0]) * [1, 1, 0]
        if norm(travel) > 0.05 * _leg_m(before, parts):
            gap = reject(gap, unit(travel))  # a travelling cycle may have needed a longer or shorter stride
        return move_pelvis(replace(after, rotations=rotations, translations_m=paths), parts, gap * share)


def find_cycle(motion: Motion, parts: BodyMap, cyclic: bool | None) -> Cycle | None:
    """`cyclic` overrules whether the take loops; how it does is always inferred."""
    period = period_of(motion, motion.skeleton.lineage(parts.pelvis), cyclic)
    if not period or (cyclic is None and _topples(motion, parts)):
        return None
    return Cycle(period, frames_in(_MARGIN_S, motion.frame_time_s))


def _topples(motion: Motion, parts: BodyMap) -> bool:
    """A body that falls over stiffly ends in the pose that it began in, but another way up."""
    facings = pose(motion.take(np.array([-2, -1, 0, 1])), [parts.pelvis]).rotations[parts.pelvis]
    ups = rotate(inverse(facings), UP)
    arriving_rad, seam_rad, leaving_rad = angle_between(ups[:-1], ups[1:])
    return bool(seam_rad > _TOPPLED_RAD + arriving_rad + leaving_rad)


def period_of(motion: Motion, travelling: Collection[int], cyclic: bool | None = None) -> int | None:
    """The frames of a lap, judged by all joints but those that carry the travel."""
    if cyclic is False or motion.frames < 6:
        return None
    joints = [joint for joint in range(len(motion.skeleton.names)) if joint not in travelling]
    first, second, before_last, last = motion.rotations[[0, 1, -2, -1]][:, joints]
    leaving, seam, arriving = _rotvec(first, second), _rotvec(last, first), _rotvec(before_last, last)
    step = _size(leaving) + _size(arriving)
    repeats, leads_in = _size(seam), _size(seam - (leaving + arriving) / 2)
    if not cyclic and (repeats > 0.2 * step + 1e-4) and leads_in > 0.2 * step:
        return None
    return motion.frames - int(repeats <= leads_in + 1e-4)


def _rotvec(start: Array, end: Array) -> Array:
    return to_rotvec(multiply(inverse(start), end))


def _size(rotvecs: Array) -> float:
    return float(norm(rotvecs.ravel()))


def _leg_m(motion: Motion, parts: BodyMap) -> float:
    at, leg = pose(motion.take(slice(1)), parts.legs[0].joints).positions_m, parts.legs[0]
    return float((norm(at[leg.knee] - at[leg.hip]) + norm(at[leg.ankle] - at[leg.knee]))[0])
