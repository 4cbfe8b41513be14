"""The steps of a take: footprints from above, to scale, and contacts, events and strides along time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ...body.parts import FEET, SIDES
from ...body.tracks import HEEL, TIP, Tracks
from ...gait.contacts import Contact
from ...gait.ground import Ground
from ...gait.strides import KINDS
from ...maths.rotations import Array
from ...maths.signals import runs
from ...study import Study
from .common import caption, legend, path, strides_seen

_MOST_PRINTS, _MOST_ROWS, _MOST_POINTS = 48, 5, 800
_WIDTH = 1000  # of the picture, in its own units
_ROW_M, _LEAST_WIDTH_M, _MARGIN_M = 7.0, 3.5, 0.22  # for an adult
# A left foot, 100 long from the heel at the origin, with the big toe towards +y.
_SOLE = "M0 0C0-9 7-13 16-13C34-13 48-19 64-19C76-19 82-10 84 2C86 14 79 20 68 20C54 20 52 5 39 6C28 7 25 13 14 13C6 13 0 8 0 0z"  # noqa: E501
_TOES = ((93.5, 13, 6.5), (93, 2, 4.2), (90, -6.3, 3.9), (86, -13.3, 3.5), (80.5, -19, 3.1))
_ROW_S, _MOST_TIMELINE_ROWS = 8.0, 4
_LANE, _BINS = 36, 500
_MARKS = {"strike": "v20", "off": "v20", "flat": "m0 3v7", "heel_off": "m0 10v7"}


def footprints(tracks: Tracks, ground: Ground, contacts: Sequence[Contact], from_s: float) -> str:
    """A long take shows the prints that follow `from_s`."""
    step_s, size = tracks.frame_time_s, tracks.size
    chosen = [one for one in contacts if one.end_s >= from_s] if len(contacts) > _MOST_PRINTS else contacts
    chosen = chosen[:_MOST_PRINTS]
    if not chosen:
        return caption("No foot rests on the ground.")
    travel_m = ground.treadmill_travel_m(tracks.frames, step_s)
    prints_m = np.array([_print_m(tracks, travel_m, one) for one in chosen])
    times_s = np.linspace(chosen[0].start_s, max(one.end_s for one in chosen), _MOST_POINTS)
    frames = np.unique(np.clip(np.round(times_s / step_s), 0, tracks.frames - 1).astype(int))
    pelvis_m = (tracks.pelvis_m[frames] - travel_m[frames])[:, :2]
    to_page = _lengthwise(prints_m, pelvis_m)
    prints_m, pelvis_m = prints_m @ to_page, pelvis_m @ to_page
    every = np.concatenate([prints_m.reshape(-1, 2), pelvis_m])
    low, extent = every.min(0) - _MARGIN_M * size, np.ptp(every, axis=0) + 2 * _MARGIN_M * size
    # A long, narrow track is cut into rows; anything else is one picture, wider than it is high.
    rows = int(np.clip(min(np.ceil(extent[0] / (_ROW_M * size)), np.sqrt(0.8 * extent[0] / extent[1])), 1, _MOST_ROWS))
    width_m = max(extent[0] / rows, _LEAST_WIDTH_M * size, extent[1] / 0.7)
    low[0] -= (rows * width_m - extent[0]) / 2
    scale = _WIDTH / width_m
    height, square_m = extent[1] * scale, next((one for one in (0.1, 0.5, 1, 5) if width_m / one < 20), 50)

    lines = [f"M{x:.1f} 0V{height:.0f}" for x in np.arange(0, rows * _WIDTH, square_m * scale)[:200]]
    lines += [f"M0 {y:.1f}H{rows * _WIDTH}" for y in np.arange(0, height, square_m * scale)[:200]]
    line = (pelvis_m - low) * scale
    marks = [f'<path class="grid" d="{"".join(lines)}"/><path class="pelvis" d="{path(line)}"/>']
    marks += [_foot(one, (ends - low) * scale) for one, ends in zip(chosen, prints_m)]
    marks.append(f'<circle cx="{line[0, 0]:.1f}" cy="{line[0, 1]:.1f}" r="4"/>')
    toes = "".join(f'<circle cx="{x}" cy="{y}" r="{radius}"/>' for x, y, radius in _TOES)
    shape = f'<defs><g id="foot"><path d="{_SOLE}"/>{toes}</g></defs>'
    pictures = (
        f'<svg class="floor" viewBox="{row * _WIDTH} 0 {_WIDTH} {height:.0f}" role="img" aria-label="Footprints">'
        + ('<use href="#floor"/>' if row else f'{shape}<g id="floor">{"".join(marks)}</g>')
        + "</svg>"
        for row in range(rows)
    )
    words = [f"From above, to scale: a square is {square_m:g} m. The dot is where the pelvis starts."]
    words += ["The take runs in place, so the prints are laid out along the treadmill."] * ground.in_place
    words += ["Each row goes on from the one above."] * (rows > 1)
    if len(chosen) < len(contacts):
        span = f"{chosen[0].start_s:.1f} to {chosen[-1].end_s:.1f} s"
        words.append(f"These are {len(chosen)} of {len(contacts)} prints, from {span}.")
    keys = [("left", "Left foot"), ("right", "Right foot"), ("dash", "Pelvis")]
    keys += [("faint", "Slides")] * any(one.mode == "slide" for one in chosen)
    return legend(keys) + "".join(pictures) + caption(" ".join(words))


def _print_m(tracks: Tracks, travel_m: Array, contact: Contact) -> Array:
    """(2, 2): the heel and the toe end on the ground, when the foot lies flattest."""
    side, frames = FEET.index(contact.effector), contact.frames(tracks.frame_time_s, tracks.frames)
    start = min(frames.start, tracks.frames - 1)
    frame = start + int(np.argmax(tracks.ups[start : max(frames.stop, start + 1), side, 2]))
    heel, tip = tracks.soles_m[frame, side, [HEEL, TIP]] - travel_m[frame]
    soles_m = tracks.soles_m[:: 1 + tracks.frames // _MOST_POINTS, side]  # a foot from video changes its length
    ahead, length_m = (tip - heel)[:2], np.median(np.linalg.norm(soles_m[:, TIP] - soles_m[:, HEEL], axis=1))
    ahead = ahead * length_m / max(float(np.linalg.norm(ahead)), 1e-9)
    return np.array([tip[:2] - ahead, tip[:2]] if tip[2] < heel[2] else [heel[:2], heel[:2] + ahead])


def _lengthwise(prints_m: Array, pelvis_m: Array) -> Array:
    """(2, 2), from the world to the page, whose y is down: the track's long axis goes from left to right."""
    along = (prints_m[:, 1] - prints_m[:, 0]).sum(0)
    if np.ptp(pelvis_m, axis=0).max() > 2 * np.linalg.norm(prints_m[0, 1] - prints_m[0, 0]):
        along = np.linalg.eigh(np.cov(pelvis_m.T))[1][:, 1]
        along = along if (pelvis_m.mean(0) - pelvis_m[0]) @ along >= 0 else -along
    angle = np.arctan2(along[1], along[0])
    return np.array([[np.cos(angle), np.sin(angle)], [np.sin(angle), -np.cos(angle)]])


