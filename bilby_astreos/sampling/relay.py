"""Rejection sampling by one proposal after another, each while it is the quickest.

The flow goes first, then the prior, and then the prior behind a screen that has learnt from both.
Each gives independent samples of the same posterior, so all of them are kept. Costs are counted in
solved candidates and not timed, so that a seed decides the samples on any machine.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..flows.model import ProposalFlow
from ..flows.running import quickest_device
from .proposals import FromFlow, FromPrior, Trials
from .rejection import Inefficient, Rejection
from .run import Run, SamplerReport
from .screen import LEAST_CHANCE, Screen
from .target import Draws, Target

__all__ = ["Relay"]

_LEAST_FLOW_YIELD, _LEAST_PRIOR_YIELD = 0.01, 0.02
"""Below these shares of kept candidates, tempering is the quicker."""
_WEIGHTS_PER_SOLVE = 150_000
"""A network of this size takes as long to draw a candidate as the solver takes over it."""
_COST_UNSOLVED, _COST_UNWEIGHED = 0.2, 0.6
"""Of a draw that is cut before it is solved, and of one that is cut after."""
_CURVES_TRIED = 200
"""So many of the prior's draws show how many need no solving."""
_COST_OF_CHANGE = 2000
"""A new proposal takes a round or two to find its threshold."""
_USUAL_FLOW_TRIES = 3
"""For each sample, on the priors that need few tries themselves."""
_NEARLY_THERE = 30
"""A flow with fewer tries a sample than this goes on until its samples can be trusted and kept."""
_LEAST_TO_CORRECT, _MOST_CORRECTED = 100, 1.6
"""A flow's aim is corrected once it has kept this many, which may raise its yield so many times."""
_SCREENED_POWER = 0.55
"""A screen takes a sample's cost from P candidates to about P to this power, on the shipped priors,
besides those that it lets through on its least chance."""
_LEAST_WORTH_SCREENING, _LEAST_TRIES_EACH = 60_000, 3
"""Fewer tries than these, in all or for each sample, would not repay a screen's training."""
_PILOT_SHARE = 0.08
"""Of the tries that the prior would need alone, which are made before the screen is trained."""
_TRIES_PER_STEP, _STEPS = 500, (300, 3000)
"""The training gets a step for so many tries still to come, which is a tenth of their time."""


def _worth_screening(tries_each: float, samples: int) -> bool:
    return tries_each > _LEAST_TRIES_EACH and tries_each * samples > _LEAST_WORTH_SCREENING


def _cost_without_flow(tries_each: float, samples: int) -> float:
    """Return the cost of each of some samples, if the prior alone needs `tries_each`."""
    if not _worth_screening(tries_each, samples):
        return tries_each
    learning = max(2 * _PILOT_SHARE * tries_each, _LEAST_WORTH_SCREENING / 3 / samples)
    return min(tries_each, tries_each**_SCREENED_POWER + LEAST_CHANCE * tries_each + learning)


