"""The levels of the correction, as a table of methods, and the passes in which one is run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..anim.motion import Motion, Skeleton
from ..body.body import move_pelvis, track
from ..body.glitches import steady_feet
from ..body.parts import FEET, HANDS, BodyMap, check_person
from ..body.tracks import TIP, Tracks
from ..character import Character, Joints
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..gait.contacts import contact_mask, of_ground
from ..gait.ground import Floor, floor_under, wander_m
from ..maths.progress import Steps, part
from ..maths.rotations import Array, dot
from ..maths.signals import smooth
from .balance import Balance
from .global_fit import level_shift_m, lift_m
from .kovar.cleanup import clean, stretched
from .kovar.footplants import footplants
from .plants import Plants, plants, sound_frames
from .posture.goals import Goals
from .posture.linkage import collar_of
from .posture.solve import posture_steps
from .projection import projected
from .settings import Level, Settings
from .smooth import Footing, Levelling, smooth_steps
from .tasks import PathHold, Task, stay_weights
from .thesis.layers import correct_strides

_LEVELLING_S = 0.25
_TOES_DIG_M = 0.002
_FLIPPED = np.cos(np.radians(45) / 2)
# A heel that had to lift, since the ankle bends no further, must not be levelled again; and the last pass asks for no
# rotation that the ankle might not make.
_WITHIN_JOINTS: tuple[Levelling, ...] = ("level", "keep_pitch", "none")


@dataclass(eq=False)
class PathFit:
    """What the default level made of a take's path. Solving the take fills it in, and its stretches keep to it."""

    shift_m: Array = field(default_factory=lambda: np.zeros((0, 3)))
    drift_m: Array = field(default_factory=lambda: np.zeros((0, 2)))  # that the shift undoes
    is_sound: bool = False  # most contacts hold as they are
    is_given: bool = False


@dataclass(frozen=True, eq=False)
class Correction:
    """What a method is asked to do."""

    found: Analysis
    settings: Settings
    character: Character
    blend_weights: Array  # (frames,): 1, falling to 0 on the frames that must stay as they are
    balance: Balance | None = None
    tasks: Sequence[Task] = ()
    levelling: Levelling = "level"
    goals: Goals | None = None  # of the whole body. None: it has no contacts but the feet's, and is the take's own
    path: PathFit = field(default_factory=PathFit)

    def take(self, frames: slice, step_s: float) -> Correction:
        """For a stretch of a take that has been solved."""
        first_s, last_s = frames.start * step_s, frames.stop * step_s
        contacts = [
            one.shifted(-first_s) for one in self.found.contacts if first_s <= one.end_s and one.start_s < last_s
        ]
        ground = self.found.ground.take(frames)
        goals = self.goals and self.goals.take(np.arange(frames.start, frames.stop))
        return replace(
            self,
            found=replace(self.found, ground=ground, contacts=tuple(contacts), skip_frames=0),
            blend_weights=self.blend_weights[frames],
            goals=goals and replace(goals, contacts=list(filter(goals.counts, contacts))),
            path=PathFit(self.path.shift_m[frames], self.path.drift_m[frames], self.path.is_sound, is_given=True),
        )

    @property
    def method(self) -> Method:
        return METHODS[self.settings.level]

    @property
    def joints(self) -> Joints | None:
        """The limits that the result must keep to."""
        return self.character.joints if self.method.bends_limbs else None

    @property
    def legs(self) -> list[bool]:
        """Whether each may change."""
        off = {"left": not self.settings.left, "right": not self.settings.right}
        return [not off.get(foot.partition("_")[0]) for foot in self.found.body.parts.feet]

    @property
    def feet(self) -> list[int]:
        return np.flatnonzero(self.legs).tolist()

    @property
    def frozen(self) -> list[str]:
        """The groups of the whole-body solve that keep their rotations."""
        legs = [foot for foot, may in zip(self.found.body.parts.feet, self.legs) if not may]
        return legs if self.settings.hands else [*legs, *HANDS, *map(collar_of, HANDS)]

    @property
    def on_ground(self) -> Analysis:
        """A foot on anything else is the whole-body solve's."""
        return replace(self.found, contacts=of_ground(self.found.contacts))

    def plants(self, motion: Motion) -> Plants:
        return plants(self.on_ground.contacts, motion.frames, motion.frame_time_s, self.found.body.parts.feet)

    def stay(self, motion: Motion) -> Array:
        hold: PathHold = "in_place" if self.found.ground.in_place else "loose" if self.found.made else "near"
        frames, step_s = motion.frames, motion.frame_time_s
        standing = contact_mask(self.on_ground.contacts, frames, step_s, ("plant",), self.found.body.parts.feet).all(1)
        return stay_weights("kept" if self.settings.keep_path else hold, frames, step_s, standing)


