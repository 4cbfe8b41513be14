"""What every joint must do, as each kind that it may be."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gaitrig.core.figure.anatomy import JOINT_SPECS, usual_design
from gaitrig.core.figure.design import MOST_VALGUS_RAD, Design
from gaitrig.core.figure.figure import Figure
from gaitrig.core.maths.rotations import cross, dot, from_rotvec, inverse, multiply, norm, rotate, to_rotvec, unit

STEP = 1e-6
every_joint = pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for name, site in JOINT_SPECS.items() for kind in site.kinds]
)


@cache
def samples(name, kind, designs=3, count=60):
    """The joint as it comes, then with edited axes and valgus; each with poses in range, corners included."""
    rng, found = np.random.default_rng([*f"{name}{kind}".encode()]), []
    for edited in np.arange(designs) > 0:
        usual = usual_design(name, "anatomical")
        axes = rotate(from_rotvec(edited * rng.uniform(-0.15, 0.15, (3, 3))), np.array(usual.axes))
        own = replace(usual, kind=kind, axes=tuple(map(tuple, axes * rng.uniform(0.5, 2, (3, 1)))))
        valgus_rad = edited * rng.uniform(-1, 1) * MOST_VALGUS_RAD
        joint = Figure.of(Design(height_m=rng.uniform(1, 2.2), valgus_rad=valgus_rad, joints={name: own})).joints[name]
        low, high = joint.ranges_rad.T
        shares = rng.uniform(-0.2, 1.2, (count, len(low))).clip(1e-3, 1 - 1e-3)
        angles = low + shares * (high - low)
        if kind == "swing":  # past straight up, the same pose has a smaller elevation
            angles = angles[norm(angles[:, :2] @ unit(axes[:2])) < np.radians(179)]
        found.append((joint, angles, {other: rng.uniform(-0.7, 2, len(angles)) for other in joint.follows}))
    return found


def apart_rad(a, b):
    return norm(to_rotvec(multiply(a, inverse(b))))


def differences(joint, angles, others):
    """The angular velocity and the pivot's velocity for each angle."""
    nudges = STEP * np.eye(angles.shape[1])
    ends = [[joint.transform(angles + sign * nudge, others) for sign in (1, -1)] for nudge in nudges]
    spins = np.stack([to_rotvec(multiply(after[0], inverse(before[0]))) for after, before in ends], 1)
    return spins / (2 * STEP), np.stack([after[1] - before[1] for after, before in ends], 1) / (2 * STEP)


@every_joint
def test_angles_come_back_from_their_transform(name, kind):
    for edited, (joint, angles, others) in enumerate(samples(name, kind)):
        rotations = joint.transform(angles, others)[0] * np.resize([1, -1, -1], (len(angles), 1))
        found, residual = joint.decompose(rotations, others)
        assert norm(to_rotvec(residual)).max() < 1e-8
        if name in ("root", "pelvis"):  # these count turns from frame to frame, so each pose is a take
            found = np.concatenate([joint.decompose(one)[0] for one in rotations[:, None]])
            found -= 2 * np.pi * np.round(found / (2 * np.pi))
        differs = np.abs(found - angles).max(1) > 1e-7
        if edited and kind == "ball":  # a range that spans gimbal lock may then hold both sets of angles of a pose
            inside = ((joint.ranges_rad[:, 0] <= found) & (found <= joint.ranges_rad[:, 1])).all(1)
            differs &= ~inside | (np.linalg.det(joint.axes(angles)) * np.linalg.det(joint.axes(found)) > 0)
        assert not differs.any()


@every_joint
def test_the_residual_restores_a_rotation_and_no_angle_can_shrink_it(name, kind):
    rng = np.random.default_rng(1)
    for joint, angles, others in samples(name, kind):
        noise = rng.uniform(-0.1, 0.1, (len(angles), 3))
        rotations = multiply(from_rotvec(noise), joint.transform(0.6 * angles, others)[0])
        found, residual = joint.decompose(rotations, others)
        assert apart_rad(multiply(residual, joint.transform(found, others)[0]), rotations).max() < 1e-9
        assert (norm(to_rotvec(residual)) <= norm(noise) + 1e-9).all()
        assert np.abs(dot(differences(joint, found, others)[0], to_rotvec(residual)[:, None])).max() < 1e-6


@every_joint
def test_derivatives_axes_and_pivots_match_finite_differences(name, kind):
    for joint, angles, others in samples(name, kind):
        spins, slides = differences(joint, angles, others)
        for own, measured in zip(joint.derivatives(angles, others), (spins, slides)):
            assert np.abs(own - measured).max() < 1e-7
        assert np.abs(joint.axes(angles, others) - unit(spins)).max() < 1e-6
        # The link's point that lies on an axis moves along that axis alone.
        arms_m = joint.pivots_m(angles, others) - joint.transform(angles, others)[1][:, None]
        assert norm(cross(slides + cross(spins, arms_m), unit(spins))).max() < 1e-7


def test_a_pelvis_that_keeps_turning_has_no_jumps():
    joint, share = Figure.of(Design()).joints["pelvis"], np.linspace(0, 1, 200)[:, None]
    for angles in (share * [20, 0.3, 0.2], share * [0.3, 0.2, -14]):
        assert np.abs(joint.decompose(joint.transform(angles)[0])[0] - angles).max() < 1e-7


def test_an_arm_that_passes_over_the_head_leaves_later_frames_in_range():
    joint, turn = Figure.of(Design()).joints["left_shoulder"], np.linspace(0, 2 * np.pi, 200)[:, None]
    for lean in (-0.05, 0.05):
        rotations = multiply(from_rotvec(turn * [-1, 0, 0]), from_rotvec(np.array([0, lean, 0])))
        angles, residual = joint.decompose(rotations)
        assert np.abs(angles[-1] - angles[0]).max() < 1e-6
        assert norm(to_rotvec(residual)).max() < 1e-7
