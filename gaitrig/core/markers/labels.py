"""What a marker's label says of its place. Virtual markers and segment axes match nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..body.parts import SIDES

_OUT = "(LAT|LATERAL|OUT|OUTER|EXT)"
_IN = "(MED|MEDIAL|IN|INNER|INT)"
_FORE, _REAR = "(F|FRONT|ANT|ANTERIOR)", "(B|BACK|REAR|POST|POSTERIOR)"
_WORD = f"({_OUT}|{_IN}|FRONT|BACK|REAR|ANT|ANTERIOR|POST|POSTERIOR|SIDE|TOP|BOTTOM|UP|UPPER|HIGH|LOW|LOWER|MID|"
_MALLEOLUS, _ANKLE, _KNEE, _ELBOW = "MAL(L|LEOLUS|LEOLI)?", "ANK(LE)?", "KNEE?", "ELB(OW)?"
_FEMUR_END, _HUMERUS_END = "(FEM|FEMORAL)?(EPI|EPICONDYLE|CON|COND|CONDYLE)", "(HUM|HUMERAL)(EPI|EPICONDYLE)"
_BESIDE_THE_SPINE = "BA[CK]|OFF(SET)?|SCAP(ULA)?|SIA|BACK"
_SIDES = {"LEFT": "left", "RIGHT": "right", "LT": "left", "RT": "right", "L": "left", "R": "right"}
_LONGEST = 64
_WORD += "SUP|SUPERIOR|INF|INFERIOR|PROX|PROXIMAL|DIST|DISTAL|WAND|CLUSTER)"


def _anywhere(segment: str) -> str:
    return f"{_WORD}{{0,2}}({segment}){_WORD}{{0,2}}(\\d\\d?|[A-D])?"


def _either(part: str, face: str) -> str:
    return f"({part}){face}|{face}({part})"


def _metatarsal(number: int, ordinal: str) -> str:
    head = "(MT|MTH|MTP|MET|META|METATARSAL|MH)(HEAD)?"
    return f"({head}|FM|FOREFOOT|TOE){number}(HEAD)?|({number}(ST|ND|TH)?|{ordinal}){head}"


# Role and pattern for a label in capitals, less its side and separators. The first match counts, and ranks.
_SIDED = (
    ("heel", f"HEEL?({_REAR}|FOOT)?|CAL(C|CANEUS)?|FCC|CA|HL"),
    ("heel", "(HEEL?|CAL|CALC|FCC?)(\\d|TOP|BOTTOM|UP|LOW|SUP|INF|PROX|DIST)|[PD]CAL?|CPG"),
    ("toe", "TOES?(TIP|END)|FOOT(TIP|INDEX)"),
    ("toe", "SMH"),  # CGM2 has both this and a TOE, which then sits on the midfoot
    ("toe", "TOES?"),
    ("toe", f"{_metatarsal(2, 'SECOND')}|SM|D2MT?|MT23|MT3|FM3|TOEMID"),
    ("mt1", f"{_metatarsal(1, 'FIRST')}|FMH?|D1MT?|{_either('TOE|FOREFOOT|MET|META', _IN)}"),
    ("mt1", "HLX|HALLUX|BIGTOE|PM6?"),
    ("mt5", f"{_metatarsal(5, 'FIFTH')}|VMH?|D5MT?|{_either('TOE|FOREFOOT|MET|META', _OUT)}"),
    ("mt5", "(SMALL|LITTLE)TOE|MET"),
    ("foot", f"{_anywhere('FOOT|MIDFOOT|FOREFOOT')}|{_either('HEEL?|CAL|CALC', f'({_OUT}|{_IN})')}"),
    ("foot", "[FSV]MB|MT[125]B(ASE)?|P[15]MT?|FMT|NAV|NAVICULAR|TN|PT|STL?|LCA|FT\\d"),
    ("ankle", f"{_ANKLE}|{_either(f'{_ANKLE}|{_MALLEOLUS}', _OUT)}|L?{_MALLEOLUS}|L{_ANKLE}|LMA?|LML|FAL"),
    ("ankle_medial", f"{_either(f'{_ANKLE}|{_MALLEOLUS}', f'({_IN}|M)')}|MED|MMA?|MML|TAM|ANM"),
    ("knee", f"{_KNEE}|{_either(f'{_KNEE}|{_FEMUR_END}', _OUT)}|L{_KNEE}|LKN|LF[CE]|FLE|LEK?|LEPI?|LCON|KNEE1"),
    ("knee", f"KNEE{_OUT}{_FEMUR_END}|FEM(UR|ORAL)?{_OUT}{_FEMUR_END}"),
    ("knee_medial", f"KNEE{_IN}{_FEMUR_END}|FEM(UR|ORAL)?{_IN}{_FEMUR_END}"),
    ("knee_medial", f"{_either(f'{_KNEE}|{_FEMUR_END}', f'({_IN}|M)')}|KNM|MKN|MF[CE]|FME|MEK?|MEP"),
    ("shin", f"{_anywhere('SHIN|SHANK|SHN|SHK|TIB|TIBIA|CALF|LOWERLEG')}|(TB|SK|SHA)\\d?|SH?\\d|TIA[PD]"),
    ("shin", "(WAND|BAR)2|KNEE2|L(SHA|SHANK|TIB)|ATI|TTC?|TTUB|TUB|TIBTUB|HF|FAX|FIB|FIBULA|FIBHEAD"),
    ("thigh", f"{_anywhere('THIGH|THI|FEM|FEMUR|UPPERLEG')}|TH\\d?|T[1-4]|TH[AL][PD]|(WAND|BAR)1|LTHI(GH)?"),
    ("trochanter", "GTR?|GTRO|FTC|TRO|(GREATER|GREAT|G)?TROC(H|HANTER)?"),
    ("asis", "ASIS?|IAS|SIAS|EIAS"),
    ("asis", f"FWT|{_either('WAIST|PELVIS|HIP', _FORE)}"),
    ("psis", "PSIS?|IPS|SIPS|EIPS"),
    ("psis", f"BWT|{_either('WAIST|PELVIS|HIP', _REAR)}"),
    ("crest", "(ILIAC)?CREST|ILIAC|IC[RT]?|ILCR?|MWT|WAIST(SIDE)?"),
    ("shoulder", "SHO(ULD|ULDER)?(TOP)?|ACR?|ACRO(M|MION|MIUM)?|SA[EJA]|CAJ"),
    ("upper_arm", f"{_anywhere('UPPERARM|UARM|UPARM|UPA|ARM|BICEPS?|TRICEPS?|HUMERUS')}|UA\\d?|HUM|WAND3|DELT"),
    ("elbow", f"{_ELBOW}|{_either(f'{_ELBOW}|{_HUMERUS_END}', _OUT)}|L{_ELBOW}|LE[LE]|HLE|LHE|EL"),
    ("elbow_medial", f"{_either(f'{_ELBOW}|{_HUMERUS_END}', f'({_IN}|M)')}|ME[LE]|HME|MHE|EM"),
    ("wrist", f"{_anywhere('WRIST|WRI')}|[LM]W(RIST)?|WR[ABRU]?|[IO]WR|[RU]SP?|UHE|(FA|WRIST)?(RAD|RADIUS|ULN|ULNA)"),
    ("forearm", f"{_anywhere('FOREARM|FARM|FRM|FRA|FA')}|WAND4"),
    ("hand", f"{_anywhere('HAND|FIN|FINGER')}|HM[1-5]|[IO]HAND|HND|MCP?[1-5]"),
    ("head", f"[FB]HD?|HD[FB]|[AP]H|TEMPLE|EAR|{_anywhere('HEAD')}|[FB]HEAD"),
)
_MIDLINE = (
    ("sacrum", "V?SAC(R|RAL|RUM)?|S[12]|MIDPSIS?|PSIS?MID"),
    ("sacrum", _either("WAIST|PELVIS", "(BACK|REAR)")),
    ("c7", "CV?7|CERVICAL7"),
    ("c7", "(BACK|SPINE)TOP|NECKBACK"),
    ("back", f"(T|TV|TH|THORACIC|SPINETHORACIC)(1[0-2]|[1-9])|LV?[1-5]|MAI|{_anywhere('BACK|SPINE')}"),
    ("clavicle", "CLAV(ICLE)?|IJ|JN|SJN|SNJ|(JUGULAR|STERNAL|SUPRASTERNAL)NOTCH|JUG|MANUBRIUM"),
    ("sternum", "STRN|STERN(UM)?|PX|SXS|XIPH?|XYPH?|XIPHOID|CHEST"),
    ("head", f"{_anywhere('HEAD')}|FOREHEAD|SGL|GLABELLA|VERTEX|[TF]HEAD|NOSE"),
)

CENTRES = ("hip", "knee", "ankle", "shoulder", "elbow", "wrist")
_CENTRE_RULES = tuple(
    (f"{joint}_centre", f"{joint[0].upper()}JC|{joint.upper()}(JC|(JOINT)?(CENTRE|CENTER)|JOINT)") for joint in CENTRES
)

SIDED_ROLES = tuple(dict.fromkeys(role for role, _ in (*_SIDED, *_CENTRE_RULES)))
MIDLINE_ROLES = tuple(dict.fromkeys(role for role, _ in _MIDLINE))


class Meaning(NamedTuple):
    role: str
    rank: int  # the lower, the better for the role


@lru_cache(maxsize=4096)
def meaning(label: str) -> Meaning | None:
    """Of a landmark on the skin."""
    words = _words(label)
    if found := _match(_MIDLINE, "".join(words)):
        return found
    for side, stem in _readings(words):
        if found := _match(_SIDED, stem):
            return Meaning(f"{side}_{found.role}", found.rank)
        if re.fullmatch(_BESIDE_THE_SPINE, stem):
            return Meaning("back", len(_MIDLINE))
    return None


@lru_cache(maxsize=4096)
def centre_role(label: str) -> str | None:
    """Of a label that says that it is a joint's centre. Nobody can put a marker on the hip, so that says so too."""
    rules = (("hip_centre", "HIP"), *_CENTRE_RULES)
    return next((f"{side}_{one.role}" for side, stem in _readings(_words(label)) if (one := _match(rules, stem))), None)


