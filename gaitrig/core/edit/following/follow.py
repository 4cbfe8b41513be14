"""Walking along a path: the clips' own steps and turns where they fit, and bending for the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...correct.posture.goals import Unedited
from ...errors import GaitRigError
from ...maths.progress import Steps, finish, part
from ...maths.rotations import UP, from_axis_angle
from ...pipeline import Result
from ..clip import Clip, check_level, check_people, planted_steps, with_root_motion
from ..loop import loop_steps
from ..pelvis import heading_rad, pelvis_of
from ..seams import calm_steps
from ..splice import Piece, spliced, within
from .graph import Graph, graph_steps, search_steps, travels
from .path import FloorPath, Travel, Way, bent

_ON_PATH_M = 0.15
_LAPS = 4
_OTHER_PACE = 1.25
_MOST_FRAMES = 500_000


@dataclass(frozen=True, eq=False)
class Followed:
    result: Result
    length_m: float  # of the path
    worst_m: float  # from the pelvis to the path, or from the path to the pelvis's track, seen from above
    worst_s: float
    seams: int
    seconds: tuple[float, ...]  # taken from each clip
    notes: tuple[str, ...]

    def lines(self) -> list[str]:
        return [
            f"It covers {self.length_m:.2f} m in {self.result.motion.duration_s:.1f} s.",
            f"The pelvis is at most {100 * self.worst_m:.1f} cm from the path, at {self.worst_s:.1f} s.",
        ]


def circle_from(clip: Clip, radius_m: float) -> FloorPath:
    """It starts where the clip does, and the way that it goes; to the left, or to the right for a negative radius."""
    travel = Travel.of(clip.motion, clip.parts)
    going = np.argmax(travel.speeds_m_s >= travel.speeds_m_s.max() / 2)
    return FloorPath.circle(radius_m, travel.places_m[0], float(travel.bearings_rad[going]))


def follow(clips: Sequence[Clip], path: FloorPath) -> Followed:
    """From the path's first point to its last, on the first clip's floor."""
    return finish(follow_steps(clips, path))


def follow_steps(clips: Sequence[Clip], path: FloorPath) -> Steps[Followed]:
    check_people(clips, "following a path")
    check_level(clips)
    first, step_s = clips[0], clips[0].motion.frame_time_s
    graph, origins, notes = yield from part(_endless_steps(clips), 0.0, 0.4)
    speed_m_s = float(np.median(graph.speed_m_s[graph.leaves]))
    if path.length_m / speed_m_s / step_s > _MOST_FRAMES:
        raise GaitRigError(f"the path would take over {_MOST_FRAMES:,} frames", "Follow it in shorter parts")
    for start in (0.4, 0.5):  # the way depends on the pace, and the pace on the clips that are chosen for the way
        way = Way.along(path, speed_m_s, first.body.size)
        pieces = yield from part(search_steps(graph, way), start, start + 0.1)
        planned_m_s, speed_m_s = speed_m_s, float(np.median(Travel.of(spliced(pieces)[0], first.parts).speeds_m_s))
        if 1 / _OTHER_PACE < speed_m_s / planned_m_s < _OTHER_PACE:
            break
    # Planted before it is bent too: the slides at the seams would add up, and take the body off the path.
    motion, contacts = yield from part(calm_steps(pieces), 0.6, 0.8)
    straight, motion = motion, bent(motion, first.body, contacts, way, first.floor_m)
    straight, contacts = straight.take(slice(motion.frames)), tuple(within(contacts, 0.0, motion.duration_s))
    yaws = from_axis_angle(UP, heading_rad(motion, first.parts) - heading_rad(straight, first.parts))
    result = yield from part(planted_steps(first, motion, contacts, Unedited(straight, yaws=yaws)), 0.8, 1.0)

    worst_m, frame = _farthest(pelvis_of(result.motion, first.parts)[0], path)
    seconds, seams = _used(pieces, origins, len(clips), motion.frames - 1)
    notes += [f"Nothing of {clip.name} was used." for clip, used_s in zip(clips, seconds) if not used_s]
    if worst_m > _ON_PATH_M * first.body.size:
        notes.append("The pelvis leaves the path. Round its corners, or use slower clips that sway less.")
    return Followed(
        with_root_motion(clips, result), path.length_m, worst_m, frame * step_s, seams, seconds, tuple(notes)
    )


def _endless_steps(clips: Sequence[Clip]) -> Steps[tuple[Graph, dict[Clip, int], list[str]]]:
    """A graph in which a clip that leads nowhere is looped; which given clip each of its clips is; and notes."""
    origins = {clip: number for number, clip in enumerate(clips)}
    graph = yield from part(graph_steps(clips), 0.0, 0.4)
    stranded = sorted(set(range(len(clips))) - set(graph.clip[graph.leaves].tolist()))
    for done, number in enumerate(stranded):
        if not travels(clips[number]):
            continue
        steps = loop_steps(replace(clips[number], root=None), _LAPS, in_place=False)
        try:
            made = yield from part(steps, 0.4 + 0.3 * done / len(stranded), 0.4 + 0.3 * (done + 1) / len(stranded))
        except GaitRigError:
            continue  # it has no cycle, and the other clips may do
        if made.strides:
            origins[replace(clips[number], motion=made.result.motion, contacts=made.result.analysis.contacts)] = number
    if len(origins) > len(clips):
        graph = yield from part(graph_steps(list(origins)), 0.7, 0.9)
    if len(graph.leaves):
        return graph, origins, []
    graph = yield from part(graph_steps(list(origins), any_facing=True), 0.9, 1.0)
    if not len(graph.leaves):
        cause = (
            "it does not walk or run for a whole stride" if len(clips) == 1 else "no clip walks or runs a whole stride"
        )
        raise GaitRigError(cause, "Add a clip that does", source=clips[0].name if len(clips) == 1 else "")
    return graph, origins, ["No clip goes forwards, so the body faces as it does in the clips."]


def _farthest(pelvis_m: np.ndarray, path: FloorPath) -> tuple[float, int]:
    """And at which frame. A corner that was cut counts, though the pelvis may be near both its sides."""
    off_m, points = path.distances_m(pelvis_m), path.evenly_m(0.02)
    missed_m = FloorPath(pelvis_m[:, :2]).distances_m(points)
    if off_m.max() >= missed_m.max():
        return float(off_m.max()), int(off_m.argmax())
    return float(missed_m.max()), int(np.square(pelvis_m[:, :2] - points[missed_m.argmax()]).sum(1).argmin())


def _used(pieces: Sequence[Piece], origins: dict[Clip, int], clips: int, steps: int) -> tuple[tuple[float, ...], int]:
    """The seconds of each clip, and the seams, in the first `steps` frames."""
    spans = np.diff(np.minimum(np.cumsum([0, *(piece.last - piece.first for piece in pieces)]), steps))
    frames = np.bincount([origins[piece.clip] for piece in pieces], spans, clips)
    return tuple((frames * pieces[0].clip.motion.frame_time_s).tolist()), int(np.count_nonzero(spans)) - 1
