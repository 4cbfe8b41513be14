import numpy as np
import pytest
import takes
from corpus import MOCAP, each, index

from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.pipeline import analyse


@pytest.mark.parametrize("run", [False, True])
def test_the_speed_of_a_treadmill_is_measured(run):
    made = takes.treadmill(run=run)
    np.testing.assert_allclose(analyse(made.motion).ground.treadmill_m_s, made.treadmill_m_s, atol=0.02)


@pytest.mark.parametrize("made", [takes.walk(), takes.stand(), takes.jumps()])
def test_a_drifting_take_has_no_treadmill(made):
    assert not analyse(takes.drifting(made.motion)).ground.in_place


@pytest.mark.parametrize("spoil", [takes.tilted, takes.wandering_floor, takes.drifting, takes.shaky])
@pytest.mark.parametrize("make", [takes.walk, takes.run, takes.stairs, takes.slope])
def test_only_real_steps_and_slopes_count_as_uneven(make, spoil):
    assert analyse(spoil(make().motion)).ground.uneven == (make in (takes.stairs, takes.slope))


@each([row for row in index() if row["motion"] != "non-humanoid"])
def test_the_kind_of_ground_agrees_with_the_corpus(row):
    ground = analyse(read_bvh(MOCAP / row["file"]).motion).ground
    assert ground.uneven == (row["ground"] == "uneven" and "tilted floor" not in row["oddities"])
    assert ground.in_place == (row["ground"] == "in-place" and row["motion"] != "dance")
