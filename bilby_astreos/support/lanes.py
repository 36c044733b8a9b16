"""Elementary functions for kernels, as arithmetic that fills the lanes of the CPU's vectors.

One call of the C library's `log`, `exp` or `cbrt` makes its whole loop go a number at a time.
These are in double precision, and are right to a few units in the last place.
"""

import math

import numpy as np

from .compiled import inline_in_order

__all__ = ["cbrt", "exp", "log"]

_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_LN_2 = math.log(2)
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ATANH_SERIES = tuple(1 / k for k in range(23, 0, -2))
"""Of atanh(s) / s in s², highest power first. It has an even number of terms, as has the next."""
_EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_GREATEST_EXPONENT = 700.0
"""e to this power, or to minus it, is still a normal number."""
_CUBE_ROOT_BITS = (2 * _EXPONENT_BIAS // 3) << _MANTISSA_BITS


@inline_in_order
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """Sum the odd and the even powers apart, which halves the wait for each step's result."""
    odd, even, square = coefficients[0], coefficients[1], x * x
    for k in range(2, len(coefficients), 2):
        odd, even = odd * square + coefficients[k], even * square + coefficients[k + 1]
    return even + x * odd


@inline_in_order
def log(x: float) -> float:
    """Return ln x, or NaN unless x is positive and finite."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    near_one = np.int64(bits - (twos << _MANTISSA_BITS)).view(np.float64)
    s = (near_one - 1) / (near_one + 1)
    value = np.int32(twos) * _LN_2 + 2 * s * _polynomial(_ATANH_SERIES, s * s)
    return value if (x > 0) & (x < np.inf) else np.nan


@inline_in_order
def exp(x: float) -> float:
    """Return eˣ, with x held within ±700."""
    held = min(max(x, -_GREATEST_EXPONENT), _GREATEST_EXPONENT)
    twos = np.rint(held / _LN_2)
    power = np.int64((np.int32(twos) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float64)
    return power * _polynomial(_EXP_SERIES, held - twos * _LN_2)


@inline_in_order
def cbrt(x: float) -> float:
    """Return the cube root of an x from 1e-100 to 1e100."""
    # A third of the bits is a third of the exponent, and so within 6% of the root.
    upper_half = np.int32(np.float64(x).view(np.int64) >> 32)
    root = np.int64((np.int32(upper_half / 3) << 32) + _CUBE_ROOT_BITS).view(np.float64)
    for _ in range(3):  # Halley's method trebles the digits each time.
        cube = root * root * root
        root *= (cube + 2 * x) / (2 * cube + x)
    return root
