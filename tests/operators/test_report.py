"""What Fix Feet says of a result, in its messages and in the report that the panel draws."""

import numpy as np
import takes
from stage import bpy, on_stage, scene  # noqa: F401

from gaitrig.core.checks.report import has_slide, summary
from gaitrig.scene.armature.subject import Subject

ops = bpy.ops.gaitrig


def said(capfd, folder, motion):
    owner = on_stage(folder, motion)
    capfd.readouterr()
    assert ops.fix_feet() == {"FINISHED"}
    return capfd.readouterr().out, Subject.of(owner).report


def test_a_good_fix_says_what_it_moved_and_does_not_warn(capfd, tmp_path):
    text, report = said(capfd, tmp_path, takes.drifting(takes.walk().motion))
    assert "Slide went from" in text and "travel changed by -1" in text and "Warning" not in text
    assert summary(report) in text


def test_no_contacts_is_a_warning_and_not_a_slide_of_zero(capfd, tmp_path):
    text, report = said(capfd, tmp_path, takes.lying().motion)
    assert "Warning: No foot rests on the ground" in text and "0.0 mm" not in text
    assert report["problems"] and not has_slide(report)


def test_a_problem_is_a_warning_in_the_frames_of_the_action(capfd, tmp_path):
    walk = takes.walk().motion
    text, report = said(capfd, tmp_path, takes.moved(walk, np.outer(np.arange(walk.frames) >= 90, (1.0, 0, 0))))
    assert "Warning: Check frame" in text
    assert [one["first_frame"] for one in report["problems"] if "teleports" in one["text"]] == [91]


def test_the_report_of_an_older_version_still_shows_its_slide(capfd, tmp_path):
    _, report = said(capfd, tmp_path, takes.drifting(takes.walk(seconds=2).motion))
    old = {key: report[key] for key in ("before", "after", "jolts", "slap_ratio", "problems")}
    assert has_slide(old) and summary(old) == ""