@dataclass(frozen=True)
class Method:
    correct: Callable[[Motion, Correction], Steps[Motion]]
    bends_limbs: bool = True
    solves: bool = False  # it runs the solver, so it takes further tasks
    stretches: bool = False  # it may lengthen the legs, and has Kovar's options
    any_legs: bool = False  # or else a left and a right one


def plant_steps(motion: Motion, job: Correction) -> Steps[tuple[Motion, Analysis]]:
    """The feet in as many passes as they need, then balance. A surface changes the ground, so that is returned too."""
    method, surface, parts = job.method, job.character.surface, job.found.body.parts
    if parts.is_animal:
        if not method.any_legs:
            check_person(parts, f"the level {job.settings.level}", "Use the level smooth")
        job = replace(job, levelling="none")
    if (job.tasks and not method.solves) or not (method.any_legs or job.found.body.parts.feet == FEET):
        what = "takes no further tasks" if job.tasks else "needs a left and a right leg"
        raise GaitRigError(f"the level {job.settings.level} {what}", "Use the level smooth")
    # On a surface, the feet find their places first; each further pass moves them less, so it meets them better.
    passes = len(_WITHIN_JOINTS) if surface or job.joints else 1
    share = 0.6 if job.goals else 1.0
    for number in range(passes):
        if surface and number:
            motion, found = projected(motion, job.found, surface)
            job = replace(job, found=found)
        if number == 1:  # a moved footprint is in its place by now
            contacts = tuple(replace(one, move_m=(0.0, 0.0)) if one.move_m else one for one in job.found.contacts)
            job = replace(job, found=replace(job.found, contacts=contacts))
        if job.joints:
            motion = job.joints.allowed(motion, np.outer(job.blend_weights, job.legs), False)
            job = replace(job, levelling=_WITHIN_JOINTS[number])
        motion = yield from part(method.correct(motion, job), share * number / passes, share * (number + 1) / passes)
    if job.balance:
        motion = job.balance.finished(motion, job.blend_weights)
    if method.bends_limbs and job.goals:
        goals = replace(job.goals, ground=job.found.ground)
        motion = yield from part(
            posture_steps(motion, goals, job.blend_weights, job.frozen, job.settings.keep_path), 0.6, 1.0
        )
    return motion, job.found


def unstretchable(skeleton: Skeleton, parts: BodyMap, character: Character) -> list[int]:
    """The joints that a stretch of the legs would move, and that the character does not let move."""
    joints = [joint for leg in parts.legs for joint in stretched(skeleton, leg)]
    return [joint for joint in joints if character.joints or joint in character.connected]


def _kovar(motion: Motion, job: Correction) -> Steps[Motion]:
    found, options = job.found, job.settings.kovar
    if unstretchable(motion.skeleton, found.body.parts, job.character):
        options = replace(options, stretch=False)
    yield 0.0
    if not job.plants(motion).touching[:, job.feet].any():
        return motion
    constraints = footplants(motion, job.on_ground)
    return clean(
        motion, found.body, constraints, options, job.feet, job.blend_weights, keep_path=job.settings.keep_path
    )[0]


def _thesis(motion: Motion, job: Correction, layers: int) -> Steps[Motion]:
    """So many of its three layers: global, by stride and by frame."""
    if not (held := job.plants(motion)).touching[:, job.feet].any():
        return motion
    tracks, floor, counted, shift_m = _global_fit(motion, job, held)
    shift_m[:, 2] = lift_m(tracks, job.found.ground, floor, counted)
    moved = move_pelvis(motion, job.found.body.parts, shift_m * job.blend_weights[:, None])
    yield 0.2
    return (
        correct_strides(moved, job.on_ground, job.feet, job.blend_weights, by_frame=layers > 2) if layers > 1 else moved
    )


