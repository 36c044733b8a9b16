"""Which anchors a proposal flow is asked for.

A blurred anchor s is drawn from g(s) ∝ π(s) L̃(s), where L̃ is a rough likelihood of the anchor, and
then latents u from the flow q(u | s). With r(s | u) the blur, the weight

    w = π(u) L̄(u) t(s | u) / (g(s) q(u | s)),        t(s | u) = r(s | u) L̃(s) / ∫ r L̃ ds,

makes u a draw from the posterior whatever q, π(s) and L̃ are, because t integrates to 1. They decide
only how even the weights are: a poor flow costs time, not accuracy.
"""

import math

import numpy as np

from ..flows.model import ProposalFlow
from ..support.arrays import Array

__all__ = ["Aim"]

_DEFENCE = 0.02
"""The share of anchors drawn from the prior, in case L̃ misses something."""
_NOTHING_SEEN = 1e-6
"""L̃ in every bin, where no EOS that was tried has any likelihood."""
_SHARPENING = 1.5
"""L̃ is smoothed over the blur divided by this, since the flow blurs it again."""
_FINE_STEPS, _BLUR_REACH = 4, 12
"""∫ r L̃ ds is summed in this many steps a bin, out to this many bins, which is six blurs."""
_POWER = 6
"""The moment of the weights that a correction evens out. Rejection minds only the heavy ones."""
_HEAVIEST_TRUSTED = 0.999
"""Weights above this quantile are too few to say where the heavy ones lie."""
_CORRECTIONS = 10
"""Each undoes more of the blur, and follows more of the noise."""
_TYPICAL_NEIGHBOURS = 10
"""Every bin is given this many candidates of the usual weight, so that a few cannot sway it."""


def _mean_near(
    flow: ProposalFlow, anchors: Array, values: Array, extra: float, extra_value: float
) -> Array:
    """Return the mean of the values near each bin, with `extra` more of `extra_value` in each."""
    bins, width = len(flow.edges) - 1, flow.edges[1] - flow.edges[0]
    own_bin = np.clip((anchors - flow.edges[0]) / width, 0, bins - 1).astype(int)
    offsets = width * np.arange(-_BLUR_REACH, _BLUR_REACH + 1)
    nearness = np.exp(-np.square(_SHARPENING * offsets / flow.blur) / 2)
    total, count = (
        np.convolve(np.bincount(own_bin, weights, bins), nearness)[_BLUR_REACH:-_BLUR_REACH]
        for weights in (values, None)
    )
    return (total + extra * extra_value) / (count + extra)


class Aim:
    """The distribution g(s).

    Parameters
    ----------
    flow, probability
        The flow, and π(s) in its bins at the anchor's mass.
    rough
        L̃ in those bins, up to a constant.
    """

    def __init__(self, flow: ProposalFlow, probability: Array, rough: Array) -> None:
        self._flow, self._probability, self._rough = flow, probability, rough
        self._bin_width = flow.edges[1] - flow.edges[0]
        defended = (rough / (probability @ rough) + _DEFENCE) * (probability > 0)
        defended /= probability @ defended
        self._cumulative = np.append(0, np.cumsum(probability * defended))
        self._cumulative /= self._cumulative[-1]

        step, reach = self._bin_width / _FINE_STEPS, _FINE_STEPS * _BLUR_REACH
        self._fine_anchors = flow.edges[0] + step * (np.arange(_FINE_STEPS * len(rough)) + 0.5)
        blur = np.exp(self._ln_blur(step * np.arange(-reach, reach + 1)))
        blurred = np.convolve(np.repeat(defended, _FINE_STEPS), blur / blur.sum())[reach:-reach]
        self._ln_blurred = np.log(np.maximum(blurred, np.finfo(float).tiny))

    @staticmethod
    def at(flow: ProposalFlow, probability: Array, anchors: Array, ln_likelihood: Array) -> "Aim":
        """Return the aim whose L̃ is the mean likelihood of some EOSs near each bin."""
        rough = np.full(len(probability), _NOTHING_SEEN)
        if np.isfinite(ln_likelihood).any():  # It fades away in bins with no EOS near.
            rough = _mean_near(flow, anchors, np.exp(ln_likelihood - ln_likelihood.max()), 1e-3, 0)
        return Aim(flow, probability, rough)

    @property
    def prior_yield(self) -> float:
        """For an aim `at` some EOSs, the prior's mean likelihood over the greatest of theirs."""
        return float(self._probability @ self._rough)

    def _ln_blur(self, offset: Array) -> Array:
        """Return ln r."""
        blur = self._flow.blur
        return -np.square(offset / blur) / 2 - math.log(blur * math.sqrt(2 * math.pi))

    def _ln_blurred_at(self, anchors: Array) -> Array:
        """Return ln ∫ r L̃ ds."""
        return np.interp(anchors, self._fine_anchors, self._ln_blurred)

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return `n` blurred anchors s, and ln L̃(s) / g(s)."""
        bins = np.searchsorted(self._cumulative, rng.random(n), side="right") - 1
        s = self._flow.edges[bins] + self._bin_width * rng.random(n)
        return s, np.log(self._bin_width / self._probability[bins])

    def ln_t_over_rough(self, s: Array, anchors: Array) -> Array:
        """Return ln t(s | u) / L̃(s), from the true `anchors` of the latents that `s` led to."""
        return self._ln_blur(s - anchors) - self._ln_blurred_at(anchors)

    def corrected(self, anchors: Array, ln_weights: Array) -> "Aim":
        """Return an aim with more draws where this one's candidates came out heavy.

        That is where the blur hides an edge of the likelihood, or where the flow is at its worst.
        """
        order = np.argsort(anchors)  # Interpolation is quicker in order.
        anchors, aim = anchors[order], self
        ln_targets = ln_weights[order] + self._ln_blurred_at(anchors)
        for _ in range(_CORRECTIONS):
            ln_expected = ln_targets - aim._ln_blurred_at(anchors)
            ln_heaviest = np.quantile(ln_expected[ln_expected > -np.inf], _HEAVIEST_TRUSTED)
            moments = np.exp(_POWER * np.minimum(ln_expected - ln_heaviest, 0))
            near = _mean_near(self._flow, anchors, moments, _TYPICAL_NEIGHBOURS, moments.mean())
            aim = Aim(self._flow, self._probability, aim._rough * near ** (1 / _POWER))
        return aim
