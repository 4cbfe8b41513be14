"""Warps a clip: its bands, its stride and cadence, its footprints and its poses, in that order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...body.body import move_pelvis
from ...body.followers import attached
from ...body.parts import SIDES
from ...correct.posture.goals import is_held
from ...errors import GaitRigError
from ...gait.analysis import Analysis
from ...gait.cycle import Cycle, find_cycle
from ...gait.ground import Ground
from ...maths.progress import Steps, finish, part
from ...maths.rotations import UP, Array, norm
from ...maths.signals import smooth
from ...pipeline import Result
from ..clip import Clip, assessed, check_level, check_people, planted_steps, retimed, with_root_motion
from ..pelvis import pelvis_of
from .bands import Band, with_bands
from .footprints import Footprint, as_footprints, moves_for, places, stance_at, stances, with_moves
from .offsets import Offset, unmet, with_offsets
from .rests import held_steps, released
from .stride import Pace, with_stride

_ROUTE_S = 0.6
_ON_FOOTPRINT_M = 0.002
_SAME_SPEED = 0.003
_LEAST_FRAMES = 4


@dataclass(frozen=True, eq=False)
class Warp:
    """Times are the clip's, whatever the pace."""

    pace: Pace = field(default_factory=Pace)
    bands: Sequence[Band] = ()
    offsets: Sequence[Offset] = ()
    footprints: Sequence[Footprint] = ()
    relative: bool = False  # the footprints say how far each moves and turns, not where it ends up


@dataclass(frozen=True, eq=False)
class Warped:
    result: Result
    stride: float  # the factors that were applied
    cadence: float
    loops: bool
    homes: tuple[Footprint, ...]  # where the feet land if no footprint is moved; none for a take in place
    footprints: tuple[Footprint, ...]  # where they do land
    missed_footprints: dict[int, float]  # by their place in the warp: metres
    missed_offsets: dict[int, tuple[float, float]]  # metres and radians

    def warnings(self, wanted: Warp, first_frame: int = 0) -> list[str]:
        step_s, lines = self.result.motion.frame_time_s, []
        for number, gap_m in self.missed_footprints.items():
            one = wanted.footprints[number]
            lines.append(
                f"The {SIDES[one.side]} footprint at frame {first_frame + round(one.time_s / step_s)} is out of reach "
                f"by {1000 * gap_m:.0f} mm. Move it nearer, or move its neighbours too"
            )
        what = "The contacts" if any(map(is_held, self.result.analysis.contacts)) else "The feet"
        for number, (gap_m, gap_rad) in self.missed_offsets.items():
            gaps = [f"{1000 * gap_m:.0f} mm"] * (gap_m > 0) + [f"{np.degrees(gap_rad):.0f} degrees"] * (gap_rad > 0)
            frame = first_frame + round(wanted.offsets[number].time_s / step_s)
            lines.append(f"{what} keep the offset at frame {frame} from being met, by {' and '.join(gaps)}")
        return lines


def warp(clip: Clip, wanted: Warp) -> Warped:
    return finish(warp_steps(clip, wanted))


