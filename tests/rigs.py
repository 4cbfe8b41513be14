"""Rest skeletons of the common rig families, each with its true map.

`build("mixamo", pose="A", proportions=CHILD)` gives a figure in metres that stands on z = 0 and faces -Y, with its
left towards +X, as in Blender.
"""

import re
from dataclasses import dataclass, replace

import numpy as np

from gaitrig.core.anim.motion import Motion, Skeleton
from gaitrig.core.body.parts import FINGERS, Arm, BodyMap, Leg
from gaitrig.core.maths.rotations import from_axis_angle, inverse, multiply, rotate


@dataclass(frozen=True)
class Proportions:
    """Factors on an adult of about 1.75 m."""

    legs: float = 1.0
    trunk: float = 1.0
    arms: float = 1.0
    width: float = 1.0
    feet: float = 1.0
    head: float = 1.0


ADULT = Proportions()
CHILD = Proportions(legs=0.55, trunk=0.7, arms=0.6, width=0.7, feet=0.65, head=0.9)
LANKY = Proportions(legs=1.2, trunk=0.85, arms=0.95, width=0.75, feet=0.85)
BRUTE = Proportions(legs=0.85, trunk=1.2, arms=1.3, width=1.5, feet=1.2)


def _fingers(hand, name, words, palm=None, numbers="123"):
    lines = []
    for finger, word in zip(FINGERS, words.split()):
        bones = [f"{palm.format(f=word)}@~{finger}0"] if palm and finger != "thumb" else []
        bones += [f"{name.format(f=word, n=n)}@{'~' * (at > 3)}{finger}{at}" for at, n in enumerate(numbers, 1)]
        lines.append(f"{hand} > {' '.join(bones)}")
    return "\n" + "\n".join(lines)


