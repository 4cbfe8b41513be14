"""Markers on a walking figure whose size and angles are known."""

from dataclasses import replace
from functools import cache

import numpy as np

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.figure.design import Design, Proportions
from gaitrig.core.markers.trial import Trial
from gaitrig.core.maths.rotations import rotate
from gaitrig.core.onto_figure import onto_figure
from gaitrig.core.synthetic.demo import demo_motion

DESIGN = Design(height_m=1.62, proportions=Proportions(thighs=1.04, shins=0.96))

# Link, the joint that it is measured from, and millimetres outwards, backwards and up.
_SIDED = {
    "ASI": ("pelvis", "femur", (30, -65, 68)),
    "PSI": ("pelvis", "femur", (-40, 105, 92)),
    "THI": ("femur", "femur", (110, -20, -250)),
    "KNE": ("femur", "tibia", (52, 0, 0)),
    "TIB": ("tibia", "tibia", (85, 10, -230)),
    "ANK": ("tibia", "foot", (42, 5, -3)),
    "HEE": ("foot", "foot", (0, 62, -22)),
    "TOE": ("foot", "toes", (0, 8, 28)),
    "SHO": ("clavicle", "humerus", (0, 0, 45)),
    "ELB": ("humerus", "ulna", (40, 0, 0)),
    "WRA": ("radius", "hand", (0, -35, 5)),
    "WRB": ("radius", "hand", (0, 35, 5)),
    "Hip": ("pelvis", "femur", (0, 0, 0)),
    "Knee": ("femur", "tibia", (0, 0, 0)),
    "Ankle": ("tibia", "foot", (0, 0, 0)),
}
LEGS = tuple(_SIDED)[:8]


@cache
def truth(asymmetry=DESIGN.asymmetry, frames=70):
    design = replace(DESIGN, asymmetry=asymmetry)
    fitted = onto_figure(demo_motion().take(slice(frames)).resampled(1 / 60), design, fit_axes=False)
    return fitted.figure, fitted.angles


def marked(names=LEGS, *, seed=0, misplaced_m=0.004, noise_m=0.001, body=None):
    figure, angles = body or truth()
    world, random, paths = pose(figure.motion(angles)), np.random.default_rng(seed), {}
    for side, outwards in (("L", 1), ("R", -1)):
        for name in names:
            *links, place_mm = _SIDED[name]
            link, joint = (figure.index[one if one == "pelvis" else f"{one}.{side}"] for one in links)
            place_m = np.multiply(place_mm, (outwards, 1, 1)) / 1000 + random.normal(0, misplaced_m, 3)
            place_m += figure.links[joint].head_m - figure.links[link].head_m
            paths[side + name] = world.positions_m[link] + rotate(world.rotations[link], place_m)
    positions_m = np.stack(list(paths.values()), 1)
    return Trial(tuple(paths), positions_m + random.normal(0, noise_m, positions_m.shape), angles.frame_time_s)
