"""Elementary functions of `Lanes`, to a few roundings.

The C library's take one number at a time, and would undo the vectorisation.
"""

import math

from bayesmdn.compiled.jit import inlined
from bayesmdn.compiled.lanes import (
    Lanes,
    bias,
    exponent,
    maximum,
    minimum,
    multiply_add,
    polynomial,
    power_of_two,
    rint,
    where,
)

LOG_2, ROOT_2, TURN = math.log(2), math.sqrt(2), 2 * math.pi
NEGLIGIBLE = -60.0  # smaller exponents would lead to subnormal numbers, which are slow

# Taylor series: of expm1(x) / x in x, and of atanh(x) / x, sin(x) / x and cos(x) in x².
_expm1_ratio = polynomial([1 / math.factorial(n + 1) for n in range(13)], 7)
_atanh_ratio = polynomial([1 / (2 * n + 1) for n in range(11)], 5)
_sin_ratio = polynomial([(-1) ** n / math.factorial(2 * n + 1) for n in range(11)], 7)
_cos = polynomial([(-1) ** n / math.factorial(2 * n) for n in range(12)], 7)


@inlined
def exp(x: Lanes) -> Lanes:
    x = minimum(maximum(x, -LOG_2 * bias(x)), LOG_2 * (bias(x) + 1))
    k = rint(x * (1 / LOG_2))
    rest = multiply_add(k, -LOG_2, x)
    return power_of_two(k) * multiply_add(rest, _expm1_ratio(rest), 1)


@inlined
def exp_or_zero(x: Lanes) -> Lanes:
    """`exp`, or zero where that is negligible beside 1."""
    return where(x < NEGLIGIBLE, 0, exp(x))


@inlined
def log(x: Lanes) -> Lanes:
    k = exponent(x * ROOT_2)
    power = power_of_two(k)
    ratio = (x - power) / (x + power)
    return k * LOG_2 + 2 * ratio * _atanh_ratio(ratio * ratio)


@inlined
def tanh(x: Lanes) -> Lanes:
    """Through expm1(2x), so that small values keep their digits."""
    twice = minimum(maximum(x + x, -40), 40)
    k = rint(twice * (1 / LOG_2))
    rest, power = multiply_add(k, -LOG_2, twice), power_of_two(k)
    expm1 = multiply_add(power, rest * _expm1_ratio(rest), power - 1)
    return expm1 / (expm1 + 2)


@inlined
def half_angle(angle: Lanes) -> tuple[Lanes, Lanes]:
    """The sine and cosine of half the angle, once that is brought within half a turn of zero."""
    half = 0.5 * multiply_add(rint(angle * (1 / TURN)), -TURN, angle)
    return half * _sin_ratio(half * half), _cos(half * half)
