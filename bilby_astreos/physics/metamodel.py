"""Nucleons and electrons in beta equilibrium, by the meta-model of Margueron et al. (2018).

See arXiv:1708.06894. The form is that of Wouters et al. (2025), arXiv:2504.15893: no effective
masses, no δ⁴ term and no muons. With x = (n − n0) / 3n0 and δ = 1 − 2 xp, the energy per nucleon is

    E = t/2 (n/n0)^⅔ [(1 + δ)^(5/3) + (1 − δ)^(5/3)]
        + Σ (s_k + y_k δ²) x^k / k! × [1 − (−3x)^(5−k) exp(−b n/n0)],     b = 17 + 25 δ²,

for k from 0 to 4. The s_k and y_k are the empirical parameters less their kinetic parts. The
brackets' second terms add up to one, −C x⁵ exp(−b n/n0), which brings E to zero with the density.
Units are MeV and fm.
"""

import math

import numpy as np

from ..support import lanes
from ..support.arrays import Array
from ..support.compiled import inline, kernel
from .units import N0

__all__ = ["metamodel_sound_speed_squared"]

_HBAR_C = 197.32698
_NEUTRON_MASS, _PROTON_MASS = 939.56542, 938.27209
_NUCLEON_MASS = (_NEUTRON_MASS + _PROTON_MASS) / 2
_KINETIC = 0.3 * _HBAR_C**2 / _NUCLEON_MASS * (1.5 * math.pi**2 * N0) ** (2 / 3)
"""t, the kinetic energy per nucleon of symmetric matter at n0."""
_KINETIC_DERIVATIVES = _KINETIC * np.array([1, 2, -2, 8, -56])
"""Of t (n/n0)^⅔ with respect to x, at n0."""
_FACTORIALS = np.array([1, 1, 2, 6, 24])
_FERMI_ENERGY = _HBAR_C * (3 * math.pi**2 * N0) ** (1 / 3)
"""Of massless electrons of density n0."""
_DAMPING, _DAMPING_ASYMMETRY = 17.0, 25.0


@inline
def _potential(
    isoscalar: Array, isovector: Array, delta_squared: float, x: float
) -> tuple[float, float, float]:
    """Return the sum in E, and its first two derivatives in x, from s_k / k! and y_k / k!."""
    value = slope = curvature = correction = 0.0
    power = -3.0
    for k in range(4, -1, -1):  # Horner's rule.
        coefficient = isoscalar[k] + isovector[k] * delta_squared
        curvature = curvature * x + 2 * slope
        slope = slope * x + value
        value = value * x + coefficient
        correction += coefficient * power
        power *= -3.0
    rate = 3 * (_DAMPING + _DAMPING_ASYMMETRY * delta_squared)
    damped, decay = correction * x * x * x * lanes.exp(-rate * (x + 1 / 3)), rate * x
    return (
        value - damped * x * x,
        slope - damped * x * (5 - decay),
        curvature - damped * (20 - 10 * decay + decay * decay),
    )


@inline
def _root_of_proton_fraction(symmetry_energy: float, fermi_energy: float) -> float:
    """Return z = xp^⅓ from 8S z³ + ħc (3π² n)^⅓ z = 4S + mn − mp, by Cardano's formula."""
    linear = fermi_energy / (24 * symmetry_energy)
    constant = 0.25 + (_NEUTRON_MASS - _PROTON_MASS) / (16 * symmetry_energy)
    square = lanes.cbrt(constant + math.sqrt(constant**2 + linear**3)) ** 2
    root = 2 * constant / (square + linear + linear**2 / square)
    return root if symmetry_energy > 0 else 0.0


@kernel
def _sound_speed_squared(isoscalar: Array, isovector: Array, density: Array) -> Array:
    out = np.empty(density.shape)
    for row in range(len(density)):
        s, y = isoscalar[row], isovector[row]
        for point in range(density.shape[1]):
            ratio = density[row, point] / N0
            x, root = (ratio - 1) / 3, lanes.cbrt(ratio)
            free_gas = _KINETIC * root * root
            symmetry_energy = (2 ** (2 / 3) - 1) * free_gas
            symmetry_energy += _potential(s, y, 1.0, x)[0] - _potential(s, y, 0.0, x)[0]
            z = _root_of_proton_fraction(symmetry_energy, _FERMI_ENERGY * root)
            protons = z**3

            neutrons_share = (1 - protons) * lanes.cbrt(1 - protons) ** 2
            kinetic = 2 ** (2 / 3) * free_gas * (protons * z * z + neutrons_share)
            potential, slope, curvature = _potential(s, y, (1 - 2 * protons) ** 2, x)
            slope, curvature = slope * ratio / 3, curvature * (ratio / 3) ** 2  # n d/dn, n² d²/dn²
            electrons = _FERMI_ENERGY * root * protons * z

            first = _NUCLEON_MASS + 5 / 3 * kinetic + potential + slope + electrons
            second = 10 / 9 * kinetic + 2 * slope + curvature + electrons / 3
            out[row, point] = second / first
    return out


def metamodel_sound_speed_squared(
    saturation: Array, symmetry: Array, baryon_density: Array
) -> Array:
    """Return cs² = n ε″ / ε′, with the derivatives in n taken at the equilibrium's fixed xp.

    Parameters
    ----------
    saturation
        Rows of (Esat, 0, Ksat, Qsat, Zsat), in MeV: (n, 5).
    symmetry
        Rows of (Esym, Lsym, Ksym, Qsym, Zsym), in MeV: (n, 5).
    baryon_density
        In fm⁻³, of shape (n, points), like the result.
    """
    isoscalar = (saturation - _KINETIC_DERIVATIVES) / _FACTORIALS
    isovector = (symmetry - (2 ** (2 / 3) - 1) * _KINETIC_DERIVATIVES) / _FACTORIALS
    return _sound_speed_squared(isoscalar, isovector, np.ascontiguousarray(baryon_density))
