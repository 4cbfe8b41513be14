from dataclasses import fields, replace

import numpy as np
import pytest

from gaitrig.core.anim.kinematics import pose
from gaitrig.core.figure.anatomy import usual_design
from gaitrig.core.figure.design import Asymmetry, Design, Proportions
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.figure.mesh.segments import segments
from gaitrig.core.figure.mesh.skin import skin
from gaitrig.core.figure.mesh.surface import joined
from gaitrig.core.maths.rotations import cross, dot, from_axis_angle, inverse, multiply, norm, rotate, unit

FIGURE = Figure.of(Design())
BOUND = pose(FIGURE.motion(FIGURE.bind_pose))
X, Y, _ = np.eye(3)


def mannequin(figure):
    parts = {link: one.surface for link, one in segments(figure).items()}
    owners = np.repeat(list(parts), [len(one.points) for one in parts.values()])
    return joined(list(parts.values())), {link: 1.0 * (owners == link) for link in parts}


both = pytest.mark.parametrize("make", [skin, mannequin])


def odd_figure(seed):
    rng = np.random.default_rng(seed)
    shape = Proportions(**{one.name: 2 ** rng.uniform(-1, 1) for one in fields(Proportions)})
    return Figure.of(Design(height_m=rng.uniform(0.3, 4), proportions=shape, bind_abduction_rad=rng.uniform(0, 1.5)))


def posed(surface, weights, **degrees):
    """With linear skinning, as in a game."""
    angles = Angles.pose({name: np.radians(value) for name, value in degrees.items()})
    new = pose(FIGURE.motion(angles))
    points = np.zeros_like(surface.points)
    for link, shares in weights.items():
        at, own = FIGURE.index[link], shares > 0
        turn = multiply(new.rotations[at], inverse(BOUND.rotations[at]))
        moved = rotate(turn, surface.points[own] - BOUND.positions_m[at]) + new.positions_m[at]
        points[own] += shares[own, None] * moved
    return points


def areas(points, faces):
    a, b, c, d = points[faces.T]
    return cross(c - a, d - b) / 2


def volume(points, faces):
    return dot(points[faces].mean(1), areas(points, faces)).sum() / 3


@both
def test_it_is_closed_and_faces_outwards(make):
    surface, _ = make(FIGURE)
    edges = list(map(tuple, surface.edges.tolist()))
    assert len(set(edges)) == len(edges)
    assert set(edges) == {(end, start) for start, end in edges}
    assert volume(surface.points, surface.faces) > 0


def test_the_skin_is_one_smooth_piece_of_a_persons_bulk():
    surface, _ = skin(FIGURE)
    assert len(surface.points) <= 15_000
    start, end = surface.edges.T
    reached = np.arange(len(surface.points)) == 0
    while not reached[end[reached[start]]].all():
        reached[end[reached[start]]] = True
    assert reached.all()
    assert len(surface.points) - len(start) // 2 + len(surface.faces) == 2  # no tunnel
    assert 0.06 < volume(surface.points, surface.faces) < 0.08

    facing, around = unit(areas(surface.points, surface.faces)), np.zeros_like(surface.points)
    np.add.at(around, surface.faces, facing[:, None])
    assert dot(facing, unit(unit(around)[surface.faces].sum(1))).min() > 0  # no face is folded over


def test_weights_are_whole_and_few_and_keep_to_their_side():
    surface, weights = skin(FIGURE)
    table = np.array(list(weights.values()))
    assert table.min() == 0 and np.allclose(table.sum(0), 1) and (table > 0).sum(0).max() <= 4
    for link, shares in weights.items():
        side = {"L": 1, "R": -1}.get(link.partition(".")[2], 0)
        assert (side * surface.points[shares > 0, 0]).min() >= 0, link


