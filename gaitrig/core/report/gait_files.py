"""A study as a file: a page, JSON, or a table of its strides."""

from __future__ import annotations

import csv
import io
import json

from ..dynamics.summary import STRIDE_KEYS
from ..gait.measures import MEASURES
from ..study import Study
from .gait_page import page

KINDS = ("html", "json", "csv")
_COLUMNS = ("side", "start_s", "off_s", "end_s", "kind", "direction", "grade", "landing", "confidence", *MEASURES)


def content(study: Study, kind: str, name: str) -> bytes:
    """`name` is the take's."""
    if kind == "html":
        return page(study, f"Gait of {name}").encode(errors="replace")
    if kind == "json":
        return json.dumps({"input": name} | study.as_dict(), indent=2, allow_nan=False).encode() + b"\n"
    text = io.StringIO()
    writer = csv.DictWriter(text, (*_COLUMNS, *STRIDE_KEYS), extrasaction="ignore")
    writer.writeheader()
    for stride in study.strides:  # no cell holds a user's text
        cells = study.stride_dict(stride).items()
        writer.writerow({key: f"{round(one, 4) + 0.0:.4f}" if isinstance(one, float) else one for key, one in cells})
    return text.getvalue().encode()
