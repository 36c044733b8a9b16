"""Bayes factors between fixed EOSs, with errors, or limits where the samples say too little."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..likelihoods.base import Likelihood
from ..likelihoods.function import checked_ln_likelihood
from ..likelihoods.merger.mergers import Mergers
from ..likelihoods.merger.tides import Tides
from ..physics.eos import EOS
from ..priors.base import uniform
from ..sampling.chains import Landscape
from ..sampling.tempering import STARTING_DRAWS, temper
from ..support.arrays import Array
from ..support.errors import InputError
from ..support.threads import threaded
from .merger_evidence import ALTERNATIVES, Evidence, merger_evidence
from .observations import Observations

__all__ = ["BayesFactor", "Verdict", "bayes_factors"]

_POPULATION_DRAWS = (240, 2000)
"""The least and most samples of a population's parameters, at which every EOS is weighed."""
_WEIGHINGS = 30_000
"""Of EOSs times those samples, which is a small part of the cost of drawing them."""
_OWN_DRAWS = 2000
"""Prior draws of any other likelihood's own parameters."""
_LN_IMPOSSIBLE = -100.0
"""The upper limit that is given for a likelihood of zero."""


@dataclass(frozen=True)
class BayesFactor:
    """ln B, which is None if both hypotheses have only a limit."""

    ln_value: float | None
    error: float
    upper_limit: bool
    lower_limit: bool


@dataclass(frozen=True)
class Verdict:
    """On one EOS."""

    name: str
    eos: EOS
    against_reference: BayesFactor
    against_no_tides: BayesFactor
    """From the mergers alone, since no tides is no EOS."""


def _against(evidence: Evidence, i: int, j: int) -> BayesFactor:
    upper, lower = (bool(evidence.is_limit[k]) and i != j for k in (i, j))
    error = np.sqrt(np.square(evidence.deviations[:, i] - evidence.deviations[:, j]).mean())
    value = None if upper and lower else float(evidence.value[i] - evidence.value[j])
    return BayesFactor(value, float(error), upper, lower)


