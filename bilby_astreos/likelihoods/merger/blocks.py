"""Tables by mass, turned so that a block of EOSs fills the lanes of the CPU's vectors."""

import math

import numpy as np

from ...support.arrays import Array
from ...support.compiled import empty_aligned, inline, kernel

__all__ = ["LANES", "between", "in_blocks"]

LANES = 64
"""Rows in a block."""


@kernel
def _turn(values: Array, table: int, blocks: Array) -> None:
    last = len(values) - 1
    for block in range(len(blocks)):
        for lane in range(LANES):
            row = values[min(block * LANES + lane, last)]
            for node in range(len(row)):
                blocks[block, table, node, lane] = row[node]


def in_blocks(tables: list[Array]) -> Array:
    """Return tables of shape (rows, nodes) as one of shape (blocks, tables, nodes, `LANES`).

    The last block is filled with copies of the last row.
    """
    rows, nodes = tables[0].shape
    shape = -(-rows // LANES), len(tables), nodes, LANES
    blocks = empty_aligned(math.prod(shape)).reshape(shape)
    for index, table in enumerate(tables):
        _turn(np.require(table, np.float32, ["C", "W"]), index, blocks)
    return blocks


@inline
def between(tables: Array, table: int, node: int, ahead: float, lane: int) -> float:
    """Read one block's table linearly, `ahead` of a node."""
    below = tables[table, node, lane]
    return below + ahead * (tables[table, node + 1, lane] - below)
