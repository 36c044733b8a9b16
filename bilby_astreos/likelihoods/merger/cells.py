"""A merger's fitted likelihood, laid out on cells in q and the chirp mass.

All that does not depend on the EOS is worked out here, once. A star's *tide* is Λ m⁶, which is so
nearly flat in the mass that a coarse table of it can be read linearly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...physics.binary import component_masses, flat_mass_density, tidal_coefficients
from ...physics.eos import LIGHTEST_STAR
from ...support.arrays import Array
from ..mass_grid import place_among_nodes
from .asymmetry import AsymmetryCoefficients
from .fit import MergerFit
from .lattice import Lattice, LatticeValues, lattice_of

__all__ = ["CELL", "UNBOUNDED", "CellBatch", "Cells", "cells_of", "lattice_for", "perturbed_cells"]

UNBOUNDED = (-np.inf, np.inf)

CELL = np.dtype(
    [
        # Where each mass lies in `MASSES`.
        ("node_1", "i4"),
        ("node_2", "i4"),
        ("ahead_1", "f4"),
        ("ahead_2", "f4"),
        # The cell's share of a prior that is flat in m1 and m2.
        ("ln_weight", "f4"),
        # Its row of the table of ln L, and the column there, which is linear in the two tides.
        ("row_start", "u4"),
        ("last_column", "f4"),
        ("column_0", "f4"),
        ("column_per_tide_1", "f4"),
        ("column_per_tide_2", "f4"),
        # Λ̃ and δΛ̃ are linear in them too.
        ("tilde_per_tide_1", "f4"),
        ("tilde_per_tide_2", "f4"),
        ("delta_per_tide_1", "f4"),
        ("delta_per_tide_2", "f4"),
        # The arguments of `asymmetry_term`.
        *((name, "f4") for name in AsymmetryCoefficients._fields),
        # The range of Λ̃ that the user allows.
        ("least_tilde", "f4"),
        ("greatest_tilde", "f4"),
    ]
)
"""What the integral needs of one cell."""

_NO_ASYMMETRY = AsymmetryCoefficients(*np.zeros((len(AsymmetryCoefficients._fields), 1)))
_POPULATION_CHIRP_STEP = 0.03
"""In M☉: the width of the narrowest peak that a population may have."""


@dataclass(frozen=True, eq=False)
class Cells:
    """One merger, scaled so that its integral is 1 if every q has its best Λ̃, with flat masses."""

    terms: Array
    """A `CELL` for each."""
    table: Array
    """ln L, by row and by the lattice's y."""
    lattice: Lattice
    ln_scale: float
    """What was taken from the fit's ln L."""
    primary_is_black_hole: bool
    q: Array
    """Each cell's centre."""
    chirp_cell: Array
    """Which of the lattice's chirp masses each cell has."""
    star_masses: tuple[float, float]
    """The least and greatest mass at which Λ is needed."""


@dataclass(frozen=True, eq=False)
class CellBatch:
    """The cells of some mergers, end to end."""

    terms: Array
    table: Array
    first_cell: Array
    """Of each merger, and then the number of cells."""
    first_entry: Array
    """Of each merger's part of `table`, which is flat."""
    has_hole: Array

    @staticmethod
    def of(mergers: Sequence[Cells]) -> "CellBatch":
        """Return the batch of these mergers."""
        return CellBatch(
            terms=np.concatenate([cells.terms for cells in mergers]),
            table=np.concatenate([cells.table.ravel() for cells in mergers], dtype=np.float32),
            first_cell=np.cumsum([0, *(len(cells.terms) for cells in mergers)]),
            first_entry=np.cumsum([0, *(cells.table.size for cells in mergers)]),
            has_hole=np.array([cells.primary_is_black_hole for cells in mergers]),
        )

    def cell_by_cell(self) -> "CellBatch":
        """Return the batch in which each of these cells is a merger of its own."""
        counts, first_cell = np.diff(self.first_cell), np.arange(len(self.terms) + 1)
        first_entry = np.append(np.repeat(self.first_entry[:-1], counts), len(self.table))
        has_hole = np.repeat(self.has_hole, counts)
        return CellBatch(self.terms, self.table, first_cell, first_entry, has_hole)


