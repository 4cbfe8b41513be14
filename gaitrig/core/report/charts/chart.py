"""What a chart shows. Colours are `#rrggbb`, and values are in the unit that is to be read."""

from __future__ import annotations

from dataclasses import dataclass

from ...maths.rotations import Array

COLOURS = ("#0067a5", "#d55e00", "#00865f", "#a8508a")  # apart for the colour-blind too
GREY, RED = "#808790", "#c62828"


@dataclass(frozen=True, eq=False)
class Line:
    label: str  # for the legend; empty for none
    values: Array  # one for each x; NaN leaves a gap
    colour: str = COLOURS[0]
    width_px: float = 1.8


@dataclass(frozen=True, eq=False)
class Band:
    """Shades the stretches of x where `mask` holds."""

    label: str
    mask: Array
    colour: str
    lane: tuple[float, float] = (0.0, 1.0)  # its top and bottom, in shares of a panel's height


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    lines: tuple[Line, ...]  # the last lies on top
    bands: tuple[Band, ...] = ()
    limits: tuple[float, ...] = ()  # dashed levels, drawn where the lines come near them
    least_span: float = 1.0  # of the vertical axis, so that noise does not fill it
    height_px: int = 130


@dataclass(frozen=True, eq=False)
class Chart:
    """Panels one above another, over the same x."""

    title: str
    x: Array  # rising
    x_label: str
    panels: tuple[Panel, ...]
    bands: tuple[Band, ...] = ()  # behind every panel
    notes: tuple[str, ...] = ()  # lines of text below
    width_px: int = 960
