"""The left half of the trunk, neck and head, and the left limbs, in millimetres on a figure of 1750.

The arm hangs from the origin with its palm to -X; the leg and foot stand on it, under the ankle.
"""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array
from .fields import Sections, egg, loft, merge, merge_all, plane, rod, trim

# Level, inner and outer side, front and back.
_ARM = (
    (-590, -15, 15, -29, 29),
    (-555, -18, 18, -27, 27),
    (-510, -21, 21, -28, 28),
    (-440, -33, 33, -39, 36),
    (-370, -41, 40, -46, 40),
    (-330, -41, 40, -43, 40),
    (-295, -38, 36, -35, 39),
    (-250, -38, 38, -43, 42),
    (-180, -43, 44, -52, 52),
    (-110, -42, 43, -46, 53),
    (-20, -38, 40, -42, 44),
)
_LEG = (
    (40, -24, 24, -32, 50),
    (85, -28, 28, -32, 48),
    (130, -28, 29, -27, 44),
    (200, -35, 38, -30, 52),
    (280, -49, 52, -37, 73),
    (350, -56, 58, -42, 83),
    (410, -52, 55, -45, 73),
    (460, -49, 48, -48, 55),
    (505, -53, 50, -54, 51),
    (560, -57, 56, -62, 55),
    (640, -66, 71, -79, 66),
    (730, -76, 83, -90, 79),
    (810, -82, 88, -88, 86),
    (880, -78, 87, -78, 84),
    (940, -66, 76, -66, 70),
    (1010, -50, 48, -48, 50),
)
_PALM = ((-662, -11, 10, -40, 38), (-635, -13, 14, -42, 42), (-595, -17, 16, -35, 37), (-550, -17, 17, -25, 25))
# How far back the knuckle is, its level, the fan towards the back, the length and the radius.
_FINGERS = (
    (-32, -654, -0.06, 76, 9.3),
    (-10, -657, -0.01, 85, 9.5),
    (12, -654, 0.05, 79, 9),
    (32, -646, 0.13, 63, 8.2),
)
_PHALANGES = ((0.46, 0.2), (0.3, 0.6), (0.2, 0.9))  # the share of the length, and the curl in radians
# The distance ahead of the ankle, inner and outer side, bottom and top.
_FOOT = (
    (-40, -27, 27, -14, 52),
    (0, -32, 33, -16, 84),
    (40, -36, 39, -18, 82),
    (85, -43, 44, -18, 58),
    (135, -50, 48, -14, 40),
    (170, -49, 45, -10, 30),
    (210, -44, 34, -8, 24),
)
_HEEL_Y, _TIP_Y, _HALF_SOLE = 42, -201, 28
_HEEL_ROLL, _TIP_ROLL, _SIDE_ROLL = np.tan(np.radians([36, 70, 24]))  # how far the foot can roll over each edge


def _even(*rows: tuple[float, float, float, float]) -> Sections:
    return tuple((level, -half, half, front, back) for level, half, front, back in rows)


# Level, half width, front and back.
_TRUNK = _even(
    (828, 40, -32, 50),
    (870, 108, -63, 80),
    (930, 146, -84, 102),
    (990, 147, -96, 98),
    (1040, 139, -101, 81),
    (1100, 131, -102, 74),
    (1170, 137, -105, 88),
    (1240, 147, -109, 107),
    (1310, 152, -104, 118),
    (1370, 150, -85, 118),
    (1420, 135, -55, 106),
    (1462, 80, -16, 84),
)
_NECK = _even((1400, 64, -42, 84), (1460, 58, -36, 77), (1510, 53, -44, 69), (1560, 54, -48, 66), (1620, 52, -40, 66))
_FACE = _even(
    (1521, 17, -84, -52),
    (1535, 38, -91, -22),
    (1555, 54, -90, 4),
    (1580, 63, -93, 18),
    (1610, 67, -89, 30),
    (1640, 68, -86, 40),
    (1662, 67, -91, 40),
    (1690, 58, -83, 40),
)


def barrel(p: Array) -> Array:
    """The trunk without its muscles."""
    return loft(p, _TRUNK, 20, 2.35)


def trunk(p: Array) -> Array:
    core = merge(barrel(p), egg(p, (62, 52, 908), (80, 70, 98)), 26)  # buttock
    breast = trim(egg(p, (48, -48, 1320), (104, 65, 106)), plane(p, (70, -100, 1272), (0.12, -0.9, -1)), 20)
    core = merge(core, breast, 12)
    core = merge(core, rod(p, (100, -38, 1350), (172, -6, 1392), 38, 33), 20)  # the armpit's front wall
    core = merge(core, egg(p, (26, -72, 1110), (46, 33, 150)), 14)  # abdomen
    core = merge(core, egg(p, (78, 72, 1345), (72, 42, 96)), 22)  # shoulder blade
    core = merge(core, rod(p, (30, 40, 1020), (38, 68, 1230), 30, 32), 16)  # beside the spine
    core = merge(core, rod(p, (85, 35, 1170), (130, 40, 1345), 26, 40), 26)  # the back's wing
    core = merge(core, rod(p, (110, 62, 1375), (172, 32, 1392), 38, 32), 20)  # and its back wall
    core = merge(core, rod(p, (22, 44, 1480), (160, 20, 1428), 28, 27), 30)  # trapezius
    return merge(core, rod(p, (24, -38, 1430), (150, 0, 1436), 10, 11), 16)  # collar bone


