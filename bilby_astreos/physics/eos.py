"""`EOS`: a batch of curves with their stars, and the questions that everything else asks of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Array
from ..support.errors import InputError
from ..support.threads import batches, threaded
from .branches import MAX_BRANCHES, find_branches
from .families import Families
from .grid import GRID, Grid
from .matter import Matter, State
from .moments import integrate_moments
from .structure import integrate
from .units import C2, GRAMS_PER_MEV, MEV_PER_FM3, PER_FM3, SOLAR_MASS_KM, G

__all__ = ["EOS", "LIGHTEST_STAR", "solve", "solve_batch"]

LIGHTEST_STAR = 0.5
"""The least mass that any analysis covers, in M☉."""

_ARRAYS = ("energy_density", "mass", "radius", "ln_lambda", "branch_places", "branch_masses")
_PRESSURE_UNITS = {"dyn/cm^2": MEV_PER_FM3, "MeV/fm^3": 1.0}
_DENSITY_UNITS = {"g/cm^3": GRAMS_PER_MEV, "MeV/fm^3": 1.0}
"""One MeV/fm³ in each unit."""
_KM3_IN_G_CM2 = 1e15 * C2 / G
_ROUNDING = 1e-6
"""How far past the end of a branch a mass may be, in M☉, and still be on it."""


def _one_mev_per_fm3(unit: str, units: Mapping[str, float]) -> float:
    if unit not in units:
        raise InputError(f"there is no unit {unit!r}: choose {' or '.join(map(repr, units))}")
    return units[unit]


@dataclass(frozen=True, eq=False)
class EOS(Families):
    """A batch of n equations of state, with their stars.

    Each `*_at` method takes a number and returns shape (n,), or takes k numbers and returns (n, k).
    It gives NaN where there is no stable star, or beyond the centre of the heaviest star, since no
    observation tests a curve there and it need not be causal.
    """

    parameters: Mapping[str, Array] = field(default_factory=dict)
    """The prior's own parameters by name, each of shape (n,)."""

    def __getitem__(self, rows: Array | slice) -> "EOS":
        arrays = {name: getattr(self, name)[rows] for name in _ARRAYS}
        parameters = {name: values[rows] for name, values in self.parameters.items()}
        return EOS(self.grid, **arrays, parameters=parameters)

    def blank(self, n: int) -> "EOS":
        """Return room for `n` EOSs like these, to `fill`."""

        def room(values: Array) -> Array:
            return np.empty((n, *values.shape[1:]), values.dtype)

        arrays = {name: room(getattr(self, name)) for name in _ARRAYS}
        parameters = {name: room(values) for name, values in self.parameters.items()}
        return EOS(self.grid, **arrays, parameters=parameters)

    def fill(self, rows: slice, part: "EOS") -> None:
        """Copy some EOSs into a `blank` batch."""
        for name in _ARRAYS:
            getattr(self, name)[rows] = getattr(part, name)
        for name, values in self.parameters.items():
            values[rows] = part.parameters[name]

    @staticmethod
    def join(parts: Sequence["EOS"]) -> "EOS":
        """Return the EOSs of all the parts, which share one grid, in order."""
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS}
        parameters = {
            name: np.concatenate([part.parameters[name] for part in parts])
            for name in parts[0].parameters
        }
        return EOS(parts[0].grid, **arrays, parameters=parameters)

    @cached_property
    def matter(self) -> Matter:
        """The curves in nuclear units, all the way along the grid."""
        return Matter(self.grid, self.energy_density)

    @cached_property
    def heaviest_centre(self) -> State:
        """The matter at the centre of the heaviest star, which is as far as a curve is trusted."""
        return self.matter.at_pressure(self.central_pressure(self.heaviest))

    @property
    def greatest_baryon_density(self) -> Array:
        """At the centre of the heaviest star, in fm⁻³."""
        return self.heaviest_centre.baryon_density

    @property
    def greatest_sound_speed_squared(self) -> Array:
        """Anywhere in the heaviest star, in units of c²."""
        in_steps, centre = self.matter.step_sound_speed_squared, self.heaviest_centre
        starts = in_steps.shape[1] * np.arange(len(self))
        ends = starts + np.fmin(np.fmax(centre.position, 1), in_steps.shape[1]).astype(int)
        # Every other stretch lies inside a star. The added step lets the last end with its row.
        stretches = np.column_stack([starts, ends]).ravel()
        inside = np.maximum.reduceat(np.append(in_steps, in_steps.dtype.type(0)), stretches)[::2]
        return np.maximum(inside, centre.sound_speed_squared)

    def density_at(self, pressure: Array) -> Array:
        """Return each curve's energy density in g/cm³, at its own `pressure`, (n,), in dyn/cm²."""
        return self.matter.at_pressure(pressure).energy_density * _DENSITY_UNITS["g/cm^3"]

    def nearest_star(self, mass: float) -> Array:
        """Return the place of each family's stable star of this mass, or else of the nearest.

        Twins are equally likely. The far digits of the maximum mass choose between them, so that
        one EOS always gives one answer.
        """
        return self.place(mass, self.branch_of(mass, self.maximum_mass * 1e4 % 1))

    def _of_stars(self, values: Array, mass: ArrayLike) -> Array:
        """Return `values`, of shape (n, centres), at the stable stars of some masses."""
        masses = np.asarray(mass, dtype=float)
        found = np.empty((len(self), masses.size))
        lightest, heaviest = np.moveaxis(self.branch_masses, 2, 0)
        for k, one in enumerate(masses.flat):
            exists = ((lightest - _ROUNDING <= one) & (one <= heaviest + _ROUNDING)).any(axis=1)
            place = self.nearest_star(np.nan_to_num(one))
            found[:, k] = np.where(exists, self.at(values, place), np.nan)
        return found.reshape(len(self), *masses.shape)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        """ln(I / km³) and the baryon mass in km, of every solved star."""
        inertia, baryon_mass = np.empty((2, *self.mass.shape), dtype=np.float32)
        rest_mass_density = self.matter.baryon_density * np.float32(PER_FM3)
        grid = self.grid

        def fill(rows: slice) -> None:
            curves = self.energy_density[rows], rest_mass_density[rows]
            nodes = grid.geometric_pressure, grid.widths, grid.centres
            integrate_moments(*curves, *nodes, inertia[rows], baryon_mass[rows])

        threaded(fill, batches(len(self)))
        solved = np.isfinite(self.mass) & (inertia > 0)
        return np.log(np.where(solved, inertia, np.nan)), np.where(solved, baryon_mass, np.nan)

    def radius_at(self, mass: ArrayLike) -> Array:
        """Return the radius, in km, of the star of each `mass` in M☉."""
        return self._of_stars(self.radius, mass)

    def lambda_at(self, mass: ArrayLike) -> Array:
        """Return the dimensionless tidal deformability of the star of each `mass` in M☉."""
        return np.exp(self._of_stars(self.ln_lambda, mass))

    def moment_of_inertia_at(self, mass: ArrayLike) -> Array:
        """Return the moment of inertia, in g cm², of the slowly spinning star of each `mass`."""
        return np.exp(self._of_stars(self._moments[0], mass)) * _KM3_IN_G_CM2

    def baryon_mass_at(self, mass: ArrayLike) -> Array:
        """Return the rest mass in M☉, at 931.494 MeV a baryon, of the star of each `mass`."""
        return self._of_stars(self._moments[1], mass) / SOLAR_MASS_KM

    def state_at(self, baryon_density: ArrayLike) -> State:
        """Return the matter at baryon densities in fm⁻³, as far as the heaviest star's centre."""
        densities = np.asarray(baryon_density, dtype=float)
        state = self.matter.at_density(densities.ravel())
        trusted = state.only(state.position <= self.heaviest_centre.position[:, None] + 1e-4)
        return State(self.matter, trusted.position.reshape(len(self), *densities.shape))

    def pressure_at(self, baryon_density: ArrayLike, unit: str = "dyn/cm^2") -> Array:
        """Return the pressure at each `baryon_density` in fm⁻³, in `dyn/cm^2` or `MeV/fm^3`."""
        return _one_mev_per_fm3(unit, _PRESSURE_UNITS) * self.state_at(baryon_density).pressure

    def energy_density_at(self, baryon_density: ArrayLike, unit: str = "g/cm^3") -> Array:
        """Return the energy density at each `baryon_density` in fm⁻³, in `g/cm^3` or `MeV/fm^3`."""
        return _one_mev_per_fm3(unit, _DENSITY_UNITS) * self.state_at(baryon_density).energy_density

    def sound_speed_squared_at(self, baryon_density: ArrayLike) -> Array:
        """Return the squared sound speed, in units of c², at each `baryon_density` in fm⁻³."""
        return self.state_at(baryon_density).sound_speed_squared

    def chemical_potential_at(self, baryon_density: ArrayLike) -> Array:
        """Return the baryon chemical potential, in MeV, at each `baryon_density` in fm⁻³."""
        return self.state_at(baryon_density).chemical_potential


