"""A video is not a take."""

import pytest

from gaitrig.core.errors import FormatError
from gaitrig.core.formats.table import read_take


def test_a_video_is_named_as_one(tmp_path):
    (path := tmp_path / "dance.MP4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(range(256)))
    with pytest.raises(FormatError, match=r"dance\.MP4: this is a video.*GVHMR"):
        read_take(path)