def _foot(contact: Contact, ends: Array) -> str:
    side, (x, y), (a, b) = FEET.index(contact.effector), ends[0], (ends[1] - ends[0]) / 100
    flip, faint = 1 - 2 * side, " faint" * (contact.mode == "slide")
    return (
        f'<use href="#foot" class="{SIDES[side]} print{faint}" '
        f'transform="matrix({a:.3f} {b:.3f} {-b * flip:.3f} {a * flip:.3f} {x:.1f} {y:.1f})">'
        f"<title>{SIDES[side].title()}, {max(contact.start_s, 0):.2f} to {contact.end_s:.2f} s</title></use>"
    )


def timeline(study: Study, contacts: Sequence[Contact], from_s: float) -> str:
    """A long take gets an overview of its strides, and the detail from `from_s`."""
    end_s = max(study.tracks.frames - 1, 1) * study.tracks.frame_time_s
    shown_s = min(end_s, _ROW_S * _MOST_TIMELINE_ROWS)
    rows, start_s = int(np.ceil(shown_s / _ROW_S - 0.2)) or 1, min(float(np.floor(from_s)), end_s - shown_s)
    edges_s = np.linspace(start_s, start_s + shown_s, rows + 1)
    kinds = [kind for kind in KINDS if any(stride.kind == kind for stride in study.strides)]
    keys = [("stance", "Contact")] + [("strike", "Strike"), ("off", "Toe off")] * bool(study.events)
    keys += [("flat", "Foot flat"), ("heel_off", "Heel off")] * bool(study.events)
    parts = [legend([*keys, *((f"thin {kind}", f"{kind.title()} stride") for kind in kinds)])]
    if shown_s < end_s:
        parts += [_overview(study, end_s), caption("The strides of the whole take.")] * bool(kinds)
    parts += [_row(study, contacts, *ends) for ends in pairwise(edges_s)]
    if shown_s < end_s:
        parts.append(caption(f"In detail, {start_s:.0f} to {start_s + shown_s:.0f} s of {end_s:.0f} s."))
    return "".join(parts)


