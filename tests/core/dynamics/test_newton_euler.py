from dataclasses import replace

import numpy as np
import pytest

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.dynamics.forward import forward_dynamics
from gaitrig.core.dynamics.masses import Masses
from gaitrig.core.dynamics.newton_euler import (
    Push,
    Rates,
    Segments,
    acceleration,
    inverse_dynamics,
    inwards,
    segment_needs,
)
from gaitrig.core.maths.rotations import (
    GRAVITY_M_S2,
    from_axis_angle,
    from_matrix,
    from_rotvec,
    inverse,
    multiply,
    rotate,
    to_matrix,
    unit,
)

X = np.array([1.0, 0.0, 0.0])


def random_tree(seed, joints=9, frames=4):
    """A branching body with a free root and some joints that slide, in violent motion."""
    random = np.random.default_rng(seed)
    parents = (-1, *(int(random.integers(joint)) for joint in range(1, joints)))
    skeleton = Skeleton(tuple(map(str, range(joints))), parents, random.normal(0, 0.3, (joints, 3)), (False,) * joints)
    slides = (random.random(joints) < 0.3) | (np.arange(joints) == 0)
    paths = {int(joint): random.normal(0, 0.3, (frames, 3)) for joint in np.flatnonzero(slides)}
    motion = Motion(skeleton, unit(random.normal(size=(frames, joints, 4))), paths, 0.01)
    axes = to_matrix(unit(random.normal(size=(joints, 4))))
    inertias = axes * random.uniform(0.05, 0.09, (joints, 1, 3)) @ axes.swapaxes(1, 2)
    masses = Masses(random.uniform(1, 9, joints), random.normal(0, 0.1, (joints, 3)), inertias)
    speeds, changes = (
        Rates(turns, shifts * slides[:, None]) for turns, shifts in random.normal(0, 3, (2, 2, frames, joints, 3))
    )
    return motion, masses, speeds, changes, Push(joints - 1, *random.normal(0, [[[1]], [[90]], [[9]]], (3, frames, 3)))


def test_a_double_pendulum_has_the_torques_of_its_closed_form():
    (q1, q2), (v1, v2), (a1, a2) = state = np.random.default_rng(0).normal(0, 3, (3, 2, 50))
    m1, m2, length, c1, c2, i1, i2 = 2.0, 1.3, 0.5, 0.2, 0.3, 0.04, 0.07
    skeleton = Skeleton(("upper", "lower"), (-1, 0), np.array([[0, 0, 0], [0, 0, -length]]), (False, False))
    masses = Masses(
        np.array([m1, m2]), np.array([[0, 0, -c1], [0, 0, -c2]]), np.array([i1, i2])[:, None, None] * np.eye(3)
    )
    speeds, changes = (Rates(one.T[..., None] * X, np.zeros((50, 2, 3))) for one in state[1:])
    found = inverse_dynamics(Motion(skeleton, from_axis_angle(X, state[0].T), {}, 0.01), masses, speeds, changes)

    coupling, own = m2 * length * c2, i2 + m2 * c2**2
    mixed, hanging = own + coupling * np.cos(q2), m2 * GRAVITY_M_S2 * c2 * np.sin(q1 + q2)
    lower = mixed * a1 + own * a2 + coupling * np.sin(q2) * v1**2 + hanging
    upper = (i1 + m1 * c1**2 + m2 * length**2 + own + 2 * coupling * np.cos(q2)) * a1 + mixed * a2 + hanging
    upper += (m1 * c1 + m2 * length) * GRAVITY_M_S2 * np.sin(q1) - coupling * np.sin(q2) * (2 * v1 * v2 + v2**2)
    assert found.torques_n_m == pytest.approx(np.stack([upper, lower], 1)[..., None] * X, abs=1e-9)


def as_mujoco(mujoco, motion, masses):
    """The model, and its body for each joint."""
    spec = mujoco.MjSpec()
    spec.option.gravity, bodies = [0, 0, -GRAVITY_M_S2], {-1: spec.worldbody}
    for joint, parent in enumerate(motion.skeleton.parents):
        slides, (moments, axes) = joint in motion.translations_m, np.linalg.eigh(masses.inertias_kg_m2[joint])
        body = bodies[joint] = bodies[parent].add_body(
            name=str(joint), pos=motion.skeleton.offsets_m[joint] * (not slides)
        )
        body.mass, body.ipos, body.explicitinertial = masses.masses_kg[joint], masses.centres_m[joint], True
        body.inertia, body.iquat = moments, from_matrix(axes * np.linalg.det(axes))
        for axis in np.eye(3)[: 3 * slides]:
            body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis)
        body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL)
    model = spec.compile()
    return model, [model.body(str(joint)).id for joint in range(len(masses.masses_kg))]


