"""Each person's markers, under unique labels, out of all that a file holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from .labels import centre_role, meaning
from .roles import PELVIS_ROLES

_ENOUGH = 4  # known markers that make a body


def subjects(labels: Sequence[str], seen: Sequence[int]) -> tuple[dict[str, dict[int, str]], list[str]]:
    """By each subject's prefix, the most complete first, its columns with their labels; and the other prefixes.

    `seen` counts each column's frames.
    """
    groups: dict[str, dict[int, str]] = {}
    joined = _joined_prefixes(labels)
    for column, label in enumerate(labels):
        prefix = label[: label.rfind(":") + 1] or next((p for p in joined if label.startswith(p)), "")
        groups.setdefault(prefix, {})[column] = label[len(prefix) :].strip()
    groups |= _numbered(groups.get("", {}), seen)
    known = {name: [column for column, label in group.items() if meaning(label)] for name, group in groups.items()}
    bodies = [name for name in groups if len(known[name]) >= _ENOUGH]
    if not bodies:  # nothing to choose by, so the user must be able to name any marker
        bodies = [name for name in groups if name]
        if len(bodies) != 1:
            return {"": dict(enumerate(labels))}, []
    bodies.sort(key=lambda name: (not _has_feet(groups[name], seen), -sum(seen[column] for column in known[name])))
    loose = {} if "" in bodies else groups.get("", {})
    others = {name: groups[name] for name in groups if name and name not in bodies}
    return {name: dict(sorted((groups[name] | loose).items())) for name in (*bodies, *others)}, list(others)


def name_of(prefix: str) -> str:
    return prefix.rstrip(":_-. ") or "unnamed"


def _numbered(group: dict[int, str], seen: Sequence[int]) -> dict[str, dict[int, str]]:
    """People whom only a number or their order tells apart: `LHEE_2`, or a second `LHEE`. Empty for one person."""
    parts: dict[str, dict[int, str]] = {}
    repeats = Counter[str]()
    for column, label in group.items():
        if numbered := re.fullmatch(r"(.+)[_\-. ](\d{1,3})", label):
            parts.setdefault(f"{numbered[2]}:", {})[column] = numbered[1]
        else:
            repeats[label] += 1
            parts.setdefault(f"#{repeats[label]}:" if repeats[label] > 1 else "", {})[column] = label
    people = {name: part for name, part in parts.items() if _has_feet(part, seen) and _has_pelvis(part)}
    if len(people) < 2:
        return {}
    taken = {column for name, part in people.items() if name for column in part}
    return people | {"": {column: label for column, label in group.items() if column not in taken}}


def _has_pelvis(group: dict[int, str]) -> bool:
    return any((found.role if (found := meaning(one)) else centre_role(one)) in PELVIS_ROLES for one in group.values())


def unique(labels: Sequence[str], seen: Sequence[int]) -> tuple[tuple[str, ...], list[str]]:
    """A blank label becomes `*7` and a repeat `Name.001`. The first that is ever seen keeps the name."""
    result = [label or f"*{column + 1}" for column, label in enumerate(labels)]
    taken, counts = set(result), dict.fromkeys(result, -1)
    for column in sorted(range(len(result)), key=lambda column: not seen[column]):
        name = result[column]
        counts[name] += 1
        if counts[name]:
            while f"{name}.{counts[name]:03}" in taken:
                counts[name] += 1
            result[column] = f"{name}.{counts[name]:03}"
    repeats = [name for name, count in counts.items() if count]
    note = f"Repeated labels are numbered, and the first of each is used: {', '.join(repeats[:20])}."
    return tuple(result), [note] if repeats else []


def _has_feet(group: dict[int, str], seen: Sequence[int]) -> bool:
    roles = {found.role for column, label in group.items() if seen[column] and (found := meaning(label))}
    return {"left_heel", "right_heel"} <= roles


def _joined_prefixes(labels: Sequence[str]) -> list[str]:
    """Such as `Anna_` in `Anna_LHEE`: what is left are known markers of both sides. The longest come first."""
    roles: dict[str, set[str]] = {}
    for label in labels:
        if ":" not in label and not meaning(label):
            for gap in re.finditer(r"[_\-. ]+", label[:64]):
                if found := meaning(label[gap.end() :]):
                    roles.setdefault(label[: gap.end()], set()).add(found.role)
                    break
    prefixes = [
        prefix
        for prefix, found in roles.items()
        if len(found) >= _ENOUGH
        and {"left", "right"} <= {role.partition("_")[0] for role in found}
        and not re.search(r"(?i)(^|[\W_])(v|virt|virtual)[\W_]+$", prefix)
    ]
    return sorted(prefixes, key=len, reverse=True)
