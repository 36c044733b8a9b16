"""The pressures at which EOS curves are held and stars are solved."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Array
from .crust import JOINS, crust_density, crust_enthalpy
from .units import C2, PER_KM2

__all__ = [
    "BARE_SURFACE",
    "CORE",
    "CRUST_DENSITY",
    "GRID",
    "OUTER_PRESSURE",
    "PAPER_NODES",
    "Grid",
    "read_pressure",
    "with_midpoints",
]

BARE_SURFACE = 1e14
"""A curve that is denser than this at its first node, in g/cm³, is self-bound and has no crust."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Nodes for the solver, which steps between even nodes and reads odd ones as midpoints."""

    pressure: Array
    """Non-decreasing, of odd length. A step of no width holds a jump in density."""
    centres: Array
    """The even nodes whose pressures are the stars' central ones."""
    surface_enthalpy: float
    """∫ dp / (e + p) below the first node, where matter adds to the radius but not to the mass."""

    @property
    def geometric_pressure(self) -> Array:
        """The pressures in km⁻², in the solver's precision."""
        return (self.pressure * (PER_KM2 / C2)).astype(np.float32)

    @property
    def widths(self) -> Array:
        """The solver's steps in ln p."""
        return np.diff(np.log(self.pressure[::2])).astype(np.float32)


def with_midpoints(ends: Array) -> Array:
    """Return the nodes of steps that have these ends."""
    nodes = np.repeat(ends, 2)[:-1]
    nodes[1::2] = np.sqrt(ends[:-1] * ends[1:])
    return nodes


def read_pressure(pressures: Array, place: Array) -> Array:
    """Return the pressure at fractional indices into `pressures`, straight in ln p between them."""
    ln_pressure = np.log(pressures)
    held = np.clip(place, 0, len(pressures) - 1)
    left = np.fmin(held, len(pressures) - 2).astype(np.intp)
    return np.exp(ln_pressure[left] + (held - left) * np.diff(ln_pressure)[left])


_PAPER_ENDS, _PAPER_POINTS = (2.024e32, 2.517e36), 105
_INNER_CRUST = with_midpoints(np.array([JOINS[1], *np.geomspace(JOINS[2], _PAPER_ENDS[0], 4)]))[:-1]
_CORE = _PAPER_ENDS[0] * (_PAPER_ENDS[1] / _PAPER_ENDS[0]) ** (np.arange(113) / (_PAPER_POINTS - 1))

CORE = len(_INNER_CRUST)
"""The first node of the core."""
PAPER_NODES = slice(CORE, CORE + _PAPER_POINTS)
"""The grid of McGinn et al."""
GRID = Grid(
    pressure=np.concatenate([_INNER_CRUST, _CORE]),
    centres=np.arange(CORE + 22, CORE + len(_CORE), 2),
    surface_enthalpy=float(crust_enthalpy(JOINS[1])),
)
"""The grid of every prior: the inner crust, then the paper's grid, continued to 5.2e36 dyn/cm²."""
CRUST_DENSITY = crust_density(GRID.pressure)
OUTER_PRESSURE = np.sort([JOINS[0], *np.geomspace(1e20, JOINS[1], 12)[:-1]])
"""The outer crust, which every curve shares, and which results hold before the grid."""
