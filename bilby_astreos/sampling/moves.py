"""The ways in which a Markov chain on unit Gaussians can propose to move."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from ..likelihoods.base import Guide
from ..support.arrays import Array
from ..support.threads import threaded
from .mixture import GaussianMixture

__all__ = ["Guided", "Move", "Turn", "accepted"]

_AIMED_ACCEPTANCE = 0.25
"""Near the best for a random walk in many dimensions."""
_FIRST_ANGLE, _WIDEST_ANGLE = 1.5, 4.0
_ANGLE_SPREAD = 1.0
"""Each particle's angle is the move's, times up to e to this power either way."""
_MOST_REDRAWN = 2
"""Two latents let a peak change its place and its width at once. More are seldom accepted."""
_TURNS_IN_A_ROW = 2
"""That makes a round of eight guided steps, which in a large catalogue cost as much as a test."""
_TUNINGS = 2
"""Of the angle after a guided move, whose many turns measure the acceptance well."""


def accepted(ln_ratio: Array, rng: np.random.Generator) -> Array:
    """Return which proposals pass the test of Metropolis and Hastings. NaN never does."""
    return ln_ratio > -rng.standard_exponential(len(ln_ratio))


class Move(ABC):
    """A proposal for the latents. The cloud of particles moves in two halves."""

    @abstractmethod
    def propose(
        self, here: Array, half: int, beta: float, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Return new places, in single precision, for one half's (n, d) latents, and ln odds.

        The odds are those of Metropolis and Hastings without the likelihood: the prior's ratio
        over the proposal's. `beta` is the power that the likelihood has.
        """

    def prepare(self, cloud: Array, rng: np.random.Generator) -> None:
        """Learn the shape of the cloud, unless it is known."""
        return

    def forget(self) -> None:
        """Drop the shape of the cloud, which has changed."""
        return

    def tune(self, acceptance: float) -> None:
        """Adapt to the share of the last step that was accepted."""
        return


class Turn(Move):
    """A Crank-Nicolson step of some columns, within a mixture of Gaussians that fits the cloud.

    Each half's mixture is fitted to the other, so no move depends on the particle that makes it.
    """

    def __init__(self, columns: slice) -> None:
        self._columns, self._angle = columns, _FIRST_ANGLE
        self._mixtures: list[GaussianMixture] = []

    def propose(
        self, here: Array, half: int, beta: float, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        mixture, old = self._mixtures[half], here[:, self._columns].astype(float)
        ln_mixture_old, memberships = mixture.weigh(old)
        spread = np.exp(_ANGLE_SPREAD * rng.uniform(-1, 1, len(old)))
        new = mixture.turn(old, memberships, np.minimum(self._angle * spread, np.pi / 2), rng)
        ln_prior_ratio = (np.square(old) - np.square(new)).sum(axis=1) / 2
        there = here.astype(np.float32)
        there[:, self._columns] = new
        return there, ln_prior_ratio - (mixture.weigh(new)[0] - ln_mixture_old)

    def prepare(self, cloud: Array, rng: np.random.Generator) -> None:
        if not self._mixtures:
            others, streams = np.array_split(cloud[:, self._columns], 2)[::-1], rng.spawn(2)
            self._mixtures = threaded(
                lambda i: GaussianMixture.fit(others[i], streams[i]), range(2)
            )

    def forget(self) -> None:
        self._mixtures = []

    def tune(self, acceptance: float) -> None:
        surplus = acceptance - _AIMED_ACCEPTANCE
        self._angle = min(self._angle * math.exp(2 * surplus), _WIDEST_ANGLE)


class Redraw(Move):
    """A fresh draw of a few latents from their prior.

    A population's parameter may be tight for one particle and free for the next, as is a peak that
    lies beyond the population's edge. No mixture follows that, and this move crosses between them.
    """

    def propose(
        self, here: Array, half: int, beta: float, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        n, dimension = here.shape
        there = here.astype(np.float32)
        for count in range(_MOST_REDRAWN):
            rows = np.flatnonzero(rng.random(n) < 0.5**count)
            there[rows, rng.integers(dimension, size=len(rows))] = rng.standard_normal(len(rows))
        return there, np.zeros(n)


class Guided(Move):
    """Several steps of the likelihoods' own latents, with the EOS held, under a quick guide.

    The steps read the same backwards, so together they are reversible under the guide. One test
    with the true likelihood then makes the move exact, whatever the guide.
    """

    def __init__(self, split: int, guide_for: Callable[[Array], Guide]) -> None:
        self._split, self._guide_for, self._turn = split, guide_for, Turn(slice(None))
        half_way = [*[self._turn] * _TURNS_IN_A_ROW, Redraw(), self._turn]
        self._steps = half_way + half_way[::-1]
        self._turns_accepted = [0.0, 0.0]
        self._made = 0
        """Since the cloud last changed. Each is longer than the one before, to need fewer tests."""

    def propose(
        self, here: Array, half: int, beta: float, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        there = here.astype(np.float32)
        guide, own = self._guide_for(there), there[:, self._split :]
        ln_start = guide(own)
        ln_guide, shares = ln_start.copy(), []
        with np.errstate(invalid="ignore"):  # A guide may rule out both places.
            for step in self._steps * (self._made + 1):
                trial, ln_odds = step.propose(own, half, beta, rng)
                ln_trial = guide(trial)
                moved = accepted(beta * (ln_trial - ln_guide) + ln_odds, rng)
                own[moved], ln_guide[moved] = trial[moved], ln_trial[moved]
                if step is self._turn:
                    shares.append(moved.mean())
            self._turns_accepted[half] = float(np.mean(shares))
            return there, beta * (ln_start - ln_guide)

    def prepare(self, cloud: Array, rng: np.random.Generator) -> None:
        self._turn.prepare(cloud[:, self._split :], rng)

    def forget(self) -> None:
        self._turn.forget()
        self._made = 0

    def tune(self, acceptance: float) -> None:
        self._made += 1
        for _ in range(_TUNINGS):
            self._turn.tune(float(np.mean(self._turns_accepted)))
