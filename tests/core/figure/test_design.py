import json
from dataclasses import fields, replace

import numpy as np
import pytest
from corpus import ROOT

from gaitrig.core.errors import GaitRigError
from gaitrig.core.figure.anatomy import JOINT_SPECS, usual_design
from gaitrig.core.figure.design import MODELS, Asymmetry, Design, Proportions
from gaitrig.core.figure.figure import Figure

ANKLE = usual_design("left_ankle", "anatomical")
NAN = float("nan")


@pytest.mark.parametrize("seed", range(6))
def test_a_design_survives_json_and_its_figure_has_its_height(seed):
    rng = np.random.default_rng(seed)
    joints = {
        name: replace(usual_design(name, "robotic"), kind=site.kinds[-1], shift_m=(rng.normal(0, 0.01), 0.0, 0.0))
        for name, site in JOINT_SPECS.items()
        if rng.random() < 0.4
    }
    shape = Proportions(**{field.name: rng.uniform(0.5, 2) for field in fields(Proportions)})
    design = Design(
        height_m=rng.uniform(0.3, 10),
        proportions=shape,
        model=MODELS[seed % 3],
        valgus_rad=rng.uniform(-0.4, 0.4),
        joints=joints,
    )
    assert Design.from_dict(json.loads(json.dumps(design.as_dict()))) == design
    assert max(link.tail_m[2] for link in Figure.of(design).links) == pytest.approx(design.height_m)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        *(({"height_m": height}, "m tall") for height in (0, 175, NAN)),
        *(({"proportions": Proportions(arms=share)}, "proportion of the arms") for share in (0.1, NAN)),
        *(({"valgus_rad": valgus}, "knee valgus") for valgus in (-1, NAN)),
        ({"model": "rubber"}, "no 'rubber' joints"),
        ({"joints": {"tail": ANKLE}}, "no joint 'tail'"),
    ],
)
def test_a_bad_design_is_refused(values, words):
    with pytest.raises(GaitRigError, match=words):
        Figure.of(Design(**values))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"kind": "saddle"}, "no joint type"),
        ({"kind": "spine"}, "cannot be of type spine"),
        ({"axes": ANKLE.axes[:2]}, "lacks an axis"),
        ({"axes": ((1, 0), *ANKLE.axes[1:])}, "lacks an axis"),
        ({"axes": ((NAN, 0, 0), *ANKLE.axes[1:])}, "lacks an axis"),
        ({"axes": ((0, 0, 0), *ANKLE.axes[1:])}, "has no length"),
        ({"axes": ((1, 0, 0), (-1, 0.01, 0), (0, 0, 1))}, "lies along"),
        ({"ranges_rad": ((1, 0),) * 3}, "ends below its start"),
        *(({"shift_m": shift}, "pivot is not a place") for shift in ((0, NAN, 0), (0, 0))),
    ],
)
def test_a_bad_joint_is_refused_by_name(values, words):
    with pytest.raises(GaitRigError, match=f"joint left_ankle: .*{words}"):
        Figure.of(Design(joints={"left_ankle": replace(ANKLE, **values)}))


@pytest.mark.parametrize("kind", ["hinge", "knee"])
def test_an_axis_that_a_joint_does_not_use_may_be_anything(kind):
    own = replace(usual_design("left_knee", "anatomical"), kind=kind, axes=((1, 0, 0), (0, 0, 0), (1, 0, 0)))
    knee = Figure.of(Design(joints={"left_knee": own})).joints["left_knee"]
    assert knee.decompose(knee.transform(np.array([[1.0]]))[0])[0] == pytest.approx(1)


def test_a_damaged_or_newer_stored_design_is_refused():
    stored = Design(joints={"left_ankle": ANKLE}).as_dict()
    for key in stored:
        for junk in (None, "x", [1]):
            with pytest.raises(GaitRigError):
                Design.from_dict(stored | {key: junk})
    with pytest.raises(GaitRigError, match="Update GaitRig"):
        Design.from_dict(stored | {"version": 3})


def test_each_side_has_its_own_lengths_and_the_longer_leg_stands_on_the_floor():
    design = Design.from_dict(json.loads((ROOT / "tests/samples/figure_design_v2.json").read_text()))
    assert design == Design(height_m=1.8, asymmetry=Asymmetry(thighs=0.1, shins=0.04, feet=-0.05, arms=-0.2))
    figure = Figure.of(design)
    links = {link.name: link for link in figure.links}
    for name, share in {"femur": 0.1, "tibia": 0.04, "foot": -0.05, "humerus": -0.2}.items():
        left, right = (np.linalg.norm(links[name + end].tail_m - links[name + end].head_m) for end in (".L", ".R"))
        assert 2 * (left - right) / (left + right) == pytest.approx(share)
    assert links["femur.L"].head_m[2] == links["femur.R"].head_m[2]
    assert figure.feet[0].heel_m[2] == 0 and figure.feet[1].heel_m[2] == pytest.approx(0.058, abs=0.001)
    with pytest.raises(GaitRigError, match="asymmetry of the shins"):
        Design(asymmetry=Asymmetry(shins=0.5))
