"""A blind test: shuffled versions, their key, and a questionnaire after appendix D of Savenko's thesis.

The questionnaire knows the colours, and never what they stand for.
"""

from __future__ import annotations

import base64
import hashlib
import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from ...formats.files import write_atomically
from .versions import Version

_VERSION = 1
_MEDIA = {".mp4": "video/mp4", ".gif": "image/gif", ".png": "image/png"}
_MOST_EMBEDDED_BYTES = 25_000_000
_MARKS = range(1, 6)
_STYLE = """
body{font:15px/1.45 system-ui,sans-serif;color:#20242a;background:#fff;max-width:960px;margin:2em auto;padding:0 1em}
h1{font-size:1.6em}h2{font-size:1.15em;overflow-wrap:anywhere}
video,img{display:block;max-width:100%;max-height:60vh;margin:1em auto}
.sheets{display:grid;grid-template-columns:repeat(auto-fit,minmax(280px,1fr));gap:1em;margin:1em 0}
fieldset{border:1px solid #b8bdc4;border-radius:6px;min-width:0;margin:0;break-inside:avoid}
legend{font-weight:600;padding:0 .4em}
legend i{display:inline-block;width:1em;height:1em;border-radius:50%;margin-right:.4em;vertical-align:-.15em;
print-color-adjust:exact;-webkit-print-color-adjust:exact}
.marks{display:flex;align-items:center;margin:.4em 0 .7em}.marks span{flex:1}
.marks label{white-space:nowrap;margin-left:.35em}.marks input{margin:0 .15em}
input,textarea,button{font:inherit}button{padding:.5em 1.2em}
textarea{display:block;box-sizing:border-box;width:100%;min-height:6em;field-sizing:content;resize:vertical}
#reviewer{width:20em;max-width:70%;border:0;border-bottom:1px solid #20242a}
@media print{body{margin:0;font-size:10.5pt}button,video{display:none}img{max-height:65mm}textarea{resize:none}}
"""
# A spreadsheet would run text that starts like a formula, so such a cell gets a leading apostrophe.
_SCRIPT = r"""
const form = document.querySelector("form"), value = name => form.elements[name].value;
const formula = /^(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])/;
const cell = text => '"' + text.replace(formula, "'").replaceAll('"', '""') + '"';
form.addEventListener("submit", event => event.preventDefault());
document.querySelector("button").addEventListener("click", () => {
  const rows = [["name", "animation", "colour", "general_mark", "detailed_mark", "comments"]];
  for (const {dataset: {colour}} of form.querySelectorAll("fieldset")) {
    const answers = ["general", "detailed", "comments"].map(question => value(`${colour}-${question}`));
    rows.push([value("reviewer"), form.dataset.animation, colour, ...answers]);
  }
  const text = "\ufeff" + rows.map(row => row.map(cell).join(",") + "\r\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], {type: "text/csv"}));
  link.download = form.dataset.answers;
  link.click();
});
"""
_VIDEO = (
    "How natural does each figure's movement look? Watch once or twice, and give each a <b>general mark</b> for your "
    "first impression. Then study them for as long as you like, and give each a <b>detailed mark</b>."
)
_PICTURE = (
    "How natural does each figure look? Glance at the picture, and give each a <b>general mark</b> for your first "
    "impression. Then study them for as long as you like, and give each a <b>detailed mark</b>."
)
_SCALE = (
    "Marks run from 1 (plainly artificial) to 5 (like a real person). "
    "Under comments, say how the figures differ and what looks wrong."
)


def blinded(versions: Sequence[Version], colours: Sequence[str], seed: int) -> tuple[list[Version], dict[str, Any]]:
    """The versions shuffled and named after their colours, and the key."""
    draw = random.Random(seed).random  # unlike `shuffle`, this is the same in every Python
    order = sorted(range(len(versions)), key=lambda _: draw())
    entries = [
        {"colour": colour, "label": versions[index].label, "index": index} for colour, index in zip(colours, order)
    ]
    hidden = [replace(versions[index], label=colour.capitalize()) for colour, index in zip(colours, order)]
    return hidden, {"version": _VERSION, "seed": seed, "entries": entries}


def files_beside(output: Path) -> tuple[Path, Path]:
    """The key's and the questionnaire's."""
    return output.parent / f"{output.stem}-key.json", output.parent / f"{output.stem}-questionnaire.html"


def write_test(
    output: Path, content: bytes | None, key: Mapping[str, Any], inputs: Sequence[str], colours: Mapping[str, str]
) -> None:
    """`content` is the output's, or None for a video that is still to be rendered."""
    key_path, page_path = files_beside(output)
    digest = None if content is None else hashlib.sha256(content).hexdigest()
    whole = {**key, "inputs": inputs, "output": output.name, "sha256": digest}
    write_atomically(key_path, [json.dumps(whole, indent=2).encode(), b"\n"])
    write_atomically(page_path, [page(output.name, content, colours).encode()])


def page(name: str, content: bytes | None, colours: Mapping[str, str]) -> str:
    """`name` and `content` are those of the file to judge. `colours` gives each colour's name its CSS value."""
    path = PurePath(name.encode(errors="replace").decode())
    digest = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'; "
        "img-src data:; media-src data: file: 'self'"
    )
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width"><title>Questionnaire</title><style>{_STYLE}</style></head><body>
<h1>Questionnaire</h1>
<form data-animation="{escape(path.name)}" data-answers="{escape(path.stem)}-answers.csv" autocomplete="off">
<p><label>Name <input id="reviewer" name="reviewer"></label></p>
<p>{_PICTURE if path.suffix.lower() == ".png" else _VIDEO} {_SCALE}</p>
<h2>{escape(path.name)}</h2>
{_shown(path, content)}
<div class="sheets">{"".join(_sheet(colour, css) for colour, css in colours.items())}</div>
<button type="button">Save answers as CSV</button>
</form><script>{_SCRIPT}</script></body></html>
"""


def _shown(path: PurePath, content: bytes | None) -> str:
    if not (kind := _MEDIA.get(path.suffix.lower())):
        return "<p>Open this file in Blender and play it.</p>"
    if content is None or (kind.startswith("video") and len(content) > _MOST_EMBEDDED_BYTES):
        source = quote(path.name)
    else:
        source = f"data:{kind};base64,{base64.b64encode(content).decode()}"
    if kind.startswith("video"):
        return f'<video controls muted playsinline src="{source}"></video>'
    return f'<img alt="The figures to judge" src="{source}">'


def _sheet(colour: str, css: str) -> str:
    name = escape(colour)

    def marks(question: str) -> str:
        words = f"{question.capitalize()} mark"
        choices = (f'<label><input type="radio" name="{name}-{question}" value="{n}">{n}</label>' for n in _MARKS)
        return f'<div class="marks" role="radiogroup" aria-label="{words}"><span>{words}</span>{"".join(choices)}</div>'

    return (
        f'\n<fieldset data-colour="{name}"><legend><i style="background:{escape(css)}"></i>{name.capitalize()}'
        f"</legend>{marks('general')}{marks('detailed')}"
        f'<label>Comments<textarea name="{name}-comments"></textarea></label></fieldset>'
    )
