"""Names go back out with the bytes that they came with, whatever they were taken for."""

import json
import re

import pytest
from as_found import clean, names, renamed
from marker_files import walker, write_trc

from gaitrig.cli import main
from gaitrig.core.errors import FormatError
from gaitrig.core.formats.bone_map import read_bone_map
from gaitrig.core.formats.bvh import read_bvh
from gaitrig.core.formats.markers import read_markers

NAMES = {
    "western": "Tête Nœud".encode("cp1252"),
    "russian": "Голова Шея".encode("cp1251"),
    "chinese": "头部 脖子".encode("gbk"),
    "korean": "머리 목".encode("cp949"),
    "polish": "Głowa Łokieć".encode("cp1250"),
    "ends like a blank": "голова шея".encode("cp866"),
    "a letter with two codes": "頭ボーン ".encode("cp932") + b"\xfb\xfc" + "さの首".encode("cp932"),
    "ends in a brace": "ボ マ".encode("cp932"),
    "utf-8": "頭 Шея".encode(),
    "no encoding at all": b"\x81\x98\xff a\x90",
}


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def named(folder, both):
    head, neck = both.split(b" ")
    (folder / "in.bvh").write_bytes(clean().encode().replace(b"JOINT Head", b"JOINT " + head).replace(b"Neck", neck))
    return folder / "in.bvh"


def joints(path):
    return re.findall(rb"JOINT ([^\n]*)", path.read_bytes())


@pytest.mark.parametrize("kind", NAMES)
def test_bytes_come_back(tmp_path, kind):
    given = joints(named(tmp_path, NAMES[kind]))
    assert set(NAMES[kind].split(b" ")) <= set(given)
    assert main(["fix", "in.bvh", "-o", "out.bvh"]) == 0
    assert joints(tmp_path / "out.bvh") == given


@pytest.mark.parametrize(
    "commands",
    [
        ["pack in.bvh -o a.gait", "unpack a.gait -o out.bvh"],
        ["pack in.bvh -o a.gait", "fix a.gait --skip-frames 1 -o out.bvh"],
        ["fix plain.bvh --onto in.bvh -o out.bvh"],
        ["fix plain.bvh --onto bare.bvh --onto-encoding cp1252 -o out.bvh"],
        ["join in.bvh in.bvh --encoding cp1251 -o out.bvh"],
    ],
)
def test_through_other_commands(tmp_path, commands):
    path = named(tmp_path, NAMES["russian"])
    (tmp_path / "plain.bvh").write_text(clean())
    (tmp_path / "bare.bvh").write_bytes(path.read_bytes().partition(b"MOTION")[0])
    assert not any(main(command.split()) for command in commands)
    assert joints(tmp_path / "out.bvh") == joints(path)


def test_the_encoding_is_told_and_can_be_overruled(tmp_path, capsys):
    path = named(tmp_path, NAMES["polish"])
    assert "encoding is taken to be cp1252" in read_bvh(path).notes[-1]
    assert main(["fix", "in.bvh", "-o", "out.bvh", "--encoding", "windows-1250", "--save-map", "map.json"]) == 0
    assert "encoding" not in capsys.readouterr().out
    assert read_bone_map("map.json", "cp1250").source["head"] == "Głowa"


def test_a_bone_map_in_the_captures_code_page(tmp_path):
    document = {"format": "gaitrig-bone-map", "version": 1, "source": {"head": "Głowa"}}
    (tmp_path / "map.json").write_bytes(json.dumps(document, ensure_ascii=False).encode("cp1250"))
    assert read_bone_map("map.json", "cp1250").source == {"head": "Głowa"}


@pytest.mark.parametrize("word", ["Đùi trái ", "Бедро_", "左足ＩＫ", "왼쪽 다리", "Épée°", "Μηρός", "ירך"])
def test_utf8_is_taken_for_utf8(tmp_path, word):
    text = renamed(clean(), lambda at, _: f"{word}{at}")
    (tmp_path / "in.bvh").write_text(text, "utf-8")
    assert set(names(text)) <= set(read_bvh("in.bvh").motion.skeleton.names)
    roles = {f"spine_{at}": name for at, name in enumerate(names(text))}
    document = {"format": "gaitrig-bone-map", "version": 1, "source": roles}
    (tmp_path / "map.json").write_text(json.dumps(document, ensure_ascii=False, indent=2), "utf-8")
    assert read_bone_map("map.json").source == roles


@pytest.mark.parametrize(("word", "page"), [("Бедро", "cp1251"), ("左足", "cp932"), ("大腿", "gbk"), ("Bøj", "cp1252")])
@pytest.mark.parametrize("saved", ["with the capture", "true names", "by the first release"])
def test_a_bone_map_fits_whatever_the_names_were_taken_for(tmp_path, word, page, saved):
    (tmp_path / "plain.bvh").write_text(clean())
    assert main(["fix", "plain.bvh", "-o", "plain_out.bvh", "--level", "global", "--save-map", "map.json"]) == 0
    (tmp_path / "in.bvh").write_text(clean().replace("Hips", word), page)
    name = word.encode(page).decode("latin-1") if saved == "by the first release" else word
    text = (tmp_path / "map.json").read_text().replace("Hips", name)
    (tmp_path / "map.json").write_text(text, page if saved == "with the capture" else "utf-8")
    assert main(["fix", "in.bvh", "-o", "out.bvh", "--level", "global", "--map", "map.json"]) == 0


def test_a_markers_label(tmp_path):
    labels, positions = walker(rate_hz=60)
    write_trc(tmp_path / "a.trc", [*labels[:-1], "@"], positions, rate_hz=60)
    (tmp_path / "a.trc").write_bytes((tmp_path / "a.trc").read_bytes().replace(b"@", "Głowa".encode("cp1250")))
    assert "encoding is taken to be" in read_markers("a.trc").notes[-1]
    assert read_markers("a.trc", encoding="cp1250").labels[-1] == "Głowa"


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("utf-8", r"line \d+: the text is not utf-8"), ("klingon", "no text encoding"), ("base64", "no text encoding")],
)
def test_an_encoding_that_does_not_fit(tmp_path, encoding, message):
    with pytest.raises(FormatError, match=message):
        read_bvh(named(tmp_path, NAMES["russian"]), encoding=encoding)
