"""One merger's own parameters, drawn given each EOS.

Its distance, orientation and spins tell nothing more of the EOS once the masses and Λ̃ are given.
So they come from a PE sample with nearly those masses and that Λ̃.
"""

from dataclasses import dataclass

import numpy as np

from ...physics.binary import component_masses, tidal_combinations
from ...physics.columns import star_columns
from ...physics.eos import EOS
from ...support.arrays import Array
from .cells import Cells
from .quadrature import ChosenCells
from .record import KeptSamples

__all__ = ["Binaries", "draw_binaries", "mass_and_tide_columns", "merger_columns"]

_NEIGHBOURS = 16
"""PE samples from which the nearest is taken. A straight-line fit makes up the gap that is left."""
_LEAST_CORRELATION = 0.15
"""A parameter that follows q and Λ̃ less closely than this keeps its sample's own value."""
_UNSHIFTED = ("luminosity_distance", "ra", "dec", "psi", "phase", "phi_12", "phi_jl")
"""The distance is tied to the sample's redshift, and the angles wrap around."""
_REDRAWS = 6
"""Of q, where a mass falls just beyond its branch. The few that are left are moved to its end."""


@dataclass(frozen=True, eq=False)
class Binaries:
    """A binary for each of n EOSs. Each array is of shape (n,)."""

    mass_1: Array
    """Source frame, in M☉."""
    mass_2: Array
    redshift: Array
    branch_1: Array | None
    """The stable branch of the primary, or None if it is a black hole."""
    branch_2: Array
    others: dict[str, Array]
    """The PE run's other parameters, by name."""


def _like_samples(
    samples: KeptSamples, first: Array, count: Array, wanted: Array, rng: np.random.Generator
) -> Array:
    """Return a sample from each range of `count` after `first`, near each row of (q, Λ̃)."""
    tries = _NEIGHBOURS if samples.others else 1
    rows = (first + count * rng.random((tries, len(first)))).astype(int)
    gaps = sum(
        np.square((values[rows] - target) / (values.std() + 1e-12))
        for values, target in zip((samples.mass_ratio, samples.lambda_tilde), wanted.T, strict=True)
    )
    return rows[np.argmin(gaps, axis=0), np.arange(len(first))]


def _others_at(samples: KeptSamples, rows: Array, wanted: Array) -> dict[str, Array]:
    """Return the other parameters of some samples, moved along their trends to `wanted` (q, Λ̃)."""
    seen = np.column_stack([samples.mass_ratio, samples.lambda_tilde])
    spread = seen.std(axis=0) + 1e-6
    standard, gap = (seen - seen.mean(axis=0)) / spread, (wanted - seen[rows]) / spread
    covariance, others = standard.T @ standard / len(standard), {}
    regression = np.linalg.pinv(covariance, rcond=1e-4) @ standard.T / len(standard)
    for name, values in samples.others.items():
        slopes = regression @ values
        follows = slopes @ covariance @ slopes > _LEAST_CORRELATION**2 * values.var()
        shift = gap @ slopes if follows and name not in _UNSHIFTED else 0
        others[name] = np.clip(values[rows] + shift, values.min(), values.max())
    return others


def draw_binaries(
    eos: EOS, samples: KeptSamples, cells: Cells, choice: ChosenCells, rng: np.random.Generator
) -> Binaries:
    """Return a binary within each chosen cell, whose stars are on the chosen branches."""
    n, centre = len(eos), cells.q[choice.cell]
    q = centre + cells.lattice.q_width * rng.uniform(-0.5, 0.5, n)
    edges, chirp_cell = (
        cells.lattice.chirp.levels * len(samples.chirp_mass),
        cells.chirp_cell[choice.cell],
    )
    ranges = edges[chirp_cell], np.diff(edges)[chirp_cell]
    rows = _like_samples(samples, *ranges, np.column_stack([q, choice.lambda_tilde]), rng)
    chirp = samples.chirp_mass[rows]

    # A black hole has no branch, and so limits of NaN, which bind nothing.
    ends = np.pad(eos.branch_masses, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
    branch_1 = np.full(n, -1) if cells.primary_is_black_hole else choice.branch_1
    low, high = ends[np.arange(n), [branch_1, choice.branch_2]].transpose(2, 0, 1)
    masses = np.array(component_masses(chirp, np.minimum(q, 1)))
    for _ in range(_REDRAWS):
        if not (beyond := np.flatnonzero(((masses < low) | (masses > high)).any(axis=0))).size:
            break
        q[beyond] = np.minimum(
            centre[beyond] + cells.lattice.q_width * rng.uniform(-1, 1, beyond.size), 1
        )
        masses[:, beyond] = component_masses(chirp[beyond], q[beyond])
    mass_1, mass_2 = np.fmin(np.fmax(masses, low), high)
    return Binaries(
        mass_1=mass_1,
        mass_2=mass_2,
        redshift=samples.redshift[rows],
        branch_1=None if cells.primary_is_black_hole else branch_1,
        branch_2=choice.branch_2,
        others=_others_at(samples, rows, np.column_stack([q, choice.lambda_tilde])),
    )


def mass_and_tide_columns(
    mass_1: Array, mass_2: Array, redshift: Array, lambda_1: Array, lambda_2: Array
) -> dict[str, Array]:
    """Return the masses in both frames and the tides, from source-frame masses in M☉."""
    return {
        "mass_1_source": mass_1,
        "mass_2_source": mass_2,
        "mass_1": mass_1 * (1 + redshift),
        "mass_2": mass_2 * (1 + redshift),
        "lambda_1": lambda_1,
        "lambda_2": lambda_2,
        "lambda_tilde": tidal_combinations(mass_2 / mass_1, lambda_1, lambda_2)[0],
    }


def merger_columns(eos: EOS, binaries: Binaries) -> dict[str, Array]:
    """Return the columns of a merger's two objects."""
    primary = {"lambda_1": np.zeros(len(eos))}
    if binaries.branch_1 is not None:
        primary = star_columns(eos, binaries.mass_1, binaries.branch_1, "_1")
    stars = primary | star_columns(eos, binaries.mass_2, binaries.branch_2, "_2")
    masses = binaries.mass_1, binaries.mass_2, binaries.redshift
    binary = mass_and_tide_columns(*masses, stars["lambda_1"], stars["lambda_2"])
    return binary | stars | binaries.others
