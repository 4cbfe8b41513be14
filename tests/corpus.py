"""The real captures, which lie beside the checkout and are never part of it."""

import csv
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("GAITRIG_SHARED", ROOT.parent / "shared"))
MOCAP = SHARED / "mocap"

needs_corpus = pytest.mark.skipif(not MOCAP.is_dir(), reason="the capture corpus (../shared/mocap) is absent")


def index(**wanted):
    """Rows of the corpus's index whose columns hold the wanted values; none without the corpus."""
    if not MOCAP.is_dir():
        return []
    with (MOCAP / "index.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if all(row[key] == value for key, value in wanted.items())]


def each(rows):
    """Run a test once for each row, as its `row` argument."""
    absent = [pytest.param(None, marks=needs_corpus)]
    return pytest.mark.parametrize("row", [pytest.param(row, id=row["file"]) for row in rows] or absent)
