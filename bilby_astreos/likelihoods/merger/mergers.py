"""Mergers as a likelihood of the EOS and of their population's parameters θ:

L(EOS, θ) = Π_i [ ∫ p(m1, m2 | θ, EOS) L_i dm1 dm2  /  ∫ p(m1, m2 | θ, EOS) P_found dm1 dm2 ].
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...physics.binary import component_masses
from ...physics.eos import EOS
from ...support.arrays import Array
from ..base import Guide, Likelihood
from ..mass_grid import MASSES, nodes_around
from ..population.models import FLAT, Parameters, PopulationModel
from ..population.selection import Selection, selection_named
from ..population.weights import MassWeights, mass_weights
from .binaries import Binaries, draw_binaries, merger_columns
from .cells import UNBOUNDED, CellBatch, Cells, cells_of, lattice_for
from .fit import MergerFit
from .guide import HeldCells
from .lattice import Lattice
from .quadrature import Pairs
from .tides import Tides

__all__ = ["Mergers"]

_COLUMN_PREFIX = "population_"


@dataclass(frozen=True, eq=False)
class Mergers(Likelihood):
    """The mergers of one analysis. They are one likelihood, since they share a population."""

    fits: tuple[MergerFit, ...]
    population: PopulationModel = FLAT
    selection: Selection = field(default_factory=lambda: selection_named("none"))
    tilde_bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The range to which a merger's Λ̃ is held, by its label."""
    primary_may_be_hole: bool = False
    """Whether a primary with free tides may also be a black hole, above the maximum mass."""
    lattices: Sequence[Lattice] = ()
    """Those of the fits that these are perturbed copies of."""

    @property
    def label(self) -> str:
        return self.fits[0].label if len(self.fits) == 1 else f"{len(self.fits):,} mergers"

    @property
    def dimension(self) -> int:  # type: ignore[override]
        return self.population.dimension

    @cached_property
    def cells(self) -> list[Cells]:
        """Each merger, laid out for the integral."""
        flat = not self.population.is_renormalised
        lattices = self.lattices or [lattice_for(fit, flat_masses=flat) for fit in self.fits]
        return [
            cells_of(fit, lattice, self.tilde_bounds.get(fit.label, UNBOUNDED))
            for fit, lattice in zip(self.fits, lattices, strict=True)
        ]

    @cached_property
    def _batch(self) -> CellBatch:
        return CellBatch.of(self.cells)

    @cached_property
    def nodes(self) -> slice:
        """The part of `MASSES` at which these mergers need the tides."""
        lightest, heaviest = np.transpose([cells.star_masses for cells in self.cells])
        return nodes_around(min(lightest.min(), heaviest.max()), heaviest.max())

    @property
    def typical_mass(self) -> float:
        """The mass at which these mergers best measure Λ, in M☉."""
        masses, precisions = [], []
        for fit in self.fits:
            samples = fit.samples
            ratio = np.array(samples.mass_ratio.mean() if fit.primary_is_black_hole else 1.0)
            masses.append(component_masses(samples.chirp_mass.mean(), ratio)[1])
            precisions.append(1e-9 + samples.lambda_tilde.mean() ** 2 / samples.lambda_tilde.var())
        return float(np.average(masses, weights=precisions))

    def alone(self, index: int) -> "Mergers":
        """Return one of the mergers, in the same population."""
        return replace(self, fits=(self.fits[index],), lattices=[self.cells[index].lattice])

    def perturbed(self, rng: np.random.Generator, scale: float = 1.0) -> "Mergers":
        fits = tuple(fit.perturbed(rng, scale) for fit in self.fits)
        return replace(self, fits=fits, lattices=[cells.lattice for cells in self.cells])

    def columns(self, latent: Array) -> dict[str, Array]:
        parameters = self.population.parameters(latent)
        return {_COLUMN_PREFIX + name: np.ravel(values) for name, values in parameters.items()}

    @staticmethod
    def parameters_in(columns: Mapping[str, Array]) -> Parameters:
        """Return the population's parameters from a result's columns."""
        return {
            name.removeprefix(_COLUMN_PREFIX): values[:, None]
            for name, values in columns.items()
            if name.startswith(_COLUMN_PREFIX)
        }

    def _weights(self, parameters: Parameters, nodes: slice) -> MassWeights:
        return mass_weights(self.population, parameters, nodes, self.selection.mass_range)

    def stable_weights(self, tides: Tides, parameters: Parameters) -> MassWeights:
        """Return the population among each EOS's stable stars, from the first of `MASSES` on."""
        nodes = self._every_node(tides, parameters)
        return self._weights(parameters, nodes).times(tides.stable_share(nodes))

    def _every_node(self, tides: Tides, parameters: Parameters) -> slice:
        """Return the nodes that the integrals and their normalisation need between them."""
        heaviest = min(tides.ends.max(), np.max(self.population.mass_range(parameters)[1]))
        return self._nodes_up_to(heaviest)

    def _nodes_up_to(self, heaviest: float) -> slice:
        return slice(0, max(nodes_around(MASSES[0], heaviest).stop, self.nodes.stop))

    def _ln_found(self, stable: MassWeights) -> Array:
        """Return ln ∫ p P_found for a BNS and an NSBH, or infinity where there are none: (2, n)."""
        shares = self.selection.found.shares(stable)
        return np.log(np.where(np.greater(shares, 0), shares, np.inf))

    def lay_out(self, tides: Tides, parameters: Parameters) -> tuple[Pairs, Array]:
        """Return n EOSs ready for the integral, and each merger's ln normalisation (mergers, n)."""
        primaries = tides
        if self.primary_may_be_hole:
            primaries = tides.with_black_holes(
                np.maximum.reduceat(tides.ends[:, 1], tides.first_branch)
            )
        if not self.population.is_renormalised:
            pairs = Pairs(primaries, tides, self._weights(parameters, self.nodes))
            return pairs, np.zeros((len(self.fits), 1), np.float32)
        every_node = self._every_node(tides, parameters)
        weights = self._weights(parameters, every_node)
        ln_shares = self._ln_found(weights.times(tides.stable_share(every_node)))
        return Pairs(primaries, tides, weights.at(self.nodes)), ln_shares[self._batch.has_hole * 1]

    def ln_terms(self, tides: Tides, parameters: Parameters) -> Array:
        """Return each merger's ln L for each of n EOSs and populations: (mergers, n)."""
        pairs, ln_normalisation = self.lay_out(tides, parameters)
        return pairs.ln_integrals(self._batch) - ln_normalisation

    def ln_likelihood(self, eos: EOS, latent: Array) -> Array:
        tides, parameters = Tides.of(eos, self.nodes), self.population.parameters(latent)
        return self.ln_terms(tides, parameters).sum(axis=0, dtype=float)

    def guide_for(self, eos: EOS) -> Guide:
        return self.guide_for_tides(Tides.of(eos, self.nodes))

    def guide_for_tides(self, tides: Tides) -> Guide:
        """Return a quick stand-in for ln L, as a function of these n EOSs' populations."""
        held, nodes = HeldCells.of(self._batch, tides), self._nodes_up_to(tides.ends.max())
        stable_share = tides.stable_share(nodes)
        kinds, counts = np.unique(self._batch.has_hole.astype(int), return_counts=True)

        def guide(latent: Array) -> Array:
            stable = self._weights(self.population.parameters(latent), nodes).times(stable_share)
            ln_integral = held.ln_integral(stable)
            if self.population.is_renormalised:
                ln_integral -= (counts[:, None] * self._ln_found(stable)[kinds]).sum(axis=0)
            return ln_integral

        return guide

    def draw_binaries(self, eos: EOS, parameters: Parameters, rng: np.random.Generator) -> Binaries:
        """Return the first merger's binary, drawn given each EOS and population."""
        pairs = self.lay_out(Tides.of(eos, self.nodes), parameters)[0]
        choice = pairs.choose(CellBatch.of(self.cells[:1]), rng)
        return draw_binaries(eos, self.fits[0].samples, self.cells[0], choice, rng)

    def draw_columns(
        self, eos: EOS, parameters: Parameters, rng: np.random.Generator
    ) -> dict[str, Array]:
        """Return the columns of the first merger's two objects."""
        return merger_columns(eos, self.draw_binaries(eos, parameters, rng))
