"""Takes with a known truth, each made from a recipe: a list of steps such as `["walk", {"fps": 60}]`.

The first step names one of `TAKES`, and the others each name one of `CHANGES`.
"""

import random
from dataclasses import dataclass, replace

import numpy as np

from gaitrig.core.anim.motion import Motion
from gaitrig.core.maths.rotations import UP, norm, rotate
from gaitrig.core.maths.signals import ease, smooth, wander
from gaitrig.core.synthetic.humanoid import AHEAD, FOOT, LEFT, turn

from . import gaits, hands, resting, spoilers, standing, stunts
from .jumps import jumps


@dataclass(frozen=True, eq=False)
class Case:
    motion: Motion
    down: np.ndarray  # (frames, 2): surely on the ground
    up: np.ndarray  # surely off it
    uneven: bool | None = None  # None: either answer will do
    in_place: bool | None = False
    of_hands: bool = False  # the masks are the hands'
    shod: bool = False
    ground: str = "auto"


def made(recipe):
    (name, options), *changes = recipe
    case = TAKES[name](**options)
    for name, options in changes:
        case = CHANGES[name](case, **options)
    return case


def fidget(
    seed, fps=30, seconds=4, lift_m=0.1, reach_m=0.4, move_s=0.8, rest_s=0.6, climb_m=0.0, pitch=0.0, both=0.2, toes=0.0
):
    """Keyed feet step, slide, hop and pause in the air at random, by up to these amounts. `both` of the moves take
    both feet along, and each step may land `climb_m` higher or lower. From halfway, steps land pitched by `toes`."""
    draw, times_s = random.Random(seed).uniform, np.arange(round(seconds * fps) + 1) / fps
    places_m, (lifts_m, pitches) = np.zeros((2, len(times_s), 3)), np.zeros((2, 2, len(times_s)))
    start_s, side, heading = draw(-0.3, 0.6), 0, AHEAD
    while start_s < seconds:
        lasts_s, side = draw(0.15, 1) * move_s, 1 - side
        share, feet = np.clip((times_s - start_s) / lasts_s, 0, 1), [0, 1] if draw(0, 1) < both else [side]
        step_m = draw(-0.3, 1) * reach_m * (heading + draw(-0.3, 0.3) * LEFT) + draw(-0.5, 1) * climb_m * UP
        if len(feet) == 1:
            step_m = step_m * 0.7 + places_m[1 - side, -1] - places_m[side, -1]
        arc = ease(np.minimum(share, 1 - share) / draw(0.15, 0.5))
        places_m[feet] += np.outer(ease(share), step_m)
        lifts_m[feet] += arc * (max(0, draw(-0.3, 1)) * lift_m + abs(step_m[2]) / 2)
        pitches[feet] += arc * draw(-0.3, 1) * pitch
        pitches[feet] += ease(share) * (toes * (start_s > seconds / 2) - pitches[feet, -1:]) * bool(toes)
        start_s += lasts_s + draw(0.05, 1) * rest_s
    speeds = norm(np.gradient(places_m, 1 / fps, axis=1))
    # A pitched foot is raised so that its lowest point keeps its height.
    rolls_m = np.maximum(0.2 * np.sin(pitches), -0.05 * np.sin(pitches)) + 0.08 * (np.cos(pitches) - 1)
    paths_m = places_m + (lifts_m + rolls_m)[..., None] * UP
    root_m = smooth(places_m.mean(0), 0.1 * fps) + np.outer(0.8 + lifts_m.min(0), UP) + FOOT.ankle_m * [1, 1, 0]
    down, up = (lifts_m == 0) & (speeds == 0), (lifts_m > 0.06) | ((lifts_m > 0.02) & (speeds > 0.6))
    return Case(stunts.posed(root_m, paths_m, pitches, 1 / fps), down.T, up.T, None if climb_m else False, None)


def patting(seed, fps=30, lift_m=0.1, reach_m=0.1, move_s=0.5, rest_s=0.6, gap_m=0.0, pitch=hands.FLAT_RAD):
    """Crouches, and shifts and lifts the left hand at random. It rests `gap_m` above the floor, `pitch` down."""
    draw, times_s = random.Random(seed).uniform, np.arange(4 * fps + 1) / fps
    aside_m, lifts_m, start_s = np.zeros(len(times_s)), np.zeros(len(times_s)), draw(-0.3, 0.6)
    while start_s < times_s[-1]:
        lasts_s = draw(0.15, 1) * move_s
        share = np.clip((times_s - start_s) / lasts_s, 0, 1)
        aside_m += ease(share) * (draw(0, 1) * reach_m - aside_m[-1])
        lifts_m += ease(np.minimum(share, 1 - share) / draw(0.15, 0.5)) * draw(0, 1) * lift_m
        start_s += lasts_s + draw(0.05, 1) * rest_s
    tip_m = np.column_stack([0.15 + aside_m, np.full_like(aside_m, -0.42), hands.FINGER_M + gap_m + lifts_m])
    wrists_m = [tip_m - rotate(turn(pitch=pitch), hands.HAND_M * AHEAD), np.array([-0.2, -0.4, 0.42])]
    root_m, ankles_m = np.tile([0, 0.15, 0.3], (len(times_s), 1)), [(0.14, 0, 0.08), (-0.14, 0, 0.08)]
    motion = hands.posed(root_m, turn(pitch=1.25), np.array(ankles_m), 0.0, wrists_m, pitch, fps)
    down, up = np.zeros((len(times_s), 2), bool), np.ones((len(times_s), 2), bool)
    down[:, 0] = (lifts_m == 0) & (np.gradient(aside_m) == 0) & (abs(gap_m) < 0.02)
    up[:, 0] = lifts_m + gap_m > 0.08
    return Case(motion, down, up, of_hands=True)