# A line is `parent > bone@place bone@place ...`, each bone on the one before; "-" is no parent, "+" a space, and "*"
# the side. A place is also the bone's part in the true map unless it starts with "~". "a/b" lies midway between two
# places, "spine.4" is 0.4 of the way from pelvis to neck, and a bone without a name is the end of the one before.
FAMILIES = {
    "mixamo": ("mixamorig:", "Left", "Right", """
        - > Hips@pelvis Spine@spine.2 Spine1@spine.45 Spine2@spine.7 Neck@neck Head@head HeadTop_End@~crown
        Spine2 > *Shoulder@collar *Arm@shoulder *ForeArm@elbow *Hand@wrist
        Hips > *UpLeg@hip *Leg@knee *Foot@ankle *ToeBase@ball *Toe_End@tip"""
        + _fingers("*Hand", "*Hand{f}{n}", "Thumb Index Middle Ring Pinky", numbers="1234")),
    "unreal4": ("", "l", "r", """
        - > root@~floor pelvis@pelvis spine_01@spine.2 spine_02@spine.5 spine_03@spine.7 neck_01@neck head@head @~crown
        spine_03 > clavicle_*@collar upperarm_*@shoulder lowerarm_*@elbow hand_*@wrist
        upperarm_* > upperarm_twist_01_*@~shoulder
        lowerarm_* > lowerarm_twist_01_*@~elbow/wrist
        pelvis > thigh_*@hip calf_*@knee foot_*@ankle ball_*@ball @tip
        thigh_* > thigh_twist_01_*@~hip/knee
        calf_* > calf_twist_01_*@~knee/ankle
        root > ik_foot_root@~floor ik_foot_*@~ankle
        root > ik_hand_root@~floor ik_hand_gun@~front ik_hand_*@~wrist"""
        + _fingers("hand_*", "{f}_0{n}_*", "thumb index middle ring pinky")),
    "unreal5": ("", "l", "r", """
        - > root@~floor pelvis@pelvis spine_01@spine.08 spine_02@spine.2 spine_03@spine.35 spine_04@spine.5
        spine_04 > spine_05@spine.8 neck_01@neck neck_02@neck/head head@head @~crown
        spine_05 > clavicle_*@collar upperarm_*@shoulder lowerarm_*@elbow hand_*@wrist
        spine_05 > clavicle_pec_*@~breast
        upperarm_* > upperarm_correctiveRoot_*@~shoulder upperarm_out_*@~shoulder/shoulder/elbow
        upperarm_* > upperarm_twist_01_*@~shoulder/elbow upperarm_bicep_*@~shoulder/elbow/elbow
        lowerarm_* > lowerarm_twist_01_*@~elbow/wrist
        hand_* > weapon_*@~middle0
        pelvis > thigh_*@hip calf_*@knee foot_*@ankle ball_*@ball @tip
        thigh_* > thigh_twist_01_*@~hip/knee thigh_twistCor_01_*@~hip/knee
        calf_* > calf_correctiveRoot_*@~knee calf_knee_*@~kneecap
        calf_* > calf_twist_01_*@~knee/ankle
        foot_* > ankle_bck_*@~ankle/heel
        root > ik_foot_root@~floor ik_foot_*@~ankle
        root > center_of_mass@~floor"""
        + _fingers("hand_*", "{f}_0{n}_*", "thumb index middle ring pinky", "{f}_metacarpal_*")),
    "rigify": ("", "L", "R", """
        - > spine@pelvis spine.001@spine.25 spine.002@spine.45 spine.003@spine.7 spine.004@neck spine.005@neck/head
        spine.005 > spine.006@head @~crown
        spine.003 > shoulder.*@collar upper_arm.*@shoulder forearm.*@elbow hand.*@wrist
        spine.003 > breast.*@~breast
        spine > pelvis.*@~pelvis @~buttock
        spine > thigh.*@hip shin.*@knee foot.*@ankle toe.*@ball @tip
        foot.* > heel.02.*@~heel"""
        + _fingers("hand.*", "{f}.0{n}.*", "thumb f_index f_middle f_ring f_pinky", "palm.{f}.*")),
    "rigify-deform": ("DEF-", "L", "R", """
        - > spine@pelvis spine.001@spine.25 spine.002@spine.45 spine.003@spine.7 spine.004@neck spine.005@neck/head
        spine.005 > spine.006@head @~crown
        spine.003 > shoulder.*@collar upper_arm.*@shoulder upper_arm.*.001@~shoulder/elbow forearm.*@elbow
        forearm.* > forearm.*.001@~elbow/wrist hand.*@wrist @~middle1
        spine > thigh.*@hip thigh.*.001@~hip/knee shin.*@knee shin.*.001@~knee/ankle foot.*@ankle toe.*@ball @tip"""),
    "rigify-generated": ("", "L", "R", """
        - > root@~floor torso@pelvis spine_fk@~spine.25 tweak_spine@~pelvis ORG-spine@~pelvis
        spine_fk > tweak_spine.001@~spine.25 ORG-spine.001@spine.25
        torso > spine_fk.002@~spine.45 tweak_spine.002@~spine.7 ORG-spine.002@spine.7
        spine_fk.002 > ORG-spine.003@neck ORG-spine.004@head @~crown
        spine_fk.002 > neck@~neck head@~head
        ORG-spine.002 > ORG-shoulder.*@collar ORG-upper_arm.*@shoulder ORG-forearm.*@elbow ORG-hand.*@wrist
        ORG-shoulder.* > DEF-upper_arm.*@~shoulder DEF-forearm.*@~elbow DEF-hand.*@~wrist
        ORG-spine > DEF-thigh.*@~hip DEF-thigh.*.001@~hip/knee DEF-shin.*@~knee DEF-foot.*@~ankle DEF-toe.*@~ball
        ORG-spine > MCH-thigh_parent.*@~hip thigh_fk.*@~hip shin_fk.*@~knee foot_fk.*@~ankle toe_fk.*@~ball
        ORG-spine > ORG-thigh.*@hip ORG-shin.*@knee ORG-foot.*@ankle ORG-toe.*@ball @tip
        root > foot_ik.*@~ankle foot_spin_ik.*@~ball foot_heel_ik.*@~ankle"""
        + _fingers("DEF-hand.*", "ORG-{f}.0{n}.*", "thumb f_index f_middle f_ring f_pinky")),
    "vroid": ("J_", "L", "R", """
        - > Root@~floor Bip_C_Hips@pelvis Bip_C_Spine@spine.1 Bip_C_Chest@spine.4 Bip_C_UpperChest@spine.7
        Bip_C_UpperChest > Bip_C_Neck@neck Bip_C_Head@head Adj_*_FaceEye@~eye
        Bip_C_Head > Sec_*_Hair1@~hair Sec_*_Hair2@~hair/hem Sec_*_Hair3@~hem
        Bip_C_UpperChest > Sec_*_Bust1@~breast
        Bip_C_UpperChest > Bip_*_Shoulder@collar Bip_*_UpperArm@shoulder Bip_*_LowerArm@elbow Bip_*_Hand@wrist
        Bip_C_Hips > Bip_*_UpperLeg@hip Bip_*_LowerLeg@knee Bip_*_Foot@ankle Bip_*_ToeBase@ball @tip
        Bip_*_UpperLeg > Sec_*_SkirtSide0@~buttock Sec_*_SkirtSide1@~buttock/hem Sec_*_SkirtSide2@~hem"""
        + _fingers("Bip_*_Hand", "Bip_*_{f}{n}", "Thumb Index Middle Ring Little")),
    "biped": ("Bip01+", "L", "R", """
        - > Root@~pelvis Pelvis@pelvis Spine@spine.2 Spine1@spine.45 Spine2@spine.7 Neck@neck Head@head HeadNub@~crown
        Root > Footsteps@~floor
        Neck > *+Clavicle@collar *+UpperArm@shoulder *+Forearm@elbow *+Hand@wrist
        *+UpperArm > *+ForeTwist@~elbow *+ForeTwist1@~elbow/wrist
        Spine > *+Thigh@hip *+Calf@knee *+Foot@ankle *+Toe0@ball *+Toe0Nub@tip"""
        + _fingers("*+Hand", "*+Finger{f}{n}", "0 1 2 3 4", numbers=("", "1", "2", "Nub"))),
    "genesis": ("", "l", "r", """
        - > hip@pelvis abdomenLower@spine.1 abdomenUpper@spine.3 chestLower@spine.5 chestUpper@spine.75 neckLower@neck
        neckLower > neckUpper@neck/head head@head *Eye@~eye
        chestLower > *Pectoral@~breast
        chestUpper > *Collar@collar *ShldrBend@shoulder *ShldrTwist@~shoulder/elbow *ForearmBend@elbow
        *ForearmBend > *ForearmTwist@~elbow/wrist *Hand@wrist
        hip > pelvis@~pelvis *ThighBend@hip *ThighTwist@~hip/knee *Shin@knee *Foot@ankle *Metatarsals@~ankle/ankle/ball
        *Metatarsals > *Toe@ball *BigToe@~ball/tip @tip
        *Toe > *SmallToe4@~ball/littletoe @~littletoe"""
        + _fingers("*Hand", "*{f}{n}", "Thumb Index Mid Ring Pinky", "*Carpal{f}")),
    "poser": ("", "l", "r", """
        - > hip@pelvis abdomen@spine.25 chest@spine.55 neck@neck head@head @~crown
        chest > *Collar@collar *Shldr@shoulder *ForeArm@elbow *Hand@wrist @~middle1
        hip > *Buttock@~buttock *Thigh@hip *Shin@knee *Foot@ankle @ball"""),
    "character-creator": ("CC_Base_", "L", "R", """
        - > BoneRoot@~floor Hip@pelvis Waist@spine.15 Spine01@spine.3 Spine02@spine.55 NeckTwist01@neck
        NeckTwist01 > NeckTwist02@neck/head Head@head FacialBone@~head *_Eye@~eye
        Spine02 > *_RibsTwist@~breast *_Breast@~breast
        Spine02 > *_Clavicle@collar *_Upperarm@shoulder *_Forearm@elbow *_Hand@wrist
        *_Upperarm > *_UpperarmTwist01@~shoulder *_UpperarmTwist02@~shoulder/elbow
        *_Forearm > *_ElbowShareBone@~elbow
        Hip > Pelvis@~pelvis *_Thigh@hip *_Calf@knee *_Foot@ankle *_ToeBase@ball *_BigToe1@~ball/tip @tip
        *_ToeBase > *_PinkyToe1@~ball/littletoe @~littletoe
        *_Foot > *_ToeBaseShareBone@~ball
        *_Thigh > *_ThighTwist01@~hip *_ThighTwist02@~hip/knee
        *_Calf > *_KneeShareBone@~knee
        *_Calf > *_CalfTwist01@~knee *_CalfTwist02@~knee/ankle"""
        + _fingers("*_Hand", "*_{f}{n}", "Thumb Index Mid Ring Pinky")),
    "mmd": ("", "左", "右", """
        - > 全ての親@~floor センター@~floor/pelvis グルーブ@~floor/pelvis 腰@pelvis 上半身@spine.2 上半身2@spine.5
        上半身2 > 首@neck 頭@head *目@~eye
        上半身2 > *肩P@~collar *肩@collar *肩C@~shoulder *腕@shoulder *腕捩@~shoulder/elbow *ひじ@elbow
        *ひじ > *手捩@~elbow/wrist *手首@wrist
        腰 > 下半身@~spine.2 腰キャンセル*@~hip *足@hip *ひざ@knee *足首@ankle *つま先@ball
        腰キャンセル* > *足D@~hip *ひざD@~knee *足首D@~ankle *足先EX@~ankle/ball/ball
        全ての親 > *足IK親@~heel *足ＩＫ@~ankle *つま先ＩＫ@~ball"""
        + _fingers("*手首", "*{f}{n}", "親指 人指 中指 薬指 小指", numbers="１２３")),
    "smpl": ("m_avg_", "L", "R", """
        - > root@~floor Pelvis@pelvis Spine1@spine.2 Spine2@spine.45 Spine3@spine.6 Neck@neck Head@head @~crown
        Spine3 > *_Collar@collar *_Shoulder@shoulder *_Elbow@elbow *_Wrist@wrist *_Hand@~middle1
        Pelvis > *_Hip@hip *_Knee@knee *_Ankle@ankle *_Foot@ball @tip"""),
    "dragonkin": ("", "L", "R", """
        - > Hips@pelvis Spine@spine.25 Chest@spine.65 Neck@neck Head@head @~crown
        Chest > Clavicle_*@collar UpperArm_*@shoulder Forearm_*@elbow Hand_*@wrist @~middle1
        Chest > Wing1_*@~blade Wing2_*@~blade/wingtip Wing3_*@~wingtip
        Hips > Tail1@~rump Tail2@~rump/tailtip Tail3@~tailtip
        Hips > Thigh_*@hip Shin_*@knee Foot_*@ankle Toe_*@ball @tip
        - > Sword@~front
        - > KneePole_*@~front/kneecap"""),
    "armless": ("", "Left", "Right", """
        - > Hips@pelvis Spine@spine.25 Chest@spine.65 Neck@neck Head@head @~crown
        Hips > *UpLeg@hip *Leg@knee *Foot@ankle *Toe@ball @tip"""),
    "legs": ("", "Left", "Right", """
        - > Hips@pelvis *UpLeg@hip *Leg@knee *Foot@ankle @ball"""),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Rig:
    skeleton: Skeleton
    body: BodyMap
    heads_m: np.ndarray  # (joints, 3), in the world

    @property
    def motion(self):
        return Motion.at_rest(self.skeleton)

    def bones(self):
        """(name, parent's name or None, head, tail) for each bone of a Blender armature, parents first."""
        skeleton, heads = self.skeleton, self.heads_m
        for joint, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents)):
            if not skeleton.is_end[joint]:
                tails = [heads[child] for child in skeleton.children[joint]] + [heads[joint] + (0, 0.05, 0)]
                tail = next(tail for tail in tails if np.linalg.norm(tail - heads[joint]) > 1e-3)
                yield name, skeleton.names[parent] if parent >= 0 else None, heads[joint], tail


