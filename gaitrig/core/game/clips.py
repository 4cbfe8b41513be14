"""A take as a game plays it: on the character, planted, from the origin, facing forward, and looped if it is a cycle.

`game_clip_steps` is the whole job. A caller that retargets in its own way runs `cut_steps`, puts the cut's motion on
the character with the cut's `settings`, `edits` and `parts`, and gives the result to `game_clip`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..anim.motion import Motion
from ..body.body import pose_legs
from ..body.followers import still_following
from ..body.parts import BodyMap
from ..body.skin import Skin
from ..character import Character
from ..checks.quality import assess
from ..checks.report import Report
from ..correct.root_motion import RootPath, on_root_bone, root_path
from ..edit.clip import Source
from ..edit.loop import lap_rise_m, repeated
from ..edit.pelvis import heading_rad, moved, on_pelvis, pelvis_of
from ..gait.contacts import Contact
from ..gait.ground import Ground
from ..maths.progress import Steps, part
from ..maths.rotations import UP, Array, from_axis_angle, norm, rotate, wrapped
from ..pipeline import Result, retarget_steps
from .cut import Cut, cut_steps
from .footwork import with_clean_steps
from .long_arms import with_hands_clear

__all__ = ["Cut", "GameClip", "cut_steps", "extras_of", "forward_rad", "game_clip", "game_clip_steps"]

_SLIDES = " foot slides "
_COMPASS_RAD = np.pi / 4  # games blend clips that go ahead, aside, back and between those
_OFF_COURSE_RAD = np.radians(20)  # a gait that is nearer than this to such a way is meant to go that way


@dataclass(frozen=True, eq=False)
class GameClip:
    """In the world, with the floor at 0. A loop's last frame is its first, moved by the travel."""

    name: str
    result: Result  # its motion has any travel on the hips, and the joints above them still
    root: RootPath  # it starts at the origin, facing forward, and stays so in a clip that is in place
    speed_m_s: float  # over the ground, also if it is in place
    loops: bool
    strides: int  # in a lap
    notes: tuple[str, ...] = ()

    @property
    def contacts(self) -> tuple[Contact, ...]:
        return tuple(one for one in self.result.analysis.contacts if one.mode == "plant")

    @property
    def extras(self) -> dict[str, Any]:
        return extras_of(self.speed_m_s, self.loops, self.contacts)

    def on_root(self, root: int | None = None, turned_rad: float = 0.0) -> Motion:
        """With the travel on that joint above the pelvis, by default the topmost."""
        motion, found = self.result.motion, self.result.analysis
        return still_following(motion, on_root_bone(motion, found, root, self.root, turned_rad), found.body.parts)


def extras_of(speed_m_s: float, loops: bool, contacts: Iterable[Contact]) -> dict[str, Any]:
    """What goes with a clip into a game, under the key `gaitrig`."""
    rows = [
        {"effector": one.effector.upper(), "start_s": round(one.start_s, 5), "end_s": round(one.end_s, 5)}
        for one in contacts
        if one.mode == "plant"
    ]
    return {"speed_m_s": round(speed_m_s, 5), "loop": loops, "contacts": rows}


def game_clip_steps(
    source: Source,
    target: Motion,
    character: Character,
    *,
    loops: bool | None = None,
    in_place: bool = False,
    facing_rad: float | None = None,
) -> Steps[GameClip]:
    """The clip has the `source`'s name. `target` and `character` are as for `retarget`; `loops` overrules the take.

    `facing_rad` is the heading of the character's forward, by default as `target` shows it.
    """
    cut = yield from part(cut_steps(source, loops), 0.0, 0.4)
    performer = replace(source.character, parts=cut.parts)
    steps = retarget_steps(cut.motion, target, cut.settings, cut.edits, character=character, performer=performer)
    result = yield from part(steps, 0.4, 1.0)
    facing_rad = forward_rad(target, result.analysis.body.parts) if facing_rad is None else facing_rad
    return game_clip(cut, result, facing_rad, in_place=in_place, skin=character.skin)


def forward_rad(target: Motion, parts: BodyMap) -> float:
    """The heading of the axis that a character's hips face as it rests."""
    rest = target.take(slice(1)) if target.frames else Motion.at_rest(target.skeleton)
    return round(float(heading_rad(rest, parts)[0]) / (np.pi / 2)) * np.pi / 2


