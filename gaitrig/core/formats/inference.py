"""What a file does not say: which way is up and how long its unit is."""

from __future__ import annotations

import numpy as np

from ..kinematics import world_positions_m
from ..motion import Motion


def infer_unit_and_up(sample: Motion, unit_m: float | None, up: str | None) -> tuple[float, str, list[str]]:
    extent = np.median(np.ptp(world_positions_m(sample), axis=1), axis=0)
    up = up or ("Z" if extent[2] > 1.3 * extent[1] else "Y")
    height = max(float(extent.max()), 1e-6)
    unit_m = unit_m or next((unit for unit in (0.01, 1.0, 0.001, 0.0254) if 1.2 < height * unit < 2.3), 1.7 / height)
    return unit_m, up, [f"{up} is up.", f"One unit is {unit_m:.4g} m."]
