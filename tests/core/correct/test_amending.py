"""A few edits of a long take are solved over their own stretches, and the order in which they came does not show."""

from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
import pytest
import takes
from takes.animals import animal

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.body import move_pelvis, track
from gaitrig.core.body.tracks import BALL
from gaitrig.core.checks.quality import slip_m_s
from gaitrig.core.correct import amending
from gaitrig.core.correct.amending import Draft
from gaitrig.core.correct.plants import footprint_axes
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.progress import finish
from gaitrig.core.pipeline import fix, fix_steps

SECONDS = 24
TAKES = {
    "walk": lambda: takes.drifting(takes.walk(seconds=SECONDS, turn_deg_s=9).motion),
    "clean": lambda: takes.walk(seconds=SECONDS).motion,
    "noisy run": lambda: takes.jittery(takes.run(seconds=SECONDS, fps=60).motion),
    "treadmill": lambda: takes.jittery(takes.treadmill(seconds=SECONDS).motion),
    "dog": lambda: takes.jittery(animal(seconds=SECONDS, fps=30).motion, degrees=0.2),
    "stairs": lambda: takes.stairs(seconds=SECONDS).motion,
}


@cache
def take(name):
    return TAKES[name]()


def gaps_mm(one, other):
    return 1000 * np.linalg.norm(world_positions_m(one) - world_positions_m(other), axis=-1).max(1)


def plant_near(result, time_s):
    own = [one for one in result.analysis.contacts if one.kind == "foot" and one.mode == "plant"]
    return min(own, key=lambda one: abs(one.start_s - time_s))


def edited(contact, kind, step_s):
    own = replace(contact, origin="user")
    cut_s = own.start_s + (own.end_s - own.start_s) // (2 * step_s) * step_s
    return {
        "longer": [replace(own, end_s=own.end_s + 2 * step_s)],
        "shorter": [replace(own, end_s=cut_s), replace(own, start_s=cut_s + step_s, mode="suppressed")],
        "deleted": [replace(own, mode="suppressed")],
        "slide": [replace(own, mode="slide")],
        "toe": [replace(own, pivot="toe")],
        "moved": [replace(own, move_m=(0.04, -0.05))],
    }[kind]


@pytest.fixture
def solved(monkeypatch):
    """The frames of each solve."""
    counts, plant_steps = [], amending.plant_steps

    def counting(motion, job):
        counts.append(motion.frames)
        return plant_steps(motion, job)

    for module in ("correct.amending", "pipeline"):
        monkeypatch.setattr(f"gaitrig.core.{module}.plant_steps", counting)
    return counts


@pytest.mark.parametrize(
    ("name", "options", "is_local"),
    [
        ("walk", {}, True),
        ("walk", {"root": "in_place"}, True),
        ("walk", {"cyclic": True, "right": False}, True),
        ("clean", {"keep_path": True}, True),
        ("noisy run", {"denoise": True}, True),
        ("treadmill", {}, True),
        ("dog", {}, True),
        ("treadmill", {"root": "recover"}, False),
        ("stairs", {}, False),
    ],
)
def test_edit_after_edit_gives_what_one_full_fix_does(name, options, is_local, solved):
    motion, settings, draft = take(name), Settings(**options), Draft()
    first, edits = finish(fix_steps(motion, settings, draft=draft)), {}
    random, solved[:] = np.random.default_rng(len(name) + len(options)), []
    for _ in range(3):
        contact = plant_near(first, random.uniform(0, SECONDS))
        kind = random.choice(["longer", "shorter", "deleted", "slide", "toe", "moved"])
        edits[contact] = edited(contact, kind, motion.frame_time_s)
        settings = replace(settings, strength=random.choice([0.6, 1.0]))
        last = finish(fix_steps(motion, settings, list(chain(*edits.values())), draft=draft))
    assert (solved[0] < 0.75 * motion.frames) == is_local
    full = finish(fix_steps(motion, settings, list(chain(*edits.values()))))
    assert gaps_mm(last.motion, full.motion).max() < 0.5 < gaps_mm(last.motion, first.motion).max()
    assert last.report == full.report and last.analysis.contacts == full.analysis.contacts


