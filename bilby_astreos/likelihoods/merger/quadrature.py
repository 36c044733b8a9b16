"""The integral of each merger's likelihood over its two masses, for each EOS.

    L̄(EOS, θ) = ∫ dm1 dm2 p(m1, m2 | θ) L(m1, m2, Λ(m1), Λ(m2))

is a sum over the cells of `cells_of`. A *pair* is one EOS with a branch for each object; most EOSs
have only one. A cell has the same masses for every pair, so the pairs fill the lanes of the CPU's
vectors.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...support.arrays import Array
from ...support.compiled import aligned, inline, kernel
from ..population.weights import MassWeights
from .asymmetry import asymmetry_term
from .blocks import LANES, between, in_blocks
from .cells import CellBatch
from .tides import Tides

__all__ = ["ChosenCells", "Pairs"]

f32 = np.float32
_MERGERS_IN_CACHE = 32
"""Every block is summed for so many mergers, before the next ones' cells are fetched."""
_DEPTH = 64
"""ln L is held above minus this, far below anything that PE samples can measure. The sums are
scaled up by its exponential, which leaves the rest of single precision to the population."""

_ROLES = 5
_TIDE_1, _TIDE_2, _WEIGHT_1, _WEIGHT_2, _WEIGHT_WITH_HOLE = range(_ROLES)
"""What the tables of a block of pairs are for. One table may have several of these roles."""
_WORKSPACE = 8 * LANES
_COLUMN, _BELOW, _ABOVE, _LN_L, _WEIGHT, _TOTAL, _PASSED, _STOP = range(0, _WORKSPACE, LANES)
"""The rows of one flat workspace, whose fixed offsets show the compiler that they are apart."""

_asymmetry_term = inline(asymmetry_term)


@inline
def _scaled_exp(ln_value: Any) -> Any:
    """Return exp(`ln_value` + `_DEPTH`), in arithmetic that fills vectors as `exp` does not."""
    x = min(max(ln_value, f32(-_DEPTH)), f32(12)) * f32(1 / _DEPTH)
    root = f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * f32(1 / 24))))
    root *= f32(np.e)
    for _ in range(6):  # The 64th power. It is good to 0.1% down to e⁻¹⁷, and rises everywhere.
        root *= root
    return root


@inline
def _place_cell(
    work: Array, tables: Array, roles: Array, cell: Any, first_node: int, has_hole: bool
) -> None:
    """Find each pair's column of the table, its weight, and the rest of its ln L."""
    star_1 = f32(0) if has_hole else f32(1)
    node_2, ahead_1, ahead_2 = cell.node_2 - first_node, cell.ahead_1, cell.ahead_2
    node_1 = node_2 if has_hole else cell.node_1 - first_node
    tides_1, tides_2, weights_1 = roles[_TIDE_1], roles[_TIDE_2], roles[_WEIGHT_1]
    weights_2 = roles[_WEIGHT_WITH_HOLE if has_hole else _WEIGHT_2]
    for i in range(LANES):
        tide_1 = star_1 * between(tables, tides_1, node_1, ahead_1, i)
        tide_2 = between(tables, tides_2, node_2, ahead_2, i)
        weight = star_1 * between(tables, weights_1, node_1, ahead_1, i) + (f32(1) - star_1)
        weight *= between(tables, weights_2, node_2, ahead_2, i)
        tilde = cell.tilde_per_tide_1 * tide_1 + cell.tilde_per_tide_2 * tide_2
        delta = cell.delta_per_tide_1 * tide_1 + cell.delta_per_tide_2 * tide_2
        allowed = (cell.least_tilde <= tilde) & (tilde <= cell.greatest_tilde)
        asymmetry = _asymmetry_term(
            tilde,
            delta,
            cell.ridge,
            cell.ridge_per_tilde,
            cell.slope,
            cell.slope_per_tilde,
            cell.curvature,
            cell.ceiling,
        )
        column = cell.column_0 + cell.column_per_tide_1 * tide_1 + cell.column_per_tide_2 * tide_2
        work[_COLUMN + i] = column
        work[_LN_L + i] = cell.ln_weight + asymmetry
        work[_WEIGHT + i] = weight if allowed else f32(0)


