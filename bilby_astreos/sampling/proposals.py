"""Where candidate EOSs come from, and their exact importance weights."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Protocol

import numpy as np

from ..flows.anchor import ANCHOR_MASSES, anchor
from ..flows.model import ProposalFlow
from ..flows.running import running
from ..priors.base import Prior
from ..support.arrays import Array
from ..support.threads import single_threaded_libraries
from .aim import Aim
from .screen import Screen
from .target import Draws, Evaluation, Target

__all__ = ["FromFlow", "FromPrior", "Proposal", "Trials", "Weighted"]

_PILOT = 500
"""EOSs by which a flow is first aimed: a few in each bin of the anchor."""
_PILOT_LEVEL = 1e-3
"""They are spread evenly over the anchors whose prior is above this share of its peak."""
_WIDE = 0.06
"""The share of the flow's noise that is widened, which bounds the weights in its tails."""
_WILDEST_LATENT = 8
"""A candidate whose latents average more than this has no weight, and is not solved."""


@dataclass(frozen=True, eq=False)
class Trials:
    """Every candidate that was solved, for a later proposal to learn from."""

    latent: Array
    ln_likelihood: Array
    """−inf for those that failed the cuts, as is the next."""
    ln_weight: Array
    anchors: Array
    """NaN for those, and for any that no flow drew."""

    @staticmethod
    def of(
        latent: Array, found: Evaluation, ln_weight: Array, anchors: Array | float = np.nan
    ) -> "Trials":
        """Return the trials of some candidates, from the values of those that passed the cuts."""
        return Trials(
            latent,
            ln_likelihood=found.of_all(found.ln_likelihood, -np.inf),
            ln_weight=found.of_all(ln_weight, -np.inf),
            anchors=found.of_all(anchors, np.nan),
        )

    @staticmethod
    def join(parts: Sequence["Trials"]) -> "Trials":
        """Return the trials of all the parts."""
        names = [field.name for field in fields(Trials)]
        return Trials(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, eq=False)
class Weighted:
    """Candidates that passed the cuts."""

    draws: Draws
    ln_weight: Array
    """The target's density over the proposal's."""
    trials: Trials


class Proposal(Protocol):
    """A source of weighted candidates."""

    def __call__(self, n: int, rng: np.random.Generator) -> Weighted:
        """Try `n` times."""


@dataclass(frozen=True)
class FromPrior:
    """Prior draws, weighted by the likelihood. With a screen, only the hopeful ones are solved."""

    target: Target
    screen: Screen | None = None

    def __call__(self, n: int, rng: np.random.Generator) -> Weighted:
        latent = rng.standard_normal((n, self.target.prior.dimension), dtype=np.float32)
        latent, chance = self.target.with_own(latent, rng), np.ones(n)
        if self.screen:
            chance = self.screen.chance(latent)
            hopeful = np.flatnonzero(rng.random(n) < chance)
            latent, chance = latent[hopeful], chance[hopeful]
        found = self.target.evaluate(latent)
        ln_weight = found.ln_likelihood - np.log(chance[found.rows])
        return Weighted(found.draws, ln_weight, Trials.of(latent, found, ln_weight))


def _draw_latents(
    flow: ProposalFlow, device: str, mass: float, s: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Return the rows of `s` whose latents are sane, those latents, and ln π(u) / q(u | s)."""
    conditions = np.column_stack([np.full(len(s), mass), s])
    latent, ln_q = running(flow.network, device).sample(conditions, rng, _WIDE)
    rows = np.flatnonzero(np.abs(latent).mean(axis=1) < _WILDEST_LATENT)
    latent = latent[rows]
    ln_prior = -(np.square(latent).sum(axis=1) + latent.shape[1] * math.log(2 * math.pi)) / 2
    return rows, latent, ln_prior - ln_q[rows]


@lru_cache(maxsize=32)
def _pilot(prior: Prior, flow: ProposalFlow, device: str, mass_index: int) -> Draws:
    """Return EOSs whose anchors, at one anchor mass, are spread evenly over the prior's range."""
    probability = flow.probability[mass_index]
    spread = np.append(0, np.cumsum(np.minimum(probability, _PILOT_LEVEL * probability.max())))
    s = np.interp((np.arange(_PILOT) + 0.5) / _PILOT * spread[-1], spread, flow.edges)
    running(flow.network, device)  # PyTorch must be loaded before its threads are set.
    with single_threaded_libraries():
        rng = np.random.default_rng(0)
        latent = _draw_latents(flow, device, ANCHOR_MASSES[mass_index], s, rng)[1]
        return Target(prior, []).evaluate(latent).draws


@dataclass(frozen=True)
class FromFlow:
    """A proposal flow, aimed at the target. The likelihoods' own latents come from their prior.

    The module `aim` explains its weights.
    """

    target: Target
    flow: ProposalFlow
    device: str
    mass: float
    """Of the anchor, in M☉."""
    aim: Aim

    @staticmethod
    def aimed(target: Target, flow: ProposalFlow, device: str) -> "FromFlow":
        """Return the proposal that is aimed by the likelihoods of a few pilot EOSs."""
        mass_index = int(np.abs(ANCHOR_MASSES - target.anchor_mass).argmin())
        mass, pilot = ANCHOR_MASSES[mass_index], _pilot(target.prior, flow, device, mass_index)
        latent = target.with_own(pilot.latent, np.random.default_rng(0))
        ln_likelihood = target.ln_likelihood(Draws(latent, pilot.eos))
        aim = Aim.at(flow, flow.probability[mass_index], anchor(pilot.eos, mass), ln_likelihood)
        return FromFlow(target, flow, device, mass, aim)

    def corrected(self, trials: Trials) -> "FromFlow":
        """Return the proposal with a better aim, from its own trials."""
        passed = np.isfinite(trials.anchors) & (trials.ln_weight < np.inf)
        aim = self.aim.corrected(trials.anchors[passed], trials.ln_weight[passed])
        return replace(self, aim=aim)

    def __call__(self, n: int, rng: np.random.Generator) -> Weighted:
        s, ln_rough_over_g = self.aim.draw(n, rng)
        sane, latent, ln_prior_over_q = _draw_latents(self.flow, self.device, self.mass, s, rng)
        latent = self.target.with_own(latent, rng)
        found = self.target.evaluate(latent)
        rows, anchors = sane[found.rows], anchor(found.draws.eos, self.mass)
        ln_t_over_g = self.aim.ln_t_over_rough(s[rows], anchors) + ln_rough_over_g[rows]
        ln_weight = ln_prior_over_q[found.rows] + found.ln_likelihood + ln_t_over_g
        return Weighted(found.draws, ln_weight, Trials.of(latent, found, ln_weight, anchors))
