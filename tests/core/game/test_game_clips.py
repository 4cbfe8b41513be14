from dataclasses import replace
from functools import cache
from itertools import pairwise

import corpus
import numpy as np
import pytest
import rigs
import takes
from takes import hands

from gaitrig.core.anim.kinematics import pose, world_positions_m
from gaitrig.core.character import Character
from gaitrig.core.edit.clip import Source
from gaitrig.core.edit.pelvis import heading_rad, moved, pelvis_of
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.formats.gltf import open_model
from gaitrig.core.game.clips import cut_steps, game_clip_steps
from gaitrig.core.game.keys import TOLERANCE_M, linear_keys
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import norm, rotate, slerp
from gaitrig.core.maths.signals import interpolated
from gaitrig.core.pipeline import analyse

RIG = rigs.build("unreal5", proportions=rigs.CHILD)
TAKES = {
    "walk": lambda: takes.walk(seconds=4).motion,
    "run": lambda: takes.run(seconds=2, fps=120).motion,
    "treadmill": lambda: takes.treadmill(seconds=4).motion,
    "backwards": lambda: takes.backwards(seconds=4).motion,
    "start and stop": lambda: takes.start_and_stop(seconds=8).motion,
    "stand": lambda: takes.stand(seconds=4).motion,
    "jump": lambda: takes.jumps(seconds=2.4).motion,
    "leap": lambda: takes.jumps(seconds=2.4, ahead=0.8).motion,
    "turn": lambda: takes.walk(seconds=3, turn_deg_s=30).motion,
    "cartwheel": lambda: getattr(made := hands.cartwheel(), "motion", made),
}
WHOLE = ("jump", "leap", "turn", "cartwheel")


@cache
def elsewhere(kind):
    motion = TAKES[kind]()
    return moved(motion, analyse(motion).body.parts, 2.0, np.zeros(3), np.array([3.0, -2.0, 0.0]))


@cache
def made(kind, in_place=False):
    return finish(game_clip_steps(Source("take", elsewhere(kind)), RIG.motion, Character(), in_place=in_place))


@pytest.mark.parametrize("kind", TAKES)
def test_a_clip_starts_at_the_origin_facing_forward_and_loops_only_if_it_is_a_cycle(kind):
    clip = made(kind)
    motion = clip.on_root()
    root = pose(motion, [0])
    assert clip.loops == (kind not in WHOLE)
    assert clip.loops or motion.frames == elsewhere(kind).frames
    assert norm(root.positions_m[0][0]) < 1e-9 and abs(root.rotations[0][0, 0]) == pytest.approx(1)
    assert norm(pelvis_of(motion, RIG.body)[0][0, :2]) < 0.1
    assert abs(heading_rad(motion, RIG.body)[0]) < np.radians(15)


@pytest.mark.parametrize(
    ("kind", "way"), [("walk", -1), ("run", -1), ("treadmill", -1), ("backwards", 1), ("stand", 0)]
)
def test_a_lap_ends_as_it_began_along_the_forward_axis(kind, way):
    clip = made(kind)
    at_m = world_positions_m(motion := clip.on_root())
    assert np.abs(at_m[-1] - at_m[0] - (0, way * clip.speed_m_s * motion.duration_s, 0)).max() < 1e-6
    assert np.abs(at_m[:, 0, [0, 2]]).max() < 1e-9 and (clip.speed_m_s > 0.3) == bool(way)


@pytest.mark.parametrize("kind", ["walk", "run", "stand", "leap"])
def test_feet_are_still_and_on_the_floor_in_the_listed_contacts(kind):
    clip = made(kind)
    at_m, step_s = world_positions_m(clip.on_root()), clip.result.motion.frame_time_s
    assert {row["effector"] for row in clip.extras["contacts"]} == {"LEFT_FOOT", "RIGHT_FOOT"}
    for row in clip.extras["contacts"]:
        foot = RIG.body.legs[row["effector"] == "RIGHT_FOOT"].joints[2:]
        own_m = at_m[round(row["start_s"] / step_s) : round(row["end_s"] / step_s) + 1, foot]
        assert norm(np.diff(own_m[..., :2], axis=0)).min(1).sum() < 0.025
        assert np.median(np.abs(own_m[..., 2].min(1))) < 0.025


