"""Keys that are read straight from Blender's memory are those that its own interface gives."""

import numpy as np
from stage import bpy, compat, scene  # noqa: F401

from gaitrig.scene.animation import keys


def test_every_field_of_a_long_curve_is_as_foreach_get_has_it():
    owner = bpy.data.objects.new("Empty", None)
    curve, random = compat.new_curve(*compat.new_action("Long", owner), "location", 0, ""), np.random.default_rng(0)
    curve.keyframe_points.add(2 * compat._MANY_KEYS)
    for name in keys.FIELDS:
        like = keys.read(curve, name)
        curve.keyframe_points.foreach_set(name, (4 * random.random(like.size)).astype(like.dtype))
    for name in keys.FIELDS:
        wanted = np.empty_like(found := keys.read(curve, name))
        curve.keyframe_points.foreach_get(name, wanted.reshape(-1))
        assert np.ptp(wanted) > 0 and np.array_equal(found, wanted), name
    assert not compat.keys_in_memory(curve.keyframe_points).flags.writeable