def _places(pose, size):
    """Landmarks of the left side and the middle."""
    ankle = np.array([0.1 * size.width, 0.02, 0.085 * size.feet])
    knee = ankle + np.array([0, -0.03, 0.42]) * size.legs
    hip = knee + np.array([-0.005, 0.01, 0.43]) * size.legs
    pelvis = np.array([0, 0, hip[2] + 0.05 * size.trunk])
    neck = pelvis + np.array([0, 0.02, 0.5]) * size.trunk
    head = neck + np.array([0, -0.02, 0.1]) * size.head
    shoulder = neck + np.array([0.18 * size.width, 0, -0.06 * size.trunk])
    droop = {"T": 0.0, "A": np.radians(45)}[pose]
    out, back = np.array([np.cos(droop), 0, -np.sin(droop)]) * size.arms, np.array([0, size.arms, 0])
    wrist = shoulder + 0.54 * out
    places = {
        "floor": (0, 0, 0), "front": (0, -0.6, 1), "pelvis": pelvis, "neck": neck, "head": head,
        "crown": head + np.array([0, 0, 0.19]) * size.head, "eye": head + np.array([0.03, -0.08, 0.07]) * size.head,
        "collar": neck + np.array([0.03, -0.02, -0.05]) * size.trunk, "shoulder": shoulder,
        "elbow": shoulder + 0.285 * out + 0.015 * back, "wrist": wrist,
        "hip": hip, "knee": knee, "ankle": ankle, "heel": ankle + np.array([0, 0.06, -0.085]) * size.feet,
        "ball": ankle + np.array([0, -0.135, -0.065]) * size.feet,
        "tip": ankle + np.array([0, -0.205, -0.065]) * size.feet,
        "littletoe": ankle + np.array([0.035, -0.175, -0.065]) * size.feet,
        "buttock": hip + np.array([0.01, 0.03, 0.04]), "kneecap": knee + np.array([0, -0.05, 0]),
        "breast": neck + np.array([0.08, -0.1, -0.18]) * size.trunk, "hem": knee + np.array([0.15, 0.15, 0]),
        "hair": head + np.array([0.08, 0.06, 0.15]), "blade": neck + np.array([0.06, 0.1, -0.1]),
        "wingtip": neck + np.array([1.1, 0.5, 0.5]), "rump": pelvis + np.array([0, 0.1, -0.03]),
        "tailtip": pelvis + np.array([0, 0.9, -0.4]),
    }  # fmt: skip
    for at in range(5):
        places[f"thumb{at}"] = wrist + 0.025 * at * out - 0.022 * at * back
        for finger, across in zip(FINGERS[1:], (-0.026, -0.005, 0.015, 0.034)):
            along = (0.03, 0.095, 0.135, 0.16, 0.18)[at] * (1 - 3 * abs(across))
            places[f"{finger}{at}"] = wrist + along * out + across * back * (1 if at else 0.5)
    return {name: np.asarray(place, float) for name, place in places.items()}


