import numpy as np
import pytest
import takes

from gaitrig.core.gait.contacts import contact_mask
from gaitrig.core.maths.signals import running_max, running_min, runs
from gaitrig.core.pipeline import analyse

MOVES = {
    "walk": takes.walk,
    "slow walk": lambda **given: takes.walk(speed=0.5, **given),
    "turn": lambda **given: takes.walk(turn_deg_s=45, **given),
    "backwards": takes.backwards,
    "start and stop": takes.start_and_stop,
    "run": takes.run,
    "forefoot run": lambda **given: takes.run(forefoot=True, **given),
    "jumps": takes.jumps,
    "box jumps": lambda **given: takes.jumps(ahead=0.5, box=0.3, **given),
    "stand": takes.stand,
    "one leg": takes.one_leg,
    "tiptoe": takes.tiptoe,
    "twist": takes.twist,
    "stairs up": takes.stairs,
    "stairs down": lambda **given: takes.stairs(down=True, **given),
    "slope": takes.slope,
    "treadmill": takes.treadmill,
    "treadmill run": lambda **given: takes.treadmill(run=True, **given),
    "chair": lambda **given: takes.chair(after_walking=True, seconds=9, **given),
}


def found_mask(motion):
    return contact_mask(analyse(motion).contacts, motion.frames, motion.frame_time_s)


def assert_found(found, made, slack_s):
    """Right everywhere but within `slack_s` of a true landing or lift-off."""
    slack = max(1, round(slack_s / made.motion.frame_time_s))
    sure = running_min(made.sure * 1.0, slack)[:, None] > 0
    sure[:slack] = sure[-slack:] = False
    planted = made.planted * 1.0
    assert not np.argwhere(sure & (running_min(planted, slack) > 0) & ~found).tolist(), "missed"
    assert not np.argwhere(sure & (running_max(planted, slack) == 0) & found).tolist(), "invented"
    for side in (0, 1):
        for start, stop in runs(made.planted[:, side]):
            assert found[start:stop, side].any() or not sure[start:stop].all()


@pytest.mark.parametrize("fps", [20, 60, 240])
@pytest.mark.parametrize("move", MOVES)
def test_contacts_are_found_with_nothing_to_tune(move, fps):
    made = MOVES[move](fps=fps)
    assert_found(found_mask(made.motion), made, 0.1)


@pytest.mark.parametrize("spoil", [takes.drifting, takes.shaky, takes.wandering_floor, takes.tilted])
@pytest.mark.parametrize("move", ["walk", "turn", "run", "start and stop", "jumps", "one leg", "stairs up"])
def test_contacts_are_found_in_spoiled_takes(move, spoil):
    made = MOVES[move]()
    assert_found(found_mask(spoil(made.motion)), made, 0.25 if move == "one leg" else 0.17)  # that foot rises slowly


@pytest.mark.parametrize("size", [0.3, 4.0])
@pytest.mark.parametrize("toes", [True, False])
def test_contacts_are_found_on_figures_of_any_size(size, toes):
    made = takes.walk(size=size, toes=toes, seconds=8)
    assert_found(found_mask(takes.anonymous(made.motion)), made, 0.1 * max(1, size**0.5))


@pytest.mark.parametrize("after_walking", [False, True])
@pytest.mark.parametrize(
    ("rest", "options"),
    [
        (takes.dangling, {}),
        (takes.dangling, {"swing_deg": 0}),
        (takes.kneeling, {}),
        (takes.lying, {}),
        (takes.lying, {"face_down": True}),
        (takes.hanging, {}),
        (takes.hanging, {"swing_deg": 0}),
    ],
)
def test_resting_feet_get_no_contacts(rest, options, after_walking):
    made = rest(after_walking=after_walking, seconds=9, **options)
    assert_found(found_mask(made.motion), made, 0.1)


def test_a_chair_leaves_the_feet_on_the_floor():
    assert found_mask(takes.chair().motion).all()


def test_a_walking_stance_passes_through_the_four_pivots():
    stances = analyse(takes.walk(fps=120).motion).contacts[2:-2]
    assert {tuple(phase.pivot for phase in one.phases) for one in stances} == {("heel", "flat", "toe", "toe_end")}


def test_a_forefoot_runner_lands_on_the_toes():
    stances = analyse(takes.run(fps=120, forefoot=True).motion).contacts[2:-2]
    assert {one.phases[0].pivot for one in stances} == {"toe"}
