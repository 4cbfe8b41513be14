"""Where points of the figure's links are in a pose, and how they move with its angles.

A pose is a row: the pelvis's travel in metres, then `figure.angles` in radians.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..figure.figure import Figure
from ..figure.moves import evaluate, slopes
from ..maths.rotations import IDENTITY, Array, cross, multiply, rotate, to_matrix

TRAVEL = ("x", "y", "z")


def columns_of(figure: Figure, names: Sequence[str]) -> list[int]:
    every = (*TRAVEL, *figure.angles)
    return [every.index(name) for name in names]


@dataclass(frozen=True, eq=False)
class Posed:
    points_m: Array  # (frames, points, 3)
    rates: Array  # (frames, points, 3, free): of each point, with each free part of the pose
    turns: dict[int, Array]  # link -> (frames, 3, 3), in the world


def posed(figure: Figure, poses: Array, links: Array, places_m: Array, free: Sequence[str] = ()) -> Posed:
    """Each point lies in one of `links`, at its place from that link's head."""
    skeleton, shape = figure.skeleton, (len(poses),)
    named, moves = dict(zip(figure.angles, poses[:, 3:].T)), {figure.index[move.link]: move for move in figure.moves}
    rotations, heads = {-1: np.tile(IDENTITY, (*shape, 1))}, {-1: poses[:, :3]}
    # For each link and each free part that moves it: its spin, and its velocity at the origin.
    slides = {name: np.tile(np.eye(6)[3 + axis], (*shape, 1)) for axis, name in enumerate(TRAVEL) if name in free}
    twists = {-1: slides}
    for link in sorted({above for one in set(links.tolist()) for above in skeleton.lineage(one)}):
        parent, move = skeleton.parents[link], moves.get(link)
        above, twists[link] = rotations[parent], dict(twists[parent])
        slide_m = evaluate(move.slide_m, named, shape) if move and move.slide_m else 0.0
        heads[link], rotations[link] = heads[parent] + rotate(above, skeleton.offsets_m[link] + slide_m), above
        if not move:
            continue
        read = {term.angle for turn in move.turns for term in turn}
        names = [name for name in free if name in read]
        own, spins = move.spins(named, shape, names)
        rotations[link], spins = multiply(above, own), rotate(above[:, None], spins)
        moving = np.concatenate([spins, cross(heads[link][:, None], spins)], 2)
        if move.slide_m and names:
            moving[..., 3:] += rotate(above[:, None], slopes(move.slide_m, named, shape, names))
        for column, name in enumerate(names):
            twists[link][name] = twists[link].get(name, 0.0) + moving[:, column]

    turns = {link: to_matrix(rotation) for link, rotation in rotations.items()}
    points_m, rates = np.zeros((*shape, len(links), 3)), np.zeros((len(free), len(links), *shape, 3))
    for link in set(links.tolist()):
        on = np.flatnonzero(links == link)
        here_m = heads[link] + (turns[link] @ places_m[on].T).transpose(2, 0, 1)
        points_m[:, on] = here_m.swapaxes(0, 1)
        if twists[link]:
            twist = np.array(list(twists[link].values()))[:, None]
            rows = np.array([free.index(name) for name in twists[link]])[:, None]
            rates[rows, on] = cross(twist[..., :3], here_m[None]) + twist[..., 3:]
    return Posed(points_m, rates.transpose(2, 1, 3, 0), turns)