def _locate(place, places):
    if place.startswith("spine."):
        return places["pelvis"] + float(place[5:]) * (places["neck"] - places["pelvis"])
    return np.mean([places[name] for name in place.split("/")], 0)


def build(family, pose="T", proportions=ADULT, from_blender=False):
    """A rig of one of FAMILIES in a "T" or "A" pose. `from_blender` adds the object's root and every leaf's tail."""
    prefix, *sides, text = FAMILIES[family]
    places, parts = _places(pose, proportions), {}
    joints = {"Armature": (None, np.zeros(3))} if from_blender else {}
    for line in text.strip().splitlines():
        for side, word in enumerate(sides):
            first, _, *bones = line.split()
            parent = ("Armature" if from_blender else None) if first == "-" else prefix + first.replace("*", word)
            for bone, place in (bone.split("@") for bone in bones):
                name = prefix + bone.replace("*", word) if bone else parent + "/end"
                if name not in joints:
                    joints[name] = parent, _locate(place.lstrip("~"), places) * (1 - 2 * side, 1, 1)
                    parts.setdefault((re.split(r"[./\d]", place)[0], side), []).append(len(joints) - 1)
                parent = name
    if from_blender:
        carriers = {parent for parent, _ in joints.values()}
        for name, (_, head) in list(joints.items()):
            if name not in carriers and not name.endswith("/end"):
                joints[name + "/end"] = name, head + np.array([0, 0, 0.03])  # as arbitrary as an FBX import's

    order = list(joints)
    parents = tuple(-1 if parent is None else order.index(parent) for parent, _ in joints.values())
    heads = np.array([head for _, head in joints.values()])
    offsets = heads - np.vstack([heads, np.zeros(3)])[list(parents)]
    names = tuple(name.replace("+", " ") for name in order)
    return Rig(Skeleton(names, parents, offsets, tuple(name.endswith("/end") for name in names)), _truth(parts), heads)


