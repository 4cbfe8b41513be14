"""How a BVH file stores a motion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Layout:
    """Plain values: `Layout(**json.loads(json.dumps(asdict(layout))))` writes the same file.

    Joints go by their names in the skeleton. One that is not listed gets Z, X and Y rotations.
    """

    unit_m: float = 0.01
    up: str = "Y"
    channels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Where they differ: repeats, named End Sites, and names in a code page, whose bytes are kept by "surrogateescape".
    file_names: Mapping[str, str] = field(default_factory=dict)
    adds_offsets: bool = False  # position channels add to the offsets, instead of replacing them