def warp_steps(clip: Clip, wanted: Warp) -> Steps[Warped]:
    """A loop is warped as the middle of an endless one. Offsets and footprints leave planted feet exactly so."""
    _check(clip, wanted)
    step_s, frames = clip.motion.frame_time_s, clip.motion.frames
    cycle = find_cycle(clip.motion, clip.parts, None)
    stride, cadence = wanted.pace.factors(cycle.period if cycle else None)
    count, at = int((frames - 1) / cadence + 1e-6) + 1, None
    if cycle:
        margin = int(cycle.margin * max(1, 1 / cadence))
        given = Cycle(cycle.period, int(margin * cadence) + 2)
        contacts = tuple(given.repeated(clip.contacts, step_s))
        clip = replace(clip, motion=given.unrolled(clip.motion, clip.parts), contacts=contacts)
        clip = retimed(clip, np.arange(clip.motion.frames))
        cycle = Cycle(round(cycle.period / cadence), margin)
        count = cycle.period + frames - given.period
        at = given.margin + np.arange(-margin, count + margin) * cadence
    if count < _LEAST_FRAMES:
        raise GaitRigError("so quick a cadence leaves too few frames", "Use a longer take", source=clip.name)
    at = np.arange(count) * cadence if at is None else at
    lead, plain = cycle.margin if cycle else 0, retimed(clip, at)

    if any(map(is_held, clip.contacts)):
        clip = replace(clip, unedited=clip.motion)
    if bands := [band for band in wanted.bands if band.gain != 1]:
        clip = with_bands(clip, bands)
        yield 0.15
    if bands or (stride, cadence) != (1, 1):
        uncorrected, clip = yield from part(_paced(clip, stride, at, _route_m(plain)), 0.15, 0.8)
    else:
        uncorrected = clip = plain

    def laps(time_s: float) -> list[int]:
        """The frames that show a time of the clip: on its own lap first."""
        frame = lead + min(round(time_s / step_s / cadence), count - 1)
        others = range(frame % cycle.period, len(at), cycle.period) if cycle else ()
        return [frame, *(other for other in others if other != frame)]

    held, ground, travel = stances(clip), clip.ground, _travel_m(clip)
    homes = places(clip, held)
    asked = [(one, [stance_at(held, one, frame) for frame in laps(one.time_s)]) for one in wanted.footprints]
    moves = moves_for(clip, asked, homes, wanted.relative)
    if any(move.any() for move in moves.values()):
        moved, risen = with_moves(clip, held, moves)
        clip = yield from part(held_steps(clip, moved, stay=False), 0.8, 0.9)
        if risen.any():
            ground = Ground(clip.floor_m, np.dstack([clip.floor_m + risen, np.tile(UP, (len(at), 2, 1))]))
        yield 0.9
    missed_offsets = {}
    if wanted.offsets:
        frames_of = [laps(one.time_s) for one in wanted.offsets]
        offsets = [replace(one, time_s=own[0] * step_s) for one, own in zip(wanted.offsets, frames_of)]
        offsets += [replace(one, time_s=f * step_s) for one, own in zip(wanted.offsets, frames_of) for f in own[1:]]
        before = released(clip, offsets)
        clip = yield from part(held_steps(before, with_offsets(before, offsets), stay=True), 0.9, 1.0)
        gaps = unmet(before, offsets, clip.motion)[: len(wanted.offsets)]
        missed_offsets = {number: gap for number, gap in enumerate(gaps) if any(gap)}

    if clip.in_place:
        clip, plain = (_less(one, own, lead) for one, own in ((clip, travel), (plain, _travel_m(plain))))
        uncorrected, treadmill = _less(uncorrected, travel, lead), -np.diff(travel[:, :2], axis=0) / step_s
        ground = replace(ground, treadmill_m_s=np.concatenate([treadmill, treadmill[-1:]]))
    if cycle:
        clip = replace(clip, motion=cycle.closed(plain.motion, clip.motion, clip.parts))
    landed = places(clip, held)
    gaps_m = [float(norm((landed - homes)[own[0], :3] - moves[own[0]][:3])) for _, own in asked]  # type: ignore[index]

    def shown(rows: Array) -> tuple[Footprint, ...]:
        return () if clip.in_place else as_footprints(held, rows, lead, cycle, count, cadence * step_s)

    kept = slice(lead, lead + count)
    cut, ground = retimed(clip, np.arange(lead, lead + count)), ground.take(kept)
    report = assessed(uncorrected.motion.take(kept), cut, ground)
    result = Result(attached(cut.motion, clip.character.followers), Analysis(clip.body, ground, cut.contacts), report)
    result = with_root_motion([clip], result)
    missed = {number: gap for number, gap in enumerate(gaps_m) if gap > _ON_FOOTPRINT_M}
    return Warped(result, stride, cadence, bool(cycle), shown(homes), shown(landed), missed, missed_offsets)


def _paced(clip: Clip, stride: float, at_frames: Array, was_m: float) -> Steps[tuple[Clip, Clip]]:
    """Before and after the correction. What that takes off the travel is measured, and made up in a second try."""
    tried = stride
    for start in (0.0, 0.5):
        rough = retimed(clip if tried == 1 else with_stride(clip, tried), at_frames)
        result = yield from part(
            planted_steps(rough, rough.motion, rough.contacts, rough.as_it_was), start, start + 0.5
        )
        planted = replace(rough, motion=result.motion)
        if was_m < clip.body.leg_m or abs((lack := stride * was_m / _route_m(planted)) - 1) < _SAME_SPEED:
            break
        tried *= float(np.clip(lack, 0.95, 1.05))
    return rough, planted


def check_travels(clip: Clip) -> None:
    check_people([clip], "warping")
    if clip.in_place:
        remedy = "Recover its travel first, by fixing it with that choice of root motion"
        raise GaitRigError("it runs in place, so it leaves no footprints", remedy, source=clip.name)


def _check(clip: Clip, wanted: Warp) -> None:
    check_people([clip], "warping")
    check_level([clip])
    if wanted.footprints:
        check_travels(clip)
    slack_s = clip.motion.frame_time_s / 2
    for what, group in (("an offset", wanted.offsets), ("a footprint", wanted.footprints)):
        if any(not -slack_s < one.time_s < clip.motion.duration_s + slack_s for one in group):
            raise GaitRigError(f"{what} lies outside the take", "Give it a frame of the take", source=clip.name)


def _travel_m(clip: Clip) -> Array:
    return smooth(pelvis_of(clip.motion, clip.parts)[0], _ROUTE_S / clip.motion.frame_time_s) * [1, 1, 0]


def _route_m(clip: Clip) -> float:
    return float(norm(np.diff(_travel_m(clip), axis=0)).sum())


def _less(clip: Clip, travel_m: Array, first: int) -> Clip:
    return replace(clip, motion=move_pelvis(clip.motion, clip.parts, travel_m[first] - travel_m))