def neck(p: Array) -> Array:
    return merge(loft(p, _NECK, 10), rod(p, (16, -30, 1440), (44, 18, 1580), 10, 14), 12)


def head(p: Array) -> Array:
    skull = trim(egg(p, (0, 6, 1668), (77, 99, 82)), p[0] - 76, 12)
    skull = merge(skull, egg(p, (0, 10, 1628), (66, 72, 64)), 10)
    skull = merge(skull, loft(p, _FACE, 12, 2.25), 12)
    skull = merge(skull, egg(p, (41, -50, 1612), (20, 26, 18)), 12)  # cheek
    skull = merge(skull, egg(p, (0, -79, 1537), (20, 15, 14)), 8)  # chin
    skull = trim(skull, -egg(p, (33, -95, 1638), (21, 19, 12)), 12)  # eye socket
    skull = merge(skull, egg(p, (32, -69, 1637), (16, 12, 9)), 4)
    skull = merge(skull, rod(p, (14, -83, 1657), (44, -70, 1657), 6, 5), 8)  # brow
    nose = merge(rod(p, (0, -83, 1642), (0, -102, 1605), 7, 9), rod(p, (4, -84, 1622), (11, -92, 1601), 7, 7), 7)
    lips = merge(egg(p, (0, -84, 1575), (27, 13, 6.5)), egg(p, (0, -83, 1565), (23, 13, 6.5)), 1.5)
    ear = trim(
        rod(p * [[2], [1], [1]], (134, 6, 1610), (148, 15, 1636), 11, 17) / 1.5, -egg(p, (84, 10, 1628), (8, 9, 14)), 4
    )
    return merge_all([skull, nose, lips, ear], 6)


def arm(p: Array) -> Array:
    shoulder = merge(egg(p, (0, 0, -20), (50, 57, 58)), rod(p, (8, 0, -48), (22, -2, -125), 44, 20), 12)
    limb = merge(loft(p, _ARM, 10), shoulder, 10)
    return merge(limb, egg(p, (0, 27, -298), (18, 17, 24)), 10)  # elbow


def hand(p: Array) -> Array:
    fingers = []
    for back, level, fan, length, radius in _FINGERS:
        steps = [length * share * np.array([-np.sin(curl), fan, -np.cos(curl)]) for share, curl in _PHALANGES]
        knuckles, radii = np.cumsum([(1, back, level), *steps], 0), radius * np.array([1.1, 1, 0.9, 0.8])
        fingers += [rod(p, knuckles[n], knuckles[n + 1], radii[n], radii[n + 1]) for n in range(3)]
    palm = merge(loft(p, _PALM, 10, 2.8), np.min(fingers, 0), 5)
    palm = merge(palm, rod(p, (-5, -14, -585), (-17, -44, -618), 17, 13), 10)
    thumb = rod(p, (-17, -44, -618), (-26, -56, -646), 12, 10.5), rod(p, (-26, -56, -646), (-32, -60, -670), 10.5, 8.5)
    return merge(palm, np.minimum(*thumb), 3)


def leg(p: Array) -> Array:
    muscles = [
        loft(p, _LEG, 20),
        egg(p, (0, -41, 506), (26, 19, 30)),  # kneecap
        egg(p, (-25, -26, 590), (35, 40, 66)),  # above the knee
        egg(p, (-18, 40, 345), (36, 40, 86)),  # calf
        egg(p, (-24, 2, 80), (11, 14, 16)),
        egg(p, (26, 10, 70), (11, 13, 17)),
    ]
    return merge_all(muscles, 10)


def foot(p: Array) -> Array:
    """Not yet cut to its sole."""
    body = loft(np.stack([p[0], p[2], -p[1]]), _FOOT, 20, 2.3)
    body = merge(body, egg(p, (0, 28, 22), (32, 35, 36)), 12)
    body = merge(body, rod(p, (0, 2, 92), (-6, -60, 48), 25, 22), 16)  # instep
    outline = egg(p * [[1], [1], [0]], (-16, -120, 0), (72, 88, 80))
    body = trim(body, np.where(p[1] < -120, outline, np.abs(p[0] + 16) - 72), 14)
    return trim(body, -egg(p, (-56, -50, -4), (28, 58, 26)), 12)  # arch


def sole(p: Array) -> Array:
    """The space that stays above the floor as the foot rolls over its pivots."""
    edges = [
        -p[2],
        plane(p, (0, _HEEL_Y, 0), (0, _HEEL_ROLL, -1)),
        plane(p, (0, _TIP_Y, 0), (0, -_TIP_ROLL, -1)),
        plane(np.stack([np.abs(p[0]), p[1], p[2]]), (_HALF_SOLE, 0, 0), (_SIDE_ROLL, 0, -1)),
    ]
    return np.max(edges, 0)
