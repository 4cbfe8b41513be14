"""Neither where a take is cut nor its frame rate may change its fix by much. Cuts and rates are seeded."""

import numpy as np
import pytest
import takes
from takes import stunts

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.maths.rotations import norm
from gaitrig.core.pipeline import fix

MOST_M = 0.03
MOVES = {
    "walk": lambda fps: takes.walk(fps=fps).motion,
    "run": lambda fps: takes.run(fps=fps).motion,
    "start and stop": lambda fps: takes.start_and_stop(fps=fps).motion,
    "stairs up": lambda fps: takes.stairs(fps=fps).motion,
    "stairs down": lambda fps: takes.stairs(fps=fps, down=True).motion,
    "slope": lambda fps: takes.slope(fps=fps).motion,
    "box jumps": lambda fps: takes.jumps(fps=fps, ahead=0.5, box=0.3).motion,
    "jumps down": lambda fps: takes.jumps(fps=fps, ahead=0.5, box=-0.4).motion,
    "twist": lambda fps: takes.twist(fps=fps).motion,
    "dodge": stunts.dodge,
    "rope": stunts.rope_swing,
}
# Both are functions of time, so they are the same at every rate.
FAULTS = {
    "perfect": lambda motion: motion,
    "captured": lambda motion: takes.shaky(takes.drifting(motion, 1.02, 0.008, 0.005), 0.4),
}
each_take = pytest.mark.parametrize(("move", "fault"), [(move, fault) for move in MOVES for fault in FAULTS])


def change_m(motion):
    return world_positions_m(fix(motion).motion) - world_positions_m(motion)


def seeded(*names):
    return np.random.default_rng(list("".join(names).encode()))


@each_take
def test_cutting_a_take_hardly_changes_the_fix_of_what_remains(move, fault):
    given, random = FAULTS[fault](MOVES[move](30)), seeded(move, fault)
    whole_m = change_m(given)
    for _ in range(8):
        start = random.integers(given.frames - 20)
        kept = slice(start, random.integers(start + 20, given.frames + 1))
        assert norm(change_m(given.take(kept)) - whole_m[kept]).max() < MOST_M, kept


@each_take
def test_resampling_a_take_hardly_changes_its_fix(move, fault):
    given = FAULTS[fault](MOVES[move](120))
    fast_m = change_m(given)
    for fps in (24, *seeded(move, fault).integers(25, 120, 2)):
        slow_m = change_m(given.resampled(1 / fps))
        same = np.minimum(np.round(np.arange(len(slow_m)) * 120 / fps).astype(int), len(fast_m) - 1)
        assert norm(slow_m - fast_m[same]).max() < MOST_M, fps
