"""Each command on an animal: it works, or says that it is for people."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from corpus import SHARED
from takes.animals import GAITS, animal

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.body.parts import foot_names
from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.edit.clip import Source
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.formats.packed import read_packed
from gaitrig.core.gait.contacts import contact_mask
from gaitrig.core.game.clips import game_clip_steps
from gaitrig.core.maths.progress import finish
from gaitrig.core.maths.rotations import from_axis_angle, multiply
from gaitrig.core.pipeline import analyse, fix
from gaitrig.core.report.comparison.bodies import Standing, casters, sticks
from gaitrig.core.report.comparison.mannequin import mannequin
from gaitrig.core.study import study_motion

SLOW = replace(GAITS["walk"], speed_m_s=0.3, stride_s=0.93)
KINDS = [("dog", "gallop"), ("horse", "trot"), ("bird", SLOW), ("crab", SLOW)]
each_kind = pytest.mark.parametrize(("build", "gait"), KINDS, ids=[build for build, _ in KINDS])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written(build="dog", gait="trot", travel=1.0):
    made = animal(build, gait, 3.3, 60)
    write_bvh("in.bvh", replace(made.motion, translations_m={0: made.motion.translations_m[0] * (1, travel, 1)}))
    return made


def told(line):
    assert main([*line.split(), "--json", "told.json"]) == 0
    return json.loads(Path("told.json").read_bytes())


def tips_m(motion, made):
    """(frames, legs, 3). A file has its joints in another order."""
    names = [made.motion.skeleton.names[leg[-1]] for leg in made.legs]
    return world_positions_m(motion)[:, [motion.skeleton.names.index(name) for name in names]]


def slip_m(paths_m):
    """The furthest that a paw goes between two frames in which it is as low as it gets."""
    low = paths_m[..., 2] < paths_m[..., 2].min(0) + 0.001
    inside = low[:-3] & low[1:-2] & low[2:-1] & low[3:]
    assert inside.any(0).all()
    return np.linalg.norm(np.diff(paths_m, axis=0), axis=2)[1:-1][inside].max()


@each_kind
def test_a_loop_has_whole_strides_and_plants_every_paw_across_its_seam(build, gait):
    made, true = written(build, gait, 1.08), GAITS.get(gait, gait)
    said = told("loop in.bvh -o out.bvh --repeat 3")
    assert said["period_s"] == pytest.approx(said["strides"] * true.stride_s, abs=0.6 / 60)
    assert not said["report"]["problems"]
    motion = read_bvh("out.bvh").motion
    assert np.abs((motion.rotations[0] * motion.rotations[-1]).sum(1)).min() > 1 - 1e-6
    paths_m = tips_m(motion, made)
    assert slip_m(paths_m) < 0.001
    jolts_m = [np.abs(np.diff(one, 2, axis=0)).max() for one in (paths_m, tips_m(made.motion, made))]
    assert jolts_m[0] < 1.3 * jolts_m[1]
    assert study_motion(motion).animal.gaits[0].name == study_motion(made.motion).animal.gaits[0].name


@each_kind
def test_a_mirror_exchanges_each_pair_of_legs(build, gait):
    made = written(build, gait)
    assert not told("mirror in.bvh -o out.bvh")["report"]["problems"]
    wanted_m = tips_m(made.motion, made)[:, np.arange(len(made.legs)) ^ 1] * (-1, 1, 1)
    np.testing.assert_allclose(tips_m(read_bvh("out.bvh").motion, made), wanted_m, atol=0.003)


def test_a_lap_on_a_slope_climbs():
    write_bvh("in.bvh", animal("dog", "walk", 4, ground=lambda y: -0.08 * y).motion)
    said = told("loop in.bvh -o out.bvh --repeat 2")
    assert said["rise_m_s"] == pytest.approx(0.08 * said["speed_m_s"], rel=0.05)
    assert not said["report"]["problems"]


def test_a_walk_is_trimmed_and_joined_to_a_trot():
    made = written("dog", "walk")
    told("trim in.bvh --frames 10 170 -o walk.bvh")
    np.testing.assert_allclose(tips_m(read_bvh("walk.bvh").motion, made), tips_m(made.motion, made)[10:171], atol=1e-4)
    written("dog", "trot")
    assert told("join walk.bvh in.bvh -o out.bvh")["report"]["after"]["worst_slide_mm"] < 2
    first, *_, last = told("analyze out.bvh")["stretches"]
    assert (first["gait"], last["gait"]) == ("walk", "trot")


def test_a_list_of_contacts_is_edited_packed_and_used(capsys):
    written(travel=1.08)
    told("fix in.bvh -o plain.bvh --save-contacts list.json --save-map map.json")
    told("fix in.bvh -o same.bvh --contacts list.json --map map.json")
    assert Path("same.bvh").read_bytes() == Path("plain.bvh").read_bytes()
    listed = json.loads(Path("list.json").read_bytes())
    gone = listed["contacts"].pop(9)
    Path("list.json").write_text(json.dumps(listed))
    told("pack in.bvh -o out.gait --contacts list.json")
    take = read_packed("out.gait")
    assert {one.effector for one in take.contacts} == set(foot_names(4))
    assert [(one.effector, one.mode) for one in take.edits] == [(gone["effector"], "suppressed")]
    assert told("fix out.gait -o out.bvh")["report"]["contacts"] == len(listed["contacts"])

    listed["contacts"][0]["effector"] = "left_foot"
    Path("list.json").write_text(json.dumps(listed))
    assert main(["fix", "in.bvh", "-o", "bad.bvh", "--contacts", "list.json"])
    assert (
        "Choose one of left_front_foot, right_front_foot, left_hind_foot, right_hind_foot." in capsys.readouterr().err
    )


@pytest.mark.parametrize(
    "line",
    [
        "blend in.bvh in.bvh -o out.bvh",
        "warp in.bvh --speed 1.2 -o out.bvh",
        "warp in.bvh --write-footprints out.json -o out.bvh",
        "follow in.bvh --circle 3 -o out.bvh",
        "analyze in.bvh --forces out.csv",
    ],
)
def test_what_is_for_people_says_so(line, capsys):
    written()
    assert main(line.split())
    said = capsys.readouterr().err
    assert said.startswith("gaitrig: in.bvh: ")
    assert "is for people, and this is an animal with 4 legs" in said
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize("fps", [24, 60])
def test_the_report_tells_a_good_gallop_from_a_bad_one(fps):
    motion = animal("dog", "gallop", 2.5, fps).motion
    skating = replace(motion, translations_m={0: motion.translations_m[0] * (1, 1.15, 1)})
    assert not fix(motion).report.problems
    assert not fix(skating).report.problems
    said = {one.text.partition(" slides ")[0] for one in fix(skating, Settings(strength=0)).report.problems}
    assert said >= {name.replace("_", " ") for name in foot_names(4)}


def test_a_galloping_paw_that_never_slows_enough_is_planted_all_the_same():
    made, other = (animal("dog", replace(GAITS["gallop"], speed_m_s=speed), 2.5) for speed in (4.5, 2.8))
    rotations, leg = made.motion.rotations.copy(), list(made.legs[3])
    rotations[:, leg] = other.motion.rotations[:, leg]
    result = fix(replace(made.motion, rotations=rotations))
    own = [one for one in result.analysis.contacts if one.effector == "right_hind_foot" and one.mode == "plant"]
    assert len(own) >= np.diff(made.planted[:, 3] * 1).clip(0).sum() - 1
    for one in own:
        frames, tip = one.frames(1 / 60, len(rotations)), result.analysis.body.parts.legs[3].chain[-1]
        assert np.ptp(world_positions_m(result.motion)[frames, tip, 1][1:-1]) < 0.002  # its ends ease in and out


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(("gait", "fps"), [("walk", 30), ("gallop", 30), ("gallop", 120)])
def test_a_game_clip_faces_forward_and_has_each_legs_footstep(gait, fps, in_place):
    motion, horse = animal("dog", gait, 3.3, fps).motion, animal("horse", "stand", 1, size=1.4)
    turn, rotations = from_axis_angle(np.array([0, 0, 1.0]), np.pi / 2), motion.rotations.copy()
    rotations[:, 0] = multiply(turn, rotations[:, 0])
    motion = replace(
        motion, rotations=rotations, translations_m={0: motion.translations_m[0][:, [1, 0, 2]] * (-1, 1, 1)}
    )
    clip = finish(game_clip_steps(Source("take", motion), horse.motion, Character(), in_place=in_place))
    result = clip.result.motion
    assert clip.loops
    assert {row["effector"] for row in clip.extras["contacts"]} == {name.upper() for name in foot_names(4)}
    paths_m, travel_m = tips_m(result, horse), np.array([0, -clip.speed_m_s * result.duration_s, 0])
    np.testing.assert_allclose(paths_m[-1] - paths_m[0], [travel_m * (not in_place)] * 4, atol=0.005)
    paths_m += np.linspace(0, in_place, result.frames)[:, None, None] * travel_m
    down = contact_mask(clip.contacts, result.frames, result.frame_time_s, effectors=foot_names(4))
    inside = down[:-3] & down[1:-2] & down[2:-1] & down[3:]  # a hoof rolls as it lands and leaves
    assert np.linalg.norm(np.diff(paths_m, axis=0), axis=2)[1:-1][inside].max() < 0.15 * result.frame_time_s


@each_kind
def test_a_comparison_has_a_body_on_every_leg(build, gait):
    made = animal(build, gait, 2)
    standing = Standing.of(made.motion, analyse(made.motion).body)
    for parts in (mannequin(standing), sticks(standing), casters(standing, 1.0)):
        assert {joint for leg in made.legs for joint in leg[:-2]} <= set(parts)


@pytest.mark.skipif(not (SHARED / "animals").is_dir(), reason="the animals (../shared/animals) are absent")
def test_a_captured_dogs_clips_go_into_a_fox():
    dog, fox = (str(SHARED / "animals" / one) for one in ("dog/dog_quad_walkrun_001.bvh", "quaternius/Fox.glb"))
    assert main(["trim", dog, "--frames", "520", "700", "-o", "gallop.bvh"]) == 0
    assert main(["clips", f"walk={dog}", "gallop.bvh", "--onto", fox, "-o", "out.glb", "--json", "told.json"]) == 0
    for clip, gait in zip(json.loads(Path("told.json").read_bytes())["clips"], ("walk", "gallop")):
        assert clip["loop"]
        assert len({row["effector"] for row in clip["contacts"]}) == 4
        assert clip["report"]["after"]["slide_mm"] < 5
        assert told(f"analyze out.glb --actor {gait}")["summary"]["gait"] == gait