def _row(study: Study, contacts: Sequence[Contact], start_s: float, end_s: float) -> str:
    def x(time_s: float) -> float:
        return (time_s - start_s) / (end_s - start_s) * _WIDTH

    marks = []
    for side, name in enumerate(SIDES):
        top = 4 + side * _LANE
        own = [one for one in contacts if one.effector == FEET[side]]
        marks.append(_bars(f"{name} stance", [(x(one.start_s), x(one.end_s)) for one in own], top + 3, 14))
        for kind in KINDS:
            strides = [one for one in strides_seen(study) if (one.side, one.kind) == (side, kind)]
            marks.append(_bars(kind, [(x(one.start_s) + 1.5, x(one.end_s) - 1.5) for one in strides], top + 23, 5))
        for event, stroke in _MARKS.items():
            places = [x(one.time_s) for one in study.events if (one.side, one.kind) == (side, event)]
            ticks = "".join(f"M{at:.1f} {top}{stroke}" for at in places if 0 <= at <= _WIDTH)
            marks.append(f'<path class="tick {event}" d="{ticks}"/>')
    return _framed(marks, start_s, end_s, _LANE)


def _overview(study: Study, end_s: float) -> str:
    """Each narrow column takes the class of the stride at its middle."""
    marks, middles_s = [], (np.arange(_BINS) + 0.5) * end_s / _BINS
    for side in (0, 1):
        if strides := [one for one in study.strides if one.side == side]:
            starts_s, ends_s = np.transpose([(one.start_s, one.end_s) for one in strides])
            at = np.maximum(np.searchsorted(starts_s, middles_s) - 1, 0)
            kinds = np.array([one.kind for one in strides])[at]
            for kind in KINDS:
                spans = runs((kinds == kind) & (starts_s[at] <= middles_s) & (middles_s <= ends_s[at]))
                marks.append(_bars(kind, np.multiply(spans, _WIDTH / _BINS).tolist(), 7 + side * 20, 14))
    return _framed(marks, 0.0, end_s, 20)


def _bars(classes: str, spans: Iterable[Sequence[float]], top: int, height: int) -> str:
    inside = ((max(left, 0), min(right, _WIDTH)) for left, right in spans if right > 0 and left < _WIDTH)
    boxes = "".join(f"M{left:.1f} {top}H{right:.1f}v{height}H{left:.1f}z" for left, right in inside)
    return f'<path class="{classes}" d="{boxes}"/>' if boxes else ""


def _framed(marks: list[str], start_s: float, end_s: float, lane: int) -> str:
    length_s, height = end_s - start_s, 2 * lane + 4
    steps_s = np.outer(10.0 ** np.arange(-3, 6), [1, 2, 5]).ravel()
    step_s = steps_s[np.searchsorted(steps_s, length_s / (9.7 if end_s < 100 else 6))]
    ticks_s = np.arange(np.ceil(start_s / step_s), end_s / step_s + 1e-6) * step_s
    shares = (ticks_s - start_s) / length_s
    grid = "".join(f"M{share * _WIDTH:.1f} 0v{height}" for share in shares)
    labels = [f'<text x="-14" y="{18 + side * lane}">{name[0].upper()}</text>' for side, name in enumerate(SIDES)]
    labels += [f'<text x="{at:.2%}" y="{height + 14}">{tick:g} s</text>' for at, tick in zip(shares, ticks_s)]
    return (
        f'<div class="lanes"><svg style="height:{height + 20}px" role="img" aria-label="Timeline">'
        f'<svg viewBox="0 0 {_WIDTH} {height + 20}" preserveAspectRatio="none">'
        f'<path class="grid" d="{grid}M0 {height}H{_WIDTH}"/>{"".join(marks)}</svg>{"".join(labels)}</svg></div>'
    )
