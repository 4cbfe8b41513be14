"""One interface to every kind of armature, so that no job asks which kind it has.

An `Adapter` reads the armature and fixes its own action. Its `Receiver` writes new motion onto it.
"""

from __future__ import annotations

from typing import Any

from ..figure.rig import figure_of
from .by_angles import FigureAdapter
from .by_bones import Adapter, Played
from .receivers import Receiver

__all__ = ["Adapter", "Played", "Receiver", "adapter_of"]


def adapter_of(owner: Any) -> Adapter:
    figure = figure_of(owner)
    return FigureAdapter(owner, figure) if figure else Adapter(owner)
