"""The choice of a sampler: the quickest that keeps enough of its candidates."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..flows.model import Model
from ..priors.tables import Tables
from ..support.arrays import Array
from .chains import Landscape
from .enumeration import enumerate_tables
from .rejection import Inefficient
from .relay import Relay
from .run import Run, SamplerReport
from .target import Draws, Target
from .tempering import STARTING_DRAWS, temper

__all__ = ["sample", "sample_by_tempering"]

_MOST_AT_ONCE = 200_000
"""A larger run goes in stages, so that its candidates need little more memory than its result."""

Check = Callable[[Draws], object]


def sample_by_tempering(
    target: Target, n: int, rng: np.random.Generator
) -> tuple[Draws, SamplerReport]:
    """Return `n` samples by sequential Monte Carlo."""

    def ln_likelihood(latent: Array) -> Array:
        found = target.evaluate(latent)
        return found.of_all(found.ln_likelihood, -np.inf)

    landscape = Landscape(ln_likelihood, target.guide_for, target.prior.dimension)
    latent, report = temper(landscape, target.draw_prior(STARTING_DRAWS, rng).latent, n, rng)
    return target.solve(latent), report


def _one_stage(
    target: Target, model: Model, run: Run, check: Check
) -> tuple[list[Draws], SamplerReport]:
    relay = Relay(target, model.extent.acceptance, run)
    abandoned = model.proposal_fault if run.method == "flow" and model.training else None
    if run.method == "flow" and model.proposal and not abandoned:
        try:
            relay.run_flow(model.proposal)
        except Inefficient as reason:
            abandoned = str(reason)
            if reason.best:
                check(reason.best)
    try:
        relay.run_prior()
    except Inefficient:
        draws, report = sample_by_tempering(target, run.n_samples, run.rng)
        return [draws], replace(report, flow_abandoned=abandoned)
    return relay.parts, replace(relay.report(), flow_abandoned=abandoned)


def sample(
    target: Target, model: Model, run: Run, check: Check = lambda _: None
) -> tuple[Draws, SamplerReport]:
    """Return posterior samples, and how they were drawn.

    Parameters
    ----------
    target, model, run
        What to sample, the model of its prior, and how.
    check
        If the flow keeps too few candidates, it sees those few. So it can refuse a hopeless event
        before the slower samplers start.
    """
    prior = target.prior
    if isinstance(prior, Tables) and not prior.blend and not target.own_dimension:
        return enumerate_tables(target, prior, run.n_samples, run.rng)
    stages = math.ceil(run.n_samples / _MOST_AT_ONCE)
    draws, reports = None, []
    for start, end in pairwise(run.n_samples * k // stages for k in range(stages + 1)):
        parts, report = _one_stage(target, model, replace(run, n_samples=end - start), check)
        draws = draws or parts[0].blank(run.n_samples)
        draws.fill(start, parts)
        del parts  # The next stage reuses their memory.
        reports.append(report)
        if report.flow_abandoned:
            model = replace(model, proposal=None, training=None)
    assert draws is not None
    # The evidence and the counts of candidates are those of the first stage.
    effective = sum(report.effective_samples for report in reports)
    return draws, replace(reports[0], effective_samples=effective)
