"""Hiding which version is which, and the files of the test."""

from __future__ import annotations

import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...formats.files import write_atomically
from .questionnaire import page
from .versions import Version

_VERSION = 1


def blinded(versions: Sequence[Version], colours: Sequence[str], seed: int) -> tuple[list[Version], dict[str, Any]]:
    """The versions shuffled and named after their colours, and the key."""
    draw = random.Random(seed).random  # unlike `shuffle`, this is the same in every Python
    order = sorted(range(len(versions)), key=lambda _: draw())
    entries = [
        {"colour": colour, "label": versions[index].label, "index": index} for colour, index in zip(colours, order)
    ]
    hidden = [replace(versions[index], label=colour.capitalize()) for colour, index in zip(colours, order)]
    return hidden, {"version": _VERSION, "seed": seed, "entries": entries}


def files_beside(output: Path) -> tuple[Path, Path]:
    """The key's and the questionnaire's."""
    return output.parent / f"{output.stem}-key.json", output.parent / f"{output.stem}-questionnaire.html"


def write_test(
    output: Path, content: bytes | None, key: Mapping[str, Any], inputs: Sequence[str], colours: Mapping[str, str]
) -> None:
    """`content` is the output's, or None for a film that is still to be rendered."""
    key_path, page_path = files_beside(output)
    digest = None if content is None else hashlib.sha256(content).hexdigest()
    whole = {**key, "inputs": inputs, "output": output.name, "sha256": digest}
    write_atomically(key_path, [json.dumps(whole, indent=2).encode(), b"\n"])
    write_atomically(page_path, [page(output.name, content, colours).encode()])
