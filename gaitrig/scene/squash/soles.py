"""Rigid feet that touch the ground as the scaled and sheared ones do.

The core's sole keeps its shape. So the core is given a foot of one size, tilted like the real sole, on an ankle that is
moved until both soles are as low and bear on the same spot.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...core.anim.motion import Motion
from ...core.body.body import Body, fit_body, pose_legs, sole_points_m, track
from ...core.body.mapping import map_body
from ...core.body.tracks import BALL, HEEL, TIP
from ...core.character import Character
from ...core.maths.rotations import Array, cross, inverse, multiply, norm, rotate
from ...core.maths.signals import ease, interpolated, runs
from ..armature.reading import Reading
from .scaling import Aim, Scaling, Shown, applied

_STILL_M = 0.0005  # a frame
_FLAT_M = 0.004  # heel or toes start to take the weight this far below the ball, and have it all at twice that


@dataclass(frozen=True, eq=False)
class RigidFeet:
    reading: Reading
    scaling: Scaling
    body: Body
    planted: Array  # (frames, feet)
    on_tips: Array | None = None  # (frames - 1, feet): how far a fix has chosen to hold the tip, and not the ball

    @classmethod
    def of(cls, reading: Reading, character: Character) -> RigidFeet | None:
        """None if nothing is scaled. No foot counts as planted yet."""
        if not reading.scaling:
            return None
        parts = character.parts or map_body(reading.motion)
        planted = np.zeros((reading.motion.frames, len(parts.legs)), bool)

        def fitted(motion: Motion, scaling: Scaling) -> RigidFeet:
            body = fit_body(motion, parts, pose_legs(motion, parts), shoes=character.shoes)
            return cls(reading, scaling, body, planted)

        # Shear hides which way is up in a foot, so the first fit is only a guess.
        return fitted(fitted(reading.motion, reading.scaling).motion(), reading.scaling)

    @property
    def sides(self) -> list[int]:
        """Those whose foot is scaled."""
        return [side for side, leg in enumerate(self.body.parts.legs) if self.scaling.scaled & {*leg.joints}]

    @property
    def aims(self) -> dict[int, Aim]:
        """Feet and toes aim the plane of the sole."""
        feet = ((self.body.parts.legs[side], self.body.soles[side]) for side in self.sides)
        return {
            joint: (sole.ahead, cross(sole.up, sole.ahead))
            for leg, sole in feet
            for joint in (leg.ankle, sole.toes or leg.ankle)
        }

    def motion(self) -> Motion:
        """The reading's, with rigid feet."""
        motion, unscaled, aims = self.reading.motion, self.reading.unscaled, self.aims
        shown, parents = self.scaling.show(unscaled, aims, aims), motion.skeleton.parents
        rotations, paths_m = motion.rotations.copy("K"), dict(motion.translations_m)
        for side in self.sides:
            leg = self.body.parts.legs[side]
            foot = {joint for joint in motion.skeleton.lineage(leg.joints[-1]) if joint >= leg.ankle}
            for joint in foot & shown.unscaled.keys():
                rotations[:, joint] = multiply(inverse(shown.rotations[parents[joint]]), shown.rotations[joint])
            paths_m = {joint: path for joint, path in paths_m.items() if joint not in foot}
            paths_m |= {joint: path for joint, path in unscaled.translations_m.items() if joint in foot}
            knee = parents[leg.ankle]
            shin_m: Array = self.ankle_m(shown, side) + self.roll_m(shown, side) - shown.positions_m[knee]
            paths_m[leg.ankle] = rotate(inverse(shown.rotations[knee]), shin_m)
        return replace(motion, rotations=rotations, translations_m=paths_m)

    def as_fixed(self, result: Motion) -> RigidFeet:
        """Toes that lie flat may yet be held by their tip, and then the real ones must be too."""
        steps_m = norm(np.diff(track(result, self.body).soles_m[..., :2], axis=0))
        ball_m, tip_m = steps_m[..., BALL], steps_m[..., TIP] + _STILL_M * self.body.size
        return replace(self, on_tips=ease(ball_m / tip_m - 1) * (self.planted[1:] & self.planted[:-1]))

    def ankle_m(self, shown: Shown, side: int) -> Array:
        """Where the rigid foot's ankle is when its ball lies over the real one, and its sole is as low."""
        rigid_m, gaps_m = self._pivots_m(shown, side)
        rise_m = (rigid_m + gaps_m)[..., 2].min(1) - rigid_m[..., 2].min(1)
        return shown.positions_m[self.body.parts.legs[side].ankle] + np.column_stack([gaps_m[:, BALL, :2], rise_m])

    def roll_m(self, shown: Shown, side: int) -> Array:
        """What to add to that: a foot that changes length on its heel or toes moves its ball without sliding."""
        rigid_m, gaps_m = self._pivots_m(shown, side)
        heights_m, frames = (rigid_m + gaps_m)[..., 2], len(gaps_m)
        steps_m = np.zeros((frames, 3))
        for end, other in ((HEEL, TIP), (TIP, HEEL)):
            below_m = heights_m[:, [BALL, other]].min(1) - heights_m[:, end]
            share = ease((below_m[1:] + below_m[:-1]) / (2 * _FLAT_M * self.body.size) - 1)
            if end == TIP and self.on_tips is not None:
                share = np.maximum(share, self.on_tips[:, side])
            steps_m[1:, :2] += share[:, None] * np.diff(gaps_m[:, end, :2] - gaps_m[:, BALL, :2], axis=0)
        roll_m, known = np.cumsum(steps_m, 0), self.planted[:, side].copy()
        for start, stop in runs(known):
            # It is zero on the first and last frames, so that a cycle stays closed.
            roll_m[start:stop] -= roll_m[0 if start == 0 else -1 if stop == frames else (start + stop) // 2].copy()
        if known.all():
            roll_m -= np.linspace(0, 1, frames)[:, None] * roll_m[-1]
        roll_m[[0, -1]], known[[0, -1]] = 0, True
        return interpolated(np.arange(frames), np.flatnonzero(known), roll_m[known])

    def _pivots_m(self, shown: Shown, side: int) -> tuple[Array, Array]:
        """(frames, 3, 3) each: heel, ball and tip of a rigid foot on the real ankle, and the way to the real ones."""
        ankle, sole = self.body.parts.legs[side].ankle, self.body.soles[side]
        toes = sole.toes or ankle

        def gap_m(joint: int, point_m: Array) -> Array:
            return applied(shown.maps[joint], point_m) - rotate(shown.rotations[joint], point_m)

        heel, ball, tip = np.array([sole.heel_m, np.zeros(3), sole.tip_m]) - np.outer(sole.lifts_m, sole.up)
        joint_m = gap_m(ankle, sole.ball_m)  # the skin under the ball lies with the toes
        gaps_m = gap_m(ankle, heel), joint_m + gap_m(toes, ball), joint_m + gap_m(toes, tip)
        rigid_m = sole_points_m(sole, shown.positions_m[ankle], shown.rotations[ankle], shown.rotations[toes])
        return rigid_m, np.stack(gaps_m, 1)


def with_rigid_feet(reading: Reading, character: Character) -> Motion:
    """The motion in which to look for contacts."""
    return feet.motion() if (feet := RigidFeet.of(reading, character)) else reading.motion
