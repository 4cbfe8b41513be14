"""Skin is judged by how its bones are seen to move."""

import numpy as np
import pytest

from gaitrig.core.body.skin import Skin
from gaitrig.core.checks.seams import tears, unled
from gaitrig.core.checks.shown import Probe, Shown
from gaitrig.core.maths.rotations import from_axis_angle, to_matrix

# The heights of each bone's head, and of the ends of its skin.
LEG = {"pelvis": (1.0, 1.7, 0.9), "thigh": (0.9, 0.9, 0.5), "shin": (0.5, 0.5, 0.1), "foot": (0.1, 0.1, 0.0)}
BODY = [("pelvis", "pelvis"), ("thigh", "pelvis"), ("shin", "thigh")]


def seen(parents, more=(), bare=(), sewn=()):
    """The pelvis travels, and the thigh and the shin swing. Each bone is carried by its parent, or by nothing."""
    bones = LEG | dict(more)
    names, heads = list(bones), np.array([(0, 0, head) for head, *_ in bones.values()])
    carriers = {None: np.tile(np.eye(4), (3, 1, 1))}
    for name, head in zip(names, heads):
        own = carriers[None].copy()
        own[:, :3, :3] = to_matrix(from_axis_angle(np.eye(3)[0], np.array([0, 0.5, 1]) * (name in ("thigh", "shin"))))
        own[:, :3, 3] = head - own[:, :3, :3] @ head + np.outer([0, 1, 2], (0, name == "pelvis", 0))
        carriers[name] = carriers[(dict(BODY[1:]) | parents).get(name)] @ own
    owners = np.repeat([at for at, name in enumerate(names) if name not in bare], 2)
    points = np.array([(0, 0, z) for name in names if name not in bare for z in bones[name][1:]])
    triangles = np.reshape([[np.argmax(owners == names.index(name)) for name in sewn]], (-1, 3)).astype(int)
    skin = Skin(points, triangles, 0 * owners, tuple(names), heads, owners[:, None], np.ones((len(owners), 1)))
    maps = np.stack([carriers[name][:, :3] for name in names], 1)
    return skin, Shown(np.arange(3), {name: at for at, name in enumerate(names)}, heads, maps, np.empty(0))


def torn(*made, free=()):
    return [(one.bones, one.beside) for one in tears(*made, BODY, free, 1.7)]


def test_skin_that_hangs_together_is_not_torn_even_across_a_bone_with_none():
    assert torn(*seen({"foot": "shin"})) == torn(*seen({"foot": "shin"}, bare=["thigh", "shin"])) == []


@pytest.mark.parametrize("parent", [None, "pelvis", "thigh"])
def test_a_foot_that_goes_with_anything_but_its_shin_is(parent):
    assert torn(*seen({"foot": parent})) == [(("foot",), "shin")]


def test_what_touches_nothing_may_ride_on_any_part_but_not_stay():
    halo = {"halo": (2.0, 2.0, 2.1)}
    assert torn(*seen({"foot": "shin", "halo": "pelvis"}, halo)) == []
    assert torn(*seen({"foot": "shin"}, halo)) == [(("halo",), "pelvis")]


def test_a_prop_with_its_own_keys_is_free_unless_it_is_sewn_on():
    assert torn(*seen({}), free=["foot"]) == []
    assert torn(*seen({}, sewn=["shin", "shin", "foot"]), free=["foot"]) == [(("foot",), "shin")]


@pytest.mark.parametrize(("parent", "expected"), [("thigh", []), ("pelvis", [(("copy",), "thigh")])])
def test_skin_on_a_copy_must_turn_with_the_limb(parent, expected):
    made = seen({"foot": "shin", "copy": parent}, {"copy": LEG["thigh"]}, bare=["thigh"])
    found = unled(*made, list(LEG), [Probe("hips", 0, (1, 1)), Probe("left leg", 1, (1, 1), 2)], 1.7)
    assert [(one.bones, one.beside) for one in found] == expected
