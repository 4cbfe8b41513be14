"""The walk through a motion graph that leaves least to bend.

Bending takes up whatever a walk misses, so a candidate is never off the way: it is a node, and how far it has come.
"""

from __future__ import annotations

import numpy as np

from ...maths.progress import Steps
from ...maths.rotations import Array
from ..splice import Piece
from .graph import Graph
from .path import Way

_BEAM = 200
_STAGE_M = 0.2
_RUN_NODES = 8  # a candidate plays this far at once, or up to a seam on the way
_BEYOND_S = 1.5  # walked past the end, so that the last steps are bent like the others
# Costs are in the unit of bending: a metre bent to a radius of a metre.
_SEAM, _WORST_SEAM, _STRAY = 0.01, 0.15, 0.3

_CANDIDATE = np.dtype(
    [("node", int), ("at_m", float), ("cost", float), ("before", int), ("leaves", int), ("lands", int)]
)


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
