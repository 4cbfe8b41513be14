"""Clips one after another, cut where they are most alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..errors import GaitRigError
from ..maths.progress import Steps, finish, part
from ..maths.rotations import Array
from ..maths.signals import frames_in
from ..pipeline import Result
from .clip import Clip, on_ground_of, planted_steps, with_root_motion
from .seams import calmest, distances_m, features, least_apart
from .splice import Piece, spliced

_FURTHEST_S = 8.0  # from its clip's end, for a cut
_LOSS_M_S = 0.01  # a second of motion that is cut away counts as this much unlikeness
_MOST_LOST = 0.6  # of a clip, and of the shorter one at a seam: else twins would meet on the same frame


@dataclass(frozen=True)
class Seam:
    frame: int  # of the result
    leaves: int  # the frame of the earlier clip
    enters: int  # and of the later one
    gap_m: float  # by the pose metric


@dataclass(frozen=True, eq=False)
class Joined:
    result: Result
    seams: tuple[Seam, ...]


def join(clips: Sequence[Clip]) -> Joined:
    """It starts where the first clip does."""
    return finish(join_steps(clips))


def join_steps(clips: Sequence[Clip]) -> Steps[Joined]:
    if len(clips) < 2:
        raise GaitRigError("there is only one clip to join", "Give two or more; the same one may come twice")
    rows, pieces, seams, first = [features(clip) for clip in clips], [], [], 0
    for number, (clip, following) in enumerate(pairwise(clips)):
        leaves, enters = _candidates(clip, number > 0), _candidates(following, number < len(clips) - 2)
        gaps = distances_m(rows[number][::-1][leaves], rows[number + 1][enters])
        lost = np.add.outer(leaves, enters)
        costs = gaps + _LOSS_M_S * clip.body.size * clip.motion.frame_time_s * lost
        costs[lost > max(_MOST_LOST * (min(clip.motion.frames, following.motion.frames) - 1), lost.min())] = np.inf
        if clip.uneven or following.uneven:  # two feet that are down may not stand equally far apart in height
            ours, theirs = clip.touching[::-1][leaves, None], following.touching[enters]
            fewest = ours.any(2) if clip.parts.is_animal else ours.sum(2) == 1
            on_one_foot = (ours == theirs).all(2) & fewest & np.isfinite(costs)
            costs[~on_one_foot & on_one_foot.any()] = np.inf
        cells, last = least_apart(costs, clip.motion.frame_time_s), clip.motion.frames - 1
        options = [
            (
                Piece(clip, first, last - int(leaves[row])),
                Piece(following, int(enters[column]), following.motion.frames - 1),
            )
            for row, column in cells
        ]
        best, blur_s = calmest(options, [costs[cell] for cell in cells])
        pieces.append(replace(options[best][0], blur_s=blur_s))
        first, frame = options[best][1].first, sum(piece.last - piece.first for piece in pieces)
        seams.append(Seam(frame, pieces[-1].last, first, float(gaps[cells[best]])))
    joined = spliced([*pieces, Piece(clips[-1], first, clips[-1].motion.frames - 1)])
    yield 0.2
    result = yield from part(planted_steps(on_ground_of(clips), *joined), 0.2, 1.0)
    return Joined(with_root_motion(clips, result), tuple(seams))


def _candidates(clip: Clip, both_ends: bool) -> Array:
    """How many frames may be cut from one end. The very end shows no velocity."""
    share = _MOST_LOST / (1 + both_ends)
    most = min(int(share * (clip.motion.frames - 1)), frames_in(_FURTHEST_S, clip.motion.frame_time_s))
    return np.arange(min(1, most), most + 1)
