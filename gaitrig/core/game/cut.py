"""What a game needs of a take: one lap if it is a cycle, and else the whole.

This is settled on the performer, whose steps are surer than those of a character with short legs and large feet.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from ..anim.motion import Motion, sampled
from ..body.calibration import calibration_frames
from ..body.parts import BodyMap
from ..correct.posture.goals import is_held
from ..correct.root_motion import root_path
from ..correct.settings import Settings
from ..edit.clip import Clip, Source, prepare_steps
from ..edit.loop import best_cycle, goes_somewhere, rough_lap
from ..edit.pelvis import pelvis_of
from ..edit.seams import distances_m, features
from ..edit.splice import Piece
from ..errors import GaitRigError
from ..gait.analysis import Analysis
from ..gait.contacts import Contact
from ..maths.progress import Steps, part
from ..maths.rotations import Array, norm
from ..maths.signals import rate, runs, smooth
from ..pipeline import analyse_steps

_QUICKEST_S = 1 / 60  # between frames
_GAITS = {"walk", "walking", "run", "running", "jog", "jogging", "sprint", "sprinting", "strafe", "crawl"}
_GAITS |= {"trot", "trotting", "pace", "canter", "gallop", "galloping"}
_CYCLES = _GAITS | {"idle", "loop", "cycle"}
_ONCE = {"to", "turn", "turning", "start", "stop", "end", "jump", "roll", "slide", "fall", "hit", "attack", "pivot"}
_TURN_RAD = np.radians(40)
_UNLIKE_M, _STIRS_M = 0.16, 0.09  # by the pose metric: from the nearest frame of a gait's lap, and of an idle's mean
_SLOW_SHARE = 0.85  # of its pace: a gait that starts or stops may be twice as unlike its lap
_STEADY_SHARE = 0.5  # of a gait's greatest speed, for its least


@dataclass(frozen=True, eq=False)
class Cut:
    name: str
    motion: Motion  # on the take's own skeleton
    parts: BodyMap
    settings: Settings  # to retarget it with
    edits: tuple[Contact, ...]
    loops: bool = False
    travels: bool = False  # from lap to lap
    strides: int = 0
    notes: tuple[str, ...] = ()


def cut_steps(source: Source, loops: bool | None = None) -> Steps[Cut]:
    """Unless told whether it `loops`, the motion decides. A name such as `walk` or `jump` settles a doubt."""
    source = _at_game_rate(source)
    words = set(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", source.name))
    words = {word.lower() for word in words}
    is_named = bool(words & _CYCLES) and not words & _ONCE
    notes: tuple[str, ...] = ()
    if loops or (loops is None and not words & _ONCE):
        try:
            (clip,) = yield from part(prepare_steps([source]), 0.0, 0.5)
            piece, strides = best_cycle(clip, rough=True)
        except GaitRigError as error:
            if loops:
                raise
            notes = (f"It is left whole, since {error.cause}",) * is_named
        else:
            if loops or is_named or _is_cycle(clip, piece, strides):
                lap, own = rough_lap(piece, strides, _first_frame(piece))
                # Until it is planted, the feet slip at the seam, and would not be found to stand there.
                edits = tuple(replace(one, origin="user") for one in own if one.origin == "user" or not is_held(one))
                settings = Settings(skip_frames=0, cyclic=True)
                travels = goes_somewhere(piece, strides)
                return Cut(source.name, lap, clip.parts, settings, edits, True, travels, strides)
    settings = Settings(skip_frames=source.skip_frames, cyclic=False)
    found = yield from part(analyse_steps(source.motion, settings, source.edits, character=source.character), 0.5, 1.0)
    settings = replace(settings, skip_frames=0, root="recover" if found.ground.in_place else "hips")
    skip_s = found.skip_frames * source.motion.frame_time_s
    edits = tuple(one.shifted(-skip_s) for one in source.edits if one.end_s >= skip_s)
    motion = source.motion.take(slice(found.skip_frames, None))
    return Cut(source.name, motion, found.body.parts, settings, edits, notes=notes)


def _first_frame(piece: Piece) -> int:
    """The middle of the (front) left foot's stance, so that a game can blend any two gaits in phase."""
    down = piece.clip.touching[piece.first : piece.last, 0]
    if down.all() or not down.any():
        return len(down) // 2  # far from the splice
    start, stop = max(runs(np.tile(down, 2)), key=lambda run: run[1] - run[0])
    return (start + stop) // 2 % len(down)


def _at_game_rate(source: Source) -> Source:
    """Without its calibration pose, if frames are to be dropped: none may mix that with the first real one."""
    motion = source.motion
    if (every := int(_QUICKEST_S / motion.frame_time_s + 0.01)) < 2:
        return source
    skip = calibration_frames(motion) if source.skip_frames is None else source.skip_frames
    edits = [
        one.shifted(-skip * motion.frame_time_s) for one in source.edits if one.end_s >= skip * motion.frame_time_s
    ]
    motion = motion.take(slice(skip, None))
    steps = max(1, round((motion.frames - 1) / every))  # both ends stay, so that a cycle is still closed
    fewer = sampled(motion, np.linspace(0, motion.frames - 1, steps + 1))
    fewer = replace(fewer, frame_time_s=motion.duration_s / steps or motion.frame_time_s)
    return replace(source, motion=fewer, edits=edits, skip_frames=0)


def _is_cycle(clip: Clip, piece: Piece, strides: int) -> bool:
    """Whether the take does nothing but this lap, or stands before and after it."""
    step_s, size = clip.motion.frame_time_s, clip.body.size
    if np.ptp(root_path(clip.motion, Analysis(clip.body, clip.ground, clip.contacts)).headings_rad) > _TURN_RAD:
        return False
    rows, lap = features(clip), slice(piece.first, piece.last + 1)
    if not goes_somewhere(piece, strides) and not strides:
        return bool(norm(rows - rows.mean(0)).max() < _STIRS_M * size)

    def speeds_m_s(own: Clip) -> Array:
        return norm(rate(smooth(pelvis_of(own.motion, own.parts)[0], 0.1 / step_s), step_s))

    pace, down = speeds_m_s(piece.clip)[lap], piece.clip.touching[lap]
    alternates = (down & ~down[:, np.arange(down.shape[1]) ^ 1]).mean(0).min() > 0.1
    alternates |= clip.parts.is_animal and strides > 0  # it may bound or hop
    is_gait = alternates and (pace.min() > _STEADY_SHARE * pace.max() or not goes_somewhere(piece, strides))
    is_slow = (speeds_m_s(clip) < _SLOW_SHARE * pace.mean()) & clip.touching.any(1)
    is_all = (distances_m(rows, features(piece.clip)[lap]).min(1) < _UNLIKE_M * size * (1 + is_slow)).all()
    hands_down = any(one.kind == "hand" and one.support == "ground" for one in clip.contacts)
    comes_again = clip.motion.frames > 2 * (piece.last - piece.first) and clip.touching.all(1).mean() < 0.6
    return bool(is_all and ((is_gait and not hands_down) or comes_again))
