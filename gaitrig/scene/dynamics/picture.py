"""All that is drawn of the weight on one frame."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...core.maths.rotations import Array
from ..overlay.shapes import RED, Mesh
from .force_shapes import Label, Shapes
from .glyphs import joined


@dataclass(frozen=True, eq=False)
class Picture:
    PARTS: ClassVar = ("centre", "zmp", "support", "reactions", "torques", "off_balance")

    fills: Mesh
    thin: Mesh
    thick: Mesh
    labels: list[Label]
    centre_m: Array | None


def picture(shapes: Shapes, frame: int, shown: Collection[str], trail_s: float) -> Picture:
    """Of those `Picture.PARTS` that are `shown`. A frame marked as off balance always shows why."""
    thin: list[Mesh] = []
    thick: list[Mesh] = []
    loads, fills, labels = shapes.loads, [], []
    is_off = "off_balance" in shown and bool(loads.off_balance[frame])
    if is_off:
        point_m = loads.zmp_m[frame] if np.isfinite(loads.zmp_m[frame]).all() else loads.centre_m[frame]
        labels.append(Label(point_m, shapes.verdict(frame), RED, 0.25 * shapes.size))
    for name, make in (("support", shapes.support), ("zmp", shapes.zmp)):
        if name in shown or is_off:
            fill, lines = make(frame, marked=is_off)
            fills.append(fill)
            (thick if is_off else thin).append(lines)
    for name, draw in (("reactions", shapes.reactions), ("torques", shapes.torques)):
        if name in shown:
            heads, shafts, numbers = draw(frame)
            fills.append(heads)
            thick.append(shafts)
            labels += numbers
    if "centre" in shown:
        thin.append(shapes.path(frame, trail_s))
    centre_m = loads.centre_m[frame] if "centre" in shown else None
    return Picture(joined(*fills), joined(*thin), joined(*thick), labels, centre_m)


def spread(boxes: Sequence[tuple[float, float, float]], height: float) -> list[tuple[float, float]]:
    """Where to write each label of (x, y, width): lower, if a higher one is in its way."""
    placed: dict[int, tuple[float, float, float]] = {}
    for number, (x, y, width) in sorted(enumerate(boxes), key=lambda one: -one[1][1]):
        in_the_way = [other_y for left, other_y, wide in placed.values() if left < x + width and x < left + wide]
        placed[number] = x, min([y, *(other_y - height for other_y in in_the_way)]), width
    return [placed[number][:2] for number in range(len(boxes))]
