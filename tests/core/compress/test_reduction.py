"""Fitting and choosing keys, on a chain of bones with no Blender."""

import numpy as np
import pytest

from gaitrig.core.compress.fidelity import SKIN_M, Fidelity, Puppet, chained
from gaitrig.core.compress.reduction import calm_slopes, fit, reduce_steps, refit
from gaitrig.core.maths.euler import from_euler
from gaitrig.core.maths.progress import finish

BONES, LENGTH_M = 4, 0.3


def pose(values, frames):
    turns = from_euler(values.reshape(len(values), BONES, 3).astype(float), (0, 1, 2))
    rests = np.tile(np.eye(4), (BONES, 1, 1))
    rests[1:, 1, 3] = LENGTH_M
    channels = np.zeros((BONES, 3, 1)), turns.transpose(1, 2, 0), np.ones((BONES, 3, 1))
    return chained(np.tile(np.eye(4), (len(values), 1, 1)), range(-1, BONES - 1), rests, *channels)


def reduced(values, tolerance_m=0.002, **options):
    groups = np.arange(3 * BONES).reshape(BONES, 3).tolist()
    puppet = Puppet(values, groups, pose, np.full(BONES, LENGTH_M), 1 / 120, **options)
    splines = finish(reduce_steps(Fidelity(puppet, pose(values, None), [], tolerance_m)))
    return splines, splines.values[..., 0].T


def swaying(frames, seed):
    rates, phases = np.random.default_rng(seed).uniform(0.01, 0.06, (2, 3, 3 * BONES))
    return 0.2 * np.sin(np.arange(frames)[:, None, None] * rates + 100 * phases).sum(1)


def tails_off_m(values, others):
    return np.linalg.norm((pose(values, None) - pose(others, None)) @ [0, LENGTH_M, 0, 1], axis=-1).max()


@pytest.mark.parametrize("seed", range(8))
def test_any_take_holds_any_tolerance(seed):
    random = np.random.default_rng(seed)
    frames, tolerance_m = (2, 3, 5, 40, 90, 150, 200, 240)[seed], 10 ** random.uniform(-4, -2)
    values = swaying(frames, seed) + random.choice([0, 1e-3, 1e-2]) * random.normal(size=(frames, 3 * BONES))
    values[random.integers(frames)] += 1
    _, found = reduced(values, tolerance_m, slow=seed % 3 == 0)
    assert tails_off_m(found, values) <= tolerance_m * 1.001
    assert found[[0, -1]] == pytest.approx(values[[0, -1]], abs=1e-6)


def test_the_budget_is_spent_and_long_levers_get_more_keys():
    values = swaying(600, 0)
    splines, found = reduced(values)
    assert tails_off_m(found, values) > 0.0018
    assert splines.keyed.mean() < 0.06
    assert splines.keyed[:3].sum() > 1.2 * splines.keyed[-3:].sum()


def test_noise_within_the_tolerance_is_smoothed_and_not_keyed():
    truth = np.linspace(0, 1, 300)[:, None] ** 2 * np.ones(3 * BONES)
    splines, found = reduced(truth + np.random.default_rng(0).uniform(-3e-4, 3e-4, truth.shape))
    assert splines.keyed.sum(1).max() <= 3
    assert np.std(found - truth) < 1e-4


def test_a_twist_that_moves_no_joint_is_kept():
    values = np.zeros((200, 3 * BONES))
    values[:, -2] = np.sin(np.arange(200) / 8)
    assert tails_off_m(values, 0 * values) < 1e-6
    assert np.abs(reduced(values)[1] - values).max() <= 0.002 / SKIN_M * 1.001


def test_a_cubic_is_fitted_by_any_keys_and_a_cycle_has_one_slope_at_its_seam():
    times = np.linspace(0, 1, 61)
    wanted = np.stack([times**3 - times, np.sin(2 * np.pi * times + 1)])[..., None]
    keyed = np.tile(np.isin(np.arange(61), (0, 1, 17, 19, 40, 60)), (2, 1))
    assert fit(wanted, calm_slopes(wanted, False), keyed, False).values[0] == pytest.approx(wanted[0], abs=1e-5)
    _, knots = fit(wanted, calm_slopes(wanted, True), keyed, True).each()[1]
    assert knots[0] == pytest.approx(knots[-1], abs=1e-6)


def test_fitting_only_the_changed_curves_is_fitting_them_all():
    wanted, keyed = swaying(50, 0).T.reshape(BONES, 3, 50).swapaxes(1, 2), np.tile(np.arange(50) % 7 == 0, (BONES, 1))
    slopes, others = calm_slopes(wanted, False), keyed.copy()
    others[0, 7], others[2, [3, 30]] = False, True
    found, whole = (
        refit(fit(wanted, slopes, keyed, False), wanted, slopes, others, False),
        fit(wanted, slopes, others, False),
    )
    assert found.knots == pytest.approx(whole.knots)
    assert found.values == pytest.approx(whole.values)


def test_a_refit_of_a_long_curve_is_near_the_whole_fit_and_leaves_far_frames_alone():
    wanted, keyed = (
        swaying(900, 1).T.reshape(BONES, 3, 900).swapaxes(1, 2),
        np.tile(np.arange(900) % 29 == 0, (BONES, 1)),
    )
    slopes, others = calm_slopes(wanted, False), keyed.copy()
    others[0, 58], others[1, 890], others[3, 450] = False, True, True
    old, whole = (fit(wanted, slopes, own, False) for own in (keyed, others))
    found = refit(old, wanted, slopes, others, False)
    assert np.abs(found.values - whole.values).max() < 2e-3 * np.abs(old.values - whole.values).max()
    assert (found.values[0, 400:] == old.values[0, 400:]).all()
