import numpy as np
import pytest

from gaitrig.core.maths import banded
from gaitrig.core.maths.banded import solve_banded
from gaitrig.core.maths.least_squares import Problem, Term


def random_terms(rng, frames, coupled):
    terms = [Term({"a": 1.0}, rng.uniform(0.1, 1, frames), rng.normal(size=(frames, 3))), Term({"b": 1.0}, 0.3)]
    for order in range(min(3, frames)):
        count = frames - order
        terms.append(Term({"b": 2.0}, rng.uniform(0, 9, (count, 3)), rng.normal(size=count), order))
        if coupled:
            factors = {name: rng.normal(size=(count, 3)) for name in "ab"}
            terms.append(Term(factors, rng.uniform(0, 9, count), rng.normal(size=count), order))
    return terms


def cost(terms, values):
    total = 0.0
    for term in terms:
        parts = [factor * np.diff(values[name], term.order, axis=0) for name, factor in term.factors.items()]
        rows = sum(parts).sum(1, keepdims=True) if np.ndim(next(iter(term.factors.values()))) else sum(parts)
        weight, target = (
            np.reshape(value, (len(rows), -1)) if np.ndim(value) else value for value in (term.weight, term.target)
        )
        total += (weight * (rows - target) ** 2).sum()
    return total


@pytest.mark.parametrize("coupled", [False, True])
@pytest.mark.parametrize("frames", [1, 2, 3, 8, 13, 201])
@pytest.mark.parametrize("partly", [False, True])
def test_the_cost_is_flat_at_the_answer(frames, coupled, partly):
    rng = np.random.default_rng(frames)
    terms = random_terms(rng, frames, coupled)
    start = {name: rng.normal(size=(frames, 3)) for name in "ab"}
    loose = np.arange(frames) % 17 < (6 if partly else 17)
    best = Problem(frames, {"a": 3, "b": 3}, terms[:2]).solve(terms[2:], start, loose)
    nudge = {name: rng.normal(size=(frames, 3)) * loose[:, None] for name in "ab"}
    ahead, behind = (cost(terms, {name: best[name] + sign * nudge[name] for name in "ab"}) for sign in (1, -1))
    assert ahead == pytest.approx(behind, rel=1e-8)
    assert np.array_equal(best["a"][~loose], start["a"][~loose])


@pytest.mark.parametrize("frames", [*range(1, 20), 77])
def test_small_batches_match_a_dense_solve_and_ignore_frames_past_the_end(monkeypatch, frames):
    monkeypatch.setattr(banded, "_BATCH_BYTES", 600)
    rng = np.random.default_rng(frames)
    bands, right = rng.uniform(-1, 1, (3, 3, 3, frames)), rng.normal(size=(3, frames))
    bands[0] += bands[0].swapaxes(0, 1) + 20 * np.eye(3)[..., None]
    dense = np.zeros((frames, 3, frames, 3))
    for lag in range(3):
        for t in range(frames - lag):
            dense[t, :, t + lag], dense[t + lag, :, t] = bands[lag, ..., t], bands[lag, ..., t].T
    expected = np.linalg.solve(dense.reshape(3 * frames, -1), right.T.ravel())
    assert banded.solve_banded(bands, right).ravel() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 6, 11, 12])
def test_a_banded_solve_is_the_dense_one_at_every_size_and_length(size):
    random = np.random.default_rng(size)
    for frames in (1, 2, 3, 10, 67, 130):
        factors = random.normal(size=(frames, size, frames, size))
        factors *= np.isin(np.subtract.outer(range(frames), range(frames)), (0, 1, 2))[:, None, :, None]
        whole = (flat := factors.reshape(frames * size, -1)).T @ flat + np.diag(
            1 + 1e14 * (random.random(len(flat)) < 0.1)
        )
        bands, right = np.zeros((3, size, size, frames)), random.normal(size=(size, frames))
        for lag in range(min(3, frames)):
            bands[lag, ..., : frames - lag] = whole.reshape(factors.shape).diagonal(lag, 0, 2)
        assert solve_banded(bands, right).ravel() == pytest.approx(np.linalg.solve(whole, right.T.ravel()), abs=1e-8)


@pytest.mark.parametrize("size", [1, 3, 5, 11])
@pytest.mark.parametrize("touching", [False, True])
def test_a_linked_solve_is_the_dense_one_in_any_batches(monkeypatch, size, touching):
    random = np.random.default_rng(size)
    for frames, batch_bytes in [*((count, 600) for count in range(1, 12)), (77, 8000), (310, 2**20)]:
        monkeypatch.setattr(banded, "_BATCH_BYTES", batch_bytes)
        blocks, links = touching * random.uniform(-1, 1, (size, size, frames)), random.uniform(-1, 1, (2, size, frames))
        blocks += blocks.swapaxes(0, 1) + 30 * np.eye(size)[..., None]
        dense, right = np.zeros((frames, size, frames, size)), random.normal(size=(size, frames))
        for t in range(frames):
            dense[t, :, t] = blocks[..., t]
            for lag in range(1, min(3, frames - t)):
                dense[t, :, t + lag] = dense[t + lag, :, t] = np.diag(links[lag - 1, :, t])
        expected = np.linalg.solve(dense.reshape(size * frames, -1), right.T.ravel())
        assert banded.solve_linked(blocks, links, right).ravel() == pytest.approx(expected, abs=1e-12)
