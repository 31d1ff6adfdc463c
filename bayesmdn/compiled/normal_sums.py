"""Sums over the components of normal mixtures, whose arrays are (n, c) and contiguous.

Here the lanes hold components of one row, or points at which one row is wanted. Each function
takes a `scratch` of zeros from `make_scratch`.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from bayesmdn._core.types import Array
from bayesmdn.compiled.elementary import LOG_2, exp_or_zero, log
from bayesmdn.compiled.intervals import LOG_ROOT_TURN, mills
from bayesmdn.compiled.jit import cached, inlined, inner
from bayesmdn.compiled.lanes import (
    Lanes,
    exponent,
    group_size,
    maximum,
    minimum,
    multiply_add,
    polynomial,
    power_of_two,
    rint,
    stack,
    total,
    where,
)

DOUBLES, SINGLES = group_size(np.float64), group_size(np.float32)
FAR = 1e100  # in widths, for an end that is infinite
TRUSTED = 1e-18  # of the highest component. In smaller sums, terms that were dropped would show
SLOT_BITS = 10  # of a hash table that may forget, which only lets a repeat through

_fitted = Chebyshev.interpolate(np.exp2, 5, (-0.5, 0.5)).convert(kind=Polynomial)
_exp2_series = polynomial(np.asarray(_fitted.coef, dtype=float).tolist(), 6)


def make_scratch(n_components: int, dtype: type) -> Array:
    return np.zeros((6, n_components + -n_components % SINGLES), dtype)


@inner
def load(logs: Array, means: Array, sds: Array, scratch: Array) -> None:
    """One row's log weights or heights, means and inverse widths, filled out with nothing."""
    for i in range(len(logs)):
        scratch[0, i], scratch[1, i], scratch[2, i] = logs[i], means[i], 1 / sds[i]
    for i in range(len(logs), scratch.shape[1]):
        scratch[0, i], scratch[1, i], scratch[2, i] = -math.inf, means[0], 1 / sds[0]


@inlined
def _greatest(lanes: Lanes, spare: Array) -> float:
    stack(spare)[0] = lanes
    top = spare[0]
    for i in range(1, DOUBLES):
        top = max(top, spare[i])
    return top


@inner
def log_derivatives(x: float, scratch: Array) -> tuple[float, float, float]:
    """The log density of the loaded row, and its first two derivatives."""
    heights, means, rates = stack(scratch[0]), stack(scratch[1]), stack(scratch[2])
    terms, groups, zero = stack(scratch[3]), scratch.shape[1] // DOUBLES, 0 * rates[0]
    tops = zero - math.inf
    for i in range(groups):
        z = (x - means[i]) * rates[i]
        terms[i] = multiply_add(z, -0.5 * z, heights[i])
        tops = maximum(tops, terms[i])
    top = _greatest(tops, scratch[5])
    if top == -math.inf:
        return top, 0.0, 0.0
    sums, firsts, seconds = zero, zero, zero
    for i in range(groups):
        term, square = exp_or_zero(terms[i] - top), rates[i] * rates[i]
        slope = (means[i] - x) * square
        sums += term
        firsts = multiply_add(term, slope, firsts)
        seconds = multiply_add(term, multiply_add(slope, slope, -square), seconds)
    whole = total(sums)
    first = total(firsts) / whole
    return top + math.log(whole), first, total(seconds) / whole - first * first


@cached
def log_derivatives_at(
    log_heights: Array, means: Array, sds: Array, x: Array, rows: Array, scratch: Array
) -> Array:
    """As `KernelSum.log_derivatives_at`."""
    found, values = np.empty((3, len(x))), (0.0, 0.0, 0.0)
    for j, row in enumerate(rows):
        is_new = j == 0 or row != rows[j - 1]
        if is_new:
            load(log_heights[row], means[row], sds[row], scratch)
        if is_new or x[j] != x[j - 1]:  # meshes are padded with their last point
            values = log_derivatives(x[j], scratch)
        found[0, j], found[1, j], found[2, j] = values
    return found


