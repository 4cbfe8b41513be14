import argparse
import math
from dataclasses import dataclass
from typing import get_args

import pytest

from gaitrig.cli.flags import add_flags, from_flags
from gaitrig.core.correct.kovar.options import AnkleRoll, KovarOptions
from gaitrig.core.correct.settings import LEVELS, RootMotion, Settings
from gaitrig.core.errors import GaitRigError
from gaitrig.core.gait.ground import GroundKind
from gaitrig.core.option_fields import check_options, option, options_of


@dataclass(frozen=True, kw_only=True)
class Tail:
    wags: bool = option(True, "Wag", "Let it wag")
    curl_rad: float = option(0.5, "Curl", "How far it curls, up to 100% of a turn", bounds=(0, math.tau))
    style: str = option(
        "held_up", "Style", "Its pose", choices={"low": ("Low", "Down", 0), "held_up": ("Up", "High", 1)}
    )

    def __post_init__(self):
        check_options(self)


def parsed(words):
    parser = argparse.ArgumentParser()
    add_flags(parser.add_argument, Tail)
    assert "do not let it wag" in parser.format_help()
    return from_flags(Tail, parser.parse_args(words.split()))


def test_a_declared_option_has_a_flag():
    assert parsed("") == parsed("--style held-up") == Tail()
    assert parsed("--no-wags --curl 180 --style low") == Tail(wags=False, curl_rad=math.pi, style="low")


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"wags": "no"}, "wags is 'no'"),
        ({"curl_rad": -math.pi}, "the curl is -180 degrees. Give a number from 0 to 360 degrees"),
        ({"curl_rad": "1"}, "the curl is '1'"),
        ({"style": "high"}, "Choose one of low, held_up"),
    ],
)
def test_a_declared_option_is_checked(bad, words):
    with pytest.raises(GaitRigError, match=words):
        Tail(**bad)


def test_the_choices_are_those_of_the_types():
    choices = {one.name: set(one.choices) for one in (*options_of(Settings), *options_of(KovarOptions))}
    assert choices["level"] == set(LEVELS)
    for name, kind in (("ground", GroundKind), ("root", RootMotion), ("ankle_roll", AnkleRoll)):
        assert choices[name] == set(get_args(kind))
