from dataclasses import replace

import numpy as np
import pytest
from marker_files import walker

from gaitrig.core.errors import GaitRigError
from gaitrig.core.markers.labels import ROLES, meaning
from gaitrig.core.markers.roles import find_roles
from gaitrig.core.markers.subjects import subjects
from gaitrig.core.markers.trial import Trial

# `@` stands for the side's letter.
SETS = {
    "Plug-in Gait": "heel=@HEE toe=@TOE ankle=@ANK shin=@TIB knee=@KNE thigh=@THI asis=@ASI psis=@PSI shoulder=@SHO "
    "upper_arm=@UPA elbow=@ELB forearm=@FRM wrist=@WRA,@WRB hand=@FIN head=@FHD,@BHD c7=C7 back=T10,RBAK "
    "clavicle=CLAV sternum=STRN sacrum=SACR",
    "CGM2": "heel=@HEE toe=@SMH,@TOE mt1=@FMH mt5=@VMH ankle_medial=@MED knee_medial=@KNM shin=@TIAP,@TIAD "
    "thigh=@THAP,@THAD asis=@ASI back=T2",
    "Helen Hayes": "heel=@.Heel toe=@.Toe ankle=@.Ankle ankle_medial=@.Ankle.Medial shin=@.Shank knee=@.Knee "
    "knee_medial=@.Knee.Medial thigh=@.Thigh asis=@.ASIS sacrum=V.Sacral back=R.Offset head=Top.Head,Rear.Head",
    "Cleveland": "heel=@.Heel toe=@.Toe shin=@.Shank.Upper,@S1 thigh=@.Thigh.Front,@T2 knee=@.Knee.Lateral asis=@.ASIS",
    "IOR": "heel=@CA toe=@SM mt1=@FM mt5=@VM ankle=@LM ankle_medial=@MM shin=@HF,@TT knee=@LE knee_medial=@ME "
    "trochanter=@GT asis=@ASIS psis=@PSIS back=L5,MAI clavicle=IJ sternum=PX",
    "CAST": "heel=@_FCC toe=@_FM2 mt1=@_FM1 mt5=@_FM5 ankle=@_FAL ankle_medial=@_TAM shin=@_SK1,@_TTC knee=@_FLE "
    "knee_medial=@_FME thigh=@_TH1 trochanter=@_FTC asis=@_IAS psis=@_IPS shoulder=@_SAE elbow=@_HLE "
    "elbow_medial=@_HME wrist=@_RSP,@_USP hand=@_HM2 c7=CV7 clavicle=SJN sternum=SXS",
    "Qualisys Sports": "heel=@HeelBack toe=@ToeTip,@Forefoot2 mt5=@Forefoot5 ankle=@AnkleOut shin=@ShinFrontHigh "
    "knee=@KneeOut thigh=@ThighFrontLow asis=Waist@Front crest=Waist@ sacrum=WaistBack shoulder=@ShoulderTop "
    "upper_arm=@Arm elbow=@ElbowOut elbow_medial=@ElbowIn wrist=@WristIn hand=@Hand2 head=Head@ back=SpineThoracic12",
    "OptiTrack Baseline": "heel=@Heel toe=@ToeTip mt1=@ToeIn mt5=@ToeOut shin=@Shin asis=Waist@Front psis=Waist@Back "
    "upper_arm=@UArmHigh hand=@HandOut c7=BackTop back=BackLeft sternum=Chest",
    "OpenSim": "heel=@CAL toe=@.Toe.Tip mt1=@.Toe.Med mt5=@MT5 foot=@.Midfoot.Sup ankle=@LMAL ankle_medial=@MMAL "
    "shin=@TB1,@.SH2 knee=@LFC knee_medial=@MFC psis=@PSI shoulder=@ACR elbow=@LEL wrist=@FAulna forearm=@FAsuperior",
    "Codamotion": "heel=@.Heel toe=@.Toe shin=@.Ant.Tib. thigh=@.Post.Fem. psis=@.PSIS",
    "CMU": "heel=@HEE toe=@TOE mt5=@MT5 shin=@SHN asis=@FWT psis=@BWT back=RBAC",
    "ISB": "heel=CAL_@ toe=MT2_@ ankle=LM_@ ankle_medial=MM_@ knee=LFE_@ knee_medial=MFE_@ asis=ASIS_@ shoulder=AC_@ "
    "elbow=EL_@ elbow_medial=EM_@ wrist=RS_@,US_@",
    "BTS Davis": "heel=@_heel toe=@_met mt5=@_met ankle=@_mall ankle_medial=@_mall_m shin=@_bar_2,@_knee_2 "
    "knee=@_knee_1 thigh=@_bar_1 trochanter=@_thigh asis=@_asis shoulder=@_should sacrum=sacrum c7=c7",
    "Motek HBM": "heel=@HEE toe=@TOE mt5=@MT5 ankle=@LM shin=@ATI knee=@LEK thigh=F@THI trochanter=@GTRO asis=@ASIS "
    "upper_arm=@DELT elbow=@LEE elbow_medial=@MEE wrist=@MW,@LW sacrum=SACR sternum=XYPH head=THEAD",
    "Motek HBM2": "heel=@HEE toe=@MT2 ankle=@LM ankle_medial=@MM shin=@LSHA knee=@LEK knee_medial=@MEK thigh=@LTHI "
    "asis=@ASIS psis=@PSIS clavicle=JN",
    "Pose2Sim": "heel=@Heel toe=@BigToe mt1=@BigToe mt5=@SmallToe ankle_centre=@Ankle knee_centre=@Knee "
    "hip_centre=@Hip shoulder_centre=@Shoulder elbow_centre=@Elbow wrist_centre=@Wrist head=Nose",
    "MediaPipe": "heel=@_heel toe=@_foot_index ankle_centre=@_ankle knee_centre=@_knee hip_centre=@_hip",
    "Centres": "heel=@HEE toe=@TOE ankle_centre=@AJC knee_centre=KneeCenter_@ hip_centre=@HJC",
    "OpenCap": "heel=@_calc_study toe=@_toe_study mt5=@_5meta_study knee_medial=@_mknee_study asis=@.ASIS_study",
}
WALKER = Trial(tuple(walker()[0]), walker()[1], 0.01)