def test_the_root_of_a_turn_turns():
    assert np.degrees(made("turn").root.headings_rad[-1]) == pytest.approx(90, abs=5)


def test_in_place_only_the_travel_is_gone():
    going, staying = (world_positions_m(made("walk", in_place).on_root()) for in_place in (False, True))
    np.testing.assert_allclose(staying, going - going[:, :1], atol=1e-6)
    assert made("walk", True).speed_m_s == made("walk").speed_m_s


def test_a_name_or_the_user_settles_whether_a_bending_walk_loops():
    def loops(name, told=None):
        return finish(cut_steps(Source(name, elsewhere("turn")), told)).loops

    assert loops("Walk01") and loops("take", True)
    assert not loops("walk_turn_left") and not loops("walk", False)


def test_half_a_step_is_left_whole_with_a_note_unless_it_must_loop():
    source = Source("walk", elsewhere("walk").take(slice(14)))
    assert "left whole" in finish(cut_steps(source)).notes[0]
    with pytest.raises(GaitRigError, match="ends as it begins"):
        finish(cut_steps(source, True))


def test_gaits_start_in_the_middle_of_the_left_stance():
    for clip in (made("walk"), made("run")):
        first, last = (one for one in clip.contacts if one.effector == "left_foot")
        assert first.start_s == 0 and first.end_s == pytest.approx(last.end_s - last.start_s, abs=0.1)


def test_fewer_keys_stay_within_the_tolerance():
    motion = made("walk").on_root()
    keys = linear_keys(motion)
    rotations = motion.rotations.copy()
    for joint, frames in keys.rotations.items():
        for start, stop in pairwise(frames):
            rotations[start:stop, joint] = slerp(
                *motion.rotations[[start, stop], joint], np.arange(stop - start) / (stop - start)
            )
    paths = {
        joint: interpolated(np.arange(motion.frames), frames, motion.translations_m[joint][frames])
        for joint, frames in keys.translations.items()
    }
    played = replace(motion, rotations=rotations, translations_m=paths)
    assert norm(world_positions_m(played) - world_positions_m(motion)).max() <= TOLERANCE_M
    assert keys.count < 0.6 * motion.frames * len(keys.rotations)


@corpus.needs_corpus
@pytest.mark.parametrize("file", ["quaternius/RobotExpressive.glb", "kaykit/Knight.glb"])
def test_long_arms_and_swinging_shoes_keep_off_the_floor(file):
    model, take = open_model(corpus.SHARED / "characters" / file), read_bvh(corpus.MOCAP / "games105" / "walk60.bvh")
    clip = finish(game_clip_steps(Source("walk", take.motion), model.rest, model.character))
    motion, skin = model.as_stored(clip.result.motion), model.skin
    world, tall_m = pose(motion), np.ptp(skin.points_m[:, 2])

    def lowest_m(*words):
        lows_m = []
        for bone, name in enumerate(skin.bones):
            if name.lower().startswith(words) and len(own_m := skin.points_m[skin.owners == bone] - skin.heads_m[bone]):
                joint = motion.skeleton.names.index(name)
                lows_m.append(
                    (world.positions_m[joint][:, None] + rotate(world.rotations[joint][:, None], own_m)).min(1)
                )
        return np.min(lows_m, 0)[:, 2]

    first, last = (one for one in clip.contacts if one.effector == "left_foot")
    swing = slice(*(round(time_s / motion.frame_time_s) for time_s in (first.end_s + 0.12, last.start_s - 0.12)))
    assert lowest_m("foot.l", "toes.l")[swing].min() > 0.002 * tall_m
    assert lowest_m("ring", "middle", "hand.").min() > 0.015 * tall_m
