"""The functions that fill vectors, against the C library's."""

import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bilby_astreos.support.lanes import cbrt, exp, log


@numba.njit(error_model="numpy")
def all_three(x):
    return log(x), exp(x), cbrt(x)


@given(st.one_of(st.floats(1e-100, 1e100), st.floats(0.5, 2)))
def test_logarithms_and_cube_roots_are_right_to_rounding(x):
    ln_x, _, root = all_three(x)
    assert ln_x == pytest.approx(math.log(x), rel=1e-15, abs=0)
    assert root == pytest.approx(np.cbrt(x), rel=1e-15, abs=0)


@given(st.floats(-700, 700))
def test_exponentials_are_as_right_as_their_arguments(x):
    assert all_three(x)[1] == pytest.approx(math.exp(x), rel=4e-16 * (1 + abs(x)), abs=0)


@pytest.mark.parametrize("x", [0.0, -1.0, math.inf, math.nan])
def test_what_has_no_finite_logarithm_gives_nan(x):
    assert math.isnan(all_three(x)[0])


def test_exponentials_neither_overflow_nor_vanish():
    assert all_three(1e6)[1] == pytest.approx(math.exp(700))
    assert all_three(-1e6)[1] == pytest.approx(math.exp(-700), abs=0, rel=1e-12)