@inline
def _add_cell(work: Array, lefts: Array, table: Array, start: np.uint64, last: float) -> None:
    """Read the table, which goes on straight beyond its ends, and add the cell to the totals."""
    for i in range(LANES):
        column = work[_COLUMN + i]
        lefts[i] = np.int32(min(column, last) if column > 0 else f32(0))
    for i in range(LANES):  # This loop alone goes lane by lane, so it does nothing else.
        entry = start + np.uint32(lefts[i])
        work[_BELOW + i], work[_ABOVE + i] = table[entry], table[entry + np.uint32(1)]
    for i in range(LANES):
        below, ahead = work[_BELOW + i], work[_COLUMN + i] - f32(lefts[i])
        ln_l = work[_LN_L + i] + below + ahead * (work[_ABOVE + i] - below)
        work[_TOTAL + i] += _scaled_exp(ln_l) * work[_WEIGHT + i]
        work[_PASSED + i] += f32(1) if work[_TOTAL + i] <= work[_STOP + i] else f32(0)


@kernel
def _sum_cells(
    blocks: Array,
    roles: Array,
    first_node: int,
    terms: Array,
    table: Array,
    first_cell: Any,
    first_entry: Array,
    has_hole: Array,
    stop: Array,
    totals: Array,
    passed: Array,
) -> None:
    """Fill `totals`, of shape (mergers, pairs), with the scaled sums.

    `passed` gets the cell of the last merger in which each pair's sum went above its `stop`.
    """
    work, lefts = aligned(_WORKSPACE), np.empty(LANES, np.int32)
    for job in range(len(blocks) * -(-len(has_hole) // _MERGERS_IN_CACHE)):
        group, block = divmod(job, len(blocks))
        tables, first, start = blocks[block], block * LANES, group * _MERGERS_IN_CACHE
        for merger in range(start, min(start + _MERGERS_IN_CACHE, len(has_hole))):
            for i in range(LANES):
                work[_TOTAL + i], work[_PASSED + i], work[_STOP + i] = 0, 0, stop[first + i]
            for k in range(first_cell[merger], first_cell[merger + 1]):
                _place_cell(work, tables, roles, terms[k], first_node, has_hole[merger])
                row = np.uint64(first_entry[merger] + terms[k].row_start)
                _add_cell(work, lefts, table, row, terms[k].last_column)
            for i in range(LANES):
                totals[merger, first + i], passed[first + i] = work[_TOTAL + i], work[_PASSED + i]


@dataclass(frozen=True, eq=False)
class ChosenCells:
    """A cell and two branches for each EOS, drawn from their posterior. Each is of shape (n,)."""

    cell: Any
    branch_1: Array
    """Counted within the EOS."""
    branch_2: Array
    lambda_tilde: Array
    """At the cell's centre, as is the next."""
    delta_lambda_tilde: Array


class Pairs:
    """A batch of n EOSs and populations, laid out for the integral.

    Parameters
    ----------
    primaries, secondaries
        What each object may be. They differ only if a primary may also be a black hole.
    weights
        The population, at the nodes of the tides.
    """

    def __init__(self, primaries: Tides, secondaries: Tides, weights: MassWeights) -> None:
        counts = primaries.branch_counts * secondaries.branch_counts
        self._first_node, self._first_pair = primaries.nodes.start, np.cumsum(counts) - counts
        self._owner = owner = np.repeat(np.arange(len(counts)), counts)
        within = np.arange(len(owner)) - self._first_pair[owner]
        self._branch_1, self._branch_2 = np.divmod(within, secondaries.branch_counts[owner])

        self._roles = np.arange(_ROLES)
        if len(owner) == len(counts) and weights.primary is weights.secondary is weights.with_hole:
            # Usually each EOS is one pair, whose two stars can share their tables.
            tables = [secondaries.values, secondaries.branch_share * weights.secondary]
            self._roles = (self._roles >= _WEIGHT_1).astype(int)
        else:
            tables = self._tables(primaries, secondaries, weights)
        self._blocks = in_blocks(tables)

    def _tables(self, primaries: Tides, secondaries: Tides, weights: MassWeights) -> list[Array]:
        """Return a table of shape (pairs, nodes) for each role."""
        one = primaries.first_branch[self._owner] + self._branch_1
        two = secondaries.first_branch[self._owner] + self._branch_2
        own = self._owner if len(weights.primary) > 1 else 0
        share_2 = secondaries.branch_share[two]
        with_hole = share_2 * weights.with_hole[own]
        with_hole[self._branch_1 > 0] = 0  # A black hole has no branches to count.
        return [
            primaries.values[one],
            secondaries.values[two],
            primaries.branch_share[one] * weights.primary[own],
            share_2 * weights.secondary[own],
            with_hole,
        ]

    def _sum(self, batch: CellBatch, stop: Array | float = np.inf) -> tuple[Array, Array]:
        pairs, lanes = len(self._owner), len(self._blocks) * LANES
        stops, passed = np.zeros((2, lanes), f32)
        stops[:pairs], totals = stop, np.empty((len(batch.has_hole), lanes), f32)
        mergers = batch.terms, batch.table, batch.first_cell, batch.first_entry, batch.has_hole
        _sum_cells(self._blocks, self._roles, self._first_node, *mergers, stops, totals, passed)
        return totals[:, :pairs], passed[:pairs]

    def ln_integrals(self, batch: CellBatch) -> Array:
        """Return ln L̄, of shape (mergers, n), with the population as it was given."""
        totals = self._sum(batch)[0]
        if len(self._owner) > len(self._first_pair):
            totals = np.add.reduceat(totals, self._first_pair, axis=1)
        with np.errstate(divide="ignore"):
            return np.log(totals) - f32(_DEPTH)

    def mean_terms(self, batch: CellBatch) -> Array:
        """Return each cell's term of the sum, up to a constant, averaged over the pairs."""
        return self._sum(batch.cell_by_cell())[0].mean(axis=1)

    def choose(self, merger: CellBatch, rng: np.random.Generator) -> ChosenCells:
        """Draw from the posterior of the cells and branches of one merger."""
        totals = self._sum(merger)[0][0]
        pair = self._first_pair
        if len(totals) > len(pair):
            with np.errstate(divide="ignore"):  # The greatest of these keys is a draw by weight.
                keys = np.log(totals) + rng.gumbel(size=len(totals))
            pair = np.lexsort([-keys, self._owner])[pair]
        stop = totals * rng.uniform(0, 1 - 1e-6, len(totals))
        cell = np.minimum(self._sum(merger, stop)[1][pair].astype(int), len(merger.terms) - 1)

        terms, (block, lane) = merger.terms, np.divmod(pair, LANES)
        tilde, delta = np.zeros((2, len(cell)))
        for star, role in ((2, _TIDE_2), (1, _TIDE_1))[: 1 if merger.has_hole[0] else 2]:
            table = self._roles[role]
            node = terms[f"node_{star}"][cell] - self._first_node
            below, above = (self._blocks[block, table, node + step, lane] for step in (0, 1))
            tide = below + terms[f"ahead_{star}"][cell] * (above - below)
            tilde += terms[f"tilde_per_tide_{star}"][cell] * tide
            delta += terms[f"delta_per_tide_{star}"][cell] * tide
        return ChosenCells(cell, self._branch_1[pair], self._branch_2[pair], tilde, delta)