def _over_populations(
    mergers: Mergers, tides: Tides, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the likeliest population's latents, and each hypothesis's gain from all the others.

    The population's parameters θ are sampled together with a choice among the hypotheses. Each
    one's evidence is then the posterior mean of L(hypothesis, θ) / Σ L(hypothesis, θ), up to a
    constant. The gain is over its ln L in the likeliest population, with a row for the estimate
    and then one for each bootstrap resampling of θ.
    """
    count = len(tides)
    by_tide = np.argsort(tides.values[tides.first_branch].mean(axis=1))

    def ln_likelihood(hypotheses: Array, own: Array) -> Array:
        parameters = mergers.population.parameters(own)
        return mergers.ln_terms(tides[hypotheses], parameters).sum(axis=0, dtype=float)

    def chosen(latent: Array) -> Array:
        return by_tide[np.minimum(uniform(latent[:, 0], 0, count).astype(int), count - 1)]

    landscape = Landscape(
        ln_likelihood=lambda latent: ln_likelihood(chosen(latent), latent[:, 1:]),
        guide_for=lambda latent: mergers.guide_for_tides(tides[chosen(latent)]),
        split=1,
    )
    start = rng.standard_normal((STARTING_DRAWS, 1 + mergers.dimension), dtype=np.float32)
    draws = int(np.clip(_WEIGHINGS // count, *_POPULATION_DRAWS))
    own = temper(landscape, start, draws, rng)[0][:, 1:]
    ln_l = np.array(threaded(lambda i: ln_likelihood(np.full(len(own), i), own), range(count))).T
    ln_sums = np.logaddexp.reduce(ln_l, axis=1)
    # The likeliest is sought among the populations that the most hypotheses can hold.
    best = np.lexsort([ln_sums, np.isfinite(ln_l).sum(axis=1)])[-1]
    resamplings = [np.arange(len(own)), *rng.integers(len(own), size=(ALTERNATIVES, len(own)))]
    ln_evidences = np.array(
        [np.logaddexp.reduce((ln_l - ln_sums[:, None])[rows]) for rows in resamplings]
    )
    known = np.isfinite(ln_evidences).all(axis=0) & np.isfinite(ln_l[best])
    gains = ln_evidences[:, known] - ln_l[best, known]
    filled = np.repeat(gains.max(axis=1, keepdims=True), count, axis=1)
    filled[:, known] = gains
    return own[best : best + 1], filled


def _of_mergers(mergers: Mergers, tides: Tides, rng: np.random.Generator) -> Evidence:
    own, gains = np.zeros((1, 0)), np.zeros((1 + ALTERNATIVES, len(tides)))
    if mergers.dimension:
        own, gains = _over_populations(mergers, tides, rng)
    pairs, ln_normalisation = mergers.lay_out(tides, mergers.population.parameters(own))
    # An EOS with no star in the population has no normalisation. Any other's gives it a limit.
    finite = np.isfinite(ln_normalisation)
    least = ln_normalisation.min(axis=1, keepdims=True)
    ln_normalisation = np.where(finite, ln_normalisation, least).sum(axis=0)
    total = Evidence(gains[0] - ln_normalisation, gains[1:] - gains[0], np.zeros(len(tides), bool))
    for fit, cells in zip(mergers.fits, mergers.cells, strict=True):
        total += merger_evidence(fit, cells, pairs, rng)
    if total.is_limit.all() and np.isinf(least).any():
        raise InputError(
            f"no EOS has stars in the population {mergers.population.name}: choose another"
        )
    return total


def _of_other(
    likelihood: Likelihood, families: Sequence[EOS], rng: np.random.Generator
) -> Evidence:
    """Return a likelihood's evidence for each EOS, and then nothing for no tides."""
    own = rng.standard_normal((_OWN_DRAWS if likelihood.dimension else 1, likelihood.dimension))

    def ln_evidences(version: Likelihood) -> Array:
        copies = (eos[np.zeros(len(own), int)] for eos in families)
        ln_l = [checked_ln_likelihood(version, eos, own) for eos in copies]
        return np.append(np.logaddexp.reduce(ln_l, axis=1) - math.log(len(own)), 0.0)

    value = ln_evidences(likelihood)
    is_limit = np.isneginf(value) | (value < likelihood.least_measured)
    deviations = np.zeros((ALTERNATIVES, len(value)))
    for row in deviations:
        if (other := likelihood.perturbed(rng)) is not likelihood:
            row[~is_limit] = ln_evidences(other)[~is_limit] - value[~is_limit]
    limit = max(likelihood.least_measured, _LN_IMPOSSIBLE)
    return Evidence(np.where(is_limit, limit, value), deviations, is_limit)


def _same(one: Tides, other: Tides) -> bool:
    if one.values.shape != other.values.shape:
        return False
    return np.allclose(one.values, other.values, 1e-3) and np.allclose(one.ends, other.ends, 1e-3)


def bayes_factors(
    observations: Observations,
    families: Mapping[str, EOS],
    reference: str,
    rng: np.random.Generator,
) -> list[Verdict]:
    """Return the verdict of all the observations on each EOS, best first.

    Parameters
    ----------
    observations
        They include at least one merger.
    families
        A batch of one for each name.
    reference
        One of those names.
    rng
        The source of the errors' draws.
    """
    mergers, names = observations.mergers, list(families)
    assert mergers is not None
    each = [Tides.of(eos, mergers.nodes) for eos in families.values()]
    tides = Tides.join([*each, Tides.of_black_holes(np.zeros(1), mergers.nodes)])
    total = of_mergers = _of_mergers(mergers, tides, rng)
    for likelihood in observations.others:
        total += _of_other(likelihood, list(families.values()), rng)
    base, no_tides = names.index(reference), len(names)
    return [
        Verdict(
            name=names[i],
            eos=families[names[i]],
            # A copy of the reference is as likely as it is, even where both have only a limit.
            against_reference=_against(total, base if _same(each[i], each[base]) else i, base),
            against_no_tides=_against(of_mergers, i, no_tides),
        )
        for i in np.lexsort([-total.value[:-1], total.is_limit[:-1]]).tolist()
    ]