@inlined
def normal_mass(a: Lanes, b: Lanes, is_open: bool) -> tuple[Lanes, Lanes]:
    """P(a < z < b) as exp(lead) × rest, which cannot underflow. `is_open` if an end is infinite."""
    a, b = minimum(maximum(a, -FAR), FAR), minimum(maximum(b, -FAR), FAR)
    a, b = minimum(a, -b), minimum(b, -a)  # mirrored, so that f(a) ≤ f(b)
    near, far = mills(maximum(b, -b)), 0 * b
    if not is_open:
        far = exp_or_zero(0.5 * (b - a) * (b + a)) * mills(-a)
    log_pdf, is_tail = -0.5 * b * b - LOG_ROOT_TURN, b < 0
    rest = where(is_tail, near - far, 1 - exp_or_zero(log_pdf) * (near + far))
    return where(is_tail, log_pdf, 0), maximum(rest, 1e-300)


@cached
def log_mass(
    log_weights: Array,
    means: Array,
    sds: Array,
    low: Array,
    high: Array,
    rows: Array,
    scratch: Array,
) -> Array:
    """As `Line.log_mass`."""
    weights, centres, rates = stack(scratch[0]), stack(scratch[1]), stack(scratch[2])
    leads, rests, groups = stack(scratch[3]), stack(scratch[4]), scratch.shape[1] // DOUBLES
    found = np.full(len(rows), -math.inf)
    for j, row in enumerate(rows):
        if j == 0 or row != rows[j - 1]:
            load(log_weights[row], means[row], sds[row], scratch)
        elif low[j] == low[j - 1] and high[j] == high[j - 1]:
            found[j] = found[j - 1]
            continue
        if not low[j] < high[j]:
            continue
        is_open, sums = math.isinf(low[j]) or math.isinf(high[j]), 0 * rates[0]
        tops = sums - math.inf
        for i in range(groups):
            a, b = (low[j] - centres[i]) * rates[i], (high[j] - centres[i]) * rates[i]
            lead, rests[i] = normal_mass(a, b, is_open)
            leads[i] = lead + weights[i]
            tops = maximum(tops, leads[i])
        top = _greatest(tops, scratch[5])
        for i in range(groups):
            sums = multiply_add(exp_or_zero(leads[i] - top), rests[i], sums)
        found[j] = min(top + math.log(total(sums)), 0.0)
    return found


