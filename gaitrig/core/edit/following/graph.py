"""A motion graph, after Kovar, Gleicher and Pighin (2002): where clips may pass into each other, with no dead ends."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.progress import Steps, part
from ...maths.rotations import Array
from ...maths.signals import local_mean, running_min
from ..clip import Clip
from ..metric import features
from ..pelvis import heading_rad
from ..splice import margin_frames
from .bend import Travel
from .graph_cycles import on_cycles

_NODES_A_SECOND = 30
_BLOCK = 1 << 22  # distances held at once
_EXITS = 6  # kept for each node
_NEAR_M = 0.10
_SHORTEST_STRIDE_S = 0.45
_SLOWEST_M_S = 0.15
_FACING_S = 0.3
_ASKEW_RAD = np.radians(50)


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are frames of the clips, in order. A move leaves a node, lands on it or on a like one, and plays on.

    Every move plays long enough after a seam for that to fade, and ends where another move can start.
    """

    clips: Sequence[Clip]
    clip: Array  # (nodes,)
    frame: Array
    walked_m: Array  # (nodes,): this and the next two add up along a clip
    turned_rad: Array
    strayed_m: Array  # distance walked, weighted by how much it dawdles or faces aside
    speed_m_s: Array
    leaves: Array  # (moves,), ascending
    lands: Array
    ends: Array
    gaps: Array  # between the poses left and landed on, as a share of the most allowed


def graph_steps(clips: Sequence[Clip], any_facing: bool = False) -> Steps[Graph]:
    """Of the frames that travel, and face the way they go. It has no moves if none of them can go on for ever."""
    every = max(1, round(1 / _NODES_A_SECOND / clips[0].motion.frame_time_s))
    described = []
    for number, one in enumerate(clips):
        frames = np.arange(0, one.motion.frames, every)
        own = (values[frames] for values in (*_course(one, any_facing), features(one).astype(np.float32)))
        described.append((np.full(len(frames), number), frames, *own))
        yield 0.3 * (number + 1) / len(clips)
    clip, frame, usable, walked, turned, strayed, speed, poses = map(np.concatenate, zip(*described))

    near_m = _NEAR_M * clips[0].body.size
    leaves, lands, gaps_m = yield from part(_local_minima(poses, usable, near_m), 0.3, 0.9)
    apart_s = np.abs(frame[leaves] - frame[lands]) * clips[0].motion.frame_time_s
    kept = (clip[leaves] != clip[lands]) | (apart_s >= _SHORTEST_STRIDE_S)
    stays = np.flatnonzero(usable)
    play = -(-margin_frames(clips[0]) // every)
    ends = np.append(stays + 1, lands[kept] + play)
    leaves, lands = np.append(stays, leaves[kept]), np.append(stays, lands[kept])
    gaps = np.append(np.zeros(len(stays)), gaps_m[kept] / near_m)

    stretch = np.append(np.cumsum(~usable | (frame == 0)), np.full(play, -1))  # alike along unbroken usable frames
    moves = np.flatnonzero(stretch[ends] == stretch[lands])
    alive = on_cycles(len(frame), leaves[moves], ends[moves])
    moves = moves[alive[leaves[moves]] & alive[ends[moves]]]
    moves = moves[np.argsort(leaves[moves], kind="stable")]
    return Graph(clips, clip, frame, walked, turned, strayed, speed, *(a[moves] for a in (leaves, lands, ends, gaps)))


def travels(clip: Clip) -> bool:
    """Whether any of it goes fast enough for a graph."""
    return bool(_course(clip, any_facing=True)[0].any())


def _course(clip: Clip, any_facing: bool) -> tuple[Array, ...]:
    """For each frame: whether it may be used, and what `Graph` holds of it."""
    motion, travel = clip.motion, Travel.of(clip.motion, clip.parts)
    aside = heading_rad(motion, clip.parts) - np.pi / 2 - travel.bearings_rad
    facing = local_mean(np.cos(aside), np.ones(motion.frames), _FACING_S / motion.frame_time_s) + 2 * any_facing
    speeds = travel.speeds_m_s
    usable = (speeds > _SLOWEST_M_S * clip.body.size) & (facing > np.cos(_ASKEW_RAD))
    usual_m_s = np.average(speeds, weights=speeds * usable + 1e-9) + 1e-9
    usable &= speeds > usual_m_s / 3
    stray = np.maximum(usual_m_s / np.maximum(speeds, usual_m_s / 3) - 1, 0) ** 2 + 2 * np.maximum(1 - facing, 0)
    strayed = np.cumsum(stray * speeds) * motion.frame_time_s
    return usable, travel.walked_m, travel.bearings_rad, strayed, speeds


def _local_minima(poses: Array, usable: Array, near_m: float) -> Steps[tuple[Array, Array, Array]]:
    """Pairs of usable nodes that are nearer than `near_m` and than the pairs around them, and their distances."""
    nodes = np.flatnonzero(usable)
    found = [(nodes[:0], nodes[:0], np.zeros(0))]
    poses = (poses - poses.mean(0))[nodes]
    lengths = np.einsum("ij,ij->i", poses, poses)
    rows = max(8, _BLOCK // max(len(nodes), 1))
    for start in range(0, len(nodes), rows):
        low = max(start - 1, 0)
        block = slice(low, start + rows + 1)
        squares = lengths[block, None] + lengths - 2 * poses[block] @ poses.T
        least = running_min(running_min(squares, 1).T, 1).T
        own = slice(start - low, start - low + rows)
        squares = np.where((squares[own] <= least[own]) & (squares[own] < near_m**2), squares[own], np.inf)
        exits = min(_EXITS + 1, len(nodes))  # one of them is the node itself
        best = np.argpartition(squares, exits - 1, axis=1)[:, :exits]
        row, rank = np.nonzero(np.isfinite(np.take_along_axis(squares, best, 1)))
        column = best[row, rank]
        found.append((nodes[start + row], nodes[column], np.sqrt(np.maximum(squares[row, column], 0))))
        yield min(1.0, (start + rows) / len(nodes))
    leaves, lands, gaps_m = map(np.concatenate, zip(*found))
    return leaves, lands, gaps_m
