"""The CS prior of Rutherford et al. (2024), arXiv:2407.06790: a peak in cs² above a chiral band.

With x the energy density over 150.33 MeV/fm³, the core has (Greif et al. 2019)

    cs² = max(0, a1 exp(−(x − a2)² / 2a3²) + a6 + (⅓ − a6) / (1 + exp(−a5 (x − a4)))),

where a6 makes cs² continuous at the end of the band.
"""

import math

import numpy as np

from ..physics.grid import GRID
from ..physics.sound_speed import continue_in_energy_density
from ..physics.units import GRAMS_PER_MEV, N0, PER_FM3
from ..support import lanes
from ..support.arrays import Array
from ..support.compiled import inline, kernel
from .chiral import ChiralPrior
from .latents import flat_columns

__all__ = ["ChiralSoundSpeed"]

_RANGES = {
    "chiral_band_position": (0, 1),
    "chiral_a1": (0.1, 1.5),
    "chiral_a2": (1.5, 12),
    "chiral_a3_over_a2": (0.05, 2),
    "chiral_a4": (1.5, 37),
    "chiral_a5": (0.1, 1),
}
_ENERGY_UNIT = 150.33
_LAST_X = 166.7
"""cs² must be at most 1 up to here."""
_CONFORMAL_X = 50.0
"""Here cs² must be rising, so that it nears ⅓ from below, as perturbative QCD has it."""
_FERMI_LIQUID_DENSITY, _FERMI_LIQUID_SPEED = 1.5 * N0, 0.163
"""The most that cs² may be at this density, in fm⁻³."""
_PATH = np.linspace(0, 1, 256) ** 1.5
"""Where cs² is evaluated, as shares of the way in ln x from the band's end to `_LAST_X`. The steps
start short, while the pressure is still small. Ten times as many move R1.4 by under a metre."""


@inline
def _peak(x: float, a1: float, a2: float, a3: float) -> float:
    return a1 * lanes.exp(-0.5 * ((x - a2) / a3) ** 2)


@inline
def _shortfall(x: float, a4: float, a5: float) -> float:
    """Return the share of the step from a6 to ⅓ that lies above `x`."""
    return 1 / (1 + lanes.exp(a5 * (x - a4)))


@inline
def _speed(x: float, a1: float, a2: float, a3: float, a4: float, a5: float, a6: float) -> float:
    return max(_peak(x, a1, a2, a3) + (a6 - 1 / 3) * _shortfall(x, a4, a5) + 1 / 3, 0)


@kernel
def _paths(cores: Array, energy: Array, speed: Array) -> Array:
    """Return the cores that may pass the cuts, and put their paths first in `energy` and `speed`.

    A row of `cores` has a1, a2, a3 / a2, a4 and a5, and then x and cs² at the end of the band.
    """
    rows, count = np.empty(len(cores), np.int64), 0
    for row in range(len(cores)):
        a1, a2, width, a4, a5, first_x, first_speed = cores[row]
        a3 = width * a2
        a6 = 1 / 3 + (first_speed - 1 / 3 - _peak(first_x, a1, a2, a3)) / _shortfall(
            first_x, a4, a5
        )

        # These two cuts need no path, and drop nearly every draw that will be dropped.
        shortfall = _shortfall(_CONFORMAL_X, a4, a5)
        step_slope = (1 / 3 - a6) * a5 * shortfall * (1 - shortfall)
        rises = step_slope > _peak(_CONFORMAL_X, a1, a2, a3) * (_CONFORMAL_X - a2) / a3**2
        if rises and _speed(max(a2, first_x), a1, a2, a3, a4, a5, a6) <= 1:
            span = math.log(_LAST_X / first_x)
            for point in range(len(_PATH)):
                energy[count, point] = _ENERGY_UNIT * first_x * lanes.exp(_PATH[point] * span)
            for point in range(len(_PATH)):
                x = energy[count, point] / _ENERGY_UNIT
                speed[count, point] = _speed(x, a1, a2, a3, a4, a5, a6)
            rows[count], count = row, count + 1
    return rows[:count]


class ChiralSoundSpeed(ChiralPrior):
    """Flat in a1, a2, a3/a2, a4 and a5. Every curve is causal."""

    dimension = len(_RANGES)
    core = "a causal peak in the speed of sound"

    def columns(self, latent: Array) -> dict[str, Array]:
        return flat_columns(latent, _RANGES)

    def curves(self, latent: Array) -> Array:
        columns = self.columns(latent)
        position = columns.pop("chiral_band_position")
        band = self.pieces(position)
        pressure, energy = band.last_piece_at(self.transition * N0 * PER_FM3)
        band_speed = band.gamma[-1] * pressure / (energy + pressure)
        pressure, energy = pressure / GRAMS_PER_MEV, energy / GRAMS_PER_MEV

        cores = np.column_stack([*columns.values(), energy / _ENERGY_UNIT, band_speed])
        paths = np.empty((2, len(cores), len(_PATH)), np.float32)
        rows = _paths(cores, paths[0], paths[1])
        path_energy, speed = paths[:, : len(rows)]
        allowed = speed.max(axis=1) <= 1
        if self.transition * N0 < _FERMI_LIQUID_DENSITY:  # Every band passes this cut itself.
            start = self.transition * N0
            allowed &= _passes_as_fermi_liquid(path_energy, speed, pressure[rows], start)

        followed = self.pieces(position[rows]).curves()
        continue_in_energy_density(followed, path_energy, speed, pressure[rows])
        followed[~allowed] = np.nan
        curves = np.full((len(latent), len(GRID.pressure)), np.nan, dtype=np.float32)
        curves[rows] = followed
        return curves


def _passes_as_fermi_liquid(energy: Array, speed: Array, pressure: Array, start: float) -> Array:
    """Return which paths, from the density `start` in fm⁻³, pass the cut on cs² at 1.5 n0."""
    near = slice(56)  # These points reach past 1.5 n0.
    energy, speed = energy[:, near], speed[:, near]
    widths = np.diff(energy)
    rises = widths * (speed[:, 1:] + speed[:, :-1]) / 2
    middle_pressure = pressure[:, None] + np.cumsum(rises, axis=1) - rises / 2
    steps = widths / (energy[:, 1:] - widths / 2 + middle_pressure)  # d ln n = de / (e + p)
    left = np.log(_FERMI_LIQUID_DENSITY / start) - (np.cumsum(steps, axis=1) - steps)
    gained = (np.clip(left / steps, 0, 1) * np.diff(speed)).sum(axis=1)
    return speed[:, 0] + gained <= _FERMI_LIQUID_SPEED