@pytest.mark.parametrize("seed", range(6))
def test_any_tree_has_the_torques_and_forces_that_mujoco_finds(seed):
    mujoco = pytest.importorskip("mujoco")
    motion, masses, speeds, changes, push = random_tree(seed, joints=5 + 4 * seed)
    model, bodies = as_mujoco(mujoco, motion, masses)
    found, turns, data = (
        inverse_dynamics(motion, masses, speeds, changes, [push]),
        pose(motion).rotations,
        mujoco.MjData(model),
    )

    def listed(frame, slides, turns):
        order = np.argsort(bodies)
        return np.concatenate(
            [[*slides[j][frame][: 3 * (j in motion.translations_m)], *turns[j][frame]] for j in order]
        )

    joints, parents = range(len(bodies)), motion.skeleton.parents
    forces = [rotate(inverse(turns[parents[joint]]), found.forces_n[:, joint]) for joint in joints]
    torques = [rotate(inverse(turns[joint]), found.torques_n_m[:, joint]) for joint in joints]
    for frame in range(motion.frames):
        data.qpos = listed(frame, [motion.translation_m(joint) for joint in joints], motion.rotations.swapaxes(0, 1))
        data.qvel, data.qacc = (
            listed(frame, one.slides.swapaxes(0, 1), one.angular.swapaxes(0, 1)) for one in (speeds, changes)
        )
        mujoco.mj_inverse(model, data)
        pushed = np.zeros(model.nv)
        mujoco.mj_applyFT(
            model, data, push.force_n[frame], push.torque_n_m[frame], push.at_m[frame], bodies[push.joint], pushed
        )
        assert listed(frame, forces, torques) == pytest.approx(data.qfrc_inverse - pushed, abs=1e-6, rel=0)


@pytest.mark.parametrize("seed", range(6))
def test_forward_dynamics_undoes_inverse_dynamics(seed):
    motion, masses, speeds, changes, push = random_tree(seed, joints=5 + 4 * seed)
    found = forward_dynamics(motion, masses, speeds, inverse_dynamics(motion, masses, speeds, changes, [push]), [push])
    assert found.angular == pytest.approx(changes.angular, abs=1e-8)
    assert found.slides == pytest.approx(changes.slides, abs=1e-8)


def test_joints_that_carry_nothing_still_give_accelerations_that_need_the_same_efforts():
    motion, masses, speeds, changes, _ = random_tree(1, joints=14)
    heavy = np.arange(14) % 3 != 1
    masses = replace(
        masses, masses_kg=masses.masses_kg * heavy, inertias_kg_m2=masses.inertias_kg_m2 * heavy[:, None, None]
    )
    efforts = inverse_dynamics(motion, masses, speeds, changes)
    again = inverse_dynamics(motion, masses, speeds, forward_dynamics(motion, masses, speeds, efforts))
    assert again.torques_n_m == pytest.approx(efforts.torques_n_m, abs=1e-6)


def test_frames_give_the_torques_that_their_exact_rates_give():
    motion, masses, speeds, changes, _ = random_tree(2, frames=1)
    times_s = np.arange(-4, 5)[:, None, None] * 1e-4
    turned, slid = (v * times_s + a * times_s**2 / 2 for v, a in zip(vars(speeds).values(), vars(changes).values()))
    paths = {joint: path + slid[:, joint] for joint, path in motion.translations_m.items()}
    segments = Segments.of(
        pose(Motion(motion.skeleton, multiply(motion.rotations, from_rotvec(turned)), paths, 1e-4)), masses
    )
    needs = segment_needs(segments, masses, 1e-4, 1e5, np.zeros((9, 3)))
    found = inwards(motion.skeleton.parents, segments.places_m, needs)
    exact = inverse_dynamics(motion, masses, speeds, changes)
    assert found.torques_n_m[4] == pytest.approx(exact.torques_n_m[0], abs=0.01)


@pytest.mark.parametrize("fps", [24, 30, 60, 120, 250])
def test_the_filter_keeps_a_fall_and_a_step_and_drops_noise(fps):
    times_s = np.arange(3 * fps) / fps
    for count in (3, 4, 9, len(times_s)):
        assert acceleration(100 + 3 * times_s[:count] - 4.9 * times_s[:count] ** 2, 1 / fps, 6) == pytest.approx(-9.8)
    step = np.sin(4 * np.pi * times_s)
    assert acceleration(step, 1 / fps, 6)[fps // 4 : -fps // 4] / (4 * np.pi) ** 2 == pytest.approx(
        -step[fps // 4 : -fps // 4], abs=0.04
    )
    noise = acceleration(np.random.default_rng(0).normal(0, 0.0005, (3 * fps, 200)), 1 / fps, 6).std(1)
    assert noise.max() < 0.08 * GRAVITY_M_S2
    assert noise[[0, -1]].max() < 1.5 * np.median(noise)
