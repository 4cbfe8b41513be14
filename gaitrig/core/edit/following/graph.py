"""A motion graph with no dead ends, after Kovar, Gleicher and Pighin (2002), and the search for a walk through it.

The best walk leaves least to bend. Bending takes up whatever a walk misses, so a candidate is never off the way: it
is a node, and how far it has come.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...maths.progress import Steps, part
from ...maths.rotations import Array
from ...maths.signals import local_mean, running_min
from ..clip import Clip
from ..pelvis import heading_rad
from ..seams import features
from ..splice import Piece, margin_frames
from .path import Travel, Way

_NODES_A_SECOND = 30
_BLOCK = 1 << 22  # distances held at once
_EXITS = 6  # kept for each node
_NEAR_M = 0.10
_SHORTEST_STRIDE_S = 0.45
_SLOWEST_M_S = 0.15
_FACING_S = 0.3
_ASKEW_RAD = np.radians(50)
_BEAM = 200
_STAGE_M = 0.2
_RUN_NODES = 8  # a candidate plays this far at once, or up to a seam on the way
_BEYOND_S = 1.5  # walked past the end, so that the last steps are bent like the others
# Costs are in the unit of bending: a metre bent to a radius of a metre.
_SEAM, _WORST_SEAM, _STRAY = 0.01, 0.15, 0.3
_CANDIDATE = np.dtype(
    [("node", int), ("at_m", float), ("cost", float), ("before", int), ("leaves", int), ("lands", int)]
)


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


def on_cycles(nodes: int, sources: Array, targets: Array) -> Array:
    """(nodes,): whether each lies in a strongly connected component that has an edge."""
    component = _components(nodes, sources, targets)
    alive = np.zeros(nodes, bool)
    alive[sources[component[sources] == component[targets]]] = True
    return alive


def _components(nodes: int, sources: Array, targets: Array) -> Array:
    """Kosaraju's two passes, on stacks of their own: a long clip is deeper than Python's."""
    onward, back = _neighbours(nodes, sources, targets), _neighbours(nodes, targets, sources)
    seen, finished = [False] * nodes, []
    for root in range(nodes):
        stack = [] if seen[root] else [root]
        while stack:
            seen[stack[-1]] = True
            if not onward[stack[-1]]:
                finished.append(stack.pop())
            elif not seen[following := onward[stack[-1]].pop()]:
                stack.append(following)
    component = [-1] * nodes
    for root in reversed(finished):
        stack = [root]
        while stack:
            if component[node := stack.pop()] < 0:
                component[node] = root
                stack += back[node]
    return np.array(component)


def _neighbours(nodes: int, sources: Array, targets: Array) -> list[list[int]]:
    found: list[list[int]] = [[] for _ in range(nodes)]
    for source, target in zip(sources.tolist(), targets.tolist()):
        found[source].append(target)
    return found


def search_steps(graph: Graph, way: Way) -> Steps[list[Piece]]:
    """A beam search, in stages of distance. The pieces go somewhat further than the way."""
    goal_m = 1.05 * way.walk_m + _BEYOND_S * float(np.percentile(graph.speed_m_s[graph.leaves], 90))
    starts, leaves, lands, ends, seams = _runs(graph)
    firsts = np.searchsorted(starts, np.arange(len(graph.frame) + 1))
    length_m, turn_rad, strayed_m = (
        total[leaves] - total[starts] + total[ends] - total[lands]
        for total in (graph.walked_m, graph.turned_rad, graph.strayed_m)
    )
    length_m = np.maximum(length_m, 1e-3)
    own_cost = seams + _STRAY * strayed_m

    waiting: Array = np.zeros(len(np.unique(starts)), _CANDIDATE)
    waiting["node"], waiting["before"] = np.unique(starts), -1
    history: list[Array] = []
    count = 0
    while (reached_m := waiting["at_m"].min()) < goal_m:
        now = waiting["at_m"] < min(reached_m + _STAGE_M, goal_m)
        beam = _best(waiting[now], _BEAM if history else len(waiting))
        choices = firsts[beam["node"] + 1] - firsts[beam["node"]]
        origin = np.repeat(np.arange(len(beam)), choices)
        run = firsts[beam["node"]][origin] + np.arange(len(origin)) - (np.cumsum(choices) - choices)[origin]
        grown, from_m = np.empty(len(run), _CANDIDATE), beam["at_m"][origin]
        grown["node"], grown["leaves"], grown["lands"] = ends[run], leaves[run], lands[run]
        grown["at_m"], grown["before"] = from_m + length_m[run], count + origin
        to_bend = way.bearing_rad(grown["at_m"]) - way.bearing_rad(from_m) - turn_rad[run]
        counted = np.clip((way.walk_m - from_m) / length_m[run], 0, 1)
        grown["cost"] = beam["cost"][origin] + counted * to_bend**2 / length_m[run] + own_cost[run]
        history.append(beam)
        count += len(beam)
        waiting = np.concatenate([waiting[~now], grown])
        yield float(reached_m / goal_m)
    return _pieces(graph, np.concatenate(history), waiting[waiting["cost"].argmin()])


def _runs(graph: Graph) -> tuple[Array, ...]:
    """Chains of moves with one seam at most: the node where each starts, leaves, lands and ends; its seam's cost."""
    plays_on = np.zeros(len(graph.frame) + _RUN_NODES, bool)
    plays_on[graph.leaves[graph.leaves == graph.lands]] = True
    seams = np.flatnonzero(graph.leaves != graph.lands)
    whole = np.flatnonzero(plays_on)
    found = []
    for back in range(_RUN_NODES):
        leaves = graph.leaves[seams]
        cost = _SEAM + _WORST_SEAM * graph.gaps[seams] ** 2
        found.append((leaves - back, leaves, graph.lands[seams], graph.ends[seams], cost))
        seams = seams[plays_on[leaves - back - 1]]
        whole = whole[plays_on[whole + back]]
    found.append((whole, whole, whole, whole + _RUN_NODES, np.zeros(len(whole))))
    columns = [np.concatenate(column) for column in zip(*found)]
    order = np.argsort(columns[0], kind="stable")
    return tuple(column[order] for column in columns)


def _best(candidates: Array, most: int) -> Array:
    """The cheapest at each node, and of those the cheapest."""
    ranked = np.argsort(candidates["cost"], kind="stable")
    return candidates[ranked[np.sort(np.unique(candidates["node"][ranked], return_index=True)[1])[:most]]]


def _pieces(graph: Graph, history: Array, winner: Array) -> list[Piece]:
    spans, last = [], winner["node"]
    while winner["before"] >= 0:
        if winner["leaves"] != winner["lands"]:
            spans.append((winner["lands"], last))
            last = winner["leaves"]
        winner = history[winner["before"]]
    if last - winner["node"] >= _RUN_NODES or not spans:
        spans.append((winner["node"], last))
    return [Piece(graph.clips[graph.clip[a]], int(graph.frame[a]), int(graph.frame[b])) for a, b in reversed(spans)]
