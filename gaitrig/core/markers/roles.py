"""Which marker is which, from its label, and whether the trial is a mirror image of its labels.

Only landmarks on the skin have a rule, so joint centres, virtual markers and segment axes match nothing.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.parts import SIDES
from ..errors import BodyError
from ..maths.rotations import UP, Array, cross, dot, unit
from ..maths.signals import smooth
from .landmarks import Roles
from .trial import Trial, is_seen

_OUT = "(LAT|LATERAL|OUT|OUTER|EXT)"
_IN = "(MED|MEDIAL|IN|INNER|INT)"
_FORE, _REAR = "(F|FRONT|ANT|ANTERIOR)", "(B|BACK|REAR|POST|POSTERIOR)"
_WORD = f"({_OUT}|{_IN}|FRONT|BACK|REAR|ANT|ANTERIOR|POST|POSTERIOR|SIDE|TOP|BOTTOM|UP|UPPER|HIGH|LOW|LOWER|MID|"
_MALLEOLUS, _ANKLE, _KNEE, _ELBOW = "MAL(L|LEOLUS|LEOLI)?", "ANK(LE)?", "KNEE?", "ELB(OW)?"
_FEMUR_END, _HUMERUS_END = "(FEM|FEMORAL)?(EPI|EPICONDYLE|CON|COND|CONDYLE)", "(HUM|HUMERAL)(EPI|EPICONDYLE)"
_BESIDE_THE_SPINE = "BA[CK]|OFF(SET)?|SCAP(ULA)?|SIA|BACK"
_SIDES = {"LEFT": "left", "RIGHT": "right", "LT": "left", "RT": "right", "L": "left", "R": "right"}
_LONGEST = 64
PELVIS_ROLES = (*(f"{side}_{role}" for role in ("asis", "psis", "crest") for side in SIDES), "sacrum")
Given = Mapping[str, Sequence[str]]
_BELOW_THE_THIGH = ("knee", "knee_medial", "shin", "ankle", "ankle_medial", "foot", "mt1", "mt5")
_LISTED = 120
_PAIRED = ("asis", "psis", "crest", "trochanter", "knee", "ankle", "heel", "toe")
_FACING_S = 0.5  # long enough to leave the feet's swing out of the way that they point
_SURE_M = 0.03  # feet may tread one line, so less than this says nothing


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
    ("toe", "TOES?(TIP|END)|FOOTTIP"),
    ("toe", "SMH"),  # CGM2 has both this and a TOE, which then sits on the midfoot
    ("toe", "TOES?"),
    ("toe", f"{_metatarsal(2, 'SECOND')}|SM|D2MT?|MT23|MT3|FM3|TOEMID"),
    ("mt1", f"{_metatarsal(1, 'FIRST')}|FMH?|D1MT?|{_either('TOE|FOREFOOT|MET|META', _IN)}"),
    ("mt1", "HLX|HALLUX|BIGTOE|PM6?"),
    ("mt5", f"{_metatarsal(5, 'FIFTH')}|VMH?|D5MT?|{_either('TOE|FOREFOOT|MET|META', _OUT)}"),
    ("mt5", "(SMALL|LITTLE)TOE"),
    ("foot", f"{_anywhere('FOOT|MIDFOOT|FOREFOOT')}|{_either('HEEL?|CAL|CALC', f'({_OUT}|{_IN})')}"),
    ("foot", "[FSV]MB|MT[125]B(ASE)?|P[15]MT?|FMT|NAV|NAVICULAR|TN|PT|STL?|LCA|FT\\d"),
    ("ankle", f"{_ANKLE}|{_either(f'{_ANKLE}|{_MALLEOLUS}', _OUT)}|L?{_MALLEOLUS}|L{_ANKLE}|LMA?|LML|FAL"),
    ("ankle_medial", f"{_either(f'{_ANKLE}|{_MALLEOLUS}', f'({_IN}|M)')}|MED|MMA?|MML|TAM|ANM"),
    ("knee", f"{_KNEE}|{_either(f'{_KNEE}|{_FEMUR_END}', _OUT)}|L{_KNEE}|LKN|LF[CE]|FLE|LE|LEPI?|LCON"),
    ("knee", f"KNEE{_OUT}{_FEMUR_END}|FEM(UR|ORAL)?{_OUT}{_FEMUR_END}"),
    ("knee_medial", f"KNEE{_IN}{_FEMUR_END}|FEM(UR|ORAL)?{_IN}{_FEMUR_END}"),
    ("knee_medial", f"{_either(f'{_KNEE}|{_FEMUR_END}', f'({_IN}|M)')}|KNM|MKN|MF[CE]|FME|ME|MEP"),
    ("shin", f"{_anywhere('SHIN|SHANK|SHN|SHK|TIB|TIBIA|CALF|LOWERLEG')}|(TB|SK|SHA)\\d?|SH?\\d|TIA[PD]"),
    ("shin", "WAND2|TTC?|TTUB|TUB|TIBTUB|HF|FAX|FIB|FIBULA|FIBHEAD"),
    ("thigh", f"{_anywhere('THIGH|THI|FEM|FEMUR|UPPERLEG')}|TH\\d?|T[1-4]|TH[AL][PD]|WAND1"),
    ("trochanter", "GTR?|GTRO|FTC|TRO|(GREATER|GREAT|G)?TROC(H|HANTER)?"),
    ("asis", "ASIS?|IAS|SIAS|EIAS"),
    ("asis", f"FWT|{_either('WAIST|PELVIS|HIP', _FORE)}"),
    ("psis", "PSIS?|IPS|SIPS|EIPS"),
    ("psis", f"BWT|{_either('WAIST|PELVIS|HIP', _REAR)}"),
    ("crest", "(ILIAC)?CREST|ILIAC|IC[RT]?|ILCR?|MWT|WAIST(SIDE)?"),
    ("shoulder", "SHO(ULDER)?(TOP)?|ACR?|ACRO(M|MION|MIUM)?|SA[EJA]|CAJ"),
    ("upper_arm", f"{_anywhere('UPPERARM|UARM|UPARM|UPA|ARM|BICEPS?|TRICEPS?|HUMERUS')}|UA\\d?|HUM|WAND3"),
    ("elbow", f"{_ELBOW}|{_either(f'{_ELBOW}|{_HUMERUS_END}', _OUT)}|L{_ELBOW}|LEL|HLE|LHE|EL"),
    ("elbow_medial", f"{_either(f'{_ELBOW}|{_HUMERUS_END}', f'({_IN}|M)')}|MEL|HME|MHE|EM"),
    ("wrist", f"{_anywhere('WRIST|WRI')}|[LM]WRIST|WR[ABRU]?|[IO]WR|[RU]SP?|UHE|(FA|WRIST)?(RAD|RADIUS|ULN|ULNA)"),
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
    ("clavicle", "CLAV(ICLE)?|IJ|SJN|SNJ|(JUGULAR|STERNAL|SUPRASTERNAL)NOTCH|JUG|MANUBRIUM"),
    ("sternum", "STRN|STERN(UM)?|PX|SXS|XIPH?|XYPH?|XIPHOID|CHEST"),
    ("head", f"{_anywhere('HEAD')}|FOREHEAD|SGL|GLABELLA|VERTEX"),
)

SIDED_ROLES = tuple(dict.fromkeys(role for role, _ in _SIDED))
MIDLINE_ROLES = tuple(dict.fromkeys(role for role, _ in _MIDLINE))


class Meaning(NamedTuple):
    role: str
    rank: int  # the lower, the better for the role


@lru_cache(maxsize=4096)
def meaning(label: str) -> Meaning | None:
    if len(label) > _LONGEST or re.search(r"\.\d{3,}$", label):  # a repeat: which marker it is, is not known
        return None
    label = re.sub(r"(?i:_study)$|^p(?=[A-Z])", "", label)  # as OpenCap and Xsens mark their landmarks
    words = [word.upper() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]", label)]
    if found := _match(_MIDLINE, "".join(words)):
        return found
    for side, stem in _readings(words):
        if found := _match(_SIDED, stem):
            return Meaning(f"{side}_{found.role}", found.rank)
        if re.fullmatch(_BESIDE_THE_SPINE, stem):
            return Meaning("back", len(_MIDLINE))
    return None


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
    # "HEEL" is no left "HEE", and Plug-in Gait's femur axis "LFEL" no left "LFE".
    if not _match(_SIDED, whole) and not re.match("R|L(?!AT)", whole):
        yield from ((side, whole[: -len(mark)]) for mark, side in _SIDES.items() if whole.endswith(mark))


ROLES = (*(f"{side}_{role}" for side in SIDES for role in SIDED_ROLES), *MIDLINE_ROLES)


def find_roles(trial: Trial, given: Given | None = None) -> dict[str, tuple[str, ...]]:
    """The labels in each role, best first. A role in `given` is used as it stands; with no labels, it is left empty."""
    roles = known_roles(trial, given)
    missing = [role for side in SIDES for role in (f"{side}_heel", f"{side}_toe") if role not in roles]
    example = (*missing, "sacrum")[0]
    if not any(role in roles for role in PELVIS_ROLES):
        missing.append("the pelvis (left_asis, right_asis, left_psis, right_psis or sacrum)")
    if missing:
        unseen = [label for label, frames in _frames_seen(trial).items() if not frames and meaning(label)]
        raise BodyError(
            f"no marker was found for {', '.join(missing)}. The labels are {_listed(trial.labels)}"
            + (f"; never seen: {_listed(unseen)}" if unseen else ""),
            f"Name the markers by role, such as {example}=LABEL",
        )
    return roles


def known_roles(trial: Trial, given: Given | None = None) -> dict[str, tuple[str, ...]]:
    """As `find_roles`, but no role is needed."""
    seen = _frames_seen(trial)
    named = {_role(role): _labels(role, labels, seen, trial.subject) for role, labels in (given or {}).items()}
    taken = {label for labels in named.values() for label in labels}
    ranks: dict[str, dict[str, int]] = {}
    for label in trial.labels:
        if seen[label] and label not in taken and (found := meaning(label)):
            ranks.setdefault(found.role, {})[label] = found.rank
    roles = {role: _best_first(rank, seen) for role, rank in ranks.items()} | named
    _drop_misplaced(trial, roles, named)
    for side in SIDES:
        heads = (*roles.get(f"{side}_mt1", ()), *roles.get(f"{side}_mt5", ()))
        if f"{side}_toe" not in named:
            toes = roles.get(f"{side}_toe", ())
            if not toes or 2 * seen[toes[0]] < max((seen[label] for label in heads), default=0):
                toes = (*_best_first(dict.fromkeys(heads, 0), seen)[:1], *toes)
            roles[f"{side}_toe"] = toes
    return {role: roles[role] for role in ROLES if roles.get(role)}


def as_labels(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _drop_misplaced(trial: Trial, roles: dict[str, tuple[str, ...]], named: Given) -> None:
    """Short labels are ambiguous: `RLE` is the lateral epicondyle of the knee in one lab, of the elbow in another."""
    pelvis = next((roles[role][0] for role in PELVIS_ROLES if roles.get(role)), None)
    for side in SIDES:
        if pelvis and (heels := roles.get(f"{side}_heel")):
            leg = _distance(trial, heels[0], pelvis)
            for role in {f"{side}_{role}" for role in _BELOW_THE_THIGH} & roles.keys() - named.keys():
                roles[role] = tuple(label for label in roles[role] if not _distance(trial, heels[0], label) > 0.8 * leg)


def _distance(trial: Trial, one: str, other: str) -> float:
    """NaN if the two are never seen together."""
    distances = np.linalg.norm(np.diff(trial.of([one, other]), axis=1), axis=2)
    distances = distances[np.isfinite(distances)]
    return float(np.median(distances)) if len(distances) else np.nan


def _frames_seen(trial: Trial) -> dict[str, int]:
    return dict(zip(trial.labels, np.isfinite(trial.positions_m[..., 0]).sum(axis=0).tolist()))


def _best_first(ranks: dict[str, int], seen: dict[str, int]) -> tuple[str, ...]:
    """A marker that is mostly hidden yields to one that is less well placed."""
    most = max((seen[label] for label in ranks), default=0)
    return tuple(sorted(ranks, key=lambda label: (2 * seen[label] < most, ranks[label])))


def _role(name: str) -> str:
    if (role := name.strip().lower().replace("-", "_").replace(" ", "_")) in ROLES:
        return role
    choice = f"left_ or right_ and one of {', '.join(SIDED_ROLES)}; or one of {', '.join(MIDLINE_ROLES)}"
    raise BodyError(f"there is no marker role {name!r}{_hint(role, ROLES)}", f"Use {choice}")


def _labels(role: str, names: Sequence[str], seen: dict[str, int], subject: str) -> tuple[str, ...]:
    labels = []
    for name in as_labels(names):
        bare = name.strip().casefold().removeprefix(subject.casefold())
        label = name if name in seen else next((label for label in seen if label.casefold() == bare), None)
        if label is None:
            cause = f"there is no marker {name!r} for {role}{_hint(name, seen)}"
            raise BodyError(cause, f"Choose from {_listed(list(seen))}")
        if not seen[label]:
            raise BodyError(f"the marker {label!r}, named for {role}, is never seen", "Name another")
        labels.append(label)
    return tuple(dict.fromkeys(labels))


def _hint(name: str, choices: Iterable[str]) -> str:
    return "".join(f" (the nearest is {near!r})" for near in get_close_matches(name, list(choices), 1))


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(labels[:_LISTED]) + (f" and {len(labels) - _LISTED} more" if len(labels) > _LISTED else "")


def right_handed(trial: Trial, roles: Roles) -> tuple[Trial, tuple[str, ...]]:
    """The trial with its left markers on its left, and a note if they were not. Heels and toes are enough to tell."""

    def between(first: str, second: str) -> Array:
        if not (roles.get(first) and roles.get(second)):
            return np.full((trial.frames, 3), np.nan)
        return np.diff(trial.of([roles[first][0], roles[second][0]]), axis=1)[:, 0]

    ahead_m = np.nansum([between(f"{side}_heel", f"{side}_toe") for side in SIDES], 0)
    left = unit(cross(UP, smooth(ahead_m, _FACING_S / trial.frame_time_s)))
    pairs_m = (between(f"right_{role}", f"left_{role}") for role in _PAIRED)
    if sum(dot(pair, left)[seen].mean() for pair in pairs_m if (seen := is_seen(pair)).any()) > -_SURE_M:
        return trial, ()
    mirrored = replace(trial, positions_m=trial.positions_m * (1, -1, 1))
    return mirrored, ("The trial was a mirror image of its labels, and is mirrored back.",)
