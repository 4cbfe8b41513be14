"""A motion as a host shows it, against the motion that was computed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..anim.kinematics import few_poses
from ..anim.motion import Motion
from ..body.parts import SIDES, BodyMap, label
from ..gait.analysis import Analysis
from ..maths.rotations import Array, angle_between, dot, inverse, multiply, norm, rotate
from .quality import assess
from .report import Report

Bones = Sequence[str | None]  # the bone of each joint

# How far a joint may be from its place, for an adult, and from its turn. A rig's hinges need some room.
_FOOT, _FIRM, _LOOSE = (0.01, np.radians(5)), (0.04, np.radians(8)), (np.inf, np.radians(20))
_UNSEEN_M = 0.0015  # at a foot: below this, the computed figures are those of what is shown


@dataclass(frozen=True, eq=False)
class Shown:
    """Bones on some frames of a motion, in its space."""

    frames: Array
    bones: dict[str, int]
    rest_heads: Array  # (bones, 3), in the armature's own space
    carriers: Array  # (frames, bones, 3, 4): where each takes a point of that space
    rotations: Array  # (frames, bones, 4), from the zero pose

    def carried_m(self, bones: Array, points: Array) -> Array:
        """(frames, n, 3): where each of n bones takes its point."""
        own = self.carriers[:, bones]
        return np.einsum("fnij,nj->fni", own[..., :3], points) + own[..., 3]

    def heads_m(self, bones: Array) -> Array:
        return self.carried_m(bones, self.rest_heads[bones])


@dataclass(frozen=True)
class Probe:
    """A joint to compare."""

    part: str
    joint: int
    bounds: tuple[float, float]
    towards: int | None = None  # the next joint, where only the direction counts: rigs share out the twist

    @property
    def is_limb(self) -> bool:
        return self.part.endswith(("leg", "arm"))


def probes_of(parts: BodyMap, bones: Bones) -> list[Probe]:
    """From the hips outwards."""

    def every() -> Iterator[tuple[str, int | None, tuple[float, float], int | None]]:
        yield "hips", parts.pelvis, _FIRM, None
        for site, leg in zip(parts.feet, parts.legs):
            part = label(site).replace("foot", "leg")
            yield from ((part, leg.hip, _LOOSE, leg.knee), (part, leg.knee, _LOOSE, leg.ankle))
            yield from ((part, leg.ankle, _FOOT, None), (part, leg.ball, (_FOOT[0], _LOOSE[1]), None))
        # By their places alone: Rigify's vertebrae have the right ones and other turns, which its skin ignores.
        yield from (("spine", joint, (_FIRM[0], np.inf), None) for joint in parts.spine)
        yield "head", parts.head, _FIRM, None
        for side, arm in zip(SIDES, parts.arms):
            if arm:
                yield f"{side} arm", arm.shoulder, (_FIRM[0], _LOOSE[1]), arm.elbow
                yield f"{side} arm", arm.elbow, _LOOSE, arm.wrist
                yield f"{side} arm", arm.wrist, _FIRM, None
                phalanges = (pair for finger in arm.fingers for pair in pairwise(finger))
                yield from ((f"{side} fingers", joint, _LOOSE, towards) for joint, towards in phalanges)

    return [Probe(part, joint, *more) for part, joint, *more in every() if joint is not None and bones[joint]]  # type: ignore[arg-type]


def telling_frames(motion: Motion, probes: Sequence[Probe], spread: int) -> Array:
    """So many frames evenly spread, and those on which a limb or the head is turned most: there a limit would act."""
    joints = [one.joint for one in probes if one.is_limb or one.towards is None]
    turned = [np.abs(motion.rotations[:, joint, 0]).argmin() for joint in joints]
    return np.unique(np.r_[np.linspace(0, motion.frames - 1, spread).round(), turned]).astype(int)


@dataclass(frozen=True, eq=False)
class Gaps:
    """Arrays are (shown frames, probes)."""

    probes: Sequence[Probe]
    far_m: Array
    turn_rad: Array
    size: float

    @classmethod
    def of(cls, motion: Motion, bones: Bones, probes: Sequence[Probe], shown: Shown, size: float) -> Gaps:
        positions_m, rotations = (one.swapaxes(0, 1) for one in few_poses(motion.take(shown.frames)))
        joints, own = [one.joint for one in probes], np.array([shown.bones[str(bones[one.joint])] for one in probes])
        wanted, seen = rotations[:, joints], shown.rotations[:, own]
        turn_rad = 2 * np.arccos(np.minimum(np.abs(dot(wanted, seen)), 1))
        for at, one in enumerate(probes):
            if one.towards is not None:
                along = positions_m[:, one.towards] - positions_m[:, one.joint]
                turn_rad[:, at] = angle_between(along, rotate(multiply(seen[:, at], inverse(wanted[:, at])), along))
        return cls(probes, norm(shown.heads_m(own) - positions_m[:, joints]), turn_rad, size)

    @property
    def excess(self) -> Array:
        """As a share of what may be."""
        most_m, most_rad = np.transpose([one.bounds for one in self.probes])
        return np.maximum(self.far_m / (most_m * self.size), self.turn_rad / most_rad)

    def of_part(self, part: str) -> Array:
        """(shown frames,): its worst excess."""
        return self.excess[:, [one.part == part for one in self.probes]].max(1)

    @property
    def strays(self) -> list[str]:
        """The parts that are not where they were put."""
        return list(dict.fromkeys(one.part for one, worst in zip(self.probes, self.excess.max(0)) if worst > 1))

    @property
    def moves_feet(self) -> bool:
        """Whether the computed motion's figures would be untrue."""
        feet = [one.bounds[0] == _FOOT[0] for one in self.probes]
        return bool((np.maximum(self.far_m / self.size, 0.1 * self.turn_rad)[:, feet] > _UNSEEN_M).any())

    def amount(self, parts: Sequence[str]) -> str:
        own = [one.part in parts for one in self.probes]
        sizes = {"mm": 1000 * self.far_m[:, own].max(), "degrees": np.degrees(self.turn_rad[:, own].max())}
        return " and ".join(f"{size:.0f} {unit}" for unit, size in sizes.items() if size >= 1)


