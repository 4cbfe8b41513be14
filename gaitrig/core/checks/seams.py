"""Skin that does not go with the body, judged by how its bones are seen to move and not by how they are parented."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..body.skin import Skin
from ..maths.rotations import Array, norm
from .shown import Bones, Probe, Shown

# As shares of the figure's height:
_TOUCHING = 0.02
_TORN = 0.04  # a sliding knee, a jaw or a bendy spine stays well within this
_ALONG = 0.3  # of a limb's segment: how near to its start a bone is that stands in for it


@dataclass(frozen=True, eq=False)
class Tear:
    bones: tuple[str, ...]  # whose skin it is, the most skin first
    beside: str  # the bone that it should have stayed with
    gaps_m: Array  # (shown frames,)
    limit_m: float


def tears(
    skin: Skin, shown: Shown, body: Sequence[tuple[str, str]], free: Collection[str], height_m: float
) -> list[Tear]:
    """Each piece that no chain of neighbours, each turning about a joint with the next, ties to the pelvis.

    `body` has the mapped bones, each with the one above it; the pelvis comes first. A piece that is sewn to nothing and
    has a `free` bone is a prop with a motion of its own.
    """
    numbers = {name: at for at, name in enumerate(skin.bones)}
    links = np.array([(numbers[name], numbers[above]) for name, above in body])
    nodes, lows, highs = _boxes(skin, links)
    own = np.array([shown.bones[skin.bones[node]] for node in nodes])
    apart = norm(np.maximum(np.maximum(lows[:, None] - highs, lows - highs[:, None]), 0))
    near, limit_m = apart <= _TOUCHING * np.ptp(skin.points_m[:, 2]), _TORN * height_m

    def gaps_m(ones: Array, others: Array) -> Array:
        """(frames, pairs), at whichever of the two heads they part least."""
        a, b = own[ones], own[others]
        found = [norm(shown.carried_m(a, at) - shown.carried_m(b, at)) for at in shown.rest_heads[[a, b]]]
        return np.where(found[0].max(0) < found[1].max(0), found[0], found[1])

    holds, pairs = np.zeros_like(near), np.nonzero(np.triu(near))
    holds[pairs] = gaps_m(*pairs).max(0) < limit_m
    pieces = _joined(holds | holds.T)
    tied = pieces == pieces[np.searchsorted(nodes, links[0, 0])]
    counts, found = np.bincount(skin.owners, minlength=len(skin.bones))[nodes], []
    for piece in np.unique(pieces[~tied & (counts > 0)]):
        inside = pieces == piece
        names = [skin.bones[nodes[at]] for at in np.argsort(-counts, kind="stable") if inside[at] and counts[at]]
        if not {*names}.isdisjoint(free) and not _is_sewn(skin, nodes[inside]):
            continue
        touching = near & inside[:, None] & tied
        ones, others = np.nonzero(touching if touching.any() else inside[:, None] & tied)  # a halo touches nothing
        gaps = gaps_m(ones, others)
        if gaps.max(0).min() >= limit_m:
            heads_m = skin.heads_m[nodes]
            off_m = norm(np.clip(heads_m[ones], lows[others], highs[others]) - heads_m[ones])
            best = np.lexsort((norm(heads_m[ones] - heads_m[others]), counts[others] == 0, off_m))[0]
            found.append(Tear(tuple(names), skin.bones[nodes[others[best]]], gaps[:, best], limit_m))
    return found


def unled(skin: Skin, shown: Shown, bones: Bones, probes: Sequence[Probe], height_m: float) -> Iterator[Tear]:
    """Each segment of a limb that has no skin, where another bone in its place has some and does not move with it."""
    numbers, mapped = {name: at for at, name in enumerate(skin.bones)}, {bones[one.joint] for one in probes}
    others = np.array([numbers[name] for name in skin.loads if name not in mapped], int)
    for probe in (one for one in probes if one.is_limb):
        name, following = str(bones[probe.joint]), probe.towards is not None and bones[probe.towards]
        if not following or name in skin.loads:
            continue
        start_m, end_m = skin.heads_m[[numbers[name], numbers[following]]]
        copies = [
            skin.bones[at] for at in others[norm(skin.heads_m[others] - start_m) < _ALONG * norm(end_m - start_m)]
        ]
        if copies:
            own, end = np.array([shown.bones[one] for one in copies]), np.array([shown.bones[following]])
            gaps_m = norm(shown.carried_m(own, shown.rest_heads[end.repeat(len(own))]) - shown.heads_m(end))
            if gaps_m.max(0).min() > 2 * _TORN * height_m:
                most = int(np.argmax([skin.loads[one] for one in copies]))
                yield Tear((copies[most],), name, gaps_m[:, most], _TORN * height_m)


def _boxes(skin: Skin, links: Array) -> tuple[Array, Array, Array]:
    """The bones that have skin or a part, and a box round each one's. A part reaches to the heads of those below it."""
    owners = np.concatenate([skin.owners, links[:, 0], links[:, 1]])
    order = np.argsort(owners, kind="stable")
    points_m = np.concatenate([skin.points_m, *[skin.heads_m[links[:, 0]]] * 2])[order]
    nodes, starts = np.unique(owners[order], return_index=True)
    lows, highs = np.minimum.reduceat(points_m, starts), np.maximum.reduceat(points_m, starts)
    return nodes, lows, highs


def _joined(holds: Array) -> Array:
    """For each node, the lowest that a chain joins it to."""
    pieces = np.arange(len(holds))
    while ((lowest := np.where(holds, pieces, pieces[:, None]).min(1)) != pieces).any():
        pieces = lowest
    return pieces


def _is_sewn(skin: Skin, bones: Array) -> bool:
    inside = np.isin(skin.owners, bones)[skin.triangles]
    return bool((inside.any(1) & ~inside.all(1)).any())
