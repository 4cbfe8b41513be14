"""What a joint's name says about it."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from .parts import FINGERS

# "hip", "leg", "shoulder" and "arm" mean different joints in different families; the skeleton's shape decides.
_WORDS = {
    "pelvis": "pelvis hips 腰 下半身",
    "hip": "hip",
    "thigh": "thigh upleg upperleg legupper femur 足",
    "leg": "leg",
    "shin": "shin knee calf tibia lowleg lowerleg loleg leglower ひざ 膝",
    "foot": "foot ankle 足首",
    "toe": "toe toes toebase ball つま先 爪先 足先",
    "heel": "heel かかと",
    "spine": "spine chest abdomen ab torso waist thorax lowerback upperback 上半身",
    "neck": "neck lowerneck upperneck 首",
    "head": "head 頭",
    "collar": "collar clavicle clav collarbone",
    "shoulder": "shoulder shldr 肩",
    "upperarm": "upperarm uparm armupper humerus 腕",
    "arm": "arm",
    "forearm": "forearm elbow radius lowarm lowerarm loarm armlower ひじ 肘",
    "hand": "hand wrist 手首",
    "thumb": "thumb 親指",
    "index": "index 人指 人差指 人差し指",
    "middle": "middle mid 中指",
    "ring": "ring 薬指",
    "little": "little pinky pinkie 小指",
    "other": "tail wing hair skirt cape cloak coat breast bust pectoral eye jaw ear tongue weapon prop ponytail "
    "髪 スカート 目 胸 尻尾 羽",
}
_PARTS = {word: part for part, words in _WORDS.items() for word in words.split()}
# Of several parts in one name the earliest here counts: LeftHandIndex1, LeftFootToe, MidToe, HeadTail.
_RANK = ("other", "heel", "toe", *FINGERS, "head", "neck", "collar", "hand", "foot")
_AS_FORELEG = {"thigh": "upperarm", "leg": "arm", "shin": "forearm", "foot": "hand"}
_KINDS = {
    "helper": "twist roll helper pole target pad share adj sec dummy socket corrective metacarpal carpal "
    "inhand palm metatarsal metatarsals mch vis tweak shadow 捩 キャンセル ダミー",
    "control": "ik fk ctrl control ctl",
    "tip": "end nub tip top site 先",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_SIDES = {"l": 1, "left": 1, "左": 1, "r": -1, "right": -1, "右": -1}
_JAPANESE = sorted((word for word in (*_PARTS, *_KIND_OF, *_SIDES) if not word.isascii()), key=len, reverse=True)
_TOKEN = re.compile("|".join([*_JAPANESE, r"[A-Z]+(?![a-z])", r"[A-Z]?[a-z]+", r"\d+"]))


@dataclass(frozen=True)
class Label:
    part: str = ""  # a key of _WORDS, or nothing known
    side: int = 0  # 1 left, -1 right
    kind: str = ""  # "helper", "control", "tip", or nothing for a plain bone
    layer: str = ""  # "ORG" or "DEF" in a generated Rigify rig


@lru_cache(maxsize=4096)
def label(name: str) -> Label:
    name = re.split("[:|]", unicodedata.normalize("NFKC", name))[-1]
    words = [word for token in _TOKEN.findall(name) for word in _unglued(token.lower())]
    side = next((_SIDES[word] for word in words if word in _SIDES), 0)
    words = [word for word in words if word not in _SIDES]
    joined = [first + second for first, second in pairwise(words)]
    kinds = {_KIND_OF.get(word) for word in words + joined}
    part = _part(words, joined)
    if name.startswith("__") or (not name.isascii() and part and words[-1] in ("p", "c")):
        kinds.add("helper")  # MakeHuman's spacers; MMD's shoulder parent and shoulder cancel
    elif not name.isascii() and "d" in words:
        kinds.add("control")  # MMD's D bones copy the leg
    elif "つま先" in words:
        kinds.add("tip")
    kind = next((kind for kind in _KINDS if kind in kinds), "")
    return Label(part, side, kind, name[:3] if name[:4] in ("ORG-", "DEF-") else "")


def sideless(name: str) -> tuple[str, ...]:
    """What a joint's name shares with its partner's."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", name))
    return tuple(word for token in tokens for word in _unglued(token.lower()) if word not in _SIDES)


def _unglued(word: str) -> tuple[str, ...]:
    """Split the side from "lfemur" or "leftfoot"."""
    if word not in _PARTS and word not in _KIND_OF:
        for side in ("left", "right", "l", "r"):
            if word.startswith(side) and word[len(side) :] in _PARTS:
                return side, word[len(side) :]
    return (word,)


def _part(words: list[str], joined: list[str]) -> str:
    parts = [_PARTS[word] for word in joined + words if word in _PARTS]
    part = next((part for part in _RANK if part in parts), parts[0] if parts else "")
    if part in ("", "hand") and "finger" in words[:-1]:
        number = words[words.index("finger") + 1]  # 3ds Max: Finger0, Finger01 are the thumb
        if number[0] in "01234":
            return FINGERS[int(number[0])]
    return _AS_FORELEG.get(part, part) if "front" in words else part
