"""The masses at which populations and tides are tabulated, to be read linearly in between.

An edge, such as the maximum mass, is a node's share of the step around it. Every integral over a
population reads one such table, so a likelihood and its normalisation end at the same mass by the
same rule. If they did not, a sampler would pile a narrow peak into the gap between them.
"""

import numpy as np

from ..physics.eos import LIGHTEST_STAR
from ..support.arrays import Array

__all__ = ["MASSES", "MASS_STEP", "nodes_around", "place_among_nodes", "share_between"]

MASS_STEP = 0.02
"""In M☉. It widens the narrowest peak of the fitted population, of 0.03 M☉, by 4%."""
_HEAVIEST_NODE = 5.0
"""Above any causal star."""
MASSES = np.arange(LIGHTEST_STAR - MASS_STEP, _HEAVIEST_NODE + MASS_STEP / 2, MASS_STEP)


def place_among_nodes(mass: Array) -> tuple[Array, Array]:
    """Return the node below each mass, and how far it is towards the next, from 0 to 1."""
    position = np.clip((mass - MASSES[0]) / MASS_STEP, 0, len(MASSES) - 1)
    node = np.minimum(position.astype(np.int32), len(MASSES) - 2)
    return node, position - node


def nodes_around(lightest: float, heaviest: float) -> slice:
    """Return the nodes that are read for masses in this range, in M☉."""
    first, last = place_among_nodes(np.array([lightest, heaviest]))[0]
    return slice(int(first), int(last) + 2)


def share_between(masses: Array, low: Array | float, high: Array | float) -> Array:
    """Return the share of the step around each node that lies from `low` to `high`.

    The limits are numbers or have shape (n, 1), and the result is (k,) or (n, k), for k `masses`.
    """
    steps = (masses / MASS_STEP).astype(np.float32)
    start, end = (np.asarray(limit / MASS_STEP, np.float32) - steps for limit in (low, high))
    share = np.minimum(end, 0.5, out=end) - np.maximum(start, -0.5, out=start)
    return np.maximum(share, 0, out=share)
