"""Three-piece polytropes on the SLy crust (Read et al. 2009, arXiv:0812.2163).

The parameters are the pressure p1 at the first transition, and the three exponents.
"""

import math

import numpy as np

from ..physics import crust
from ..physics.eos import EOS
from ..physics.grid import CORE, GRID
from ..physics.polytropes import Polytropes
from ..physics.units import C2
from ..support.arrays import Array
from .base import Prior, uniform
from .latents import flat_columns

__all__ = ["Polytrope", "polytrope_curves"]

_RANGES = {
    "polytrope_log10_p1": (33.6, 35.4),
    "polytrope_gamma_1": (2.0, 4.5),
    "polytrope_gamma_2": (1.1, 4.5),
    "polytrope_gamma_3": (1.1, 4.5),
}
_LN_RHO_1, _LN_RHO_2 = np.log([10**14.7, 1e15])
"""The rest-mass densities, in g/cm³, at which the pieces meet."""


def _pieces(parameters: Array) -> Polytropes:
    ln_p1 = parameters[:, 0] * math.log(10) - math.log(C2)
    gamma = parameters[:, 1:].T.copy()
    crust_ln_k, crust_gamma = math.log(crust.K[-1]), crust.GAMMA[-1]
    ln_rho, ln_p = np.empty_like(gamma), np.empty_like(gamma)
    # The first piece starts where it crosses the crust.
    ln_rho[0] = (ln_p1 - gamma[0] * _LN_RHO_1 - crust_ln_k) / (crust_gamma - gamma[0])
    ln_p[0] = crust_ln_k + crust_gamma * ln_rho[0]
    ln_rho[1], ln_p[1] = _LN_RHO_1, ln_p1
    ln_rho[2], ln_p[2] = _LN_RHO_2, ln_p1 + gamma[1] * (_LN_RHO_2 - _LN_RHO_1)
    return Polytropes(ln_p, ln_rho, gamma)


def polytrope_curves(parameters: Array) -> Array:
    """Return the curves of three-piece polytropes.

    Parameters
    ----------
    parameters
        Rows of (log10 p1 in dyn/cm², Γ1, Γ2, Γ3): (n, 4).

    Returns
    -------
    Array
        Energy densities in g/cm³ at `GRID.pressure`: (n, nodes). A curve whose core meets the
        crust below 2.024e32 dyn/cm² is NaN.
    """
    pieces = _pieces(parameters)
    curves = pieces.curves()
    curves[pieces.ln_p[0] < math.log(GRID.pressure[CORE] / C2)] = np.nan
    return curves


class Polytrope(Prior):
    """The paper's prior: flat in log10 p1 and the exponents, and causal in the heaviest star."""

    dimension = len(_RANGES)
    description = "three-piece polytropes that are causal within their stars"
    ends_at_first_peak = True

    def __init__(self, maximum_mass: tuple[float, float] = (1.97, 3.0)) -> None:
        super().__init__(maximum_mass)

    def columns(self, latent: Array) -> dict[str, Array]:
        return flat_columns(latent, _RANGES)

    def parameters(self, latent: Array) -> Array:
        """Return rows of (log10 p1, Γ1, Γ2, Γ3)."""
        return uniform(latent, *np.transpose(list(_RANGES.values())))

    def curves(self, latent: Array) -> Array:
        return polytrope_curves(self.parameters(latent))

    def allows(self, latent: Array, stars: EOS) -> Array:
        causal_limit = _pieces(self.parameters(latent)).causal_limit()
        causal = stars.central_pressure(stars.heaviest) <= causal_limit
        return super().allows(latent, stars) & causal
