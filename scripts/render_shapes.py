"""A mannequin and its shoes as meshes, for render_demo.py."""

from itertools import pairwise

import numpy as np

from gaitrig.core.body.parts import BodyMap
from gaitrig.core.gait.tracks import Tracks
from gaitrig.core.rotations import Array, cross, norm, reject, unit

Mesh = Array  # (rings, points, 3): a tube through closed rings

_ROUND = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CAP = np.linspace(0, np.pi / 2, 6)
# From heel (0) by the ball (1) to the toe end (2): place, half width and height in metres.
_LAST = np.array(
    [
        (-0.06, 0.002, 0.05),
        (-0.02, 0.022, 0.085),
        (0.1, 0.035, 0.1),
        (0.4, 0.039, 0.098),
        (0.65, 0.043, 0.074),
        (1.0, 0.048, 0.05),
        (1.5, 0.043, 0.042),
        (1.9, 0.028, 0.033),
        (2.1, 0.002, 0.016),
    ]
)


def capsule(start_m: Array, end_m: Array, start_radius_m: float, end_radius_m: float) -> Mesh:
    along = unit(end_m - start_m + (0, 0, 1e-9))
    across = unit(reject(np.eye(3)[np.abs(along).argmin()], along))
    ring = np.outer(np.cos(_ROUND), across) + np.outer(np.sin(_ROUND), cross(along, across))
    near = [start_m + start_radius_m * (np.sin(angle) * ring - np.cos(angle) * along) for angle in _CAP]
    far = [end_m + end_radius_m * (np.cos(angle) * ring + np.sin(angle) * along) for angle in _CAP]
    return np.array(near + far)


def figure(at_m: Array, parts: BodyMap, size: float) -> list[Mesh]:
    """All but the feet, from one frame's joints."""
    hips = at_m[[leg.hip for leg in parts.legs]]
    arms = [at_m[[arm.shoulder, arm.elbow, arm.wrist]] for arm in parts.arms if arm]
    chains = [(at_m[[leg.hip, leg.knee, leg.ankle]], (0.078, 0.052, 0.03)) for leg in parts.legs]
    chains += [(hips, (0.088, 0.088)), *((arm, (0.048, 0.036, 0.025)) for arm in arms)]
    chains += [([wrist, wrist + 0.1 * size * unit(wrist - elbow)], (0.027, 0.032)) for _, elbow, wrist in arms]
    if len(arms) == 2:
        low, top = hips.mean(0), (arms[0][0] + arms[1][0]) / 2
        rise = size * unit(top - low)
        chains += [([arms[0][0], arms[1][0]], (0.052, 0.052)), ([top, top + 0.13 * rise], (0.045, 0.04))]
        chains += [([low + 0.06 * rise, (low + top) / 2, top - 0.09 * rise], (0.1, 0.095, 0.125))]
        chains += [([top + 0.18 * rise, top + 0.225 * rise], (0.078, 0.088))]
    return [
        capsule(*ends, size * radii[0], size * radii[1])
        for points, radii_m in chains
        for ends, radii in zip(pairwise(points), pairwise(radii_m))
    ]


def shoe(tracks: Tracks, frame: int, side: int) -> Mesh:
    """It stands on the sole that Fix Feet plants, and bends at the ball."""
    (heel, ball, tip), up = tracks.soles_m[frame, side], tracks.ups[frame, side]
    if norm(tip - ball) < 0.02 * tracks.size:  # a foot with no toes ends at its ball
        ball = heel + 0.72 * (tip - heel)
    across = unit(cross(up, ball - heel))
    toes_up = unit(cross(tip - ball, across))
    wide = np.sign(np.cos(_ROUND)) * np.abs(np.cos(_ROUND)) ** 0.6
    high = np.maximum(np.sin(_ROUND) + 0.5, 0) / 1.5
    rings = []
    for place, half_width_m, height_m in _rounded(_LAST):
        base = heel + place * (ball - heel) if place <= 1 else ball + (place - 1) * (tip - ball)
        rise = unit(up + np.clip(place - 0.5, 0, 1) * (toes_up - up))
        rings.append(base + tracks.size * (np.outer(half_width_m * wide, across) + np.outer(height_m * high, rise)))
    return np.array(rings)


def _rounded(outline: Array) -> Array:
    """With its corners cut, twice."""
    for _ in range(2):
        cuts = np.stack([3 * outline[:-1] + outline[1:], outline[:-1] + 3 * outline[1:]], 1) / 4
        outline = np.concatenate([outline[:1], cuts.reshape(-1, 3), outline[-1:]])
    return outline
