import re
from dataclasses import replace

import numpy as np
import pytest
import takes
from corpus import ROOT

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.correct.kovar.cleanup import clean
from gaitrig.core.correct.kovar.live import Footplants, KovarOptions, LiveCleanup, footplants
from gaitrig.core.correct.settings import Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import write_bvh
from gaitrig.core.pipeline import analyse, fix

WALK = takes.shaky(takes.drifting(takes.walk(seconds=2).motion))
BODY = analyse(WALK).body
CASES = [("walk", 30, 1), ("walk", 60, 11), ("walk", 120, 23), ("treadmill", 30, 9), ("slope", 30, 9)]
OPTIONS = [
    KovarOptions(),
    KovarOptions(stretch=False, root_filter_s=0.4, ankle_roll="vertical"),
    KovarOptions(joint_blend_s=0, ankle_blend_s=0, root_filter_s=0, fix_penetration=False),
]


def streamed(live, motion, plants, at_once=1):
    cuts = [slice(start, start + at_once) for start in range(0, motion.frames, at_once)]
    return [*(live.push(motion.take(cut), plants.take(cut)) for cut in cuts), live.flush()]


def gap(pieces, whole):
    paths = np.concatenate([world_positions_m(piece) for piece in pieces if piece.frames]) - world_positions_m(whole)
    turns = np.abs((np.concatenate([piece.rotations for piece in pieces]) * whole.rotations).sum(-1)) - 1
    return max(np.abs(paths).max(), np.abs(turns).max())


def any_flags(seed):
    flips = np.random.default_rng(seed).random((WALK.frames, 2, 2)) < 0.12
    return Footplants.on_floor(flips.cumsum(0) % 2, 0.03)


@pytest.mark.parametrize(("kind", "fps", "at_once"), CASES)
def test_on_line_gives_the_frames_of_the_level(kind, fps, at_once):
    motion = takes.shaky(takes.drifting(getattr(takes, kind)(seconds=1.6, fps=fps).motion))
    result = fix(motion, Settings(level="kovar", cyclic=False))
    live = LiveCleanup(motion, result.analysis.body)
    pieces = streamed(live, motion, footplants(motion, result.analysis), at_once)
    assert gap(pieces, result.motion) < 1e-9 and gap(pieces, motion) > 0.02
    late = live.delay_frames
    pushed = np.minimum(np.arange(1, len(pieces)) * at_once, motion.frames)
    assert np.cumsum([piece.frames for piece in pieces[:-1]]).tolist() == np.maximum(pushed - late, 0).tolist()
    assert live.delay_s == pytest.approx(late / fps) and live.delay_s <= 0.5


@pytest.mark.parametrize("options", OPTIONS)
def test_with_any_flags_and_in_any_portions(options):
    live = LiveCleanup(WALK, BODY, options)
    for at_once in (11, 200):  # a flush also readies it for another take
        plants = any_flags(at_once)
        assert gap(streamed(live, WALK, plants, at_once), clean(WALK, BODY, plants, options)[0]) < 1e-9


@pytest.mark.parametrize("options", OPTIONS)
def test_off_line_sees_no_further_ahead_than_the_delay(options):
    late, plants = LiveCleanup(WALK, BODY, options).delay_frames, any_flags(0)
    whole, other = world_positions_m(clean(WALK, BODY, plants, options)[0]), takes.shaky(WALK, degrees=20, seed=1)
    foreseen = []
    for cut in range(late + 1, WALK.frames, 7):
        later = np.arange(WALK.frames) >= cut
        rotations = np.where(later[:, None, None], other.rotations, WALK.rotations)
        motion = replace(WALK, rotations=rotations, translations_m={0: WALK.translation_m(0) + 0.2 * later[:, None]})
        flags = plants.take(slice(cut)).then(any_flags(cut).take(slice(cut, None)))
        changes = np.abs(world_positions_m(clean(motion, BODY, flags, options)[0]) - whole).max((1, 2)) > 1e-12
        foreseen.append(cut - changes.argmax())
    assert late / 2 <= max(foreseen) <= late


def test_a_long_stand_is_held_in_bounded_memory():
    motion = takes.drifting(takes.stand(seconds=10).motion, across_m=0.02)
    live, flat = LiveCleanup(motion, BODY), Footplants.on_floor(np.ones((30, 2, 2)))
    balls = []
    for start in range(0, 300, 30):
        out = live.push(motion.take(slice(start, start + 30)), flat)
        balls += [world_positions_m(out)[:, BODY.parts.legs[0].ball]] if out.frames else []
        assert max(live._motion.frames, live._plants.frames) <= 2 * live.delay_frames + 1
    assert np.ptp(np.concatenate(balls), axis=0).max() < 1e-9


def test_a_bad_frame_is_refused_and_nothing_is_lost():
    live, plants, frame = LiveCleanup(WALK, BODY), any_flags(0), WALK.take(slice(1))
    for bad, words in [
        (replace(frame, rotations=frame.rotations * np.nan), "not numbers"),
        (replace(frame, frame_time_s=0.01), "another rate"),
        (takes.walk(seconds=1, toes=False).motion.take(slice(1)), "another skeleton"),
        (WALK.take(slice(2)), "flags for 1 frames"),
        (WALK.take(0), "no axis of frames"),
    ]:
        with pytest.raises(GaitRigError, match=words):
            live.push(bad, plants.take(slice(1)))
    with pytest.raises(GaitRigError, match="left heel"):
        Footplants.on_floor([True, False])
    assert gap(streamed(live, WALK, plants, 40), clean(WALK, BODY, plants, KovarOptions())[0]) < 1e-9


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("walk.bvh", WALK.take(slice(32)))
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/levels.md").read_text("utf-8"))
    names = {}
    exec(next(block for block in blocks if "LiveCleanup" in block), names)
    assert gap(names["cleaned"], fix(names["take"], Settings(level="kovar")).motion) < 1e-9
