"""The steady strides of a capture, from its own ankles: no contact, event or class of the product's is used."""

from dataclasses import dataclass

import corpus
import numpy as np

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.maths.signals import runs, smooth
from gaitrig.core.study import study_motion

WANTED = {"walk": ("walk", "forward"), "walk-back": ("walk", "backward"), "run": ("run", "forward")}
MOST_CHANGE, MOST_TURN_DEG, SLOWEST_M_S, EDGE_S = 0.25, 45, 0.3, 0.1


@dataclass(frozen=True)
class Steady:
    side: int
    start_s: float
    end_s: float


def steady_strides(row, take):
    """A step ends where the ankles are furthest apart along the travel, and a stride is two steps.

    It is steady if its speed and those of the two strides that overlap it are within a quarter of the fastest, and the
    travel turns by less than 45 degrees from step to step. At a take's ends, the missing stride is not asked for.
    """
    motion, step_s = take.motion.take(slice(take.skip_frames, None)), take.motion.frame_time_s
    joints = [motion.skeleton.names.index(row[f"{side}_ankle"]) for side in ("left", "right")]
    left, right = (pose(motion, joints).positions_m[joint] for joint in joints)
    middle, apart = (left + right)[:, :2] / 2, (left - right)[:, :2]
    if row["ground"] == "in-place":  # the lower foot moves with the treadmill
        lower = np.where((left[1:, 2] < right[1:, 2])[:, None], np.diff(left, axis=0), np.diff(right, axis=0))
        middle = middle - np.outer(np.arange(len(middle)), np.median(lower[:, :2], axis=0))
    velocity = np.gradient(smooth(middle, 0.3 / step_s), axis=0)
    lead = smooth((apart * velocity).sum(1) / (np.linalg.norm(velocity, axis=1) + 1e-12), 0.02 / step_s)
    steps = sorted(
        (start + int((sign * lead[start:stop]).argmax()), side)
        for side, sign in enumerate((1, -1))
        for start, stop in runs(sign * lead > 0.1)
    )
    steps = [(frame, side) for frame, side in steps if 0 < frame < len(lead) - 1]
    frames, sides = np.array(steps).reshape(-1, 2).T
    velocities = np.diff(middle[frames], axis=0) / (np.diff(frames) * step_s)[:, None]
    headings = np.unwrap(np.arctan2(*velocities.T))
    speeds = np.linalg.norm(middle[frames[2:]] - middle[frames[:-2]], axis=1) / ((frames[2:] - frames[:-2]) * step_s)
    found = []
    for first in range(len(steps) - 2):
        near, (start, end) = slice(max(first - 1, 0), first + 3), frames[[first, first + 2]]
        own = speeds[near.start : first + 2]
        even = own.min() > max((1 - MOST_CHANGE) * own.max(), SLOWEST_M_S)
        straight = np.degrees(np.abs(np.diff(headings[near])).max()) < MOST_TURN_DEG
        whole = min(start, len(lead) - 1 - end) * step_s >= EDGE_S
        if even and straight and whole and sides[first] == sides[first + 2] != sides[first + 1]:
            found.append(Steady(sides[first], *((np.array([start, end]) + take.skip_frames) * step_s)))
    return found


def classes(row):
    """For each steady stride, the kind and direction of the found stride that covers most of it; None if none does."""
    take = read_bvh(corpus.MOCAP / row["file"])
    wanted, given = steady_strides(row, take), []
    strides = study_motion(take.motion).strides if wanted else ()
    for true in wanted:
        half_s = (true.end_s - true.start_s) / 2
        own = (one for one in strides if one.side == true.side)
        same = (one for one in own if min(one.end_s, true.end_s) - max(one.start_s, true.start_s) > half_s)
        given.append((true, next(((one.kind, one.direction) for one in same), None)))
    return given


def scores():
    """For each label of the corpus: how many of its steady strides get its class, and how many there are."""
    found = {label: [given for row in corpus.index(motion=label) for _, given in classes(row)] for label in WANTED}
    return {label: (given.count(WANTED[label]), len(given)) for label, given in found.items()}


if __name__ == "__main__":
    for label, (right, counted) in scores().items():
        print(f"{label:<10}{right:4} of {counted}")
