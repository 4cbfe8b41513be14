import json
from dataclasses import replace

import numpy as np
import pytest
import takes

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.actors import find_actors
from gaitrig.core.errors import GaitRigError
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.rotations import UP, from_axis_angle
from gaitrig.core.pipeline import fix, retarget
from gaitrig.core.study import study_motion

WALK = takes.drifting(takes.walk(seconds=1.5, fps=30).motion)
COUNT = len(WALK.skeleton.names)


def together(places_m, shared):
    """Walkers, after a first joint that is their turned parent or else a prop."""
    own = WALK.skeleton
    names, parents, paths_m = ["Stage"], [-1], {}
    for prefix, place_m in zip("ABC", places_m):
        first = len(names)
        paths_m[first] = WALK.translation_m(0) + place_m
        names += [f"{prefix}_{name}" for name in own.names]
        parents += [parent + first if parent >= 0 else shared - 1 for parent in own.parents]
    offsets_m = np.vstack([[0.5, 0, 0], *[own.offsets_m] * len(places_m)])
    skeleton = Skeleton(tuple(names), tuple(parents), offsets_m, (False, *own.is_end * len(places_m)))
    stage = np.tile(from_axis_angle(UP, 0.7), (WALK.frames, 1, 1))
    return Motion(skeleton, np.concatenate([stage, *[WALK.rotations] * len(places_m)], 1), paths_m, WALK.frame_time_s)


PLACES_M = [(0, 0, 0), (1.5, 0, 0.4)]


@pytest.mark.parametrize("shared", [False, True])
def test_each_is_fixed_as_if_alone(shared):
    motion = together(PLACES_M, shared)
    result, alone_m = fix(motion), world_positions_m(fix(WALK).motion) - world_positions_m(WALK)
    moves_m = np.linalg.norm(world_positions_m(result.motion) - world_positions_m(motion), axis=2)
    assert list(result.actors) == ["A_Hips", "B_Hips"] and np.abs(alone_m).max() > 0.005
    assert moves_m[:, 1:] == pytest.approx(np.tile(np.linalg.norm(alone_m, axis=2), 2), abs=1e-4)
    assert not moves_m[:, 0].any()


def test_edits_reach_one_actor():
    edit = Contact("left_foot", 0, 1.5, mode="suppressed", origin="user")
    counts = [own.report.contacts for own in fix(together(PLACES_M, False), edits=[edit]).actors.values()]
    assert min(counts) < max(counts) == fix(WALK).report.contacts


def test_a_prop_a_rigs_layer_and_limbs_are_no_actors():
    assert not find_actors(together(PLACES_M[:1], False))
    assert not find_actors(together([(0, 0, 0)] * 2, True))
    assert not find_actors(replace(WALK, translations_m={at: WALK.translation_m(at) for at in range(COUNT)}))


def test_jobs_for_one_refuse():
    both = together(PLACES_M, False)
    for job in (lambda: study_motion(both), lambda: retarget(both, WALK), lambda: retarget(WALK, both)):
        with pytest.raises(GaitRigError, match=r"2 actors \('A_Hips', 'B_Hips'\)"):
            job()


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("two.bvh", together(PLACES_M, False))
    write_bvh("one.bvh", WALK)


@pytest.mark.usefixtures("files")
def test_the_command_fixes_all_or_one(capsys):
    assert main(["fix", "two.bvh", "-o", "all.bvh", "--json"]) == 0
    actors = json.loads(capsys.readouterr().out)["actors"]
    assert [one["report"]["after"]["slide_mm"] < 1 < one["report"]["before"]["slide_mm"] for one in actors] == [1, 1]
    assert main(["fix", "two.bvh", "-o", "b.bvh", "--actor", "2"]) == 0
    second = world_positions_m(read_bvh("all.bvh", actor="B_Hips").motion)
    assert world_positions_m(read_bvh("b.bvh").motion) == pytest.approx(second, abs=1e-6)


@pytest.mark.usefixtures("files")
def test_all_are_packed():
    assert main(["pack", "two.bvh", "-o", "a.gait"]) == main(["fix", "a.gait", "-o", "out.bvh"]) == 0
    assert len(find_actors(read_bvh("out.bvh").motion)) == 2


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "command", ["analyze two.bvh", "join two.bvh two.bvh -o a.bvh", "fix two.bvh --onto one.bvh -o a.bvh"]
)
def test_other_commands_ask_which(capsys, command):
    assert main(command.split()) == main([*command.split(), "--actor", "3"]) == 2
    several, unknown = capsys.readouterr().err.splitlines()
    assert "two.bvh: it holds 2 actors" in several and "--actor" in several and "no actor '3'" in unknown
    assert main([*command.split(), "--actor", "B_Hips"]) == 0
