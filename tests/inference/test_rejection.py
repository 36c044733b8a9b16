"""The rounds of rejection sampling, on weights that are made to order."""

import numpy as np
import pytest

from bilby_astreos import sample_prior
from bilby_astreos.sampling.proposals import Trials, Weighted
from bilby_astreos.sampling.rejection import Inefficient, Rejection
from bilby_astreos.sampling.target import Draws


def run(ln_weights, n, rng):
    """Return a finished rejection whose candidates' one latent is flat from 0 to 1."""
    eos = sample_prior(n_samples=1, seed=1).eos

    def proposal(size, stream):
        latent = stream.random((size, 1))
        ln_weight = ln_weights(latent[:, 0])
        draws = Draws(latent, eos[np.zeros(size, int)])
        return Weighted(draws, ln_weight, Trials(latent, ln_weight, ln_weight, np.nan))

    rejection = Rejection(proposal, rng, least_yield=0.01)
    while rejection.trusted < n:
        rejection.advance(n)
    return rejection


def test_one_wild_weight_is_outgrown_and_not_chased(rng):
    once = [np.log(100)]

    def ln_weights(x):
        values = np.log(2 * x)
        values[0] = once.pop() if once else values[0]
        return values

    rejection = run(ln_weights, 20_000, rng)
    # It is within the 0.3% that may be clipped after 33,000 tries. Chasing it takes over a million.
    assert 33_000 < rejection.tried < 80_000
    assert Draws.join(rejection.take(20_000)).latent.mean() == pytest.approx(2 / 3, abs=0.006)


def test_a_rare_heavy_region_is_not_clipped(rng):
    rejection = run(lambda x: np.where(x < 0.002, np.log(25), 0), 3000, rng)
    share = (Draws.join(rejection.take(3000)).latent < 0.002).mean()
    assert share == pytest.approx(0.05 / 1.048, abs=0.013)


def test_uneven_weights_are_given_up(rng):
    with pytest.raises(Inefficient, match="candidates were kept"):
        run(lambda x: -1000 * x, 1000, rng)
