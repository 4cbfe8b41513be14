"""Letters of straight strokes, since pixels are drawn with no font library."""

from __future__ import annotations

from functools import cache

import numpy as np

from ...maths.rotations import Array

# After each letter come its strokes, each a run of x and y digits. The baseline is at y = 2; capitals reach 8.
_TABLE = """
a 16364542 441403123243|b 0802 0516364543321203|c 4536160503123243|d 4842 4536160503123243
e 044445361605031242|f 38281712 0636|g 4641301001 4536160503123243|h 0802 0516364542|i 0602 0808|j 16110000 1818
k 0802 3603 1432|l 080312|m 0602 0516263532 3546566562|n 0602 0516364542|o 120305163645433212
p 0600 0516364543321203|q 4640 4536160503123243|r 0602 04152636|s 4616051434433202|t 18132232 0636
u 0603123243 4642|v 062246|w 0612355266|x 0642 0246|y 0622 461000|z 06460242
A 022842 1434|B 02083847463505 3544433202|C 4738180703123243|D 02082846442202|E 48080242 0535|F 480802 0535
G 47381807031232434525|H 0802 4842 0545|I 0802|J 3833221203|K 0802 4804 1542|L 080242|M 0208346862|N 02084248
O 120307184857534212|P 02083847463505|Q 120307183847433212 2441|R 02083847463505 2542|S 473818070615354443321203
T 0848 2822|U 080312324348|V 082248|W 0812365268|X 0842 0248|Y 082548 2522|Z 08480242
0 120307183847433212|1 071812|2 07183847460242|3 07183847463525 354443321203|4 32380444|5 480805354443321203
6 38180703123243443505|7 084812|8 15060718384746351504031232434435|9 12324347381807061545
. 0202|, 131201|: 0202 0606|; 1201 1616|- 0535|+ 0545 2723|= 0444 0646|_ 0141|/ 0138|' 0807|" 0807 2827
( 19070311|) 09171301|[ 19090111|] 09191101|< 470543|> 074503|% 0248 0707 4343|! 0804 0202|? 071838474624 2222
° 0718271607|± 0646 2824 0242
"""
_ENTRIES = (entry.strip() for line in _TABLE.splitlines() for entry in line.split("|") if entry)
_GLYPHS = {entry[0]: entry[1:].split() for entry in _ENTRIES}
_UNIT = np.array([0.1, -0.12])  # of the text's size
_GAP, _SPACE = 2.0, 3.2


def width_px(words: str, size_px: float) -> float:
    """Near enough that of a browser's sans-serif, too."""
    return float(sum(_glyph(letter)[1] for letter in words) * _UNIT[0] * size_px)


def segments_px(words: str, size_px: float) -> Array:
    """(segments, 2 ends, 2), from the start of the baseline, with y down."""
    x, found = 0.0, [np.zeros((0, 2, 2))]
    for segments, advance in map(_glyph, words):
        found.append(np.add(segments, (x, -2)))
        x += advance
    return np.concatenate(found) * _UNIT * size_px


@cache
def _glyph(letter: str) -> tuple[Array, float]:
    if letter.isspace():
        return np.zeros((0, 2, 2)), _SPACE
    paths = [np.array(list(stroke), float).reshape(-1, 2) for stroke in _GLYPHS.get(letter, _GLYPHS["?"])]
    segments = np.concatenate([np.stack([path[:-1], path[1:]], 1) for path in paths])
    return segments, segments[..., 0].max() + _GAP