def _truth(parts):
    def every(part, side=0):
        return tuple(parts.get((part, side), ()))

    def one(part, side=0):
        return next(iter(every(part, side)), None)

    def arm(side):
        joints = [one(part, side) for part in ("shoulder", "elbow", "wrist", "collar")]
        return None if joints[0] is None else Arm(*joints, tuple(every(finger, side) for finger in FINGERS))

    legs = tuple(Leg(*(one(part, side) for part in ("hip", "knee", "ankle", "ball", "tip"))) for side in (0, 1))
    return BodyMap(one("pelvis"), legs, every("spine"), every("neck"), one("head"), (arm(0), arm(1)))


def renumbered(body, new):
    """The map with each joint `j` replaced by `new[j]`."""
    if isinstance(body, tuple):
        return tuple(renumbered(item, new) for item in body)
    if isinstance(body, BodyMap | Leg | Arm):
        return replace(body, **{field: renumbered(value, new) for field, value in vars(body).items()})
    return body if body is None or isinstance(body, str) else new[body]


def disguised(motion, seed, keep_names=False):
    """The motion with meaningless names, shuffled children, another unit and other axes; and each joint's old index."""
    random, skeleton = np.random.default_rng(seed), motion.skeleton
    old, waiting = [], [joint for joint, parent in enumerate(skeleton.parents) if parent < 0]
    while waiting:
        old.append(waiting.pop())
        waiting += random.permutation(skeleton.children[old[-1]]).tolist()
    axis = random.normal(size=3)
    turn, scale = from_axis_angle(axis / np.linalg.norm(axis), random.uniform(0, np.pi)), 10 ** random.uniform(-3, 3)
    changed = Skeleton(
        tuple(skeleton.names[joint] if keep_names else f"joint{at}" for at, joint in enumerate(old)),
        tuple(old.index(skeleton.parents[joint]) if skeleton.parents[joint] >= 0 else -1 for joint in old),
        rotate(turn, skeleton.offsets_m[old]) * scale,
        tuple(skeleton.is_end[joint] for joint in old),
    )
    rotations = multiply(multiply(turn, motion.rotations[:, old]), inverse(turn))
    translations = {old.index(joint): rotate(turn, path) * scale for joint, path in motion.translations_m.items()}
    return Motion(changed, rotations, translations, motion.frame_time_s), old
