"""Prints the scorer's index of characters, with true sides for those that are named as seen from the front.

    python scripts/character_index.py ../shared/characters/index.csv > build/index.csv

The index takes left and right from the bones' names. By those, a character that faces the right way is backwards.
"""

import csv
import sys
from pathlib import Path

MIRRORED = ("godot/player.glb",)  # it faces -Y, and its l- bones are at -X


def main() -> None:
    with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in (row for row in rows if row["file"] in MIRRORED and row["left_thigh"].startswith("l-")):
        for left in [column for column in row if column.startswith("left_")]:
            right = left.replace("left_", "right_")
            row[left], row[right] = row[right], row[left]
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


if __name__ == "__main__":
    main()