def lattice_for(fit: MergerFit, *, flat_masses: bool) -> Lattice:
    """Return the lattice that resolves a fit, and any population but a flat one too."""
    return lattice_of(fit, np.inf if flat_masses else _POPULATION_CHIRP_STEP)


def cells_of(
    fit: MergerFit, lattice: Lattice, tilde_bounds: tuple[float, float] = UNBOUNDED
) -> Cells:
    """Lay out a merger on a lattice. Its likelihood is zero for Λ̃ outside `tilde_bounds`."""
    values, chirps = lattice.values(fit), lattice.chirp.masses
    heavy_enough = component_masses(chirps[:, None], lattice.q)[1] >= LIGHTEST_STAR
    chirp_cell, q_cell = np.nonzero(heavy_enough)
    q = lattice.q[q_cell]
    mass_1, mass_2 = component_masses(chirps[chirp_cell], q)

    terms = np.zeros(len(q), CELL)
    terms["node_1"], terms["ahead_1"] = place_among_nodes(mass_1)
    terms["node_2"], terms["ahead_2"] = place_among_nodes(mass_2)
    a1, a2, b1, b2 = tidal_coefficients(q)
    per_tide_1, per_tide_2 = mass_1**-6, mass_2**-6
    terms["tilde_per_tide_1"], terms["tilde_per_tide_2"] = a1 * per_tide_1, a2 * per_tide_2
    terms["delta_per_tide_1"], terms["delta_per_tide_2"] = b1 * per_tide_1, b2 * per_tide_2
    terms["least_tilde"], terms["greatest_tilde"] = tilde_bounds

    y_step = lattice.y[1] - lattice.y[0]
    columns_per_tilde = 1 / (fit.coordinates.unit(q) * y_step)
    terms["row_start"] = values.row[chirp_cell, q_cell] * len(lattice.y)
    terms["last_column"] = len(lattice.y) - 2
    terms["column_0"] = (fit.coordinates.y(q, 0 * q) - lattice.y[0]) / y_step
    terms["column_per_tide_1"] = a1 * per_tide_1 * columns_per_tilde
    terms["column_per_tide_2"] = a2 * per_tide_2 * columns_per_tilde
    _set_fitted_terms(terms, fit, values, q, chirp_cell)

    stars = mass_2 if fit.primary_is_black_hole else np.append(mass_1, mass_2)
    return Cells(
        terms=terms,
        table=values.table.astype(np.float32),
        lattice=lattice,
        ln_scale=values.ln_scale,
        primary_is_black_hole=fit.primary_is_black_hole,
        q=q,
        chirp_cell=chirp_cell,
        star_masses=(stars.min(initial=np.inf), stars.max(initial=LIGHTEST_STAR)),
    )


def perturbed_cells(cells: Cells, fits: Sequence[MergerFit]) -> list[Cells]:
    """Return the same cells for each of some perturbed copies of their fit."""
    copies = []
    for fit, values in zip(fits, cells.lattice.values_of(fits), strict=True):
        terms = cells.terms.copy()
        _set_fitted_terms(terms, fit, values, cells.q, cells.chirp_cell)
        table = values.table.astype(np.float32)
        copies.append(replace(cells, terms=terms, table=table, ln_scale=values.ln_scale))
    return copies


def _set_fitted_terms(
    terms: Array, fit: MergerFit, values: LatticeValues, q: Array, chirp_cell: Array
) -> None:
    """Fill in the fields of `CELL` that depend on the fit's coefficients."""
    terms["ln_weight"] = np.log(flat_mass_density(q)) + values.ln_share[chirp_cell]
    asymmetry = fit.asymmetry.coefficients(q) if fit.asymmetry else _NO_ASYMMETRY
    for name, coefficient in asymmetry._asdict().items():
        terms[name] = coefficient
