"""The equations of stellar structure and of the quadrupolar tide, for many EOSs at once.

In geometric units let a = 4πr², v = m/r, D = v + ap and B = 1 / (1 − 2v). With t = ln p,

    d ln r / dt = −p / ((e + p) D B),        d a / d ln r = 2a,        d v / d ln r = ae − v.

The tide's y = r H′/H obeys an equation that holds de/dp. Writing y = w + g, with g = ae/D, removes
it, so that w is continuous across a jump in density and equals y outside the star:

    dw / d ln r = −y² − yB (1 + ap − ae) − aB (5e + 9p) + 6B + 4B²D²
                  − g (3 − g − 3ap/D + a (e + p) B).

`integrate` starts each star from a series and takes RK4 steps down the grid. The EOSs of a block
take the same steps together, in the lanes of the CPU's single-precision vectors.
"""

import math
from typing import Any

import numpy as np

from ..support import lanes
from ..support.arrays import Array
from ..support.compiled import aligned, inline, inline_in_order, kernel
from .grid import BARE_SURFACE
from .units import PER_KM2, SOLAR_MASS_KM

__all__ = [
    "AREA",
    "COMPACTNESS",
    "LANES",
    "STAGE_AREA",
    "STAGE_COMPACTNESS",
    "WORKSPACE",
    "end_step",
    "integrate",
    "load_block",
    "stage_rule",
    "start_stars",
    "take_stage",
]

LANES = 64
"""EOSs in a block: several vectors, so that the CPU has work while it waits for a division."""
_GROUP = 12 * LANES
"""EOSs that share their lanes: enough that few blocks run part empty, and within the cache."""
LARGEST_RADIUS = 200.0
"""In km. A larger star is all envelope, which the steps through the crust cannot follow."""
f32 = np.float32
_GREATEST_GROWTH = f32(6)
"""Of the area in one step. A star that outgrows it is left unsolved: it is a speck of matter many
times denser than its mantle, just past the collapse that such a jump in density sets off."""

# One flat workspace with fixed offsets lets the compiler see that its rows cannot overlap. It has
# (a, v, w) at the start of a step, at the current stage and summed over the stages, then the stars.
AREA, COMPACTNESS, _TIDE = range(0, 3 * LANES, LANES)
STAGE_AREA, STAGE_COMPACTNESS, _STAGE_TIDE = range(3 * LANES, 6 * LANES, LANES)
_SUM_AREA, _SUM_COMPACTNESS, _SUM_TIDE = range(6 * LANES, 9 * LANES, LANES)
_MASS, _RADIUS, _DEFORMABILITY = range(9 * LANES, 12 * LANES, LANES)
WORKSPACE = 12 * LANES


@inline_in_order
def _even_out(e: Array, widths: Array) -> None:
    """Make a kink in the curves count the same wherever it lies in a step.

    RK4 weights a midpoint twice as much as an end. Taking 1/32 of the fourth difference from each
    midpoint evens that out, which halves the error from a kink and leaves a smooth curve alone.
    """
    previous = e[1].copy()
    for step in range(1, len(widths) - 1):
        h, node = widths[step], 2 * step + 1
        even = abs(widths[step - 1] - h) + abs(widths[step + 1] - h) < f32(0.01) * h
        share = f32(1 / 32) if even else f32(0)
        for i in range(LANES):
            low, middle, high = e[node - 1, i], e[node, i], e[node + 1, i]
            fourth = previous[i] + e[node + 2, i] - f32(4) * (low + high) + f32(6) * middle
            previous[i] = middle
            e[node, i] = min(max(middle - share * fourth, low), high)


@inline
def load_block(density: Array, first: int, widths: Array, out: Array) -> None:
    """Fill `out`, (nodes, LANES), in km⁻², from the rows of `density` that start at `first`."""
    for i in range(LANES):
        row = min(first + i, len(density) - 1)
        for node in range(len(out)):
            out[node, i] = density[row, node] * f32(PER_KM2)
    _even_out(out, widths)


