import random

import numpy as np
import pytest

from gaitrig.core.formats import bvh_text
from gaitrig.core.formats.bvh_text import read_rows, write_rows

ODD = ["0", "-0", "-0.0", "7.", ".5", "-.5", "+1.5", "1e-7", "-2.5E+3", "12345678.5", "9999999.99999999", "0.123456789"]


@pytest.mark.parametrize("form", ["{:.6f}", "{:.2f}", "{:.8f}", "{:.0f}", "{:g}", "{:12.4f}"])
@pytest.mark.parametrize("odd_share", [0, 0.1])
def test_the_bits_are_those_of_float_with_no_help_from_numpys_reader(form, odd_share, monkeypatch):
    monkeypatch.delattr(bvh_text.np, "loadtxt")
    rng = random.Random(form)
    numbers = (rng.uniform(-1, 1) * 10 ** rng.randint(0, 6) for _ in range(3000))
    words = [rng.choice(ODD) if rng.random() < odd_share else form.format(number) for number in numbers]
    ends = [rng.choice([" ", "\t", "  "] if (at + 1) % 6 else ["\n", " \n\n"]) for at in range(len(words))]
    found = read_rows("".join(map(str.__add__, words, ends)).rstrip(), 6)
    assert found.shape == (500, 6) and found.tobytes() == np.array([float(word) for word in words]).tobytes()


@pytest.mark.parametrize(
    "word", ["1.2.3", "1-2", "-", ".", "--1.0", "1_0.0", "1.0x", "1:.0", "1/.0", "1\0", "1 1", "", "１"]
)
def test_a_word_that_is_no_number_is_refused(word):
    with pytest.raises(ValueError):
        read_rows("1.0 2.0\n" * 20 + f"3.0 {word}\n", 2)


def test_a_short_row_does_not_borrow_from_a_long_one():
    with pytest.raises(ValueError):
        read_rows("1.0 2.0\n3.0\n4.0 5.0 6.0\n", 2)


@pytest.mark.parametrize("decimals", [6, 7, 10])
@pytest.mark.parametrize("largest", [-8, 0, 3, 4, 8, 12])
def test_rows_are_written_as_printf_writes_them(decimals, largest):
    random = np.random.default_rng(decimals)
    values = random.uniform(-1, 1, (200, 7)) * 10.0 ** random.integers(-12, largest + 1, (200, 7))
    values[0] = 0, -0.0, 1, -10, 100, 0.9999999999999, -99.99999999999
    rows = [" ".join(f"{one:.{decimals}f}" for one in row) for row in (values.round(decimals) + 0.0).tolist()]
    assert write_rows(values, decimals).decode() == "\n".join(rows) + "\n"
