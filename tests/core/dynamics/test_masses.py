import csv
from dataclasses import replace

import corpus
import numpy as np
import pytest
import rigs
import takes

from gaitrig.core.anim.kinematics import world_positions_m
from gaitrig.core.character import Character
from gaitrig.core.dynamics.masses import Physique, centre_of_mass_m, hips_to_shoulders_m, segment_masses, segments
from gaitrig.core.errors import GaitRigError
from gaitrig.core.maths.rotations import norm
from gaitrig.core.pipeline import analyse
from gaitrig.core.retarget.target import learn_target

TABLE = corpus.SHARED / "gait-lab" / "de-leva-1996.csv"


def standing(family="mixamo", pose="T", **parts):
    figure = learn_target(rigs.build(family, pose).motion, Character())[0]
    return figure.reference, replace(figure.body, parts=replace(figure.body.parts, **parts))


@pytest.mark.skipif(not TABLE.is_file(), reason="de Leva's table (../shared/gait-lab) is absent")
@pytest.mark.parametrize("sex", ["female", "male"])
def test_the_segments_are_de_levas(sex):
    with TABLE.open(encoding="utf-8") as file:
        rows = {row[1]: [float(value) for value in row[4:]] for row in csv.reader(file) if row[0] == sex}
    for name, segment in segments(sex).items():
        assert list(segment[1:]) == rows[f"{name} 2" if name in ("head", "upper trunk") else name]


@pytest.mark.parametrize(("sex", "from_neck", "from_shoulders"), [("female", 0.4964, 0.3782), ("male", 0.5138, 0.431)])
def test_the_trunks_parts_and_lengths_add_up_to_the_tables_whole_trunk(sex, from_neck, from_shoulders):
    parts = [segments(sex)[f"{name} trunk"] for name in ("upper", "middle", "lower")]
    tops_m = np.cumsum([0, *(part.length_m for part in parts)])
    centres_m = [top_m + part.centre_share * part.length_m for top_m, part in zip(tops_m, parts)]
    above_hips_m = tops_m[-1] - np.average(centres_m, weights=[part.mass_share for part in parts])
    whole_m = (1 - from_neck) * tops_m[-1]
    assert whole_m == pytest.approx((1 - from_shoulders) * hips_to_shoulders_m(sex), abs=0.0002)
    assert above_hips_m == pytest.approx(whole_m, abs=0.004)  # the table's male parts and whole differ by 3 mm


def test_a_thigh_has_the_tables_mass_centre_and_inertia():
    motion, body = standing()
    masses, leg = segment_masses(motion, body, Physique(mass_kg=80, sex="male")), body.parts.legs[0]
    thigh_m = motion.skeleton.offsets_m[leg.knee]
    assert masses.total_kg == pytest.approx(80)
    assert masses.masses_kg[leg.hip] == pytest.approx(80 * 0.1416, rel=1e-3)
    assert masses.centres_m[leg.hip] == pytest.approx(0.4095 * thigh_m)
    radii_m = np.sqrt(np.linalg.eigvalsh(masses.inertias_kg_m2[leg.hip]) / masses.masses_kg[leg.hip])
    assert radii_m == pytest.approx(norm(thigh_m) * np.array([0.149, 0.329, 0.329]))


@pytest.mark.parametrize("family", rigs.FAMILIES)
def test_every_family_has_a_persons_mass_and_centre(family):
    motion, body = standing(family, "A")
    masses = segment_masses(motion, body, Physique())
    hips_m = world_positions_m(motion)[0, [leg.hip for leg in body.parts.legs]].mean(0)
    across_m, ahead_m, up_m = centre_of_mass_m(motion, masses)[0] - hips_m
    assert 55 < masses.total_kg < 80
    assert abs(across_m) < 1e-3 and abs(ahead_m) < 0.02
    assert 0.05 < up_m < 0.13  # from hanging arms, where there are none, to arms held out
    assert (np.linalg.eigvalsh(masses.inertias_kg_m2[masses.masses_kg > 0]) > 0).all()


def test_parts_that_a_skeleton_lacks_still_weigh():
    whole = standing()
    legs_alone = standing(spine=(), neck=(), head=None, arms=(None, None))
    masses, bare = (segment_masses(*one, Physique(mass_kg=70)) for one in (whole, legs_alone))
    assert bare.masses_kg[legs_alone[1].parts.pelvis] == pytest.approx(70 * 0.595, abs=0.2)
    assert norm(centre_of_mass_m(whole[0], masses) - centre_of_mass_m(whole[0], bare)) < 0.04


def test_mass_grows_with_the_cube_of_size():
    small, large = (takes.stand(seconds=1, size=size).motion for size in (0.5, 1.0))
    light, heavy = (segment_masses(one, analyse(one).body, Physique()).total_kg for one in (small, large))
    assert heavy / light == pytest.approx(8)


@pytest.mark.parametrize("wrong", [{"mass_kg": 0.0}, {"mass_kg": np.nan}, {"mass_kg": np.inf}, {"sex": "x"}])
def test_an_impossible_physique_is_refused(wrong):
    with pytest.raises(GaitRigError):
        Physique(**wrong)
