"""Curves on `GRID` from their speed of sound, by dp = cs² de and de = μ dn, in MeV and fm.

A curve follows a *path*: points of rising energy density, between which cs² is straight in e. The
pressure is then a parabola between two points, which is solved for e at each of the grid's nodes.
Where cs² is zero the density jumps. Beyond the last point cs² keeps its value.
"""

import math

import numpy as np

from ..support.arrays import Array
from ..support.compiled import inline, inline_in_order, kernel
from .grid import GRID
from .units import GRAMS_PER_MEV, MEV_PER_FM3

__all__ = ["continue_in_baryon_density", "continue_in_energy_density"]

_PRESSURE = GRID.pressure / MEV_PER_FM3
_DENSITY_STEP = 1.05
"""The greatest ratio of two neighbouring baryon densities. It keeps e(p) right to 2e-4."""
_LEAST_FINAL_SPEED = 1e-6
"""Of cs² beyond a path, so that a curve reaches the top of the grid at a finite density."""


@inline
def _follow(
    energy: Array, speed: Array, points: int, pressure: float, nodes: Array, out: Array
) -> None:
    """Write one curve's nodes above `pressure`, along the first `points` of a path."""
    node = 0
    while nodes[node] <= pressure:
        node += 1
    for point in range(points - 1):
        width, start, end = energy[point + 1] - energy[point], speed[point], speed[point + 1]
        next_pressure = pressure + width * (start + end) / 2
        while nodes[node] <= next_pressure:
            rise = nodes[node] - pressure
            reached = math.sqrt(max(start * start + 2 * (end - start) * rise / width, 0))
            out[node] = GRAMS_PER_MEV * (energy[point] + 2 * rise / (start + reached))
            node += 1
            if node == len(nodes):
                return
        pressure = next_pressure
    final_speed = max(speed[points - 1], _LEAST_FINAL_SPEED)
    for beyond in range(node, len(nodes)):
        rise = nodes[beyond] - pressure
        out[beyond] = GRAMS_PER_MEV * (energy[points - 1] + rise / final_speed)


@kernel
def _along_energy(energy: Array, speed: Array, pressure: Array, nodes: Array, out: Array) -> None:
    for row in range(len(out)):
        _follow(energy[row], speed[row], energy.shape[1], pressure[row], nodes, out[row])


@inline_in_order
def _lay_path(
    density: Array, speed: Array, potential: float, path_energy: Array, path_speed: Array
) -> int:
    """Go on from a path's first point through some knots, and return how many points it has."""
    n, energy, points = density[0], path_energy[0], 1
    path_speed[0] = last_speed = speed[0]
    for knot in range(1, len(density)):
        end, end_speed = density[knot], speed[knot]
        slope = (end_speed - speed[knot - 1]) / (end - density[knot - 1])
        while n < end:
            next_n = min(n * _DENSITY_STEP, end)
            next_speed = end_speed - slope * (end - next_n)
            # The trapezium rule for de = μ dn, solved together with d(μn) = (1 + cs²) de.
            step, gain = next_n - n, 1 + (last_speed + next_speed) / 2
            added_over_potential = step * (n + next_n) / (2 * next_n - step * gain)
            energy += potential * added_over_potential
            potential *= (n + gain * added_over_potential) / next_n
            path_energy[points], path_speed[points] = energy, next_speed
            n, last_speed, points = next_n, next_speed, points + 1
    return points


@kernel
def _along_density(
    density: Array,
    speed: Array,
    energy: float,
    pressure: float,
    nodes: Array,
    out: Array,
    room: Array,
) -> None:
    path_energy, path_speed = room[0], room[1]
    path_energy[0] = energy
    for row in range(len(out)):
        potential = (energy + pressure) / density[row, 0]
        points = _lay_path(density[row], speed[row], potential, path_energy, path_speed)
        _follow(path_energy, path_speed, points, pressure, nodes, out[row])


def continue_in_energy_density(
    curves: Array, energy_density: Array, sound_speed_squared: Array, pressure: Array
) -> None:
    """Overwrite the top of each curve, from its cs² at a row of energy densities.

    Parameters
    ----------
    curves
        In g/cm³ at `GRID.pressure`: (n, nodes).
    energy_density, sound_speed_squared
        The paths, in MeV/fm³ and c²: (n, points). cs² must not be negative.
    pressure
        At each path's first point, in MeV/fm³: (n,). The nodes below it are left as they are.
    """
    _along_energy(energy_density, sound_speed_squared, pressure, _PRESSURE, curves)


def continue_in_baryon_density(
    curves: Array,
    baryon_density: Array,
    sound_speed_squared: Array,
    *,
    energy_density: float,
    pressure: float,
) -> None:
    """Overwrite the top of each curve, from a cs² that is straight in n between knots.

    Parameters
    ----------
    curves
        In g/cm³ at `GRID.pressure`: (n, nodes).
    baryon_density, sound_speed_squared
        The knots, in fm⁻³ and c²: (n, knots). The densities ascend, and cs² is from 0 to 1.
    energy_density, pressure
        At the first knot, in MeV/fm³. The nodes below it are left as they are.
    """
    widest = np.nanmax(baryon_density[:, -1] / baryon_density[:, 0], initial=1)
    most_points = baryon_density.shape[1] + math.ceil(math.log(widest, _DENSITY_STEP))
    knots, room = (baryon_density, sound_speed_squared), np.empty((2, most_points))
    _along_density(*knots, energy_density, pressure, _PRESSURE, curves, room)