def game_clip(
    cut: Cut, result: Result, facing_rad: float, *, in_place: bool = False, skin: Skin | None = None
) -> GameClip:
    """`result` is the cut on the character, whose forward is the heading `facing_rad`."""
    motion, found = result.motion, result.analysis
    parts = found.body.parts
    if cut.loops:
        start_m = pelvis_of(motion.take(slice(1)), parts)[0]
        climbs = found.ground.uneven and bool(lap_rise_m(motion, found.body))
        motion, travel_m = repeated(motion, parts, start_m, 1, cut.travels, False, climbs)
        path = _lap_path(motion, result, travel_m)
    else:
        path, travel_m = root_path(motion, found), None
    stepping, contacts = with_clean_steps(motion, found, skin, travel_m)
    motion = still_following(motion, with_hands_clear(stepping, found, skin, cut.loops), parts)
    report = _with_final_slides(result, motion, contacts)
    turn_rad, start_m = facing_rad - path.headings_rad[0], path.places_m[0]
    yaw = from_axis_angle(UP, turn_rad)
    root = RootPath(rotate(yaw, path.places_m - start_m), path.headings_rad + turn_rad)
    steps_m = np.diff(root.places_m[:, :2], axis=0)
    speed_m_s = float(norm(steps_m).sum()) / max(motion.duration_s, motion.frame_time_s)

    ground = _placed(found.ground, yaw, float(start_m[2]))
    before = motion
    if in_place:
        motion = moved(motion, parts, facing_rad - path.headings_rad, path.places_m, np.zeros(3))
        passing_m = rotate(from_axis_angle(UP, facing_rad - root.headings_rad), np.gradient(root.places_m, axis=0))
        ground = Ground(0.0, None, -passing_m[:, :2] / motion.frame_time_s)
        root = RootPath(np.zeros_like(root.places_m), np.full(motion.frames, facing_rad))
    else:
        motion = moved(motion, parts, turn_rad, start_m, np.zeros(3))
    motion = still_following(before, on_pelvis(motion, parts, result.motion), parts)
    contacts = tuple(replace(one, target_m=None) for one in contacts)
    placed = Result(motion, replace(found, ground=ground, contacts=contacts), report)
    return GameClip(cut.name, placed, root, speed_m_s, cut.loops, cut.strides, cut.notes)


def _with_final_slides(planted: Result, motion: Motion, contacts: tuple[Contact, ...]) -> Report:
    """The report of the planting, but for the feet's slide, which is that of the finished clip in its own contacts."""
    found, report = planted.analysis, planted.report
    final = assess(planted.motion, motion, found.body, found.ground, contacts)
    problems = [one for one in final.problems if _SLIDES in one.text]
    problems += [one for one in report.problems if _SLIDES not in one.text]
    return replace(report, after=final.after, slides_measured=final.slides_measured, problems=tuple(problems))


def _lap_path(lap: Motion, result: Result, travel_m: Array) -> RootPath:
    """Straight and even, under the middle of the legs: a runner's feet trail behind the hips."""
    found, share = result.analysis, np.linspace(0, 1, lap.frames)[:, None]
    at_m = pose_legs(lap, found.body.parts).positions_m
    legs_m = np.mean([at_m[joint] for leg in found.body.parts.legs for joint in (leg.hip, leg.knee, leg.ankle)], 0)
    middle_m = (legs_m - share * travel_m)[:-1].mean(0)
    facing_rad = float(heading_rad(lap, found.body.parts)[:-1].mean())
    if travel_m[:2].any():
        aside_rad = float(wrapped(np.arctan2(travel_m[0], -travel_m[1]) - facing_rad))
        off_rad = aside_rad - round(aside_rad / _COMPASS_RAD) * _COMPASS_RAD
        facing_rad += off_rad * (abs(off_rad) < _OFF_COURSE_RAD)
    floor_m = root_path(lap, found).places_m[0, 2] if found.ground.uneven else found.ground.height_m
    return RootPath(np.append(middle_m[:2], floor_m) + share * travel_m, np.full(lap.frames, facing_rad))


def _placed(ground: Ground, yaw: Array, drop_m: float) -> Ground:
    treads = ground.treads
    if treads is not None:
        treads = np.concatenate([treads[..., :1] - drop_m, rotate(yaw, treads[..., 1:])], -1)
    return Ground(ground.height_m - drop_m, treads, drops_m=ground.drops_m)
