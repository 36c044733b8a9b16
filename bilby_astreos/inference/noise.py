"""How far a result would move with other PE samples, or another seed.

Each observation offers other likelihoods that its samples allow. If one of them changes ln L by Δ,
then to first order ln Z changes by the posterior mean of Δ, and the probability of any set of EOSs
by the covariance of Δ with being in that set. The observations' samples are independent, so the
variances of those changes add, and the sampler's own variance adds to them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..likelihoods.base import Likelihood
from ..likelihoods.function import checked_ln_likelihood
from ..likelihoods.merger.cells import CellBatch, perturbed_cells
from ..likelihoods.merger.mergers import Mergers
from ..likelihoods.merger.tides import Tides
from ..physics.columns import HEADLINE
from ..physics.eos import EOS
from ..sampling.run import SamplerReport
from ..sampling.target import Draws, Target
from ..support.arrays import Array
from ..support.statistics import LEVELS
from .diagnostics import Errors

__all__ = ["estimate_errors"]

_SAMPLES = 640
"""Posterior samples on which the changes are averaged. About 30 lie beyond each outer quantile."""
_ALTERNATIVES = 40
"""Of one observation. They give its error to 11% of itself."""
_ALTERNATIVES_IN_ALL, _LEAST_ALTERNATIVES = 200, 6
"""The mergers of a catalogue share these, since their errors average each other's noise."""
_SCALE = 0.2
"""The changes are made this small, and then scaled up. At full size, one of a run of few samples
can raise a peak in a corner that those samples rule out, and so overstate the error."""
_SLOPE_SPAN = 0.25
"""A quantile's slope is measured this far on each side, in standard deviations of a Gaussian."""


@dataclass(frozen=True, eq=False)
class _Quantiles:
    """One column's quantiles at `LEVELS`."""

    slopes: Array
    """How far each moves for a unit of probability."""
    below: Array
    """Of shape (`_SAMPLES`, levels). Its product with Δ is the change in those probabilities."""
    share: float
    """Of the samples, that have a value."""

    @staticmethod
    def of(values: Array) -> "_Quantiles":
        normal, known = NormalDist(), values[np.isfinite(values)]
        scores = [normal.inv_cdf(level) for level in LEVELS]
        steps = -_SLOPE_SPAN, 0, _SLOPE_SPAN
        levels = [[normal.cdf(score + step) for score in scores] for step in steps]
        low, centre, high = np.quantile(np.sort(known), levels)
        slopes = (high - low) / (2 * _SLOPE_SPAN) / [normal.pdf(score) for score in scores]
        few = values[:_SAMPLES, None]
        count = max(np.isfinite(few).sum(), 1)
        below = ((few < centre) - (few < centre).sum(axis=0) / count) * np.isfinite(few) / count
        return _Quantiles(slopes, below, len(known) / len(values))


def _merger_changes(
    mergers: Mergers, eos: EOS, own: Array, rng: np.random.Generator
) -> Iterator[Array]:
    """Yield each merger's Δ, of shape (alternatives, EOSs)."""
    pairs = mergers.lay_out(Tides.of(eos, mergers.nodes), mergers.population.parameters(own))[0]
    share = _ALTERNATIVES_IN_ALL // len(mergers.fits)
    count = min(max(share, _LEAST_ALTERNATIVES), _ALTERNATIVES)
    for fit, cells in zip(mergers.fits, mergers.cells, strict=True):
        others = perturbed_cells(cells, [fit.perturbed(rng, _SCALE) for _ in range(count)])
        ln_integrals = pairs.ln_integrals(CellBatch.of([cells, *others]))
        yield (ln_integrals[1:] - ln_integrals[0]) / _SCALE


def _changes(
    likelihood: Likelihood, eos: EOS, own: Array, rng: np.random.Generator
) -> Iterator[Array]:
    """Yield the Δ of each set of samples behind a likelihood, of shape (alternatives, EOSs)."""
    if isinstance(likelihood, Mergers):
        yield from _merger_changes(likelihood, eos, own, rng)
    elif likelihood.perturbed(rng, _SCALE) is not likelihood:
        others = [likelihood.perturbed(rng, _SCALE) for _ in range(_ALTERNATIVES)]
        usual, *ln_l = (checked_ln_likelihood(one, eos, own) for one in (likelihood, *others))
        yield (ln_l - usual) / _SCALE


def estimate_errors(
    target: Target,
    draws: Draws,
    columns: Mapping[str, Array],
    report: SamplerReport,
    rng: np.random.Generator,
) -> Errors:
    """Return the standard errors of ln Z and of the headline quantiles.

    Parameters
    ----------
    target, draws
        A posterior, and its equal-weight samples in random order.
    columns
        Of those samples. NaN stands for no value, as for a star that an EOS does not have.
    report
        The sampler's own errors.
    rng
        The source of the other likelihoods.
    """
    names = [name for name in HEADLINE if name in columns and np.isfinite(columns[name]).any()]
    quantiles, levels = {name: _Quantiles.of(columns[name]) for name in names}, np.array(LEVELS)
    evidence_variance = report.ln_evidence_error**2
    variances = {
        name: levels * (1 - levels) / (report.effective_samples * one.share)
        for name, one in quantiles.items()
    }
    few = draws[:_SAMPLES]
    for likelihood, own in target.each(few.latent):
        for changes in _changes(likelihood, few.eos, own, rng):
            evidence_variance += np.square(changes.mean(axis=1)).mean()
            for name, one in quantiles.items():
                variances[name] += np.square(changes @ one.below).mean(axis=0)
    return Errors(
        ln_evidence=float(np.sqrt(evidence_variance)),
        quantiles={
            name: tuple((np.sqrt(variances[name]) * one.slopes).tolist())
            for name, one in quantiles.items()
        },
    )
