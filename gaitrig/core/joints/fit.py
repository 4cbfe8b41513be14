"""A skeleton of fixed bone lengths, and its rotations, from the positions of joints.

Each bone keeps the direction that it has in the data. What the data leave open, the twist about it, comes from the
bend of a knee or elbow where there is one, and is carried steadily across the frames in which there is none.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ..anim.kinematics import pose
from ..anim.motion import Motion
from ..maths.rotations import (
    Array,
    angle_between,
    between,
    cross,
    dot,
    frame,
    from_axis_angle,
    inverse,
    multiply,
    norm,
    rotate,
    slerp,
    unit,
)
from ..maths.signals import local_mean, ramp, smooth
from .human import AVERAGE_M, END, FINGERS, PARENTS, ROOT, SIDES, X, Y, Z, assembled, parent_among, to_local

_SPINE = ("Spine", "Spine1", "Spine2", "Neck", "Neck1", "Head")
_SHOWS_HINGE_RAD = (np.radians(12), np.radians(40))  # from a bend that says nothing of the twist to one that settles it
_MOST_TWIST_RAD = {"leg": np.radians(95), "arm": np.radians(125)}  # beyond it, the limb is rather bent backwards
_MOST_BACKWARDS_RAD = np.radians(5)
_MOST_STRAIGHTENED_RAD = np.radians(14)  # of a lasting backward bend, which is how the tracker places the joints
_MOST_ANKLE_RAD = np.radians(35)  # of a foot that the data lack
_FOOT_PITCH_RAD = (np.radians(10), np.radians(45))
_BALL_SHARE = 0.72  # of the way from under the ankle to the tip of the toes
_TWIST_BLUR_S, _CARRIED_BLUR_S, _END_BLUR_S, _SUPPORT_BLUR_S = 0.04, 0.3, 0.05, 0.08
_STILL_M_S = 0.3


def fit_joints(points_m: Mapping[str, Array], frame_time_s: float, *, curved: bool = False) -> Motion:
    """`points_m` are `(frames, 3)` with no gaps, in any right-handed axes, by the names of `human.PARENTS`.

    Hips, knees and ankles are needed. `Nose` and each side's `Ear`, `IndexKnuckle` and `PinkyKnuckle` help to turn
    the head and hands. If `curved`, the joints lie as a body model's do; otherwise an upright back is straight.
    """
    # The fit blurs what the data leave open. Frozen frames must stay frozen, or they could not be found and repaired.
    moves = np.any([np.diff(own, axis=0, prepend=np.nan).any(1) for own in points_m.values()], axis=0)
    return _Fit(dict(points_m), frame_time_s, curved).motion().take(np.flatnonzero(moves)[moves.cumsum() - 1])


def _turn(rest: tuple[Array, Array], now: tuple[Array, Array]) -> Array:
    """Takes the first direction exactly to where it is now, and the second as near as can be."""
    return unit(multiply(frame(*now), inverse(frame(*rest))))


class _Fit:
    def __init__(self, points_m: dict[str, Array], step_s: float, curved: bool) -> None:
        self.at, self.step_s, self.curved = points_m, step_s, curved
        self.at.setdefault(ROOT, self._middle("UpLeg"))
        self.world: dict[str, Array] = {}
        self.offsets_m = {ROOT: np.zeros(3)}
        self.up = unit(unit(self._middle("UpLeg") - self._middle("Foot")).mean(0) + 1e-9 * Y)
        leg_m = np.mean([self._length(f"{s}UpLeg", f"{s}Leg") + self._length(f"{s}Leg", f"{s}Foot") for s in SIDES])
        self.size = float(leg_m / (norm(AVERAGE_M["LeftLeg"]) + norm(AVERAGE_M["LeftFoot"])))

    def motion(self) -> Motion:
        self._trunk()
        for side, sign in zip(SIDES, (1.0, -1.0)):
            self._leg(side)
            if all(side + name in self.at for name in ("Arm", "ForeArm", "Hand")) and len(self.world) > 1:
                self._arm(side, sign)
        local = to_local(self.world)
        loose = assembled(self.offsets_m, local, self.at[ROOT], self.step_s)
        return assembled(self.offsets_m, local, self.at[ROOT] + self._towards_support_m(loose), self.step_s)

    def _middle(self, name: str) -> Array:
        return (self.at[f"Left{name}"] + self.at[f"Right{name}"]) / 2

    def _across(self, name: str) -> Array | None:
        has_both = f"Left{name}" in self.at and f"Right{name}" in self.at
        return unit(self.at[f"Left{name}"] - self.at[f"Right{name}"]) if has_both else None

    def _length(self, start: str, end: str) -> float:
        return float(np.median(norm(self.at[end] - self.at[start])))

    def _calm(self, vectors: Array) -> Array:
        """For the short lines across a hand or a head, which are mostly noise from frame to frame."""
        return smooth(vectors, _END_BLUR_S / self.step_s)

    def _hang(self, name: str) -> str:
        """Give it its usual place on the joint above it, which is returned."""
        parent = parent_among(name, self.world)
        self.offsets_m[name] = np.median(rotate(inverse(self.world[parent]), self.at[name] - self.at[parent]), axis=0)
        return parent

    def _swing(self, name: str, child: str, rest: Array) -> None:
        """With no twist against the joint above."""
        above = self.world[parent_among(name, self.world)]
        self.world[name] = multiply(between(rotate(above, rest), self.at[child] - self.at[name]), above)
        self.offsets_m[child] = unit(rest) * self._length(name, child)

    def _trunk(self) -> None:
        at, hips = self.at, unit(self.at["LeftUpLeg"] - self.at["RightUpLeg"])
        shoulders = next((one for one in map(self._across, ("Shoulder", "Arm")) if one is not None), hips)
        if shoulders is not hips and "Neck" not in at and "LeftArm" in at and "RightArm" in at:
            at["Neck"] = self._middle("Arm")
        if "Neck" in at and not any(name in at for name in _SPINE[:3]):
            at |= {name: at[ROOT] + share * (at["Neck"] - at[ROOT]) for name, share in zip(_SPINE, (0.2, 0.45, 0.7))}
        chain = [name for name in _SPINE if name in at]
        rests = {name: AVERAGE_M.get(name, Y) if self.curved else Y for name in chain}
        rest_up = rests[chain[0]] - AVERAGE_M["LeftUpLeg"] * [0, 1, 1] if self.curved and chain else Y
        up = at[chain[0]] - self._middle("UpLeg") if chain else self.up
        self.world[ROOT] = _turn((X, rest_up), (hips, up))
        if not chain:
            self.offsets_m["Spine"], self.offsets_m[f"Spine{END}"] = 0.1 * self.size * Y, 0.1 * self.size * Y
            return
        self._hang(chain[0])
        back = [name for name in chain if name.startswith("Spine")]
        for name, child in pairwise(chain):
            if name in back:
                share = (back.index(name) + 1) / len(back)
                across = (1 - share) * hips + share * shoulders
                self.world[name] = _turn((rests[child], X), (at[child] - at[name], across))
                self.offsets_m[child] = unit(rests[child]) * self._length(name, child)
            else:
                self._swing(name, child, rests[child])
        self._head(chain[-1])

    def _head(self, top: str) -> None:
        at = self.at
        self.world[top] = self.world[parent_among(top, self.world)]
        if top == "Head" and "Nose" in at and (ears := self._across("Ear")) is not None:
            gaze = at["Nose"] - self._middle("Ear")
            self.world[top] = _turn((X, Z - 0.2 * Y), (self._calm(ears), self._calm(gaze)))
        elif top + END in at:
            self._swing(top, top + END, Y)
        elif top != "Head":
            self.offsets_m[top + END] = 0.1 * self.size * Y

    def _limb(self, names: list[str], kind: str, rest: tuple[Array, Array], usual: Array, hint: Array | None) -> None:
        """`rest` is its direction and its hinge in the zero pose, and `usual` the middle of its range of directions.

        `hint` points where the lower bone would go if it bent.
        """
        top, middle, end = names
        above = self.world[self._hang(top)]
        upper, lower = unit(self.at[middle] - self.at[top]), unit(self.at[end] - self.at[middle])
        lengths_m = self._length(top, middle), self._length(middle, end)
        hanging = rotate(between(rest[0], -Y), rest[1])
        plain = rotate(multiply(between(rotate(above, usual), upper), above), rotate(between(-Y, usual), hanging))
        hinge = self._hinge(upper, lower, plain, hint, _MOST_TWIST_RAD[kind])
        # A joint that is bent backwards is straightened, and the limb still points at its end.
        backwards_rad = np.arctan2(-dot(cross(upper, lower), hinge), dot(upper, lower))
        backwards_rad *= backwards_rad < np.pi / 2
        allowed_rad = max(_MOST_BACKWARDS_RAD, np.percentile(backwards_rad, 90) - _MOST_STRAIGHTENED_RAD)
        excess_rad = np.clip(backwards_rad - allowed_rad, 0, None)
        share = lengths_m[1] / max(sum(lengths_m), 1e-9)
        upper = rotate(from_axis_angle(hinge, -share * excess_rad), upper)
        lower = rotate(from_axis_angle(hinge, (1 - share) * excess_rad), lower)
        self.world[top], self.world[middle] = _turn(rest, (upper, hinge)), _turn(rest, (lower, hinge))
        self.offsets_m[middle], self.offsets_m[end] = rest[0] * lengths_m[0], rest[0] * lengths_m[1]

    def _hinge(self, upper: Array, lower: Array, plain: Array, hint: Array | None, most_rad: float) -> Array:
        """`plain` is the hinge with no twist. Twists are unit vectors in the plane across the upper bone."""
        aside = cross(upper, plain)

        def twist(hinge: Array) -> Array:
            return np.stack([dot(hinge, plain), dot(hinge, aside)], 1)

        shown, bend_rad = unit(twist(cross(upper, lower))), angle_between(upper, lower)
        guess = np.tile([1.0, 0.0], (len(upper), 1))
        if hint is not None:
            guess = unit(self._calm(twist(cross(lower, unit(hint))) + 0.4 * guess))
        # No joint bends far backwards, so a deep bend is believed however it is twisted.
        possible = ramp(np.arccos(np.clip(dot(shown, guess), -1, 1)), (most_rad, most_rad - 0.5))
        sure = ramp(bend_rad, _SHOWS_HINGE_RAD) * np.maximum(possible, ramp(bend_rad, (0.8, 1.2)))
        sure *= ramp(bend_rad, (np.radians(178), np.radians(165)))
        carried = local_mean(shown * sure[:, None] + 0.05 * guess, np.ones(len(sure)), _CARRIED_BLUR_S / self.step_s)
        mixed = sure[:, None] * shown + (1 - sure[:, None]) * unit(carried)
        calm = unit(smooth(mixed, _TWIST_BLUR_S / self.step_s) + 1e-9 * guess)
        exact = (sure * ramp(bend_rad, (_SHOWS_HINGE_RAD[1], 2 * _SHOWS_HINGE_RAD[1])))[:, None]
        cos, sin = unit(exact * shown + (1 - exact) * calm).T
        return cos[:, None] * plain + sin[:, None] * aside

    def _leg(self, side: str) -> None:
        hip, knee, ankle, ball, tip = (side + name for name in ("UpLeg", "Leg", "Foot", "ToeBase", f"ToeBase{END}"))
        toe = next((name for name in (ball, tip) if name in self.at), None)
        reach = self.at[toe] - self.at[ankle] if toe else None
        self._limb([hip, knee, ankle], "leg", (-Y, X), unit(Z / 2 - Y), None if reach is None else -reach)
        shin = self.world[knee]
        if toe is None or reach is None:
            # It lies level as far as an ankle allows.
            level = multiply(between(rotate(shin, Y), self.up), shin)
            tilt_rad = np.maximum(angle_between(rotate(shin, Y), self.up), 1e-9)
            share = np.minimum(1, _MOST_ANKLE_RAD / tilt_rad) * ramp(tilt_rad, (np.radians(150), np.radians(60)))
            self.world[ankle] = slerp(shin, level, share)
            self.offsets_m |= {name: AVERAGE_M[name] * [0, 1, 1] * self.size for name in (ball, tip)}
            return
        rest = AVERAGE_M[ball] * [0, 1, 1] if self.curved else self._flat_foot(side, reach)
        # It turns about the shin, and then pitches, so that it does not roll against the shin.
        ahead = rotate(inverse(shin), unit(reach))
        yaw_rad = np.arctan2(ahead[:, 0], np.abs(ahead[:, 2])) * ramp(norm(ahead[:, ::2]), (0.2, 0.7))
        turned = multiply(shin, from_axis_angle(Y, yaw_rad))
        self.world[ankle] = multiply(between(rotate(turned, rest), reach), turned)
        offset_m = unit(rest) * self._length(ankle, toe)
        self.offsets_m[ball] = offset_m if toe == ball else offset_m * [0, 1, _BALL_SHARE]
        self.offsets_m[tip] = Z * offset_m[2] * (0.4 if toe == ball else 1 - _BALL_SHARE)
        if toe == ball and tip in self.at:
            self._swing(ball, tip, Z)

    def _flat_foot(self, side: str, reach: Array) -> Array:
        """From the ankle to the toes: as it mostly lies while it is the lower foot."""
        height = (self.at[f"{side}Foot"] - self._middle("Foot")) @ self.up
        falls = -unit(reach[height <= np.median(height)]) @ self.up
        pitch_rad = np.clip(np.arcsin(np.clip(np.median(falls), -1, 1)), *_FOOT_PITCH_RAD)
        return np.cos(pitch_rad) * Z - np.sin(pitch_rad) * Y

    def _arm(self, side: str, sign: float) -> None:
        collar, shoulder, elbow, wrist = (side + name for name in ("Shoulder", "Arm", "ForeArm", "Hand"))
        if collar not in self.at and "Neck" in self.at:
            self.at[collar] = 0.8 * self.at["Neck"] + 0.2 * self.at[shoulder]
        if collar in self.at:
            chest = self.world[self._hang(collar)]
            usual = np.median(rotate(inverse(chest), self.at[shoulder] - self.at[collar]), axis=0)
            self._swing(collar, shoulder, usual + 1e-9 * sign * X)
        usual = unit(np.array([0.7 * sign, -0.5, 0.6]))
        self._limb([shoulder, elbow, wrist], "arm", (sign * X, -sign * Y), usual, None)
        self.world[wrist] = self.world[elbow]
        for index, pinky in ((f"{wrist}Index1", f"{wrist}Pinky1"), (f"{side}IndexKnuckle", f"{side}PinkyKnuckle")):
            if index in self.at and pinky in self.at:
                along, across = (self.at[index] + self.at[pinky]) / 2 - self.at[wrist], self.at[index] - self.at[pinky]
                self.world[wrist] = _turn((sign * X, Z), (self._calm(along), self._calm(across)))
                break
        for finger in FINGERS:
            chain = [name for name in PARENTS if name.startswith(wrist + finger) and name in self.at]
            if len(chain) > 1:
                self._hang(chain[0])
                for name, child in pairwise(chain):
                    self._swing(name, child, AVERAGE_M[child])

    def _towards_support_m(self, fitted: Motion) -> Array:
        """Where the data's legs stretch, the hips give way, so that the stiller ankle stays where the data have it."""
        root_m = self.at[ROOT]
        if len(root_m) < 3 or np.sort(np.ptp(root_m, axis=0))[1] < 1e-3:  # a pinned root stays so
            return np.zeros(3)
        joints = [fitted.skeleton.names.index(f"{side}Foot") for side in SIDES]
        wanted_m, made_m = np.stack([self.at[f"{side}Foot"] for side in SIDES], 1), pose(fitted, joints).positions_m
        blur = _SUPPORT_BLUR_S / self.step_s
        speed_m_s = norm(np.gradient(smooth(wanted_m, blur), self.step_s, axis=0))
        weights = 1 / (_STILL_M_S**2 + speed_m_s**2)
        misses_m = wanted_m - np.stack([made_m[joint] for joint in joints], 1)
        return smooth((misses_m * weights[..., None]).sum(1) / weights.sum(1)[:, None], blur)
