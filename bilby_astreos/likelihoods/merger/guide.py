"""A quick stand-in for a catalogue's likelihood, to guide the moves of its population.

Each cell's likelihood is held at its mean over some EOSs. What is left of the integral is a sum of
the population's weights, which costs a tenth as much. Each EOS keeps its own stable masses.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...support.arrays import Array
from ...support.compiled import aligned, kernel
from ..population.weights import MassWeights
from .blocks import LANES, between, in_blocks
from .cells import CellBatch
from .quadrature import Pairs
from .tides import Tides

__all__ = ["HeldCells"]

f32 = np.float32
_PRIMARY, _SECONDARY, _WITH_HOLE = range(3)
"""The tables of a block."""
_HELD = np.dtype(
    [("node_1", "u2"), ("node_2", "u2"), ("ahead_1", "f4"), ("ahead_2", "f4"), ("value", "f4")]
)
_LEAST_VALUE, _GREATEST_VALUE = 1e6, 1e12
"""Of a merger's cells. So the stand-in rules out no population that the likelihood allows, and the
sum of the faintest weights is still within single precision."""
_FACTORS = 8
"""Mergers whose sums are multiplied, in double precision, before one logarithm is taken."""


@kernel
def _sum_weights(blocks: Array, cells: Any, first_cell: Any, has_hole: Array) -> Array:
    """Return Σ ln(a merger's sum) for every lane: (blocks, `LANES`)."""
    ln_total, product, total = np.zeros((len(blocks), LANES)), np.ones(LANES), aligned(LANES)
    total[:] = 0
    for block in range(len(blocks)):
        tables = blocks[block]
        for merger in range(len(has_hole)):
            for k in range(first_cell[merger], first_cell[merger + 1]):
                cell = cells[k]
                node_1, ahead_1, value = cell.node_1, cell.ahead_1, cell.value
                node_2, ahead_2 = cell.node_2, cell.ahead_2
                if has_hole[merger]:
                    for i in range(LANES):
                        total[i] += value * between(tables, _WITH_HOLE, node_2, ahead_2, i)
                else:
                    for i in range(LANES):
                        primary = value * between(tables, _PRIMARY, node_1, ahead_1, i)
                        total[i] += primary * between(tables, _SECONDARY, node_2, ahead_2, i)
            for i in range(LANES):
                product[i], total[i] = product[i] * total[i], 0
            if merger % _FACTORS == 0 or merger == len(has_hole) - 1:
                for i in range(LANES):
                    ln_total[block, i], product[i] = ln_total[block, i] + math.log(product[i]), 1
    return ln_total


@dataclass(frozen=True, eq=False)
class HeldCells:
    """The cells of some mergers, each with one value for every EOS."""

    batch: CellBatch
    cells: Array
    """A `_HELD` for each of the batch's cells. Its nodes count from the first of `MASSES`."""

    @staticmethod
    def of(batch: CellBatch, tides: Tides) -> "HeldCells":
        """Return the cells, at their mean over a block of EOSs from all through the `tides`."""
        some = tides[np.linspace(0, len(tides) - 1, LANES).astype(int)].without_ends()
        ones = np.ones((1, some.values.shape[1]), f32)
        values = Pairs(some, some, MassWeights(ones, ones, ones)).mean_terms(batch)
        peaks = np.maximum.reduceat(values, batch.first_cell[:-1]) + np.finfo(f32).tiny

        cells = np.empty(len(values), _HELD)
        for name in "node_1", "node_2", "ahead_1", "ahead_2":
            cells[name] = batch.terms[name]
        shares = values / np.repeat(peaks, np.diff(batch.first_cell))
        cells["value"] = _LEAST_VALUE + _GREATEST_VALUE * shares
        return HeldCells(batch, cells)

    def ln_integral(self, weights: MassWeights) -> Array:
        """Return Σ ln L̄ over the mergers, up to a constant, for weights of shape (n, nodes)."""
        blocks = in_blocks([weights.primary, weights.secondary, weights.with_hole])
        ln_total = _sum_weights(blocks, self.cells, self.batch.first_cell, self.batch.has_hole)
        return ln_total.ravel()[: len(weights.primary)]
