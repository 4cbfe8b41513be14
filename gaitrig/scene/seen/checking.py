"""After baking: the report as Blender shows the action, with each part that is unmapped, left behind or overridden."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.anim.kinematics import world_positions_m
from ...core.anim.motion import Motion
from ...core.body.parts import SIDES, BodyMap
from ...core.body.skin import Skin
from ...core.checks import seams
from ...core.checks.report import Problem, Report
from ...core.checks.shown import Gaps, Probe, Shown, as_shown, probes_of, remeasured, telling_frames
from ...core.maths.rotations import Array
from ...core.pipeline import Result
from .. import compat
from ..animation import bone_names
from ..animation.timing import Span, playing_tracks
from ..armature.placement import is_rigged
from ..armature.subject import Subject
from ..figure.actions import in_metres, report_in_world
from ..figure.rig import figure_of
from ..stored.setups import WHERE, Bones
from ..targets.constraints import is_tied_within
from ..targets.ik import hindrances
from .causes import blame
from .viewing import Viewer, viewer

_SPREAD = 12  # frames
_MOST_NAMED = 3


def is_plain(owner: Any) -> bool:
    """Whether its action's curves are all that moves it."""
    return not (is_rigged(owner) or owner.constraints or playing_tracks(owner.animation_data))


def as_seen(
    scene: Any,
    owner: Any,
    result: Result,
    bones: Bones,
    first_frame: int,
    *,
    skin: Skin | None = None,
    legs_only: bool = False,
) -> Result:
    """`owner` plays `result`. If the feet are seen elsewhere, the motion and the figures are those that are seen."""
    motion, report, body = result.motion, result.report, result.analysis.body
    bones = [name if name and name in owner.pose.bones else None for name in bones]
    probes = [one for one in probes_of(body.parts, bones) if not legs_only or one.part.endswith(("hips", "leg"))]
    frames = telling_frames(motion, probes, _SPREAD)
    with viewer(owner, scene, motion, first_frame) as view:
        shown = view.show(frames)
        gaps = Gaps.of(motion, bones, probes, shown, body.size)
        if gaps.moves_feet:
            needed = {bones[joint] for one in probes for joint in motion.skeleton.lineage(one.joint)}
            every = view.show(np.arange(motion.frames), needed)
            gaps, seen = Gaps.of(motion, bones, probes, every, body.size), as_shown(motion, bones, every)
            report, frames = remeasured(report, motion, seen, result.analysis), every.frames
            result = replace(result, motion=seen)
        problems = list(_overridden(view, bones, gaps, frames))
    if skin:
        strays = {bones[one.joint] for one in probes if one.part in gaps.strays}
        torn = [one for one in _tears(owner, motion, bones, probes, skin, shown) if strays.isdisjoint(one.bones)]
        parts = {bones[one.joint]: one.part for one in probes}
        problems += [_left_behind(owner, one, parts.get(one.beside), shown) for one in torn]
        if any(parts.get(one.beside, "").endswith("leg") for one in torn):  # the feet that were measured are not seen
            report = replace(report, slides_measured=0)
    return replace(result, report=replace(report, problems=(*problems, *report.problems)))


def stored(scene: Any, owner: Any, report: Report, span: Span) -> dict[str, Any]:
    """In the world's millimetres and the action's frames."""
    if figure := figure_of(owner):
        return report_in_world(report, in_metres(owner, figure, np.array(owner.matrix_world), scene), span)
    return report.shifted(span.first).as_dict()


def unmapped(source: BodyMap, target: BodyMap, frames: int) -> list[Problem]:
    """What the source moves, and the character cannot."""
    lost = ["head"] * (source.head is not None and target.head is None)
    lost += [f"{side} arm" for side, had, has in zip(SIDES, source.arms, target.arms) if had and not has]
    remedy = f"If it has one, name its bones under {WHERE}"
    return [
        Problem(0, frames - 1, f"no {part} was found in the character, so none follows the source's. {remedy}", "rig")
        for part in lost
    ]


def _overridden(view: Viewer, bones: Bones, gaps: Gaps, frames: Array) -> Iterator[Problem]:
    if not (strays := gaps.strays):
        return
    worst, own = np.unique([frames[gaps.of_part(part).argmax()] for part in strays]), gaps.probes

    def measure() -> Gaps:
        return Gaps.of(view.motion, bones, own, view.show(worst, {bones[one.joint] for one in own}), gaps.size)

    for cause, parts in blame(
        view.double, {str(bones[one.joint]) for one in own if one.part in strays}, measure
    ).items():
        off = frames[np.max([gaps.of_part(part) for part in parts], 0) > 1].tolist()
        text = f"{cause.name} overrides the {_listed(parts)}, by up to {gaps.amount(parts)}. {cause.remedy}"
        yield Problem(off[0], off[-1], text, "rig")


def _tears(
    owner: Any, motion: Motion, bones: Bones, probes: Sequence[Probe], skin: Skin, shown: Shown
) -> list[seams.Tear]:
    skeleton, pelvis = motion.skeleton, probes[0].joint
    joints = {joint for one in probes for joint in skeleton.lineage(one.joint)} - {*skeleton.lineage(pelvis)[1:]}
    named = [joint for joint in sorted(joints, key=lambda joint: joint != pelvis) if bones[joint]]
    above = [next((one for one in skeleton.lineage(joint)[1:] if one in named), joint) for joint in named]
    body = [(str(bones[joint]), str(bones[parent])) for joint, parent in zip(named, above)]
    height_m = float(np.linalg.norm(np.ptp(world_positions_m(motion.take(slice(1)))[0, sorted(joints)], axis=0)))
    subject = Subject.of(owner)
    curves = (one for one in compat.curves(subject.playing, subject.slot) if one.data_path.endswith("location"))
    free = bone_names.in_paths(one.data_path for one in curves if len(one.keyframe_points) > 2)
    found = seams.tears(skin, shown, body, {*free} - {name for name, _ in body}, height_m)
    torn = {name for one in found for name in one.bones}
    return found + [one for one in seams.unled(skin, shown, bones, probes, height_m) if one.bones[0] not in torn]


def _left_behind(owner: Any, tear: seams.Tear, part: str | None, shown: Shown) -> Problem:
    names = [f'"{name}"' for name in tear.bones]
    names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)
    whose = f"bone{'s' * (len(names) > 1)} {_listed(names)}"
    beside = f'the {part} ("{tear.beside}")' if part else f'"{tear.beside}"'
    text = f"the skin of {whose} is left behind by {beside}, by up to {1000 * tear.gaps_m.max():.0f} mm"
    remedy = f'Give it its part under {WHERE}, or parent it to "{tear.beside}"'
    if held := [
        cause for name, cause, one in hindrances(owner) if name in tear.bones and not (one and is_tied_within(one))
    ]:
        remedy = f"Disable {held[0]}, if that is not meant"
    off = shown.frames[tear.gaps_m >= tear.limit_m].tolist()
    return Problem(off[0], off[-1], f"{text}. {remedy}", "rig")


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
