"""Which links carry each point of the skin."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array
from ...maths.signals import ease
from ..anatomy import NECK, TRUNK
from . import limbs
from .fields import plane
from .sculpture import AT, LINKS, folded, on_arm
from .surface import Surface
from .trunk import trunk

_MOST_LINKS = 4  # as game engines allow
_LEVELS = 100  # weights are whole hundredths


def weigh(surface: Surface) -> dict[str, Array]:
    """Of the sculpture. Each link hands over to the next across a band at their joint, given in millimetres."""
    p = folded(surface.points.T)
    (x, y, z), along = p, on_arm(p)
    nearer_arm = _past(trunk(p) - limbs.arm(along) - 6, 32)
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
