"""The force and torque on a take's root that its feet cannot explain, by MuJoCo's inverse dynamics.

It shares only the masses and the soles' heel, ball and tip with the product. Contacts are the generated take's own.
Nothing is filtered.
"""

import numpy as np

from gaitrig.core.body.body import track
from gaitrig.core.maths.rotations import from_matrix

FRICTION, GRAVITY_M_S2, LEVER_M = 1.0, 9.81, 0.5
HALF_WIDTH_M, PAD_M, TOUCH_M = 0.045, 0.02, 0.04


def _model(mujoco, skeleton, masses):
    spec = mujoco.MjSpec()
    spec.option.gravity, bodies = [0, 0, -GRAVITY_M_S2], {-1: spec.worldbody}
    for joint, parent in enumerate(skeleton.parents):
        moments, axes = np.linalg.eigh(masses.inertias_kg_m2[joint] + 1e-9 * np.eye(3))
        body = bodies[joint] = bodies[parent].add_body(name=str(joint), pos=skeleton.offsets_m[joint])
        body.mass, body.ipos, body.explicitinertial = masses.masses_kg[joint] + 1e-7, masses.centres_m[joint], True
        body.inertia, body.iquat = moments, from_matrix(axes * np.linalg.det(axes))
        body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL if parent >= 0 else mujoco.mjtJoint.mjJNT_FREE)
    return spec.compile()


def least_left(edges, wrench):
    """Lawson and Hanson's least squares with no negative unknown."""
    used, pushes = np.zeros(edges.shape[1], bool), np.zeros(edges.shape[1])
    for _ in range(60):
        gains = np.where(used, 0, (wrench - edges @ pushes) @ edges)
        if gains.max(initial=0) < 1e-9:
            break
        used[gains.argmax()] = True
        while True:
            best = np.zeros_like(pushes)
            best[used] = np.linalg.lstsq(edges[:, used], wrench, rcond=None)[0]
            if (best[used] > 0).all():
                break
            out = used & (best <= 0)
            pushes += (best - pushes) * (pushes[out] / (pushes[out] - best[out] + 1e-18)).min()
            used &= pushes > 1e-12
        pushes = best
    return wrench - edges @ pushes


def _corners_m(body, sole_m):
    """Of one foot on one frame: round those of its heel, ball and tip that are down."""
    ahead = (sole_m[2] - sole_m[0]) * [1, 1, 0]
    ahead *= body.size / np.linalg.norm(ahead)
    down = sole_m[sole_m[:, 2] < sole_m[:, 2].min() + TOUCH_M * body.size]
    left = np.cross([0, 0, 1], ahead) * HALF_WIDTH_M
    return [point + a * left + b * PAD_M * ahead for point in down for a in (1, -1) for b in (1, -1)]


def unexplained(mujoco, motion, body, masses, planted):
    """The mean force in body weights, and the mean torque about the centre of mass in body weights times metres."""
    model, step_s = _model(mujoco, motion.skeleton, masses), motion.frame_time_s
    data, weight_n = mujoco.MjData(model), masses.total_kg * GRAVITY_M_S2
    soles_m = track(motion, body).soles_m
    order = np.argsort([model.body(str(joint)).id for joint in range(len(motion.skeleton.names))])
    poses = np.concatenate([motion.translation_m(0), motion.rotations[:, order].reshape(motion.frames, -1)], 1)
    speeds = np.zeros((motion.frames - 1, model.nv))
    for frame, own in enumerate(speeds):
        mujoco.mj_differentiatePos(model, own, step_s, poses[frame], poses[frame + 1])
    around = np.arange(16) * np.pi / 8
    ways = np.stack([FRICTION * np.cos(around), FRICTION * np.sin(around), np.ones(16)], 1)
    left = []
    for frame in range(1, motion.frames - 1):
        data.qpos, data.qvel = poses[frame], speeds[frame - 1 : frame + 1].mean(0)
        data.qacc = (speeds[frame] - speeds[frame - 1]) / step_s
        mujoco.mj_inverse(model, data)
        centre_m, force = data.subtree_com[1], data.qfrc_inverse[:3]
        torque = data.xmat[1].reshape(3, 3) @ data.qfrc_inverse[3:6] + np.cross(data.xpos[1] - centre_m, force)
        points_m = [one for sole_m in soles_m[frame, planted[frame]] for one in _corners_m(body, sole_m)]
        arms = np.repeat(np.reshape(points_m, (-1, 3)) - centre_m, len(ways), 0) / LEVER_M
        forces = np.tile(ways, (len(points_m), 1))
        edges = np.concatenate([forces, np.cross(arms, forces)], 1).T
        left.append(least_left(edges, np.concatenate([force, torque / LEVER_M]) / weight_n))
    left = np.array(left)
    return np.linalg.norm(left[:, :3], axis=1).mean(), LEVER_M * np.linalg.norm(left[:, 3:], axis=1).mean()
