"""A captured gallop that is cut while a paw dips under the floor."""

from dataclasses import replace

import numpy as np
import pytest
from corpus import SHARED

from gaitrig.core.body.body import track
from gaitrig.core.correct.root_motion import root_path
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.pipeline import fix

DOG = SHARED / "animals" / "dog" / "dog_quad_walkrun_001.bvh"


@pytest.mark.skipif(not DOG.is_file(), reason="the animals (../shared/animals) are absent")
@pytest.mark.parametrize("frames", [slice(420, 620), slice(441, 641), slice(448, 648, 5), slice(476, 676)])
def test_the_floor_has_no_edge_there(frames):
    motion = read_bvh(DOG).motion
    result = fix(replace(motion.take(frames), frame_time_s=motion.frame_time_s * (frames.step or 1)))
    found = result.analysis
    depth_mm = 1000 * max(found.ground.height_m - track(result.motion, found.body).soles_m[..., 2].min(), 0)
    assert result.report.after.penetration_mm == pytest.approx(depth_mm, abs=0.1)
    assert depth_mm < 10 * found.body.size
    assert np.abs(root_path(result.motion, found).places_m[:, 2] - found.ground.height_m).max() < 1e-6
