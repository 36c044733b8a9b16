"""What a merger's integral needs of a batch of EOSs: tides and stable masses, branch by branch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...physics.eos import EOS
from ...support.arrays import Array
from ...support.compiled import kernel
from ..mass_grid import MASSES, share_between

__all__ = ["Tides"]

_NO_END = 1e6
"""The greatest mass of a black hole, in M☉."""


@kernel
def _ln_tides(ln_lambda: Array, ln_masses: Array, ends: Array) -> Array:
    """Return ln(Λ m⁶), with each mass held within the `ends` of its row's branch."""
    ln_tides = np.empty(ln_lambda.shape, np.float32)
    for row in range(len(ends)):
        low, high = math.log(ends[row, 0]), math.log(ends[row, 1])
        for node in range(len(ln_masses)):
            ln_tides[row, node] = ln_lambda[row, node] + 6 * min(max(ln_masses[node], low), high)
    return ln_tides


@dataclass(frozen=True, eq=False)
class Tides:
    """Λ m⁶ on every stable branch of n EOSs. An EOS's branches follow each other."""

    nodes: slice
    """The part of `MASSES` that is tabulated."""
    values: Array
    """Shape (branches, nodes). Beyond a branch, it holds the value at the end."""
    ends: Array
    """Each branch's least and greatest mass: (branches, 2)."""
    branch_counts: Array
    """Shape (n,)."""

    def __len__(self) -> int:
        return len(self.branch_counts)

    @staticmethod
    def of(eos: EOS, nodes: slice) -> "Tides":
        """Return the tides of these EOSs, at some `nodes` of `MASSES`."""
        masses = MASSES[nodes]
        rows, ends, ln_lambda = eos.tabulate(eos.ln_lambda, masses)
        values = np.exp(_ln_tides(ln_lambda, np.log(masses), ends))
        return Tides(nodes, values, ends, np.bincount(rows, minlength=len(eos)))

    @staticmethod
    def of_black_holes(least_mass: Array, nodes: slice) -> "Tides":
        """Return objects without tides, at any mass above each `least_mass`, of shape (n,)."""
        ends = np.column_stack([least_mass, np.full(len(least_mass), _NO_END)])
        values = np.zeros((len(ends), len(MASSES[nodes])), dtype=np.float32)
        return Tides(nodes, values, ends, np.ones(len(ends), dtype=np.int64))

    @staticmethod
    def join(parts: Sequence["Tides"]) -> "Tides":
        """Return the EOSs of all the parts, which share their nodes."""
        return Tides(
            parts[0].nodes,
            np.vstack([part.values for part in parts]),
            np.vstack([part.ends for part in parts]),
            np.concatenate([part.branch_counts for part in parts]),
        )

    def __getitem__(self, rows: Array) -> "Tides":
        counts = self.branch_counts[rows]
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        branches = np.repeat(self.first_branch[rows], counts) + within
        return Tides(self.nodes, self.values[branches], self.ends[branches], counts)

    def with_black_holes(self, maximum_mass: Array) -> "Tides":
        """Return these EOSs, each with a last branch of black holes above its maximum mass."""
        holes, after = Tides.of_black_holes(maximum_mass, self.nodes), np.cumsum(self.branch_counts)
        values = np.insert(self.values, after, holes.values, axis=0)
        ends = np.insert(self.ends, after, holes.ends, axis=0)
        return Tides(self.nodes, values, ends, self.branch_counts + 1)

    def without_ends(self) -> "Tides":
        """Return each EOS's least dense branch, as if it were stable at every mass."""
        ends, counts = np.tile([0, _NO_END], (len(self), 1)), np.ones_like(self.branch_counts)
        return Tides(self.nodes, self.values[self.first_branch], ends, counts)

    @cached_property
    def first_branch(self) -> Array:
        """Of each EOS: (n,)."""
        return np.cumsum(self.branch_counts) - self.branch_counts

    @cached_property
    def owner(self) -> Array:
        """The EOS of each branch: (branches,)."""
        return np.repeat(np.arange(len(self)), self.branch_counts)

    def _on_branches(self, nodes: slice) -> Array:
        return share_between(MASSES[nodes], self.ends[:, :1], self.ends[:, 1:])

    def _summed(self, per_branch: Array) -> Array:
        if len(per_branch) == len(self):
            return per_branch
        sums = per_branch[self.first_branch]
        for branch in range(1, self.branch_counts.max()):  # Few EOSs have more than one.
            rows = np.flatnonzero(self.branch_counts > branch)
            sums[rows] += per_branch[self.first_branch[rows] + branch]
        return sums

    def stable_share(self, nodes: slice) -> Array:
        """Return the share of each node's step in which an EOS has a stable star: (n, nodes)."""
        return np.minimum(self._summed(self._on_branches(nodes)), 1)

    @cached_property
    def branch_share(self) -> Array:
        """That share, dealt out so that twins are equally likely: (branches, nodes)."""
        shares = self._on_branches(self.nodes)
        if len(shares) > len(self):
            shares /= np.maximum(self._summed(shares), 1)[self.owner]
        return shares
