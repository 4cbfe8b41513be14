import re
from xml.etree import ElementTree

import numpy as np
import pytest

from gaitrig.core.errors import GaitRigError
from gaitrig.core.figure.design import Design
from gaitrig.core.figure.figure import Angles, Figure
from gaitrig.core.figure.joint_curves import joint_curves
from gaitrig.core.gait.contacts import Contact
from gaitrig.core.report.joint_plot import page

FIGURE = Figure.of(Design())
CONTACTS = (
    Contact("left_foot", 0, 0.2),
    Contact("right_foot", 0.3, 9),
    Contact("left_foot", 0.5, 1, mode="suppressed"),
)


def take(**degrees):
    still = np.zeros((len(next(iter(degrees.values()))), 3))
    return Angles({name: np.radians(curve) for name, curve in degrees.items()}, still, still, 0.1)


KNEE = take(left_knee_flexion=[-1.04, -3, -5, 0, 140, 141, 20])


def test_curves_hold_the_stance_the_correction_and_the_frames_outside():
    curves = joint_curves(FIGURE, "left_knee", KNEE, CONTACTS, take(left_knee_flexion=[2] * 7))
    assert {side: mask.tolist() for side, mask in curves.stance.items()} == {"left": [True] * 3 + [False] * 4}
    assert np.degrees(curves.correction_rad[-2:, 0]) == pytest.approx([139, 18])
    assert curves.outside == (("left_knee_flexion", 1, 2, np.radians(-5)), ("left_knee_flexion", 5, 5, np.radians(141)))
    with pytest.raises(GaitRigError, match="no joint 'tail'"):
        joint_curves(FIGURE, "tail", KNEE, ())


def test_a_joint_in_the_middle_has_both_stances_and_whole_turns_are_not_outside():
    curves = joint_curves(FIGURE, "pelvis", take(pelvis_rotation=[0, 900], pelvis_obliquity=[0, 365]), CONTACTS)
    assert (list(curves.stance), curves.outside, curves.correction_rad) == (["left", "right"], (), None)


def test_the_page_keeps_text_as_text_and_counts_from_the_first_frame():
    html = page([joint_curves(FIGURE, "left_knee", KNEE, CONTACTS, KNEE, np.zeros(7))], '<script>"\udcff', 100)
    assert "<script" not in html and "&lt;script&gt;" in html.encode().decode()
    assert "<td>101 to 102</td><td>-5.0°</td>" in html
    words = " ".join(ElementTree.fromstring(re.search("<svg.*</svg>", html)[0]).itertext())
    assert all(one in words for one in ("left stance", "range -1 to 140", "Decomposition error", "Correction", "106"))


@pytest.mark.parametrize("frames", [1, 60_000])
def test_any_length_gives_a_small_page(frames):
    rng = np.random.default_rng(0)
    angles = take(left_knee_flexion=rng.uniform(-5, 60, frames))
    contacts = [Contact("left_foot", start, start + 0.5) for start in range(frames // 10)]
    curves = joint_curves(FIGURE, "left_knee", angles, contacts, angles, rng.random(frames))
    assert len(page([curves], "long")) < 60_000