def solve_batch(
    energy_density: Array, grid: Grid = GRID, *, first_peak: Array | bool = False
) -> EOS:
    """Solve on the calling thread. See `solve`."""
    n = len(energy_density)
    energy_density = np.ascontiguousarray(energy_density, dtype=np.float32)
    first_peak = np.full(n, first_peak)
    out = np.full((3, n, len(grid.centres)), np.nan, dtype=np.float32)
    nodes = grid.geometric_pressure, grid.widths, grid.centres, grid.surface_enthalpy
    integrate(energy_density, *nodes, first_peak, out)
    mass, radius, deformability = out
    places, masses = np.full((2, n, MAX_BRANCHES, 2), np.nan)
    find_branches(mass, radius, first_peak, places, masses)
    ln_lambda = np.log(deformability, out=deformability)
    return EOS(grid, energy_density, mass, radius, ln_lambda, places, masses)


def solve(energy_density: Array, grid: Grid = GRID, *, first_peak: Array | bool = False) -> EOS:
    """Return the stars of many EOSs, using every thread.

    Parameters
    ----------
    energy_density
        In g/cm³, of shape (EOSs, nodes), at the grid's pressures.
    grid
        Those pressures, and which of them are central ones.
    first_peak
        Whether each family ends at the first peak of its mass, and so has no twins.
    """
    peaks = np.full(len(energy_density), first_peak)
    return EOS.join(
        threaded(
            lambda rows: solve_batch(energy_density[rows], grid, first_peak=peaks[rows]),
            batches(len(energy_density)),
        )
    )