@pytest.mark.parametrize("kind", ["longer", "shorter", "deleted", "toe", "moved"])
def test_a_stretch_is_as_good_as_solving_the_take_and_moves_nothing_else(kind, monkeypatch):
    motion, draft = take("walk"), Draft()
    first = finish(fix_steps(motion, draft=draft))
    edits = edited(plant_near(first, 12), kind, motion.frame_time_s)
    local = finish(fix_steps(motion, edits=edits, draft=draft))
    changed_s = np.flatnonzero(gaps_mm(local.motion, first.motion)) * motion.frame_time_s
    assert 5 < changed_s[0] < 12 < changed_s[-1] < 20
    monkeypatch.setattr(amending, "LONG_S", np.inf)
    whole = finish(fix_steps(motion, edits=edits))
    assert local.report.after.worst_slide_mm < whole.report.after.worst_slide_mm + 0.5
    assert local.report.after.penetration_mm < whole.report.after.penetration_mm + 0.5
    assert all(ratio < 1.05 * whole.report.jolts[name] for name, ratio in local.report.jolts.items())
    poses_m = [(at := world_positions_m(one.motion)) - at[:, :1] for one in (local, whole)]
    assert np.linalg.norm(poses_m[0] - poses_m[1], axis=-1).max() < 0.005


@pytest.mark.parametrize(("changed", "stretches_s"), [(3, [11]), (1, [11, 29])], ids=["settles soon", "settles late"])
def test_changing_one_of_a_row_of_edits_solves_only_the_stretch_that_it_reaches(changed, stretches_s, solved):
    motion, draft = takes.drifting(takes.walk(seconds=45).motion), Draft()
    first, step_s = finish(fix_steps(motion, draft=draft)), motion.frame_time_s
    edits = [edited(plant_near(first, time_s), "longer", step_s)[0] for time_s in (8, 17, 26, 35)]
    finish(fix_steps(motion, edits=edits, draft=draft))
    edits[changed], solved[:] = replace(edits[changed], end_s=edits[changed].end_s - step_s), []
    last = finish(fix_steps(motion, edits=edits, draft=draft))
    assert [frames * step_s for frames in solved] == pytest.approx(stretches_s, abs=1)
    assert gaps_mm(last.motion, finish(fix_steps(motion, edits=edits)).motion).max() == 0


def test_a_draft_of_another_take_or_other_options_is_not_used():
    motion, draft = take("walk"), Draft()
    first = finish(fix_steps(motion, draft=draft))
    lifted = move_pelvis(motion, first.analysis.body.parts, np.outer(np.arange(motion.frames) == 300, (0, 0, 0.02)))
    for given in ((lifted, Settings()), (lifted, Settings(left=False))):
        assert gaps_mm(finish(fix_steps(*given, draft=draft)).motion, finish(fix_steps(*given)).motion).max() == 0


def test_freeing_a_foot_that_the_path_followed_is_not_local():
    """Its slide looked like a drift of the root, which was taken out of all that came after."""
    motion = take("clean")
    found = fix(motion).analysis
    contact = plant_near(fix(motion), 12)
    times_s = np.arange(motion.frames) * motion.frame_time_s
    shove_m = np.outer(np.interp(times_s, (contact.start_s, contact.end_s), (0, 0.4)), (1, 0, 0))
    shoved, held = move_pelvis(motion, found.body.parts, shove_m), replace(contact, origin="user")
    others = [replace(one, origin="user") for one in found.contacts if abs(one.start_s - contact.start_s) < 0.8]
    ends_m = [
        track(fix(shoved, edits=[replace(one, mode=mode) for one in {held, *others}]).motion, found.body).pelvis_m[-1]
        for mode in ("plant", "slide")
    ]
    assert ends_m[1][0] - ends_m[0][0] > 0.15


@pytest.mark.parametrize(("seconds", "root"), [(4, "hips"), (4, "in_place"), (SECONDS, "hips")])
def test_a_moved_footprint_holds_in_its_new_place(seconds, root):
    motion, settings = take("walk").take(slice(30 * seconds)), Settings(root=root)
    first = fix(motion, settings)
    contact, body = plant_near(first, seconds / 2), first.analysis.body
    moved = fix(motion, settings, [replace(contact, origin="user", move_m=(0.08, -0.06))])
    own = contact.frames(motion.frame_time_s, motion.frames), body.parts.feet.index(contact.effector)
    was, now = (track(one.motion, body) for one in (first, moved))
    move_m = footprint_axes(was.soles_m[own]) @ (now.soles_m[own] - was.soles_m[own])[:, BALL].mean(0)
    assert np.allclose(move_m, (0.08, -0.06), atol=0.015)
    assert slip_m_s(now, moved.analysis.ground)[own][2:-2].max() < 0.02


def test_a_move_must_be_two_numbers():
    with pytest.raises(GaitRigError, match="move_m"):
        fix(take("walk").take(slice(60)), edits=[Contact("left_foot", 0.5, 0.9, move_m=(0.1, np.nan))])
