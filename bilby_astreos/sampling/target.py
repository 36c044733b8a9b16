"""`Target`: a prior times some likelihoods, which is what every analysis samples.

Its variables are unit Gaussians: first the prior's, and then each likelihood's own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..likelihoods.base import Guide, Likelihood
from ..likelihoods.function import checked_ln_likelihood
from ..physics.eos import EOS
from ..priors.base import Prior
from ..support.arrays import Array
from ..support.threads import batches, threaded

__all__ = ["Draws", "Evaluation", "Target"]


@dataclass(frozen=True, eq=False)
class Draws:
    """Points of a target that pass its prior's cuts."""

    latent: Array
    """Shape (n, the target's dimension)."""
    eos: EOS

    def __len__(self) -> int:
        return len(self.latent)

    def __getitem__(self, rows: Array | slice) -> "Draws":
        return Draws(self.latent[rows], self.eos[rows])

    def blank(self, n: int) -> "Draws":
        """Return room for `n` draws like these, to `fill`."""
        return Draws(np.empty((n, self.latent.shape[1]), self.latent.dtype), self.eos.blank(n))

    def fill(self, start: int, parts: Sequence["Draws"]) -> None:
        """Copy some parts into `blank` draws, from the row `start` on, on every thread."""
        edges = np.cumsum([start, *map(len, parts)])

        def copy(k: int) -> None:
            rows = slice(edges[k], edges[k + 1])
            self.latent[rows] = parts[k].latent
            self.eos.fill(rows, parts[k].eos)

        threaded(copy, range(len(parts)))

    @staticmethod
    def join(parts: Sequence["Draws"]) -> "Draws":
        """Return the draws of all the parts, in order."""
        if len(parts) == 1:
            return parts[0]
        latent = np.concatenate([part.latent for part in parts])
        return Draws(latent, EOS.join([part.eos for part in parts]))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The candidates that passed the cuts."""

    candidates: int
    rows: Array
    """Which of the candidates they were."""
    draws: Draws
    ln_likelihood: Array

    def of_all(self, values: Array | float, failed: float) -> Array:
        """Return a value for every candidate, from those of the ones that passed."""
        every = np.full(self.candidates, failed)
        every[self.rows] = values
        return every


@dataclass(frozen=True)
class Target:
    """Unit Gaussians, times the prior's cuts, times every likelihood."""

    prior: Prior
    likelihoods: Sequence[Likelihood]
    anchor_mass: float = 1.4
    """Where the likelihoods best measure Λ, in M☉. The flow is aimed by it."""

    @property
    def own_dimension(self) -> int:
        """How many unit Gaussians the likelihoods add."""
        return sum(likelihood.dimension for likelihood in self.likelihoods)

    def with_own(self, prior_latent: Array, rng: np.random.Generator) -> Array:
        """Return the prior's latents, followed by draws of the likelihoods' own."""
        own = rng.standard_normal((len(prior_latent), self.own_dimension), dtype=np.float32)
        return np.hstack([prior_latent, own])

    def each(self, latent: Array) -> Iterator[tuple[Likelihood, Array]]:
        """Yield each likelihood with its own columns of `latent`."""
        start = latent.shape[1] - self.own_dimension
        for likelihood in self.likelihoods:
            yield likelihood, latent[:, start : start + likelihood.dimension]
            start += likelihood.dimension

    def ln_likelihood(self, draws: Draws) -> Array:
        """Return the log-likelihood of all the observations, of shape (n,)."""
        total = np.zeros(len(draws))
        for likelihood, own in self.each(draws.latent) if len(draws) else ():
            total += checked_ln_likelihood(likelihood, draws.eos, own)
        return total

    def threaded_ln_likelihood(self, draws: Draws) -> Array:
        """Return the same, for many draws, on every thread."""
        return np.concatenate(
            threaded(lambda rows: self.ln_likelihood(draws[rows]), batches(len(draws)))
        )

    def guide_for(self, latent: Array) -> Guide:
        """Return the guide of all the likelihoods, for the EOSs of latents that pass the cuts."""
        eos = self._solved(latent).eos
        guides = [one.guide_for(eos) if one.dimension else None for one in self.likelihoods]

        def guide(own: Array) -> Array:
            parts = zip(guides, self.each(own), strict=True)
            return np.sum([np.ravel(one(columns)) for one, (_, columns) in parts if one], axis=0)

        return guide

    def _named(self, latent: Array, eos: EOS) -> Draws:
        return Draws(latent, self.prior.with_parameters(latent[:, : self.prior.dimension], eos))

    def _solved(self, latent: Array) -> Draws:
        return self._named(latent, self.prior.solve(latent[:, : self.prior.dimension]))

    def evaluate(self, latent: Array) -> Evaluation:
        """Solve, cut and weight some candidates."""
        rows, eos = self.prior.realise(latent[:, : self.prior.dimension])
        draws = self._named(latent[rows], eos)
        return Evaluation(len(latent), rows, draws, self.ln_likelihood(draws))

    def solve(self, latent: Array) -> Draws:
        """Return the draws of latents that are known to pass the cuts, on every thread."""
        return Draws.join(threaded(lambda rows: self._solved(latent[rows]), batches(len(latent))))

    def draw_prior(self, n: int, rng: np.random.Generator) -> Draws:
        """Return `n` draws that ignore the likelihoods."""
        latent, eos, _ = self.prior.draw(n, rng)
        return Draws(self.with_own(latent, rng), eos)

    def own_columns(self, latent: Array) -> dict[str, Array]:
        """Return the likelihoods' parameters by name."""
        columns: dict[str, Array] = {}
        for likelihood, own in self.each(latent):
            columns |= {name: np.ravel(x) for name, x in likelihood.columns(own).items()}
        return columns