def circling(fps=24, lap_s=0.5, reach_m=0.4, lift_m=0.22, pelvis_m=0.9, bob_m=0.04, speed_m_s=0.0, limp_m=0.0):
    """A loosely keyed run of four laps. The feet circle, and the right one stays `limp_m` higher."""
    times_s = np.arange(round(4 * lap_s * fps) + 1) / fps
    phases = 2 * np.pi * times_s / lap_s + np.array([[1.5], [1.5 + np.pi]])
    lifts_m, travel_m = lift_m * (1 - np.cos(phases)), np.outer(speed_m_s * times_s, AHEAD)
    paths_m = travel_m - reach_m * np.sin(phases)[..., None] * AHEAD + (lifts_m + np.c_[[0, limp_m]])[..., None] * UP
    root_m = travel_m + np.outer(pelvis_m - bob_m * np.cos(2 * phases[0]), UP) + FOOT.ankle_m * [1, 1, 0]
    motion = stunts.posed(root_m, paths_m, 0.6 * np.sin(phases / 2) ** 2, 1 / fps)
    return Case(motion, np.cos(phases.T) > 0.85, np.cos(phases.T) < 0, None, None)


def _generated(make, uneven=False):
    def case(**options):
        take = make(**options)
        down, up = (mask & take.sure[:, None] for mask in (take.planted, ~take.planted))
        return Case(take.motion, down, up, None if "box" in options else uneven, any(take.treadmill_m_s))

    return case


def _stunt(make, down=False, up_from_s=np.inf):
    def case(**options):
        motion = make(**options)
        up = np.tile(np.arange(motion.frames)[:, None] * motion.frame_time_s >= up_from_s, 2)
        return Case(motion, np.full_like(up, down), up, None, None)

    return case


def _on_hands(make):
    def case(**options):
        take = make(**options)
        return Case(take.motion, take.planted, ~take.planted, of_hands=True)

    return case


def _spoiled(spoil):
    return lambda case, **options: replace(case, motion=spoil(case.motion, **options))


def _times_s(motion):
    return np.arange(motion.frames) * motion.frame_time_s


def _wobbling(motion, across_m, up_m, period_s):
    return spoilers.moved(motion, wander(_times_s(motion), period_s, 1) * (across_m, across_m, up_m))


def _sliding(motion, velocity_m_s):
    return spoilers.moved(motion, np.outer(_times_s(motion), velocity_m_s))


def _limping(motion, by_m):
    """One leg hangs higher than the other."""
    offsets_m = motion.skeleton.offsets_m.copy()
    offsets_m[motion.skeleton.names.index("LeftUpLeg"), 2] += by_m
    return replace(motion, skeleton=replace(motion.skeleton, offsets_m=offsets_m))


def _pinned(case, share=1.0):
    """Without this share of the root's travel."""
    motion = spoilers.moved(case.motion, -share * case.motion.translation_m(0) * (1, 1, 0))
    return replace(case, motion=motion, in_place=None, uneven=None)


def _cut(case, start, stop):
    """Between these shares of the take."""
    frames = slice(*(round(share * case.motion.frames) for share in (start, stop)))
    return replace(case, motion=case.motion.take(frames), down=case.down[frames], up=case.up[frames], uneven=None)


_LEVEL = gaits.walk, gaits.backwards, gaits.start_and_stop, gaits.run, gaits.treadmill, jumps
_STANDING = standing.stand, standing.one_leg, standing.tiptoe, standing.twist
_RESTING = resting.chair, resting.dangling, resting.hanging, resting.kneeling, resting.lying
_ON_HANDS = hands.crawl, hands.push_ups, hands.crouch, hands.handstand, hands.cartwheel
_SPOILERS = spoilers.drifting, spoilers.shaky, spoilers.jittery, spoilers.wandering_floor, spoilers.tilted
TAKES = {
    **{make.__name__: _generated(make) for make in (*_LEVEL, *_STANDING, *_RESTING)},
    **{make.__name__: _generated(make, uneven=True) for make in (gaits.stairs, gaits.slope)},
    **{make.__name__: _on_hands(make) for make in _ON_HANDS},
    "dodge": _stunt(stunts.dodge, down=True),
    "shuffle": _stunt(stunts.shuffle, down=True),
    "swim": _stunt(stunts.swim, up_from_s=0),
    "rope_swing": _stunt(stunts.rope_swing, up_from_s=6),
    "fidget": fidget,
    "patting": patting,
    "circling": circling,
}
CHANGES = {
    **{spoil.__name__.strip("_"): _spoiled(spoil) for spoil in (*_SPOILERS, _wobbling, _sliding, _limping)},
    "raised": _spoiled(lambda motion, by_m: spoilers.moved(motion, by_m * UP)),
    "slowed": _spoiled(lambda motion, by: replace(motion, frame_time_s=motion.frame_time_s * by)),
    "pinned": _pinned,
    "cut": _cut,
    "unplanted": lambda case: replace(case, down=case.down & False, up=case.up | True),  # by the change before it
    "given": replace,
}
