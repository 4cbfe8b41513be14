"""Takes for the tests of packing."""

import corpus
import numpy as np

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.formats.bvh import Layout
from gaitrig.core.maths.euler import from_euler
from gaitrig.core.maths.rotations import IDENTITY
from gaitrig.core.maths.signals import smooth

SAMPLE = corpus.ROOT / "tests" / "samples" / "demo_v1.gait"
MOVES, TURNS = ("Xposition", "Yposition", "Zposition"), ("Yrotation", "Xrotation", "Zrotation")
CHANNELS = {
    "root": (*TURNS, *MOVES),
    "no length": TURNS[::-1],
    "hinge": ("Xrotation",),
    "pair": ("Yrotation", "Xrotation"),
    "slider": ("Xposition", *TURNS),
    "stiff": (),
    "leaf": (*MOVES, *TURNS),
}
LAYOUT = Layout(0.0254, "Y", CHANNELS, {"pair_end": "tip"})


def contraption(frames=70, noise=0.0, seed=0):
    """Every kind of joint. The root spins round twice, the hinge wraps, and the leaf passes through gimbal lock."""
    rng = np.random.default_rng(seed)
    names = ("root", "no length", "hinge", "pair", "pair_end", "slider", "stiff", "leaf")
    offsets_m = rng.normal(0, 0.2, (8, 3)) * np.array([1, 0, 1, 1, 1, 1, 1, 1])[:, None]
    skeleton = Skeleton(names, (-1, 0, 1, 2, 3, 0, 5, 6), offsets_m, tuple(name == "pair_end" for name in names))
    angles = smooth(rng.normal(0, 1.5, (frames, 8, 3)), 5) + rng.normal(0, noise, (frames, 8, 3))
    ramp = np.linspace(0, 1, frames)
    angles[:, 0, 0] += 13 * ramp
    angles[:, 2, 0] += 9 * ramp
    angles[:, 7, 1] = np.minimum(3 * ramp, np.pi / 2)
    rotations = from_euler(angles, (2, 0, 1))
    rotations[:, 2], rotations[:, 3] = from_euler(angles[:, 2, :1], [0]), from_euler(angles[:, 3, :2], [2, 0])
    rotations[:, [4, 6]] = IDENTITY
    rotations *= rng.choice([-1, 1], (frames, 8, 1))
    paths_m = {0: 40 + angles[:, 4], 5: offsets_m[5] + angles[:, 6] * [0.1, 0, 0], 7: 0.1 * angles[:, 1]}
    return Motion(skeleton, rotations, paths_m, 1 / 120)
