"""The left half of the trunk, neck and head, in millimetres on a figure of 1750."""

from __future__ import annotations

from ...maths.rotations import Array
from .fields import Sections, egg, loft, merge, merge_all, plane, rod, trim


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
