"""The LVK's spectral prior: Γ = exp Σ γk xᵏ, with x = ln(p / p0) (Lindblom 2010).

Only 5e-5 of the box of coefficients keeps Γ in range. So the latents set ln Γ at four values of x,
which is a linear map of the coefficients and leaves their flat prior as it is.
"""

import numpy as np

from ..physics.eos import EOS
from ..physics.grid import CORE, CRUST_DENSITY, GRID
from ..physics.units import C2
from ..support import lanes
from ..support.arrays import Array
from ..support.compiled import inline, kernel
from .base import Prior, uniform

__all__ = ["Spectral", "spectral_curves"]

# The settings of the LVK's analysis of GW170817.
_P0, _E0 = 5.371e32, 1.2855e14
"""Where the expansion starts, in dyn/cm² and g/cm³."""
_LOW, _HIGH = np.array([[0.2, -1.6, -0.6, -0.02], [2.0, 1.7, 0.6, 0.02]])
"""The box of coefficients."""
_LN_GAMMA_LOW, _LN_GAMMA_HIGH = np.log([0.6, 4.5])
_X_MAX = 12.3081
"""Γ must be in range from x = 0 to here."""
_GREATEST_SOUND_SPEED = 1.1


def _powers(x: Array) -> Array:
    """Return 1, x, x² and x³: (4, len(x))."""
    return np.vander(x, 4, increasing=True).T


# A cubic strays least from its values at these four points, which are Chebyshev's.
_TO_COEFFICIENTS = np.linalg.inv(_powers(_X_MAX * np.array([0, 0.25, 0.75, 1])))
_CHECKED_POWERS = _powers(np.linspace(0, _X_MAX, 64)[1:-1]).astype(np.float32)
"""At the x where the range of Γ is checked. The latents keep both ends in range."""

_FIRST_NODE = int(np.searchsorted(GRID.pressure, _P0))
_X = np.log([1, *GRID.pressure[_FIRST_NODE:] / _P0])
_X_MIDDLE, _X_STEPS = (_X[1:] + _X[:-1]) / 2, np.diff(_X)
_MIDDLE_PRESSURE = _P0 / C2 * np.exp(_X_MIDDLE)


def _below_expansion() -> Array:
    """Return the crust, joined to the expansion by a straight line in ln p and ln e."""
    ends_ln_p, ends_ln_e = np.log([GRID.pressure[CORE], _P0]), np.log([CRUST_DENSITY[CORE], _E0])
    join = np.interp(np.log(GRID.pressure[CORE:_FIRST_NODE]), ends_ln_p, ends_ln_e)
    return np.append(CRUST_DENSITY[:CORE], np.exp(join))


_BELOW_EXPANSION = _below_expansion()


@inline
def _running_sum(terms: Array, sums: Array) -> None:
    total = 0.0
    for k in range(len(terms)):
        total += terms[k]
        sums[k] = total


@kernel
def _expand(coefficients: Array, curves: Array) -> None:
    """Fill the curves from `_FIRST_NODE` on. Sums have loops apart, so the rest fill vectors."""
    steps = len(_X_STEPS)
    ln_rho_step, ln_compression, work = np.empty(steps), np.empty(steps), np.empty(steps)
    for row in range(len(curves)):
        g0, g1, g2, g3 = coefficients[row]
        if np.isnan(g0):
            curves[row] = np.nan
            continue
        for k in range(steps):
            x = _X_MIDDLE[k]
            ln_rho_step[k] = _X_STEPS[k] * lanes.exp(-(g0 + x * (g1 + x * (g2 + x * g3))))
        _running_sum(ln_rho_step, ln_compression)
        for k in range(steps):
            expansion = lanes.exp(ln_rho_step[k] / 2 - ln_compression[k])
            work[k] = _MIDDLE_PRESSURE[k] * expansion * ln_rho_step[k]
        _running_sum(work, work)
        for k in range(steps):
            curves[row, _FIRST_NODE + k] = (_E0 + work[k]) * lanes.exp(ln_compression[k])


def spectral_curves(coefficients: Array) -> Array:
    """Return the curves of spectral expansions, by dρ/ρ = dx/Γ and d(e/ρ) = p dρ/ρ².

    Parameters
    ----------
    coefficients
        Rows of (γ0, γ1, γ2, γ3): (n, 4). A row of NaN gives a curve of NaN.

    Returns
    -------
    Array
        Energy densities in g/cm³ at `GRID.pressure`: (n, nodes).
    """
    curves = np.empty((len(coefficients), len(GRID.pressure)), dtype=np.float32)
    curves[:, :_FIRST_NODE] = _BELOW_EXPANSION
    _expand(np.ascontiguousarray(coefficients, dtype=float), curves)
    return curves


class Spectral(Prior):
    """Flat in the coefficients, with cs ≤ 1.1 c at the centre of the heaviest star."""

    dimension = 4
    description = "the LVK's spectral expansion, with cs ≤ 1.1 c at the heaviest star's centre"
    ends_at_first_peak = True

    def parameters(self, latent: Array) -> Array:
        """Return rows of (γ0, γ1, γ2, γ3)."""
        # ln Γ at x = 0 is γ0, whose box starts above the least ln Γ.
        lowest = np.array([_LOW[0], _LN_GAMMA_LOW, _LN_GAMMA_LOW, _LN_GAMMA_LOW])
        return uniform(latent, lowest, _LN_GAMMA_HIGH) @ _TO_COEFFICIENTS

    def columns(self, latent: Array) -> dict[str, Array]:
        return {f"spectral_gamma_{k}": gamma for k, gamma in enumerate(self.parameters(latent).T)}

    def curves(self, latent: Array) -> Array:
        coefficients = self.parameters(latent)
        ln_gamma = _CHECKED_POWERS.T @ coefficients.T.astype(np.float32)
        inside = ((coefficients >= _LOW) & (coefficients <= _HIGH)).all(axis=1)
        inside &= ln_gamma.min(axis=0) >= _LN_GAMMA_LOW
        inside &= ln_gamma.max(axis=0) <= _LN_GAMMA_HIGH
        return spectral_curves(np.where(inside[:, None], coefficients, np.nan))

    def allows(self, latent: Array, stars: EOS) -> Array:
        centre = stars.central_pressure(stars.heaviest)
        gamma = np.exp((self.parameters(latent) * _powers(np.log(centre / _P0)).T).sum(axis=1))
        sound_speed_squared = gamma / (stars.density_at(centre) * C2 / centre + 1)
        return super().allows(latent, stars) & (sound_speed_squared <= _GREATEST_SOUND_SPEED**2)
