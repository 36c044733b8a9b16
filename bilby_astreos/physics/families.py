"""Solved families of stars: their stable branches, and the stars between the solved ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..support.arrays import Array
from .branches import interpolate, locate
from .grid import Grid, read_pressure

__all__ = ["Families"]


@dataclass(frozen=True, eq=False)
class Families:
    """The stars of n EOSs. A star's *place* is a fractional index into its family."""

    grid: Grid
    energy_density: Array
    """In g/cm³, at the grid's pressures: (n, nodes). NaN where only the stars are known."""
    mass: Array
    """In M☉, by rising central pressure: (n, centres). Unstable stars are included."""
    radius: Array
    """In km: (n, centres)."""
    ln_lambda: Array
    """The logarithm of the tidal deformability: (n, centres)."""
    branch_places: Array
    """The two ends of each stable branch, by rising central pressure, then NaN: (n, 6, 2)."""
    branch_masses: Array
    """The masses at those ends."""

    def __len__(self) -> int:
        return len(self.mass)

    @cached_property
    def _heaviest_branch(self) -> tuple[Array, Array]:
        return np.arange(len(self)), np.fmax(self.branch_masses[:, :, 1], 0).argmax(axis=1)

    @property
    def maximum_mass(self) -> Array:
        """The heaviest stable star's mass, or NaN where no star is stable."""
        return self.branch_masses[:, :, 1][self._heaviest_branch]

    @property
    def heaviest(self) -> Array:
        """The heaviest stable star's place."""
        return np.fmax(self.branch_places[:, :, 1][self._heaviest_branch], 0)

    @property
    def most_branches(self) -> int:
        """The greatest number of stable branches in a family."""
        return int(np.isfinite(self.branch_masses[:, :, 1]).any(axis=0).sum())

    @property
    def stable(self) -> Array:
        """Which of the solved stars are stable: (n, centres)."""
        index = np.arange(self.mass.shape[1])
        mask = np.zeros(self.mass.shape, dtype=bool)
        for start, end in self.branch_places.transpose(1, 2, 0):
            if not np.isnan(start).all():
                mask |= (start[:, None] <= index) & (index <= end[:, None])
        return mask

    def branch_of(self, mass: Array | float, pick: Array | float = 0.0) -> Array:
        """Return a branch that holds each mass, or else the nearest.

        `pick`, in [0, 1), chooses among twins, from the least dense to the densest.
        """
        branch = np.zeros(len(self), dtype=np.int64)
        if not (rows := np.flatnonzero(np.isfinite(self.branch_masses[:, 1, 0]))).size:
            return branch
        low, high = self.branch_masses[rows].transpose(2, 1, 0)
        mass, pick = (np.broadcast_to(values, len(self))[rows] for values in (mass, pick))
        gap = np.nan_to_num(np.maximum(np.maximum(low - mass, mass - high), 0), nan=np.inf)
        count = np.cumsum(gap == gap.min(axis=0), axis=0)
        branch[rows] = (count > pick * count[-1]).argmax(axis=0)
        return branch

    def place(self, mass: Array | float, branch: Array | None = None) -> Array:
        """Return the place of one mass in each family, or the end of the branch beyond it."""
        branch = self.branch_of(mass) if branch is None else branch
        wanted = np.empty((len(self), 1))
        wanted[:, 0] = mass
        places = np.fmax(self.branch_places, 0)
        return locate(self.mass, places, np.arange(len(self)), branch, wanted)[:, 0]

    def at(self, values: Array, place: Array) -> Array:
        """Return `values`, such as `radius` or `ln_lambda`, at one place in each family."""
        return interpolate(
            values, np.arange(len(self)), np.ascontiguousarray(place).reshape(-1, 1)
        )[:, 0]

    def tabulate(self, values: Array, masses: Array) -> tuple[Array, Array, Array]:
        """Return `values` at the same ascending `masses` on every stable branch.

        Returns
        -------
        rows
            Which EOS each branch belongs to, ascending.
        ends
            The least and greatest mass of each branch: (branches, 2).
        table
            Shape (branches, masses). Beyond a branch it holds the value at its end.
        """
        rows, branch = map(np.ascontiguousarray, np.nonzero(self.branch_masses[:, :, 1] > 0))
        wanted = np.array([masses], dtype=float)
        places = locate(self.mass, self.branch_places, rows, branch, wanted)
        return rows, self.branch_masses[rows, branch], interpolate(values, rows, places)

    def central_pressure(self, place: Array) -> Array:
        """Return the central pressure at one place in each family, or NaN for stars alone."""
        pressure = read_pressure(self.grid.pressure[self.grid.centres], place)
        return np.where(np.isnan(self.energy_density[:, 0]), np.nan, pressure.T).T