def relabelled(**new):
    return replace(WALKER, labels=tuple(new.get(label, label) for label in WALKER.labels))


def with_markers(**paths):
    positions_m = np.hstack([WALKER.positions_m, *paths.values()])
    return replace(WALKER, labels=(*WALKER.labels, *paths), positions_m=positions_m)


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize("name", SETS)
def test_marker_sets(name, case):
    expected = {}
    for role, labels in (entry.split("=") for entry in SETS[name].split()):
        for side, letter in (("left_", "L"), ("right_", "R")) if "@" in labels else (("", ""),):
            expected[side + role] = tuple(case(labels.replace("@", letter)).split(","))
    labels = sorted({label for labels in expected.values() for label in labels})
    roles = find_roles(Trial(tuple(labels), np.ones((2, len(labels), 3)), 0.01))
    assert {role: set(labels) for role, labels in roles.items()} == {r: set(v) for r, v in expected.items()}
    assert roles["left_toe"] == expected["left_toe"]
    assert set(roles) <= set(ROLES)


@pytest.mark.parametrize("label", ["Left Heel", "heel_l", "HEELL", "HeelLeft", "lt-heel", "leftheel", "pLeftHeelFoot"])
def test_ways_to_write_a_side(label):
    assert meaning(label).role == "left_heel"


def test_second_heel_markers_and_the_middle_of_the_psis_are_known():
    roles = [meaning(label).role for label in ("LPCAL", "R.Heel.Sup", "midPSIS")]
    assert roles == ["left_heel", "right_heel", "sacrum"]


def test_what_is_not_on_the_skin_has_no_role():
    bones = [side + bone for side in "LR" for bone in ("FE", "TI", "FO", "TO", "CL", "HU", "RA", "HN")]
    axes = [bone + axis for bone in (*bones, "PEL", "HED", "TRX") for axis in "OALP"]
    others = ["LHJC", "RKJC", "R.Knee_JC", "LAnkleCenter", "V_R.TT", "V_L.Toe", "RLFCv", "vLASI", "Mid_ASIS", "L.Hip"]
    assert [label for label in (*axes, *others, "HEEL", "*12", "LHEE.001", "") if meaning(label)] == []