def _global_fit(motion: Motion, job: Correction, held: Plants) -> tuple[Tracks, Floor, Plants, Array]:
    """The tracks, their floor, the contacts that count, and (frames, 3) how far the path moves along the ground."""
    found, shift_m = job.found, np.zeros((motion.frames, 3))
    tracks = track(motion, found.body, hands=False)
    floor = floor_under(tracks, found.ground, held.touching)
    counted = replace(held, contact_weight=held.contact_weight * (job.blend_weights[:, None] + 1e-9))
    placed = found.ground.surface or np.isfinite(held.targets_m).any(-1).sum() > np.count_nonzero(held.sticks) / 2
    if job.path.is_given:
        return tracks, floor, counted, job.path.shift_m.copy()
    job.path.drift_m = np.zeros((motion.frames, 2))
    if not (placed or job.settings.keep_path):
        shift_m[:, :2], job.path.drift_m = level_shift_m(
            tracks, found.ground, floor, counted, found.skip_frames, job.method.solves
        )
    if (fixed := np.flatnonzero(job.blend_weights == 0)).size:
        # A range that must meet the rest of the take at both ends cannot go further than it did.
        for axis in (0, 1):
            shift_m[:, axis] -= np.interp(np.arange(motion.frames), fixed, shift_m[fixed, axis])
    return tracks, floor, counted, shift_m


def _smooth(motion: Motion, job: Correction) -> Steps[Motion]:
    steady, found = steady_feet(motion, job.found.body.parts), job.found
    moved, footing = _footing(steady, job)
    if not (footing or job.tasks):
        return motion
    tasks = [*job.tasks, *([job.balance.task(moved)] if job.balance and footing else [])]
    fixed = yield from smooth_steps(moved, found.body, footing, job.stay(motion), tasks, job.blend_weights)
    if steady is not motion:  # glitches stay fixed, but a foot that flips is the report's to name
        for leg in found.body.parts.legs:
            flipped = np.abs(dot(steady.rotations[:, leg.ankle], motion.rotations[:, leg.ankle])) < _FLIPPED
            fixed.rotations[flipped, leg.ankle] = motion.rotations[flipped, leg.ankle]
    return fixed


def _footing(motion: Motion, job: Correction) -> tuple[Motion, Footing | None]:
    """The motion after the global layer, and what its feet need then; None if that is nothing."""
    found, body, ground, step_s = job.found, job.found.body, job.found.ground, motion.frame_time_s
    if not (held := job.plants(motion)).touching[:, job.feet].any():
        return motion, None
    path = job.path
    tracks, floor, counted, shift_m = _global_fit(motion, job, held)
    wander, treadmill_m = wander_m(tracks, floor, held.touching), ground.treadmill_travel_m(motion.frames, step_s)
    sound = np.zeros_like(held.touching)
    if path.is_sound if path.is_given else not (ground.surface or shift_m.any()):
        sound = sound_frames(tracks, floor, held, treadmill_m, found.made or bool(job.balance), path.is_given)
    if not path.is_given:
        path.shift_m, path.is_sound = shift_m, bool(sound.any())
    if sound.all() and not (job.balance or job.tasks):
        toes_dig_m = (floor.heights_m - tracks.soles_m[..., 2])[..., TIP].max()
        if toes_dig_m < _TOES_DIG_M * body.size:
            return motion, None
    if sound.any():
        wander *= ~sound
    elif not path.is_given:  # taking out the floor's slow wander first leaves the solve with small offsets only
        shift_m[:, 2] = lift_m(tracks, ground, floor, counted)
        shift_m[:, 2] -= smooth(wander.mean(1) + shift_m[:, 2], _LEVELLING_S / step_s)
    shift_m *= job.blend_weights[:, None]
    floor, anchored = floor_under(tracks.shifted(shift_m), ground, held.touching), bool(ground.surface)
    footing = Footing(
        floor, wander + shift_m[:, 2:], treadmill_m, held, sound, found.made, anchored, job.levelling, job.feet
    )
    return move_pelvis(motion, body.parts, shift_m), footing


METHODS: dict[Level, Method] = {
    "global": Method(partial(_thesis, layers=1), bends_limbs=False, any_legs=True),
    "stride": Method(partial(_thesis, layers=2)),
    "frame": Method(partial(_thesis, layers=3)),
    "kovar": Method(_kovar, stretches=True),
    "smooth": Method(_smooth, solves=True, any_legs=True),
}