@inline_in_order
def start_stars(work: Array, e: Array, p: Array, centre: int, h: float) -> None:
    """Take the first step, of width `h` in ln p, by collocation on its three nodes."""
    p0, p1, p2 = p[centre], p[centre - 1], p[centre - 2]
    for i in range(LANES):
        e0, e1, e2 = e[centre, i], e[centre - 1, i], e[centre - 2, i]
        mean_1, mean_2 = f32(0.4) * e0 + f32(0.6) * e1, f32(0.4) * e0 + f32(0.6) * e2
        # da/dt is regular at the centre; these are its values without the factor 1 − 2v.
        rate_0 = f32(6) * p0 / ((e0 + p0) * (e0 + f32(3) * p0))
        rate_1 = f32(6) * p1 / ((e1 + p1) * (mean_1 + f32(3) * p1))
        rate_2 = f32(6) * p2 / ((e2 + p2) * (mean_2 + f32(3) * p2))
        a1, a2 = h * (rate_0 + rate_1) / f32(4), h * rate_1
        rate_1 /= f32(1) + f32(2 / 3) * a1 * mean_1
        rate_2 /= f32(1) + f32(2 / 3) * a2 * mean_2
        a1 = h * (f32(5) * rate_0 + f32(8) * rate_1 - rate_2) / f32(24)
        a = h * (rate_0 + f32(4) * rate_1 + rate_2) / f32(6)
        halfway = e1 + (f32(0.5) - a1 / a) * (e2 - e0)
        v = a * (f32(2) * e0 + f32(24) * halfway + f32(9) * e2) / f32(105)
        a_over_d = a / (v + a * p2)
        y = f32(2) - (a * (e1 / f32(3) + f32(11) * p1) + f32(2) * (e0 - e2) * a_over_d) / f32(7)
        work[AREA + i] = work[STAGE_AREA + i] = work[_SUM_AREA + i] = a
        work[COMPACTNESS + i] = work[STAGE_COMPACTNESS + i] = work[_SUM_COMPACTNESS + i] = v
        work[_TIDE + i] = work[_STAGE_TIDE + i] = work[_SUM_TIDE + i] = y - e2 * a_over_d


