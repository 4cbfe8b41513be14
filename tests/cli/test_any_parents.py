"""A file whose feet, hands or spine hang from the root gives what the ordinary one gives."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaitrig.cli import main
from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.mapping import map_body
from gaitrig.core.body.rehanging import Rehanging
from gaitrig.core.body.roles import to_roles
from gaitrig.core.formats.bvh import read_bvh, write_bvh
from gaitrig.core.maths.rotations import IDENTITY
from gaitrig.core.pipeline import analyse, fix, retarget
from gaitrig.core.study import study_motion
from gaitrig.core.synthetic.demo import demo_motion

WAYS = {
    "feet": ("left_ankle", "right_ankle"),
    "spine": ("spine_1",),
    "all": ("left_ankle", "right_ankle", "left_wrist", "right_wrist", "spine_1"),
}


def on_a_root(motion):
    """With a bone on the floor above all."""
    old = motion.skeleton
    offsets_m = np.vstack([np.zeros(3), old.offsets_m])
    offsets_m[1] = 0, 0, motion.translation_m(0)[:, 2].max()
    skeleton = Skeleton(("Root", *old.names), (-1, *(one + 1 for one in old.parents)), offsets_m, (False, *old.is_end))
    rotations = np.concatenate([np.tile(IDENTITY, (motion.frames, 1, 1)), motion.rotations], 1)
    return Motion(skeleton, rotations, {1: motion.translation_m(0)}, motion.frame_time_s)


def loosened(motion, roles):
    """A bone that loses its child ends where that starts, as an exporter has it."""
    skeleton = motion.skeleton
    named = to_roles(skeleton, map_body(motion))
    joints = [skeleton.names.index(named[role]) for role in roles]
    parents = [0 if joint in joints else parent for joint, parent in enumerate(skeleton.parents)]
    ends_m = {skeleton.parents[one]: skeleton.offsets_m[one] for one in joints if skeleton.parents[one] not in parents}
    return Rehanging.of(skeleton, parents, ends_m).applied(motion)


PLAIN = on_a_root(demo_motion().take(slice(100)))


@pytest.fixture(params=WAYS)
def odd(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bvh("plain.bvh", PLAIN)
    write_bvh("odd.bvh", loosened(PLAIN, WAYS[request.param]))
    return read_bvh("odd.bvh").motion


def run(line):
    assert main(shlex.split(line)) == 0


def places(motion):
    skeleton = motion.skeleton
    return world_positions_m(motion)[:, [skeleton.names.index(name) for name in BONES]]


BONES = [name for name, is_end in zip(PLAIN.skeleton.names, PLAIN.skeleton.is_end) if not is_end][1:]


def parents(motion):
    names = (*motion.skeleton.names, None)
    return {name: names[parent] for name, parent in zip(names, motion.skeleton.parents)}


@pytest.mark.parametrize("line", ["fix {}.bvh", "fix plain.bvh --onto {}.bvh", "loop {}.bvh"])
def test_a_command_keeps_the_parents_and_moves_the_body_alike(odd, line):
    for name in ("plain", "odd"):
        run(f"{line.format(name)} -o {name}_out.bvh")
    wanted, made = (read_bvh(f"{name}_out.bvh").motion for name in ("plain", "odd"))
    assert parents(made) == parents(odd)
    assert np.abs(places(made) - places(wanted)).max() < 0.002


def test_python_takes_it_as_source_and_as_target(odd):
    plain = read_bvh("plain.bvh").motion
    fixed, moved = fix(plain).motion, retarget(plain, plain).motion
    assert np.abs(places(fixed) - places(plain)).max() > 0.01
    for result, wanted in ((fix(odd), fixed), (retarget(odd, odd), moved)):
        assert result.motion.skeleton is odd.skeleton
        assert np.abs(places(result.motion) - places(wanted)).max() < 0.002
    assert to_roles(odd.skeleton, analyse(odd).body.parts) == to_roles(plain.skeleton, map_body(plain))
    assert len(study_motion(odd).events) == len(study_motion(plain).events) > 0


def test_other_commands_read_it(odd):
    for name in ("plain", "odd"):
        run(f"pack {name}.bvh -o {name}.gait --json {name}.json")
    plain, own = (json.loads(Path(f"{name}.json").read_text())["contacts"] for name in ("plain", "odd"))
    assert len(own) == len(plain) > 0
    run("analyze odd.bvh")


def test_a_map_is_taken_at_its_word(odd):
    names = tuple(f"joint{number}" for number in range(len(odd.skeleton.names)))
    new = dict(zip(odd.skeleton.names, names))
    roles = {role: new[name] for role, name in to_roles(PLAIN.skeleton, map_body(PLAIN)).items() if name in BONES}
    write_bvh("nameless.bvh", replace(odd, skeleton=replace(odd.skeleton, names=names)))
    Path("map.json").write_text(
        json.dumps({"format": "gaitrig-bone-map", "version": 1, "source": roles, "target": roles})
    )
    run("fix nameless.bvh --onto nameless.bvh --map map.json --save-map used.json -o out.bvh")
    used = json.loads(Path("used.json").read_text())
    assert used["source"].items() >= roles.items() and used["target"].items() >= roles.items()
    made = world_positions_m(read_bvh("out.bvh").motion)[:, [odd.skeleton.names.index(name) for name in BONES]]
    assert np.abs(made - places(retarget(PLAIN, PLAIN).motion)).max() < 0.002
