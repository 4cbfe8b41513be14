import numpy as np
import pytest
import takes

from gaitrig.core.anim.motion import sampled
from gaitrig.core.body.shoes import Shoe
from gaitrig.core.character import Character
from gaitrig.core.pipeline import analyse

BOX = np.array([(x, y, z) for x in (-0.04, 0.04) for y in (-0.2, 0.06) for z in (-0.085, 0.0)])
SHOD = Character(shoes=(Shoe(BOX, np.zeros(len(BOX))),) * 2)


@pytest.mark.parametrize("ease", [0.0, 0.6])
def test_the_ground_follows_feet_that_are_keyed_to_change_their_pace(ease):
    take = takes.treadmill(seconds=4)
    first, second = (stance.start for stance in take.stances[0][1:3])
    frames, rate = np.arange(take.motion.frames), 4 * np.pi / (second - first)
    motion = sampled(
        take.motion, frames - ease / rate * np.cos(rate * (frames - first))
    )  # slowest just before a landing
    speeds = np.reshape(analyse(motion, character=SHOD).ground.treadmill_m_s, (-1, 2))[:, 1]
    assert speeds.mean() > 0.5
    assert np.ptp(speeds) > 0.2 * speeds.mean() if ease else np.ptp(speeds) == 0
