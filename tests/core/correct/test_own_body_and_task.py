"""A body and a task that the package knows nothing of."""

from dataclasses import dataclass

import numpy as np
import pytest

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.parts import BodyMap, Leg
from gaitrig.core.character import Character
from gaitrig.core.correct.settings import Settings
from gaitrig.core.correct.tasks import Task
from gaitrig.core.errors import GaitRigError
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.maths.least_squares import Term
from gaitrig.core.maths.rotations import IDENTITY, UP, from_axis_angle, norm
from gaitrig.core.pipeline import fix, retarget

FPS, STRIDE_S, STRIDE_M, SWING = 30, 1.8, 0.45, 0.28
FEET = ("left_foot", "right_foot", "middle_foot")
HIPS_M = ((0.25, 0.1, 0), (-0.25, 0.1, 0), (0, -0.25, 0))
LEGS = tuple(Leg(*range(1 + 4 * number, 5 + 4 * number)) for number in range(3))
TRIPOD = Character(parts=BodyMap(0, LEGS, feet=FEET))
TIMES_S = np.arange(8 * FPS) / FPS
LAPS = TIMES_S[:, None] / STRIDE_S + np.arange(3) / 3
DOWN = LAPS % 1 > SWING


def tripod(bone_m=0.43, drift_m=0.0):
    """Walks along -Y, lifting one flat foot at a time, while its root wanders."""
    rows = [("body", -1, (0, 0, 0))]
    for number, hip_m in enumerate(HIPS_M):
        for link, offset_m in enumerate((hip_m, (0, 0, -bone_m), (0, 0, -bone_m), (0, -0.14, -0.06))):
            rows.append((f"link{number}{link}", len(rows) - 1 if link else 0, offset_m))
    names, parents, offsets_m = zip(*rows)
    skeleton = Skeleton(names, parents, np.array(offsets_m, float), tuple(name.endswith("3") for name in names))
    swung = np.minimum(LAPS % 1 / SWING, 1)
    ahead_m = STRIDE_M * (swung**2 * (3 - 2 * swung) - LAPS % 1 - (1 - SWING) / 2)
    below_m = 1.7 * bone_m - 0.1 * np.sin(np.pi * swung) ** 2
    half_knee = np.arccos(np.hypot(ahead_m, below_m) / (2 * bone_m))
    hip = np.arctan2(ahead_m, below_m) + half_knee
    rotations = np.tile(IDENTITY, (len(TIMES_S), len(names), 1))
    for link, angles in enumerate((-hip, 2 * half_knee, hip - 2 * half_knee)):
        rotations[:, 1 + link :: 4] = from_axis_angle(np.array([1.0, 0, 0]), angles)
    root_m = np.outer(TIMES_S, (0, -STRIDE_M / STRIDE_S, 0)) + (1.7 * bone_m + 0.08) * UP
    return Motion(skeleton, rotations, {0: root_m + drift_m * np.sin(np.outer(TIMES_S, (1.3, 1.9, 0.7)))}, 1 / FPS)


def slides_m(motion):
    """By foot: the most that its ankle strays in a stance, less two frames at each end."""
    ankles_m, worst = world_positions_m(motion)[:, [leg.ankle for leg in LEGS]], []
    for foot in range(3):
        stances = (np.flatnonzero(DOWN[:, foot] & (LAPS[:, foot] // 1 == lap))[2:-2] for lap in range(6))
        worst.append(max(norm(np.ptp(ankles_m[own, foot], axis=0)) for own in stances if len(own)))
    return np.array(worst)


@dataclass
class Duck(Task):
    """Keeps the pelvis at a height during some frames."""

    frames: range
    height_m: float

    def terms(self, state):
        under = np.isin(state.first_frame + state.nodes, self.frames)
        yield Term({"pelvis": UP}, 1e4 * under, self.height_m - state.start_m("pelvis")[:, 2])


def test_a_tripod_is_planted_while_it_does_a_task_of_its_own():
    given = tripod(drift_m=0.02)
    result = fix(given, character=TRIPOD, tasks=[Duck(range(100, 130), 0.68)])
    assert slides_m(result.motion).max() < 0.003 < 0.03 < slides_m(given).min()
    heights_m = world_positions_m(result.motion)[:, 0, 2]
    assert heights_m[100:130] == pytest.approx(0.68, abs=0.005) and heights_m[[20, -20]].min() > 0.78
    assert {contact.effector for contact in result.analysis.contacts} == set(FEET)
    assert result.report.after.worst_slide_mm < 3 < 30 < result.report.before.worst_slide_mm


def test_its_third_foot_takes_edits_and_is_named_in_the_report():
    far = Contact("middle_foot", 0, 8, origin="user")
    problems = fix(tripod(), Settings(strength=0.1), [far], character=TRIPOD).report.problems
    assert any(problem.text.startswith("middle foot slides") for problem in problems)
    with pytest.raises(GaitRigError, match=r"hind_foot.*middle_foot"):
        fix(tripod(), edits=[Contact("hind_foot", 0, 1)], character=TRIPOD)


def test_it_is_retargeted_onto_a_smaller_tripod():
    result = retarget(tripod(drift_m=0.02), tripod(bone_m=0.33), character=TRIPOD, source_parts=TRIPOD.parts)
    assert slides_m(result.motion).max() < 0.003


@pytest.mark.parametrize("options", [{"level": "kovar"}, {"level": "frame"}, {"balance": True}, {"physics": True}])
def test_what_is_made_for_bipeds_says_so(options):
    with pytest.raises(GaitRigError, match="a left and a right leg"):
        fix(tripod(), Settings(**options), character=TRIPOD)
