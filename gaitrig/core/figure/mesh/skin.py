"""The body as one closed skin."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...maths.rotations import Array
from ..figure import Figure
from .grids import FOOT_GRID, HAND_GRID, HEAD_GRID, even, spaced
from .sculpture import UNDER_ANKLE, body, fitting, off_arm, on_arm
from .surface import Surface, joined, net, settled, stitched
from .weights import weigh

_STEP = 18
_WRIST, _ANKLE, _NECK = -535, 125, 1500  # the levels of the seams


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
