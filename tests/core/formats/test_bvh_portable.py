"""GaitRig finds the body again in the files that it originates."""

from dataclasses import replace

import numpy as np
import takes

from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.roles import to_roles
from gaitrig.core.formats.bvh import read_bvh, write_bvh


def test_legs_whose_ankles_slide_sideways(tmp_path):
    motion = takes.walk(seconds=1.5, fps=30).motion
    parts, sway_m = map_body(motion), np.outer(0.06 + 0.02 * np.sin(np.arange(motion.frames) / 5), [0, 1, 0])
    slides_m = {leg.ankle: motion.skeleton.offsets_m[leg.ankle] + sway_m for leg in parts.legs}
    write_bvh(tmp_path / "a.bvh", replace(motion, translations_m={**motion.translations_m, **slides_m}))
    again = read_bvh(tmp_path / "a.bvh").motion
    assert sum(name.endswith("_helper") for name in again.skeleton.names) == 2
    before, after = to_roles(motion.skeleton, parts), to_roles(again.skeleton, map_body(again))
    assert all(after[role] == before[role] for role in before if role.endswith(("hip", "knee", "ankle")))