class Relay:
    """The samples of one run, as its proposals give them.

    Parameters
    ----------
    target, run
        What to sample, and how. The method `exact` uses no screen, so it rests on nothing learnt.
    acceptance
        The share of the prior's draws that pass its cuts, which normalises the evidence.
    """

    def __init__(self, target: Target, acceptance: float, run: Run) -> None:
        self._target, self._acceptance, self._run = target, acceptance, run
        self._wanted, self._method = run.n_samples, "exact"
        self._trials: list[Trials] = []
        self._reports: list[SamplerReport] = []
        self.parts: list[Draws] = []

    def _collect(self, rejection: Rejection, method: str = "exact") -> None:
        if rejection.trusted and not self.parts:
            self._method = method
        self._trials += rejection.trials
        self._reports.append(rejection.report(self._acceptance))
        self.parts += rejection.take(min(rejection.trusted, self._wanted))
        self._wanted = self._run.n_samples - sum(map(len, self.parts))

    @cached_property
    def _cost_of_prior_try(self) -> float:
        """The prior's draws are often cut, and so cost less than a flow's."""
        prior = self._target.prior
        latent = np.random.default_rng(0).standard_normal((_CURVES_TRIED, prior.dimension))
        unsolved = float(np.isnan(prior.curves(latent)[:, -1]).mean())
        unweighed = max(1 - unsolved - self._acceptance, 0)
        return self._acceptance + _COST_UNWEIGHED * unweighed + _COST_UNSOLVED * unsolved

    def _prior_is_quicker(self, flow: Rejection, cost_of_try: float) -> bool:
        """Judge from the flow's candidates, which show the evidence and the likelihood's peak."""
        if not flow.kept or (not flow.trusted and flow.tries_per_sample < _NEARLY_THERE):
            return False
        ln_peak = max(trials.ln_likelihood.max(initial=-np.inf) for trials in flow.trials)
        ln_prior_tries = ln_peak - flow.ln_mean_weight
        if ln_prior_tries > -math.log(_LEAST_PRIOR_YIELD * self._acceptance):
            return False
        left = self._wanted - flow.trusted
        without = (
            left * self._cost_of_prior_try * _cost_without_flow(math.exp(ln_prior_tries), left)
        )
        return without + _COST_OF_CHANGE < cost_of_try * flow.tries_left(self._wanted)

    def run_flow(self, flow: ProposalFlow) -> None:
        """Sample from the flow while it is the quickest, or raise `Inefficient`."""
        device = quickest_device(flow.network, self._run.device, self._wanted)
        proposal = FromFlow.aimed(self._target, flow, device)
        cost_of_try = 1 + flow.network.size / _WEIGHTS_PER_SOLVE
        prior_tries = 1 / (self._acceptance * proposal.aim.prior_yield)
        if self._cost_of_prior_try * prior_tries > cost_of_try * _USUAL_FLOW_TRIES:
            rejection = self._flow_while_quicker(proposal, cost_of_try)
        else:  # The data say so little that no flow would repay its cost, so it does the least.
            rejection = Rejection(proposal, self._run.rng, _LEAST_FLOW_YIELD)
            while not rejection.trusted:
                rejection.advance(1)
        self._collect(rejection, "flow")
        if not self.parts:
            raise Inefficient(rejection.shortfall)

    def _flow_while_quicker(self, proposal: FromFlow, cost_of_try: float) -> Rejection:
        """Make a flow's rounds, correcting its aim once, and return those not yet collected."""
        rejection, corrected = Rejection(proposal, self._run.rng, _LEAST_FLOW_YIELD), False
        while rejection.trusted < self._wanted:
            correct = not corrected and self._worth_correcting(rejection)
            if self._prior_is_quicker(rejection, cost_of_try / (_MOST_CORRECTED if correct else 1)):
                break
            if correct:
                proposal, corrected = proposal.corrected(Trials.join(rejection.trials)), True
                self._collect(rejection, "flow")
                rejection = Rejection(proposal, self._run.rng, _LEAST_FLOW_YIELD)
            rejection.advance(self._wanted)
        return rejection

    def _worth_correcting(self, flow: Rejection) -> bool:
        enough_left = flow.tries_left(self._wanted) > 2 * flow.tried + 2 * _COST_OF_CHANGE
        return flow.kept >= _LEAST_TO_CORRECT and enough_left

    def _screened(self, tries_each: float) -> Rejection:
        trials = Trials.join(self._trials)
        steps = int(np.clip(tries_each * self._wanted / _TRIES_PER_STEP, *_STEPS))
        screen = Screen.fit(trials.latent, trials.ln_likelihood, steps, self._run.rng)
        return Rejection(FromPrior(self._target, screen), self._run.rng, _LEAST_PRIOR_YIELD)

    def run_prior(self) -> None:
        """Take from the prior whatever samples are still wanted, or raise `Inefficient`."""
        if not self._wanted:
            return
        rejection = Rejection(FromPrior(self._target), self._run.rng, _LEAST_PRIOR_YIELD)
        may_screen = self._run.method != "exact"
        while rejection.trusted < self._wanted:
            tries_each, left = rejection.tries_per_sample, self._wanted - rejection.trusted
            if not (may_screen and _worth_screening(tries_each, left)):
                rejection.advance(self._wanted)
            elif rejection.trusted < _PILOT_SHARE * self._wanted:
                rejection.advance(math.ceil(_PILOT_SHARE * self._wanted))
            else:
                self._collect(rejection)
                rejection, may_screen = self._screened(tries_each), False
        self._collect(rejection)

    def report(self) -> SamplerReport:
        """Return the counts of all the proposals, with the most precise one's evidence."""
        return replace(
            min(self._reports, key=lambda report: report.ln_evidence_error),
            method=self._method,
            candidates=sum(report.candidates for report in self._reports),
            passed_cuts=sum(report.passed_cuts or 0 for report in self._reports),
            effective_samples=self._run.n_samples,
        )
