import numpy as np
import pytest
from bvh_sample import saved, text

from gaitrig.core.errors import FormatError
from gaitrig.core.formats.bvh import read_bvh, read_rig

HIERARCHY = text().split("MOTION")[0]


@pytest.mark.parametrize("ending", ["", "MOTION\nFrames: 0\nFrame Time: 0.04\n"])
def test_a_skeleton_alone_gives_one_frame_of_its_zero_pose(tmp_path, ending):
    whole = read_bvh(saved(tmp_path)).motion.skeleton
    rig = read_rig(saved(tmp_path, HIERARCHY + ending))
    assert (rig.motion.frames, rig.layout.up, rig.layout.unit_m, rig.warnings) == (1, "Y", 0.01, ())
    assert rig.motion.skeleton.names == whole.names and not rig.motion.rotations[..., 1:].any()
    np.testing.assert_allclose(rig.motion.skeleton.offsets_m, whole.offsets_m)


def test_a_take_keeps_its_frames(tmp_path):
    path = saved(tmp_path)
    np.testing.assert_array_equal(read_rig(path).motion.rotations, read_bvh(path).motion.rotations)


def test_damaged_frames_are_not_taken_for_none(tmp_path):
    with pytest.raises(FormatError, match="line"):
        read_rig(saved(tmp_path, HIERARCHY + "MOTION\nFrames: 2\nFrame Time: 0.04\n1 x 3\n4 5 6\n"))
