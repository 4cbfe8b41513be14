"""Generated takes whose contacts are known exactly, and ways to spoil them.

Every take is called as `take(seconds=6, fps=30, size=1, toes=True, **its_own_options)` and returns a `Generated`.
It is in metres with Z up and starts out facing -Y. Options are stated for `size=1` (a leg of 0.85 m): at another size,
lengths grow by `size`, and times and speeds by its root, so that gravity stays true. `seconds` and `fps` are exact.
"""

from .gaits import backwards, cycle, run, slope, stairs, start_and_stop, treadmill, walk
from .generated import Generated, Stance
from .jumps import jumps
from .resting import chair, dangling, hanging, kneeling, lying
from .spoilers import anonymous, drifting, jittery, moved, shaky, spiky, t_posed, tilted, wandering_floor
from .standing import one_leg, stand, tiptoe, twist

__all__ = [
    "Generated",
    "Stance",
    "anonymous",
    "backwards",
    "chair",
    "cycle",
    "dangling",
    "drifting",
    "hanging",
    "jittery",
    "jumps",
    "kneeling",
    "lying",
    "moved",
    "one_leg",
    "run",
    "shaky",
    "slope",
    "spiky",
    "stairs",
    "stand",
    "start_and_stop",
    "t_posed",
    "tilted",
    "tiptoe",
    "treadmill",
    "twist",
    "walk",
    "wandering_floor",
]