def as_shown(motion: Motion, bones: Bones, shown: Shown) -> Motion:
    """The motion with those of its joints that are `shown`, on every frame, put where they are seen."""
    skeleton, rotations, paths_m = motion.skeleton, motion.rotations.copy(), dict(motion.translations_m)
    world = {-1: (np.zeros(3), np.array([1.0, 0, 0, 0]))}
    for joint, parent in enumerate(skeleton.parents):
        from_m, above = world[parent]
        if (own := shown.bones.get(bones[joint] or "")) is None:
            world[joint] = from_m + rotate(above, motion.translation_m(joint)), multiply(above, rotations[:, joint])
            continue
        world[joint] = at_m, turn = shown.heads_m(np.array([own]))[:, 0], shown.rotations[:, own]
        rotations[:, joint], paths_m[joint] = multiply(inverse(above), turn), rotate(inverse(above), at_m - from_m)
    return replace(motion, rotations=rotations, translations_m=paths_m)


def remeasured(report: Report, computed: Motion, seen: Motion, analysis: Analysis) -> Report:
    """With the figures and the poor contacts of what is seen."""
    skip = analysis.skip_frames
    own, live = analysis.from_frame(skip, computed.frame_time_s), slice(skip, None)
    was, now = (
        assess(computed.take(live), one.take(live), own.body, own.ground, own.contacts).shifted(skip)
        for one in (computed, seen)
    )
    kept = [one for one in report.problems if one.kind != "contact" or one not in was.problems]
    problems = sorted([*kept, *(one for one in now.problems if one.kind == "contact")], key=lambda one: one.first_frame)
    jolts = {name: ratio * now.jolts[name] for name, ratio in report.jolts.items()}
    return replace(report, after=now.after, jolts=jolts, problems=tuple(problems))