def roles_of(labels):
    labels = [label.replace("@", letter) for label in labels.split() for letter in "LR"]
    return find_roles(Trial(tuple(labels), np.ones((2, len(labels), 3)), 0.01))


@pytest.mark.parametrize("end", ["_study", ""])
def test_keypoints_yield_to_the_anatomical_markers_beside_them(end):
    anatomical = " ".join(f"@_{name}{end}" for name in ("ASIS", "PSIS", "knee", "ankle", "calc", "toe", "shoulder"))
    both = roles_of(f"@Shoulder @Elbow @Hip @Knee @Ankle @BigToe @SmallToe @Heel @HJC{end} {anatomical}")
    assert both == roles_of(anatomical) | {"left_elbow_centre": ("LElbow",), "right_elbow_centre": ("RElbow",)}


def test_a_centre_stands_in_only_where_the_skin_has_no_marker():
    skin = "@.ASIS @.PSIS @.Ankle @.Heel @.Toe"
    assert roles_of(f"{skin} @.Knee @.Hip @KJC @AJC") == roles_of(f"{skin} @.Knee")
    assert roles_of(f"{skin} @KJC")["left_knee_centre"] == ("LKJC",)


@pytest.mark.parametrize("form", ["{who}:{label}", "{who}_{label}", "{label}_{number}"])
def test_people_with_only_joint_centres_are_told_apart(form):
    own = [side + part for side in "LR" for part in ("Hip", "Knee", "Ankle", "Heel", "BigToe")]
    labels = [form.format(who=who, number=at, label=one) for at, who in enumerate(("Ann", "Bo"), 1) for one in own]
    assert [list(group.values()) for group in subjects(labels, [1] * 20)[0].values() if group] == [own, own]


def test_a_metatarsal_stands_in_for_a_missing_or_hidden_toe():
    assert find_roles(relabelled(LTOE="LMT5"))["left_toe"] == ("LMT5",)
    trial = with_markers(LMT5=WALKER.of(["LTOE"]), LMT1=WALKER.of(["LTOE"]), LToeTip=np.full((30, 1, 3), np.nan))
    assert find_roles(trial)["left_toe"] == ("LTOE",)
    trial.positions_m[5:, trial.labels.index("LTOE")] = np.nan
    assert find_roles(trial)["left_toe"] == ("LMT1", "LTOE")


def test_an_epicondyle_at_the_elbow_is_no_knee():
    roles = find_roles(with_markers(LLE=WALKER.of(["LASI"]) + 0.1, RLE=WALKER.of(["RKNE"])))
    assert (roles["left_knee"], roles["right_knee"]) == (("LKNE",), ("RKNE", "RLE"))


def test_given_roles_win():
    roles = find_roles(relabelled(LHEE="M1"), {"Left heel": ["m1"], "left_toe": "LANK", "right_knee": []})
    assert (roles["left_heel"], roles["left_toe"], roles["right_heel"]) == (("M1",), ("LANK",), ("RHEE",))
    assert not {"left_ankle", "right_knee"} & roles.keys()


@pytest.mark.parametrize(
    ("trial", "given", "message"),
    [
        (WALKER, {"left_hell": ["LHEE"]}, "no marker role 'left_hell' .the nearest is 'left_heel'"),
        (WALKER, {"left_heel": ["LHEX"]}, "no marker 'LHEX' for left_heel .*Choose from LASI, LPSI"),
        (with_markers(A=np.full((30, 1, 3), np.nan)), {"sacrum": ["A"]}, "'A', named for sacrum, is never seen"),
        (relabelled(RHEE="M1"), None, "found for right_heel. The labels are LASI.*M1.*right_heel=LABEL"),
        (relabelled(LASI="A", RASI="B", LPSI="C", RPSI="D"), None, "found for the pelvis"),
    ],
)
def test_messages(trial, given, message):
    with pytest.raises(GaitRigError, match=message):
        find_roles(trial, given)
