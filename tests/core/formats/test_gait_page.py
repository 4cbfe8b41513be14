import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import takes

from gaitrig.core.report.gait_page import page
from gaitrig.core.report.gait_plots.curves import Cycles
from gaitrig.core.study import study_motion


@pytest.fixture(scope="module")
def walk():
    return study_motion(takes.walk(seconds=5, fps=30).motion)


def elements(text):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(text)
    return found


def prints(text, side):
    """(prints, 6): each one's matrix, with lengths in metres by the page's own grid."""
    grid = next(own["d"] for _, own in elements(text) if own.get("class") == "grid")
    unit = float(re.findall(r"M([\d.]+) 0V", grid)[1]) / float(re.search(r"a square is ([\d.]+) m", text)[1])
    feet = [own["transform"] for _, own in elements(text) if own.get("class") == f"{side} print"]
    return np.array([one[len("matrix(") : -1].split() for one in feet], float) / unit


def test_it_loads_nothing_and_keeps_text_as_text(walk):
    hostile = '</style><script>alert(1)</script><img src="x">\udcff'
    text = page(replace(walk, notes=(hostile,)), hostile)
    assert elements(text) == elements(page(walk, "plain"))
    assert text.encode().count(b"&lt;script&gt;") == 3
    assert all(own.get("href", "#").startswith("#") and "src" not in own for _, own in elements(text))
    assert not re.search(r"url\(|@import|<script", text)


@pytest.mark.parametrize("make", [takes.walk, takes.treadmill])
def test_footprints_are_to_scale_with_each_foot_on_its_side(make):
    study = study_motion(make(seconds=5, fps=30).motion)
    left, right = (prints(page(study, ""), side) for side in ("left", "right"))
    stride_m = takes.gaits.walking(takes.gaits.WALK_M_S).stride_s * takes.gaits.WALK_M_S
    foot_m = np.linalg.norm(study.tracks.soles_m[0, 0, 2] - study.tracks.soles_m[0, 0, 0])
    for own, mirror in ((left, 1), (right, -1)):
        np.testing.assert_allclose(np.diff(own[1:-1, 4]), stride_m, rtol=0.03)
        np.testing.assert_allclose(100 * own[1:-1, 0], foot_m, rtol=0.05)
        assert (np.sign(own[:, 0] * own[:, 3]) == mirror).all()
    assert left[:, 5].max() < right[:, 5].min()  # walking to the page's right, with y down


def test_cycles_give_the_mean_and_spread_of_what_is_known(walk):
    step_s, own = walk.tracks.frame_time_s, [one for one in walk.strides if one.side == 0]
    cycles, times_s = Cycles.of(walk, 0, "walk"), np.arange(walk.tracks.frames) * step_s
    starts_s = [one.start_s for one in own]
    assert cycles.off_share == pytest.approx(walk.summary.left["stance_share"])
    assert cycles.degrees(np.radians(times_s), step_s)[:, 0] == pytest.approx(
        [np.mean(starts_s), np.std(starts_s, ddof=1)]
    )
    first_only = np.radians(np.where(times_s < starts_s[0] + 0.2, times_s, np.nan))
    mean, spread = cycles.degrees(first_only, step_s)
    assert (mean[0], spread[0]) == pytest.approx((starts_s[0], 0))
    assert np.isnan(mean[25])


def test_pelvis_rotation_does_not_depend_on_which_way_the_lab_faces(walk):
    rotation = walk.angles_rad["pelvis_rotation"]
    ahead, aside = (page(replace(walk, angles_rad={"pelvis_rotation": rotation + by}), "") for by in (0, np.pi / 2))
    assert "Pelvis rotation</figcaption>" in ahead
    assert ahead == aside


def test_a_loops_cycle_goes_round():
    study = study_motion(takes.cycle(fps=30, start=0.3).motion)
    for side, name in enumerate(("left", "right")):
        mean, _ = Cycles.of(study, side, "walk").degrees(study.angles_rad[f"{name}_knee_flexion"], 1 / 30)
        assert mean[0] == pytest.approx(mean[-1], abs=0.5)
        assert np.ptp(mean) > 40


def test_gaps_in_the_angles_leave_gaps(walk):
    whole = walk.angles_rad["left_knee_flexion"]
    angles = {"left_knee_flexion": np.where(whole > 0.6, np.nan, whole), "right_hip_flexion": whole * np.nan}
    text = page(replace(walk, angles_rad=angles, loads=None), "")
    assert re.findall("<figcaption>(.*?)<", text) == ["Knee flexion"]
    assert [own["d"].count("M") for _, own in elements(text) if own.get("class") == "mean"] == [2]
    assert not re.search(r"nan\b", text)
    assert "No joint angle is known" in page(replace(walk, angles_rad={}), "")


@pytest.mark.parametrize(("make", "feet"), [(takes.stand, 2), (takes.hanging, 0)])
def test_a_take_with_no_strides_says_so(make, feet):
    study = study_motion(make(seconds=3, fps=30).motion)
    text = page(study if feet else replace(study, contacts=(), events=()), "")
    assert "No whole stride" in text
    assert text.count('href="#foot"') == feet
    assert "<h2>Metrics" not in text and "<h2>Strides" not in text


def test_an_hour_stays_small_and_says_what_it_leaves_out(walk):
    laps, lap_s = 720, walk.tracks.frames * walk.tracks.frame_time_s
    frames, shifts_s = np.tile(np.arange(walk.tracks.frames), laps), np.arange(laps) * lap_s
    paths = {name: getattr(walk.tracks, name)[frames] for name in ("soles_m", "ups", "pelvis_m")}
    hour = replace(
        walk,
        tracks=replace(walk.tracks, **paths),
        contacts=tuple(one.shifted(by_s) for by_s in shifts_s for one in walk.contacts),
        events=tuple(replace(one, time_s=one.time_s + by_s) for by_s in shifts_s for one in walk.events),
        strides=tuple(one.shifted(by_s) for by_s in shifts_s for one in walk.strides),
        angles_rad={name: values[frames] for name, values in walk.angles_rad.items()},
    )
    text = page(hour, "")
    assert len(text) < 150_000
    assert f"of {len(hour.strides)} strides" in text
    assert f"of {len(hour.contacts)} prints" in text
