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
_ASIDE = 0.03  # how far from either's head two bones may be jointed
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

    edges = np.searchsorted(nodes, skin.owners[skin.triangles])  # the rings of a coarse tail lie far apart
    near[edges, np.roll(edges, 1, 1)] = near[np.roll(edges, 1, 1), edges] = True

    heads_m = skin.heads_m[nodes]
    off_m = norm(np.clip(heads_m[:, None], lows, highs) - heads_m[:, None])  # each head from each box
    off_m = np.maximum(off_m, off_m.diagonal()[:, None])

    def gaps_m(ones: Array, others: Array) -> Array:
        """(frames, pairs), about the head that is nearer to where they meet."""
        pivots = np.where(off_m[ones, others] <= off_m[others, ones], ones, others)
        return _parting_m(shown, own[ones], own[others], shown.rest_heads[own[pivots]], _ASIDE * height_m)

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
            keys = norm(heads_m[ones] - heads_m[others]), counts[others] == 0, off_m[ones, others]
            best = np.lexsort(keys)[0]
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
        along = norm(skin.heads_m[others] - start_m) / max(norm(end_m - start_m), 1e-9)
        if not (along < _ALONG).any():
            continue
        near = [skin.bones[at] for at in others[along < 1]]  # a twist bone may have all of the segment's skin
        own, end = np.array([shown.bones[one] for one in near]), np.array([shown.bones[following]])
        gaps_m = norm(shown.carried_m(own, shown.rest_heads[end.repeat(len(own))]) - shown.heads_m(end))
        if gaps_m.max(0).min() > 2 * _TORN * height_m:
            most = int(np.argmax([skin.loads[one] for one in near] * (along[along < 1] < _ALONG)))
            yield Tear((near[most],), name, gaps_m[:, most], _TORN * height_m)


def _parting_m(shown: Shown, ones: Array, others: Array, pivots: Array, aside_m: float) -> Array:
    """(frames, pairs). Their joint may lie up to `aside_m` from `pivots`: a foot's head may be at its heel."""
    apart = shown.carriers[:, ones] - shown.carriers[:, others]
    turns, scales = apart[..., :3], norm(shown.carriers[0, ones, :, 0])
    gaps_m = np.einsum("fnij,nj->fni", turns, pivots) + apart[..., 3]
    normal = np.einsum("fnij,fnik->njk", turns, turns) / len(turns)
    normal += ((0.1 * scales) ** 2 + 1e-12)[:, None, None] * np.eye(3)  # a hinge leaves one axis open
    shifts = -np.linalg.solve(normal, np.einsum("fnij,fni->nj", turns, gaps_m)[..., None] / len(turns))[..., 0]
    shifts /= np.maximum(scales * norm(shifts) / aside_m, 1)[:, None]
    return norm(gaps_m + np.einsum("fnij,nj->fni", turns, shifts))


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