@inline
def stage_rule(stage: int, top: int, widths: Array) -> tuple[int, float, float]:
    """Return the node, the weight and the reach of an RK4 stage, in the step below `top`."""
    h = widths[top // 2 - 1]
    weight = h / f32(3) if 0 < stage < 3 else h / f32(6)
    return top - (stage + 1) // 2, weight, h if stage == 2 else h / f32(2)


@inline_in_order
def _slopes(a: float, v: float, w: float, e: float, p: float) -> tuple[Any, Any, Any]:
    """Return the rates of a, v and w as ln p falls."""
    ae, ap = a * e, a * p
    d, lapse, inertia = v + ap, f32(1) - v - v, ae + ap
    shared = f32(1) / (d * lapse * inertia)
    b, over_d = shared * (inertia * d), shared * (inertia * lapse)
    ln_r = shared * (ap * lapse * lapse)
    g = ae * over_d
    y = w + g
    source = f32(6) - f32(5) * ae - f32(9) * ap + f32(4) * d * d * b
    source = source - y * (f32(1) + ap - ae) - g * inertia
    dw = b * source - y * y + g * (g + f32(3) * (ap * over_d - f32(1)))
    return (a + a) * ln_r, (ae - v) * ln_r, dw * ln_r


@inline_in_order
def take_stage(work: Array, e: Array, p: float, node: int, weight: float, reach: float) -> None:
    """Add one RK4 stage's slopes, times `weight`, to the sums, and go `reach` to the next stage."""
    for i in range(LANES):
        a, v, w = work[STAGE_AREA + i], work[STAGE_COMPACTNESS + i], work[_STAGE_TIDE + i]
        da, dv, dw = _slopes(a, v, w, e[node, i], p)
        work[_SUM_AREA + i] += weight * da
        work[_SUM_COMPACTNESS + i] += weight * dv
        work[_SUM_TIDE + i] += weight * dw
        work[STAGE_AREA + i] = work[AREA + i] + reach * da
        work[STAGE_COMPACTNESS + i] = work[COMPACTNESS + i] + reach * dv
        work[_STAGE_TIDE + i] = work[_TIDE + i] + reach * dw


@inline
def end_step(work: Array) -> None:
    """Start the next step from the sums of this one, with NaN for stars that outgrew it."""
    for i in range(LANES):
        before, after = work[AREA + i], work[_SUM_AREA + i]
        resolved = (before <= after) & (after <= _GREATEST_GROWTH * before)
        work[_SUM_AREA + i] = after if resolved else f32(np.nan)
    for i in range(3 * LANES):
        work[AREA + i] = work[STAGE_AREA + i] = work[_SUM_AREA + i]


@inline_in_order
def _deformability(c: float, y: float) -> float:
    """Return Λ from the compactness and y at any radius outside the matter (Hinderer 2008)."""
    shared = (1 - 2 * c) * (1 - 2 * c) * (2 - y + 2 * c * (y - 1))
    inner = 13 - 11 * y + c * (3 * y - 2 + 2 * c * (1 + y))
    outer = 2 * c * (6 - 3 * y + c * (15 * y - 24 + 2 * c * inner))
    return 16 / 15 * shared / (outer + 3 * shared * lanes.log(1 - 2 * c))


@inline
def _solve_stars(work: Array, e: Array, p: Array, widths: Array, centre: int) -> None:
    """Take a block's stars from the node `centre` to the surface."""
    start_stars(work, e, p, centre, widths[centre // 2 - 1])
    for top in range(centre - 2, 0, -2):
        for stage in range(4):
            node, weight, reach = stage_rule(stage, top, widths)
            take_stage(work, e, p[node], node, weight, reach)
        end_step(work)


@inline_in_order
def _finish_stars(work: Array, e: Array, crust_lift: float) -> None:
    """Find the mass in M☉, the radius in km and Λ of a block's stars, or NaN for the unsolved."""
    for i in range(LANES):
        v = np.float64(work[COMPACTNESS + i])
        mass = v * math.sqrt(work[AREA + i] / (4 * math.pi))
        lift = 1.0 if e[0, i] > BARE_SURFACE * PER_KM2 else crust_lift
        radius = 2 * mass / (1 - (1 - 2 * v) * lift)
        deformability = _deformability(v, np.float64(work[_TIDE + i]))
        solved = (radius > 0) & (radius < LARGEST_RADIUS) & (deformability > 0)
        work[_MASS + i] = mass / SOLAR_MASS_KM if solved else np.nan
        work[_RADIUS + i] = radius if solved else np.nan
        work[_DEFORMABILITY + i] = deformability if solved else np.nan


@inline
def _copy_lane(e: Array, source: int, slot: int) -> None:
    """Copy one curve over another, in a group of shape (blocks, nodes, LANES)."""
    for node in range(e.shape[1]):
        e[slot // LANES, node, slot % LANES] = e[source // LANES, node, source % LANES]


@kernel
def integrate(
    energy_density: Array,
    pressure: Array,
    widths: Array,
    centres: Array,
    surface_enthalpy: float,
    first_peak: Array,
    out: Array,
) -> None:
    """Fill `out`, of shape (3, EOSs, centres), with mass, radius and Λ.

    `pressure` is in km⁻², and `widths` are the steps in ln p. Where `first_peak` is set, a family
    ends two stars past the first peak of its mass, and gives its lane to one that goes on.
    """
    n, nodes = energy_density.shape
    work, e = aligned(WORKSPACE), aligned(_GROUP * nodes).reshape(_GROUP // LANES, nodes, LANES)
    rows, falls = np.empty(_GROUP, np.int64), np.empty(_GROUP, np.int64)
    crust_lift = math.exp(2 * surface_enthalpy)
    for first in range(0, n, _GROUP):
        active = min(_GROUP, n - first)
        for slot in range(active):
            rows[slot], falls[slot] = first + slot, 0
        for start in range(0, active, LANES):
            load_block(energy_density, first + start, widths, e[start // LANES])
        for star in range(len(centres)):
            for start in range(0, active, LANES):
                _solve_stars(work, e[start // LANES], pressure, widths, centres[star])
                _finish_stars(work, e[start // LANES], crust_lift)
                for i in range(min(LANES, active - start)):
                    row, mass = rows[start + i], work[_MASS + i]
                    out[0, row, star], out[1, row, star] = mass, work[_RADIUS + i]
                    out[2, row, star] = work[_DEFORMABILITY + i]
                    if star and mass > 1 / SOLAR_MASS_KM and mass < out[0, row, star - 1]:
                        falls[start + i] += first_peak[row]
            for slot in range(active - 1, -1, -1):
                if falls[slot] >= 2:
                    active -= 1
                    rows[slot], falls[slot] = rows[active], falls[active]
                    if slot < active:
                        _copy_lane(e, active, slot)
