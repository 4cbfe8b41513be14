import pytest

from gaitrig.core.body.names import Label, label


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mixamorig7:LeftUpLeg", Label("thigh", 1)),
        ("Left:RightForeArmRoll", Label("forearm", -1, "helper")),
        ("LEFT_LOWER_LEG", Label("shin", 1)),
        ("rightfoot", Label("foot", -1)),
        ("lfemur", Label("thigh", 1)),
        ("rradius", Label("forearm", -1)),
        ("ring_01_l", Label("ring", 1)),
        ("lowerback", Label("spine")),
        ("LeftInHandIndex", Label("index", 1, "helper")),
        ("lTorso_Clavicle", Label("collar", 1)),
        ("Bip01 R Finger02", Label("thumb", -1)),
        ("Bip01 L Toe0Nub", Label("toe", 1, "tip")),
        ("CC_Base_L_MidToe1", Label("toe", 1)),
        ("DEF-upper_arm.R.001", Label("upperarm", -1, layer="DEF")),
        ("front_thigh.L", Label("upperarm", 1)),
        ("ik_foot_l", Label("foot", 1, "control")),
        ("左足首", Label("foot", 1)),
        ("ひざ.R", Label("shin", -1)),
        ("右足ＩＫ", Label("thigh", -1, "control")),
        ("左足D", Label("thigh", 1, "control")),
        ("左腕捩", Label("upperarm", 1, "helper")),
        ("Armature", Label()),
        ("Dog_LeftArmor002", Label(side=1)),
        ("joint12", Label()),
        ("", Label()),
    ],
)
def test_a_name_gives_part_side_and_kind(name, expected):
    assert label(name) == expected