def _words(label: str) -> list[str]:
    if len(label) > _LONGEST or re.search(r"\.\d{3,}$", label):  # a repeat: which marker it is, is not known
        return []
    label = re.sub(r"(?i:_study)$|^p(?=[A-Z])", "", label)  # as OpenCap and Xsens mark their landmarks
    return [word.upper() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]", label)]


def _match(rules: tuple[tuple[str, str], ...], stem: str) -> Meaning | None:
    return next((Meaning(role, rank) for rank, (role, rule) in enumerate(rules) if re.fullmatch(rule, stem)), None)


def _readings(words: list[str]) -> Iterator[tuple[str, str]]:
    """Each way to take a side out of a label, the likeliest first."""
    apart = [at for at, word in enumerate(words) if word in _SIDES]
    for at in sorted(apart, key=lambda at: len(words[at]) == 1):  # "Ankle.L.Right" is on the right
        yield _SIDES[words[at]], "".join(words[:at] + words[at + 1 :])
    whole = "".join(words)
    yield from ((side, whole[len(mark) :]) for mark, side in reversed(_SIDES.items()) if whole.startswith(mark))
    if inside := re.fullmatch("WAIST([LR])(FRONT|BACK)", whole):
        yield _SIDES[inside[1]], f"WAIST{inside[2]}"
    if motek := re.fullmatch("F([LR])THI", whole):
        yield _SIDES[motek[1]], "THI"
    # "HEEL" is no left "HEE", and Plug-in Gait's femur axis "LFEL" no left "LFE".
    if not _match(_SIDED, whole) and not re.match("R|L(?!AT)", whole):
        yield from ((side, whole[: -len(mark)]) for mark, side in _SIDES.items() if whole.endswith(mark))


ROLES = (*(f"{side}_{role}" for side in SIDES for role in SIDED_ROLES), *MIDLINE_ROLES)


def stems(label: str) -> set[str]:
    """In capitals, less the side and the separators."""
    return {stem for _, stem in _readings(_words(label))}