@both
@pytest.mark.parametrize("seed", range(4))
def test_any_figure_stands_on_the_floor_at_its_height(make, seed):
    figure = odd_figure(seed)
    surface, weights = make(figure)
    # Very long arms may hang through the floor.
    body = sum(weights[f"{link}.{side}"] for link in ("humerus", "ulna", "radius", "hand") for side in "LR") == 0
    points, height_m = surface.points[body], figure.design.height_m
    assert points[:, 2].max() == pytest.approx(height_m, rel=1e-3)
    assert points[:, 2].min() == pytest.approx(0, abs=2e-4 * height_m)
    flat = points[(points[:, 2] < 0.03 * figure.feet[0].half_width_m) & (points[:, 0] > 0)]
    slack_m = 0.6 * figure.feet[0].half_width_m
    assert flat[:, 1].max() == pytest.approx(figure.feet[0].heel_m[1], abs=slack_m)
    assert flat[:, 1].min() == pytest.approx(figure.feet[0].tip_m[1], abs=slack_m)


@pytest.mark.parametrize("seed", range(3))
def test_each_limb_segment_spans_its_link(seed):
    figure = odd_figure(seed)
    parts, bound = segments(figure), pose(figure.motion(figure.bind_pose))
    for name in (f"{link}.{side}" for link in ("femur", "tibia", "humerus", "ulna", "radius", "hand") for side in "LR"):
        at = figure.index[name]
        span = rotate(bound.rotations[at], figure.links[at].tail_m - figure.links[at].head_m)
        along = dot(parts[name].surface.points - bound.positions_m[at], span) / dot(span, span)
        assert -0.3 < along.min() < 0.02 and 0.92 < along.max() < 1.08, name


@both
def test_the_foot_rolls_over_its_pivots_without_sinking(make):
    surface, weights = make(FIGURE)
    foot, ball_m = FIGURE.feet[0], FIGURE.links[FIGURE.index["toes.L"]].head_m
    own = weights["foot.L"] + weights["toes.L"] > 0.5

    def lowest_m(pivot_m, axis, degrees, toes=0):
        points = posed(surface, weights, left_toe_extension=toes)[own]
        return (rotate(from_axis_angle(axis, np.radians(degrees)), points - pivot_m) + pivot_m)[:, 2].min()

    rolls = [lowest_m(foot.heel_m, X, -degrees) for degrees in (10, 20, 35)]
    rolls += [lowest_m(ball_m, X, degrees, toes=degrees) for degrees in (15, 40, 65)]
    rolls += [lowest_m(ball_m, X, 0, toes=degrees) for degrees in (15, 40)]
    rolls += [lowest_m(foot.tip_m, X, degrees) for degrees in (20, 45, 70)]
    rolls += [lowest_m(foot.ball_m + side * foot.half_width_m * X, Y, side * 20) for side in (1, -1)]
    assert min(rolls) > -0.002 and max(rolls) < 0.005


@pytest.mark.parametrize(
    "degrees",
    [
        {"left_knee_flexion": 120},
        {"left_hip_flexion": 90, "right_hip_flexion": -25},
        {"left_shoulder_abduction": 140, "right_shoulder_flexion": 90, "right_elbow_flexion": 120},
        {"spine_flexion": 50, "spine_rotation": 30, "neck_rotation": 50},
    ],
)
def test_the_bent_skin_neither_tears_nor_collapses(degrees):
    surface, weights = skin(FIGURE)
    points, (start, end) = posed(surface, weights, **degrees), surface.edges.T
    assert norm(points[start] - points[end]).max() < 0.075
    assert volume(points, surface.faces) > 0.95 * volume(surface.points, surface.faces)


@both
def test_a_moved_pivot_leaves_the_flesh_in_place(make):
    knee = replace(usual_design("left_knee", "anatomical"), shift_m=(0.01, 0.02, -0.03))
    assert np.allclose(make(Figure.of(Design(joints={"left_knee": knee})))[0].points, make(FIGURE)[0].points)


@both
def test_each_sole_lies_at_its_own_leg_s_length(make):
    figure = Figure.of(Design(asymmetry=Asymmetry(thighs=0.15, shins=0.1, feet=0.1)))
    surface, weights = make(figure)
    for side, foot in zip("LR", figure.feet):
        own = surface.points[weights[f"foot.{side}"] + weights[f"toes.{side}"] > 0.5]
        assert own[:, 2].min() == pytest.approx(foot.heel_m[2], abs=0.002)
        assert own[:, 1].min() == pytest.approx(foot.tip_m[1], abs=0.02)
