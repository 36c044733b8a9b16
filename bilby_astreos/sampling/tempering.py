"""Sequential Monte Carlo on unit Gaussians, for likelihoods too narrow for prior draws.

The likelihood's power β rises from 0 to 1 in steps that keep half of the particles' effective size
(Del Moral, Doucet and Jasra 2006). After each, they move until they forget where they were.
At β = 1 the chains run on, and give one sample each time that they have forgotten again.
"""

import math
from typing import Any

import numpy as np

from ..support.arrays import Array
from ..support.errors import InputError
from ..support.progress import progress_bar
from ..support.statistics import effective_size, ln_mean_exp, normalised, representatives
from .chains import Chains, Landscape
from .run import SamplerReport

__all__ = ["STARTING_DRAWS", "temper"]

_PARTICLES = 2000
"""Enough to shape the mixtures, and to find ln Z to about 0.1."""
STARTING_DRAWS = 4 * _PARTICLES
"""More, since many of the prior's draws may be impossible."""
_LEAST_STARTS_PER_DIMENSION = 10
_MOST_STAGES = 60
"""A thousand mergers take about 13."""
_MEMORY_WHILE_TEMPERING, _MEMORY = 0.6, 0.2
"""The correlation with their starting points at which the prior's latents have moved enough."""
_OWN_MEMORY = 0.6
"""The same for the likelihoods' own. With more, the shares of a population's modes grow noisy."""
_MOST_STEPS_WHILE_TEMPERING, _MOST_STEPS = 40, 150
"""Chains that need more give fewer effective samples, and the report says so."""
_SMALLEST_RISE, _RISES = 1e-7, 120
"""The rises in β that are tried fall evenly in their logarithm to this share of what is left."""


def _next_rise(ln_likelihood: Array, most: float) -> float:
    """Return the largest rise in β, up to `most`, that keeps half of the effective size."""
    for rise in most * np.geomspace(1, _SMALLEST_RISE, _RISES):
        if effective_size(normalised(rise * ln_likelihood)) >= len(ln_likelihood) / 2:
            break
    return float(rise)


def _inflation(memory: Any) -> Any:
    """Return how many correlated samples are worth one."""
    return (1 + memory) / (1 - memory)


def temper(
    landscape: Landscape, start: Array, n: int, rng: np.random.Generator
) -> tuple[Array, SamplerReport]:
    """Return the latents of `n` posterior samples.

    Parameters
    ----------
    landscape
        The likelihood.
    start
        `STARTING_DRAWS` latents from the prior, after its cuts.
    n, rng
        How many samples, and the source of randomness.
    """
    chains, is_priors = Chains(landscape, start, rng), np.arange(start.shape[1]) < landscape.split
    rough = np.where(is_priors, _MEMORY_WHILE_TEMPERING, _OWN_MEMORY)
    thorough = np.where(is_priors, _MEMORY, _OWN_MEMORY)
    possible = np.isfinite(chains.ln_likelihood)
    if possible.sum() < _LEAST_STARTS_PER_DIMENSION * start.shape[1]:
        raise InputError(
            f"only {possible.sum()} of {len(start):,} draws from the prior are allowed by all the "
            "observations: check their masses, redshifts and bounds, or choose a wider --model"
        )
    chains.keep(possible)
    ln_evidence, variance = math.log(possible.mean()), 1 / possible.sum() - 1 / len(possible)
    round_count = max(n // _PARTICLES, 1)
    final_particles = max(math.ceil(n / round_count), _PARTICLES)
    beta, memory, stages = 0.0, 0.0, 0
    with progress_bar("Tempering", "stages") as bar:
        while beta < 1:
            if (stages := stages + 1) > _MOST_STAGES:
                raise InputError(
                    "the observations lie too far outside the model's prior, or from each other: "
                    "check them one at a time, or choose a wider --model"
                )
            rise = _next_rise(chains.ln_likelihood, 1 - beta)
            weights = normalised(rise * chains.ln_likelihood)
            ln_evidence += ln_mean_exp(rise * chains.ln_likelihood)
            variance += (1 / effective_size(weights) - 1 / len(weights)) * _inflation(memory)
            beta = 1.0 if rise == 1 - beta else beta + rise
            chains.keep(representatives(weights, _PARTICLES if beta < 1 else final_particles))
            if beta < 1:
                memory = chains.move(beta, rough, _MOST_STEPS_WHILE_TEMPERING).max()
            bar.set_postfix_str(f"power {beta:.2g} of 1", refresh=False)
            bar.update()

    rounds: list[Array] = []
    memories = []
    with progress_bar("Sampling", "rounds", round_count) as bar:
        for _ in range(round_count):
            memories.append(chains.move(1.0, thorough, _MOST_STEPS))
            rounds.append(rng.permutation(chains.latent))
            bar.update()
    drawn = round_count * final_particles
    effective = np.minimum(drawn / _inflation(np.mean(memories, axis=0)), n)
    return np.concatenate(rounds)[:n].astype(np.float32), SamplerReport(
        sampler="tempering",
        candidates=chains.evaluations,
        effective_samples=round(effective[is_priors].min()),
        effective_own_samples=None if is_priors.all() else round(effective[~is_priors].min()),
        ln_evidence=ln_evidence,
        ln_evidence_error=math.sqrt(variance),
        stages=stages,
    )
