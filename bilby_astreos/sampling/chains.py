"""A cloud of Markov chains on unit Gaussians.

A catalogue's EOS and its population are nearly independent, so a step may move either alone. Each
step is spent on the move that does most to mix the chains.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..likelihoods.base import Guide
from ..support.arrays import Array
from ..support.threads import batches, threaded
from .moves import Guided, Move, Turn, accepted

__all__ = ["Chains", "Landscape"]

_OWN_PATIENCE = 4
"""Guided moves after which the likelihoods' own latents hold up the chains no longer. Some are slow
and hardly matter, such as the width of a peak that holds no star. What they do to the EOS shows in
the EOS's own correlations."""
_UNTRIED = 10.0
"""A jump in rank that no move can make, so that each gets its turn."""
_FROZEN = 0.999
"""The correlation that is reported for chains that did not move at all."""


@dataclass(frozen=True)
class Landscape:
    """A likelihood on unit Gaussians, of which the first `split` are the prior's."""

    ln_likelihood: Callable[[Array], Array]
    """From latents of shape (n, d) to ln L, which is −inf outside the prior's cuts."""
    guide_for: Callable[[Array], Guide]
    """From such latents to a guide for the rest of their columns, the likelihoods' own."""
    split: int


def _ranks(latent: Array, ladders: Array) -> Array:
    """Return each latent's place in its sorted row of `ladders`, standardised: (d, n).

    Results are quantiles, and ranks mix as those do, whatever a few particles do far out.
    """
    ranks = np.array(
        [np.searchsorted(*pair) for pair in zip(ladders, latent.T, strict=True)], float
    )
    ranks -= ranks.mean(axis=1, keepdims=True)
    return ranks / (ranks.std(axis=1, keepdims=True) + 1e-12)


class Chains:
    """Particles, each the head of a Markov chain.

    Parameters
    ----------
    landscape
        The likelihood.
    latent
        Where they start: (n, d).
    rng
        The source of their moves.
    """

    def __init__(self, landscape: Landscape, latent: Array, rng: np.random.Generator) -> None:
        self._landscape, self._rng, split = landscape, rng, landscape.split
        self.latent, self.evaluations = latent.astype(float), len(latent)
        self.ln_likelihood = np.concatenate(
            threaded(lambda rows: landscape.ln_likelihood(latent[rows]), batches(len(latent)))
        )
        self._moves: list[Move] = [Turn(slice(None))]
        if split < latent.shape[1]:
            self._moves += [Turn(slice(split)), Guided(split, landscape.guide_for)]
        self._jumps = np.full((len(self._moves), latent.shape[1]), _UNTRIED)
        """The mean square of each move's last step in each latent's rank."""

    def keep(self, rows: Array) -> None:
        """Replace the particles by some of them. Copies stay side by side, and so in one half."""
        self.latent, self.ln_likelihood = self.latent[rows], self.ln_likelihood[rows]

    def _step_half(self, half: int, move: Move, beta: float, rng: np.random.Generator) -> float:
        """Offer half of the particles one move, and return the share that took it."""
        here, ln_l_here = (np.array_split(a, 2)[half] for a in (self.latent, self.ln_likelihood))
        there, ln_odds = move.propose(here, half, beta, rng)
        ln_l_there = self._landscape.ln_likelihood(there)
        moved = accepted(beta * (ln_l_there - ln_l_here) + ln_odds, rng)
        here[moved], ln_l_here[moved] = there[moved], ln_l_there[moved]
        return float(moved.mean())

    def _step(self, move: Move, beta: float) -> None:
        move.prepare(self.latent, self._rng)
        streams = self._rng.spawn(2)
        shares = threaded(lambda i: self._step_half(i, move, beta, streams[i]), range(2))
        move.tune(float(np.mean(shares)))
        self.evaluations += len(self.latent)

    def move(self, beta: float, memory: Array, most: int) -> Array:
        """Move under the likelihood to the power `beta`, until the chains have forgotten enough.

        That is when each latent's rank correlation with its start is down to its `memory`, of shape
        (d,), or else after `most` steps. Returns the correlations.
        """
        ladders, dimension = np.sort(self.latent.T), len(memory)
        first = last = _ranks(self.latent, ladders)
        correlations = np.ones(dimension)
        for move in self._moves:
            move.forget()
        guided_moves = 0
        for _ in range(most):
            left = np.log(np.maximum(correlations / memory, 1))
            if guided_moves >= _OWN_PATIENCE:
                left[self._landscape.split :] = 0
            if not left.any():
                break
            best = int(np.argmax(self._jumps @ left**2))
            self._step(self._moves[best], beta)
            guided_moves += isinstance(self._moves[best], Guided)
            now = _ranks(self.latent, ladders)
            self._jumps[best], last = np.square(now - last).mean(axis=1), now
            correlations = np.clip((first * now).mean(axis=1), 0, _FROZEN)
        return correlations
