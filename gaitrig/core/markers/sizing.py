"""The subject's size and the markers' places, found together with the poses of a sample of frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from ..figure.design import HEIGHTS_M, SHARES, Design, Proportions
from ..figure.figure import Figure
from ..figure.links import lay_out
from ..maths.progress import Steps
from ..maths.rotations import Array
from .following import SOLE_POINTS, Dressed, Measured, linearised, roughly, stepped
from .landmarks import Landmark, stiffness, usual_places_m
from .linkage import columns_of

# Skin moves alike in every stride, so however long a trial is, it counts as a few frames with this error.
_SKIN_M, _WORTH_FRAMES = 0.01, 6
_SIZE_SPREADS = (1.0, 0.04, 0.04, 0.06, 0.08, 0.06, 0.08, 0.06, 0.02)  # height, then each proportion; as logarithms
_FLOOR_SPREAD_M = 0.004
# People's pelvises and backs differ in shape as much as in posture, so the mean posture leans towards upright.
_UPRIGHT_M = {"pelvis_tilt": 0.04, "spine_flexion": 0.04, "neck_flexion": 0.1, "neck_rotation": 0.05}
_STEPS, _NUDGE = 5, 1e-3


def dress(landmarks: list[Landmark], figure: Figure, floor_m: float, offsets_m: Array | float = 0.0) -> Dressed:
    links = np.array([figure.index[one.link] for one in landmarks])
    return Dressed(figure, links, usual_places_m(landmarks, figure) + offsets_m, floor_m)


def sized(
    landmarks: list[Landmark], first: Dressed, measured: Measured, poses: Array, free: Sequence[str]
) -> Steps[tuple[Dressed, Array]]:
    """The figure with its markers, and these frames' poses. A floor that starts at 0 is the lab's, and stays near."""
    loose, design = np.array([one.is_loose for one in landmarks]), first.figure.design
    poses = roughly(first, replace(measured, weights=measured.weights * np.where(loose, 0.02, 1)), poses, free, 4)
    yield 0.2
    sizes = np.log([design.height_m, *astuple(design.proportions)])
    count, growth = len(sizes), _growth(landmarks, first, sizes)
    usual = np.concatenate([sizes, [first.floor_m], np.zeros(3 * len(landmarks))])
    held = np.diag(
        np.pad(np.array([*_SIZE_SPREADS, 1 if first.floor_m else _FLOOR_SPREAD_M]) ** -2.0, (0, loose.size * 3))
    )
    held[count + 1 :, count + 1 :] = stiffness(landmarks, design.height_m / Design.height_m)
    held *= _SKIN_M**2 * len(poses) / _WORTH_FRAMES
    values = usual.copy()
    values[count + 1 :] = (_mean_offsets_m(first, measured, poses) * loose[:, None]).ravel()

    upright = np.array([_UPRIGHT_M.get(name, 0.0) for name in free]) ** 2

    def dressed_on(figure: Figure) -> Dressed:
        return dress(landmarks, figure, float(values[count]), values[count + 1 :].reshape(-1, 3))

    for number in range(_STEPS):
        dressed = dressed_on(_resized(first.figure, values[:count]))
        now = linearised(dressed, measured, poses, free, robust=number > 0)
        shared = _shared_rates(dressed, now.posed.turns, *growth) * now.scales[..., None]
        shared = shared.reshape(len(poses), -1, len(values))
        # Each frame's own unknowns are eliminated, which leaves a small system in those that all frames share.
        across = now.rates.swapaxes(1, 2) @ shared
        leaning = now.downhill - (upright * poses.mean(0)[columns_of(first.figure, free)])[:, None]
        solved = np.linalg.inv(now.normal + np.diag(upright + 0.01**2)) @ np.concatenate([across, leaning], 2)
        rows, taken = shared.reshape(-1, len(values)), across.reshape(-1, len(values)).T @ np.concatenate(solved)
        downhill = rows.T @ now.gaps.ravel() - taken[:, -1] + held @ (usual - values)
        step = np.linalg.solve(rows.T @ rows - taken[:, :-1] + held, downhill)
        step /= max(np.abs(step).max() / 0.1, 1)
        values += step
        poses = stepped(dressed.figure, poses, free, solved[..., -1] - solved[..., :-1] @ step)
        yield 0.2 + 0.8 * (number + 1) / _STEPS
    return dressed_on(Figure.of(_design(values[:count], design))), poses


def _design(sizes: Array, like: Design) -> Design:
    height_m, *shares = np.exp(sizes).tolist()
    proportions = Proportions(**dict(zip(Proportions.__dataclass_fields__, np.clip(shares, *SHARES).tolist())))
    return replace(like, height_m=float(np.clip(height_m, *HEIGHTS_M)), proportions=proportions)


def _resized(figure: Figure, sizes: Array) -> Figure:
    """With its joints as they are, which is far quicker than building it anew."""
    design = _design(sizes, figure.design)
    links, foot = lay_out(design.height_m, design.proportions)
    return replace(figure, design=design, links=tuple(links), foot=foot)


def _growth(landmarks: list[Landmark], first: Dressed, sizes: Array) -> tuple[Array, Array]:
    """How each link's offset (links, 3, sizes) and each point's place (points, 3, sizes) grow with the sizes."""
    grown = [dress(landmarks, _resized(first.figure, sizes + nudge), 0.0) for nudge in _NUDGE * np.eye(len(sizes))]
    offsets = np.stack([one.figure.skeleton.offsets_m - first.figure.skeleton.offsets_m for one in grown], 2)
    return offsets / _NUDGE, np.stack([one.points()[1] - first.points()[1] for one in grown], 2) / _NUDGE


def _shared_rates(dressed: Dressed, turns: dict[int, Array], offsets: Array, places: Array) -> Array:
    """(frames, points, 3, unknowns): how points move with the sizes, the floor and the markers' offsets."""
    links, count, parents = dressed.points()[0], places.shape[2], dressed.figure.skeleton.parents
    heads: dict[int, Array | float] = {-1: 0.0}
    for link in sorted(turns.keys() - {-1}):
        heads[link] = heads[parents[link]] + turns[parents[link]] @ offsets[link]
    rates = np.zeros((len(turns[-1]), len(links), 3, count + 1 + 3 * len(dressed.links)))
    rates[:, -SOLE_POINTS:, 2, count] = -1
    for point, link in enumerate(links.tolist()):
        rates[:, point, :, :count] = heads[link] + turns[link] @ places[point]
        if point < len(dressed.links):
            rates[:, point, :, count + 1 + 3 * point : count + 4 + 3 * point] = turns[link]
    return rates


def _mean_offsets_m(dressed: Dressed, measured: Measured, poses: Array) -> Array:
    now = dressed.pose(poses)
    gaps_m = (measured.positions_m - now.points_m[:, :-SOLE_POINTS]) * measured.weights[..., None]
    turns = np.stack([now.turns[link] for link in dressed.links.tolist()], 1)
    return np.asarray(np.einsum("fmij,fmi->mj", turns, gaps_m) / (measured.weights.sum(0)[:, None] + 1e-9))
