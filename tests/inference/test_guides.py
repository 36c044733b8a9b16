"""What steers a sampler changes its speed, and not its answer."""

import numpy as np
import pytest
from synthetic import GaussianSignal
from truth import prior_draws

from bilby_astreos.flows.loading import load_model
from bilby_astreos.likelihoods.merger.fit import fit_merger
from bilby_astreos.likelihoods.merger.mergers import Mergers
from bilby_astreos.likelihoods.population.models import FITTED
from bilby_astreos.likelihoods.population.selection import selection_named
from bilby_astreos.pe.load import load_event
from bilby_astreos.sampling.chains import Landscape
from bilby_astreos.sampling.moves import Guided, accepted
from bilby_astreos.sampling.proposals import FromFlow
from bilby_astreos.sampling.rejection import Rejection
from bilby_astreos.sampling.target import Target
from bilby_astreos.sampling.tempering import STARTING_DRAWS, temper
from bilby_astreos.support.statistics import ln_mean_exp

# Three measurements of three latents, of which the first is the prior's.
DESIGN = np.array([[4.0, 1.0, 0.0], [0.0, 5.0, 2.0], [0.0, 0.0, 6.0]])
DATA = np.array([2.0, 4.0, -3.0])
COVARIANCE = np.linalg.inv(np.eye(3) + DESIGN.T @ DESIGN)
MEAN = COVARIANCE @ DESIGN.T @ DATA


def ln_gaussian(latent):
    return -np.square(latent @ DESIGN.T - DATA).sum(axis=1) / 2


def wrong_guide_for(latent):
    """Return a guide whose peak is too wide, and a standard deviation out of place."""
    held = latent[:, :1].copy()
    return lambda own: 0.6 * ln_gaussian(np.hstack([held, own + 0.17]))


def offsets(latent):
    return (latent.mean(axis=0) - MEAN) / np.sqrt(np.diag(COVARIANCE))


def after_guided_moves(rng, tested):
    """Return exact posterior samples after some moves, and the share that left their start."""
    start = rng.multivariate_normal(MEAN, COVARIANCE, 8000).astype(np.float32)
    here, move = start.copy(), Guided(1, wrong_guide_for)
    move.prepare(here, rng)
    for _ in range(4):
        there, ln_odds = move.propose(here, 0, 1.0, rng)
        moved = accepted(ln_gaussian(there) - ln_gaussian(here) + ln_odds, rng) | (not tested)
        here[moved] = there[moved]
    return here, (here != start).any(axis=1).mean()


def test_a_wrong_guide_leaves_the_posterior_exact(rng):
    latent, share_moved = after_guided_moves(rng, tested=True)
    assert share_moved > 0.5
    assert offsets(latent) == pytest.approx(0, abs=0.04)
    assert latent.std(axis=0) == pytest.approx(np.sqrt(np.diag(COVARIANCE)), rel=0.03)


def test_trusting_that_guide_would_show(rng):
    assert abs(offsets(after_guided_moves(rng, tested=False)[0])).max() > 0.5


def test_tempering_under_that_guide_finds_the_evidence(rng):
    start = rng.standard_normal((STARTING_DRAWS, 3), dtype=np.float32)
    latent, report = temper(Landscape(ln_gaussian, wrong_guide_for, split=1), start, 8000, rng)
    assert offsets(latent) == pytest.approx(0, abs=0.07)
    scatter = np.eye(3) + DESIGN @ DESIGN.T
    ln_evidence = -(DATA @ np.linalg.solve(scatter, DATA) + np.linalg.slogdet(scatter)[1]) / 2
    assert report.ln_evidence == pytest.approx(ln_evidence, abs=3 * report.ln_evidence_error)


@pytest.mark.parametrize("holes", [0, 1, 11])
def test_a_catalogues_guide_is_its_likelihood_if_every_eos_is_the_same(holes, rng):
    stars = GaussianSignal(1.2, 0.85, 0.06, 400, 200)
    with_hole = GaussianSignal(2.2, 0.3, 0.02, 20, 20, nsbh=True)
    fits = [fit_merger(load_event(signal.sample(rng, 4000))) for signal in (stars, with_hole)]
    catalogue = (fits[0],) * (11 - holes) + (fits[1],) * holes
    mergers = Mergers(catalogue, FITTED, selection_named("chirp-mass"))
    draws = prior_draws("polytrope")[:200]
    eos = draws[np.full(300, np.argmin(abs(draws.lambda_at(1.4) - 400)))]
    own = rng.standard_normal((300, FITTED.dimension))
    exact, guess = mergers.ln_likelihood(eos, own), mergers.guide_for(eos)(own)
    assert np.isfinite(guess[np.isfinite(exact)]).all()
    likely = exact > exact.max() - 30
    assert likely.sum() > 100
    assert np.ptp(guess[likely] - exact[likely]) < 0.02


def test_a_corrected_aim_keeps_more_and_finds_the_same_evidence(rng):
    signal = GaussianSignal(1.19, 0.85, 0.08, 300, 100)
    model, merger = (
        load_model("metamodel"),
        Mergers([fit_merger(load_event(signal.sample(rng, 8000)))]),
    )
    target = Target(model.prior, [merger], merger.typical_mass)
    prior = model.prior.draw(200_000, rng)[1]
    expected = ln_mean_exp(merger.ln_likelihood(prior, np.zeros((len(prior), 0))))
    first = FromFlow.aimed(target, model.proposal, "cpu")
    tries = []
    for proposal in first, first.corrected(first(8000, rng).trials):
        rejection = Rejection(proposal, rng, least_yield=0.01)
        while rejection.trusted < 8000:
            rejection.advance(8000)
        report = rejection.report(model.extent.acceptance)
        assert report.ln_evidence == pytest.approx(expected, abs=0.04)
        tries.append(rejection.tries_per_sample)
    assert tries[1] < 0.9 * tries[0]
