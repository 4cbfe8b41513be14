"""The body as one closed skin, and its skin weights."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...maths.rotations import Array
from ...maths.signals import ease
from ..anatomy import NECK, TRUNK
from ..figure import Figure
from . import body_parts
from .body_parts import trunk
from .fields import plane
from .sculpture import AT, LINKS, UNDER_ANKLE, body, fitting, folded, off_arm, on_arm
from .surface import FOOT_GRID, HAND_GRID, HEAD_GRID, Surface, even, joined, net, settled, spaced, stitched

_STEP = 18
_WRIST, _ANKLE, _NECK = -535, 125, 1500  # the levels of the seams
_MOST_LINKS = 4  # as game engines allow
_LEVELS = 100  # weights are whole hundredths


def skin(figure: Figure) -> tuple[Surface, dict[str, Array]]:
    """In metres in the bind pose, and each link's share of every point."""
    surface, weights = _sculpted()
    return Surface(fitting(figure)(surface.points, weights), surface.faces), dict(weights)


@cache
def _sculpted() -> tuple[Surface, dict[str, Array]]:
    """The head, hands and feet have finer grids than the rest, and are sewn on."""
    levels = spaced((_ANKLE, _STEP), (700, 19), (1400, _STEP), (_NECK, 12))
    main = net(body, even((0, 15), (90, _STEP), (600, 17)), spaced((-140, _STEP), (0, 16), (160, _STEP)), levels)
    main = main.within(on_arm(np.abs(main.points.T))[2] * (np.abs(main.points[:, 0]) > 400) > _WRIST + 6)
    head = net(body, *HEAD_GRID[:2], np.r_[_NECK - 2, HEAD_GRID[2][HEAD_GRID[2] > _NECK + 3]])
    hand = net(lambda p: body(off_arm(p.T).T), *HAND_GRID[:2], np.r_[HAND_GRID[2][HAND_GRID[2] < _WRIST - 5], _WRIST])
    hand = Surface(off_arm(hand.points), hand.faces)
    foot = net(
        body, FOOT_GRID[0] + UNDER_ANKLE[0], FOOT_GRID[1], np.r_[FOOT_GRID[2][FOOT_GRID[2] < _ANKLE - 6], _ANKLE]
    )
    surface = settled(stitched(joined([main, head, hand, hand.mirrored(), foot, foot.mirrored()])), body)
    return surface, weigh(surface)


def weigh(surface: Surface) -> dict[str, Array]:
    """Of the sculpture. Each link hands over to the next across a band at their joint, given in millimetres."""
    p = folded(surface.points.T)
    (x, y, z), along = p, on_arm(p)
    nearer_arm = _past(trunk(p) - body_parts.arm(along) - 6, 32)
    armpit = np.where(x > 300, 1, nearer_arm * _past(plane(along, (0, 0, 8), (0.55, 0, -1)), 55))
    groin = _past(plane(p, AT["femur"], (0.6, 0, -1)) + 4 - 0.12 * np.maximum(y, 0), 55 + 35 * _past(y, 60))
    groin *= np.maximum(ease(x / 65), _past(785 - z, 50))  # the crotch stays with the pelvis
    arm, leg = surface.blurred(np.stack([armpit, groin * (1 - armpit)], 1), 8).T
    head = _past(plane(p, (0, -30, 1528), (0, -0.55, 1)), 20)
    jaw = _past(plane(p, (0, -95, 1569), (0, -0.4, -1)), 4 + 0.3 * x) * _past(-y, 25)
    girdle = _past(x - 95, 65) * _past(z - 1330, 80)

    down = AT["humerus"][2] + along[2]
    elbow, twist = _past(AT["ulna"][2] - down, 38), _past(AT["radius"][2] - down, 105)
    wrist = _past(AT["hand"][2] - down, 20)
    knee, ankle = (
        _past(AT["tibia"][2] - z, 42 + 14 * _past(y, 40)),
        _past(AT["foot"][2] + 5 - z - 0.25 * np.minimum(y, 0), 26),
    )
    toes = _past(AT["toes"][1] - y, 11 + 0.35 * z)  # a wider band on the sole would sink as it bends
    rest = np.maximum(1 - arm - leg, 0)
    sided = _chain(arm, humerus=elbow, ulna=twist, radius=wrist, hand=0) | _chain(
        leg, femur=knee, tibia=ankle, foot=toes, toes=0
    )
    sided["clavicle"] = rest * (1 - head) * girdle
    shares = _column(z, rest * (1 - head) * (1 - girdle)) | _chain(rest * head, head=jaw, mandible=0)
    left = surface.points[:, 0] > 0
    for link, share in sided.items():
        shares[f"{link}.L"], shares[f"{link}.R"] = share * left, share * ~left
    return _limited(shares)


def _past(distance: Array, half_span: Array | float) -> Array:
    return ease(0.5 + distance / (2 * half_span))


def _chain(whole: Array, **handed_on: Array | float) -> dict[str, Array]:
    shares = {}
    for link, onwards in handed_on.items():
        shares[link], whole = whole * (1 - onwards), whole * onwards
    return shares


def _column(z: Array, whole: Array) -> dict[str, Array]:
    names = ("pelvis", *TRUNK, "neck", *NECK)
    levels = [(LINKS[name].head_m + LINKS[name].tail_m)[2] / 2 for name in names]
    return {name: whole * np.interp(z, levels, own) for name, own in zip(names, np.eye(len(names)))}


def _limited(shares: dict[str, Array]) -> dict[str, Array]:
    table = np.stack(list(shares.values()), 1)
    # Taking away the largest that is left out, rather than dropping it, leaves no step in the skin.
    table = np.maximum(table - np.sort(table)[:, [-_MOST_LINKS - 1]], 0)
    table = np.diff(np.round(_LEVELS * np.cumsum(table, 1) / table.sum(1, keepdims=True)), prepend=0) / _LEVELS
    return {link: column for link, column in zip(shares, table.T.copy()) if column.any()}
