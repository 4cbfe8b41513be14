"""How named angles move one link: rotations and a slide, each a polynomial.

Every joint model is such data, so one evaluation serves them all and Blender's drivers can be written from it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import prod
from operator import mul

import numpy as np

from ..maths.rotations import IDENTITY, Array, cross, from_rotvec, multiply, norm, rotate

Vector = tuple[float, float, float]
Named = Mapping[str, Array]  # angle -> radians, all of one shape


@dataclass(frozen=True)
class Monomial:
    """`vector` times a power of an angle. With power 0 it is a constant, and `angle` is not read."""

    vector: Vector
    angle: str = ""
    power: int = 0


Polynomial = tuple[Monomial, ...]


@dataclass(frozen=True)
class Move:
    link: str
    rotvecs: tuple[Polynomial, ...]  # rotation vectors in radians; each is about axes that the ones before have rotated
    slide_m: Polynomial = ()  # in the parent's frame

    def rotation(self, angles: Named, shape: tuple[int, ...]) -> Array:
        total = np.broadcast_to(IDENTITY, (*shape, 4))
        for number, polynomial in enumerate(self.rotvecs):
            own = from_rotvec(evaluate(polynomial, angles, shape))
            total = multiply(total, own) if number else own
        return total

    def spins(self, angles: Named, shape: tuple[int, ...], names: Sequence[str]) -> tuple[Array, Array]:
        """The rotation, and `(..., names, 3)`: its angular velocity, in the parent's frame, as each angle grows."""
        total, spins = np.broadcast_to(IDENTITY, (*shape, 4)), np.zeros((*shape, len(names), 3))
        for number, polynomial in enumerate(self.rotvecs):
            rotvec = evaluate(polynomial, angles, shape)
            if own := [name for name in names if any(term.angle == name for term in polynomial)]:
                spin = slopes(polynomial, angles, shape, own)
                spin = spin if _has_one_axis(polynomial) else _as_spin(rotvec[..., None, :], spin)
                spin = rotate(total[..., None, :], spin) if number else spin
                for column, name in enumerate(own):
                    spins[..., names.index(name), :] += spin[..., column, :]
            total = multiply(total, from_rotvec(rotvec)) if number else from_rotvec(rotvec)
        return total, spins


def along(direction: Sequence[float] | Array, angle: str, *factors: float) -> Polynomial:
    """`direction` times `factors[0] * angle + factors[1] * angle² + ...`; by default, times the angle."""
    powers = enumerate(factors or (1.0,), 1)
    return tuple(Monomial(vector(np.multiply(direction, factor)), angle, power) for power, factor in powers if factor)


def constant(direction: Sequence[float] | Array, amount: float) -> tuple[Polynomial, ...]:
    """A rotation that never changes, or none."""
    return ((Monomial(vector(np.multiply(direction, amount))),),) if amount else ()


def vector(values: Sequence[float] | Array) -> Vector:
    x, y, z = (float(value) + 0.0 for value in values)
    return x, y, z


def evaluate(terms: Polynomial, angles: Named, shape: tuple[int, ...]) -> Array:
    factors = np.empty((len(terms), *shape))
    for row, term in enumerate(terms):
        factors[row] = _raised(angles, term.angle, term.power)
    return _weighed(factors, terms)


def slopes(terms: Polynomial, angles: Named, shape: tuple[int, ...], names: Sequence[str]) -> Array:
    """`(..., names, 3)`: the derivative by each of these angles."""
    factors = np.zeros((len(terms), *shape, len(names)))
    for row, term in enumerate(terms):
        if term.power and term.angle in names:
            factors[row, ..., names.index(term.angle)] = term.power * _raised(angles, term.angle, term.power - 1)
    return _weighed(factors, terms)


def _raised(angles: Named, name: str, power: int) -> Array | float:
    """By products, which are many times quicker than NumPy's powers of negative numbers."""
    return reduce(mul, [angles[name]] * power) if power else 1.0


def _weighed(factors: Array, terms: Polynomial) -> Array:
    vectors, shape = np.array([term.vector for term in terms]).reshape(-1, 3), factors.shape[1:]
    return (vectors.T @ factors.reshape(len(terms), prod(shape))).T.reshape(*shape, 3)


@lru_cache(maxsize=1024)
def _has_one_axis(polynomial: Polynomial) -> bool:
    return bool(np.linalg.matrix_rank([term.vector for term in polynomial]) < 2)


def _as_spin(rotvec: Array, growth: Array) -> Array:
    """The angular velocity of a rotation vector that grows so: the left Jacobian of the exponential map."""
    size = np.maximum(norm(rotvec), 1e-4)[..., None]
    once = cross(rotvec, growth)
    return growth + once * (1 - np.cos(size)) / size**2 + cross(rotvec, once) * (size - np.sin(size)) / size**3