@cached
def log_masses(means: Array, sds: Array, low: float, high: float, scratch: Array) -> Array:
    """Of every component between the same ends: (n, c)."""
    centres, rates, logs = stack(scratch[1]), stack(scratch[2]), stack(scratch[3])
    found, is_open = np.empty(means.shape), math.isinf(low) or math.isinf(high)
    for row in range(len(means)):
        load(means[row], means[row], sds[row], scratch)
        for i in range(scratch.shape[1] // DOUBLES):
            a, b = (low - centres[i]) * rates[i], (high - centres[i]) * rates[i]
            lead, rest = normal_mass(a, b, is_open)
            logs[i] = lead + log(rest)
        for i in range(means.shape[1]):
            found[row, i] = scratch[3, i]
    return found


@inlined
def _rough_exp2(x: Lanes) -> Lanes:
    """To seven digits, or zero where it is negligible beside 1."""
    whole = rint(x)
    return where(x < -86, 0, power_of_two(whole) * _exp2_series(x - whole))


@inner
def _load_singles(logs: Array, means: Array, sds: Array, scratch: Array) -> tuple[float, ...]:
    """As `load`, against the highest component, whose log height, mean and scale it returns.

    They make a term 2 ** (height - z²). A mean is the sum of two singles, in rows 1 and 3.
    """
    highest, top = 0, logs[0]
    for i in range(len(logs)):
        if logs[i] > top:
            highest, top = i, logs[i]
    origin, sd = means[highest], sds[highest]
    unit = sd * math.sqrt(2 * LOG_2)
    for i in range(len(logs)):
        mean = (means[i] - origin) * (1 / unit)
        scratch[0, i], scratch[2, i] = (logs[i] - top) * (1 / LOG_2), sd / sds[i]
        scratch[1, i], scratch[3, i] = mean, mean - np.float32(mean)
    return top, origin, unit


@inlined
def _rough_sums(scratch: Array, count: int, is_curved: bool) -> tuple[Lanes, Lanes, Lanes]:
    """Of the loaded terms, times 1, z × rate and (z² - ½ / log 2) × rate², at rows 4 and 5."""
    high, low = stack(scratch[4])[0], stack(scratch[5])[0]
    sums = firsts = seconds = 0 * low
    for i in range(count):
        rate = scratch[2, i]
        z = multiply_add(high - scratch[1, i], rate, (low - scratch[3, i]) * rate)
        term, slope = _rough_exp2(multiply_add(z, -z, scratch[0, i])), z * rate
        sums, firsts = sums + term, multiply_add(term, slope, firsts)
        if is_curved:
            bend = np.float32(-0.5 / LOG_2) * rate * rate
            seconds = multiply_add(term, multiply_add(slope, slope, bend), seconds)
    return sums, firsts, seconds


@cached
def rough_profile(
    log_heights: Array, means: Array, sds: Array, points: Array, is_curved: bool, scratch: Array
) -> Array:
    """`log_derivatives` at sorted points (n, g) in single precision, or NaN where that fails.

    The second derivatives mean nothing unless `is_curved`.
    """
    found, (n, c), g = np.empty((3, *points.shape)), means.shape, points.shape[1]
    for row in range(n):
        top, origin, unit = _load_singles(log_heights[row], means[row], sds[row], scratch)
        rate = -2 * LOG_2 / unit
        for start in range(0, g, SINGLES):
            count = min(SINGLES, g - start)
            if start and points[row, start - 1] == points[row, g - 1]:
                for order in range(3):
                    found[order, row, start:] = found[order, row, start - 1]
                break
            for j in range(SINGLES):
                x = (points[row, start + min(j, count - 1)] - origin) / unit
                scratch[4, j], scratch[5, j] = x, x - np.float32(x)
            sums, firsts, seconds = _rough_sums(scratch, c, is_curved)
            trusted = where(sums < TRUSTED, math.nan, sums)
            first = firsts / trusted
            parts = log(sums) + 0 * trusted, first, seconds / trusted - first * first
            for order in range(3):
                stack(scratch[4])[0], shift, factor = parts[order], top * (order == 0), rate**order
                for j in range(count):
                    found[order, row, start + j] = shift + factor * scratch[4, j]
    return found


@cached
def moments(log_weights: Array, means: Array, sds: Array, scratch: Array) -> Array:
    """The mixtures' means and standard deviations: (2, n)."""
    weights, centres, widths = stack(scratch[0]), stack(scratch[1]), stack(scratch[2])
    found, groups = np.empty((2, len(means))), scratch.shape[1] // DOUBLES
    for row in range(len(means)):
        scratch[0] = -math.inf
        for i in range(means.shape[1]):
            scratch[0, i] = log_weights[row, i]
            scratch[1, i], scratch[2, i] = means[row, i], sds[row, i]
        sums = squares = 0 * widths[0]
        for i in range(groups):
            weights[i] = exp_or_zero(weights[i])
            sums = multiply_add(weights[i], centres[i], sums)
        mean = total(sums)
        for i in range(groups):
            gap = centres[i] - mean
            squares = multiply_add(weights[i], gap * gap + widths[i] * widths[i], squares)
        found[0, row], found[1, row] = mean, math.sqrt(total(squares))
    return found


@cached
def rough_quantiles(
    log_weights: Array, means: Array, sds: Array, spans: Array, q: Array, z: Array, scratch: Array
) -> Array:
    """Quantiles (n, m) in single precision, by Newton's method on the log of the nearer tail.

    It starts from the normal scores `z` of the levels, with the `moments` as `spans`.
    """
    shares, centres, rates = stack(scratch[0]), stack(scratch[1]), stack(scratch[2])
    found = np.empty((len(means), len(q)))
    for row in range(len(means)):
        mean, sd, scratch[0] = spans[0, row], spans[1, row], -math.inf
        for i in range(means.shape[1]):
            scratch[0, i] = log_weights[row, i]
            scratch[1, i], scratch[2, i] = (means[row, i] - mean) * (1 / sd), sd / sds[row, i]
        for i in range(scratch.shape[1] // SINGLES):
            shares[i] = where(shares[i] < -30, 0, _rough_exp2(shares[i] * (1 / LOG_2)))
        for j in range(len(q)):
            sign, level = (1.0, q[j]) if q[j] <= 0.5 else (-1.0, 1 - q[j])
            x, low, high = sign * z[j], -1 / math.sqrt(level), 1.0  # by Cantelli's inequality
            for _ in range(30):
                cdfs = pdfs = 0 * shares[0]
                for i in range(scratch.shape[1] // SINGLES):
                    score = (x - sign * centres[i]) * rates[i]
                    power = multiply_add(score, -0.5 / LOG_2 * score, -LOG_ROOT_TURN / LOG_2)
                    pdf = shares[i] * where(power < -40, 0, _rough_exp2(power))
                    tail = pdf * mills(maximum(score, -score))
                    cdfs += where(score < 0, tail, shares[i] - tail)
                    pdfs = multiply_add(rates[i], pdf, pdfs)
                cdf = total(cdfs) + 1e-300
                gap = math.log(cdf / level)
                low, high = (x, high) if gap < 0 else (low, x)
                x -= gap * cdf / total(pdfs)
                if not low <= x <= high:
                    x = (low + high) / 2
                elif abs(gap) < 1e-2:
                    break
            found[row, j] = mean + sign * x * sd
    return found


@inlined
def _is_new(value: float, table: Array) -> bool:
    bits = np.float64(value).view(np.uint64)
    slot = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    slot >>= np.uint64(64 - SLOT_BITS)
    is_new, table[slot] = table[slot] != value, value
    return is_new


@cached
def cell_edges(
    is_seen: Array, centres: Array, widths: Array, reach: int, doublings: int, scratch: Array
) -> Array:
    """As `mesh.cell_edges` on the line, with few repeats, and NaN for padding."""
    (n, c), most = centres.shape, 0
    edges, tables = np.full((n, 64), math.nan), np.empty((2, 2**SLOT_BITS))
    own = np.empty(c * (2 * reach + 2 + 2 * doublings))
    keys, middles, rates = stack(scratch[0]), stack(scratch[1]), stack(scratch[2])
    steps, firsts, lasts = stack(scratch[3]), stack(scratch[4]), stack(scratch[5])
    for row in range(n):
        load(centres[row], centres[row], widths[row], scratch)
        for i in range(scratch.shape[1] // DOUBLES):
            level = exponent(rates[i])
            inverse, steps[i] = power_of_two(level), power_of_two(-level)
            middle, margin = middles[i] * inverse, reach * inverse / rates[i]
            firsts[i], lasts[i] = rint(middle - margin - 0.5), rint(middle + margin + 0.5)
            # Components with one key ask for the same edges.
            keys[i] = steps[i] * (firsts[i] + math.pi * lasts[i] + math.e * rint(middle - 0.5))
        tables[:], count = math.nan, 0
        for i in range(c):
            if not (is_seen[row, i] and _is_new(scratch[0, i], tables[0])):
                continue
            step = scratch[3, i]
            for j in range(2 * reach + 2):
                own[count] = step * min(scratch[4, i] + j, scratch[5, i])
                count += _is_new(own[count], tables[1])
            for _ in range(doublings):
                step *= 2
                for side in -3, 3:
                    own[count] = step * (np.rint(centres[row, i] / step) + side)
                    count += _is_new(own[count], tables[1])
        if count > edges.shape[1]:
            edges = np.hstack((edges, np.full((n, count), math.nan)))
        for j in range(count):
            edges[row, j] = own[j]
        most = max(most, count)
    return edges[:, :most]
