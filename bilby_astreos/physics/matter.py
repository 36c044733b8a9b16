"""The thermodynamics of cold matter along EOS curves, in nuclear units.

A curve gives the energy density e at each pressure p. The first law at zero temperature then gives
the chemical potential, the baryon density and the sound speed:

    μ = μ(surface) exp ∫ dp / (e + p),        n = (e + p) / μ,        cs² = dp / de.

Between the grid's nodes, the logarithm of each quantity is straight in ln p.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..support.arrays import Array
from ..support.compiled import kernel
from .grid import BARE_SURFACE, Grid, read_pressure
from .units import BARYON_MASS_MEV, C2, MEV_PER_FM3

__all__ = ["Matter", "State"]

_ROUNDING = np.finfo(np.float32).eps


@kernel
def _positions(densities: Array, wanted: Array) -> Array:
    """Return the fractional nodes of `wanted`, (n, k), in rising rows, or NaN beyond a row."""
    positions = np.full(wanted.shape, np.nan)
    last = densities.shape[1] - 1
    for row in range(len(wanted)):
        left = 0
        for k in range(wanted.shape[1]):
            target = wanted[row, k]
            if densities[row, 0] <= target <= densities[row, last]:
                while densities[row, left] > target:
                    left -= 1
                while densities[row, left + 1] < target:
                    left += 1
                rise = np.log(densities[row, left + 1] / densities[row, left])
                positions[row, k] = left + np.log(target / densities[row, left]) / max(rise, 1e-30)
    return positions


@kernel
def _rises_in_ln_potential(
    energy_density: Array, pressure: Array, half_widths: Array, surface: Array
) -> Array:
    """Return ∫ dp / (e + p) up to each node, by the trapezium rule in ln p: (n, nodes)."""
    rises, slope = np.empty_like(energy_density), np.empty_like(pressure)
    for row in range(len(rises)):
        for node in range(len(pressure)):
            slope[node] = pressure[node] / (energy_density[row, node] + pressure[node])
        total = rises[row, 0] = surface[row]
        for step in range(len(half_widths)):
            total += (slope[step] + slope[step + 1]) * half_widths[step]
            rises[row, step + 1] = total
    return rises


@kernel
def _step_speeds(energy_density: Array, pressure_steps: Array) -> Array:
    speeds = np.empty((len(energy_density), len(pressure_steps)), np.float32)
    for row in range(len(speeds)):
        for step in range(len(pressure_steps)):
            low, high = energy_density[row, step], energy_density[row, step + 1]
            # A bare star's outermost steps change e by less than its rounding.
            speeds[row, step] = pressure_steps[step] / np.maximum(high - low, _ROUNDING * high)
    return speeds


def _read(values: Array, position: Array) -> Array:
    """Return rows of positive `values`, (n, nodes), at fractional nodes, (n,) or (n, k)."""
    left = np.fmin(np.fmax(position, 0), values.shape[1] - 2).astype(np.intp)
    row_starts = values.shape[1] * np.arange(len(position)).reshape(-1, *[1] * (position.ndim - 1))
    below, above = values.take(row_starts + left), values.take(row_starts + left + 1)
    return below * np.exp((position - left) * np.log(above / below))


@dataclass(frozen=True, eq=False)
class State:
    """Matter at some points of each curve. Every array has the shape of `position`."""

    matter: "Matter"
    position: Array
    """The fractional node of each point, or NaN where a curve has no such point."""

    def only(self, where: Array) -> "State":
        """Return the state with NaN at all the other points."""
        return State(self.matter, np.where(where, self.position, np.nan))

    @property
    def pressure(self) -> Array:
        """In MeV/fm³."""
        return read_pressure(self.matter.pressure, self.position)

    @property
    def energy_density(self) -> Array:
        """In MeV/fm³, including the rest mass."""
        return _read(self.matter.curves, self.position) * (C2 / MEV_PER_FM3)

    @property
    def baryon_density(self) -> Array:
        """In fm⁻³."""
        return _read(self.matter.baryon_density, self.position)

    @property
    def chemical_potential(self) -> Array:
        """Of a baryon, in MeV."""
        return _read(self.matter.chemical_potential, self.position)

    @property
    def sound_speed_squared(self) -> Array:
        """In units of c²."""
        in_steps = self.matter.step_sound_speed_squared
        return _read(in_steps, np.clip(self.position - 0.5, 0, in_steps.shape[1] - 1))


class Matter:
    """The matter of n curves. Each quantity is worked out when it is first used.

    Parameters
    ----------
    grid
        The pressures of the nodes.
    energy_density
        In g/cm³, of shape (n, nodes).
    """

    def __init__(self, grid: Grid, energy_density: Array) -> None:
        self.pressure = grid.pressure / MEV_PER_FM3
        """In MeV/fm³: (nodes,)."""
        self.curves = energy_density
        """As they were given."""
        self._surface_enthalpy = grid.surface_enthalpy * (energy_density[:, 0] < BARE_SURFACE)

    @cached_property
    def energy_density(self) -> Array:
        """In MeV/fm³: (n, nodes)."""
        return self.curves * np.float32(C2 / MEV_PER_FM3)

    @cached_property
    def chemical_potential(self) -> Array:
        """In MeV: (n, nodes)."""
        half_widths = np.diff(np.log(self.pressure)) / 2
        arrays = self.energy_density, self.pressure, half_widths, self._surface_enthalpy
        potential = _rises_in_ln_potential(*(np.asarray(a, np.float32) for a in arrays))
        np.exp(potential, out=potential)
        potential *= np.float32(BARYON_MASS_MEV)
        return potential

    @cached_property
    def baryon_density(self) -> Array:
        """In fm⁻³: (n, nodes)."""
        density = self.energy_density + self.pressure.astype(np.float32)
        density /= self.chemical_potential
        return density

    @cached_property
    def step_sound_speed_squared(self) -> Array:
        """dp/de from each node to the next, in units of c²: (n, nodes − 1)."""
        return _step_speeds(self.energy_density, np.diff(self.pressure).astype(np.float32))

    def at_density(self, baryon_density: Array | float) -> State:
        """Return each curve's state, whether or not a star holds it, or NaN beyond the grid.

        `baryon_density` is in fm⁻³. A number gives arrays of shape (n,), and an array of shape (k,)
        or (n, k) gives (n, k).
        """
        columns = np.atleast_1d(baryon_density).shape[-1]
        wanted = np.empty((len(self.energy_density), columns))
        wanted[:] = baryon_density
        positions = _positions(self.baryon_density, wanted)
        return State(self, positions if np.ndim(baryon_density) else positions[:, 0])

    def at_pressure(self, pressure: Array) -> State:
        """Return each curve's state at its own pressures in dyn/cm², of shape (n,) or (n, k)."""
        nodes = np.log(self.pressure * MEV_PER_FM3)
        return State(self, np.interp(np.log(pressure), nodes, np.arange(len(nodes))))
